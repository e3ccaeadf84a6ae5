# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash disable=SC2154 # root, work and results come from .ci/run
# Steps that run the tests.

threaded_tests=(
    tests/driver/test-load
    tests/runtime/test-{context,kernel,pinned,stream,threads}
    tests/htj2k/test-{batches,endurance,opened,resident{,-bounds,-lives},threads}
    tests/cleanup/test-handles
)

quickstart() {
    ./quickstart "$1" --enable-strict CUDA_ARCHS=90 CFLAGS=-O2
}

step_check() {
    recording_tests build quickstart check
    ./quickstart demo | grep 'wrote build/julia.png'

    build -C build bench
    J2KCUDA_DRIVER=$root/build/tests/fakecuda/.libs/libfakecuda.so build/tests/bench/bench --skip peer --batch 2 \
        --seconds 0 tests/fixtures/data/ht-tiny.j2c+tests/fixtures/data/classic-tiny.j2c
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
    recording_tests . build check
}

step_tsan() {
    configure_in tsan --disable-tools CC=clang CFLAGS="-O1 -gline-tables-only -fsanitize=thread"
    # Builds only what those tests need.
    recording_tests . build check TESTS="${threaded_tests[*]}" \
        check_PROGRAMS="${threaded_tests[*]} $(echo tests/fakecuda/.libs/lib{fake,short,stub}cuda.so)"
}

# qemu is named in each call, since the kernel may have no binfmt_misc to start it. That leaves out the test scripts.
step_aarch64() {
    local programs
    # These two would take several times as long as the rest.
    programs=$(project_files 'tests/'{driver,runtime,htj2k,encoder}'/test-*.c' | sed 's/\.c$//' |
        grep -Ev '/test-(opened-cuts|opened-lies)$' | xargs)
    # -O2 is where gcc vectorises, and would fuse multiply-adds.
    configure_in aarch64 --host=aarch64-linux-gnu --enable-strict --without-{libpng,libtiff,lcms2} CFLAGS=-O2
    export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu J2KCUDA_TEST_BACKENDS=cpu
    recording_tests . build check LOG_COMPILER=qemu-aarch64 TESTS="$programs" \
        check_PROGRAMS="$programs $(echo tests/fakecuda/.libs/lib{fake,short,stub}cuda.so)"
    decodes_fixture qemu-aarch64 -E LD_LIBRARY_PATH="$(printf %s: "$PWD"/libj2kcuda-*/.libs)" tools/.libs/j2kcuda
}
