import numpy as np
import pytest

from loadstep.sim.vibration import BEAM_STATES, TEXT_ELEMENTS, NumericalBeam

PUBLISHED_HZ = {
    "healthy": [6.51, 26.06, 58.65, 104.32],
    "damage-1": [6.21, 25.04, 56.53, 100.30],
    "damage-2": [5.88, 23.92, 54.22, 96.03],
}


def step_by_step(loss, damping_ratio, force_n):
    """Textbook Newmark on the assembled matrices, sharing nothing with the model."""
    element_k = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]) * 210e9 * 5.33e-4
    element_m = np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]])
    k, m = np.zeros((2, 26, 26))
    for element in range(12):
        ends = slice(2 * element, 2 * element + 4)
        k[ends, ends] += element_k * (1 - loss if element >= 3 else 1)
        m[ends, ends] += element_m * 314 / 420
    free = [i for i in range(26) if i not in (0, 24)]
    k, m = k[np.ix_(free, free)], m[np.ix_(free, free)]
    squares, shapes = np.linalg.eig(np.linalg.solve(m, k))
    c = m @ shapes @ np.diag(2 * damping_ratio * np.sqrt(squares)) @ np.linalg.inv(shapes)

    dt, where = 1e-3, np.equal(free, 18)
    solver = np.linalg.inv(m + dt / 2 * c + dt**2 / 4 * k)
    u, v, a = np.zeros(24), np.zeros(24), np.linalg.solve(m, where * force_n[0])
    history = [a]
    for force in force_n[1:]:
        u, v = u + dt * v + dt**2 / 4 * a, v + dt / 2 * a
        a = solver @ (where * force - c @ v - k @ u)
        u, v = u + dt**2 / 4 * a, v + dt / 2 * a
        history.append(a)
    return np.array(history).T[[free.index(i) for i in (2, 6, 10, 14)]]


@pytest.mark.parametrize("state", BEAM_STATES)
def test_frequencies_match_the_published_table(state):
    assert NumericalBeam(BEAM_STATES[state]).frequencies_hz[:4] == pytest.approx(
        PUBLISHED_HZ[state], abs=0.05
    )


def test_the_one_element_of_the_papers_text_does_not_give_its_table():
    assert NumericalBeam(0.1, TEXT_ELEMENTS).frequencies_hz[0] == pytest.approx(6.48, abs=0.01)


def test_mode_shapes_are_sines_between_the_nodes_too():
    x = np.linspace(0, 12, 50)
    first = NumericalBeam().modes.shapes_at(x)[:, 0]
    assert np.abs(first) == pytest.approx(np.sqrt(2 / (314 * 12)) * np.sin(np.pi * x / 12), abs=1e-5)


@pytest.mark.parametrize(("loss", "damping_ratio", "skip"), [(0, 0, 0), (0.2, 0.02, 0), (0.1, 0.01, 900)])
def test_response_equals_direct_newmark_stepping(loss, damping_ratio, skip):
    force_n = np.random.default_rng(0).uniform(0, 1e4, (1, 1500))
    expected = step_by_step(loss, damping_ratio, force_n[0])[:, skip:]
    response = NumericalBeam(loss, damping_ratio=damping_ratio).response(force_n, skip)[0]
    assert np.abs(response - expected).max() < 1e-7 * np.abs(expected).max()


def test_only_the_papers_force_leaves_a_waveform_common_to_all_records():
    beam = NumericalBeam(damping_ratio=0.02)
    common = [np.abs(beam.records(100, stationary=s)[:, 1, :200].mean(axis=0)).max() for s in (False, True)]
    assert common[0] > 2 * common[1]


def test_stationary_records_are_as_strong_at_the_start_as_at_the_end():
    records = NumericalBeam(damping_ratio=0.02).records(60, stationary=True)
    assert records.shape == (60, 4, 5001)
    assert records[..., :100].std() == pytest.approx(records[..., -100:].std(), rel=0.06)


def test_level_and_noise_scale_as_stated():
    beam = NumericalBeam()
    clean = beam.records(2, 7)
    assert beam.records(2, 7, level=2) == pytest.approx(2 * clean)
    assert (beam.records(2, 7, noise=0.05) - clean).std(-1) / clean.std(-1) == pytest.approx(0.05, rel=0.05)


@pytest.mark.parametrize("options", [{"damaged_elements": [0]}, {"stiffness_loss": 10}, {"damping_ratio": 2}])
def test_impossible_beams_are_refused(options):
    with pytest.raises(ValueError, match=r"1 to 12|fraction"):
        NumericalBeam(**options)
