"""Editing a plan's text by key, as the set-up form does."""

import copy
import random
import re
import tomllib

import pytest

from loadstep.acquisition import InputError, plan_template
from loadstep.acquisition.plans.document import PlanDocument
from loadstep.acquisition.plans.draft import PlanDraft
from loadstep.acquisition.plans.loads import loads_text, parse_loads_kn
from loadstep.acquisition.plans.mistakes import PlanError

# Dotted keys, inline tables, other letter cases, lists that take turns, and values that look like headings.
BY_HAND = '''\
# remark 1
Title = "a # b [c]"   # remark 2
analyzer.model = "4294A"
analyzer.resource = "GPIB0::17::INSTR"
sweep = { start_hz = 10000, STOP_HZ = 40000, points = 201 }
steps = [
    { name = "baseline" },   # remark 3
    { name = "6kN", load_kn = 6 },
]

[Test.fields]
"Mix = [C30]" = """
[[sensors]]
# no remark"""

[[Sensors]]
name = 'left'
bands_hz = [
    [10000, 20000]
]
[[accelerometers]]
name = "A1"   # remark 4
[[Sensors]]
"name" = "right"
unknown_to_the_form = 1
'''
NAMES = ['a "b"', "c\\d", "# e", "[[steps]]", "<b>é µε</b>", "'''", "x = 1", "𝛑 🙂"]
KEYS = {
    "sensors": ("name", "position_m", "face"),
    "accelerometers": ("name", "gain"),
    "steps": ("name", "load_kn", "unload"),
    "readings": ("name", "unit"),
}
TABLE_KEYS = [("title",), ("mirror",), ("analyzer", "prologix"), ("sweep", "stop_hz"), ("test", "operator")]


def lowered(value):
    """Without empty lists and tables, which a plan treats as absent."""
    if isinstance(value, dict):
        return {key.lower(): lowered(inner) for key, inner in value.items() if inner not in ([], {})}
    return [lowered(inner) for inner in value] if isinstance(value, list) else value


def edit_both(rng, document, values):
    """Makes one edit in the document, and the same in plain values. Says whether a table went."""
    key = rng.choice(list(KEYS))
    entries = values.setdefault(key, [])
    value = rng.choice([*NAMES, None, None, 3, 0.1 + 0.2, False, [0.5, 1]])
    action = rng.choice(["set", "set", "set in entry", "set in entry", "insert", "insert", "swap", "remove"])
    if action == "set" or (action == "set in entry" and entries):
        index = rng.randrange(len(entries) or 1)
        path = rng.choice(TABLE_KEYS) if action == "set" else (key, index, rng.choice(KEYS[key]))
        table = entries[index] if len(path) == 3 else values.setdefault(path[0], {}) if path[1:] else values
        document.set(path, value)
        table[path[-1]] = value
        if value is None:
            del table[path[-1]]
    elif action == "insert":
        index, entry = rng.randint(0, len(entries)), {"name": rng.choice(NAMES)}
        document.insert_entry(key, index, entry)
        entries.insert(index, entry)
    elif action == "swap" and len(entries) > 1:
        first, second = rng.sample(range(len(entries)), 2)
        document.swap_entries(key, first, second)
        entries[first], entries[second] = entries[second], entries[first]
    elif action == "remove" and entries:
        index = rng.randrange(len(entries))
        document.remove((key, index))
        del entries[index]
        return True
    return False


def remarks(text):
    return set(re.findall(r"(?:^|  )# (?!no remark)(.+)", text, re.MULTILINE))


@pytest.mark.parametrize("seed", range(12))
def test_any_edits_give_the_same_values_as_on_plain_data_and_keep_the_comments(seed):
    rng = random.Random(seed)
    text = [BY_HAND, BY_HAND, plan_template(vibration=True), PlanDraft.new("New").text][seed % 4]
    document, values = PlanDocument(text), lowered(tomllib.loads(text))
    assert document.text == text
    for _ in range(40):
        before = document.text
        has_removed = edit_both(rng, document, values)
        assert lowered(tomllib.loads(document.text)) == lowered(copy.deepcopy(values)), before
        assert has_removed or all(remark in document.text for remark in remarks(before)), before


@pytest.mark.parametrize("text", [BY_HAND, plan_template(), plan_template("viaduct")], ids=range(3))
def test_an_edit_and_its_reverse_give_the_text_back(text):
    document = PlanDocument(text)
    for path in (("title",), ("mirror",), ("steps", 1, "name"), ("accelerometers", 0, "face")):
        if document.get(*path[:-1]):
            old = document.get(*path)
            document.set(path, "other")
            document.set(path, old)
    document.insert_entry("accelerometers", document.count("accelerometers"), {"name": "last"})
    document.remove(("accelerometers", document.count("accelerometers") - 1))
    assert document.text == text


def test_a_comment_stays_with_what_it_speaks_of():
    document = PlanDocument(plan_template())
    document.set(("sensors", 8, "face"), "top")
    assert 'channel = 109\nface = "top"\n\n# Accelerometers' in document.text
    document = PlanDocument(
        plan_template().replace('[[sensors]]\nname = "3"', '# chipped\n[[sensors]]\nname = "3"')
    )
    document.swap_entries("sensors", 2, 3)
    assert '# chipped\n[[sensors]]\nname = "3"' in document.text
    for index in (3, *[0] * 8):
        document.remove(("sensors", index))
    assert "chipped" not in document.text
    assert "# One entry for each patch" in document.text
    assert "# Accelerometers, recorded" in document.text


def test_a_plan_is_built_from_nothing():
    draft = PlanDraft.new("Slab")
    draft.set_sides([2, 1.5])
    for position_m in ([0.5, 0.5], [1.5, 1]):
        draft.add_entry("sensors", position_m=position_m)
    draft.enter(("switch", "model"), "DAQ970A")
    draft.add_entry("sensors", position_m=[1, 1])
    for _ in range(5):
        draft.add_entry("accelerometers", sensitivity_mv_per_g=100)
    draft.set_loads([0, 10, 10, 22.5])
    plan, mistakes = draft.review()
    assert not mistakes
    assert [(s.name, s.channel) for s in plan.sensors] == [("P1", 101), ("P2", 102), ("P3", 103)]
    assert [a.channel for a in plan.accelerometers[3:]] == ["cDAQ1Mod1/ai3", "cDAQ1Mod2/ai0"]
    assert [step.name for step in plan.steps] == ["baseline", "10kN", "10kN-2", "22.5kN"]
    assert plan.simulation.specimen == "slab"


def test_instruments_leave_with_their_last_sensor_and_come_back_as_they_were():
    draft = PlanDraft(plan_template("viaduct"))
    draft.add_entry("sensors")
    draft.set(("analyzer", "resource"), "GPIB0::5::INSTR")
    draft.remove_entry("sensors", 0)
    assert draft.text == plan_template("viaduct")
    draft.add_entry("sensors")
    assert draft.review()[0].analyzer.resource == "GPIB0::5::INSTR"


def test_new_loads_keep_what_the_steps_had():
    draft = PlanDraft.new("")
    draft.set_loads([10, 20, 30])
    draft.set(("steps", 2, "cycles"), 5)
    draft.set(("steps", 3, "name"), "service")
    draft.add_entry("steps", name="unloaded")
    draft.set_loads([5, 15, 20, 35, 40])
    assert draft.column("steps", "name") == ["baseline", "5kN", "15kN", "20kN", "service", "40kN", "unloaded"]
    assert draft.column("steps", "cycles")[3] == 5
    rng = random.Random(0)
    for _ in range(20):
        loads_kn = rng.choices([1, 2.5, 3, 4, -5], k=rng.randrange(6))
        draft.set_loads(loads_kn)
        names = draft.column("steps", "name")
        assert (draft.loads_kn, len(set(names))) == (loads_kn, len(loads_kn) + 2)


def test_the_next_specimen_drops_what_was_the_last_one_s():
    draft = PlanDraft(plan_template())
    for path, value in {
        ("test", "specimen"): "B1",
        ("test", "project"): "P",
        ("sensors", 1, "capacitance_nf"): 9,
    }.items():
        draft.set(path, value)
    draft.make_next_specimen("B2")
    plan = draft.review()[0]
    assert (plan.title, plan.test.specimen, plan.test.project) == ("B2", None, "P")
    assert plan.sensors[1].capacitance_nf is None
    assert remarks(plan_template()) <= remarks(draft.text)


@pytest.mark.parametrize(
    ("path", "value", "line"),
    [
        (("sensors", 2, "position_m"), 9, "position_m = 9"),
        (("sensors", 4, "name"), "2", 'name = "2"'),
        (("sweep", "pionts"), 3, "pionts = 3"),
        (("sweep", "stop_hz"), 5, "stop_hz = 5"),
        (("readings", 1, "scale"), None, "[[readings]]"),
    ],
)
def test_a_mistake_has_its_key_and_line(path, value, line):
    draft = PlanDraft(plan_template())
    draft.set(path, value)
    (mistake,) = draft.review()[1]
    assert (mistake.path, draft.text.splitlines()[mistake.line - 1]) == (path, line)


def test_text_that_is_no_toml_has_its_line():
    with pytest.raises(PlanError) as caught:
        PlanDraft('title = "a"\n\nspecimen_length_m = 1,5\n')
    assert caught.value.mistakes[0].line == 3


def test_a_table_that_is_no_table_is_left_to_the_text():
    document = PlanDocument("analyzer = 5\n[steps]\n")
    for edit in (
        lambda: document.set(("analyzer", "model"), "x"),
        lambda: document.insert_entry("steps", 0, {}),
    ):
        with pytest.raises(InputError, match="in the text"):
            edit()
    assert document.text == "analyzer = 5\n[steps]\n"


@pytest.mark.parametrize(
    ("text", "loads_kn"),
    [
        ("", []),
        (" 10  20\t35\r\n50 ", [10, 20, 35, 50]),
        ("10, 20, 35 and 50 kN", [10, 20, 35, 50]),
        ("10,20,35,50", [10, 20, 35, 50]),
        ("100,200,300 kN", [100, 200, 300]),
        ("2.5,5", [2.5, 5]),
        ("2,5 5 7,5", [2.5, 5, 7.5]),
        ("2,5;5;7,5", [2.5, 5, 7.5]),
        ("2,5, 7,5", [2.5, 7.5]),
        ("0,250", [0.25]),
        ("10kN 20 KN 30", [10, 20, 30]),
        ("500 1500 N", [0.5, 1.5]),
        ("500 N, 2 kN, 1 MN", [0.5, 2, 1000]),
        ("1; 250; 1.125", [1, 250, 1.125]),
        ("10 −10", [10, -10]),
    ],
)
def test_loads_are_read_as_people_type_them(text, loads_kn):
    assert parse_loads_kn(text) == loads_kn


@pytest.mark.parametrize(
    "text",
    [
        *("10,20", "10,5", "2,5,7,5", "10, 20,35, 50", "2.5 5,10", "10,20,30 40"),
        *(
            "1,250",
            "500 1,000",
            "1.250,5",
            "1,000,000",
            "500 1.000",
            "750 1 250",
            "1 000",
            "12 500 15 500 N",
            "1\u202f500",
            "1'500",
        ),
        *("10-50", "10 to 50", "10 20 mm", "5 t", "500 N 2", "kN", "10 kN kN", "nan", "1e999", "9" * 400),
        "1 " * 201,
    ],
    ids=lambda text: text[:16],
)
def test_loads_with_two_readings_or_none_are_refused(text):
    with pytest.raises(InputError):
        parse_loads_kn(text)


def test_written_loads_are_read_back_in_any_style():
    rng = random.Random(1)
    for _ in range(300):
        loads_kn = [round(rng.uniform(-50, 5000), rng.randrange(3)) for _ in range(rng.randint(2, 8))]
        assert parse_loads_kn(loads_text([1, 250, *loads_kn])) == [1, 250, *loads_kn]
        words = [loads_text([load_kn]) for load_kn in loads_kn]
        point, separator = rng.choice([(".", " "), (".", ", "), (".", "\n"), (",", " "), (",", "; ")])
        unit = rng.choice(["", "kN", " kN"])
        assert parse_loads_kn(separator.join(word.replace(".", point) + unit for word in words)) == loads_kn
