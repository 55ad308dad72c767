"""Kills the real `loadstep run`, or fills its disk, at random moments, and checks what is left."""

import contextlib
import random
import re
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from loadstep.acquisition import Request, Run, RunnerLink, open_run, plan_template
from loadstep.acquisition.plans import parse_plan, stages_of
from loadstep.sim import FrpBeam
from loadstep.sim.specimen import Bending

Key = tuple[str, str, int]
# Short beside a merge. Windows waits in steps of 16 ms anyway.
POLL_S = 0.016 if sys.platform == "win32" else 0.0005
PHOTO_EVERY_S = 1.0


class Trial:
    """One noise-free run, so that every stored sweep and reading can be compared with the specimen."""

    def __init__(self, folder: Path, data_folder: Path, step_hz: float = 12.5, steps: int = 17) -> None:
        text = plan_template().replace("step_hz = 12.5", f"step_hz = {step_hz}")
        seen = count(1)
        text = re.sub(r"\[\[steps]]\n.*\n.*\n", lambda step: step[0] * (next(seen) <= steps), text)
        text = (
            text.replace("baseline_repeats = 10", "baseline_repeats = 1")
            + "noise = 0\ntemperature_swing_k = 0\n"
        )
        self.plan, self.out = folder / "plan.toml", data_folder / "run.h5"
        self.plan.write_text(text, "utf-8")
        self._loads_kn = {stage.name: stage.load_kn or 0 for stage in stages_of(parse_plan(text))}
        self._beam = FrpBeam(noise=0, temperature_swing_k=0)
        self._reported: Counter[Key] = Counter()
        self._photo = folder / "crack.png"
        Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64), dtype="u1")).save(self._photo)
        self.photo_count, self.logged = 0, np.empty((4, 0))

    def start(self) -> "subprocess.Popen[str]":
        command = [
            sys.executable,
            "-P",
            "-m",
            "loadstep.cli",
            "run",
            self.plan,
            "--out",
            self.out,
            "--simulate",
            "--yes",
        ]
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        threading.Thread(target=self._send_photos, args=(process,), daemon=True).start()
        return process

    def _send_photos(self, process: "subprocess.Popen[str]") -> None:
        link = RunnerLink(self.out)
        while process.returncode is None:
            with contextlib.suppress(OSError):
                link.request(Request("photo", {"path": str(self._photo)}))
            time.sleep(PHOTO_EVERY_S)

    def collect(self, process: "subprocess.Popen[str]") -> str:
        """Waits for the process, and checks that all it ever called saved is there and right."""
        output = process.communicate()[0]
        saved = re.findall(r"^saved step=(\S+) sensor=(\S+) repeat=(\d+)\n", output, re.MULTILINE)
        self._reported.update((step, sensor, int(repeat)) for step, sensor, repeat in saved)
        _require("Traceback" not in output, output)
        _require(max(self._reported.values(), default=1) == 1, "a saved sweep was measured again")
        self.photo_count += len(re.findall(r"^A photo of .* was added", output, re.MULTILINE))
        if self._reported:
            run = open_run(self.out)
            self._check_readings(run)
            photos = [*run.specimen_photos, *(photo for step in run.steps for photo in step.photos)]
            _require(len(photos) >= self.photo_count, "a saved photo is gone")
            _require(all(run.photo(each) == self._photo.read_bytes() for each in photos), "a photo differs")
            _require(not run.problems, run.problems)
            _require(
                set(self._reported) <= {(s.step, s.sensor, s.repeat) for s in run.sweeps},
                "a saved sweep is gone",
            )
            for sweep in run.sweeps:
                spectra = run.spectra([sweep])
                truth_ohm = self._beam.impedance_ohm(
                    int(sweep.sensor) - 1, spectra.frequency_hz, self._loads_kn[sweep.step]
                )
                _require(np.allclose(spectra.impedance_ohm, truth_ohm, rtol=1e-9, atol=0), sweep)
        return output

    def _check_readings(self, run: Run) -> None:
        log = run.reading_log()
        before, self.logged = self.logged, np.array([log.time_s, *log.values.values()])
        is_kept = np.array_equal(self.logged[:, : before.shape[1]], before, equal_nan=True)
        _require(is_kept, "logged readings were lost or doubled")
        for step in run.steps[1:]:
            load_kn = self._loads_kn[step.name]
            for found, held_kn in ((step.peak_readings, load_kn), (step.readings, 0)):
                truth = [held_kn, Bending(self._beam.failure_load_kn).at(held_kn, load_kn).deflection_mm]
                _require(np.allclose([found["Load"], found["Deflection"]], truth, atol=0.01), step)

    def check_complete(self) -> None:
        run = open_run(self.out)
        planned = [(step, str(sensor), 0) for step in self._loads_kn for sensor in range(1, 10)]
        _require([(s.step, s.sensor, s.repeat) for s in run.sweeps] == planned, "other sweeps than planned")
        _require(run.state == "finished" and not Path(f"{self.out}.parts").exists(), "not finished")


def _require(holds: object, what: object) -> None:
    if not holds:
        raise AssertionError(what)


def kill_until_finished(trial: Trial, rng: random.Random, most_records: int) -> Counter[str]:
    """Lets each start save a random number of records. Counts the kills, by whether they fell in a merge."""
    kills: Counter[str] = Counter()
    parts, merging = Path(f"{trial.out}.parts"), Path(f"{trial.out}.tmp")
    while True:
        merging.unlink(missing_ok=True)
        fatal = parts / f"{len(list(parts.glob('*.h5'))) + rng.randrange(most_records):09d}.h5"
        # Merges are short, so they are watched for rather than left to chance.
        kills_merge = rng.random() < 0.7
        process = trial.start()
        while process.poll() is None and not fatal.exists() and not (kills_merge and merging.exists()):
            # Reading meanwhile: a pipe holds only 4 kB on Windows, and the run cannot end while it is full.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=POLL_S)
        time.sleep(rng.uniform(0, 0.03))
        process.kill()
        output = trial.collect(process)
        if process.returncode == 0 or ("The run is finished" in output and not parts.exists()):
            trial.check_complete()
            return kills
        _require("Error" not in output, output)
        kills["merge" if merging.exists() else "other"] += 1


@contextlib.contextmanager
def small_disk(folder: Path, megabytes: int) -> Iterator[Path]:
    """Needs Linux and root; raises OSError otherwise."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        raise OSError("cannot mount a small disk")
    try:
        yield folder
    finally:
        subprocess.run(["umount", folder], check=True)


def fill_until_finished(trial: Trial, rng: random.Random, most_room_bytes: int) -> int:
    """Leaves each start a random amount of room, and counts the starts that ran out of it."""
    ballast = trial.out.with_name("ballast")
    for fills in range(1000):
        ballast.unlink(missing_ok=True)
        ballast.write_bytes(
            bytes(max(shutil.disk_usage(ballast.parent).free - rng.randrange(most_room_bytes), 0))
        )
        output = trial.collect(process := trial.start())
        if process.returncode == 0:
            trial.check_complete()
            return fills
        _require(process.returncode == 1 and "the disk is full" in output, (process.returncode, output))
        if "The test is complete" in output:
            most_room_bytes *= 2
    raise AssertionError("the run never finished")
