"""Every number that steers identification and tracking, with its origin."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModalSettings:
    """docs/methods-vibration.md gives the equations that use each."""

    # Budget: the most rows of the past, as lags times channels, and the most that one band uses.
    # Time grows with the cube of the first.
    past_rows: int = 256
    band_values: int = 1 << 19
    band_samples: int = 1 << 16
    # The past spans at least one period of a band's lowest mode. Few channels get more lags.
    fewest_lags: int = 12
    most_lags: int = 160
    # With six samples to a row, chance gives canonical correlations of 0.75, and real modes still show.
    samples_per_row: int = 6
    # Stabilization, with the customary limits: a pole recurs at half of the model orders, within 1 % of its
    # frequency and with a MAC of 0.9.
    order_count: int = 6
    stable_share: float = 0.5
    stable_frequency: float = 0.01
    stable_mac: float = 0.9
    # Built structures have less damping. Broader peaks belong to the excitation.
    most_damping: float = 0.1
    # A pole that decays by less than this many e-folds in a whole recording is a machine or the mains.
    least_decay: float = 0.1
    # The customary MAC for calling two shapes one mode.
    same_shape_mac: float = 0.8
    # Chosen: a mode stands ten times above the rest, and a strong one thirty times. The variance of a
    # frequency is taken to double there, which matches its scatter in simulation.
    least_prominence_db: float = 10.0
    strong_db: float = 15.0
    # Above this, a height differs more between recordings than between modes.
    clear_db: float = 25.0
    # As log ratios. Any mode is followed this far from where the others' shift puts it, which is about a
    # peak's width, plus this share of that shift. A strong one is followed to a loss of a quarter of the
    # stiffness, and a clear one to two thirds.
    near_reach: float = 0.01
    uneven_share: float = 0.2
    strong_reach: float = 0.15
    far_reach: float = 0.55
    # Chosen: 0.1 less MAC counts like a shift of 2 %, a peak ten times higher or three times wider like one
    # of 0.5 %, and a match is at most half as far as any rival.
    shape_weight: float = 0.2
    look_weight: float = 0.005
    match_margin: float = 2.0


SETTINGS = ModalSettings()
