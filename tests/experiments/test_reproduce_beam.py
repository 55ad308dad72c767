import re
from functools import partial

import numpy as np
import pytest

from loadstep.analysis.classify import Confusion
from loadstep.cli.reproduce_beam import beam
from loadstep.experiments import beam_paper
from loadstep.experiments.beam_trials import POINTS, Outcome, Signals, Trial, run_trial, run_trials


def table(output, title):
    (found,) = (section for section in output.split("\n\n") if section.startswith(title))
    return found.splitlines()[2:]


def test_the_tables_hold_our_own_accuracy_beside_the_published_one(monkeypatch, capsys):
    monkeypatch.setattr(beam_paper, "Signals", partial(Signals, records_per_state=6))
    beam(quick=True, codes=[50], jobs=1)
    output = capsys.readouterr().out
    for words in ("simulated", "averaged over the codes"):
        assert words in output
    ours_hz, published_hz = np.array(re.findall(r"([\d.]+) \(([\d.]+)\)", output), float).T
    assert (len(ours_hz), published_hz[4]) == (12, 6.21)
    assert ours_hz == pytest.approx(published_hz, abs=0.035)
    means_percent = []
    for point, published in zip(POINTS, ["99.32", "99.56", "99.50", "99.50"], strict=True):
        counts = [line.split()[1:4] for line in table(output, f"{point}, 50 codes")]
        (row,) = (line.split() for line in table(output, "Table 3") if line.startswith(point))
        assert row[1:4] == ["50", f"{100 * np.array(counts, int).trace() / 9:.2f}", published]
        assert float(row[-1]) == 100
        means_percent.append(float(row[2]))
    # Three records of each state teach little, but chance would give a third.
    assert np.mean(means_percent) > 60


def test_table_3_sums_up_the_seeds():
    def outcome(seed, right):
        counts = np.array([[right, 10 - right], [0, 10]])
        return Outcome(
            Trial(Signals(), "Ac2", 50, seed), Confusion(("a", "b"), counts), seed / 4, seed, 2 * seed
        )

    (found,) = beam_paper.score_points([outcome(0, 10), outcome(1, 8), outcome(3, 0)])
    assert (found.mean_percent, found.best_percent, found.worst_percent) == pytest.approx((80, 100, 50))
    assert found.deviation_percent == pytest.approx(700**0.5)
    assert (found.linear_percent, found.training_error, found.unseen_error) == pytest.approx((100 / 3, 1, 2))
    assert found.confusion.counts.tolist() == [[18, 12], [0, 30]]


def test_the_papers_recipe_reaches_the_papers_accuracy():
    """One of Table 3's 240 models, at full size. The paper has 99.56 % with a deviation of 0.43."""
    assert run_trial(Trial(Signals(), "Ac2", 50, 0)).confusion.accuracy > 0.99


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
