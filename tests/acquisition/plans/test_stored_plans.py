import pytest

from loadstep.acquisition import InputError, events, name_key, open_run, plan_template
from loadstep.acquisition.plans import parse_plan, read_stored_plan, stored_keys
from loadstep.acquisition.storage import open_writer, plan_versions
from tests.lab import SMALL_PLAN, Operator, write_plan

TEMPLATE = plan_template(vibration=True)


def store(path, keys, text="", version=1):
    with open_writer(path, simulated=True) as writer:
        writer.log(events.PlanStored("", text, keys, version), "The plan was stored.")


def test_a_stored_plan_reads_back_equal():
    plan = parse_plan(TEMPLATE)
    assert read_stored_plan(stored_keys(plan)) == plan


def test_a_plan_that_would_be_refused_today_still_opens_and_runs(tmp_path):
    names = ["left side", "left  side", "right"]
    sensors = [sensor | {"name": name} for sensor, name in zip(SMALL_PLAN["sensors"], names, strict=True)]
    keys = stored_keys(parse_plan(write_plan(tmp_path).read_text())) | {"sensors": sensors, "gone": 1}
    text = write_plan(tmp_path, sensors=sensors).read_text()
    with pytest.raises(InputError, match="used twice"):
        parse_plan(text)
    store(tmp_path / "run.h5", keys, text)
    assert Operator().run(tmp_path, sensors=sensors) == "finished"
    assert {sweep.sensor for sweep in open_run(tmp_path / "run.h5").sweeps} == set(names)


def test_each_later_migration_is_applied_in_order(tmp_path, monkeypatch):
    migrations = [lambda keys, n=n: keys | {"title": f"{keys['title']} to {n}"} for n in (2, 3)]
    monkeypatch.setattr(plan_versions, "MIGRATIONS", migrations)
    keys = stored_keys(parse_plan(TEMPLATE)) | {"title": "from"}
    for version, title in [(1, "from to 2 to 3"), (2, "from to 3"), (3, "from")]:
        store(tmp_path / f"{version}.h5", keys, version=version)
        assert open_run(tmp_path / f"{version}.h5").plan.title == title
    monkeypatch.undo()
    with pytest.raises(InputError, match="newer Loadstep"):
        open_run(tmp_path / "2.h5")


@pytest.mark.parametrize(
    "nested", ["a = " + "[" * 5000 + "]" * 5000, "title" + ".a" * 3000 + " = 1", "a = " + "9" * 5000]
)
def test_an_absurd_plan_is_refused_in_words(nested):
    with pytest.raises(InputError, match="the plan"):
        parse_plan(nested)


def test_names_that_read_alike_are_one():
    assert len({name_key(name) for name in ("Träger 1", "TRA\u0308GER  1", "träger\xa01\u200b")}) == 1
    assert name_key("Trager 1") != name_key("Träger 1")
