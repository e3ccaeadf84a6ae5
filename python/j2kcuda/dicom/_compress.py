# SPDX-License-Identifier: MIT OR Apache-2.0
"""Encoding a dataset's samples as HTJ2K."""

from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

import numpy as np
from pydicom import Dataset, uid

from .. import _checks
from .._arrays import Array
from .._codecs import Decoder, DeviceName, Encoder
from .._encode import encode_batch
from .._files import Path
from ..errors import ArgumentError, CorruptError, UnsupportedError
from ._frames import NO_PIXEL_DATA, pixel_bytes
from ._header import SYNTAXES, Source, frame_count, name_of, naming, syntax_of, whole_dataset
from ._loss import SourceLoss, record_new_loss
from ._picture import DECODED_AS_RGB, DECODED_AS_YBR, MONOCHROME, PALETTE, Picture, transformed_photometric
from ._samples import coded_frames, depth_of, inspect, stored_samples
from ._writing import refuse_overwriting, save, with_frames

LOSS_OPTIONS = ("quality", "size", "step")
MAX_DEPTH = 16


class WritingOptions(TypedDict, total=False):
    """docs/dicom.md describes these and the next."""

    device: DeviceName
    encoder: Encoder | None
    extended_offsets: bool


class CompressOptions(WritingOptions, total=False):
    quality: int | None
    size: int | None
    step: float | None
    transform: bool


def adds_loss(options: Mapping[str, Any]) -> bool:
    return any(options.get(name) is not None for name in LOSS_OPTIONS)


def check_codable(photometric: str, samples_per_pixel: int, depth: int, is_lossy: bool) -> None:
    """By PS3.5 table 8.2.14-1."""
    allowed = {1: (*MONOCHROME, PALETTE), 3: (*DECODED_AS_RGB, *DECODED_AS_YBR)}.get(samples_per_pixel, ())
    if photometric not in allowed:
        raise UnsupportedError(f"HTJ2K in DICOM has no {photometric} with {samples_per_pixel} samples per pixel")
    if depth > MAX_DEPTH:
        raise UnsupportedError(f"the samples have {depth} bits, and the encoder takes up to {MAX_DEPTH}")
    if is_lossy and photometric == PALETTE:
        raise ArgumentError("the indexes of PALETTE COLOR cannot be coded with a loss")


def _source_loss(dataset: Dataset, picture: Picture) -> SourceLoss:
    if "PixelData" not in dataset:
        return SourceLoss()
    if syntax_of(dataset) not in SYNTAXES:
        return SourceLoss.of(dataset, len(pixel_bytes(dataset)))
    coded = coded_frames(dataset)
    return SourceLoss.of(dataset, sum(map(len, coded)), not all(info.reversible for info in inspect(coded, picture)))


def _given_frames(array: Array, picture: Picture, count: int) -> Array:
    """The caller's samples as a batch, left on their device."""
    if not hasattr(array, "shape"):
        raise TypeError(f"array must be an array or a tensor, not {type(array).__name__}")
    shapes = [(count, *picture.shape), picture.shape][: 2 if count == 1 else 1]
    if tuple(array.shape) not in shapes:
        raise ArgumentError(f"the array has the shape {tuple(array.shape)}, and the header says {shapes[-1]}")
    if str(array.dtype).removeprefix("torch.") != picture.dtype.name:
        raise ArgumentError(f"the array is of {array.dtype}, and the header says {picture.dtype}")
    return [array] if tuple(array.shape) == picture.shape else array


def _source_frames(dataset: Dataset, picture: Picture, options: Mapping[str, Any]) -> tuple[Array, str, int]:
    """The samples, their photometric interpretation and their depth."""
    if "PixelData" not in dataset:
        raise CorruptError(NO_PIXEL_DATA)
    encoder = Encoder._choose(options.get("encoder"), options.get("device"))
    samples, photometric = stored_samples(dataset, picture, Decoder.default(encoder.device))
    depth = depth_of(samples, picture)
    if samples.itemsize > 2 and depth <= MAX_DEPTH:
        samples = samples.astype(np.int16 if picture.is_signed else np.uint16)
    return samples, photometric, depth


def compress_dataset(dataset: Dataset, syntax: str | None, array: Array, options: Mapping[str, Any]) -> Dataset:
    if "FloatPixelData" in dataset or "DoubleFloatPixelData" in dataset:
        raise UnsupportedError("Float Pixel Data cannot be compressed")
    picture, is_lossy = Picture.of(dataset), adds_loss(options)
    loss = _source_loss(dataset, picture)
    target = loss.choose_syntax(syntax, is_lossy)
    if array is None:
        samples, photometric, depth = _source_frames(dataset, picture, options)
    else:
        samples = _given_frames(array, picture, frame_count(dataset))
        photometric, depth = picture.photometric_interpretation, picture.bits_stored
    check_codable(photometric, picture.samples_per_pixel, depth, is_lossy)
    has_transform = photometric in DECODED_AS_RGB and options.get("transform", True)
    if photometric in DECODED_AS_RGB:
        photometric = transformed_photometric(not is_lossy, has_transform)
    elif photometric in DECODED_AS_YBR:
        photometric = "YBR_FULL"  # the chroma has been upsampled
    settings = {name: options[name] for name in (*LOSS_OPTIONS, "device", "encoder") if name in options}
    is_rpcl = target == uid.HTJ2KLosslessRPCL
    frames = encode_batch(samples, depth=depth, transform=bool(has_transform), dicom_rpcl=is_rpcl, **settings)
    result = with_frames(dataset, frames, target, photometric, options.get("extended_offsets", False))
    loss.record(result)
    if is_lossy:
        record_new_loss(result, sum(map(len, frames)))
    return result


def compress(
    source: Source,
    syntax: str | None = None,
    *,
    output: Path | None = None,
    array: Array = None,
    **options: Unpack[CompressOptions],
) -> Dataset:
    """A new dataset whose frames are encoded as HTJ2K in one batch. With `output` it is also written to that path.

    It is lossless unless `quality`, `size` or `step` is given. `syntax` is one of the three HTJ2K UIDs, by default
    the lossless one if that is allowed. `array` takes the place of the source's samples, and may be on a GPU.
    """
    _checks.known(options, CompressOptions.__optional_keys__)
    with naming(name_of(source)):
        refuse_overwriting(source, output)
        return save(compress_dataset(whole_dataset(source), syntax, array, options), output)
