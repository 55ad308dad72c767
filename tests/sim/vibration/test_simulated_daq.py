"""The simulator as any user of NI's package would meet it, without Loadstep's driver."""

from contextlib import contextmanager

import nidaqmx
import numpy as np
import pytest
import scipy
from nidaqmx.constants import AcquisitionType
from nidaqmx.stream_readers import AnalogMultiChannelReader

from loadstep.sim import PAPER_LOADS_KN
from loadstep.sim.vibration import NumericalBeam, SimulatedDaq, structure


@contextmanager
def opened(module, model=None, stage=(0,), **options):
    model = model or structure("frp-beam", positions_m=[0.4])
    with SimulatedDaq(model, module, {"Mod1/ai0": 1.0}, **options) as sim, nidaqmx.Task() as task:
        sim.stage(*stage)
        yield task


def read(task, rate_hz, count, mode=AcquisitionType.CONTINUOUS, timeout=1000):
    task.timing.cfg_samp_clk_timing(rate_hz, sample_mode=mode)
    task.start()
    samples = np.empty((1, count))
    AnalogMultiChannelReader(task.in_stream).read_many_sample(samples, count, timeout)
    return samples[0]


def settled_g(model, seconds, **options):
    with opened("9234", model, **options) as task:
        task.ai_channels.add_ai_accel_chan("Mod1/ai0", current_excit_val=0.002)
        return read(task, 2048, 2048 * (seconds + 8))[2048 * 8 :]


def resonance(samples, near_hz):
    """Frequency and damping ratio of one mode, fitted to the spectrum around it."""
    frequency_hz, power = scipy.signal.welch(samples, 2048, nperseg=2 ** round(np.log2(400 * 2048 / near_hz)))
    near = np.abs(frequency_hz / near_hz - 1) < 0.1

    def log_power(f, natural_hz, damping, level):
        return level - np.log((1 - (natural_hz / f) ** 2) ** 2 + (2 * damping * natural_hz / f) ** 2)

    return scipy.optimize.curve_fit(log_power, frequency_hz[near], np.log(power[near]), [near_hz, 0.03, -15])[
        0
    ][:2]


@pytest.mark.parametrize(
    ("module", "asked_hz", "true_hz"),
    [("9234", 512, 1651.61), ("9234", 2048, 2048), ("9234", 26000, 51200), ("9215", 17545, 17559.26)],
)
def test_rates_are_coerced_upwards_without_an_error(module, asked_hz, true_hz):
    with opened(module, chassis_clock_hz=20e6) as task:
        task.timing.cfg_samp_clk_timing(asked_hz)
        assert task.timing.samp_clk_rate == pytest.approx(true_hz, abs=0.01)


@pytest.mark.parametrize(
    ("module", "mistake", "code"),
    [
        ("9234", lambda task: task.ai_channels.add_ai_accel_chan("Mod1/ai0"), -200077),
        ("9215", lambda task: task.ai_channels.add_ai_accel_chan("Mod1/ai0"), -200431),
        ("9234", lambda task: task.ai_channels.add_ai_voltage_chan("Mod1/ai0", max_val=10), -200077),
        ("9215", lambda task: task.ai_channels.add_ai_voltage_chan("Mod1/ai4"), -200170),
        ("9215", lambda task: task.ai_channels.add_ai_voltage_chan("Mod2/ai0"), -200220),
        ("9234", lambda task: task.timing.cfg_samp_clk_timing(60_000), -200077),
    ],
)
def test_what_the_module_cannot_do_is_refused_with_nis_code(module, mistake, code):
    with opened(module) as task, pytest.raises(nidaqmx.DaqError) as refusal:
        mistake(task)
    assert refusal.value.error_code == code


@pytest.mark.parametrize(
    ("options", "code"), [({"mode": AcquisitionType.FINITE}, -200278), ({"timeout": 1}, -200284)]
)
def test_reading_too_much_fails(options, code):
    with opened("9215") as task:
        task.ai_channels.add_ai_voltage_chan("Mod1/ai0")
        with pytest.raises(nidaqmx.DaqReadError) as refusal:
            read(task, 1000, 2000, **options)
    assert refusal.value.error_code == code


def test_the_9215_aliases_quantises_and_saturates():
    with opened("9215", tones={400: 11.0}) as task:
        task.ai_channels.add_ai_voltage_chan("Mod1/ai0")
        volts = read(task, 512, 512)
    assert np.abs(np.fft.rfft(volts)).argmax() == 112
    codes = volts / (20.8 / 2**16)
    assert codes == pytest.approx(np.rint(codes), abs=1e-6)
    assert (round(codes.min()), round(codes.max())) == (-32768, 32767)


@pytest.mark.parametrize(("tone_hz", "rms_g"), [(400, 0.707), (1900, 0)])
def test_the_9234_filters(tone_hz, rms_g):
    assert settled_g(None, 1, tones={tone_hz: 1.0}).std() == pytest.approx(rms_g, abs=0.02)


def test_an_iepe_sensor_saturates_the_input_at_first():
    with opened("9234") as task:
        task.ai_channels.add_ai_accel_chan("Mod1/ai0", current_excit_val=0.002)
        assert read(task, 2048, 100).min() > 5


def test_an_iepe_sensor_without_current_is_silent():
    with opened("9234", tones={30: 1.0}) as task:
        task.ai_channels.add_ai_voltage_chan("Mod1/ai0")
        assert 0 < read(task, 2048, 2048).std() < 1e-4


def test_the_same_seed_repeats_and_nothing_else_does():
    def samples(seed=0, **options):
        return settled_g(structure("frp-beam", seed, [0.4]), 1, **options)

    assert np.array_equal(samples(), samples())
    for other in (samples(seed=1), samples(noise_stream=1), samples(stage=(0, None, 0, 1))):
        assert abs(np.corrcoef(samples(), other)[0, 1]) < 0.5


@pytest.mark.parametrize(
    ("name", "position_m", "stage", "excitation", "expected_hz"),
    [
        ("span", 17.85, (0, "before"), "ambient", 13.37),
        ("span", 17.85, (0, "after"), "ambient", 13.76),
        ("numerical-beam", 5.0, (0, "damage-2"), "shaker", 5.88),
        ("frp-beam", 0.715, (94,), "shaker", structure("frp-beam").modes(94).frequency_hz[0]),
    ],
)
def test_the_signal_shows_the_structures_frequency_and_damping(
    name, position_m, stage, excitation, expected_hz
):
    samples = settled_g(structure(name, positions_m=[position_m]), 600, stage=stage, excitation=excitation)
    frequency_hz, damping = resonance(samples, expected_hz)
    assert frequency_hz == pytest.approx(expected_hz, rel=0.005)
    assert damping == pytest.approx(0.02, rel=0.25)


def test_the_level_does_not_depend_on_the_sample_rate():
    levels = []
    for rate_hz in (2048, 25600):
        with opened("9234", structure("span", positions_m=[17.85], damping_ratio=0.1)) as task:
            task.ai_channels.add_ai_accel_chan("Mod1/ai0", current_excit_val=0.002)
            levels.append(read(task, rate_hz, 40 * rate_hz)[8 * rate_hz :].std())
    assert levels[0] == pytest.approx(levels[1], rel=0.1)


@pytest.mark.parametrize(("name", "middle_m"), [("frp-beam", 0.715), ("span", 17.85), ("numerical-beam", 6)])
def test_the_hammer_strikes_about_as_hard_as_asked(name, middle_m):
    with opened("9215", structure(name, positions_m=[middle_m]), excitation="hammer", blow_g=0.5) as task:
        task.ai_channels.add_ai_voltage_chan("Mod1/ai0")
        samples = read(task, 10_000, 40_000)
    first_mode = scipy.signal.butter(4, 2 * structure(name).modes().frequency_hz[0], fs=10_000, output="sos")
    assert np.abs(samples[:29_000]).max() < 0.1
    assert scipy.signal.sosfilt(first_mode, samples).max() == pytest.approx(0.5, rel=0.5)


def test_the_frp_beam_softens_from_the_third_load_onwards():
    frequencies_hz = np.array([structure("frp-beam").modes(load).frequency_hz[:2] for load in PAPER_LOADS_KN])
    assert np.array_equal(frequencies_hz[0], frequencies_hz[1])
    assert (np.diff(frequencies_hz[1:], axis=0) < 0).all()
    assert frequencies_hz.max() < 0.4 * 512


def test_the_numerical_beam_takes_a_choice_of_elements():
    modes = structure("numerical-beam", damaged_elements=[4]).modes(state="damage-1")
    assert np.array_equal(modes.frequency_hz, NumericalBeam(0.1, [4]).frequencies_hz)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: structure("bridge"), "frp-beam, span, numerical-beam"),
        (lambda: structure("span", positions_m=[40]), "35.7 m long"),
        (lambda: structure("span", damping_ratio=2), "fraction"),
        (lambda: structure("span").modes(state="during"), "before, after"),
        (lambda: SimulatedDaq(structure("span"), "9215", {"a/ai0": 1}), "1 channels are wired to 2"),
        (lambda: SimulatedDaq(structure("span"), "9215", {}, faults={"fire": 1}), "daq_overrun"),
    ],
)
def test_mistakes_list_the_choices(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


def test_leaving_gives_the_package_its_own_back_end_again():
    selector = nidaqmx.utils._select_interpreter
    with opened("9215"):
        assert nidaqmx.utils._select_interpreter is not selector
    assert nidaqmx.utils._select_interpreter is selector
