"""`loadstep reproduce beam`: the vibration paper's tables beside ours."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from .classify import Features, confusion_table
from .tables import number, text_table

if TYPE_CHECKING:
    from ..experiments.beam_paper import PointScores
    from ..experiments.beam_trials import Outcome, Signals


def beam(
    quick: Annotated[
        bool, typer.Option("--quick", help="One seed and 200 iterations, not 30 and 1000.")
    ] = False,
    seeds: Annotated[int | None, typer.Option(min=1, max=10_000, help="Models for each point.")] = None,
    codes: Annotated[
        list[int] | None,
        typer.Option(min=1, max=1000, help="Repeat it for a curve of the error. [default: 50 and 100]"),
    ] = None,
    features: Annotated[Features, typer.Option(help="The paper uses samples.")] = Features.samples,
    summed_sparsity: Annotated[
        bool,
        typer.Option("--summed-sparsity", help="Sum the sparsity penalty over the codes; do not average it."),
    ] = False,
    element_4: Annotated[
        bool,
        typer.Option("--element-4", help="Soften element 4 alone, as the paper's text says, not 4 to 12."),
    ] = False,
    damping: Annotated[float, typer.Option(min=0, max=0.5, help="Damping ratio, such as 0.02.")] = 0.0,
    stationary: Annotated[bool, typer.Option("--stationary", help="A steady force with no mean.")] = False,
    noise: Annotated[
        float, typer.Option(min=0, max=10, help="Share of each signal's RMS, such as 0.05.")
    ] = 0.0,
    jobs: Annotated[int | None, typer.Option(min=1, help="Fits at a time. [default: one a core]")] = None,
    cluster: Annotated[str | None, typer.Option(help="Address of a Dask scheduler to run the fits.")] = None,
) -> None:
    """Repeat the sparse-autoencoder paper's study of a numerical beam, beside its published figures."""
    from ..experiments.beam_paper import PUBLISHED_SEEDS, paper_signals, paper_trials, score_points
    from ..experiments.beam_trials import run_trials

    signals, seeds = (
        paper_signals(element_4, damping, stationary, noise),
        seeds or (1 if quick else PUBLISHED_SEEDS),
    )
    typer.echo(f"{_frequency_table(signals)}\n")
    trials = paper_trials(signals, codes or (), seeds, features.value, quick, summed_sparsity)
    scores = score_points(_with_progress(run_trials(trials, jobs or -1, cluster), len(trials), seeds))
    sections = [
        *(confusion_table(each.confusion, f"{each.point}, {each.codes} codes") for each in scores),
        _accuracy_table(scores),
        _error_table(scores),
        f"All signals are simulated. Seeds: {seeds}. Input: {features.value}. Damping {damping:.1%}, noise "
        f"{noise:.1%}, {'stationary force' if stationary else 'force from rest'}. The sparsity penalty is "
        f"{'summed' if summed_sparsity else 'averaged'} over the codes; the paper does not say which. "
        "Linear: discriminant analysis of the spectra.",
    ]
    typer.echo("\n\n".join(sections))


def _with_progress(outcomes: Iterator["Outcome"], total: int, every: int) -> Iterator["Outcome"]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    for done, outcome in enumerate(track(outcomes, "Fitting", total, console=console), 1):
        if done % every == 0 and not console.is_terminal:
            console.print(f"Fitted {done} of {total} models.")
        yield outcome


def _frequency_table(signals: "Signals") -> str:
    from ..experiments.beam_paper import frequencies_hz

    first, last = min(signals.damaged_elements), max(signals.damaged_elements)
    softened = f"elements {first} to {last}" if last > first else f"element {first}"
    rows = [
        (state, *(f"{ours:.2f} ({published:.2f})" for ours, published in modes))
        for state, modes in frequencies_hz(signals).items()
    ]
    title = f"Table 1. Natural frequencies in Hz, ours (published); {softened} softened"
    return text_table(title, ("State", "1st", "2nd", "3rd", "4th"), rows)


def _accuracy_table(scores: list["PointScores"]) -> str:
    columns = {
        "Mean": "mean_percent",
        "Published": "published_percent",
        "Max": "best_percent",
        "Min": "worst_percent",
        "SD": "deviation_percent",
        "Published SD": "published_deviation_percent",
        "Linear": "linear_percent",
    }
    rows = [
        (each.point, each.codes, *(number(getattr(each, name)) for name in columns.values()))
        for each in scores
    ]
    return text_table("Table 3. Correct classifications in %", ("Point", "Codes", *columns), rows)


def _error_table(scores: list["PointScores"]) -> str:
    rows = [
        (each.point, each.codes, number(each.training_error), number(each.unseen_error)) for each in scores
    ]
    title = "Median reconstruction error (published for 100 codes: about 0.25 and 0.50)"
    return text_table(title, ("Point", "Codes", "Training", "Unseen"), sorted(rows))
