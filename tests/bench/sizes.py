#!/usr/bin/env python3
# SPDX-License-Identifier: MIT OR Apache-2.0
"""Usage: [J2KCUDA=path/to/j2kcuda] sizes.py WORKLOAD-FOLDER...

Encodes the picture of every JPEG 2000 file in the folders on the CPU, with j2kcuda and with OpenJPH: 5 levels,
64x64 blocks, RPCL, one tile, and the colour transform on RGB. Prints the range of each figure over a folder's
pictures, and fails if one is past its limit. Needs NumPy, ojph_compress and ojph_expand.

  lossless   how much larger our file is, in percent. It must decode to the picture.
  step       our PSNR less OpenJPH's at the same size, in dB, over a range of base steps
  quality    the same over a range of Qfactors, beside OpenJPH's Qfactors
  limit      the same for files made to a size limit, beside OpenJPH's steps
  unused     how much of that limit is left, in percent

OpenJPH's PSNR at a size is interpolated, in the logarithm of the size, between two of its files on either side: of
neighbouring Qfactors, or of steps 0.03% apart, sought outwards from our file's. Sizes that are compared leave out
comments. OpenJPH decodes all the files.
"""

import math
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

J2KCUDA = os.environ.get("J2KCUDA", "j2kcuda")

# The least and the greatest that each figure may be.
LIMITS = {
    "lossless": (-math.inf, 0.5),
    "step": (-0.1, math.inf),
    "quality": (-0.1, math.inf),
    "limit": (-0.1, math.inf),
    "unused": (0.0, 3.0),
}
STEPS = (0.007, 0.02, 0.06, 0.15)  # as parts of the range that the picture uses
QUALITIES = (30, 60, 80, 90, 97)
SIZE_LIMITS = (0.6, 0.3, 0.1, 0.03, 0.01)  # as parts of the lossless size

# OpenJPH's steps, from 2 down to 0.00001, are as close as QCD can tell apart. The ladder is that fine because PSNR is
# jagged in the step: a flat area, or a picture that has been quantised before, can gain a decibel within 0.3%.
COARSEST_STEP = 2
RUNGS_AN_OCTAVE = 2048
RUNGS = range(36000)
LL_NORM = 5.8245**2  # the base step over that of the lowest subband, at 5 levels

SOT, QCD, COM = b"\xff\x90", b"\xff\x5c", b"\xff\x64"
PNM_HEADER = re.compile(rb"P([56])\s(\d+)\s(\d+)\s(\d+)\s")


class Failure(Exception):
    pass


def run(*command: object) -> None:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise Failure(f"{command[0]} failed: {(result.stdout + result.stderr).strip()}")


def read_pnm(path: Path) -> tuple[np.ndarray, int]:
    """The samples, by row, column and channel, and their greatest possible value."""
    data = path.read_bytes()
    header = PNM_HEADER.match(data)
    if not header:
        raise Failure("the picture is neither grey nor RGB")
    kind, width, height, peak = map(int, header.groups())
    samples = np.frombuffer(data, ">u2" if peak > 255 else "u1", offset=header.end())
    return samples.reshape(height, width, 3 if kind == 6 else 1), peak


def main_segments(path: Path, marker: bytes) -> Iterator[bytes]:
    data, offset = path.read_bytes(), 2
    while offset < len(data) and data[offset : offset + 2] != SOT:
        end = offset + 2 + int.from_bytes(data[offset + 2 : offset + 4], "big")
        if data[offset : offset + 2] == marker:
            yield data[offset:end]
        offset = end


def size_without_comments(path: Path) -> int:
    return path.stat().st_size - sum(map(len, main_segments(path, COM)))


def base_step(path: Path) -> float:
    exponent, mantissa = divmod(int.from_bytes(next(main_segments(path, QCD))[5:7], "big"), 2048)
    return LL_NORM * (1 + mantissa / 2048) / 2**exponent


class Picture:
    def __init__(self, file: Path, scratch: Path) -> None:
        self.scratch = scratch
        decoded = scratch / "picture.pnm"
        run(J2KCUDA, "decode", "--device", "cpu", file, "-o", decoded)
        self.samples, self.peak = read_pnm(decoded)
        self.is_rgb = self.samples.shape[2] == 3
        self.path = decoded.rename(decoded.with_suffix(".ppm" if self.is_rgb else ".pgm"))
        self.used_range = (int(self.samples.max()) - int(self.samples.min()) + 1) / (self.peak + 1)

    def ours(self, *options: object) -> Path:
        file = self.scratch / "ours.j2c"
        file.unlink(missing_ok=True)
        run(J2KCUDA, "encode", "--device", "cpu", *options, self.path, "-o", file)
        return file

    def theirs(self, option: str, value: object) -> Path:
        file = self.scratch / "theirs.j2c"
        transform = ("-colour_trans", "true") if self.is_rgb else ()
        run("ojph_compress", "-i", self.path, "-o", file, "-num_decomps", 5, *transform, option, value)
        return file

    def psnr(self, file: Path) -> float:
        decoded = self.path.with_stem("decoded")
        run("ojph_expand", "-i", file, "-o", decoded)
        samples, peak = read_pnm(decoded)
        if (samples.shape, peak) != (self.samples.shape, self.peak):
            raise Failure(f"{file.name} decodes to another size or depth")
        rows = zip(samples, self.samples, strict=True)
        squared_error = sum(int(np.square(row.astype(np.int64) - source).sum()) for row, source in rows)
        return 10 * math.log10(peak**2 * samples.size / squared_error) if squared_error else math.inf


class Curve:
    """OpenJPH's files of a picture, over settings that make them larger and larger."""

    def __init__(self, picture: Picture, settings: range, encode: Callable[[int], Path]) -> None:
        self.settings = settings
        self.size = cache(lambda setting: size_without_comments(encode(setting)))
        self.psnr = cache(lambda setting: picture.psnr(encode(setting)))

    def bracket(self, size: int, guess: int) -> tuple[int, int]:
        first, last = self.settings[0], self.settings[-1]
        low = high = min(max(guess, first), last)
        stride = 1
        while self.size(low) > size or self.size(high) <= size:
            is_below = self.size(low) > size
            if (low == first) if is_below else (high == last):
                raise Failure(f"OpenJPH makes no files on both sides of {size} bytes")
            low, high = (max(low - stride, first), low) if is_below else (high, min(high + stride, last))
            stride *= 2
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.size(middle) <= size else (low, middle)
        return low, high

    def psnr_at(self, size: int, guess: int) -> float:
        low, high = self.bracket(size, guess)
        share = math.log(size / self.size(low)) / math.log(self.size(high) / self.size(low))
        return self.psnr(low) + share * (self.psnr(high) - self.psnr(low))


def rung_of(step: float) -> int:
    return round(RUNGS_AN_OCTAVE * math.log2(COARSEST_STEP / step))


def step_of(rung: int) -> str:
    return f"{COARSEST_STEP / 2 ** (rung / RUNGS_AN_OCTAVE):.12f}"


def measure(picture: Picture) -> Iterator[tuple[str, str, float]]:
    """Gives each figure's kind, setting and value."""
    steps = Curve(picture, RUNGS, lambda rung: picture.theirs("-qstep", step_of(rung)))
    qualities = Curve(picture, range(1, 101), lambda quality: picture.theirs("-qfactor", quality))

    def gain(file: Path, curve: Curve, guess: int) -> float:
        return picture.psnr(file) - curve.psnr_at(size_without_comments(file), guess)

    file = picture.ours()
    lossless_size = size_without_comments(file)
    if picture.psnr(file) != math.inf:
        raise Failure("the lossless file does not decode to the picture")
    yield "lossless", "", 100 * (lossless_size / size_without_comments(picture.theirs("-reversible", "true")) - 1)

    for rung in (rung_of(part * picture.used_range) for part in STEPS):
        yield "step", step_of(rung), gain(picture.ours("--step", step_of(rung)), steps, rung)
    for quality in QUALITIES:
        yield "quality", str(quality), gain(picture.ours("--quality", quality), qualities, quality)
    for limit in (round(part * lossless_size) for part in SIZE_LIMITS):
        file = picture.ours("--size", limit)
        yield "unused", str(limit), 100 * (1 - file.stat().st_size / limit)
        yield "limit", str(limit), gain(file, steps, rung_of(base_step(file)))


def measure_file(file: Path, figures: dict[str, list[float]]) -> bool:
    ok = True
    try:
        with tempfile.TemporaryDirectory() as scratch:
            for kind, setting, value in measure(Picture(file, Path(scratch))):
                figures[kind].append(value)
                least, greatest = LIMITS[kind]
                if not least <= value <= greatest:
                    print(f"MISSED: {file}: {kind} {setting}: {value:+.3f}", file=sys.stderr)
                    ok = False
    except (Failure, OSError) as failure:
        print(f"FAILED: {file}: {failure}", file=sys.stderr)
        return False
    return ok


def measure_folder(folder: Path) -> bool:
    files = sorted(path for path in folder.glob("[!.]*") if path.is_file())
    if not files:
        print(f"FAILED: {folder} is not a folder with files", file=sys.stderr)
        return False
    figures: dict[str, list[float]] = defaultdict(list)
    results = [measure_file(file, figures) for file in files]
    ranges = (f"{min(figures[kind]):+.3f} {max(figures[kind]):+.3f}" if figures[kind] else "-" for kind in LIMITS)
    print(f"{folder.name:<16}{len(files):>9}", *(f"{text:>15}" for text in ranges), flush=True)
    return all(results)


def main(folders: list[str]) -> int:
    if not folders or folders[0].startswith("-"):
        print(__doc__, file=sys.stderr)
        return 2
    print(f"{'workload':<16}{'pictures':>9}", *(f"{kind:>15}" for kind in LIMITS), flush=True)
    results = [measure_folder(Path(folder)) for folder in folders]
    print("Every figure is within its limit." if all(results) else "Some figures are NOT within their limits.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
