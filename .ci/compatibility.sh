# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash disable=SC2154 # root, work and results come from .ci/run
# Steps that hold the libraries to the last release. They need a clone with its history.

release=$(sed -n 's/^ABI_BASE = //p' "$root/tests/packaging/local.mk")
layers=(driver runtime htj2k)

# The release's tests that use only public headers, and assert nothing that a later release may improve.
released_test_programs=(
    tests/driver/test-load
    tests/runtime/test-{buffer,pool,stream,submission}
    tests/htj2k/test-{destinations,fixtures}
    tests/cleanup/test-coefficients
)
released_test_scripts=(tests/runtime/test-example.sh tests/htj2k/test-examples.sh)
released_helpers=(
    libj2kcuda-runtime/examples/saxpy
    libj2kcuda-htj2k/examples/{code_blocks,one_image,pipeline,region}
    tests/fakecuda/.libs/lib{fake,short,stub}cuda.so
    tests/fixtures/print-source
)

# Moves to $work/release, which holds the release's sources.
unpack_release() {
    enter release
    git -C "$root" archive "$release" | tar -x
}

# Makes in $work/grown the libraries of an imagined next release, with every change that is allowed.
need_grown() {
    need_source
    [[ ! $work/grown/built -nt $work/source/configure ]] || return 0
    enter grown
    cp -a "$work/source/." .
    perl -0pi -e 's/(typedef struct \w+ \{\s*size_t size;.*?\n)\}/$1    uint64_t planted[8];\n}/gs' \
        libj2kcuda-*/include/j2kcuda/*.h
    sed -i 's/^} j2kcuda_status;/, J2KCUDA_PLANTED &\nJ2KCUDA_API void j2kcuda_planted(void);/' \
        libj2kcuda-driver/include/j2kcuda/error.h
    echo 'void j2kcuda_planted(void) {}' >>libj2kcuda-driver/src/error.c
    echo 'J2KCUDA_DRIVER_99.0 { global: j2kcuda_planted; };' >>libj2kcuda-driver/libj2kcuda-driver.map
    ./configure --quiet "${quick[@]}" --disable-tools CFLAGS="$guarded_cflags"
    build
    touch built
}

# abi_check_of NAME: `make abi-check` in $work/NAME, whose sources are a copy without the history.
abi_check_of() {
    GIT_DIR=$(git -C "$root" rev-parse --absolute-git-dir) build -C "$work/$1" abi-check
    echo "ok - $1 is compatible" >>"$results"
}

# abi_refuses LAYER/HEADER SED-SCRIPT MESSAGE: for the present headers, edited by the script.
abi_refuses() {
    local layer=${1%/*}
    enter planted
    cp -r "$work/source"/libj2kcuda-* .
    sed -i "$2" "libj2kcuda-$layer/include/j2kcuda/${1#*/}"
    fails_with "$3" python3 "$root/tests/packaging/abi_check.py" "$work/release" . "$work/present" "$layer"
}

step_abi() {
    need_present
    need_grown
    abi_check_of present
    abi_check_of grown

    unpack_release
    abi_refuses htj2k/decoder.h 's/^typedef struct j2kcuda_decoder_stats {/& uint64_t planted;/' \
        'j2kcuda_decoder_stats has .planted.* in place of .size'
    abi_refuses runtime/buffer.h 's/j2kcuda_pool_fit fit;/& uint32_t planted;/' \
        'j2kcuda_pool_options has .planted.* in place of .cache_bytes'
    abi_refuses htj2k/request.h 's/const uint8_t \*bytes;/uint8_t *bytes;/' 'j2kcuda_request has .bytes.* in place of'
    abi_refuses htj2k/probe.h 's/^} j2kcuda_channel;/uint64_t planted; &/' 'j2kcuda_channel has grown'
    abi_refuses driver/error.h 's/^} j2kcuda_error;/uint64_t planted; &/' 'j2kcuda_error has grown'
    abi_refuses driver/error.h 's/J2KCUDA_ERROR_CORRUPT,/J2KCUDA_PLANTED, &/' 'j2kcuda_status has .J2KCUDA_PLANTED'
    abi_refuses htj2k/cleanup.h 's/\(J2KCUDA_CLEANUP_FRACTION\) = [^,/]*/\1 = 64 /' 'has .J2KCUDA_CLEANUP_FRACTION at 64'
    abi_refuses driver/driver.h 's/typedef int32_t j2kcuda_cu_device/typedef uint32_t j2kcuda_cu_device/' \
        'typedef j2kcuda_cu_device was'
    abi_refuses driver/driver.h 's/is_forked(void)/is_forked(int planted)/' 'j2kcuda_process_is_forked was'
    abi_refuses driver/driver.h '/is_forked(void)/d' 'j2kcuda_process_is_forked is gone'
    fails_with 'symbol j2kcuda_planted is gone' \
        python3 "$root/tests/packaging/abi_check.py" "$work/grown" "$work/source" "$work/present" driver

    # A launch has no tail padding, so the release is given some.
    sed -i 's/^} j2kcuda_launch;/bool last; &/' "$work/release/libj2kcuda-runtime/include/j2kcuda/kernel.h"
    abi_refuses runtime/kernel.h 's/^} j2kcuda_launch;/bool last; uint32_t planted; &/' \
        'j2kcuda_launch has .planted.* in its released tail padding'
}

# Prints what the command of the current folder makes of its fixtures.
command_transcript() {
    local data=tests/fixtures/data device
    export J2KCUDA_DRIVER=$PWD/tests/fakecuda/.libs/libfakecuda.so
    tools/j2kcuda info --json "$data"/*.j2c "$data"/*.jp2
    for device in cpu cuda; do
        rm -rf out
        tools/j2kcuda decode --device "$device" --format raw --out-dir out "$data"/*.j2c "$data"/*.jp2
        tools/j2kcuda decode --device "$device" --format pnm --out-dir out --reduce 1 --region 3,2,9,7 \
            --cache 1M "$data"/{ht-rgb,ht-lossy-rgb,ht-420,classic-layers}.j2c
        sha256sum out/*
    done
}

# upgrade_to NAME: puts the libraries of $work/NAME in the place of the release's, as a package upgrade does.
upgrade_to() {
    local layer library
    for layer in "${layers[@]}"; do
        library=libj2kcuda-$layer/.libs/libj2kcuda-$layer.so.0
        cp "$work/$1/$library" "$(realpath "$library")"
    done
    # The fake driver holds the kernels, so it goes with the libraries.
    cp "$work/present/tests/fakecuda/.libs/libfakecuda.so" tests/fakecuda/.libs
}

# release_runs_on NAME
release_runs_on() {
    upgrade_to "$1"
    command_transcript >"$1.transcript"
    diff released.transcript "$1.transcript"
    echo "ok - the command gives the same on $1" >>"$results"
    recording_tests . build check TESTS="${released_test_programs[*]} ${released_test_scripts[*]}" \
        check_PROGRAMS= check_LTLIBRARIES=
}

# The grown libraries show that every struct is copied by its caller's size, also those that have yet to grow.
step_upgrade() {
    need_present
    need_grown
    build -C "$work/present" tests/fakecuda/.libs/libfakecuda.so
    unpack_release
    autoreconf -fi
    ./configure --quiet "${quick[@]}" CFLAGS="$guarded_cflags"
    build
    build "${released_test_programs[@]}" "${released_helpers[@]}"
    command_transcript >released.transcript
    release_runs_on present
    release_runs_on grown
}
