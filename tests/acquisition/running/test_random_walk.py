import pytest

from harness.random_walk import walk, walks


@pytest.mark.parametrize(("seed", "mode"), walks(range(3)))
def test_the_run_agrees_with_the_model(tmp_path, seed, mode):
    walk(tmp_path, seed, mode)
