"""Readings, photos and the test's details, through parts and the merged file."""

import h5py
import numpy as np
import pytest
from PIL import Image

from loadstep.acquisition import (
    InputError,
    ReadingChannel,
    TestDetails,
    events,
    extend_run,
    open_run,
    reading_kind,
)
from loadstep.acquisition.storage import open_writer

CHANNELS = [
    ReadingChannel("Load", "N", "load", 12.0),
    ReadingChannel("../Mid/span", "mm", "deflection"),
    ReadingChannel("Air", "°F", "temperature"),
]


def picture(path, size=(8, 6)):
    Image.new("1", size).save(path, "PNG")
    return path


def fill(writer, photo):
    for channel in CHANNELS:
        writer.describe_reading(channel)
    writer.begin_step("one", planned_load_kn=20.0, planned_displacement_mm=4.0)
    writer.add_sweep("1", "one", 0, [1, 2], {"resistance_ohm": [3, 4]})
    writer.add_readings(None, [10, 11], {"Load": [0, 1], "../Mid/span": [0, np.inf]})
    writer.add_readings("one", [13, 14], {"Load": [-19500, 3], "../Mid/span": [4, 0.2]})
    writer.add_readings("one", [12], {"Air": [68]})
    writer.set_step_readings("one", {"../Mid/span": 0.2, "Air": 68, "Load": np.nan}, {"Load": -19500})
    writer.add_photo("one", photo)
    writer.set_details(operator="=1+1", fields={"Mix": "C30", "Cast": "May"})
    writer.set_details(specimen="B1", fields={"Cast": ""})
    writer.log(events.EndedEarly(76.3, (), "one"), "The test was ended early.")


@pytest.mark.parametrize("opener", [open_writer, extend_run])
def test_the_record_reads_back_from_parts_and_from_the_file(opener, tmp_path):
    photo = picture(tmp_path / "crack & 'more'.png")
    with opener(tmp_path / "run.h5") as writer:
        fill(writer, photo)
    run = open_run(tmp_path / "run.h5")
    run.verify()
    [step], log = run.steps, run.reading_log()
    assert (run.reading_channels, run.problems, run.failure_load_kn) == (CHANNELS, [], 76.3)
    assert (step.readings, step.load_kn) == ({"../Mid/span": 0.2, "Air": 68}, 19.5)
    assert run.sweeps[0].temperature_c == pytest.approx(20)
    assert (log.time_s.tolist(), log.step.tolist()) == ([10, 11, 12, 13, 14], ["", "", "one", "one", "one"])
    np.testing.assert_array_equal(log.values["../Mid/span"], [0, np.nan, np.nan, 4, 0.2])
    assert run.reading_log(["Air"]).time_s.tolist() == [12]
    assert (step.photos[0].name, run.photo(step.photos[0])) == (photo.name, photo.read_bytes())
    assert run.details == TestDetails("=1+1", "B1", "", {"Mix": "C30"})


def test_plain_h5py_finds_them_with_units(tmp_path):
    with extend_run(tmp_path / "run.h5") as writer:
        fill(writer, picture(tmp_path / "a.png"))
    with h5py.File(tmp_path / "run.h5") as file:
        load = file["readings/logs/1/values/Load"]
        assert (load[:].tolist(), load.attrs["units"]) == ([0, 1, -19500, 3], "N")
        assert file["readings/logs/1/step_index"][:].tolist() == [-1, -1, 0, 0]
        assert file["readings/steps/%2E.%2FMid%2Fspan"][:].tolist() == [0.2]
        assert (file["steps/load_kn"][0], file["test/failure_load_kn"][()]) == (19.5, 76.3)
        assert file["test"].attrs["operator"] == "=1+1"


def test_what_was_typed_outranks_what_was_measured(tmp_path):
    with open_writer(tmp_path / "run.h5") as writer:
        fill(writer, picture(tmp_path / "a.png"))
        writer.log(events.StepCorrected("one", reached_load_kn=19.0, temperature_c=23.0), "Corrected.")
        assert (writer.run.steps[0].load_kn, writer.run.sweeps[0].temperature_c) == (19, 23)
        with pytest.raises(InputError, match="Load in N, not kN"):
            writer.describe_reading(ReadingChannel("Load", "kN", "load"))


def test_thinning_keeps_the_peaks_and_the_short_loading_in_a_long_log(tmp_path):
    rng = np.random.default_rng(0)
    load = rng.normal(0, 0.02, 100_000)
    load[50_000:50_100] += 50 - np.abs(np.arange(-50, 50))
    air = np.where(rng.random(load.size) < 0.3, np.nan, rng.normal(20, 1, load.size))
    with extend_run(tmp_path / "run.h5") as writer:
        for channel in CHANNELS:
            writer.describe_reading(channel)
        writer.add_readings(None, np.arange(load.size), {"Load": load, "Air": air})
    run = open_run(tmp_path / "run.h5")
    for most_points in (1, 2, 7, 8, 600):
        log = run.reading_log(["Load", "Air"], most_points)
        assert 0 < log.time_s.size <= most_points
        np.testing.assert_array_equal(log.values["Load"], load[log.time_s.astype(int)])
    assert (log.values["Load"].max(), np.nanmin(log.values["Air"])) == (load.max(), np.nanmin(air))
    assert (log.values["Load"] > 0.5).sum() > 80


def test_what_is_no_photo_or_too_large_is_refused(tmp_path):
    (tmp_path / "page.png").write_text("<svg/>")
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(26_000_000)
    picture(tmp_path / "wide.png", (9000, 9000))
    refusals = {"page.png": "not a JPEG", "huge.jpg": "26.0 MB", "wide.png": "megapixels", "no": "no photo"}
    with open_writer(tmp_path / "run.h5") as writer:
        for name, cause in refusals.items():
            with pytest.raises(InputError, match=cause):
                writer.add_photo(None, tmp_path / name)
        assert writer.run.specimen_photos == ()


@pytest.mark.parametrize(
    ("name", "unit", "kind"),
    [
        ("Force", "kips", "load"),
        ("LVDT 1", "mm", "deflection"),
        ("Crack 2", "µm", "crack_width"),
        ("SG1", "µε", "strain"),
        ("SG2", "um/m", "strain"),
        ("Air", "degC", "temperature"),
        ("Humidity", "%", "humidity"),
        ("Supply", "V", "other"),
    ],
)
def test_the_kind_follows_from_the_unit_and_name(name, unit, kind):
    assert reading_kind(name, unit) == kind
