# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash
# What the tests of the command share.

# shellcheck source=tests/support/samples.sh
. "$J2KCUDA_TEST_SRCDIR/tests/support/samples.sh"

j2kcuda=$J2KCUDA_TEST_BUILDDIR/tools/j2kcuda
export J2KCUDA_DRIVER=$J2KCUDA_TEST_FAKE_DRIVER

decode() {
    "$j2kcuda" decode --device cpu "$@"
}

is_tiny() {
    samples u1 <"$1" | has_samples source_samples ht-tiny.j2c
}

# built_with PNG|TIFF|LCMS
built_with() {
    grep -q "^#define HAVE_$1 " "$J2KCUDA_TEST_BUILDDIR/config.h"
}

# exits STATUS COMMAND...: leaves the command's messages in ../messages.
exits() {
    local status=0
    "${@:2}" 2>../messages || status=$?
    cat ../messages >&2
    expect_equal "$status" "$1"
}

said() {
    expect_match ../messages "$1"
}

# expect_files NAME...: the current folder holds these and nothing else, hidden or not.
expect_files() {
    expect_equal "$(find . -mindepth 1 -printf '%P\n' | sort | paste -sd ' ')" "$*"
}

# mapped AWK-PROGRAM COMMAND...
mapped() {
    "${@:2}" | awk "$1"
}

# hex DIGITS...: those bytes.
hex() {
    printf '%b' "$(tr -d ' ' <<<"$*" | sed 's/../\\x&/g')"
}

# box TYPE: a JP2 box around standard input.
box() {
    local body
    body=$(mktemp -p ..)
    cat >"$body"
    hex "$(printf %08x $(($(wc -c <"$body") + 8)))"
    printf %s "$1"
    cat "$body"
}

# wrap FIXTURE WIDTH HEIGHT COMPONENTS: an 8-bit fixture as a JP2 file, with the header boxes on standard input.
wrap() {
    hex 0d0a870a | box 'jP  '
    printf 'jp2 \0\0\0\0jp2 ' | box ftyp
    { hex "$(printf %08x%08x%04x "$3" "$2" "$4")" 07070000 | box ihdr && cat; } | box jp2h
    box jp2c <"$data/$1"
}
