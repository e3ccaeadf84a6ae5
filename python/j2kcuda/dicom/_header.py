# SPDX-License-Identifier: MIT OR Apache-2.0
"""A file's attributes, as pydicom reads them, and errors that name the file."""

import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TypeAlias, cast

from pydicom import Dataset, dcmread, uid
from pydicom.errors import BytesLengthException, InvalidDicomError

from .. import _items
from .._files import Path
from .._results import named
from ..errors import CorruptError, Error, TruncatedError, UnsupportedError

Source: TypeAlias = Path | Dataset | BinaryIO

CLASSIC_SYNTAXES = (uid.JPEG2000Lossless, uid.JPEG2000)
HT_SYNTAXES = (uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K)
SYNTAXES = (*CLASSIC_SYNTAXES, *HT_SYNTAXES)

_PREAMBLE_BYTES = 128
_DAMAGE = (InvalidDicomError, BytesLengthException, struct.error, zlib.error, EOFError, ValueError, NotImplementedError)


def name_of(source: Source) -> str | None:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "filename", None)
    return _items.name_of(path)


def frame_name(name: str | None, number: int) -> str:
    return f"{name}, frame {number}" if name else f"frame {number}"


@contextmanager
def naming(name: str | None) -> Iterator[None]:
    """Puts the name before our errors. pydicom parses values when they are used, so its errors can come at any time."""
    try:
        yield
    except Error as error:
        named(error, name, error.index)
        raise
    except (*_DAMAGE, OSError) as cause:
        if isinstance(cause, OSError) and cause.errno is not None:
            raise
        raise named(CorruptError(f"the DICOM data is damaged or cut: {cause}"), name) from cause


@contextmanager
def parsing(name: str | None) -> Iterator[None]:
    """As naming(), around code that takes nothing from the caller. There a wrong type is an attribute's fault."""
    with naming(name):
        try:
            yield
        except (TypeError, AttributeError) as cause:
            raise CorruptError(f"an attribute is missing, or has too many values or the wrong VR: {cause}") from cause


def starts_as_dicom(file: BinaryIO) -> bool:
    """Some programs leave the preamble out, and start with the file meta information."""
    start = file.read(_PREAMBLE_BYTES + 4)
    file.seek(-len(start), os.SEEK_CUR)
    return start[_PREAMBLE_BYTES:] == b"DICM" or (start[:2] == b"\2\0" and start[4:6] in (b"UL", b"OB", b"UI"))


def _is_dicom(entry: os.DirEntry[str]) -> bool:
    """A file that is named as DICOM counts whatever it holds, so that an empty one does not leave a silent gap."""
    if entry.name.startswith(".") or entry.is_dir():
        return False
    if entry.name.lower().endswith(".dcm"):
        return True
    if not entry.is_file():
        return False
    try:
        with open(entry.path, "rb") as file:
            return starts_as_dicom(file)
    except PermissionError:  # the caller meets this again, and decides
        return True


def dicom_files_in(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        return sorted(entry.path for entry in entries if _is_dicom(entry))


def read_dataset(file: BinaryIO, stop_before_pixels: bool = False) -> Dataset:
    file.seek(0)
    if not starts_as_dicom(file):
        raise CorruptError("this is not a DICOM file")
    dataset = dcmread(file, stop_before_pixels=stop_before_pixels, force=True)
    if not dataset:
        raise TruncatedError("the file ends before its first attribute")
    return dataset


def _dataset_of(source: Source, stop_before_pixels: bool) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as opened:
            return read_dataset(opened, stop_before_pixels)
    file = cast(BinaryIO, source)
    if not hasattr(file, "seek"):
        raise TypeError(f"a path, a pydicom Dataset or a binary file is needed, not {type(source).__name__}")
    position = file.tell()
    try:
        return read_dataset(file, stop_before_pixels)
    finally:
        file.seek(position)


def whole_dataset(source: Source) -> Dataset:
    return _dataset_of(source, False)


def read_header(source: Source) -> Dataset:
    return _dataset_of(source, True)


def syntax_of(dataset: Dataset) -> uid.UID:
    syntax = getattr(dataset, "file_meta", Dataset()).get("TransferSyntaxUID")
    if not syntax or not isinstance(syntax, str):
        raise CorruptError("there is no Transfer Syntax UID in the file meta information")
    return uid.UID(syntax)


def require_jpeg_2000(syntax: uid.UID) -> None:
    if syntax not in SYNTAXES:
        title = syntax if syntax.name == syntax else f"{syntax.name} ({syntax})"
        raise UnsupportedError(f"the transfer syntax is {title}, and not JPEG 2000 Part 1 or HTJ2K")


def frame_count(dataset: Dataset) -> int:
    """As in pydicom, an empty value or 0 counts as 1."""
    count = dataset.get("NumberOfFrames") or 1
    if not isinstance(count, int) or count < 0:
        raise CorruptError(f"Number of Frames is {count!r}")
    return int(count)
