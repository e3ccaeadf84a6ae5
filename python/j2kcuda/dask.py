# SPDX-License-Identifier: MIT OR Apache-2.0
"""A slide's level or a large image as a lazy Dask array."""

import math
import pickle
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _checks
from ._codecs import Decoder, DeviceName
from ._form import DecodeOptions, Form, OutputOptions
from ._image import Image
from .errors import ArgumentError
from .slide import Slide

try:
    import dask.array
except ImportError as missing:
    raise ImportError("j2kcuda.dask needs Dask: pip install 'j2kcuda[dask]'") from missing

__all__ = ["from_image", "from_slide"]

_CHUNK_SIDE = 4096  # 256 tiles of the usual size, which is a batch that keeps a GPU busy


class _Picture:
    """What Dask slices. A copy opens its source when it is first read, so a scheduler needs neither file nor GPU."""

    def __init__(
        self, source: Slide | Image, level: int, shape: tuple[int, ...], dtype: np.dtype[Any], options: dict[str, Any]
    ) -> None:
        for name in "out", "layout", "decoder":
            if options.get(name) is not None:
                raise ArgumentError(f"a Dask array's chunks have no {name} of your own")
        form = Form(options)
        self._source: Slide | Image | bytes = source
        self._level = level
        self._device: DeviceName = options.pop("device", None)
        self._options = options
        self.shape, self.ndim = shape, len(shape)
        self.dtype = form.dtype or (np.dtype(np.float32) if form.is_scaled else dtype)
        form.fields(math.prod(shape[2:]), self.dtype)  # wrong options fail now, and not on a worker

    def __getstate__(self) -> dict[str, Any]:
        source = self._source
        return self.__dict__ | {"_source": source if isinstance(source, bytes) else pickle.dumps(source)}

    def _read(self, x: int, y: int, width: int, height: int) -> NDArray[Any]:
        source = self._source
        if isinstance(source, bytes):
            self._source = source = pickle.loads(source)
        options: Any = self._options | {"decoder": Decoder.default(self._device)}
        if isinstance(source, Slide):
            return np.asarray(source._read_in_level((x, y), self._level, (width, height), options))
        return np.asarray(source.decode(region=(x, y, width, height), **options))

    def __getitem__(self, key: tuple[int | slice, ...]) -> NDArray[Any]:
        """Dask may merge the user's index into a chunk's, so there can be integers and steps."""
        key = (*key, slice(None), slice(None))[: max(len(key), 2)]
        (y, height, rows), (x, width, columns) = _span(key[0], self.shape[0]), _span(key[1], self.shape[1])
        is_empty = not (width and height)
        box = np.empty((height, width, *self.shape[2:]), self.dtype) if is_empty else self._read(x, y, width, height)
        return box[(rows, columns, *key[2:])]

    def lazy(self, tile_size: tuple[int, int], chunks: int | Sequence[int] | None) -> dask.array.Array:
        if chunks is None:
            chunks = [_CHUNK_SIDE // side * side or _CHUNK_SIDE for side in reversed(tile_size)]
        sides = (*_checks.pair("chunks", chunks, 1), *self.shape[2:])
        meta = np.empty((0,) * self.ndim, self.dtype)
        array: dask.array.Array = dask.array.from_array(  # type: ignore[no-untyped-call]
            self, sides, name=False, asarray=False, fancy=False, meta=meta
        )
        return array


def _span(index: int | slice, length: int) -> tuple[int, int, int | slice]:
    """The start and the length of what an index covers, and the index within that."""
    chosen = range(length)[index]
    if isinstance(chosen, int):
        return chosen, 1, 0
    if not chosen:
        return 0, 0, slice(None)
    return min(chosen[0], chosen[-1]), abs(chosen[-1] - chosen[0]) + 1, slice(None, None, chosen.step)


def from_slide(
    slide: Slide, level: int = 0, *, chunks: int | Sequence[int] | None = None, **options: Unpack[OutputOptions]
) -> dask.array.Array:
    """The level as an HWC array. Each chunk is one batch for its worker's decoder, and comes as a NumPy array.

    `chunks` is a height and a width, by default whole tiles up to 4096 pixels. `device` says where workers decode.
    """
    _checks.known(options, OutputOptions.__optional_keys__)
    if not isinstance(slide, Slide):
        raise TypeError(f"a j2kcuda.Slide is needed, not {type(slide).__name__}")
    source = slide._level(level)
    shape = source.size[1], source.size[0], 3
    return _Picture(slide, level, shape, source.dtype, dict(options)).lazy(source.tile_size, chunks)


def from_image(
    image: Image, *, chunks: int | Sequence[int] | None = None, **options: Unpack[DecodeOptions]
) -> dask.array.Array:
    """The same for an opened image, as HW or HWC, with the options of decoding."""
    if not isinstance(image, Image):
        raise TypeError(f"an image from j2kcuda.open() is needed, not {type(image).__name__}")
    shape, dtype = image.measure(**options)
    reduce = options.get("reduce", 0)
    tile_size = max(image.info.tile_width >> reduce, 1), max(image.info.tile_height >> reduce, 1)
    return _Picture(image, 0, shape, dtype, dict(options)).lazy(tile_size, chunks)
