# SPDX-License-Identifier: MIT OR Apache-2.0
"""Where each frame's coded bytes are in encapsulated Pixel Data (PS3.5 A.4)."""

import io
import os
import struct
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydicom import Dataset
from pydicom.encaps import parse_basic_offsets, parse_fragments

from .._files import File
from ..errors import CorruptError, TruncatedError
from ._header import Source, frame_count, name_of, naming, read_dataset, require_jpeg_2000, syntax_of, whole_dataset

NO_PIXEL_DATA = "there is no Pixel Data: the file is cut, holds no image, or was read without its pixels"

_ITEM = struct.Struct("<4sI")  # a tag and a length
_ITEM_TAG, _DELIMITER_TAG, _PIXEL_DATA_TAG = b"\xfe\xff\x00\xe0", b"\xfe\xff\xdd\xe0", b"\xe0\x7f\x10\x00"
_UNDEFINED_LENGTH = b"\xff" * 4
_FRAME_SIGNATURES = (b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  ")  # a codestream and a JP2 file
_UNSEEN, _IN_FRAGMENTS = -1, -2  # in place of a length


class _Buffer:
    """A dataset's Pixel Data, with the interface of a File."""

    def __init__(self, data: bytes) -> None:
        self.view = memoryview(data)
        self.length = len(data)

    def read(self, offset: int, length: int) -> bytes:
        return self.view[offset : offset + length].tobytes()


def pixel_bytes(dataset: Dataset) -> bytes:
    data = dataset.get("PixelData")
    if not data:
        raise CorruptError(NO_PIXEL_DATA)
    if not isinstance(data, io.BufferedIOBase):
        return bytes(data)
    position = data.tell()
    try:
        return data.read()
    finally:
        data.seek(position)


def _enter_pixel_data(stream: BinaryIO) -> None:
    """From the element's tag to its first item."""
    tag, rest = stream.read(4), stream.read(4)
    if tag != _PIXEL_DATA_TAG:
        raise CorruptError(NO_PIXEL_DATA)
    if rest != _UNDEFINED_LENGTH and rest[:2].isalpha():  # an explicit VR
        stream.read(4)


class Frames:
    """The frames of one file or dataset, in a JPEG 2000 or HTJ2K syntax. `header` has its attributes.

    From a path, a frame is looked at only when it is asked for, unless there is no offset table. Threads may share it.
    """

    def __init__(self, source: Source, name: str | None = None) -> None:
        self.name = name_of(source) if name is None else name
        self._data: File | _Buffer
        if isinstance(source, str | os.PathLike):
            self._data = File(source)
            descriptor = self._data.fileno()  # under the file's name, which pydicom records
            with naming(self.name), open(source, "rb", opener=lambda *_: os.dup(descriptor)) as stream:
                self.header = read_dataset(stream, stop_before_pixels=True)
                require_jpeg_2000(syntax_of(self.header))
                _enter_pixel_data(stream)
                self._starts = self._find_starts(stream)
        else:
            with naming(self.name):
                self.header = whole_dataset(source)
                require_jpeg_2000(syntax_of(self.header))
                self._data = _Buffer(data := pixel_bytes(self.header))
                self._starts = self._find_starts(io.BytesIO(data))
        self._lengths = np.full(len(self._starts), _UNSEEN, np.int64)

    def _find_starts(self, stream: BinaryIO) -> NDArray[np.int64]:
        """The position of each frame's first item."""
        count = frame_count(self.header)
        self._item_length(stream.tell(), "the Basic Offset Table")
        offsets = np.array(parse_basic_offsets(stream), np.uint64)
        table = "Basic Offset Table"
        if extended := self.header.get("ExtendedOffsetTable"):
            offsets, table = np.frombuffer(extended, "<u8"), "Extended Offset Table"
        if len(offsets) == 0:
            return self._scan(stream, count)
        if len(offsets) != count:
            raise CorruptError(f"Number of Frames is {count}, and the {table} has {len(offsets)}")
        if len(outside := np.flatnonzero(offsets >= self._data.length - stream.tell())):
            raise TruncatedError(f"the {table} puts frame {outside[0]} past the end of the data")
        if offsets[0] != 0 or (offsets[1:] <= offsets[:-1]).any():
            raise CorruptError(f"the offsets in the {table} do not rise from 0")
        return offsets.astype(np.int64) + stream.tell()

    def _scan(self, stream: BinaryIO, count: int) -> NDArray[np.int64]:
        items = parse_fragments(stream)[1]
        if len(items) != count:
            if items:
                self._item_length(items[-1], "the last fragment")
            items = items[:1] + [item for item in items[1:] if self._starts_frame(item)]
        if len(items) != count:
            raise CorruptError(f"Number of Frames is {count}, and the Pixel Data has {len(items)}")
        return np.array(items, np.int64)

    def _starts_frame(self, item: int) -> bool:
        """A codestream that follows the header of its box is the rest of a JP2 file."""
        around = self._data.read(item - 4, min(20, self._data.length - item + 4))
        return around[4 + _ITEM.size :].startswith(_FRAME_SIGNATURES) and not around.startswith(b"jp2c")

    def _item_length(self, position: int, what: str) -> int:
        room = self._data.length - position - _ITEM.size
        tag, length = _ITEM.unpack(self._data.read(position, _ITEM.size)) if room >= 0 else (_ITEM_TAG, 0)
        if tag != _ITEM_TAG:
            raise CorruptError(f"there is no item at byte {position}, where {what} should be")
        if length > room:
            raise TruncatedError(f"{what} goes past the end of the data")
        return int(length)

    def _is_end(self, position: int) -> bool:
        return position + 4 > self._data.length or self._data.read(position, 4) == _DELIMITER_TAG

    def _fragments(self, number: int) -> list[tuple[int, int]]:
        """The offset and length of each."""
        position = int(self._starts[number])
        end = int(self._starts[number + 1]) if number + 1 < len(self._starts) else None
        fragments: list[tuple[int, int]] = []
        while not fragments or not (self._is_end(position) if end is None else position >= end):
            if fragments and self._starts_frame(position):
                raise CorruptError(f"there is a frame after frame {number} that Number of Frames does not count")
            length = self._item_length(position, f"frame {number}")
            fragments.append((position + _ITEM.size, length))
            position += _ITEM.size + length
        if end is not None and position != end:
            raise CorruptError(f"frame {number} runs past the place that the offset table gives frame {number + 1}")
        return fragments

    def __len__(self) -> int:
        return len(self._starts)

    def read(self, number: int) -> bytes | memoryview:
        """One frame's codestream or JP2 file, with any padding."""
        with naming(self.name):
            fragments = self._fragments(range(len(self))[number])
            if isinstance(self._data, _Buffer) and len(fragments) == 1:
                return self._data.view[fragments[0][0] : sum(fragments[0])]
            return b"".join(self._data.read(*fragment) for fragment in fragments)

    def sources(self, numbers: ArrayLike | None = None) -> list[Any] | tuple[File, NDArray[np.uint64]]:
        """A Selection's sources for these frames, by default all. From a file, only fragmented ones are read here."""
        chosen = np.arange(len(self)) if numbers is None else np.asarray(numbers, np.intp)
        if isinstance(self._data, File):
            with naming(self.name):
                for number in chosen[self._lengths[chosen] == _UNSEEN].tolist():
                    fragments = self._fragments(number % len(self))
                    self._lengths[number] = fragments[0][1] if len(fragments) == 1 else _IN_FRAGMENTS
            extents = np.stack([self._starts[chosen] + _ITEM.size, self._lengths[chosen]], axis=1)
            if (extents[:, 1] >= 0).all():
                return self._data, extents.astype(np.uint64)
        return [self.read(number) for number in chosen.tolist()]
