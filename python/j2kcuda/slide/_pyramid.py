# SPDX-License-Identifier: MIT OR Apache-2.0
"""What a container says of a slide."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from .._results import named
from ..errors import Error
from ._level import Level
from ._writer import Page


@dataclass
class Contents:
    """What a transcoded slide takes over besides the tiles."""

    level_pages: list[Page]  # with the source's own tags, and no segments
    thumbnail: Page | None = None
    associated: list[Page] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # the images that an SVS file cannot hold


@dataclass
class Pyramid:
    levels: list[Level]  # the largest first
    vendor: str  # as OpenSlide names it
    paths: list[str]  # of all its files
    contents: Callable[[], Contents]
    description: str | None = None
    mpp: tuple[float, float] | None = None
    objective_power: float | None = None
    icc_profile: bytes | None = None
    properties: dict[str, str] = field(default_factory=dict)  # the vendor's own
    focal_plane_count: int = 1
    optical_paths: tuple[str, ...] = ()


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        if not str(error).startswith(name):
            named(error, name, error.index)
        raise


def positive(value: object) -> float | None:
    """The value as a number, if it is one that a length could be."""
    try:
        number = float(str(value).replace(",", "."))  # some scanners write in their locale
    except ValueError:
        return None
    return number if 0 < number < float("inf") else None
