/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Decodes two HT code-blocks side by side into one buffer, and prints the coefficients.
 *
 *     cc code_blocks.c $(pkg-config --cflags --libs j2kcuda-htj2k)
 */
#include <j2kcuda/cleanup.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COLUMNS = 7,
    ROWS = 4
};

/* A block of each of the conformance streams hifi_ht1_02 and ds1_ht_05_b11: cleanup, then refinement. */
static const uint8_t bytes[] = {0x17, 0x21, 0x83, 0xCA, 0x65, 0x31, 0x83, 0xDE, 0x37, 0xC3, 0xD2, 0x3B, 0x96,
                                0x00, 0x06, 0x01, 0x03, 0xD5, 0x5F, 0xEB, 0xFD, 0x35, 0x00, 0x18, 0x02};

/* What a parser would learn from the packet headers and the quantization marker. */
static const j2kcuda_cleanup_job jobs[] = {
    {.payload_offset = 0,
     .output_offset = 0,
     .length = 17,
     .cleanup_length = 14,
     .refinement_length = 3,
     .stride = COLUMNS,
     .width = 4,
     .height = 4,
     .bit_planes = 19,
     .skipped_planes = 12,
     .passes = 3},
    {.payload_offset = 17,
     .output_offset = 4,
     .length = 8,
     .cleanup_length = 6,
     .refinement_length = 2,
     .stride = COLUMNS,
     .width = 3,
     .height = 3,
     .bit_planes = 15,
     .skipped_planes = 8,
     .passes = 3},
};

struct resources {
    j2kcuda_context *context;
    j2kcuda_stream *stream;
    j2kcuda_pool *pool;
    j2kcuda_cleanup_tables *tables;
    j2kcuda_buffer *payload;
};

static j2kcuda_status acquire(struct resources *r, j2kcuda_error *error)
{
    j2kcuda_status status = j2kcuda_context_create(NULL, &r->context, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_stream_create(r->context, &r->stream, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_pool_create(r->context, NULL, &r->pool, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_cleanup_tables_create(r->context, &r->tables, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_stream_upload_new(r->stream, bytes, sizeof bytes, &r->payload, error);
    return status;
}

static j2kcuda_status decode(const struct resources *r, int32_t *coefficients, size_t words,
                             j2kcuda_error *error)
{
    /* With no buffer given, the library makes one, with zeros where no block lies. */
    j2kcuda_cleanup_target target = {.words = words, .jobs = jobs, .job_count = sizeof jobs / sizeof *jobs};
    j2kcuda_cleanup_request request;
    j2kcuda_cleanup_request_init(&request);
    request.tables = r->tables;
    request.pool = r->pool;
    request.stream = r->stream;
    request.payload = r->payload;
    request.targets = &target;
    request.target_count = 1;

    j2kcuda_cleanup *cleanup = NULL;
    j2kcuda_status status = j2kcuda_cleanup_submit(&request, &cleanup, error);
    /* A real program would queue its inverse wavelet on the stream here, and parse the next image. */
    if (status == J2KCUDA_OK)
        status = j2kcuda_cleanup_finish(cleanup, NULL, 0, NULL, error);
    const size_t size = words * sizeof *coefficients;
    if (status == J2KCUDA_OK)
        status = j2kcuda_stream_download(r->stream, coefficients, size, target.coefficients, 0, size, error);
    j2kcuda_buffer_release(target.coefficients);
    return status;
}

int main(void)
{
    struct resources r = {0};
    int32_t coefficients[ROWS * COLUMNS];
    j2kcuda_error error;
    j2kcuda_status status = acquire(&r, &error);
    if (status == J2KCUDA_OK)
        status = decode(&r, coefficients, ROWS * COLUMNS, &error);

    for (int i = 0; status == J2KCUDA_OK && i < ROWS * COLUMNS; i++)
        printf("%6" PRId32 "%s", coefficients[i], (i + 1) % COLUMNS == 0 ? "\n" : "");
    if (status != J2KCUDA_OK)
        (void)fprintf(stderr, "code_blocks: %s\n", error.message);

    j2kcuda_buffer_release(r.payload);
    j2kcuda_cleanup_tables_release(r.tables);
    j2kcuda_pool_release(r.pool);
    j2kcuda_stream_release(r.stream);
    j2kcuda_context_release(r.context);
    return status == J2KCUDA_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
