# SPDX-License-Identifier: MIT OR Apache-2.0
"""An opened image: its facts, regions and patches."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _core
from ._arrays import Array
from ._codecs import Decoder, DeviceName
from ._decode import Measures, Region, decode, decode_selection, result_types
from ._files import File
from ._form import DecodeOptions, Form
from ._items import Item, Opened, Selection, name_of, source_of
from ._results import named, raise_first
from .errors import ArgumentError, Error, ReadError

# By the values of the C library's enumerations.
PROGRESSIONS = ("LRCP", "RLCP", "RPCL", "PCRL", "CPRL")
COLOUR_SPACES = (None, "sRGB", "grey", "sYCC", "CMYK", "ICC", "other")
ROLES = (None, "colour", "opacity", "premultiplied opacity")
_NAMES: dict[str, tuple[Any, ...]] = {
    "container": ("j2c", "jp2", "jph"),
    "coder": ("classic", "ht", "mixed"),
    "progression": PROGRESSIONS,
    "colour_space": COLOUR_SPACES,
    "colour_model": (None, "grey", "RGB", "YCC", "CMYK", "CIELab", "XYZ"),
    "role": ROLES,
}


@dataclass(frozen=True, kw_only=True)
class Component:
    """The fields of the C library's j2kcuda_channel. An encoder ignores the size and the steps."""

    width: int = 0
    height: int = 0
    depth: int
    step_x: int = 1
    step_y: int = 1
    role: str | None = None
    colour: int = 0
    is_signed: bool = False
    is_float: bool = False


@dataclass(frozen=True)
class Info:
    """What a file's headers say: the fields of the C library's j2kcuda_info."""

    width: int
    height: int
    components: tuple[Component, ...]
    tile_width: int
    tile_height: int
    tiles_across: int
    tiles_down: int
    levels: int
    layers: int
    block_width: int
    block_height: int
    container: str
    coder: str
    progression: str
    reversible: bool
    component_transform: bool
    colour_space: str | None
    colour_space_code: int
    colour_model: str | None
    palette_entries: int
    icc_profile: bytes | None
    profile: int
    lab_ranges: tuple[int, int, int]
    lab_offsets: tuple[int, int, int]
    lab_illuminant: int
    has_more_codestreams: bool
    has_part2_filter: bool
    has_part2_decomposition: bool


@dataclass(frozen=True)
class Box:
    """A box that decoding has no use for, such as XML or georeferencing. `depth` counts those around it."""

    type: str
    depth: int
    offset: int
    length: int


def _record(kind: Any, facts: dict[str, Any]) -> Any:
    flags = {name: bool(facts[name]) for name, annotation in kind.__annotations__.items() if annotation is bool}
    return kind(**facts | flags | {name: _NAMES[name][facts[name]] for name in facts.keys() & _NAMES.keys()})


class _Reader:
    """Reads a file object for the decoder's threads, and keeps its last exception for the caller's."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._lock = threading.Lock()
        self.length = file.seek(0, os.SEEK_END)
        self.cause: BaseException | None = None

    def __call__(self, offset: int, length: int) -> bytes:
        parts = []
        try:
            with self._lock:
                self._file.seek(offset)
                while length > 0 and (part := self._file.read(length)):
                    parts.append(part)
                    length -= len(part)
            return b"".join(parts)
        except BaseException as cause:
            self.cause = cause
            raise


class Image(Opened):
    """A file whose headers are read once, and of which each call reads only what it needs. See open()."""

    def __init__(
        self, source: Item, *, memory_bytes: int = 0, gap_bytes: int = 0, ignore_length_markers: bool = False
    ) -> None:
        self._name = name_of(source)
        self._options = {
            "memory_bytes": _checks.whole("memory_bytes", memory_bytes, 0, _checks.INT64_MAX),
            "gap_bytes": _checks.whole("gap_bytes", gap_bytes, 0, _checks.INT64_MAX),
            "ignore_length_markers": bool(ignore_length_markers),
        }
        self._reader: _Reader | None = None
        self._source: Any = source
        if self._name:
            file = File(source)
            self._source, opened = file.path, (file, 0, file.length)
        elif hasattr(source, "seek") and hasattr(source, "readinto") and source.seekable():
            self._reader = _Reader(source)
            opened = (self._reader, 0, self._reader.length)  # type: ignore[assignment]
        else:
            self._source = opened = source_of(source)
        with self._naming():
            self._core: _core.Image | None = _core.open_image(opened, *self._options.values())  # type: ignore[arg-type]
        facts = self._handle().info()
        facts["components"] = tuple(_record(Component, component) for component in facts["components"])
        self.info: Info = _record(Info, facts)

    @contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            yield
        except Error as error:
            self._explain(error)
            named(error, self._name, error.index)
            raise

    def _explain(self, error: Error) -> None:
        reader = self._reader
        if reader and reader.cause and isinstance(error, ReadError):
            cause, reader.cause = reader.cause, None
            if not isinstance(cause, Exception):  # such as KeyboardInterrupt, which no handler of errors may swallow
                raise cause
            error.__cause__ = cause

    def _handle(self) -> _core.Image:
        if not self._core:
            raise ArgumentError("the image is closed")
        return self._core

    @property
    def width(self) -> int:
        return self.info.width

    @property
    def height(self) -> int:
        return self.info.height

    @property
    def levels(self) -> int:
        """The greatest value of `reduce`."""
        return self.info.levels

    @property
    def icc_profile(self) -> bytes | None:
        return self.info.icc_profile

    def measure(self, **options: Unpack[DecodeOptions]) -> tuple[tuple[int, ...], np.dtype[Any]]:
        """The shape, HW or HWC, and the native type that decode() would give."""
        data, failures = _core.measure(Selection([self._handle()]).arguments(), Form(options).measuring)
        with self._naming():
            raise_first(failures)
        measures = Measures._make(memoryview(data).cast("I"))
        return measures.size[:2] if measures.channels == 1 else measures.size, result_types([measures], None)[0]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.measure()[0]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.measure()[1]

    @property
    def comments(self) -> list[str | bytes]:
        """Those of the main header, as text where the file says that they are."""
        return [data.decode("iso8859-15") if is_text else data for data, is_text in self._handle().comments()]

    @property
    def boxes(self) -> list[Box]:
        return [Box(kind.decode("latin-1"), *place) for kind, *place in self._handle().boxes()]

    def read_box(self, box: Box) -> bytes:
        with self._naming():
            return self._handle().read_box(self.boxes.index(box))

    def stats(self) -> dict[str, int]:
        """Its memory, and what has been read: the fields of the C library's j2kcuda_image_stats."""
        return self._handle().stats()

    def decode(self, *, region: Region | None = None, **options: Unpack[DecodeOptions]) -> Array:
        """The picture, or the x, y, width and height of `region`, in pixels of the chosen reduction."""
        with self._naming():
            return decode(self, region=region, **options)

    def read_region(self, corner: ArrayLike, size: ArrayLike, **options: Unpack[DecodeOptions]) -> Array:
        """The same, from an (x, y) and a (width, height)."""
        return self.decode(region=(*_checks.pair("corner", corner), *_checks.pair("size", size, 1)), **options)

    def read_patches(self, corners: ArrayLike, size: ArrayLike, **options: Unpack[DecodeOptions]) -> Array:
        """Regions of one size in one array, from an (x, y) for each. They must lie inside the picture."""
        table = _checks.rows("corners", corners, 2)
        if len(table) == 0 and options.get("out") is None:
            return self.read_patches([(0, 0)], size, **options)[:0]
        regions = np.hstack([table, np.tile(_checks.pair("size", size, 1), (len(table), 1))])
        selection = Selection([self._handle()], np.zeros(len(table), np.uintp), regions)
        result, failures = decode_selection(selection, options, stack=True)
        with self._naming():
            raise_first({number: named(error, f"patch {number}", number) for number, error in failures.items()})
        return result

    def make_resident(self, device: DeviceName = "cuda", *, decoder: Decoder | None = None) -> None:
        """Keeps the coded bytes on the decoder's device until the image is closed, so that calls read nothing."""
        with self._naming():
            (decoder or Decoder.default(device))._here().core.make_resident([self._handle()])

    def close(self) -> None:
        """Calls that are under way on other threads finish first."""
        self._core = self._source = self._reader = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[..., "Image"], tuple[Any, ...]]:
        """A path is pickled as itself, and a buffer with its bytes."""
        self._handle()
        return _reopen, (bytes(self._source) if isinstance(self._source, memoryview) else self._source, self._options)

    def __repr__(self) -> str:
        return f"<j2kcuda.Image {self.width}x{self.height} with {len(self.info.components)} components>"


def _reopen(source: Item, options: dict[str, Any]) -> Image:
    return Image(source, **options)


def open(source: Item, *, memory_bytes: int = 0, gap_bytes: int = 0, ignore_length_markers: bool = False) -> Image:
    """Opens a path, a buffer or a seekable binary file, which must stay as it is while the image is used.

    The keywords are those of the C library's j2kcuda_image_options.
    """
    return Image(source, memory_bytes=memory_bytes, gap_bytes=gap_bytes, ignore_length_markers=ignore_length_markers)
