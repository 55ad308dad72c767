"""The detector on made-up structures, through real run files and the judge."""

import numpy as np
import pytest
from scipy.signal import lfilter

from loadstep.acquisition import InputError, extend_run, open_run
from loadstep.analysis import Judge
from loadstep.analysis.archive import from_bytes, to_bytes
from loadstep.analysis.study import vibration_of
from loadstep.analysis.verdicts.decide import decide
from loadstep.analysis.verdicts.vibration import RecordingDetector, reading
from loadstep.analysis.verdicts.vibration.settings import RecordingSettings
from loadstep.analysis.vibration import VibrationStudy, gather_vibration, with_latent_drift
from loadstep.sim.vibration import ShearFrame, SlenderBeam, record_g

FLOORS = tuple("ABCDEFGH")


def judged(run):
    verdicts = Judge().update(run)
    last = {verdict.step: verdict.evidence for verdict in verdicts.recordings.values()}
    return {name: step.status for name, step in verdicts.steps.items()}, last, verdicts


def weigh(run, detector):
    by_step = ([each for each in run.recordings if each.step == step.name] for step in run.steps)
    return [evidence for recordings in by_step for evidence in detector.weigh(run, recordings)]


def baseline(shake, count=3, options=None, **how):
    return [("base", shake(**how), options or {}) for _ in range(count)]


@pytest.fixture
def sway():
    rng = np.random.default_rng(0)

    def record(model, state=None, day=0):
        rate_hz, duration_s = (64, 60) if isinstance(model, ShearFrame) else (256, 30)
        samples = record_g(model, model.modes(0, state, day), duration_s, rate_hz, rng)
        return samples, {"channels": FLOORS, "rate_hz": rate_hz}

    return record


@pytest.mark.parametrize("blow", [False, True])
def test_damage_is_a_change_and_the_level_of_excitation_is_not(shake, record_run, blow):
    run = record_run(
        *baseline(shake, blow=blow),
        *[(f"x{level}", shake(level=level, blow=blow)) for level in (0.3, 10)],
        ("cracked", shake(0.03, blow=blow)),
        ("broken", shake(0.3, blow=blow)),
        ("mended", shake(blow=blow)),
    )
    statuses, last, verdicts = judged(run)
    assert [*statuses.values()] == ["baseline", "unchanged", "unchanged", "changed", "changed", "unchanged"]
    assert last["cracked"].change_percent.low < 3 < last["cracked"].change_percent.high
    assert "fell by" in last["cracked"].cause
    assert 1.5 < last["x10"].smallest_change_percent < 2.5
    assert verdicts.steps["broken"].trend == "jumped"

    study = with_latent_drift(vibration_of(verdicts))
    assert [mode.baseline_hz for mode in study.modes] == pytest.approx([14, 55, 128], rel=0.01)
    for mode in study.modes:
        assert mode.change_percent[-3:] == pytest.approx([-3, -30, 0], abs=1)
    cracked, broken, mended = study.recordings[-3:]
    assert mended.drift_db < cracked.drift_db < broken.drift_db
    assert np.linalg.norm(mended.latent) < np.linalg.norm(broken.latent) < 1.1 * broken.drift_db
    assert from_bytes(to_bytes(study)).modes == study.modes


def test_a_short_baseline_confirms_nothing(shake, record_run):
    run = record_run(*baseline(shake, 2), ("same", shake()), ("broken", shake(0.2)))
    assert [*judged(run)[0].values()] == ["baseline", "partial", "unconfirmed"]


def test_a_rise_of_damping_alone_is_a_change(shake, record_run):
    statuses, last, _ = judged(record_run(*baseline(shake, damping=0.004), ("loose", shake(damping=0.04))))
    assert (statuses["loose"], "damping rose" in last["loose"].cause) == ("changed", True)


@pytest.mark.parametrize(("fall", "damping"), [(0.03, 0.01), (0.04, 0.03), (0.113, 0.01)])
def test_one_mode_s_fall_is_measured(shake, record_run, fall, damping):
    rng = np.random.default_rng(0)

    def with_mode(frequency_hz):
        angle = 2 * np.pi * frequency_hz / 512
        radius = np.exp(-damping * angle)
        ringing = lfilter([0.15], [1, -2 * radius * np.cos(angle), radius**2], rng.normal(size=8192))
        return shake() + np.outer([1, 0.4], ringing)

    run = record_run(*[("base", with_mode(90)) for _ in range(3)], ("later", with_mode(90 * (1 - fall))))
    statuses, _, verdicts = judged(run)
    assert statuses["later"] == "changed"
    shifts = [mode.change_percent[-1] for mode in vibration_of(verdicts).modes]
    assert shifts == pytest.approx([0, 0, -100 * fall, 0], abs=1)


def test_a_strong_mode_s_loss_is_a_change(shake, record_run):
    angle, rng = 2 * np.pi * 90 / 512, np.random.default_rng(0)
    ringing = [lfilter([0.1], [1, -1.98 * np.cos(angle), 0.99**2], rng.normal(size=8192)) for _ in range(3)]
    run = record_run(*[("base", shake() + extra) for extra in ringing], ("later", shake()))
    statuses, last, verdicts = judged(run)
    assert (statuses["later"], "Hz is gone" in last["later"].cause) == ("changed", True)
    lost = vibration_of(verdicts).modes[2]
    assert (lost.frequency_hz[1], lost.damping_percent[1], lost.shapes[1]) == (None, None, None)


@pytest.mark.parametrize(
    ("temperature_c", "softening", "status"),
    [(45, 0.012, "unchanged"), (45, 0.03, "unconfirmed"), (70, 0.03, "changed"), (0, 0.03, "changed")],
)
def test_a_temperature_casts_doubt_but_hides_nothing(shake, record_run, temperature_c, softening, status):
    later = ("later", shake(softening), {"temperature_c": temperature_c})
    statuses, last, _ = judged(record_run(*baseline(shake, options={"temperature_c": 20}), later))
    assert statuses["later"] == status
    assert bool(last["later"].notes) == (temperature_c == 70)


def test_the_baseline_teaches_how_far_weather_moves_the_modes(shake, record_run):
    days = [("base", shake(softening)) for softening in (-0.02, 0.015, -0.01, 0.02, 0, -0.005)]
    statuses, *_ = judged(record_run(*days, ("hot", shake(0.03)), ("cracked", shake(0.1))))
    assert (statuses["hot"], statuses["cracked"]) == ("unchanged", "changed")


def test_slow_damage_teaches_nothing_and_is_called_growing(shake, record_run):
    steps = [(f"s{index}", shake(0.003 * index)) for index in range(1, 13)]
    statuses, _, verdicts = judged(record_run(*baseline(shake), *steps))
    assert [statuses[f"s{index}"] for index in (1, 2, 3, 10, 11, 12)] == ["unchanged"] * 3 + ["changed"] * 3
    assert verdicts.steps["s12"].trend == "growing"


@pytest.mark.parametrize(
    ("model", "between"),
    [
        (ShearFrame(1, softer_element=2), ("B", "C")),
        (ShearFrame(2, softer_element=7), ("G", "H")),
        (ShearFrame(3, softer_element=0), None),
        (SlenderBeam(4, softer_element=2), ("B", "C")),
        (SlenderBeam(5, softer_element=6), ("F", "G")),
        (SlenderBeam(6, softer_element=3, is_cantilever=True), ("C", "D")),
    ],
)
def test_a_softer_element_is_placed(sway, record_run, model, between):
    sound = [("base", *sway(model)) for _ in range(3)] + [("sound", *sway(model, day=1))]
    statuses, last, _ = judged(record_run(*sound, *[("softer", *sway(model, "softer", 2)) for _ in range(2)]))
    assert (statuses["sound"], last["sound"].between) == ("unchanged", None)
    assert (statuses["softer"], last["softer"].between) == ("changed", between)
    assert any("beyond A" in note for note in last["softer"].notes) == (between is None)


def test_two_sensors_a_floor_count_as_one(sway, record_run):
    model = ShearFrame(1, positions_m=np.repeat(ShearFrame.positions_m, 2).tolist(), softer_element=3)
    options = {"channels": [floor + side for floor in FLOORS for side in "ab"], "rate_hz": 64}
    steps = [(state, sway(model, state)[0], options) for state in ["sound"] * 3 + ["softer"]]
    assert judged(record_run(*steps))[1]["softer"].between == ("Cb", "Da")


def test_a_change_all_over_has_no_place(sway, record_run):
    model = SlenderBeam(1)
    samples, options = sway(model)
    slower = ("aged", samples, options | {"rate_hz": 0.95 * options["rate_hz"]})
    statuses, last, _ = judged(record_run(*[("base", *sway(model)) for _ in range(3)], slower))
    assert (statuses["aged"], last["aged"].between) == ("changed", None)


@pytest.mark.parametrize(
    ("placed", "between"),
    [
        (lambda at_m: at_m, ("D", "E")),
        (lambda at_m: (1, 0, at_m), ("D", "E")),
        (lambda at_m: (at_m, 4 * (at_m % 6)), None),
    ],
    ids=["line", "column", "grid"],
)
def test_positions_order_the_neighbours(sway, tmp_path, placed, between):
    model, order = ShearFrame(1, softer_element=4), [5, 0, 3, 7, 1, 6, 2, 4]
    with extend_run(tmp_path / "run.h5", title="test") as writer:
        for name, position_m in zip(FLOORS, model.positions_m, strict=True):
            writer.describe_sensor(name, placed(position_m), accelerometer=True)
        for step, state, count in (("base", None, 3), ("softer", "softer", 1)):
            writer.begin_step(step)
            for repeat in range(count):
                with writer.recording(step, repeat, [FLOORS[row] for row in order], ["g"] * 8, 64) as record:
                    record.add(sway(model, state)[0][order])
    _, last, _ = judged(open_run(tmp_path / "run.h5"))
    assert (last["softer"].score > 1, last["softer"].between) == (True, between)


def test_a_faulty_channel_is_named_and_is_no_damage(sway, record_run):
    model, rng = ShearFrame(1), np.random.default_rng(1)
    faults = {
        "constant": (lambda row: 0 * row + 1, "dead"),
        "unplugged": (lambda row: 1e-3 * row.std() * rng.normal(size=row.size), "dead"),
        "hiss": (lambda row: row + row.std() * rng.normal(size=row.size), "noisy"),
        "unstuck": (lambda row: lfilter([0.1], [1, -0.9], row), "loose"),
        "railed": (lambda row: row.clip(-row.std(), row.std()), "clipped"),
        "absent": (lambda row: row * np.nan, "missing"),
        "miscalibrated": (lambda row: 1.2 * row, "sound"),
        "turned": (lambda row: -row, "loose"),
    }
    steps = []
    for step, (spoil, _) in faults.items():
        samples, options = sway(model)
        samples[3] = spoil(samples[3])
        steps.append((step, samples, options))
    statuses, last, _ = judged(record_run(*[("base", *sway(model)) for _ in range(3)], *steps))
    for step, (_, state) in faults.items():
        assert [channel.state for channel in last[step].details.channels] == [
            *["sound"] * 3,
            state,
            *["sound"] * 4,
        ]
        assert statuses[step] == ("unchanged" if state == "sound" else "partial"), step
        assert ("D" in last[step].sensors) == (state == "sound")
        assert [spot.split()[1] for spot in last[step].blind_spots] == ["D"] * (state != "sound")


def test_a_dead_channel_hides_no_damage_and_a_spoilt_baseline_recording_is_left_out(shake, record_run):
    spoilt, cracked = shake(), shake(0.05)
    spoilt[1] = cracked[1] = 0
    statuses, last, verdicts = judged(
        record_run(("base", spoilt), *baseline(shake), ("same", shake()), ("cracked", cracked))
    )
    assert (statuses["same"], statuses["cracked"], last["cracked"].sensors) == (
        "unchanged",
        "changed",
        ("a",),
    )
    assert "b is dead" in next(iter(verdicts.recordings.values())).evidence.flaw
    assert vibration_of(verdicts).modes[0].shapes[-1] == (1, None)


def test_what_cannot_be_judged_gets_no_verdict(shake, record_run):
    gappy = shake()
    gappy[:, 1000:2500] = np.nan
    run = record_run(
        *baseline(shake),
        ("gaps", gappy),
        ("clipped", shake().clip(-0.5, 0.5), {"clipped": "ab"}),
        ("quiet", shake(level=0)),
        ("short", shake(seconds=0.1)),
        ("single", shake()[:, :1]),
    )
    statuses, last, _ = judged(run)
    assert [*statuses.values()][1:] == ["unchanged", "partial", "no_verdict", "no_verdict", "no_verdict"]
    assert ("only noise" in last["quiet"].flaw, "too short" in last["short"].flaw) == (True, True)


def test_a_baseline_of_noise_judges_nothing(shake, record_run):
    statuses, last, _ = judged(record_run(*baseline(shake, level=0), ("later", shake())))
    assert (statuses["later"], "no usable recording" in last["later"].flaw) == ("no_verdict", True)


def test_other_rates_lengths_and_channels(shake, record_run):
    run = record_run(
        *baseline(shake, 2),
        ("base", shake(rate_hz=1024, seconds=5), {"rate_hz": 1024.0}),
        ("base", shake(seconds=1), {"rate_hz": 0.5}),
        ("fewer", shake()[:1], {"channels": ("a",)}),
        ("faster", shake(rate_hz=2048, seconds=2), {"rate_hz": 2048.0}),
        ("longer", shake(seconds=90)),
        ("slower", lfilter(np.hanning(15), 1, shake())[:, ::2], {"rate_hz": 256.0}),
    )
    statuses, last, _ = judged(run)
    assert "shares too little" in last["base"].flaw
    assert [decide(last[step]) for step in ("fewer", "faster", "longer")] == ["unchanged"] * 3
    assert (statuses["slower"], "sample rate" in last["slower"].blind_spots[0]) == ("partial", True)


def test_a_later_accelerometer_gets_its_own_baseline_and_a_force_none(shake, tmp_path):
    with extend_run(tmp_path / "run.h5", title="test") as writer:
        for step, count, softening in (("base", 3, 0), ("more", 3, 0), ("cracked", 1, 0.15)):
            writer.begin_step(step)
            names, units = ["a", "force", "b"][: 2 + (step != "base")], ["g", "N", "g"]
            for repeat in range(count):
                with writer.recording(step, repeat, names, units[: len(names)], 512) as record:
                    record.add(shake(softening)[[0, 0, 1]][: len(names)])
    first, second = weigh(open_run(tmp_path / "run.h5"), RecordingDetector())[-2:]
    assert [(e.sensors, e.baseline_step) for e in (first, second)] == [(("a",), "base"), (("b",), "more")]
    assert min(first.confirmed_score, second.confirmed_score) > 1


def test_live_evidence_is_the_replay_s_and_each_recording_is_read_once(shake, record_run, monkeypatch):
    run = record_run(*baseline(shake), *[(step, shake(0.02)) for step in ("one", "one", "one", "two", "two")])
    replay, reads = weigh(run, RecordingDetector()), []
    monkeypatch.setattr(run, "samples", lambda *args, read=run.samples: reads.append(args) or read(*args))
    detector, live = RecordingDetector(), {}
    for count, newest in enumerate(run.recordings, 1):
        so_far = [each for each in run.recordings[:count] if each.step == newest.step]
        live |= {evidence.sequence: evidence for evidence in detector.weigh(run, so_far)}
    assert to_bytes([*live.values()]) == to_bytes(replay)
    assert len(reads) == len(run.recordings)
    assert detector.hindsight() == {each.sequence: each.change_percent for each in replay[3:]}


def test_only_so_much_of_a_long_recording_is_read(shake, record_run, monkeypatch):
    monkeypatch.setattr(reading, "SETTINGS", RecordingSettings(values_read=8192))
    long = shake(seconds=32)
    long[:, 4096:] *= 100
    (evidence,) = weigh(record_run(("base", long)), RecordingDetector())
    assert (evidence.details.channels[0].rms < 2, "the first 8 s" in evidence.notes[0]) == (True, True)


def test_a_band_or_a_dropped_mode_leaves_a_machine_out(shake, record_run):
    def with_motor(frequency_hz):
        poles = [1, -1.98 * np.cos(2 * np.pi * frequency_hz / 512), 0.99**2]
        return shake() + lfilter([0.1], poles, shake(level=0)[0] * 50)

    run = record_run(*[("base", with_motor(190)) for _ in range(3)], ("later", with_motor(180)))
    assert weigh(run, RecordingDetector())[-1].score > 1
    for detector in (RecordingDetector(band_hz=(5, 150)), RecordingDetector(dropped_modes_hz=(191,))):
        evidence = weigh(run, detector)
        assert (evidence[-1].score < 1, len(gather_vibration(evidence).modes)) == (True, 3)
    with pytest.raises(InputError, match="end at 256 Hz"):
        weigh(run, RecordingDetector(band_hz=(300, 400)))


def test_a_run_without_vibration():
    assert with_latent_drift(gather_vibration([])) == VibrationStudy()
