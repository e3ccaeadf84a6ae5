#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# The man pages say all that the public headers' comments do. Texts are compared by their letters and digits.
# shellcheck source=tests/support/tap.sh
. "$J2KCUDA_TEST_SRCDIR/tests/support/tap.sh"

# Prints a line for each part of the page: its heading, a tab and its letters.
parts_of_page() {
    awk '{ gsub(/\\f./, "") }
        /^\.S[HS] / { printf "\n%s\t", $0 }
        !/^\./ { gsub(/[^A-Za-z0-9]/, ""); printf "%s", $0 }' "$1"
}

# Prints the header as one line, without the bodies of its functions and the comments that are for tools.
flattened() {
    sed -E '/^\{/,/^\}/d; /^#/s/J2KCUDA_API//; /\/\* (SPDX-|clang-format |NOLINT)/d' "$1" | tr '\n' ' '
}

# page_matches HEADER PAGE
page_matches() {
    local comment='/\*([^*]|\*+[^*/])*\*+/' item letters name scope
    parts_of_page "$2" >parts
    flattened "$1" | grep -Eo "$comment|($comment )?(J2KCUDA_API|static inline) [^(]*\(" >items
    while read -r item; do
        scope=parts
        if [[ $item =~ ([a-z0-9_]+)\($ ]]; then
            name=${BASH_REMATCH[1]}
            expect_equal "$(<"${2%/*}/$name.3")" ".so man3/${2##*/}"
            scope=part
            grep -E "^\.SS .*[ *]$name \(.*"$'\t.' parts >part || { echo "$name has no text" && false; }
        fi
        [[ $item == /* ]] || continue
        letters=${item%\*/*}
        grep -qF "${letters//[^A-Za-z0-9]/}" "$scope" || { echo "lost or misplaced: $item" && false; }
    done <items
}

for layer in $J2KCUDA_TEST_LAYERS; do
    for header in "$J2KCUDA_TEST_SRCDIR/libj2kcuda-$layer"/include/j2kcuda/*.h; do
        name=$(basename "$header" .h)
        tap_case "$name.h: its page has every comment, and each function leads to its own" \
            page_matches "$header" "$J2KCUDA_TEST_BUILDDIR/build-man/$layer/man3/j2kcuda-$name.3"
    done
done
tap_done
