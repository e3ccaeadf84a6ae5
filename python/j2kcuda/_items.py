# SPDX-License-Identifier: MIT OR Apache-2.0
"""From the items that callers give to what the extension takes."""

import io
import mmap
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._files import File
from ._results import Failures
from .errors import ArgumentError, Error, ReadError

Item: TypeAlias = Any  # bytes or another buffer, a path, a binary file, or an opened image

_SINGLE_ITEMS = bytes, bytearray, memoryview, str, os.PathLike, io.IOBase, mmap.mmap


class Opened:
    """The base of an item that stands for an opened image."""

    def _handle(self) -> _core.Image:
        raise NotImplementedError

    def _explain(self, error: Error) -> None:
        """Gives an error the cause that only the image knows."""


@dataclass
class Selection:
    """Coded images, and the requests that are made of them."""

    sources: list[Any] | tuple[File, NDArray[np.uint64]]  # buffers and images, or a file's offsets and lengths
    picks: NDArray[Any] | None = None  # each request's source; by default one request for each
    regions: NDArray[Any] | None = None  # each request's x, y, width and height
    unread: Failures = field(default_factory=dict)  # sources that stand in for those that could not be read

    def __len__(self) -> int:
        if self.picks is not None:
            return len(self.picks)
        return len(self.sources if isinstance(self.sources, list) else self.sources[1])

    def subset(self, numbers: list[int]) -> "Selection":
        """Some of the requests, with only the sources that they need."""
        used, picks = numbers, None
        if self.picks is not None:
            unique, picks = np.unique(self.picks[numbers], return_inverse=True)
            used = unique.tolist()
        regions = None if self.regions is None else self.regions[numbers]
        if isinstance(self.sources, list):
            return Selection([self.sources[number] for number in used], picks, regions)
        return Selection((self.sources[0], self.sources[1][used]), picks, regions)

    def arguments(self) -> "_core._Selection":
        sources = self.sources
        return (
            sources if isinstance(sources, list) else (sources[0], np.ascontiguousarray(sources[1], np.uint64)),
            None if self.picks is None else np.ascontiguousarray(self.picks, np.uintp),
            None if self.regions is None else np.ascontiguousarray(self.regions, np.uint32),
        )


def name_of(item: Item) -> str | None:
    return repr(os.fspath(item)) if isinstance(item, str | os.PathLike) else None


def explain(failures: Failures, items: list[Item]) -> Failures:
    for number, error in failures.items():
        if isinstance(items[number], Opened):
            items[number]._explain(error)
    return failures


def source_of(item: Item) -> Any:
    """Raises OSError for a file that cannot be read."""
    if isinstance(item, bytes | bytearray):
        return item
    if isinstance(item, str | os.PathLike):
        with open(item, "rb", buffering=0) as file:
            return file.readall()
    if isinstance(item, Opened):
        return item._handle()
    try:
        view = memoryview(item)
    except TypeError:
        if hasattr(item, "read"):
            return item.read()
        if not hasattr(item, "__dlpack__"):
            raise TypeError(f"bytes, a buffer, a path or an image is needed, not {type(item).__name__}") from None
        view = np.from_dlpack(item).data
    if view.itemsize != 1:
        raise ArgumentError(f"a file's bytes are needed, and not items of {view.itemsize} bytes each")
    return view if view.c_contiguous else view.tobytes()


def as_list(items: Iterable[Item]) -> list[Item]:
    if not isinstance(items, list) and isinstance(items, _SINGLE_ITEMS):
        raise TypeError("a batch is a sequence of items, and this is one item")
    return list(items)


def select(items: list[Item]) -> Selection:
    if set(map(type, items)) <= {bytes}:
        return Selection(items)
    sources: list[Any] = []
    unread: Failures = {}
    for number, item in enumerate(items):
        try:
            sources.append(source_of(item))
        except OSError as cause:
            sources.append(b"")
            unread[number] = ReadError(cause.strerror or str(cause))
            unread[number].__cause__ = cause
    return Selection(sources, unread=unread)
