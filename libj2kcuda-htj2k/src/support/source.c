/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/source.h"

#include <inttypes.h>

/* The bytes of one read. A reader's extents are sorted by their starts, and so by their ends. */
struct extent {
    struct range range;
    const uint8_t *bytes;
};

j2kcuda_status j2kcuda_source_copy(struct source *source, struct range range, uint8_t *target,
                                   j2kcuda_error *error)
{
    const size_t length = (size_t)range_length(range);
    if (length == 0)
        return J2KCUDA_OK;
    if (!source->read) {
        memcpy(target, source->bytes + range.start, length);
        return J2KCUDA_OK;
    }
    atomic_fetch_add(&source->reads, 1);
    const int64_t result = source->read(source->user, range.start, target, length);
    if (result < 0)
        return FAIL(error, READ, "cannot read %zu bytes at byte %" PRIu64 ": %s", length, range.start,
                    strerror((int32_t)min_u64(0U - (uint64_t)result, INT32_MAX)));
    if ((uint64_t)result != length)
        return FAIL(error, READ,
                    "reading %zu bytes at byte %" PRIu64 " gave %" PRId64 ", in a file of %" PRIu64, length,
                    range.start, result, source->length);
    atomic_fetch_add(&source->bytes_read, length);
    return J2KCUDA_OK;
}

/* The number of extents that start at or before `offset`. Only the last of them can be the best for it. */
static size_t extents_up_to(const struct reader *reader, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = reader->extent_count; low < high;) {
        const size_t middle = low + (high - low) / 2U;
        if (reader->extents[middle].range.start <= offset)
            low = middle + 1U;
        else
            high = middle;
    }
    return low;
}

static bool make_room_for_extent(struct reader *reader, uint64_t bytes)
{
    if (reader->held_bytes + bytes > reader->capacity) {
        j2kcuda_arena_reset(reader->buffers);
        reader->extent_count = reader->extent_capacity = reader->held_bytes = 0;
    }
    return ARENA_GROW(reader->buffers, reader->extents, reader->extent_count, 1, &reader->extent_capacity);
}

/* The new extent replaces those that it covers. */
static void insert_extent(struct reader *reader, struct extent extent)
{
    const size_t place = extents_up_to(reader, extent.range.start);
    size_t later = place;
    while (later < reader->extent_count && reader->extents[later].range.end <= extent.range.end)
        later++;
    memmove(&reader->extents[place + 1U], &reader->extents[later],
            (reader->extent_count - later) * sizeof extent);
    reader->extents[place] = extent;
    reader->extent_count = place + 1U + (reader->extent_count - later);
    reader->held_bytes += range_length(extent.range) + sizeof extent;
    reader->last_read = extent.range;
}

static j2kcuda_status read_extent(struct reader *reader, struct range range, struct span *span,
                                  j2kcuda_error *error)
{
    const uint64_t length = range_length(range);
    uint8_t *bytes =
        make_room_for_extent(reader, length) ? ARENA_NEW(reader->buffers, uint8_t, length) : NULL;
    if (!bytes)
        return OUT_OF_MEMORY(error);
    TRY(j2kcuda_source_copy(reader->source, range, bytes, error));
    insert_extent(reader, (struct extent){range, bytes});
    *span = (struct span){bytes, (size_t)length};
    return J2KCUDA_OK;
}

static bool find_held(const struct reader *reader, struct range needed, struct span *span)
{
    const size_t count = extents_up_to(reader, needed.start);
    if (count == 0 || reader->extents[count - 1U].range.end < needed.end)
        return false;
    const struct extent *held = &reader->extents[count - 1U];
    *span = (struct span){held->bytes + (needed.start - held->range.start),
                          (size_t)(held->range.end - needed.start)};
    return true;
}

static uint64_t end_of_stretch(const struct reader *reader, uint64_t offset)
{
    for (size_t i = 0; i < reader->stretch_count; i++)
        if (reader->stretches[i].start <= offset && offset < reader->stretches[i].end)
            return reader->stretches[i].end;
    return UINT64_MAX;
}

j2kcuda_status j2kcuda_reader_fetch(struct reader *reader, struct range needed, uint64_t wish,
                                    struct span *span, j2kcuda_error *error)
{
    static const uint8_t nothing[1];
    *span = (struct span){nothing, 0};
    if (needed.start == needed.end || find_held(reader, needed, span) ||
        (reader->earlier && find_held(reader->earlier, needed, span)))
        return J2KCUDA_OK;
    const uint64_t wished_end =
        min_u64(needed.start + min_u64(wish, longest_read(reader)), end_of_stretch(reader, needed.start));
    return read_extent(reader, (struct range){needed.start, max_u64(needed.end, wished_end)}, span, error);
}

void j2kcuda_reader_free(struct reader *reader)
{
    j2kcuda_arena_free(reader->buffers);
    reader->extent_count = reader->extent_capacity = reader->held_bytes = 0;
}

j2kcuda_status j2kcuda_reader_copy(struct reader *reader, struct range range, uint64_t wanted_end,
                                   uint8_t *target, j2kcuda_error *error)
{
    while (range.start < range.end) {
        struct span span;
        TRY(reader_look(reader, (struct range){range.start, wanted_end}, 1, UINT64_MAX, &span, error));
        const size_t length = (size_t)min_u64(span.length, range_length(range));
        memcpy(target, span.data, length);
        target += length;
        range.start += length;
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_reader_keep(struct reader *reader, struct range range, struct arena *arena,
                                   struct span *span, j2kcuda_error *error)
{
    const size_t length = (size_t)range_length(range);
    if (!reader->source->read) {
        *span = (struct span){reader->source->bytes + range.start, length};
        return J2KCUDA_OK;
    }
    uint8_t *copy = ARENA_NEW(arena, uint8_t, length);
    if (!copy)
        return OUT_OF_MEMORY(error);
    *span = (struct span){copy, length};
    /* Something follows whatever is kept, so the read runs on a little. */
    const uint64_t wanted_end =
        min_u64(size_add(range.end, reader->source->gap_bytes), reader->source->length);
    return j2kcuda_reader_copy(reader, range, wanted_end, copy, error);
}
