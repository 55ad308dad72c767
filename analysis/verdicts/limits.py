"""The numbers of a verdict that are claims about patches or choices of risk, each with its origin."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Stored with the results. docs/methods-verdicts.md gives the equations that use each.

    "The real test" is a public one of four patches over 24 days. Percentages are shifts of resonances.
    """

    # Chosen: the share of healthy measurements that may show a sign of change, and the share of healthy
    # tests in which one may be confirmed. Each is a fifth of what the benchmarks must show.
    false_sign_rate: float = 0.002
    false_alarm_rate: float = 0.01
    # The fewest baseline measurements that show their own scatter: one more than a straight line needs.
    fewest_baseline_count: int = 3
    # How far sound patches of the real test drift within days, apart from warmth.
    drift_percent: float = 0.03
    # The most drift that passes for weather because the other patches have it too. One probe there drifts
    # as far, and comes back.
    common_drift_percent: float = 0.12
    # The shift on its warm evenings, which is taken for an ordinary day's until a witness says otherwise.
    weather_percent: float = 0.3
    # The most that warmth leaves after the best common shift, over that shift: 0.6 to 1.0 there.
    most_unevenness: float = 1.3
    # The share of one day's response that another day's does not have: 5 to 30 % there.
    weather_misfit: float = 0.1
    # How much warmth typically lowers resonances, until it is learnt: for a rise in capacitance (0.3 to 0.7
    # there), and for a kelvin (between steel's 0.015 and a plastic's 0.1).
    shift_per_capacitance: float = 0.4
    shift_percent_per_k: float = 0.05
    # Apart from warmth, capacitance falls by 1 % in three weeks there.
    capacitance_drift_percent_per_day: float = 0.05
    # Debonding frees a patch to strain, which adds a few per cent; a break takes away a share of its area.
    debonded_capacitance_percent: float = 3.0
    broken_capacitance_percent: float = 5.0
    # Chosen: one sweep confirms a change by itself only at this many times its limit.
    lone_sweep_ratio: float = 1.1
    # Chosen: an increase is a jump, not growth, if it is this many times the recent ones.
    jump_ratio: float = 3.0
