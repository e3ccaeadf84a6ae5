# SPDX-License-Identifier: MIT OR Apache-2.0
"""A source's stored samples and its codestreams' facts, for coding them anew."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels.decoders.base import get_decoder

from .._codecs import Decoder
from .._image import Image, Info
from .._items import Selection
from ..errors import CorruptError, UnsupportedError
from ._batch import Batch, decode_frames
from ._frames import Frames
from ._header import SYNTAXES, frame_count, frame_name, naming, syntax_of
from ._picture import Picture

_OVERLAY_GROUPS = range(0x6000, 0x6020, 2)
_OVERLAY_BITS_ALLOCATED, _OVERLAY_DATA = 0x0100, 0x3000


def coded_frames(dataset: Dataset) -> list[Any]:
    """Errors do not name the file, which is left to the caller."""
    frames = Frames(dataset, name="")
    return [frames.read(number) for number in range(len(frames))]


def inspect(coded: list[Any], picture: Picture) -> list[Info]:
    infos = []
    for number, frame in enumerate(coded):
        with naming(frame_name(None, number)):
            infos.append(info := Image(frame).info)
            picture.check_frame(info.height, info.width, len(info.components))
    return infos


def _refuse_hidden_bits(dataset: Dataset, picture: Picture) -> None:
    """Only the low Bits Stored of each sample are coded."""
    if dataset.get("HighBit") not in (None, picture.bits_stored - 1):
        raise UnsupportedError(f"High Bit is {dataset.HighBit} with {picture.bits_stored} bits stored")
    for group in _OVERLAY_GROUPS:
        bits = dataset.get((group, _OVERLAY_BITS_ALLOCATED))
        if bits is not None and bits.value != 1 and (group, _OVERLAY_DATA) not in dataset:
            raise UnsupportedError(f"overlay {group:04X} lies in the unused bits of the Pixel Data, and would be lost")


def _decode_by_pydicom(dataset: Dataset, picture: Picture) -> tuple[NDArray[Any], str]:
    syntax = syntax_of(dataset)
    _refuse_hidden_bits(dataset, picture)
    try:
        samples, facts = get_decoder(syntax).as_array(dataset, raw=True)
    except (RuntimeError, AttributeError, TypeError) as cause:
        raise UnsupportedError(f"pydicom cannot decode this {syntax.name} source: {cause}") from cause
    if facts["number_of_frames"] != frame_count(dataset):
        found = facts["number_of_frames"]
        raise CorruptError(f"Number of Frames is {frame_count(dataset)}, and the Pixel Data has {found}")
    return samples.reshape(-1, *picture.shape), str(facts["photometric_interpretation"])


def stored_samples(dataset: Dataset, picture: Picture, decoder: Decoder) -> tuple[NDArray[Any], str]:
    """On the host, with an axis for frames and no conversion of colours; and their photometric interpretation."""
    if syntax_of(dataset) not in SYNTAXES:
        return _decode_by_pydicom(dataset, picture)
    batch = Batch(picture, Selection(coded_frames(dataset)), lambda number: frame_name(None, number))
    samples: NDArray[Any] = decode_frames(batch, True, True, {"decoder": decoder})
    return samples, picture.photometric_interpretation


def depth_of(samples: NDArray[Any], picture: Picture) -> int:
    """Bits Stored, unless a codestream that is deeper than its header has given samples beyond that."""
    low, high = int(np.min(samples)), int(np.max(samples))
    return max(picture.bits_stored, max(high, ~low).bit_length() + picture.is_signed)
