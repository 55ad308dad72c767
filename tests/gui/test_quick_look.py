import numpy as np

from loadstep.acquisition import Status, extend_run
from loadstep.acquisition.running.link import LinkHost
from loadstep.acquisition.storage import open_writer
from loadstep.gui.control.forms import ChoiceDialog
from loadstep.gui.views.spectra import SweepPanel
from loadstep.sim import FrpBeam

from .conftest import FREQUENCY_HZ


def test_a_quick_look_is_drawn_as_its_own_points(tmp_path, open_window, wait, save_step, no_fitting):
    marks = np.arange(FREQUENCY_HZ.size) % 10 == 0
    z = FrpBeam(seed=1).measure(2, FREQUENCY_HZ[marks], 0, 20, np.random.default_rng(0))
    with extend_run(tmp_path / "run.h5") as writer:
        save_step(writer, "baseline", 0, repeats=3, sensors="3")
        writer.begin_step("look")
        values = {"resistance_ohm": z.real, "reactance_ohm": z.imag}
        writer.add_sweep("3", "look", 0, FREQUENCY_HZ, values, is_measured=marks)
    window = open_window(tmp_path / "run.h5")
    wait(lambda: window.dashboard.frame)
    panels = window.findChildren(SweepPanel)
    wait(lambda: any(panel.pairs and panel.pairs[0].sweep.step == "look" for panel in panels))
    pair = next(panel.pairs[0] for panel in panels if panel.pairs)
    assert (pair.curve.is_whole, pair.baseline.is_whole) == (False, True)
    assert np.array_equal(np.isfinite(pair.curve.values), marks)


def test_the_second_pass_can_be_left_by_a_button_that_stays_on_the_screen(
    tmp_path, open_window, wait, save_step, no_fitting
):
    with open_writer(tmp_path / "run.h5", simulated=True) as writer:
        save_step(writer, "baseline", 0, repeats=3, sensors="3")
        host = LinkHost(writer.run.path)
        host.publish(Status("measuring", "baseline", can_go_on=True))
        window = open_window(tmp_path / "run.h5")
        wait(lambda: window.dashboard.frame and window.console.go_on.isVisible())
        window.dashboard.activity.setText("Reached 1250.5 kN · 21.5 °C · Live · fitting the maps " * 3)
        assert window.dashboard.layout().totalMinimumSize().width() <= 1366
        window.console.go_on.click()
        window.findChild(ChoiceDialog).go.click()
        assert [request.action for request in host.requests()] == ["go_on"]
