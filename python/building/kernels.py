# SPDX-License-Identifier: MIT OR Apache-2.0
"""Compiles the kernels into a fatbin with NVIDIA's libraries from PyPI.

PyPI has nvcc only for CUDA 13, whose output needs driver 580. The cubins of NVRTC 12 load on 525 and later.
"""

import ctypes
import sys
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass
from pathlib import Path

from . import tree

# The last of CUDA 12, which knows compute capabilities 10 and 12.
REQUIREMENTS = ["nvidia-cuda-nvrtc-cu12==12.9.*", "nvidia-nvfatbin-cu12==12.9.*"]

# NVRTC has no C library. These are the parts of it that the kernels use.
HEADERS = {
    "stdbool.h": "",
    "stddef.h": "#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))",
    "stdint.h": """
        #pragma once
        typedef signed char int8_t;
        typedef short int16_t;
        typedef int int32_t;
        typedef long int64_t;
        typedef unsigned char uint8_t;
        typedef unsigned short uint16_t;
        typedef unsigned uint32_t;
        typedef unsigned long uint64_t;
        typedef unsigned long uintptr_t;
        #define INT8_MAX 127
        #define INT16_MAX 32767
        #define INT32_MAX 2147483647
        #define INT64_MAX 9223372036854775807L
        #define INT8_MIN (-INT8_MAX - 1)
        #define INT16_MIN (-INT16_MAX - 1)
        #define INT32_MIN (-INT32_MAX - 1)
        #define INT64_MIN (-INT64_MAX - 1)
        #define UINT8_MAX 255
        #define UINT16_MAX 65535
        #define UINT32_MAX 4294967295U
        #define UINT64_MAX 18446744073709551615UL
        #define INT64_C(value) value##L
        #define UINT64_C(value) value##UL
    """,
}


@dataclass(frozen=True)
class Compiled:
    arch: int
    ptx: bytes  # ends in a NUL
    cubin: bytes


def _load(pattern: str) -> ctypes.CDLL:
    for folder in sys.path:
        for path in Path(folder, "nvidia").glob(pattern):
            return ctypes.CDLL(str(path))
    raise RuntimeError(f"the kernels need {' and '.join(REQUIREMENTS)}, which only an isolated build fetches")


def _strings(texts: Sequence[str]) -> "ctypes.Array[c_char_p]":
    return (c_char_p * len(texts))(*(text.encode() for text in texts))


class _Library:
    """Calls functions that share a prefix and return a status."""

    def __init__(self, pattern: str, prefix: str) -> None:
        self._library, self._prefix = _load(pattern), prefix

    def call(self, name: str, *arguments: object) -> None:
        if status := self._library[self._prefix + name](*arguments):
            describe = self._library[f"{self._prefix}GetErrorString"]
            describe.restype = c_char_p
            raise RuntimeError(f"{self._prefix}{name}: {describe(status).decode()}")

    def fetch(self, size_name: str, name: str, handle: c_void_p) -> bytes:
        size = c_size_t()
        self.call(size_name, handle, byref(size))
        contents = ctypes.create_string_buffer(size.value)
        self.call(name, handle, contents)
        return contents.raw


def compile_for(arch: int) -> Compiled:
    """Runs without the GIL, so threads compile for several GPUs at once."""
    _load("cuda_nvrtc/lib/libnvrtc-builtins.so.12.*")  # NVRTC opens it by its bare name
    nvrtc = _Library("cuda_nvrtc/lib/libnvrtc.so.12", "nvrtc")
    source, program = Path("kernels/module.cu").read_bytes(), c_void_p()
    headers = len(HEADERS), _strings([*HEADERS.values()]), _strings([*HEADERS])
    nvrtc.call("CreateProgram", byref(program), source, b"module.cu", *headers)
    # NVRTC has nvcc's intrinsics but not its macro. With its cache, it would start the driver.
    options = [f"-arch=sm_{arch}", "-Ikernels", "-default-device", "-D__NVCC__", "-no-cache"]
    options += tree.setting("J2KCUDA_NVIDIA_FLAGS")
    try:
        nvrtc.call("CompileProgram", program, len(options), _strings(options))
        ptx = nvrtc.fetch("GetPTXSize", "GetPTX", program)
        return Compiled(arch, ptx, nvrtc.fetch("GetCUBINSize", "GetCUBIN", program))
    finally:
        sys.stderr.write(nvrtc.fetch("GetProgramLogSize", "GetProgramLog", program).rstrip(b"\0").decode())
        nvrtc.call("DestroyProgram", byref(program))


def fatbin(modules: Sequence[Compiled]) -> bytes:
    """Every cubin, and the oldest PTX for GPUs that have none."""
    packer, handle = _Library("nvfatbin/lib/libnvfatbin.so.12", "nvFatbin"), c_void_p()
    # Older drivers do not know every kind of compression, and the wheel is compressed anyway.
    packer.call("Create", byref(handle), _strings(["-compress=false"]), c_size_t(1))
    try:
        for module in modules:
            packer.call("AddCubin", handle, module.cubin, c_size_t(len(module.cubin)), b"%d" % module.arch, b"module")
        oldest = min(modules, key=lambda module: module.arch)
        packer.call("AddPTX", handle, oldest.ptx, c_size_t(len(oldest.ptx)), b"%d" % oldest.arch, b"module", b"")
        return packer.fetch("Size", "Get", handle)
    finally:
        packer.call("Destroy", byref(handle))
