# SPDX-License-Identifier: MIT OR Apache-2.0
"""Writing coded tiles and strips to a TIFF file, under tags that stay byte for byte.

tifffile's writer derives a page's tags anew, refuses some tile sizes, and must know beforehand if BigTIFF is needed.
"""

import struct
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

ASCII, SHORT, LONG, RATIONAL, UNDEFINED, LONG8 = 2, 3, 4, 5, 7, 16

SUBFILE_TYPE, WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC, DESCRIPTION = 254, 256, 257, 258, 259, 262, 270
SAMPLES, ROWS_PER_STRIP, X_RESOLUTION, Y_RESOLUTION, PLANAR, RESOLUTION_UNIT = 277, 278, 282, 283, 284, 296
TILE_WIDTH, TILE_HEIGHT, YCC_SUBSAMPLING, ICC_PROFILE = 322, 323, 530, 34675
STRIP_TABLES, TILE_TABLES = (273, 279), (324, 325)  # the offsets and the lengths
APERIO_YCC, APERIO_RGB = 33003, 33005  # compressions

_ELEMENTS = {SHORT: "u2", LONG: "u4", RATIONAL: "u4", LONG8: "u8"}
_SUBFILE_TYPES = {"thumbnail": 0, "label": 1, "macro": 9}
_HEADER_BYTES = 16  # BigTIFF's, and room enough for the other


class Tag(NamedTuple):
    kind: int
    length: int  # in values
    data: bytes


@dataclass
class Page:
    tags: dict[int, Tag]  # all but the tables of offsets and lengths
    segments: Iterable[bytes] = ()  # its tiles or strips
    order: str = "<"  # of the bytes in its tags and samples, and the same in all of a file's pages

    def put(self, code: int, kind: int, values: ArrayLike) -> None:
        numbers = np.array(values, self.order + _ELEMENTS[kind])
        self.tags[code] = Tag(kind, numbers.size // (2 if kind == RATIONAL else 1), numbers.tobytes())

    def put_bytes(self, code: int, kind: int, data: bytes) -> None:
        self.tags[code] = Tag(kind, len(data), data)

    def describe(self, text: str) -> None:
        self.put_bytes(DESCRIPTION, ASCII, text.encode() + b"\0")

    def name(self, name: str, remark: str) -> None:
        """As an SVS file's label, macro or thumbnail. Some readers go by the description, and others by the type."""
        self.describe(f"Aperio\n{name} {remark}")
        self.put(SUBFILE_TYPE, LONG, _SUBFILE_TYPES[name])


def rgb_page(size: tuple[int, int], compression: int) -> Page:
    page = Page({})
    page.put(WIDTH, LONG, size[0])
    page.put(HEIGHT, LONG, size[1])
    for code, values in (BITS, [8, 8, 8]), (COMPRESSION, compression), (PHOTOMETRIC, 2), (SAMPLES, 3), (PLANAR, 1):
        page.put(code, SHORT, values)
    return page


def _write_segments(file: BinaryIO, segments: Iterable[bytes]) -> tuple["array[int]", "array[int]"]:
    offsets, lengths, position = array("Q"), array("Q"), file.tell()
    for segment in segments:
        offsets.append(position if segment else 0)
        lengths.append(len(segment))
        position += file.write(segment)
    return offsets, lengths


def _append(file: BinaryIO, data: bytes) -> int:
    """At an even offset, which it returns."""
    file.write(bytes(file.tell() % 2))
    offset = file.tell()
    file.write(data)
    return offset


def _write_directory(file: BinaryIO, page: Page, following: int, is_big: bool) -> int:
    word = struct.Struct(page.order + ("Q" if is_big else "I"))
    entries = [struct.pack(page.order + ("Q" if is_big else "H"), len(page.tags))]
    for code, (kind, length, data) in sorted(page.tags.items()):
        value = data.ljust(word.size, b"\0") if len(data) <= word.size else word.pack(_append(file, data))
        entries.append(struct.pack(page.order + "HH", code, kind) + word.pack(length) + value)
    return _append(file, b"".join(entries) + word.pack(following))


def write_tiff(file: BinaryIO, pages: list[Page], is_big: bool) -> None:
    """The directories come last, when it is known whether their offsets need BigTIFF."""
    file.write(bytes(_HEADER_BYTES))
    tables = [_write_segments(file, page.segments) for page in pages]
    tags = [tag for page in pages for tag in page.tags.values()]
    bound = sum(len(tag.data) + 16 for tag in tags) + sum(8 * len(offsets) + 64 for offsets, _ in tables)
    is_big = is_big or file.tell() + bound >= 1 << 32 or any(tag.kind >= LONG8 for tag in tags)
    following = 0
    for page, table in zip(reversed(pages), reversed(tables), strict=True):
        for code, values in zip(TILE_TABLES if TILE_WIDTH in page.tags else STRIP_TABLES, table, strict=True):
            page.put(code, LONG8 if is_big else LONG, values)
        following = _write_directory(file, page, following, is_big)
    order = pages[0].order
    file.seek(0)
    file.write(b"II" if order == "<" else b"MM")
    file.write(struct.pack(order + "HHHQ", 43, 8, 0, following) if is_big else struct.pack(order + "HI", 42, following))
