from contextlib import nullcontext

import pytest

from loadstep.instruments import INSTANT, InstrumentError, Switch34970A, Timing, switch_class


@pytest.mark.parametrize("prologix", [False, True])
@pytest.mark.parametrize("failure", [None, KeyboardInterrupt, InstrumentError])
def test_everything_is_open_on_entry_and_on_exit(rig, prologix, failure):
    rig = rig(prologix=prologix)
    rig.bench.close_channel(102)
    rig.bench.close_channel(120)  # Not one of the driver's channels, but on the same common.
    with pytest.raises(failure) if failure else nullcontext(), rig.switch:
        assert rig.bench.closed_channels == set()
        rig.switch.select(103)
        rig.switch.select(105)
        assert rig.bench.closed_channels == {105}
        rig.bench.inject("dropped_connection", target="switch")
        if failure:
            raise failure
    assert rig.bench.closed_channels == set()


def test_ctrl_c_while_waiting_on_a_shared_adapter_still_opens_the_switch(rig, monkeypatch):
    rig = rig(timing=Timing(reply_s=1, pace=0), prologix=True, realtime=True)
    read_line = rig.analyzer.link.read_line

    def interrupt_the_sweep(busy_s=0):
        if busy_s > 1:
            raise KeyboardInterrupt
        return read_line(busy_s)

    monkeypatch.setattr(rig.analyzer.link, "read_line", interrupt_the_sweep)
    with pytest.raises(KeyboardInterrupt), rig.switch, rig.analyzer:
        rig.switch.select(101)
        rig.analyzer.sweep(range(10_000, 20_000, 20), precision=5)
    assert rig.bench.closed_channels == set()
    with rig.switch, rig.analyzer:
        rig.switch.select(102)
        assert rig.analyzer.spot(5e4) == pytest.approx(rig.beam.impedance_ohm(1, 5e4)[0])


def test_the_operator_is_told_when_the_switch_cannot_be_opened(rig):
    rig = rig()
    with (
        pytest.raises(InstrumentError, match=r"may still be closed.*Before that: the first cause"),
        rig.switch,
    ):
        rig.switch.select(101)
        rig.bench.close()
        raise InstrumentError("the first cause")


def test_a_relay_changed_during_a_sweep_is_noticed(rig):
    rig = rig()
    rig.switch.select(101)
    rig.bench.close_channel(117)
    with pytest.raises(InstrumentError, match=r"\[101, 117\] instead of \[101\]"):
        rig.switch.confirm(101)


def test_channels_may_span_cards_and_other_cards_are_left_alone(rig):
    bench = rig(channels={101: 0, 205: 1, 301: 2}).bench
    bench.close_channel(301)
    with switch_class("34972A")(bench.switch_resource, channels=[101, 205], timing=INSTANT) as switch:
        switch.select(101)
        switch.select(205)
        assert bench.closed_channels == {205, 301}


def test_an_empty_slot_is_named(rig):
    with pytest.raises(InstrumentError, match="slot 2 is empty"):
        Switch34970A(rig().bench.switch_resource, channels=[201], timing=INSTANT).open_all()


@pytest.mark.parametrize("channel", [100, 121, 401, 1, "101);*RST"])
def test_an_impossible_channel_is_refused(channel):
    with pytest.raises(ValueError, match="such as 101"):
        Switch34970A.check_channels([channel])


def test_relays_are_left_to_settle_unless_told_otherwise(rig, monkeypatch):
    rig, sleeps_s = rig(), []
    monkeypatch.setattr("time.sleep", sleeps_s.append)
    rig.switch.select(101)
    assert sleeps_s == []
    with Switch34970A(rig.bench.switch_resource, channels=[101]) as switch:
        sleeps_s.clear()
        switch.select(101)
        assert sleeps_s == [0.1]


@pytest.mark.parametrize("prologix", [False, True])
def test_a_scan_on_another_card_goes_on(rig, prologix):
    rig = rig(prologix=prologix, channels={101: 0, 201: 1})
    mainframe = rig.bench._devices["switch"]
    mainframe.execute("ROUT:SCAN (@205:208);:INIT")
    with rig.switch:
        rig.switch.select(101)
        assert rig.bench.closed_channels == {101}
    assert mainframe.is_scanning


def test_a_scan_list_on_the_patches_card_is_named(rig):
    rig = rig(channels={101: 0, 201: 1})
    rig.bench._devices["switch"].execute("ROUT:SCAN (@119,205)")
    with pytest.raises(InstrumentError, match="channel 119 is in its scan list"):
        rig.switch.select(101)
    assert rig.bench.closed_channels == set()


def test_the_driver_waits_until_the_relays_have_moved(rig):
    rig = rig(realtime=True)
    rig.switch.select(101)
    assert rig.switch.link.query("ROUT:DONE?") == "+1"


@pytest.mark.parametrize(("card", "series_ohm"), [("34901A", 0), ("34902A", 200)])
def test_a_card_that_adds_resistance_is_named(rig, card, series_ohm):
    rig = rig(card=card, short_channel=111)
    rig.switch.select(111)
    assert rig.analyzer.spot(1e4) == pytest.approx(series_ohm, abs=1e-6)
    assert [card in warning for warning in rig.switch.warnings] == [True] * bool(series_ohm)


def test_the_upper_channels_need_their_common_joined(rig):
    rig = rig(channels={110: 0, 111: 1}, joined_commons=False)
    rig.switch.select(110)
    assert abs(rig.analyzer.spot(1e4)) < 1e4
    rig.switch.select(111)
    assert abs(rig.analyzer.spot(1e4)) > 1e9
