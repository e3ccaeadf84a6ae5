#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# The options of `encode`, and its files.
# shellcheck disable=SC2119 # expect_files with no names expects none
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

rgb=$tap_folder/rgb.ppm
tiny=$tap_folder/tiny.pgm
{ echo P3 67 45 255 && source_samples ht-rgb.j2c; } >"$rgb"
{ echo P2 24 16 255 && source_samples ht-tiny.j2c; } >"$tiny"

holds_tiny() {
    decode "$1" --format raw -o - | is_tiny /dev/stdin
}

# lossless OPTIONS FACT...
lossless() {
    # shellcheck disable=SC2086 # several options
    exits 0 encode $1 "$rgb" -o out.j2c
    expect_no_match ../messages .
    has_facts out.j2c '"coder": "ht"' '"reversible": true' "${@:2}"
    decode --strict out.j2c --format raw -o - | samples u1 | has_samples source_samples ht-rgb.j2c
}

# segments OPTIONS EXPECTED
segments() {
    lossless "$1"
    expect_equal "$(layout out.j2c)" "$2"
}

precincts() {
    lossless "--levels 1 --precinct 16,32"
    od -An -v -t x1 out.j2c | tr -d ' \n' | grep -Eq 'ff52000e01.{18}5454'
}

dicom() {
    head -c 4200 /dev/zero >in.raw
    encode --dicom-rpcl --raw 2100,2 in.raw -o out.j2c
    has_facts out.j2c '"levels": 6' '"progression": "RPCL"' '"reversible": true'
    expect_equal "$(layout out.j2c)" "TLM 1, PLT 0, SOT 7"
}

squared_error() {
    decode "$1" --format raw -o - | samples u1 | paste - <(source_samples ht-rgb.j2c) |
        awk '{ sum += ($1 - $2) ^ 2 } END { print sum }'
}

# lossy OPTION COARSE FINE
lossy() {
    encode "$1" "$2" "$rgb" -o coarse.j2c
    encode "$1" "$3" "$rgb" -o fine.j2c
    has_facts fine.j2c '"reversible": false'
    (($(wc -c <coarse.j2c) < $(wc -c <fine.j2c)))
    (($(squared_error coarse.j2c) > $(squared_error fine.j2c)))
}

size() {
    encode --size 2K "$rgb" -o ../out.jph
    (($(wc -c <../out.jph) <= 2048 && $(wc -c <../out.jph) >= 2048 * 97 / 100))
    exits 1 encode --size 50 "$rgb" -o out.jph
    said "rgb.ppm: .*\b50\b"
    expect_files
}

# Headers for each of 1,500 tiles are more than the command's first guess at the length.
outgrows_guess() {
    lossless "--tile 2,1 --levels 0"
    (($(wc -c <out.j2c) > 67 * 45 * 3 * 5 / 4 + 16384))
    encode --tile 2,1 --levels 0 --size 100000G "$rgb" -o out.j2c
}

containers() {
    for name in a.j2c b.J2K c.jhc d.jpc e.jph; do
        encode "$tiny" -o $name
    done
    encode "$tiny" --format jph -o f.jp2
    encode - --format j2c -o - <"$tiny" >g
    expect_equal "$("$j2kcuda" info --json ./* | cut -d '"' -f 12 | paste -sd ' ')" \
        "codestream codestream codestream codestream jph jph codestream"
    holds_tiny f.jp2
    holds_tiny g
}

bare_inks() {
    printf 'P7\nWIDTH 1\nHEIGHT 1\nDEPTH 5\nMAXVAL 255\nTUPLTYPE CMYK_ALPHA\nENDHDR\nabcde' >in.pam
    exits 0 encode in.pam -o out.j2c
    said "warning: a bare codestream does not carry the file's colour space or .*opacity"
    has_facts out.j2c '"component_transform": false'
}

same_on_gpu() {
    cp "$data/classic-tiny.j2c" coded.j2c
    encode --out-dir cpu --format jph "$tiny" coded.j2c
    exits 0 "$j2kcuda" encode -v --device cuda --out-dir gpu --format jph "$tiny" coded.j2c
    said "tiny.pgm: wrote gpu/tiny.jph \($(wc -c <cpu/tiny.jph) bytes\), encoded on "
    expect_no_match ../messages CPU
    diff -r cpu gpu
}

without_gpu() {
    export J2KCUDA_DRIVER=$PWD/none.so
    exits 1 "$j2kcuda" encode --device cuda "$tiny" -o out.j2c
    said "cannot use CUDA"
    expect_files
    exits 0 "$j2kcuda" encode "$data/ht-tiny.j2c" -o out.j2c
    expect_equal "$(grep -c 'using the CPU' ../messages)" 1
    holds_tiny out.j2c
}

tree() {
    mkdir -p in/deep
    cp "$tiny" in/a.pgm
    cp "$data/ht-tiny.j2c" in/a.j2c
    cp "$tiny" in/deep/unnamed
    head -c 100 "$tiny" >in/deep/cut.pgm
    printf 'PG ML + 4 1 1\na' >in/deep/beyond.pgx
    echo text | tee in/notes.txt >in/photo.jpg
    exits 1 encode --recursive --out-dir out --format jph in
    said "photo.jpg: warning: skipped a file that is not PNG"
    said "2 of 5 files failed"
    expect_no_match ../messages notes
    cd out
    expect_files a.j2c.jph a.pgm.jph deep deep/unnamed.jph
    holds_tiny a.pgm.jph
    holds_tiny deep/unnamed.jph
}

# More than a batch, with a bad file in it, and each of its own value.
many_files() {
    mkdir in
    for i in {100..399}; do
        echo "P2 1 1 511 $i" >"in/$i.pgm"
    done
    : >in/200.pgm
    exits 1 encode --out-dir out --format j2c in/*
    said "1 of 300 files failed"
    decode --out-dir raw --format raw out/*
    cat raw/* | samples u2 | has_samples eval 'seq 100 399 | grep -v 200'
}

spares_inputs() {
    cp "$tiny" in.j2c
    ln -s in.j2c soft.j2c
    ln in.j2c hard.j2c
    for output in in.j2c soft.j2c hard.j2c; do
        exits 1 encode in.j2c -o $output
        said "also an input"
    done
    exits 1 encode --out-dir . --format j2c in.j2c
    cmp in.j2c "$tiny"
    expect_files hard.j2c in.j2c soft.j2c
}

full_disk() {
    echo old >out.jph
    (ulimit -f 1 && exits 1 encode "$rgb" -o out.jph)
    said "cannot write"
    expect_equal "$(cat out.jph)" old
    expect_files out.jph
}

tap_case "the defaults" lossless "" '"levels": 5' '"block_width": 64' '"progression": "RPCL"' '"tiles_across": 1' \
    '"component_transform": true'
tap_case "levels, blocks, tiles, progression and transform" lossless \
    "--levels 2 --block 32x8 --tile 40,20 --progression cprl --transform off" '"levels": 2' '"block_width": 32' \
    '"block_height": 8' '"tile_width": 40' '"tile_height": 20' '"progression": "CPRL"' '"component_transform": false'
tap_case "one number for both sides" lossless "--block 16" '"block_width": 16' '"block_height": 16'
tap_case "precincts" precincts
tap_case "no lengths unless asked" segments "" "TLM 0, PLT 0, SOT 1"
tap_case "TLM, and parts by resolution" segments "--tlm --tile-parts resolution" "TLM 1, PLT 0, SOT 6"
tap_case "PLT, and parts by component" segments "--plt --tile-parts component --progression CPRL" "TLM 0, PLT 3, SOT 3"
tap_case "parts by both" segments "--tile-parts both --progression LRCP --levels 1" "TLM 0, PLT 0, SOT 6"
tap_case "DICOM's RPCL syntax" dicom
tap_case "--quality" lossy --quality 30 90
tap_case "--step" lossy --step 0.1 0.01
tap_case "--size is met from below, or fails" size
tap_case "a file that is larger than its picture" outgrows_guess
tap_case "the name or --format picks the container" containers
tap_case "a bare codestream has no colour space or opacity" bare_inks
tap_case "the GPU writes the CPU's bytes" same_on_gpu
tap_case "without a GPU" without_gpu
tap_case "a tree, with files that fail and files to skip" tree
tap_case "more files than a batch" many_files
tap_case "an input is never written" spares_inputs
tap_case "a full disk spares the older file" full_disk

tap_case "--out-dir without --format" misuse "needs --format" encode --out-dir out "$tiny"
tap_case "a JP2 name" misuse "JP2 file cannot hold HTJ2K" encode "$tiny" -o out.jp2
tap_case "a picture's name" misuse "end the name in .j2c or .jph" encode "$tiny" -o out.png
tap_case "two inputs of one stem" misuse "share an output name" encode --out-dir out --format jph a.png a.tif
while IFS='|' read -r arguments message; do
    # shellcheck disable=SC2086 # several options
    tap_case "$arguments" misuse "$message" encode $arguments "$tiny" -o out.jph
done <<'END'
--quality 50 --size 1K|only one of
--dicom-rpcl|is a lossless j2c
--block 48|block
--precinct 3|precinct
--tile-parts component|component
--depth 12|need --raw
--raw 1,1 --type u8 --depth 9|does not suit
--raw 1,1 --type f32|32-bit
--raw 1,1 --chroma 2|three channels
--verify|encode has no option --verify
END
for option in --quality=0 --quality=101 --size=0 --step=0 --step=nan --levels=33 --tile=0 --tile=1,2,3 --raw=5 \
    --depth=17 --chroma=256 --byte-order=middle --progression=LRPC --tile-parts=layer --transform=yes --format=png; do
    tap_case "$option" misuse "${option%=*} takes" encode "$option" "$tiny" -o out.j2c
done
tap_done
