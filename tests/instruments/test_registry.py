from importlib.metadata import EntryPoint, EntryPoints

import pytest

from loadstep.instruments import HP4192A, Switch34970A, analyzer_class, daq_class, meter_class, switch_class
from loadstep.instruments.daq import NiDaq

LAB = """
from loadstep.instruments import Analyzer, Daq, Meter

class Scale(Meter):
    def __enter__(self): return self
    def __exit__(self, *_): pass
    def check_channels(channels): pass
    def read_inputs(self): return []

class Nameless(Analyzer): pass

class Unwritten(Daq): pass
"""


@pytest.fixture
def install(monkeypatch, tmp_path):
    (tmp_path / "outside_lab.py").write_text(LAB)
    monkeypatch.syspath_prepend(tmp_path)

    def register(group, target):
        installed = EntryPoints([EntryPoint("X1", target, f"loadstep.{group}")])
        monkeypatch.setattr("importlib.metadata.entry_points", installed.select)

    return register


def test_built_in_models_are_found_in_any_case():
    assert (analyzer_class("4192a"), switch_class("daq970a"), daq_class("9234")) == (
        HP4192A,
        Switch34970A,
        NiDaq,
    )


@pytest.mark.parametrize(
    ("find", "group", "target"),
    [
        (analyzer_class, "analyzers", "loadstep.instruments:HP4192A"),
        (switch_class, "switches", "loadstep.instruments:Switch34970A"),
        (daq_class, "daqs", "loadstep.instruments.daq:NiDaq"),
        (meter_class, "meters", "outside_lab:Scale"),
    ],
)
def test_each_kind_of_driver_is_found_by_entry_point(install, find, group, target):
    install(group, target)
    assert find("X1").__name__ == target.split(":")[1]
    with pytest.raises(ValueError, match=r"the known models are .*X1"):
        find("X2")


@pytest.mark.parametrize(
    ("find", "group", "target", "message"),
    [
        (analyzer_class, "analyzers", "no_such_package:Driver", "cannot be loaded"),
        (daq_class, "daqs", "outside_lab:Scale", "subclass of loadstep.instruments.Daq"),
        (analyzer_class, "analyzers", "outside_lab:Nameless", "must set model, frequency_range_hz"),
        (daq_class, "daqs", "outside_lab:Unwritten", "must define .*check_settings, record"),
    ],
)
def test_what_is_wrong_with_an_outside_driver_is_named(install, find, group, target, message):
    install(group, target)
    with pytest.raises(ValueError, match=message):
        find("X1")


@pytest.mark.parametrize("prologix", [False, True])
@pytest.mark.parametrize("model", ["4294A", "4192A"])
def test_a_driver_knows_a_simulator_from_hardware(rig, model, prologix):
    with rig(model, prologix=prologix).analyzer as analyzer:
        assert analyzer.is_simulated
    real = analyzer_class(model)("GPIB0::17::INSTR")
    real.identity = analyzer.identity.replace("SIMULATED", "MY43202956")
    assert not real.is_simulated
