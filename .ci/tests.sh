# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash disable=SC2154 # root, work and results come from .ci/run
# Steps that run the tests.

threaded_tests=(
    tests/driver/test-load
    tests/runtime/test-{context,kernel,pinned,stream,threads}
    tests/htj2k/test-{batches,endurance,resident-{bounds,lives},threads}
    tests/cleanup/test-handles
    tests/writing/test-batches
)
# These decode every fixture, which takes the emulator minutes under TSan.
threaded_cpu_tests=(tests/htj2k/test-{opened,resident})

quickstart() {
    ./quickstart "$1" --enable-strict CUDA_ARCHS=90 CFLAGS=-O2
}

step_check() {
    local status=0
    J2KCUDA_REQUIRE_PYTHON=1 PIP_CONSTRAINT=$root/.ci/requirements.txt recording_tests build quickstart check || status=1
    python3 .ci/junit_to_tap.py build/python/{own,fake}.xml >>"$results"
    ((status == 0))
    ./quickstart demo | grep 'wrote build/julia.png'

    build -C build bench
    J2KCUDA_DRIVER=$root/build/tests/fakecuda/.libs/libfakecuda.so build/tests/bench/bench --skip peer --batch 2 \
        --seconds 0 tests/fixtures/data/ht-tiny.j2c+tests/fixtures/data/classic-tiny.j2c
    J2KCUDA_DRIVER=$root/build/tests/fakecuda/.libs/libfakecuda.so build/tests/bench/bench-encode --skip peer --batch 2 \
        --seconds 0 --rounds 1 --submitters 2 tests/fixtures/data/ht-rgb.j2c tests/fixtures/data/classic-tiny.j2c
}

# conformance_on DEVICE: also notes a digest of every output in DEVICE.digests.
conformance_on() {
    local check=(python3 "$root/../shared/conformance/check" "$root/.ci/decode-and-digest.sh" --device "$1")
    local -x J2KCUDA=$root/build/tools/j2kcuda DIGESTS=$PWD/$1.digests \
        J2KCUDA_DRIVER=$root/build/tests/fakecuda/.libs/libfakecuda.so
    : >"$DIGESTS"
    "${check[@]}" >"$1.tap" && "${check[@]}" --cases "$root/../shared/field/cases.tsv" >>"$1.tap"
}

step_conformance() {
    if [[ ! -e ../shared/conformance/check ]]; then
        skip_step "the conformance streams are not in ../shared"
        return
    fi
    [[ -e build/Makefile ]] || quickstart demo
    build -C build
    build -C build tests/fakecuda/.libs/libfakecuda.so tests/htj2k/test-truncation
    enter conformance
    local status=0
    conformance_on cpu &
    conformance_on cuda || status=1
    wait $! || status=1
    cat cpu.tap cuda.tap >>"$results"
    grep -hv '^ok' cpu.tap cuda.tap
    J2KCUDA_TEST_FIXTURES=$root/tests/fixtures J2KCUDA_TEST_BACKENDS=cpu J2KCUDA_TEST_CUT_STEP=37 \
        "$root/build/tests/htj2k/test-truncation" "$root/../shared/conformance/streams/ct_signed_padded.j2c" |
        tee -a "$results" | sed '/^ok/d'
    test -s cpu.digests
    diff cpu.digests cuda.digests
    return $status
}

step_asan() {
    configure_in asan --enable-strict CC=clang \
        CFLAGS="-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all"
    # The self-check is slow here, and the check step has swept all of it. Each place still gets two kinds of fault.
    J2KCUDA_TEST_FAULT_SKIPS=4 J2KCUDA_TEST_SELF_CHECK_SKIPS=200 recording_tests . build check
}

# check_only PROGRAM...: builds only what those tests need.
check_only() {
    recording_tests . build check TESTS="$*" check_PROGRAMS="$* $(echo tests/fakecuda/.libs/lib{fake,short,stub}cuda.so)"
}

step_tsan() {
    configure_in tsan --disable-tools CC=clang CFLAGS="-O1 -gline-tables-only -fsanitize=thread"
    check_only "${threaded_tests[@]}"
    J2KCUDA_TEST_BACKENDS=cpu check_only "${threaded_cpu_tests[@]}"
}

# qemu is named in each call, since the kernel may have no binfmt_misc to start it. That leaves out the test scripts.
step_aarch64() {
    local programs
    # These two would take several times as long as the rest.
    programs=$(project_files 'tests/'{driver,runtime,htj2k,encoder}'/test-*.c' tests/writing/test-properties.c |
        sed 's/\.c$//' | grep -Ev '/test-(opened-cuts|opened-lies)$' | xargs)
    # -O2 is where gcc vectorises, and would fuse multiply-adds.
    configure_in aarch64 --host=aarch64-linux-gnu --enable-strict --without-{libpng,libtiff,lcms2} CFLAGS=-O2
    export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu J2KCUDA_TEST_BACKENDS=cpu
    # shellcheck disable=SC2086 # a list
    LOG_COMPILER=qemu-aarch64 check_only $programs
    decodes_fixture qemu-aarch64 -E LD_LIBRARY_PATH="$(printf %s: "$PWD"/libj2kcuda-*/.libs)" tools/.libs/j2kcuda
}
