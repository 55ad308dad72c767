from functools import partial

import pytest

from loadstep.cli.reproduce_beam import beam
from loadstep.experiments import beam_trials
from loadstep.experiments.beam_trials import Signals, Trial, run_trial, run_trials


def test_the_tables_stand_beside_the_published_ones(monkeypatch, capsys):
    monkeypatch.setattr(beam_trials, "Signals", partial(Signals, records_per_state=4))
    beam(quick=True, codes=[50], jobs=1)
    output = capsys.readouterr().out
    for words in (
        "6.21 (6.21)",
        "Ac4, 50 codes (a row",
        "99.56",
        "simulated",
        "averaged over the codes",
    ):
        assert words in output


def test_spectra_classify_the_damped_beam():
    signals = Signals(damping_ratio=0.02, stationary=True, noise=0.05, records_per_state=30)
    assert (
        run_trial(Trial(signals, "Ac2", 25, 0, "spectrum", averaged_sparsity=False)).confusion.accuracy == 1
    )


def test_a_dask_cluster_gives_the_same_outcomes():
    distributed = pytest.importorskip("distributed")
    trials = [Trial(Signals(records_per_state=4), point, 5, 0, iterations=10) for point in ("Ac1", "Ac2")]
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        remote = list(run_trials(trials, cluster=cluster.scheduler_address))
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) >= len(trials)
    assert [each.unseen_error for each in remote] == [
        each.unseen_error for each in run_trials(trials, jobs=1)
    ]
