#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Each public header compiles alone, twice over, with only its own layer and those below on the path.
# shellcheck source=tests/support/tap.sh
. "$J2KCUDA_TEST_SRCDIR/tests/support/tap.sh"

# compile_all LAYER COMPILER...
compile_all() {
    local flags=J2KCUDA_TEST_${1^^}_CPPFLAGS header words=() word
    for word in ${!flags}; do
        [[ $word == -D* ]] || words+=("$word")
    done
    # The flags name folders from the top of the build.
    cd "$J2KCUDA_TEST_BUILDDIR" || return
    for header in "$J2KCUDA_TEST_SRCDIR/libj2kcuda-$1"/include/j2kcuda/*.h; do
        printf '#include <j2kcuda/%s>\n' "${header##*/}" "${header##*/}" |
            "${@:2}" "${words[@]}" -Wall -Wextra -Wpedantic -Wconversion -Werror -fsyntax-only -
    done
}

# shellcheck disable=SC2086,SC2153 # a compiler may come with flags
for layer in $J2KCUDA_TEST_LAYERS; do
    tap_case "$layer: headers are valid C11" compile_all "$layer" $J2KCUDA_TEST_CC -x c -std=c11
    if [[ $J2KCUDA_TEST_CXX ]]; then
        tap_case "$layer: headers are valid C++11" compile_all "$layer" $J2KCUDA_TEST_CXX -x c++ -std=c++11
    else
        tap_skip "$layer: headers are valid C++11" "no C++ compiler"
    fi
done
tap_done
