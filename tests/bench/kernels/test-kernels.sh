#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# bench-kernels passes the kernels as they are, and names each one that goes wrong.

# shellcheck source=tests/support/tap.sh
. "$J2KCUDA_TEST_SRCDIR/tests/support/tap.sh"

programs=$J2KCUDA_TEST_BUILDDIR/tests/bench
data=$J2KCUDA_TEST_FIXTURES/data
streams=$J2KCUDA_TEST_SRCDIR/libj2kcuda-htj2k/self-check
# Between them, the self-check's streams reach every kernel.
mixture=$(printf '%s+' "$streams"/*.j2c)
mixture=${mixture%+}

probe() {
    "$programs/bench-kernels" --batch 1 --seconds 0 "$data/ht-tiny.j2c"
}

# passes WORKLOAD BATCH LINE...: each of these lines ends in "ok".
passes() {
    "$programs/bench-kernels" --batch "$2" --seconds 0 "$1" >table
    expect_match table "a piece of $2 images"
    for line in "${@:3}"; do
        expect_match table "^$line .* ok$"
    done
}

# fails PROGRAM WORKLOAD MESSAGE
fails() {
    local status=0
    "$programs/$1" --batch 6 --seconds 0 "$2" >table 2>messages || status=$?
    expect_match messages "$3"
    expect_no_match table ' ok$'
    expect_equal "$status" 1
}

notices_idle() {
    J2KCUDA_TEST_IDLE_KERNEL=j2kcuda_$1 fails kernels/with-faults "$mixture" "FAILED after $2"
}

# The first download follows the transfer, the second expand_grids and the third the HT kernels.
notices_wrong_status() {
    J2KCUDA_TEST_BAD_DOWNLOAD=$1 fails kernels/with-faults "$data/ht-one-block.j2c" "after $2: .*block 0 has status"
}

refuses_damage() {
    head -c -40 "$data/ht-grey.j2c" >cut.j2c
    J2KCUDA_DRIVER=$J2KCUDA_TEST_FAKE_DRIVER fails bench-kernels "$data/ht-tiny.j2c+cut.j2c" 'mixed: .*image 1'
}

tap_case_on_drivers "HT tiles" probe passes "$data/ht-lossy-tiles.j2c" 1 'ht_\* together' wavelet_level
tap_case_on_drivers "HT with refinement" probe passes "$streams/ht_refined.j2c" 2 'ht_\* together +3'
tap_case_on_drivers "classic" probe passes "$data/classic-tiny.j2c" 2 'classic_\* together +2'
tap_case_on_drivers "composed" probe passes "$data/ht-420.j2c" 1 compose
tap_case_on_drivers "all kernels in one piece" probe passes "$mixture" 6 'transfer in' expand_grids \
    'ht_\* together' 'classic_\* together' zero_blocks wavelet_{level,grey,colour} compose 'transfer out'

for kernel in transfer expand_grids zero_blocks wavelet_{level,grey,colour} compose; do
    tap_case "an idle $kernel is named" notices_idle "$kernel" "$kernel: "
done
for kernel in ht_{vlc,refine,magsgn} classic_{passes,gather}; do
    tap_case "an idle $kernel fails its group" notices_idle "$kernel" ".*: ${kernel%_*}_\* together differ"
done
tap_case "a wrong bit in a preset status is found" notices_wrong_status 2 expand_grids
tap_case "a wrong bit in a final status is found" notices_wrong_status 3 ht_magsgn
tap_case "a damaged file is refused" refuses_damage
tap_done
