import numpy as np
import pytest
from scipy.signal import butter, iirpeak, lfilter
from sklearn.utils.estimator_checks import parametrize_with_checks

from loadstep.acquisition import InputError
from loadstep.analysis import StateClassifier
from loadstep.analysis.classify import NO_VERDICT, UNKNOWN, Confusion
from loadstep.analysis.classify.svm import deal_folds


@pytest.fixture
def windows(shake):
    def cut(count, **states):
        cuts = [shake(softening, seconds=4) for softening in states.values() for _ in range(count)]
        return np.array(cuts), np.repeat(list(states), count)

    return cut


@parametrize_with_checks([StateClassifier(n_components=3, max_iter=5)])
def test_it_is_a_scikit_learn_classifier(estimator, check, monkeypatch):
    # The checks' random labels would otherwise run the whole grid some hundred times.
    monkeypatch.setattr("loadstep.analysis.classify.svm._GAMMAS", {"spectrum": (1.0,)})
    monkeypatch.setattr("loadstep.analysis.classify.svm._PENALTIES", {"spectrum": (10.0,)})
    monkeypatch.setattr("loadstep.analysis.classify.classifier._BLENDS", 20)
    check(estimator)


def test_states_unknowns_and_noise(windows, shake, tmp_path):
    classifier = StateClassifier().fit(*windows(20, sound=0, cracked=0.04, broken=0.1))
    unseen, states = windows(10, sound=0, cracked=0.04, broken=0.1)
    assert classifier.score(unseen, states) == 1
    assert list(classifier.predict_linear(unseen)) == list(classifier.diagnose(unseen)) == list(states)
    for gain in (1e-4, 2, 1e4):
        assert list(classifier.diagnose(gain * unseen + gain)) == list(states)
    assert list(classifier.diagnose([shake(0.04, 4, level) for level in (0.5, 2, 4)])) == ["cracked"] * 3

    strange = windows(10, other=0.25)[0]
    assert set(classifier.diagnose(strange)) == {UNKNOWN}
    assert set(classifier.predict(strange)) <= set(states)
    hum = shake(seconds=4, level=0) + 0.02 * np.sin(2 * np.pi * 50 / 512 * np.arange(2048))
    one_dead = unseen[0] * [[1], [0]]
    assert set(classifier.diagnose([shake(seconds=4, level=0), 0 * hum, hum, one_dead])) == {NO_VERDICT}

    classifier.save(tmp_path / "model")
    loaded, mixed = StateClassifier.load(tmp_path / "model"), np.r_[unseen, strange]
    assert list(loaded.diagnose(mixed)) == list(classifier.diagnose(mixed))
    assert list(loaded.predict(mixed)) == list(classifier.predict(mixed))


@pytest.mark.parametrize("count", [1, 2, 5])
def test_small_sets_on_one_channel(windows, count):
    (train, states), (test, truth) = windows(count, sound=0, broken=0.15), windows(10, sound=0, broken=0.15)
    assert list(StateClassifier().fit(train[:, 0], states).diagnose(test[:, 0])) == list(truth)


def test_a_weak_high_mode_tells_states_apart():
    """Only a mode 50 dB below the low ones moves, as after a small cut."""
    random = np.random.default_rng(0)

    def response(band):
        return lfilter(*band, random.standard_normal(2048))[1024:]

    states = np.tile([0, 1], 30)
    windows = np.array(
        [response(butter(8, 0.1)) + 0.003 * response(iirpeak(0.6 + 0.03 * state, 25)) for state in states]
    )
    assert StateClassifier().fit(windows[:30], states[:30]).score(windows[30:], states[30:]) == 1


def test_a_changed_mode_shape_counts_and_a_sensors_drift_does_not(windows):
    def bent(count):
        found, states = windows(count, sound=0, bent=0)
        found[states == "bent", 1] *= 1.5
        return found, states

    classifier, (unseen, states) = StateClassifier().fit(*bent(20)), bent(10)
    for gain in (0.95, 1, 1.05):
        assert list(classifier.diagnose(unseen * [[1], [gain]])) == list(states)


def test_the_machine_keeps_up_with_the_linear_classifier_on_many_states(windows):
    softenings = {f"state {number}": 0.012 * number for number in range(12)}
    classifier = StateClassifier().fit(*windows(4, **softenings))
    unseen, states = windows(15, **softenings)
    linear_accuracy = np.mean(classifier.predict_linear(unseen) == states)
    assert classifier.score(unseen, states) > linear_accuracy - 0.05 > 0.75


def test_raw_samples_learn_a_repeated_waveform(shake):
    blows = np.array([shake(softening, seconds=1, blow=True) for softening in [0, 0.05] * 12])
    states = np.array([0, 1] * 12)
    classifier = StateClassifier("samples", n_components=8, max_iter=60, scale=10).fit(
        blows[:16], states[:16]
    )
    assert classifier.score(blows[16:], states[16:]) == 1
    assert np.abs(blows[:16] * classifier.gain_).max() == pytest.approx(10)


def test_mistakes_are_named(windows):
    train, states = windows(2, sound=0, broken=0.2)
    with pytest.raises(InputError, match="spectrum or samples"):
        StateClassifier("wavelets").fit(train, states)
    with pytest.raises(InputError, match="one class"):
        StateClassifier().fit(train[:2], states[:2])
    with pytest.raises(InputError, match="Cut them alike"):
        StateClassifier().fit(train, states).predict(train[..., :1000])


def test_folds_keep_recordings_whole_and_every_state_in_training():
    states, groups = np.repeat([0, 0, 0, 1, 1, 2, 3], 4)[:-3], np.repeat(range(7), 4)[:-3]
    folds = deal_folds(states, groups, 2)
    assert folds.tolist() == [0] * 4 + [1] * 4 + [0] * 4 + [0] * 4 + [1] * 4 + [0, 0, 1, 1] + [-1]


def test_precision_and_recall():
    confusion = Confusion.count(("a", "b", "c"), np.array([0, 0, 0, 1, 2]), np.array([0, 0, 1, 1, 1]))
    assert (confusion.accuracy, confusion.precision, confusion.recall) == (
        0.6,
        [1, 1 / 3, None],
        [2 / 3, 1, 0],
    )


def test_real_beam_leaving_one_trial_out(dwells):
    clean, states, trials = dwells["acceleration"][:, 0], dwells["state"], dwells["trial"]
    for trial in range(11):
        train = trials != trial
        classifier = StateClassifier().fit(clean[train], states[train], trials[train])
        assert classifier.score(clean[~train], states[~train]) == 1


@pytest.mark.parametrize("state", range(6))
def test_real_beam_calls_a_state_left_out_unknown(dwells, state):
    clean, train = dwells["acceleration"][:, 0], dwells["state"] != state
    classifier = StateClassifier(max_iter=10).fit(
        clean[train], dwells["state"][train], dwells["trial"][train]
    )
    assert np.mean(classifier.diagnose(clean[~train]) == UNKNOWN) >= 0.9


def test_windows_with_the_channels_last_are_refused():
    windows = np.random.default_rng(0).normal(size=(8, 256, 2))
    with pytest.raises(ValueError, match=r"\[window, channel, sample\], not \(8, 256, 2\)"):
        StateClassifier().fit(windows, [0, 1] * 4)
