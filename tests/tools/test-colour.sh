#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# CMYK, CIELab, X'Y'Z' and ICC profiles. Expected colours are worked out here, from the standards' formulas.
# shellcheck disable=SC2016 # awk programs
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

# rgb_of CHANNELS AWK-STATEMENTS COMMAND...: the statements get each pixel in v[1] and on, and may use these functions.
rgb_of() {
    "${@:3}" | awk -v channels="$1" '
        function show(linear, greatest) {
            linear = linear < 0 ? 0 : linear > 1 ? 1 : linear
            print int(greatest * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * linear ^ (1 / 2.4) - 0.055) + 0.5)
        }
        function d65(x, y, z, greatest) {
            show(3.24045 * x - 1.53714 * y - 0.49853 * z, greatest)
            show(-0.96927 * x + 1.87601 * y + 0.04156 * z, greatest)
            show(0.05564 * x - 0.20403 * y + 1.05723 * z, greatest)
        }
        function d50(x, y, z) {
            show(3.13386 * x - 1.61687 * y - 0.49061 * z, 255)
            show(-0.97877 * x + 1.91614 * y + 0.03345 * z, 255)
            show(0.07195 * x - 0.22899 * y + 1.40524 * z, 255)
        }
        function cube(t) { return t > 6 / 29 ? t ^ 3 : 108 / 841 * (t - 4 / 29) }
        function lab(l, a, b, is_d65,    f) {
            f = (l + 16) / 116
            if (is_d65) d65(0.95047 * cube(f + a / 500), cube(f), 1.08883 * cube(f - b / 200), 255)
            else d50(0.96422 * cube(f + a / 500), cube(f), 0.82521 * cube(f - b / 200))
        }
        function cinema(sample) { return 52.37 / 48 * (sample / 4095) ^ 2.6 }
        { v[(NR - 1) % channels + 1] = $1 }
        NR % channels == 0 { '"$2"' }'
}

# refuses INPUT MESSAGE
refuses() {
    exits 1 decode "$1" -o out.ppm
    said "$2"
    expect_files "$1"
}

# saying MESSAGE COMMAND...
saying() {
    "${@:2}"
    said "$1"
}

silently() {
    "$@"
    expect_no_match ../messages .
}

# describes FILE TEXT JSON
describes() {
    "$j2kcuda" info "$1" | grep -Fx "  colour model  $2"
    "$j2kcuda" info --json "$1" | grep -F "$3, \"more_codestreams\""
}

# printer_profile TAG: greys of L* = 100 - 10 C - 20 M - 30 Y - 40 K, in a table at the inks' 16 corners.
printer_profile() {
    local ramps=0000ffff0000ffff0000ffff one=00010000 zero=00000000 i
    printf %s 00000140 00000000 02100000 70727472 434d594b 4c616220 "$(printf %024d 0)" 61637370 "$(printf %056d 0)"
    printf %s 0000f6d6 00010000 0000d32d "$(printf %096d 0)" 00000001 "$1" 00000090 000000b0
    printf %s 6d667432 00000000 04030200 $one $zero $zero $zero $one $zero $zero $zero $one 00020002 $ramps 0000ffff
    for i in {0..15}; do
        printf %04x80008000 $((6528 * (10 - (i >> 3) - 2 * (i >> 2 & 1) - 3 * (i >> 1 & 1) - 4 * (i & 1))))
    done
    printf %s $ramps
}
printer=$(printer_profile 41324230)      # A2B0
tableless=$(printer_profile 63707274)    # cprt

# cmyk PROFILE COMMAND...: makes in.jp2, which without a profile has the enumerated space.
cmyk() {
    if [[ $1 ]]; then hex 030000 "$1" | box colr; else colour_box 12; fi | wrap classic-rgba.j2c 33 21 4 >in.jp2
    "${@:2}"
}

ideal='for (c = 1; c <= 3; c++) print int((255 - v[c]) * (255 - v[4]) / 255 + 0.5)'
printed='lab(100 - (10 * v[1] + 20 * v[2] + 30 * v[3] + 40 * v[4]) / 255, 0, 0)'

# shows_cmyk AWK-STATEMENTS
shows_cmyk() {
    pnm in.jp2 "P6,33 21,255" u1 rgb_of 4 "$1" source_samples classic-rgba.j2c
}

five_channels() {
    mapped '{ print $1; print 255 - $1; print 9; print int($1 / 4); print 255 - int($1 / 2) }' \
        source_samples ht-tiny.j2c
}

# cmyk_with_alpha COMMAND...: the file lists opacity first.
cmyk_with_alpha() {
    {
        colour_box 12
        palette 0707070707 '{ printf "%02x%02x%02x09%02x", 255 - int($1 / 2), $1, 255 - $1, $1 / 4 }'
        hex 0005 000000010000 000100000001 000200000002 000300000003 000400000004 | box cdef
    } | wrap ht-tiny.j2c 24 16 1 >in.jp2
    "$@"
}

cmyk_in_pam() {
    decode in.jp2 -o out.pam
    expect_equal "$(sed -n 6p out.pam)" "TUPLTYPE CMYK"
    tail -n +8 out.pam | samples u1 | has_samples source_samples classic-rgba.j2c
}

# lab PARAMETERS COMMAND...
lab() {
    colour_box 14 "$1" | wrap ht-rgb.j2c 67 45 3 >in.jp2
    "${@:2}"
}

default_lab='lab(v[1] * 100 / 255, (v[2] - 128) * 170 / 255, (v[3] - 96) * 200 / 255)'
icc_ranges='00000064 00000000 000000ff 00000080 000000ff 00000080'

# shows_lab AWK-STATEMENTS
shows_lab() {
    within 1 pnm in.jp2 "P6,67 45,255" u1 rgb_of 3 "$1" source_samples ht-rgb.j2c
}

# The components are opacity, b*, L* and a*.
shuffled_lab() {
    { colour_box 14 && hex 0004 000000010000 000100000003 000200000001 000300000002 | box cdef; } |
        wrap classic-rgba.j2c 33 21 4 >in.jp2
    within 1 pnm in.jp2 "P7,WIDTH 33,HEIGHT 21,DEPTH 4,MAXVAL 255,TUPLTYPE RGB_ALPHA,ENDHDR" u1 rgb_of 4 \
        'lab(v[3] * 100 / 255, (v[4] - 128) * 170 / 255, (v[2] - 96) * 200 / 255); print v[1]' \
        source_samples classic-rgba.j2c
}

# cinema COMMAND...: in.j2c claims the 2K profile and 12 bits, which moves the samples to the middle of that range.
cinema() {
    edited ht-rgb.j2c 42 0b0101 0b0101 0b0101 >../deep.j2c
    data=.. edited deep.j2c 6 4003 >in.j2c
    "$@"
}

cinema_samples() {
    mapped '{ print $1 + 1920 }' source_samples ht-rgb.j2c
}

# The profile is Little CMS's work, so only its header is known: a display's, from RGB to XYZ.
cinema_in_tiff() {
    exits 0 decode in.j2c -o out.tiff
    "$J2KCUDA_TEST_BUILDDIR/tests/tools/print-tiff" out.tiff >printed
    tail -n +2 printed | samples u2 | has_samples cinema_samples
    head -n 1 printed >header
    expect_match header ' photometric=2 max=4095 white=0.3333,0.3333 primaries=1,0,0,1,0,0'
    if built_with LCMS; then
        expect_match header ' profile=.{24}6d6e74725247422058595a20'
    else
        said "warning: this build has no Little CMS"
    fi
}

# profiled PROFILE COMMAND...
profiled() {
    hex 020000 "$1" | box colr | wrap ht-rgb.j2c 67 45 3 >in.jp2
    "${@:2}"
}

# png_has PROFILE
png_has() {
    png in.jp2 "67x45 channels=3 bits=8 significant=8${1:+ profile=$1}" source_samples ht-rgb.j2c
}

rgb_profile_on_grey() {
    hex 020000 "$profile" | box colr | wrap ht-tiny.j2c 24 16 1 >in.jp2
    saying "warning: the ICC profile does not suit the channels" "$@" source_samples ht-tiny.j2c
}

tap_case "CMYK without a profile" cmyk '' silently shows_cmyk "$ideal"
tap_case "CMYK with opacity" cmyk_with_alpha \
    pnm in.jp2 "P7,WIDTH 24,HEIGHT 16,DEPTH 4,MAXVAL 255,TUPLTYPE RGB_ALPHA,ENDHDR" u1 \
    rgb_of 5 "$ideal; print v[5]" five_channels
tap_case "CMYK with a damaged profile" cmyk "${printer:0:400}" saying "profile is damaged" shows_cmyk "$ideal"
tap_case "PAM keeps plain CMYK" cmyk '' cmyk_in_pam
tap_case "info knows CMYK by its profile" cmyk "$printer" describes in.jp2 CMYK '"colour_model": "CMYK"'
tap_case "info has CIELab's parameters" lab "$icc_ranges 43541964" describes in.jp2 \
    'CIELab under 6500 K, L* range 100 offset 0, a* range 255 offset 128, b* range 255 offset 128' \
    '"CIELab", "lab_ranges": [100, 255, 255], "lab_offsets": [0, 128, 128], "lab_illuminant": "6500 K"'
tap_case "info knows cinema frames" cinema describes in.j2c "X'Y'Z'" "\"colour_model\": \"X'Y'Z'\""
tap_case "cinema frames" cinema within 1 pnm in.j2c "P6,67 45,4095" u2 \
    rgb_of 3 'd65(cinema(v[1]), cinema(v[2]), cinema(v[3]), 4095)' cinema_samples
tap_case "--channels converts nothing" cinema with_options "--channels 0,1,2" \
    pnm in.j2c "P6,67 45,4095" u2 cinema_samples
tap_case "PNM says that it drops a profile" profiled "$profile" saying "warning: PNM cannot carry the ICC profile" \
    pnm in.jp2 "P6,67 45,255" u1 source_samples ht-rgb.j2c

if built_with LCMS; then
    tap_case "CMYK by its profile" cmyk "$printer" silently within 2 shows_cmyk "$printed"
    tap_case "CMYK whose profile has no table" cmyk "$tableless" saying "warning: the ICC profile does not tell" \
        shows_cmyk "$ideal"
    tap_case "CIELab with the default parameters" lab '' silently shows_lab "$default_lab"
    tap_case "CIELab with its own" lab '0000005a 00000005 00000064 00000070 00000096 00000090 00443530' \
        shows_lab 'lab((v[1] - 5) * 90 / 255, (v[2] - 112) * 100 / 255, (v[3] - 144) * 150 / 255)'
    tap_case "CIELab under D65" lab "$icc_ranges 00443635" shows_lab 'lab(v[1] * 100 / 255, v[2] - 128, v[3] - 128, 1)'
    tap_case "CIELab under an unknown light" lab "$icc_ranges 01020304" saying "illuminant 0x01020304 is unknown" \
        shows_lab 'lab(v[1] * 100 / 255, v[2] - 128, v[3] - 128)'
    tap_case "CIELab in another order, with opacity" shuffled_lab
else
    tap_case "a build without Little CMS refuses CMYK with a profile" cmyk "$printer" refuses in.jp2 \
        "cannot show CMYK with an ICC profile: it was configured without Little CMS"
    tap_case "a build without Little CMS refuses CIELab" lab '' refuses in.jp2 "cannot show CIELab"
fi

if built_with PNG; then
    ! built_with LCMS || tap_case "PNG of CMYK has neither opacity nor the inks' profile" cmyk "$printer" within 2 \
        png in.jp2 "33x21 channels=3 bits=8 significant=8" rgb_of 4 "$printed" source_samples classic-rgba.j2c
    bare=00000084${profile:8:256}
    tap_case "PNG has a profile without the bytes after it" profiled "${bare}00000000" silently png_has "$bare"
    tap_case "PNG drops a profile that is cut short" profiled "${profile:0:300}" saying "is damaged" png_has ''
    tap_case "PNG drops a few bytes that are no profile" profiled 0102030405 saying "is damaged" png_has ''
    tap_case "PNG drops a profile whose tags lie outside it" profiled "${profile:0:256}00000002${profile:264}" \
        saying "is damaged" png_has ''
    tap_case "PNG drops a version 4 profile of odd length" profiled "000000c50000000004${profile:18}00" \
        saying "length is not valid in PNG" png_has ''
    tap_case "PNG drops a CMYK profile on RGB" profiled "$printer" saying "does not suit" png_has ''
    tap_case "PNG drops an RGB profile on grey" rgb_profile_on_grey png in.jp2 "24x16 channels=1 bits=8 significant=8"
fi

if built_with TIFF; then
    tap_case "TIFF of CMYK that only its profile tells of" cmyk "$printer" tiff in.jp2 \
        "33x21 channels=4 bits=8 format=1 photometric=5 profile=$printer" u1 source_samples classic-rgba.j2c
    tap_case "TIFF of CMYK with opacity" cmyk_with_alpha tiff in.jp2 \
        "24x16 channels=5 bits=8 format=1 photometric=5 extra=2" u1 five_channels
    tap_case "TIFF of CIELab gives the ends of its axes" lab '' tiff in.jp2 \
        "67x45 channels=3 bits=8 format=1 photometric=10 white=0.3457,0.3585 decode=0,100,-85.33,84.67,-75.29,124.7" \
        u1 source_samples ht-rgb.j2c
    tap_case "TIFF of CIELab in the ICC's encoding" lab "$icc_ranges 00443635" tiff in.jp2 \
        "67x45 channels=3 bits=8 format=1 photometric=9 white=0.3127,0.329" u1 source_samples ht-rgb.j2c
    tap_case "TIFF of a cinema frame" cinema cinema_in_tiff
    tap_case "TIFF drops an RGB profile on grey" rgb_profile_on_grey \
        tiff in.jp2 "24x16 channels=1 bits=8 format=1 photometric=1" u1
fi
tap_done
