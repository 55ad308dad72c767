"""Finding a driver by the model's name, built in or installed by another package."""

from collections.abc import Mapping
from typing import ClassVar, TypeVar, get_origin, get_type_hints

from .analyzers import HP4192A, Agilent4294A, KeysightE4990A
from .daq import NiDaq
from .daq.modules import MODULES
from .instrument import Driver
from .meters import Meter34970A, NiMeter
from .protocols import Analyzer, Daq, Meter, Switch
from .switches import Switch34970A

_Kind = TypeVar("_Kind", bound=Driver)


def analyzer_class(model: str) -> type[Analyzer]:
    """The driver of an analyzer's `model`: built in, or from the entry points `loadstep.analyzers`."""
    built_in = {driver.model: driver for driver in (Agilent4294A, HP4192A, KeysightE4990A)}
    return _find(model, built_in, "loadstep.analyzers", Analyzer)


def switch_class(model: str) -> type[Switch]:
    """The driver of a switch's `model`: built in, or from the entry points `loadstep.switches`."""
    return _find(model, dict.fromkeys(Switch34970A.mainframes, Switch34970A), "loadstep.switches", Switch)


def daq_class(module: str) -> type[Daq]:
    """The driver of a DAQ's `module`: built in, or from the entry points `loadstep.daqs`."""
    return _find(module, dict.fromkeys(MODULES, NiDaq), "loadstep.daqs", Daq)


def meter_class(model: str) -> type[Meter]:
    """The driver of a meter's `model`: built in, or from the entry points `loadstep.meters`."""
    built_in: dict[str, type[Meter]] = {**dict.fromkeys(Switch34970A.mainframes, Meter34970A), "NI": NiMeter}
    return _find(model, built_in, "loadstep.meters", Meter)


def _find(model: str, drivers: Mapping[str, type[_Kind]], group: str, base: type[_Kind]) -> type[_Kind]:
    if model.upper() in drivers:
        return drivers[model.upper()]
    # Imported here: the search through installed packages is slow, and most labs never need it.
    from importlib.metadata import entry_points

    installed = entry_points(group=group)
    if model not in installed.names:
        known = ", ".join([*drivers, *sorted(installed.names)]) or "none"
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
    if unwritten := sorted(driver.__abstractmethods__):
        raise ValueError(f"the driver for {model!r} must define {', '.join(unwritten)}")
    return driver


def _class_settings(base: type) -> list[str]:
    return [name for name, hint in get_type_hints(base).items() if get_origin(hint) is ClassVar]
