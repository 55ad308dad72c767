import numpy as np
import pytest
from scipy import signal

from loadstep.acquisition import extend_run, open_run
from loadstep.analysis.frequency_response import frequency_responses

MODE = signal.iirpeak(60, 10, fs=512)


def responses(tmp_path, *recordings, units=("kN", "g"), clipped=()):
    with extend_run(tmp_path / "run.h5", title="test") as writer:
        writer.begin_step("baseline")
        for repeat, samples in enumerate(recordings):
            with writer.recording("baseline", repeat, list("abc"[: len(units)]), units, 512) as record:
                record.add(samples)
                if repeat in clipped:
                    record.clipped("b")
    return frequency_responses(open_run(tmp_path / "run.h5"))


def blow(size=1.0, count=1024, mode=MODE):
    force = size * signal.unit_impulse(count, 100)
    return np.array([force + 0.01, signal.lfilter(*mode, force) + 1])


def test_a_steady_force_gives_what_scipy_gives(tmp_path):
    force, noise = np.random.default_rng(0).normal(size=(2, 4096))
    response = signal.lfilter(*MODE, force) + 0.1 * noise
    (found,) = responses(tmp_path, [force, response])
    lines, options = slice(1, 205), {"fs": 512, "nperseg": 512}
    h1 = signal.csd(force, response, **options)[1] / signal.welch(force, **options)[1]
    assert (found.force, found.channels, found.units) == ("a", ("b",), ("g/N",))
    np.testing.assert_allclose(found.response[0], h1[lines] / 1000)
    np.testing.assert_allclose(found.coherence[0], signal.coherence(force, response, **options)[1][lines])


def test_blows_of_any_strength_length_and_offset_give_the_true_response(tmp_path):
    gappy = blow()
    gappy[:, 300] = np.nan
    (found,) = responses(
        tmp_path, blow(1), blow(-3, 900), gappy, blow().clip(max=1.01), 0 * blow(), clipped=[3]
    )
    true = signal.freqz(*MODE, found.frequency_hz, fs=512)[1]
    np.testing.assert_allclose(1000 * found.response[0], true, atol=1e-6)
    assert found.coherence.min() > 0.999
    assert found.repeats == (0, 1)
    assert [note.split(",")[0] for note in found.notes] == [
        "The 3rd recording has a gap",
        "The 4th recording is clipped",
        "The 5th recording has no force",
    ]


def test_a_response_that_is_cut_off_is_noted(tmp_path):
    (found,) = responses(tmp_path, blow(mode=signal.iirpeak(60, 400, fs=512)))
    assert "not died away" in found.notes[0]


def test_a_dead_channel_has_no_response_and_no_coherence(tmp_path):
    (found,) = responses(tmp_path, blow() * [[1], [0]], blow(2) * [[1], [0]])
    assert not (found.response.any() or found.coherence.any())


@pytest.mark.parametrize("units", [("g", "g"), ("N", "lbf"), ("N", "N", "g")])
def test_it_takes_exactly_one_force(tmp_path, units):
    assert responses(tmp_path, np.resize(blow(), (len(units), 1024)), units=units) == []
