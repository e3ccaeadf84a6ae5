#!/usr/bin/env python3
# SPDX-License-Identifier: MIT OR Apache-2.0
"""Writes the PNG and TIFF files in pictures/, beside this script, and a list of what each must encode to.

It needs numpy, imagecodecs, tifffile, pypng and Pillow. A line of the list has a file's name, the MD5 sum of its
samples as `decode --format raw` gives them, its colour space, each channel's depth and role, and any warning.
"""

import hashlib
import io
import pathlib
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import png
import tifffile
from numpy.typing import NDArray
from PIL import Image

Samples = NDArray[Any]

FOLDER = pathlib.Path(__file__).parent / "pictures"
WIDTH, HEIGHT = 19, 17  # more than a TIFF's least tile, and no whole number of bytes
RANDOM = np.random.default_rng(1)
LINES: list[str] = []


def noise(depth: int, channels: int = 1, signed: bool = False) -> Samples:
    """A picture that has both ends of its range."""
    values = RANDOM.integers(0, 1 << depth, (HEIGHT, WIDTH, channels))
    values[0, 0], values[0, 1] = 0, (1 << depth) - 1
    return (values - (signed << depth - 1)).astype(f"<{'i' if signed else 'u'}{1 if depth <= 8 else 2}")


def profile(space: bytes) -> bytes:
    """An ICC header with no tags, and bytes that do not compress. For RGB it is the one in common.sh."""
    header = struct.pack(">I4xI4s4s4s12x4s28x3I", 196, 2 << 24, b"mntr", space, b"XYZ ", b"acsp", 63190, 65536, 54061)
    return header + bytes(52) + bytes(range(101, 165))


def expect(name: str, samples: Samples, space: str, channels: str, warning: str = "") -> None:
    LINES.append(f"{name} {hashlib.md5(samples.tobytes()).hexdigest()} {space} {channels} {warning}".rstrip())


def write_png(name: str, samples: Samples, chunks: Sequence[tuple[bytes, bytes]] = (), **options: Any) -> None:
    count = samples.shape[2]
    if "palette" not in options:
        options |= {"greyscale": count < 3, "alpha": count % 2 == 0}
    plain = io.BytesIO()
    png.Writer(WIDTH, HEIGHT, **options).write(plain, samples.reshape(HEIGHT, -1).tolist())
    header, *rest = png.Reader(bytes=plain.getvalue()).chunks()
    with open(FOLDER / name, "wb") as file:
        png.write_chunks(file, [header, *chunks, *rest])


def plain_png(name: str, depth: int, space: str, channels: str, warning: str = "", **options: Any) -> None:
    samples = noise(depth, channels.count(",") + 1)
    write_png(name, samples, bitdepth=depth, **options)
    expect(name, samples, space, channels, warning)


def write_tiff(name: str, samples: Samples, **options: Any) -> None:
    if samples.shape[2] == 1:
        samples = samples[..., 0]
    elif options.setdefault("planarconfig", "contig") == "separate":
        samples = np.moveaxis(samples, 2, 0)
    options.setdefault("photometric", "minisblack")
    tifffile.imwrite(FOLDER / name, samples, **options)


def plain_tiff(name: str, samples: Samples, space: str, channels: str, warning: str = "", **options: Any) -> None:
    write_tiff(name, samples, **options)
    expect(name, samples, space, channels, warning)


def plain_pngs() -> None:
    for depth in 1, 2, 4, 8, 16:
        plain_png(f"grey-{depth}.png", depth, "grey", str(depth), interlace=depth in (2, 16))
    plain_png("grey-alpha.png", 8, "grey", "8,8a")
    plain_png("rgb.png", 8, "sRGB", "8,8,8", interlace=True, gamma=1 / 2.2)
    plain_png("rgba-16.png", 16, "sRGB", "16,16,16,16a")
    plain_png("significant-12.png", 12, "grey", "12")
    plain_png("significant-5.png", 5, "sRGB", "5,5,5")
    plain_png("significant-3.png", 3, "grey", "3")
    plain_png("significant-untrue.png", 16, "grey", "16", chunks=[(b"sBIT", b"\x0c")])
    chunk = (b"iCCP", b"p\0\0" + zlib.compress(profile(b"RGB "), 0))
    plain_png("profile.png", 8, "ICC", "8,8,8", chunks=[chunk], gamma=1.0)
    plain_png("linear.png", 1, "grey", "1", "gamma", gamma=1.0)
    plain_png("printed.png", 1, "grey", "1", "resolution or text", chunks=[(b"tEXt", b"Title\0Noise")],
              x_pixels_per_unit=11811, y_pixels_per_unit=11811, unit_is_meter=True)


def other_pngs() -> None:
    for depth, columns in (1, 3), (4, 4), (8, 3):
        table, indexes = RANDOM.integers(0, 256, (1 << depth, columns), np.uint8), noise(depth)
        name = f"palette-{depth}.png"
        write_png(name, indexes, bitdepth=depth, palette=[tuple(row) for row in table.tolist()], interlace=depth == 4)
        expect(name, table[indexes], "sRGB", "8,8,8" + ",8a" * (columns == 4))
    for depth, count, space in (2, 1, "grey"), (16, 3, "sRGB"):
        samples, name = noise(depth, count), f"transparent-{depth}.png"
        write_png(name, samples, bitdepth=depth, transparent=tuple(samples[3, 3].tolist()))
        alpha = (samples != samples[3, 3]).any(2, keepdims=True).astype(samples.dtype) * ((1 << depth) - 1)
        expect(name, np.dstack([samples, alpha]), space, f"{depth}," * count + f"{depth}a")
    first, second = noise(8), noise(8)
    Image.fromarray(first[..., 0]).save(FOLDER / "animated.png", append_images=[Image.fromarray(second[..., 0])])
    expect("animated.png", first, "grey", "8", "APNG")
    write_png("bad-index.png", noise(2), bitdepth=2, palette=[(0, 0, 0), (1, 1, 1), (2, 2, 2)])


def plain_tiffs() -> None:
    rgb: dict[str, Any] = {"photometric": "rgb"}
    tiled: dict[str, Any] = {"tile": (16, 16), "compression": "zlib"}
    plain_tiff("strips.tif", noise(8, 3), "sRGB", "8,8,8", rowsperstrip=5, compression="lzw", predictor=True, **rgb)
    plain_tiff("tiles.tif", noise(16, 3), "sRGB", "16,16,16", byteorder=">", **tiled, **rgb)
    plain_tiff("planar-strips.tif", noise(8, 3), "sRGB", "8,8,8", planarconfig="separate", rowsperstrip=7,
               compression="packbits", **rgb)
    plain_tiff("planar-tiles.tif", noise(16, 2), "grey", "16,16", planarconfig="separate", bigtiff=True, **tiled)
    plain_tiff("signed-8.tif", noise(8, signed=True), "grey", "-8")
    plain_tiff("signed-16.tif", noise(16, signed=True), "grey", "-16", byteorder=">", bigtiff=True)
    plain_tiff("half.tif", noise(16).view("<f2"), "grey", "-16f", compression="zlib", predictor=True)
    plain_tiff("bits-1.tif", noise(1).astype(bool), "grey", "1", **tiled)
    plain_tiff("bits-4.tif", noise(4), "grey", "4", bitspersample=4)
    plain_tiff("bits-12.tif", noise(12), "grey", "12", bitspersample=12)
    plain_tiff("maximum-12.tif", noise(12), "grey", "12", extratags=[(281, "H", 1, 4095)])
    plain_tiff("maximum-untrue.tif", noise(13), "grey", "16", extratags=[(281, "H", 1, 4095)])
    plain_tiff("cmyk.tif", noise(8, 4), "CMYK", "8,8,8,8", photometric="separated")
    plain_tiff("premultiplied.tif", noise(8, 4), "sRGB", "8,8,8,8p", extrasamples=["assocalpha"], **rgb)
    plain_tiff("extras.tif", noise(8, 5), "sRGB", "8,8,8,8,8a", extrasamples=["unspecified", "unassalpha"], **rgb)
    plain_tiff("profile.tif", noise(8, 3), "ICC", "8,8,8", iccprofile=profile(b"RGB "), **rgb)
    bits = noise(1).astype(bool)
    plain_tiff("wrong-profile.tif", bits, "grey", "1", "does not suit", iccprofile=profile(b"RGB "))
    plain_tiff("turned.tif", bits, "grey", "1", "orientation", extratags=[(274, "H", 1, 6)])
    plain_tiff("map.tif", bits, "grey", "1", "georeferencing or no-data",
               extratags=[(33550, "d", 3, (10, 10, 0)), (42113, "s", 0, "0")])
    plain_tiff("pages.tif", bits, "grey", "1", "further pages")
    write_tiff("pages.tif", ~bits, append=True)


def other_tiffs() -> None:
    samples = noise(8)
    write_tiff("white.tif", samples, photometric="miniswhite")
    expect("white.tif", 255 - samples, "grey", "8")
    bits = noise(1)
    Image.fromarray(bits[..., 0].astype(bool)).save(FOLDER / "fax.tif", compression="group4", tiffinfo={262: 0})
    expect("fax.tif", bits, "grey", "1")
    for depth, factor in (8, 257), (8, 256), (16, 1):
        table, name = RANDOM.integers(0, 1 << depth, (256, 3)).astype(f"<u{depth // 8}"), f"palette-{factor}.tif"
        write_tiff(name, samples, photometric="palette", colormap=table.T.astype("<u2") * factor)
        expect(name, table[samples], "sRGB", f"{depth},{depth},{depth}")
    pair, table = noise(8, 2), RANDOM.integers(0, 256, (256, 3), np.uint8)
    indexed = Image.frombytes("PA", (WIDTH, HEIGHT), pair.tobytes())
    indexed.putpalette(table.tobytes())
    indexed.save(FOLDER / "palette-alpha.tif")
    expect("palette-alpha.tif", np.dstack([table[pair[..., 0]], pair[..., 1]]), "sRGB", "8,8,8,8a")

    # These two are near ramp.ppm.
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    ramp = Image.fromarray(np.dstack([200 - 2 * x, 90 + 2 * y, 30 + x + y]).astype(np.uint8))
    ramp.save(FOLDER / "ramp.ppm")
    ramp.convert("YCbCr").save(FOLDER / "ramp-ycbcr.tif")
    write_tiff("ramp-jpeg.tif", np.asarray(ramp), photometric="rgb", rowsperstrip=16, compression="jpeg",
               compressionargs={"level": 98})

    small = np.zeros((2, 2, 3), np.uint8)
    write_tiff("bad-float.tif", small.astype(np.float32))
    write_tiff("bad-32.tif", small.astype(np.uint32))
    write_tiff("bad-lab.tif", small, photometric="cielab")
    write_tiff("bad-compression.tif", small[..., :1], compression="jpeg2000")


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    plain_pngs()
    other_pngs()
    plain_tiffs()
    other_tiffs()
    (FOLDER / "expected.txt").write_text("\n".join(LINES) + "\n")


if __name__ == "__main__":
    main()
