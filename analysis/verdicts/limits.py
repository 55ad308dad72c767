"""Every number that decides a verdict, with its origin. All other margins are learnt from the data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Stored with the results. docs/methods-verdicts.md gives the equations that use each."""

    # Chosen: the share of healthy measurements that may show a sign of change, and the share of healthy
    # tests in which one may be confirmed. Each is a fifth of what the benchmarks must show.
    false_sign_rate: float = 0.002
    false_alarm_rate: float = 0.01
    # The fewest baseline measurements that show their own scatter: one more than a straight line needs.
    fewest_baseline_count: int = 3
