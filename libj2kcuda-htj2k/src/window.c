/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "window.h"

#define WINDOW_PLANS 8192U
#define WINDOW_SAMPLES ((uint64_t)256 << 20)
#define MOST_WINDOW_SAMPLES ((uint64_t)1 << 30)

static uint32_t count_plans(const struct slice *slice)
{
    return (uint32_t)rect_area(slice->tiles) + (slice->image->output.is_composed ? 1U : 0U);
}

void j2kcuda_window_add(struct window *window, struct slice *slice)
{
    window->slices[window->slice_count++] = slice;
    window->plan_count += count_plans(slice);
    window->shape.samples += slice->samples;
}

/* Threads plan a tile each, so a window of large tiles waits until it has one for every thread. */
bool j2kcuda_window_is_full(const struct window *window)
{
    const uint32_t threads = window->batch->decoder->options.threads;
    return window->slice_count == WINDOW_SLICES || window->plan_count >= WINDOW_PLANS ||
           window->shape.samples >= (window->plan_count < threads ? MOST_WINDOW_SAMPLES : WINDOW_SAMPLES);
}

void j2kcuda_window_empty(struct window *window)
{
    j2kcuda_decoder *decoder = window->batch->decoder;
    for (uint32_t i = 0; i < decoder->options.threads; i++)
        j2kcuda_arena_reset(&decoder->threads[i].plans[window->side]);
    window->slice_count = window->plan_count = 0;
    window->shape.samples = 0;
    atomic_store(&window->failed_plan, NULL);
}

static j2kcuda_status plan_tile(struct plan *plan, const struct unit_shape *shape, struct arena *scratch,
                                struct arena *arena, j2kcuda_error *error)
{
    struct tile tile;
    TRY(j2kcuda_read_tile(&plan->slice->request, plan->tile, scratch, &tile, error));
    TRY(j2kcuda_plan_blocks(plan, &tile, arena, error));
    TRY(j2kcuda_plan_wavelets(plan, &tile, shape, arena, error));
    return tile.is_partial ? j2kcuda_error_set(error, J2KCUDA_PARTIAL, "some of its data is missing")
                           : J2KCUDA_OK;
}

/* Only a failure before it counts, so that the one reported does not depend on the threads' timing. */
static bool follows_failure(struct window *window, const struct plan *plan)
{
    const struct plan *failed = atomic_load(&window->failed_plan);
    return failed && failed < plan && failed->slice->image == plan->slice->image;
}

/* A plan changes with every block, so it is built away from the cache lines of its neighbours. */
static void plan_task(void *shared, size_t index, uint32_t worker)
{
    struct window *window = shared;
    struct thread_memory *memory = &window->batch->decoder->threads[worker];
    struct arena *arena = &memory->plans[window->side];
    struct plan *listed = &window->plans[index];
    struct plan plan = {.slice = listed->slice, .tile = listed->tile};
    j2kcuda_error error;
    if (!follows_failure(window, listed)) {
        plan.status = plan.tile == COMPOSE_PLAN
                          ? j2kcuda_plan_composition(&plan, &window->shape, arena, &error)
                          : plan_tile(&plan, &window->shape, &memory->tile, arena, &error);
        if (plan.status != J2KCUDA_OK && plan.tile != COMPOSE_PLAN)
            j2kcuda_error_prefix(&error, "tile %u: ", plan.tile);
        plan.error = keep_error(arena, plan.status, &error);
        j2kcuda_arena_reset(&memory->tile);
    }
    *listed = plan;
    if (is_failure(plan.status))
        atomic_store(&window->failed_plan, listed);
}

static struct plan *name_plans(struct slice *slice, struct plan *plans)
{
    const struct rect tiles = slice->tiles;
    slice->plans = plans;
    slice->plan_count = count_plans(slice);
    for (uint32_t i = 0; i < slice->plan_count; i++) {
        plans[i].slice = slice;
        plans[i].tile = i == rect_area(tiles)
                            ? COMPOSE_PLAN
                            : (tiles.y0 + i / rect_width(tiles)) * slice->image->stream.tiles_across +
                                  tiles.x0 + i % rect_width(tiles);
    }
    return plans + slice->plan_count;
}

j2kcuda_status j2kcuda_window_plan(struct window *window, bool in_background, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = window->batch->decoder;
    window->plans = ARENA_NEW(&decoder->threads[0].plans[window->side], struct plan, window->plan_count);
    if (!window->plans)
        return OUT_OF_MEMORY(error);
    struct plan *next = window->plans;
    for (size_t i = 0; i < window->slice_count; i++)
        next = name_plans(window->slices[i], next);
    if (in_background)
        j2kcuda_workers_start(decoder->workers, LOOP_BACKGROUND, window->plan_count, plan_task, window);
    else
        j2kcuda_workers_run(decoder->workers, window->plan_count, plan_task, window);
    return J2KCUDA_OK;
}

/* Puts a slice for each half of `whole` on the list of those that are still to be planned. */
static j2kcuda_status halve_slice(const struct window *window, const struct slice *whole,
                                  struct slice **waiting, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = window->batch->decoder;
    struct arena *arena = &decoder->threads[0].images[window->image_side];
    struct slice *halves = ARENA_NEW(arena, struct slice, 2);
    if (!halves)
        return OUT_OF_MEMORY(error);
    for (uint32_t i = 0; i < 2; i++) {
        TRY(j2kcuda_open_slice(&halves[i], whole->image, rect_half(whole->area, i), &decoder->options, arena,
                               error));
        halves[i].next = *waiting;
        *waiting = &halves[i];
    }
    return J2KCUDA_OK;
}

static j2kcuda_status start_or_halve(struct window *window, struct slice **waiting, j2kcuda_error *error)
{
    j2kcuda_batch *batch = window->batch;
    for (const struct plan *plan = window->plans; plan < window->plans + window->plan_count; plan++)
        if (plan->status != J2KCUDA_OK)
            j2kcuda_batch_note(batch, plan->slice->image->index, plan->status, plan->error);
    size_t kept = 0;
    for (size_t i = 0; i < window->slice_count; i++) {
        struct slice *slice = window->slices[i];
        if (slice->plan_count == 0 || is_failure(batch->outcomes[slice->image->index].status))
            continue;
        slice->cost = j2kcuda_slice_cost(slice);
        if (j2kcuda_slice_fits(batch->decoder, slice) || is_smallest_slice(slice))
            window->slices[kept++] = slice;
        else
            TRY(halve_slice(window, slice, waiting, error));
    }
    TRY(j2kcuda_start_slices(batch, window->slices, kept, error));
    j2kcuda_window_empty(window);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_window_start(struct window *window, j2kcuda_error *error)
{
    struct slice *waiting = NULL;
    if (window->slice_count > 0)
        TRY(start_or_halve(window, &waiting, error));
    while (waiting) {
        for (; waiting && !j2kcuda_window_is_full(window); waiting = waiting->next)
            j2kcuda_window_add(window, waiting);
        TRY(j2kcuda_window_plan(window, false, error));
        TRY(start_or_halve(window, &waiting, error));
    }
    return J2KCUDA_OK;
}
