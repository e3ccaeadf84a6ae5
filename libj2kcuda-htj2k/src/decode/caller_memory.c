/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/caller_memory.h"

struct caller_memory j2kcuda_caller_memory(const struct decoding *decoding)
{
    const j2kcuda_request *request = &decoding->request;
    const struct source *source = &decoding->image->source;
    struct caller_memory memory = {.sample_bytes = decoding->output.sample_bytes};
    if (request->device_pixels)
        memory.device_pixels = (j2kcuda_extent){request->device_pixels, decoding->output.bytes};
    else
        memory.host_pixels = (j2kcuda_extent){(uintptr_t)request->host_pixels, decoding->output.bytes};
    if ((request->flags & J2KCUDA_KEEPS_BYTES) && source->bytes)
        memory.kept_bytes = (j2kcuda_extent){(uintptr_t)source->bytes, source->length};
    return memory;
}

/* Leaves `*is_pinned` alone unless it is so, since the decoding is in another thread's cache. */
static j2kcuda_status note_if_pinned(j2kcuda_context *context, j2kcuda_extent range, j2kcuda_extent *known,
                                     bool *is_pinned, j2kcuda_error *error)
{
    bool is_reachable = false;
    if (range.size > 0)
        TRY(j2kcuda_pinned_is_reachable(context, AT(const uint8_t, range.address), (size_t)range.size, known,
                                        &is_reachable, error));
    if (is_reachable)
        *is_pinned = true;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_check_caller_memory(j2kcuda_context *context, const struct caller_memory *memory,
                                           struct known_memory *known, struct decoding *decoding,
                                           j2kcuda_error *error)
{
    if (memory->device_pixels.size > 0)
        TRY(j2kcuda_external_check(context, memory->device_pixels.address, (size_t)memory->device_pixels.size,
                                   memory->sample_bytes, &known->device_pixels, error));
    TRY(note_if_pinned(context, memory->host_pixels, &known->host_pixels, &decoding->has_pinned_destination,
                       error));
    return note_if_pinned(context, memory->kept_bytes, &known->kept_bytes, &decoding->has_pinned_source,
                          error);
}
