# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash disable=SC2154 # root, work and results come from .ci/run
# Steps in which other programs judge the files that the encoder and the transcoder write.

# need_peers PROGRAM: builds that program of tests/writing, and puts peer-decode and the two encoders on PATH.
need_peers() {
    [[ -e build/Makefile ]] || quickstart demo
    build -C build "tests/writing/$1"
    mkdir -p "$work/peer-bin"
    [[ $work/peer-bin/peer-decode -nt tests/writing/peer-decode.cpp ]] ||
        g++ -std=c++17 -O1 -Wall -Wextra -Werror -I"$peer_tools"/include{,/openjpeg-2.5} tests/writing/peer-decode.cpp \
            -L"$peer_tools/lib" -Wl,-rpath,"$peer_tools/lib" -lopenjph -lopenjp2 -o "$work/peer-bin/peer-decode"
    ln -sf "$peer_tools"/bin/{ojph,opj}_compress "$work/peer-bin"
    export PATH=$work/peer-bin:$PATH J2KCUDA_TEST_FIXTURES=$root/tests/fixtures J2KCUDA_TEST_BACKENDS=cpu
}

# recording PROGRAM ARGUMENT...: runs a program of tests/writing.
recording() {
    "$root/build/tests/writing/$1" "${@:2}" | tee -a "$results" | sed '/^ok/d'
}

# are_valid_jph FILE...: otherwise prints each file's name, and the tests that it failed.
are_valid_jph() {
    local report
    report=$("$python_tools/bin/jpylyzer" --format jph "$@")
    (($(grep -c '<isValid format="jph">True<' <<<"$report") == $#)) && return
    grep -E '<fileName>|>False<' <<<"$report" | grep -B1 '>False<'
    return 1
}

step_peers() {
    need_peers check-peers
    enter peers
    recording check-peers "$PWD"
    local files=(./*.jph)
    are_valid_jph "${files[@]}"
    echo "ok - jpylyzer finds ${#files[@]} files valid" >>"$results"
    head -c -2 "${files[0]}" >cut.part
    fails_with 'foundEOCMarker' are_valid_jph cut.part
}

step_archive() {
    if [[ ! -e ../shared/conformance/check ]]; then
        skip_step "the conformance streams are not in ../shared"
        return
    fi
    need_peers check-archive
    local workload
    recording check-archive --openjpeg ../shared/conformance/streams/*
    for workload in ../shared/workloads/{cinema-2k,ct,slide-tiles}-classic; do
        recording check-archive --openjpeg --growth 10 "$workload"/*
    done
}
