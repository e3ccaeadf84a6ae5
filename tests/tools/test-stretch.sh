#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# --stretch.
# shellcheck disable=SC2016 # awk programs
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

options=(--stretch)

# stretched CHANNELS COLOURS COMMAND...: the colours' samples on a scale of 0 to 255, and the others as they are.
stretched() {
    "${@:3}" | awk -v channels="$1" -v colours="$2" '
        { v[NR] = $1 }
        (NR - 1) % channels < colours { if (NR == 1 || $1 < low) low = $1; if (NR == 1 || $1 > high) high = $1 }
        END { for (i = 1; i <= NR; i++)
            print (i - 1) % channels < colours ? int((v[i] - low) * 255 / (high - low) + 0.5) : v[i] }'
}

# deepened FIXTURE DEPTH-BYTE COMMAND...: in.j2c has the fixture's values in a small part of a wider range.
deepened() {
    edited "$1" 42 "$2" >in.j2c
    "${@:3}"
}

# with_colours DEPTHS AWK-PROGRAM COMMAND...: in.jp2 is the tiny picture through that palette.
with_colours() {
    { colour_box 16 && palette "$1" "$2"; } | wrap ht-tiny.j2c 24 16 1 >in.jp2
    "${@:3}"
}

tiny_as() {
    mapped "$1" source_samples ht-tiny.j2c
}

halves() {
    mapped '{ m = $1 < 0 ? $1 + 32768 : $1; e = int(m / 1024); f = m % 1024
        if (e == 31) print (f || $1 < 0 ? "low" : "high")
        else printf "%.17g\n", ($1 < 0 ? -1 : 1) * (e ? (1024 + f) * 2 ^ (e - 25) : f * 2 ^ -24) }' \
        source_samples ht-float-bits.j2c >../numbers
    expect_match ../numbers low
    awk 'NR == FNR { if (!/^[lh]/) { if ($1 < low) low = $1; if ($1 > high) high = $1 }; next }
        { print /low/ ? 0 : /high/ ? 255 : int(($1 - low) * 255 / (high - low) + 0.5) }' ../numbers ../numbers
}

# Light grey and a cyan, neither of which reaches 0 or 255 in any channel.
inks() {
    { colour_box 12 && palette 07070707 '{ printf "%s0000%s", $1 < 128 ? "00" : "cc", "33" }'; } |
        wrap ht-tiny.j2c 24 16 1 >in.jp2
    pnm in.jp2 "P6,24 16,255" u1 tiny_as '{ print $1 < 128 ? 255 : 0; print 255; print 255 }'
}

tap_case "unsigned 16 bits" deepened ht-12bit.j2c 0f pnm in.j2c "P5,41 37,255" u1 \
    stretched 1 1 source_samples ht-12bit.j2c
tap_case "signed 16 bits" deepened ht-signed-12bit.j2c 8f pnm in.j2c "P5,41 27,255" u1 \
    stretched 1 1 source_samples ht-signed-12bit.j2c
for depth in '1f unsigned' '9f signed'; do
    tap_case "${depth#* } 32 bits" deepened ht-signed-24bit.j2c "${depth% *}" pnm in.j2c "P5,33 25,255" u1 \
        stretched 1 1 source_samples ht-signed-24bit.j2c
done
tap_case "floats, of which only the finite count" pnm "$data/ht-float-bits.j2c" "P5,33 25,255" u1 halves
tap_case "colours share one range" with_colours 0b0b0b '{ printf "%04x%04x%04x", $1 + 100, $1 * 2 + 50, 300 }' \
    pnm in.jp2 "P6,24 16,255" u1 stretched 3 3 tiny_as '{ print $1 + 100; print $1 * 2 + 50; print 300 }'
tap_case "opacity neither counts nor changes" with_colours 0b07 '{ printf "%04x%02x", $1 + 900, $1 / 2 + 100 }' \
    pnm in.jp2 "P7,WIDTH 24,HEIGHT 16,DEPTH 2,MAXVAL 255,TUPLTYPE GRAYSCALE_ALPHA,ENDHDR" u1 \
    stretched 2 1 tiny_as '{ print $1 + 900; print int($1 / 2 + 100) }'
tap_case "a constant picture keeps its shade" with_colours 0f '{ printf "4040" }' \
    pnm in.jp2 "P5,24 16,255" u1 tiny_as '{ print 64 }'
tap_case "CMYK is stretched as RGB" inks
if built_with PNG; then
    tap_case "PNG" deepened ht-signed-24bit.j2c 9f png in.j2c "33x25 channels=1 bits=8 significant=8" \
        stretched 1 1 source_samples ht-signed-24bit.j2c
fi
if built_with TIFF; then
    tap_case "TIFF, where an unlabelled channel is data" with_colours 0b0b '{ printf "%04x%04x", $1, $1 + 500 }' \
        tiff in.jp2 "24x16 channels=2 bits=8 format=1 photometric=1 extra=0" u1 \
        stretched 2 2 tiny_as '{ print $1; print $1 + 500 }'
fi
tap_done
