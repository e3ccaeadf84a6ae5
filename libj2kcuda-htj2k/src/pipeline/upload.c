/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "pipeline/upload.h"

#include "work/staging.h"

#define TASK_BYTES ((uint64_t)64 << 10)
#define MOST_TASKS 128U  /* each starts with a search, and with nothing fetched ahead */
#define RECORD_WEIGHT 3U /* a byte of records takes as long to stage as this many of payload */
#define TASK_ALIGNMENT 64U

/* If no other piece keeps the link busy, one part of the payload is sent while the next is staged. */
#define PART_BYTES ((uint64_t)2 << 20)
#define MOST_PARTS 4U

struct part {
    const struct piece *piece;
    uint64_t offset, bytes; /* of payload */
    uint64_t tasks;
    bool has_records;
    struct loop *loop;
};

static uint64_t task_start(const struct part *part, uint64_t task)
{
    return part->offset + min_u64(size_align(part->bytes * task / part->tasks, TASK_ALIGNMENT), part->bytes);
}

static void stage_task(void *shared, size_t task, uint32_t worker)
{
    const struct part *part = shared;
    (void)worker;
    if (part->has_records)
        j2kcuda_stage_records(part->piece, task, part->tasks);
    j2kcuda_stage_payload(part->piece, task_start(part, task), task_start(part, task + 1U));
}

/* The GPU reads slowly from a core's cache. So the records are staged first and sent last. */
static void start_part(struct workers *workers, const struct piece *piece, uint64_t number, uint64_t count,
                       struct part *part)
{
    const uint64_t payload_bytes = piece->size.payload_bytes;
    const uint64_t step = size_align(divide_up64(payload_bytes, count), TASK_ALIGNMENT);
    const uint64_t bytes = min_u64(step, payload_bytes - number * step);
    const uint64_t record_bytes = number == 0 ? piece_record_bytes(piece) : 0U;
    const uint64_t tasks = (bytes + RECORD_WEIGHT * record_bytes) / TASK_BYTES + 1U;
    *part = (struct part){.piece = piece,
                          .offset = number * step,
                          .bytes = bytes,
                          .tasks = min_u64(tasks, MOST_TASKS),
                          .has_records = number == 0};
    if (part->tasks == 1) /* the caller's cache is the warm one */
        stage_task(part, 0, 0);
    else
        part->loop = j2kcuda_workers_start(workers, URGENT, (size_t)part->tasks, stage_task, part);
}

j2kcuda_status j2kcuda_upload_piece(struct pipeline *pipeline, const struct slot *slot,
                                    const struct piece *piece, j2kcuda_error *error)
{
    struct backend *backend = pipeline->backend;
    const bool is_in_parts = backend->calls->send && j2kcuda_pipeline_is_idle(pipeline);
    const uint64_t count =
        is_in_parts ? min_u64(piece->size.payload_bytes / PART_BYTES + 1U, MOST_PARTS) : 1U;
    struct part parts[MOST_PARTS];
    j2kcuda_status status = J2KCUDA_OK;
    for (uint64_t i = 0; i < count; i++)
        start_part(pipeline->workers, piece, i, count, &parts[i]);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t bytes = parts[i].bytes + (i + 1U == count ? piece_record_bytes(piece) : 0U);
        j2kcuda_workers_finish(pipeline->workers, parts[i].loop);
        if (status == J2KCUDA_OK && backend->calls->send)
            status = backend->calls->send(backend, slot->number, parts[i].offset, bytes, error);
    }
    return status;
}
