"""Messages and the mirror's report, from the real runner through real Apprise to servers on loopback."""

import logging
import subprocess
import sys
from collections import Counter

import pytest

from loadstep.acquisition import Request, RunnerLink, open_run
from loadstep.acquisition.running import Site, run_plan
from loadstep.analysis import mirror_report
from loadstep.analysis.messages import settings_path
from loadstep.analysis.verdicts import Judge, finding_at
from loadstep.cli import commentary
from loadstep.cli.unattended import ReportingTerminal
from loadstep.experiments.laboratory import SimulatedSite
from loadstep.instruments import InstrumentError
from loadstep.sim import FrpBeam, SimulatedBench
from tests.inboxes import SECRET, couriers, mail_inbox, set_up, until, web_inbox
from tests.lab import loadstep, write_plan

CREEP = {
    "title": "<b>B3</b> & co",
    "meters": [{"name": "m", "model": "34970A"}],
    "readings": [
        {"name": name, "unit": unit, "meter": "m", "channel": 201 + n, "sensor": "voltage", "scale": 10}
        for n, (name, unit) in enumerate({"Load": "kN", "Sag": "mm", "Air": "°C"}.items())
    ],
    "sweep": {"baseline_repeats": 5},
    "steps": [
        {"name": "baseline", "load_kn": 0},
        {"name": "creep", "load_kn": 62, "cycles": 1, "unload": False, "every_min": 180, "count": 25},
        {"name": "unloaded"},
    ],
}
SHORT = {"sweep": {"points": 301}, "steps": [{"name": "baseline"}, {"name": "5kN", "load_kn": 5}]}


@pytest.fixture
def web():
    with web_inbox() as inbox:
        yield inbox


@pytest.fixture
def mail():
    with mail_inbox() as inbox:
        yield inbox


class Attended(ReportingTerminal):
    """The attendant of `loadstep run`, with an operator who gives the usual answer unless `is_away`.

    `after` maps a saved (step, sensor) to a function.
    """

    def __init__(self, folder, after=(), is_away=lambda prompt: False, site=None):
        super().__init__(folder / "run.h5", has_window=True, lines=[])
        self.folder, self.after, self.is_away, self.site = (
            folder,
            dict(after),
            is_away,
            site or SimulatedSite(),
        )
        self.status, self.notices = None, []

    def run(self, transcript=None, assume_yes=False, **changes):
        plan, out = write_plan(self.folder, **changes), self.folder / "run.h5"
        with self.attending():
            return run_plan(plan, out, self, self.site, assume_yes=assume_yes, transcript=transcript)

    def saved(self, step, sensor, repeat):
        super().saved(step, sensor, repeat)
        self.after.pop((step, sensor), lambda: None)()

    def show(self, status):
        super().show(status)
        self.status = status
        self.notices += [status.notice] * (status.notice_count > len(self.notices))

    def requests(self):
        prompt = self.status and self.status.prompt
        return [Request(prompt.choices[0].key, {}, prompt.id)] if prompt and not self.is_away(prompt) else []


def files_with_an_address(folder, *inboxes):
    words = [SECRET, *(inbox.address.partition("?")[0] for inbox in inboxes)]
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [path for path in files if any(word.encode() in path.read_bytes() for word in words)]


def test_a_three_day_creep_test_sends_the_right_messages_once_each(tmp_path, web, mail, capfd, caplog):
    # The first is the mail server's own.
    for name in ("mail.log", "pyvisa"):
        caplog.set_level(logging.WARNING, name)
    caplog.set_level(logging.NOTSET + 1)
    set_up(web, mail, limits=["sag above 6.2 mm", "Sag above 0.3 mm per day", "Sag above 9"], wait_min=0.04)
    operator = Attended(
        tmp_path,
        after={("creep-0020", "3"): lambda: operator.site.bench.inject("open_patch", patch=0)},
        is_away=lambda prompt: (
            prompt.kind == "load"
            and operator.status.step == "creep-0025"
            and (operator.site.fault_attended() or "Waiting for the operator" not in web.headings)
        ),
    )
    assert operator.run(tmp_path / "wires.txt", **CREEP) == "finished"
    until(lambda: not couriers())

    run = open_run(tmp_path / "run.h5")
    verdicts = Judge().update(run)
    first, *later = [step for step in verdicts.steps.values() if step.alarm]
    jumps = [step for step in later if step.trend == "jumped"]
    sagged = (log := run.reading_log()).step[log.values["Sag"] > 6.2][0]
    assert jumps
    for inbox in (web, mail):
        once = ["First change", "Fault", "Sensor lost", "Waiting for the operator", "Finished"]
        assert Counter(inbox.headings) == Counter(once) + Counter(
            {"Jump": len(jumps), "Limit passed": 2, "Sign of life": 3}
        )
        assert inbox.headings[-1] == "Finished"
        assert all(title.startswith("SIMULATED") for title, _ in inbox.letters)
        assert all(body.startswith("<b>B3</b> & co (run.h5)") for _, body in inbox.letters)
        assert finding_at(verdicts, first.step).text in inbox.bodies("First change")[0]
        assert all(step.summary in body for step, body in zip(jumps, inbox.bodies("Jump"), strict=True))
        assert "Lost at step creep-0021: sensor 1." in inbox.bodies("Sensor lost")[0]
        assert "Step creep-0021, sensor 1" in inbox.bodies("Fault")[0]
        limits = "".join(inbox.bodies("Limit passed"))
        assert f'at step {sagged}. Your limit: "sag above 6.2 mm"' in limits
        assert "mm in the last day, at step creep-0009" in limits
        assert all(f"Day {day} " in body for day, body in enumerate(inbox.bodies("Sign of life"), 1))
        assert verdicts.finding in inbox.bodies("Finished")[0]
    assert (tmp_path / "wires.txt").stat().st_size
    assert files_with_an_address(tmp_path, web, mail) == []
    assert files_with_an_address(settings_path().parent, web, mail) == [settings_path()]
    assert SECRET not in "".join([*capfd.readouterr(), caplog.text, repr(run.log)])


def test_the_whole_test_is_measured_while_both_servers_hang(tmp_path, web, mail):
    def hang_both():
        until(lambda: web.has_caller.is_set() and mail.has_caller.is_set())

    for inbox in (web, mail):
        inbox.answers.clear()
    set_up(web, mail, limits=["Load below 1"])
    plan = SHORT | {key: CREEP[key] for key in ("meters", "readings")}
    assert Attended(tmp_path, after={("baseline", "1"): hang_both}).run(**plan) == "finished"
    assert (len(open_run(tmp_path / "run.h5").sweeps), web.letters, mail.letters) == (12, [], [])
    for inbox in (web, mail):
        inbox.answers.set()
    until(lambda: not couriers())
    assert web.headings == mail.headings == ["Limit passed", "Finished"]


def test_a_runner_as_the_window_starts_it_tells_of_its_own_death_and_repeats_nothing(tmp_path, web):
    set_up(web, limits=["Load below 1"], wait_min=0)
    plan = write_plan(tmp_path, **SHORT, **{key: CREEP[key] for key in ("meters", "readings")})
    arguments, link = (
        ["run", plan, "--out", tmp_path / "run.h5", "--simulate"],
        RunnerLink(tmp_path / "run.h5"),
    )
    command = [sys.executable, "-P", "-m", "loadstep.cli", *arguments, "--remote"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as runner:
        try:
            until(lambda: web.letters)
            link.answer(prompt := link.status().prompt, prompt.choices[0].key)
            until(lambda: len(web.letters) == 3)
            assert files_with_an_address(tmp_path, web) == []
        finally:
            runner.kill()
    until(lambda: not couriers())
    assert Counter(web.headings[:3]) == {"Waiting for the operator": 2, "Limit passed": 1}
    assert "has ended unasked" in web.bodies("Fault")[0]
    result = loadstep(*arguments, "--yes")
    until(lambda: not couriers())
    assert (result.returncode, web.headings[3:]) == (0, ["Fault", "Finished"])
    assert SECRET not in result.stdout + result.stderr


def test_a_refusal_is_shown_to_the_operator_and_tried_again(tmp_path, web):
    def is_away(prompt):
        web.status = 200 if any("HTTP status 503" in notice for notice in operator.notices) else 503
        return not any("get through again" in notice for notice in operator.notices)

    web.status = 503
    web.address += "&optional=yes"
    set_up(web, wait_min=0, limits=["Strain above 1"])
    (operator := Attended(tmp_path, is_away=is_away)).run(**SHORT)
    assert web.headings[0] == "Waiting for the operator"
    assert 'Messages: The limit "Strain above 1" is not watched' in operator.notices[0]
    assert operator.notices[1].startswith("Messages, address 1 (json): A message could not be sent.")
    assert "127.0.0.1" not in "".join(operator.notices)


def test_a_simulated_run_sends_nothing_unless_asked_even_on_served_instruments(tmp_path, web):
    set_up(web, simulated=False)
    Attended(tmp_path).run(**SHORT)
    (served := tmp_path / "served").mkdir()
    with SimulatedBench(FrpBeam(), channels={101: 0, 102: 1, 103: 2}) as bench:
        wired = {
            "analyzer": {"resource": bench.analyzer_resource},
            "switch": {"resource": bench.switch_resource},
        }
        Attended(served, site=Site()).run(**SHORT, **wired)
    until(lambda: not couriers())
    assert not web.has_caller.is_set()


def test_a_fault_that_ends_the_run_is_told_and_a_failed_judge_gives_no_all_clear(tmp_path, web, monkeypatch):
    def fail(self):
        raise MemoryError("none left")

    def break_judge_and_bench():
        until(lambda: operator.commentary.judged[0])
        monkeypatch.setattr(commentary.Commentary, "_watching", fail)
        until(lambda: operator.commentary.judged[1])
        raise InstrumentError("The analyzer has gone.")

    set_up(web)
    operator = Attended(tmp_path)
    operator.advise = lambda step, is_baseline: break_judge_and_bench()
    with pytest.raises(InstrumentError):
        operator.run(**SHORT)
    until(lambda: not couriers())
    assert web.headings == ["Fault", "Stopped by a fault"]
    assert "MemoryError: none left" in web.letters[0][1]
    assert web.letters[1][1].endswith("The analyzer has gone.\n\nThere is no verdict.")


def test_the_mirror_gets_a_report_of_the_finished_run(tmp_path):
    (lab := tmp_path / "lab").mkdir()
    plan = write_plan(lab, **SHORT, mirror="../copies", sensors=[{"name": "1", "channel": 101}])
    report = tmp_path / "copies" / "run-current.html"
    result = loadstep("run", plan, "--out", lab / "run.h5", "--simulate", "--yes")
    assert f"{report} is being brought up to date" in result.stdout
    until(lambda: report.exists() and "The run is finished." in report.read_text("utf-8"), 115)
    assert report.read_text("utf-8").rstrip().endswith("</html>")
    assert mirror_report.report_path(open_run(tmp_path / "copies" / "run.h5")) is None
