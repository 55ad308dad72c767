"""`loadstep classify`: train, evaluate or apply the vibration state classifier."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import RunPath, Seed

if TYPE_CHECKING:
    from rich.table import Table

    from ..analysis.classify import Confusion, Diagnosis, Evaluation, TrainingSet

_CURVE_CODES = (5, 10, 25, 50, 75, 100)
# With more states than this, the columns of a confusion matrix are numbered.
_NAMED_COLUMNS = 4
_WIDEST_TABLE = 400


class Features(StrEnum):
    spectrum = "spectrum"
    samples = "samples"


def classify(
    run_path: RunPath,
    save: Annotated[
        Path | None, typer.Option(help="Then train on every window and save the model here.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Apply this saved model; do not train.")] = None,
    channel: Annotated[
        list[str] | None, typer.Option(help="A channel to use; repeat it. [default: all]")
    ] = None,
    window_s: Annotated[
        float | None, typer.Option(help="Seconds. [default: 8, less for short recordings]")
    ] = None,
    features: Annotated[Features, typer.Option(help="The paper uses raw samples.")] = Features.spectrum,
    codes: Annotated[int | None, typer.Option(min=1, max=1000, help="[default: 25; 100 for samples]")] = None,
    scale: Annotated[float, typer.Option(min=0.01, max=1000, help="Inputs are scaled into ± this.")] = 1.0,
    folds: Annotated[int, typer.Option(min=2, help="Folds of whole recordings to evaluate on.")] = 5,
    test_share: Annotated[
        float | None,
        typer.Option(min=0.01, max=0.99, help="Hold out this share once, such as 0.3, not folds."),
    ] = None,
    curve: Annotated[bool, typer.Option("--curve", help="Show reconstruction error against codes.")] = False,
    seed: Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")] = False,
) -> None:
    """Train and evaluate a classifier of structural state on a run's vibration, or apply a saved one."""
    from ..acquisition import InputError, open_run
    from ..analysis import classify as states

    run = open_run(run_path)
    shown: list[Table | str] = ["This run is simulated."] if run.simulated else []
    result: dict[str, Any] = {"simulated": run.simulated}
    if model:
        if (
            save
            or channel
            or window_s
            or codes
            or test_share
            or curve
            or features is Features.samples
            or scale != 1
        ):
            raise InputError("A saved model brings its own settings. Give --model without training options.")
        diagnoses = states.diagnose_run(run, states.StateClassifier.load(model))
        result["recordings"] = [asdict(diagnosis) for diagnosis in diagnoses]
        shown.append(_diagnosis_table(diagnoses))
    else:
        if save:
            _check_destination(save)
        data = states.read_training_set(run, channel or (), window_s, same_units=features is Features.samples)
        classifier = states.StateClassifier(
            features.value, n_components=codes, scale=scale, random_state=seed
        )
        tests = data.held_out(folds, test_share, seed)
        evaluation = states.evaluate(data, classifier, tests)
        result |= _evaluation_json(data, evaluation)
        shown += _evaluation_tables(data, evaluation, len(tests))
        if curve:
            rows = list(states.error_curve(data, classifier, tests[0], _CURVE_CODES))
            result["curve"] = [dict(zip(("codes", "training", "held_out"), row, strict=True)) for row in rows]
            shown.append(table := plain_table("Reconstruction error", ["Codes", "Training", "Held out"]))
            for count, *errors in rows:
                table.add_row(str(count), *(f"{error:.3f}" for error in errors))
        if save:
            data.fit(classifier).save(save)
            shown.append(
                f"Saved the model to {save}. Apply it with `loadstep classify OTHER.h5 --model {save}`."
            )
    show(*([json.dumps(result)] if as_json else shown))


def show(*items: "Table | str") -> None:
    """Prints text as it is, and tables at their full width: a squeezed number is a wrong one."""
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, width=_WIDEST_TABLE)
    for item in items:
        console.print(item, soft_wrap=isinstance(item, str))


def plain_table(title: str, headings: Sequence[str]) -> "Table":
    """Names on the left, numbers on the right."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Table

    table = Table(
        title=title, title_justify="left", box=SIMPLE_HEAD, min_width=len(title), collapse_padding=True
    )
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="right" if index else "left", overflow="fold")
    return table


def confusion_table(confusion: "Confusion", title: str) -> "Table":
    names = headings = confusion.states
    if len(names) > _NAMED_COLUMNS:
        headings = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{number}: {name}" for number, name in zip(headings, names, strict=True)]
    table = plain_table(f"{title} (a row is a true state)", ["", *headings, "Precision", "Recall"])
    for name, counts, *shares in zip(
        names, confusion.counts, confusion.precision, confusion.recall, strict=True
    ):
        table.add_row(name, *map(str, counts), *map(_percent, shares))
    return table


def _check_destination(path: Path) -> None:
    """A slip in the name must not overwrite a run or a plan."""
    from ..acquisition import InputError
    from ..analysis.classify import StateClassifier

    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it, or save the model elsewhere.")
    if path.exists():
        try:
            StateClassifier.load(path)
        except (InputError, OSError):
            raise InputError(f"{path} exists and is not a saved classifier. Choose another name.") from None


def _evaluation_tables(
    data: "TrainingSet", evaluation: "Evaluation", split_count: int
) -> list["Table | str"]:
    tested = evaluation.confusion.counts.sum()
    return [
        f"{len(data.windows)} windows ({data.layout}) from {data.groups.max() + 1} recordings. "
        f"{tested} were tested, in {f'{split_count} folds' if split_count > 1 else 'one split'}.\n",
        confusion_table(evaluation.confusion, "Autoencoder and SVM"),
        confusion_table(evaluation.linear, "Linear classifier"),
        f"Accuracy: {_percent(evaluation.confusion.accuracy)} with the autoencoder and SVM, "
        f"{_percent(evaluation.linear.accuracy)} with the linear classifier.",
        f"{evaluation.called_unknown} of the {tested} tested windows would have been called unknown.",
        *data.notes,
    ]


def _evaluation_json(data: "TrainingSet", evaluation: "Evaluation") -> dict[str, Any]:
    def scores(confusion: "Confusion") -> dict[str, Any]:
        shares = {name: getattr(confusion, name) for name in ("accuracy", "precision", "recall")}
        return shares | {"confusion": confusion.counts.tolist()}

    return {
        "states": data.states,
        "window": asdict(data.layout),
        **scores(evaluation.confusion),
        "linear": scores(evaluation.linear),
        "called_unknown": evaluation.called_unknown,
        "notes": data.notes,
    }


def _diagnosis_table(diagnoses: Sequence["Diagnosis"]) -> "Table":
    table = plain_table("State of each recording", ["Step", "Repeat"])
    table.add_column("Verdict")
    table.add_column("Windows")
    for each in diagnoses:
        counts = ", ".join(f"{verdict}: {count}" for verdict, count in each.windows.items())
        table.add_row(
            each.step, str(each.repeat), each.verdict, " - ".join(filter(None, [counts, each.reason]))
        )
    return table


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.2f} %"
