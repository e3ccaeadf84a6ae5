#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Run by `make abi-check`: compares this build's libraries with those of a commit. Additions pass.
# Usage: abi-check.sh SOURCE-FOLDER COMMIT LAYER...
set -eu -o pipefail

source=$1 commit=$2
shift 2
library() {
    echo "libj2kcuda-$1/.libs/libj2kcuda-$1.so"
}

for layer; do
    if [[ $(readelf -S "$(library "$layer")") != *.debug_info* ]]; then
        echo "abi-check needs shared libraries built with -g: without it, changed types go unseen" >&2
        exit 1
    fi
done

base=$(mktemp -d)
trap 'rm -rf "$base"' EXIT
git -C "$source" archive "$commit" | tar -xC "$base"
echo "Building $commit"
(
    cd "$base"
    autoreconf -fi && ./configure --quiet --disable-tools CC="$CC" CFLAGS="-g -O0" CUDA_ARCHS=75 && make -s
) >"$base/log" 2>&1 || { cat "$base/log" >&2 && exit 1; }

status=0
for layer; do
    include=libj2kcuda-$layer/include/j2kcuda
    if abidiff --no-added-syms --headers-dir1 "$base/$include" --headers-dir2 "$source/$include" \
        "$base/$(library "$layer")" "$(library "$layer")"; then
        echo "libj2kcuda-$layer is compatible with $commit"
    else
        echo "libj2kcuda-$layer differs from $commit" >&2
        status=1
    fi
done
exit $status
