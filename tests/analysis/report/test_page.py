import re
import time
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from loadstep.acquisition import Request, extend_run, open_run
from loadstep.acquisition.exchange import import_files
from loadstep.acquisition.storage import open_writer
from loadstep.analysis import study_run
from loadstep.analysis.report import rows, setup
from loadstep.analysis.verdicts import STATUS_LABELS
from tests.lab import SMALL_PLAN, VIBRATION, Operator


@pytest.fixture(scope="module")
def measured(tmp_path_factory, report_of):
    """From the real runner. A load is entered at one step, and the specimen fails before the last."""
    folder = tmp_path_factory.mktemp("measured")
    operator = Operator(
        answers={
            "Load to 20": [("measure", {"reached_load_kn": "19.4", "notes": "First crack"})],
            "Load to 90": [("end", {"failure_load_kn": "89.5"})],
        },
        after={("20kN", "1", 0): Request("note", {"notes": "Door left open"})},
    )
    steps = [*SMALL_PLAN["steps"][:2], *({"name": f"{kn}kN", "load_kn": kn} for kn in (88, 90))]
    operator.run(
        folder, sensors=SMALL_PLAN["sensors"][:2], sweep={"baseline_repeats": 8}, steps=steps, **VIBRATION
    )
    return open_run(folder / "run.h5"), report_of(folder / "run.h5")


def test_opens_with_the_finding_and_has_every_part(measured):
    run, page = measured
    study = study_run(run)
    assert page.sections == [
        "finding",
        "verdicts",
        "latent",
        "vibration",
        "setup",
        "steps",
        "log",
        "method",
        "signatures",
    ]
    assert study.verdicts.alarm
    assert f"▲ Changed {study.verdicts.latest.headline}. {study.verdicts.finding}" in page.text("finding")
    assert study.verdicts.latest.by_kind["vibration"] in page.text("vibration")
    assert f"tests that may alarm {study.limits.false_alarm_rate}" in page.text("method")
    assert "Options used" not in page.text("top")
    assert "failed at 89.5 kN" in page.text("finding")
    assert {"All sensors in one latent space", "Overlap between steps", "Spectra"} <= set(page.figures)


def test_verdicts_are_the_studys_in_words(measured):
    run, page = measured
    shown = {row[0]: row[1:] for row in page.rows("verdicts")}
    assert shown["baseline"][:2] == ["● Baseline", "–"]
    for step in list(study_run(run).verdicts.steps.values())[1:]:
        words = STATUS_LABELS[step.status]
        assert shown[step.step][0].endswith(words)
        assert shown[step.step][1:] == [step.trend or "–", step.summary]


def test_an_unconfirmed_alarm_is_not_headed_no_change(measured, report_of, monkeypatch):
    run, _ = measured
    study = study_run(run)
    steps = study.verdicts.steps | {"88kN": replace(study.verdicts.steps["88kN"], status="unconfirmed")}
    latest = replace(study.verdicts.latest, status="unconfirmed")
    doubtful = replace(study, verdicts=replace(study.verdicts, latest=latest, steps=steps), maps={})
    monkeypatch.setattr("loadstep.analysis.report.writing.study_run", lambda *_, **__: doubtful)
    page = report_of(run.path)
    assert "◆ Unconfirmed" in page.text("finding")
    assert ["88kN", "◆ Unconfirmed"] in [row[:2] for row in page.rows("verdicts")]


def test_a_planned_load_never_passes_for_a_reached_one(measured):
    _, page = measured
    shown = {row[0]: row for row in page.rows("steps")}
    assert shown["Step"][2:4] == ["Planned load (kN)", "Reached load (kN)"]
    assert (shown["20kN"][2:4], shown["20kN"][-1]) == (["20", "19.4"], "First crack")
    assert shown["88kN"][2:4] == ["88", "–"]
    assert "Planned but not begun: 90kN." in page.text("steps")


def test_records_the_setup_and_the_log(measured):
    run, page = measured
    for fact in (
        run.sweeps[0].source["analyzer"],
        "34970A",
        "signal level: 1 V",
        "DC bias: no",
        "numpy",
        "1000 mV/g",
    ):
        assert fact in page.text("setup")
    assert [row[1] for row in page.rows("log")[1:]] == [entry.text for entry in run.log]
    assert "Door left open" in page.text("log")


def test_a_simulated_run_says_so_on_top_and_in_every_figure(measured):
    _, page = measured
    assert "Simulated." in page.text("top")
    assert "Incomplete" not in page.text("top")
    assert all("SIMULATED" in words for words in page.figures.values())


def test_needs_no_other_file(measured):
    _, page = measured
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert {link[1:] for link in page.links if link[0] == "#"} <= set(page.sections)
    assert not page.tags & {"script", "link", "iframe"}
    assert "url(" not in page.source


def test_the_operators_text_stays_text(awkward_run, report_of):
    with matplotlib.rc_context({"text.usetex": True}):
        page = report_of(awkward_run)
    assert not page.tags & {"script", "i", "u"}
    assert "x" not in page.links
    assert "<script>alert(1)</script> {{ 7 * 7 }}" in page.text("top")
    assert "<img src=x>" in page.text("steps")
    assert {"<i>$x^$", "$1_$ & <b>"} <= set(page.figures["Verdicts by step and sensor"])
    assert "$a$ <u>: trace" in page.figures["The latest recording"]
    assert "repaired (4 sweeps)" in page.text("verdicts")


def test_an_unfinished_damaged_and_empty_run_says_all_three(tmp_path, report_of):
    with open_writer(tmp_path / "run.h5", simulated=False) as writer:
        writer.log_loss(99)
    page = report_of(tmp_path / "run.h5")
    (problem,) = open_run(tmp_path / "run.h5").problems
    assert "Incomplete." in page.text("top")
    assert f"Damaged data. {problem}" in page.text("top")
    assert "– No verdict Nothing measured yet." in page.text("finding")
    assert "SIMULATED" not in page.source.upper()


def test_one_quantity_and_no_repeats_give_figures_but_no_firm_verdict(tmp_path, report_of):
    frequency_hz = np.linspace(1e4, 1e5, 300)
    with extend_run(tmp_path / "run.h5") as writer:
        for step, peak_hz in {"pristine": 5e4, "drilled": 4.8e4}.items():
            writer.begin_step(step)
            conductance_s = 1e-3 + 1e-3 / (1 + ((frequency_hz - peak_hz) / 2e3) ** 2)
            writer.add_sweep("bar", step, 0, frequency_hz, {"conductance_s": conductance_s})
            writer.add_sweep("loose", step, 0, frequency_hz, {"conductance_s": np.full(300, np.nan)})
    page = report_of(tmp_path / "run.h5")
    assert "Uncalibrated" in page.text("finding")
    assert "No change" not in page.text("finding") + page.text("verdicts")
    assert "Conductance (mS)" in page.figures["Spectra"]


def test_vibration_alone(tmp_path, report_of, specimen):
    with extend_run(tmp_path / "run.h5") as writer:
        deck = specimen(writer)
        for step, mode_hz, repeats in (("before", 40, 8), ("after", 36, 1)):
            writer.begin_step(step)
            deck.record("mid", step, mode_hz, repeats)
    page = report_of(tmp_path / "run.h5")
    assert page.sections == [
        "finding",
        "verdicts",
        "vibration",
        "setup",
        "steps",
        "log",
        "method",
        "signatures",
    ]
    assert re.search(r"▲ Changed Change jumped; [\d.]+ %, in the vibration", page.text("finding"))
    assert float(page.rows("vibration")[-1][2]) == pytest.approx(36, abs=0.5)
    assert "dead: dead at steps before and after." in page.text("vibration")
    assert "vibration: not placed" in page.figures["The specimen at step after"]


def test_a_hammer_test_has_its_frequency_responses(tmp_path, report_of):
    hammer = {"channel": "cDAQ1Mod1/ai0", "sensitivity_mv_per_n": 2.25, "trigger_n": 5}
    daq = VIBRATION["daq"] | {"excitation": "hammer", "repeats": 2}
    plan = VIBRATION | {"daq": daq, "hammer": hammer, "steps": SMALL_PLAN["steps"][:2]}
    Operator().run(tmp_path, **plan, **dict.fromkeys(("sensors", "analyzer", "switch", "sweep")))
    page = report_of(tmp_path / "run.h5")
    assert {"A2: coherence", "g/N", "step 20kN", "step baseline"} <= set(page.figures["Frequency responses"])
    assert "2.25 mV/N" in page.text("setup")


def test_a_long_run_keeps_its_notes_and_its_first_alarm(tmp_path, report_of, specimen):
    with extend_run(tmp_path / "run.h5") as writer:
        beam = specimen(writer)
        for number in range(410):
            writer.begin_step(f"watch-{number}", notes="Storm" * (number == 77))
            beam.sweep("4", f"watch-{number}", 70 * (number >= 200), 1 if number else 10)
    page = report_of(tmp_path / "run.h5")
    assert len(page.rows("steps")) < 30
    assert len(page.rows("log")) < 30
    assert ["67 steps left out here"] in page.rows("steps")
    assert "Storm" in page.text("steps")
    assert "Storm" in page.text("log")
    assert ["watch-200", "▲ Changed"] in [row[:2] for row in page.rows("verdicts")]
    assert len(page.source) < 1_500_000


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(0, 3), max_size=80), st.integers(20, 40))
@example([0, 3, 1, 2] * 20, 40)
def test_abridging_accounts_for_every_row(weights, most):
    kept = rows.abridge(range(len(weights)), most, weights.__getitem__)
    assert len(kept) <= most
    assert sum(row.left_out + 1 for row in kept) == len(weights)
    shown = {row.item for row in kept}
    dropped = [weight for index, weight in enumerate(weights) if index not in shown]
    assert all(weights[index] >= max(dropped, default=0) for index in sorted(shown)[10:-10])


def test_a_setting_that_varied_shows_how(measured):
    sweep = measured[0].sweeps[0]
    sweeps = [
        replace(
            sweep, source={"settings": {"level_v": 1 if n else 0.5, "seam_percent": n / 10, "AVER": False}}
        )
        for n in range(8)
    ]
    assert setup.read_back(sweeps) == {
        "signal level": "1 V (in 7 of 8) | 0.5 V (in 1 of 8)",
        "seam": "0 to 0.7 %",
        "sweep averaging": "no",
    }


@pytest.mark.parametrize(
    "analyzer",
    [{"model": "4294A"}, {"model": "E4990A"}, {"model": "4192A"}],
    ids=lambda analyzer: analyzer["model"],
)
def test_no_setting_is_given_as_a_mnemonic(tmp_path, analyzer):
    small = {"sweep": {"points": 21, "baseline_repeats": 1}, "steps": SMALL_PLAN["steps"][:1]}
    Operator().run(tmp_path, analyzer=analyzer, **small)
    said = setup.read_back(open_run(tmp_path / "run.h5").sweeps)
    assert analyzer["model"] in said.pop("analyzer")
    assert said["signal level"] == "1 V"
    assert not re.findall(r"[A-Z]{3,}", str(said))


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="Windows cannot change a process's zone")
def test_times_are_local_also_across_a_change_of_the_clocks(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        shown = [rows.moment(f"2026-10-25T0{hour}:30:00+00:00") for hour in (0, 1)]
        zone = rows.zone("2026-07-01T00:00:00+00:00")
    time.tzset()
    assert shown == ["2026-10-25 02:30:00+02:00", "2026-10-25 02:30:00+01:00"]
    assert zone == "CEST, UTC+02:00"


def test_real_sweeps(real_data, tmp_path, report_of):
    import_files(real_data / "impedance/vanderbilt-damage/manifest-short-baseline.csv", tmp_path / "run.h5")
    page = report_of(tmp_path / "run.h5")
    assert [row[:2] for row in page.rows("verdicts")[2:4]] == [
        ["healthy", "✓ Unchanged"],
        ["damaged", "▲ Changed"],
    ]
    assert "SIMULATED" not in page.source


def test_says_which_verdicts_rest_on_quick_looks(tmp_path, report_of):
    sweep = {"mode": "quick-first", "points": 801}
    Operator(after={("20kN", "1", 0): Request("end")}).run(
        tmp_path, sensors=SMALL_PLAN["sensors"][:1], sweep=sweep, steps=SMALL_PLAN["steps"][:2]
    )
    page = report_of(tmp_path / "run.h5")
    assert [row[5] for row in page.rows("steps")[1:]] == ["3 (1 quick)", "1 (1 quick)"]
    assert page.rows("latent")[1][:2] == ["1", "20kN (quick look)"]
