# SPDX-License-Identifier: MIT OR Apache-2.0
"""Random 224x224 patches a second from a large classic slide, beside OpenSlide on all cores.

    python slides.py SAMPLE.svs [--tiles 20000] [--batch 256] [--seconds 1]

The slide is made in a temporary folder by repeating the sample's tiles, and is read from the page cache.
"""

import argparse
import itertools
import math
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import openslide
import tifffile
from numpy.typing import NDArray

import j2kcuda
from j2kcuda.slide import _writer

SIZE = 224
AHEAD = 4  # batches in flight


def make_slide(sample: str, path: Path, least_tiles: int) -> None:
    """Every tile has bytes of its own in the file."""
    with tifffile.TiffFile(sample) as tiff:
        first = tiff.pages.first
        data = Path(sample).read_bytes()
        tiles = [data[at : at + length] for at, length in zip(first.dataoffsets, first.databytecounts, strict=True)]
    side = math.isqrt(least_tiles - 1) + 1
    page = _writer.rgb_page((side * first.tilewidth, side * first.tilelength), first.compression)
    page.put(_writer.TILE_WIDTH, _writer.LONG, first.tilewidth)
    page.put(_writer.TILE_HEIGHT, _writer.LONG, first.tilelength)
    page.describe("Aperio format, by the benchmark")
    page.segments = itertools.islice(itertools.cycle(filter(None, tiles)), side * side)
    with path.open("wb") as file:
        _writer.write_tiff(file, [page], False)
    print(f"{side * side} tiles of {first.tilewidth}x{first.tilelength}, {path.stat().st_size / 1e6:.0f} MB")


def random_corners(dimensions: tuple[int, int], count: int, seed: int) -> Iterator[NDArray[np.int64]]:
    generator = np.random.default_rng(seed)
    while True:
        yield generator.integers(np.array(dimensions) - SIZE + 1, size=(count, 2))


def openslide_worker(path: Path, seed: int, seconds: float) -> float:
    """Its own rate, with its own handle and cache, so that start-up does not count."""
    with openslide.OpenSlide(path) as slide:
        corners = random_corners(slide.dimensions, 1, seed)
        count, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds:
            x, y = next(corners)[0].tolist()
            slide.read_region((x, y), 0, (SIZE, SIZE))
            count += 1
    return count / elapsed


def openslide_rate(pool: Executor, path: Path, cores: int, seconds: float) -> float:
    with pool:
        return sum(pool.map(openslide_worker, [path] * cores, range(cores), [seconds] * cores))


def our_rate(slide: j2kcuda.Slide, batch: int, ahead: int, seconds: float, **options: Any) -> float:
    """Of finished batches, after a few to warm up."""
    corners = random_corners(slide.dimensions, batch, ahead)
    results = (slide.read_patches(table, SIZE, **options) for table in corners)
    batches = j2kcuda.prefetch(corners, slide.read_patches, ahead=ahead, size=SIZE, **options) if ahead else results
    for _ in range(2 * ahead + 2):
        next(batches)
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        count += len(next(batches))
    return count / elapsed


def check(slide: j2kcuda.Slide, path: Path, count: int, **options: Any) -> None:
    corners = next(random_corners(slide.dimensions, count, 99))
    ours = np.asarray(slide.read_patches(corners, SIZE, **options)).astype(int)
    with openslide.OpenSlide(path) as peer:
        theirs = np.array([peer.read_region((x, y), 0, (SIZE, SIZE)) for x, y in corners.tolist()])[..., :3]
    if (difference := np.abs(ours - theirs).max()) > 1:
        sys.exit(f"patches differ from OpenSlide's by {difference}")


def measure(path: Path, batch: int, seconds: float) -> None:
    cores = len(os.sched_getaffinity(0))
    pools = {
        "processes": ProcessPoolExecutor(cores, multiprocessing.get_context("fork")),  # before CUDA starts
        "threads": ThreadPoolExecutor(cores),
    }
    rates = {name: openslide_rate(pool, path, cores, 2 * seconds) for name, pool in pools.items()}
    for name, rate in rates.items():
        print(f"OpenSlide {openslide.__library_version__}, {cores} {name}: {rate:,.0f} patches/s")
    gpus, best = j2kcuda.devices(), max(rates.values())
    print(f"j2kcuda on {gpus[0].name if gpus else 'the CPU'}, batches of {batch}: patches/s (times OpenSlide's best)")
    slide = j2kcuda.Slide(path)
    for source in "file", "resident":
        if source == "resident":
            start = time.perf_counter()
            slide.make_resident(device=None)
            megabytes = j2kcuda.Decoder.default().stats()["resident_bytes"] / 1e6
            print(f"make_resident: {time.perf_counter() - start:.2f} s, {megabytes:.0f} MB")
        for target, device in [("GPU", "cuda"), ("host", None)] if gpus else [("host", None)]:
            check(slide, path, min(batch, 16), device=device)
            serial, ahead = (our_rate(slide, batch, count, seconds, device=device) for count in (0, AHEAD))
            print(
                f"{source:>8} to {target:<4}: one at a time {serial:9,.0f} ({serial / best:.1f}),"
                f" {AHEAD} ahead {ahead:9,.0f} ({ahead / best:.1f})"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample")
    parser.add_argument("--tiles", type=int, default=20000)
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=1, help="for each of our figures; OpenSlide gets twice that")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.svs"
        make_slide(arguments.sample, path, arguments.tiles)
        measure(path, arguments.batch, arguments.seconds)


if __name__ == "__main__":
    main()
