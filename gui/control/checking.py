"""The check of the bench: it runs `loadstep check`, shows what it finds, and asks for the leads."""

import html
import json
from dataclasses import dataclass, field
from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QTextEdit, QWidget

from ..theme import THEMES, Theme
from ..widgets import breakable, button, card, column, fill, label, row, say
from .commands import Command

# Each level's sign and the theme's colour for it, the worst first.
_LOOKS = {"FAILED": ("FAILED", "alarm"), "warning": ("Warning", "warning"), "ok": ("✓", "good")}
_PURPOSE = "The check tries the instruments, each sensor and the disk. It saves nothing."


@dataclass
class _CheckOutcome:
    plan_text: str
    findings: list[dict[str, str]] = field(default_factory=list)
    # What was printed beside them, such as an error.
    remarks: list[str] = field(default_factory=list)
    # None while the check runs.
    has_passed: bool | None = None

    def subjects(self, level: str) -> list[str]:
        return [finding["subject"] for finding in self.findings if finding["level"] == level]


class BenchCheck(QWidget):
    """The real bench and the simulated one each keep their last outcome: neither vouches for the other."""

    ended = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._outcomes: dict[bool | None, _CheckOutcome] = {}
        self._running = _CheckOutcome("")
        self._simulated: bool | None = None
        self._plan_text = self._page = ""
        self._theme, self._answer_count = THEMES["dark"], 0
        self.verdict, self.output = label(role="title", wrap=True), QTextEdit()
        self.output.setReadOnly(True)
        self.question = label(role="lead", wrap=True)
        self.connected = button("It is connected", lambda: self._answer("yes"), "primary")
        self.skip = button("Skip it", lambda: self._answer("no"))
        self._asking = card(column(self.question, row(self.connected, self.skip)), "prompt")
        fill(self, column(self.verdict, self._asking, (self.output, 1)))
        self._asking.hide()
        self._command = Command(self, listens=True)
        self._command.printed.connect(self._read)
        self._command.ended.connect(self._end)
        self._show()

    @property
    def is_running(self) -> bool:
        return self._command.is_running

    @property
    def failure(self) -> str:
        """What failed in the last check of the chosen bench. Empty if it passed, or there was none."""
        outcome = self._outcomes.get(self._simulated)
        if not outcome or outcome.has_passed is not False:
            return ""
        return ", ".join(outcome.subjects("FAILED")) or "it did not get to its end"

    def start(self, plan: Path, out: Path) -> None:
        self._running = self._outcomes[self._simulated] = _CheckOutcome(self._plan_text)
        self._answer_count = 0
        self._command.start(
            "check", str(plan), "--out", str(out), "--remote", *["--simulate"] * bool(self._simulated)
        )
        self._show()

    def stop(self) -> None:
        self._command.stop()

    def forget(self) -> None:
        self._outcomes.clear()
        self._show()

    def follow(self, plan_text: str, simulated: bool | None) -> None:
        """Is told the plan as it now stands, and the bench that is chosen."""
        self._plan_text, self._simulated = plan_text, simulated
        self._show()

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._show()

    def _read(self, text: str) -> None:
        """`text` is all that was printed so far, and may end within a line."""
        outcome, sensors = self._running, []
        outcome.findings, outcome.remarks = [], []
        for line in text.splitlines():
            try:
                message = json.loads(line) if line.startswith('{"') else None
            except ValueError:
                continue
            if message is None:
                outcome.remarks.append(line)
            elif "connect" in message:
                sensors.append(message["connect"])
            else:
                outcome.findings.append(message)
        if len(sensors) > self._answer_count:
            self.question.setText(f"Connect the leads to sensor {sensors[-1]}.")
            self._asking.show()
        self._show()

    def _answer(self, word: str) -> None:
        self._answer_count += 1
        self._asking.hide()
        self._command.tell(word)

    def _end(self, has_passed: bool) -> None:
        self._running.has_passed = has_passed
        self._asking.hide()
        self._show()
        self.ended.emit()

    def _show(self) -> None:
        outcome = self._outcomes.get(self._simulated)
        text, tone = self._summary(outcome) if outcome else (_PURPOSE, "muted")
        say(self.verdict, text)
        colour, theme = getattr(self._theme, tone), self._theme
        banner = f"background: {colour}; color: {theme.card}; padding: 6px; border-radius: 5px;"
        plain = f"color: {colour};" + "font-weight: 400;" * (outcome is None)
        self.verdict.setStyleSheet(banner if tone == "alarm" else plain)
        lines = self._lines(outcome) if outcome else []
        page = "".join(f"<p style='margin:2px 0; white-space:pre-wrap'>{line}</p>" for line in lines)
        # Setting it again would scroll back to the top.
        if page != self._page:
            self._page = page
            self.output.setHtml(page)

    def _lines(self, outcome: _CheckOutcome) -> list[str]:
        lines = [html.escape(breakable(remark)) for remark in outcome.remarks]
        for level, (sign, tone) in _LOOKS.items():
            start = f"<b style='color:{getattr(self._theme, tone)}'>{sign}</b>"
            for found in (finding for finding in outcome.findings if finding["level"] == level):
                subject, text = html.escape(found["subject"]), html.escape(breakable(found["text"]))
                lines.append(f"{start} <b>{subject}:</b> {text}")
        return lines

    def _summary(self, outcome: _CheckOutcome) -> tuple[str, str]:
        if outcome.has_passed is None:
            return "Checking…", "text"
        if not outcome.has_passed:
            return "The check FAILED. Mend what is named below, and check again.", "alarm"
        if outcome.plan_text != self._plan_text:
            return "The plan has changed since this check.", "muted"
        if count := len(outcome.subjects("warning")):
            return (
                f"Nothing failed, but read the {f'{count} warnings' if count > 1 else 'warning'}.",
                "warning",
            )
        return f"The {'simulated ' * bool(self._simulated)}bench is ready.", "good"
