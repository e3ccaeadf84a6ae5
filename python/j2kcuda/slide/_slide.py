# SPDX-License-Identifier: MIT OR Apache-2.0
"""The class Slide."""

import importlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._arrays import Array
from .._codecs import Decoder, DeviceName, Encoder
from .._files import File, Path
from .._form import OutputOptions
from .._results import ERROR_MODES, ErrorMode, Failures, Statuses, named, raise_first, raise_for_one, statuses
from ..errors import ArgumentError, CorruptError
from ._level import Level
from ._patches import Colour, read_patches
from ._pyramid import Pyramid, naming
from ._thumbnail import shrink
from ._transcode import write_ht_slide

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_BARE_DICOM_START = b"\2\0"  # of a file without the preamble
_MOST_COORDINATE = 1 << 40


def _read_pyramid(path: str, focal_plane: int, optical_path: str | None) -> Pyramid:
    """A DICOM file's preamble may make it a TIFF file too."""
    if not os.path.isdir(path):
        file = File(path)
        start = file.read(0, min(file.length, 132))
        if start[128:] != b"DICM" and not start.startswith(_BARE_DICOM_START):
            if not start.startswith(_TIFF_SIGNATURES):
                raise CorruptError("the file is neither TIFF nor DICOM")
            if focal_plane or optical_path is not None:
                raise ArgumentError("only a DICOM slide has focal planes and optical paths")
            from ._tiff import read_tiff

            return read_tiff(file)
    importlib.import_module("..dicom", __package__)  # without pydicom, this names the extra
    from ._dicom import read_series

    return read_series(path, focal_plane, optical_path)


def _colour(fill: int | Sequence[int] | None, depth: int) -> Colour:
    white = (1 << depth) - 1
    values: Any = [white] * 3 if fill is None else [fill] * 3 if np.ndim(fill) == 0 else fill
    if len(values) != 3:
        raise ArgumentError(f"fill must be one number or three, not {fill!r}")
    red, green, blue = (_checks.whole("fill", value, 0, white) for value in values)
    return red, green, blue


class Slide:
    """An SVS or pyramidal TIFF file, or a DICOM series by its folder or any of its files. Threads may share it.

    Names and coordinates are OpenSlide's, and pixels are RGB. Empty tiles and the outside have the colour `fill`, by
    default white. `focal_plane` and `optical_path` choose among those of a DICOM slide, by default the first.
    `sycc` says whether decoded tiles are YCbCr, for a container that is wrong about it.
    """

    def __init__(
        self,
        path: Path,
        *,
        fill: int | Sequence[int] | None = None,
        focal_plane: int = 0,
        optical_path: str | None = None,
        sycc: bool | None = None,
    ) -> None:
        self.path = os.path.abspath(os.fsdecode(path))
        self._name = repr(os.fsdecode(path))
        self._options = {"fill": fill, "focal_plane": focal_plane, "optical_path": optical_path, "sycc": sycc}
        with naming(self._name):
            pyramid = _read_pyramid(self.path, _checks.whole("focal_plane", focal_plane), optical_path)
        if sycc is not None:
            pyramid.levels = [replace(level, is_ycc=bool(sycc)) for level in pyramid.levels]
        self._pyramid: Pyramid | None = pyramid
        self._fills = [_colour(fill, level.depth) for level in pyramid.levels]
        self.dimensions = width, height = pyramid.levels[0].size
        self.level_count = len(pyramid.levels)
        self.level_dimensions = tuple(level.size for level in pyramid.levels)
        self.level_downsamples = tuple((width / w + height / h) / 2 for w, h in self.level_dimensions)
        self.level_tile_sizes = tuple(level.tile_size for level in pyramid.levels)
        self.dtype = pyramid.levels[0].dtype
        self.mpp = pyramid.mpp
        self.icc_profile = pyramid.icc_profile
        self.focal_plane_count = pyramid.focal_plane_count
        self.optical_paths = pyramid.optical_paths
        standard = {"vendor": pyramid.vendor, "comment": pyramid.description}
        standard["objective-power"] = f"{pyramid.objective_power:g}" if pyramid.objective_power else None
        standard |= {"mpp-x": repr(self.mpp[0]), "mpp-y": repr(self.mpp[1])} if self.mpp else {}
        self.properties = pyramid.properties | {f"openslide.{key}": text for key, text in standard.items() if text}

    def _opened(self) -> Pyramid:
        pyramid = self._pyramid
        if not pyramid:
            raise ArgumentError("the slide is closed")
        return pyramid

    def _level(self, level: int) -> Level:
        return self._opened().levels[_checks.whole("level", level, 0, self.level_count - 1)]

    def _read(
        self, corners: ArrayLike, size: ArrayLike, level: int, options: Mapping[str, Any], is_batch: bool
    ) -> tuple[Array, Failures]:
        source = self._level(level)
        table = _checks.rows("corners" if is_batch else "location", corners, 2, -_MOST_COORDINATE, _MOST_COORDINATE)
        if level:
            table = np.floor(table / self.level_downsamples[level] + 0.5).astype(np.int64)
        return read_patches(source, table, _checks.pair("size", size, 1), self._fills[level], options, is_batch)

    def _read_in_level(
        self, corner: tuple[int, int], level: int, size: tuple[int, int], options: Mapping[str, Any]
    ) -> Array:
        """From a corner in the level's own pixels."""
        result, failures = read_patches(
            self._level(level), np.array([corner]), size, self._fills[level], options, False
        )
        raise_for_one(failures, f"{self._name}: level {level}")
        return result

    def get_best_level_for_downsample(self, downsample: float) -> int:
        """The smallest level whose downsample is no greater."""
        return max((level for level, own in enumerate(self.level_downsamples) if own <= downsample), default=0)

    def read_region(self, location: ArrayLike, level: int, size: ArrayLike, **options: Unpack[OutputOptions]) -> Array:
        """An HWC array. `location` is an (x, y) in level 0, and `size` a (width, height) in the level's pixels."""
        if np.shape(location) != (2,):
            raise ArgumentError(f"location must be an x and a y, not {location!r}")
        result, failures = self._read(np.asarray(location)[None], size, level, options, False)
        raise_for_one(failures, f"{self._name}: level {level}")
        return result

    @overload
    def read_patches(
        self,
        corners: ArrayLike,
        size: ArrayLike,
        level: int = 0,
        *,
        errors: Literal["raise"] = "raise",
        **options: Unpack[OutputOptions],
    ) -> Array: ...

    @overload
    def read_patches(
        self,
        corners: ArrayLike,
        size: ArrayLike,
        level: int = 0,
        *,
        errors: Literal["return"],
        **options: Unpack[OutputOptions],
    ) -> tuple[Array, Statuses]: ...

    def read_patches(
        self,
        corners: ArrayLike,
        size: ArrayLike,
        level: int = 0,
        *,
        errors: ErrorMode = "raise",
        **options: Unpack[OutputOptions],
    ) -> Array | tuple[Array, Statuses]:
        """Regions of one size as an NHWC array, from an (x, y) in level 0 for each.

        With `errors="return"` a damaged tile gets the fill colour, and a list with each patch's exception, or None,
        comes after the result.
        """
        returns_errors = _checks.choice("errors", errors, ERROR_MODES)
        result, failures = self._read(corners, size, level, options, True)
        for number, error in failures.items():
            named(error, f"{self._name}: patch {number}: level {level}", number)
        if returns_errors:
            return result, statuses(failures, len(result))
        raise_first(failures)
        return result

    def get_thumbnail(self, size: ArrayLike = 1024, *, decoder: Decoder | None = None) -> NDArray[Any]:
        """The whole slide as an HWC array of NumPy's, shrunk to fit a (width, height)."""
        (width, height), (most_width, most_height) = self.dimensions, _checks.pair("size", size, 1)
        downsample = max(width / most_width, height / most_height, 1)
        level = self.get_best_level_for_downsample(downsample)
        fitted = max(round(width / downsample), 1), max(round(height / downsample), 1)
        with naming(f"{self._name}: level {level}"):
            return shrink(self._level(level), fitted, self._fills[level], decoder)

    thumbnail = get_thumbnail

    def make_resident(self, level: int = 0, device: DeviceName = "cuda", *, decoder: Decoder | None = None) -> None:
        """Keeps the level's coded tiles on the decoder's device, so that its calls read and parse nothing."""
        source = self._level(level)
        with naming(f"{self._name}: level {level}"):
            source.make_resident(decoder or Decoder.default(device))

    def evict(self, level: int = 0) -> None:
        """Undoes make_resident(). The memory serves the next resident tiles, or is freed by Decoder.empty_cache()."""
        self._level(level).resident = None

    def transcode(
        self, path: Path, *, bigtiff: bool = False, device: DeviceName = None, encoder: Encoder | None = None
    ) -> None:
        """Writes an SVS file with HT tiles that decode to the same pixels. It is BigTIFF if asked, or if it must be."""
        with naming(self._name):
            write_ht_slide(self._opened(), path, Encoder._choose(encoder, device), bigtiff)

    def close(self) -> None:
        """Calls that are under way on other threads finish first."""
        self._pyramid = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[..., "Slide"], tuple[Any, ...]]:
        """As its path and options. The copy has nothing resident."""
        self._opened()
        return _reopen, (self.path, self._options)

    def __repr__(self) -> str:
        return f"<j2kcuda.Slide {self._name}, {self.dimensions[0]}x{self.dimensions[1]} in {self.level_count} levels>"


def _reopen(path: str, options: dict[str, Any]) -> Slide:
    return Slide(path, **options)
