#!/bin/sh
# SPDX-License-Identifier: MIT OR Apache-2.0
# Usage: python/check.sh BUILD-FOLDER [PYTEST-ARGUMENT]...
# Runs the Python tests on the libraries of a configured build: with the machine's own driver or none, and on the fake
# driver. PYTHON names the interpreter. The status is 77 if there is no such Python, or the packages cannot be had.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "${1:?the build folder is missing}" && pwd)
shift
venv=$build/venv
cd "$root"

unavailable() {
    echo "The Python tests were not run: $1" >&2
    exit 77
}

is_suitable() {
    "$1" -c 'import ensurepip, os, sys, sysconfig
sys.exit(sys.version_info < (3, 11) or not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' 2>/dev/null
}

find_python() {
    for python in ${PYTHON:-python3 $(seq -f python3.%g 11 20)}; do
        is_suitable "$python" && return
    done
    unavailable "they need Python 3.11 or later, with venv and its headers (on Debian, python3-venv and python3-dev)."
}

# Installing the package itself would compile the libraries again.
print_requirements() {
    "$python" -c 'import tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
for group in project["dependencies"], *project["optional-dependencies"].values():
    print(*(line for line in group if not line.startswith("j2kcuda")), sep="\n")'
}

make_environment() {
    wanted="# $("$python" -VV)
$(print_requirements)"
    if [ "$wanted" = "$(cat "$venv/installed.txt" 2>/dev/null)" ] && "$venv/bin/python" -c ''; then
        return
    fi
    echo "Installing the Python tests' packages into $venv"
    "$python" -m venv --clear "$venv" || unavailable "$python could not make a virtual environment."
    echo "$wanted" >"$venv/wanted.txt"
    "$venv/bin/python" -m pip install --disable-pip-version-check --no-compile --retries 1 \
        --requirement "$venv/wanted.txt" >"$venv/pip.log" 2>&1 ||
        unavailable "pip could not install their packages; its output is in $venv/pip.log."
    mv "$venv/wanted.txt" "$venv/installed.txt"
}

# run_tests NAME PYTEST-ARGUMENT...: leaves NAME.log and NAME.xml in the build's python/.
run_tests() {
    report=$build/python/$1
    shift
    PYTHONPATH=$build/python/staged "$venv/bin/python" -m pytest -q -p no:cacheprovider --junit-xml "$report.xml" \
        --basetemp "$report.tmp" "$@" >"$report.log" 2>&1
}

rm -f "$build"/python/*.xml
if "$build/libtool" --features | grep -q '^disable shared'; then
    unavailable "they need the shared libraries, and this build has none."
fi
find_python
make_environment
fake_driver=tests/fakecuda/.libs/libfakecuda.so
make -s -C "$build" -j"${JOBS:-$(getconf _NPROCESSORS_ONLN)}" PYTHON="$venv/bin/python" python-package "$fake_driver"

status=0
(
    export J2KCUDA_DRIVER="$build/$fake_driver" J2KCUDA_REQUIRE_GPU=1
    run_tests fake "$@"
) &
run_tests own "$@" || status=1
wait $! || status=1
echo "Python, on the CPU and any GPU of this machine:"
cat "$build/python/own.log"
echo "Python, on the fake driver:"
cat "$build/python/fake.log"
exit $status
