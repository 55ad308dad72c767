"""`loadstep classify`: train, evaluate or apply the vibration state classifier."""

import json
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import RunPath, Seed
from .tables import text_table

if TYPE_CHECKING:
    from ..analysis.classify import Confusion, Diagnosis, HeldOutScores, TrainingSet

_CURVE_CODES = (5, 10, 25, 50, 75, 100)
# With more states than this, the columns of a confusion matrix are numbered.
_NAMED_COLUMNS = 4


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
    codes: Annotated[
        int | None, typer.Option(min=1, max=1000, help="[default: 25 or more; 100 for samples]")
    ] = None,
    scale: Annotated[float, typer.Option(min=0.01, max=1000, help="Inputs are scaled into ± this.")] = 1.0,
    folds: Annotated[
        int, typer.Option(min=2, help="Folds of whole sittings or recordings to evaluate on.")
    ] = 5,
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
    from ..analysis.classify import StateClassifier, diagnose_run, error_curve, evaluate, read_training_set

    run = open_run(run_path)
    sections = ["This run is simulated."] if run.simulated else []
    result: dict[str, Any] = {"simulated": run.simulated}
    if model:
        if any([save, channel, window_s, codes, test_share, curve, features is Features.samples, scale != 1]):
            raise InputError("A saved model brings its own settings. Give --model without training options.")
        diagnoses = diagnose_run(run, StateClassifier.load(model))
        result["recordings"] = [_diagnosis_json(diagnosis) for diagnosis in diagnoses]
        sections.append(_diagnosis_table(diagnoses))
    else:
        if save:
            _check_destination(save)
        data = read_training_set(run, channel or (), window_s, same_units=features is Features.samples)
        classifier = StateClassifier(features.value, n_components=codes, scale=scale, random_state=seed)
        tests = data.held_out(folds, test_share, seed)
        evaluation = evaluate(data, classifier, tests)
        result |= _evaluation_json(data, evaluation)
        sections += _evaluation_sections(data, evaluation, len(tests))
        if curve:
            errors = list(error_curve(data, classifier, tests[0], _CURVE_CODES))
            result["curve"] = [
                dict(zip(("codes", "training", "held_out"), row, strict=True)) for row in errors
            ]
            rows = [(count, f"{training:.3f}", f"{held_out:.3f}") for count, training, held_out in errors]
            sections.append(text_table("Reconstruction error", ("Codes", "Training", "Held out"), rows))
        if save:
            linear = features is Features.spectrum and evaluation.linear_wins
            data.fit(classifier.set_params(linear=linear)).save(save)
            sections.append(
                f"Saved the model to {save}. Apply it with `loadstep classify OTHER.h5 --model {save}`."
                + (" It answers with the linear classifier, which scored higher." if linear else "")
            )
    typer.echo(json.dumps(result) if as_json else "\n\n".join(sections))


def confusion_table(confusion: "Confusion", title: str) -> str:
    names = headings = confusion.states
    if len(names) > _NAMED_COLUMNS:
        headings = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{number}: {name}" for number, name in zip(headings, names, strict=True)]
    rows = [
        (name, *counts, *map(_percent, shares))
        for name, counts, *shares in zip(
            names, confusion.counts, confusion.precision, confusion.recall, strict=True
        )
    ]
    return text_table(f"{title} (a row is a true state)", ["", *headings, "Precision", "Recall"], rows)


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


def _evaluation_sections(data: "TrainingSet", evaluation: "HeldOutScores", split_count: int) -> list[str]:
    tested = evaluation.confusion.counts.sum()
    splits = f"{split_count} folds" if split_count > 1 else "one split"
    return [
        f"{len(data.windows)} windows ({data.layout}) from {data.recording_count} recordings. "
        f"{tested} were tested, in {splits}, holding out {' or '.join(dict.fromkeys(data.held_out_by))}.",
        confusion_table(evaluation.confusion, "Autoencoder and SVM"),
        confusion_table(evaluation.linear, "Linear classifier"),
        f"Accuracy: {_percent(evaluation.confusion.accuracy)} with the autoencoder and SVM, "
        f"{_percent(evaluation.linear.accuracy)} with the linear classifier.\n"
        f"{evaluation.called_unknown} of the {tested} tested windows would have been called unknown.",
        *data.notes,
    ]


def _evaluation_json(data: "TrainingSet", evaluation: "HeldOutScores") -> dict[str, Any]:
    def scores(confusion: "Confusion") -> dict[str, Any]:
        shares = {name: getattr(confusion, name) for name in ("accuracy", "precision", "recall")}
        return shares | {"confusion": confusion.counts.tolist()}

    return {
        "states": data.states,
        "held_out_by": data.held_out_by,
        "window": {
            name: getattr(data.layout, name) for name in ("channels", "units", "sample_rate_hz", "length")
        },
        **scores(evaluation.confusion),
        "linear": scores(evaluation.linear),
        "called_unknown": evaluation.called_unknown,
        "notes": data.notes,
    }


def _diagnosis_json(diagnosis: "Diagnosis") -> dict[str, Any]:
    return {name: getattr(diagnosis, name) for name in ("step", "repeat", "verdict", "windows", "reason")}


def _diagnosis_table(diagnoses: Sequence["Diagnosis"]) -> str:
    from ..acquisition import ordinal

    rows = []
    for each in diagnoses:
        counts = ", ".join(f"{verdict}: {count}" for verdict, count in each.windows.items())
        windows = " - ".join(filter(None, [counts, each.reason]))
        rows.append((each.step, ordinal(each.repeat), each.verdict, windows))
    headings = ("Step", "Recording", "Verdict", "Windows")
    return text_table("State of each recording", headings, rows, left=(0, 2, 3))


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.2f} %"
