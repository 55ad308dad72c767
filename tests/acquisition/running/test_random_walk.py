"""A seeded walk of acts, amendments, kills and resumes, held against a model that shares no code with them.

benchmarks/random_walk.py runs many more seeds.
"""

import json
import os
import random
import shutil
import unicodedata
from dataclasses import dataclass, field

import h5py
import numpy as np
import pytest

from loadstep.acquisition import InputError, Request, open_run
from loadstep.acquisition.running import Attendant, Ranking, amend_run, run_plan
from loadstep.experiments.laboratory import SimulatedSite
from tests.lab import write_plan

SEEDS = range(*json.loads(os.environ.get("LOADSTEP_WALK_SEEDS", "[3]")))
NAMES = [
    "a",
    "A",
    "b c",
    "B  c",
    "short",
    "open",
    "../x",
    ".",
    "a/b",
    "%2F",
    "é",
    "e\u0301",
    "=1+1",
    "梁",
    "0",
]
NAMES += ["x" * 64, "y" * 65, "two\nlines", "<b>", "baseline-2", "NaN", "~", 'q"\\']
ACCELEROMETERS = ["deck", "pier/1"]
BASELINE_REPEATS = {"full": 2, "quick-first": 4, "quick": 4}
POINTS = {"full": 11, "quick-first": 161, "quick": 161}


def key(name):
    return " ".join(unicodedata.normalize("NFC", name).lower().split())


def is_free(name, taken):
    return len(name) <= 64 and "\n" not in name and key(name) not in map(key, taken)


@dataclass
class ModelStep:
    name: str
    load_kn: float | None = None
    held: bool = False
    renews: list = field(default_factory=list)
    is_planned: bool = False
    reached_kn: float | None = None
    # The load that it is compared under; None is unloaded.
    under: float | None = None
    follows_a_closed_step: bool = False


class Model:
    """Each act returns whether it is allowed, and takes effect only then."""

    def __init__(self, rng, mode):
        self.mode = mode
        self.patches = []
        while len(self.patches) < 3:
            name = rng.choice(NAMES)
            self.patches += [name] * is_free(name, self.patches)
        self.planned = [ModelStep("first", is_planned=True)] + [
            ModelStep(f"load {n}", rng.choice([10, 20]), rng.random() < 0.4, is_planned=True)
            for n in range(5)
        ]
        self.renewals, self.added, self.steps, self.notes = [], [], [], []
        self.dropped, self.retired, self.recorded = set(), set(), set()
        # The sequence and the first value of each, by (step, patch, repeat).
        self.sweeps = {}
        self.is_closed = False
        # The sequences of quick looks; steps that were cut short; and steps with a retake or a skip.
        self.looks, self.cut_short, self.disturbed = set(), set(), set()
        self.ended_at, self.has_undone = set(), False

    @property
    def known(self):
        return self.renewals + self.added + self.planned

    @property
    def upcoming(self):
        return [step for step in self.known if step not in self.steps and step.name not in self.dropped]

    def begin(self):
        step, before = self.upcoming[0], self.steps[-1].under if self.steps else None
        step.under = (step.load_kn or before or "unknown") if step.held else None
        self.steps.append(step)
        self.retired -= set(step.renews)
        step.follows_a_closed_step, self.is_closed, self.has_undone = self.is_closed, False, False

    def undo(self):
        step = self.steps.pop()
        self.sweeps = {key: value for key, value in self.sweeps.items() if key[0] != step.name}
        self.recorded = {key for key in self.recorded if key[0] != step.name}
        self.cut_short.discard(step.name)
        self.dropped |= {step.name} & self.ended_at
        step.reached_kn, self.is_closed, self.has_undone = None, step.follows_a_closed_step, step.name
        again = "" if step.name in self.ended_at else ", and ask for that step again"
        return f"Set aside all that was measured as step {step.name}{again}? Nothing is deleted."

    def is_measured(self, sensor):
        idle = self.retired.union(*(step.renews for step in self.upcoming))
        return sensor not in idle and sensor in (self.steps[-1].renews or [sensor]) and not self.is_closed

    def baseline_of(self, step, patch):
        first = step
        for earlier in reversed(self.steps[: self.steps.index(step) + 1]):
            if earlier.under == step.under and any(k[:2] == (earlier.name, patch) for k in self.sweeps):
                first = earlier
            if patch in earlier.renews:
                break
        return first

    def lacking(self):
        found = {(step.name, None) for step in self.planned if step.name in self.dropped}
        for step in self.steps:
            for sensor in step.renews or self.patches + ACCELEROMETERS:
                count = 3 if step.name in self.cut_short else BASELINE_REPEATS[self.mode]
                count = count if self.baseline_of(step, sensor) is step else 1
                is_swept = all((step.name, sensor, repeat) in self.sweeps for repeat in range(count))
                if not (is_swept or (step.name, sensor) in self.recorded):
                    found.add((step.name, sensor))
        return found

    def note(self, notes):
        self.notes.append(f"Note: {notes}")
        return True

    def retire(self, sensor):
        self.retired.add(sensor)
        return True

    def restore(self, name):
        group = self.retired if name in self.retired else self.dropped
        return name in group and not group.remove(name)

    def retake(self, sensor):
        self.disturbed.update(step.name for step in self.steps[-1:])
        return bool(self.steps) and self.is_measured(sensor)

    def baseline(self, sensor):
        if not self.steps:
            return False
        sensors = [sensor] if sensor in self.patches else list({sensor, *set(ACCELEROMETERS) - self.retired})
        names = (f"baseline-{n}" for n in range(2, 99))
        name = next(name for name in names if is_free(name, [step.name for step in self.known]))
        self.renewals.append(ModelStep(name, held=self.steps[-1].held and not self.is_closed, renews=sensors))
        return True

    def add(self, name, load_kn, hold):
        if not (self.steps and is_free(name, [step.name for step in self.known])):
            return False
        self.added.append(ModelStep(name, float(load_kn), hold == "yes"))
        return True

    def end(self):
        self.dropped |= {step.name for step in self.upcoming}
        self.ended_at.add(self.steps[-1].name)
        self.is_closed = True
        return True

    def correct(self, step, reached_load_kn):
        found = [each for each in self.steps if each.name == step]
        for each in found:
            each.reached_kn = float(reached_load_kn)
        return bool(found)

    def swap(self, sensor, other, step):
        swept = {patch for _, patch, _ in self.sweeps}
        if sensor == other or not {sensor, other} <= swept:
            return False
        self._relabel({sensor: other, other: sensor}, step)
        return True

    def rename(self, sensor, name):
        if name == sensor or not is_free(name, {*self.patches, *ACCELEROMETERS} - {sensor}):
            return False
        self.patches[self.patches.index(sensor)] = name
        self.retired = {name if each == sensor else each for each in self.retired}
        self._relabel({sensor: name}, "")
        return True

    def _relabel(self, names, only_step):
        self.sweeps = {
            (step, names.get(patch, patch) if only_step in ("", step) else patch, repeat): value
            for (step, patch, repeat), value in self.sweeps.items()
        }
        for step in [] if only_step else self.renewals:
            step.renews = [names.get(name, name) for name in step.renews]


class Killed(BaseException):
    pass


class Walker(Attendant):
    def __init__(self, folder, seed, mode):
        self.rng, self.folder, self.path = random.Random(seed), folder, folder / "run.h5"
        self.model, self.seed = Model(self.rng, mode), seed
        self.status = self.reader = None
        self.acts_left, self.retries = 30, 0

    def walk(self):
        while self.run_once() != "finished" or self.acts_left > 20:
            self.compare()
            for _ in range(self.rng.randrange(3)):
                self.amend()
        self.compare()
        with h5py.File(self.path) as file:
            stored = {
                (step, group.attrs["name"], repeat): (sequence, value)
                for group in [*file["impedance"].values(), *file.get("partial", {}).values()]
                for step, repeat, sequence, value in zip(
                    group["step"].asstr(),
                    group["repeat"],
                    group["sequence"],
                    np.nansum(group["resistance_ohm"], axis=1),
                    strict=True,
                )
            }
            wholes = {sequence for group in file["impedance"].values() for sequence in group["sequence"]}
        assert stored == self.model.sweeps
        assert wholes == {sequence for sequence, _ in stored.values()} - self.model.looks
        assert amend_run(self.path, None) == "Every record is intact."

    def run_once(self):
        model = self.model
        plan = write_plan(
            self.folder,
            analyzer={"model": "4294A" if model.mode == "full" else "E4990A"},
            sweep={
                "points": POINTS[model.mode],
                "baseline_repeats": BASELINE_REPEATS[model.mode],
                "mode": model.mode,
                "quick_share": 0.5,
            },
            switch={"open_channel": 119, "short_channel": 120},
            sensors=[{"name": name, "channel": 101 + n} for n, name in enumerate(model.patches)],
            daq={"module": "9215", "sample_rate_hz": 256, "duration_s": 1, "baseline_repeats": 1},
            accelerometers=[
                {"name": name, "channel": f"cDAQ1Mod1/ai{n}", "sensitivity_mv_per_g": 100}
                for n, name in enumerate(ACCELEROMETERS)
            ],
            steps=[{"name": s.name, "load_kn": s.load_kn, "unload": not s.held} for s in model.planned],
            simulation={"seed": self.seed, "faults": {"open_patch": 0.02}},
        )
        try:
            return run_plan(plan, self.path, self, SimulatedSite())
        except Killed:
            # Whatever the runner tidied on its way out, a dead one would not have.
            shutil.rmtree(self.folder)
            self.folder.with_name("at the kill").rename(self.folder)
            assert open_run(self.path).activity == "crashed"
            return "incomplete"

    def compare(self):
        model = self.model
        for run in (open_run(self.path), self.read()):
            assert [(s.name, s.reached_load_kn) for s in run.steps] == [
                (s.name, s.reached_kn) for s in model.steps
            ]
            assert [sensor.name for sensor in run.sensors] == model.patches
            assert {s.name for s in run.sensors + run.accelerometers if s.retired} == model.retired
            assert [entry.text for entry in run.log if entry.action == "note"] == model.notes
            steps = {step.name: step for step in model.steps}
            assert {(s.step, s.sensor, s.repeat): (s.sequence, s.baseline_step) for s in run.sweeps} == {
                k: (sequence, model.baseline_of(steps[k[0]], k[1]).name)
                for k, (sequence, _) in model.sweeps.items()
            }
            assert {(r.step, name) for r in run.recordings for name in r.channels} == model.recorded
            assert {(omission.step, omission.sensor) for omission in run.omissions} == model.lacking()
            assert run.problems == []

    def read(self):
        self.reader = self.reader or open_run(self.path)
        self.reader.refresh()
        return self.reader

    def random_act(self, is_live):
        """The request, and whether the model allows it."""
        pick, model = self.rng.choice, self.model
        sensor, patch = pick(model.patches + ACCELEROMETERS), pick(model.patches)
        step = pick([each.name for each in model.steps] or [""])
        if model.steps and not (model.has_undone or model.steps[-1].renews) and self.rng.random() < 0.15:
            self.acts_left -= 1
            return Request("undo", confirmed=model.undo()), True
        restorable = sorted(model.retired | model.dropped - {model.has_undone})
        acts = [
            ("note", {"notes": pick(NAMES)}),
            ("retire", {"sensor": sensor}),
            *[("restore", {"name": pick([*restorable, "nothing"])})] * 2,
            ("retake", {"sensor": sensor}),
            ("baseline", {"sensor": sensor}),
            ("add", {"name": pick(NAMES), "load_kn": pick(["10", "15"]), "hold": pick(["yes", "no"])}),
            ("correct", {"step": pick(model.planned).name, "reached_load_kn": "12.5"}),
            ("swap", {"sensor": patch, "other": pick(model.patches), "step": pick(["", step])}),
            *[("rename", {"sensor": patch, "name": pick(NAMES)})] * (0 if is_live else 3),
            *[("end", {})] * (len(model.steps) > 4),
        ]
        action, values = pick(acts)
        self.acts_left -= 1
        return Request(action, values), getattr(model, action)(**values)

    def amend(self):
        request, is_allowed = self.random_act(is_live=False)
        try:
            amend_run(self.path, request)
        except InputError as error:
            refusal = str(error)
        else:
            refusal = None
        assert (refusal is None) == is_allowed, (request, refusal)
        self.compare()

    def show(self, status):
        self.status = status

    def say(self, text):
        step = self.model.steps[-1].name if self.model.steps else None
        if " goes without " in text:
            self.model.cut_short.add(step)
        if "skipped in step" in text:
            self.model.disturbed.add(step)

    def rank(self, step):
        patches = self.rng.sample(self.model.patches, 3)
        return Ranking(tuple(patches), tuple(patches[: self.rng.randrange(3)]))

    def saved(self, step, sensor, repeat):
        model, run = self.model, self.read()
        assert step == model.steps[-1].name
        if sensor is None:
            model.recorded |= {(step, name) for name in run.recordings[-1].channels}
        else:
            assert model.is_measured(sensor)
            sweep = run.sweeps[-1]
            value = np.nansum(run.spectra([sweep], corrected=False).values[0])
            if (step, sensor, repeat) in model.sweeps and step not in model.disturbed:
                assert sweep.is_whole
                assert model.sweeps[step, sensor, repeat][0] in model.looks
            if not sweep.is_whole:
                model.looks.add(sweep.sequence)
            model.sweeps[step, sensor, repeat] = (sweep.sequence, value)

    def requests(self):
        prompt, chance = self.status and self.status.prompt, self.rng.random()
        if self.acts_left > 0 and self.path.exists():
            if chance < 0.02:
                shutil.copytree(
                    self.folder, self.folder.with_name("at the kill"), ignore=shutil.ignore_patterns("*.lock")
                )
                raise Killed
            if chance < 0.06:
                return [Request("stop" if chance < 0.04 else "skip")]
            if chance > 0.95 and self.status and self.status.can_go_on:
                return [Request("go_on")]
            if chance < (0.3 if prompt else 0.12):
                return [self.random_act(is_live=True)[0]]
        return [Request(self.answer(prompt), {}, prompt.id)] if prompt else []

    def check_second_pass(self):
        """Before the next load, each look has had its full sweep, unless the operator did without."""
        model = self.model
        step = model.steps[-1] if model.steps and model.mode == "quick-first" else None
        if step and step.name not in model.cut_short | model.disturbed:
            for (name, patch, _), (sequence, _) in model.sweeps.items():
                if name == step.name and model.is_measured(patch) and sequence in model.looks:
                    assert model.baseline_of(step, patch) is step

    def answer(self, prompt):
        model, is_odd = self.model, self.acts_left > 0 and self.rng.random() < 0.2
        if prompt.kind in ("start", "load", "finish"):
            self.compare()
            assert not {omission.cause for omission in self.read().omissions} & {"pending", "fault"}
            assert prompt.text.startswith(f"Step {model.upcoming[0].name}." if model.upcoming else "No step")
            self.check_second_pass()
        if prompt.kind in ("start", "load"):
            if is_odd and model.steps:
                model.dropped.add(model.upcoming[0].name)
                return "skip_step"
            model.begin()
        if is_odd and prompt.kind == "resume":
            model.is_closed = True
            return "changed"
        self.retries = self.retries + 1 if prompt.kind == "fault" else 0
        assert self.retries < 12, prompt.text
        if "was expected" in prompt.text or "looks like" in prompt.text:
            # The walk swaps labels and never the leads.
            return "keep"
        return "skip" if is_odd and prompt.kind == "fault" else prompt.choices[0].key


@pytest.mark.parametrize(
    ("seed", "mode"),
    [*((seed, "full") for seed in SEEDS), *((n, ("quick-first", "quick")[n % 2]) for n in SEEDS)],
)
def test_the_run_agrees_with_the_model(tmp_path, monkeypatch, seed, mode):
    # Every chance to ask is taken, so that a seed does not depend on the computer's speed.
    monkeypatch.setattr("loadstep.acquisition.running.interaction._POLL_S", 0)
    (folder := tmp_path / "lab").mkdir()
    Walker(folder, seed, mode).walk()
