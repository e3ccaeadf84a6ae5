/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "launches.h"

/* The linker sends the library's launches to the second of these. */
__typeof__(j2kcuda_submission_launch) __real_j2kcuda_submission_launch, __wrap_j2kcuda_submission_launch;

static struct {
    struct launches *launches;
    uint32_t part;
} recording;

static bool works_on_blocks(enum kernel_name kernel)
{
    return kernel >= KERNEL_HT_VLC && kernel <= KERNEL_ZERO_BLOCKS;
}

static size_t argument_bytes(enum kernel_name kernel)
{
    switch (kernel) {
    case KERNEL_TRANSFER:
        return sizeof(struct transfer_launch);
    case KERNEL_EXPAND_GRIDS:
        return sizeof(struct grid_launch);
    default:
        return works_on_blocks(kernel) ? sizeof(struct block_launch) : sizeof(struct pixel_launch);
    }
}

j2kcuda_status __wrap_j2kcuda_submission_launch(j2kcuda_submission *submission,
                                                const j2kcuda_launch *description, j2kcuda_error *error)
{
    struct launches *launches = recording.launches;
    if (!launches)
        return __real_j2kcuda_submission_launch(submission, description, error);
    enum kernel_name kernel = 0;
    while (kernel < KERNEL_COUNT && launches->set.kernels[kernel] != description->kernel)
        kernel++;
    if (kernel == KERNEL_COUNT || launches->count == MOST_LAUNCHES)
        return FAIL(error, UNSUPPORTED, "the library makes a launch that the benchmark does not know");
    struct launch *launch = &launches->of[launches->count++];
    *launch = (struct launch){.kernel = kernel,
                              .part = works_on_blocks(kernel) ? kernel : recording.part,
                              .description = *description};
    memcpy(&launch->argument, description->arguments[0], argument_bytes(kernel));
    if (kernel == KERNEL_GENERAL_LEVEL || kernel == KERNEL_GENERAL_STORE)
        launch->part = launch->argument.pixels.depth;
    return j2kcuda_event_create(j2kcuda_stream_context(launches->specimen->stream), J2KCUDA_EVENT_TIMING,
                                &launch->end, error);
}

static j2kcuda_status queue_transfers(j2kcuda_submission *submission, const struct kernel_set *set,
                                      const struct piece *piece, enum transfer_kind kind,
                                      j2kcuda_error *error)
{
    recording.part = kind;
    return j2kcuda_queue_transfers(submission, set, j2kcuda_piece_transfer_launch(piece, kind), error);
}

static j2kcuda_status queue_piece(j2kcuda_submission *submission, const struct kernel_set *set,
                                  const struct piece *piece, j2kcuda_error *error)
{
    const struct block_work blocks = {j2kcuda_piece_block_launch(piece), &piece->size.blocks, 0};
    TRY(queue_transfers(submission, set, piece, TRANSFER_FETCH, error));
    TRY(j2kcuda_queue_expansion(submission, set, j2kcuda_piece_grid_launch(piece), error));
    TRY(j2kcuda_queue_blocks(submission, set, &blocks, error));
    for (uint32_t stage = 0; stage < PIXEL_STAGES; stage++) {
        recording.part = stage;
        TRY(j2kcuda_queue_pixel_stage(submission, set, stage, j2kcuda_piece_pixel_launch(piece, stage),
                                      error));
    }
    return queue_transfers(submission, set, piece, TRANSFER_DELIVERY, error);
}

j2kcuda_status launches_record(struct launches *launches, const struct specimen *specimen,
                               j2kcuda_error *error)
{
    j2kcuda_stream *stream = specimen->stream;
    j2kcuda_submission *submission = NULL;
    launches->specimen = specimen;
    TRY(j2kcuda_kernel_set_load(stream, &launches->set, error));
    TRY(j2kcuda_event_create(j2kcuda_stream_context(stream), J2KCUDA_EVENT_TIMING, &launches->start, error));
    TRY(j2kcuda_submission_begin(stream, &submission, error));
    recording.launches = launches;
    const j2kcuda_status status = queue_piece(submission, &launches->set, &specimen->gpu, error);
    recording.launches = NULL;
    return j2kcuda_submission_end(submission, status, error);
}

void launches_release(struct launches *launches)
{
    for (size_t i = 0; i < launches->count; i++)
        j2kcuda_event_release(launches->of[i].end);
    j2kcuda_event_release(launches->start);
    j2kcuda_kernel_set_release(&launches->set);
}

/* One stream keeps the kernels apart, and with no wait between them the host's time to launch is hidden. */
static j2kcuda_status queue_again(const struct launches *launches, size_t first, size_t end,
                                  j2kcuda_submission *submission, j2kcuda_error *error)
{
    j2kcuda_stream *stream = launches->specimen->stream;
    if (first == 0)
        TRY(specimen_queue_upload(launches->specimen, submission, error));
    TRY(j2kcuda_event_record(launches->start, stream, error));
    for (size_t i = first; i < end; i++) {
        struct launch launch = launches->of[i];
        void *argument = &launch.argument;
        launch.description.arguments = &argument;
        TRY(j2kcuda_submission_launch(submission, &launch.description, error));
        TRY(j2kcuda_event_record(launch.end, stream, error));
    }
    return J2KCUDA_OK;
}

j2kcuda_status launches_run(const struct launches *launches, size_t first, size_t end, j2kcuda_error *error)
{
    j2kcuda_submission *submission = NULL;
    TRY(j2kcuda_submission_begin(launches->specimen->stream, &submission, error));
    return j2kcuda_submission_end(submission, queue_again(launches, first, end, submission, error), error);
}

j2kcuda_status launches_elapsed(const struct launches *launches, size_t index, uint64_t *microseconds,
                                j2kcuda_error *error)
{
    j2kcuda_event *start = index == 0 ? launches->start : launches->of[index - 1].end;
    return j2kcuda_event_elapsed(start, launches->of[index].end, microseconds, error);
}
