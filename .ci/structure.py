# SPDX-License-Identifier: MIT OR Apache-2.0
"""Usage: structure.py SOURCE-FOLDER BUILD-FOLDER

Checks that the folders of the HTJ2K layer and the kernels use one another in one direction, and that their
files form no circle. A file uses those that it includes and those whose symbols its object needs, since a
shared header can hide a circle of calls. x.c and x.h count as one file.
"""

import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

LAYER = Path("libj2kcuda-htj2k/src")
KERNELS = Path("kernels")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)

# A part is a folder without its subfolders, or a file. It may use what it lists, and whatever those may use.
BELOW: dict[str, list[str]] = {
    "api": ["encode", "codeblocks"],
    "decode": ["image", "pipeline", "work"],
    "encode": ["decode"],
    "codeblocks": ["work", "backend/gpu"],
    "image": ["codestream"],
    "codestream": ["support"],
    "pipeline": ["backend/cpu", "backend/gpu"],
    "backend/cpu": ["backend", "kernels/common"],
    "backend/gpu": ["backend"],
    "backend": ["work"],
    "work": ["kernels/jobs", "support"],
    "support": ["kernels/jobs/standard"],
    "kernels/module": ["kernels/device"],
    "kernels/device": ["kernels/common"],
    "kernels/common": ["kernels/jobs"],
    "kernels/jobs": ["kernels/jobs/standard"],
    "kernels/jobs/standard": ["kernels/jobs/filter"],
    "kernels/jobs/filter": ["kernels/jobs/portable"],
    "kernels/jobs/portable": [],
}

# For each file, those that it uses, and how.
Uses = dict[str, dict[str, str]]


def name_of(file: Path) -> str:
    """The name that x.c and x.h share, such as "work/piece" or "kernels/common/mq"."""
    return str((file.relative_to(LAYER) if file.is_relative_to(LAYER) else file).with_suffix(""))


def part_of(name: str) -> str:
    return name if name.startswith("kernels/") and name in BELOW else os.path.dirname(name)


def includes(source: Path, files: list[Path]) -> Iterator[tuple[Path, Path, str]]:
    for file in files:
        for included in INCLUDE.findall((source / file).read_text()):
            places = (Path(os.path.normpath(folder / included)) for folder in (file.parent, LAYER, KERNELS))
            if target := next((place for place in places if place in files), None):
                yield file, target, f"{file.name} includes {included}"


def symbols(build: Path, file: Path, which: str) -> list[str]:
    """Of the file's object, whose name automake may start with the library's and a dash."""
    pattern = re.compile(rf"(\w+_la-)?{re.escape(file.stem)}\.o")
    objects = [*(build / file.parent).glob(".libs/*.o"), *(build / file.parent).glob("*.o")]
    found = next((path for path in objects if pattern.fullmatch(path.name)), None)
    if not found:
        sys.exit(f"{file} has no object in {build}")
    listing = subprocess.check_output(["nm", "--extern-only", "--portability", which, found], text=True)
    return [line.split()[0] for line in listing.splitlines()]


def links(build: Path, files: list[Path]) -> Iterator[tuple[Path, Path, str]]:
    """The kernels have no objects: they are one translation unit, made by includes."""
    compiled = [file for file in files if file.suffix == ".c" and file.is_relative_to(LAYER)]
    homes = {symbol: file for file in compiled for symbol in symbols(build, file, "--defined-only")}
    for file in compiled:
        for symbol in symbols(build, file, "--undefined-only"):
            if symbol in homes:
                yield file, homes[symbol], f"{file.name} needs {symbol}"


def find_uses(source: Path, build: Path) -> Uses:
    paths = (path.relative_to(source) for top in (LAYER, KERNELS) for path in (source / top).rglob("*"))
    files = sorted(path for path in paths if path.suffix in (".c", ".h", ".cu"))
    if not files:
        sys.exit(f"there are no sources in {source}")
    uses: Uses = {name_of(file): {} for file in files}
    for user, used, how in (*includes(source, files), *links(build, files)):
        if name_of(user) != name_of(used):
            uses[name_of(user)].setdefault(name_of(used), how)
    return uses


def reachable(graph: Mapping[str, Iterable[str]], start: str) -> set[str]:
    """Includes `start`."""
    seen, pending = {start}, [start]
    while pending:
        fresh = set(graph[pending.pop()]) - seen
        seen |= fresh
        pending += fresh
    return seen


def wrong_directions(uses: Uses) -> Iterator[str]:
    for user, targets in uses.items():
        if part_of(user) not in BELOW:
            yield f"{user} is in no folder of the layout"
            continue
        allowed = reachable(BELOW, part_of(user))
        for used, how in targets.items():
            if part_of(used) not in allowed:
                yield f"{user} may not use {used}: {how}"


def circles(uses: Uses) -> Iterator[str]:
    """Describes each group of files that all reach one another, with the uses that tie it."""
    reach = {name: reachable(uses, name) for name in uses}
    groups: dict[frozenset[str], list[str]] = defaultdict(list)
    for name in uses:
        groups[frozenset(reach[name])].append(name)
    for group in groups.values():
        ties = [f"  {user} -> {used}: {how}" for user in group for used, how in uses[user].items() if used in group]
        if ties:
            yield "\n".join([f"a circle: {', '.join(group)}", *ties])


def main() -> None:
    uses = find_uses(Path(sys.argv[1]), Path(sys.argv[2]))
    faults = [*wrong_directions(uses), *circles(uses)]
    print(*faults, f"{len(uses)} files, {len(faults)} faults", sep="\n")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
