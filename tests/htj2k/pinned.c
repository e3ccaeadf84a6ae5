/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/pinned.h"

#include "support/host_memory.h"
#include "support/tap.h"

struct bytes pinned_filled(size_t size, uint8_t value)
{
    void *data = NULL;
    if (size == 0)
        return (struct bytes){0};
    if (backend.driver)
        CUDA(cuMemHostAlloc, &data, size, 0);
    else
        data = test_allocate(size);
    if (!data)
        tap_bail_out("no pinned memory");
    return (struct bytes){memset(data, value, size), size};
}

struct bytes pinned_copy(const uint8_t *data, size_t size)
{
    const struct bytes block = pinned_filled(size, 0);
    if (size > 0)
        memcpy(block.data, data, size);
    return block;
}

void pinned_free(struct bytes *block)
{
    if (backend.driver && block->data)
        CUDA(cuMemFreeHost, block->data);
    else
        test_free(block->data);
    *block = (struct bytes){0};
}

j2kcuda_request of_kept_bytes(j2kcuda_request request, struct bytes file)
{
    request.bytes = file.data;
    request.length = file.size;
    request.flags |= J2KCUDA_KEEPS_BYTES;
    return request;
}
