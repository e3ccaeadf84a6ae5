#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Each library exports what its headers declare, and depends only on what lies below it.
# shellcheck source=tests/support/tap.sh
. "$J2KCUDA_TEST_SRCDIR/tests/support/tap.sh"

declared() {
    cat "$J2KCUDA_TEST_SRCDIR/libj2kcuda-$1"/include/j2kcuda/*.h | grep -v '^#' | tr '\n' ' ' |
        grep -Eo 'J2KCUDA_API [^(;]*\(' | sed -E 's/.*[ *]([a-z0-9_]+)\($/\1/' | sort
}

# exports_match LAYER LIBRARY
exports_match() {
    declared "$1" >headers
    # Absolute symbols are the version nodes themselves.
    nm -D --defined-only --with-symbol-versions "$2" | awk '$2 != "A" { print $3 }' >versioned
    sed -E "s/@@J2KCUDA_${1^^}_[0-9.]+$//; t; s/$/ has no version/" versioned | sort | diff headers -
}

# needs_nothing_above LAYER LIBRARY
needs_nothing_above() {
    local -A above=([driver]='runtime|htj2k' [runtime]=htj2k [htj2k]='png|tiff')
    readelf -d "$2" | grep NEEDED >needed
    expect_no_match needed "libcuda|${above[$1]}"
}

never_prints_or_exits() {
    nm -D --undefined-only "$1" >imports
    expect_match imports ' U '
    expect_no_match imports ' (_?exit|abort|__assert_fail|perror|puts|(__)?v?f?printf(_chk)?|stdout|stderr)(@|$)'
}

# Hidden symbols are still global in an archive. Names with __ are the compiler's.
archive_is_prefixed() {
    nm -g --defined-only "$1" | awk 'NF == 3 { print $3 }' >symbols
    expect_match symbols ^j2kcuda_
    sed -E '/^(j2kcuda_|__)/d' symbols >strays
    expect_no_match strays .
}

for layer in $J2KCUDA_TEST_LAYERS; do
    library=$J2KCUDA_TEST_BUILDDIR/libj2kcuda-$layer/.libs/libj2kcuda-$layer
    if [[ -e $library.a ]]; then
        tap_case "$layer: every symbol of the static library has the prefix" archive_is_prefixed "$library.a"
        [[ -e $library.so ]] || continue
    fi
    tap_case "$layer: the exports are the headers' functions, all versioned" exports_match "$layer" "$library.so"
    tap_case "$layer: needs no libcuda and no higher layer" needs_nothing_above "$layer" "$library.so"
    tap_case "$layer: calls nothing that prints or exits" never_prints_or_exits "$library.so"
done
tap_done
