# SPDX-License-Identifier: MIT OR Apache-2.0
"""A DICOM whole-slide series (PS3.3 A.32.8), as pydicom reads it."""

import functools
import os
import warnings
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydicom.filereader import read_partial

from ..dicom._frames import Frames
from ..dicom._header import SYNTAXES, dicom_files_in, parsing, require_jpeg_2000, starts_as_dicom, syntax_of
from ..errors import ArgumentError, CorruptError, TruncatedError, UnsupportedError
from ._associated import associated_page
from ._level import EMPTY, Level, blame_tile, grid_size
from ._positions import Dataset, Positions, find, path_identifiers, positions_of, required, sizes_of
from ._pyramid import Contents, Pyramid, positive
from ._tiles import Joined
from ._writer import rgb_page

_WHOLE_SLIDE = "1.2.840.10008.5.1.4.1.1.77.1.6"
_SERIES_UID, _SHARED_GROUPS = 0x0020000E, 0x52009229  # tags
_IS_YCC = {
    "RGB": False,
    "YBR_ICT": False,
    "YBR_RCT": False,
    "MONOCHROME2": False,
    "YBR_FULL": True,
    "YBR_FULL_422": True,
}
_MICRONS_A_MILLIMETRE = 1000


@dataclass
class _Instance:
    path: str
    header: Dataset  # without the frames' own attributes, which are slow to parse
    flavour: str  # VOLUME, LABEL, OVERVIEW or THUMBNAIL


def _series_of(path: str) -> str | None:
    """None for a DICOM file that is not of a whole slide. Only its first attributes are read."""
    with parsing(repr(path)), open(path, "rb") as file:
        if not starts_as_dicom(file):
            raise CorruptError("this is not a DICOM file")
        header = read_partial(file, lambda tag, vr, length: tag > _SERIES_UID, force=True)
        is_slide = _WHOLE_SLIDE in (header.get("SOPClassUID"), header.file_meta.get("MediaStorageSOPClassUID"))
        if (is_slide or not header) and not file.read(1):
            raise TruncatedError("the file ends within its first attributes")
        return str(header.get("SeriesInstanceUID")) if is_slide else None


def _series_paths(path: str) -> list[str]:
    """A file that cannot be read may be the largest level, whose loss would change every coordinate."""
    folder = path if os.path.isdir(path) else os.path.dirname(path)
    series: dict[str | None, list[str]] = defaultdict(list)
    if path != folder:
        series[own := _series_of(path)].append(path)
        if own is None:
            raise UnsupportedError("the DICOM file is not a whole-slide image")
    for other in dicom_files_in(folder):
        try:
            if other != path:
                series[_series_of(other)].append(other)
        except (CorruptError, OSError) as error:
            if path == folder:
                raise
            warnings.warn(f"a file beside the slide is left out, and may be one of its levels: {error}", stacklevel=5)
    series.pop(None, None)
    if not series:
        raise CorruptError("the folder has no DICOM whole-slide image")
    if path == folder and len(series) > 1:
        raise ArgumentError(f"the folder has {len(series)} slides: give a file of the one that you want")
    return next(iter(series.values()))


def _read_instances(paths: list[str]) -> list[_Instance]:
    """Copies of one instance count once."""
    instances: dict[str, _Instance] = {}
    for path in paths:
        with parsing(repr(path)), open(path, "rb") as file:
            header = read_partial(file, lambda tag, vr, length: tag > _SHARED_GROUPS, force=True)
            flavour = [*required(header, "ImageType"), None, None][2] or "VOLUME"
            instances.setdefault(header.get("SOPInstanceUID") or path, _Instance(path, header, flavour))
    return list(instances.values())


def _group_levels(instances: list[_Instance]) -> list[list[_Instance]]:
    """A level's planes, paths or rows of tiles may be in several instances. The largest level comes first."""
    groups = defaultdict(list)
    for instance in instances:
        with parsing(repr(instance.path)):
            if instance.flavour == "VOLUME":
                groups[sizes_of(instance.header)[0], syntax_of(instance.header) in SYNTAXES].append(instance)
    if not groups:
        raise CorruptError("the series has no level, only labels, overviews or thumbnails")
    with parsing(repr(groups[max(groups)][0].path)):
        require_jpeg_2000(syntax_of(groups[max(groups)][0].header))
    return [groups[key] for key in sorted(groups, reverse=True) if key[1]]


def _pixel_facts(header: Dataset) -> tuple[Any, ...]:
    photometric = required(header, "PhotometricInterpretation")
    if photometric not in _IS_YCC or header.get("PixelRepresentation"):
        raise UnsupportedError(f"the pixels are {'signed' if photometric in _IS_YCC else photometric}")
    samples, depth = (int(required(header, name)) for name in ("SamplesPerPixel", "BitsStored"))
    return sizes_of(header)[1], samples, depth, _IS_YCC[photometric]


def _read_level(
    members: list[tuple[_Instance, Frames, Positions]], focal_plane: int, optical_path: str
) -> tuple[Level | None, int]:
    """None if it lacks the plane or the path. Also gives the number of its planes."""
    members = [member for member in members if (member[2].paths == optical_path).any()]
    if not members:
        return None, 0
    headers = [instance.header for instance, _, _ in members]
    names = ", ".join(repr(os.path.basename(instance.path)) for instance, _, _ in members)
    with parsing(names):
        if len(facts := set(map(_pixel_facts, headers))) > 1:
            raise UnsupportedError("the instances of one level differ in their tiles' size or their pixels")
        size, (tile_size, samples, depth, is_ycc) = sizes_of(headers[0])[0], facts.pop()
        across, down = grid_size(size, tile_size)
        positions = Positions.join([member[2] for member in members])
        frames, plane_count = positions.choose(focal_plane, optical_path, across * down)
        if focal_plane >= plane_count:
            return None, plane_count
        numbers = np.full(across * down, EMPTY, np.int32)
        numbers[positions.tiles[frames]] = frames
        for tile in positions.tiles[frames[numbers[positions.tiles[frames]] != frames]][:1].tolist():
            raise blame_tile(CorruptError("two frames have this place"), tile % across, tile // across)
        tiles = Joined([member[1] for member in members])
        return Level(size, tile_size, tiles, numbers.reshape(down, across), samples, depth, is_ycc), plane_count


def _locate(instance: _Instance) -> tuple[_Instance, Frames, Positions]:
    frames = Frames(instance.path)
    with parsing(frames.name):
        positions = positions_of(frames.header, len(frames))
    frames.header.pop("PerFrameFunctionalGroupsSequence", None)  # kilobytes for each frame
    return instance, frames, positions


def _contents(levels: list[Level], others: list[tuple[str, str]]) -> Contents:
    """`others` has the path and the flavour of each instance that is no level."""
    contents = Contents([rgb_page(level.size, 0) for level in levels])
    for path, flavour in others:
        page = associated_page(path, flavour)
        if not page:
            contents.left_out.append(repr(path))
        elif flavour == "THUMBNAIL" and not contents.thumbnail:
            contents.thumbnail = page
        else:
            contents.associated.append(page)
    return contents


def _describe(pyramid: Pyramid, header: Dataset, optical_path: str) -> None:
    """Pixel Spacing has the rows' spacing first."""
    spacing = find(header, "SharedFunctionalGroupsSequence", "PixelMeasuresSequence", "PixelSpacing")
    if np.ndim(spacing) == 1 and len(spacing) == 2 and (y := positive(spacing[0])) and (x := positive(spacing[1])):
        pyramid.mpp = round(x * _MICRONS_A_MILLIMETRE, 12), round(y * _MICRONS_A_MILLIMETRE, 12)
    for item in header.get("OpticalPathSequence") or ():
        if str(item.get("OpticalPathIdentifier") or "") == optical_path:
            pyramid.icc_profile = item.get("ICCProfile") or None
            pyramid.objective_power = positive(item.get("ObjectiveLensPower"))


def read_series(path: str, focal_plane: int, optical_path: str | None) -> Pyramid:
    paths = _series_paths(path)
    instances = _read_instances(paths)
    groups = [[_locate(instance) for instance in group] for group in _group_levels(instances)]
    listed = [name for instance, _, _ in groups[0] for name in path_identifiers(instance.header)]
    present = [name for _, _, positions in groups[0] for name in positions.path_names()]
    optical_paths = tuple(name for name in dict.fromkeys(listed + present) if name in present)
    chosen = optical_paths[0] if optical_path is None else optical_path
    if chosen not in optical_paths:
        raise ArgumentError(f"optical_path must be one of {', '.join(map(repr, optical_paths))}, not {chosen!r}")
    results = [_read_level(members, focal_plane, chosen) for members in groups]
    if not results[0][0]:
        raise ArgumentError(f"focal_plane must be from 0 to {results[0][1] - 1}, not {focal_plane}")
    levels = [level for level, _ in results if level]
    others = [(instance.path, instance.flavour) for instance in instances if instance.flavour != "VOLUME"]
    pyramid = Pyramid(levels, "dicom", paths, functools.partial(_contents, levels, others))
    pyramid.focal_plane_count, pyramid.optical_paths = results[0][1], optical_paths
    base = next(instance for instance, _, positions in groups[0] if chosen in positions.path_names())
    with parsing(repr(base.path)):
        _describe(pyramid, base.header, chosen)
    return pyramid
