# SPDX-License-Identifier: MIT OR Apache-2.0
"""Checks of arguments, which the extension would otherwise cut to its integers' size."""

import operator
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import ArgumentError

UINT32_MAX = 2**32 - 1
INT64_MAX = 2**63 - 1

T = TypeVar("T")


def whole(name: str, value: Any, least: int = 0, most: int = UINT32_MAX) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ArgumentError(f"{name} must be an integer, not {value!r}") from None
    if not least <= number <= most:
        raise ArgumentError(f"{name} must be from {least} to {most}, not {number}")
    return number


def pair(name: str, value: Any, least: int = 0) -> tuple[int, int]:
    """A width and a height, or one number for both."""
    values = [value, value] if np.ndim(value) == 0 else list(value)
    if len(values) != 2:
        raise ArgumentError(f"{name} must be one number or two, not {value!r}")
    return whole(name, values[0], least), whole(name, values[1], least)


def rows(name: str, values: ArrayLike, columns: int, least: int = 0, most: int = UINT32_MAX) -> NDArray[np.int64]:
    """A table of integers, which may be empty."""
    try:
        table = np.asarray(values)
    except ValueError:  # the rows differ in length
        raise ArgumentError(f"{name} must have {columns} integers each") from None
    if table.size == 0:
        return np.zeros((0, columns), np.int64)
    if table.ndim != 2 or table.shape[1] != columns or table.dtype.kind not in "iu":
        raise ArgumentError(f"{name} must have {columns} integers each")
    if int(table.min()) < least or int(table.max()) > most:
        raise ArgumentError(f"{name} must be from {least} to {most}")
    return table.astype(np.int64)


def choice(name: str, value: Any, choices: Mapping[Any, T]) -> T:
    try:
        return choices[value]
    except (KeyError, TypeError):
        raise ArgumentError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}") from None


def known(options: Mapping[str, Any], names: frozenset[str]) -> None:
    """Raises as a function with these keywords would."""
    if not options.keys() <= names:
        raise TypeError(f"unexpected keyword argument {min(options.keys() - names)!r}")
