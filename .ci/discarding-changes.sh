#!/usr/bin/env -S unshare --mount bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash
# Usage, as root: discarding-changes.sh COMMAND...
# Runs a command that installs packages. What it writes to the system's folders goes to memory, and ends with it,
# so that no other build finds an installed j2kcuda.
set -eu

mount -t tmpfs tmpfs /run
for folder in etc usr var; do
    changes=/run/changes/$folder
    mkdir -p "$changes"/{upper,work}
    mount -t overlay overlay -o "lowerdir=/$folder,upperdir=$changes/upper,workdir=$changes/work" "/$folder"
done
exec "$@"
