/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/schedule.h"

#include "decode/caller_memory.h"
#include "decode/group.h"
#include "decode/residence.h"

#include <inttypes.h>

#define GROUP_PLANS 8192U
#define GROUP_SAMPLES ((uint64_t)256 << 20)
#define MOST_GROUP_SAMPLES ((uint64_t)1 << 30)
#define EARLY_SAMPLES ((uint64_t)32 << 20) /* of one image, for an idle GPU while the rest is planned */
#define GROUPS_IN_BOUND 6U   /* two are held at once, beside indexes, and estimates can be low */
#define OPENINGS_IN_BOUND 3U /* the headers of the open requests must leave room for their plans */
#define REQUESTS_IN_A_TASK 4U
#define MOST_REFINEMENT 16U
#define BOUND_BYTES_PER_REQUEST ((uint64_t)64 << 10)

/*
 * A request from its opening until all its slices are planned. The workers wait while the submitting thread
 * goes through the entries, so those hold all that it needs: each look into a decoding would miss its cache.
 */
struct entry {
    struct cutter cutter;
    struct decoding *decoding;
    struct caller_memory memory;
    j2kcuda_status status;
    const j2kcuda_error *error; /* from opening */
    bool has_opened_image;
    bool keeps_indexes; /* of a borrowed image, for slices that share a tile */
    bool is_cut_anew;   /* so the rest of its slices in the group under review do not count */
};

struct schedule {
    struct submission *submission;
    struct pipeline *pipeline;
    struct workspace *workspace;
    struct slice_bounds bounds;
    struct known_memory known_memory;
    bool is_alone;
    uint64_t refusals; /* by the workspace's limit, before the present step */

    size_t first_image;
    uint64_t walk_bytes; /* that each entry may hold of its file */
    struct entry *entries;
    size_t entry_count;
    size_t next_entry; /* none before it has slices left */

    struct group groups[2];
    struct group *planned; /* waits to be started; may be empty */
};

static bool is_out_of_room(const struct schedule *schedule, j2kcuda_status status)
{
    return status == J2KCUDA_ERROR_HOST_NOMEM &&
           atomic_load(&schedule->workspace->heap.refusals) != schedule->refusals;
}

static void note_failure(const struct schedule *schedule, size_t image, j2kcuda_status status,
                         const j2kcuda_error *error)
{
    struct outcomes *outcomes = schedule->submission->outcomes;
    j2kcuda_error own;
    if (schedule->is_alone && is_out_of_room(schedule, status)) {
        status = FAIL(&own, LIMIT, "planning the image takes more memory than the limit of %" PRIu64 " bytes",
                      schedule->workspace->heap.limit);
        error = &own;
    } else if (status == J2KCUDA_ERROR_HOST_NOMEM) {
        (void)OUT_OF_MEMORY(&own);
        error = &own;
    }
    /* A failure without an error had no memory for it. */
    if (!schedule->is_alone &&
        (status == J2KCUDA_ERROR_HOST_NOMEM || status == J2KCUDA_ERROR_LIMIT || !error))
        outcomes->images[image].is_put_off = true;
    else
        j2kcuda_note_outcome(outcomes, image, status, error);
}

static void fail_entry(struct schedule *schedule, struct entry *entry, j2kcuda_status status,
                       const j2kcuda_error *error)
{
    entry->status = status;
    note_failure(schedule, schedule->first_image + (size_t)(entry - schedule->entries), status, error);
}

static bool has_slices_left(const struct entry *entry)
{
    return entry->status == J2KCUDA_OK && !rect_is_empty(entry->cutter.next.area);
}

static void drop_borrowed_indexes(struct entry *entry)
{
    if (entry->keeps_indexes)
        j2kcuda_image_drop_indexes(entry->decoding->image);
}

/* Frees what was held for the sake of slices to come. */
static void finish_entry(struct entry *entry)
{
    drop_borrowed_indexes(entry);
    if (entry->has_opened_image)
        j2kcuda_decoding_close(entry->decoding);
}

static j2kcuda_status open_entry(const struct schedule *schedule, size_t index, struct arena *arena,
                                 j2kcuda_error *error)
{
    const struct submission *submission = schedule->submission;
    const struct request_list *requests = submission->requests;
    struct entry *entry = &schedule->entries[index];
    struct decoding *decoding = ARENA_NEW(arena, struct decoding, 1);
    *entry = (struct entry){.decoding = decoding};
    if (!decoding)
        return OUT_OF_MEMORY(error);
    TRY(requests->copy(requests, schedule->first_image + index, &decoding->request, error));
    TRY(j2kcuda_decoding_open(decoding, submission->options, schedule->pipeline->backend->context != NULL,
                              arena, error));
    j2kcuda_cutter_start(&entry->cutter, decoding, &schedule->bounds);
    entry->memory = j2kcuda_caller_memory(decoding);
    entry->has_opened_image = decoding->image->is_opened;
    if (!entry->has_opened_image)
        return J2KCUDA_OK;
    decoding->residence = j2kcuda_find_residence(decoding->image, submission->shelf);
    return j2kcuda_decoding_walk(decoding, schedule->walk_bytes, arena, error);
}

struct opening {
    const struct schedule *schedule;
    uint64_t most_lent_bytes;
    size_t most, per_task;
    _Atomic size_t count;
};

/* Requests are taken in order, so those that are left for lack of room are the last. */
static void open_task(void *shared, size_t task, uint32_t worker)
{
    struct opening *opening = shared;
    const struct schedule *schedule = opening->schedule;
    struct arena *arena = &schedule->workspace->workers[worker].images;
    (void)task;
    if (atomic_load(&arena->heap->lent_bytes) > opening->most_lent_bytes)
        return;
    const size_t first = atomic_fetch_add(&opening->count, opening->per_task);
    const size_t end = (size_t)min_u64(first + opening->per_task, opening->most);
    for (size_t index = first; index < end; index++) {
        struct entry *entry = &schedule->entries[index];
        j2kcuda_error error;
        entry->status = open_entry(schedule, index, arena, &error);
        entry->error = keep_error(arena, entry->status, &error);
    }
}

enum opening_order {
    ALL_AT_ONCE,
    ONE_BY_ONE
};

/* Opens at least one request, unless there is no memory for the entries. */
static void open_up_to(struct schedule *schedule, size_t most, enum opening_order order)
{
    const struct heap *heap = &schedule->workspace->heap;
    schedule->refusals = atomic_load(&heap->refusals);
    schedule->entry_count = 0;
    schedule->entries = ARENA_NEW(&schedule->workspace->workers[0].images, struct entry, most);
    if (!schedule->entries)
        return;
    struct opening opening = {.schedule = schedule,
                              .most_lent_bytes =
                                  atomic_load(&heap->lent_bytes) + heap->limit / OPENINGS_IN_BOUND,
                              .most = most,
                              .per_task = order == ALL_AT_ONCE ? REQUESTS_IN_A_TASK : 1U};
    const size_t tasks = (size_t)divide_up64(most, opening.per_task);
    if (order == ALL_AT_ONCE)
        j2kcuda_workers_run(schedule->pipeline->workers, tasks, open_task, &opening);
    else
        j2kcuda_run_alone(tasks, open_task, &opening);
    schedule->entry_count = (size_t)min_u64(opening.count, most);
}

static void close_entries(struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->entry_count; i++)
        finish_entry(&schedule->entries[i]);
    for (uint32_t i = 0; i < schedule->workspace->worker_count; i++)
        j2kcuda_arena_reset(&schedule->workspace->workers[i].images);
}

/*
 * Threads that each saw room can fill the bound together. One thread then starts again, and stops in time. A
 * last request that is too much even so is left out in a third round.
 */
static void open_leaving_room(struct schedule *schedule, size_t most)
{
    const struct heap *heap = &schedule->workspace->heap;
    const uint64_t crowded_bytes = atomic_load(&heap->lent_bytes) + heap->limit / 2U;
    open_up_to(schedule, most, ALL_AT_ONCE);
    while (schedule->entry_count > 1 && atomic_load(&heap->lent_bytes) > crowded_bytes) {
        close_entries(schedule);
        open_up_to(schedule, schedule->entry_count - 1U, ONE_BY_ONE);
    }
}

static j2kcuda_status check_caller_memory(struct schedule *schedule, struct entry *entry,
                                          j2kcuda_error *error)
{
    j2kcuda_context *context = schedule->pipeline->backend->context;
    const j2kcuda_status status =
        context ? j2kcuda_check_caller_memory(context, &entry->memory, &schedule->known_memory,
                                              entry->decoding, error)
                : J2KCUDA_OK;
    if (status != J2KCUDA_ERROR_INVALID_ARGUMENT)
        return status;
    fail_entry(schedule, entry, status, error);
    return J2KCUDA_OK;
}

/* Opens up to `most` requests. If there is no memory for any, the first fails. */
static j2kcuda_status open_entries(struct schedule *schedule, size_t first, size_t most, j2kcuda_error *error)
{
    const uint64_t began = now_ns();
    schedule->first_image = first;
    schedule->walk_bytes = schedule->is_alone ? 0U : schedule->bounds.planning_bytes / most;
    schedule->next_entry = 0;
    open_leaving_room(schedule, most);
    if (!schedule->entries) {
        note_failure(schedule, first, J2KCUDA_ERROR_HOST_NOMEM, NULL);
        return J2KCUDA_OK;
    }
    schedule->submission->parse_ns += now_ns() - began;
    for (size_t i = 0; i < schedule->entry_count; i++) {
        struct entry *entry = &schedule->entries[i];
        if (entry->status == J2KCUDA_OK)
            TRY(check_caller_memory(schedule, entry, error));
        else if (entry->status == J2KCUDA_ERROR_LIMIT && entry->error) /* its headers alone decide that */
            j2kcuda_note_outcome(schedule->submission->outcomes, first + i, entry->status, entry->error);
        else
            fail_entry(schedule, entry, entry->status, entry->error);
    }
    return J2KCUDA_OK;
}

static bool has_spent_indexes(struct entry *entry)
{
    return entry->cutter.has_left_a_tile && entry->keeps_indexes &&
           atomic_load(&entry->decoding->image->indexed_tiles);
}

/* Threads plan a tile each, so a group of large tiles waits until it has enough for them. */
static bool is_full(const struct schedule *schedule, const struct group *group, struct entry *next,
                    bool is_idle)
{
    const uint32_t threads = schedule->workspace->worker_count;
    const uint64_t samples = group->shape.samples;
    if (group->slice_count == 0)
        return false;
    const bool is_one_image = group->slices[0].slice.decoding == next->decoding;
    return schedule->is_alone || has_spent_indexes(next) || group->slice_count == GROUP_SLICES ||
           group->plan_count >= GROUP_PLANS ||
           group->planning_bytes + next->cutter.next.planning_bytes > schedule->bounds.planning_bytes ||
           samples >= (group->plan_count < threads ? MOST_GROUP_SAMPLES : GROUP_SAMPLES) ||
           (is_idle && is_one_image && samples >= EARLY_SAMPLES && 2U * group->plan_count >= threads);
}

/* Slices that share a tile share its index too. Spent ones go only while no slice is waiting to use them. */
static bool add_slice(struct schedule *schedule, struct group *group, struct entry *entry)
{
    if (has_spent_indexes(entry))
        drop_borrowed_indexes(entry);
    if (entry->cutter.splits_tiles && !entry->has_opened_image) {
        struct arena *arena = &schedule->workspace->workers[0].images;
        entry->keeps_indexes = j2kcuda_image_keep_indexes(entry->decoding->image, arena, NULL) == J2KCUDA_OK;
        if (!entry->keeps_indexes)
            return false;
    }
    return j2kcuda_group_add(group, &entry->cutter.next, schedule->first_image + schedule->next_entry);
}

static void fill_group(struct schedule *schedule, struct group *group)
{
    const bool is_idle = schedule->pipeline->backend->context && j2kcuda_pipeline_is_idle(schedule->pipeline);
    schedule->refusals = atomic_load(&schedule->workspace->heap.refusals);
    while (schedule->next_entry < schedule->entry_count) {
        struct entry *entry = &schedule->entries[schedule->next_entry];
        entry->is_cut_anew = false;
        if (!has_slices_left(entry))
            schedule->next_entry++;
        else if (is_full(schedule, group, entry, is_idle))
            return;
        else if (add_slice(schedule, group, entry))
            j2kcuda_cutter_advance(&entry->cutter);
        else
            fail_entry(schedule, entry, J2KCUDA_ERROR_HOST_NOMEM, NULL);
    }
}

static bool cut_finer(struct schedule *schedule, struct entry *entry, const struct slice *slice,
                      uint32_t factor)
{
    entry->is_cut_anew = j2kcuda_cutter_refine(&entry->cutter, slice, factor);
    if (entry->is_cut_anew)
        schedule->next_entry = (size_t)min_u64(schedule->next_entry, (size_t)(entry - schedule->entries));
    return entry->is_cut_anew;
}

/* Each refinement throws plans away, so one step should be enough. */
static uint32_t refinement_factor(struct cost cost, struct memory_sizes share)
{
    const uint64_t excess = max_u64(cost.working_bytes / max_u64(share.working_bytes, 1),
                                    cost.host_bytes / max_u64(share.host_bytes, 1));
    return (uint32_t)min_u64(max_u64(excess + 1U, 2), MOST_REFINEMENT);
}

/*
 * An opened image keeps its index, so another try is cheap, while small slices read their overlap many times.
 */
static uint32_t refinement_for_room(const struct entry *entry)
{
    return entry->has_opened_image ? 2U : MOST_REFINEMENT;
}

static void refuse_slice(struct schedule *schedule, struct entry *entry, size_t image, struct cost cost)
{
    const struct memory_sizes bounds = schedule->pipeline->bounds;
    j2kcuda_error error;
    entry->status =
        FAIL(&error, LIMIT,
             "the smallest slice of the image needs %" PRIu64 " bytes of working memory and %" PRIu64
             " of staging, and the bounds are %" PRIu64 " and %" PRIu64,
             cost.working_bytes, cost.host_bytes, bounds.working_bytes, bounds.host_bytes);
    j2kcuda_note_outcome(schedule->submission->outcomes, image, entry->status, &error);
}

/* Only a slice that gets no smaller may take more than a slot's share. It is then a piece by itself. */
static void check_cost(struct schedule *schedule, const struct group *group, struct entry *entry,
                       const struct planned_slice *planned)
{
    const struct pipeline *pipeline = schedule->pipeline;
    if (j2kcuda_cost_fits(with_gaps(planned->cost), pipeline->share))
        return;
    const uint32_t factor = refinement_factor(planned->cost, pipeline->share);
    if (cut_finer(schedule, entry, &planned->slice, factor))
        return;
    const struct cost cost =
        j2kcuda_piece_cost(group->plans + planned->first_plan, planned->slice.plan_count);
    if (j2kcuda_cost_fits(cost, pipeline->bounds))
        return;
    j2kcuda_cutter_allow_last_resort(&entry->cutter);
    if (!cut_finer(schedule, entry, &planned->slice, factor))
        refuse_slice(schedule, entry, planned->image, cost);
}

static void review_slice(struct schedule *schedule, const struct group *group, struct entry *entry,
                         struct planned_slice *planned)
{
    const struct plan_result result = j2kcuda_group_result(group, planned);
    if (result.status == J2KCUDA_PARTIAL)
        j2kcuda_note_outcome(schedule->submission->outcomes, planned->image, result.status, result.error);
    if (!is_failure(result.status)) {
        check_cost(schedule, group, entry, planned);
    } else if (schedule->is_alone && is_out_of_room(schedule, result.status) &&
               cut_finer(schedule, entry, &planned->slice, refinement_for_room(entry))) {
        drop_borrowed_indexes(entry);
    } else {
        fail_entry(schedule, entry, result.status, result.error);
    }
}

/* Gives failures to their images, and marks the slices that are not to be started. */
static void review_group(struct schedule *schedule, struct group *group)
{
    for (size_t i = 0; i < group->slice_count; i++) {
        struct planned_slice *planned = &group->slices[i];
        struct entry *entry = &schedule->entries[planned->image - schedule->first_image];
        if (entry->status == J2KCUDA_OK && !entry->is_cut_anew)
            review_slice(schedule, group, entry, planned);
        planned->is_dropped = entry->status != J2KCUDA_OK || entry->is_cut_anew;
        const bool is_last_of_entry = i + 1U == group->slice_count || planned[1].image != planned->image;
        if (is_last_of_entry && !has_slices_left(entry))
            finish_entry(entry);
    }
}

static j2kcuda_status start_group(struct schedule *schedule, struct group *group, j2kcuda_error *error)
{
    struct feed *feed = schedule->submission->feed;
    for (size_t i = 0; i < group->slice_count; i++) {
        const struct planned_slice *planned = &group->slices[i];
        if (!planned->is_dropped)
            TRY(j2kcuda_feed_add(feed, group->plans + planned->first_plan, planned->slice.plan_count,
                                 planned->cost, error));
    }
    TRY(j2kcuda_feed_flush(feed, error));
    j2kcuda_group_empty(group);
    return J2KCUDA_OK;
}

/* Starts the group that is waiting meanwhile, so that no thread idles through the launches. */
static j2kcuda_status plan_group(struct schedule *schedule, struct group *group, j2kcuda_error *error)
{
    struct workers *workers = schedule->pipeline->workers;
    const size_t tasks = j2kcuda_group_prepare(group);
    struct loop *loop = NULL;
    j2kcuda_status status = J2KCUDA_OK;
    const bool is_overlapped = schedule->planned->slice_count > 0;
    if (is_overlapped) {
        loop = j2kcuda_workers_start(workers, IN_SPARE_TIME, tasks, j2kcuda_plan_task, group);
        status = start_group(schedule, schedule->planned, error);
    }
    const uint64_t began = now_ns();
    if (is_overlapped)
        j2kcuda_workers_finish(workers, loop);
    else if (schedule->is_alone)
        j2kcuda_run_alone(tasks, j2kcuda_plan_task, group);
    else
        j2kcuda_workers_run(workers, tasks, j2kcuda_plan_task, group);
    schedule->submission->parse_ns += now_ns() - began;
    return status;
}

static j2kcuda_status plan_entries(struct schedule *schedule, j2kcuda_error *error)
{
    for (;;) {
        struct group *group = &schedule->groups[schedule->planned == &schedule->groups[0] ? 1 : 0];
        fill_group(schedule, group);
        if (group->slice_count == 0)
            return J2KCUDA_OK;
        TRY(plan_group(schedule, group, error));
        review_group(schedule, group);
        schedule->planned = group;
        if (schedule->is_alone)
            TRY(start_group(schedule, group, error));
    }
}

static j2kcuda_status plan_requests(struct schedule *schedule, size_t first, size_t most,
                                    j2kcuda_error *error)
{
    j2kcuda_status status = open_entries(schedule, first, most, error);
    if (status == J2KCUDA_OK)
        status = plan_entries(schedule, error);
    close_entries(schedule);
    return status;
}

static j2kcuda_status start_together(struct schedule *schedule, j2kcuda_error *error)
{
    const size_t count = schedule->submission->requests->count;
    const size_t step =
        (size_t)min_u64(schedule->workspace->heap.limit / BOUND_BYTES_PER_REQUEST + 1U, GROUP_SLICES);
    for (size_t first = 0; first < count; first += (size_t)max_u64(schedule->entry_count, 1))
        TRY(plan_requests(schedule, first, (size_t)min_u64(count - first, step), error));
    return start_group(schedule, schedule->planned, error);
}

static j2kcuda_status start_each_alone(struct schedule *schedule, j2kcuda_error *error)
{
    const struct outcomes *outcomes = schedule->submission->outcomes;
    for (size_t image = 0; image < outcomes->count; image++) {
        if (!outcomes->images[image].is_put_off)
            continue;
        schedule->is_alone = true;
        j2kcuda_group_empty(&schedule->groups[0]);
        j2kcuda_group_empty(&schedule->groups[1]);
        j2kcuda_workspace_empty(schedule->workspace);
        TRY(plan_requests(schedule, image, 1, error));
    }
    return J2KCUDA_OK;
}

/* A slice's estimate leaves out the gaps in its piece. */
static uint64_t without_gaps(uint64_t share)
{
    return share - min_u64(share, PIECE_SLACK + share / 32U);
}

j2kcuda_status j2kcuda_schedule(struct submission *submission, j2kcuda_error *error)
{
    struct pipeline *pipeline = submission->feed->pipeline;
    struct workspace *workspace = submission->workspace;
    struct schedule schedule = {.submission = submission,
                                .pipeline = pipeline,
                                .workspace = workspace,
                                .bounds = {.working_bytes = without_gaps(pipeline->share.working_bytes),
                                           .staging_bytes = without_gaps(pipeline->share.host_bytes),
                                           .planning_bytes = workspace->heap.limit / GROUPS_IN_BOUND,
                                           .tiled_samples = EARLY_SAMPLES},
                                .planned = &schedule.groups[1]};
    for (uint32_t i = 0; i < 2; i++)
        schedule.groups[i] = (struct group){.workspace = workspace,
                                            .number = i,
                                            .shape = pipeline->backend->unit_shape,
                                            .needs_states = !pipeline->backend->has_own_states};
    const uint64_t refusals = atomic_load(&workspace->heap.refusals);
    j2kcuda_status status = start_together(&schedule, error);
    if (status == J2KCUDA_OK)
        status = start_each_alone(&schedule, error);
    j2kcuda_group_empty(&schedule.groups[0]);
    j2kcuda_group_empty(&schedule.groups[1]);
    if (atomic_load(&workspace->heap.refusals) != refusals) /* its limit is no measure of batches to come */
        j2kcuda_workspace_shrink(workspace);
    else
        j2kcuda_workspace_settle(workspace);
    return status;
}
