# SPDX-License-Identifier: MIT OR Apache-2.0
"""One level of a pyramid, whatever its container."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._codecs import Decoder
from .._form import DTYPES, Form
from .._image import Image, Info
from .._items import Selection
from .._results import Failures, named
from ..errors import CorruptError, Error, LimitError, UnsupportedError
from ._grid import Integers, Pieces, cut, lines
from ._tiles import Tiles

EMPTY = -1

_MOST_TILES = 1 << 24
_MOST_PIXELS_A_SIDE = (1 << 32) - 1
_CHANNELS = {1: (0, 0, 0), 3: None, 4: (0, 1, 2)}  # that make RGB, by a pixel's samples
_RESIDENT_AT_ONCE = 4096
_GAP_BYTES = 1 << 16  # a resident tile is wanted whole, so it takes few reads


def grid_size(size: tuple[int, int], tile_size: tuple[int, int]) -> tuple[int, int]:
    """The number of tiles across and down."""
    words = f"a level of {size[0]}x{size[1]} pixels in tiles of {tile_size[0]}x{tile_size[1]}"
    if min(*size, *tile_size) < 1:
        raise CorruptError(f"{words} is impossible")
    across, down = -(-size[0] // tile_size[0]), -(-size[1] // tile_size[1])
    if across * down > _MOST_TILES or max(*size, *tile_size) > _MOST_PIXELS_A_SIDE:
        raise LimitError(f"{words} is over the limit of {_MOST_TILES} tiles, or of 32 bits a side")
    return across, down


@dataclass
class Level:
    size: tuple[int, int]
    tile_size: tuple[int, int]
    tiles: Tiles
    numbers: NDArray[np.int32]  # of the tile in each row and column, or EMPTY
    samples: int  # of a pixel
    depth: int
    is_ycc: bool = False
    reduce: int = 0
    resident: NDArray[np.object_] | None = field(default=None, repr=False)  # opened images, by number

    def __post_init__(self) -> None:
        if self.samples not in _CHANNELS or not 1 <= self.depth <= 16:
            raise UnsupportedError(
                f"a pixel has {self.samples} samples of {self.depth} bits, and not 1, 3 or 4 of up to 16"
            )
        self.dtype = np.dtype(np.uint8 if self.depth <= 8 else np.uint16)
        self.options = {"sycc": self.is_ycc, "channels": _CHANNELS[self.samples], "reduce": self.reduce}
        self._lines = lines(self.size[0], self.tile_size[0]), lines(self.size[1], self.tile_size[1])
        self._by_cell = np.pad(self.numbers, 1, constant_values=EMPTY)
        self.numbers = self._by_cell[1:-1, 1:-1]

    def reduced(self, reduce: int) -> "Level":
        """The same tiles, less some of their wavelet levels. 2**reduce must divide their sides."""
        (width, height), (tile_width, tile_height) = self.size, self.tile_size
        size = -(-width >> reduce), -(-height >> reduce)
        return replace(self, size=size, tile_size=(tile_width >> reduce, tile_height >> reduce), reduce=reduce)

    def cut(self, corners: Integers, size: tuple[int, int]) -> tuple[Pieces, NDArray[np.int32]]:
        """The pieces of these rectangles, and the number of each one's tile."""
        pieces = cut(corners, np.array(size), *self._lines)
        return pieces, self._by_cell[pieces.cells[:, 1], pieces.cells[:, 0]]

    def select(self, numbers: NDArray[Any], regions: Integers) -> Selection:
        used, picks = np.unique(numbers, return_inverse=True)
        resident = self.resident
        if resident is not None:
            return Selection(resident[used].tolist(), picks, regions)
        try:
            return Selection(self.tiles.sources(used), picks, regions)
        except CorruptError:  # the container is damaged around some tile, and the others can still be read
            sources: list[Any] = [b""] * len(used)
            unread: Failures = {}
            for place, number in enumerate(used.tolist()):
                try:
                    sources[place] = self.tiles.read(number)
                except CorruptError as error:
                    unread |= {request: type(error)(*error.args) for request in np.flatnonzero(picks == place).tolist()}
            return Selection(sources, picks, regions, unread)

    def blame(self, error: Error, number: int) -> Error:
        """Names the tile, which takes a search."""
        row, column = np.argwhere(self.numbers == number)[0]
        return blame_tile(error, column, row)

    def misfits(self, selection: Selection) -> Failures:
        """The requests whose tile is not as the container says. The selection must have no regions."""
        data, _ = _core.measure(selection.arguments(), Form({}).measuring)
        rows = np.frombuffer(data, np.uint32).reshape(-1, 5)[:, :4].tolist()
        words = "{}x{} with {} channels of {}"
        usual = self.tile_size[0] << self.reduce, self.tile_size[1] << self.reduce, self.samples, self.dtype
        return {
            request: CorruptError(f"it is {words.format(*own)}, and the container says {words.format(*usual)}")
            for request, (height, width, channels, sample_type) in enumerate(rows)
            if channels and (own := (width, height, channels, DTYPES[sample_type - 1])) != usual
        }

    def first_info(self) -> Info | None:
        """What the first tile's headers say, unless there is none or it is damaged."""
        present = self.numbers[self.numbers != EMPTY]
        try:
            return Image(self.tiles.read(int(present[0]))).info if len(present) else None
        except CorruptError:
            return None

    def _open(self, numbers: NDArray[Any], images: NDArray[np.object_]) -> None:
        sources = self.tiles.sources(numbers)
        items = sources if isinstance(sources, list) else [(sources[0], *extent) for extent in sources[1].tolist()]
        for number, item in zip(numbers.tolist(), items, strict=True):
            try:
                images[number] = images[number] or _core.open_image(item, 0, _GAP_BYTES, True)
            except Error as error:
                raise self.blame(error, number) from None

    def _load(self, numbers: NDArray[Any], images: NDArray[np.object_], decoder: Decoder) -> None:
        """A call does not say which image failed, so halves are tried until one tile is left."""
        try:
            decoder._here().core.make_resident(images[numbers].tolist())
            return
        except Error as error:
            if len(numbers) == 1:
                raise self.blame(error, numbers[0]) from None
        for half in np.array_split(numbers, 2):
            self._load(half, images, decoder)

    def make_resident(self, decoder: Decoder) -> None:
        """All of the tiles or none."""
        images = np.empty(len(self.tiles), object) if self.resident is None else self.resident.copy()
        present = self.numbers[self.numbers != EMPTY]
        try:
            for start in range(0, len(present), _RESIDENT_AT_ONCE):
                self._open(present[start : start + _RESIDENT_AT_ONCE], images)
                self._load(present[start : start + _RESIDENT_AT_ONCE], images, decoder)
        except BaseException:
            images.fill(None)  # or the traceback would keep them on the GPU
            raise
        self.resident = images


def blame_tile(error: Error, column: int, row: int) -> Error:
    return named(error, f"the tile in column {column}, row {row}")
