"""Arrays that wait in a scratch file, where they need neither memory nor to survive a crash."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .parts import Arrays, Header


@dataclass(frozen=True)
class StagedArray:
    file: IO[bytes]
    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    def read(self) -> NDArray[Any]:
        array = np.empty(self.shape, self.dtype)
        self.file.seek(self.offset)
        if self.file.readinto(array.data) != array.nbytes:  # type: ignore[attr-defined]
            raise OSError("a scratch file is shorter than what was written to it")
        return array


def stage(file: IO[bytes], array: NDArray[Any]) -> StagedArray:
    """Adds the array to the end of the file."""
    offset = file.seek(0, 2)
    file.write(np.ascontiguousarray(array).data)
    file.flush()
    return StagedArray(file, offset, array.dtype, array.shape)


class Staging:
    """The arrays of the records that an import adds, until the merge puts them into the run file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._records: dict[int, dict[str, Callable[[], NDArray[Any]]]] = {}
        self._grids: dict[int, NDArray[Any]] = {}

    def add(
        self,
        header: Header,
        arrays: Arrays,
        grid_hz: NDArray[Any] | None,
        again: Callable[[], NDArray[Any]] | None,
    ) -> None:
        """`again` gives the record's one array anew, so that it needs no copy."""
        self._records[header["sequence"]] = {
            name: again or stage(self._file, array).read for name, array in arrays.items()
        }
        if grid_hz is not None and header["grid"] not in self._grids:
            self._grids[header["grid"]] = grid_hz.copy()

    def load(self, header: Header) -> Arrays | None:
        """Unverified: the merge reads everything back from the run file, against the same checksum."""
        if header["sequence"] not in self._records:
            return None
        arrays = {name: read() for name, read in self._records[header["sequence"]].items()}
        return arrays | ({"frequency_hz": self._grids[header["grid"]]} if "grid" in header else {})
