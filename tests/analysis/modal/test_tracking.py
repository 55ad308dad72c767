import numpy as np
import pytest

from loadstep.analysis.modal import Mode, follow_modes

BENDING, TWISTING, SECOND = [0.5, 1, 1, 0.5], [1, -1, 1, -1], [1, 0.6, -0.6, -1]


def mode(frequency_hz, shape=(1,), prominence_db=30):
    return Mode(frequency_hz, frequency_hz / 1000, 1.0, np.array(shape, float), prominence_db)


def followed_hz(known, found):
    return [each and each.frequency_hz for each in follow_modes(known, found)]


def test_modes_cross_by_their_shapes():
    known = [mode(10, BENDING), mode(10.2, TWISTING), mode(30, SECOND)]
    found = [mode(9.99, TWISTING), mode(10.19, BENDING), mode(30, SECOND)]
    assert followed_hz(known, found) == [10.19, 9.99, 30]


def test_a_lost_mode_does_not_take_its_neighbour():
    assert followed_hz([mode(10), mode(10.6), mode(30)], [mode(10.6), mode(30)]) == [None, 10.6, 30]


def test_one_channel_follows_modes_that_move_past_one_another_s_places():
    known_hz = np.array([10, 11, 17, 26, 28.5, 41])
    assert followed_hz([*map(mode, known_hz)], [*map(mode, 0.91 * known_hz)]) == pytest.approx(
        0.91 * known_hz
    )


def test_two_equal_claims_leave_the_mode_lost():
    assert followed_hz([mode(10), mode(30)], [mode(9.6), mode(10.4), mode(30)]) == [None, 30]


def test_only_a_strong_mode_is_followed_far():
    steady = [mode(5, BENDING), mode(12, TWISTING)]
    for prominence_db, expected in ((30, 26.6), (10, None)):
        known, found = ([*steady, mode(hz, SECOND, prominence_db)] for hz in (30, 26.6))
        assert followed_hz(known, found)[2] == expected


def test_a_faint_peak_that_rises_while_the_rest_fall_is_another_mode():
    known = [mode(5, BENDING), mode(12, TWISTING), mode(58.4, SECOND)]
    found = [mode(4.94, BENDING), mode(11.86, TWISTING), mode(59.1, SECOND, 14)]
    assert followed_hz(known, found) == [4.94, 11.86, None]


def test_shapes_keep_their_sign_and_may_lack_a_channel():
    (followed,) = follow_modes([mode(10, SECOND)], [mode(10, [-1, np.nan, 0.6, 1])])
    np.testing.assert_array_equal(followed.shape, [1, np.nan, -0.6, -1])
