#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# The options of `transcode`, and its files.
# shellcheck disable=SC2119 # expect_files with no names expects none
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

transcode() {
    "$j2kcuda" transcode --device cpu "$@"
}

# holds FILE FIXTURE
holds() {
    has_facts "$1" '"coder": "ht"'
    decode --strict "$1" --format raw -o - | samples u1 | has_samples source_samples "$2"
}

keeps_kinds() {
    cp "$data/classic-rgb.jp2" boxes.j2c
    cp "$data/classic-tiny.j2c" bare.jp2
    exits 0 transcode --out-dir out boxes.j2c bare.jp2
    expect_no_match ../messages .
    expect_files bare.jp2 boxes.j2c out out/bare.j2c out/boxes.jph
    has_facts out/boxes.jph '"container": "jph"'
    has_facts out/bare.j2c '"container": "codestream"'
    holds out/boxes.jph classic-rgb.jp2
    holds out/bare.j2c classic-tiny.j2c
    transcode - -o - <boxes.j2c | cmp - out/boxes.jph
}

adds_boxes() {
    transcode "$data/classic-tiny.j2c" -o out.jph
    has_facts out.jph '"container": "jph"'
    holds out.jph classic-tiny.j2c
    transcode --out-dir out --format jph "$data/classic-tiny.j2c"
    cmp out.jph out/classic-tiny.jph
}

drops_boxes() {
    {
        {
            hex 020000 "$profile" | box colr
            hex 0004 000000000001 000100000002 000200000003 000300010000 | box cdef
        } | wrap classic-rgba.j2c 33 21 4
        hex b14bf8bd083d4b43a5ae8cd7d5a6ce03 | box uuid
        printf '<a/>' | box 'xml '
    } >in.jp2
    exits 0 transcode in.jp2 -o out.jph
    expect_no_match ../messages .
    has_facts out.jph '"georeferencing": "GeoJP2"' '"icc_profile_bytes": 196'
    exits 0 transcode --verify in.jp2 -o out.j2c
    said "warning: a bare codestream does not carry the file's ICC profile, .*opacity.*, georeferencing, XML boxes"
    has_facts out.j2c '"container": "codestream"'
    holds out.j2c classic-rgba.j2c
}

lays_out() {
    transcode "$data/classic-rgb.jp2" -o plain.j2c
    has_facts plain.j2c '"progression": "LRCP"'
    expect_equal "$(layout plain.j2c)" "TLM 0, PLT 0, SOT 1"
    transcode --verify --tlm --plt --progression CPRL --tile-parts component "$data/classic-rgb.jp2" -o out.j2c
    has_facts out.j2c '"progression": "CPRL"'
    expect_equal "$(layout out.j2c)" "TLM 1, PLT 3, SOT 3"
    holds out.j2c classic-rgb.jp2
}

verifies() {
    tile_of_fewer_levels >../fewer.j2c
    local files=(../fewer.j2c "$data"/classic-{lossy-tiles,layers,roi,300-components,signed-16bit}.j2c
        "$data"/ht-{steps-3x5,32-levels,one-pixel,thin-tiles}.j2c)
    exits 0 transcode --verify -v --out-dir . "${files[@]}"
    expect_equal "$(grep -c 'transcoded and verified on the CPU$' ../messages)" ${#files[@]}
}

# The COD segment promises segmentation symbols that the blocks lack.
failed_checks() {
    edited classic-grey.j2c 57 20 >../in.j2c
    exits 1 transcode --strict ../in.j2c -o out.j2c
    said "in.j2c: .*segmentation"
    expect_files
    exits 0 transcode --verify ../in.j2c -o out.j2c
    said "in.j2c: warning: .*segmentation.*--strict"
}

# misled IMPOSTOR INPUT MESSAGE: the transcoder is given the one in place of the other.
misled() {
    local command=("$J2KCUDA_TEST_BUILDDIR/tests/tools/j2kcuda-misled" transcode --device cpu --out-dir out)
    export J2KCUDA_TEST_IMPOSTOR=$1
    exits 1 "${command[@]}" --verify "$2" "$data/classic-tiny.j2c"
    said "$2: verification failed: .*$3"
    expect_equal "$(ls -A out)" classic-tiny.j2c
}

# zeros NAME BYTES LAST-BYTE OPTION...
zeros() {
    { head -c $(($2 - 1)) /dev/zero && printf '%b' "$3"; } | encode "${@:4}" - -o "$1"
}

# differs_last BYTES OPTION...: only in the last sample.
differs_last() {
    zeros a.j2c "$1" '\0' "${@:2}"
    zeros b.j2c "$1" '\1' "${@:2}"
    misled a.j2c b.j2c "samples differ at reduction 0"
}

# Tiles change what the wavelet makes of their borders.
differs_reduced() {
    encode --levels 2 --tile 8 "$data/ht-tiny.j2c" -o a.j2c
    encode --levels 2 "$data/ht-tiny.j2c" -o b.j2c
    misled a.j2c b.j2c "samples differ at reduction 1"
}

differs_in_sign() {
    zeros a.j2c 4 '\0' --raw 2,2 --type i8
    zeros b.j2c 4 '\0' --raw 2,2
    misled a.j2c b.j2c "components differ"
}

same_on_gpu() {
    transcode "$data/classic-tiny.j2c" -o cpu.j2c
    exits 0 "$j2kcuda" transcode -v --device cuda --verify "$data/classic-tiny.j2c" -o gpu.j2c
    said "verified on "
    expect_no_match ../messages CPU
    cmp cpu.j2c gpu.j2c
}

tree() {
    mkdir -p in/deep
    cp "$data/classic-rgb.jp2" in/deep/a.jp2
    cp "$data/classic-tiny.j2c" in/z
    head -c 600 "$data/classic-grey.j2c" >in/cut.j2c
    cp "$pictures/rgb.png" in
    exits 1 transcode --recursive --out-dir out in
    said "in/cut.j2c: ."
    said "1 of 3 files failed"
    cd out
    expect_files deep deep/a.jph z.j2c
    holds z.j2c classic-tiny.j2c
}

spares_inputs() {
    cp "$data/classic-tiny.j2c" in.j2c
    ln -s in.j2c soft.j2c
    exits 1 transcode --out-dir . in.j2c
    said "also an input"
    exits 1 transcode in.j2c -o soft.j2c
    said "also an input"
    cmp in.j2c "$data/classic-tiny.j2c"
    expect_files in.j2c soft.j2c
}

# The new tile-parts' headers are more than the command's first guess at the length.
outgrows_guess() {
    zeros in.j2c 3072 '\1' --raw 32,32,3 --tile 2 --progression LRCP
    transcode --verify --tile-parts both --plt in.j2c -o out.j2c
    (($(wc -c <out.j2c) > $(wc -c <in.j2c) * 3 / 2 + 16384))
}

tap_case "each file keeps its kind, whatever it is called" keeps_kinds
tap_case "a JPH name adds boxes" adds_boxes
tap_case "a bare name drops boxes, and names them" drops_boxes
tap_case "TLM, PLT, progression and tile-parts" lays_out
tap_case "a file that fails its own checks" failed_checks
tap_case "--verify passes sound files" verifies
tap_case "--verify finds one wrong sample" differs_last 300 --raw 10,10,3
tap_case "--verify finds it in the last window of a large picture" differs_last $((4100 * 4100 * 2)) \
    --raw 4100,4100 --type i16 --levels 0
tap_case "--verify finds a difference in a reduction alone" differs_reduced
tap_case "--verify finds another sign" differs_in_sign
tap_case "the GPU writes the CPU's bytes" same_on_gpu
tap_case "a tree, with a cut file" tree
tap_case "an input is never written" spares_inputs
tap_case "a file that grows much" outgrows_guess
tap_case "an option of encode" misuse "transcode has no option --quality" transcode --quality 5 in.jp2 -o out.jph
tap_case "parts that the progression cannot have" misuse "resolution" \
    transcode --progression CPRL --tile-parts resolution in.jp2 -o out.jph
tap_done
