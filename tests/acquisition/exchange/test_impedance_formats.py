"""Analyzers' own saves, Touchstone, and arrays."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat

from loadstep.acquisition import InputError, open_run, read_impedance
from loadstep.acquisition.exchange import Labels, ReadOptions, import_files

from .test_impedance_files import OMEGA, F, Y, Z, assert_is_the_sweep, rows

S11 = (Z - 50) / (Z + 50)
PHASE_DEG = np.angle(Z, deg=True)


def block(arrays, *columns):
    headings = "".join(f'\t"{name} Real"\t"{name} Imag"' for name in arrays)
    return f'\n"Frequency"{headings}\n' + rows(F, *columns, separator="\t")


def save_4294a(parameter, arrays, trace_a, trace_b):
    text = f'4294A REV1.11\n"MEASURE PARAMETER: {parameter}"\n"NUMBER of POINTS: 5"\n'
    for name, columns in (("A", trace_a), ("B", trace_b)):
        text += f'\n\n"TRACE: {name}"\n"FORMAT: LOG"\n' + block(arrays, *columns)
    return text


def save_4395a(traces, array="Data Trace"):
    return '"4395A REV1.12"\n' + "".join(
        f'\n"CHANNEL: {number}"\n"MEASURE PARAMETER: {parameter}"\n'
        + block([array, "Memory Trace"], values, 0 * F, F, F)
        for number, (parameter, values) in enumerate(traces.items(), 1)
    )


@pytest.mark.parametrize(
    "text",
    [
        save_4294a("Cp - ADMITTANCE CONDUCTANCE", ["Data"], (Z.real, Z.imag), (Z.real, Z.imag)),
        save_4294a("IMPEDANCE MAG PHASE (DEG)", ["Data Trace"], (abs(Z), 0 * F), (PHASE_DEG, 0 * F)),
        save_4294a("Cp - ADMITTANCE CONDUCTANCE", ["Data Trace"], (Y.imag / OMEGA, 0 * F), (Y.real, 0 * F)),
        save_4294a("Cp - D", ["Data", "Data Trace"], *[(Z.real, Z.imag, F, 0 * F)] * 2),
        save_4395a({"IMPEDANCE MAG": abs(Z), "IMPEDANCE PHASE": PHASE_DEG}),
    ],
    ids=range(5),
)
def test_analyzer_saves(write, text):
    assert_is_the_sweep(read_impedance(write("a.txt", text)))


def test_one_trace_of_a_4395a(write):
    (sweep,) = read_impedance(write("a.txt", save_4395a({"IMPEDANCE MAG": abs(Z)})))
    assert_allclose(sweep.quantities["magnitude_ohm"], abs(Z))
    path = write("b.txt", save_4395a({"B": Y.real}))
    with pytest.raises(InputError, match="'B' is not understood as an impedance"):
        read_impedance(path)
    (sweep,) = read_impedance(path, columns="f (Hz), G (S), -, -, -")
    assert_allclose(sweep.quantities["conductance_s"], Y.real)


def touchstone(options, values, scale=1):
    return f"! A patch\n{options}\n" + rows(F / scale, values.real, values.imag, separator="\t")


RI = touchstone("# Hz S RI R 50", S11)
VERSION_2 = "[Version] 2.0\n# Hz {} RI R 50\n[Number of Ports] 1\n[Reference]{}75\n[Number of Frequencies] 5"


@pytest.mark.parametrize("name", ["a.s1p", "a.txt"])
@pytest.mark.parametrize(
    "text",
    [
        touchstone("#\tKHZ\tS\tMA\tR\t50", abs(S11) + 1j * np.angle(S11, deg=True), 1e3),
        touchstone("# db r 50 hz", 20 * np.log10(abs(S11)) + 1j * np.angle(S11, deg=True)),
        touchstone("# MHz Z RI R 75", Z / 75, 1e6),
        touchstone("# Hz Y RI R 75", Y * 75),
        touchstone(VERSION_2.format("S", " ") + "\n[Network Data]", (Z - 75) / (Z + 75)) + "[End]\n",
        touchstone(VERSION_2.format("Z", " ") + "\n[Network Data]", Z) + "[End]\n",
        "Beam 3\n" + RI.replace(".", ",").replace("\n", "\r\n"),
    ],
    ids=range(7),
)
def test_touchstone(write, name, text):
    assert_is_the_sweep(read_impedance(write(name, text)))


@pytest.mark.parametrize(
    "text",
    [
        RI.replace("\n", " ! ok\n"),
        RI.replace("0000\t", "0000\n  "),
        touchstone(VERSION_2.format("S", "\n") + "\n[Network Data]", (Z - 75) / (Z + 75)),
    ],
    ids=range(3),
)
def test_touchstone_that_is_no_plain_table(write, text):
    assert_is_the_sweep(read_impedance(write("a.s1p", text)))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.s2p", RI, "not a one-port"),
        ("a.s1p", "# Hz S RI R 50\n" + rows(F, *[F] * 8, separator=" "), "not a one-port"),
        ("a.s1p", RI.rpartition("\t")[0] + "\n", "last point is incomplete"),
        ("a.s1p", RI.replace("20000\t", ""), "line 5 or the one before"),
        ("a.s1p", RI.replace("20000", "2OOOO"), "line 4: '2OOOO"),
        ("a.s1p", touchstone(VERSION_2.format("Z", " ").replace("] 5", "] 6"), Z), "declares 6 points"),
        ("a.txt", save_4395a({"IMPEDANCE MAG": abs(Z)}, "Data"), "does not say what its data array holds"),
        (
            "a.txt",
            save_4294a("R-X", ["Data Trace"], (F, F), (F, F)).partition('"TRACE: B')[0],
            "B is missing",
        ),
    ],
    ids=range(8),
)
def test_doubt_and_damage_are_named(write, name, text, message):
    with pytest.raises(InputError, match=message):
        read_impedance(write(name, text))


def save(path, arrays):
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.update({name: np.array(a, "S") if isinstance(a, list) else a for name, a in arrays.items()})
    elif path.suffix == ".mat":
        savemat(path, arrays)
    else:
        np.savez(path, **arrays)
    return path


@pytest.mark.parametrize("suffix", [".mat", ".npz", ".h5"])
@pytest.mark.parametrize(
    "arrays",
    [
        {"frequency_hz": F, "Z": Z},
        {"f_kHz": F[::-1] / 1e3, "Y": Y[::-1, None]},
        {"freq": F, "R": Z.real, "X": Z.imag, "level_v": 0.5},
        {"freq": F, "Zmag": abs(Z), "phase_rad": np.angle(Z)},
    ],
    ids=range(4),
)
def test_named_arrays(tmp_path, suffix, arrays):
    assert_is_the_sweep(read_impedance(save(tmp_path / f"a{suffix}", arrays)))


def test_matlab_7_3_and_the_units_of_hdf5(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.update({"f": F[None], "Z": Z.view([("real", float), ("imag", float)])[None]})
    assert_is_the_sweep(read_impedance(tmp_path / "a.mat"))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"f": F / 1e3, "Z": Z / 1e3})
        file["f"].attrs["units"], file["Z"].attrs["units"] = "kHz", np.bytes_("kOhm")
    assert_is_the_sweep(read_impedance(tmp_path / "a.h5"))


def test_arrays_that_do_not_say_what_they_hold_are_asked_about(tmp_path):
    np.save(tmp_path / "a.npy", np.c_[F, Z.real, Z.imag])
    with pytest.raises(InputError, match=r"3 columns.*--columns.*--sample-rate-hz"):
        import_files(tmp_path / "a.npy", tmp_path / "run.h5", labels=Labels("1", "new"))
    options = ReadOptions(columns="f (Hz), R, X")
    import_files(tmp_path / "a.npy", tmp_path / "run.h5", labels=Labels("1", "new"), options=options)
    run = open_run(tmp_path / "run.h5")
    assert_allclose(run.spectra(run.sweeps).impedance_ohm, [Z])
    with pytest.raises(InputError, match="a Loadstep run already"):
        read_impedance(tmp_path / "run.h5")
    path = save(tmp_path / "b.npz", {"f": F, "data": Y})
    with pytest.raises(InputError, match="--quantity"):
        import_files(path, tmp_path / "run.h5", labels=Labels("1", "new"))
    assert_is_the_sweep(read_impedance(path, quantity="G, B"))
    with pytest.raises(InputError, match="what the axes of Z are"):
        read_impedance(save(tmp_path / "c.npz", {"f": F, "Z": np.tile(Z, (2, 3, 1))}))


@pytest.mark.parametrize(
    ("name", "arrays", "expected"),
    [
        ("a.h5", {"f": F, "cracked/Z": 2 * Z, "healthy/Z": Z}, [("1", "healthy", 1), ("1", "cracked", 2)]),
        ("a.mat", {"f": F, "Z_sound": Z, "Z_broken": 2 * Z}, [("1", "sound", 1), ("1", "broken", 2)]),
        (
            "a.npz",
            {
                "f": F,
                "Z": np.multiply.outer([[1, 2], [3, 4]], Z),
                "probe": ["a", "b"],
                "step": ["new", "old"],
            },
            [("a", "new", 1), ("a", "old", 2), ("b", "new", 3), ("b", "old", 4)],
        ),
    ],
    ids=range(3),
)
def test_groups_names_and_lists_place_the_sweeps(tmp_path, name, arrays, expected):
    import_files(save(tmp_path / name, arrays), tmp_path / "run.h5", labels=Labels("1"))
    run = open_run(tmp_path / "run.h5")
    assert [(s.sensor, s.step, run.spectra([s]).values[0, 0] / 120) for s in run.sweeps] == expected


N = np.arange(64)
WAVE = np.sin(N)


@pytest.mark.parametrize(
    "arrays",
    [
        {"fs": 64, "x": WAVE, "f": np.arange(33.0), "Y": np.fft.rfft(WAVE)},
        {"t": N / 64, "x": WAVE, "z": WAVE**2, "f": N * 1.0, "Y": np.fft.fft(WAVE)},
        {"fs": 64, "data": np.c_[1 + N / 64, WAVE]},
    ],
    ids=range(3),
)
def test_a_spectrum_or_a_rising_column_beside_a_time_history_is_no_impedance(tmp_path, arrays):
    imported = import_files(save(tmp_path / "a.mat", arrays), tmp_path / "run.h5", labels=Labels(step="new"))
    assert (imported.sweep_count, imported.recording_count) == (0, 1)


def test_a_sweep_with_the_time_of_each_point_is_no_time_history(tmp_path):
    path = save(tmp_path / "a.mat", {"t": N / 20, "f": 1e4 + 100 * N, "R": 5 + WAVE, "X": WAVE - 90})
    imported = import_files(path, tmp_path / "run.h5", labels=Labels("1", "new"))
    assert (imported.sweep_count, imported.recording_count) == (1, 0)
