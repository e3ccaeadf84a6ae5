# SPDX-License-Identifier: MIT OR Apache-2.0
"""The options of encoding and transcoding, as the fields of the C library's structs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from . import _checks
from ._codecs import DeviceName, Encoder
from ._form import sample_type
from ._image import COLOUR_SPACES, PROGRESSIONS, ROLES, Component
from .errors import ArgumentError

Size = int | Sequence[int]  # a width and a height, or one number for both

_TLM, _PLT = 1, 2
_TILE_PARTS = {None: 0, "resolution": 4, "component": 8, "both": 12}
_TRANSFORMS = {None: 0, False: 1, True: 2}
_CONTAINERS = {"j2c": 0, "jph": 2}
_BOXES = {None: 0, "jph": 1, "j2c": 2}
_ALPHA_ROLES = {False: None, True: "opacity", "premultiplied": "premultiplied opacity"}
_PROGRESSION_NUMBERS = {name: number for number, name in enumerate(PROGRESSIONS)}
_ROLE_NUMBERS = {name: number for number, name in enumerate(ROLES)}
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
    components: Sequence[Component] | None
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


def _components(options: Mapping[str, Any]) -> Sequence[Component]:
    components: Sequence[Component] = options.get("components") or ()
    if not all(isinstance(component, Component) for component in components):
        raise ArgumentError("components must be a j2kcuda.Component for each channel")
    if components and (options.get("depth") is not None or options.get("alpha")):
        raise ArgumentError("give either components, or depth and alpha")
    return components


def _container(options: Mapping[str, Any]) -> int:
    """By default a bare codestream, unless there is something that only boxes can say."""
    has_roles = options.get("alpha") or any(component.role for component in _components(options))
    needs_boxes = has_roles or options.get("colour_space") or options.get("icc_profile")
    name = options.get("container") or ("jph" if needs_boxes and not options.get("dicom_rpcl") else "j2c")
    if name == "j2c" and (options.get("icc_profile") or has_roles):
        raise ArgumentError("a bare codestream cannot hold icc_profile, alpha or the roles of components")
    if name == "jph" and options.get("dicom_rpcl"):
        raise ArgumentError("dicom_rpcl writes a bare codestream")
    if options.get("dicom_rpcl") and options.get("progression") not in (None, "RPCL"):
        raise ArgumentError("dicom_rpcl writes the progression RPCL")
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


def _usual_components(options: Mapping[str, Any], dtype: np.dtype[Any], count: int) -> list[Component]:
    """Those of the array's type, with the options `depth` and `alpha`."""
    depth: Any = options.get("depth")
    if depth is None:
        depth = 1 if dtype.kind == "b" else 8 * dtype.itemsize
    depths = [depth] * count if np.ndim(depth) == 0 else list(depth)
    last_role = _checks.choice("alpha", options.get("alpha", False), _ALPHA_ROLES)
    is_signed, is_float = dtype.kind in "if", dtype.kind == "f"
    return [
        Component(depth=bits, is_signed=is_signed, is_float=is_float, role=last_role if number == count else None)
        for number, bits in enumerate(depths, 1)
    ]


def _channel_row(component: Component, step: tuple[int, int]) -> tuple[int, ...]:
    depth, colour = _checks.whole("depth", component.depth, 1, 16), _checks.whole("colour", component.colour)
    role = _checks.choice("role", component.role, _ROLE_NUMBERS)
    return depth, bool(component.is_signed), bool(component.is_float), *step, role, colour


def channel_fields(options: Mapping[str, Any], dtype: np.dtype[Any], steps: list[tuple[int, int]]) -> dict[str, Any]:
    """For channels of this type, with these steps from one sample to the next."""
    if dtype not in map(np.dtype, ("?", "u1", "i1", "u2", "i2", "f2")):
        raise ArgumentError(f"the encoder takes bool, integers of 8 or 16 bits and float16, not {dtype}")
    components = _components(options) or _usual_components(options, dtype, len(steps))
    if len(components) != len(steps):
        raise ArgumentError(f"the picture has {len(steps)} channels, and {len(components)} are described")
    return {
        "sample_type": sample_type(np.dtype(np.uint8) if dtype.kind == "b" else dtype),
        "channels": np.array(list(map(_channel_row, components, steps)), np.uint32).tobytes(),
    }
