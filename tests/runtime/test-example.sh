#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Runs the runtime's examples on the fake driver, and on a GPU if there is one.

# shellcheck source=tests/support/tap.sh
. "$J2KCUDA_TEST_SRCDIR/tests/support/tap.sh"

saxpy=$J2KCUDA_TEST_BUILDDIR/libj2kcuda-runtime/examples/saxpy
entropy=$J2KCUDA_TEST_BUILDDIR/libj2kcuda-runtime/examples/entropy

adds_up() {
    "$saxpy" >output
    expect_match output 'the first 100000 odd numbers add up to 10000000000$'
}

says_why() {
    local status=0
    J2KCUDA_DRIVER=/nonexistent "$saxpy" 2>errors || status=$?
    expect_equal "$status" 1
    expect_match errors 'cannot load the CUDA driver'
}

# A half, a quarter and two eighths make 1.75 bits. Each value lies in other parts of the file.
measures_entropy() {
    local run
    for run in a:12000000 b:6000000 c:3000000 d:3000000; do
        head -c "${run#*:}" /dev/zero | tr '\0' "${run%:*}"
    done >large
    expect_equal "$("$entropy" large)" "24000000 bytes, 1.7500 bits a byte"
    expect_equal "$("$entropy" /dev/null)" "0 bytes, 0.0000 bits a byte"
}

tap_case "the example says when there is no driver" says_why
tap_case_on_drivers "the example's sum is right" "$saxpy" adds_up
tap_case_on_drivers "a file of several parts has the right entropy" "$saxpy" measures_entropy
tap_done
