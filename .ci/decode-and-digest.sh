#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Runs J2KCUDA with these arguments, then appends a digest of each file in its --out-dir to DIGESTS.
export LC_ALL=C # for the order of the files
"$J2KCUDA" "$@"
status=$?
while (($# > 0)) && [[ $1 != --out-dir ]]; do
    shift
done
(cd "$2" && sha256sum -- *) >>"$DIGESTS"
# The caller tells a crash by the signal.
((status <= 128)) || kill -$((status - 128)) $$
exit $status
