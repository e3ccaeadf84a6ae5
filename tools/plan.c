/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "plan.h"

#include "lab.h"
#include "report.h"

#include <stdlib.h>

static bool probe(struct plan *plan, j2kcuda_channel *components, size_t capacity)
{
    const j2kcuda_request *request = &plan->request;
    j2kcuda_info *info = &plan->picture.info;
    j2kcuda_error error;
    j2kcuda_info_init(info);
    return succeeded(plan->picture.name,
                     request->image
                         ? j2kcuda_image_probe(request->image, info, components, capacity, &error)
                         : j2kcuda_probe(request->bytes, request->length, info, components, capacity, &error),
                     &error);
}

/* 0, 1 or 2 for L*, a* or b*, and 3 for anything else. */
static uint32_t lab_rank(const j2kcuda_channel *component)
{
    const bool is_axis = component->role == J2KCUDA_ROLE_COLOUR && component->colour - 1U < LAB_AXES;
    return is_axis ? component->colour - 1U : LAB_AXES;
}

static bool order_lab(struct plan *plan)
{
    const uint32_t count = plan->picture.info.component_count;
    j2kcuda_channel *components = allocate(plan->picture.name, count, sizeof *components);
    plan->order = components ? allocate(plan->picture.name, count, sizeof *plan->order) : NULL;
    const bool ok = plan->order && probe(plan, components, count);
    plan->request.channels = plan->order;
    for (uint32_t rank = 0; ok && rank <= LAB_AXES; rank++)
        for (uint32_t c = 0; c < count; c++)
            if (lab_rank(&components[c]) == rank)
                plan->order[plan->request.channel_count++] = c;
    free(components);
    return ok;
}

/* J2KCUDA_RGB refuses CIELab, so its upsampling and its order of colours are then asked for separately. */
static bool ask_for_viewing(struct plan *plan)
{
    j2kcuda_request *request = &plan->request;
    const j2kcuda_info *info = &plan->picture.info;
    if (info->colour_model != J2KCUDA_MODEL_CIELAB || info->palette_entries ||
        request->flags & J2KCUDA_ASSUME_SYCC) {
        request->flags |= J2KCUDA_RGB;
        return true;
    }
    request->flags = (request->flags & ~(uint32_t)J2KCUDA_RGB) | J2KCUDA_UPSAMPLE;
    return request->channels || order_lab(plan);
}

/* Floats hold any channel, so with them only the rest of a request can be refused. */
static j2kcuda_status measure_as_floats(j2kcuda_request request, j2kcuda_shape *shape,
                                        j2kcuda_channel *channels, size_t capacity, j2kcuda_error *error)
{
    request.sample_type = J2KCUDA_SAMPLE_F32;
    j2kcuda_shape_init(shape);
    return j2kcuda_request_measure(&request, shape, channels, capacity, error);
}

/* The greatest reduction that leaves a side of `side` pixels, or none. */
static void fit(j2kcuda_request *request, uint32_t side, uint32_t most_reduce)
{
    for (request->reduce = most_reduce; request->reduce > 0; request->reduce--) {
        j2kcuda_shape shape;
        if (measure_as_floats(*request, &shape, NULL, 0, NULL) == J2KCUDA_OK &&
            (shape.width >= side || shape.height >= side))
            break;
    }
}

static bool mixes_signs_at_32_bits(const struct picture *picture)
{
    bool has_signed = false;
    bool has_unsigned_32 = false;
    for (uint32_t c = 0; c < picture->shape.channel_count; c++) {
        has_signed |= picture->channels[c].is_signed;
        has_unsigned_32 |= !picture->channels[c].is_signed && picture->channels[c].depth == 32;
    }
    return has_signed && has_unsigned_32;
}

static bool measure(struct plan *plan)
{
    struct picture *picture = &plan->picture;
    j2kcuda_request *request = &plan->request;
    j2kcuda_error error;
    if (!succeeded(picture->name, measure_as_floats(*request, &picture->shape, NULL, 0, &error), &error))
        return false;
    const uint32_t count = picture->shape.channel_count;
    picture->channels = allocate(picture->name, count, sizeof *picture->channels);
    if (!picture->channels ||
        !succeeded(picture->name,
                   measure_as_floats(*request, &picture->shape, picture->channels, count, &error), &error))
        return false;

    plan->drops_signs = request->sample_type == J2KCUDA_SAMPLE_NATIVE && mixes_signs_at_32_bits(picture);
    if (plan->drops_signs)
        request->signedness = J2KCUDA_SIGNEDNESS_UNSIGNED;
    return succeeded(picture->name, j2kcuda_request_measure(request, &picture->shape, NULL, 0, &error),
                     &error);
}

static bool can_interleave(const struct picture *picture)
{
    const j2kcuda_channel *channels = picture->channels;
    for (uint32_t c = 1; c < picture->shape.channel_count; c++)
        if (channels[c].step_x != channels[0].step_x || channels[c].step_y != channels[0].step_y)
            return false;
    return true;
}

static j2kcuda_colour_model stored_model(const struct options *options, const struct picture *picture)
{
    const j2kcuda_colour_model model = picture->info.colour_model;
    const j2kcuda_channel *channels = picture->channels;
    if (picture->shape.channel_count < 3)
        return J2KCUDA_MODEL_GREY;
    if (options->channels || options->request.flags & J2KCUDA_ASSUME_SYCC)
        return J2KCUDA_MODEL_RGB;
    if (model == J2KCUDA_MODEL_CMYK || model == J2KCUDA_MODEL_CIELAB || model == J2KCUDA_MODEL_CINEMA_XYZ)
        return model;
    const bool has_one_colour =
        channels[0].role == J2KCUDA_ROLE_COLOUR && channels[1].role != J2KCUDA_ROLE_COLOUR;
    return model == J2KCUDA_MODEL_GREY || has_one_colour ? J2KCUDA_MODEL_GREY : J2KCUDA_MODEL_RGB;
}

static bool format_accepts(const struct options *options, const struct picture *picture)
{
    const struct format *format = options->format;
    return (options->stretch || !format->accepts_samples || format->accepts_samples(picture)) &&
           (!format->accepts_shape || format->accepts_shape(picture));
}

bool plan_make(struct plan *plan, const struct options *options, const struct input *input,
               uint32_t most_reduce)
{
    const enum format_kind kind = options->format->kind;
    j2kcuda_request *request = &plan->request;
    struct picture *picture = &plan->picture;
    *plan = (struct plan){.request = options->request, .picture = {.name = input->path}};
    request->image = input->image;
    request->bytes = input->bytes;
    request->length = input->length;
    if (kind != FORMAT_PICTURE)
        request->layout = J2KCUDA_LAYOUT_PLANAR;
    if (!probe(plan, NULL, 0) || (kind == FORMAT_PICTURE && !ask_for_viewing(plan)))
        return false;
    if (options->fit)
        fit(request, options->fit, picture->info.levels < most_reduce ? picture->info.levels : most_reduce);
    if (!measure(plan))
        return false;

    /* With no gaps, both layouts take the same bytes. */
    if (kind == FORMAT_RAW && can_interleave(picture))
        request->layout = options->request.layout;
    picture->model = stored_model(options, picture);
    /* What the file says of colour does not apply to channels that the user chose. */
    if (options->channels)
        picture->info.icc_profile = NULL;
    return format_accepts(options, picture);
}

void plan_restore_signs(const struct plan *plan)
{
    const struct picture *picture = &plan->picture;
    const bool is_planar = plan->request.layout == J2KCUDA_LAYOUT_PLANAR;
    const size_t step = is_planar ? 1 : picture->shape.channel_count;
    void *pixels = picture->pixels;
    uint32_t *first = pixels;
    for (uint32_t c = 0; plan->drops_signs && c < picture->shape.channel_count; c++) {
        const j2kcuda_channel *channel = &picture->channels[c];
        const size_t samples = (size_t)channel->width * channel->height;
        const uint32_t sign = channel_lift(channel);
        for (size_t i = 0; i < samples; i++)
            first[i * step] = (first[i * step] ^ sign) - sign;
        first += is_planar ? samples : 1;
    }
}

void plan_free(struct plan *plan)
{
    picture_free(&plan->picture);
    free(plan->order);
    plan->order = NULL;
}
