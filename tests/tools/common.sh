# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash disable=SC2016 # awk programs
# What the tests of the command share.

# shellcheck source=tests/support/samples.sh
. "$J2KCUDA_TEST_SRCDIR/tests/support/samples.sh"

j2kcuda=$J2KCUDA_TEST_BUILDDIR/tools/j2kcuda
# shellcheck disable=SC2034 # for the scripts that include this
pictures=$J2KCUDA_TEST_SRCDIR/tests/tools/pictures
export J2KCUDA_DRIVER=$J2KCUDA_TEST_FAKE_DRIVER

decode() {
    "$j2kcuda" decode --device cpu "$@"
}

encode() {
    "$j2kcuda" encode --device cpu "$@"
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

# misuse MESSAGE ARGUMENT...
misuse() {
    exits 2 "$j2kcuda" "${@:2}"
    said "$1"
    expect_equal "$(ls -A)" ""
}

# has_facts FILE FACT...: each is a key and its value in `info --json`.
has_facts() {
    local fact
    "$j2kcuda" info --json "$1" >../facts
    for fact in "${@:2}"; do
        expect_match ../facts "${fact}[,}]"
    done
}

# layout CODESTREAM: how many segments of three kinds it has.
layout() {
    samples u1 <"$1" | awk '{ byte[NR - 1] = $1 }
        function number(at) { return byte[at] * 256 + byte[at + 1] }
        END {
            for (at = 2; at < NR - 2; at = code == 147 ? end : at + 2 + number(at + 2)) {
                count[code = byte[at + 1]]++
                if (code == 144)
                    end = at + number(at + 6) * 65536 + number(at + 8)
            }
            printf "TLM %d, PLT %d, SOT %d\n", count[85], count[88], count[144]
        }'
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

# colour_box CODE [DIGITS...]: that enumerated colour space, and its parameters.
colour_box() {
    hex 010000 "$(printf %08x "$1")" "${@:2}" | box colr
}

# edited FIXTURE OFFSET DIGITS...: the fixture with these bytes in place of its own.
edited() {
    local digits="${*:3}"
    digits=${digits// /}
    head -c "$2" "$data/$1"
    hex "$digits"
    tail -c +$(($2 + ${#digits} / 2 + 1)) "$data/$1"
}

# 16 x 16 pixels with no data, whose main header has three levels and whose tile has one.
tile_of_fewer_levels() {
    hex ff4f ff51 0029 0000 00000010 00000010 00000000 00000000 00000010 00000010 00000000 00000000 0001 070101
    hex ff52 000c 00 00 0001 00 03 04 04 00 01 ff5c 000d 20 40404040404040404040
    hex ff90 000a 0000 0000001e 00 01 ff52 000c 00 00 0001 00 01 04 04 00 01 ff93 00 00 ffd9
}

# palette DEPTHS AWK-PROGRAM: boxes that map 8-bit samples to columns. DEPTHS has their bytes in hex, and the program
# prints the digits of the entry for $1.
palette() {
    local columns=$((${#1} / 2))
    hex 0100 "$(printf %02x $columns)" "$1" "$(seq 0 255 | awk "$2")" | box pclr
    hex "$(printf 000001%02x $(seq 0 $((columns - 1))))" | box cmap
}

# A header with no tags, which is all that libpng checks, and bytes that do not compress.
profile=000000c400000000020000006d6e74725247422058595a20$(printf %024d 0)61637370$(printf %056d 0)
profile+=0000f6d6000100000000d32d$(printf %0104d 0)$(printf %02x $(seq 101 164))

# What the three functions below add to the command, and by how much a sample may differ.
options=()
tolerance=0

# with_options OPTIONS COMMAND...
with_options() {
    read -ra options <<<"$1"
    "${@:2}"
}

# within TOLERANCE COMMAND...
within() {
    tolerance=$1
    "${@:2}"
}

decode_input() {
    exits 0 decode "${options[@]}" "$@"
}

# has_pixels COMMAND...: like has_samples, within the tolerance.
has_pixels() {
    "$@" >../expected
    test -s ../expected
    paste - ../expected | awk -v tolerance="$tolerance" 'NF != 2 || $1 - $2 > tolerance || $2 - $1 > tolerance {
        print "sample " NR ", got and expected: " $0; exit 1 }'
}

# pnm INPUT HEADER OD-TYPE COMMAND...: the header's lines are joined by commas.
pnm() {
    decode_input "$1" -o out.pnm
    expect_equal "$(head -c $((${#2} + 1)) out.pnm | paste -sd ,)" "$2"
    tail -c +$((${#2} + 2)) out.pnm | samples "$3" big | has_pixels "${@:4}"
}

# png INPUT DESCRIPTION COMMAND...
png() {
    decode_input "$1" -o out.png
    "$J2KCUDA_TEST_BUILDDIR/tests/tools/print-png" <out.png >printed
    expect_equal "$(head -n 1 printed)" "$2"
    tail -n +2 printed | has_pixels "${@:3}"
}

# tiff INPUT DESCRIPTION OD-TYPE COMMAND...
tiff() {
    decode_input "$1" -o out.tiff
    "$J2KCUDA_TEST_BUILDDIR/tests/tools/print-tiff" out.tiff >printed
    expect_equal "$(head -n 1 printed)" "$2"
    tail -n +2 printed | samples "$3" | has_pixels "${@:4}"
}
