"""A seeded walk of acts, amendments, kills and resumes, held against a simple model."""

import random
import shutil
from unittest import mock

import h5py
import numpy as np
import tomlkit

from loadstep.acquisition import InputError, Request, open_run
from loadstep.acquisition.running import Attendant, Ranking, amend_run, run_plan
from loadstep.experiments.laboratory import SimulatedSite

from .walk_model import ACCELEROMETERS, BASELINE_REPEATS, NAMES, Model

POINTS = {"full": 11, "quick-first": 161, "quick": 161}


class Killed(BaseException):
    pass


class Walker(Attendant):
    def __init__(self, folder, seed, mode):
        self.rng, self.folder, self.path = random.Random(seed), folder, folder / "run.h5"
        self.model, self.seed = Model(self.rng, mode), seed
        self.status = self.reader = None
        self.acts_left, self.retries = 30, 0
        self.unanswered = set()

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

    def write_plan(self):
        model, path = self.model, self.folder / "plan.toml"
        analyzer = "4294A" if model.mode == "full" else "E4990A"
        plan = {
            "title": "Random walk",
            "specimen_length_m": 1.43,
            "analyzer": {"model": analyzer, "resource": "GPIB0::17::INSTR"},
            "switch": {
                "model": "34970A",
                "resource": "GPIB0::9::INSTR",
                "open_channel": 119,
                "short_channel": 120,
            },
            "sweep": {
                "start_hz": 10000,
                "stop_hz": 100000,
                "points": POINTS[model.mode],
                "baseline_repeats": BASELINE_REPEATS[model.mode],
                "mode": model.mode,
                "quick_share": 0.5,
            },
            "sensors": [{"name": name, "channel": 101 + n} for n, name in enumerate(model.patches)],
            "daq": {"module": "9215", "sample_rate_hz": 256, "duration_s": 1, "baseline_repeats": 1},
            "accelerometers": [
                {"name": name, "channel": f"cDAQ1Mod1/ai{n}", "sensitivity_mv_per_g": 100}
                for n, name in enumerate(ACCELEROMETERS)
            ],
            "steps": [
                {"name": step.name, "unload": not step.held}
                | ({"load_kn": step.load_kn} if step.load_kn else {})
                for step in model.planned
            ],
            "simulation": {"seed": self.seed, "faults": {"open_patch": 0.02}},
        }
        path.write_text(tomlkit.dumps(plan), "utf-8")
        return path

    def run_once(self):
        try:
            return run_plan(self.write_plan(), self.path, self, SimulatedSite())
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
        self.unanswered -= {reply.request_id for reply in status.replies}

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
            # An undo waits for the measurement under way to end, but the model has made it already.
            if chance < 0.02 and self.unanswered:
                return []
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
                request = self.random_act(is_live=True)[0]
                self.unanswered.add(request.id)
                return [request]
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


def walks(seeds):
    """Each seed with full sweeps, and again in one of the two quick modes."""
    return [(seed, mode) for seed in seeds for mode in ("full", ("quick-first", "quick")[seed % 2])]


def walk(scratch, seed, mode):
    """Raises AssertionError where the run leaves the model."""
    (folder := scratch / "lab").mkdir(parents=True)
    # Every chance to ask is taken, so that a seed does not depend on the computer's speed.
    with mock.patch("loadstep.acquisition.running.interaction._POLL_S", 0):
        Walker(folder, seed, mode).walk()
