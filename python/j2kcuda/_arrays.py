# SPDX-License-Identifier: MIT OR Apache-2.0
"""Arrays on a GPU, and views of anyone's arrays through DLPack."""

import math
import operator
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._codecs import Decoder, Encoder
from .errors import ArgumentError

Array: TypeAlias = Any  # a NumPy array, a DeviceArray, or what the caller gave as `out`

_HOST, _CUDA, _PINNED, _MANAGED = 1, 2, 3, 13  # DLPack's types of device
_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
_KINDS = {code: kind for kind, code in _TYPE_CODES.items()}


def packed_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class DeviceArray:
    """A finished result in GPU memory, without gaps.

    `torch.from_dlpack()`, `cupy.from_dlpack()` and `jax.dlpack.from_dlpack()` take it without a copy, and it is ready
    on every stream. Indexing and slicing the first axis give views.
    """

    def __init__(
        self, decoder: Decoder, memory: _core.Memory, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]
    ) -> None:
        self._decoder = decoder
        self._memory = memory
        self._offset = offset
        self._ordinal = decoder._gpu_ordinal()
        self._shape = shape
        self._dtype = dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def device(self) -> str:
        return f"cuda:{self._ordinal}"

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def _view(self, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any] | None = None) -> "DeviceArray":
        return DeviceArray(self._decoder, self._memory, self._offset + offset, shape, dtype or self.dtype)

    def _clear(self) -> None:
        self._memory.clear(self._decoder._stream(), self._offset, self.nbytes)

    def numpy(self) -> NDArray[Any]:
        """A copy in host memory."""
        copy = np.empty(self.shape, self.dtype)
        self._memory.settle()
        self._memory.download(self._decoder._stream(), self._offset, copy)
        return copy

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an array on the GPU cannot come to the host without a copy")
        return np.asarray(self.numpy(), dtype)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single sample has no length")
        return self.shape[0]

    def __getitem__(self, key: int | slice) -> "DeviceArray":
        chosen = range(len(self))[key if isinstance(key, slice) else operator.index(key)]
        step = math.prod(self.shape[1:]) * self.dtype.itemsize
        if isinstance(chosen, int):
            return self._view(chosen * step, self.shape[1:])
        if chosen.step != 1:
            raise IndexError("a slice of a DeviceArray cannot have a step")
        return self._view(chosen.start * step, (len(chosen), *self.shape[1:]))

    def __iter__(self) -> Iterator["DeviceArray"]:
        return (self[index] for index in range(len(self)))

    def __dlpack_device__(self) -> tuple[int, int | None]:
        return _CUDA, self._ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if dl_device is not None and dl_device[0] == _HOST and copy is not False:
            return self.numpy().__dlpack__(max_version=max_version) if max_version else self.numpy().__dlpack__()
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a DeviceArray can only be shared on its own GPU, or copied to the host")
        shape = struct.pack(f"{self.ndim}q", *self.shape)
        is_versioned = max_version is not None and max_version[0] >= 1
        layout = shape, _TYPE_CODES[self.dtype.kind], 8 * self.dtype.itemsize, is_versioned
        return self._memory.export(self._offset, layout)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        address = self._memory.share() + self._offset if self.size else 0
        return {"shape": self.shape, "typestr": self.dtype.str, "data": (address, False), "version": 3, "stream": None}

    def __reduce__(self) -> NoReturn:
        raise TypeError("a DeviceArray cannot be pickled: use its numpy(), or decode in the process that needs it")

    def __repr__(self) -> str:
        return f"<j2kcuda.DeviceArray {self.shape} of {self.dtype} on {self.device}>"


def new_array(decoder: Decoder, is_on_gpu: bool, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    if not is_on_gpu:
        return np.empty(shape, dtype)
    gpu = decoder._here().gpu
    assert gpu
    return DeviceArray(decoder, gpu.allocate(math.prod(shape) * dtype.itemsize), 0, shape, dtype)


@dataclass
class View:
    """Someone's array, for as long as `owner` is held. Strides are in bytes."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    is_read_only: bool
    owner: object

    def end(self) -> int:
        """The address after its last sample, if no stride is negative."""
        last = sum((length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True))
        return self.address + last + self.dtype.itemsize

    def arranged(self, axes: str, wanted: str) -> "View":
        """With the named axes in the wanted order. Those that it lacks have length 1."""
        shape = dict(zip(axes, self.shape, strict=True))
        strides = dict(zip(axes, self.strides, strict=True))
        return View(
            self.address,
            tuple(shape.get(axis, 1) for axis in wanted),
            tuple(strides.get(axis, 0) for axis in wanted),
            self.dtype,
            self.is_read_only,
            self.owner,
        )

    def pitches(self) -> tuple[int, int, int] | None:
        """For a view that ends in HWC: the C library's layout, row pitch and plane pitch, if it has such."""
        size = self.dtype.itemsize
        (height, width, channels), (row, pixel, plane) = self.shape[-3:], self.strides[-3:]
        is_interleaved = (channels == 1 or plane == size) and (width == 1 or pixel == channels * size)
        is_planar = not is_interleaved and (width == 1 or pixel == size) and plane >= width * size
        row_bytes = width * size * (1 if is_planar else channels)
        if not (is_interleaved or is_planar) or (height > 1 and row < row_bytes):
            return None
        if self.address % size or (height > 1 and row % size) or (is_planar and plane % size):
            return None
        return int(is_planar), row if height > 1 else row_bytes, plane if is_planar else 0

    def overlaps_itself(self) -> bool:
        reach = self.dtype.itemsize
        for stride, length in sorted(zip(self.strides, self.shape, strict=True)):
            if length > 1 and stride < reach:
                return True
            reach += (length - 1) * stride
        return False


def gpu_of(array: Array) -> int | None:
    """The number of the GPU that holds it, or None for the host."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, ordinal = array.__dlpack_device__()
    if kind not in (_HOST, _PINNED, _CUDA, _MANAGED):
        raise ArgumentError(f"the array is on a kind of device (DLPack's {int(kind)}) that is not supported")
    return int(ordinal) if kind in (_CUDA, _MANAGED) else None


def address_of(array: "NDArray[Any] | DeviceArray") -> int:
    return array._memory.address() + array._offset if isinstance(array, DeviceArray) else array.ctypes.data


def view_of_own(array: "NDArray[Any] | DeviceArray") -> View:
    if isinstance(array, DeviceArray):
        strides = packed_strides(array.shape, array.dtype.itemsize)
        return View(address_of(array), array.shape, strides, array.dtype, False, array)
    address, is_read_only = array.__array_interface__["data"]
    return View(address, array.shape, array.strides, array.dtype, is_read_only, array)


def _capsule_of(array: Array, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before version 1
        return array.__dlpack__(stream=stream)


def borrow(array: Array, codec: Decoder | Encoder) -> View:
    """On a GPU, the codec's stream of this thread is made to wait for the work that is queued on the array."""
    if isinstance(array, DeviceArray):
        array._memory.settle()
    if isinstance(array, np.ndarray | DeviceArray):
        return view_of_own(array)
    if not hasattr(array, "__dlpack__"):
        return view_of_own(np.asarray(array))
    capsule = _capsule_of(array, None if gpu_of(array) is None else codec._stream().handle())
    address, shape_bytes, stride_bytes, code, bits, is_read_only = _core.read_capsule(capsule)
    if code not in _KINDS or bits not in (8, 16, 32, 64):
        raise ArgumentError(f"the array's type ({getattr(array, 'dtype', code)}) is not supported")
    dtype = np.dtype(f"{_KINDS[code]}{bits // 8}")
    shape = tuple(memoryview(shape_bytes).cast("q"))
    if stride_bytes is None:
        strides = packed_strides(shape, dtype.itemsize)
    else:
        strides = tuple(stride * dtype.itemsize for stride in memoryview(stride_bytes).cast("q"))
    return View(address, shape, strides, dtype, bool(is_read_only), capsule)
