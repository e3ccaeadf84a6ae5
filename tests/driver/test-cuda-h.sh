#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# driver.h works before and after the toolkit's cuda.h, and agrees with it.
# shellcheck source=tests/support/tap.sh
. "$J2KCUDA_TEST_SRCDIR/tests/support/tap.sh"

toolkit=${CUDA_PATH:-/usr/local/cuda}/include

# compiles FIRST SECOND COMPILER...
compiles() {
    "${@:3}" -I"$J2KCUDA_TEST_SRCDIR/libj2kcuda-driver/include" -isystem "$toolkit" \
        -Wall -Wextra -Wpedantic -Werror -fsyntax-only - <<END
#include <$1>
#include <$2>
#include <assert.h>

#define IS_SET(symbol, parameters) && driver->symbol
bool is_full(const j2kcuda_driver *driver)
{
    return true J2KCUDA_DRIVER_REQUIRED(IS_SET) J2KCUDA_DRIVER_OPTIONAL(IS_SET);
}

int use(const j2kcuda_driver *driver, CUfunction function, CUstream stream, CUevent event, float *time)
{
    return driver->cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL) +
           driver->cuEventElapsedTime(time, event, event) + cuEventElapsedTime(time, event, event);
}

static_assert(J2KCUDA_DRIVER_BASE_SIZE == 52 * sizeof(void *), "the table has moved");
#define SAME(ours, theirs) static_assert(offsetof(j2kcuda_cu_copy_2d, ours) == offsetof(CUDA_MEMCPY2D, theirs), #ours);
SAME(source.memory_type, srcMemoryType) SAME(source.host, srcHost) SAME(source.device, srcDevice)
SAME(source.pitch, srcPitch) SAME(target.pitch, dstPitch) SAME(width, WidthInBytes) SAME(height, Height)
END
}

# in_either_order COMPILER...
in_either_order() {
    local streams
    for streams in -UCUDA_API_PER_THREAD_DEFAULT_STREAM -DCUDA_API_PER_THREAD_DEFAULT_STREAM; do
        compiles cuda.h j2kcuda/driver.h "$@" "$streams"
        compiles j2kcuda/driver.h cuda.h "$@" "$streams"
    done
}

# shellcheck disable=SC2086,SC2153 # a compiler may come with flags
if [[ -e $toolkit/cuda.h && $J2KCUDA_TEST_CXX ]]; then
    tap_case "with cuda.h, in C" in_either_order $J2KCUDA_TEST_CC -x c -std=c11
    tap_case "with cuda.h, in C++" in_either_order $J2KCUDA_TEST_CXX -x c++ -std=c++11
else
    tap_skip "with cuda.h" "it needs a CUDA toolkit and a C++ compiler"
fi
tap_done
