"""One run on the screen: the finding, the pages, and the replay slider."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSizePolicy, QSlider, QTabBar, QWidget

from ...analysis.timeline import Timeline
from ...analysis.verdicts import Finding, finding_at
from ..following.blindness import present_finding
from ..following.curves import Loader
from ..following.follower import Follower
from ..theme import Theme
from ..widgets import Stack, button, choice_box, column, fill, label, offer, row, say
from .banner import Banner
from .frame import Frame, Selection
from .pages import PAGES, Page


class Dashboard(QWidget):
    def __init__(self, follower: Follower, theme: Theme, beside: QWidget) -> None:
        super().__init__()
        self._follower, self.theme = follower, theme
        self.selection, self.loader = Selection(), Loader()
        self.selection.changed.connect(self.invalidate)
        self.frame: Frame | None = None
        self._is_stale = True
        self._present_status = ""
        # A page is built when it is first shown, and drawn only while it is.
        self._pages: dict[str, Page] = {}

        self.headline, self.problem = Banner(), label(role="problem", wrap=True)
        self.tabs, self._stack, self.activity = QTabBar(), Stack(), label(role="muted")
        # It is cut short sooner than push the console off the screen.
        self.activity.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.activity.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.tabs.setDrawBase(False)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setExpanding(False)
        for name in PAGES:
            self.tabs.addTab(name)
        self.tabs.currentChanged.connect(self.invalidate)
        self.sensor = choice_box([], lambda: self.selection.choose(sensor=self.sensor.currentText()))
        self._sensor_label, self._place = label("Sensor"), label()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Replay")
        self.slider.valueChanged.connect(lambda step: self.selection.choose(step=step))
        self.follow = button("Follow the test", self.selection.follow, "small")
        replay = row(
            self._sensor_label, self.sensor, label("  Replay"), (self.slider, 1), self._place, self.follow
        )
        pages = column(row(self.tabs, (self.activity, 1)), (self._stack, 1), replay, spacing=6)
        fill(self, column(self.headline, self.problem, (row((pages, 1), beside), 1), spacing=6), 8)
        self.headline.hide()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    @property
    def page(self) -> Page:
        name = self.tabs.tabText(self.tabs.currentIndex())
        if name not in self._pages:
            self._pages[name] = PAGES[name][0](self.selection)
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def invalidate(self) -> None:
        self._is_stale = True

    def refresh(self) -> None:
        """Draws again if anything has changed. However much has, that is one drawing."""
        timeline = self._follower.timeline
        self._show_state(timeline)
        if timeline is None:
            return
        frame, last = self._frame_of(timeline), self.frame
        is_same = last and last.timeline is timeline and last.partial is frame.partial
        is_same = last and is_same and (last.sensor, last.is_loading) == (frame.sensor, frame.is_loading)
        is_same = last and is_same and last.finding == frame.finding
        if self._is_stale or not is_same:
            self.frame, self._is_stale = frame, False
            self.headline.show()
            self.headline.show_frame(frame)
            self._show_controls(frame)
            self._stack.setCurrentWidget(self.page)
            self.page.show_frame(frame)
        served = self.loader.served()
        for panel in filter(served.__contains__, self.page.panels):
            panel.show_frame(self.frame or frame)

    def turn_to(self, index: int) -> None:
        if self.tabs.isTabVisible(index):
            self.tabs.setCurrentIndex(index)

    def step_by(self, count: int) -> None:
        if self.frame and self.frame.step >= 0:
            step = self.frame.step if self.selection.step is None else self.selection.step
            self.selection.choose(step=min(max(step + count, 0), self.frame.timeline.last_step))

    def sensor_by(self, count: int) -> None:
        if self.frame and (names := [sensor.name for sensor in self.frame.timeline.sensors]):
            now = (
                names.index(self.selection.sensor) if self.selection.sensor in names else self.frame.row or 0
            )
            self.selection.choose(sensor=names[(now + count) % len(names)])

    def _frame_of(self, timeline: Timeline) -> Frame:
        selection, status = self.selection, self._follower.status
        present = present_finding(self._follower, timeline)
        # A replay that was left standing must hide neither a new step nor a turn of the status.
        has_grown = self.frame is not None and timeline.last_step > self.frame.timeline.last_step
        is_new, self._present_status = has_grown or present.status != self._present_status, present.status
        if selection.step is not None and (is_new or selection.step >= timeline.last_step):
            selection.step = None
        step = timeline.last_step if selection.step is None else selection.step
        live = status if status and status.state == "measuring" and selection.step is None else None
        partial, verdict = self._follower.partial, timeline.step_verdict(step)
        names = [sensor.name for sensor in timeline.sensors]
        candidates = (
            selection.sensor,
            live and partial and live.sensor,
            live and live.sensor in names and timeline.newest and timeline.newest.sensor,
            verdict and verdict.ranking and verdict.ranking[0].sensor,
            timeline.newest and timeline.newest.sensor,
            *names[:1],
        )
        sensor = next((name for name in candidates if isinstance(name, str) and name in names), None)
        partial = partial if live and live.sensor == sensor else None
        finding = present if selection.step is None else self._replayed(timeline, step) or present
        is_loading = bool(status and status.prompt and status.prompt.kind in ("load", "slip"))
        return Frame(timeline, sensor, step, self.theme, self.loader, finding, is_loading, partial)

    def _replayed(self, timeline: Timeline, step: int) -> Finding | None:
        last = self.frame
        if last and last.timeline is timeline and last.step == step:
            return last.finding
        return timeline.verdicts and finding_at(timeline.verdicts, timeline.steps[step].name)

    def _show_controls(self, frame: Frame) -> None:
        timeline = frame.timeline
        for index, (_, is_wanted) in enumerate(PAGES.values()):
            if self.tabs.isTabVisible(index) != is_wanted(timeline):
                self.tabs.setTabVisible(index, is_wanted(timeline))
                self.tabs.updateGeometry()
        offer(self.sensor, [sensor.name for sensor in timeline.sensors])
        self.sensor.setCurrentIndex(frame.row or 0)
        for widget in (self.sensor, self._sensor_label):
            widget.setVisible(bool(timeline.sensors))
        self.slider.blockSignals(True)
        self.slider.setRange(0, max(timeline.last_step, 0))
        self.slider.setValue(frame.step)
        self.slider.blockSignals(False)
        self._place.setText(f"step {frame.step + 1} of {timeline.last_step + 1}")
        self._place.setMinimumWidth(
            self.fontMetrics().horizontalAdvance(f"step  of {timeline.last_step + 1}" + "0" * 4)
        )
        self.follow.setEnabled(self.selection.step is not None or self.selection.sensor is not None)

    def _show_state(self, timeline: Timeline | None) -> None:
        follower, status = self._follower, self._follower.status
        # Until the runner has saved something, there being no run is no problem.
        problems = (
            [follower.problem, *timeline.problems]
            if timeline
            else [follower.problem * follower.path.exists()]
        )
        problems = [problem for problem in problems if problem]
        more = f" ({len(problems) - 1} more: see `loadstep analyze`.)" if len(problems) > 1 else ""
        say(self.problem, problems[0][:400] + more if problems else "")
        if timeline is None:
            state = "Waiting for the run"
        elif status:
            state = "Live"
        else:
            state = "Finished" if timeline.activity == "finished" else "Incomplete"
        step = self.frame.timeline.steps[self.frame.step] if self.frame and self.frame.step >= 0 else None
        facts = (("Reached {:g} kN", step.reached_load_kn), ("{:.3g} °C", step.temperature_c)) if step else ()
        known = [form.format(value) for form, value in facts if value is not None]
        self.activity.setText(" · ".join([*known, state, *["fitting the maps"] * follower.is_fitting]))
