# SPDX-License-Identifier: MIT OR Apache-2.0
"""Shrinking a level, in bounded memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._codecs import Decoder
from .._results import raise_for_one
from ..errors import ArgumentError
from ._level import EMPTY, Level
from ._patches import Colour, read_patches

_BLOCK_SIDE = 1024
_OVERSAMPLING = 2  # a wavelet's reduction is off centre by up to half a pixel, which then does not show


def _weights(start: int, count: int, ratio: float, length: int) -> tuple[slice, NDArray[np.float32]]:
    """Which of `length` large pixels the `count` small ones from `start` lie in, and each one's share of them."""
    first, end = int(start / ratio), min(int((start + count) / ratio) + 1, length)
    covered = np.clip(np.arange(first, end + 1)[:, None] * ratio - np.arange(start, start + count), 0, 1)
    return slice(first, end), (np.diff(covered, axis=0) / ratio).astype(np.float32)


def _average(level: Level, reduce: int, size: tuple[int, int], fill: Colour, decoder: Decoder | None) -> NDArray[Any]:
    source = level.reduced(reduce)
    x_ratio, y_ratio = (whole / (1 << reduce) / wanted for whole, wanted in zip(level.size, size, strict=True))
    background = np.array(fill, np.float32)[:, None, None]
    sums = np.tile(background, (1, size[1], size[0]))  # so only blocks with a tile need work
    options = {"decoder": decoder, "dtype": np.float32, "layout": "CHW"}
    for y in range(0, source.size[1], _BLOCK_SIDE):
        for x in range(0, source.size[0], _BLOCK_SIDE):
            width, height = min(_BLOCK_SIDE, source.size[0] - x), min(_BLOCK_SIDE, source.size[1] - y)
            if (source.cut(np.array([[x, y]]), (width, height))[1] == EMPTY).all():
                continue
            block, failures = read_patches(source, np.array([[x, y]]), (width, height), fill, options, False)
            raise_for_one(failures, None)
            rows, down = _weights(y, height, y_ratio, size[1])
            columns, across = _weights(x, width, x_ratio, size[0])
            sums[:, rows, columns] += down @ (block - background) @ across.T
    return np.ascontiguousarray(sums.round().clip(0, (1 << level.depth) - 1).transpose(1, 2, 0), level.dtype)


def shrink(level: Level, size: tuple[int, int], fill: Colour, decoder: Decoder | None) -> NDArray[Any]:
    """Each pixel is the mean of its area. The tiles' finest wavelet levels are skipped where they would not show."""
    info = level.first_info()
    spare = min(whole // (wanted * _OVERSAMPLING) for whole, wanted in zip(level.size, size, strict=True))
    reduce = min(info.levels if info else 0, max(spare.bit_length() - 1, 0))
    while any(side % (1 << reduce) for side in level.tile_size):
        reduce -= 1
    if reduce:
        try:
            return _average(level, reduce, size, fill, decoder)
        except ArgumentError:  # some tile has fewer wavelet levels than the first
            pass
    return _average(level, 0, size, fill, decoder)
