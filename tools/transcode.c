/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* `j2kcuda transcode`: files are read into batches of bounded size, turned into HT, and written. */
#include "boxes.h"
#include "coded.h"
#include "commands.h"
#include "device.h"
#include "losses.h"
#include "report.h"
#include "verify.h"

#include <stdlib.h>

struct file {
    struct input input;
    struct coded coded;
};

struct run {
    struct conversion conversion;
    j2kcuda_encoder *encoder;
    j2kcuda_decoder *decoder; /* for --verify */
    struct file files[BATCH_FILES];
    j2kcuda_transcoding transcodings[BATCH_FILES];
    struct outcomes outcomes;
};

static bool reserve(struct file *file, j2kcuda_transcoding *transcoding, size_t capacity)
{
    const bool ok = coded_reserve(&file->coded, capacity);
    transcoding->destination = file->coded.bytes;
    transcoding->capacity = capacity;
    return ok;
}

/* Most files grow by a tenth, and those with the smallest blocks by less than a half. */
static bool plan(const struct options *options, struct file *file, j2kcuda_transcoding *transcoding)
{
    const size_t length = file->input.length;
    j2kcuda_transcoding_init(transcoding, file->input.bytes, length);
    if (options->extension)
        transcoding->boxes =
            options->encoding.container == J2KCUDA_CONTAINER_JPH ? J2KCUDA_BOXES_ALWAYS : J2KCUDA_BOXES_NEVER;
    transcoding->sets_progression = options->sets_progression;
    transcoding->progression = options->encoding.progression;
    transcoding->is_strict = true; /* at first */
    transcoding->flags = options->encoding.flags;
    return reserve(file, transcoding, length + length / 2 + CODED_HEADER_BYTES);
}

static void retire(struct run *run, struct file *file, bool ok)
{
    input_close(&file->input);
    coded_free(&file->coded);
    conversion_retire(&run->conversion, ok);
}

static void gather(void *user, const struct source *source)
{
    struct run *run = user;
    struct file *file = &run->files[run->conversion.count];
    *file = (struct file){.coded = {.source = source}};
    if (input_read(&file->input, source->path) &&
        plan(run->conversion.options, file, &run->transcodings[run->conversion.count]))
        conversion_add(&run->conversion, file->input.length + file->coded.capacity);
    else
        retire(run, file, false);
}

/* Finds all that an input's boxes say. */
static bool list_boxes(const struct options *options, struct input *input, uint32_t *losses)
{
    j2kcuda_info info;
    j2kcuda_error error;
    j2kcuda_info_init(&info);
    if (!succeeded(input->path, input_open_image(input, options->decoder.planning_bytes, &error), &error) ||
        !succeeded(input->path, j2kcuda_image_probe(input->image, &info, NULL, 0, &error), &error))
        return false;
    const uint32_t count = info.component_count;
    j2kcuda_channel *components = allocate(input->path, count, sizeof *components);
    const bool ok =
        components &&
        succeeded(input->path, j2kcuda_image_probe(input->image, &info, components, count, &error), &error);
    if (ok)
        *losses = boxes_losses(input) | losses_of_roles(components, count) |
                  (info.palette_entries ? LOSS_PALETTE : LOSS_NONE) |
                  (info.icc_profile ? LOSS_PROFILE : LOSS_COLOUR_SPACE);
    free(components);
    return ok;
}

static bool save(struct run *run, struct file *file, size_t length, bool drops_boxes)
{
    const struct options *options = run->conversion.options;
    struct input *input = &file->input;
    const bool has_boxes = input_kind(input) == FILE_BOXES;
    const char *own_extension = has_boxes ? "jph" : "j2c";
    uint32_t losses = LOSS_NONE;
    if ((has_boxes && drops_boxes && !list_boxes(options, input, &losses)) ||
        (options->verify && !verify_same_samples(run->decoder, options->decoder.planning_bytes, input,
                                                 file->coded.bytes, length)) ||
        !coded_save(&file->coded, length, &run->conversion,
                    options->extension ? options->extension : own_extension,
                    options->verify ? "transcoded and verified" : "transcoded"))
        return false;
    losses_report_bare(input->path, losses);
    return true;
}

static bool finish_file(struct run *run, size_t i)
{
    struct file *file = &run->files[i];
    j2kcuda_transcoding *transcoding = &run->transcodings[i];
    j2kcuda_error *error = &run->outcomes.errors[i];
    j2kcuda_status status = run->outcomes.statuses[i];
    size_t length = run->outcomes.lengths[i];
    if (status == J2KCUDA_ERROR_CORRUPT && !(run->conversion.options->request.flags & J2KCUDA_STRICT)) {
        const j2kcuda_error failed_check = *error;
        transcoding->is_strict = false;
        status = j2kcuda_encoder_transcode(run->encoder, transcoding, &length, error);
        if (status == J2KCUDA_OK || status == J2KCUDA_ERROR_OUTPUT_TOO_SMALL)
            report_failed_check(file->input.path, &failed_check);
    }
    if (status == J2KCUDA_ERROR_OUTPUT_TOO_SMALL) {
        if (!reserve(file, transcoding, length))
            return false;
        status = j2kcuda_encoder_transcode(run->encoder, transcoding, &length, error);
    }
    return succeeded(file->input.path, status, error) &&
           save(run, file, length, transcoding->boxes == J2KCUDA_BOXES_NEVER);
}

static void transcode_batch(void *user)
{
    struct run *run = user;
    const size_t count = run->conversion.count;
    j2kcuda_batch *batch = NULL;
    j2kcuda_error error;
    const j2kcuda_status submitted = j2kcuda_encoder_submit_transcodings(
        run->encoder, run->transcodings, count, run->outcomes.lengths, &batch, &error);
    outcomes_collect(&run->outcomes, count, submitted, batch, &error);
    for (size_t i = 0; i < count; i++)
        retire(run, &run->files[i], finish_file(run, i));
}

static bool open_device(struct run *run, const struct options *options)
{
    run->encoder = device_open_encoder(&options->decoder);
    if (!run->encoder)
        return false;
    run->conversion.device = device_name(j2kcuda_encoder_context(run->encoder));
    run->decoder = options->verify ? device_open_beside(run->encoder, &options->decoder) : NULL;
    return run->decoder || !options->verify;
}

bool run_transcode(const struct options *options)
{
    static const struct conversion_steps steps = {gather, transcode_batch};
    struct run *run = allocate(NULL, 1, sizeof *run);
    if (!run)
        return false;
    run->conversion.options = options;
    const bool ok = open_device(run, options) && conversion_run(&run->conversion, &steps, run);
    j2kcuda_decoder_release(run->decoder);
    j2kcuda_encoder_release(run->encoder);
    free(run);
    return ok;
}
