#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# What `j2kcuda decode` does with its options, its devices and its files.
# shellcheck disable=SC2016 # awk programs
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

# like_reference FIXTURE REFERENCE OPTION...: OpenJPEG decoded the reference.
like_reference() {
    decode "${@:3}" "$data/$1" -o out.raw
    cmp out.raw "$data/$2"
}

region() {
    decode --region 5,7,20,3 "$data/ht-grey.j2c" -o out.raw
    samples u1 <out.raw | has_samples \
        mapped '{ x = (NR - 1) % 128; y = int((NR - 1) / 128) } x >= 5 && x < 25 && y >= 7 && y < 10' \
        source_samples ht-grey.j2c
}

# fits FIXTURE N SIZE
fits() {
    exits 0 decode --verbose --fit "$2" "$data/$1" -o out.pnm
    said "\($3,"
}

fits_each() {
    decode --fit 30 --planar --format raw --out-dir . "$data"/ht-{rgb,tiny}.j2c
    cmp ht-rgb.raw "$data/ht-rgb-r1-l0.raw"
    is_tiny ht-tiny.raw
}

fits_tile_of_fewer_levels() {
    tile_of_fewer_levels >in.j2c
    decode --fit 1 in.j2c -o out.raw
    printf '\200%.0s' {1..64} | cmp - out.raw
}

# offset_of PATTERN FIXTURE: that of the first match.
offset_of() {
    grep -obUaP "$1" "$data/$2" | sed -n '1s/:.*//p'
}

# The first SOP segment is numbered 7.
strict() {
    edited classic-tiny.j2c $(($(offset_of '\xff\x91' classic-tiny.j2c) + 4)) 0007 >../in.j2c
    exits 1 decode --strict ../in.j2c -o out.raw
    said "in.j2c: .*SOP"
    expect_files
    decode --strict "$data/classic-tiny.j2c" -o sound.raw
    decode ../in.j2c -o lenient.raw
    samples u1 <sound.raw | has_samples source_samples classic-tiny.j2c
    cmp sound.raw lenient.raw
}

# warns_of MESSAGE INFO-LINE JSON COMMAND...: the command prints a file that starts as classic-rgb.jp2 does.
warns_of() {
    "${@:4}" >in.jp2
    exits 0 decode in.jp2 -o out.raw
    said "in.jp2: warning: $1"
    samples u1 <out.raw | has_samples source_samples classic-rgb.jp2
    "$j2kcuda" info in.jp2 | grep -Fx "  $2"
    "$j2kcuda" info --json in.jp2 | grep -F "$3"
}

# with_box TYPE COMMAND...: classic-rgb.jp2, and after it a box around what the command prints.
with_box() {
    cat "$data/classic-rgb.jp2"
    "${@:2}" | box "$1"
}

label() {
    printf %s "$1" | box 'lbl '
}

other_boxes() {
    { with_box uuid hex be7acfcb97a942e89c71999491e3afac && label holiday | box asoc && hex b14b | box uuid; } >in.jp2
    exits 0 decode in.jp2 -o out.raw
    expect_no_match ../messages .
    "$j2kcuda" info --json in.jp2 | grep -F '"more_codestreams": false, "georeferencing": null'
}

# two_codestreams SIZE COMMAND...: the command prints ht-12bit.j2c, and the files are padded to that size.
two_codestreams() {
    { "${@:2}" && cat "$data/ht-tiny.j2c"; } >two.j2c
    "${@:2}" >one.j2c
    truncate -s "$1" one.j2c two.j2c
    exits 0 decode --format raw --out-dir . one.j2c two.j2c
    expect_equal "$(cat ../messages)" \
        "j2kcuda: two.j2c: warning: further codestreams follow the first, which alone was decoded"
    samples u2 <two.raw | has_samples source_samples ht-12bit.j2c
}

# Its only tile-part has no stated length, and a byte of padding follows its end.
open_ended() {
    edited ht-12bit.j2c $(($(offset_of '\xff\x90' ht-12bit.j2c) + 6)) 00000000
    hex 00
}

truncated() {
    head -c 4000 "$data/ht-grey.j2c" >../cut.j2c
    exits 1 decode ../cut.j2c -o out.raw
    said --partial
    expect_files
    exits 0 decode --partial ../cut.j2c -o out.raw
    said "warning: the file is truncated"
    expect_equal "$(wc -c <out.raw)" $((128 * 128))
}

# fails FIXTURE MESSAGE OPTION...
fails() {
    exits 1 decode "${@:3}" "$data/$1" -o out.raw
    said "$1: .*$2"
    expect_files
}

vast_image() {
    { head -c 8 "$data/ht-grey.j2c" && hex 40000000 40000000 00000000 00000000 40000000 40000000; } >../vast.j2c
    tail -c +33 "$data/ht-grey.j2c" >>../vast.j2c
    exits 1 decode ../vast.j2c -o out.raw
    said "over the limit"
    expect_files
}

on_gpu() {
    exits 0 "$j2kcuda" decode --verbose --device "$1" "$data/ht-tiny.j2c" -o out.raw
    said "wrote out.raw \(24x16, 1 channel\), decoded on "
    expect_no_match ../messages CPU
    is_tiny out.raw
}

without_driver() {
    export J2KCUDA_DRIVER=$PWD/no-such-driver.so
    exits 1 "$j2kcuda" decode --device cuda "$data/ht-tiny.j2c" -o out.raw
    said "cannot use CUDA: .*no-such-driver.so"
    expect_files
    exits 0 "$j2kcuda" decode "$data/ht-tiny.j2c" -o out.raw
    said "using the CPU: .*no-such-driver.so"
    is_tiny out.raw
}

missing_gpu() {
    exits 1 "$j2kcuda" decode --device cuda:7 "$data/ht-tiny.j2c" -o out.raw
    said "cannot use CUDA: .*7"
}

standard_input() {
    decode - -o file.raw <"$data/ht-tiny.j2c"
    { cat "$data/ht-tiny.j2c" && head -c 300000 /dev/zero; } | decode --out-dir . --format raw -
    is_tiny file.raw
    is_tiny stdin.raw
}

odd_names() {
    cp "$data/ht-tiny.j2c" "../déjà vu.v2.png"
    cp "$data/ht-tiny.j2c" ../bare
    decode --out-dir a/b --format raw "../déjà vu.v2.png" ../bare
    expect_files a a/b a/b/bare.raw "a/b/déjà vu.v2.raw"
    is_tiny a/b/bare.raw
}

bad_neighbours() {
    echo "This is not a picture at all." >../text.j2c
    : >../empty.j2c
    head -c 4000 "$data/ht-grey.j2c" >../cut.j2c
    exits 1 "$j2kcuda" decode --device "$1" --out-dir . --format raw ../text.j2c ../cut.j2c ../absent.j2c \
        "$data/ht-tiny.j2c" ../empty.j2c "$data"
    for name in text.j2c cut.j2c absent.j2c empty.j2c data; do
        said "/$name: ."
    done
    said "5 of 6 files failed"
    expect_files ht-tiny.raw
    is_tiny ht-tiny.raw
}

many_files() {
    mkdir in
    tee in/{1..600}.j2c <"$data/ht-tiny.j2c" >in/0.j2c
    (ulimit -n 32 && decode --out-dir out --format raw in/*)
    is_tiny out/0.raw
    expect_equal "$(md5sum out/* | cut -d ' ' -f 1 | uniq -c | awk '{ print $1 }')" 601
}

# The first batch sizes the pinned memory. The second has other pictures, and more than fit there.
later_batches_differ() {
    mkdir in
    tee in/{101..355}.j2c <"$data/ht-one-pixel.j2c" >in/356.j2c
    tee in/{357..700..2}.j2c <"$data/ht-1bit.j2c" >in/701.j2c
    tee in/{358..700..2}.j2c <"$data/ht-tiny.j2c" >in/702.j2c
    "$j2kcuda" decode --device cuda --out-dir gpu --format raw in/*
    decode --out-dir cpu --format raw in/*
    is_tiny gpu/358.raw
    is_tiny gpu/702.raw
    diff -r cpu gpu
}

progress() {
    local command
    command=$(printf '%q ' "$j2kcuda" decode --out-dir . --format raw "$data"/ht-{tiny,1bit}.j2c)
    SHELL=bash script -qec "$command" ../typescript >../terminal
    expect_match ../terminal "1 of 2 files"
    exits 0 bash -c "$command"
    expect_no_match ../messages .
}

shared_stem() {
    cp "$data/ht-tiny.j2c" ../ht-grey.jph
    exits 2 decode --out-dir out --format raw "$data/ht-grey.j2c" "$data/ht-rgb.j2c" ../ht-grey.jph
    said "would share an output name"
    expect_files
}

output_is_input() {
    cp "$data/ht-tiny.j2c" in.raw
    ln -s in.raw out_0.pgx
    exits 1 decode --out-dir . --format raw in.raw
    said "also an input"
    exits 1 decode - -o out.pgx <in.raw
    said "also an input"
    cmp in.raw "$data/ht-tiny.j2c"
}

older_output() {
    head -c 4000 "$data/ht-grey.j2c" >../cut.j2c
    echo precious >target
    chmod 640 target
    ln -s target out.raw
    exits 1 decode ../cut.j2c -o out.raw
    expect_equal "$(cat out.raw)" precious
    decode "$data/ht-tiny.j2c" -o out.raw
    is_tiny target
    expect_equal "$(stat -c %a target)" 640
}

new_output_mode() {
    (umask 002 && decode "$data/ht-tiny.j2c" -o out.raw)
    expect_equal "$(stat -c %a out.raw)" 664
}

one_plane_fails() {
    mkdir out_2.pgx
    exits 1 decode "$data/ht-rgb.j2c" -o out.pgx
    said "out_2.pgx: cannot write"
    expect_files out_2.pgx
}

under_size_limit() {
    (ulimit -f 1 && "$@")
}

cannot_finish_writing() {
    echo precious >"out.$1"
    exits 1 under_size_limit decode "$data/ht-rgb-16bit.j2c" -o "out.$1"
    said "cannot write: File too large"
    expect_files "out.$1"
    expect_equal "$(cat "out.$1")" precious
}

full_disk() {
    exits 1 decode "$data/ht-tiny.j2c" --format pnm -o - >/dev/full
    said "No space left on device"
}

tap_case "--reduce" like_reference ht-rgb.j2c ht-rgb-r1-l0.raw --reduce 1 --planar
tap_case "--layers" like_reference classic-layers.j2c classic-layers-r0-l1.raw --layers 1
tap_case "--region" region
tap_case "--fit takes a side that is just long enough" fits ht-rgb.j2c 17 17x12
tap_case "--fit passes over one that is not" fits ht-rgb.j2c 18 34x23
tap_case "--fit goes by the longer side" fits ht-one-column.j2c 70 1x76
tap_case "--fit stops at the file's levels" fits ht-grey.j2c 1 32x32
tap_case "--fit passes over resolutions with no pixels" fits ht-one-pixel.j2c 1 1x1
tap_case "--fit chooses for each file, and keeps a small one whole" fits_each
tap_case "--fit stops at a tile's levels" fits_tile_of_fewer_levels
tap_case "--strict" strict
tap_case "a truncated file needs --partial" truncated
tap_case "a region outside the picture fails" fails ht-tiny.j2c region --region 20,0,5,1
tap_case "--max-samples" fails ht-grey.j2c "16384 samples are over the limit of 15360" --max-samples 15K
tap_case "--max-tiles" fails ht-tiles.j2c tiles --max-tiles 2
tap_case "--max-components" fails ht-rgb.j2c components --max-components 2
tap_case "--planning" fails classic-300-components.j2c "memory than the limit of 65536 bytes" --planning 64K
tap_case "--cache is accepted" like_reference classic-layers.j2c classic-layers-r0-l1.raw --layers 1 --cache none
tap_case "a vast image is refused before its pixels are allocated" vast_image

tap_case "a second codestream box gets a warning" warns_of "further codestreams" \
    "codestreams   more than one; this is the first" '"more_codestreams": true' with_box jp2c cat "$data/ht-tiny.j2c"
tap_case "so does a second raw codestream" two_codestreams 8K cat "$data/ht-12bit.j2c"
tap_case "also in a large file" two_codestreams 2M cat "$data/ht-12bit.j2c"
tap_case "also after a tile-part of no stated length" two_codestreams 2M open_ended
tap_case "GeoJP2 gets a warning" warns_of ".* georeferencing \(GeoJP2\)" "georeference  GeoJP2" \
    '"georeferencing": "GeoJP2"' with_box uuid hex b14bf8bd083d4b43a5ae8cd7d5a6ce03 49492a00
tap_case "so does GMLJP2" warns_of ".* georeferencing \(GMLJP2\)" "georeference  GMLJP2" \
    '"georeferencing": "GMLJP2"' with_box asoc label gml.data
tap_case "other boxes get none" other_boxes

tap_case "--device auto prefers the GPU" on_gpu auto
tap_case "--device cuda:0" on_gpu cuda:0
tap_case "with no driver, cuda fails and auto uses the CPU, both saying why" without_driver
tap_case "a GPU that is not there is an error" missing_gpu

tap_case "standard input, from a file and a pipe" standard_input
tap_case "names with spaces, accents and wrong extensions" odd_names
tap_case "bad files do not stop the rest, on the CPU" bad_neighbours cpu
tap_case "bad files do not stop the rest, on the GPU" bad_neighbours cuda
tap_case "more files than a batch or the open file limit" many_files
tap_case "later batches go through pinned memory, or past it" later_batches_differ
if script -qec true "$tap_folder/typescript" </dev/null >/dev/null 2>&1; then
    tap_case "progress shows only on a terminal" progress
else
    tap_skip "progress shows only on a terminal" "script(1) cannot make a terminal"
fi

tap_case "inputs that share a stem are refused" shared_stem
tap_case "an input is never overwritten" output_is_input
tap_case "an older output survives failure, and keeps its links and mode on success" older_output
tap_case "a new output follows the umask" new_output_mode
tap_case "a plane that cannot be written takes the others with it" one_plane_fails
for format in raw pnm pgx $(sed -En 's/^#define HAVE_(PNG|TIFF) .*/\L\1/p' "$J2KCUDA_TEST_BUILDDIR/config.h"); do
    tap_case "a $format file that cannot be finished leaves nothing" cannot_finish_writing "$format"
done
tap_case "a full disk is reported" full_disk
tap_done
