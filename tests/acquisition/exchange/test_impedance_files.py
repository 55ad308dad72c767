import numpy as np
import pytest
from numpy.testing import assert_allclose

from loadstep.acquisition import InputError, read_impedance
from loadstep.acquisition.exchange import read_text

F = np.array([10e3, 20e3, 30e3, 40e3, 50e3])
Z = np.array([120 - 900j, 80 - 450j, 210 - 280j, 60 - 240j, 55 - 170j])
Y, OMEGA = 1 / Z, 2 * np.pi * F


def rows(*columns, separator=","):
    return "".join(
        separator.join(f"{value:.12g}" for value in row) + "\n" for row in zip(*columns, strict=True)
    )


RX = "Frequency (Hz),R (ohm),X (ohm)\n" + rows(F, Z.real, Z.imag)


def assert_is_the_sweep(sweeps):
    (sweep,) = sweeps
    assert_allclose(sweep.frequency_hz, F)
    assert_allclose(sweep.impedance_ohm, Z, rtol=1e-9)


@pytest.mark.parametrize(
    ("headings", "columns"),
    [
        ("freq_hz,r_ohm,x_ohm", (F, Z.real, Z.imag)),
        ("f/kHz,Z'/Ohm,Z''/Ohm", (F / 1e3, Z.real, Z.imag)),
        ("freq/Hz,Re(Z)/Ohm,-Im(Z)/Ohm", (F, Z.real, -Z.imag)),
        ("Frequency [MHz],Zreal [kΩ],Zimag [kΩ]", (F / 1e6, Z.real / 1e3, Z.imag / 1e3)),
        ("f (Hz),Trace 1: Impedance: Real (Ω),Trace 2: Impedance: Imaginary (Ω)", (F, Z.real, Z.imag)),
        ("f (Hz),Impedance R (ohm),Impedance X (ohm),R std (ohm)", (F, Z.real, Z.imag, F)),
        ("Frequency,Z,Z\n,real,imag", (F, Z.real, Z.imag)),
        ("Freq(Hz),Ampl,Z'(a),Z''(b),Err", (F, F, Z.real, Z.imag, F)),
        ("Frequency,Impedance,Phase,Real,Imaginary,Magnitude", (F, abs(Z), np.angle(Z, deg=True), F, F, F)),
        ("f (Hz),R (ohm),jX (ohm)", (F, Z.real, Z.imag)),
        ("f_Hz,Z_ohm,Z_deg", (F, abs(Z), np.angle(Z, deg=True))),
        ("f (Hz),Cp (F),tan delta", (F, Y.imag / OMEGA, Y.real / Y.imag)),
        ("Freq(MHz),SWR,Rs,Xs", (F / 1e6, abs(Z), Z.real, Z.imag)),
        ("Frequency,Real (ohm),Imaginary (ohm)", (F, Z.real, Z.imag)),
        ("No.,FREQUENCY(Hz),Z[Ω],X[Ω]", (np.arange(5), F, abs(Z), Z.imag)),
        ("Step,Frequency in Hz,R in Ohm,X in Ohm", (np.arange(5), F, Z.real, Z.imag)),
        ("Frequency (Hz),Trace th (deg),Trace |Z| (Ohm)", (F, np.angle(Z, deg=True), abs(Z))),
        ("Frequency (Hz),Impedance (O),Angle (°)", (F, abs(Z), np.angle(Z, deg=True))),
        ("Frequency(Hz), |Z|(Ohm)-data, theta-z(rad)-data", (F, abs(Z), np.angle(Z))),
        (
            "Frequency (Hz),Impedance Magnitude (Ohms),Impedance Phase Degrees (')",
            (F, abs(Z), np.angle(Z, deg=True)),
        ),
        ("Frequency (Hz),|Y| (S),theta-y (deg)", (F, abs(Y), np.angle(Y, deg=True))),
        ("B (mS),G (µS),F (kHz)", (Y.imag * 1e3, Y.real * 1e6, F / 1e3)),
        ("Frequency (Hz),Cp (nF),D", (F, Y.imag / OMEGA * 1e9, Y.real / Y.imag)),
        ("Frequency (Hz),Cs (F),Rs (ohm)", (F, -1 / (OMEGA * Z.imag), Z.real)),
        ("Frequency,R,X\nkHz,Ohm,Ohm", (F / 1e3, Z.real, Z.imag)),
        (
            "Time (s),Frequency (Hz),R (ohm),X (ohm),Temperature (°C)",
            (F / 1e4, F, Z.real, Z.imag, F * 0 + 21),
        ),
        ("Frequência (Hz),Parte real (Ohm),Parte imaginária (Ohm)", (F, Z.real, Z.imag)),
        ("* Hz,kOhm,Deg", (F, abs(Z) / 1e3, np.angle(Z, deg=True))),
        (
            "f (Hz),S11 (dB),Phase (deg),|Z|,Theta (deg)",
            (F, -F / 1e4, F / 1e3, abs(Z), np.angle(Z, deg=True)),
        ),
        ("f (Hz),Phase (deg),Rs,Xs,Theta", (F, F / 1e3, Z.real, Z.imag, np.angle(Z))),
        ("2024\nBeam B, patch 3\n# Frequency (Hz),R (ohm),X (ohm)", (F, Z.real, Z.imag)),
    ],
)
def test_headings_and_units_decide(write, headings, columns):
    assert_is_the_sweep(read_impedance(write("a.csv", f"{headings}\n{rows(*columns)}")))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_keeps_its_letters(write, encoding):
    text = "F±c Träger 20 °C\n"
    assert read_text(write("a.txt", text, encoding)) == text


def test_hioki_counter_is_not_r(write):
    body = "".join(
        f'"{n}","{f:.4E}","{abs(z):.12E}","{z.imag:.12E}",""\r\n'
        for n, (f, z) in enumerate(zip(F, Z, strict=True))
    )
    head = '"HIOKI E.E. CORPORATION","IM3570","Ver. 1"\r\n\r\n"AVG","4"\r\n'
    head += '"No.","FREQUENCY(Hz)","Z[Ω]","X[Ω]","OFF"\r\n'
    assert_is_the_sweep(read_impedance(write("a.csv", head + body + "\r\n", "cp932")))


def test_a_real_part_alone(write):
    path = write("a.txt", rows(F[::-1] / 1e3, Y.real[::-1], separator="\t"))
    with pytest.raises(InputError, match="--columns"):
        read_impedance(path)
    (sweep,) = read_impedance(path, columns="frequency (kHz), G")
    assert sweep.impedance_ohm is None
    assert_allclose(sweep.frequency_hz, F)
    assert_allclose(sweep.quantities["conductance_s"], Y.real)


def test_several_sweeps_in_a_file(write):
    sweeps = read_impedance(
        write("a.csv", RX + rows(F, 2 * Z.real, Z.imag) + "Third go\n" + rows(F[:3], F[:3], F[:3]))
    )
    assert [sweep.values[0] for sweep in sweeps] == [120, 240, 10e3]
    assert len(sweeps[2].frequency_hz) == 3


def test_states_side_by_side_on_several_sheets(write_workbook):
    pairs = np.column_stack([F, Y.real, Y.imag, Y.real / 2, Y.imag / 2]).tolist()
    below = np.column_stack([F, Y.real, Y.real * 3]).tolist()
    sheets = {
        "First": [["Beam test"], ["", "new", "", "6.5 kN"], ["", "G", "B", "G", "B"], *pairs, ["", "=1+1"]],
        "Empty": [],
        "Second": [["f (Hz)", "G", "G"], ["", "cracked", "State B"], *below, [], ["RMSD", 0, 2]],
    }
    sweeps = read_impedance(write_workbook("a.xlsx", sheets))
    assert [sweep.label for sweep in sweeps] == ["new", "6.5 kN", "cracked", "State B"]
    assert_allclose(sweeps[1].impedance_ohm, 2 * Z)
    assert_allclose(sweeps[3].values, 3 * Y.real)


@pytest.mark.parametrize("states", [("Healthy", "Damage B"), ("0", "14"), ("0 kN", "14 kN")])
def test_columns_headed_by_states_alone_need_the_quantity(write, states):
    path = write("a.csv", f"Frequency (Hz),{','.join(states)}\n" + rows(F, Z.real, 2 * Z.real))
    with pytest.raises(InputError, match="--quantity"):
        read_impedance(path)
    sweeps = read_impedance(path, quantity="R")
    assert [(sweep.label, sweep.values[0]) for sweep in sweeps] == [(states[0], 120), (states[1], 240)]


def test_segments_that_share_a_point_are_one_sweep(write):
    assert_is_the_sweep(
        read_impedance(write("a.csv", RX.replace("30000,210,-280\n", "30000,210,-280\n" * 2)))
    )


def test_invalid_points_are_nan(write):
    (sweep,) = read_impedance(write("a.csv", RX.replace(",80,", ",9.9E+37,").replace(",60,", ",#N/A,")))
    assert np.isnan(sweep.values).tolist() == [False, True, False, True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Frequency,R,X\n" + rows(F / 1e3, Z.real, Z.imag), "--frequency-unit"),
        ("Frequency (Hz),Z,Phase\n" + rows(F, abs(Z), np.angle(Z)), "degrees or radians"),
        ("Frequency (Hz),Z1,Z2\n" + rows(F, Z.real, Z.imag), "is negative"),
        ("Frequency (Hz),Real,Imag\n" + rows(F, Z.real, Z.imag), "impedance or an admittance"),
        ("Frequency (Hz),Z (dB),Phase (deg)\n" + rows(F, Z.real, Z.imag), "'dB'"),
        ("Frequency (Hz);R (ohm)\n10,000;120\n20,000;80\n", "--decimal"),
        (
            "Frequency (Hz);R (ohm)\n20,000;120,5\n20,500;80,25\n",
            "'20,000' could mark thousands.*below 1 kHz",
        ),
        (RX.replace(",80,", ",8O,"), "line 3, column 2: '8O'"),
        (RX.replace(",80,", ","), "line 3 has 2 of 3"),
        (RX.replace(",80,", ",8,0,"), "line 3 has 4"),
        (RX.replace("30000", "x0000"), "line 4"),
        (RX.replace("10000", "x0000"), "line 2"),
        (RX.replace("30000", "80000"), "line 5.*out of order"),
        (RX[:-6], "line 6 has 2 of 3"),
        ("f (Hz),Z,Phase (rad)\n" + rows(F, Z.real, Z.imag), "-900 radians.* R and X"),
        ("f (Hz),Z,Phase (rad)\n" + rows(F, abs(Z), np.angle(Z, deg=True)), "degrees headed as radians"),
        ("f (Hz),Z,Phase (rad)\n" + rows(F, abs(Z), np.angle(Z) - 1), "R is negative at every point"),
        ("f (Hz),R,X\n" + rows(F, Z.imag, Z.real), "R is negative.*swapped"),
        ("f (Hz),G (S)\n" + rows(F, -Y.real), "G is negative"),
        ("f (Hz),Phase (deg),Z,Phase (deg)\n" + rows(F, F / 1e3, abs(Z), F / 1e3), "more phases"),
        ("f (Hz),R,X\n" + rows(np.arange(1, 6), F, Z.real, Z.imag), "4 columns under 3 headings"),
        ("f (Hz),R,\n" + rows(F, Z.real + 0.5).replace(".", ","), "3 columns under 2 headings.*--decimal"),
        ("state,1e4,2e4,3e4,4e4,5e4\nnew,1,2,3,4,5\nold,1,2,3,4\n", "row 3 has 4 values for 5"),
        ("state,1e4,2e4,3e4,4e4,5e4\nnew,1,2,3,4,5\nMean,1,2,3,4,5\n", "'Mean', is no measured sweep"),
        ("Points: 6\n" + RX, "declares 6 points but has 5"),
        ("BEGIN CH1_DATA\n" + RX, "no END"),
        ("", "no table"),
    ],
)
def test_doubt_and_damage_are_named(write, text, message):
    with pytest.raises(InputError, match=f"a.csv: .*{message}"):
        read_impedance(write("a.csv", text))


def test_a_file_cut_inside_its_last_number(write):
    text = "Frequency (Hz),R (ohm)\n" + "".join(f"{10_000 + n},{100 + n:.5E}\n" for n in range(20))
    assert read_impedance(write("whole.csv", text[:-1]))[0].values[-1] == 119
    with pytest.raises(InputError, match=r"line 21 .* cut"):
        read_impedance(write("cut.csv", text[:-5]))


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(1_600_000_000)
    with pytest.raises(InputError, match="limit of 1,500 MB"):
        read_impedance(tmp_path / "a.csv")


def test_headings_of_several_words_above_spaced_numbers(write):
    text = "Frequency (Hz)   Real Z (Ohm)   Imag Z (Ohm)\n" + rows(F, Z.real, Z.imag, separator="   ")
    assert_is_the_sweep(read_impedance(write("a.txt", text)))


def test_repeats_grouped_by_quantity_are_paired_in_order(write):
    text = "f (Hz),R,R,X,X\n" + rows(F, Z.real, 2 * Z.real, Z.imag, 2 * Z.imag)
    assert_allclose([sweep.impedance_ohm for sweep in read_impedance(write("a.csv", text))], [Z, 2 * Z])


def test_the_column_numbers_that_pandas_writes_are_no_point_at_0_hz(tmp_path):
    (tmp_path / "z.csv").write_text("0,1,2\n10000,5,-3\n11000,6,-2\n12000,7,-1\n")
    (sweep,) = read_impedance(tmp_path / "z.csv", columns="frequency (Hz), R, X")
    assert sweep.impedance_ohm.tolist() == [5 - 3j, 6 - 2j, 7 - 1j]


@pytest.mark.parametrize("piece_length", [1, 40, 70])
def test_a_file_that_is_parsed_in_pieces_reads_the_same(write, monkeypatch, piece_length):
    monkeypatch.setattr("loadstep.acquisition.exchange.tables.regular.PIECE_LENGTH", piece_length)
    heading, *lines = RX.splitlines()
    text = f"sensor,{heading}\n" + "\n".join(f"{name},{line}" for name in ("Ω", "b") for line in lines)
    sweeps = read_impedance(write("a.csv", text))
    assert [sweep.labels.sensor for sweep in sweeps] == ["Ω", "b"]
    for sweep in sweeps:
        assert_is_the_sweep([sweep])
    with pytest.raises(InputError, match=r"line 5.*out of order"):
        read_impedance(write("b.csv", text.replace("30000", "80000")))


def test_commas_that_mark_both_decimals_and_columns(write):
    body = rows(F, abs(Z), np.angle(Z, deg=True), separator=" ; ").replace(".", ",").replace(";", ",")
    path = write("a.csv", "Frequency,Impedance,Phase,\n" + body)
    with pytest.raises(InputError, match="give --decimal ','"):
        read_impedance(path)
    assert_is_the_sweep(read_impedance(path, decimal=","))


def test_named_columns_take_an_uncalibrated_phase_with_a_warning_or_leave_it_out(write):
    path = write("a.csv", "f (Hz),Z,Phase (rad)\n" + rows(F, abs(Z), np.angle(Z) - 1))
    (sweep,) = read_impedance(path, columns="f (Hz), Z, phase (rad)")
    assert "negative at every point" in sweep.warnings[0]
    (sweep,) = read_impedance(path, columns="f (Hz), Z, -")
    assert_allclose(sweep.quantities["magnitude_ohm"], abs(Z))
    assert not sweep.warnings


def test_radians_headed_as_degrees_are_named(write):
    (sweep,) = read_impedance(write("a.csv", "f (Hz),Z,Phase (deg)\n" + rows(F, abs(Z), np.angle(Z))))
    assert "may be in radians" in sweep.warnings[0]


def test_named_columns_override_a_heading_that_looks_like_a_label(write):
    path = write("a.csv", "f,state,repeat\n" + rows(F, Z.real, Z.imag))
    assert_is_the_sweep(read_impedance(path, columns="f (Hz), R, X"))


def test_spaces_after_commas_and_in_names_part_no_columns(write):
    text = "step, f (Hz), R, X\n" + "".join(
        f"day 2 at 6, {line}\n" for line in rows(F, Z.real, Z.imag, separator=", ").splitlines()
    )
    assert_is_the_sweep(read_impedance(write("a.csv", text)))


@pytest.mark.parametrize("states", [["new", "", "old", ""], ["", "new", "", "old"]])
def test_a_second_row_of_notes_does_not_part_a_pair(write_workbook, states):
    head = [["F", "G", "B", "G", "B"], ["", *states], ["", "avg G1", "avg B", "avg G2", "avg B"]]
    body = np.column_stack([F, Y.real, Y.imag, Y.real / 2, Y.imag / 2]).tolist()
    sweeps = read_impedance(write_workbook("a.xlsx", {"a": head + body}))
    assert [sweep.label for sweep in sweeps] == ["new", "old"]
    assert_allclose([sweep.impedance_ohm for sweep in sweeps], [Z, 2 * Z])


@pytest.mark.parametrize(
    ("corner", "scale"), [("state", 1), ("", 1), ("Zustand", 1), ("Frequency (kHz)", 1e3)]
)
def test_a_sweep_in_each_row(write, corner, scale):
    lines = zip((corner, "new", "cut 1"), (F / scale, Z.real, 2 * Z.real), strict=True)
    path = write("a.csv", "Beam 3\n" + "".join(f"{name},{rows(*values[:, None])}" for name, values in lines))
    with pytest.raises(InputError, match="--quantity"):
        read_impedance(path)
    sweeps = read_impedance(path, quantity="R")
    assert [sweep.label for sweep in sweeps] == ["new", "cut 1"]
    assert_allclose([sweeps[1].frequency_hz, sweeps[1].values], [F, 2 * Z.real])
