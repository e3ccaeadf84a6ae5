#!/usr/bin/env python3
# SPDX-License-Identifier: MIT OR Apache-2.0
"""Decodes RGB tiles straight into a normalised NCHW half tensor, on PyTorch's current stream.

    python3 torch_batch.py TILE...

The tiles must have 8 bits and one size. Run as a program, this compares the tensor with the CPU backend's
samples, normalised by PyTorch, on the default stream and on a side stream.
"""
import ctypes
import pathlib
import sys
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_float, c_int, c_size_t, c_uint32, c_uint64, c_void_p

import torch

MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)
BACKEND_CUDA, BACKEND_CPU = 1, 2
SAMPLE_TYPES = {torch.uint8: 1, torch.float16: 7, torch.float32: 8}
LAYOUT_PLANAR = 1


class Error(ctypes.Structure):
    """j2kcuda_error, of which only the message is of interest here."""

    _fields_ = [("details", c_uint64 * 28), ("message", ctypes.c_char * 480), ("reserved", c_uint64 * 8)]


class Options(ctypes.Structure):
    """j2kcuda_decoder_options."""

    _fields_ = [
        ("size", c_size_t), ("backend", c_int), ("ordinal", c_uint32), ("context", c_void_p),
        ("threads", c_uint32), ("timing", ctypes.c_bool), ("working_bytes", c_uint64), ("staging_bytes", c_uint64),
        ("cache_bytes", c_uint64), ("max_samples", c_uint64), ("max_components", c_uint32), ("max_tiles", c_uint32),
        ("max_blocks", c_uint64), ("max_packets", c_uint64),
    ]


class Request(ctypes.Structure):
    """j2kcuda_request."""

    _fields_ = [
        ("size", c_size_t), ("bytes", c_char_p), ("length", c_size_t), ("reduce", c_uint32), ("layers", c_uint32),
        ("region", c_uint32 * 4), ("flags", c_uint32), ("signedness", c_int),
        ("channels", POINTER(c_uint32)), ("channel_count", c_size_t),
        ("host_pixels", c_void_p), ("device_pixels", c_uint64), ("capacity", c_size_t),
        ("sample_type", c_int), ("layout", c_int), ("row_pitch", c_size_t), ("plane_pitch", c_size_t),
        ("scale", POINTER(c_float)), ("bias", POINTER(c_float)),
    ]


class Shape(ctypes.Structure):
    """j2kcuda_shape."""

    _fields_ = [
        ("size", c_size_t), ("width", c_uint32), ("height", c_uint32), ("channel_count", c_uint32),
        ("sample_type", c_int), ("sample_bytes", c_size_t), ("bytes", c_size_t),
    ]


library = ctypes.CDLL("libj2kcuda-htj2k.so.0")


def call(name: str, *arguments: object) -> None:
    """Calls a function that takes an error last, and raises its message."""
    error = Error()
    if getattr(library, "j2kcuda_" + name)(*arguments, byref(error)) != 0:
        raise RuntimeError(error.message.decode())


def request_for(tile: bytes) -> Request:
    """Asks for the first three channels as planes."""
    return Request(size=ctypes.sizeof(Request), bytes=tile, length=len(tile), layout=LAYOUT_PLANAR,
                   channels=(c_uint32 * 3)(0, 1, 2), channel_count=3)


def tile_size(tile: bytes) -> tuple[int, int]:
    """Returns height and width."""
    shape = Shape(size=ctypes.sizeof(Shape))
    call("request_measure", byref(request_for(tile)), byref(shape), None, c_size_t(0))
    return shape.height, shape.width


class Decoder:
    """Decodes into tensors of one device. Make it in the process that uses it: it does not survive a fork."""

    def __init__(self, device: torch.device) -> None:
        self.handle = c_void_p()
        options = Options(size=ctypes.sizeof(Options), ordinal=device.index or 0,
                          backend=BACKEND_CUDA if device.type == "cuda" else BACKEND_CPU)
        call("decoder_create", byref(options), byref(self.handle))

    def close(self) -> None:
        library.j2kcuda_decoder_release(self.handle)
        self.handle = c_void_p()

    def submit(self, tiles: Sequence[bytes], out: torch.Tensor) -> c_void_p:
        """Starts filling `out`, a contiguous NCHW tensor, and returns the batch to pass to finish().

        Work that is put on the current stream afterwards sees the pixels. Float tensors are normalised.
        """
        if not out.is_contiguous() or any((3, *tile_size(tile)) != out.shape[1:] for tile in tiles):
            raise ValueError("the tensor must be contiguous, and have three channels of the tiles' size")
        requests = (Request * len(tiles))(*map(request_for, tiles))
        scale = (c_float * 3)(*(1 / (255 * deviation) for deviation in DEVIATION))
        bias = (c_float * 3)(*(-mean / deviation for mean, deviation in zip(MEAN, DEVIATION, strict=True)))
        for request, image in zip(requests, out, strict=True):
            setattr(request, "device_pixels" if out.is_cuda else "host_pixels", image.data_ptr())
            request.capacity = image.nbytes
            request.sample_type = SAMPLE_TYPES[out.dtype]
            if out.is_floating_point():
                request.scale, request.bias, request.channel_count = scale, bias, 3
        stream = torch.cuda.current_stream(out.device).cuda_stream if out.is_cuda else None
        batch = c_void_p()
        call("decoder_submit", self.handle, requests, c_size_t(len(tiles)), c_void_p(stream), byref(batch))
        return batch


def finish(batch: c_void_p) -> None:
    """Waits for a batch, and raises if any of its tiles is bad."""
    call("batch_finish", batch, None, None)


def expected_tensor(tiles: Sequence[bytes]) -> torch.Tensor:
    """The CPU backend's samples, normalised by PyTorch."""
    samples = torch.empty((len(tiles), 3, *tile_size(tiles[0])), dtype=torch.uint8)
    decoder = Decoder(samples.device)
    finish(decoder.submit(tiles, samples))
    decoder.close()
    mean, deviation = (torch.tensor(values).view(3, 1, 1) for values in (MEAN, DEVIATION))
    return (samples / 255 - mean) / deviation


def main() -> None:
    tiles = [pathlib.Path(name).read_bytes() for name in sys.argv[1:]]
    if not tiles:
        sys.exit(__doc__)
    expected = expected_tensor(tiles)
    device = torch.device("cuda", torch.cuda.current_device())
    decoder = Decoder(device)
    for name, stream in (("default", torch.cuda.default_stream()), ("side", torch.cuda.Stream())):
        with torch.cuda.stream(stream):
            out = torch.empty(expected.shape, dtype=torch.float16, device=device)
            work = torch.ones((4096, 4096), device=device)
            for _ in range(20):  # keeps the stream busy, so that a decode out of order would be overwritten
                work = work @ work / 4096
            out.fill_(float("nan"))
            batch = decoder.submit(tiles, out)
            result = out.float()  # ordered after the decode, with no wait
            finish(batch)
            torch.testing.assert_close(result.cpu(), expected, rtol=2**-11, atol=1e-6)
        print(f"{name} stream: {tuple(out.shape)} {out.dtype} is right to the rounding of a half")
    decoder.close()


if __name__ == "__main__":
    main()
