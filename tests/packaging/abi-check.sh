#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Run by `make abi-check`: compares this build's interfaces with those of a commit. abi_check.py says what passes.
# Usage: abi-check.sh SOURCE-FOLDER COMMIT LAYER...
set -eu -o pipefail

source=$1 commit=$2
shift 2
base=$(mktemp -d)
trap 'rm -rf "$base"' EXIT
git -C "$source" archive "$commit" | tar -xC "$base"
echo "Comparing with $commit"
python3 "$source/tests/packaging/abi_check.py" "$base" "$source" . "$@"
