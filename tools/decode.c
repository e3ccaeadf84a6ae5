/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* `j2kcuda decode`: files are gathered into batches of bounded size, decoded, and written. */
#include "canvas.h"
#include "commands.h"
#include "device.h"
#include "input.h"
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>

/*
 * A batch ends at either bound. Its bytes are those of inputs and pixels, and one image may exceed them.
 *
 * In place of its bytes a large file holds an index, whose size is not known until it is decoded. So it gets
 * a ration of the batch's bytes, and is decoded alone if it needs more. The least ration also keeps a batch
 * to 16 open files.
 */
enum {
    BATCH_FILES = 256,
    BATCH_BYTES = 128 << 20,
    LEAST_RATION = BATCH_BYTES / 16
};

struct image {
    struct input input;
    struct picture picture;
    uint64_t ration; /* 0 for a small file, and for a large one that has all the memory it may have */
    bool is_on_canvas;
};

struct run {
    const struct options *options;
    j2kcuda_decoder *decoder;
    struct file_set inputs;
    struct canvas canvas;
    size_t batches, done, failed;

    size_t count; /* in the batch being gathered */
    uint64_t bytes;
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

static bool open_large_file(const struct options *options, struct image *image)
{
    j2kcuda_error error;
    image->input.ignore_length_markers = options->ignore_length_markers;
    image->ration = options->operand_count > 1 ? ration_for(options, &image->input) : 0;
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

static j2kcuda_status probe(const j2kcuda_request *request, j2kcuda_info *info, j2kcuda_error *error)
{
    j2kcuda_info_init(info);
    return request->image ? j2kcuda_image_probe(request->image, info, NULL, 0, error)
                          : j2kcuda_probe(request->bytes, request->length, info, NULL, 0, error);
}

static bool measure(struct picture *picture, const j2kcuda_request *request)
{
    j2kcuda_error error;
    j2kcuda_shape_init(&picture->shape);
    j2kcuda_status status = probe(request, &picture->info, &error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_request_measure(request, &picture->shape, NULL, 0, &error);
    if (!succeeded(picture->name, status, &error))
        return false;

    const uint32_t count = picture->shape.channel_count;
    picture->channels = allocate(picture->name, count, sizeof *picture->channels);
    return picture->channels &&
           succeeded(picture->name,
                     j2kcuda_request_measure(request, &picture->shape, picture->channels, count, &error),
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

/* Works out the request that the format needs, and what it will store. */
static bool plan(const struct options *options, struct image *image, j2kcuda_request *request)
{
    const enum format_kind kind = options->format->kind;
    *request = options->request;
    request->bytes = image->input.bytes;
    request->length = image->input.length;
    request->image = image->input.image;
    if (kind == FORMAT_PICTURE)
        request->flags |= J2KCUDA_RGB;
    else
        request->layout = J2KCUDA_LAYOUT_PLANAR;
    if (!measure(&image->picture, request))
        return false;
    /* With no gaps, both layouts take the same bytes. */
    if (kind == FORMAT_RAW && can_interleave(&image->picture))
        request->layout = options->request.layout;
    return !options->format->accepts || options->format->accepts(&image->picture);
}

static bool allocate_pixels(struct run *run, struct image *image, j2kcuda_request *request)
{
    struct picture *picture = &image->picture;
    const uint64_t max_samples = run->options->decoder.max_samples;
    const size_t samples = picture->shape.bytes / picture->shape.sample_bytes;
    if (samples > max_samples)
        return FAIL(picture->name,
                    "%zu samples are over the limit of %" PRIu64 "; use --region, --reduce or --max-samples",
                    samples, max_samples);
    picture->pixels = canvas_take(&run->canvas, picture->shape.bytes);
    image->is_on_canvas = picture->pixels != NULL;
    if (!image->is_on_canvas)
        picture->pixels = allocate(picture->name, picture->shape.bytes, 1);
    request->host_pixels = picture->pixels;
    request->capacity = picture->shape.bytes;
    return picture->pixels != NULL;
}

static void retire(struct run *run, struct image *image, bool ok)
{
    input_close(&image->input);
    free(image->picture.channels);
    if (!image->is_on_canvas)
        free(image->picture.pixels);
    run->failed += !ok;
    report_progress(++run->done, run->options->operand_count);
}

static void gather(struct run *run, const char *path)
{
    const struct options *options = run->options;
    struct image *image = &run->images[run->count];
    j2kcuda_request *request = &run->requests[run->count];
    *image = (struct image){.picture = {.name = path, .rearranged = options->channels != NULL}};
    if (input_open(&image->input, path) && (!image->input.is_large || open_large_file(options, image)) &&
        plan(options, image, request) && allocate_pixels(run, image, request)) {
        run->count++;
        run->bytes += input_bytes(image) + request->capacity;
    } else {
        retire(run, image, false);
    }
}

static void report_written(const struct run *run, const struct picture *picture, const char *path)
{
    const uint32_t channels = picture->shape.channel_count;
    const char *dot = name_extension(path);
    report(picture->name, "wrote %.*s%s (%" PRIu32 "x%" PRIu32 ", %" PRIu32 " channel%s), decoded on %s",
           (int)(dot - path), path, run->options->format->kind == FORMAT_PLANES ? "_*.pgx" : dot,
           picture->shape.width, picture->shape.height, channels, channels == 1 ? "" : "s",
           device_name(run->decoder));
}

static bool write_picture(const struct run *run, const struct picture *picture)
{
    const struct options *options = run->options;
    char *path = options->output ? name_format("%s", options->output)
                                 : name_in_directory(options->directory, picture->name, options->extension);
    if (!path)
        return false;
    struct output output = {.inputs = &run->inputs};
    const bool ok = output_end(&output, options->format->write(picture, path, &output));
    if (ok && options->verbose)
        report_written(run, picture, path);
    free(path);
    return ok;
}

static bool is_usable(const struct input *input, j2kcuda_status status, const j2kcuda_error *error)
{
    if (status == J2KCUDA_PARTIAL) {
        report(input->path, "warning: the file is truncated, so the picture is incomplete");
        return true;
    }
    if (status == J2KCUDA_ERROR_TRUNCATED)
        return FAIL(input->path, "%s (--partial decodes what there is)", error->message);
    return input_succeeded(input, status, error);
}

static j2kcuda_status decode_without_ration(struct run *run, size_t i)
{
    struct image *image = &run->images[i];
    j2kcuda_request *request = &run->requests[i];
    j2kcuda_error *error = &run->errors[i];
    j2kcuda_status status = open_without_ration(run->options, image, error);
    request->image = image->input.image;
    /* The ICC profile was in the earlier image's memory. */
    if (status == J2KCUDA_OK)
        status = probe(request, &image->picture.info, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_decoder_decode(run->decoder, request, NULL, error);
    if (status != J2KCUDA_OK)
        canvas_note_failure(&run->canvas, error);
    return status;
}

static bool finish_image(struct run *run, size_t i)
{
    const struct image *image = &run->images[i];
    if (run->statuses[i] == J2KCUDA_ERROR_LIMIT && image->ration)
        run->statuses[i] = decode_without_ration(run, i);
    return is_usable(&image->input, run->statuses[i], &run->errors[i]) && write_picture(run, &image->picture);
}

/*
 * Pinning costs more than one copy, so it pays only with batches to come. The files are not pinned: reading
 * them and writing their pictures takes far longer than copying them.
 */
static void open_canvas(struct run *run)
{
    j2kcuda_context *context = j2kcuda_decoder_context(run->decoder);
    if (!context || run->options->decoder.staging_bytes ||
        run->options->operand_count - run->done < run->count)
        return;
    size_t room = 0;
    for (size_t i = 0; i < run->count; i++)
        if (run->requests[i].capacity <= BATCH_BYTES)
            room += room_for(run->requests[i].capacity);
    if (room > 0)
        canvas_open(&run->canvas, context, room);
}

static void decode_batch(struct run *run)
{
    j2kcuda_batch *batch = NULL;
    j2kcuda_error error;
    const j2kcuda_status submitted =
        j2kcuda_decoder_submit(run->decoder, run->requests, run->count, NULL, &batch, &error);
    if (submitted != J2KCUDA_OK ||
        j2kcuda_batch_finish(batch, run->statuses, run->errors, &error) != J2KCUDA_OK)
        canvas_note_failure(&run->canvas, &error);

    for (size_t i = 0; i < run->count; i++) {
        struct image *image = &run->images[i];
        retire(run, image, succeeded(image->picture.name, submitted, &error) && finish_image(run, i));
    }
    canvas_clear(&run->canvas);
    if (run->batches++ == 0)
        open_canvas(run);
    run->count = 0;
    run->bytes = 0;
}

static bool decode_all(struct run *run)
{
    const size_t total = run->options->operand_count;
    report_progress(0, total);
    for (size_t i = 0; i < total; i++) {
        gather(run, run->options->operands[i]);
        if (run->count == BATCH_FILES || run->bytes >= BATCH_BYTES || (i + 1 == total && run->count > 0))
            decode_batch(run);
    }
    if (run->failed > 0 && total > 1)
        report(NULL, "%zu of %zu files failed", run->failed, total);
    return run->failed == 0;
}

bool run_decode(const struct options *options)
{
    struct run *run = allocate(NULL, 1, sizeof *run);
    if (!run)
        return false;
    run->options = options;
    run->decoder = device_open(&options->decoder);
    const bool ok = run->decoder && file_set_open(&run->inputs, options->operands, options->operand_count) &&
                    (!options->directory || output_make_directory(options->directory)) && decode_all(run);
    canvas_close(&run->canvas);
    file_set_close(&run->inputs);
    j2kcuda_decoder_release(run->decoder);
    free(run);
    return ok;
}
