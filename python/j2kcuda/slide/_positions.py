# SPDX-License-Identifier: MIT OR Apache-2.0
"""Which tile, focal plane and optical path each frame of a DICOM slide is (PS3.3 C.7.6.17.3 and C.8.12.6.1)."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import CorruptError, UnsupportedError
from ._grid import Integers
from ._level import grid_size
from ._pyramid import positive

Dataset: TypeAlias = Any  # pydicom's

_Z = "ZOffsetInSlideCoordinateSystem"  # in microns
_MICRONS_A_MILLIMETRE = 1000


def find(dataset: Dataset, *keywords: str) -> Any:
    """The last keyword's value within the first item of each sequence before it, or None."""
    for keyword in keywords[:-1]:
        if not (items := dataset.get(keyword)):
            return None
        dataset = items[0]
    return dataset.get(keywords[-1])


def required(header: Dataset, keyword: str) -> Any:
    if header.get(keyword) in (None, ""):
        raise CorruptError(f"the attribute {keyword} is missing")
    return header.get(keyword)


def sizes_of(header: Dataset) -> tuple[tuple[int, int], tuple[int, int]]:
    """The level's and a tile's."""
    keywords = "TotalPixelMatrixColumns", "TotalPixelMatrixRows", "Columns", "Rows"
    width, height, tile_width, tile_height = values = [required(header, keyword) for keyword in keywords]
    if not all(isinstance(value, int) for value in values):
        raise CorruptError("the size of the level or of its frames is not a number")
    return (width, height), (tile_width, tile_height)


@dataclass
class Positions:
    """A row for each frame."""

    tiles: Integers  # counted across, then down
    heights: NDArray[np.float64]
    paths: NDArray[np.object_]  # identifiers
    is_full: bool  # no tile may be missing

    @staticmethod
    def join(parts: list["Positions"]) -> "Positions":
        tiles, heights, paths = zip(*((part.tiles, part.heights, part.paths) for part in parts), strict=True)
        is_full = all(part.is_full for part in parts)
        return Positions(np.concatenate(tiles), np.concatenate(heights), np.concatenate(paths), is_full)

    def path_names(self) -> list[str]:
        return list(dict.fromkeys(self.paths.tolist()))

    def choose(self, focal_plane: int, optical_path: str, tile_count: int) -> tuple[NDArray[np.intp], int]:
        """The frames of one plane, counted from the glass up, and the number of planes.

        Where all tiles come equally often, that is the number of planes, though their heights may follow the tissue.
        """
        frames = np.flatnonzero(self.paths == optical_path)
        heights, planes = np.unique(self.heights[frames], return_inverse=True)
        plane_count, counts = len(heights), np.unique(self.tiles[frames], return_counts=True)[1]
        if counts.min() == counts.max() < plane_count:
            plane_count = int(counts[0])
            planes[np.lexsort((planes, self.tiles[frames]))] = np.arange(len(frames)) % plane_count
        frames = frames[planes == focal_plane]
        if self.is_full and 0 < len(frames) < tile_count:
            raise CorruptError(f"{len(frames)} of {tile_count} tiles are here: a part of the concatenation is missing")
        return frames, plane_count


def path_identifiers(header: Dataset) -> list[str]:
    return [str(item.get("OpticalPathIdentifier") or "") for item in header.get("OpticalPathSequence") or [{}]]


def _full_positions(header: Dataset, count: int) -> Positions:
    """Frames run across, then down, then through the planes, then through the paths."""
    across, down = grid_size(*sizes_of(header))
    plane_count, paths = int(header.get("TotalPixelMatrixFocalPlanes") or 1), path_identifiers(header)
    first, needed = int(header.get("ConcatenationFrameOffsetNumber") or 0), across * down * plane_count * len(paths)
    if first + count > needed or (count < needed and not header.get("ConcatenationUID")):
        raise CorruptError(
            f"there are {count} frames, and {across}x{down} tiles in {plane_count} focal planes"
            f" and {len(paths)} optical paths need {needed}"
        )
    layers, tiles = np.divmod(np.arange(first, first + count), across * down)
    shared = "SharedFunctionalGroupsSequence"
    lowest = find(header, "TotalPixelMatrixOriginSequence", _Z) or find(
        header, shared, "PlanePositionSlideSequence", _Z
    )
    spacing = positive(find(header, shared, "PixelMeasuresSequence", "SpacingBetweenSlices")) or 1
    heights = float(lowest or 0) + layers % plane_count * spacing * _MICRONS_A_MILLIMETRE
    return Positions(tiles, heights.astype(np.float64), np.array(paths, object)[layers // plane_count], True)


def _listed_positions(header: Dataset, count: int) -> Positions:
    groups = header.PerFrameFunctionalGroupsSequence
    if len(groups) != count:
        raise CorruptError(f"there are {count} frames, and positions for {len(groups)}")
    size, tile_size = sizes_of(header)
    across, down = grid_size(size, tile_size)
    identifier = "OpticalPathIdentificationSequence", "OpticalPathIdentifier"
    usual_path = find(header, "SharedFunctionalGroupsSequence", *identifier) or path_identifiers(header)[0]
    usual_place = find(header, "SharedFunctionalGroupsSequence", "PlanePositionSlideSequence")
    positions = Positions(np.empty(count, np.int64), np.empty(count), np.empty(count, object), False)
    for number, group in enumerate(groups):
        place = (group.get("PlanePositionSlideSequence") or usual_place or [{}])[0]
        x, y = place.get("ColumnPositionInTotalImagePixelMatrix"), place.get("RowPositionInTotalImagePixelMatrix")
        if not isinstance(x, int) or not isinstance(y, int):
            raise CorruptError(f"frame {number} has no position")
        (column, x_rest), (row, y_rest) = divmod(x - 1, tile_size[0]), divmod(y - 1, tile_size[1])
        if x_rest or y_rest:
            raise UnsupportedError(f"frame {number}, at column {x} and row {y}, is off the grid of tiles")
        if not (0 <= column < across and 0 <= row < down):
            raise CorruptError(f"frame {number}, at column {x} and row {y}, is outside the {size[0]}x{size[1]} pixels")
        positions.tiles[number] = row * across + column
        positions.heights[number] = place.get(_Z) or 0
        positions.paths[number] = str(find(group, *identifier) or usual_path)
    return positions


def positions_of(header: Dataset, count: int) -> Positions:
    if header.get("DimensionOrganizationType") != "TILED_FULL" and header.get("PerFrameFunctionalGroupsSequence"):
        return _listed_positions(header, count)
    if header.get("DimensionOrganizationType") == "TILED_SPARSE" and count > 1:
        raise CorruptError("the frames of a sparse level have no positions")
    return _full_positions(header, count)
