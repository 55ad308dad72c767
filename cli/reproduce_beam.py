"""`loadstep reproduce beam`: the vibration paper's tables beside ours."""

from typing import TYPE_CHECKING, Annotated

import typer

from .classify import Features, confusion_table, plain_table, show

if TYPE_CHECKING:
    from rich.table import Table

    from ..experiments.beam_trials import Outcome

# The paper's Table 1, and the mean and standard deviation of its Table 3 by point and number of codes.
PUBLISHED_HZ = {
    "healthy": (6.51, 26.06, 58.65, 104.32),
    "damage-1": (6.21, 25.04, 56.53, 100.30),
    "damage-2": (5.88, 23.92, 54.22, 96.03),
}
PUBLISHED_PERCENT = {
    ("Ac1", 50): (99.32, 0.46),
    ("Ac2", 50): (99.56, 0.43),
    ("Ac3", 50): (99.50, 0.35),
    ("Ac4", 50): (99.50, 0.38),
    ("Ac1", 100): (99.96, 0.08),
    ("Ac2", 100): (99.99, 0.04),
    ("Ac3", 100): (99.93, 0.12),
    ("Ac4", 100): (99.94, 0.13),
}
_QUICK_ITERATIONS = 200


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
    from rich.console import Console
    from rich.progress import track

    from ..experiments.beam_trials import POINTS, Signals, Trial, run_trials
    from ..sim.vibration import TABLE_ELEMENTS, TEXT_ELEMENTS

    signals = Signals(TEXT_ELEMENTS if element_4 else TABLE_ELEMENTS, damping, stationary, noise)
    show(_frequency_table(signals.damaged_elements))
    seeds, iterations = seeds or (1 if quick else 30), _QUICK_ITERATIONS if quick else None
    trials = [
        Trial(signals, point, count, seed, features.value, iterations, not summed_sparsity)
        for count in sorted(set(codes or (50, 100)))
        for point in POINTS
        for seed in range(seeds)
    ]
    cells: dict[tuple[str, int], list[Outcome]] = {}
    progress = Console(stderr=True)
    for outcome in track(run_trials(trials, jobs or -1, cluster), "Fitting", len(trials), console=progress):
        cell = cells.setdefault((outcome.trial.point, outcome.trial.codes), [])
        cell.append(outcome)
        if len(cell) == seeds and not progress.is_terminal:
            progress.print(f"Fitted {len(cells) * seeds} of {len(trials)} models.")

    for (point, count), cell in cells.items():
        total = sum((outcome.confusion for outcome in cell[1:]), cell[0].confusion)
        show(confusion_table(total, f"{point}, {count} codes"))
    show(_accuracy_table(cells))
    show(_error_table(cells))
    show(
        f"All signals are simulated. Seeds: {seeds}. Input: {features.value}. Damping {damping:.1%}, noise "
        f"{noise:.1%}, {'stationary force' if stationary else 'force from rest'}. The sparsity penalty is "
        f"{'summed' if summed_sparsity else 'averaged'} over the codes; the paper does not say which. "
        "Linear: discriminant analysis of the spectra."
    )


def _frequency_table(elements: tuple[int, ...]) -> "Table":
    from ..sim.vibration import BEAM_STATES, NumericalBeam

    softened = f"elements {min(elements)} to {max(elements)}" if elements[1:] else f"element {min(elements)}"
    table = plain_table(
        f"Table 1. Natural frequencies in Hz, ours (published); {softened} softened",
        ["State", "1st", "2nd", "3rd", "4th"],
    )
    for state, loss in BEAM_STATES.items():
        pairs = zip(NumericalBeam(loss, elements).frequencies_hz, PUBLISHED_HZ[state], strict=False)
        table.add_row(state, *(f"{ours:.2f} ({published:.2f})" for ours, published in pairs))
    return table


def _accuracy_table(cells: dict[tuple[str, int], list["Outcome"]]) -> "Table":
    import numpy as np

    table = plain_table(
        "Table 3. Correct classifications in %",
        ["Point", "Codes", "Mean", "Published", "Max", "Min", "SD", "Published SD", "Linear"],
    )
    for (point, codes), cell in cells.items():
        ours = 100 * np.array([outcome.confusion.accuracy for outcome in cell])
        mean, deviation = PUBLISHED_PERCENT.get((point, codes), (None, None))
        linear = 100 * np.mean([outcome.linear_accuracy for outcome in cell])
        spread = ours.std(ddof=1) if len(ours) > 1 else None
        values = (ours.mean(), mean, ours.max(), ours.min(), spread, deviation, linear)
        table.add_row(point, str(codes), *("-" if value is None else f"{value:.2f}" for value in values))
    return table


def _error_table(cells: dict[tuple[str, int], list["Outcome"]]) -> "Table":
    import numpy as np

    title = "Median reconstruction error (published for 100 codes: about 0.25 and 0.50)"
    table = plain_table(title, ["Point", "Codes", "Training", "Unseen"])
    for (point, codes), cell in sorted(cells.items()):
        errors = np.median([(outcome.training_error, outcome.unseen_error) for outcome in cell], axis=0)
        table.add_row(point, str(codes), *(f"{error:.2f}" for error in errors))
    return table
