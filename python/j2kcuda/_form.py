# SPDX-License-Identifier: MIT OR Apache-2.0
"""The options of decoding that say what form the samples take."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _checks
from ._arrays import Array
from ._codecs import Decoder, DeviceName
from .errors import ArgumentError

# By the values of j2kcuda_sample_type, from 1.
DTYPES = tuple(np.dtype(name) for name in ("u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4"))

_PARTIAL, _UPSAMPLE, _RGB, _SYCC, _KEEPS_BYTES, _STRICT, _UNIT_RANGE = (1 << bit for bit in range(7))
_SIGNEDNESS = {None: 0, False: 1, True: 2}

Numbers = float | Sequence[float] | NDArray[Any]  # one for all channels, or one for each


class OutputOptions(TypedDict, total=False):
    """Where the result goes, and its type. docs/python.md describes these and the next."""

    device: DeviceName
    out: Array
    decoder: Decoder | None
    layout: str | None
    dtype: DTypeLike | None
    mean: Numbers | None
    std: Numbers | None
    scale: Numbers | None
    bias: Numbers | None


class DecodeOptions(OutputOptions, total=False):
    reduce: int
    layers: int | None
    channels: Sequence[int] | None
    rgb: bool
    sycc: bool
    signed: bool | None
    partial: bool
    strict: bool
    pinned: bool


def sample_type(dtype: np.dtype[Any]) -> int:
    if dtype not in DTYPES:
        raise ArgumentError(f"the type must be one of {', '.join(map(str, DTYPES))}, not {dtype}")
    return DTYPES.index(dtype) + 1


def dtype_of(name: Any) -> np.dtype[Any]:
    """Also takes a framework's type, such as torch.float16."""
    try:
        dtype: np.dtype[Any] = np.dtype(str(name).removeprefix("torch.") if str(name).startswith("torch.") else name)
    except TypeError:
        raise ArgumentError(f"dtype must be one of {', '.join(map(str, DTYPES))}, not {name!r}") from None
    sample_type(dtype)
    return dtype


def _numbers(options: Mapping[str, Any], name: str, default: float) -> NDArray[np.float64]:
    values = np.asarray(default if options.get(name) is None else options[name], np.float64).ravel()
    if values.size == 0 or not np.isfinite(values).all():
        raise ArgumentError(f"{name} must be a finite number, or one for each channel")
    return values


class Form:
    """Checked options, as the fields of the C library's requests."""

    def __init__(self, options: Mapping[str, Any], upsamples: bool = True) -> None:
        _checks.known(options, DecodeOptions.__optional_keys__)
        flags = {
            _PARTIAL: options.get("partial"),
            _UPSAMPLE: upsamples,
            _RGB: options.get("rgb", upsamples),
            _SYCC: options.get("sycc"),
            _KEEPS_BYTES: options.get("pinned"),
            _STRICT: options.get("strict"),
        }
        if flags[_SYCC] and not flags[_RGB]:
            raise ArgumentError("sycc needs rgb")
        self.measuring: dict[str, Any] = {
            "flags": sum(flag for flag, is_set in flags.items() if is_set),
            "reduce": _checks.whole("reduce", options.get("reduce", 0)),
            "layers": 0 if options.get("layers") is None else _checks.whole("layers", options["layers"], 1),
            "signedness": _checks.choice("signed", options.get("signed"), _SIGNEDNESS),
        }
        if options.get("channels") is not None:
            channels = [_checks.whole("channels", channel) for channel in options["channels"]]
            if not channels:
                raise ArgumentError("channels must name at least one")
            self.measuring |= {"channels": np.array(channels, np.uint32).tobytes(), "channel_count": len(channels)}
        self._read_scaling(options)
        self.dtype = None if options.get("dtype") is None else dtype_of(options["dtype"])

    def _read_scaling(self, options: Mapping[str, Any]) -> None:
        self._normalises = options.get("mean") is not None or options.get("std") is not None
        scales = options.get("scale") is not None or options.get("bias") is not None
        self.is_scaled = self._normalises or scales
        if self._normalises and scales:
            raise ArgumentError("give either mean and std, or scale and bias")
        if scales:
            self._scale, self._bias = _numbers(options, "scale", 1), _numbers(options, "bias", 0)
        elif self._normalises:
            mean, std = _numbers(options, "mean", 0), _numbers(options, "std", 1)
            if not std.all() or (mean.size != std.size and 1 not in (mean.size, std.size)):
                raise ArgumentError("std must not be 0, and must have as many numbers as mean")
            self._scale, self._bias = 1 / std, -mean / std

    def fields(self, channel_count: int, dtype: np.dtype[Any]) -> dict[str, Any]:
        fields = self.measuring | {"sample_type": sample_type(dtype), "channel_count": channel_count}
        if not self.is_scaled:
            return fields
        if dtype.kind != "f":
            raise ArgumentError(f"mean, std, scale and bias need a float type, not {dtype}")
        for name, values in ("scale", self._scale), ("bias", self._bias):
            if values.size not in (1, channel_count):
                raise ArgumentError(f"the image has {channel_count} channels, and is given {values.size} numbers")
            fields[name] = np.full(channel_count, values, np.float32).tobytes()
        fields["flags"] |= _UNIT_RANGE if self._normalises else 0
        return fields
