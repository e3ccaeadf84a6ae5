#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# The decoder's packaged example builds, and decodes a file on the CPU.
. debian/tests/common.sh

build htj2k /usr/share/doc/libj2kcuda-htj2k-dev/examples/one_image.c
./program "$data/ht-lossy-grey.j2c" >decoded

# The file is lossy, so a sample may differ by 1 from OpenJPEG's.
paste <(od -An -v -tu1 -w1 decoded) <(od -An -v -tu1 -w1 "$data/ht-lossy-grey-r0-l0.raw") |
    awk 'NF != 2 || ($1 - $2) ^ 2 > 1 { wrong = 1 } END { exit wrong || !NR }'
has_man_page j2kcuda_decoder_decode
