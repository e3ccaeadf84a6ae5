/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* JPEG 2000 as an input to `encode`: its components as they are, or a palette's colours. */
#include "big_endian.h"
#include "boxes.h"
#include "readers.h"
#include "report.h"
#include "sequel.h"

#include <inttypes.h>

/* Where the fields of SIZ are, from the start of the codestream. */
enum {
    AT_ORIGIN_X = 16,
    AT_ORIGIN_Y = 20,
    AT_FIRST_STEP_X = 43,
    AT_FIRST_STEP_Y = 44,
    SIZ_BYTES = 45
};

static bool accepts_channels(const struct raster *raster, const j2kcuda_shape *shape)
{
    for (uint32_t c = 0; c < raster->channel_count; c++) {
        const j2kcuda_channel *channel = &raster->channels[c];
        if (channel->depth > RASTER_MOST_DEPTH)
            return FAIL(raster->name, "cannot encode %" PRIu32 "-bit %ssamples; transcode keeps them",
                        channel->depth, channel->is_float ? "floating-point " : "");
    }
    return shape->sample_bytes <= 2 ||
           FAIL(raster->name,
                "cannot encode signed channels beside unsigned 16-bit ones; transcode keeps them");
}

/* Of an origin only its place among the channels' steps matters, so this is the least with that place. */
static uint32_t least_origin(const struct raster *raster, uint32_t origin, bool is_vertical)
{
    uint64_t period = 1;
    for (uint32_t c = 0; c < raster->channel_count; c++) {
        const uint32_t step = is_vertical ? raster->channels[c].step_y : raster->channels[c].step_x;
        for (const uint64_t former = period; period % step != 0 && period <= origin;)
            period += former;
    }
    return (uint32_t)(origin % period);
}

/* The library gives the steps with what all components share divided out, and no origin. */
static bool read_origin(const struct input *input, const j2kcuda_channel *first, struct raster *raster)
{
    uint8_t siz[SIZ_BYTES];
    if (!input_copy(input, boxes_codestream_offset(input), siz, sizeof siz))
        return false;
    const uint64_t shared_x = siz[AT_FIRST_STEP_X] / first->step_x;
    const uint64_t shared_y = siz[AT_FIRST_STEP_Y] / first->step_y;
    if (signature_kind(siz) != FILE_CODESTREAM || shared_x == 0 || shared_y == 0)
        return FAIL(raster->name, "the file is damaged: its boxes do not lead to its codestream");
    raster->origin_x =
        least_origin(raster, (uint32_t)((big_endian(siz + AT_ORIGIN_X, 4) + shared_x - 1) / shared_x), false);
    raster->origin_y =
        least_origin(raster, (uint32_t)((big_endian(siz + AT_ORIGIN_Y, 4) + shared_y - 1) / shared_y), true);
    return true;
}

static bool is_subsampled(const struct raster *raster)
{
    for (uint32_t c = 0; c < raster->channel_count; c++)
        if (raster->channels[c].step_x > 1 || raster->channels[c].step_y > 1)
            return true;
    return false;
}

static bool describe_samples(const struct input *input, const j2kcuda_request *request,
                             const j2kcuda_channel *first, struct raster *raster)
{
    j2kcuda_shape shape;
    j2kcuda_error error;
    j2kcuda_shape_init(&shape);
    if (!succeeded(raster->name, j2kcuda_request_measure(request, &shape, NULL, 0, &error), &error) ||
        !raster_describe(raster, shape.width, shape.height, shape.channel_count,
                         (j2kcuda_channel){.depth = 8}) ||
        !succeeded(raster->name,
                   j2kcuda_request_measure(request, &shape, raster->channels, raster->channel_count, &error),
                   &error) ||
        !accepts_channels(raster, &shape) || (is_subsampled(raster) && !read_origin(input, first, raster)))
        return false;
    raster->sample_type = shape.sample_type;
    raster->layout = request->layout;
    raster_measure(raster);
    return raster->bytes == shape.bytes || FAIL(raster->name, "the file changed while it was being read");
}

static bool describe_colours(const j2kcuda_info *info, struct raster *raster)
{
    static const j2kcuda_colour_space spaces[] = {[J2KCUDA_MODEL_GREY] = J2KCUDA_COLOUR_GREY,
                                                  [J2KCUDA_MODEL_RGB] = J2KCUDA_COLOUR_SRGB,
                                                  [J2KCUDA_MODEL_YCC] = J2KCUDA_COLOUR_SYCC,
                                                  [J2KCUDA_MODEL_CMYK] = J2KCUDA_COLOUR_CMYK};
    const j2kcuda_colour_model model = info->colour_model;
    const bool has_space = model < sizeof spaces / sizeof *spaces;
    raster->colour_space = has_space ? spaces[model] : J2KCUDA_COLOUR_UNSPECIFIED;
    raster->colour_is_guessed = info->colour_space == J2KCUDA_COLOUR_UNSPECIFIED;
    if (model == J2KCUDA_MODEL_YCC && info->palette_entries) {
        raster->colour_space = J2KCUDA_COLOUR_SRGB;
        raster->losses |= LOSS_YCBCR;
    }
    if (!has_space || info->colour_space == J2KCUDA_COLOUR_OTHER)
        raster->losses |= LOSS_COLOUR_SPACE;
    return !info->icc_profile || raster_set_profile(raster, info->icc_profile, info->icc_profile_length);
}

/* Most comments only name the program that wrote the file. */
static bool names_a_writer(const j2kcuda_comment *comment)
{
    static const char *const starts[] = {
        "Created by", "Created with", "Creator:", "Kakadu", "Kdu-", "OpenJPH"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (comment->length >= strlen(starts[i]) && memcmp(comment->bytes, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static uint32_t other_losses(const struct input *input, const j2kcuda_info *info)
{
    uint32_t losses = boxes_losses(input) | (sequel_exists(input, info, true) ? LOSS_CODESTREAMS : LOSS_NONE);
    size_t count = 0;
    const j2kcuda_comment *comments = j2kcuda_image_comments(input->image, &count);
    for (size_t i = 0; i < count; i++)
        if (!names_a_writer(&comments[i]))
            losses |= LOSS_TEXT;
    return losses;
}

/* The output would hide damage for good, so all that the file offers for checking is checked. */
static bool decode(const struct input *input, j2kcuda_decoder *decoder, j2kcuda_request request,
                   bool is_strict)
{
    j2kcuda_request checked = request;
    j2kcuda_error error;
    checked.flags |= J2KCUDA_STRICT;
    const j2kcuda_status status = j2kcuda_decoder_decode(decoder, &checked, NULL, &error);
    if (status == J2KCUDA_ERROR_CORRUPT && !is_strict &&
        j2kcuda_decoder_decode(decoder, &request, NULL, NULL) == J2KCUDA_OK) {
        report_failed_check(input->path, &error);
        return true;
    }
    return input_succeeded(input, status, &error);
}

bool read_jpeg_2000(const struct input *input, j2kcuda_decoder *decoder, bool is_strict,
                    struct raster *raster)
{
    j2kcuda_info info;
    j2kcuda_channel first;
    j2kcuda_request request;
    j2kcuda_error error;
    j2kcuda_info_init(&info);
    if (!succeeded(raster->name, j2kcuda_image_probe(input->image, &info, &first, 1, &error), &error))
        return false;
    j2kcuda_request_init_image(&request, input->image);
    request.layout = J2KCUDA_LAYOUT_PLANAR;
    request.flags = info.palette_entries ? J2KCUDA_RGB : 0;
    if (!describe_samples(input, &request, &first, raster) || !raster_allocate(raster))
        return false;
    request.host_pixels = raster->pixels;
    request.capacity = raster->bytes;
    if (!decode(input, decoder, request, is_strict))
        return false;
    raster->losses |= other_losses(input, &info);
    return describe_colours(&info, raster);
}
