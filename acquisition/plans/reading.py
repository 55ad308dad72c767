"""Reads a plan, and names each mistake in it with its key."""

import difflib
import re
import reprlib
import tomllib
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...instruments import analyzer_class, daq_class, switch_class
from ...instruments.daq import Accelerometer, Hammer
from ..errors import InputError
from ..exchange.text import read_text
from .keys import Section
from .mistakes import Mistake, PlanError
from .model import Plan

MAX_PLAN_BYTES = 2_000_000
_TOML_HINT = r"Text takes straight quotes, numbers a decimal point, Windows paths single quotes: 'D:\backup'."
_TOO_DEEP = "its brackets or keys are nested too deeply for a plan."
_SPACE_HINT = "This line has a no-break space, as pasted text often does. Type its spaces again."


def load_plan(path: str | PathLike[str]) -> Plan:
    """Reads and checks the plan at `path`. Raises an InputError that names the keys to correct."""
    return parse_plan(read_plan_text(Path(path)), str(path))


def read_plan_text(path: Path) -> str:
    """The text of the plan at `path`, unchecked. A missing or huge file is an InputError."""
    if not path.is_file():
        raise InputError(f"There is no plan at {path}. `loadstep init {path.name}` writes one.")
    if path.stat().st_size > MAX_PLAN_BYTES:
        raise InputError(
            f"{path} is larger than a plan may be ({MAX_PLAN_BYTES // 10**6} MB). Is it the right file?"
        )
    return read_text(path)


def parse_plan(text: str, origin: str = "the plan") -> Plan:
    """Checks the TOML `text`. A PlanError names its `origin` and the keys to correct."""
    values = parse_toml(text, origin)
    try:
        plan = Plan.model_validate(values)
    except ValidationError as error:
        raise _to_correct(origin, [_describe(mistake) for mistake in error.errors()[:20]]) from None
    except RecursionError:
        raise _unreadable(origin, _TOO_DEEP) from None
    check_against_instruments(plan, origin)
    return plan


def parse_toml(text: str, origin: str = "the plan") -> dict[str, Any]:
    lines = text.splitlines()
    try:
        return tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        number = int(found[1]) if found else len(lines)
        line = lines[number - 1]
        hint = _SPACE_HINT if "\N{NO-BREAK SPACE}" in line else _TOML_HINT
        raise _unreadable(origin, f"{error}:\n  {line.strip()[:200]}\n{hint}", number) from None
    except RecursionError:
        raise _unreadable(origin, _TOO_DEEP) from None
    except ValueError:
        # Python refuses to read an integer of thousands of digits.
        raise _unreadable(origin, "it has a number with far too many digits.") from None


def _unreadable(origin: str, text: str, line: int | None = None) -> PlanError:
    return PlanError(f"{origin}: {text}", [Mistake((), text, text, line)])


def _to_correct(origin: str, mistakes: list[str]) -> PlanError:
    message = "\n  ".join([f"Please correct {origin}:", *mistakes])
    return PlanError(message, [Mistake.from_sentence(mistake) for mistake in mistakes])


def accelerometers_of(plan: Plan) -> list[Accelerometer]:
    """The accelerometers of the `plan`, as a DAQ's driver takes them."""
    return [Accelerometer(a.name, a.channel, a.sensitivity_mv_per_g, a.gain) for a in plan.accelerometers]


def hammer_of(plan: Plan) -> Hammer | None:
    """The hammer of the `plan`, if it has one, as a DAQ's driver takes it."""
    hammer = plan.hammer
    return hammer and Hammer(hammer.channel, hammer.sensitivity_mv_per_n, hammer.trigger_n, hammer.gain)


def _describe(mistake: Any) -> str:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in mistake["loc"]).lstrip(
        "."
    )
    match mistake["type"]:
        case "extra_forbidden":
            near = difflib.get_close_matches(mistake["loc"][-1], _keys_below(Section), n=1)
            if near == [mistake["loc"][-1]]:
                return f"{key}: belongs to another section. Check the [heading] above it"
            return f"{key}: is not a known key" + (f". Did you mean {near[0]}?" if near else "")
        case "missing":
            return f"{key}: is missing"
        case "value_error":
            return f"{key}: {mistake['ctx']['error']}".removeprefix(": ")
        case _:
            return f"{key}: {mistake['msg'].removeprefix('Input ')}, not {_shown(mistake['input'])}"


def _shown(value: Any) -> str:
    return reprlib.repr(value) if isinstance(value, list | dict) else repr(str(value)[:60])


def _keys_below(section: type[Section]) -> set[str]:
    return set(section.model_fields).union(*map(_keys_below, section.__subclasses__()))


def check_against_instruments(plan: Plan, origin: str) -> None:
    """Raises a PlanError, which names `origin`, if the drivers cannot do what the `plan` asks. No I/O."""
    mistakes = []

    def attempt(key: str, check: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return check(*arguments)
        except ValueError as error:
            mistakes.append(f"{key}: {error}")

    if (
        plan.analyzer
        and plan.sweep
        and (analyzer := attempt("analyzer.model", analyzer_class, plan.analyzer.model))
    ):
        attempt(
            "sweep", analyzer.check_sweep, plan.sweep.frequency_hz, plan.sweep.level_v, plan.sweep.precision
        )
    if plan.switch and (switch := attempt("switch.model", switch_class, plan.switch.model)):
        attempt("sensors.channel", switch.check_channels, plan.switch_channels)
    if plan.daq and (daq := attempt("daq.module", daq_class, plan.daq.module)):
        attempt("daq", daq.check_settings, plan.daq.module, accelerometers_of(plan), plan.daq.sample_rate_hz)
        if hammer := hammer_of(plan):
            attempt("hammer", daq.check_hammer, plan.daq.module, accelerometers_of(plan), hammer)
    if mistakes:
        raise _to_correct(origin, mistakes)
