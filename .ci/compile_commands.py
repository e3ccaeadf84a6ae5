# SPDX-License-Identifier: MIT OR Apache-2.0
"""Usage: compile_commands.py SOURCE-FOLDER MAKE-LOG < FILES

Prints a compilation database for FILES from the output of `make -n V=1`. A file that make never compiles
borrows the flags of another in its folder, or failing that of the nearest one.
"""

import json
import os
import pathlib
import re
import sys

FLAG = re.compile(r"(?<= )-(?:[DI]|isystem|std=)\S+")
SOURCE = re.compile(r"(?:kernels|libj2kcuda-\w+|python|tests|tools)/[\w/-]+\.c\b")


def flags_by_file(log: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for line in log.splitlines():
        sources = SOURCE.findall(line)
        if " -c " in line and sources:
            found.setdefault(sources[-1], FLAG.findall(line))
    return found


def main() -> None:
    source = pathlib.Path(sys.argv[1])
    known = flags_by_file(pathlib.Path(sys.argv[2]).read_text())
    entries = []
    for file in sys.stdin.read().split():
        nearest = max(known, key=lambda other: len(os.path.commonprefix([file, other])))
        path = str(source / file)
        entries.append({"directory": os.getcwd(), "file": path, "arguments": ["cc", *known[nearest], "-c", path]})
    json.dump(entries, sys.stdout, indent=1)


if __name__ == "__main__":
    main()
