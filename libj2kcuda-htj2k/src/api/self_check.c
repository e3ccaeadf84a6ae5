/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "api/self_check.h"

#include "api/decoder.h"

#include <stdlib.h>

#define PICTURE_BYTES 8192U
#define WORKING_BYTES (4U << 20)
#define STAGING_BYTES (256U << 10) /* the context may be the caller's, with a small budget */
#define NOISE_SAMPLES (9U * 130U)
#define REMEMBERED_DEVICES 64U

#define STREAMS(X)                                                                                           \
    X(classic_420) X(classic_colour) X(classic_tall) X(ht_colour) X(ht_grey) X(ht_refined) X(ht_wide)

#define DECLARE(name)                                                                                        \
    extern const unsigned char j2kcuda_check_##name[];                                                       \
    extern const size_t j2kcuda_check_##name##_size;
STREAMS(DECLARE)

#define DESCRIBE(name) {#name, j2kcuda_check_##name, &j2kcuda_check_##name##_size},
static const struct stream {
    const char *name;
    const uint8_t *bytes;
    const size_t *size; /* with the NUL that embedding adds */
} streams[] = {STREAMS(DESCRIBE)};

#define STREAM_COUNT (sizeof streams / sizeof streams[0])

struct pictures {
    _Alignas(uint32_t) uint8_t of[STREAM_COUNT][PICTURE_BYTES];
};

/* The GPU takes the first stream from here, and writes its picture here. All others are staged. */
struct direct_memory {
    _Alignas(uint32_t) uint8_t picture[PICTURE_BYTES];
    uint8_t stream[];
};

static j2kcuda_status decode_with(j2kcuda_decoder *decoder, struct direct_memory *direct,
                                  struct pictures *pictures, j2kcuda_error *error)
{
    j2kcuda_request requests[STREAM_COUNT];
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        j2kcuda_request_init(&requests[i], streams[i].bytes, *streams[i].size - 1U);
        requests[i].flags = J2KCUDA_RGB | J2KCUDA_KEEPS_BYTES;
        requests[i].host_pixels = pictures->of[i];
        requests[i].capacity = PICTURE_BYTES;
    }
    if (direct) {
        requests[0].bytes = memcpy(direct->stream, requests[0].bytes, requests[0].length);
        requests[0].host_pixels = memset(direct->picture, 0, PICTURE_BYTES);
    }
    j2kcuda_batch *batch;
    TRY(j2kcuda_decoder_submit(decoder, requests, STREAM_COUNT, NULL, &batch, error));
    TRY(j2kcuda_batch_finish(batch, NULL, NULL, error));
    if (direct)
        memcpy(pictures->of[0], direct->picture, PICTURE_BYTES);
    return J2KCUDA_OK;
}

/*
 * For the CPU if `context` is NULL. A decoder of its own keeps the caller's limits and statistics out of
 * this.
 */
static j2kcuda_decoder_options small_options(j2kcuda_context *context)
{
    return (j2kcuda_decoder_options){.size = sizeof(j2kcuda_decoder_options),
                                     .backend = context ? J2KCUDA_BACKEND_CUDA : J2KCUDA_BACKEND_CPU,
                                     .context = context,
                                     .threads = 1,
                                     .working_bytes = WORKING_BYTES,
                                     .staging_bytes = STAGING_BYTES};
}

static j2kcuda_status decode_streams(j2kcuda_context *context, struct pictures *pictures,
                                     j2kcuda_error *error)
{
    const j2kcuda_decoder_options options = small_options(context);
    j2kcuda_decoder *decoder;
    j2kcuda_pinned *direct = NULL;
    TRY(j2kcuda_decoder_make(&options, &decoder, error));
    j2kcuda_status status =
        context ? j2kcuda_pinned_checkout(context, sizeof(struct direct_memory) + *streams[0].size, &direct,
                                          error)
                : J2KCUDA_OK;
    if (status == J2KCUDA_OK)
        status = decode_with(decoder, j2kcuda_pinned_data(direct), pictures, error);
    j2kcuda_decoder_release(decoder);
    if (direct) /* a free that fails quarantines the context, so the next call reports it */
        (void)j2kcuda_pinned_free(direct, NULL);
    return status;
}

static j2kcuda_status encode_with(j2kcuda_encoder *encoder, struct pictures *files, j2kcuda_error *error)
{
    uint16_t pixels[NOISE_SAMPLES];
    j2kcuda_encoding encodings[2];
    j2kcuda_transcoding transcoding;
    j2kcuda_batch *batch;
    size_t lengths[2];
    for (uint32_t i = 0, state = 1; i < NOISE_SAMPLES; i++, state = state * 1664525U + 1013904223U)
        pixels[i] = (uint16_t)(state >> 16);
    j2kcuda_encoding_init(&encodings[0], NOISE_SAMPLES / 9U, 6, 3, J2KCUDA_SAMPLE_U8);
    j2kcuda_encoding_init(&encodings[1], NOISE_SAMPLES / 9U, 9, 1, J2KCUDA_SAMPLE_I16);
    encodings[1].step = 0.5F; /* which leaves blocks sparse */
    for (size_t i = 0; i < 2; i++) {
        encodings[i].levels = 2;
        encodings[i].host_pixels = pixels;
        encodings[i].destination = files->of[i];
        encodings[i].capacity = PICTURE_BYTES;
    }
    TRY(j2kcuda_encoder_submit(encoder, encodings, 2, NULL, lengths, &batch, error));
    TRY(j2kcuda_batch_finish(batch, NULL, NULL, error));
    j2kcuda_transcoding_init(&transcoding, j2kcuda_check_classic_colour,
                             j2kcuda_check_classic_colour_size - 1U);
    transcoding.destination = files->of[2];
    transcoding.capacity = PICTURE_BYTES;
    return j2kcuda_encoder_transcode(encoder, &transcoding, lengths, error);
}

static j2kcuda_status encode_files(j2kcuda_context *context, struct pictures *files, j2kcuda_error *error)
{
    const j2kcuda_decoder_options options = small_options(context);
    j2kcuda_decoder *core;
    TRY(j2kcuda_encoder_make(&options, &core, error));
    const j2kcuda_status status = encode_with((j2kcuda_encoder *)core, files, error);
    j2kcuda_decoder_release(core);
    return status;
}

struct verdict {
    j2kcuda_device_info device;
    j2kcuda_error outcome;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct verdict verdicts[2][REMEMBERED_DEVICES]; /* on decoding and on encoding, by ordinal */

static j2kcuda_status compare_with_cpu(bool encodes, j2kcuda_context *context, struct pictures *expected,
                                       struct pictures *actual, j2kcuda_error *error)
{
    TRY((encodes ? encode_files : decode_streams)(context, actual, error));
    TRY((encodes ? encode_files : decode_streams)(NULL, expected, error));
    for (size_t i = 0; i < STREAM_COUNT; i++)
        if (memcmp(actual->of[i], expected->of[i], PICTURE_BYTES) != 0)
            return encodes ? FAIL(error, UNAVAILABLE, "file %zu has wrong bytes", i)
                           : FAIL(error, UNAVAILABLE, "the stream %s gave wrong pixels", streams[i].name);
    return J2KCUDA_OK;
}

static j2kcuda_status run_check(bool encodes, j2kcuda_context *context, j2kcuda_error *error)
{
    struct pictures *pictures = calloc(2, sizeof *pictures);
    if (!pictures)
        return OUT_OF_MEMORY(error);
    const j2kcuda_status status = compare_with_cpu(encodes, context, &pictures[0], &pictures[1], error);
    free(pictures);
    if (status == J2KCUDA_OK || status == J2KCUDA_ERROR_HOST_NOMEM || status == J2KCUDA_ERROR_DEVICE_NOMEM ||
        status == J2KCUDA_ERROR_HOST_LIMIT)
        return status;

    const j2kcuda_device_info *gpu = j2kcuda_context_device(context);
    j2kcuda_error_prefix(error, "the %s with a CUDA %u.%u driver failed the %s's self-check: ", gpu->name,
                         gpu->driver_version / 1000U, gpu->driver_version % 1000U / 10U,
                         encodes ? "encoder" : "decoder");
    error->status = J2KCUDA_ERROR_UNAVAILABLE;
    return error->status;
}

static bool is_same_device(const j2kcuda_device_info *a, const j2kcuda_device_info *b)
{
    return a->ordinal == b->ordinal && a->driver_version == b->driver_version &&
           strcmp(a->name, b->name) == 0;
}

/* A shortage or a failed driver call says nothing about the kernels, so the next decoder tries again. */
static bool is_verdict(const j2kcuda_error *outcome)
{
    return outcome->status == J2KCUDA_OK || (outcome->status == J2KCUDA_ERROR_UNAVAILABLE &&
                                             outcome->driver_code == 0 && !outcome->context_unusable);
}

static j2kcuda_status check_once(bool encodes, j2kcuda_context *context, j2kcuda_error *error)
{
    const j2kcuda_device_info *gpu = j2kcuda_context_device(context);
    struct verdict *verdict = &verdicts[encodes][gpu->ordinal % REMEMBERED_DEVICES];
    j2kcuda_error outcome = {.status = J2KCUDA_OK};
    pthread_mutex_lock(&lock);
    if (is_same_device(&verdict->device, gpu))
        outcome = verdict->outcome;
    else
        outcome.status = run_check(encodes, context, &outcome);
    if (is_verdict(&outcome))
        *verdict = (struct verdict){*gpu, outcome};
    pthread_mutex_unlock(&lock);
    /* The caller's budget need only have room for the caller's own work. */
    if (outcome.status == J2KCUDA_OK || outcome.status == J2KCUDA_ERROR_HOST_LIMIT)
        return J2KCUDA_OK;
    *error = outcome;
    return outcome.status;
}

j2kcuda_status j2kcuda_self_check(j2kcuda_context *context, j2kcuda_error *error)
{
    return check_once(false, context, error);
}

j2kcuda_status j2kcuda_encoder_self_check(j2kcuda_context *context, j2kcuda_error *error)
{
    TRY(check_once(false, context, error));
    return check_once(true, context, error);
}
