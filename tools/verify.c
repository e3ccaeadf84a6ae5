/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "verify.h"

#include "report.h"
#include "room.h"

#include <inttypes.h>
#include <stdlib.h>

/* Pictures are compared in windows. A batch has the same windows of both files, within these bounds. */
enum {
    MOST_WINDOWS = 64,
    MOST_BYTES = 32 << 20, /* for each file */
    MOST_SIDE = 1 << 16
};

enum side {
    SOURCE,
    RESULT,
    SIDES
};

struct comparison {
    const char *name;
    j2kcuda_decoder *decoder;
    j2kcuda_image *images[SIDES];
    size_t count, bytes; /* of the windows that wait */
    j2kcuda_request requests[MOST_WINDOWS * SIDES];
    j2kcuda_status statuses[MOST_WINDOWS * SIDES];
    j2kcuda_error errors[MOST_WINDOWS * SIDES];
};

static bool is_decoded(const struct comparison *comparison, enum side side, j2kcuda_status status,
                       const j2kcuda_error *error)
{
    return status == J2KCUDA_OK || FAIL(comparison->name, "verification failed: the %s does not decode: %s",
                                        side == SOURCE ? "input" : "output", error->message);
}

static bool windows_agree(const struct comparison *comparison, size_t first)
{
    const j2kcuda_request *pair = &comparison->requests[first];
    const j2kcuda_status *statuses = &comparison->statuses[first];
    /* A tile may have fewer levels than the main header. */
    if (pair->reduce > 0 && statuses[SOURCE] == J2KCUDA_ERROR_INVALID_ARGUMENT &&
        statuses[RESULT] == J2KCUDA_ERROR_INVALID_ARGUMENT)
        return true;
    for (enum side side = SOURCE; side < SIDES; side++)
        if (!is_decoded(comparison, side, statuses[side], &comparison->errors[first + side]))
            return false;
    return memcmp(pair[SOURCE].host_pixels, pair[RESULT].host_pixels, pair->capacity) == 0 ||
           FAIL(comparison->name, "verification failed: the output's samples differ at reduction %" PRIu32,
                pair->reduce);
}

static bool compare_waiting(struct comparison *comparison)
{
    const size_t count = comparison->count * SIDES;
    uint8_t *pixels = allocate(comparison->name, SIDES, comparison->bytes);
    if (!pixels)
        return false;
    for (size_t i = 0, used = 0; i < count; i++) {
        comparison->requests[i].host_pixels = pixels + used;
        used += room_for(comparison->requests[i].capacity);
    }
    j2kcuda_batch *batch = NULL;
    j2kcuda_error error;
    bool ok = succeeded(
        comparison->name,
        j2kcuda_decoder_submit(comparison->decoder, comparison->requests, count, NULL, &batch, &error),
        &error);
    if (ok)
        (void)j2kcuda_batch_finish(batch, comparison->statuses, comparison->errors, NULL);
    for (size_t i = 0; ok && i < count; i += SIDES)
        ok = windows_agree(comparison, i);
    free(pixels);
    comparison->count = comparison->bytes = 0;
    return ok;
}

/* The components' bare bits, for which there is always a type. */
static j2kcuda_request request_for(const struct comparison *comparison, enum side side, uint32_t reduce,
                                   j2kcuda_region region)
{
    j2kcuda_request request;
    j2kcuda_request_init_image(&request, comparison->images[side]);
    request.reduce = reduce;
    request.region = region;
    request.layout = J2KCUDA_LAYOUT_PLANAR;
    request.signedness = J2KCUDA_SIGNEDNESS_UNSIGNED;
    return request;
}

static j2kcuda_status measure(const struct comparison *comparison, uint32_t reduce, j2kcuda_region region,
                              j2kcuda_shape *shape, j2kcuda_error *error)
{
    const j2kcuda_request request = request_for(comparison, SOURCE, reduce, region);
    j2kcuda_shape_init(shape);
    return j2kcuda_request_measure(&request, shape, NULL, 0, error);
}

static bool add_window(struct comparison *comparison, uint32_t reduce, j2kcuda_region region)
{
    j2kcuda_shape shape;
    j2kcuda_error error;
    if (!is_decoded(comparison, SOURCE, measure(comparison, reduce, region, &shape, &error), &error))
        return false;
    const bool is_full = comparison->count == MOST_WINDOWS || comparison->bytes + shape.bytes > MOST_BYTES;
    if (is_full && !compare_waiting(comparison))
        return false;
    for (enum side side = SOURCE; side < SIDES; side++) {
        j2kcuda_request *request = &comparison->requests[comparison->count * SIDES + side];
        *request = request_for(comparison, side, reduce, region);
        request->capacity = shape.bytes;
    }
    comparison->count++;
    comparison->bytes += room_for(shape.bytes);
    return true;
}

static uint32_t least(uint64_t a, uint32_t b)
{
    return a < b ? (uint32_t)a : b;
}

static bool add_reduction(struct comparison *comparison, uint32_t reduce)
{
    j2kcuda_shape shape;
    j2kcuda_error error;
    const j2kcuda_status status = measure(comparison, reduce, (j2kcuda_region){0}, &shape, &error);
    if (reduce > 0 && status == J2KCUDA_ERROR_INVALID_ARGUMENT) /* nothing is left of the picture */
        return true;
    if (!is_decoded(comparison, SOURCE, status, &error))
        return false;
    const uint64_t most_pixels = MOST_BYTES / (shape.channel_count * shape.sample_bytes);
    uint32_t side = MOST_SIDE;
    while ((uint64_t)least(shape.width, side) * least(shape.height, side) > most_pixels)
        side /= 2;
    for (uint64_t y = 0; y < shape.height; y += side)
        for (uint64_t x = 0; x < shape.width; x += side)
            if (!add_window(comparison, reduce,
                            (j2kcuda_region){(uint32_t)x, (uint32_t)y, least(shape.width - x, side),
                                             least(shape.height - y, side)}))
                return false;
    return true;
}

static bool probe(const struct comparison *comparison, enum side side, j2kcuda_info *info,
                  j2kcuda_channel *components, size_t capacity)
{
    j2kcuda_error error;
    j2kcuda_info_init(info);
    return is_decoded(comparison, side,
                      j2kcuda_image_probe(comparison->images[side], info, components, capacity, &error),
                      &error);
}

static bool components_agree(const j2kcuda_channel *a, const j2kcuda_channel *b, uint32_t count)
{
    for (const j2kcuda_channel *end = a + count; a < end; a++, b++)
        if (a->width != b->width || a->height != b->height || a->depth != b->depth ||
            a->step_x != b->step_x || a->step_y != b->step_y || a->is_signed != b->is_signed ||
            a->is_float != b->is_float)
            return false;
    return true;
}

static bool compare_headers(const struct comparison *comparison, j2kcuda_info *source)
{
    if (!probe(comparison, SOURCE, source, NULL, 0))
        return false;
    const uint32_t count = source->component_count;
    j2kcuda_info result;
    j2kcuda_channel *components = allocate(comparison->name, count, SIDES * sizeof *components);
    bool ok = components && probe(comparison, SOURCE, source, components, count) &&
              probe(comparison, RESULT, &result, components + count, count);
    if (ok && (result.width != source->width || result.height != source->height ||
               result.levels != source->levels || result.component_count != count ||
               !components_agree(components, components + count, count)))
        ok = FAIL(comparison->name, "verification failed: the output's size, levels or components differ");
    free(components);
    return ok;
}

static bool compare(struct comparison *comparison)
{
    j2kcuda_info info;
    bool ok = compare_headers(comparison, &info);
    for (uint32_t reduce = 0; ok && reduce <= info.levels; reduce++)
        ok = add_reduction(comparison, reduce);
    return ok && compare_waiting(comparison);
}

static bool open_side(struct comparison *comparison, enum side side, uint64_t planning_bytes,
                      const uint8_t *bytes, size_t length)
{
    j2kcuda_image_options options;
    j2kcuda_error error;
    j2kcuda_image_options_init(&options);
    options.bytes = bytes;
    options.length = length;
    options.memory_bytes = planning_bytes;
    /* The source's may be wrong, and are not kept. The result's are part of what is checked. */
    options.ignore_length_markers = side == SOURCE;
    return is_decoded(comparison, side, j2kcuda_image_open(&options, &comparison->images[side], &error),
                      &error);
}

bool verify_same_samples(j2kcuda_decoder *decoder, uint64_t planning_bytes, const struct input *source,
                         const uint8_t *bytes, size_t length)
{
    struct comparison *comparison = allocate(source->path, 1, sizeof *comparison);
    if (!comparison)
        return false;
    comparison->name = source->path;
    comparison->decoder = decoder;
    const bool ok = open_side(comparison, SOURCE, planning_bytes, source->bytes, source->length) &&
                    open_side(comparison, RESULT, planning_bytes, bytes, length) && compare(comparison);
    j2kcuda_image_release(comparison->images[SOURCE]);
    j2kcuda_image_release(comparison->images[RESULT]);
    free(comparison);
    return ok;
}
