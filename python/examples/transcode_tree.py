# SPDX-License-Identifier: MIT OR Apache-2.0
"""Transcodes a folder tree of JPEG 2000 files and SVS slides to HT, on a Dask cluster.

    python transcode_tree.py SOURCE TARGET [--scheduler ADDRESS | --workers 2]

A file gets its name only when it is whole, so a second run does just what the first has left.
Every worker must see both folders under the same names. Links to folders are not followed.
"""

import argparse
import os
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import distributed

import j2kcuda

SUFFIXES = (".j2k", ".j2c", ".jpc", ".jp2", ".svs")
RENAMED = {".jp2": ".jph", ".JP2": ".JPH"}
BATCH_FILES, BATCH_BYTES = 256, 256 << 20

Job = tuple[Path, Path]  # a source and its target


def write_whole(target: Path, data: bytes) -> None:
    temporary = target.with_name(f".j2kcuda-{uuid.uuid4().hex}.part")
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def transcode(jobs: list[Job]) -> list[str]:
    """Runs on a worker, with that process's encoder. Gives a message for each file that failed."""
    images = [source for source, _ in jobs if source.suffix.lower() != ".svs"]
    results = dict(zip(images, zip(*j2kcuda.transcode_batch(images, errors="return"), strict=True), strict=True))
    messages = []
    for source, target in jobs:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if source not in results:
                j2kcuda.Slide(source).transcode(target)
            elif data := results[source][0]:
                write_whole(target, data)
            else:
                messages.append(str(results[source][1]))
        except (j2kcuda.Error, OSError) as error:
            messages.append(str(error))
    return messages


def batches_to_do(source: Path, target: Path) -> Iterator[list[Job]]:
    batch: list[Job] = []
    held = 0
    for path in sorted(source.rglob("*")):
        if path.suffix.lower() not in SUFFIXES or not path.is_file():
            continue
        result = (target / path.relative_to(source)).with_suffix(RENAMED.get(path.suffix, path.suffix))
        if not result.exists():
            batch.append((path, result))
            held += path.stat().st_size
        if len(batch) == BATCH_FILES or held >= BATCH_BYTES:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--scheduler", help="the address of a running cluster")
    parser.add_argument("--workers", type=int, default=2, help="otherwise, the number of local processes")
    arguments = parser.parse_args()
    source, target = arguments.source.resolve(), arguments.target.resolve()
    if not source.is_dir() or target.is_relative_to(source) or source.is_relative_to(target):
        parser.error("SOURCE must be a folder, and neither folder may be inside the other")
    batches = list(batches_to_do(source, target))
    local = {"n_workers": arguments.workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    dask: Any = distributed  # it has few annotations
    failed = 0
    with dask.Client(arguments.scheduler, **({} if arguments.scheduler else local)) as client:
        for _, messages in dask.as_completed(client.map(transcode, batches, pure=False), with_results=True):
            failed += len(messages)
            sys.stderr.writelines(f"{message}\n" for message in messages)
    print(f"{sum(map(len, batches)) - failed} transcoded, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
