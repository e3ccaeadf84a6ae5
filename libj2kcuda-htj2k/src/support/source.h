/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A file's bytes, which are in memory or come from the caller's read function, and one thread's view of them.
 * Callers check ranges against the file's length.
 */
#ifndef J2KCUDA_SUPPORT_SOURCE_H
#define J2KCUDA_SUPPORT_SOURCE_H

#include "support/arena.h"
#include "support/basics.h"
#include "support/span.h"

#include <j2kcuda/image.h>

#define LONGEST_READ ((uint64_t)2 << 20)
#define MOST_READER_BYTES ((uint64_t)8 << 20)
#define LEAST_READER_BYTES ((uint64_t)4 << 10)
#define READS_IN_A_READER 4U

/* The half-open range of offsets in a file. */
struct range {
    uint64_t start, end;
};

static inline uint64_t range_length(struct range range)
{
    return range.end - range.start;
}

struct source {
    const uint8_t *bytes;
    uint64_t length;
    j2kcuda_read_function *read; /* NULL for bytes in memory */
    void *user;
    uint64_t gap_bytes; /* this many are cheaper to read than to skip */
    _Atomic uint64_t reads, bytes_read;
};

/* Copies a range to `target`, in one read. */
j2kcuda_status j2kcuda_source_copy(struct source *source, struct range range, uint8_t *target,
                                   j2kcuda_error *error);

/*
 * A reader with nothing but its first three fields set has read nothing yet. Bytes in memory need only the
 * first.
 */
struct reader {
    struct source *source;
    struct arena *buffers;        /* for it alone */
    uint64_t capacity;            /* it forgets what it has read once that comes to this */
    const struct reader *earlier; /* NULL, or one that has finished, and whose bytes need not be read again */
    const struct range *stretches; /* a wish is not granted past the end of the one that it starts in */
    size_t stretch_count;
    struct extent *extents;
    size_t extent_count, extent_capacity;
    uint64_t held_bytes;
    struct range last_read;
};

/* The capacity for a reader that may have about `bytes`. */
static inline uint64_t reader_capacity(uint64_t bytes)
{
    return min_u64(max_u64(bytes, LEAST_READER_BYTES), MOST_READER_BYTES);
}

/* No wish is granted beyond this. */
static inline uint64_t longest_read(const struct reader *reader)
{
    return min_u64(reader->capacity / READS_IN_A_READER, LONGEST_READ);
}

/* The source's gap, as far as the reader has room for it. */
static inline uint64_t reader_gap(const struct reader *reader)
{
    return min_u64(reader->source->gap_bytes, longest_read(reader));
}

j2kcuda_status j2kcuda_reader_fetch(struct reader *reader, struct range needed, uint64_t wish,
                                    struct span *span, j2kcuda_error *error);

/*
 * Shows the start of `range`: at least `least` bytes, if it has that many. If they have to be read, the read
 * is for `wish` bytes. The span is valid until the reader's next call.
 */
static inline j2kcuda_status reader_look(struct reader *reader, struct range range, uint64_t least,
                                         uint64_t wish, struct span *span, j2kcuda_error *error)
{
    const uint64_t length = range_length(range);
    if (!reader->source->read) {
        *span = (struct span){reader->source->bytes + range.start, (size_t)length};
        return J2KCUDA_OK;
    }
    const struct range needed = {range.start, range.start + min_u64(least, length)};
    TRY(j2kcuda_reader_fetch(reader, needed, min_u64(wish, length), span, error));
    span->length = (size_t)min_u64(span->length, length);
    return J2KCUDA_OK;
}

/* A wish for a walk through the file. Reads double while each starts near the last one's end. */
static inline uint64_t reader_stride(const struct reader *reader, uint64_t offset, uint64_t first_stride)
{
    const struct range last = reader->last_read;
    const bool is_near = offset >= last.start && offset <= size_add(last.end, reader->source->gap_bytes);
    return is_near ? max_u64(2U * range_length(last), first_stride) : first_stride;
}

/* Gives its buffers back. It can be used again. */
void j2kcuda_reader_free(struct reader *reader);

/* Copies a range to `target`. Reads go on up to the offset `wanted_end`, for the ranges that follow. */
j2kcuda_status j2kcuda_reader_copy(struct reader *reader, struct range range, uint64_t wanted_end,
                                   uint8_t *target, j2kcuda_error *error);

/* Gives all of `range` for as long as both the source and `arena` last. */
j2kcuda_status j2kcuda_reader_keep(struct reader *reader, struct range range, struct arena *arena,
                                   struct span *span, j2kcuda_error *error);

#endif
