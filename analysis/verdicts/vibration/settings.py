"""Every number that steers the evidence from accelerometers, with its origin."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RecordingSettings:
    """The least margins. Scatter in the baseline and in quiet steps widens them. Shifts are log ratios."""

    # Budget: the most values read of a recording, the most recordings pooled in a step and in a baseline,
    # and the most steps remembered.
    values_read: int = 1 << 22
    pooled_recordings: int = 16
    baseline_recordings: int = 32
    remembered_steps: int = 64

    # The standard deviation of a shift of all modes between days: 10 K at concrete's 0.05 % a kelvin.
    weather_shift: float = 0.005
    # That of one mode alone. Between the halves of one record of a steel frame, most modes moved by less.
    own_shift: float = 0.0025
    # Chosen: how unequally modes answer the weather, as a share.
    response_spread: float = 0.3
    # Real scatter has outliers, so one mode's shift follows Student's law with these degrees of freedom.
    tail_degrees: int = 12
    # The most that warmth and a harder excitation soften a structure: twice concrete's 0.05 % a kelvin, and
    # twice what a bolted beam showed for each e-fold of amplitude as it rang down.
    shift_per_k: float = 0.001
    shift_per_e_fold: float = 0.003
    # A temperature further than this from all earlier ones is taken for a slip of the finger.
    believable_k: float = 30.0
    # Chosen, as a log ratio: damping varies with amplitude and from one estimate to the next by a third.
    damping_scatter: float = 0.3

    # The share of a spectrum's peaks that must have moved. Under a steady kind of excitation, five unchanged
    # real structures showed under 0.001. Earthquakes on a bridge and a dying blow showed up to 0.05, which
    # also stands in for a baseline too short to show its own.
    moved_peak_share: float = 0.005
    unsteady_peak_share: float = 0.05
    # How far a strong mode's peak must sink for a sign of change. Half as much again confirms it.
    lost_peak_db: float = 10.0
    # A channel is at fault when its spectrum changes by this much more than the others': a factor of two.
    odd_channel_db: float = 6.0
    # Or when it is this much louder or fainter, which no mode shape explains.
    stray_channel_db: float = 20.0
    # Clipping of fewer samples than this share leaves a spectrum as it is.
    harmless_clipping: float = 0.001

    # Standard deviations: of a sensor's sensitivity, so wide that a wrong calibration is no damage; of a
    # shape at the least, as in simulation; and of a harmless local change's shift, a third of `own_shift`.
    gain_scatter: float = 0.1
    shape_scatter: float = 0.0002
    local_shift: float = 0.0008
    # A place is named when it is 20 times likelier than any other: twice the logarithm of that.
    place_margin: float = 6.0
    # The models fit a real frame only loosely, so a place that explains this share as much is a rival.
    tied_share: float = 0.75


SETTINGS = RecordingSettings()
