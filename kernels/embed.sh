#!/bin/sh
# SPDX-License-Identifier: MIT OR Apache-2.0
# Usage: embed.sh FILE NAME
# Prints C that defines NAME as the file's bytes and a NUL, which ends PTX text, and NAME_size as their count.
set -eu
test -s "$1"

cat <<END
#include <stddef.h>

extern __attribute__((visibility("hidden"))) const unsigned char $2[];
extern __attribute__((visibility("hidden"))) const size_t $2_size;

_Alignas(16) const unsigned char $2[] = {
END
od -An -v -tu1 "$1" | sed 's/ *\([0-9][0-9]*\)/\1,/g'
cat <<END
0};
const size_t $2_size = sizeof $2;
END
