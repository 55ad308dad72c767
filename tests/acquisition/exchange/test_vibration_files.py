from datetime import datetime, timedelta

import h5py
import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter
from numpy.testing import assert_allclose
from scipy.io import savemat

from loadstep.acquisition import InputError, open_run, read_vibration
from loadstep.acquisition.exchange import Labels, ReadOptions, import_files

N = np.arange(300)
A, B = np.sin(N * 0.7).round(6), np.cos(N * 1.3).round(6)
START = datetime(2024, 1, 31, 23, 59, 59, 500_000)


def rows(*columns, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def clock(form, rate_hz=200):
    return [(START + timedelta(seconds=n / rate_hz)).strftime(form) for n in range(len(N))]


def assert_channels(channels, rate_hz, unit, names=("a", "b")):
    assert [(c.name, c.unit) for c in channels] == [(name, unit) for name in names]
    assert_allclose([c.sample_rate_hz for c in channels], rate_hz, rtol=1e-9)
    assert_allclose([c.samples for c in channels], [A, B][: len(names)], atol=1e-7)


@pytest.mark.parametrize(
    ("text", "rate_hz", "unit"),
    [
        ("Time (s),a (g),b (g)\n" + rows(N / 200, A, B), 200, "g"),
        ("a [m/s²];b [m/s²];t [ms]\n" + rows(A, B, N * 5.0, separator=";").replace(".", ","), 200, "m/s²"),
        ("index,time_us,a_g,b_g\n" + rows(N, N * 5000, A, B), 200, "g"),
        ("Beam 3\nTime\ta\tb\ns\tV\tV\n\n" + rows((N / 1024).round(4), A, B, separator="\t"), 1024, "V"),
        ("Sample rate: 2.5 kHz\na (g),b (g)\n" + rows(A, B), 2500, "g"),
        ("Loading rate: 2\nSample rate: 1,200 Hz\nStrain rate 3\na,b\n" + rows(A, B), 1200, ""),
        ("timestamp,a,b\n" + rows(45_355.5 + N / 200 / 86_400, A, B), 200, ""),
        ("When,a,b\n" + rows(clock("%d %b %Y %H:%M:%S.%f"), A, B), 200, ""),
        ("Sample rate,100\nUnit,m/s^2\na,b\n" + rows(A, B), 100, "m/s^2"),
        ("dt,0.002\nSample,a,b\n" + rows(N, A, B), 500, ""),
        ("timestamp,a (g),b (g)\n" + rows(clock("%Y-%m-%dT%H:%M:%S.%fZ"), A, B), 200, "g"),
        ("Date,Time,a (g),b (g)\n" + rows(clock("%d/%m/%Y"), clock("%I:%M:%S.%f %p"), A, B), 200, "g"),
        ("Date,a (g),b (g)\n" + rows(clock("%d.%m.%Y %H:%M:%S", 50), A, B), 50, "g"),
        ("time (s),a (g),b (g)\n" + rows(1.7e9 + N / 200, A, B), 200, "g"),
        ("time,a (g),b (g)\n" + rows([f"{5 * n} ms" for n in N], A, B), 200, "g"),
        ("time (s),a (mm),b (mm)\n" + rows(N / 200, A, B), 200, "mm"),
        ("time (s),a (microstrain),b (microstrain)\n" + rows(N / 200, A, B), 200, "microstrain"),
        ("# t(s) a(g) b(g)\n" + rows(N / 200, A, B, separator="  "), 200, "g"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_tables(write, text, rate_hz, unit):
    assert_channels(read_vibration(write("a.csv", text)), rate_hz, unit)


def lvm(samples, delta, body):
    return (
        "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\n***End_of_Header***\t\n"
        "\t\nChannels\t2\t\t\n"
        f"Samples\t{samples}\t{samples}\t\nY_Unit_Label\tg\tg\t\nX_Dimension\tTime\tTime\t\nX0\t0\t0\t\n"
        f"Delta_X\t{delta}\t{delta}\t\n***End_of_Header***\t\t\t\nX_Value\ta\tb\tComment\n{body}"
    )


def test_lvm_rate_comes_from_the_times_before_the_header(write):
    untimed = rows([""] * len(N), A, B, separator="\t")
    assert_channels(read_vibration(write("a.lvm", lvm(100, "0.000977", untimed))), 1024, "g")
    channels = read_vibration(write("b.lvm", lvm(38400, "1.953125E-5", rows(N / 400, A, B, separator="\t"))))
    assert_channels(channels, 400, "g")
    assert "not the header's 51200 Hz" in channels[0].reading


def test_lvm_segments_are_joined(write):
    first, second = (
        lvm(150, "0.005", rows(N[p] / 200, A[p], B[p], separator="\t")) for p in (N < 150, N >= 150)
    )
    assert_channels(read_vibration(write("a.lvm", first + second[second.index("\t\nChannels") :])), 200, "g")


def test_one_column_with_decimal_commas_is_not_two(write):
    assert_channels(read_vibration(write("a.csv", "fs=50\na\n" + rows(A).replace(".", ","))), 50, "", ["a"])
    with pytest.raises(InputError, match="one number or two"):
        read_vibration(write("b.csv", "fs=50\na\n9,81\n9,83\n9,79\n"))


def test_options_supply_what_is_missing(write):
    path = write("a.txt", rows(N * 2, A, B))
    with pytest.raises(InputError, match="--sample-rate-hz"):
        read_vibration(path)
    assert_channels(read_vibration(path, columns="time (ms), a, b", unit="g"), 500, "g")
    assert_channels(read_vibration(path, sample_rate_hz=7), 7, "", ["column 2", "column 3"])
    assert_channels(read_vibration(path, columns="-, a, b", sample_rate_hz=7, channels="A"), 7, "", ["a"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Time (s),a (g)\n" + rows(np.delete(N, 100) / 200, A[1:]), "line 102: the time jumps"),
        ("Time (s),a (g)\n" + rows(N / 200, A).replace(".", ","), "4 columns under 2 headings"),
        ("Time (s),a (g)\n" + rows([np.inf, *N[1:] / 200], A), "line 2 has no time"),
        ("t,a (g),b (g)\n" + rows([f"{n} ms" for n in N], ["O.0", *A[1:]], B), "line 2, column 2"),
        ("Time,a (g)\n" + rows(N * 2, A), "--sample-rate-hz"),
        ("Frequency (Hz),PSD (g^2/Hz)\n" + rows(N, A), "not a time history"),
        ("Time (s),a (g)\n" + rows(N / 200, A).replace("0.5,", "oops,"), "line 102"),
        ("Time (s),a,b\n" + rows(N / 200, A, B).replace(",0.0,", ",O.0,"), "line 2, column 2"),
        (lvm(400, "0.005", rows(N / 200, A, B, separator="\t")), "declares 400 samples but has 300"),
    ],
    ids=lambda value: value[:20],
)
def test_doubt_and_damage_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_vibration(write("a.txt", text))


def test_tdms(tmp_path):
    about = {"wf_increment": 1 / 512, "unit_string": "g"}
    with TdmsWriter(tmp_path / "a.tdms") as writer:
        writer.write_segment([ChannelObject("weather", "wind", np.ones(2), {"wf_increment": 60.0})])
        for part in (N < 100, N >= 100):
            writer.write_segment(
                [ChannelObject("x", "a", A[part], about), ChannelObject("x", "b", B[part], about)]
            )
    assert_channels(read_vibration(tmp_path / "a.tdms"), 512, "g")
    (tmp_path / "cut.tdms").write_bytes((tmp_path / "a.tdms").read_bytes()[:-100])
    channels = read_vibration(tmp_path / "cut.tdms")
    assert_allclose([channel.samples for channel in channels], [A[:287], B[:287]])
    assert "cut or still being written" in channels[0].warnings[0]


@pytest.mark.parametrize(
    ("delay_us", "offset_s", "records"), [(100, 0, [0, 0]), (100_000, 0, [0, 1]), (0, -0.1, [1, 0])]
)
def test_tdms_channels_that_start_apart_are_kept_apart(tmp_path, delay_us, offset_s, records):
    start = np.datetime64("2024-03-01T10:00:01", "us")
    about = {"wf_increment": 1 / 512, "unit_string": "g", "wf_start_time": start}
    later = about | {
        "wf_start_time": start + np.timedelta64(delay_us, "us"),
        "wf_start_offset": float(offset_s),
    }
    with TdmsWriter(tmp_path / "a.tdms") as writer:
        writer.write_segment([ChannelObject("x", "a", A, about), ChannelObject("x", "b", B, later)])
    channels = read_vibration(tmp_path / "a.tdms")
    assert [channel.record for channel in channels] == records
    assert channels[0].time_utc == "2024-03-01T10:00:01.000+00:00"
    assert bool(channels[0].warnings) == any(records)


@pytest.mark.parametrize(("segment_count", "stay_open_bytes"), [(1, 0), (3, 0), (3, 1e9), (50, 0)])
@pytest.mark.parametrize("short_bytes", [0, 1e9])
def test_tdms_is_imported_in_blocks_whatever_its_segments(
    short_bytes, tmp_path, monkeypatch, segment_count, stay_open_bytes
):
    monkeypatch.setattr("loadstep.acquisition.exchange.importing._STAY_OPEN_BYTES", stay_open_bytes)
    monkeypatch.setattr("loadstep.acquisition.exchange.recordings._BLOCK_VALUES", 64)
    monkeypatch.setattr("loadstep.acquisition.exchange.vibration.on_disk._SHORT_SEGMENT_BYTES", short_bytes)
    monkeypatch.setattr("loadstep.acquisition.exchange.vibration.on_disk._SLICE_SAMPLES", 70)
    about = {"wf_increment": 1 / 512, "unit_string": "g"}
    with TdmsWriter(tmp_path / "a.tdms") as writer:
        for a, b in np.split(np.array([A, B]), segment_count, axis=1):
            writer.write_segment([ChannelObject("x", "a", a, about), ChannelObject("x", "b", b, about)])
    import_files(tmp_path / "a.tdms", tmp_path / "run.h5", labels=Labels(step="new"))
    run = open_run(tmp_path / "run.h5")
    assert run.samples(run.recordings[0]).tolist() == [A.tolist(), B.tolist()]


def uff(function, count=300):
    head = ["    -1", "    58", "Test", *["NONE"] * 4]
    head += [f"{function:5}{0:10}{0:5}{0:10} {'a':10}{1:10}{3:4} {'NONE':10}{0:10}{0:4}"]
    head += [f"{2:10}{count:10}{1:10}{0:13.5e}{1 / 512:13.5e}{0:13.5e}"]
    head += [
        f"{kind:10}{0:5}{0:5}{0:5} {'NONE':20} {unit:20}"
        for kind, unit in ((17, "s"), (12, "g"), (0, ""), (0, ""))
    ]
    return "\n".join([*head, *("".join(f"{v:13.5e}" for v in six) for six in A.reshape(-1, 6)), "    -1\n"])


def test_uff(write):
    assert_channels(read_vibration(write("a.uff", uff(1))), 512, "g", ["a"])
    with pytest.raises(InputError, match=r"a PSD .* not a time history"):
        read_vibration(write("psd.uff", uff(9)))
    with pytest.raises(InputError, match="declares 306 values"):
        read_vibration(write("cut.uff", uff(1, 306)))
    with pytest.raises(InputError, match="declares 298 values"):
        read_vibration(write("long.uff", uff(1, 298)))
    padded = uff(1, 298).replace(f"{A[-2]:13.5e}{A[-1]:13.5e}", f"{0:13.5e}" * 2)
    assert_allclose(read_vibration(write("padded.uff", padded))[0].samples, A[:298])


def test_matlab_time_records_are_told_from_spectra(tmp_path):
    savemat(tmp_path / "a.mat", {"t": N / 128, "a": A, "b": B, "freq": N[:151], "psd": A[:151]})
    assert_channels(read_vibration(tmp_path / "a.mat"), 128, "")
    savemat(tmp_path / "b.mat", {"test": {"Fs": 64, "data": np.c_[A, B], "names": ["a", "b"], "unit": "g"}})
    assert_channels(read_vibration(tmp_path / "b.mat"), 64, "g")
    with h5py.File(tmp_path / "c.mat", "w", userblock_size=512) as file:
        file.update({"fs": [[32.0]], "a": A[None], "b": B[None]})
    assert_channels(read_vibration(tmp_path / "c.mat"), 32, "")


def test_numpy(tmp_path):
    np.savez(tmp_path / "a.npz", x=[[A, B]] * 3, sample_rate=100, channel_names=["a", "b"])
    channels = read_vibration(tmp_path / "a.npz")
    assert [channel.record for channel in channels] == [0, 0, 1, 1, 2, 2]
    assert_channels(channels[4:], 100, "")
    np.save(tmp_path / "b.npy", np.c_[A, B])
    assert_channels(read_vibration(tmp_path / "b.npy", sample_rate_hz=9), 9, "", ["channel 1", "channel 2"])
    np.save(tmp_path / "pickle.npy", np.array([{}]))
    with pytest.raises(InputError, match="cannot be read as a NumPy file"):
        read_vibration(tmp_path / "pickle.npy")


@pytest.mark.parametrize("names", [("N", "E"), ("T", "L"), ("Samples", "I")])
def test_channels_may_be_named_like_a_counter_or_the_time(write, names):
    text = f"Time (s),{','.join(names)}\n" + rows(N / 200, A, B)
    assert_channels(read_vibration(write("a.csv", text)), 200, "", names)


@pytest.mark.parametrize("times", [N / 200, clock("%H:%M:%S.%f")], ids=["seconds", "clock"])
def test_rising_channel_numbers_are_no_frequencies(write, times):
    text = "Time,1001,1002,1003,1004,1005\n" + rows(times, A, B, A, B, A)
    assert_channels(read_vibration(write("a.csv", text))[:2], 200, "", ["1001", "1002"])


def test_a_temperature_headed_t_is_not_the_time(write):
    text = "Time (s),T (°C),a (g)\n" + rows(N / 200, 20 + N // 100, A)
    assert_channels(read_vibration(write("a.csv", text), channels="a"), 200, "g", ["a"])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1\n" + rows(A, B), ["0", "1"]),
        (",0,1\n" + rows(N, A, B), ["0", "1"]),
        ("Sample rate: 200 Hz\n1,2\n" + rows(A, B), ["1", "2"]),
        ("a,b\n" + rows(A, B), ["a", "b"]),
    ],
    ids=lambda value: str(value)[:8],
)
def test_channel_numbers_are_not_a_sample(write, text, names):
    assert_channels(read_vibration(write("a.csv", text), sample_rate_hz=200), 200, "", names)


def test_a_first_sample_of_1_at_time_0_is_kept(write):
    (channel,) = read_vibration(write("a.csv", rows(N / 200, B)), sample_rate_hz=200)
    assert_allclose(channel.samples, B)


@pytest.mark.parametrize("names", [("x", "y", "z"), (1, 2, 3)])
def test_channels_below_one_another_are_refused(write, names):
    mixed = rows(N // 3 / 200, names * 100, A)
    stacked = rows(N % 100 / 200, np.repeat(names, 100), A)
    for body in (mixed, stacked):
        with pytest.raises(InputError, match="several channels below one another"):
            read_vibration(write("a.csv", "time (s),channel,value (g)\n" + body))


def test_the_time_in_an_array_is_no_channel(tmp_path):
    savemat(tmp_path / "a.mat", {"fs": 200, "data": np.c_[N / 200, A, B]})
    assert_channels(read_vibration(tmp_path / "a.mat"), 200, "", ["data 2", "data 3"])
    savemat(tmp_path / "b.mat", {"t_ms": N * 5, "a": A, "b": B})
    assert_channels(read_vibration(tmp_path / "b.mat"), 200, "")


LOAD = (20 * np.sin(N / 100)).round(3)


@pytest.mark.parametrize(
    "text",
    [
        "Time (s),Force (kN),SG1 (microstrain)\n" + rows(N / 2, LOAD, 30 * LOAD),
        "Time (s),Load (N),Extension (mm)\n" + rows(N / 100, N * 5, N / 50),
        "Time (s),Load (kN),LVDT (V)\n" + rows(N / 100, A, B),
        "Time,Load,Displacement\n" + rows(N, LOAD, LOAD / 7),
        "Load (lbf),Strain (µε)\n" + rows(LOAD, 30 * LOAD),
        "Time (s),CH1,CH2\n" + rows(N, LOAD, B),
    ],
    ids=range(6),
)
def test_the_log_of_a_test_frame_is_no_vibration(write, tmp_path, text):
    with pytest.raises(InputError, match="like a test frame's log"):
        read_vibration(write("a.csv", text))
    import_files(
        tmp_path / "a.csv", tmp_path / "run.h5", labels=Labels(step="new"), options=ReadOptions(unit="V")
    )
    run = open_run(tmp_path / "run.h5")
    assert (run.recordings, len(run.reading_channels), run.reading_log().time_s.size) == ([], 2, len(N))
    assert len(read_vibration(tmp_path / "a.csv", channels="*", sample_rate_hz=100)) == 2


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("acc_x,acc_y\n" + rows(A, B), {}),
        ("No.,deck,pier\n" + rows(N, A, B), {}),
        (rows(A + 1, B + 1), {}),
        (rows(N + 5, A), {"unit": "g"}),
        ("f,z\n" + rows(A, B), {"columns": "deck, pier"}),
    ],
    ids=range(5),
)
def test_a_record_with_no_rate_is_asked_for_its_rate(write, tmp_path, text, options):
    given = {"labels": Labels(step="new"), "options": ReadOptions(**options)}
    with pytest.raises(InputError, match=r"sample rate .* is unknown"):
        import_files(write("a.csv", text), tmp_path / "run.h5", **given)
