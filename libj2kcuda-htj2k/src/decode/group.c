/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/group.h"

static struct arena *own_arena(const struct group *group)
{
    return &group->workspace->workers[0].plans[group->number];
}

bool j2kcuda_group_add(struct group *group, const struct slice *slice, size_t image)
{
    if (!ARENA_GROW(own_arena(group), group->slices, group->slice_count, 1, &group->slice_capacity))
        return false;
    group->slices[group->slice_count++] =
        (struct planned_slice){.slice = *slice, .image = image, .first_plan = group->plan_count};
    group->plan_count += slice->plan_count;
    group->planning_bytes += slice->planning_bytes;
    group->shape.samples += slice->samples;
    return true;
}

size_t j2kcuda_group_prepare(struct group *group)
{
    group->plans = ARENA_NEW(own_arena(group), struct plan, group->plan_count);
    group->results = group->plans ? ARENA_NEW(own_arena(group), struct plan_result, group->plan_count) : NULL;
    if (!group->results)
        return 0;
    for (const struct planned_slice *slice = group->slices; slice < group->slices + group->slice_count;
         slice++)
        for (uint32_t i = 0; i < slice->slice.plan_count; i++)
            group->results[slice->first_plan + i] = (struct plan_result){.slice = slice};
    return group->plan_count;
}

/* Only a failure before it counts, so that the one reported does not depend on the threads' timing. */
static bool follows_failure(struct group *group, const struct plan_result *result)
{
    const struct plan_result *failure = atomic_load(&group->failure);
    return failure && failure < result && failure->slice->image == result->slice->image;
}

void j2kcuda_plan_task(void *shared, size_t index, uint32_t worker)
{
    struct group *group = shared;
    struct worker_memory *memory = &group->workspace->workers[worker];
    struct plan_result *result = &group->results[index];
    const struct planned_slice *slice = result->slice;
    if (follows_failure(group, result))
        return;
    prefetch_bytes(slice->slice.decoding, sizeof(struct decoding));
    /* A plan changes with every block, so it is built away from the cache lines of its neighbours. */
    struct plan plan = {.tag = {.image = slice->image}};
    struct plan_tools tools = {&memory->plans[group->number],
                               &memory->scratch,
                               &memory->buffers,
                               &group->shape,
                               memory->patterns[group->number],
                               group->workspace->reader_capacity,
                               0};
    j2kcuda_error error;
    result->status =
        j2kcuda_plan_slice(&slice->slice, (uint32_t)(index - slice->first_plan), &tools, &plan, &error);
    j2kcuda_arena_reset(&memory->scratch);
    j2kcuda_arena_reset(&memory->buffers);
    memory->packets_read += tools.packets_read;
    result->error = keep_error(tools.arena, result->status, &error);
    if (!group->needs_states)
        plan.size.blocks.state_units = 0;
    result->cost = j2kcuda_plan_cost(&plan);
    group->plans[index] = plan;
    if (is_failure(result->status))
        atomic_store(&group->failure, result);
}

struct plan_result j2kcuda_group_result(const struct group *group, struct planned_slice *slice)
{
    struct plan_result worst = {.status = group->results ? J2KCUDA_OK : J2KCUDA_ERROR_HOST_NOMEM};
    for (uint32_t i = 0; i < slice->slice.plan_count && !is_failure(worst.status); i++) {
        const struct plan_result *result = &group->results[slice->first_plan + i];
        slice->cost = add_costs(slice->cost, result->cost);
        if (worst.status == J2KCUDA_OK || is_failure(result->status))
            worst = *result;
    }
    return worst;
}

void j2kcuda_group_empty(struct group *group)
{
    for (uint32_t i = 0; i < group->workspace->worker_count; i++) {
        struct worker_memory *memory = &group->workspace->workers[i];
        j2kcuda_arena_reset(&memory->plans[group->number]);
        memset(memory->patterns[group->number], 0, sizeof memory->patterns[group->number]);
    }
    group->slice_count = group->slice_capacity = group->plan_count = 0;
    group->planning_bytes = group->shape.samples = 0;
    atomic_store(&group->failure, NULL);
}
