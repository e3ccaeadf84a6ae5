/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "pipeline/completion.h"

#include "work/statuses.h"

#include <j2kcuda/host_copy.h>

/* A plan's statuses to check, or some rows of pixels to copy. */
struct completion {
    struct plan_tag tag;
    const struct block_status *statuses;
    size_t status_count, first_failure;
    const uint8_t *pixels; /* the copy's offset counts from here */
    struct pixel_copy copy;
};

_Static_assert(sizeof(struct completion) <= COMPLETION_BYTES, "a piece has room for its completions");

static struct completion *list_plan(const struct piece *piece, const struct plan *plan,
                                    struct completion *next)
{
    const struct block_status *statuses = (const struct block_status *)(piece->host + piece->at.statuses);
    *next++ =
        (struct completion){.tag = plan->tag,
                            .statuses = statuses + plan->start.blocks.jobs,
                            .status_count = plan->kind == PLAN_ENCODES ? 0U : (size_t)plan->size.blocks.jobs};
    for (uint32_t i = 0; plan->output == OUTPUT_PIXELS && i < plan->copy_count; i++) {
        const struct pixel_copy *copy = &plan->copies[i];
        const uint32_t step = rows_in_a_band(copy);
        for (uint32_t row = 0; row < copy->rows; row += step)
            *next++ = (struct completion){.tag = plan->tag,
                                          .pixels = piece->host + piece->at.pixels + plan->start.pixel_bytes,
                                          .copy = {copy->target + row * copy->target_pitch,
                                                   copy->target_pitch, copy->offset + row * copy->row_bytes,
                                                   copy->row_bytes, min_u32(step, copy->rows - row)}};
    }
    return next;
}

struct completions j2kcuda_list_completions(const struct piece *piece)
{
    struct completion *items = (struct completion *)(piece->host + piece->at.completions);
    struct completion *next = items;
    for (size_t i = 0; i < piece->plan_count; i++)
        next = list_plan(piece, &piece->plans[i], next);
    return (struct completions){items, (size_t)(next - items), coded_plan_of(piece, piece->plans),
                                piece->kind == PLAN_DECODES ? 0U : piece->plan_count};
}

static void completion_task(void *shared, size_t index, uint32_t worker)
{
    struct completion *item = (struct completion *)shared + index;
    const struct pixel_copy copy = with_rows_joined(item->copy);
    (void)worker;
    item->first_failure = j2kcuda_first_failed_status(item->statuses, item->status_count);
    for (uint32_t row = 0; row < copy.rows; row++)
        j2kcuda_host_copy(copy.target + row * copy.target_pitch,
                          item->pixels + copy.offset + row * copy.row_bytes, (size_t)copy.row_bytes);
    j2kcuda_host_copy_fence();
}

/* A block that did not run has no coefficients at all, and so must not hide behind a malformed one. */
static void report_failure(const struct completion *item, struct client *client)
{
    size_t index = item->first_failure;
    while (index < item->status_count &&
           (item->statuses[index].code == STATUS_DONE || item->statuses[index].code == STATUS_MALFORMED))
        index++;
    j2kcuda_status status = J2KCUDA_ERROR_INTERNAL;
    if (index == item->status_count) {
        index = item->first_failure;
        status = item->tag.accepts_partial ? J2KCUDA_PARTIAL : J2KCUDA_ERROR_CORRUPT;
    }
    j2kcuda_error error;
    j2kcuda_error_set(&error, status, "tile %u: code-block %zu %s", item->tag.tile, index,
                      j2kcuda_describe_status(&item->statuses[index]));
    client->job_failed(client, item->tag, &error);
}

void j2kcuda_complete(const struct completions *completions, struct workers *workers, struct client *client)
{
    j2kcuda_workers_run(workers, completions->count, completion_task, completions->items);
    for (size_t i = 0; i < completions->count; i++)
        if (completions->items[i].first_failure < completions->items[i].status_count)
            report_failure(&completions->items[i], client);
    if (completions->coded_plan_count > 0)
        client->collector->collect(client->collector, completions->coded_plans,
                                   completions->coded_plan_count);
}

void j2kcuda_abandon(const struct completions *completions, struct client *client, const j2kcuda_error *error)
{
    for (size_t i = 0; i < completions->count; i++)
        client->backend_failed(client, completions->items[i].tag, error);
}
