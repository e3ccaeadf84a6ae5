# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash disable=SC2034 # the tests use data
set -eu -o pipefail

data=$PWD/tests/fixtures/data
cd "$AUTOPKGTEST_TMP" || exit

# The results must be the same on a testbed that has a GPU.
export J2KCUDA_DRIVER=/nonexistent

# build LAYER SOURCE: makes ./program.
build() {
    local flags
    flags=$(pkg-config --cflags --libs "j2kcuda-$1")
    # shellcheck disable=SC2086 # a list of flags
    gcc -Wall -Werror "$2" $flags -o program
}

# has_man_page FUNCTION
has_man_page() {
    MANWIDTH=200 man 3 "$1" | grep "$1 ("
}
