/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* `j2kcuda encode`: pictures are read into batches of bounded size, encoded, and written. */
#include "coded.h"
#include "commands.h"
#include "device.h"
#include "readers.h"
#include "report.h"

#include <stdlib.h>

struct image {
    struct raster raster;
    struct coded coded;
};

struct run {
    struct conversion conversion;
    j2kcuda_encoder *encoder;
    j2kcuda_decoder *decoder; /* made for the first input that is JPEG 2000 */
    struct image images[BATCH_FILES];
    j2kcuda_encoding encodings[BATCH_FILES];
    struct outcomes outcomes;
};

static bool read_input(struct run *run, struct input *input, struct raster *raster)
{
    const struct options *options = run->conversion.options;
    if (options->raw.width)
        return read_raw(input, &options->raw, raster);
    if (!(jpeg_2000_files.kinds & 1U << input_kind(input)))
        return read_picture(input, raster);
    if (!run->decoder)
        run->decoder = device_open_beside(run->encoder, &options->decoder);
    j2kcuda_error error;
    input->ignore_length_markers = true;
    return run->decoder &&
           input_succeeded(input, input_open_image(input, options->decoder.planning_bytes, &error), &error) &&
           read_jpeg_2000(input, run->decoder, options->request.flags & J2KCUDA_STRICT, raster);
}

static bool reserve(struct image *image, j2kcuda_encoding *encoding, size_t capacity)
{
    const bool ok = coded_reserve(&image->coded, capacity);
    encoding->destination = image->coded.bytes;
    encoding->capacity = capacity;
    return ok;
}

/* Even noise grows by less than a quarter, unless its tiles or blocks are tiny. */
static bool plan(const struct options *options, struct image *image, j2kcuda_encoding *encoding)
{
    const struct raster *raster = &image->raster;
    *encoding = options->encoding;
    raster_fill_encoding(raster, encoding);
    if (options->dicom_rpcl)
        j2kcuda_encoding_set_dicom_rpcl(encoding);
    const size_t guess = raster->bytes + raster->bytes / 4 + raster->profile_length + CODED_HEADER_BYTES;
    const uint64_t limit = encoding->size_limit;
    return reserve(image, encoding, limit && limit < guess ? (size_t)limit : guess);
}

static void retire(struct run *run, struct image *image, bool ok)
{
    raster_free(&image->raster);
    coded_free(&image->coded);
    conversion_retire(&run->conversion, ok);
}

static void gather(void *user, const struct source *source)
{
    struct run *run = user;
    const struct options *options = run->conversion.options;
    struct image *image = &run->images[run->conversion.count];
    *image = (struct image){.raster = {.name = source->path, .max_samples = options->decoder.max_samples},
                            .coded = {.source = source}};
    struct input input;
    const bool is_read = input_open(&input, source->path) && read_input(run, &input, &image->raster);
    input_close(&input);
    if (is_read && plan(options, image, &run->encodings[run->conversion.count]))
        conversion_add(&run->conversion, image->raster.bytes + image->coded.capacity);
    else
        retire(run, image, false);
}

/* What only boxes can say. */
static uint32_t losses_without_boxes(const struct raster *raster)
{
    const j2kcuda_colour_space space = raster->colour_space;
    const bool is_implied =
        raster->colour_is_guessed || (space != J2KCUDA_COLOUR_SYCC && space != J2KCUDA_COLOUR_CMYK);
    return losses_of_roles(raster->channels, raster->channel_count) |
           (raster->profile ? LOSS_PROFILE : LOSS_NONE) | (is_implied ? LOSS_NONE : LOSS_COLOUR_SPACE);
}

/* A size limit is reported as the length that is needed, and may be far more than any file takes. */
static size_t room_for(const j2kcuda_encoding *encoding, size_t length)
{
    size_t bound;
    return j2kcuda_encoding_bound(encoding, &bound, NULL) == J2KCUDA_OK && bound < length ? bound : length;
}

/*
 * A picture with many levels may need more than the default bounds, but only in proportion to its pixels,
 * which are held anyway. Parts grow with the bounds, hence the factor. Returns NULL if there is no cause for
 * another encoder.
 */
static j2kcuda_encoder *open_larger_encoder(const struct run *run, const j2kcuda_error *error)
{
    j2kcuda_encoder_options options = run->conversion.options->decoder;
    if (error->status != J2KCUDA_ERROR_LIMIT || error->requested == 0 || options.working_bytes ||
        options.staging_bytes)
        return NULL;
    options.working_bytes = options.staging_bytes = 2 * error->requested;
    options.context = j2kcuda_encoder_context(run->encoder);
    options.backend = options.context ? J2KCUDA_BACKEND_CUDA : J2KCUDA_BACKEND_CPU;
    return device_open_encoder(&options);
}

/* Tries an image again if it has lacked memory or room. Returns false if it has reported a failure itself. */
static bool retry(struct run *run, size_t i)
{
    j2kcuda_encoding *encoding = &run->encodings[i];
    j2kcuda_error *error = &run->outcomes.errors[i];
    j2kcuda_status *status = &run->outcomes.statuses[i];
    size_t *length = &run->outcomes.lengths[i];
    j2kcuda_encoder *larger = *status == J2KCUDA_OK ? NULL : open_larger_encoder(run, error);
    bool ok = true;
    if (larger)
        *status = j2kcuda_encoder_encode(larger, encoding, NULL, length, error);
    if (*status == J2KCUDA_ERROR_OUTPUT_TOO_SMALL &&
        (!encoding->size_limit || *length <= encoding->size_limit)) {
        ok = reserve(&run->images[i], encoding, room_for(encoding, *length));
        if (ok)
            *status = j2kcuda_encoder_encode(larger ? larger : run->encoder, encoding, NULL, length, error);
    }
    j2kcuda_encoder_release(larger);
    return ok;
}

static bool finish_image(struct run *run, size_t i)
{
    struct image *image = &run->images[i];
    j2kcuda_encoding *encoding = &run->encodings[i];
    const struct raster *raster = &image->raster;
    if (!retry(run, i) || !succeeded(raster->name, run->outcomes.statuses[i], &run->outcomes.errors[i]) ||
        !coded_save(&image->coded, run->outcomes.lengths[i], &run->conversion,
                    run->conversion.options->extension, "encoded"))
        return false;
    losses_report(raster->name, raster->losses);
    if (encoding->container == J2KCUDA_CONTAINER_NONE)
        losses_report_bare(raster->name, losses_without_boxes(raster));
    return true;
}

static void encode_batch(void *user)
{
    struct run *run = user;
    const size_t count = run->conversion.count;
    j2kcuda_batch *batch = NULL;
    j2kcuda_error error;
    const j2kcuda_status submitted = j2kcuda_encoder_submit(run->encoder, run->encodings, count, NULL,
                                                            run->outcomes.lengths, &batch, &error);
    outcomes_collect(&run->outcomes, count, submitted, batch, &error);
    for (size_t i = 0; i < count; i++)
        retire(run, &run->images[i], finish_image(run, i));
}

bool run_encode(const struct options *options)
{
    static const struct conversion_steps steps = {gather, encode_batch};
    struct run *run = allocate(NULL, 1, sizeof *run);
    if (!run)
        return false;
    run->conversion.options = options;
    run->encoder = device_open_encoder(&options->decoder);
    if (run->encoder)
        run->conversion.device = device_name(j2kcuda_encoder_context(run->encoder));
    const bool ok = run->encoder && conversion_run(&run->conversion, &steps, run);
    j2kcuda_decoder_release(run->decoder);
    j2kcuda_encoder_release(run->encoder);
    free(run);
    return ok;
}
