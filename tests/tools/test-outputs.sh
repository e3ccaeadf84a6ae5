#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Outputs that are not plain files: descriptors, links and pipes; and signals during a write.
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

tiny=$data/ht-tiny.j2c
patience=30 # seconds, so that a failure does not hang the suite

# The file is a line "before", the tiny picture's samples and a line "after".
is_between_lines() {
    expect_equal "$(head -n 1 "$1"),$(tail -c 6 "$1")" before,after
    is_tiny <(tail -c +8 "$1" | head -c -6)
}

# keeps_log NAME: the name stands for descriptor 1 or 7.
keeps_log() {
    ln -s /dev/stdout link
    echo before >appended
    decode "$tiny" --format raw -o "$1" >>appended 7>&1
    echo after >>appended
    is_between_lines appended
    { echo before && decode "$tiny" --format raw -o "$1" 7>&1 && echo after; } >shared
    is_between_lines shared
    is_tiny <(decode "$tiny" --format raw -o "$1" 7>&1)
    expect_files appended link shared
}

descriptor_of_shell() {
    echo before >log
    exec 7>>log
    local name=/proc/$BASHPID/fd/7
    (decode "$tiny" --format raw -o "$name" 7>&-)
    echo after >&7
    is_between_lines log
}

unwritable_descriptors() {
    echo precious >file
    exits 1 decode "$tiny" --format raw -o /dev/fd/7 7<file
    said "/dev/fd/7: cannot write"
    expect_equal "$(cat file)" precious
    exits 1 decode "$tiny" --format raw -o /dev/fd/77
    said "/dev/fd/77: cannot write"
}

is_tiny_tiff() {
    is_tiny <("$J2KCUDA_TEST_BUILDDIR/tests/tools/print-tiff" "$1" | tail -n +2)
}

tiff_anywhere() {
    decode "$tiny" --format tiff -o - | cat >piped
    is_tiny_tiff piped
    : >empty
    decode "$tiny" --format tiff -o - >>empty
    is_tiny_tiff empty
    { echo before && decode "$tiny" --format tiff -o /dev/stdout && echo after; } >shared
    { echo before && cat piped && echo after; } | cmp - shared
    exits 1 decode "$tiny" --format tiff -o /dev/full
    said "No space left on device"
}

dangling_link() {
    mkdir links store
    ln -s second links/out.raw
    ln -s ../store/picture links/second
    decode "$tiny" -o links/out.raw
    is_tiny store/picture
    expect_equal "$(readlink links/out.raw links/second | paste -sd ' ')" "second ../store/picture"
}

hopeless_links() {
    ln -s absent/picture nowhere.raw
    ln -s loop.raw loop.raw
    exits 1 decode "$tiny" -o nowhere.raw
    said "nowhere.raw: cannot write: No such file"
    exits 1 decode "$tiny" -o loop.raw
    said "loop.raw: cannot write: Too many levels"
    expect_equal "$(readlink nowhere.raw loop.raw | paste -sd ' ')" "absent/picture loop.raw"
}

pgx_to_descriptor() {
    ln -s /dev/stdout link
    exits 2 decode "$tiny" --format pgx -o link >out
    said "pgx is a file for each component"
    expect_files link out
}

# Three planes of 1024 x 1280 with no data, each more than a pipe holds.
blank_planes() {
    hex ff4f ff51 002f 0000 00000400 00000500 00000000 00000000 00000400 00000500 00000000 00000000 0003
    hex 070101 070101 070101 ff52 000c 00 00 0001 00 00 04 04 00 01 ff5c 0004 20 40
    hex ff90 000a 0000 00000011 00 01 ff93 00 00 00 ffd9
}

# ends_by SIGNAL PIPE OUT: the signal comes when the command has begun to write to a pipe that nobody drains.
ends_by() {
    local status=0
    blank_planes >../in.j2c
    mkfifo "$2"
    ulimit -c 0
    # A shell makes its background jobs ignore SIGINT and SIGQUIT.
    env --default-signal "$j2kcuda" decode --device cpu ../in.j2c -o "$3" &
    exec 7<>"$2"
    read -rn 1 -t "$patience" -u 7
    kill -s "$1" $!
    timeout "$patience" tail --pid $! -s 0.01 -f /dev/null
    wait $! || status=$?
    expect_equal "$(kill -l "$status")" "$1"
    expect_files "$2"
}

for name in - /dev/stdout /dev/fd/7 /proc/self/fd/1 link; do
    tap_case "-o $name writes on where the descriptor is" keeps_log "$name"
done
tap_case "another process's descriptor is appended to" descriptor_of_shell
tap_case "descriptors that are closed or read-only are errors" unwritable_descriptors
if built_with TIFF; then
    tap_case "TIFF is whole in a pipe, appended, and between other writes" tiff_anywhere
fi
tap_case "a dangling link is written through" dangling_link
tap_case "links that lead nowhere are errors, and stay" hopeless_links
tap_case "PGX makes no names from a descriptor's" pgx_to_descriptor
for signal in INT TERM; do
    tap_case "the first SIG$signal ends a write to a stalled pipe" ends_by "$signal" out.raw out.raw
done
for signal in HUP INT QUIT TERM PIPE; do
    tap_case "SIG$signal leaves no temporary file" ends_by "$signal" out_2.pgx out.pgx
done
tap_done
