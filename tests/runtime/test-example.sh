#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Runs the runtime's example on the fake driver, on no driver, and on a GPU if there is one.
set -u
example=$J2KCUDA_TEST_BUILDDIR/libj2kcuda-runtime/examples/saxpy
answer='add up to 10000000000'

# expect NUMBER NAME STATUS TEXT: judges the last run.
expect() {
    if [[ $status -eq $3 && $output == *"$4"* ]]; then
        echo "ok $1 - $2"
    else
        echo "not ok $1 - $2"
        echo "# status $status: $output"
    fi
}

run_with_driver() {
    output=$(J2KCUDA_DRIVER=$1 "$example" 2>&1)
    status=$?
}

echo 1..3
run_with_driver "$J2KCUDA_TEST_FAKE_DRIVER"
expect 1 'fake: the example gets the right sum' 0 "$answer"

run_with_driver /nonexistent
expect 2 'the example says when there is no driver' 1 'cannot load the CUDA driver'

run_with_driver ''
no_gpu='cannot load the CUDA driver|cuInit failed|no device'
if [[ ${J2KCUDA_REQUIRE_GPU-} != 1 && $output =~ $no_gpu ]]; then
    echo 'ok 3 - gpu: the example gets the right sum # SKIP no GPU'
else
    expect 3 'gpu: the example gets the right sum' 0 "$answer"
fi
