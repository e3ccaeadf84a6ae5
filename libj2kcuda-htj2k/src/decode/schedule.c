/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Takes a batch from requests to plans. Images are opened a group at a time, and their slices are planned a
 * window at a time, which bounds the host's memory. Each window is planned in the background while the one
 * before it is staged and launched, so that no thread idles through the launches.
 */
#include "window.h"

#define GROUP_IMAGES WINDOW_SLICES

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
    uint32_t image_side;

    struct window *filling;
    struct window *planning; /* has no slices at first */
};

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

/* Moves the filled window on to planning, and the one that was being planned on to the engine. */
static j2kcuda_status advance_windows(struct parser *parser, j2kcuda_error *error)
{
    struct window *filled = parser->filling;
    struct window *planned = parser->planning;
    const uint64_t began = now_ns();
    j2kcuda_workers_finish(parser->decoder->workers, LOOP_BACKGROUND);
    filled->image_side = parser->image_side;
    TRY(j2kcuda_window_plan(filled, planned->slice_count > 0, error));
    parser->decoder->stats.parse_ns += now_ns() - began;
    parser->filling = planned;
    parser->planning = filled;
    return j2kcuda_window_start(planned, error);
}

/* A wrong address that reached a kernel would end all CUDA work in the process. */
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
    for (size_t i = 0; i < image->slice_count && !is_failure(parser->batch->outcomes[image->index].status);
         i++) {
        j2kcuda_window_add(parser->filling, &image->slices[i]);
        if (image->is_in_waves || j2kcuda_window_is_full(parser->filling))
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
    j2kcuda_workers_finish(parser->decoder->workers, LOOP_BACKGROUND);
    parser->decoder->stats.parse_ns += now_ns() - began;
    return j2kcuda_window_start(parser->planning, error);
}

j2kcuda_status j2kcuda_start_requests(j2kcuda_batch *batch, const j2kcuda_request *requests,
                                      j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = batch->decoder;
    struct window windows[2] = {{.batch = batch, .side = 0, .shape = decoder->engine->unit_shape},
                                {.batch = batch, .side = 1, .shape = decoder->engine->unit_shape}};
    const bool on_device = decoder->engine->context != NULL;
    struct parser parser = {
        .decoder = decoder,
        .batch = batch,
        .requests = requests,
        .rules = {.options = &decoder->options,
                  .slice_working_bytes = lane_working_bytes(decoder),
                  .slice_staging_bytes = lane_staging_bytes(decoder),
                  .on_device = on_device,
                  .is_alone = on_device && batch->count == 1 && j2kcuda_lanes_are_idle(decoder)},
        .filling = &windows[0],
        .planning = &windows[1]};
    const j2kcuda_status status = start_groups(&parser, error);
    if (status == J2KCUDA_OK)
        return status;
    j2kcuda_workers_finish(decoder->workers, LOOP_BACKGROUND); /* it reads the requests and the windows */
    j2kcuda_window_empty(&windows[0]);
    j2kcuda_window_empty(&windows[1]);
    return status;
}
