/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Takes a batch from requests to plans. Images are opened a group at a time, and their slices are planned a
 * window at a time, which bounds the host's memory. Each window is planned in the background while the one
 * before it is staged and launched, so that no thread idles through the launches.
 */
#include "decoder_state.h"

#define GROUP_IMAGES 512U
#define WINDOW_PLANS 8192U
#define WINDOW_SLICES GROUP_IMAGES
#define WINDOW_SAMPLES ((uint64_t)256 << 20)
#define MOST_WINDOW_SAMPLES ((uint64_t)1 << 30)

struct opened_image {
    struct image image;
    j2kcuda_status status;
    const j2kcuda_error *error;
};

struct window {
    struct thread_memory *threads;
    uint32_t side;       /* which of the threads' arenas its plans are in */
    uint32_t image_side; /* and its images */
    struct slice *slices[WINDOW_SLICES];
    size_t slice_count, plan_count;
    struct plan *plans;
    struct unit_shape shape;
};

struct parser {
    j2kcuda_decoder *decoder;
    j2kcuda_batch *batch;
    const j2kcuda_request *requests;
    struct image_rules rules;
    j2kcuda_extent known_memory; /* the allocation that the last device destination was in */

    size_t first_image;
    struct opened_image *images;
    uint32_t image_side;

    struct window *filling;
    struct window *planning; /* has no slices at first */
};

static const j2kcuda_error *keep_error(struct arena *arena, j2kcuda_status status, const j2kcuda_error *error)
{
    j2kcuda_error *copy = status == J2KCUDA_OK ? NULL : ARENA_NEW(arena, j2kcuda_error, 1);
    if (copy)
        *copy = *error;
    return copy;
}

static void open_task(void *shared, size_t index, uint32_t worker)
{
    const struct parser *parser = shared;
    struct arena *arena = &parser->decoder->threads[worker].images[parser->image_side];
    struct opened_image *opened = &parser->images[index];
    j2kcuda_error error;
    opened->image = (struct image){.index = parser->first_image + index,
                                   .request = &parser->requests[parser->first_image + index]};
    opened->status = j2kcuda_open_image(&opened->image, &parser->rules, arena, &error);
    opened->error = keep_error(arena, opened->status, &error);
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

static void plan_task(void *shared, size_t index, uint32_t worker)
{
    const struct window *window = shared;
    struct arena *scratch = &window->threads[worker].tile;
    struct arena *arena = &window->threads[worker].plans[window->side];
    struct plan *plan = &window->plans[index];
    j2kcuda_error error;
    *plan = (struct plan){.slice = plan->slice, .tile = plan->tile};
    if (plan->tile == COMPOSE_PLAN) {
        plan->status = j2kcuda_plan_composition(plan, &window->shape, arena, &error);
    } else {
        plan->status = plan_tile(plan, &window->shape, scratch, arena, &error);
        if (plan->status != J2KCUDA_OK)
            j2kcuda_error_prefix(&error, "tile %u: ", plan->tile);
        j2kcuda_arena_reset(scratch);
    }
    plan->error = keep_error(arena, plan->status, &error);
}

static uint32_t count_plans(const struct slice *slice)
{
    return (uint32_t)rect_area(slice->tiles) + (slice->image->output.is_composed ? 1U : 0U);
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

/* Finishes the planning that is under way, and starts that of the window that has been filled. */
static j2kcuda_status plan_next_window(struct parser *parser, bool is_alone, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = parser->decoder;
    struct window *window = parser->filling;
    window->image_side = parser->image_side;
    window->plans = ARENA_NEW(&decoder->threads[0].plans[window->side], struct plan, window->plan_count);
    if (!window->plans)
        return OUT_OF_MEMORY(error);
    struct plan *next = window->plans;
    for (size_t i = 0; i < window->slice_count; i++)
        next = name_plans(window->slices[i], next);
    j2kcuda_workers_finish_background(decoder->workers);
    if (is_alone)
        j2kcuda_workers_run(decoder->workers, window->plan_count, plan_task, window);
    else
        j2kcuda_workers_start_background(decoder->workers, window->plan_count, plan_task, window);
    parser->filling = parser->planning;
    parser->planning = window;
    return J2KCUDA_OK;
}

static j2kcuda_status start_window(struct parser *parser, struct window *window, j2kcuda_error *error)
{
    for (size_t i = 0; i < window->plan_count; i++) {
        const struct plan *plan = &window->plans[i];
        if (plan->status != J2KCUDA_OK)
            j2kcuda_batch_note(parser->batch, plan->slice->image->index, plan->status, plan->error);
    }
    TRY(j2kcuda_start_slices(parser->batch, window->slices, window->slice_count, error));
    for (uint32_t i = 0; i < parser->decoder->options.threads; i++)
        j2kcuda_arena_reset(&window->threads[i].plans[window->side]);
    window->slice_count = window->plan_count = 0;
    window->shape.samples = 0;
    return J2KCUDA_OK;
}

/* Moves the filled window on to planning, and the planned one on to the engine. */
static j2kcuda_status advance_windows(struct parser *parser, j2kcuda_error *error)
{
    const uint64_t began = now_ns();
    TRY(plan_next_window(parser, parser->planning->slice_count == 0, error));
    parser->decoder->stats.parse_ns += now_ns() - began;
    return start_window(parser, parser->filling, error);
}

/* Threads plan a tile each, so a window of large tiles waits until it has one for every thread. */
static bool window_is_full(const struct window *window, uint32_t threads)
{
    return window->slice_count == WINDOW_SLICES || window->plan_count >= WINDOW_PLANS ||
           window->shape.samples >= (window->plan_count < threads ? MOST_WINDOW_SAMPLES : WINDOW_SAMPLES);
}

/* A wrong device address would end all CUDA work in the process, so it is the image's error and not the
 * GPU's. */
static j2kcuda_status check_device_destination(struct parser *parser, const struct image *image,
                                               j2kcuda_error *error)
{
    if (!image->request->device_pixels || image->output.bytes == 0)
        return J2KCUDA_OK;
    const j2kcuda_status status = j2kcuda_external_check(
        parser->decoder->engine->context, image->request->device_pixels, (size_t)image->output.bytes,
        image->output.sample_bytes, &parser->known_memory, error);
    if (status != J2KCUDA_ERROR_INVALID_ARGUMENT)
        return status;
    j2kcuda_batch_note(parser->batch, image->index, status, error);
    return J2KCUDA_OK;
}

static j2kcuda_status queue_image(struct parser *parser, const struct opened_image *opened,
                                  j2kcuda_error *error)
{
    const struct image *image = &opened->image;
    if (opened->status != J2KCUDA_OK) {
        j2kcuda_batch_note(parser->batch, image->index, opened->status, opened->error);
        return J2KCUDA_OK;
    }
    if (image->stream.cut_at) {
        j2kcuda_error_set(error, J2KCUDA_PARTIAL, "the data ends inside a tile-part, at byte %zu",
                          image->stream.cut_at);
        j2kcuda_batch_note(parser->batch, image->index, J2KCUDA_PARTIAL, error);
    }
    TRY(check_device_destination(parser, image, error));
    for (size_t i = 0; i < image->slice_count && !has_failed(&parser->batch->outcomes[image->index]); i++) {
        struct window *window = parser->filling;
        window->slices[window->slice_count++] = &image->slices[i];
        window->plan_count += count_plans(&image->slices[i]);
        window->shape.samples += image->slices[i].samples;
        if (window_is_full(window, parser->decoder->options.threads))
            TRY(advance_windows(parser, error));
    }
    return J2KCUDA_OK;
}

static j2kcuda_status start_group(struct parser *parser, size_t count, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = parser->decoder;
    const uint64_t began = now_ns();
    parser->image_side = parser->planning->slice_count > 0 ? 1U - parser->planning->image_side : 0U;
    for (uint32_t i = 0; i < decoder->options.threads; i++)
        j2kcuda_arena_reset(&decoder->threads[i].images[parser->image_side]);
    parser->images = ARENA_NEW(&decoder->threads[0].images[parser->image_side], struct opened_image, count);
    if (!parser->images)
        return OUT_OF_MEMORY(error);
    j2kcuda_workers_run(decoder->workers, count, open_task, parser);
    decoder->stats.parse_ns += now_ns() - began;
    for (size_t i = 0; i < count; i++)
        TRY(queue_image(parser, &parser->images[i], error));
    return parser->filling->slice_count > 0 ? advance_windows(parser, error) : J2KCUDA_OK;
}

static j2kcuda_status start_groups(struct parser *parser, j2kcuda_error *error)
{
    const size_t count = parser->batch->count;
    for (; parser->first_image < count; parser->first_image += GROUP_IMAGES)
        TRY(start_group(parser, (size_t)min_u64(count - parser->first_image, GROUP_IMAGES), error));
    const uint64_t began = now_ns();
    j2kcuda_workers_finish_background(parser->decoder->workers);
    parser->decoder->stats.parse_ns += now_ns() - began;
    return start_window(parser, parser->planning, error);
}

j2kcuda_status j2kcuda_start_requests(j2kcuda_batch *batch, const j2kcuda_request *requests,
                                      j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = batch->decoder;
    struct window windows[2] = {
        {.threads = decoder->threads, .side = 0, .shape = decoder->engine->unit_shape},
        {.threads = decoder->threads, .side = 1, .shape = decoder->engine->unit_shape}};
    struct parser parser = {.decoder = decoder,
                            .batch = batch,
                            .requests = requests,
                            .rules = {&decoder->options, lane_working_bytes(decoder),
                                      lane_staging_bytes(decoder), decoder->engine->context != NULL},
                            .filling = &windows[0],
                            .planning = &windows[1]};
    const j2kcuda_status status = start_groups(&parser, error);
    if (status == J2KCUDA_OK)
        return status;
    j2kcuda_workers_finish_background(decoder->workers); /* it reads the requests and the windows */
    for (uint32_t i = 0; i < decoder->options.threads; i++)
        for (uint32_t side = 0; side < 2; side++)
            j2kcuda_arena_reset(&decoder->threads[i].plans[side]);
    return status;
}
