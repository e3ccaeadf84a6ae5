/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/schedule.h"

#include "encode/analysis_plan.h"
#include "encode/picture.h"
#include "encode/recoding_plan.h"

#include <inttypes.h>

/* A group fills a few pieces. */
#define GROUP_FILES 512U
#define GROUP_SAMPLES ((uint64_t)96 << 20)
#define SAMPLES_IN_A_SOURCE_BYTE 4U

#define STEP_SLICES 512U
#define STEPS_IN_PLANNING_BYTES 8U /* a step may have to gather its pixels */

struct group {
    struct writing *writing;
    size_t numbers[GROUP_FILES];
    size_t count;
    uint64_t samples;
    bool is_alone;
};

/* A slice of one of the group's files. */
struct place {
    size_t file, slice;
};

struct step {
    const struct group *group;
    struct unit_shape shape;
    struct place places[STEP_SLICES];
    j2kcuda_status statuses[STEP_SLICES];
    struct plan *plans;
    size_t count;
};

static struct file *file_in_group(const struct group *group, size_t index)
{
    return &group->writing->assembly->files[group->numbers[index]];
}

/* Names the limit, if that and not the system has said no. */
static void note_failure(const struct writing *writing, size_t number, j2kcuda_status status, bool is_refusal,
                         j2kcuda_error *error)
{
    if (status == J2KCUDA_ERROR_HOST_NOMEM && is_refusal)
        status = FAIL(error, LIMIT, "planning the file takes more memory than the limit of %" PRIu64 " bytes",
                      writing->opener.options->planning_bytes);
    j2kcuda_note_outcome(writing->assembly->outcomes, number, status, error);
}

static void open_task(void *shared, size_t index, uint32_t worker)
{
    const struct group *group = shared;
    const struct opener *opener = &group->writing->opener;
    const uint64_t refusals = atomic_load(&opener->heap->refusals);
    const size_t number = group->numbers[index];
    struct file *file = file_in_group(group, index);
    j2kcuda_error error;
    const j2kcuda_status status = j2kcuda_open_file(opener, number, file, &error);
    (void)worker;
    file->search.goes_on = false;
    file->is_put_off = status == J2KCUDA_ERROR_HOST_NOMEM && !group->is_alone;
    if (status == J2KCUDA_OK)
        return;
    j2kcuda_close_file(group->writing->assembly, number);
    if (!file->is_put_off)
        note_failure(group->writing, number, status, atomic_load(&opener->heap->refusals) != refusals,
                     &error);
}

/* A wrong address would end all CUDA work in the process. */
static j2kcuda_status check_device_pixels(const struct group *group, j2kcuda_error *error)
{
    const struct writing *writing = group->writing;
    j2kcuda_extent known = {0, 0};
    for (size_t i = 0; writing->opener.list->encodings && i < group->count; i++) {
        const struct draft *draft = file_in_group(group, i)->draft;
        if (!draft || !draft->picture->encoding.device_pixels || draft->picture->bytes == 0)
            continue;
        const j2kcuda_status status = j2kcuda_external_check(
            writing->opener.pipeline->backend->context, draft->picture->address,
            (size_t)draft->picture->bytes, draft->picture->sample_bytes, &known, error);
        if (status != J2KCUDA_ERROR_INVALID_ARGUMENT) {
            TRY(status);
            continue;
        }
        j2kcuda_note_outcome(writing->assembly->outcomes, group->numbers[i], status, error);
        j2kcuda_close_file(writing->assembly, group->numbers[i]);
    }
    return J2KCUDA_OK;
}

static j2kcuda_status plan_slice(const struct slice_planner *planner, const struct pipeline *pipeline)
{
    struct plan *plan = planner->plan;
    plan->size.completions = 1;
    plan->grids = ARENA_NEW(planner->arena, struct grid_job, planner->slice->share_count + 1U);
    if (!plan->grids)
        return OUT_OF_MEMORY(planner->error);
    TRY(planner->draft->picture ? j2kcuda_plan_analysis(planner) : j2kcuda_plan_recoding(planner));
    const struct cost cost = with_gaps(j2kcuda_plan_cost(plan));
    if (j2kcuda_cost_fits(cost, pipeline->bounds))
        return J2KCUDA_OK;
    j2kcuda_error_set(planner->error, J2KCUDA_ERROR_LIMIT,
                      "a part that cannot be cut takes %" PRIu64 " bytes of working memory and %" PRIu64
                      " of staging: raise those bounds%s",
                      cost.working_bytes, cost.host_bytes, planner->draft->picture ? ", or use tiles" : "");
    planner->error->requested = cost.working_bytes;
    return J2KCUDA_ERROR_LIMIT;
}

static void plan_task(void *shared, size_t index, uint32_t worker)
{
    struct step *step = shared;
    const struct writing *writing = step->group->writing;
    const struct place place = step->places[index];
    const struct draft *draft = file_in_group(step->group, place.file)->draft;
    const uint64_t refusals = atomic_load(&writing->workspace->heap.refusals);
    j2kcuda_error error;
    const struct slice_planner planner = {draft,
                                          &draft->slices[place.slice],
                                          &step->plans[index],
                                          &writing->workspace->workers[worker].plans[0],
                                          &step->shape,
                                          &error};
    const uint32_t tile = planner.slice->tile->tile.number;
    if (place.slice > 0 && j2kcuda_has_failed(writing->assembly->outcomes, draft->number)) {
        step->statuses[index] = J2KCUDA_ERROR_INTERNAL; /* any failure drops the slice */
        return;
    }
    *planner.plan = (struct plan){.tag = {.image = draft->number, .tile = tile}, .slice = place.slice};
    const j2kcuda_status status = step->statuses[index] = plan_slice(&planner, writing->opener.pipeline);
    if (status == J2KCUDA_OK || (status == J2KCUDA_ERROR_HOST_NOMEM && step->count > 1))
        return;
    j2kcuda_error_prefix(&error, "tile %u: ", tile);
    note_failure(writing, draft->number, status, atomic_load(&writing->workspace->heap.refusals) != refusals,
                 &error);
}

/* Takes up to `most` slices from `*next` on. Their drafts last until those are done. */
static void fill_step(struct step *step, struct place *next, size_t most)
{
    const struct group *group = step->group;
    const uint64_t most_samples = group->writing->opener.options->planning_bytes / STEPS_IN_PLANNING_BYTES;
    uint64_t staged_samples = 0;
    for (step->count = 0;
         next->file < group->count && step->count < most && staged_samples <= most_samples;) {
        const struct draft *draft = file_in_group(group, next->file)->draft;
        if (draft) {
            step->places[step->count++] = *next;
            staged_samples +=
                draft->picture && !draft->is_read_in_place ? draft->slices[next->slice].samples : 0U;
        }
        if (!draft || ++next->slice == draft->slice_count)
            *next = (struct place){next->file + 1U, 0};
    }
}

/* Sets `*fed` to the number of its slices that are dealt with: the next, if any, must be planned alone. */
static j2kcuda_status feed_step(struct step *step, size_t *fed, j2kcuda_error *error)
{
    const struct writing *writing = step->group->writing;
    for (*fed = 0; *fed < step->count; ++*fed) {
        struct plan *plan = &step->plans[*fed];
        if (step->statuses[*fed] == J2KCUDA_OK)
            TRY(j2kcuda_feed_add(writing->feed, plan, 1, j2kcuda_plan_cost(plan), error));
        else if (step->statuses[*fed] == J2KCUDA_ERROR_HOST_NOMEM && step->count > 1)
            break;
        else
            j2kcuda_drop_slice(writing->assembly, file_in_group(step->group, step->places[*fed].file)->draft);
    }
    return j2kcuda_feed_flush(writing->feed, error);
}

static j2kcuda_status run_step(struct step *step, size_t *fed, j2kcuda_error *error)
{
    struct writing *writing = step->group->writing;
    struct workspace *workspace = writing->workspace;
    struct plan only;
    const uint64_t began = now_ns();
    for (uint32_t i = 0; i < workspace->worker_count; i++)
        j2kcuda_arena_reset(&workspace->workers[i].plans[0]);
    *fed = 0;
    step->plans =
        step->count == 1 ? &only : ARENA_NEW(&workspace->workers->plans[0], struct plan, step->count);
    if (!step->plans)
        return J2KCUDA_OK;
    j2kcuda_workers_run(writing->opener.pipeline->workers, step->count, plan_task, step);
    writing->parse_ns += now_ns() - began;
    const j2kcuda_status status = feed_step(step, fed, error);
    step->plans = NULL;
    return status;
}

static j2kcuda_status feed_group(const struct group *group, j2kcuda_error *error)
{
    struct step step;
    step.group = group;
    step.shape = group->writing->opener.pipeline->backend->unit_shape;
    step.shape.samples = group->samples;
    size_t most = STEP_SLICES;
    for (struct place next = {0, 0}; fill_step(&step, &next, most), step.count > 0;) {
        size_t fed;
        TRY(run_step(&step, &fed, error));
        most = fed < step.count ? 1U : (size_t)min_u64(2U * most, STEP_SLICES);
        if (fed < step.count) {
            next = step.places[fed];
            j2kcuda_workspace_empty(group->writing->workspace);
        }
    }
    return J2KCUDA_OK;
}

static void empty_group(struct group *group)
{
    group->count = 0;
    group->samples = 0;
}

/* Opens `next` in the workers' spare time, while `opened` is planned and fed. That is then empty. */
static j2kcuda_status advance_groups(struct group *opened, struct group *next, j2kcuda_error *error)
{
    struct workers *workers = next->writing->opener.pipeline->workers;
    uint64_t began = now_ns();
    struct loop *loop = NULL;
    if (opened->count > 0)
        loop = j2kcuda_workers_start(workers, IN_SPARE_TIME, next->count, open_task, next);
    else
        j2kcuda_workers_run(workers, next->count, open_task, next);
    next->writing->parse_ns += now_ns() - began;
    const j2kcuda_status status = feed_group(opened, error);
    began = now_ns();
    j2kcuda_workers_finish(workers, loop);
    next->writing->parse_ns += now_ns() - began;
    empty_group(opened);
    return status == J2KCUDA_OK ? check_device_pixels(next, error) : status;
}

/* Runs a group that is still to be opened, after one that is. Both are then empty. */
static j2kcuda_status finish_groups(struct group *opened, struct group *next, j2kcuda_error *error)
{
    TRY(advance_groups(opened, next, error));
    TRY(feed_group(next, error));
    empty_group(next);
    return J2KCUDA_OK;
}

static void add_to_group(struct group *group, size_t number)
{
    const struct file_list *list = group->writing->opener.list;
    const j2kcuda_encoding *encoding = list->encodings ? encoding_at(list, number) : NULL;
    const uint64_t samples =
        encoding ? size_multiply((uint64_t)encoding->width * encoding->height, encoding->channel_count)
                 : size_multiply(transcoding_at(list, number)->length, SAMPLES_IN_A_SOURCE_BYTE);
    group->numbers[group->count++] = number;
    group->samples += min_u64(samples, GROUP_SAMPLES);
}

/* With no other thread at work, draining the pipeline frees every draft. */
static j2kcuda_status run_put_off(struct group groups[2], j2kcuda_error *error)
{
    struct group *empty = &groups[0];
    struct group *group = &groups[1];
    const struct writing *writing = group->writing;
    group->is_alone = true;
    for (size_t number = 0; number < writing->opener.list->count; number++) {
        if (!writing->assembly->files[number].is_put_off)
            continue;
        add_to_group(group, number);
        enter_drafting_alone(writing->drafting);
        j2kcuda_pipeline_drain(writing->feed->pipeline);
        const j2kcuda_status status = finish_groups(empty, group, error);
        leave_drafting(writing->drafting);
        TRY(status);
    }
    return J2KCUDA_OK;
}

/* The first round takes every file, and each later one those whose search for a size goes on. */
static j2kcuda_status run_groups(struct group groups[2], bool is_first, bool *has_trials,
                                 j2kcuda_error *error)
{
    struct group *opened = &groups[0];
    struct group *next = &groups[1];
    const struct writing *writing = next->writing;
    const struct file_list *list = writing->opener.list;
    for (size_t number = 0; number < list->count; number++) {
        if (!is_first && (!writing->assembly->files[number].search.goes_on ||
                          j2kcuda_has_failed(writing->assembly->outcomes, number)))
            continue;
        *has_trials |= list->encodings && encoding_at(list, number)->size_limit > 0;
        add_to_group(next, number);
        if (next->count < GROUP_FILES && next->samples < GROUP_SAMPLES)
            continue;
        TRY(advance_groups(opened, next, error));
        struct group *emptied = opened;
        opened = next;
        next = emptied;
    }
    return finish_groups(opened, next, error);
}

static j2kcuda_status run_round(struct writing *writing, bool is_first, bool *has_trials,
                                j2kcuda_error *error)
{
    struct group groups[2];
    for (size_t i = 0; i < 2; i++) {
        groups[i].writing = writing;
        groups[i].is_alone = false;
        empty_group(&groups[i]);
    }
    *has_trials = false;
    enter_drafting(writing->drafting);
    const j2kcuda_status status = run_groups(groups, is_first, has_trials, error);
    leave_drafting(writing->drafting);
    return status == J2KCUDA_OK ? run_put_off(groups, error) : status;
}

j2kcuda_status j2kcuda_schedule_writing(struct writing *writing, j2kcuda_error *error)
{
    bool has_trials;
    TRY(run_round(writing, true, &has_trials, error));
    while (has_trials) {
        j2kcuda_pipeline_wait(writing->feed->pipeline, writing->feed->client);
        TRY(run_round(writing, false, &has_trials, error));
    }
    return J2KCUDA_OK;
}
