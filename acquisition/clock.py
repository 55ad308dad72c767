"""The time as a run stores it."""

from datetime import UTC, datetime


def now_utc() -> str:
    """The present time as ISO 8601 text, in UTC, to the millisecond."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")
