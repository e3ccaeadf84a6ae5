/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Arithmetic on counters that stop at their maximum. The caller does any locking. */
#ifndef J2KCUDA_RUNTIME_COUNTERS_H
#define J2KCUDA_RUNTIME_COUNTERS_H

#include <j2kcuda/buffer.h>

static inline uint64_t j2kcuda_saturating_add(uint64_t a, uint64_t b)
{
    return b > UINT64_MAX - a ? UINT64_MAX : a + b;
}

static inline void j2kcuda_increment(uint64_t *counter)
{
    *counter = j2kcuda_saturating_add(*counter, 1);
}

static inline void j2kcuda_raise(uint64_t *peak, uint64_t value)
{
    if (*peak < value)
        *peak = value;
}

static inline void j2kcuda_tally_add(j2kcuda_tally *tally, size_t bytes)
{
    j2kcuda_increment(&tally->count);
    tally->bytes = j2kcuda_saturating_add(tally->bytes, bytes);
}

static inline void j2kcuda_tally_remove(j2kcuda_tally *tally, size_t bytes)
{
    tally->count--;
    tally->bytes -= bytes;
}

static inline void j2kcuda_tally_raise(j2kcuda_tally *peak, j2kcuda_tally now)
{
    j2kcuda_raise(&peak->count, now.count);
    j2kcuda_raise(&peak->bytes, now.bytes);
}

static inline void j2kcuda_gauge_add(j2kcuda_gauge *gauge, size_t bytes)
{
    j2kcuda_tally_add(&gauge->now, bytes);
    j2kcuda_tally_raise(&gauge->peak, gauge->now);
}

#endif
