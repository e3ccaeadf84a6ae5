# SPDX-License-Identifier: MIT OR Apache-2.0
"""The slices of a series, in spatial order."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.uid import UID

from .._arrays import Array
from .._form import OutputOptions
from .._items import Selection
from ..errors import ArgumentError, CorruptError, UnsupportedError
from ._batch import Batch, decode_frames
from ._frames import Frames
from ._groups import decimals, holders, rescaling
from ._header import Source, dicom_files_in, frame_name, name_of, naming, read_header
from ._picture import Picture

Sources: TypeAlias = Source | Iterable[Source]

_SAME_PLACE_MM = 1e-4
_SAME_DIRECTION = 1e-3  # scanners round the cosines of one series differently from slice to slice
_EVEN_SPACING = 0.01  # as a part of the spacing, beside the rounding of positions to two decimals
_ROUNDING_MM = 0.01


@dataclass
class _Slice:
    name: str
    header: Dataset
    series_uid: str | None
    picture: Picture
    frame: int
    coded: bytes
    position: list[float]
    orientation: list[float]


def _listed(sources: Any) -> tuple[Sequence[Source], bool]:
    """And whether they are a folder's files."""
    is_path = isinstance(sources, str | os.PathLike)
    if is_path and os.path.isdir(sources):
        return dicom_files_in(sources), True
    is_one = is_path or isinstance(sources, Dataset | bytes) or hasattr(sources, "read")
    return [sources] if is_one else list(sources), False


def _geometry(header: Dataset, group: str, keyword: str, count: int, frames: range) -> list[list[float]]:
    values = [decimals(holder, keyword, count) for holder in holders(header, group, frames)]
    if None in values:
        raise ArgumentError(f"there is no {keyword}, so the slices have no spatial order")
    return [value for value in values if value]


def _read_slices(source: Source, name: str) -> list[_Slice]:
    """The coded bytes are read now, since a process cannot keep thousands of files open."""
    frames = Frames(source, name)
    header, numbers = frames.header, range(len(frames))
    with naming(name):
        picture, uid = Picture.of(header), header.get("SeriesInstanceUID")
        positions = _geometry(header, "PlanePositionSequence", "ImagePositionPatient", 3, numbers)
        orientations = _geometry(header, "PlaneOrientationSequence", "ImageOrientationPatient", 6, numbers)
    names = [frame_name(name, number) for number in numbers] if len(frames) > 1 else [name]
    return [
        _Slice(names[n], header, uid, picture, n, bytes(frames.read(n)), positions[n], orientations[n]) for n in numbers
    ]


def _is_no_image(path: Source, name: str) -> bool:
    """Such as a report or a DICOMDIR, in whatever transfer syntax. A slice that is cut early has no rows either."""
    with naming(name):
        header = read_header(path)
        kind = header.file_meta.get("MediaStorageSOPClassUID")
        return "Rows" not in header and isinstance(kind, UID) and "Image Storage" not in kind.name


def _gather(sources: Sources, uid: str | None) -> list[_Slice]:
    listed, is_folder = _listed(sources)
    slices: list[_Slice] = []
    for number, source in enumerate(listed):
        name = name_of(source) or f"item {number}"
        with naming(name):
            if uid is not None and read_header(source).get("SeriesInstanceUID") != uid:
                continue
        try:
            slices += _read_slices(source, name)
        except (UnsupportedError, CorruptError):
            if not (is_folder and _is_no_image(source, name)):
                raise
    if not slices:
        raise ArgumentError("there are no DICOM images" + (f" of series {uid}" if uid else ""))
    return slices


def _facts(one: _Slice) -> dict[str, object]:
    """What all slices must share. Bits Stored may vary, and so may the way in which RGB is coded."""
    picture = one.picture
    return {
        "Series Instance UID": one.series_uid,
        "rows, columns and samples per pixel": picture.size,
        "type": picture.dtype,
        "Photometric Interpretation": "RGB" if picture.is_rgb else picture.photometric_interpretation,
    }


def _check_alike(slices: list[_Slice]) -> None:
    first, model = slices[0], _facts(slices[0])
    for other in slices[1:]:
        for key, value in _facts(other).items():
            if value != model[key]:
                raise ArgumentError(f"{first.name} and {other.name} differ in {key}: {model[key]} and {value}")
    turns = np.abs(np.array([one.orientation for one in slices]) - first.orientation).max(axis=1)
    if turns.max() > _SAME_DIRECTION:
        raise ArgumentError(f"{first.name} and {slices[int(turns.argmax())].name} differ in orientation")


def _normal(first: _Slice) -> NDArray[np.float64]:
    normal = np.cross(first.orientation[:3], first.orientation[3:])
    length = np.linalg.norm(normal)
    if not 0.5 < length < 2:
        raise CorruptError(f"{first.name}: ImageOrientationPatient is {first.orientation}")
    return np.asarray(normal / length, np.float64)


class Series:
    """The slices in a folder, a list of files or datasets, or one enhanced file, in rising order along their normal.

    `uid` takes only the files with that Series Instance UID. It keeps the coded frames in memory, and no file open.
    """

    def __init__(self, sources: Sources, *, uid: str | None = None) -> None:
        slices = _gather(sources, uid)
        _check_alike(slices)
        positions = np.array([one.position for one in slices], np.float64)
        heights = positions @ _normal(slices[0])
        order = np.argsort(heights, kind="stable")
        self._slices = [slices[number] for number in order.tolist()]
        self._gaps = np.diff(heights[order])
        for place in np.flatnonzero(self._gaps < _SAME_PLACE_MM)[:1].tolist():
            raise ArgumentError(f"{self._slices[place].name} and {self._slices[place + 1].name} have the same position")
        self.headers: list[Dataset] = [one.header for one in self._slices]
        self.positions: NDArray[np.float64] = positions[order]
        self.orientation: NDArray[np.float64] = np.reshape(slices[0].orientation, (2, 3))

    def __len__(self) -> int:
        return len(self._slices)

    @property
    def spacing(self) -> tuple[float | None, float | None, float | None]:
        """Millimetres between slices, rows and columns. None is unknown, or for slices uneven, as if one is missing."""
        first = self._slices[0]
        with naming(first.name):
            measures = holders(first.header, "PixelMeasuresSequence", [first.frame])[0]
            rows, columns = decimals(measures, "PixelSpacing", 2) or (None, None)
        is_even = len(self._gaps) and np.ptp(self._gaps) <= _EVEN_SPACING * self._gaps.min() + _ROUNDING_MM
        return float(self._gaps.mean()) if is_even else None, rows, columns

    def _rescaling(self) -> NDArray[np.float64]:
        pairs = []
        for one in self._slices:
            with naming(one.name):
                pairs.append(rescaling(one.header, [one.frame])[0])
        return np.array(pairs)

    def pixel_array(self, *, raw: bool = False, rescale: bool = False, **options: Unpack[OutputOptions]) -> Array:
        """All slices in one batch, with their axis first. The options are those of j2kcuda.dicom.pixel_array()."""
        slices = self._slices
        selection = Selection([one.coded for one in slices])
        pairs = self._rescaling() if rescale else None
        return decode_frames(Batch(slices[0].picture, selection, lambda n: slices[n].name, pairs), True, raw, options)


def series_array(
    sources: Sources,
    *,
    uid: str | None = None,
    raw: bool = False,
    rescale: bool = False,
    **options: Unpack[OutputOptions],
) -> Array:
    """The volume of Series(sources), in one call."""
    return Series(sources, uid=uid).pixel_array(raw=raw, rescale=rescale, **options)
