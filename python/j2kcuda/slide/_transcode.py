# SPDX-License-Identifier: MIT OR Apache-2.0
"""Writing a pyramid as an SVS file with HT tiles, the one form in which OpenSlide reads those."""

import os
import warnings
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from .._codecs import Encoder
from .._files import Path, replacing
from .._items import Selection
from .._settings import transcoding_fields
from ..errors import ArgumentError, UnsupportedError
from . import _writer
from ._level import EMPTY, Level
from ._pyramid import Pyramid, naming
from ._writer import APERIO_RGB, APERIO_YCC, LONG, RATIONAL, SHORT, Page

_BYTES_AT_ONCE = 32 << 20
_TILES_AT_ONCE = 2048
_RGB = 2
_CENTIMETRE, _MICRONS_A_CENTIMETRE = 3, 10000


def _transcode_tiles(level: Level, numbers: list[int], sources: list[Any], encoder: Encoder) -> list[bytes]:
    failures = level.misfits(Selection(sources))
    if not failures:
        tiles, failures = encoder._here().core.transcode(sources, transcoding_fields({"container": "j2c"}))
    if failures:
        raise level.blame(failures[min(failures)], numbers[min(failures)])
    return tiles


def _segments(level: Level, name: str, encoder: Encoder) -> Iterator[bytes]:
    """In batches of bounded size. An empty tile stays empty."""
    numbers = level.numbers.ravel()
    with naming(name):
        start = 0
        while start < len(numbers):
            batch, sources, held = [], {}, 0
            for number in numbers[start : start + _TILES_AT_ONCE].tolist():
                batch.append(number)
                if number != EMPTY:
                    sources[number] = level.tiles.read(number)
                    held += len(sources[number])
                if held >= _BYTES_AT_ONCE:
                    break
            written = _transcode_tiles(level, list(sources), list(sources.values()), encoder)
            tiles = dict(zip(sources, written, strict=True))
            yield from (tiles.get(number, b"") for number in batch)
            start += len(batch)


def _tag_as_aperio(page: Page, level: Level) -> None:
    """The tiles lose their boxes, so the compression's number must say if they are YCbCr."""
    info = level.first_info()
    is_ycc = level.is_ycc or (info is not None and info.colour_model == "YCC")
    page.put(_writer.COMPRESSION, SHORT, APERIO_YCC if is_ycc else APERIO_RGB)
    page.put(_writer.PHOTOMETRIC, SHORT, _RGB)
    page.put(_writer.TILE_WIDTH, LONG, level.tile_size[0])
    page.put(_writer.TILE_HEIGHT, LONG, level.tile_size[1])
    page.tags.pop(_writer.YCC_SUBSAMPLING, None)


def _describe_as_aperio(page: Page, pyramid: Pyramid) -> None:
    """Aperio's fields have one pixel size, so the resolution tags keep the two."""
    (width, height), mpp = pyramid.levels[0].size, pyramid.mpp
    fields = [f"Aperio format, by j2kcuda\n{width}x{height} {pyramid.description or ''}", f"Source = {pyramid.vendor}"]
    fields += [f"AppMag = {pyramid.objective_power:g}"] if pyramid.objective_power else []
    fields += [f"MPP = {mpp[0]!r}"] if mpp and mpp[0] == mpp[1] else []
    page.describe("|".join(fields))
    if mpp and all(1e-5 < length < 1e9 for length in mpp):
        for code, length in zip((_writer.X_RESOLUTION, _writer.Y_RESOLUTION), mpp, strict=True):
            pixels = Fraction(_MICRONS_A_CENTIMETRE / length)
            page.put(code, RATIONAL, pixels.limit_denominator((1 << 31) // (int(pixels) + 1)).as_integer_ratio())
        page.put(_writer.RESOLUTION_UNIT, SHORT, _CENTIMETRE)
    if pyramid.icc_profile:
        page.put_bytes(_writer.ICC_PROFILE, _writer.UNDEFINED, pyramid.icc_profile)


def write_ht_slide(pyramid: Pyramid, path: Path, encoder: Encoder, is_big: bool) -> None:
    if os.path.exists(path) and any(os.path.samefile(path, source) for source in pyramid.paths):
        raise ArgumentError(f"{os.fspath(path)!r} is a file of the slide itself")
    if any((level.samples, level.depth) != (3, 8) for level in pyramid.levels):
        raise UnsupportedError("only a slide of 8-bit RGB can be written as SVS")
    contents = pyramid.contents()
    pages = contents.level_pages
    for number, (page, level) in enumerate(zip(pages, pyramid.levels, strict=True)):
        _tag_as_aperio(page, level)
        page.segments = _segments(level, f"level {number}", encoder)
    if pyramid.vendor != "aperio":
        _describe_as_aperio(pages[0], pyramid)
    if contents.left_out:
        warnings.warn(f"an SVS file cannot hold these images: {', '.join(contents.left_out)}", stacklevel=3)
    thumbnail = [contents.thumbnail] if contents.thumbnail else []
    is_big = is_big or pages[0].order == ">"  # OpenSlide 4.0 opens big-endian files only in that form
    with replacing(path) as file:
        _writer.write_tiff(file, [pages[0], *thumbnail, *pages[1:], *contents.associated], is_big)
