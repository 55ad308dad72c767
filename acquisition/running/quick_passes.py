"""What the runner says and decides between a step's quick looks and the rest of its sweeps."""

from .. import events
from ..plans import Stage
from .dialogue import ACTIONS
from .instructions import sensors_in_words
from .interaction import Interaction, Ranking
from .sources import Task

_HOW = f'choose "{ACTIONS["go_on"].label}", or type go_on'


def choose_full_sweeps(interaction: Interaction, stage: Stage, looked_at: list[str]) -> None:
    """Waits for the step's verdict, and logs which of the patches are swept in full, and in what order."""
    interaction.show(state="waiting", activity="Judging the quick looks")
    ranking = interaction.attendant.rank(stage.name) or Ranking()
    interaction.log_status_changes()
    wanted = looked_at if stage.mode == "quick-first" else ranking.worth_sweeping
    order = dict.fromkeys((*ranking.worth_sweeping, *ranking.sensors, *looked_at))
    sensors = tuple(name for name in order if name in wanted and name in looked_at)
    event = events.FullSweepsChosen(stage.name, sensors)
    if not sensors:
        interaction.log(event, f"Step {stage.name} needs no full sweep.")
        return
    interaction.log(event, f"Full sweeps in step {stage.name}: {sensors_in_words(sensors)}.")
    if not (stage.every_s or interaction.assume_yes):
        interaction.attendant.say(f"Do not load the specimen yet. To do without them, {_HOW}.")


def review_so_far(interaction: Interaction, stage: Stage, batch: list[Task], done: int) -> None:
    """Between the rounds of a short baseline, once it could be accepted."""
    task = batch[done]
    is_reviewed = task.is_optional and not (task.is_follow_up or stage.every_s or interaction.assume_yes)
    if not is_reviewed or (done and batch[done - 1].repeat == task.repeat):
        return
    is_round_done = all(each.repeat >= task.repeat for each in batch[done:] if each.source is task.source)
    if is_round_done and (advice := interaction.attendant.advise(stage.name, True)):
        interaction.attendant.say(f"{advice.text}\nTo accept the baseline as it is, {_HOW}.")
