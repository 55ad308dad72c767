"""Tells the operator how far the step and the test have got."""

from collections import Counter

from .interaction import Interaction
from .progress import PlanProgress
from .sources import Task


def show_present_place(interaction: Interaction, progress: PlanProgress) -> None:
    """Counts what the present step has and lacks on the disk."""
    pending = progress.pending()
    left, can_go_on = Counter(task.kind for task in pending), bool(pending) and pending[0].is_optional
    show_place(interaction, progress, len(progress.tasks()), len(progress.skipped()), left, can_go_on)


def show_place(
    interaction: Interaction,
    progress: PlanProgress,
    total: int,
    skipped: int,
    left: Counter[Task],
    can_go_on: bool,
) -> None:
    """Of the step's `total` measurements, some were `skipped`, and those `left` are counted by their kind."""
    step_left_s = sum(count * task.source.duration_s(task) for task, count in left.items())
    interaction.show(
        step=progress.stage and progress.stage.name,
        sensor=None,
        repeat=None,
        step_done=total - skipped - left.total(),
        step_skipped=skipped,
        step_total=total,
        steps_done=progress.begun_count - bool(left.total()),
        steps_total=progress.begun_count + len(progress.upcoming),
        steps_to_come=progress.steps_to_come,
        can_go_on=can_go_on,
        step_left_s=step_left_s,
        test_left_s=step_left_s + progress.upcoming_s,
    )
