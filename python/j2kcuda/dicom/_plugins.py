# SPDX-License-Identifier: MIT OR Apache-2.0
"""Plug-ins for pydicom's own functions, which pass one frame at a time."""

from typing import Any

import numpy as np
from pydicom import uid
from pydicom.pixels.common import CoderBase
from pydicom.pixels.decoders.base import DecodeRunner, get_decoder
from pydicom.pixels.encoders import base as encoders

from .._codecs import Decoder, DeviceName, Encoder
from .._decode import decode
from .._encode import encode
from .._image import Image
from ..errors import ArgumentError, UnsupportedError
from ._compress import LOSS_OPTIONS, adds_loss, check_codable
from ._header import HT_SYNTAXES, SYNTAXES
from ._loss import SourceLoss
from ._picture import Picture, transformed_photometric

_LABEL = "j2kcuda"
_device: DeviceName = None


def is_available(syntax: str) -> bool:
    """pydicom asks this of a plug-in's module."""
    return syntax in SYNTAXES


def _picture(runner: DecodeRunner | encoders.EncodeRunner) -> Picture:
    return Picture(
        runner.rows,
        runner.columns,
        runner.samples_per_pixel,
        runner.bits_allocated,
        runner.bits_stored,
        bool(runner.pixel_representation),
        runner.photometric_interpretation,
    )


def decode_frame(frame: bytes, runner: DecodeRunner) -> bytes:
    """The sign stays as coded, and YBR_FULL unconverted: pydicom sees to both."""
    picture, image = _picture(runner), Image(frame)
    picture.check_frame(image.height, image.width, len(image.info.components))
    samples = decode(image, rgb=picture.is_rgb, decoder=Decoder.default(_device))
    runner.set_option("bits_allocated", 8 * samples.itemsize)
    if picture.samples_per_pixel > 1:
        runner.set_option("planar_configuration", 0)
    if picture.is_rgb:
        runner.set_option("photometric_interpretation", "RGB")
    return bytes(samples.astype(samples.dtype.newbyteorder("<"), copy=False).data)


def _check_header_stays_true(runner: encoders.EncodeRunner, picture: Picture, is_lossy: bool) -> None:
    """A plug-in cannot change the dataset's attributes, as j2kcuda.dicom.compress() does."""
    photometric = picture.photometric_interpretation
    if picture.samples_per_pixel > 1 and runner.planar_configuration != 0:
        raise UnsupportedError("HTJ2K needs Planar Configuration 0: use j2kcuda.dicom.compress()")
    if photometric == "YBR_FULL_422" or picture.bits_allocated == 1:
        raise UnsupportedError("YBR_FULL_422 and single bits are packed: use j2kcuda.dicom.compress()")
    if picture.is_rgb and photometric != transformed_photometric(not is_lossy, photometric != "RGB"):
        raise ArgumentError(f"{photometric} is not for {'lossy' if is_lossy else 'lossless'} coding")


def encode_frame(frame: bytes, runner: encoders.EncodeRunner) -> bytes:
    picture = _picture(runner)
    settings: dict[str, Any] = {name: runner.get_option(name) for name in LOSS_OPTIONS}
    is_lossy = adds_loss(settings)
    syntax = SourceLoss().choose_syntax(runner.transfer_syntax, is_lossy)
    check_codable(picture.photometric_interpretation, picture.samples_per_pixel, picture.bits_stored, is_lossy)
    _check_header_stays_true(runner, picture, is_lossy)
    samples = np.frombuffer(frame, f"<{picture.dtype.kind}{(picture.bits_stored + 7) // 8}").reshape(picture.shape)
    if not runner.is_array:  # in Pixel Data, the bits above Bits Stored may hold anything
        unused = 8 * samples.itemsize - picture.bits_stored
        samples = samples << unused >> unused
    return encode(
        samples,
        depth=picture.bits_stored,
        transform=picture.photometric_interpretation in ("YBR_RCT", "YBR_ICT"),
        dicom_rpcl=syntax == uid.HTJ2KLosslessRPCL,
        encoder=Encoder.default(_device),
        **settings,
    )


def _put_first(coder: CoderBase, function: str) -> None:
    """pydicom tries its plug-ins in the order of addition, and has no public way to change that."""
    if _LABEL not in coder.available_plugins:
        coder.add_plugin(_LABEL, (__name__, function))
    coder._available = {_LABEL: coder._available[_LABEL], **coder._available}


def register(device: DeviceName = None) -> None:
    """Makes pydicom decode JPEG 2000 and HTJ2K with j2kcuda before any other plug-in, and lets it compress to HTJ2K.

    The work is done on `device`, by default a GPU if there is one. It may be called again.
    """
    global _device
    if device is not None:
        Decoder.default(device)  # raises here, where pydicom cannot turn to another plug-in
    _device = device
    for syntax in SYNTAXES:
        _put_first(get_decoder(syntax), decode_frame.__name__)
    for syntax in HT_SYNTAXES:  # pydicom 3.0 has no encoders for these, and no public way to add one
        encoder, _ = encoders._PIXEL_DATA_ENCODERS.setdefault(syntax, (encoders.Encoder(syntax), "3.0"))
        _put_first(encoder, encode_frame.__name__)
