# SPDX-License-Identifier: MIT OR Apache-2.0
"""Reads the version, the sources and the flags from the autotools build's own files, so that the two cannot drift."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

ASSIGNMENT = re.compile(r"^(\w+)[ \t]*\+?=(.*)$", re.MULTILINE)
INCLUDE = re.compile(r"^include (\S+)$", re.MULTILINE)
REFERENCE = re.compile(r"\$\((\w+)\)")


def _find(pattern: str, file: str) -> str:
    found = re.search(pattern, Path(file).read_text(encoding="utf-8"), re.MULTILINE)
    if not found:
        raise LookupError(f"{file} has no line that matches {pattern}")
    return found[1]


def version() -> str:
    return _find(r"^AC_INIT\(\[j2kcuda\], \[(.+?)\]", "configure.ac")


def setting(name: str) -> list[str]:
    return _find(rf"^AC_DEFUN\(\[{name}\], \[(.+)\]\)$", "m4/j2kcuda-settings.m4").split()


class Makefile:
    """The variables of Makefile.am and of what it includes, with every branch of every `if` taken.

    `configured` stands for what configure would substitute. Any other unknown name is an error, not an empty list.
    """

    def __init__(self, configured: Mapping[str, str]) -> None:
        main = Path("Makefile.am").read_text(encoding="utf-8")
        # An sdist has neither the command's folder nor the tests'.
        parts = [Path(name).read_text(encoding="utf-8") for name in INCLUDE.findall(main) if Path(name).exists()]
        values: dict[str, str] = defaultdict(str)
        for name, value in ASSIGNMENT.findall("\n".join([main, *parts]).replace("\\\n", " ")):
            values[name] += f" {value}"
        self._values = {**values, "srcdir": ".", **configured}

    def _expand(self, name: str) -> str:
        if name not in self._values:
            raise LookupError(f"the makefiles do not set {name}")
        return REFERENCE.sub(lambda found: self._expand(found[1]), self._values[name]).strip()

    def words(self, name: str) -> list[str]:
        return self._expand(name).split()

    def sources(self, target: str) -> list[str]:
        return [file for file in self.words(f"{target}_SOURCES") if file.endswith(".c")]

    def flags(self, target: str) -> list[str]:
        return self.words(f"{target}_CPPFLAGS") + self.words(f"{target}_CFLAGS")
