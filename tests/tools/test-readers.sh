#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# `encode` reads each kind of input, and names what it cannot keep.
# shellcheck disable=SC2016,SC2119 # awk programs; expect_files with no names expects none
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

# described FILE...: for each, its colour space and its channels, as make-pictures.py lists them.
described() {
    "$j2kcuda" info --json "$@" | sed -E 's/.*"colour_space": "([^"]*)".*"components": \[(.*)\]\}/\1 \2/
        s/\{[^{]*"depth": ([0-9]+), "signed": (true|false), "float": (true|false),[^{]*"role": "([^"]*)"[^{]*\}/<\2>\1[\3]\4;/g
        s/<true>/-/g; s/\[true\]/f/g; s/premultiplied[a-z ]*;/p/g; s/opacity;/a/g; s/<false>|\[false\]//g
        s/(colour|unspecified);//g; s/, /,/g'
}

# listed_pictures EXTENSION: all in one batch.
listed_pictures() {
    local name warning files
    grep "^[^ ]*\.$1 " "$pictures/expected.txt" >list
    mapfile -t files < <(cut -d ' ' -f 1 list)
    exits 0 encode --out-dir . --format jph "${files[@]/#/$pictures/}"
    while read -r name _ _ _ warning; do
        [[ -z $warning ]] || said "/$name: warning: .*$warning"
    done <list
    expect_equal "$(wc -l <../messages)" "$(awk 'NF > 4' list | wc -l)"
    files=("${files[@]/%$1/jph}")
    expect_equal "$(described "${files[@]}")" "$(cut -d ' ' -f 3,4 list)"
    decode --out-dir . --format raw "${files[@]}"
    awk '{ sub(/...$/, "raw", $1); print $2 "  " $1 }' list | md5sum --check --quiet
}

carries_profile() {
    encode "$1" -o out.jph
    od -An -v -t x1 out.jph | tr -d ' \n' | grep -q "636f6c720[23]....$profile"
    exits 0 encode "$1" -o out.j2c
    said "a bare codestream does not carry the file's ICC profile"
}

is_ramp() {
    encode "$pictures/$1" -o out.j2c
    within "$2" pnm out.j2c "P6,19 17,255" u1 eval 'tail -c 969 "$pictures/ramp.ppm" | samples u1'
}

# refuses FILE MESSAGE [OPTION]...
refuses() {
    exits 1 encode "${@:3}" "$1" -o out.jph
    said "$2"
    expect_files
}

# refuses_text PRINTF-TEXT MESSAGE [OPTION]...
refuses_text() {
    printf '%b' "$1" >../in
    refuses ../in "${@:2}"
}

# refuses_edited PICTURE OFFSET DIGITS MESSAGE
refuses_edited() {
    data=$pictures edited "$1" "$2" "$3" >../in
    refuses ../in "$4"
}

refuses_cut() {
    head -c "$2" "$pictures/$1" >../in
    refuses ../in truncated
}

# reads PRINTF-TEXT DESCRIPTION OD-TYPE SAMPLES [WARNING]
reads() {
    printf '%b' "$1" >in
    exits 0 encode "${options[@]}" in -o out.jph
    if (($# > 4)); then said "warning: .*$5"; else expect_no_match ../messages .; fi
    expect_equal "$(described out.jph)" "$2"
    expect_equal "$(decode out.jph --format raw -o - | samples "$3" | paste -sd ' ')" "$4"
}

# round_trip FIXTURE FORMAT: what `decode` writes encodes to the fixture's own components.
round_trip() {
    decode "$data/$1" -o "middle.$2"
    encode "${options[@]}" middle* -o out.j2c
    is_like out.j2c "$data/$1"
}

# is_like FILE ORIGINAL: in components and samples.
is_like() {
    expect_equal "$("$j2kcuda" info "$1" | grep '^  component [0-9]')" "$("$j2kcuda" info "$2" | grep '^  component [0-9]')"
    cmp <(decode "$1" --format raw -o -) <(decode "$2" --format raw -o -)
    cmp <(decode "$1" --upsample --format raw -o -) <(decode "$2" --upsample --format raw -o -)
}

from_jpeg_2000() {
    exits 0 encode "$data/$1" -o out.j2c
    # The classic fixtures have a comment of their own, and the others only OpenJPH's name.
    if [[ $1 == classic* ]]; then said "the file's text$"; else expect_no_match ../messages .; fi
    is_like out.j2c "$data/$1"
}

# The first pixel of such a picture has no chroma of its own.
odd_origin() {
    printf 'abcdefghijklmnopqrstuvwx' >in.raw
    encode --raw 4,4,3 --chroma 2 --levels 0 in.raw -o even.j2c
    data=. edited even.j2c 8 00000105 00000005 00000101 00000001 00000105 00000005 >odd.j2c
    box jp2c <odd.j2c | cat <(colour_box 18 | wrap ht-tiny.j2c 4 4 3 | head -c 77) - >odd.jp2
    encode odd.jp2 -o out.jph
    is_like out.jph odd.j2c
    expect_equal "$(described out.jph)" "sYCC 8,8,8"
}

keeps_roles() {
    {
        colour_box 16
        hex 0004 000000000003 000100000002 000200000001 000300020000 | box cdef
    } | wrap classic-rgba.j2c 33 21 4 >in.jp2
    encode in.jp2 -o out.jph
    expect_equal "$(described out.jph)" "sRGB 8,8,8,8p"
    decode out.jph --rgb --format raw -o - | samples u1 |
        has_samples mapped '{ v[NR % 4] = $1 } NR % 4 == 0 { print v[3]; print v[2]; print v[1]; print }' \
            source_samples classic-rgba.j2c
    exits 0 encode in.jp2 -o out.j2c
    said "bare codestream does not carry the file's order of colours or .*opacity"
}

applies_palette() {
    { colour_box 16 && palette 070707 '{ printf "%02x%02x07", $1, 255 - $1 }'; } | wrap ht-tiny.j2c 24 16 1 >in.jp2
    encode in.jp2 -o out.j2c
    pnm out.j2c "P6,24 16,255" u1 mapped '{ print $1; print 255 - $1; print 7 }' source_samples ht-tiny.j2c
}

profile_of_jp2() {
    hex 020000 "$profile" | box colr | wrap ht-rgb.j2c 67 45 3 >in.jp2
    carries_profile in.jp2
}

names_boxes() {
    {
        { colour_box 14 && hex 00010001000100010404 | box resc | box 'res '; } | wrap ht-rgb.j2c 67 45 3
        printf '<a/>' | box 'xml '
        hex b14bf8bd083d4b43a5ae8cd7d5a6ce03 | box uuid
        box jp2c <"$data/ht-tiny.j2c"
    } >in.jp2
    exits 0 encode in.jp2 -o out.jph
    said "further codestreams, colour space, georeferencing, resolution, XML boxes"
}

cut_jpeg_2000() {
    head -c 600 "$data/ht-rgb.j2c" >../in
    refuses ../in "truncated|ends"
}

# The COD segment promises segmentation symbols that the blocks lack.
failed_checks() {
    edited classic-grey.j2c 57 20 >../in
    exits 1 encode --strict ../in -o out.j2c
    said "in: .*segmentation"
    expect_files
    exits 0 encode ../in -o out.j2c
    said "in: warning: .*segmentation.*--strict"
    is_like out.j2c ../in
}

# A file of 1 MiB or more is not read whole.
large_file() {
    { printf 'P5 1024 1024 255\n' && head -c 1048000 /dev/zero && head -c 576 "$data/ht-rgb.j2c"; } >in.pgm
    encode in.pgm -o out.j2c
    decode out.j2c --format raw -o - | cmp - <(tail -c 1048576 in.pgm)
}

# png_chunk TYPE DIGITS: gzip ends with the same checksum, in the other byte order.
png_chunk() {
    { printf %s "$1" && hex "$2"; } >../chunk
    hex "$(printf %08x $((${#2} / 2)))"
    cat ../chunk
    hex "$(gzip <../chunk | tail -c 8 | od -An -N 4 -t x4 --endian=little)"
}

# refuses_png SIZE-DIGITS DATA-DIGITS MESSAGE
refuses_png() {
    { hex 89504e470d0a1a0a && png_chunk IHDR "${1}0800000000" && png_chunk IDAT "$2" && png_chunk IEND ''; } >../in
    refuses ../in "$3"
}

tap_case "PBM as text" reads 'P1\n# c\n3 2\n10 0\n011' "grey 1" u1 "0 1 1 1 0 0"
tap_case "PGM as text" reads 'P2#c\n2#c\n1 4095 4095\n#c\n 7\n' "grey 12" u2 "4095 7"
tap_case "PPM as text" reads 'P3 1 1 255 1 2 255' "sRGB 8,8,8" u1 "1 2 255"
tap_case "PBM" reads 'P4\n9 2\n\xa0\xff\x01\x00' "grey 1" u1 "0 1 0 1 1 1 1 1 0 1 1 1 1 1 1 1 0 1"
tap_case "PGM whose samples are white space" reads 'P5 3 1 255\n\n #' "grey 8" u1 "10 32 35"
tap_case "PGM with DOS line ends" reads 'P5\r\n2 1\r\n255\r\nab' "grey 8" u1 "97 98"
tap_case "PGM with Macintosh line ends" reads 'P5\r2 1\r255\r\nb' "grey 8" u1 "10 98"
tap_case "PPM of 16 bits" reads 'P6 1 1 65535\n\x01\x02\xff\xff\x00\x03\n' "sRGB 16,16,16" u2 "258 65535 3"
tap_case "PAM with opacity" reads \
    'P7\nWIDTH 1\n# c\nHEIGHT 1\nDEPTH 2\nMAXVAL 3\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\x01\x03' "grey 2,2a" u1 "1 3"
tap_case "PAM of CMYK" reads 'P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE CMYK\nENDHDR\nabcd' \
    "CMYK 8,8,8,8" u1 "97 98 99 100"
tap_case "PAM of another tuple type" reads 'P7\nWIDTH 1\nHEIGHT 1\nDEPTH 1\nMAXVAL 255\nTUPLTYPE SEA LEVEL\nENDHDR\na' \
    "grey 8" u1 97 "tuple type"
tap_case "a maximum that fills no bits" reads 'P2 2 1 1000 0 1000\n' "grey 10" u2 "0 1000" "maximum value"
tap_case "a second picture" reads 'P5 1 1 255\naP5 1 1 255\nb' "grey 8" u1 97 "further pictures"
tap_case "bytes after the picture" reads 'P5 1 1 255\nab' "grey 8" u1 97 "bytes after the picture"
tap_case "text that may end within a sample" reads 'P2 1 1 255 25' "grey 8" u1 25 "may be truncated"
tap_case "a cut PGM" refuses_text 'P5 2 2 255\nabc' "truncated: it has 14 bytes, and its picture needs 15"
tap_case "a cut PBM" refuses_text 'P4 9 2\nabc' truncated
tap_case "cut text" refuses_text 'P2 3 1 255 100 200' "truncated at sample 3 of 3"
tap_case "a letter in text" refuses_text 'P2 2 1 255 1 x\n' "damaged at sample 2"
tap_case "a cut PAM header" refuses_text 'P7\nWIDTH 1\n' "header is damaged or truncated"
tap_case "a sample over the maximum" refuses_text 'P5 1 1 96\na' "over its maximum value of 96"
tap_case "a width that wraps" refuses_text 'P5 4294967297 1 255\na' "header is damaged"
tap_case "a size over the limit" refuses_text 'P6 4294967295 4294967295 65535\na' "over the limit"
tap_case "a size over the file's" refuses_text 'P2 90000 90000 255 1' truncated
tap_case "--max-samples" refuses_text 'P5 3 1 255\nabc' "over the limit of 2;" --max-samples 2
tap_case "no pixels" refuses_text 'P5 0 1 255\n' "picture is empty"
tap_case "PFM" refuses_text 'Pf\n1 1\n-1.0\nabcd' "32-bit floating-point"
tap_case "an empty file" refuses_text '' "is not PNG, TIFF"
tap_case "a large file" large_file

tap_case "PGX, signed" reads 'PG ML - 12 2 1\n\xf8\x00\x07\xff' "grey -12" d2 "-2048 2047"
tap_case "PGX, with the low byte first and no sign" reads 'PG LM 9 1 1\r\n\x02\x01' "grey 9" u2 258
tap_case "PGX of 17 bits" refuses_text 'PG ML +17 1 1\nabcd' "17-bit samples"
tap_case "PGX beyond its depth" refuses_text 'PG ML +4 1 1\na' "depth"

tap_case "raw, whatever it starts with" with_options "--raw 3,1" reads 'P5 ' "grey 8" u1 "80 53 32"
tap_case "raw, planar" with_options "--raw 2x1x3 --planar" reads abcdef "sRGB 8,8,8" u1 "97 99 101 98 100 102"
tap_case "raw, signed and big-endian" with_options "--raw 2,1 --type i16 --depth 10 --byte-order big" \
    reads '\xfe\x00\x01\x02' "grey -10" d2 "-512 258"
tap_case "raw, shallow in a deep type" with_options "--raw 1,1 --type u16 --depth 7 --byte-order little" \
    reads '\x7f\x00' "grey 7" u1 127
tap_case "raw of half floats" with_options "--raw 33,25 --type f16" round_trip ht-float-bits.j2c raw
tap_case "raw 4:2:2" with_options "--raw 38,21,3 --depth 10 --chroma 2,1" round_trip ht-422.j2c raw
tap_case "raw that is too long" refuses_text abc "has 3 bytes, but .* takes 2" --raw 2,1

for fixture in classic-rgb.jp2 classic-signed-16bit.j2c ht-{420,steps-3x5,two-depths,float-bits,1bit}.j2c; do
    tap_case "JPEG 2000: $fixture" from_jpeg_2000 "$fixture"
done
tap_case "JPEG 2000 keeps the place of its chroma, and sYCC" odd_origin
tap_case "JPEG 2000 keeps its roles" keeps_roles
tap_case "JPEG 2000 has its palette applied" applies_palette
tap_case "JPEG 2000 keeps its profile" profile_of_jp2
tap_case "JPEG 2000 has its other boxes named" names_boxes
tap_case "JPEG 2000 of 20 bits" refuses "$data/ht-20bit.j2c" "20-bit samples; transcode keeps them"
tap_case "JPEG 2000 that fails its own checks" failed_checks
tap_case "JPEG 2000 that is cut" cut_jpeg_2000

if built_with PNG; then
    tap_case "PNG of each kind" listed_pictures png
    tap_case "PNG's profile" carries_profile "$pictures/profile.png"
    tap_case "PNG from decode, of 12 bits" round_trip ht-12bit.j2c png
    tap_case "PNG from decode, of two depths" round_trip ht-two-depths.j2c png
    tap_case "PNG that is cut" refuses_cut rgb.png 500
    tap_case "PNG with a changed byte" refuses_edited rgb.png 500 00 "PNG file is damaged"
    tap_case "PNG with an index beyond its palette" refuses "$pictures/bad-index.png" "beyond the palette's 3 colours"
    tap_case "PNG with a wrong sum of its pixels" refuses_png 0000000100000001 7801010200fdff006100630063 "data check"
    tap_case "PNG that claims a size" refuses_png 0001000000010000 7801010200fdff006100630062 "picture needs"
else
    tap_case "a build without libpng says so" refuses "$pictures/rgb.png" "without libpng"
fi

if built_with TIFF; then
    tap_case "TIFF of each kind" listed_pictures tif
    tap_case "TIFF's profile" carries_profile "$pictures/profile.tif"
    tap_case "TIFF of JPEG strips" is_ramp ramp-jpeg.tif 5
    tap_case "TIFF of YCbCr" is_ramp ramp-ycbcr.tif 3
    tap_case "TIFF from decode, of 12 bits" round_trip ht-12bit.j2c tiff
    tap_case "TIFF of floats" refuses "$pictures/bad-float.tif" "32-bit floating-point"
    tap_case "TIFF of 32 bits" refuses "$pictures/bad-32.tif" "32-bit samples"
    tap_case "TIFF of CIELab" refuses "$pictures/bad-lab.tif" CIELab
    tap_case "TIFF that libtiff cannot decompress" refuses "$pictures/bad-compression.tif" "compression 34712"
    tap_case "TIFF that is cut" refuses_cut tiles.tif 2000
    tap_case "TIFF that claims a size" refuses_edited strips.tif 18 00000001 "strip 0 is incomplete"
    tap_case "TIFF with a changed byte" refuses_edited tiles.tif 1000 00 "tile 0 does not inflate"
    tap_case "TIFF with damaged JPEG" refuses_edited ramp-jpeg.tif 1020 ffd9 "damaged.*JPEG"
    tap_case "TIFF with damaged fax codes" refuses_edited fax.tif 40 00000000 damaged
else
    tap_case "a build without libtiff says so" refuses "$pictures/strips.tif" "without libtiff"
fi
tap_done
