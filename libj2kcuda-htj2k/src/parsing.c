/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Takes a batch from requests to plans. Images are opened a group at a time, and their slices are planned a
 * window at a time, both on all threads. That bounds the host's memory, and gives the GPU its first piece
 * early.
 */
#include "decoder_state.h"

#define GROUP_IMAGES 512U
#define WINDOW_PLANS 8192U
#define WINDOW_SLICES GROUP_IMAGES
#define WINDOW_SAMPLES_PER_THREAD ((uint64_t)32 << 20)
#define FEWEST_WINDOW_SAMPLES ((uint64_t)256 << 20)

struct opened_image {
    struct image image;
    j2kcuda_status status;
    const j2kcuda_error *error;
};

struct parser {
    j2kcuda_decoder *decoder;
    j2kcuda_batch *batch;
    const j2kcuda_request *requests;
    struct image_rules rules;
    j2kcuda_extent known_memory; /* the allocation that the last device destination was in */

    size_t first_image;
    struct opened_image *images;

    struct slice *slices[WINDOW_SLICES];
    size_t slice_count, plan_count;
    struct plan *plans;
    struct unit_shape shape;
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
    struct arena *arena = &parser->decoder->threads[worker].images;
    struct opened_image *opened = &parser->images[index];
    j2kcuda_error error;
    opened->image = (struct image){.index = parser->first_image + index,
                                   .request = &parser->requests[parser->first_image + index]};
    opened->status = j2kcuda_open_image(&opened->image, &parser->rules, arena, &error);
    opened->error = keep_error(arena, opened->status, &error);
}

static j2kcuda_status plan_tile(struct plan *plan, const struct unit_shape *shape,
                                struct thread_memory *memory, j2kcuda_error *error)
{
    struct tile tile;
    TRY(j2kcuda_read_tile(&plan->slice->request, plan->tile, &memory->tile, &tile, error));
    TRY(j2kcuda_plan_blocks(plan, &tile, &memory->plans, error));
    TRY(j2kcuda_plan_wavelets(plan, &tile, shape, &memory->plans, error));
    return tile.is_partial ? j2kcuda_error_set(error, J2KCUDA_PARTIAL, "some of its data is missing")
                           : J2KCUDA_OK;
}

static void plan_task(void *shared, size_t index, uint32_t worker)
{
    const struct parser *parser = shared;
    struct thread_memory *memory = &parser->decoder->threads[worker];
    struct plan *plan = &parser->plans[index];
    j2kcuda_error error;
    *plan = (struct plan){.slice = plan->slice, .tile = plan->tile};
    if (plan->tile == COMPOSE_PLAN) {
        plan->status = j2kcuda_plan_composition(plan, &parser->shape, &memory->plans, &error);
    } else {
        plan->status = plan_tile(plan, &parser->shape, memory, &error);
        if (plan->status != J2KCUDA_OK)
            j2kcuda_error_prefix(&error, "tile %u: ", plan->tile);
        j2kcuda_arena_reset(&memory->tile);
    }
    plan->error = keep_error(&memory->plans, plan->status, &error);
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

static j2kcuda_status plan_window(struct parser *parser, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = parser->decoder;
    const uint64_t began = now_ns();
    parser->plans = ARENA_NEW(&decoder->threads[0].plans, struct plan, parser->plan_count);
    if (!parser->plans)
        return OUT_OF_MEMORY(error);
    struct plan *next = parser->plans;
    for (size_t i = 0; i < parser->slice_count; i++)
        next = name_plans(parser->slices[i], next);
    j2kcuda_workers_run(decoder->workers, parser->plan_count, plan_task, parser);
    for (const struct plan *plan = parser->plans; plan < next; plan++)
        if (plan->status != J2KCUDA_OK)
            j2kcuda_batch_note(parser->batch, plan->slice->image->index, plan->status, plan->error);
    decoder->stats.parse_ns += now_ns() - began;
    return J2KCUDA_OK;
}

static j2kcuda_status start_window(struct parser *parser, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = parser->decoder;
    j2kcuda_status status = plan_window(parser, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_start_slices(parser->batch, parser->slices, parser->slice_count, error);
    for (uint32_t i = 0; i < decoder->options.threads; i++)
        j2kcuda_arena_reset(&decoder->threads[i].plans);
    parser->slice_count = parser->plan_count = 0;
    parser->shape.samples = 0;
    return status;
}

static bool window_is_full(const struct parser *parser)
{
    const uint64_t samples =
        max_u64(FEWEST_WINDOW_SAMPLES, WINDOW_SAMPLES_PER_THREAD * parser->decoder->options.threads);
    return parser->slice_count == WINDOW_SLICES || parser->plan_count >= WINDOW_PLANS ||
           parser->shape.samples >= samples;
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
        parser->slices[parser->slice_count++] = &image->slices[i];
        parser->plan_count += count_plans(&image->slices[i]);
        parser->shape.samples += image->slices[i].samples;
        if (window_is_full(parser))
            TRY(start_window(parser, error));
    }
    return J2KCUDA_OK;
}

static j2kcuda_status start_group(struct parser *parser, size_t count, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = parser->decoder;
    const uint64_t began = now_ns();
    parser->images = ARENA_NEW(&decoder->threads[0].images, struct opened_image, count);
    if (!parser->images)
        return OUT_OF_MEMORY(error);
    j2kcuda_workers_run(decoder->workers, count, open_task, parser);
    decoder->stats.parse_ns += now_ns() - began;
    for (size_t i = 0; i < count; i++)
        TRY(queue_image(parser, &parser->images[i], error));
    return parser->slice_count > 0 ? start_window(parser, error) : J2KCUDA_OK;
}

j2kcuda_status j2kcuda_start_requests(j2kcuda_batch *batch, const j2kcuda_request *requests,
                                      j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = batch->decoder;
    struct parser parser = {.decoder = decoder,
                            .batch = batch,
                            .requests = requests,
                            .rules = {&decoder->options, lane_working_bytes(decoder),
                                      lane_staging_bytes(decoder), decoder->engine->context != NULL},
                            .shape = decoder->engine->unit_shape};
    j2kcuda_status status = J2KCUDA_OK;
    for (; status == J2KCUDA_OK && parser.first_image < batch->count; parser.first_image += GROUP_IMAGES) {
        status =
            start_group(&parser, (size_t)min_u64(batch->count - parser.first_image, GROUP_IMAGES), error);
        for (uint32_t i = 0; i < decoder->options.threads; i++)
            j2kcuda_arena_reset(&decoder->threads[i].images);
    }
    return status;
}
