# SPDX-License-Identifier: MIT OR Apache-2.0
"""Decoding frames in one batch, with pydicom's rules for sign, depth and colour."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom.pixels.processing import convert_color_space

from .. import _checks
from .._arrays import Array
from .._decode import decode_selection, measure
from .._encode import encode
from .._form import DTYPES, Form, OutputOptions
from .._items import Selection
from .._results import Failures, named, raise_first
from .._stack import Destination, Stack
from ..errors import ArgumentError, CorruptError, Error
from ._picture import MONOCHROME, Picture


@dataclass
class Batch:
    picture: Picture
    selection: Selection
    name_of: Callable[[int], str]  # by the place in the batch
    rescaling: NDArray[np.float64] | None = None  # each frame's slope and intercept


class _RescaledForm(Form):
    """The caller's own scaling applies to the rescaled values, so a mean is in units such as Hounsfield's."""

    def __init__(self, options: Mapping[str, Any], rescaling: NDArray[np.float64]) -> None:
        is_scaled = any(options.get(name) is not None for name in ("mean", "std", "scale", "bias"))
        super().__init__(options if is_scaled else {**options, "scale": 1})
        self._rescaling = rescaling

    def fields(self, channel_count: int, dtype: np.dtype[Any]) -> dict[str, Any]:
        if dtype.kind != "f":
            raise ArgumentError(f"rescale needs a float type, not {dtype}")
        fields = super().fields(channel_count, dtype)
        scale, bias = (np.frombuffer(fields[name], np.float32) for name in ("scale", "bias"))
        return fields | {
            "flags": self.measuring["flags"],
            "scale": (self._rescaling[:, :1] * scale).astype(np.float32).tobytes(),
            "bias": (self._rescaling[:, 1:] * scale + bias).astype(np.float32).tobytes(),
        }


def _sample_options(picture: Picture, converts_ybr: bool) -> dict[str, Any]:
    """Where the header disagrees on the sign, pydicom rereads a grey sample's coded bits, and else its whole bytes."""
    overrules = picture.photometric_interpretation in MONOCHROME or picture.bits_stored == 8 * picture.dtype.itemsize
    return {
        "signed": picture.is_signed if overrules else None,
        "rgb": picture.is_rgb or converts_ybr,
        "sycc": converts_ybr,
    }


def _form(batch: Batch, options: Mapping[str, Any], places: slice | list[int] = slice(None)) -> Form:
    return Form(options) if batch.rescaling is None else _RescaledForm(options, batch.rescaling[places])


def _raise_first(batch: Batch, failures: Failures) -> None:
    raise_first({place: named(error, batch.name_of(place), place) for place, error in failures.items()})


def _coded_type(batch: Batch, place: int, form: Form, destination: Destination) -> np.dtype[Any]:
    """Raises unless the frame has the size that the header gives."""
    measured, failures = measure(batch.selection.subset([place]), form, destination)
    try:
        raise_first(failures)
        batch.picture.check_frame(*measured[0].size)
    except Error as error:
        _raise_first(batch, {place: error})
    coded: np.dtype[Any] = DTYPES[measured[0].sample_type - 1]
    return coded


def _narrowed(batch: Batch, place: int, destination: Destination) -> bytes:
    """A frame whose coded type does not fit the header's, coded again in that type.

    The library never narrows samples, so these go through the host. As a frame again, they can reach any destination.
    """
    options = _sample_options(batch.picture, False) | {"decoder": destination.decoder}
    samples, failures = decode_selection(batch.selection.subset([place]), options, stack=True)
    if failures:
        _raise_first(batch, {place: failures[0]})
    dtype = batch.picture.dtype
    samples = samples[0].view(f"{dtype.kind}{samples.itemsize}")
    narrow = samples.astype(dtype)
    if dtype.itemsize > 2 or not np.array_equal(narrow, samples):
        _raise_first(batch, {place: CorruptError(f"its samples do not fit the header's type, {dtype}")})
    return encode(narrow, device="cpu")


def _decode_misfits(
    batch: Batch, failures: Failures, options: Mapping[str, Any], destination: Destination, stack: Stack
) -> None:
    """Raises for the first failed frame that is no such case."""
    places = sorted(failures)
    form = Form(options)
    for place in places:
        is_refused = isinstance(failures[place], ArgumentError)
        if not is_refused or np.can_cast(_coded_type(batch, place, form, destination), batch.picture.dtype):
            _raise_first(batch, {place: failures[place]})
    selection = Selection([_narrowed(batch, place, destination) for place in places])
    corners = np.array([(place, 0, 0) for place in places], np.int64)
    failures = stack.decode(selection, _form(batch, options, places), corners)
    _raise_first(batch, {places[number]: error for number, error in failures.items()})


def _gives_host_bytes(destination: Destination, options: Mapping[str, Any], picture: Picture) -> bool:
    dtype = destination.chosen_dtype(Form(options)) or picture.dtype
    is_numpy = not destination.is_on_gpu and isinstance(destination.out, np.ndarray | None)
    return is_numpy and dtype == picture.dtype == np.uint8


def _convert_as_pydicom(result: NDArray[Any], picture: Picture, layout: str | None) -> None:
    """The library's own conversion of YBR rounds a few colours the other way."""
    for frame in result if result.ndim == 4 else [result]:
        pixels = np.moveaxis(frame, 0, 2) if layout == "CHW" or frame.shape != picture.size else frame
        pixels[...] = convert_color_space(pixels, "YBR_FULL", "RGB")


def decode_frames(batch: Batch, is_stack: bool, raw: bool, options: Mapping[str, Any]) -> Array:
    """Without `is_stack`, the batch is one frame and the result has no axis for frames."""
    _checks.known(options, OutputOptions.__optional_keys__)
    picture, destination = batch.picture, Destination(options)
    wants_rgb = picture.is_ybr and not raw
    converts_on_host = wants_rgb and batch.rescaling is None and _gives_host_bytes(destination, options, picture)
    options = {**options, **_sample_options(picture, wants_rgb and not converts_on_host)}
    form = _form(batch, options)
    if len(batch.selection):  # before memory is taken on the header's word
        _coded_type(batch, 0, form, destination)
    count = len(batch.selection) if is_stack else None
    stack = Stack(destination, count, picture.size, destination.chosen_dtype(form) or picture.dtype)
    if failures := stack.decode(batch.selection, form):
        _decode_misfits(batch, failures, options, destination, stack)
    if converts_on_host:
        _convert_as_pydicom(stack.result, picture, destination.layout)
    return stack.result
