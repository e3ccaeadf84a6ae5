#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Inputs that are large enough for the command to read them in ranges.
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

# enlarge FILE NAME [SIZE]: a copy, with zeros after its end.
enlarge() {
    cat "$1" >"$2"
    truncate -s "${3:-2M}" "$2"
}

same_pictures() {
    enlarge "$data/ht-tiles.j2c" tiles.j2c
    enlarge "$data/classic-rgb.jp2" rgb.jp2
    "$j2kcuda" decode --device "$1" --out-dir . --format raw tiles.j2c "$data/ht-tiny.j2c" rgb.jp2
    samples u1 <tiles.raw | has_samples source_samples ht-tiles.j2c
    samples u1 <rgb.raw | has_samples source_samples classic-rgb.jp2
    is_tiny ht-tiny.raw
}

standard_input() {
    enlarge "$data/ht-tiny.j2c" large.j2c
    decode - -o start.raw <large.j2c
    is_tiny start.raw
    { echo heading && cat large.j2c; } >headed
    { read -r && decode - -o middle.raw; } <headed
    is_tiny middle.raw
}

# A shell's count includes the children that it has waited for.
bytes_read_by() (
    "$@" >/dev/null
    sed -n 's/^rchar: //p' "/proc/$BASHPID/io"
)

reads_little() {
    enlarge "$data/ht-tiny.j2c" large.j2c 200M
    (($(bytes_read_by cat large.j2c) >= 200 << 20))
    (($(bytes_read_by decode large.j2c -o out.raw) < 4 << 20))
    is_tiny out.raw
    (($(bytes_read_by "$j2kcuda" info large.j2c) < 4 << 20))
}

# The command opens the pipe after the large file, and decodes neither until the pipe is closed.
shrinks() {
    enlarge "$data/ht-grey.j2c" ../large.j2c
    rm -f ../pipe.j2c
    mkfifo ../pipe.j2c
    trap ': <>../pipe.j2c' EXIT # frees the writer if the command never got that far
    { truncate -s 1000 ../large.j2c && cat "$data/ht-tiny.j2c"; } >../pipe.j2c &
    exits 1 "$j2kcuda" decode "$@" --out-dir . --format raw ../large.j2c ../pipe.j2c
    said "large.j2c: the file shrank from 2097152 to 1000 bytes"
    expect_files pipe.raw
    is_tiny pipe.raw
}

many_files() {
    mkdir in
    enlarge "$data/ht-tiny.j2c" good
    enlarge /dev/null bad
    for i in {1..300}; do
        ln -s ../good "in/$i.j2c"
        ln -s ../bad "in/$i-bad.j2c"
    done
    (ulimit -n 32 && exits 1 decode --out-dir out --format raw in/*)
    said "300 of 600 files failed"
    expect_no_match ../messages "open files"
    is_tiny out/1.raw
    expect_equal "$(md5sum out/* | cut -d ' ' -f 1 | uniq -c | awk '{ print $1 }')" 300
}

# A pixel of 16,384 components with 32 levels and no data, whose index is several times a batch's least ration.
vast_index() {
    hex ff4f ff51 c026 0000 00000001 00000001 00000000 00000000 00000001 00000001 00000000 00000000 4000
    printf '\7\1\1%.0s' {1..16384}
    hex ff52 000c 00 00 0001 00 20 04 04 00 00 ff5c 0005 21 4000
    hex ff90 000a 0000 "$(printf %08x $((14 + 33 * 16384)))" 00 01 ff93
    head -c $((33 * 16384)) /dev/zero
    hex ffd9
}

index_over_ration() {
    enlarge <(vast_index) vast.j2c
    exits 1 decode --planning 9M --out-dir . --format raw vast.j2c "$data/ht-tiny.j2c"
    said "vast.j2c: .*index need more memory than its limit of 9437184 bytes"
    decode --out-dir . --format raw vast.j2c "$data/ht-tiny.j2c"
    printf '\200%.0s' {1..16384} | cmp - vast.raw
    is_tiny ht-tiny.raw
}

# Every box that is listed takes memory.
headers_over_ration() {
    { cat "$data/classic-rgb.jp2" && printf '\0\0\0\10free%.0s' {1..250000}; } >boxes.jp2
    exits 1 "$j2kcuda" info --planning 8M boxes.jp2
    said "boxes.jp2: .*limit of 8388608 bytes"
    decode --out-dir . --format raw boxes.jp2 "$data/ht-tiny.j2c"
    samples u1 <boxes.raw | has_samples source_samples classic-rgb.jp2
}

# Five pixels, each with a packet, of which the first three are empty. PLT joins the first two and splits the last.
shifted_packet_lengths() {
    hex ff4f ff51 0029 0000 00000005 00000001 00000000 00000000 00000005 00000001 00000000 00000000 0001 070101
    hex ff52 000d 01 00 0001 00 00 04 04 00 01 00 ff5c 0004 20 40
    hex ff90 000a 0000 0000001f 00 01 ff58 0008 00 0201020101 ff93 00 00 00 e100 e100 ffd9
}

ignores_length_markers() {
    enlarge <(shifted_packet_lengths) lie.j2c
    decode --region 2,0,1,1 lie.j2c -o misled.raw
    decode --region 2,0,1,1 --ignore-length-markers lie.j2c -o true.raw
    printf '\200' | cmp - true.raw
    exits 1 cmp misled.raw true.raw
}

bench() {
    enlarge "$data/ht-tiny.j2c" large.j2c
    "$j2kcuda" bench --device cpu --batch 2 --seconds 0 large.j2c >out
    expect_match out '^large.j2c\s[0-9.]+\s[0-9.]+$'
}

tap_case "large files give their pictures, on the CPU" same_pictures cpu
tap_case "large files give their pictures, on the GPU" same_pictures cuda
tap_case "standard input, from the start of a large file and from its middle" standard_input
if [[ -r /proc/self/io ]]; then
    tap_case "only what is needed is read" reads_little
else
    tap_skip "only what is needed is read" "the kernel does not count reads"
fi
tap_case "a file that shrinks fails alone, on the CPU" shrinks --device cpu
tap_case "a file that shrinks fails alone, on the GPU" shrinks --device cuda
tap_case "a file that shrinks is not a partial picture" shrinks --device cpu --partial
tap_case "more large files than the open file limit" many_files
tap_case "an index that is too large for a batch is bounded only by --planning" index_over_ration
tap_case "so are headers" headers_over_ration
tap_case "--ignore-length-markers gives the pixels that a wrong PLT would hide" ignores_length_markers
tap_case "bench takes a large file" bench
tap_done
