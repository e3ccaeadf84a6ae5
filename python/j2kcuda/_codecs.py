# SPDX-License-Identifier: MIT OR Apache-2.0
"""Decoders and encoders, and the ones that each process makes when they are first needed."""

import functools
import multiprocessing
import os
import re
import threading
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeAlias, TypedDict, TypeVar, Unpack

from . import _checks, _core
from .errors import ArgumentError, UnavailableError

DeviceName: TypeAlias = Any  # "cpu", "cuda", "cuda:1", a GPU's number, or a framework's device

_CUDA, _CPU = 1, 2  # values of j2kcuda_backend
_DEFAULT_MAX_SAMPLES = 1 << 33
_IMPORTER = os.getpid()

Core = TypeVar("Core", _core.Decoder, _core.Encoder)


class CodecOptions(TypedDict, total=False):
    """The fields of the C library's j2kcuda_decoder_options. Zero is each one's default."""

    threads: int
    timing: bool
    working_bytes: int
    staging_bytes: int
    planning_bytes: int
    resident_bytes: int
    max_samples: int
    max_components: int
    max_tiles: int
    max_blocks: int
    max_packets: int


_SHORT_OPTIONS = ("threads", "max_components", "max_tiles")


@functools.lru_cache
def _parse_device(name: str) -> tuple[bool, int | None]:
    """Whether it is a GPU, and the number that it gives."""
    match = re.fullmatch(r"(cpu)(?::0)?|(?:cuda|gpu)(?::(\d+))?|<CUDA Device (\d+)>|(-?\d+)", name)
    if not match:
        raise ArgumentError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {name!r}")
    number = match[2] or match[3] or match[4]
    return not match[1], _checks.whole("device", int(number)) if number else None


def ordinal_of(device: DeviceName) -> int | None:
    """None for the CPU. Plain "cuda" is the calling thread's current GPU."""
    is_gpu, number = _parse_device(str(device))
    return _core.current_ordinal() if is_gpu and number is None else number


def _fork_hint() -> str:
    is_child = os.getpid() != _IMPORTER or multiprocessing.parent_process()
    return "; if this process was forked after CUDA was used, start it with spawn" if is_child else ""


@dataclass
class _Running(Generic[Core]):
    """What a codec has in one process."""

    core: Core
    gpu: _core.Device | None
    streams: threading.local
    process: int


class _Codec(Generic[Core]):
    _defaults: ClassVar[dict[tuple[type, int | str], Any]] = {}
    _lock: ClassVar[threading.RLock] = threading.RLock()

    def __init__(self, device: DeviceName = None, **options: Unpack[CodecOptions]) -> None:
        _checks.known(options, CodecOptions.__optional_keys__)
        self._may_use_cpu = device is None
        self._ordinal = _core.current_ordinal() if device is None else ordinal_of(device)
        self._options = {
            name: _checks.whole(name, value, 0, _checks.UINT32_MAX if name in _SHORT_OPTIONS else _checks.INT64_MAX)
            for name, value in options.items()
        }
        self._running: _Running[Core] | None = self._start()

    def _make(self, backend: int, ordinal: int) -> Core:
        raise NotImplementedError

    def _make_on_gpu(self, ordinal: int) -> Core:
        try:
            return self._make(_CUDA, ordinal)
        except UnavailableError as error:
            if self._may_use_cpu:
                return self._make(_CPU, 0)
            if "spawn" not in str(error):
                error.args = (f"{error}{_fork_hint()}",)
            raise

    def _start(self) -> "_Running[Core]":
        core = self._make(_CPU, 0) if self._ordinal is None else self._make_on_gpu(self._ordinal)
        return _Running(core, core.device(), threading.local(), os.getpid())

    def _here(self) -> "_Running[Core]":
        """A codec that has been unpickled, or inherited through a fork, starts anew."""
        if not self._running or self._running.process != os.getpid():
            with self._lock:
                if not self._running or self._running.process != os.getpid():
                    self._running = self._start()
        return self._running

    def _stream(self) -> _core.Stream:
        """Each thread has its own, so that none waits for another's tensors."""
        running = self._here()
        if not running.gpu:
            raise self._lost_gpu()
        if not hasattr(running.streams, "own"):
            running.streams.own = running.gpu.stream()
        stream: _core.Stream = running.streams.own
        return stream

    def _lost_gpu(self) -> UnavailableError:
        """For a codec that was free to take the CPU, and is now asked for a GPU's memory."""
        return UnavailableError(f"{self!r} found no GPU{_fork_hint()}")

    def _gpu_ordinal(self) -> int | None:
        return self._ordinal if self._here().gpu else None

    @property
    def device(self) -> str:
        """Where the work is done: "cpu" or "cuda:N"."""
        return f"cuda:{self._ordinal}" if self._here().gpu else "cpu"

    def stats(self) -> dict[str, int]:
        """The totals of the C library's j2kcuda_decoder_stats, and all the device memory that is held."""
        running = self._here()
        return running.core.stats() | {"device_bytes": running.gpu.live_bytes() if running.gpu else 0}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_running": None}

    def __repr__(self) -> str:
        return f"<j2kcuda.{type(self).__name__} on {self.device}>"

    @classmethod
    def default(cls, device: DeviceName = None) -> Self:
        """The one that calls use unless they are given another."""
        ordinal = _core.current_ordinal() if device is None else ordinal_of(device)
        key = (cls, "cpu" if ordinal is None else f"any:{ordinal}" if device is None else ordinal)
        if key not in cls._defaults:
            with cls._lock:
                if key not in cls._defaults:
                    cls._defaults[key] = cls._make_default(ordinal, device is None)
        codec: Self = cls._defaults[key]
        return codec

    @classmethod
    def _make_default(cls, ordinal: int | None, may_use_cpu: bool) -> Self:
        if not may_use_cpu:
            return cls("cpu" if ordinal is None else ordinal)
        try:
            return cls.default(ordinal)
        except UnavailableError:
            return cls.default("cpu")

    @classmethod
    def _choose(cls, given: Self | None, device: DeviceName) -> Self:
        """The codec for work whose pixels are on `device`, or if that is None on the host."""
        if given is None:
            return cls.default(device)
        if not isinstance(given, cls):
            raise ArgumentError(f"{given!r} is not a j2kcuda.{cls.__name__}")
        ordinal = None if device is None else ordinal_of(device)
        if ordinal is not None and given._gpu_ordinal() != ordinal:
            if given._may_use_cpu and given._gpu_ordinal() is None:
                raise given._lost_gpu()
            raise ArgumentError(f"the pixels are for cuda:{ordinal}, and {given!r} cannot reach them")
        return given


class Decoder(_Codec[_core.Decoder]):
    """A decoder with limits, bounds or threads of your own, for the keyword `decoder`.

    Without `device` it works on the current GPU, or on the CPU if none is to be had. Any threads may share it.
    """

    def _make(self, backend: int, ordinal: int) -> _core.Decoder:
        return _core.Decoder(backend, ordinal, **self._options)

    def _max_samples(self) -> int:
        return self._options.get("max_samples") or _DEFAULT_MAX_SAMPLES

    def empty_cache(self) -> None:
        """Frees the GPU memory of results and resident images that are no longer in use."""
        running = self._here()
        running.core.make_resident([])
        if running.gpu:
            running.gpu.trim()


class Encoder(_Codec[_core.Encoder]):
    """The same for the keyword `encoder`."""

    def _make(self, backend: int, ordinal: int) -> _core.Encoder:
        return _core.Encoder(backend, ordinal, **self._options)


def _forget_parent() -> None:
    _Codec._defaults = {}
    _Codec._lock = threading.RLock()


os.register_at_fork(after_in_child=_forget_parent)


@dataclass(frozen=True)
class Gpu:
    ordinal: int
    name: str
    memory_bytes: int
    compute_major: int
    compute_minor: int
    multiprocessors: int
    driver_version: int  # the newest CUDA release that it supports: 1000 * major + 10 * minor


def devices() -> list[Gpu]:
    """The GPUs that this process can see."""
    return [Gpu(**facts) for facts in _core.devices()]
