/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/processor.h"

#include <sched.h>

uint32_t j2kcuda_usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1U;
}

#if defined(__x86_64__)
#include <cpuid.h>

#define CACHE_LEAF 4U /* Intel's. AMD leaves it empty, which suits: its caches belong to groups of cores. */
#define MOST_CACHES 8U

uint64_t j2kcuda_shared_cache_bytes(void)
{
    for (uint32_t index = 0; index < MOST_CACHES; index++) {
        uint32_t kind = 0, shape = 0, last_set = 0, flags = 0;
        if (!__get_cpuid_count(CACHE_LEAF, index, &kind, &shape, &last_set, &flags) || kind == 0)
            break;
        const uint64_t ways = (shape >> 22) + 1U;
        const uint64_t partitions = (shape >> 12 & 0x3FFU) + 1U;
        const uint64_t line_bytes = (shape & 0xFFFU) + 1U;
        if ((kind >> 5 & 7U) == 3)
            return ways * partitions * line_bytes * ((uint64_t)last_set + 1U);
    }
    return 0;
}

#else

uint64_t j2kcuda_shared_cache_bytes(void)
{
    return 0;
}

#endif
