# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash
# For test scripts that compare pixels with the fixtures' source pictures: as text, a sample to a line.

# shellcheck source=tests/support/tap.sh
. "$J2KCUDA_TEST_SRCDIR/tests/support/tap.sh"

# shellcheck disable=SC2034 # for the scripts that include this
data=$J2KCUDA_TEST_FIXTURES/data

# source_samples FIXTURE [COMPONENT]: the picture that the fixture was encoded from.
source_samples() {
    "$J2KCUDA_TEST_BUILDDIR/tests/fixtures/print-source" "$@"
}

# samples OD-TYPE [big]: of standard input.
samples() {
    od -An -v -t "$1" ${2:+--endian=$2} | tr -s ' ' '\n' | sed '/^$/d'
}

# has_samples COMMAND...: standard input equals what the command prints, which must be something.
has_samples() {
    "$@" >../expected
    test -s ../expected
    cmp - ../expected
}
