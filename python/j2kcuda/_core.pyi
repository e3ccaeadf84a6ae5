# SPDX-License-Identifier: MIT OR Apache-2.0
"""The C extension. It trusts the addresses that it is given, and every call waits for its work without the GIL."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias, final

from numpy.typing import NDArray

from .errors import Error

class HasDescriptor(Protocol):
    def fileno(self) -> int: ...

_Table: TypeAlias = NDArray[Any]  # contiguous, in the machine's byte order
_Failures: TypeAlias = dict[int, Error]  # by the number of the request

# The coded images: a list of buffers and opened images, or a file with a uint64 offset and length for each.
# Then, for each request, which of them it is of (uintp), and its x, y, width and height (uint32).
_Selection: TypeAlias = tuple[list[Any] | tuple[HasDescriptor, _Table], _Table | None, _Table | None]

# A uint64 address and capacity for each request; or those of the first, and the step to each next one.
_Places: TypeAlias = _Table | tuple[int, int, int]

# Fields of the C structs, by their names there. Arrays are given as bytes.
# In a form, `scale` and `bias` may both have a row for each request.
_Fields: TypeAlias = dict[str, Any]

def version() -> int: ...
def devices() -> list[dict[str, Any]]: ...
def current_ordinal() -> int: ...
def open_image(
    source: object | tuple[HasDescriptor | Callable[[int, int], bytes], int, int],
    memory_bytes: int = 0,
    gap_bytes: int = 0,
    ignore_length_markers: bool = False,
    /,
) -> Image:
    """From a buffer, or from a file or a read function with an offset (only for a file) and a length."""

def measure(selection: _Selection, form: _Fields, /) -> tuple[bytes, _Failures]:
    """For each request five uint32: height, width, channels, sample type, and whether those are floats' bits."""

def measure_channels(selection: _Selection, form: _Fields, /) -> list[dict[str, int]]: ...
def read_capsule(capsule: object, /) -> tuple[int, bytes, bytes | None, int, int, int]:
    """The address, shape and strides (int64), type code and bits, and whether it is read-only."""

@final
class Image:
    def info(self) -> dict[str, Any]: ...
    def comments(self) -> list[tuple[bytes, int]]: ...
    def boxes(self) -> list[tuple[bytes, int, int, int]]: ...
    def read_box(self, index: int, /) -> bytes: ...
    def stats(self) -> dict[str, int]: ...

@final
class Stream:
    def handle(self) -> int: ...

@final
class Memory:
    def address(self) -> int: ...
    def share(self) -> int:
        """The address, for someone who may queue work on it."""

    def export(self, offset: int, layout: tuple[bytes, int, int, bool], /) -> object:
        """A capsule, from a shape (int64), a type code, its bits, and whether to use version 1."""

    def settle(self) -> None:
        """Waits for any work that those it is shared with have queued."""

    def download(self, stream: Stream, offset: int, target: _Table, /) -> None: ...
    def clear(self, stream: Stream, offset: int, length: int, /) -> None: ...

@final
class Device:
    def allocate(self, length: int, /) -> Memory: ...
    def trim(self) -> None: ...
    def live_bytes(self) -> int: ...
    def stream(self) -> Stream: ...

@final
class Decoder:
    def __new__(cls, backend: int, ordinal: int, **options: int) -> Decoder: ...
    def device(self) -> Device | None: ...
    def stats(self) -> dict[str, int]: ...
    def decode(self, selection: _Selection, form: _Fields, places: _Places, stream: Stream | None, /) -> _Failures:
        """The places are on the device if there is a stream."""

    def make_resident(self, images: Sequence[Image], /) -> None: ...

@final
class Encoder:
    def __new__(cls, backend: int, ordinal: int, **options: int) -> Encoder: ...
    def device(self) -> Device | None: ...
    def stats(self) -> dict[str, int]: ...
    def encode(self, pictures: _Table, settings: _Fields, stream: Stream | None, /) -> tuple[list[bytes], _Failures]:
        """A picture is six uint64: address, width, height, layout, row pitch and plane pitch."""

    def transcode(self, items: Sequence[Any], settings: _Fields, /) -> tuple[list[bytes], _Failures]: ...
