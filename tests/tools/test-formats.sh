#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Each output format holds the picture that the fixture was encoded from.
# shellcheck disable=SC2016 # awk programs
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

# pgx FIXTURE COMPONENT HEADER OD-TYPE
pgx() {
    decode "$data/$1" -o out.pgx
    expect_equal "$(head -n 1 "out_$2.pgx")" "$3"
    tail -n +2 "out_$2.pgx" | samples "$4" big | has_samples source_samples "$1" "$2"
}

# raw FIXTURE OPTIONS OD-TYPE COMMAND...
raw() {
    # shellcheck disable=SC2086 # several options
    decode $2 "$data/$1" --format raw -o - | samples "$3" | has_samples "${@:4}"
}

planes() {
    for component in 0 1 2; do
        source_samples "$1" $component
    done
}

# refuses FIXTURE OUTPUT MESSAGE
refuses() {
    exits 1 decode "$data/$1" -o "$2"
    said "$3"
    expect_files
}

# Each of these makes in.jp2 and then runs a command.
with_profile() {
    hex 020000 "$profile" | box colr | wrap ht-rgb.j2c 67 45 3 >in.jp2
    "$@"
}

# with_opacity TYPE COMMAND...
with_opacity() {
    {
        colour_box 16
        hex 0004 000000000001 000100000002 000200000003 0003 "$1" 0000 | box cdef
    } | wrap classic-rgba.j2c 33 21 4 >in.jp2
    "${@:2}"
}

with_palette() {
    {
        colour_box 16
        palette 070707 '{ printf "%02x%02x07", $1, 255 - $1 }'
    } | wrap ht-tiny.j2c 24 16 1 >in.jp2
    "$@"
}

palette_in_pgx() {
    decode in.jp2 -o plain.pgx
    decode in.jp2 --rgb -o shown.pgx
    expect_files in.jp2 plain_0.pgx shown_0.pgx shown_1.pgx shown_2.pgx
    tail -n +2 plain_0.pgx | samples u1 | has_samples source_samples ht-tiny.j2c
    tail -n +2 shown_1.pgx | samples u1 | has_samples mapped '{ print 255 - $1 }' source_samples ht-tiny.j2c
}

tap_case "PGX of 8 bits" pgx ht-rgb.j2c 2 "PG ML + 8 67 45" u1
tap_case "PGX of signed 12 bits" pgx ht-signed-12bit.j2c 0 "PG ML - 12 41 27" d2
tap_case "PGX of signed 24 bits" pgx ht-signed-24bit.j2c 0 "PG ML - 24 33 25" d4
tap_case "PGX of a subsampled component" pgx ht-420.j2c 2 "PG ML + 8 24 17" u1
tap_case "PGX of a shallow component beside a deep one" pgx ht-two-depths.j2c 1 "PG ML + 4 31 23" u1
tap_case "PGX has a palette's colours only with --rgb" with_palette palette_in_pgx

tap_case "raw is interleaved" raw ht-rgb-16bit.j2c "" u2 source_samples ht-rgb-16bit.j2c
tap_case "raw is planar on request" raw ht-rgb.j2c --planar u1 planes ht-rgb.j2c
tap_case "raw is planar when subsampled" raw ht-420.j2c "" u1 planes ht-420.j2c
tap_case "raw in another type" raw ht-signed-8bit.j2c "--type f32" f4 source_samples ht-signed-8bit.j2c
tap_case "raw of one channel" raw ht-rgb.j2c "--channels 1" u1 source_samples ht-rgb.j2c 1
tap_case "raw with the sign overruled" raw ht-12bit.j2c --signed d2 \
    mapped '{ print $1 < 2048 ? $1 : $1 - 4096 }' source_samples ht-12bit.j2c

tap_case "PPM" pnm "$data/ht-rgb.j2c" "P6,67 45,255" u1 source_samples ht-rgb.j2c
tap_case "PGM keeps 12-bit values" pnm "$data/ht-12bit.j2c" "P5,41 37,4095" u2 source_samples ht-12bit.j2c
tap_case "PGM lifts signed values" pnm "$data/ht-signed-12bit.j2c" "P5,41 27,4095" u2 \
    mapped '{ print $1 + 2048 }' source_samples ht-signed-12bit.j2c
tap_case "PPM stretches shallow channels" pnm "$data/ht-two-depths.j2c" "P6,31 23,4095" u2 \
    mapped '{ print NR % 3 == 1 ? $1 : $1 * 273 }' source_samples ht-two-depths.j2c
tap_case "PPM applies a palette" with_palette pnm in.jp2 "P6,24 16,255" u1 \
    mapped '{ print $1; print 255 - $1; print 7 }' source_samples ht-tiny.j2c
tap_case "PAM for four channels" pnm "$data/classic-rgba.j2c" \
    "P7,WIDTH 33,HEIGHT 21,DEPTH 4,MAXVAL 255,TUPLTYPE RGB_ALPHA,ENDHDR" u1 source_samples classic-rgba.j2c
tap_case "PNM refuses 20 bits" refuses ht-20bit.j2c out.pgm "PNM cannot hold 20-bit"
tap_case "PNM refuses floats" refuses ht-float-bits.j2c out.pgm "PNM cannot hold floating-point"

if built_with PNG; then
    tap_case "PNG of RGB" png "$data/ht-rgb.j2c" "67x45 channels=3 bits=8 significant=8" source_samples ht-rgb.j2c
    tap_case "PNG stretches 1 bit" png "$data/ht-1bit.j2c" "53x31 channels=1 bits=8 significant=1" \
        mapped '{ print $1 * 255 }' source_samples ht-1bit.j2c
    tap_case "PNG lifts and stretches signed 12 bits" png "$data/ht-signed-12bit.j2c" \
        "41x27 channels=1 bits=16 significant=12" \
        mapped '{ print int(($1 + 2048) * 65535 / 4095 + 0.5) }' source_samples ht-signed-12bit.j2c
    tap_case "PNG has the ICC profile" with_profile png in.jp2 \
        "67x45 channels=3 bits=8 significant=8 profile=$profile" source_samples ht-rgb.j2c
    tap_case "PNG undoes premultiplied opacity" with_opacity 0002 png in.jp2 "33x21 channels=4 bits=8 significant=8" \
        mapped '{ v[NR % 4] = $1 } NR % 4 == 0 {
            for (c = 1; c <= 3; c++) { s = $1 ? int(v[c] * 255 / $1 + 0.5) : v[c]; print (s > 255 ? 255 : s) }
            print }' source_samples classic-rgba.j2c
    tap_case "PNG refuses 300 channels" refuses classic-300-components.j2c out.png "PNG cannot hold these 300"
else
    tap_case "a build without libpng says so" exits 2 decode "$data/ht-rgb.j2c" -o out.png
fi

if built_with TIFF; then
    tap_case "TIFF keeps 12-bit values" tiff "$data/ht-12bit.j2c" \
        "41x37 channels=1 bits=16 format=1 photometric=1 max=4095" u2 source_samples ht-12bit.j2c
    tap_case "TIFF keeps signed 24-bit values" tiff "$data/ht-signed-24bit.j2c" \
        "33x25 channels=1 bits=32 format=2 photometric=1" d4 source_samples ht-signed-24bit.j2c
    tap_case "TIFF of half floats" tiff "$data/ht-float-bits.j2c" \
        "33x25 channels=1 bits=16 format=3 photometric=1" d2 source_samples ht-float-bits.j2c
    tap_case "TIFF of 300 channels" tiff "$data/classic-300-components.j2c" \
        "4x4 channels=300 bits=8 format=1 photometric=2 extra=0" u1 source_samples classic-300-components.j2c
    tap_case "TIFF stretches unlike channels" tiff "$data/ht-two-depths.j2c" \
        "31x23 channels=3 bits=16 format=1 photometric=2" u2 \
        mapped '{ print int($1 * 65535 / (NR % 3 == 1 ? 4095 : 15) + 0.5) }' source_samples ht-two-depths.j2c
    tap_case "TIFF marks opacity" with_opacity 0001 tiff in.jp2 \
        "33x21 channels=4 bits=8 format=1 photometric=2 extra=2" u1 source_samples classic-rgba.j2c
    tap_case "TIFF has the ICC profile" with_profile tiff in.jp2 \
        "67x45 channels=3 bits=8 format=1 photometric=2 profile=$profile" u1 source_samples ht-rgb.j2c
else
    tap_case "a build without libtiff says so" exits 2 decode "$data/ht-rgb.j2c" -o out.tiff
fi
tap_done
