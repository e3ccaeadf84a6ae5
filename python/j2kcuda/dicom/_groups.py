# SPDX-License-Identifier: MIT OR Apache-2.0
"""A frame's own attributes, from an enhanced file's functional groups (PS3.3 C.7.6.16) or else from the top level."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from ..errors import CorruptError, UnsupportedError
from ._header import frame_count


def holders(header: Dataset, group: str, frames: Sequence[int]) -> list[Dataset]:
    """For each of these frames, the dataset that has the attributes of that functional group."""
    shared = (header.get("SharedFunctionalGroupsSequence") or [Dataset()])[0].get(group) or [header]
    per_frame = header.get("PerFrameFunctionalGroupsSequence")
    if not per_frame:
        return [shared[0]] * len(frames)
    if len(per_frame) != frame_count(header):
        raise CorruptError(f"Number of Frames is {frame_count(header)}, and {len(per_frame)} have functional groups")
    return [(per_frame[frame].get(group) or shared)[0] for frame in frames]


def decimals(holder: Dataset, keyword: str, count: int) -> list[float] | None:
    """None if the attribute is absent or empty."""
    value = holder.get(keyword)
    if value is None or value == "":
        return None
    numbers = np.array(value, np.float64, ndmin=1)
    if numbers.shape != (count,) or not np.isfinite(numbers).all():
        raise CorruptError(f"{keyword} is {value}")
    return list(numbers.tolist())


def _slope_and_intercept(holder: Dataset) -> list[float]:
    if holder.get("ModalityLUTSequence"):
        raise UnsupportedError("rescale takes a slope and an intercept, and not a Modality LUT Sequence")
    return (decimals(holder, "RescaleSlope", 1) or [1]) + (decimals(holder, "RescaleIntercept", 1) or [0])


def rescaling(header: Dataset, frames: Sequence[int]) -> NDArray[np.float64]:
    """A slope and an intercept for each of these frames."""
    each = holders(header, "PixelValueTransformationSequence", frames)
    pairs = {key: _slope_and_intercept(holder) for key, holder in {id(holder): holder for holder in each}.items()}
    return np.array([pairs[id(holder)] for holder in each], np.float64).reshape(-1, 2)
