# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash
# TAP for test scripts. A case is a command, which runs in an empty folder and fails at its first failing step.

export LC_ALL=C
tap_count=0
tap_folder=$(mktemp -d) || exit
trap 'rm -rf "$tap_folder"' EXIT

# tap_case DESCRIPTION COMMAND...
tap_case() {
    local description=$1 status
    shift
    tap_count=$((tap_count + 1))
    mkdir "$tap_folder/$tap_count"
    # Not the condition of an `if`, where bash would ignore errexit.
    (
        set -eEu -o pipefail
        shopt -s inherit_errexit
        trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
        cd "$tap_folder/$tap_count"
        "$@"
    ) >"$tap_folder/log" 2>&1 </dev/null
    status=$?
    if ((status == 0)); then
        echo "ok $tap_count - $description"
    else
        echo "not ok $tap_count - $description"
        tail -n 30 "$tap_folder/log" | sed 's/^/# /'
    fi
}

# tap_skip DESCRIPTION REASON
tap_skip() {
    tap_count=$((tap_count + 1))
    echo "ok $tap_count - $1 # SKIP $2"
}

tap_done() {
    echo "1..$tap_count"
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
    [[ $1 == "$2" ]] || { printf 'got:      %s\nexpected: %s\n' "$1" "$2" >&2 && return 1; }
}

# expect_match FILE EXTENDED-REGEX
expect_match() {
    grep -Eq -- "$2" "$1" || { echo "no line matches $2 in:" >&2 && cat "$1" >&2 && return 1; }
}

# expect_no_match FILE EXTENDED-REGEX
expect_no_match() {
    [[ -r $1 ]] && ! grep -E -- "$2" "$1" >&2
}

# tap_case_on_drivers DESCRIPTION PROBE COMMAND...: a case on the fake driver, and one on the system's. PROBE is a
# program that needs CUDA, whose message tells whether there is no GPU.
tap_case_on_drivers() {
    J2KCUDA_DRIVER=$J2KCUDA_TEST_FAKE_DRIVER tap_case "fake: $1" "${@:3}"
    if [[ ${J2KCUDA_REQUIRE_GPU-} != 1 && $(J2KCUDA_DRIVER='' "$2" 2>&1) =~ CUDA\ driver|cuInit\ failed|no\ device ]]; then
        tap_skip "gpu: $1" "no GPU"
    else
        J2KCUDA_DRIVER='' tap_case "gpu: $1" "${@:3}"
    fi
}
