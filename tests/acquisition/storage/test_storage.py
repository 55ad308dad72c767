import json
import shutil
import threading
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstep.acquisition import InputError, Request, StorageError, events, extend_run, open_run
from loadstep.acquisition.running import amend_run
from loadstep.acquisition.storage import open_writer
from loadstep.acquisition.storage.columns import group_name

FREQUENCY_HZ = np.linspace(1e4, 1e5, 200)


def add(writer, value, sensor="1", step="baseline", repeat=None):
    values = {"resistance_ohm": np.full(200, float(value)), "reactance_ohm": -FREQUENCY_HZ}
    return writer.add_sweep(sensor, step, value if repeat is None else repeat, FREQUENCY_HZ, values)


def first_values(path):
    run = open_run(path)
    return run.spectra(run.sweeps).values[:, 0].tolist()


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x10
    path.write_bytes(data)


def part(path, sequence):
    return Path(f"{path}.parts/{sequence:09d}.h5")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.h5"


def test_a_finished_run_is_one_plain_file_with_units_everywhere(path):
    with extend_run(path, title="Beam") as writer:
        writer.begin_step("baseline", planned_load_kn=0)
        for value in range(3):
            add(writer, value)
        add(writer, 7, repeat=1)
        with writer.recording("baseline", 0, ["A"], ["g"], 512) as record:
            record.add(np.ones((1, 4), "f4"))
            record.gap(2)
            record.add(np.ones((1, 3), "f4"))
    assert {item.name for item in path.parent.iterdir()} <= {"run.h5", "run.h5.lock"}
    with h5py.File(path) as file:
        assert (file.attrs["format_version"], file.attrs["complete"]) == (2, 1)
        assert file["impedance/1/resistance_ohm"][:, 0].tolist() == [0, 7, 2]
        assert file["superseded/impedance/1/resistance_ohm"][:, 0].tolist() == [1]
        assert np.isnan(file["steps/reached_load_kn"][0])
        assert (
            np.isnan(file["vibration/baseline/0/samples"][0]).tolist()
            == [False] * 4 + [True] * 2 + [False] * 3
        )
        unitless = []
        file.visititems(
            lambda n, d: unitless.append(n) if isinstance(d, h5py.Dataset) and not d.attrs["units"] else None
        )
        assert unitless == []
    run = open_run(path)
    assert run.recordings[0].gaps == ((4, 2),)
    assert np.array_equal(run.samples(run.recordings[0], 3, 7), [[1, np.nan, np.nan, 1]], equal_nan=True)


def test_a_part_opens_in_plain_h5py(path):
    with open_writer(path) as writer, h5py.File(part(path, add(writer, 5))) as file:
        assert file["resistance_ohm"][0] == 5


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.sets(
        st.text(min_size=1, max_size=6) | st.sampled_from([".", "..", "a/b", "a%2Fb", "/"]),
        min_size=1,
        max_size=4,
    )
)
def test_any_name_stays_one_name(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("names") / "run.h5"
    with extend_run(path) as writer:
        for name in names:
            add(writer, 0, sensor=name, step=name)
    assert {(sweep.sensor, sweep.step) for sweep in open_run(path).sweeps} == {(name, name) for name in names}
    with h5py.File(path) as file:
        assert set(file["impedance"]) == set(map(group_name, names))
        assert len(file["impedance"]) == len(names)


def test_an_extension_that_fails_changes_nothing(path):
    with extend_run(path) as writer:
        add(writer, 0)
    before = path.read_bytes()
    with pytest.raises(InputError, match="other quantities"), extend_run(path) as writer:
        add(writer, 1)
        writer.add_sweep("1", "next", 0, [1, 2], {"conductance_s": [1, 2]})
    assert path.read_bytes() == before
    assert first_values(path) == [0]


def test_a_copy_taken_before_the_end_says_so(path, tmp_path):
    with open_writer(path) as writer:
        add(writer, 0)
        writer.merge()
        add(writer, 1)
        shutil.copy(path, tmp_path / "copy.h5")
    assert (open_run(tmp_path / "copy.h5").state, first_values(tmp_path / "copy.h5")) == ("incomplete", [0])
    with h5py.File(tmp_path / "copy.h5") as file:
        assert file.attrs["status"].startswith("incomplete")
    assert first_values(path) == [0, 1]


def test_a_second_writer_is_refused(path):
    with open_writer(path), pytest.raises(InputError, match="Another Loadstep"), extend_run(path):
        pass


@pytest.mark.parametrize("simulated", [False, True])
def test_simulated_and_real_data_never_mix(path, simulated):
    with extend_run(path, simulated=simulated) as writer:
        add(writer, 0)
    with pytest.raises(InputError, match="never joins"), open_writer(path, simulated=not simulated):
        pass
    assert open_run(path).simulated == simulated


@pytest.mark.parametrize("is_hdf5", [False, True])
def test_somebody_elses_file_is_left_alone(path, is_hdf5):
    h5py.File(path, "w").close() if is_hdf5 else path.write_text("thesis")
    before = path.read_bytes()
    with pytest.raises(InputError, match="not a Loadstep run"), open_writer(path):
        pass
    assert path.read_bytes() == before


def test_parts_of_another_run_are_refused(path, tmp_path):
    with open_writer(path) as writer:
        add(writer, 0)
    with extend_run(tmp_path / "other.h5") as writer:
        for value in range(5):
            add(writer, value)
    shutil.copy(tmp_path / "other.h5", path)
    with pytest.raises(InputError, match="different runs"), open_writer(path):
        pass
    assert part(path, 1).exists()


@pytest.mark.parametrize("offset", [3, 40, -9])
def test_a_corrupt_part_is_named_and_kept_and_the_rest_survives(path, offset):
    with open_writer(path) as writer:
        sequences = [add(writer, value) for value in range(3)]
    flip(part(path, sequences[1]), offset)
    assert first_values(path) == [0, 2]
    with open_writer(path) as writer:
        writer.log(events.Finished(), "")
        writer.merge()
    assert open_run(path).problems == [f"Record {sequences[1]} is damaged or missing and is left out."]
    assert part(path, sequences[1]).exists()


def test_damage_far_back_in_a_long_run_is_never_taken_for_data(path, monkeypatch):
    monkeypatch.setattr("loadstep.acquisition.storage.store._VERIFIED_AT_ONCE", 1)
    with open_writer(path) as writer:
        sequences = [add(writer, value) for value in range(5)]
    flip(part(path, sequences[0]), 60)
    part(path, sequences[1]).write_bytes(b"")
    flip(part(path, sequences[2]), -9)
    assert len(open_run(path).problems) == 2
    with pytest.raises(InputError, match=f"record {sequences[2]} is damaged"):
        first_values(path)
    with open_writer(path) as writer:
        writer.merge(drop_damaged=True)
    assert first_values(path) == [3, 4]


def test_a_part_that_rots_before_the_merge_is_named(path):
    with open_writer(path) as writer:
        sequences = [add(writer, value) for value in range(2)]
        flip(part(path, sequences[0]), -9)
        writer.merge(drop_damaged=True)
    assert "the 1st sweep of sensor 1 in step baseline" in open_run(path).problems[0]
    assert first_values(path) == [1]


def test_parts_and_run_file_stand_in_for_each_other(path):
    with open_writer(path) as writer:
        sequences = [add(writer, value) for value in range(2)]
        writer.merge()
    good = part(path, sequences[0]).read_bytes()
    flip(part(path, sequences[0]), -9)
    assert first_values(path) == [0, 1]
    part(path, sequences[0]).write_bytes(good)
    path.write_bytes(path.read_bytes()[:3000])
    assert first_values(path) == [0, 1]
    with open_writer(path) as writer:
        writer.merge()
    assert open_run(path).problems == []


def test_a_flipped_bit_in_a_finished_run_is_never_read_as_data(path):
    with extend_run(path) as writer:
        add(writer, 1)
    with h5py.File(path) as file:
        offset = file["impedance/1/resistance_ohm"].id.get_offset()
    flip(path, offset + 20)
    with pytest.raises(InputError, match="is damaged"):
        first_values(path)


def test_a_run_that_its_owner_compressed_reads_the_same(path):
    with extend_run(path) as writer:
        for value in range(3):
            add(writer, value)
    with h5py.File(path, "r+") as file:
        values = file["impedance/1"].pop("resistance_ohm")[:]
        file.create_dataset("impedance/1/resistance_ohm", data=values, compression="gzip")
    assert first_values(path) == [0, 1, 2]


def test_a_newer_format_is_named(path):
    with extend_run(path) as writer:
        add(writer, 1)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match="newer Loadstep"):
        open_run(path)


def test_a_vanished_folder_is_named_and_not_made_again(tmp_path):
    with open_writer(tmp_path / "disk" / "run.h5") as writer:
        shutil.rmtree(tmp_path / "disk" / "run.h5.parts")
        with pytest.raises(StorageError, match="folder has gone"):
            add(writer, 0)


def test_an_interrupted_recording_is_kept_but_not_counted(path):
    with open_writer(path) as writer:
        with pytest.raises(KeyError), writer.recording("baseline", 0, ["A"], ["g"], 512) as record:
            record.add(np.ones((1, 4)))
            raise KeyError
        writer.merge()
    assert open_run(path).recordings == []
    with h5py.File(path) as file:
        assert [group["samples"].shape for group in file["superseded/vibration"].values()] == [(1, 4)]


def test_a_sweep_added_to_an_earlier_step_finds_its_baseline(path):
    with extend_run(path) as writer:
        writer.begin_step("baseline")
        writer.begin_step("loaded")
        add(writer, 0, step="loaded")
        add(writer, 0)
    assert [sweep.baseline_step for sweep in open_run(path).sweeps] == ["baseline", "baseline"]


def test_readers_never_fail_or_see_part_of_a_sweep(path):
    is_done, faults, counts = threading.Event(), [], []

    def read(run):
        try:
            while not is_done.is_set():
                for reader in (run, open_run(path)):
                    reader.refresh()
                    sweeps = reader.sweeps
                    assert (np.arange(len(sweeps)) == reader.spectra(sweeps).values.T).all()
                    assert reader.problems == []
                    counts.append(len(sweeps))
                # Windows cannot replace a file that is never let go.
                is_done.wait(0.01)
        except Exception as error:  # noqa: BLE001
            faults.append(error)

    with open_writer(path) as writer:
        add(writer, 0)
        thread = threading.Thread(target=read, args=(open_run(path),))
        thread.start()
        try:
            for value in range(1, 30):
                add(writer, value)
                if value % 5 == 0:
                    writer.merge()
            writer.log(events.Finished(), "")
            writer.merge()
        except BaseException:
            is_done.set()
            raise
    is_done.set()
    thread.join()
    assert faults == []
    assert len(set(counts)) > 2


def test_a_run_of_format_version_1_opens_whole():
    path = Path(__file__).parent / "format-1.h5"
    run = open_run(path)
    assert (run.state, run.simulated, run.problems, run.plan.title) == ("finished", True, [], "Small beam")
    assert [(step.name, step.reached_load_kn) for step in run.steps] == [
        ("baseline", None),
        ("20kN", 19.5),
        ("60kN", None),
    ]
    assert (len(run.sweeps), len(run.recordings)) == (15, 4)
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 1
        assert len(run.log) == len(file["log/text"])
        for sweep in run.sweeps:
            group = file["impedance"][sweep.sensor]
            row = group["sequence"][:].tolist().index(sweep.sequence)
            stored_ohm = group["resistance_ohm"][row] + 1j * group["reactance_ohm"][row]
            assert np.array_equal(run.spectra([sweep], corrected=False).impedance_ohm[0], stored_ohm)
            assert sweep.source == json.loads(group["source"][row])
        for recording in run.recordings:
            assert np.array_equal(
                run.samples(recording), file[f"vibration/{recording.step}/{recording.repeat}/samples"]
            )


def test_a_disk_error_in_the_middle_of_a_merge_never_reaches_hdf5(path):
    resource = pytest.importorskip("resource")
    with open_writer(path) as writer:
        for value in range(20):
            add(writer, value)
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        for size in range(1000, 90_000, 7000):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
            try:
                with pytest.raises(StorageError, match="disk is full"):
                    writer.merge()
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        writer.merge()
    assert first_values(path) == list(range(20))


def test_damage_to_a_finished_run_is_dropped_only_on_request_and_the_old_file_kept(path):
    with extend_run(path) as writer:
        for sensor in "12":
            add(writer, 1, sensor)
            add(writer, 2, sensor)
    with h5py.File(path) as file:
        offsets = [
            file[f"impedance/{name}"].id.get_offset() for name in ("1/frequency_hz", "2/resistance_ohm")
        ]
    for offset in offsets:
        flip(path, offset + 20)
    damaged = path.read_bytes()
    assert "do not repeat it" in amend_run(path, Request("note", {"notes": "hello"}))
    assert path.read_bytes() == damaged
    assert "the 2nd sweep of sensor 2 in step baseline" in amend_run(path, None)
    assert [(sweep.sensor, sweep.repeat) for sweep in open_run(path).sweeps] == [("1", 1), ("1", 2), ("2", 2)]
    assert [copy.read_bytes() for copy in path.parent.glob("*.damaged-*")] == [damaged]


def test_a_folder_that_is_away_during_a_merge_loses_nothing(path):
    with open_writer(path) as writer:
        add(writer, 0)
        away = Path(f"{path}.parts").rename(path.with_name("away"))
        with pytest.raises(StorageError, match="folder has gone"):
            writer.merge(drop_damaged=True)
        away.rename(f"{path}.parts")
        writer.merge(drop_damaged=True)
    assert (first_values(path), open_run(path).problems) == ([0], [])


def test_an_incomplete_file_is_not_continued_without_its_parts(path, tmp_path):
    with open_writer(path) as writer:
        writer.merge()
        add(writer, 0)
    moved = path.rename(tmp_path / "moved.h5")
    with pytest.raises(InputError, match="Put that folder back"), open_writer(moved):
        pass
