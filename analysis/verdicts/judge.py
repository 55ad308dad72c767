"""The verdicts of a whole run, kept up to date as it grows."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import groupby

from ...acquisition import Run, Sweep
from . import wording
from .results import SensorRank, StepVerdict, SweepVerdict, Verdicts
from .scoring import Peers, Reading, Scorer
from .series import Series, indices, mean_of, rows_of
from .steps import Tally, locate, standing_score, step_score

SeriesKey = tuple[str, str]


@dataclass
class _Track:
    """How far one series has got."""

    baseline_sweeps: list[Sweep] = field(default_factory=list)
    later_sweeps: list[Sweep] = field(default_factory=list)
    series: Series | None = None
    scorer: Scorer | None = None
    # The last judged sweep, and the last one of the step before that.
    latest: tuple[Sweep, Reading] | None = None
    earlier: tuple[Sweep, Reading] | None = None
    alarm_step: str | None = None


@dataclass
class _Step:
    tallies: dict[SeriesKey, Tally] = field(default_factory=dict)
    # Why a sensor has no verdict.
    reasons: dict[str, str] = field(default_factory=dict)


class Judge:
    """Keep one for a run, and call `update` after each `run.refresh()`.

    Sweeps are judged in the order of saving, each from what came before it, so a replay gives the verdicts
    that were given live.
    """

    def __init__(self) -> None:
        self._run_id = ""
        self._series: dict[SeriesKey, Series] = {}
        self._start_over()

    def update(self, run: Run) -> Verdicts:
        sweeps = run.sweeps
        positions_m = {sensor.name: sensor.position_m for sensor in run.sensors}
        if self._run_id != run.run_id:
            self._run_id, self._series = run.run_id, {}
            self._start_over()
        moved = any(positions_m.get(name) != was_m for name, was_m in self._positions_m.items())
        if moved or sweeps[: len(self._seen)] != self._seen:
            self._start_over()
        self._positions_m = positions_m
        try:
            self._take(run, sweeps[len(self._seen) :])
        except BaseException:
            # Half a step would be counted twice by the next call.
            self._start_over()
            raise
        self._seen = list(sweeps)

        steps = {step.name: self._steps[step.name] for step in run.steps if step.name in self._steps}
        alarms = [step.alarm for step in steps.values() if step.alarm is not None]
        tracks = self._tracks.items()
        unjudged = [sensor for (sensor, _), track in tracks if track.later_sweeps and not track.latest]
        return Verdicts(
            sweeps=dict(self._sweeps),
            steps=steps,
            finding=wording.finding(list(steps.values()), list(dict.fromkeys(unjudged))),
            alarm=any(alarms) if alarms else None,
            first_alarm_step=next((name for name, step in steps.items() if step.alarm), None),
        )

    def prepare(self, run: Run) -> None:
        """Learns one baseline ahead of need. Call it when idle, so that the first verdicts come sooner."""
        if waiting := next((key for key in self._tracks if not self._is_learned(key)), None):
            self._learn(run, waiting)

    def _start_over(self) -> None:
        self._seen: list[Sweep] = []
        self._positions_m: dict[str, float | None] = {}
        self._tracks: dict[SeriesKey, _Track] = defaultdict(_Track)
        self._open_steps: dict[str, _Step] = defaultdict(_Step)
        self._sweeps: dict[int, SweepVerdict] = {}
        self._steps: dict[str, StepVerdict] = {}

    def _take(self, run: Run, sweeps: list[Sweep]) -> None:
        for step, of_step in groupby(sweeps, lambda sweep: sweep.step):
            for sweep in of_step:
                self._sweeps[sweep.sequence] = self._judge(run, sweep)
            self._steps[step] = self._judge_step(step, run.specimen_length_m)
        # The textbook indices are against the whole baseline, so they follow it as it grows.
        for key in dict.fromkeys(sweep.series for sweep in sweeps if sweep.is_baseline):
            track = self._tracks[key]
            mean, stale = mean_of(run, track.baseline_sweeps), track.baseline_sweeps
            stale = stale + [sweep for sweep in track.later_sweeps if sweep.sequence < stale[-1].sequence]
            for sweep, values in zip(stale, rows_of(run, stale), strict=True):
                rmsd, ccd = indices(values, mean)
                self._sweeps[sweep.sequence] = replace(
                    self._sweeps[sweep.sequence], rmsd_percent=rmsd, ccd=ccd
                )

    def _judge(self, run: Run, sweep: Sweep) -> SweepVerdict:
        track, step = self._tracks[sweep.series], self._open_steps[sweep.step]
        blank = SweepVerdict(sweep.sequence, sweep.sensor, sweep.step, sweep.repeat, None, None, "")
        if sweep.is_baseline:
            track.baseline_sweeps.append(sweep)
            track.series = track.latest = track.earlier = track.alarm_step = None
            return replace(blank, summary=wording.IS_BASELINE, no_verdict=wording.IS_BASELINE)

        track.later_sweeps.append(sweep)
        series = track.series or self._fit(run, sweep.series)
        if track.latest and track.latest[0].step != sweep.step:
            track.earlier = track.latest
        measurement = series.measure(run, sweep, track.earlier and track.earlier[0])
        blank = replace(blank, rmsd_percent=measurement.indices[0], ccd=measurement.indices[1])

        def refuse(reason: str) -> SweepVerdict:
            step.reasons[sweep.sensor] = reason
            return replace(blank, summary=reason, no_verdict=reason)

        if track.scorer is None:
            return refuse(wording.thin_baseline(len(series.sweeps)))
        if measurement.since_baseline is None:
            return refuse(wording.TOO_FEW_POINTS)
        reading = Reading(measurement.since_baseline, sweep.temperature_c, sweep.step)
        score = track.scorer.weigh(reading, self._peers(sweep.series, step))
        if score.too_noisy and not score.alarm:
            return refuse(wording.TOO_NOISY)

        previous_step, since = sweep.baseline_step, score
        if track.earlier:
            previous_step, since = track.earlier[0].step, None
        if track.earlier and measurement.since_earlier:
            peers = self._peers(sweep.series, step, since_previous=True)
            moved = replace(reading, comparison=measurement.since_earlier)
            since = track.scorer.weigh(moved, peers, track.earlier[1])

        track.scorer.learn(reading, score)
        track.latest = sweep, reading
        tally = step.tallies.setdefault(sweep.series, Tally(reading))
        tally.last = reading
        tally.scores.append(score)
        tally.since_previous += [since] if since else []
        if score.alarm or track.alarm_step == sweep.step:
            # A quiet sweep dismisses an alarm of its own step.
            track.alarm_step = sweep.step if score.alarm else None
        bands = reading.comparison.bands if score.alarm else ()
        return replace(
            blank,
            summary=wording.sweep_summary(
                score, bands, since if track.earlier else None, previous_step, track.alarm_step
            ),
            score=score.value,
            alarm=score.alarm,
            change_percent=100 * score.change,
            smallest_change_percent=100 * score.smallest_change,
            previous_step=previous_step,
            score_since_previous=since and since.value,
            alarm_since_previous=since and since.alarm,
            change_since_previous_percent=since and 100 * since.change,
            shift_percent=100 * score.shift,
            capacitance_change_percent=score.capacitance and 100 * score.capacitance,
            patch=score.patch,
            bands=bands,
        )

    def _is_learned(self, key: SeriesKey) -> bool:
        return key in self._series and self._series[key].sweeps == self._tracks[key].baseline_sweeps

    def _learn(self, run: Run, key: SeriesKey) -> None:
        self._series[key] = Series(run, list(self._tracks[key].baseline_sweeps))

    def _fit(self, run: Run, key: SeriesKey) -> Series:
        track = self._tracks[key]
        if not self._is_learned(key):
            self._learn(run, key)
        series = track.series = self._series[key]
        track.scorer = series.baseline and Scorer(series.baseline, [s.temperature_c for s in series.fitted])
        return series

    def _peers(self, key: SeriesKey, step: _Step, since_previous: bool = False) -> Peers:
        scorers = [track.scorer for other, track in self._tracks.items() if other != key and track.scorer]
        ratios = [scorer.experience.ratios for scorer in scorers if scorer.experience.ratios]
        # A sensor with another baseline step counts its shift from another day.
        tallies = [tally for other, tally in step.tallies.items() if other != key and other[1] == key[1]]
        scores = [tally.since_previous if since_previous else tally.scores for tally in tallies]
        return Peers([of_sensor[-1] for of_sensor in scores if of_sensor], ratios)

    def _judge_step(self, name: str, length_m: float | None) -> StepVerdict:
        step = self._open_steps[name]
        if not step.tallies:
            return StepVerdict(name, next(iter(step.reasons.values()), wording.BASELINE_STEP))
        ranking, doubted, scores = [], [], []
        for key, tally in step.tallies.items():
            # The first sensors of a step were judged before the others could speak for the temperature.
            scorer = self._tracks[key].scorer
            last = scorer.weigh(tally.last, self._peers(key, step)) if scorer else tally.scores[-1]
            scores.append([score.value for score in tally.scores[:-1]] + [last.value])
            value, position_m = standing_score(scores[-1]), self._positions_m.get(key[0])
            ranking.append(SensorRank(key[0], position_m, 100 * last.change, value, value > 1, last.patch))
            if (last.alarm or tally.scores[-1].alarm) and not any(s.alarm for s in tally.scores[-2:-1]):
                doubted.append(key[0])
        ranking.sort(key=lambda rank: (not rank.alarm, -rank.change_percent))
        score = step_score(scores, len(self._sweeps))
        news = [
            [s.value for s in tally.since_previous] for tally in step.tallies.values() if tally.since_previous
        ]
        place = locate(ranking, length_m) if score > 1 else None
        verdict = StepVerdict(
            name,
            summary="",
            score=score,
            alarm=score > 1,
            alarm_since_previous=step_score(news, len(self._sweeps)) > 1 if news else None,
            ranking=tuple(ranking),
            position_m=place and place[0],
            position_range_m=place and place[1],
            # Sensors that alarm together have confirmed one another.
            confirm=() if score > 1 and sum(rank.alarm for rank in ranking) > 1 else tuple(doubted),
        )
        unjudged = [sensor for sensor in step.reasons if all(rank.sensor != sensor for rank in ranking)]
        return replace(verdict, summary=wording.step_summary(verdict, unjudged))
