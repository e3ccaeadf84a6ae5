#!/bin/sh
# SPDX-License-Identifier: MIT OR Apache-2.0
# Derives the benchmark's further workloads from the standard ones. Needs opj_compress and ojph_compress.
set -eu

if [ $# -ne 2 ]; then
    echo "Usage: [J2KCUDA=path/to/j2kcuda] $0 WORKLOADS OUTPUT" >&2
    exit 2
fi
workloads=$1
output=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

decode() {
    "${J2KCUDA:-j2kcuda}" decode --device cpu "$@"
}

# The encoders chatter on standard output, and report their failures there too.
quietly() {
    "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2; return 1; }
}

# encode_classic PICTURES VARIANT OPTION...: makes the workload PICTURES-VARIANT.
encode_classic() {
    pictures=$scratch/$1
    folder=$output/$1-$2
    shift 2
    mkdir -p "$folder"
    for picture in "$pictures"/*; do
        name=${picture##*/}
        quietly opj_compress -i "$picture" -o "$folder/${name%.*}.j2k" "$@"
    done
}

# make_variants PICTURES RATIO LAYER_RATIOS [OPTION]...
make_variants() {
    kind=$1
    ratio=$2
    layer_ratios=$3
    shift 3
    encode_classic "$kind" bypass -r "$ratio" -M 1 "$@"
    encode_classic "$kind" terminated -r "$ratio" -M 4 "$@"
    encode_classic "$kind" layers -r "$layer_ratios" "$@"
    encode_classic "$kind" 32x32 -r "$ratio" -b 32,32 "$@"
}

mkdir -p "$output/untiled-6k"
decode "$workloads"/tiled-6k/* -o "$scratch/scene.ppm"
quietly ojph_compress -i "$scratch/scene.ppm" -o "$output/untiled-6k/scene.j2c" -qstep 0.01

# As in slide-tiles-classic, the tiles get the 9/7 wavelet at 10:1.
decode --format ppm --out-dir "$scratch/slide" "$workloads"/slide-tiles/*
make_variants slide 10 160,80,40,20,10 -I

# As in ct-classic, the slices are lossless. PGM has no sign, but its offset is the one that the encoder removes.
decode --format pgm --out-dir "$scratch/ct" "$workloads"/ct-slices/*
make_variants ct 1 80,40,20,10,1
