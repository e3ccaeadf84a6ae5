#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Channels of 32 bits in each format. Mixed depths come from fixtures whose headers claim them.
# shellcheck disable=SC2016 # awk programs
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

# from FIXTURE COMMAND...: makes in.j2c, and adds a command that prints its samples to the one given.
from() {
    cp "$data/$1" in.j2c
    "${@:2}" source_samples "$1"
}

signed() {
    from ht-signed-32bit.j2c "$@"
}

unsigned() {
    from ht-32bit.j2c "$@"
}

# The samples are the floats' bit patterns, with infinities, NaNs, subnormals and both zeros among them.
floats() {
    from ht-float-rgb.j2c "$@"
}

# pgx HEADER OD-TYPE COMMAND...
pgx() {
    decode in.j2c -o out.pgx
    local file
    for file in out_?.pgx; do
        expect_equal "$(head -n 1 "$file")" "$1"
        tail -n +2 "$file" | samples "$2" big | has_samples "${@:3}" "${file:4:1}"
    done
}

# refused OUTPUT MESSAGE
refused() {
    exits 1 decode in.j2c -o "$1"
    said "$2"
    expect_files in.j2c
}

# centred COMPONENT HALF [ADDEND]: ht-two-depths.j2c's samples without their level shift.
centred() {
    mapped "{ printf \"%.0f\\n\", \$1 - $2 + ${3:-0} }" source_samples ht-two-depths.j2c "$1"
}

mixed_signs() {
    edited ht-two-depths.j2c 42 8b0101 1f0101 9f0101 >in.j2c
    decode in.j2c -o out.pgx
    expect_equal "$(head -qn 1 out_?.pgx | cut -d ' ' -f 3,4 | paste -sd ,)" "- 12,+ 32,- 32"
    tail -n +2 out_0.pgx | samples d2 big | has_samples centred 0 2048
    tail -n +2 out_1.pgx | samples u4 big | has_samples centred 1 8 '2 ^ 31'
    tail -n +2 out_2.pgx | samples d4 big | has_samples centred 2 8
    decode in.j2c --format raw -o - | samples d4 | awk 'NR % 3 == 1' | has_samples centred 0 2048
    rm out_?.pgx
    ! built_with TIFF || refused out.tiff "TIFF cannot mix signed and unsigned 32-bit"
}

signed_beside_shallow() {
    edited ht-two-depths.j2c 42 0b0101 9f0101 030101 >in.j2c
    tiff in.j2c "31x23 channels=3 bits=32 format=2 photometric=2" d4 \
        mapped '{ print NR % 3 == 2 ? $1 - 8 : $1 }' source_samples ht-two-depths.j2c
}

# A half and two floats, each of which is a small multiple of its type's least number.
halves_beside_floats() {
    edited ht-two-depths.j2c 42 8f0101 9f0101 9f0101 >../plain.j2c
    { head -c 51 ../plain.j2c && hex ff76 0006 0000 8f03 ff76 0006 0001 9f03 ff76 0006 0002 9f03; } >in.j2c
    tail -c +52 ../plain.j2c >>in.j2c
    decode in.j2c -o out.tiff
    "$J2KCUDA_TEST_BUILDDIR/tests/tools/print-tiff" out.tiff >printed
    expect_equal "$(head -n 1 printed)" "31x23 channels=3 bits=32 format=3 photometric=2"
    tail -n +2 printed | samples f4 | awk '{ print $1 * 2 ^ (NR % 3 == 1 ? 24 : 149) }' | within 0.45 has_pixels \
        mapped '{ v = $1 - (NR % 3 == 1 ? 2048 : 8); print v < 0 ? v + 1 : v }' source_samples ht-two-depths.j2c
}

tap_case "PGX of signed integers" signed pgx "PG ML - 32 19 13" d4
tap_case "PGX of unsigned integers" unsigned pgx "PG ML + 32 29 13" u4
tap_case "PGX of floats" floats pgx "PG ML - 32 17 13" d4
tap_case "signed channels beside an unsigned one, which no one type holds" mixed_signs
tap_case "PNM refuses integers" unsigned refused out.pgm "PNM cannot hold 32-bit samples; use --stretch"
if built_with PNG; then
    tap_case "PNG refuses integers" signed refused out.png "PNG cannot hold 32-bit samples; use --stretch"
    tap_case "PNG refuses floats" floats refused out.png "PNG cannot hold floating-point samples; use --stretch"
fi
if built_with TIFF; then
    tap_case "TIFF of signed integers" signed tiff in.j2c "19x13 channels=1 bits=32 format=2 photometric=1" d4
    tap_case "TIFF of unsigned integers" unsigned tiff in.j2c "29x13 channels=1 bits=32 format=1 photometric=1" u4
    tap_case "TIFF of floats" floats tiff in.j2c "17x13 channels=3 bits=32 format=3 photometric=2" d4
    tap_case "TIFF keeps signed integers beside shallow channels" signed_beside_shallow
    tap_case "TIFF widens halves beside floats" halves_beside_floats
fi
tap_done
