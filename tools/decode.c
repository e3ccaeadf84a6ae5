/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* `j2kcuda decode`: files are gathered into batches of bounded size, decoded, and written. */
#include "canvas.h"
#include "commands.h"
#include "device.h"
#include "plan.h"
#include "report.h"
#include "save.h"

#include <inttypes.h>
#include <stdlib.h>

/*
 * In place of its bytes a large file holds an index, whose size is not known until it is decoded. So it gets
 * a ration of the batch's bytes, and is decoded alone if it needs more. The least ration also keeps a batch
 * to 16 open files.
 */
enum {
    LEAST_RATION = BATCH_BYTES / 16
};

struct image {
    const struct source *source;
    struct input input;
    struct plan plan;
    uint64_t ration; /* 0 for a small file, and for a large one that has all the memory it may have */
};

struct run {
    struct conversion conversion;
    j2kcuda_decoder *decoder;
    struct canvas canvas;
    size_t batches;
    struct image images[BATCH_FILES];
    j2kcuda_request requests[BATCH_FILES];
    j2kcuda_status statuses[BATCH_FILES];
    j2kcuda_error errors[BATCH_FILES];
};

static uint64_t ration_for(const struct options *options, const struct input *input)
{
    const uint64_t ration = input->file_length > LEAST_RATION ? input->file_length : LEAST_RATION;
    const uint64_t planning_bytes = options->decoder.planning_bytes;
    return ration < BATCH_BYTES && (planning_bytes == 0 || ration < planning_bytes) ? ration : 0;
}

static j2kcuda_status open_without_ration(const struct options *options, struct image *image,
                                          j2kcuda_error *error)
{
    image->ration = 0;
    return input_open_image(&image->input, options->decoder.planning_bytes, error);
}

static bool open_large_file(const struct run *run, struct image *image)
{
    const struct options *options = run->conversion.options;
    j2kcuda_error error;
    image->input.ignore_length_markers = options->ignore_length_markers;
    image->ration = run->conversion.sources.count > 1 ? ration_for(options, &image->input) : 0;
    j2kcuda_status status =
        image->ration ? input_open_image(&image->input, image->ration, &error) : J2KCUDA_ERROR_LIMIT;
    if (status == J2KCUDA_ERROR_LIMIT)
        status = open_without_ration(options, image, &error);
    return input_succeeded(&image->input, status, &error);
}

/* What the input counts for in its batch. A large file with no ration ends the batch. */
static uint64_t input_bytes(const struct image *image)
{
    if (!image->input.is_large)
        return image->input.length;
    return image->ration ? image->ration : BATCH_BYTES;
}

static bool allocate_pixels(struct run *run, struct plan *plan)
{
    struct picture *picture = &plan->picture;
    const uint64_t max_samples = run->conversion.options->decoder.max_samples;
    const size_t samples = picture->shape.bytes / picture->shape.sample_bytes;
    if (samples > max_samples)
        return FAIL(picture->name,
                    "%zu samples are over the limit of %" PRIu64 "; use --region, --reduce or --max-samples",
                    samples, max_samples);
    picture->pixels = canvas_take(&run->canvas, picture->shape.bytes);
    picture->borrows_pixels = picture->pixels != NULL;
    if (!picture->borrows_pixels)
        picture->pixels = allocate(picture->name, picture->shape.bytes, 1);
    plan->request.host_pixels = picture->pixels;
    plan->request.capacity = picture->shape.bytes;
    return picture->pixels != NULL;
}

static bool plan_image(struct run *run, struct image *image, uint32_t most_reduce)
{
    plan_free(&image->plan);
    return plan_make(&image->plan, run->conversion.options, &image->input, most_reduce) &&
           allocate_pixels(run, &image->plan);
}

static void retire(struct run *run, struct image *image, bool ok)
{
    input_close(&image->input);
    plan_free(&image->plan);
    conversion_retire(&run->conversion, ok);
}

static void gather(void *user, const struct source *source)
{
    struct run *run = user;
    struct image *image = &run->images[run->conversion.count];
    *image = (struct image){.source = source};
    if (input_open(&image->input, source->path) && (!image->input.is_large || open_large_file(run, image)) &&
        plan_image(run, image, UINT32_MAX)) {
        run->requests[run->conversion.count] = image->plan.request;
        conversion_add(&run->conversion, input_bytes(image) + image->plan.request.capacity);
    } else {
        retire(run, image, false);
    }
}

static bool is_usable(const struct image *image, j2kcuda_status status, const j2kcuda_error *error)
{
    const char *path = image->input.path;
    if (status == J2KCUDA_PARTIAL) {
        report(path, "warning: the file is truncated or damaged, so the picture may be incomplete: %s",
               error->message);
        return true;
    }
    const bool is_damage = status == J2KCUDA_ERROR_TRUNCATED || status == J2KCUDA_ERROR_CORRUPT;
    if (is_damage && !(image->plan.request.flags & J2KCUDA_ACCEPT_PARTIAL))
        return FAIL(path, "%s (--partial decodes what there is)", error->message);
    return input_succeeded(&image->input, status, error);
}

/* Plans anew, since the earlier plan may point into an image that is gone. False if that fails. */
static bool decode_alone(struct run *run, size_t i, uint32_t most_reduce)
{
    struct image *image = &run->images[i];
    if (!plan_image(run, image, most_reduce))
        return false;
    run->statuses[i] = j2kcuda_decoder_decode(run->decoder, &image->plan.request, NULL, &run->errors[i]);
    if (run->statuses[i] != J2KCUDA_OK)
        canvas_note_failure(&run->canvas, &run->errors[i]);
    return true;
}

/* Gets round the failures that the command's own choices cause. False if it has reported one. */
static bool try_again(struct run *run, size_t i)
{
    struct image *image = &run->images[i];
    const j2kcuda_request *request = &image->plan.request;
    j2kcuda_error *error = &run->errors[i];
    for (bool ok = true; ok;) {
        if (run->statuses[i] == J2KCUDA_ERROR_LIMIT && image->ration)
            ok = input_succeeded(&image->input, open_without_ration(run->conversion.options, image, error),
                                 error) &&
                 decode_alone(run, i, request->reduce);
        /* A tile may have fewer levels than the main header, which is all that --fit saw. */
        else if (run->statuses[i] == J2KCUDA_ERROR_INVALID_ARGUMENT && run->conversion.options->fit &&
                 request->reduce > 0)
            ok = decode_alone(run, i, request->reduce - 1);
        else
            return true;
    }
    return false;
}

static bool finish_image(struct run *run, size_t i)
{
    struct image *image = &run->images[i];
    if (!try_again(run, i) || !is_usable(image, run->statuses[i], &run->errors[i]))
        return false;
    plan_restore_signs(&image->plan);
    if (!save_picture(&run->conversion, image->source, &image->plan.picture))
        return false;
    warn_of_losses(&image->input, &image->plan);
    return true;
}

/*
 * Pinning costs more than one copy, so it pays only with batches to come. The files are not pinned: reading
 * them and writing their pictures takes far longer than copying them.
 */
static void open_canvas(struct run *run)
{
    j2kcuda_context *context = j2kcuda_decoder_context(run->decoder);
    if (!context || run->conversion.options->decoder.staging_bytes ||
        run->conversion.sources.count - run->conversion.done < run->conversion.count)
        return;
    size_t room = 0;
    for (size_t i = 0; i < run->conversion.count; i++)
        if (run->requests[i].capacity <= BATCH_BYTES)
            room += room_for(run->requests[i].capacity);
    if (room > 0)
        canvas_open(&run->canvas, context, room);
}

static void decode_batch(void *user)
{
    struct run *run = user;
    j2kcuda_batch *batch = NULL;
    j2kcuda_error error;
    const j2kcuda_status submitted =
        j2kcuda_decoder_submit(run->decoder, run->requests, run->conversion.count, NULL, &batch, &error);
    if (submitted != J2KCUDA_OK ||
        j2kcuda_batch_finish(batch, run->statuses, run->errors, &error) != J2KCUDA_OK)
        canvas_note_failure(&run->canvas, &error);

    for (size_t i = 0; i < run->conversion.count; i++) {
        struct image *image = &run->images[i];
        retire(run, image, succeeded(image->input.path, submitted, &error) && finish_image(run, i));
    }
    canvas_clear(&run->canvas);
    if (run->batches++ == 0)
        open_canvas(run);
}

bool run_decode(const struct options *options)
{
    static const struct conversion_steps steps = {gather, decode_batch};
    struct run *run = allocate(NULL, 1, sizeof *run);
    if (!run)
        return false;
    run->conversion.options = options;
    run->decoder = device_open(&options->decoder);
    if (run->decoder)
        run->conversion.device = device_name(j2kcuda_decoder_context(run->decoder));
    const bool ok = run->decoder && conversion_run(&run->conversion, &steps, run);
    canvas_close(&run->canvas);
    j2kcuda_decoder_release(run->decoder);
    free(run);
    return ok;
}
