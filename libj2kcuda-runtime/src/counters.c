/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Diagnostics and statistics. */
#include "counters.h"

#include "internal.h"

static _Atomic uint64_t abandoned_count;
static _Atomic uint64_t abandoned_bytes;

void j2kcuda_count(j2kcuda_context *context, uint64_t *counter)
{
    j2kcuda_lock(context);
    j2kcuda_increment(counter);
    j2kcuda_unlock(context);
}

void j2kcuda_count_bytes(j2kcuda_context *context, j2kcuda_tally *tally, size_t bytes)
{
    j2kcuda_lock(context);
    j2kcuda_tally_add(tally, bytes);
    j2kcuda_unlock(context);
}

static void add_atomically(_Atomic uint64_t *counter, uint64_t amount)
{
    uint64_t old = atomic_load(counter);
    while (!atomic_compare_exchange_weak(counter, &old, j2kcuda_saturating_add(old, amount))) {
    }
}

void j2kcuda_count_abandoned(j2kcuda_context *context, size_t bytes)
{
    j2kcuda_count_bytes(context, &context->diagnostics.abandoned, bytes);
    add_atomically(&abandoned_count, 1);
    add_atomically(&abandoned_bytes, bytes);
}

j2kcuda_tally j2kcuda_process_abandoned(void)
{
    return (j2kcuda_tally){atomic_load(&abandoned_count), atomic_load(&abandoned_bytes)};
}

j2kcuda_status j2kcuda_context_diagnostics(j2kcuda_context *context, j2kcuda_diagnostics *diagnostics,
                                           j2kcuda_error *error)
{
    EXPECT(context && diagnostics, error);
    j2kcuda_lock(context);
    *diagnostics = context->diagnostics;
    j2kcuda_unlock(context);
    return J2KCUDA_OK;
}

void j2kcuda_statistics_merge(j2kcuda_statistics *total, const j2kcuda_statistics *part)
{
    if (!total || !part)
        return;
    total->dispatches = j2kcuda_saturating_add(total->dispatches, part->dispatches);
    total->copy_dispatches = j2kcuda_saturating_add(total->copy_dispatches, part->copy_dispatches);
    total->decode_dispatches = j2kcuda_saturating_add(total->decode_dispatches, part->decode_dispatches);
    total->hardware_decode = total->hardware_decode || part->hardware_decode;
}
