# SPDX-License-Identifier: MIT OR Apache-2.0
"""Decoding one image or a batch."""

import functools
import math
import struct
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _core
from ._arrays import Array, DeviceArray, address_of, new_array
from ._form import DTYPES, DecodeOptions, Form, sample_type
from ._items import Item, Selection, as_list, explain, name_of, select, source_of
from ._results import (
    ERROR_MODES,
    ErrorMode,
    Failures,
    Statuses,
    is_failure,
    name_items,
    raise_first,
    raise_for_one,
    statuses,
)
from ._stack import Destination, Stack
from .errors import ArgumentError, Error, LimitError

Region = Sequence[int]  # x, y, width and height

_LIST_ALIGNMENT = 256
_HOLDERS_OF_FLOATS = sample_type(np.dtype(np.int16)), sample_type(np.dtype(np.int32))

# Measuring takes microseconds, which matters only in a long batch of small images. The decoder checks their sizes.
_FEW_IMAGES = 8
_SMALL_IMAGE_SAMPLES = 1 << 20


class Measures(NamedTuple):
    """What a request comes to, by its image's headers."""

    height: int
    width: int
    channels: int
    sample_type: int
    is_float: int

    @property
    def size(self) -> tuple[int, int, int]:
        return self.height, self.width, self.channels


def measure(selection: Selection, form: Form, destination: Destination) -> tuple[dict[int, Measures], Failures]:
    """Both by the request's number. An image that is over the limit fails here, before anything is allocated."""
    data, failures = _core.measure(selection.arguments(), form.measuring)
    rows = list(map(Measures._make, struct.iter_unpack("5I", data)))
    limit = destination.decoder._max_samples()
    for number, row in enumerate(rows):
        if math.prod(row.size) > limit:
            failures[number] = LimitError(f"the picture has more samples than the limit of {limit}")
    return {number: row for number, row in enumerate(rows) if number not in failures}, failures


def result_types(models: Collection[Measures], chosen: np.dtype[Any] | None) -> tuple[np.dtype[Any], np.dtype[Any]]:
    """The result's type, and the one to decode as. A file's own floats come as their bits, so that NaNs stay whole."""
    if chosen is not None:
        return chosen, chosen
    stored = functools.reduce(np.promote_types, {DTYPES[model.sample_type - 1] for model in models})
    if not any(model.is_float for model in models):
        return stored, stored
    if len({(model.sample_type, model.is_float) for model in models}) == 1:
        return np.dtype(f"f{stored.itemsize}"), stored
    return np.dtype(np.float32), np.dtype(np.float32)


def _have_one_size(selection: Selection) -> bool:
    return selection.regions is None or bool((selection.regions[:, 2:] == selection.regions[:1, 2:]).all())


def _have_one_type(models: list[Measures], chosen: np.dtype[Any] | None) -> bool:
    """None holds both signed samples and unsigned ones of 32 bits."""
    return not models or result_types(models, chosen)[0] in DTYPES


def _usual_models(rows: Collection[Measures], destination: Destination) -> list[Measures]:
    """Those of the size that fits `out`, or else that most have, so that an odd image fails alone wherever it is."""
    counts = Counter(row.size for row in rows)
    wanted = destination.view.shape[1:] if destination.view else None
    fitting = [(h, w, c) for h, w, c in counts if wanted in ((h, w, c), (c, h, w)) or (wanted, c) == ((h, w), 1)]
    size = max(fitting or counts, key=counts.__getitem__, default=None)
    return [row for row in dict.fromkeys(rows) if row.size == size]


def _decode_stack(
    selection: Selection, form: Form, destination: Destination, models: list[Measures], failures: Failures
) -> tuple[Array, Failures]:
    """Images that differ from the first model fail."""
    dtype, stored = result_types(models, destination.chosen_dtype(form))
    stack = Stack(destination, len(selection), models[0].size, dtype)
    failures = stack.decode(selection, form, stored_dtype=stored) | failures
    for number, error in failures.items():
        if is_failure(error):
            stack.clear(number)
    return stack.result, failures


def _may_hide_floats(model: Measures, selection: Selection, form: Form) -> bool:
    """The decoder does not refuse a file's floats for a signed type that can hold their bits, so all are looked at."""
    if model.sample_type not in _HOLDERS_OF_FLOATS:
        return False
    return bool(np.frombuffer(_core.measure(selection.arguments(), form.measuring)[0], np.uint32)[4::5].any())


def _guess_alike(selection: Selection, form: Form, destination: Destination) -> tuple[Array, Failures] | None:
    """Decodes a batch on the word of three of its images, unless that turns out to be wrong."""
    count = len(selection)
    if count <= _FEW_IMAGES or not _have_one_size(selection):
        return None
    measured, failures = measure(selection.subset([0, count // 2, count - 1]), form, destination)
    if failures or len(set(measured.values())) > 1:
        return None
    model = measured[0]
    if model.is_float or math.prod(model.size) > _SMALL_IMAGE_SAMPLES:
        return None
    if destination.chosen_dtype(form) is None and _may_hide_floats(model, selection, form):
        return None
    result, failures = _decode_stack(selection, form, destination, [model], {})
    return None if any(isinstance(error, ArgumentError) for error in failures.values()) else (result, failures)


def _new_arrays(destination: Destination, shapes: list[tuple[int, ...]], dtype: np.dtype[Any]) -> list[Array]:
    """On a GPU they share one allocation."""
    if not destination.is_on_gpu:
        return [np.empty(shape, dtype) for shape in shapes]
    sizes = [-(-math.prod(shape) * dtype.itemsize // _LIST_ALIGNMENT) * _LIST_ALIGNMENT for shape in shapes]
    whole: DeviceArray = new_array(destination.decoder, True, (sum(sizes),), np.dtype(np.uint8))
    offsets = np.cumsum([0, *sizes]).tolist()
    return [whole._view(offset, shape, dtype) for offset, shape in zip(offsets, shapes, strict=False)]


def _decode_list(
    selection: Selection, form: Form, destination: Destination, measured: dict[int, Measures], failures: Failures
) -> tuple[list[Array], Failures]:
    """One batch for each number of channels and type."""
    results: list[Array] = [None] * len(selection)
    is_planar = destination.layout == "CHW"
    batches: dict[tuple[int, int, int], list[int]] = {}
    for number, row in measured.items():
        batches.setdefault((row.channels, row.sample_type, row.is_float), []).append(number)
    for (channels, _, _), numbers in batches.items():
        dtype, stored = result_types([measured[numbers[0]]], destination.chosen_dtype(form))
        last_axis = (channels,) if channels > 1 or destination.layout else ()
        sizes = [measured[number].size for number in numbers]
        shapes = [(channels, h, w) if is_planar else (h, w, *last_axis) for h, w, _ in sizes]
        arrays = _new_arrays(destination, shapes, dtype)
        places = np.array([(address_of(array), array.nbytes) for array in arrays], np.uint64)
        fields = form.fields(channels, stored) | {"layout": int(is_planar)}
        own = destination.decode(selection.subset(numbers), fields, places, arrays)
        for place, number in enumerate(numbers):
            results[number] = None if place in own and is_failure(own[place]) else arrays[place]
        failures |= {numbers[place]: error for place, error in own.items()}
    return results, failures


def decode_selection(selection: Selection, options: Mapping[str, Any], stack: bool | None) -> tuple[Array, Failures]:
    """Gives one array or a list, as decode_batch() does."""
    form, destination = Form(options), Destination(options)
    if stack is None and (destination.layout or destination.view):
        stack = True
    if destination.view and not stack:
        raise ArgumentError("out needs a stacked result")
    if stack is not False and (guess := _guess_alike(selection, form, destination)):
        return guess[0], guess[1] | selection.unread
    measured, failures = measure(selection, form, destination)
    failures |= selection.unread
    models = _usual_models(measured.values(), destination)
    are_alike = len(models) == len(set(measured.values())) and _have_one_type(models, destination.chosen_dtype(form))
    if not models and destination.view:
        return destination.out, failures
    if not models or not (stack or (stack is None and are_alike)):
        return _decode_list(selection, form, destination, measured, failures)
    if not _have_one_size(selection):
        raise ArgumentError("regions of different sizes cannot be stacked")
    return _decode_stack(selection, form, destination, models, failures)


def _region_table(region: Region | None, count: int) -> NDArray[np.int64] | None:
    return None if region is None else np.repeat(_region_rows([region]), count, axis=0)


def _region_rows(regions: ArrayLike) -> NDArray[np.int64]:
    table = _checks.rows("a region's x, y, width and height", regions, 4)
    if not table[:, 2:].all():
        raise ArgumentError("a region's width and height must not be 0")
    return table


def _decode_one(selection: Selection, options: Mapping[str, Any]) -> tuple[Array, Failures]:
    form, destination = Form(options), Destination(options)
    measured, failures = measure(selection, form, destination)
    if failures:
        return None, failures
    dtype, stored = result_types(measured.values(), destination.chosen_dtype(form))
    stack = Stack(destination, None, measured[0].size, dtype)
    return stack.result, stack.decode(selection, form, stored_dtype=stored)


def decode(data: Item, *, region: Region | None = None, **options: Unpack[DecodeOptions]) -> Array:
    """Decodes bytes, a buffer, a path or an opened image to an array of shape HW or HWC, with native values.

    The result is NumPy's, unless `device` or `out` puts it on a GPU. `region` is x, y, width and height.
    """
    result, failures = _decode_one(Selection([source_of(data)], regions=_region_table(region, 1)), options)
    raise_for_one(explain(failures, [data]), name_of(data))
    return result


def decode_planes(data: Item, *, region: Region | None = None, **options: Unpack[DecodeOptions]) -> list[Array]:
    """Decodes each component as it is coded, to an array of its own size: chroma stays subsampled."""
    if options.get("out") is not None or options.get("layout"):
        raise ArgumentError("planes of their own sizes have no out or layout")
    form, destination = Form(options, upsamples=False), Destination(options)
    form.measuring["layout"] = 1
    selection = Selection([source_of(data)], regions=_region_table(region, 1))
    measured, failures = measure(selection, form, destination)
    planes: list[Array] = []
    if not failures:
        dtype, stored = result_types(measured.values(), destination.chosen_dtype(form))
        shapes = [(c["height"], c["width"]) for c in _core.measure_channels(selection.arguments(), form.measuring)]
        starts = np.cumsum([0, *(height * width for height, width in shapes)]).tolist()
        whole = new_array(destination.decoder, destination.is_on_gpu, (starts[-1],), dtype)
        place = address_of(whole), whole.nbytes, 0
        failures = destination.decode(selection, form.fields(len(shapes), stored), place, whole)
        parts = [whole[start:end] for start, end in zip(starts, starts[1:], strict=False)]
        planes = [
            part._view(0, shape) if destination.is_on_gpu else part.reshape(shape)
            for part, shape in zip(parts, shapes, strict=True)
        ]
    raise_for_one(explain(failures, [data]), name_of(data))
    return planes


@overload
def decode_batch(
    items: Iterable[Item],
    *,
    region: Region | None = None,
    regions: ArrayLike | None = None,
    stack: bool | None = None,
    errors: Literal["raise"] = "raise",
    **options: Unpack[DecodeOptions],
) -> Array: ...


@overload
def decode_batch(
    items: Iterable[Item],
    *,
    region: Region | None = None,
    regions: ArrayLike | None = None,
    stack: bool | None = None,
    errors: Literal["return"],
    **options: Unpack[DecodeOptions],
) -> tuple[Array, list[Error | None]]: ...


def decode_batch(
    items: Iterable[Item],
    *,
    region: Region | None = None,
    regions: ArrayLike | None = None,
    stack: bool | None = None,
    errors: ErrorMode = "raise",
    **options: Unpack[DecodeOptions],
) -> Array | tuple[Array, Statuses]:
    """Decodes many images at once: to one array if they are of one size, and otherwise to a list.

    `stack`, `layout` or `out` insists on one array, and `stack=False` on a list. `region` applies to all, and
    `regions` has one for each. With `errors="return"` nothing is raised for an item, and a list with each one's
    exception, or None, comes after the result.
    """
    returns_errors = _checks.choice("errors", errors, ERROR_MODES)
    listed = as_list(items)
    selection = select(listed)
    if region is not None and regions is not None:
        raise ArgumentError("give either region or regions")
    selection.regions = _region_table(region, len(listed)) if regions is None else _region_rows(regions)
    if selection.regions is not None and len(selection.regions) != len(listed):
        raise ArgumentError(f"there are {len(listed)} items and {len(selection.regions)} regions")
    result, failures = decode_selection(selection, options, stack)
    name_items(explain(failures, listed), lambda number: name_of(listed[number]))
    if returns_errors:
        return result, statuses(failures, len(listed))
    raise_first(failures)
    return result
