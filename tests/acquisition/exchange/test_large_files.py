"""A table that is read in pieces gives what it gives when read whole."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from loadstep.acquisition import InputError
from loadstep.acquisition.exchange import Labels, ReadOptions, large, measurements
from loadstep.acquisition.exchange.tables import regular

RNG = np.random.default_rng(0)


def sweeps(counts, labelled=True):
    lines = ["sensor,step,f (Hz),R,X" if labelled else "f (Hz),R,X"]
    for number, count in enumerate(counts):
        label = f"Ω{number % 2},day {number // 2}," if labelled else ""
        lines += [f"{label}{1e4 + 50 * n},{RNG.uniform(1, 9):.4f},{-RNG.random():.4f}" for n in range(count)]
    return lines


def records(counts, labelled=False, rate_hz=200):
    lines = [f"{'step,' * labelled}time (s),a (g),a (g)"]
    for number, count in enumerate(counts):
        for n in range(count):
            # The second channel has a long gap, and ends early.
            second = "" if 100 < n < 300 or n > count - 9 else f"{RNG.normal():.4f}"
            lines.append(f"{f's{number},' * labelled}{n / rate_hz:.5f},{RNG.normal():.4f},{second}")
    return lines


@pytest.fixture
def read(monkeypatch):
    monkeypatch.setattr(large, "OVERLAP_ROWS", 20)

    def read_file(path, piece_length=None):
        with monkeypatch.context() as patch:
            if piece_length:
                patch.setattr(measurements, "_LARGE_BYTES", 0)
                patch.setattr(regular, "PIECE_LENGTH", piece_length)
            labels = Labels("1", "given")
            with measurements.open_measurements(path, labels, ReadOptions(), print) as found:
                return [(s.labels, 0, [s.frequency_hz, *s.quantities.values()]) for s in found.sweeps] + [
                    ((t.labels, t.name, t.record), t.sample_rate_hz, t.samples[:]) for t in found.traces
                ]

    return read_file


@pytest.mark.parametrize("piece_length", [700, 2500])
@pytest.mark.parametrize(
    ("lines", "encoding"),
    [
        (sweeps([30, 200, 30, 200, 30]), "utf-8-sig"),
        (sweeps([12] * 40, labelled=False), "utf-16"),
        (records([900]), "utf-8"),
        (records([45, 500, 23, 31, 400]), "utf-8"),
        (records([45, 500, 23, 400], labelled=True), "utf-8"),
    ],
    ids=range(5),
)
def test_pieces_give_the_same(write, read, monkeypatch, lines, encoding, piece_length):
    path = write("a.csv", "\r\n".join([*lines, ""]), encoding)
    whole = read(path)
    assert sum(np.size(values) for _, _, values in whole) >= 900
    monkeypatch.delattr(measurements, "_read_whole")
    for (labels, rate_hz, values), expected in zip(read(path, piece_length), whole, strict=True):
        assert labels == expected[0]
        assert_allclose(rate_hz, expected[1], rtol=1e-9)
        assert_array_equal(values, expected[2])


def test_a_lost_row_is_named_wherever_the_pieces_end(write, read):
    lines = records([99])
    for lost in range(25, 75):
        path = write("a.csv", "\n".join([*lines[:lost], *lines[lost + 2 :], ""]))
        with pytest.raises(InputError, match=f"line {lost + 1}: the time jumps"):
            read(path, 900)


def test_a_table_that_turns_irregular_is_read_whole(write, read):
    lines = sweeps([30] * 6)
    path = write("a.csv", "\n".join([*lines[:150], lines[0], *lines[150:], ""]))
    assert [len(values[0]) for _, _, values in read(path, 700)] == [30] * 6
