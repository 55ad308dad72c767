"""Real processes share the jobs."""

import multiprocessing
import os
import time
from functools import partial

import pytest

from loadstep.acquisition import InputError, extend_run, open_run
from loadstep.analysis import examination, judge_run, using_other_cores, workers
from loadstep.analysis.archive import to_bytes
from loadstep.analysis.verdicts.impedance import detector
from loadstep.analysis.workers import run_jobs
from tests.lab import VIBRATION, Operator


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(workers.psutil, "cpu_count", lambda logical: 2)


@pytest.fixture
def run(tmp_path):
    with extend_run(tmp_path / "run.h5") as writer:
        writer.begin_step("a")
    return open_run(tmp_path / "run.h5")


def until_the_other_began(run):
    while not run.path.with_name("began").exists():
        time.sleep(0.01)
    return os.getpid()


def in_a_worker(act, run):
    run.path.with_name("began").touch()
    if act == "die" and multiprocessing.parent_process():
        os._exit(1)
    if act == "fail":
        raise InputError("as usual")
    return os.getpid()


def shared(run, act):
    with using_other_cores():
        return run_jobs(run, [until_the_other_began, partial(in_a_worker, act)], is_large=True, module="os")


def test_a_worker_takes_a_job_and_is_ended(run):
    ours, theirs = shared(run, "work")
    assert ours == os.getpid() != theirs
    for child in multiprocessing.active_children():
        child.join(10)
    assert not multiprocessing.active_children()


def test_the_job_of_a_worker_that_dies_is_done_here(run):
    assert shared(run, "die") == [os.getpid()] * 2


def test_an_error_in_a_worker_is_raised_here(run):
    with pytest.raises(InputError, match="as usual"):
        shared(run, "fail")


def test_a_worker_refuses_a_run_that_has_changed(run):
    with extend_run(run.path) as writer:
        writer.begin_step("b")
    with pytest.raises(workers._WorkerError):
        workers._run_job(repr, str(run.path), run.fingerprint)


def test_recordings_weighed_in_a_worker_give_the_same_bits(tmp_path):
    Operator().run(tmp_path, **VIBRATION)
    run = open_run(tmp_path / "run.h5")
    whole = judge_run(run).examination
    job = partial(examination._examined_recordings, examination.Focus())
    worker = workers._Worker()
    try:
        theirs = worker.call(workers._run_job, job, str(run.path), run.fingerprint)
    finally:
        worker.close()
    assert to_bytes(theirs.evidence) == to_bytes(
        {r.sequence: whole.evidence[r.sequence] for r in run.recordings}
    )


def test_baselines_fitted_apart_are_used_and_give_the_same_bits(tmp_path, monkeypatch):
    Operator().run(tmp_path)
    run, focus = open_run(tmp_path / "run.h5"), examination.Focus(sweep_band_hz=(12e3, 90e3))
    alone = examination._examined_sweeps(focus, [], run)
    baselines = examination._baselines(run, focus)
    monkeypatch.setattr(detector, "Series", None)
    shared = examination._examined_sweeps(focus, baselines, run)
    assert to_bytes((shared.evidence, shared.hindsight)) == to_bytes((alone.evidence, alone.hindsight))
