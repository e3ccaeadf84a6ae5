/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Copies and fills. */
#include "fakecuda/internal.h"

#include <inttypes.h>
#include <string.h>

struct copy {
    struct work work;
    void *to;
    const void *from;
    size_t size;
    bool corrupts;
    bool source_is_watched;
    uint64_t source_checksum;
    unsigned char staged[]; /* what a pageable source held */
};

struct fill {
    struct work work;
    uint32_t pattern;
};

struct copy_2d {
    struct work work;
    struct cu_copy_2d shape;
};

static uint64_t downloads_until_corruption;

void copies_reset(void)
{
    downloads_until_corruption = 0;
}

void control_corrupt_download(uint64_t nth)
{
    lock_driver();
    downloads_until_corruption = nth;
    unlock_driver();
}

static uint64_t checksum(const unsigned char *bytes, size_t size)
{
    const uint64_t multiplier = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t sum = 0;
    size_t at = 0;
    for (; size - at >= sizeof sum; at += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, sizeof word);
        sum = ((sum << 23 | sum >> 41) ^ word) * multiplier;
    }
    for (; at < size; at++)
        sum = (sum ^ bytes[at]) * multiplier;
    return sum;
}

static int run_copy(const struct work *work)
{
    const struct copy *copy = (const struct copy *)work;
    if (copy->source_is_watched && checksum(copy->from, copy->size) != copy->source_checksum)
        return violation(CU_ILLEGAL_ADDRESS, "the source of an upload of %zu bytes changed in flight",
                         copy->size);
    memmove(copy->to, copy->from, copy->size);
    if (copy->corrupts)
        *(unsigned char *)copy->to ^= 1;
    return CU_OK;
}

static int run_copy_2d(const struct work *work)
{
    const struct cu_copy_2d *shape = &((const struct copy_2d *)work)->shape;
    for (size_t y = 0; y < shape->height; y++)
        memcpy(as_pointer(work->ranges[0].address + y * shape->to_pitch),
               as_pointer(work->ranges[1].address + y * shape->from_pitch), shape->width);
    return CU_OK;
}

static int run_fill(const struct work *work)
{
    const uint32_t pattern = ((const struct fill *)work)->pattern;
    void *to = as_pointer(work->ranges[0].address);
    const size_t size = work->ranges[0].size;
    if (pattern == (pattern & 0xFF) * 0x01010101U)
        memset(to, (int)(pattern & 0xFF), size);
    else
        for (size_t i = 0; i < size / sizeof pattern; i++)
            ((uint32_t *)to)[i] = pattern;
    return CU_OK;
}

static int check_device_range(const struct object *stream, uint64_t address, size_t size)
{
    const struct object *memory = memory_at(address);
    if (!memory || !memory_covers(memory, address, size))
        return violation(CU_INVALID_VALUE, "%zu device bytes at %#" PRIx64 " are out of range", size,
                         address);
    if (memory->kind == DEVICE_MEMORY && memory->owner != stream->owner)
        return violation(CU_INVALID_CONTEXT, "device memory of another context");
    return CU_OK;
}

static int check_host_range(const void *pointer, size_t size, bool *pinned)
{
    const struct object *memory = memory_at(as_handle(pointer));
    *pinned = memory != NULL;
    if (!pointer ||
        (memory && (memory->kind != PINNED_MEMORY || !memory_covers(memory, as_handle(pointer), size))))
        return violation(CU_INVALID_VALUE, "%zu host bytes at %p are out of range", size, pointer);
    books.pageable_copies += !memory;
    return CU_OK;
}

static struct copy *new_copy(void *to, const void *from, size_t size, bool staged)
{
    struct copy *copy = new_record(sizeof *copy + (staged ? size : 0));
    copy->work.run = run_copy;
    copy->work.ranges[0] = (struct range){as_handle(to), size, true};
    copy->work.ranges[1] = (struct range){as_handle(from), size, false};
    copy->work.range_count = staged ? 1 : 2;
    copy->to = to;
    copy->from = staged ? memcpy(copy->staged, from, size) : from;
    copy->size = size;
    return copy;
}

static int upload(uint64_t to, const void *from, size_t size, const void *handle, bool blocking)
{
    struct object *stream = NULL;
    bool pinned = false;
    TRY(stream_find(handle, &stream));
    if (size == 0)
        return CU_OK;
    TRY(check_device_range(stream, to, size));
    TRY(check_host_range(from, size, &pinned));
    struct copy *copy = new_copy(as_pointer(to), from, size, !pinned);
    /* A source that earlier work has yet to write is meant to change. */
    copy->source_is_watched = pinned && !work_touches(as_handle(from), size, true);
    if (copy->source_is_watched)
        copy->source_checksum = checksum(from, size);
    (void)work_submit(stream, &copy->work);
    books.uploaded_bytes += size;
    return blocking && pinned ? stream_wait(stream) : CU_OK;
}

static int download(void *to, uint64_t from, size_t size, const void *handle, bool blocking)
{
    struct object *stream = NULL;
    bool pinned = false;
    TRY(stream_find(handle, &stream));
    if (size == 0)
        return CU_OK;
    TRY(check_device_range(stream, from, size));
    TRY(check_host_range(to, size, &pinned));
    struct copy *copy = new_copy(to, as_pointer(from), size, false);
    copy->corrupts = downloads_until_corruption > 0 && --downloads_until_corruption == 0;
    (void)work_submit(stream, &copy->work);
    books.downloaded_bytes += size;
    return blocking || !pinned ? stream_wait(stream) : CU_OK;
}

static int copy_on_device(uint64_t to, uint64_t from, size_t size, const void *handle)
{
    struct object *stream = NULL;
    TRY(stream_find(handle, &stream));
    if (size == 0)
        return CU_OK;
    TRY(check_device_range(stream, to, size));
    TRY(check_device_range(stream, from, size));
    if (to < from + size && from < to + size)
        return violation(CU_INVALID_VALUE, "source and destination overlap");
    (void)work_submit(stream, &new_copy(as_pointer(to), as_pointer(from), size, false)->work);
    return CU_OK;
}

static int check_end(const struct object *stream, int type, struct range range)
{
    bool pinned = false;
    if (type == CU_DEVICE_MEMORY)
        return check_device_range(stream, range.address, range.size);
    TRY(check_host_range(as_pointer(range.address), range.size, &pinned));
    return type == CU_HOST_MEMORY && pinned
               ? CU_OK
               : violation(CU_INVALID_VALUE, "an end is not device or pinned memory");
}

static int copy_2d(const struct cu_copy_2d *shape, const void *handle)
{
    struct object *stream = NULL;
    TRY(stream_find(handle, &stream));
    if (!shape->width || !shape->height || shape->width > shape->to_pitch || shape->width > shape->from_pitch)
        return CU_INVALID_VALUE;
    const uint64_t to_base = shape->to_type == CU_HOST_MEMORY ? as_handle(shape->to_host) : shape->to_device;
    const uint64_t from_base =
        shape->from_type == CU_HOST_MEMORY ? as_handle(shape->from_host) : shape->from_device;
    const struct range to = {to_base + shape->to_y * shape->to_pitch + shape->to_x,
                             (shape->height - 1) * shape->to_pitch + shape->width, true};
    const struct range from = {from_base + shape->from_y * shape->from_pitch + shape->from_x,
                               (shape->height - 1) * shape->from_pitch + shape->width, false};
    TRY(check_end(stream, shape->to_type, to));
    TRY(check_end(stream, shape->from_type, from));
    struct copy_2d *record = new_record(sizeof *record);
    record->work = (struct work){.run = run_copy_2d, .ranges = {to, from}, .range_count = 2};
    record->shape = *shape;
    (void)work_submit(stream, &record->work);
    return CU_OK;
}

static int fill(uint64_t to, uint32_t pattern, size_t count, size_t unit, const void *handle)
{
    struct object *stream = NULL;
    TRY(stream_find(handle, &stream));
    if (count == 0)
        return CU_OK;
    if (to % unit || count > SIZE_MAX / unit)
        return violation(CU_INVALID_VALUE, "the fill is misaligned or too long");
    TRY(check_device_range(stream, to, count * unit));
    struct fill *record = new_record(sizeof *record);
    record->work = (struct work){.run = run_fill, .ranges = {{to, count * unit, true}}, .range_count = 1};
    record->pattern = pattern;
    (void)work_submit(stream, &record->work);
    return CU_OK;
}

int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t size, void *stream)
{
    return CALL(upload(to, from, size, stream, false));
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size)
{
    return CALL(upload(to, from, size, NULL, true));
}

int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t size, void *stream)
{
    return CALL(download(to, from, size, stream, false));
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size)
{
    return CALL(download(to, from, size, NULL, true));
}

int cuMemcpyDtoDAsync_v2(uint64_t to, uint64_t from, size_t size, void *stream)
{
    return CALL(copy_on_device(to, from, size, stream));
}

int cuMemcpy2DAsync_v2(const struct cu_copy_2d *copy, void *stream)
{
    return CALL(copy_2d(copy, stream));
}

int cuMemsetD8Async(uint64_t to, unsigned char value, size_t count, void *stream)
{
    return CALL(fill(to, value * 0x01010101U, count, 1, stream));
}

int cuMemsetD8_v2(uint64_t to, unsigned char value, size_t count)
{
    return CALL(fill(to, value * 0x01010101U, count, 1, NULL));
}

int cuMemsetD32Async(uint64_t to, unsigned value, size_t count, void *stream)
{
    return CALL(fill(to, value, count, 4, stream));
}

int cuMemsetD32_v2(uint64_t to, unsigned value, size_t count)
{
    return CALL(fill(to, value, count, 4, NULL));
}
