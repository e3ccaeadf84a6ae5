/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Host twins of the hand-written PTX kernels that tests and examples launch. */
#include "fakecuda/internal.h"

#include <string.h>

#define READ_PARAMETER(variable, launch, index)                                                              \
    memcpy(&(variable), (launch)->parameters[index], sizeof(variable))

/* How many of `count` elements a launch with a thread for each reaches. */
static uint32_t elements_covered(const struct fakecuda_launch *launch, uint32_t count)
{
    const uint64_t threads = (uint64_t)launch->grid[0] * launch->block[0];
    return threads < count ? (uint32_t)threads : count;
}

static int saxpy(const struct fakecuda_launch *launch)
{
    uint64_t x_address = 0;
    uint64_t y_address = 0;
    float a = 0;
    uint32_t count = 0;
    READ_PARAMETER(x_address, launch, 0);
    READ_PARAMETER(y_address, launch, 1);
    READ_PARAMETER(a, launch, 2);
    READ_PARAMETER(count, launch, 3);
    const float *x = as_pointer(x_address);
    float *y = as_pointer(y_address);
    for (uint32_t i = 0; i < elements_covered(launch, count); i++)
        y[i] += a * x[i];
    return CU_OK;
}

static int add_to_words(const struct fakecuda_launch *launch)
{
    uint64_t address = 0;
    uint32_t count = 0;
    uint32_t addend = 0;
    READ_PARAMETER(address, launch, 0);
    READ_PARAMETER(count, launch, 1);
    READ_PARAMETER(addend, launch, 2);
    uint32_t *words = as_pointer(address);
    if (!words)
        return CU_ILLEGAL_ADDRESS;
    for (uint32_t i = 0; i < elements_covered(launch, count); i++)
        words[i] += addend;
    return CU_OK;
}

static int count_bytes(const struct fakecuda_launch *launch)
{
    uint64_t bytes_address = 0;
    uint32_t size = 0;
    uint64_t counts_address = 0;
    READ_PARAMETER(bytes_address, launch, 0);
    READ_PARAMETER(size, launch, 1);
    READ_PARAMETER(counts_address, launch, 2);
    const uint8_t *bytes = as_pointer(bytes_address);
    uint64_t *counts = as_pointer(counts_address);
    for (uint32_t i = 0; i < size; i++)
        counts[bytes[i]]++;
    return CU_OK;
}

/* Work is late here anyway. */
static int linger(const struct fakecuda_launch *launch)
{
    (void)launch;
    return CU_OK;
}

const struct fakecuda_twin built_in_twins[] = {
    {"saxpy", saxpy, {8, 8, 4, 4}},
    {"add_to_words", add_to_words, {8, 4, 4}},
    {"count_bytes", count_bytes, {8, 4, 8}},
    {"linger", linger, {8}},
    {.name = NULL},
};
