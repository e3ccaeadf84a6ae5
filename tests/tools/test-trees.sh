#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# --recursive.
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

# plant FILE...: each is a copy of the tiny picture.
plant() {
    local file
    for file; do
        install -D -m 644 "$data/ht-tiny.j2c" "$file"
    done
}

# gives STATUS OUTPUTS OPERAND...: exactly these files appear under ../out.
gives() {
    rm -rf ../out
    exits "$1" decode --recursive --format raw --out-dir ../out "${@:3}"
    expect_equal "$(find ../out -type f -printf '%P\n' | sort | paste -sd ' ')" "$2"
}

mirrors() {
    plant in/a/x.j2c in/b/c/x.j2c in/.hidden.j2c
    mkdir in/empty
    cp "$data/classic-rgb.jp2" in/x.jp2
    for name in in in/ in// ./in/. in/a/.. "$PWD/in"; do
        gives 0 ".hidden.raw a/x.raw b/c/x.raw x.raw" "$name"
    done
    expect_no_match ../messages .
    is_tiny ../out/b/c/x.raw
    samples u1 <../out/x.raw | has_samples source_samples classic-rgb.jp2
    test ! -e ../out/empty
}

several_operands() {
    plant 2023/scans/x.j2c 2024/scans/x.j2c 2024/y.j2c
    gives 0 "2023/scans/x.raw 2024/scans/x.raw" 2023/scans 2024/scans
    gives 0 "2023/scans/x.raw 2024/scans/x.raw" ./*/scans/x.j2c
    gives 0 "y.raw" 2024/y.j2c
    gives 0 "scans/x.raw y.raw" --verbose 2024 2024/scans ./2024/ 2024/y.j2c
    expect_equal "$(grep -c wrote ../messages)" 2
    gives 1 "x.raw" absent 2024/scans
    said "absent: No such file"
}

by_content() {
    plant in/bare in/picture.txt
    echo "Not a picture." | tee in/notes.txt >in/false.jp2
    : >in/empty
    mkfifo in/pipe.j2c
    gives 0 "bare.raw picture.raw" in
    expect_equal "$(cat ../messages)" "j2kcuda: in/false.jp2: warning: skipped a file that is not JPEG 2000"
    expect_equal "$("$j2kcuda" info --recursive in | grep -v '^ ' | paste -sd ' ')" "in/bare in/picture.txt"
}

damaged_file() {
    plant in/good.j2c
    install -D <(head -c 4000 "$data/ht-grey.j2c") in/sub/cut.j2c
    gives 1 good.raw in
    said "1 of 2 files failed"
    test ! -e ../out/sub
}

nothing_found() {
    mkdir in
    gives 0 "" in
    said "warning: found no JPEG 2000 files"
}

equal_stems() {
    plant in/{x,x.j2c,x.j2c.old,y.j2c,1.2.3,1.2.4}
    cp "$data/classic-rgb.jp2" in/x.jp2
    gives 0 "1.2.3.raw 1.2.4.raw x.j2c.old.raw x.j2c.raw x.jp2.raw x.raw y.raw" in
    is_tiny ../out/x.j2c.raw
    samples u1 <../out/x.jp2.raw | has_samples source_samples classic-rgb.jp2
}

links() {
    plant in/sub/x.j2c elsewhere/y.j2c
    ln -s .. in/sub/up
    ln -s self in/self
    ln -s absent in/dangling.j2c
    ln -s ../elsewhere/y.j2c in/linked.j2c
    gives 0 "linked.raw sub/x.raw" in
    said "in/sub/up: warning: skipped a link to a folder"
    said "in/self: warning: skipped a link that leads nowhere"
    said "in/dangling.j2c: warning: skipped a link that leads nowhere"
    ln -s elsewhere alias
    gives 0 "alias/y.raw in/sub/x.raw" alias/ in/sub
}

outputs_among_inputs() {
    plant sub/x.j2c
    for folder in out out .; do
        decode --recursive --format raw --out-dir $folder .
    done
    expect_files out out/sub out/sub/x.raw sub sub/x.j2c sub/x.raw
    plant sub/y.raw
    exits 1 decode --recursive --format raw --out-dir . .
    said "sub/y.raw: this output is also an input"
    cmp sub/y.raw "$data/ht-tiny.j2c"
}

# Root reads everything, unless it gives up that right.
unprivileged=()
((EUID != 0)) || unprivileged=(setpriv --inh-caps -all --bounding-set -all)

unreadable() {
    plant in/{closed,open}/x.j2c in/secret.j2c
    chmod 0 in/closed in/secret.j2c
    trap 'chmod 700 in/closed' EXIT
    exits 1 "${unprivileged[@]}" "$j2kcuda" decode --device cpu --recursive --format raw --out-dir out in
    said "in/closed: Permission denied"
    said "in/secret.j2c: Permission denied"
    is_tiny out/open/x.raw
}

tap_case "a folder is mirrored, however it is written" mirrors
tap_case "several operands are mirrored from the folder that has them all, each file once" several_operands
tap_case "files are known by their content" by_content
tap_case "a damaged file fails alone" damaged_file
tap_case "a search that finds nothing says so" nothing_found
tap_case "files of one stem in one folder keep their extensions" equal_stems
tap_case "links to files are followed, and others are named" links
tap_case "the output folder may be in the tree, or the tree itself" outputs_among_inputs
install -m 0 /dev/null "$tap_folder/secret"
if [[ $("${unprivileged[@]}" cat "$tap_folder/secret" 2>&1) == *secret:*denied ]]; then
    tap_case "what cannot be read is an error, and the rest goes on" unreadable
else
    tap_skip "what cannot be read is an error, and the rest goes on" "this user reads every file"
fi
tap_done
