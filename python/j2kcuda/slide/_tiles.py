# SPDX-License-Identifier: MIT OR Apache-2.0
"""Where a level's coded tiles are."""

from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._files import File

Sources: TypeAlias = list[Any] | tuple[File, NDArray[np.uint64]]  # as a Selection has them


class Tiles(Protocol):
    """Coded tiles by number."""

    def __len__(self) -> int: ...

    def sources(self, numbers: NDArray[Any]) -> Sources: ...

    def read(self, number: int) -> bytes | memoryview: ...


@dataclass
class Extents:
    """Tiles that each lie in one piece in one file, from which the decoder reads them itself."""

    file: File
    table: NDArray[np.uint64]  # an offset and a length for each

    def __len__(self) -> int:
        return len(self.table)

    def sources(self, numbers: NDArray[Any]) -> Sources:
        return self.file, self.table[numbers]

    def read(self, number: int) -> bytes:
        return self.file.read(*self.table[number].tolist())


class Joined:
    """The tiles of several files, numbered one file after the other."""

    def __init__(self, parts: list[Tiles]) -> None:
        self._parts = parts
        self._starts = np.cumsum([0, *map(len, parts)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def sources(self, numbers: NDArray[Any]) -> Sources:
        first, last = self._starts.searchsorted([numbers.min(), numbers.max()], "right") - 1
        if first == last:
            return self._parts[int(first)].sources(numbers - self._starts[first])
        return [self.read(number) for number in numbers.tolist()]

    def read(self, number: int) -> bytes | memoryview:
        part = int(self._starts.searchsorted(number, "right")) - 1
        return self._parts[part].read(number - int(self._starts[part]))
