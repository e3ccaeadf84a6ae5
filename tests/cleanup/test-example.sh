#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Runs the code-block example on the fake driver, and on a GPU if there is one.
set -u
example=$J2KCUDA_TEST_BUILDDIR/libj2kcuda-htj2k/examples/code_blocks
answer='  -304   -80    48   720     0  -144   176
  -112   656  -144  1680     0     0   272
  -400   784    48   592     0   -48   144
     0  1872   496 -1552     0     0     0'
no_gpu='cannot load the CUDA driver|cuInit failed|no device'

# check NUMBER NAME DRIVER
check() {
    local output name="$1 - $2: the example prints the conformance blocks' coefficients"
    if output=$(J2KCUDA_DRIVER=$3 "$example" 2>&1) && [[ $output == "$answer" ]]; then
        echo "ok $name"
    elif [[ $2 == gpu && ${J2KCUDA_REQUIRE_GPU-} != 1 && $output =~ $no_gpu ]]; then
        echo "ok $name # SKIP no GPU"
    else
        echo "not ok $name"
        echo "# ${output//$'\n'/ /}"
    fi
}

echo 1..2
check 1 fake "$J2KCUDA_TEST_FAKE_DRIVER"
check 2 gpu ''
