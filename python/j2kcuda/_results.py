# SPDX-License-Identifier: MIT OR Apache-2.0
"""What became of a batch's items."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

from .errors import Error, PartialWarning

Failures: TypeAlias = dict[int, Error]  # by the item's number; partial pictures are among them
Statuses: TypeAlias = list[Error | None]
ErrorMode: TypeAlias = Literal["raise", "return"]
ERROR_MODES = {"raise": False, "return": True}

_never_freed: list[object] = []


@contextmanager
def touching(*owners: object) -> Iterator[None]:
    """Keeps memory for good if a failed GPU may go on using it."""
    try:
        yield
    except Error as error:
        if error.work_in_flight:
            _never_freed.append(owners)
        raise


def is_failure(error: Error) -> bool:
    return not isinstance(error, PartialWarning)


def named(error: Error, name: str | None, index: int | None = None) -> Error:
    """Says in the error itself what it concerns."""
    error.index = index
    if name:
        error.args = (f"{name}: {error}",)
    return error


def _callers_level() -> int:
    """The stack level, for the function that calls this, of the first frame outside the package."""
    frame, level = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    return level


def raise_first(failures: Failures) -> None:
    """Raises the first failure, or else warns of each partial picture."""
    errors = [failures[index] for index in sorted(failures)]
    for error in errors:
        if is_failure(error):
            raise error
    for error in errors:
        assert isinstance(error, PartialWarning)
        warnings.warn(error, stacklevel=_callers_level())


def raise_for_one(failures: Failures, name: str | None) -> None:
    """The same for a call with one item."""
    raise_first({number: named(error, name) for number, error in failures.items()})


def name_items(failures: Failures, name_of: Callable[[int], str | None]) -> Failures:
    for index, error in failures.items():
        name = name_of(index)
        named(error, f"item {index} ({name})" if name else f"item {index}", index)
    return failures


def statuses(failures: Failures, count: int) -> Statuses:
    return [failures.get(index) for index in range(count)]
