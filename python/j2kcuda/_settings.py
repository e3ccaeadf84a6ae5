# SPDX-License-Identifier: MIT OR Apache-2.0
"""The options of encoding and transcoding, as the fields of the C library's structs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from . import _checks
from ._codecs import DeviceName, Encoder
from ._form import sample_type
from ._image import COLOUR_SPACES, PROGRESSIONS, ROLES
from .errors import ArgumentError

Size = int | Sequence[int]  # a width and a height, or one number for both

_TLM, _PLT = 1, 2
_TILE_PARTS = {None: 0, "resolution": 4, "component": 8, "both": 12}
_TRANSFORMS = {None: 0, False: 1, True: 2}
_CONTAINERS = {"j2c": 0, "jph": 2}
_BOXES = {None: 0, "jph": 1, "j2c": 2}
_ALPHA_ROLES = {False: None, True: "opacity", "premultiplied": "premultiplied opacity"}
_PROGRESSION_NUMBERS = {name: number for number, name in enumerate(PROGRESSIONS)}
_SPACE_NUMBERS = {name: number for number, name in enumerate(COLOUR_SPACES[:-1])}


class FileOptions(TypedDict, total=False):
    """docs/python.md describes these and the next two."""

    device: DeviceName
    encoder: Encoder | None
    container: Literal["j2c", "jph"] | None
    progression: str | None
    tlm: bool
    plt: bool
    tile_parts: Literal["resolution", "component", "both"] | None


class TranscodeOptions(FileOptions, total=False):
    strict: bool


class EncodeOptions(FileOptions, total=False):
    layout: str | None
    quality: int | None
    size: int | None
    step: float | None
    depth: int | Sequence[int] | None
    levels: int
    block: Size
    tile: Size | None
    precinct: Size | None
    origin: Sequence[int]
    transform: bool | None
    colour_space: str | None
    icc_profile: bytes | None
    alpha: bool | Literal["premultiplied"]
    dicom_rpcl: bool


def _file_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    parts = _checks.choice("tile_parts", options.get("tile_parts"), _TILE_PARTS)
    fields = {"flags": (_TLM if options.get("tlm") else 0) | (_PLT if options.get("plt") else 0) | parts}
    if options.get("progression") is not None:
        fields["progression"] = _checks.choice("progression", options["progression"], _PROGRESSION_NUMBERS)
    return fields


def transcoding_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    _checks.known(options, TranscodeOptions.__optional_keys__)
    boxes = _checks.choice("container", options.get("container"), _BOXES)
    return _file_fields(options) | {"boxes": boxes, "is_strict": options.get("strict", False)}


def _rate_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if options.get("quality") is not None:
        fields["quality"] = _checks.whole("quality", options["quality"], 1, 100)
    if options.get("size") is not None:
        fields["size_limit"] = _checks.whole("size", options["size"], 1, _checks.INT64_MAX)
    if options.get("step") is not None:
        fields["step"] = float(options["step"])
        if not 1e-30 < fields["step"] < math.inf:
            raise ArgumentError(f"step must be a number above 0, not {options['step']!r}")
    if len(fields) > 1 or (fields and options.get("dicom_rpcl")):
        raise ArgumentError("give only one of quality, size, step and dicom_rpcl, which is lossless")
    return fields


def _container(options: Mapping[str, Any]) -> int:
    """By default a bare codestream, unless there is something that only boxes can say."""
    needs_boxes = any(options.get(name) for name in ("colour_space", "icc_profile", "alpha"))
    name = options.get("container") or ("jph" if needs_boxes and not options.get("dicom_rpcl") else "j2c")
    if name == "j2c" and (options.get("icc_profile") or options.get("alpha")):
        raise ArgumentError("a bare codestream cannot hold icc_profile or alpha")
    if name == "jph" and options.get("dicom_rpcl"):
        raise ArgumentError("dicom_rpcl writes a bare codestream")
    return _checks.choice("container", name, _CONTAINERS)


def encoding_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    """All but what depends on the array."""
    _checks.known(options, EncodeOptions.__optional_keys__)
    fields = _file_fields(options) | _rate_fields(options)
    for name in "block", "tile", "precinct":
        if options.get(name) is not None:
            fields[f"{name}_width"], fields[f"{name}_height"] = _checks.pair(name, options[name], 1)
    if "levels" in options:
        fields["levels"] = _checks.whole("levels", options["levels"])
    fields["origin_x"], fields["origin_y"] = _checks.pair("origin", options.get("origin", 0))
    return fields | {
        "transform": _checks.choice("transform", options.get("transform"), _TRANSFORMS),
        "container": _container(options),
        "colour_space": _checks.choice("colour_space", options.get("colour_space"), _SPACE_NUMBERS),
        "icc_profile": bytes(options["icc_profile"]) if options.get("icc_profile") else None,
        "dicom_rpcl": options.get("dicom_rpcl", False),
    }


def channel_fields(options: Mapping[str, Any], dtype: np.dtype[Any], steps: list[tuple[int, int]]) -> dict[str, Any]:
    """For channels of this type, with these steps from one sample to the next."""
    if dtype not in map(np.dtype, ("?", "u1", "i1", "u2", "i2", "f2")):
        raise ArgumentError(f"the encoder takes bool, integers of 8 or 16 bits and float16, not {dtype}")
    depth: Any = options.get("depth")
    if depth is None:
        depth = 1 if dtype.kind == "b" else 8 * dtype.itemsize
    depths = [_checks.whole("depth", bits, 1, 16) for bits in ([depth] * len(steps) if np.ndim(depth) == 0 else depth)]
    if len(depths) != len(steps):
        raise ArgumentError(f"the picture has {len(steps)} channels, and is given {len(depths)} depths")
    is_signed, is_float = dtype.kind in "if", dtype.kind == "f"
    rows = [[bits, is_signed, is_float, *step, 0, 0] for bits, step in zip(depths, steps, strict=True)]
    if rows:
        rows[-1][5] = ROLES.index(_checks.choice("alpha", options.get("alpha", False), _ALPHA_ROLES))
    return {
        "sample_type": sample_type(np.dtype(np.uint8) if dtype.kind == "b" else dtype),
        "channels": np.array(rows, np.uint32).tobytes(),
    }
