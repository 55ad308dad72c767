from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loadstep.acquisition import InputError, open_run
from loadstep.acquisition.plans import parse_plan
from loadstep.acquisition.running.opening import adopt_plan
from loadstep.acquisition.storage import open_writer
from loadstep.analysis.messages import UserLimit, parse_limit
from loadstep.analysis.messages.crossings import crossings
from loadstep.analysis.verdicts import Judge
from tests.lab import Operator, write_plan

HOUR_S, START_S = 3600, 1.8e9
STEPS = [
    {"name": "baseline"},
    {"name": "creep", "load_kn": 30, "unload": False, "every_min": 30, "count": 48},
]


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("Sag above 12", UserLimit("Sag", True, 12)),
        (" Air  below  -2,5°C ", UserLimit("Air", False, -2.5, "°C")),
        ("Strain above web ABOVE 1e3 µm/m", UserLimit("Strain above web", True, 1000, "µm/m")),
        ("Sag above .1 mm/h", UserLimit("Sag", True, 0.1, "mm", "hour")),
        ("Sag above 0,1 mm/hr", UserLimit("Sag", True, 0.1, "mm", "hour")),
        ("Sag above 2 per minute", UserLimit("Sag", True, 2, "", "minute")),
        ("change below 0.01 % per day", UserLimit("change", False, 0.01, "%", "day")),
    ],
)
def test_limits_as_people_type_them(text, limit):
    assert parse_limit(text) == limit


@pytest.mark.parametrize(
    "text",
    ["", "Sag 12", "Sag above", "Sag above nan", "Sag above 1,200", "Sag below -1 per hour", "x" * 10**6],
    ids=lambda text: text[:25],
)
def test_what_is_no_limit_is_refused(text):
    with pytest.raises(InputError):
        parse_limit(text)


@given(
    st.builds(
        UserLimit,
        st.sampled_from(["Sag", "Strain 2 below 3", "Durchbiegung µ"]),
        st.booleans(),
        st.floats(1e-9, 1e15).map(lambda value: float(f"{value:.6g}")),
        st.sampled_from(["", "mm", "%", "µm/m"]),
        st.sampled_from(["", "minute", "hour", "day"]),
    )
)
def test_a_limit_reads_back_as_it_is_stored(limit):
    assert parse_limit(str(limit)) == limit


def logged(folder, sag_mm, is_typed=False):
    """`sag_mm` is of the hours since the load was reached. Loading takes the ten minutes before."""
    text = write_plan(folder, steps=STEPS, readings=[{"name": "Sag", "unit": "mm"}]).read_text("utf-8")
    with open_writer(folder / "run.h5", simulated=True) as writer:
        adopt_plan(writer, plan := parse_plan(text), text)
        writer.describe_reading(plan.readings[0].reading_channel())
        for name, hours in [("baseline", -1), *((f"creep-{n + 1:04}", n / 2) for n in range(48))]:
            utc = datetime.fromtimestamp(START_S + hours * HOUR_S, UTC).isoformat()
            at_h = np.arange(-10 * (hours == 0), 30) / 60 + hours
            values = np.where(at_h < 0, 0, sag_mm(np.maximum(at_h, 0)))
            writer.begin_step(name, time_utc=utc, readings={"Sag": float(sag_mm(hours)) * (hours >= 0)})
            if not is_typed:
                writer.add_readings(name, START_S + at_h * HOUR_S, {"Sag": values})
    return open_run(folder / "run.h5")


def told(run, text, verdicts=None):
    return [message.text.partition(". Your")[0] for message in crossings(parse_limit(text), run, verdicts)]


@pytest.mark.parametrize("is_typed", [False, True])
def test_the_rate_is_that_of_creep_and_not_of_loading(tmp_path, is_typed):
    run = logged(tmp_path, lambda h: 5 + 0.01 * h + 0.5 * np.maximum(h - 20, 0), is_typed)
    (runaway,) = told(run, "Sag above 0.1 per hour")
    assert runaway.endswith(f"in the last hour, at step creep-00{42 if is_typed else 41}")
    assert told(run, "Sag below 0.02 mm/h") == ["Sag moved by 0.01 mm in the last hour, at step creep-0003"]
    assert told(run, "Sag above 0.1 per day") == []
    assert told(run, "Sag above 100 µm per hour") == [runaway]
    assert told(run, "Sag above 0.6 cm") == told(run, "Sag above 6") != []


def test_a_value_that_hovers_is_told_once_and_one_that_comes_back_again(tmp_path):
    run = logged(tmp_path, lambda h: np.where((h < 6) & (h % 1 < 0.5) | (h >= 20), 7.0, 5.0))
    assert told(run, "sag above 6") == ["Sag is 7 mm, at step creep-0001", "Sag is 7 mm, at step creep-0041"]
    assert told(run, "Sag below 4") == ["Sag is 0 mm, at step baseline"]
    with pytest.raises(InputError, match="Sag is in mm"):
        told(run, "Sag above 0.2 kN")


def test_a_limit_on_the_change_reads_the_verdicts(tmp_path):
    Operator().run(tmp_path, assume_yes=True)
    verdicts = Judge().update(run := open_run(tmp_path / "run.h5"))
    before, largest = (
        max(patch.change_percent.value for patch in verdicts.steps[name].ranking) for name in ("20kN", "60kN")
    )
    assert told(run, f"change above {(before + largest) / 2:.4f} %", verdicts) == [
        f"The patches' largest change is {largest:.4g} %, at step 60kN"
    ]
    assert told(run, "change below 99", None) == []
