#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Run by `make installcheck`: builds the runtime's example outside the tree, with only what pkg-config says,
# and runs it on the fake driver.
# Usage: check-installed.sh EXAMPLE FAKE-DRIVER
set -eu -o pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$1" "$folder/example.c"
cd "$folder"

libdir=$($PKG_CONFIG --variable=libdir j2kcuda-runtime)
static=
[[ -e $libdir/libj2kcuda-runtime.so ]] || static=--static
flags=$($PKG_CONFIG $static --cflags --libs j2kcuda-runtime)
# shellcheck disable=SC2086 # lists of flags
$CC example.c $flags -o example
LD_LIBRARY_PATH=$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LD_DEBUG=files LD_DEBUG_OUTPUT=loaded \
    J2KCUDA_DRIVER=$2 ./example

grep -q libfakecuda loaded.*
if grep libj2kcuda-htj2k loaded.* || [[ $flags == *-lj2kcuda-htj2k* ]]; then
    echo "a program that needs only the runtime got libj2kcuda-htj2k" >&2
    exit 1
fi
