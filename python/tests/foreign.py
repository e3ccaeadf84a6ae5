# SPDX-License-Identifier: MIT OR Apache-2.0
"""A stand-in for a GPU framework, with memory and a stream of its own, from the real driver or the fake one.

The fake driver runs only the work that a wait depends on, so there a missing wait always shows.
"""

import ctypes
import os
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from types import SimpleNamespace

import numpy as np

HOST, CUDA, PINNED = 1, 2, 3  # DLPack's types of device
_NON_BLOCKING = 1


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_uint64),
        ("device_type", c_int32),
        ("ordinal", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", ctypes.POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


Deleter = ctypes.CFUNCTYPE(None, c_void_p)  # which ctypes calls without the GIL


class Old(ctypes.Structure):
    _fields_ = [("tensor", Tensor), ("context", c_void_p), ("deleter", Deleter)]


class Versioned(ctypes.Structure):
    _fields_ = [
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", Deleter),
        ("flags", c_uint64),
        ("tensor", Tensor),
    ]


_FORMS = {b"dltensor": (Old, b"used_dltensor"), b"dltensor_versioned": (Versioned, b"used_dltensor_versioned")}
_get_name = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_set_name = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))
_get_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def look_into(capsule):
    name = _get_name(capsule)
    return _FORMS[name][0].from_address(_get_pointer(capsule, name))


def take(capsule):
    """As a consumer does, who must then give_back()."""
    managed = look_into(capsule)
    _set_name(capsule, _FORMS[_get_name(capsule)][1])
    return managed


def give_back(managed):
    managed.deleter(ctypes.addressof(managed))


def _array_at(address, shape, dtype):
    facts = {"data": (address, False), "shape": shape, "typestr": np.dtype(dtype).str, "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=facts))


class Framework:
    def __init__(self):
        self._driver = ctypes.CDLL(os.environ.get("J2KCUDA_DRIVER") or "libcuda.so.1")
        self._context, self._stream, self._blocks = c_void_p(), c_void_p(), []
        assert self._driver.cuInit(0) == 0
        assert self._driver.cuDevicePrimaryCtxRetain(byref(self._context), 0) == 0
        self._call("cuStreamCreate", byref(self._stream), _NON_BLOCKING)

    def _call(self, name, *arguments):
        assert self._driver.cuCtxPushCurrent_v2(self._context) == 0
        code = getattr(self._driver, name)(*arguments)
        assert self._driver.cuCtxPopCurrent_v2(byref(c_void_p())) == 0
        assert code == 0, f"{name} gave {code}"

    def close(self):
        self.finish()
        for free, address in self._blocks:
            self._call(free, address)
        self._call("cuStreamDestroy_v2", self._stream)
        assert self._driver.cuDevicePrimaryCtxRelease_v2(0) == 0

    def finish(self):
        self._call("cuStreamSynchronize", self._stream)

    def make_wait(self, stream):
        event = c_void_p()
        self._call("cuEventCreate", byref(event), 0)
        self._call("cuEventRecord", event, self._stream)
        self._call("cuStreamWaitEvent", c_void_p(stream), event, 0)
        self._call("cuEventDestroy_v2", event)

    def pinned(self, shape, dtype=np.uint8):
        address = c_void_p()
        self._call("cuMemHostAlloc", byref(address), c_size_t(int(np.prod(shape)) * np.dtype(dtype).itemsize), 0)
        self._blocks.append(("cuMemFreeHost", address))
        return _array_at(address.value, shape, dtype)

    def queue_write(self, address, values):
        source = self.pinned(values.shape, values.dtype)
        source[...] = values
        length = c_size_t(source.nbytes)
        self._call("cuMemcpyHtoDAsync_v2", c_uint64(address), c_void_p(source.ctypes.data), length, self._stream)

    def queue_read(self, address, shape, dtype):
        """The array is filled by finish(), and lasts until close()."""
        target = self.pinned(shape, dtype)
        length = c_size_t(target.nbytes)
        self._call("cuMemcpyDtoHAsync_v2", c_void_p(target.ctypes.data), c_uint64(address), length, self._stream)
        return target

    def array(self, values, is_old=False):
        """On the GPU. Its values are only queued."""
        address = c_uint64()
        self._call("cuMemAlloc_v2", byref(address), c_size_t(values.nbytes))
        self._blocks.append(("cuMemFree_v2", address))
        self.queue_write(address.value, values)
        return (OldGpuArray if is_old else GpuArray)(self, _array_at(address.value, values.shape, values.dtype))


@contextmanager
def framework():
    made = Framework()
    try:
        yield made
    finally:
        made.close()


class GpuArray:
    """NumPy works out its views and capsules, and never follows the address."""

    def __init__(self, owner, layout):
        self._owner, self._layout = owner, layout

    def viewed(self, function):
        return type(self)(self._owner, function(self._layout))

    def numpy(self):
        assert self._layout.flags.c_contiguous
        copy = self._owner.queue_read(self._layout.ctypes.data, self._layout.shape, self._layout.dtype)
        self._owner.finish()
        return copy.copy()

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, *, stream, max_version=None):
        self._owner.make_wait(stream)
        capsule = self._layout.__dlpack__(max_version=max_version)
        tensor = look_into(capsule).tensor
        tensor.device_type = CUDA
        tensor.data, tensor.byte_offset = tensor.data - 64, 64
        return capsule


class OldGpuArray(GpuArray):
    """From before version 1, when strides could be left out."""

    def __dlpack__(self, *, stream):
        capsule = super().__dlpack__(stream=stream)
        if self._layout.flags.c_contiguous:
            look_into(capsule).tensor.strides = None
        return capsule


class HostArray:
    """Host memory that offers nothing but DLPack."""

    def __init__(self, array, kind=HOST):
        self._array, self._kind = array, kind

    def __dlpack_device__(self):
        return self._kind, 0

    def __dlpack__(self, *, stream=None, **options):
        assert stream is None
        return self._array.__dlpack__(**options)
