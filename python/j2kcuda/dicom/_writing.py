# SPDX-License-Identifier: MIT OR Apache-2.0
"""A copy of a dataset with new frames, and its file."""

import copy
import os
from collections.abc import Sequence, Sized

import numpy as np
from pydicom import Dataset, FileMetaDataset, dcmwrite, uid
from pydicom.dataelem import DataElement, RawDataElement
from pydicom.encaps import encapsulate, encapsulate_extended
from pydicom.tag import BaseTag, Tag

from .._checks import UINT32_MAX
from .._codecs import Decoder
from .._files import Path, replacing
from ..errors import ArgumentError, CorruptError
from ._header import Source, syntax_of
from ._picture import Picture
from ._samples import stored_samples

_PIXEL_DATA = Tag("PixelData")
_OF_OLD_FRAMES = {_PIXEL_DATA, *(Tag(0x7FE0, element) for element in range(4))}  # with its lengths and offset tables
_ITEM_HEADER_BYTES = 8
_WORD_BYTES = {"OW": 2, "OF": 4, "OL": 4, "OD": 8, "OV": 8}
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_EMPTY_PREAMBLE = bytes(128)


def _make_little_endian(dataset: Dataset) -> None:
    """pydicom converts numbers, and leaves strings of words as they are."""
    for element in dataset.iterall():
        if element.VR in _WORD_BYTES and element.value:
            element.value = np.frombuffer(element.value, f"u{_WORD_BYTES[element.VR]}").byteswap().tobytes()
    dataset.set_original_encoding(False, True, dataset.original_character_set)


def _expand_icon(icon: Dataset, syntax: uid.UID) -> None:
    """An icon must be in the file's own transfer syntax, or else native."""
    icon.file_meta = FileMetaDataset()
    icon.file_meta.TransferSyntaxUID = syntax
    picture = Picture.of(icon)
    samples, photometric = stored_samples(icon, picture, Decoder.default("cpu"))
    del icon.file_meta
    data = samples.astype(samples.dtype.newbyteorder("<")).tobytes()
    icon[_PIXEL_DATA] = DataElement(_PIXEL_DATA, "OB" if samples.itemsize == 1 else "OW", data + bytes(len(data) % 2))
    if picture.samples_per_pixel > 1:
        icon.PhotometricInterpretation = "YBR_FULL" if photometric.startswith("YBR_FULL") else "RGB"
        icon.PlanarConfiguration = 0


def _copy_element(source: Dataset, tag: BaseTag) -> DataElement | RawDataElement:
    """One that pydicom has not parsed is written back byte for byte, unless it lacks its VR."""
    element = source.get_item(tag)
    return copy.deepcopy(element if element.VR else source[tag])


def _copy_attributes(source: Dataset) -> Dataset:
    tags = source.keys() - _OF_OLD_FRAMES
    result = Dataset({tag: _copy_element(source, tag) for tag in sorted(tags)})
    is_implicit, is_little_endian = source.original_encoding
    result.set_original_encoding(is_implicit, is_little_endian, source.original_character_set)
    result.file_meta = copy.deepcopy(getattr(source, "file_meta", FileMetaDataset()))
    preamble = getattr(source, "preamble", None) or _EMPTY_PREAMBLE
    # A TIFF header there would point at the old frames.
    result.preamble = _EMPTY_PREAMBLE if preamble.startswith(_TIFF_SIGNATURES) else preamble
    if result.file_meta.get("TransferSyntaxUID") == uid.ExplicitVRBigEndian:
        _make_little_endian(result)
    for icon in result.get("IconImageSequence") or ():
        if _PIXEL_DATA in icon and icon[_PIXEL_DATA].is_undefined_length:
            _expand_icon(icon, syntax_of(source))
    return result


def needs_extended_offsets(frames: Sequence[Sized]) -> bool:
    return sum(_ITEM_HEADER_BYTES + len(frame) + len(frame) % 2 for frame in frames[:-1]) > UINT32_MAX


def with_frames(source: Dataset, frames: list[bytes], syntax: uid.UID, photometric: str, extended: bool) -> Dataset:
    result = _copy_attributes(source)
    if extended or needs_extended_offsets(frames):
        data, result.ExtendedOffsetTable, result.ExtendedOffsetTableLengths = encapsulate_extended(frames)
    else:
        data = encapsulate(frames)
    result[_PIXEL_DATA] = DataElement(_PIXEL_DATA, "OB", data, is_undefined_length=True)
    result.file_meta.TransferSyntaxUID = syntax
    result.PhotometricInterpretation = photometric
    if result.SamplesPerPixel > 1:
        result.PlanarConfiguration = 0
    return result


def refuse_overwriting(source: Source, output: Path | None) -> None:
    origin = (
        source if isinstance(source, str | os.PathLike) else getattr(source, "filename", getattr(source, "name", 0))
    )
    if output is not None and not isinstance(output, str | os.PathLike):
        raise TypeError(f"output must be a path, not {type(output).__name__}")
    if output is None or not isinstance(origin, str | os.PathLike):
        return
    if os.path.exists(origin) and os.path.exists(output) and os.path.samefile(origin, output):
        raise ArgumentError("the output would overwrite its source")


def save(dataset: Dataset, output: Path | None) -> Dataset:
    if output is not None:
        is_instance = bool(dataset.get("SOPClassUID") and dataset.get("SOPInstanceUID"))
        try:
            with replacing(output) as file:
                dcmwrite(file, dataset, enforce_file_format=is_instance)
        except (TypeError, AttributeError) as cause:
            raise CorruptError(f"pydicom cannot write the attributes: {str(cause).splitlines()[0]}") from cause
    return dataset
