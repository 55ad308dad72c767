"""The result of an import."""

from dataclasses import dataclass, field

from .files import listed


@dataclass
class Imported:
    """What an import did, for the user to check."""

    sweep_count: int = 0
    recording_count: int = 0
    # Of logs, and the steps that were given readings.
    row_count: int = 0
    read_steps: list[str] = field(default_factory=list)
    # All steps of the run, in order.
    steps: list[str] = field(default_factory=list)
    # Each way in which files were read, and those files.
    readings: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        counts = {"sweep": self.sweep_count, "recording": self.recording_count}
        measured = " and ".join(
            f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count
        )
        parts = [measured] if measured else []
        parts += [f"a log of {self.row_count} rows"] if self.row_count else []
        parts += [f"readings for {listed(self.read_steps)}"] if self.read_steps else []
        return ", and ".join(parts) or "no sweeps or recordings"
