"""Finding a driver by the model's name, built in or installed by another package."""

from collections.abc import Iterable
from typing import ClassVar, TypeVar, get_origin, get_type_hints

from .analyzers import HP4192A, Agilent4294A, Analyzer, KeysightE4990A
from .instrument import Instrument
from .switches import Switch, Switch34970A

_Driver = TypeVar("_Driver", bound=Instrument)


def analyzer_class(model: str) -> type[Analyzer]:
    built_in = {driver.model: driver for driver in (Agilent4294A, HP4192A, KeysightE4990A)}
    return _find(model, built_in.items(), "loadstep.analyzers", Analyzer)


def switch_class(model: str) -> type[Switch]:
    return _find(
        model, [(name, Switch34970A) for name in Switch34970A.mainframes], "loadstep.switches", Switch
    )


def _find(
    model: str, built_in: Iterable[tuple[str, type[_Driver]]], group: str, base: type[_Driver]
) -> type[_Driver]:
    drivers = dict(built_in)
    if model.upper() in drivers:
        return drivers[model.upper()]
    # Imported here: the search through installed packages is slow, and most labs never need it.
    from importlib.metadata import entry_points

    installed = entry_points(group=group)
    if model not in installed.names:
        known = ", ".join([*drivers, *sorted(installed.names)])
        raise ValueError(f"there is no driver for {model!r}; the known models are {known}")
    try:
        driver = installed[model].load()
    except (ImportError, AttributeError) as error:
        raise ValueError(
            f"the driver for {model!r} cannot be loaded ({error}); check its package and entry point"
        ) from error
    if not (isinstance(driver, type) and issubclass(driver, base)):
        raise ValueError(
            f"the driver for {model!r} must be a subclass of loadstep.instruments.{base.__name__}"
        )
    if missing := [name for name in _class_settings(base) if not hasattr(driver, name)]:
        raise ValueError(f"the driver for {model!r} must set {', '.join(missing)}")
    return driver


def _class_settings(base: type) -> list[str]:
    return [name for name, hint in get_type_hints(base).items() if get_origin(hint) is ClassVar]
