/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Decodes files into device memory in batches, two in flight, in order with the program's own work on its own
 * stream. Here that work is a copy back to the host, and each image's samples then go to standard output. A
 * bad file is reported and the rest go on.
 *
 *     cc pipeline.c $(pkg-config --cflags --libs j2kcuda-htj2k) && ./a.out TILE... >tiles.raw
 */
#include "read_file.h"

#include <j2kcuda/decoder.h>

enum {
    BATCH_IMAGES = 64,
    IMAGE_BYTES = 256 * 256 * 3 /* of room for each image */
};

struct slot {
    j2kcuda_buffer *pixels;
    j2kcuda_pinned *copy;
    j2kcuda_batch *batch; /* NULL while the slot is free */
    j2kcuda_submission *own_work;
    char **paths;
    size_t count;
    size_t sizes[BATCH_IMAGES];
};

static j2kcuda_error error;

static void check(j2kcuda_status status)
{
    if (status != J2KCUDA_OK) {
        (void)fprintf(stderr, "pipeline: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void start(struct slot *slot, j2kcuda_decoder *decoder, j2kcuda_stream *stream)
{
    j2kcuda_request requests[BATCH_IMAGES];
    uint8_t *files[BATCH_IMAGES] = {NULL};
    for (size_t i = 0; i < slot->count; i++) {
        size_t length;
        files[i] = read_file(slot->paths[i], &length);
        j2kcuda_request_init(&requests[i], files[i], length);
        requests[i].device_pixels = j2kcuda_buffer_address(slot->pixels) + i * IMAGE_BYTES;
        requests[i].capacity = IMAGE_BYTES;
        j2kcuda_shape shape;
        j2kcuda_shape_init(&shape);
        /* The batch will report a bad file. */
        (void)j2kcuda_request_measure(&requests[i], &shape, NULL, 0, NULL);
        slot->sizes[i] = shape.bytes;
    }
    check(j2kcuda_decoder_submit(decoder, requests, slot->count, j2kcuda_stream_handle(stream), &slot->batch,
                                 &error));
    for (size_t i = 0; i < slot->count; i++)
        free(files[i]); /* they are staged by now */

    /* Work that is put on the stream from here on sees the pixels, and nobody has waited. */
    check(j2kcuda_submission_begin(stream, &slot->own_work, &error));
    check(j2kcuda_submission_download(slot->own_work, slot->copy, 0, slot->pixels, 0,
                                      slot->count * IMAGE_BYTES, &error));
    check(j2kcuda_submission_seal(slot->own_work, &error));
}

/* Returns whether every image of the slot's batch, if it has one, was decoded and written. */
static bool finish(struct slot *slot)
{
    static j2kcuda_error errors[BATCH_IMAGES];
    if (!slot->batch)
        return true;
    bool all_good = j2kcuda_batch_finish(slot->batch, NULL, errors, NULL) == J2KCUDA_OK;
    slot->batch = NULL;
    check(j2kcuda_submission_finish(slot->own_work, &error));
    const uint8_t *copy = j2kcuda_pinned_data(slot->copy);
    for (size_t i = 0; i < slot->count; i++) {
        if (errors[i].status != J2KCUDA_OK)
            (void)fprintf(stderr, "%s: %s\n", slot->paths[i], errors[i].message);
        else if (fwrite(copy + i * IMAGE_BYTES, 1, slot->sizes[i], stdout) != slot->sizes[i])
            all_good = false;
    }
    return all_good;
}

static bool decode_files(j2kcuda_decoder *decoder, j2kcuda_stream *stream, struct slot *slots, char **paths,
                         size_t count)
{
    bool all_good = true;
    size_t turn = 0;
    for (size_t first = 0; first < count; first += BATCH_IMAGES, turn ^= 1) {
        all_good &= finish(&slots[turn]);
        slots[turn].paths = paths + first;
        slots[turn].count = count - first < BATCH_IMAGES ? count - first : BATCH_IMAGES;
        start(&slots[turn], decoder, stream);
    }
    all_good &= finish(&slots[turn]);
    all_good &= finish(&slots[turn ^ 1]);
    return all_good;
}

int main(int argc, char **argv)
{
    j2kcuda_decoder_options options;
    j2kcuda_decoder_options_init(&options);
    options.backend = J2KCUDA_BACKEND_CUDA;
    j2kcuda_decoder *decoder;
    check(j2kcuda_decoder_create(&options, &decoder, &error));

    /* A cudaStream_t and memory from cudaMalloc() would do as well. */
    j2kcuda_context *context = j2kcuda_decoder_context(decoder);
    j2kcuda_stream *stream;
    struct slot slots[2] = {{0}};
    check(j2kcuda_stream_create(context, &stream, &error));
    for (size_t i = 0; i < 2; i++) {
        check(j2kcuda_buffer_create(context, (size_t)BATCH_IMAGES * IMAGE_BYTES, &slots[i].pixels, &error));
        check(j2kcuda_pinned_checkout(context, (size_t)BATCH_IMAGES * IMAGE_BYTES, &slots[i].copy, &error));
    }

    const bool all_good = decode_files(decoder, stream, slots, argv + 1, (size_t)argc - 1);

    for (size_t i = 0; i < 2; i++) {
        j2kcuda_buffer_release(slots[i].pixels);
        j2kcuda_pinned_release(slots[i].copy);
    }
    j2kcuda_stream_release(stream);
    j2kcuda_decoder_release(decoder);
    return all_good && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
