#!/usr/bin/env python3
# SPDX-License-Identifier: MIT OR Apache-2.0
"""Draws a Julia set and encodes it as julia.j2c, beside this script, with OpenJPH's ojph_compress."""

import math
import pathlib
import subprocess
import tempfile

WIDTH, HEIGHT = 640, 400
CONSTANT = complex(-0.7269, 0.1889)
MOST_STEPS = 400
ESCAPE_RADIUS = 64


def colour(z: complex) -> tuple[float, ...]:
    """Shades a point by how long its orbit takes to escape."""
    for step in range(MOST_STEPS):
        if abs(z) > ESCAPE_RADIUS:
            shade = math.sqrt(max(step - math.log2(math.log(abs(z))), 0) / MOST_STEPS)
            light = min(1.0, 0.1 + 2.5 * shade)
            return tuple(light * (0.5 + 0.5 * math.cos(phase + 7 * shade)) for phase in (2.6, 3.3, 4.1))
        z = z * z + CONSTANT
    return (0.0, 0.0, 0.0)


def pixel(x: int, y: int) -> bytes:
    """Averages four points, to smooth the edges."""
    points = [complex(x + dx - WIDTH / 2, y + dy - HEIGHT / 2) for dx in (0.25, 0.75) for dy in (0.25, 0.75)]
    colours = [colour(point * 3.2 / WIDTH) for point in points]
    return bytes(round(255 * sum(channel) / len(points)) for channel in zip(*colours, strict=True))


def main() -> None:
    samples = b"".join(pixel(x, y) for y in range(HEIGHT) for x in range(WIDTH))
    with tempfile.TemporaryDirectory() as folder:
        source = pathlib.Path(folder, "julia.ppm")
        source.write_bytes(f"P6\n{WIDTH} {HEIGHT}\n255\n".encode() + samples)
        target = pathlib.Path(__file__).with_name("julia.j2c")
        subprocess.run(["ojph_compress", "-i", source, "-o", target, "-qstep", "0.06"], check=True)


if __name__ == "__main__":
    main()
