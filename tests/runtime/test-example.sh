#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Runs the runtime's example on the fake driver, and on a GPU if there is one.

# shellcheck source=tests/support/tap.sh
. "$J2KCUDA_TEST_SRCDIR/tests/support/tap.sh"

saxpy=$J2KCUDA_TEST_BUILDDIR/libj2kcuda-runtime/examples/saxpy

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

tap_case "the example says when there is no driver" says_why
tap_case_on_drivers "the example's sum is right" "$saxpy" adds_up
tap_done
