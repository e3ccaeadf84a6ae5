# SPDX-License-Identifier: MIT OR Apache-2.0
"""Files that the extension reads from."""

import os
import stat
import weakref
from typing import TypeAlias

from .errors import ReadError

Path: TypeAlias = str | os.PathLike[str]


class File:
    """An open file, which is closed once nothing refers to it. So no thread can close it under another's read."""

    def __init__(self, path: Path) -> None:
        self.path = os.path.abspath(path)
        self._descriptor = os.open(path, os.O_RDONLY)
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
