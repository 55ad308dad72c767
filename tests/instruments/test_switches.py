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
