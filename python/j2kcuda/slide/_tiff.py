# SPDX-License-Identifier: MIT OR Apache-2.0
"""Aperio SVS and pyramidal TIFF, as tifffile reads them."""

import functools
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._files import File
from ..errors import CorruptError, Error, ReadError, TruncatedError, UnsupportedError
from . import _writer
from ._level import EMPTY, Level, blame_tile, grid_size
from ._pyramid import Contents, Pyramid, naming, positive
from ._tiles import Extents
from ._writer import APERIO_RGB, APERIO_YCC, Page, Tag

try:
    import tifffile
except ImportError as missing:
    raise ImportError("SVS and TIFF slides need tifffile: pip install 'j2kcuda[slide]'") from missing

TiffPage: TypeAlias = Any

_JPEG_2000 = (33003, 33004, 33005, 34712)
_LOSSY = 33004
_ORIENTATION, _SOFTWARE = 274, 305  # tags
_GREY, _RGB, _YCC = 1, 2, 6  # photometric interpretations
_MICRONS = {2: 25400, 3: 10000}  # in a unit of resolution
_CENTIMETRE = 3
_ASSOCIATED = re.compile(r"^(label|macro|thumbnail)\b", re.IGNORECASE | re.MULTILINE)

# Tags that point into their file: free space, SubIFDs, old-style JPEG's tables, Exif, GPS and interoperability.
_POINTERS = {*_writer.STRIP_TABLES, *_writer.TILE_TABLES, 288, 289, 330, 513, 514, 519, 520, 521, 34665, 34853, 40965}
_DIRECTORY_TYPES = (13, 18)


@contextmanager
def _pages(file: File) -> Iterator[list[TiffPage]]:
    """Each page is followed by its SubIFDs. tifffile would only log that one is missing."""
    try:
        with tifffile.TiffFile(file.path, is_ome=False, is_ndpi=False, is_lsm=False, is_scanimage=False) as tiff:
            if not os.path.sameopenfile(tiff.filehandle.fileno(), file.fileno()):
                raise ReadError("the file has been replaced since it was opened")
            pages: list[TiffPage] = []
            for page in tiff.pages:
                assert isinstance(page, tifffile.TiffPage)
                subpages = list(page.pages or ())
                if len(subpages) < len(page.subifds or ()):
                    raise TruncatedError(f"a SubIFD of page {page.index} is missing")
                pages += [page, *subpages]
            if not pages or any(file.read(tiff.pages.next_page_offset or 0, tiff.tiff.offsetsize)):
                raise TruncatedError(f"the directory of page {len(tiff.pages)} is missing")
            yield pages
    except (Error, OSError, MemoryError):
        raise
    except Exception as cause:  # tifffile raises many kinds for a damaged file
        raise CorruptError(f"the TIFF structure is damaged: {cause}") from cause


def _name_of(value: Any) -> str:
    return f"{value.name} ({int(value)})" if hasattr(value, "name") else str(value)


def _is_aperio(page: TiffPage) -> bool:
    return bool(page.description.startswith("Aperio"))


def _is_level(page: TiffPage, base: TiffPage) -> bool:
    if not page.is_tiled or page.compression not in _JPEG_2000 or _ASSOCIATED.search(page.description):
        return False
    if page.treeindex[:-1] != (base.treeindex if base.subifds else ()):  # it is of another picture
        return False
    if base.description.rstrip().endswith("OME>") and not (page.is_reduced or base.subifds):
        return False  # it is another scene, which may have the same shape
    skew = abs(page.imagewidth * base.imagelength - page.imagelength * base.imagewidth)
    has_base_shape = skew <= base.imagewidth + base.imagelength  # within a pixel
    is_smaller = page.imagewidth <= base.imagewidth and page.imagelength <= base.imagelength
    return bool(is_smaller and (has_base_shape or page.is_reduced or _is_aperio(base)))


def _level_pages(pages: list[TiffPage]) -> list[TiffPage]:
    """The first of each size, as later ones are other planes or channels."""
    base = max(pages, key=lambda page: page.imagewidth * page.imagelength * page.is_tiled)
    base = pages[0] if pages[0].is_tiled else base
    if base.compression not in _JPEG_2000:
        raise UnsupportedError(f"the slide's compression is {_name_of(base.compression)}, and not JPEG 2000")
    if not base.is_tiled:
        raise UnsupportedError("the picture is in strips, and not in tiles")
    by_size = {(base.imagewidth, base.imagelength): base}
    for page in pages:
        if _is_level(page, base):
            by_size.setdefault((page.imagewidth, page.imagelength), page)
    return [by_size[size] for size in sorted(by_size, reverse=True)]


def _extents(page: TiffPage) -> NDArray[np.uint64]:
    """From the tags themselves, as tifffile mends the page's own tables."""
    codes = _writer.TILE_TABLES if page.is_tiled else _writer.STRIP_TABLES
    offsets, lengths = (np.array(page.tags.valueof(code, ()), np.uint64).ravel() for code in codes)
    if len(offsets) != len(lengths):
        raise CorruptError(f"there are {len(offsets)} offsets and {len(lengths)} byte counts")
    return np.stack([offsets, np.where(offsets == 0, offsets, lengths)], axis=1)


def _check_samples(page: TiffPage) -> None:
    if page.photometric not in (_GREY, _RGB, _YCC):
        raise UnsupportedError(f"the photometric interpretation is {_name_of(page.photometric)}")
    if page.sampleformat != 1 or not isinstance(page.bitspersample, int):
        raise UnsupportedError("the samples are not unsigned integers of one depth")
    if page.imagedepth != 1 or (page.planarconfig != 1 and page.samplesperpixel > 1):
        raise UnsupportedError("the tiles are in separate planes, by channel or by depth")


def _is_by_libvips(base: TiffPage) -> bool:
    """It leaves no name. Of the writers of 33004, it alone gives an orientation and no software."""
    return bool(base.compression == _LOSSY and _ORIENTATION in base.tags and _SOFTWARE not in base.tags)


def _is_ycc(level: Level, page: TiffPage, base: TiffPage) -> bool:
    """Whether decoding leaves YCbCr. Writers disagree on what the tags mean."""
    if _is_by_libvips(base):  # it converts three channels itself, codes them with a component transform, and says RGB
        return level.samples == 3
    if page.compression == APERIO_YCC and _is_aperio(base):
        return True
    if page.compression == APERIO_RGB or (page.compression != APERIO_YCC and page.photometric != _YCC):
        return False
    # Bio-Formats and tifffile use 33003 for RGB, and others say YCbCr of a component transform, which decoding undoes.
    info = level.first_info()
    box_decides = info is not None and info.container != "j2c" and page.photometric != _YCC
    return not (box_decides or (info and info.component_transform))


def _read_level(file: File, page: TiffPage, base: TiffPage) -> Level:
    _check_samples(page)
    size, tile_size = (int(page.imagewidth), int(page.imagelength)), (int(page.tilewidth), int(page.tilelength))
    across, down = grid_size(size, tile_size)
    table = _extents(page)
    if len(table) != across * down:
        raise CorruptError(f"{len(table)} tiles are listed, and {size[0]}x{size[1]} pixels need {across}x{down}")
    offsets, lengths = table.T
    for number in np.flatnonzero(lengths > file.length - np.minimum(offsets, file.length))[:1].tolist():
        words = f"its {lengths[number]} bytes at offset {offsets[number]} go past the file's end at {file.length}"
        raise blame_tile(TruncatedError(words), number % across, number // across)
    numbers = np.where(lengths > 0, np.arange(len(table), dtype=np.int32), EMPTY).reshape(down, across)
    level = Level(size, tile_size, Extents(file, table), numbers, page.samplesperpixel, page.bitspersample)
    return replace(level, is_ycc=True) if _is_ycc(level, page, base) else level


def _resolution(page: TiffPage) -> tuple[float, float] | None:
    """In microns a pixel. In an SVS file, dots per inch are some writer's default."""
    unit = page.tags.valueof(_writer.RESOLUTION_UNIT)
    ratios = [page.tags.valueof(code, (0, 0)) for code in (_writer.X_RESOLUTION, _writer.Y_RESOLUTION)]
    if unit not in _MICRONS or (_is_aperio(page) and unit != _CENTIMETRE):
        return None
    if not all(isinstance(ratio, tuple) and len(ratio) == 2 and min(ratio) > 0 for ratio in ratios):
        return None
    x, y = (_MICRONS[unit] * units / pixels for pixels, units in ratios)
    return x, y


def _segments(file: File, table: NDArray[np.uint64]) -> Iterator[bytes]:
    with naming("an associated image"):
        for offset, length in table.tolist():
            yield file.read(offset, length)


def _copy(file: File, page: TiffPage) -> Page:
    layout = page.parent.tiff
    if struct.unpack(layout.tagnoformat, file.read(page.offset, layout.tagnosize)) != (len(page.tags),):
        raise CorruptError(f"page {page.index} has a damaged tag, which would be lost")
    tags = {
        tag.code: Tag(int(tag.dtype), tag.count, file.read(tag.valueoffset, tag.valuebytecount))
        for tag in page.tags
        if tag.code not in _POINTERS and tag.dtype not in _DIRECTORY_TYPES
    }
    return Page(tags, _segments(file, _extents(page)), page.parent.byteorder)


def _contents(file: File) -> Contents:
    with _pages(file) as pages:
        levels = _level_pages(pages)
        contents = Contents([_copy(file, page) for page in levels])
        for number, page in enumerate(pages):
            if any(page is level for level in levels):
                continue
            # OpenSlide takes every tiled page of an SVS file for a level, and decodes JPEG 2000 only in those.
            if not _is_aperio(levels[0]) and (page.is_tiled or page.compression in _JPEG_2000):
                contents.left_out.append(f"page {page.index} ({page.imagewidth}x{page.imagelength})")
                continue
            copy, match = _copy(file, page), _ASSOCIATED.search(page.description)
            name = match[1].lower() if match else "thumbnail" if number == 1 else None
            if name and not _is_aperio(levels[0]):
                copy.name(name, page.description)
            if name == "thumbnail" and not contents.thumbnail:
                contents.thumbnail = copy
            else:
                contents.associated.append(copy)
        return contents


def read_tiff(file: File) -> Pyramid:
    with _pages(file) as all_pages:
        pages, levels = _level_pages(all_pages), []
        for number, page in enumerate(pages):
            with naming(f"level {number}"):
                levels.append(_read_level(file, page, pages[0]))
        base = pages[0]
        fields = [field.partition("=") for field in base.description.split("|")[1:]] if _is_aperio(base) else []
        properties = {f"aperio.{key.strip()}": value.strip() for key, equals, value in fields if equals}
        mpp = positive(properties.get("aperio.MPP"))
        return Pyramid(
            levels,
            "aperio" if _is_aperio(base) else "generic-tiff",
            [file.path],
            functools.partial(_contents, file),
            description=base.description or None,
            mpp=(mpp, mpp) if mpp else _resolution(base),
            objective_power=positive(properties.get("aperio.AppMag")),
            icc_profile=bytes(base.tags.valueof(_writer.ICC_PROFILE, b"")) or None,
            properties=properties,
        )
