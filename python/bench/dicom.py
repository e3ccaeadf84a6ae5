# SPDX-License-Identifier: MIT OR Apache-2.0
"""Times DICOM from a path to pixels on the GPU, with j2kcuda and with pydicom and nvImageCodec.

    python dicom.py FOLDER [--frames 1000] [--slices 300]

FOLDER has grey codestreams of one size. They are repeated to make one multi-frame file and one series, which are read
from the page cache. nvImageCodec is optional: pip install 'nvidia-nvimgcodec-cu13[nvjpeg2k]'.
"""

import argparse
import ctypes
import importlib
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate, generate_frames

import j2kcuda
from j2kcuda import dicom

OUR_RUNS = 7
PEER_RUNS = 2
PEER_TRIAL_FRAMES = 128
PEER_OPTIONS = ("", f":num_cuda_streams={len(os.sched_getaffinity(0))}")
PRIVATE_ELEMENTS = 100  # so that a header takes about as long to read as a scanner's

Pictures = list[NDArray[Any]]


def load(folder: Path) -> tuple[list[bytes], Pictures]:
    """The codestreams, and their samples as one header gives them: signed, in 16 bits."""
    streams = [path.read_bytes() for path in sorted(folder.iterdir()) if path.is_file()]
    try:
        pictures = [importlib.import_module("openjpeg").decode(stream) for stream in streams]
    except ImportError:
        print("pylibjpeg-openjpeg is missing, so the results are checked against j2kcuda on the CPU")
        pictures = [j2kcuda.decode(stream, device="cpu") for stream in streams]
    for stream, picture in zip(streams, pictures, strict=True):
        depth = j2kcuda.open(stream).info.components[0].depth
        if picture.ndim != 2 or picture.shape != pictures[0].shape or depth > 16 or picture.max() >> (depth - 1) > 0:
            raise SystemExit("the codestreams must be grey and of one size, with samples that may be read as signed")
    return streams, [picture.astype(np.int16) for picture in pictures]


def write(path: Path, frames: list[bytes], shape: tuple[int, ...], height: float = 0) -> None:
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.CTImageStorage, uid.generate_uid()
    dataset.SeriesInstanceUID = "2.25.1"
    dataset.ImagePositionPatient, dataset.ImageOrientationPatient = [0, 0, height], [1, 0, 0, 0, 1, 0]
    dataset.Rows, dataset.Columns = shape
    dataset.NumberOfFrames, dataset.SamplesPerPixel, dataset.PhotometricInterpretation = len(frames), 1, "MONOCHROME2"
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit, dataset.PixelRepresentation = 16, 16, 15, 1
    block = dataset.private_block(0x0019, "j2kcuda benchmark", create=True)
    for element in range(PRIVATE_ELEMENTS):
        block.add_new(element, "DS", element)
    dataset.PixelData = encapsulate(frames)
    dataset.save_as(path, enforce_file_format=True)


def check(results: Iterable[NDArray[Any]], pictures: Pictures, count: int) -> None:
    matches = [
        np.array_equal(result.squeeze(), pictures[number % len(pictures)]) for number, result in enumerate(results)
    ]
    if sum(matches) != count:
        raise RuntimeError(f"only {sum(matches)} of {count} frames have the right samples")


def timed(call: Callable[[], Any], runs: int) -> tuple[list[float], Any]:
    seconds, result = [], None
    for _ in range(runs):
        result = None  # its memory may be used again
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return seconds, result


def report(label: str, seconds: list[float], count: int) -> float:
    best = min(seconds)
    print(
        f"  {label:13}best {best * 1e3:7.1f} ms, {count / best:7,.0f} frames/s; "
        f"median {statistics.median(seconds) * 1e3:.1f} ms, first {seconds[0] * 1e3:.1f} ms, of {len(seconds)} runs"
    )
    return best


def frames_by_pydicom(path: Path) -> list[bytes]:
    """Of a file, or of a folder's files in spatial order."""
    datasets = [pydicom.dcmread(file) for file in (path.iterdir() if path.is_dir() else [path])]
    datasets.sort(key=lambda dataset: dataset.ImagePositionPatient[2])
    return [frame for one in datasets for frame in generate_frames(one.PixelData, number_of_frames=one.NumberOfFrames)]


class Peer:
    """nvImageCodec without its CPU decoders, with the options that are fastest in a trial. It gives a list."""

    def __init__(self, streams: list[bytes]) -> None:
        codec = importlib.import_module("nvidia.nvimgcodec")
        self._driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)  # the one that its CUDA runtime uses
        self._call("cuCtxSetCurrent", context)
        self._parameters = codec.DecodeParams(allow_any_depth=True, color_spec=codec.ColorSpec.UNCHANGED)
        backends = [codec.Backend(kind) for kind in (codec.BackendKind.GPU_ONLY, codec.BackendKind.HYBRID_CPU_GPU)]
        frames = [streams[number % len(streams)] for number in range(PEER_TRIAL_FRAMES)]
        trials = []
        for options in PEER_OPTIONS:
            self._decoder = codec.Decoder(device_id=0, backends=backends, options=options)
            trials.append((min(timed(lambda: self.decode(frames), 2)[0]), options, self._decoder))
        _, options, self._decoder = min(trials, key=lambda trial: trial[0])
        rates = ", ".join(f"{PEER_TRIAL_FRAMES / seconds:,.0f} frames/s with {tried!r}" for seconds, tried, _ in trials)
        print(f"nvImageCodec {codec.__version__} uses the options {options!r}; in trials, {rates}")

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._driver, function)(*arguments):
            raise RuntimeError(f"{function} gave {status}")

    def decode(self, frames: list[bytes]) -> list[Any]:
        images: list[Any] = self._decoder.decode(frames, params=self._parameters)
        if failures := sum(image is None for image in images):
            raise RuntimeError(f"its GPU backend failed on {failures} of {len(frames)} frames; is nvjpeg2k installed?")
        self._call("cuCtxSynchronize")
        return images


def time_peer(peer: Peer, path: Path, pictures: Pictures, count: int, ours: float) -> None:
    try:
        seconds, images = timed(lambda: peer.decode(frames_by_pydicom(path)), PEER_RUNS)
        best = report("nvImageCodec", seconds, count)
        print(f"  j2kcuda is {best / ours:.1f} times as fast")
        if any("DEVICE" not in str(image.buffer_kind) for image in images):
            raise RuntimeError("its results are not on the GPU")
        check((np.asarray(image.cpu()) for image in images), pictures, count)
    except Exception as error:
        print(f"  nvImageCodec failed, so any figure of it is void: {error!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames", type=int, default=1000, help="in the multi-frame file")
    parser.add_argument("--slices", type=int, default=300, help="in the series")
    parser.add_argument("--device", default="cuda:0", help="for j2kcuda")
    arguments = parser.parse_args()
    streams, pictures = load(arguments.folder)
    print(f"j2kcuda on {j2kcuda.Decoder.default(arguments.device).device}, with {len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as scratch:
        file, series = Path(scratch, "frames.dcm"), Path(scratch, "series")
        write(file, [streams[number % len(streams)] for number in range(arguments.frames)], pictures[0].shape)
        series.mkdir()
        for number in range(arguments.slices):
            write(series / f"{number}.dcm", [streams[number % len(streams)]], pictures[0].shape, number)
        jobs: list[tuple[str, Path, int, Callable[[], Any]]] = [
            ("frames in a file", file, arguments.frames, lambda: dicom.pixel_array(file, device=arguments.device)),
            (
                "files in a series",
                series,
                arguments.slices,
                lambda: dicom.series_array(series, device=arguments.device),
            ),
        ]
        ours = []  # all before the peer starts its threads
        for title, _, count, call in jobs:
            print(f"{count} {title}")
            seconds, volume = timed(call, OUR_RUNS)
            check(np.asarray(volume).reshape(count, *pictures[0].shape), pictures, count)
            ours.append(report("j2kcuda", seconds, count))
        try:
            peer = Peer(streams)
        except Exception as error:
            print(f"nvImageCodec is not timed: {error!r}")
            return
        for (title, path, count, _), best in zip(jobs, ours, strict=True):
            print(f"{count} {title}")
            time_peer(peer, path, pictures, count, best)


if __name__ == "__main__":
    main()
