# SPDX-License-Identifier: MIT OR Apache-2.0
"""Decoding rectangles of a level, across its tiles' borders and its edges."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _checks
from .._arrays import Array
from .._encode import encode
from .._form import Form, OutputOptions
from .._items import Selection
from .._results import Failures, raise_first
from .._stack import Destination, Stack
from ..errors import ArgumentError, LimitError
from ._grid import Integers, cut, lines
from ._level import EMPTY, Level, blame_tile

Colour = tuple[int, int, int]

_PIECES_AT_ONCE = 8192  # each has an opened tile until its batch is over
_SWATCH_SIDE = 256


@functools.lru_cache(16)
def _swatch(colour: Colour, depth: int) -> bytes:
    """A picture of one colour. Decoding it fills memory on any device, in the type and scale of the tiles."""
    pixels = np.full((_SWATCH_SIDE, _SWATCH_SIDE, 3), colour, np.uint8 if depth <= 8 else np.uint16)
    return encode(pixels, depth=depth, device="cpu")


def _fill(stack: Stack, form: Form, swatch: bytes, places: Integers, sizes: Integers) -> None:
    steps = lines(int(sizes.max()), _SWATCH_SIDE)
    parts = cut(np.zeros_like(sizes), sizes, steps, steps)
    targets = places[parts.places[:, 0]]
    targets[:, 1:] += parts.places[:, 1:]
    raise_first(stack.decode(Selection([swatch], np.zeros(len(targets), np.uintp), parts.regions), form, targets))


def read_patches(
    level: Level, corners: Integers, size: tuple[int, int], fill: Colour, options: Mapping[str, Any], is_batch: bool
) -> tuple[Array, Failures]:
    """`corners` are in the level's pixels. A patch fails with its first tile that does, whose place is filled."""
    _checks.known(options, OutputOptions.__optional_keys__)
    form, destination = Form({**options, **level.options}), Destination(options)
    limit = destination.decoder._max_samples()
    if size[0] * size[1] * 3 > limit:
        raise LimitError(f"a region of {size[0]}x{size[1]} has more samples than the limit of {limit}")
    dtype = destination.chosen_dtype(form) or level.dtype
    stack = Stack(destination, len(corners) if is_batch else None, (size[1], size[0], 3), dtype)
    pieces, numbers = level.cut(corners, size)
    is_blank = numbers == EMPTY
    coded = np.flatnonzero(~is_blank)
    failures: Failures = {}
    for start in range(0, len(coded), _PIECES_AT_ONCE):
        batch = coded[start : start + _PIECES_AT_ONCE]
        selection = level.select(numbers[batch], pieces.regions[batch])
        failed = stack.decode(selection, form, pieces.places[batch], level.tile_size) | selection.unread
        if any(isinstance(error, ArgumentError) for error in failed.values()):  # the tile may be at fault
            misfits = level.misfits(Selection(selection.sources, selection.picks))
            failed |= {request: misfits[request] for request in misfits.keys() & failed.keys()}
        for request in sorted(failed):
            piece = batch[request]
            is_blank[piece] = True
            failures.setdefault(int(pieces.places[piece, 0]), blame_tile(failed[request], *pieces.cells[piece] - 1))
    if is_blank.any():
        _fill(stack, Form(options), _swatch(fill, level.depth), pieces.places[is_blank], pieces.regions[is_blank, 2:])
    return stack.result, failures
