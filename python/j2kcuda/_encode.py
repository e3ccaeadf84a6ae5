# SPDX-License-Identifier: MIT OR Apache-2.0
"""Encoding and transcoding, of one image or a batch."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Unpack, overload

import numpy as np

from . import _checks
from ._arrays import Array, View, address_of, borrow, gpu_of, view_of_own
from ._codecs import Encoder
from ._items import Item, Opened, as_list, name_of, select, source_of
from ._results import (
    ERROR_MODES,
    ErrorMode,
    Failures,
    Statuses,
    name_items,
    raise_first,
    raise_for_one,
    statuses,
    touching,
)
from ._settings import EncodeOptions, TranscodeOptions, channel_fields, encoding_fields, transcoding_fields
from .errors import ArgumentError

_LAYOUTS = {None: "HWC", "HWC": "HWC", "NHWC": "HWC", "CHW": "CHW", "NCHW": "CHW"}
_MOST_SAMPLES_AT_ONCE = 1 << 30  # each has room reserved until its batch is over


def _choose_encoder(options: Mapping[str, Any], home: int | None) -> Encoder:
    """For pixels on that GPU, or on the host."""
    device = options.get("device")
    if home is not None and device is not None and str(device) not in ("cuda", f"cuda:{home}", str(home)):
        raise ArgumentError(f"the array is on cuda:{home}, not on {device}")
    return Encoder._choose(options.get("encoder"), device if home is None else home)


def _arrange(view: View, layout: str, is_batch: bool) -> View:
    front = "N" if is_batch else ""
    dimensions = len(view.shape) - len(front)
    if dimensions not in (2, 3):
        raise ArgumentError(f"an array of shape {view.shape} is neither {front}HW nor {front}{layout}")
    return view.arranged(front + ("HW" if dimensions == 2 else layout), "NHWC")


def _view_pictures(array: Array, encoder: Encoder, layout: str, is_batch: bool) -> View:
    """As NHWC. A host array that the library cannot read in place is copied."""
    view = _arrange(borrow(array, encoder), layout, is_batch)
    if view.dtype.isnative and (view.pitches() or 0 in view.shape):
        return view
    if gpu_of(array) is not None:
        raise ArgumentError("on a GPU, each row's pixels or each channel's rows must lie side by side, in order")
    on_host = np.asarray(array) if isinstance(view.owner, np.ndarray) else np.from_dlpack(array)
    copy = on_host.astype(view.dtype.newbyteorder("="), order="C")
    return _arrange(view_of_own(copy), layout, is_batch)


def _picture_rows(view: View) -> list[tuple[int, ...]]:
    count, height, width, _ = view.shape
    pitches = view.pitches() or (0, 0, 0)
    return [(view.address + number * view.strides[0], width, height, *pitches) for number in range(count)]


def _run(
    encoder: Encoder, rows: list[tuple[int, ...]], fields: dict[str, Any], is_on_gpu: bool, owner: object
) -> tuple[list[bytes], Failures]:
    with touching(owner):
        stream = encoder._stream() if is_on_gpu else None
        return encoder._here().core.encode(np.array(rows, np.uint64), fields, stream)


def _encode_arrays(arrays: list[Array], is_stack: bool, options: Mapping[str, Any]) -> tuple[list[bytes], Failures]:
    """A stack is one array of pictures. Those of one type, number of channels and device make a batch."""
    fields = encoding_fields(options)
    layout = _checks.choice("layout", options.get("layout"), _LAYOUTS)
    batches: dict[Any, list[tuple[int, tuple[int, ...]]]] = defaultdict(list)
    encoders = {home: _choose_encoder(options, home) for home in set(map(gpu_of, arrays))}
    views, failures, count, samples = [], {}, 0, 0
    for array in arrays:
        try:
            views.append(view := _view_pictures(array, encoders[gpu_of(array)], layout, is_stack))
        except ArgumentError as error:
            if is_stack:
                raise
            failures[count] = error
            count += 1
            continue
        for row in _picture_rows(view):
            batches[gpu_of(array), view.dtype, view.shape[3], samples // _MOST_SAMPLES_AT_ONCE].append((count, row))
            count += 1
            samples += row[1] * row[2] * view.shape[3]
    files = [b""] * count
    for (home, dtype, channels, _), members in batches.items():
        numbers, rows = zip(*members, strict=True)
        try:
            own_fields = fields | channel_fields(options, dtype, [(1, 1)] * channels)
        except ArgumentError as error:
            failures |= {number: ArgumentError(str(error)) for number in numbers}
            continue
        written, failed = _run(encoders[home], list(rows), own_fields, home is not None, views)
        failures |= {numbers[place]: error for place, error in failed.items()}
        for number, file in zip(numbers, written, strict=True):
            files[number] = file
    return files, dict(failures)


def encode(array: Array, **options: Unpack[EncodeOptions]) -> bytes:
    """Encodes an array of shape HW or HWC, from the host or a GPU. It is lossless unless a loss is asked for."""
    files, failures = _encode_arrays([array], False, options)
    raise_first(failures)
    return files[0]


def encode_planes(
    planes: Sequence[Array],
    subsampling: Sequence[Sequence[int]],
    picture_size: Sequence[int] | None = None,
    **options: Unpack[EncodeOptions],
) -> bytes:
    """Encodes a 2-D array for each component, with its steps in x and y.

    The picture's width and height are the first plane's, and must be given if that is subsampled too.
    """
    fields = encoding_fields(options)
    steps = [_checks.pair("subsampling", step, 1) for step in subsampling]
    arrays = [np.asarray(plane) for plane in planes]
    if not arrays or len(steps) != len(arrays) or arrays[0].ndim != 2:
        raise ArgumentError("each plane needs two dimensions and its subsampling")
    if picture_size is None and steps[0] != (1, 1):
        raise ArgumentError("picture_size is needed if the first plane is subsampled")
    width, height = _checks.pair("picture_size", arrays[0].shape[::-1] if picture_size is None else picture_size, 1)
    x, y = fields["origin_x"], fields["origin_y"]
    for number, (array, (dx, dy)) in enumerate(zip(arrays, steps, strict=True)):
        shape = (-(-(y + height) // dy) + -y // dy, -(-(x + width) // dx) + -x // dx)
        if array.shape != shape or array.dtype != arrays[0].dtype:
            raise ArgumentError(f"plane {number} must be {shape} of {arrays[0].dtype}")
    joined = np.concatenate([array.ravel() for array in arrays], dtype=arrays[0].dtype.newbyteorder("="))
    row = (address_of(joined), width, height, 1, 0, 0)
    fields |= channel_fields(options, joined.dtype, steps)
    files, failures = _run(_choose_encoder(options, None), [row], fields, False, joined)
    raise_first(failures)
    return files[0]


def _conclude(
    files: list[bytes], failures: Failures, returns_errors: bool
) -> list[bytes] | tuple[list[bytes | None], Statuses]:
    if returns_errors:
        return [file or None for file in files], statuses(failures, len(files))
    raise_first(failures)
    return files


@overload
def encode_batch(
    arrays: Iterable[Array], *, errors: Literal["raise"] = "raise", **options: Unpack[EncodeOptions]
) -> list[bytes]: ...


@overload
def encode_batch(
    arrays: Iterable[Array], *, errors: Literal["return"], **options: Unpack[EncodeOptions]
) -> tuple[list[bytes | None], Statuses]: ...


def encode_batch(
    arrays: Iterable[Array], *, errors: ErrorMode = "raise", **options: Unpack[EncodeOptions]
) -> list[bytes] | tuple[list[bytes | None], Statuses]:
    """Encodes one array of shape NHW or NHWC, or a sequence of pictures of any sizes. See decode_batch() on errors."""
    returns_errors = _checks.choice("errors", errors, ERROR_MODES)
    is_stack = hasattr(arrays, "__dlpack__")
    files, failures = _encode_arrays([arrays] if is_stack else list(arrays), is_stack, options)
    return _conclude(files, name_items(failures, lambda number: None), returns_errors)


def _transcode_sources(sources: list[Any], options: Mapping[str, Any]) -> tuple[list[bytes], Failures]:
    fields = transcoding_fields(options)
    return _choose_encoder(options, None)._here().core.transcode(sources, fields)


def _refuse_opened(items: list[Item]) -> None:
    if any(isinstance(item, Opened) for item in items):
        raise TypeError("transcoding needs a file's bytes or its path, and not an opened image")


def transcode(data: Item, **options: Unpack[TranscodeOptions]) -> bytes:
    """Turns a classic file, as bytes, a buffer or a path, into HTJ2K that decodes to the same samples."""
    _refuse_opened([data])
    files, failures = _transcode_sources([source_of(data)], options)
    raise_for_one(failures, name_of(data))
    return files[0]


@overload
def transcode_batch(
    items: Iterable[Item], *, errors: Literal["raise"] = "raise", **options: Unpack[TranscodeOptions]
) -> list[bytes]: ...


@overload
def transcode_batch(
    items: Iterable[Item], *, errors: Literal["return"], **options: Unpack[TranscodeOptions]
) -> tuple[list[bytes | None], Statuses]: ...


def transcode_batch(
    items: Iterable[Item], *, errors: ErrorMode = "raise", **options: Unpack[TranscodeOptions]
) -> list[bytes] | tuple[list[bytes | None], Statuses]:
    """Transcodes many files at once. See decode_batch() on errors."""
    returns_errors = _checks.choice("errors", errors, ERROR_MODES)
    listed = as_list(items)
    _refuse_opened(listed)
    selection = select(listed)
    assert isinstance(selection.sources, list)
    files, failures = _transcode_sources(selection.sources, options)
    return _conclude(files, name_items(failures | selection.unread, lambda n: name_of(listed[n])), returns_errors)
