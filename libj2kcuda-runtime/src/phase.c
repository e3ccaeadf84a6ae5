/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Phase budgets: one operation's private tally against the context's cap. */
#include "internal.h"
#include "ledger.h"

#include <stdlib.h>

j2kcuda_status j2kcuda_phase_begin(const j2kcuda_context *context, const char *label, size_t live_bytes,
                                   j2kcuda_phase *phase, j2kcuda_error *error)
{
    EXPECT(context && label && phase, error);
    *phase = (j2kcuda_phase){.label = label, .cap = context->ledger->cap, .bytes = live_bytes};
    return j2kcuda_admit(live_bytes, 0, phase->cap, label, error);
}

j2kcuda_status j2kcuda_phase_charge(j2kcuda_phase *phase, size_t count, size_t size, j2kcuda_error *error)
{
    EXPECT(phase && phase->label, error);
    /* A product that overflows is refused in the same words as a sum that does. */
    if (size != 0 && count > SIZE_MAX / size)
        return j2kcuda_admit(SIZE_MAX, 1, phase->cap, phase->label, error);
    TRY(j2kcuda_admit(phase->bytes, count * size, phase->cap, phase->label, error));
    phase->bytes += count * size;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_phase_allocate(j2kcuda_phase *phase, size_t count, size_t size, void **memory,
                                      j2kcuda_error *error)
{
    if (memory)
        *memory = NULL;
    EXPECT(memory, error);
    TRY(j2kcuda_phase_charge(phase, count, size, error));

    const size_t bytes = count * size;
    if (bytes == 0)
        return J2KCUDA_OK;
    *memory = malloc(bytes);
    if (*memory)
        return J2KCUDA_OK;
    phase->bytes -= bytes;
    return j2kcuda_no_memory(error, bytes);
}
