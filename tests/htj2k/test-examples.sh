#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Runs the HTJ2K library's examples on the fake driver, and on a GPU if there is one.

# shellcheck source=tests/support/samples.sh
. "$J2KCUDA_TEST_SRCDIR/tests/support/samples.sh"

examples=$J2KCUDA_TEST_BUILDDIR/libj2kcuda-htj2k/examples

# page_shows PAGE EXAMPLE FUNCTION: the page's C is a part of the example, and calls the function.
page_shows() {
    local shown
    # shellcheck disable=SC2016 # Markdown's fences
    shown=$(sed -n '/^```c$/,/^```$/{/^```/!p}' "$J2KCUDA_TEST_SRCDIR/$1")
    [[ $shown == *"$3"* ]]
    [[ $(<"$J2KCUDA_TEST_SRCDIR/libj2kcuda-htj2k/examples/$2.c") == *"$shown"* ]]
}

one_image() {
    "$examples/one_image" "$data/ht-rgb.j2c" | samples u1 | has_samples source_samples ht-rgb.j2c
}

window_of_source() {
    source_samples ht-grey.j2c | awk '{ x = (NR - 1) % 128; y = int((NR - 1) / 128) } x >= 61 && x < 69 && y >= 30 && y < 34'
}

region() {
    "$examples/region" "$data/ht-grey.j2c" 0 61 30 | xargs -n 1 | has_samples window_of_source
}

# mean_of_source X Y
mean_of_source() {
    source_samples ht-grey.j2c | awk -v left="$1" -v top="$2" '
        { x = (NR - 1) % 128 - left; y = int((NR - 1) / 128) - top }
        x >= 0 && x < 16 && y >= 0 && y < 16 { sum += $1 }
        END { printf "%d,%d: mean %.3f\n", left, top, sum / 256 }'
}

read_regions() {
    cat "$data/ht-grey.j2c" >large.j2c
    truncate -s 10M large.j2c
    "$examples/read_regions" large.j2c 61 30 0 112 >output
    expect_equal "$(sed 's/, after.*//' output)" "$(mean_of_source 61 30 && mean_of_source 0 112)"
    expect_equal "$(awk '$5 > 0 && $5 < 2 ^ 20' output | wc -l)" 2
}

many_pictures() {
    for _ in {1..70}; do
        source_samples ht-rgb.j2c
        source_samples classic-grey.j2c
    done
}

pipeline() {
    local files=() status=0
    for _ in {1..70}; do
        files+=("$data/ht-rgb.j2c" "$data/classic-grey.j2c")
    done
    echo 'no picture' >bad.j2c
    "$examples/pipeline" "${files[@]:0:100}" bad.j2c "${files[@]:100}" >output 2>messages || status=$?
    expect_equal "$status" 1
    expect_match messages '^bad.j2c: this is not a JPEG 2000 file'
    samples u1 <output | has_samples many_pictures
}

code_blocks() {
    expect_equal "$("$examples/code_blocks")" '  -304   -80    48   720     0  -144   176
  -112   656  -144  1680     0     0   272
  -400   784    48   592     0   -48   144
     0  1872   496 -1552     0     0     0'
}

# box_at FILE OFFSET: four letters.
box_at() {
    tail -c "+$(($2 + 1))" "$1" | head -c 4
}

encode_picture() {
    local status=0
    "$examples/one_image" "$data/ht-rgb.j2c" >rgb.raw
    "$examples/encode_picture" rgb.raw 67 45 >lossless.jph
    expect_equal "$(box_at lossless.jph 20)" 'jph '
    "$examples/one_image" lossless.jph | samples u1 | has_samples source_samples ht-rgb.j2c
    "$examples/encode_picture" rgb.raw 67 45 50 >lossy.jph
    (($(wc -c <lossy.jph) < $(wc -c <lossless.jph) / 2))
    expect_equal "$("$examples/one_image" lossy.jph | wc -c)" $((67 * 45 * 3))
    "$examples/encode_picture" rgb.raw 67 46 >none 2>messages || status=$?
    expect_equal "$status $(wc -c <none)" '1 0'
    expect_match messages '^rgb.raw: not RGB of that size'
}

transcode_file() {
    local status=0 source=$data/classic-1bit.j2c
    "$examples/transcode_file" "$data/classic-rgb.jp2" >rgb.jph
    expect_equal "$(box_at rgb.jph 20)" 'jph '
    "$examples/one_image" rgb.jph | samples u1 | has_samples source_samples classic-rgb.jp2
    # This one outgrows the example's first guess.
    "$examples/transcode_file" "$source" >grown.j2c
    (($(wc -c <grown.j2c) > $(wc -c <"$source") * 5 / 4))
    "$examples/one_image" grown.j2c | samples u1 | has_samples source_samples "${source##*/}"
    head -c 1000 "$data/classic-grey.j2c" >cut.j2c
    "$examples/transcode_file" cut.j2c >none 2>messages || status=$?
    expect_equal "$status $(wc -c <none)" '1 0'
    expect_match messages '^cut.j2c: .*ends'
}

tap_case "the README's code is that of one_image" page_shows README.md one_image j2kcuda_decoder_decode
tap_case "the manual's code is that of encode_picture" page_shows docs/encoding.md encode_picture j2kcuda_encoder_encode
tap_case "the manual's code is that of transcode_file" \
    page_shows docs/transcoding.md transcode_file j2kcuda_encoder_transcode
J2KCUDA_DRIVER=/nonexistent tap_case "one_image falls back to the CPU" one_image
tap_case_on_drivers "one_image gives the source picture" "$examples/code_blocks" one_image
tap_case_on_drivers "region gives that window of the source picture" "$examples/code_blocks" region
tap_case_on_drivers "read_regions gives those regions' means, and reads little" "$examples/code_blocks" read_regions
tap_case_on_drivers "pipeline gives three batches' pictures, and reports a bad file" "$examples/code_blocks" pipeline
tap_case_on_drivers "code_blocks prints the conformance blocks' coefficients" "$examples/code_blocks" code_blocks
tap_case_on_drivers "encode_picture keeps the source picture, or makes it small" "$examples/code_blocks" encode_picture
tap_case_on_drivers "transcode_file keeps the source pictures, and refuses a cut file" "$examples/code_blocks" transcode_file
tap_done
