"""A small plan and a scripted operator, for tests that run the real runner on the simulated bench."""

import copy
import json
import subprocess
import sys

from loadstep.acquisition import Request
from loadstep.acquisition.running import Attendant, run_plan
from loadstep.experiments.laboratory import SimulatedSite

SMALL_PLAN = {
    "title": "Small beam",
    "specimen_length_m": 1.43,
    "analyzer": {"model": "4294A", "resource": "GPIB0::17::INSTR"},
    "switch": {"model": "34970A", "resource": "GPIB0::9::INSTR"},
    "sweep": {"start_hz": 10000, "stop_hz": 100000, "points": 401, "baseline_repeats": 3},
    "sensors": [{"name": str(n), "position_m": 0.3 * n, "channel": 100 + n} for n in (1, 2, 3)],
    "steps": [
        {"name": "baseline", "load_kn": 0},
        {"name": "20kN", "load_kn": 20},
        {"name": "60kN", "load_kn": 60},
    ],
    "simulation": {"seed": 3},
}
VIBRATION = {
    "daq": {"module": "9234", "sample_rate_hz": 512, "duration_s": 4, "baseline_repeats": 2},
    "accelerometers": [
        {"name": f"A{n}", "channel": f"cDAQ1Mod1/ai{n}", "sensitivity_mv_per_g": 1000} for n in (1, 2)
    ],
}


def write_plan(folder, **changes):
    """A table in `changes` is merged into the small plan's; None removes one."""
    plan = copy.deepcopy(SMALL_PLAN)
    for key, value in changes.items():
        plan[key] = plan.get(key, {}) | value if isinstance(value, dict) else value
    path = folder / "plan.toml"
    path.write_text(
        "".join(f"{key} = {_toml(value)}\n" for key, value in plan.items() if value is not None), "utf-8"
    )
    return path


def _toml(value):
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{key} = {_toml(inner)}" for key, inner in value.items() if inner is not None)
            + "}"
        )
    return "[" + ", ".join(map(_toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


class Operator(Attendant):
    """Gives each prompt its usual answer, except where told otherwise.

    `answers` maps a prompt's kind, or a piece of its text, to the replies for its first showings.
    `after` maps a saved (step, sensor, repeat) to a request or a function.
    """

    def __init__(self, answers=None, after=None, advice=None):
        self.answers = {key: list(replies) for key, replies in (answers or {}).items()}
        self.after, self.advice = dict(after or {}), advice or {}
        self.prompts, self.said, self.statuses, self.saves, self.calls, self.outbox = [], [], [], [], 0, []
        self.site = SimulatedSite()

    def run(self, folder, assume_yes=False, **changes):
        return run_plan(
            write_plan(folder, **changes), folder / "run.h5", self, self.site, assume_yes=assume_yes
        )

    def show(self, status):
        self.statuses.append(status)
        prompt = status.prompt
        if prompt and prompt not in self.prompts:
            self.prompts.append(prompt)
            assert len(self.prompts) < 40, prompt
            scripted = [
                r
                for key, r in self.answers.items()
                if r and key in (prompt.kind if key.isalpha() else prompt.text)
            ]
            reply = scripted[0].pop(0) if scripted else prompt.choices[0].key
            reply = reply() if callable(reply) else reply
            key, values = (reply, {}) if isinstance(reply, str) else reply
            is_choice = key in [choice.key for choice in prompt.choices]
            self.outbox.append(Request(key, values, prompt.id if is_choice else None))

    def saved(self, step, sensor, repeat):
        self.saves.append((step, sensor, repeat))
        act = self.after.pop((step, sensor, repeat), None)
        if isinstance(act, Request):
            self.outbox.append(act)
        elif act:
            act()

    def say(self, text):
        self.said.append(text)

    def call(self):
        self.calls += 1

    def advise(self, step, is_baseline):
        return self.advice.pop(step, None)

    def requests(self):
        taken, self.outbox = self.outbox, []
        return taken

    @property
    def kinds(self):
        return [prompt.kind for prompt in self.prompts]


def keys(run):
    return [(sweep.step, sweep.sensor, sweep.repeat) for sweep in run.sweeps]


def actions(run):
    return [entry.action for entry in run.log]


def loadstep(*arguments, folder=None, typed=""):
    command = [sys.executable, "-P", "-m", "loadstep.cli", *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, input=typed, capture_output=True, encoding="utf-8", check=False
    )
