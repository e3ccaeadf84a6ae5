# SPDX-License-Identifier: MIT OR Apache-2.0
"""Times batches from Python to the GPU, beside the C API and nvImageCodec, and checks their pixels.

The job is bytes in pageable memory to interleaved 8-bit pixels on the GPU. Each image has a buffer of its own, and
Python's results are new arrays that are exported through DLPack. "Waited" batches follow one another. Prefetched
ones, two or three ahead, are set beside the C benchmark's two at a time. Python and C take turns, since a shared host
changes its pace within seconds.
"""

import argparse
import contextlib
import importlib
import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import j2kcuda

TURNS = 5
ROUNDS = 3  # in a turn
C_WAYS = {0: "small", 2: "batch", 3: "batch"}  # the C benchmark's measurement, by the batches that Python is ahead
PEER_SETTINGS = ((4, 4), (8, 8), (16, 4), (16, 16))  # threads and streams
PEER_SECONDS = 30  # after which it counts as hung


@dataclass
class Workload:
    batches: list[list[bytes]]  # two, which are alike but share no memory
    expected: Any  # one's pixels, from the CPU

    @classmethod
    def load(cls, folder: Path, count: int) -> "Workload":
        files = [path.read_bytes() for path in sorted(folder.iterdir())]
        numbers = np.arange(count) % len(files)
        batches = [[bytes(bytearray(files[number])) for number in numbers] for _ in range(2)]
        return cls(batches, j2kcuda.decode_batch(files[:count], device="cpu", stack=True)[numbers])

    def check(self, pixels: Any, tolerance: int) -> None:
        if pixels.shape != self.expected.shape or pixels.dtype != self.expected.dtype:
            raise ValueError(f"the pixels are {pixels.shape} of {pixels.dtype}")
        if (difference := (np.maximum(pixels, self.expected) - np.minimum(pixels, self.expected)).max()) > tolerance:
            raise ValueError(f"the pixels are wrong by up to {difference}")


def time_results(results: Iterator[Any], count: int, seconds: float, rounds: int) -> tuple[float, Any]:
    """The median of the rounds' images a second, after one more to warm up, and the last result."""
    rates, result = [], None
    for _ in range(rounds + 1):
        start, batches = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < seconds / rounds or batches == 0:
            result = next(results)
            batches += 1
        rates.append(batches * count / elapsed)
    return statistics.median(rates[1:]), result


def exported(results: Iterator[Any]) -> Iterator[Any]:
    """As a framework would have them, which makes their memory slower to reuse."""
    for result in results:
        result.__dlpack__(stream=1, max_version=(1, 0))
        yield result


def time_python(workload: Workload, ahead: int, seconds: float) -> float:
    batches = itertools.cycle(workload.batches)
    waited = (j2kcuda.decode_batch(batch, device="cuda") for batch in batches)
    results = exported(j2kcuda.prefetch(batches, ahead=ahead, device="cuda") if ahead else waited)
    rate, last = time_results(results, len(workload.expected), seconds, ROUNDS)
    workload.check(last.numpy(), 0)
    return rate


def time_c(program: Path, folder: Path, count: int, seconds: float) -> dict[int, float]:
    """That program checks its own pixels."""
    options = f"--run {','.join(set(C_WAYS.values()))} --batch {count} --seconds {seconds} --rounds {ROUNDS}"
    table = subprocess.run([program.resolve(), *options.split(), folder], stdout=subprocess.PIPE, text=True, check=True)
    rates = {}
    for ahead, name in C_WAYS.items():
        for words in map(str.split, table.stdout.splitlines()):
            if words[1:2] == [name]:
                if words[2] != str(count):
                    raise ValueError(f"{program} has timed batches of {words[2]}")
                rates[ahead] = float(words[3])
    return rates


def peer_results(peer: Any, decoder: Any, workload: Workload, reuses: bool) -> Iterator[Any]:
    """Nothing waits for its batches, so they overlap as far as it lets them."""
    images = None
    for batch in itertools.cycle(workload.batches):
        images = decoder.decode([peer.CodeStream(file) for file in batch], images=images if reuses else None)
        if any(image is None for image in images):
            raise ValueError("it gave None for an image")
        yield images


def run_peer(workload: Workload, seconds: float) -> None:
    """Prints a line for each setting as it ends: its name, and its rate or why it has none."""
    peer = importlib.import_module("nvidia.nvimgcodec")
    backends = [peer.Backend(peer.BackendKind.GPU_ONLY), peer.Backend(peer.BackendKind.HYBRID_CPU_GPU)]

    def attempt(threads: int, streams: int, reuses: bool) -> float:
        outcome: float | str
        try:
            decoder = peer.Decoder(
                max_num_cpu_threads=threads, backends=backends, options=f":num_cuda_streams={streams}"
            )
            results = peer_results(peer, decoder, workload, reuses)
            outcome, last = time_results(results, len(workload.expected), seconds / 4, 1)
            workload.check(np.stack([np.asarray(image.cpu()) for image in last]), 1)
        except Exception as error:
            outcome = f"{type(error).__name__}: {error}"
        name = f"{threads} threads, {streams} streams{', reused images' if reuses else ''}"
        print(json.dumps([name, outcome]), flush=True)
        return outcome if isinstance(outcome, float) else 0

    threads, streams = max(PEER_SETTINGS, key=lambda setting: attempt(setting[0], setting[1], False))
    attempt(threads, streams, True)


def time_peer(folder: Path, count: int, seconds: float) -> float | None:
    """In a process of its own, so that neither a crash nor its threads can touch the other figures."""
    command = [sys.executable, __file__, "--only-peer", f"--batch={count}", f"--seconds={seconds}", "--", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=PEER_SECONDS)
        process.kill()
        output, messages = process.communicate()
    outcomes = dict(json.loads(line) for line in output.splitlines() if line.startswith('["'))
    for name, outcome in outcomes.items():
        print(f"  nvImageCodec, {name}: {outcome if isinstance(outcome, str) else f'{outcome:,.0f}'}")
    rates = [outcome for outcome in outcomes.values() if isinstance(outcome, float)]
    if process.returncode != 0 or not rates:
        print(f"  nvImageCodec ended with {process.returncode}:", *messages.splitlines()[-4:], sep="\n    ")
    return max(rates, default=None)


def report(folder: Path, options: argparse.Namespace) -> None:
    print(f"{folder.name}: images a second in batches of {options.batch}", flush=True)
    workload = Workload.load(folder, options.batch)
    seconds, c_turns, python_turns = options.seconds / TURNS, [], []
    for _ in range(TURNS):
        c_turns += [time_c(options.c_bench, folder, options.batch, seconds)] if options.c_bench else []
        python_turns.append({ahead: time_python(workload, ahead, seconds) for ahead in C_WAYS})
    peer = None if options.no_peer else time_peer(folder, options.batch, options.seconds)
    for ahead in C_WAYS:
        rate = statistics.median(turn[ahead] for turn in python_turns)
        in_c = statistics.median(turn[ahead] for turn in c_turns) if c_turns else None
        beside_c = f", {rate / in_c:.0%} of the C API's {in_c:,.0f}" if in_c else ""
        beside_peer = f", {rate / peer:.1f} times nvImageCodec's best of {peer:,.0f}" if peer else ""
        print(f"  {f'{ahead} ahead' if ahead else 'waited'}: {rate:,.0f}{beside_c}{beside_peer}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="of 8-bit RGB images of one size")
    parser.add_argument("--c-bench", type=Path, metavar="PATH", help="of tests/bench/bench, which `make bench` builds")
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=1.5, help="for each measurement")
    parser.add_argument("--no-peer", action="store_true", help="leave nvImageCodec out")
    parser.add_argument("--only-peer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only_peer:
        run_peer(Workload.load(options.folders[0], options.batch), options.seconds)
        return
    j2kcuda.Decoder.default("cuda")
    print(f"{j2kcuda.devices()[0].name}, j2kcuda {j2kcuda.__version__}")
    for folder in options.folders:
        report(folder, options)
    print("The pixels behind each figure were checked against the CPU's: ours exactly, nvImageCodec's within 1.")


if __name__ == "__main__":
    main()
