# SPDX-License-Identifier: MIT OR Apache-2.0
"""Files that the extension reads from, and files that appear only when they are whole."""

import os
import stat
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TypeAlias

from .errors import ArgumentError, ReadError

Path: TypeAlias = str | os.PathLike[str]


class File:
    """An open file, which is closed once nothing refers to it. So no thread can close it under another's read."""

    def __init__(self, path: Path) -> None:
        self.path = os.path.abspath(path)
        self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # opening a pipe must not wait for a writer
        weakref.finalize(self, os.close, self._descriptor).atexit = False
        status = os.fstat(self._descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise ReadError(f"{os.fspath(path)!r} is not an ordinary file")
        self.length = status.st_size

    def fileno(self) -> int:
        return self._descriptor

    def read(self, offset: int, length: int) -> bytes:
        data = os.pread(self._descriptor, length, offset) if offset + length <= self.length else b""
        if len(data) != length:
            raise ReadError(f"{self.path!r} ends before byte {offset + length}")
        return data


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file, which takes the path's place once it is complete and on the disk."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise ArgumentError(f"{os.fspath(path)!r} is not an ordinary file")
    os.stat(os.path.dirname(path) or os.curdir)  # so that the error names a missing folder, and not our own file
    temporary = os.path.join(os.path.dirname(path), f".j2kcuda-{os.urandom(8).hex()}.part")
    with open(temporary, "xb") as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            os.replace(temporary, path)
        except BaseException:
            os.unlink(temporary)
            raise
