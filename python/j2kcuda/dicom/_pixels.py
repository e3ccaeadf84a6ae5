# SPDX-License-Identifier: MIT OR Apache-2.0
"""The frames of one file as an array."""

from collections.abc import Iterable
from typing import SupportsIndex, Unpack

import numpy as np

from .. import _checks
from .._arrays import Array
from .._form import OutputOptions
from .._items import Selection
from ..errors import ArgumentError
from ._batch import Batch, decode_frames
from ._frames import Frames
from ._groups import rescaling
from ._header import Source, frame_name, naming
from ._picture import Picture

Index = SupportsIndex | slice | Iterable[SupportsIndex] | None


def _chosen(index: Index, count: int) -> tuple[list[int], bool]:
    """The frames' numbers, and whether the result has an axis for them."""
    if index is None:
        return list(range(count)), count > 1
    if isinstance(index, slice):
        return list(range(count)[index]), True
    if isinstance(index, Iterable) and not (hasattr(index, "shape") and np.ndim(index) == 0):  # type: ignore[arg-type]
        numbers = list(index)
        if any(isinstance(number, bool) for number in numbers):
            raise ArgumentError("index must have frames' numbers, and not a mask")
        return [_checks.whole("index", number, 0, count - 1) for number in numbers], True
    return [_checks.whole("index", index, 0, count - 1)], False


def pixel_array(
    source: Source, *, index: Index = None, raw: bool = False, rescale: bool = False, **options: Unpack[OutputOptions]
) -> Array:
    """What pydicom's function of this name gives for a path, a dataset or a binary file, decoded in one batch.

    `index` is one frame's number, or a slice or a list of them. `raw` leaves YBR_FULL unconverted. `rescale` gives
    floats, with each frame's slope and intercept applied. `device` or `out` puts the result on a GPU.
    """
    frames = Frames(source)
    with naming(frames.name):
        numbers, is_stack = _chosen(index, len(frames))
        picture = Picture.of(frames.header)
        pairs = rescaling(frames.header, numbers) if rescale else None
    selection = Selection(frames.sources(numbers))
    batch = Batch(picture, selection, lambda place: frame_name(frames.name, numbers[place]), pairs)
    return decode_frames(batch, is_stack, raw, options)
