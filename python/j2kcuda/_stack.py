# SPDX-License-Identifier: MIT OR Apache-2.0
"""Where results go: a new array or the caller's, on the host or a GPU."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _checks, _core
from ._arrays import Array, DeviceArray, View, address_of, borrow, gpu_of, new_array, packed_strides
from ._codecs import Decoder, ordinal_of
from ._form import Form, sample_type
from ._items import Selection
from ._results import Failures, touching
from .errors import ArgumentError

_LAYOUTS = {None: None, "NHWC": "HWC", "NCHW": "CHW", "HWC": "HWC", "CHW": "CHW"}


class Destination:
    """What the options `device`, `out`, `decoder` and `layout` come to, for the calling thread."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        device, given = options.get("device"), options.get("decoder")
        self.out: Array = options.get("out")
        self.layout = _checks.choice("layout", options.get("layout"), _LAYOUTS)
        if isinstance(given, Decoder) and str(device) == "cuda" and given._gpu_ordinal() is not None:
            device = given._gpu_ordinal()
        if self.out is not None:
            home = gpu_of(self.out)
            names_home = home is not None and str(device) == "cuda"
            if device is not None and not names_home and ordinal_of(device) != home:
                raise ArgumentError(f"out is on {'the host' if home is None else f'cuda:{home}'}, not on {device}")
            device = device if home is None else home
        self.is_on_gpu = device is not None and ordinal_of(device) is not None
        self.decoder = Decoder._choose(given, device)
        self.view = None if self.out is None else self._borrow_out()

    def _borrow_out(self) -> View:
        if not hasattr(self.out, "__dlpack__") or type(self.out).__module__.startswith("jax"):
            raise ArgumentError(f"out must be an array that can be written, not {type(self.out).__name__}")
        view = borrow(self.out, self.decoder)
        if view.is_read_only:
            raise ArgumentError("out is read-only")
        if view.address % view.dtype.itemsize:
            raise ArgumentError("out must be aligned to its type")
        return view

    def chosen_dtype(self, form: Form) -> np.dtype[Any] | None:
        """None if the images' own type is wanted."""
        if self.view and form.dtype is not None and form.dtype != self.view.dtype:
            raise ArgumentError(f"out is of {self.view.dtype}, not {form.dtype}")
        if self.view:
            return self.view.dtype
        return np.dtype(np.float32) if form.dtype is None and form.is_scaled else form.dtype

    def decode(self, selection: Selection, fields: dict[str, Any], places: "_core._Places", owner: object) -> Failures:
        """The places lie in memory that `owner` keeps."""
        stream = self.decoder._stream() if self.is_on_gpu else None
        with touching(owner, selection):
            return self.decoder._here().core.decode(selection.arguments(), fields, places, stream)


class _Arrangement(NamedTuple):
    """How images lie in an array."""

    shape: tuple[int, ...]
    images: View  # as NHWC, from address 0
    span: int  # to the end of the last sample
    pitches: dict[str, int]


_Geometry = tuple[tuple[int, ...], tuple[int, ...]]  # a shape and strides


@functools.lru_cache  # a loop asks for the same again and again, and a batch of tiles takes less than a millisecond
def _arrange(
    count: int | None, size: tuple[int, int, int], dtype: np.dtype[Any], layout: str | None, out: _Geometry | None
) -> _Arrangement:
    sample_type(dtype)
    lengths = dict(zip("NHWC", (count or 0, *size), strict=True))
    front = "" if count is None else "N"
    usual = ["HW", "HWC", "CHW"] if size[2] == 1 else ["HWC", "CHW"]
    shapes = {front + axes: tuple(lengths[axis] for axis in front + axes) for axes in ([layout] if layout else usual)}
    preferred = next(iter(shapes.values()))
    shape, strides = out or (preferred, packed_strides(preferred, dtype.itemsize))
    axes = next((axes for axes in shapes if shapes[axes] == shape), None)
    if not axes:
        raise ArgumentError(f"out has the shape {shape}, and the result {preferred}")
    images = View(0, shape, strides, dtype, False, None).arranged(axes, "NHWC")
    pitches = (0, 0, 0) if 0 in shape else None if images.overlaps_itself() else images.pitches()
    if not pitches:
        raise ArgumentError("in out, each row's pixels or each channel's rows must lie side by side, in order")
    fields = dict(zip(("layout", "row_pitch", "plane_pitch"), pitches, strict=True))
    return _Arrangement(shape, images, images.end(), fields)


class Stack:
    """Images of one size in one array, which is `result`. Without a count it is a single image."""

    def __init__(
        self, destination: Destination, count: int | None, size: tuple[int, int, int], dtype: np.dtype[Any]
    ) -> None:
        """`size` is the height, the width and the number of channels."""
        out = destination.view
        self._destination = destination
        self._arrangement = _arrange(count, size, dtype, destination.layout, (out.shape, out.strides) if out else None)
        if out:
            self.result, self._address, self._owner = destination.out, out.address, out.owner
        else:
            self.result = new_array(destination.decoder, destination.is_on_gpu, self._arrangement.shape, dtype)
            self._address, self._owner = address_of(self.result), self.result

    def decode(
        self,
        selection: Selection,
        form: Form,
        corners: NDArray[np.int64] | None = None,
        picture_size: tuple[int, int] | None = None,
        stored_dtype: np.dtype[Any] | None = None,
    ) -> Failures:
        """Decodes each request into a rectangle that must lie in its image, and that no other overlaps.

        `corners` has for each the number of the image, then x and y there. By default request n fills image n.
        Unless the selection has regions, or if `picture_size` is given, each whole picture must be of that width and
        height, by default the images'. `stored_dtype` lets the samples' bits be those of another type.
        """
        _, images, span, pitches = self._arrangement
        (image, row, pixel, _), (_, height, width, channels) = images.strides, images.shape
        fields = form.fields(channels, stored_dtype or images.dtype) | pitches
        if picture_size or selection.regions is None:
            fields["width"], fields["height"] = picture_size or (width, height)
        if len(selection) == 0:
            return {}
        places: _core._Places = self._address, span, image
        if corners is not None:
            offsets = corners @ np.array([image, pixel, row])
            places = np.column_stack((self._address + offsets, span - offsets)).astype(np.uint64)
        return self._destination.decode(selection, fields, places, self._owner)

    def clear(self, number: int) -> None:
        """Zeroes a failed image of a new array, whose memory may hold an earlier result."""
        if self._destination.view:
            return
        if isinstance(self.result, DeviceArray):
            self.result[number]._clear()
        else:
            self.result[number] = 0
