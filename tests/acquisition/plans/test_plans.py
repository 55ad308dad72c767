import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstep.acquisition import InputError, load_plan, plan_template
from loadstep.acquisition.plans import parse_plan, stages_of
from tests.lab import write_plan

TEMPLATE = plan_template()


def test_the_template_is_the_papers_test():
    plan = parse_plan(TEMPLATE)
    assert len(plan.sensors) == 9
    loads_kn = [0, 6, 14, 16, 25.6, 26.3, 31.3, 32, 38, 44, 47.9, 53.4, 63.8, 70, 85.5, 92, 94]
    assert [step.load_kn for step in plan.steps] == loads_kn
    assert np.array_equal(plan.sweep.frequency_hz, 10_000 + 12.5 * np.arange(7201))
    assert [stage.sweep_repeats for stage in stages_of(plan)] == [10] + [1] * 16
    assert plan.sweep.level_v == 1


def test_fewer_repeats_are_suggested_only_for_the_slow_analyzer():
    assert "Consider" in plan_template(analyzer="4192A")
    assert "Consider" not in TEMPLATE
    assert "On the 4294A a sweep takes about" in TEMPLATE


def test_the_viaduct_example_follows_its_paper():
    plan = parse_plan(plan_template("viaduct"))
    assert (plan.daq.sample_rate_hz, plan.daq.duration_s, len(plan.accelerometers)) == (512, 512, 2)
    assert [(stage.state, stage.recording_repeats) for stage in stages_of(plan)] == [
        ("before", 4),
        ("after", 4),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("start_hz", "strat_hz", "sweep.strat_hz: is not a known key. Did you mean start_hz"),
        ("step_hz = 12.5", "step_hz = 13", "sweep: step_hz does not divide"),
        ("step_hz = 12.5", "step_hz = 1e-9", "limit of 200000 points"),
        ("stop_hz = 100000", "stop_hz = 5000", "stop_hz must be above"),
        ("level_v = 1.0", "level_v = 5", "sweep: .*V"),
        ("level_v = 1.0", "level_v = nan", "sweep.level_v"),
        ("level_v = 1.0", "level_v = true", "sweep.level_v: must be a number"),
        ('model = "4294A"', 'model = "4295B"', "analyzer.model: .*4294A"),
        ("channel = 102", "channel = 101", "channel '101' is used twice"),
        ("channel = 102", "channel = 902", "sensors.channel"),
        ("channel = 102", "", r"sensors\[2\].channel: is missing"),
        ('name = "14kN"', 'name = "6KN"', "'6kN' is used twice"),
        ("load_kn = 25.6", "load_kn = 25,6", "(?s)load_kn = 25,6.*decimal point"),
        ("load_kn = 25.6", "load_kn\xa0= 25.6", "no-break space"),
        ("load_kn = 25.6", 'load_kn = "heavy"', r"steps\[5\].load_kn"),
        ("load_kn = 25.6", "every_min = 5", "every_min and count go together"),
        ("position_m = 0.075", "position_m = 75", r"sensors\[1\].position_m: lies outside"),
        ("specimen_length_m = 1.43", r'mirror = "D:\backup"', "mirror: .*single quotes"),
        ("precision = 2", "mirror = 'x'", "sweep.mirror: belongs to another section"),
        ('resource = "GPIB0::9::INSTR"', r'resource = "a\n*RST"', "switch.resource: has a line break"),
    ],
)
def test_a_mistake_is_named_with_its_key(old, new, message):
    assert old in TEMPLATE
    with pytest.raises(InputError, match=message):
        parse_plan(TEMPLATE.replace(old, new, 1))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_plan_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = TEMPLATE.replace("FRP-strengthened beam", "Träger für die Prüfung")
    typed = text.replace("[sweep]", "[Sweep]").replace("start_hz", "Start_Hz").replace("\n", "\r\n")
    (tmp_path / "plan.toml").write_bytes(typed.encode(encoding))
    assert load_plan(tmp_path / "plan.toml") == parse_plan(text)


def test_a_title_may_hold_any_kind_of_space():
    title = "Poutre 20\xa0kN\u3000梁"
    assert parse_plan(TEMPLATE.replace("FRP-strengthened beam", title)).title == title


def test_a_missing_or_huge_plan_is_refused(tmp_path):
    with pytest.raises(InputError, match="loadstep init"):
        load_plan(tmp_path / "plan.toml")
    (tmp_path / "plan.toml").write_bytes(b"#" * 3_000_000)
    with pytest.raises(InputError, match="larger than"):
        load_plan(tmp_path / "plan.toml")


def test_a_held_load_gets_a_baseline_of_its_own(tmp_path):
    steps = [
        {"name": "baseline"},
        {"name": "creep", "load_kn": 30, "unload": False, "every_min": 10, "count": 3},
    ]
    stages = stages_of(load_plan(write_plan(tmp_path, steps=steps)))
    assert [(stage.name, stage.sweep_repeats, stage.follows) for stage in stages[1:]] == [
        ("creep-0001", 3, False),
        ("creep-0002", 1, True),
        ("creep-0003", 1, True),
    ]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, len(TEMPLATE)), st.integers(0, 40), st.text('0123456789.-e"[]=\n,x ', max_size=6))
def test_a_garbled_plan_is_read_or_named_but_never_a_traceback(start, length, typed):
    try:
        plan = parse_plan(TEMPLATE[:start] + typed + TEMPLATE[start + length :])
    except InputError as error:
        assert "the plan" in str(error)
    else:
        assert stages_of(plan)
