# SPDX-License-Identifier: MIT OR Apache-2.0
"""HTJ2K and JPEG 2000 on NVIDIA GPUs, or with the same results on the CPU."""

import importlib
from typing import TYPE_CHECKING, Any

from . import _core
from ._arrays import DeviceArray
from ._codecs import Decoder, Encoder, Gpu, devices
from ._decode import decode, decode_batch, decode_planes
from ._encode import encode, encode_batch, encode_planes, transcode, transcode_batch
from ._image import Box, Component, Image, Info, open
from ._prefetch import prefetch
from .errors import (
    ArgumentError,
    CorruptError,
    DeviceError,
    Error,
    LimitError,
    OutOfMemoryError,
    PartialWarning,
    ReadError,
    TruncatedError,
    UnavailableError,
    UnsupportedError,
)

if TYPE_CHECKING:
    from . import dask as dask
    from . import dicom as dicom
    from .slide import Slide as Slide

__all__ = [
    "ArgumentError",
    "Box",
    "Component",
    "CorruptError",
    "Decoder",
    "DeviceArray",
    "DeviceError",
    "Encoder",
    "Error",
    "Gpu",
    "Image",
    "Info",
    "LimitError",
    "OutOfMemoryError",
    "PartialWarning",
    "ReadError",
    "TruncatedError",
    "UnavailableError",
    "UnsupportedError",
    "decode",
    "decode_batch",
    "decode_planes",
    "devices",
    "encode",
    "encode_batch",
    "encode_planes",
    "open",
    "prefetch",
    "transcode",
    "transcode_batch",
]

__version__ = f"{_core.version() // 10000}.{_core.version() // 100 % 100}.{_core.version() % 100}"


def __getattr__(name: str) -> Any:
    """What needs an extra is imported when it is first used."""
    if name in ("dask", "dicom"):
        return importlib.import_module(f".{name}", __name__)
    if name == "Slide":
        return importlib.import_module(".slide", __name__).Slide
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
