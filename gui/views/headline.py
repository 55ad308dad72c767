"""The finding, in type that can be read from the loading frame."""

from dataclasses import dataclass, replace

import numpy as np
from PyQt6.QtCore import QPointF
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QFrame, QSizePolicy

from ..following.scene import Mark, Scene
from ..theme import Theme, blend
from ..widgets import column, fill, label, row, say, tooltip
from .frame import Frame
from .marks import colour_of, draw_mark
from .panel import short

_MARK_PX = 30
_LONGEST_DETAIL = 330


@dataclass(frozen=True)
class Finding:
    mark: Mark
    headline: str
    detail: str


def finding_at(scene: Scene, step: int) -> Finding:
    """Puts the verdicts of one step in a few words. It decides nothing."""
    if step < 0:
        return Finding(Mark.UNMEASURED, "Nothing measured yet", "The baseline comes first.")
    verdict, vibration = scene.step_verdict(step), scene.vibration_steps.get(step)
    marks = scene.grid.marks[:, step]
    sentences = [verdict.summary] if verdict else []
    if vibration and (vibration.alarm is not None or not verdict):
        sentences.append(f"Vibration: {vibration.summary}" if verdict else vibration.summary)
    elif not vibration and step in scene.recordings:
        sentences.append("The vibration is yet to be analysed.")
    if marks.any() and not verdict:
        sentences.append("The sweeps are yet to be judged.")
    alarms = [found.alarm for found in (verdict, vibration) if found and found.alarm is not None]
    earlier = [at for at, found in scene.vibration_steps.items() if at < step and found.alarm]
    earlier += np.flatnonzero((scene.grid.marks[:, :step] == Mark.CHANGED).any(axis=0))[:1].tolist()
    if earlier:
        sentences.append(f"First alarm: step {scene.steps[min(earlier)].name}.")
    detail = " ".join(sentences)

    # While a step is under way, or a sensor is silent, the finding says how much it rests on.
    judged = int((marks >= Mark.UNCHANGED).sum())
    expected = sum(
        not s.retired or mark >= Mark.UNCHANGED for s, mark in zip(scene.sensors, marks, strict=True)
    )
    scope = f" ({judged} of {expected} judged)" if 0 < judged < expected else ""
    if verdict and verdict.alarm:
        place = "" if scope or verdict.position_m is None else f" at {verdict.position_m:.2f} m,"
        headline = f"Change{place} near sensor {short(verdict.ranking[0].sensor)}{scope}"
        return Finding(Mark.CHANGED, headline, detail)
    if any(alarms):
        return Finding(Mark.CHANGED, "Change in vibration", detail)
    if Mark.UNCONFIRMED in marks:
        doubted = scene.sensors[np.argmax(marks == Mark.UNCONFIRMED)].name
        return Finding(Mark.UNCONFIRMED, f"Possible change at sensor {short(doubted)}", detail)
    if alarms and earlier:
        return Finding(Mark.UNCONFIRMED, f"Earlier alarm, none now{scope}", detail)
    if alarms:
        return Finding(Mark.UNCHANGED, f"No change{scope if judged else ' in vibration'}", detail)
    recorded = [record.baseline_step == record.step for record in scene.recordings.get(step, ())]
    if not (marks.any() or recorded):
        return Finding(Mark.UNMEASURED, "Nothing measured at this step", detail)
    if all(recorded) and marks.max(initial=0) <= Mark.BASELINE:
        return Finding(Mark.BASELINE, "Baseline", detail)
    return Finding(Mark.NO_VERDICT, "No verdict" if verdict or vibration else "No verdict yet", detail)


def standing_finding(frame: Frame) -> Finding:
    """An alarm stands while the next step is under way: its first sensors may be far from the damage."""
    found = finding_at(frame.scene, frame.step)
    if frame.is_under_way and (before := finding_at(frame.scene, frame.step - 1)).mark == Mark.CHANGED:
        name = frame.scene.steps[frame.step - 1].name
        return replace(
            before, detail=f"That is as of step {name}. Step {frame.step_name} so far: {found.detail}"
        )
    return found


class Headline(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.detail = label(role="headline", wrap=True), label(role="lead", wrap=True)
        self.step, self.badge = label(role="large"), label(role="badge")
        words = row((self.headline, 1), row(self.badge, self.step, spacing=12))
        self.badge.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        # Room for two lines, so that the plots do not jump as the sentence grows and shrinks.
        self.detail.setMinimumHeight(38)
        fill(self, column(words, self.detail, spacing=0))
        self.setContentsMargins(2 * _MARK_PX + 36, 4, 14, 6)
        self._look: tuple[Mark, Theme] | None = None

    def show_frame(self, frame: Frame) -> None:
        found, theme = standing_finding(frame), frame.theme
        self.headline.setText(found.headline)
        self.detail.setText(short(found.detail, _LONGEST_DETAIL))
        self.setToolTip(tooltip(found.detail))
        opening = "Replay: " if frame.step < frame.scene.last_step else ""
        say(self.step, f"{opening}{short(frame.step_name, 20)}")
        say(self.badge, "SIMULATED" if frame.scene.simulated else "")
        if self._look != (found.mark, theme):
            self._look = found.mark, theme
            colour = colour_of(found.mark, theme)
            ink = colour if found.mark >= Mark.UNCHANGED else theme.text
            self.setStyleSheet(
                f"Headline {{ background: {blend(theme.card, colour, 0.13)}; border-radius: 8px; }}"
                f"QLabel[role=headline] {{ color: {ink}; }}"
            )

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        if self._look:
            mark, theme = self._look
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                centre = QPointF(_MARK_PX + 18, self.height() / 2)
                draw_mark(painter, mark, centre, _MARK_PX, colour_of(mark, theme), theme.card)
