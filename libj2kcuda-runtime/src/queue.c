/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The operations that a submission queues. Each validates, then holds its operands, then calls the driver. */
#include "call.h"
#include "kernel.h"
#include "submission.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_GRID_X = INT32_MAX,
    MAX_GRID_Y_Z = 65535,
    MAX_BLOCK_Z = 64,
    MAX_THREADS = 1024
};

/* One end of a copy, or the target of a fill. */
struct operand {
    struct j2kcuda_block *block;
    size_t offset;
};

static j2kcuda_status check_operand(j2kcuda_submission *submission, struct operand operand, size_t size,
                                    j2kcuda_error *error)
{
    TRY(j2kcuda_submission_check_open(submission, error));
    TRY(j2kcuda_check_together(submission->context, operand.block->context, error));
    return j2kcuda_check_range(operand.block->size, operand.offset, size, error);
}

/* Checks both ends, and holds them unless there is nothing to move. A fill gives its target twice. */
static j2kcuda_status prepare(j2kcuda_submission *submission, struct operand target, struct operand source,
                              size_t size, j2kcuda_error *error)
{
    TRY(check_operand(submission, target, size, error));
    TRY(check_operand(submission, source, size, error));
    if (size == 0)
        return J2KCUDA_OK;
    TRY(j2kcuda_submission_add_hold(submission, target.block, error));
    return j2kcuda_submission_add_hold(submission, source.block, error);
}

static uint64_t device_address(struct operand operand)
{
    return operand.block->address + operand.offset;
}

static j2kcuda_status hold(j2kcuda_submission *submission, struct j2kcuda_block *block, j2kcuda_error *error)
{
    TRY(check_operand(submission, (struct operand){block, 0}, 0, error));
    return j2kcuda_submission_add_hold(submission, block, error);
}

j2kcuda_status j2kcuda_submission_hold(j2kcuda_submission *submission, j2kcuda_buffer *buffer,
                                       j2kcuda_error *error)
{
    EXPECT(submission && buffer, error);
    return hold(submission, &buffer->block, error);
}

j2kcuda_status j2kcuda_submission_hold_pinned(j2kcuda_submission *submission, j2kcuda_pinned *block,
                                              j2kcuda_error *error)
{
    EXPECT(submission && block, error);
    return hold(submission, &block->block, error);
}

j2kcuda_status j2kcuda_submission_upload(j2kcuda_submission *submission, j2kcuda_buffer *target,
                                         size_t target_offset, j2kcuda_pinned *source, size_t source_offset,
                                         size_t size, j2kcuda_error *error)
{
    EXPECT(submission && target && source, error);
    const struct operand to = {&target->block, target_offset};
    const struct operand from = {&source->block, source_offset};
    TRY(prepare(submission, to, from, size, error));
    if (size == 0)
        return J2KCUDA_OK;

    struct j2kcuda_call call;
    TRY(QUEUE(&call, submission, cuMemcpyHtoDAsync_v2,
              (device_address(to), from.block->data + from.offset, size, submission->stream->handle), error));
    j2kcuda_count_bytes(submission->context, &submission->context->diagnostics.uploads, size);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_submission_stage(j2kcuda_submission *submission, j2kcuda_buffer *target,
                                        size_t target_offset, const void *source, size_t size,
                                        j2kcuda_error *error)
{
    EXPECT(submission && target && (source || size == 0), error);
    TRY(check_operand(submission, (struct operand){&target->block, target_offset}, size, error));
    if (size == 0)
        return J2KCUDA_OK;

    j2kcuda_pinned *staging = NULL;
    TRY(j2kcuda_pinned_checkout(submission->context, size, &staging, error));
    memcpy(j2kcuda_pinned_data(staging), source, size);
    const j2kcuda_status status =
        j2kcuda_submission_upload(submission, target, target_offset, staging, 0, size, error);
    j2kcuda_error later;
    return j2kcuda_after_release(status, error, j2kcuda_block_release(&staging->block, FATE_CACHE, &later),
                                 &later);
}

j2kcuda_status j2kcuda_submission_download(j2kcuda_submission *submission, j2kcuda_pinned *target,
                                           size_t target_offset, j2kcuda_buffer *source, size_t source_offset,
                                           size_t size, j2kcuda_error *error)
{
    EXPECT(submission && target && source, error);
    const struct operand to = {&target->block, target_offset};
    const struct operand from = {&source->block, source_offset};
    TRY(prepare(submission, to, from, size, error));
    if (size == 0)
        return J2KCUDA_OK;

    struct j2kcuda_call call;
    TRY(QUEUE(&call, submission, cuMemcpyDtoHAsync_v2,
              (to.block->data + to.offset, device_address(from), size, submission->stream->handle), error));
    j2kcuda_count_bytes(submission->context, &submission->context->diagnostics.downloads, size);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_submission_download_status(j2kcuda_submission *submission, j2kcuda_pinned *target,
                                                  size_t target_offset, j2kcuda_buffer *source,
                                                  size_t source_offset, size_t size, j2kcuda_error *error)
{
    TRY(j2kcuda_submission_download(submission, target, target_offset, source, source_offset, size, error));
    if (size > 0)
        j2kcuda_count_bytes(submission->context, &submission->context->diagnostics.status_downloads, size);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_submission_copy(j2kcuda_submission *submission, j2kcuda_buffer *target,
                                       size_t target_offset, j2kcuda_buffer *source, size_t source_offset,
                                       size_t size, j2kcuda_error *error)
{
    EXPECT(submission && target && source, error);
    const struct operand to = {&target->block, target_offset};
    const struct operand from = {&source->block, source_offset};
    TRY(check_operand(submission, to, size, error));
    TRY(check_operand(submission, from, size, error));
    if (j2kcuda_extents_overlap((j2kcuda_extent){device_address(to), size},
                                (j2kcuda_extent){device_address(from), size}))
        return j2kcuda_invalid(error, "the source and target of a copy overlap");
    if (size == 0)
        return J2KCUDA_OK;
    TRY(prepare(submission, to, from, size, error));

    struct j2kcuda_call call;
    return QUEUE(&call, submission, cuMemcpyDtoDAsync_v2,
                 (device_address(to), device_address(from), size, submission->stream->handle), error);
}

j2kcuda_status j2kcuda_submission_fill(j2kcuda_submission *submission, j2kcuda_buffer *target, size_t offset,
                                       uint8_t value, size_t size, j2kcuda_error *error)
{
    EXPECT(submission && target, error);
    const struct operand to = {&target->block, offset};
    TRY(prepare(submission, to, to, size, error));
    if (size == 0)
        return J2KCUDA_OK;

    struct j2kcuda_call call;
    return QUEUE(&call, submission, cuMemsetD8Async,
                 (device_address(to), value, size, submission->stream->handle), error);
}

j2kcuda_status j2kcuda_submission_fill_words(j2kcuda_submission *submission, j2kcuda_buffer *target,
                                             size_t offset, uint32_t value, size_t count,
                                             j2kcuda_error *error)
{
    EXPECT(submission && target, error);
    const struct operand to = {&target->block, offset};
    if (count > SIZE_MAX / sizeof value)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_TOO_LARGE, "the size of %zu words overflows", count);
    if (device_address(to) % sizeof value != 0)
        return j2kcuda_invalid(error, "a fill of words must start at an address divisible by 4");
    TRY(prepare(submission, to, to, count * sizeof value, error));
    if (count == 0)
        return J2KCUDA_OK;

    struct j2kcuda_call call;
    return QUEUE(&call, submission, cuMemsetD32Async,
                 (device_address(to), value, count, submission->stream->handle), error);
}

static bool within(j2kcuda_dimensions size, uint32_t x, uint32_t y, uint32_t z)
{
    return size.x >= 1 && size.x <= x && size.y >= 1 && size.y <= y && size.z >= 1 && size.z <= z;
}

static j2kcuda_status check_geometry(const j2kcuda_launch *launch, j2kcuda_error *error)
{
    const j2kcuda_dimensions grid = launch->grid;
    const j2kcuda_dimensions block = launch->block;
    if (within(grid, MAX_GRID_X, MAX_GRID_Y_Z, MAX_GRID_Y_Z) &&
        within(block, MAX_THREADS, MAX_THREADS, MAX_BLOCK_Z) && block.x * block.y * block.z <= MAX_THREADS)
        return J2KCUDA_OK;
    return j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT,
                             "cannot launch %" PRIu32 "x%" PRIu32 "x%" PRIu32 " blocks of %" PRIu32
                             "x%" PRIu32 "x%" PRIu32 " threads",
                             grid.x, grid.y, grid.z, block.x, block.y, block.z);
}

j2kcuda_status j2kcuda_launch_read(const j2kcuda_context *context, j2kcuda_launch *launch,
                                   const j2kcuda_launch *given, j2kcuda_error *error)
{
    TRY(READ_SIZED(j2kcuda_launch, role, launch, given, error));
    if (!launch->kernel)
        return j2kcuda_invalid(error, "a launch must name a kernel");
    TRY(j2kcuda_kernel_blame(launch->kernel->source.label, check_geometry(launch, error), error));
    return j2kcuda_check_together(context, launch->kernel->context, error);
}

j2kcuda_status j2kcuda_submission_launch(j2kcuda_submission *submission, const j2kcuda_launch *launch,
                                         j2kcuda_error *error)
{
    EXPECT(submission && launch, error);
    TRY(j2kcuda_submission_check_open(submission, error));
    j2kcuda_launch own;
    TRY(j2kcuda_launch_read(submission->context, &own, launch, error));

    const j2kcuda_kernel *const kernel = own.kernel;
    const j2kcuda_dimensions grid = own.grid;
    const j2kcuda_dimensions block = own.block;
    struct j2kcuda_call call;
    (void)CALL(&call, submission->context, CALL_REQUEST, cuLaunchKernel,
               (kernel->handle, grid.x, grid.y, grid.z, block.x, block.y, block.z, own.shared_bytes,
                submission->stream->handle, own.arguments, NULL),
               &submission->failure);
    (void)j2kcuda_kernel_blame(kernel->source.label, call.status, &submission->failure);
    TRY(j2kcuda_submission_queued(submission, call.status, error));

    const j2kcuda_statistics dispatch = {.dispatches = 1,
                                         .copy_dispatches = own.role == J2KCUDA_LAUNCH_COPY,
                                         .decode_dispatches = own.role == J2KCUDA_LAUNCH_DECODE};
    j2kcuda_statistics_merge(&submission->statistics, &dispatch);
    j2kcuda_count(submission->context, &submission->context->diagnostics.launches);
    return J2KCUDA_OK;
}
