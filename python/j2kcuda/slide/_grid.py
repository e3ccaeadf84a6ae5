# SPDX-License-Identifier: MIT OR Apache-2.0
"""Cutting rectangles along the lines of a grid."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.int64]

FAR = 1 << 48  # beyond every coordinate


class Pieces(NamedTuple):
    """Parts of rectangles, each in one cell. Every table has a row for each."""

    places: Integers  # the number of its rectangle, then x and y there
    cells: Integers  # the column and the row
    regions: Integers  # x and y in the cell, the width and the height


def lines(length: int, step: int) -> Integers:
    """Along one axis of a tiled picture. Cell 0 is all that comes before it, and the last cell all that follows."""
    return np.concatenate([[-FAR], np.arange(0, length, step), [length, FAR]])


def cut(corners: Integers, sizes: Integers, x_lines: Integers, y_lines: Integers) -> Pieces:
    """`corners` has an x and a y for each rectangle, and `sizes` a width and a height for each or for all."""
    (left, top), (right, bottom) = corners.T, (corners + sizes).T
    first_column, first_row = x_lines.searchsorted(left, "right") - 1, y_lines.searchsorted(top, "right") - 1
    across = x_lines.searchsorted(right) - first_column
    counts = across * (y_lines.searchsorted(bottom) - first_row)
    owner = np.repeat(np.arange(len(corners)), counts)
    row, column = np.divmod(np.arange(len(owner)) - (counts.cumsum() - counts)[owner], across[owner])
    column += first_column[owner]
    row += first_row[owner]
    left, top, cell_left, cell_top = left[owner], top[owner], x_lines[column], y_lines[row]
    x, y = np.maximum(left, cell_left), np.maximum(top, cell_top)
    width, height = np.minimum(right[owner], x_lines[column + 1]) - x, np.minimum(bottom[owner], y_lines[row + 1]) - y
    return Pieces(
        np.array([owner, x - left, y - top]).T,
        np.array([column, row]).T,
        np.array([x - cell_left, y - cell_top, width, height]).T,
    )
