"""Whatever the dialect, a sweep reads back equal; whatever the damage, the only error is an InputError."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from nptdms import ChannelObject, TdmsWriter
from numpy.testing import assert_allclose
from scipy.io import savemat

from loadstep.acquisition import InputError, read_impedance, read_vibration

seeded = settings(derandomize=True, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck))
PAIRS = [
    {"R (ohm)": np.real, "X (ohm)": np.imag},
    {"|Z| [Ohm]": np.abs, "Phase [deg]": lambda z: np.angle(z, deg=True)},
    {"Z/kOhm": lambda z: np.abs(z) / 1e3, "X/Ohm": np.imag},
    {"Conductance (µS)": lambda z: (1e6 / z).real, "Susceptance (S)": lambda z: (1 / z).imag},
    {"Re(Z) (ohm)": np.real, "-Im(Z) (ohm)": lambda z: -z.imag},
]
TITLES = ["Beam test 3", "Operator: A. B., lab 2", "2024-05-06 12:30", "Level 1.0 V; 20 °C", ""]


@st.composite
def sweep_files(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    count = draw(st.integers(5, 120))
    frequency_hz = 10e3 + 12.5 * np.arange(count)
    impedance_ohm = rng.uniform(20, 900, count) - 1j * rng.uniform(20, 3000, count)
    unit, scale = draw(st.sampled_from([("Hz", 1), ("kHz", 1e3), ("MHz", 1e6)]))
    columns = {name: take(impedance_ohm) for name, take in draw(st.sampled_from(PAIRS)).items()}
    columns[f"Frequency ({unit})"] = frequency_hz / scale
    names = (["No."] if draw(st.booleans()) else []) + draw(st.permutations(list(columns)))
    columns["No."] = np.arange(count)
    separator, decimal = draw(st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]))
    form = draw(st.sampled_from(["{:.12g}", "{:+.12E}", "{:.14f}"]))
    quote = draw(st.sampled_from(["", '"']))
    joint = separator + draw(st.sampled_from(["", " "]))
    tail = draw(st.sampled_from(["", separator]))

    def line(cells):
        return joint.join(quote + cell + quote for cell in cells) + tail

    order = range(count)[:: draw(st.sampled_from([1, -1]))]
    lines = [line(form.format(columns[name][n]).replace(".", decimal) for name in names) for n in order]
    heading = line(names).replace("µ", draw(st.sampled_from("uµ")))
    heading = draw(st.sampled_from([heading, heading.lower(), heading.replace("µ", "u").upper()]))
    for extra in draw(st.lists(st.sampled_from(["", separator * 2, heading]), max_size=2)):
        lines.insert(draw(st.integers(0, len(lines))), extra)
    lines = [*draw(st.lists(st.sampled_from(TITLES), max_size=3)), heading, *lines, ""]
    text = draw(st.sampled_from(["\n", "\r\n", "\r"])).join(lines)
    return (
        text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))),
        frequency_hz,
        impedance_ohm,
    )


@seeded
@given(sweep_files())
def test_any_ordinary_dialect_reads_back_equal(tmp_path, example):
    data, frequency_hz, impedance_ohm = example
    (tmp_path / "a.csv").write_bytes(data)
    (sweep,) = read_impedance(tmp_path / "a.csv")
    assert_allclose(sweep.frequency_hz, frequency_hz, rtol=1e-10)
    assert_allclose(sweep.impedance_ohm, impedance_ohm, rtol=1e-6)


def damaged(data, seed):
    rng = np.random.default_rng(seed)
    data = bytearray(data[: rng.integers(len(data))] if seed % 2 else data)
    for _ in range(rng.integers(4) if data else 0):
        place = rng.integers(len(data))
        data[place : place + rng.integers(3)] = rng.choice([rng.bytes(2), b"\n", b",", b'"', b"\t", b"e999"])
    return bytes(data)


def assert_read_or_named(read, path):
    try:
        assert read(path)
    except InputError as error:
        assert path.name in str(error)


@seeded
@given(sweep_files(), st.integers(0, 10_000))
def test_a_damaged_table_gives_no_traceback(tmp_path, example, seed):
    (tmp_path / "a.csv").write_bytes(damaged(example[0], seed))
    assert_read_or_named(read_impedance, tmp_path / "a.csv")
    assert_read_or_named(read_vibration, tmp_path / "a.csv")


@pytest.mark.parametrize("suffix", [".tdms", ".mat", ".npz", ".xlsx", ".txt"])
def test_a_damaged_record_gives_no_traceback(tmp_path, write_workbook, suffix):
    path, time_s = tmp_path / f"a{suffix}", np.arange(40) / 100
    with TdmsWriter(tmp_path / "a.tdms") as writer:
        writer.write_segment([ChannelObject("x", "a", np.sin(90 * time_s), {"wf_increment": 0.01})])
    savemat(tmp_path / "a.mat", {"t": time_s, "a": np.sin(90 * time_s)})
    np.savez(tmp_path / "a.npz", t=time_s, a=np.sin(90 * time_s))
    np.savetxt(tmp_path / "a.txt", np.c_[time_s, np.sin(90 * time_s)], "%g", "\t", header="t (s)\ta (g)")
    write_workbook("a.xlsx", {"a": [["t (s)", "a (g)"], *np.c_[time_s, np.sin(90 * time_s)].tolist()]})
    assert read_vibration(path)[0].sample_rate_hz == 100
    whole = path.read_bytes()
    for seed in range(60):
        path.write_bytes(damaged(whole, seed))
        assert_read_or_named(read_vibration, path)


@seeded
@given(sweep_files(), st.data())
def test_a_file_that_breaks_its_declared_count_is_named(tmp_path, example, data):
    _, frequency_hz, impedance_ohm = example
    rows = [f"{f},{z.real},{z.imag}\n" for f, z in zip(frequency_hz, impedance_ohm, strict=True)]
    kept = rows[: data.draw(st.integers(0, len(rows) - 1))]
    (tmp_path / "a.csv").write_text("".join([f"Number of points: {len(rows)}\nf (Hz),R,X\n", *kept]))
    with pytest.raises(InputError, match=r"a\.csv"):
        read_impedance(tmp_path / "a.csv")
