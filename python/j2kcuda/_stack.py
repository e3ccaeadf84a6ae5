# SPDX-License-Identifier: MIT OR Apache-2.0
"""Where results go: a new array or the caller's, on the host or a GPU."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _checks
from ._arrays import Array, DeviceArray, View, borrow, gpu_of, new_array, view_of_own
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
        return view

    def chosen_dtype(self, form: Form) -> np.dtype[Any] | None:
        """None if the images' own type is wanted."""
        if self.view and form.dtype is not None and form.dtype != self.view.dtype:
            raise ArgumentError(f"out is of {self.view.dtype}, not {form.dtype}")
        if self.view:
            return self.view.dtype
        return np.dtype(np.float32) if form.dtype is None and form.is_scaled else form.dtype

    def decode(self, selection: Selection, fields: dict[str, Any], places: NDArray[Any], owner: object) -> Failures:
        """`places` has an address and a capacity for each request, in memory that `owner` keeps."""
        stream = self.decoder._stream() if self.is_on_gpu else None
        with touching(owner, selection):
            return self.decoder._here().core.decode(
                selection.arguments(), fields, np.ascontiguousarray(places, np.uint64), stream
            )


class Stack:
    """Images of one size in one array, which is `result`. Without a count it is a single image."""

    def __init__(
        self, destination: Destination, count: int | None, size: tuple[int, int, int], dtype: np.dtype[Any]
    ) -> None:
        """`size` is the height, the width and the number of channels."""
        sample_type(dtype)
        lengths = dict(zip("NHWC", (count or 0, *size), strict=True))
        front = "" if count is None else "N"
        usual = ["HW", "HWC", "CHW"] if size[2] == 1 else ["HWC", "CHW"]
        shapes = {
            front + axes: tuple(lengths[axis] for axis in front + axes)
            for axes in ([destination.layout] if destination.layout else usual)
        }
        self._destination = destination
        if destination.view:
            self.result, view = destination.out, destination.view
        else:
            self.result = new_array(destination.decoder, destination.is_on_gpu, next(iter(shapes.values())), dtype)
            view = view_of_own(self.result)
        axes = next((axes for axes, shape in shapes.items() if shape == view.shape), None)
        if not axes:
            raise ArgumentError(f"out has the shape {view.shape}, and the result {next(iter(shapes.values()))}")
        self._view = view.arranged(axes, "NHWC")
        pitches = self._view.pitches() if 0 not in view.shape else (0, 0, 0)
        if not pitches or (destination.view and 0 not in view.shape and view.overlaps_itself()):
            raise ArgumentError("in out, each row's pixels or each channel's rows must lie side by side, in order")
        self._pitches = dict(zip(("layout", "row_pitch", "plane_pitch"), pitches, strict=True))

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
        view = self._view
        places = np.empty((len(selection), 2), np.int64)
        if corners is None:
            places[:, 0] = np.arange(len(places)) * view.strides[0] + view.address
        else:
            places[:, 0] = corners @ np.array([view.strides[0], view.strides[2], view.strides[1]]) + view.address
        places[:, 1] = view.end() - places[:, 0]
        fields = form.fields(view.shape[3], stored_dtype or view.dtype) | self._pitches
        if picture_size or selection.regions is None:
            fields["width"], fields["height"] = picture_size or (view.shape[2], view.shape[1])
        return self._destination.decode(selection, fields, places, view.owner) if len(places) else {}

    def clear(self, number: int) -> None:
        """Zeroes a failed image of a new array, whose memory may hold an earlier result."""
        if self._destination.view:
            return
        if isinstance(self.result, DeviceArray):
            self.result[number]._clear()
        else:
            self.result[number] = 0
