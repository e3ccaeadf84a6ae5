# SPDX-License-Identifier: MIT OR Apache-2.0
"""Builds j2kcuda._core, with the three libraries inside it or against installed ones."""

import os
import shlex
import subprocess
import sysconfig
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

from . import kernels, tree

LINKS_INSTALLED = os.environ.get("J2KCUDA_LINK_INSTALLED", "") not in ("", "0")
REQUIREMENTS = [] if LINKS_INSTALLED else kernels.REQUIREMENTS

# Automake's names.
EXTENSION = "python__core_la"
DRIVER, RUNTIME, HTJ2K = (f"libj2kcuda_{layer}_libj2kcuda_{layer}_la" for layer in ("driver", "runtime", "htj2k"))


def _variable(name: str, default: str = "") -> list[str]:
    return shlex.split(os.environ.get(name, default))


def _run(*command: str | Path) -> str:
    words = [str(word) for word in command]
    try:
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise CompileError(f"{shlex.join(words)}\n{error}") from None


def _compiler() -> list[str]:
    return _variable("CC", "cc")


def _is_accepted(flag: str) -> bool:
    trial = [*_compiler(), "-Werror", flag, "-fsyntax-only", "-xc", os.devnull]
    return subprocess.run(trial, capture_output=True).returncode == 0


def _installed(what: str) -> list[str]:
    return shlex.split(_run(*_variable("PKG_CONFIG", "pkg-config"), what, f"j2kcuda-htj2k >= {tree.version()}"))


def _archs() -> list[int]:
    words = _variable("J2KCUDA_CUDA_ARCHS") or tree.setting("J2KCUDA_CUBIN_ARCHS")
    if not all(word.isdecimal() for word in words):
        raise CompileError('J2KCUDA_CUDA_ARCHS takes compute capabilities, such as "80 90"')
    return sorted({int(word) for word in words})


def _configure() -> tree.Makefile:
    _run(*_compiler(), "--version")
    headers = Path(sysconfig.get_path("include"))
    if not (headers / "Python.h").exists():
        raise CompileError(f"there is no Python.h in {headers}: install Python's headers (python3-dev on Debian)")
    values = dict.fromkeys(["STRICT_CFLAGS", "PYTHON_CPPFLAGS"], "")
    for layer in ("driver", "runtime", "htj2k"):
        values[f"{'' if LINKS_INSTALLED else 'installed_'}{layer}_includes"] = ""
        values[f"J2KCUDA_{layer.upper()}_CFLAGS"] = ""
    values["SPEED_CFLAGS"] = " ".join(filter(_is_accepted, tree.setting("J2KCUDA_SPEED_FLAGS")))
    return tree.Makefile(values)


def _compile(folder: Path, source: str | Path, flags: Sequence[str]) -> Path:
    output = folder / (str(source).removeprefix(f"{folder}/").replace("/", "-") + ".o")
    # Python's own flags stay out, so that the code is that of a build by configure.
    _run(*_compiler(), *flags, "-fPIC", "-O2", *_variable("CPPFLAGS"), *_variable("CFLAGS"), "-c", source, "-o", output)
    return output


def _embed(source: Path, symbols: Iterable[tuple[str | Path, str]]) -> Path:
    source.write_text("".join(_run("sh", "kernels/embed.sh", file, name) for file, name in symbols))
    return source


def _compile_libraries(pool: Executor, folder: Path, makefile: tree.Makefile) -> list[Path]:
    modules = pool.map(kernels.compile_for, _archs())
    jobs = [(source, makefile.flags(name)) for name in (DRIVER, RUNTIME, HTJ2K) for source in makefile.sources(name)]
    objects = pool.map(lambda job: _compile(folder, *job), jobs)

    compiled = list(modules)
    for module in compiled:  # kept for CI, which looks for what the kernels must not contain
        (folder / f"module-{module.arch}.ptx").write_bytes(module.ptx.rstrip(b"\0"))
    (folder / "module.image").write_bytes(kernels.fatbin(compiled))
    streams = ((file, f"j2kcuda_check_{Path(file).stem}") for file in makefile.words("self_check_streams"))
    embedded = _embed(folder / "embedded.c", [(folder / "module.image", "j2kcuda_kernel_image"), *streams])
    return [_compile(folder, embedded, makefile.flags(HTJ2K)), *objects]


class BuildExtension(build_ext):
    def build_extension(self, ext: Extension) -> None:
        folder, output = Path(self.build_temp), Path(self.get_ext_fullpath(ext.name))
        folder.mkdir(parents=True, exist_ok=True)
        output.parent.mkdir(parents=True, exist_ok=True)
        makefile = _configure()
        flags = [*makefile.flags(EXTENSION), "-isystem", sysconfig.get_path("include")]
        flags += _installed("--cflags") if LINKS_INSTALLED else []
        libraries = _installed("--libs") if LINKS_INSTALLED else ["-ldl"]

        pool = ThreadPoolExecutor(int(os.environ.get("JOBS") or len(os.sched_getaffinity(0))))
        try:
            own = pool.map(lambda source: _compile(folder, source, flags), makefile.sources(EXTENSION))
            objects = [*([] if LINKS_INSTALLED else _compile_libraries(pool, folder, makefile)), *own]
        finally:
            pool.shutdown(cancel_futures=True)
        link = ["-shared", "-pthread", *makefile.words("python_exports"), *_variable("CFLAGS"), *_variable("LDFLAGS")]
        _run(*_compiler(), *link, *objects, *libraries, "-o", output)
