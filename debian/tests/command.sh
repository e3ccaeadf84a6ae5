#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# The command finds no GPU, and gives OpenJPEG's samples for an HT file and a classic one.
. debian/tests/common.sh

j2kcuda decode --reduce 1 --planar --format raw -o ht.raw "$data/ht-rgb.j2c" 2>messages
cmp ht.raw "$data/ht-rgb-r1-l0.raw"
j2kcuda decode --layers 2 --planar --format raw -o classic.raw "$data/classic-layers.j2c" 2>>messages
cmp classic.raw "$data/classic-layers-r0-l2.raw"
grep 'using the CPU' messages
