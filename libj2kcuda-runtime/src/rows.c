/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Pitched copies. */
#include "call.h"
#include "submission.h"

enum {
    MAX_PITCH = INT32_MAX
};

/* A checked end, as the driver takes it. */
struct end {
    struct j2kcuda_block *block;
    j2kcuda_cu_copy_end place;
    size_t span; /* From its first byte to its last. */
};

static j2kcuda_status measure(size_t pitch, size_t width, size_t height, size_t *span, j2kcuda_error *error)
{
    if (pitch < width || pitch > MAX_PITCH)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT,
                                 "a pitch of %zu is less than the width of %zu, or not below 2^31", pitch,
                                 width);
    if (width == 0 || height == 0)
        return J2KCUDA_OK;
    if (height - 1 > (SIZE_MAX - width) / pitch)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_TOO_LARGE, "the size of %zu rows overflows", height);
    *span = (height - 1) * pitch + width;
    return J2KCUDA_OK;
}

static j2kcuda_status read_end(const j2kcuda_context *context, const j2kcuda_rows *rows, size_t width,
                               size_t height, struct end *end, j2kcuda_error *error)
{
    if (!rows->buffer == !rows->pinned)
        return j2kcuda_invalid(error, "each end of a copy of rows needs either a buffer or a pinned block");
    *end = (struct end){.block = rows->buffer ? &rows->buffer->block : &rows->pinned->block,
                        .place.pitch = rows->pitch};
    TRY(j2kcuda_check_together(context, end->block->context, error));
    TRY(measure(rows->pitch, width, height, &end->span, error));
    TRY(j2kcuda_check_range(end->block->size, rows->offset, end->span, error));
    if (rows->buffer) {
        end->place.memory_type = J2KCUDA_CU_MEMORY_TYPE_DEVICE;
        end->place.device = end->block->address + rows->offset;
    } else {
        end->place.memory_type = J2KCUDA_CU_MEMORY_TYPE_HOST;
        end->place.host = end->block->data + rows->offset;
    }
    return J2KCUDA_OK;
}

/* Two rectangles side by side in one picture share no byte, although their ranges overlap. */
static bool collide(const struct end *first, const struct end *second, size_t width)
{
    const uint64_t a = first->place.device;
    const uint64_t b = second->place.device;
    if (!j2kcuda_extents_overlap((j2kcuda_extent){a, first->span}, (j2kcuda_extent){b, second->span}))
        return false;
    const size_t pitch = first->place.pitch;
    const uint64_t columns_apart = (a > b ? a - b : b - a) % pitch;
    return pitch != second->place.pitch || columns_apart < width || pitch - columns_apart < width;
}

j2kcuda_status j2kcuda_submission_copy_rows(j2kcuda_submission *submission, const j2kcuda_rows *target,
                                            const j2kcuda_rows *source, size_t width, size_t height,
                                            j2kcuda_error *error)
{
    EXPECT(submission && target && source && (target->buffer || source->buffer), error);
    j2kcuda_context *const context = submission->context;
    struct end to;
    struct end from;
    TRY(j2kcuda_submission_check_open(submission, error));
    TRY(read_end(context, target, width, height, &to, error));
    TRY(read_end(context, source, width, height, &from, error));
    if (target->buffer && source->buffer && collide(&to, &from, width))
        return j2kcuda_invalid(error, "the source and target of a copy overlap");
    if (to.span == 0)
        return J2KCUDA_OK;
    NEED_FUNCTION(context, cuMemcpy2DAsync_v2, error);
    TRY(j2kcuda_submission_add_hold(submission, to.block, error));
    TRY(j2kcuda_submission_add_hold(submission, from.block, error));

    const j2kcuda_cu_copy_2d copy = {from.place, to.place, width, height};
    struct j2kcuda_call call;
    TRY(QUEUE(&call, submission, cuMemcpy2DAsync_v2, (&copy, submission->stream->handle), error));
    if (source->pinned)
        j2kcuda_count_bytes(context, &context->diagnostics.uploads, width * height);
    if (target->pinned)
        j2kcuda_count_bytes(context, &context->diagnostics.downloads, width * height);
    return J2KCUDA_OK;
}
