/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Files cut at every length. Raw codestreams named as arguments are cut as well as the fixtures. */
#include "htj2k/boxes.h"
#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "support/tap.h"

enum {
    BATCH = 64,
    SIGNATURE_SIZE = 12
};

static char **extra_files;
static size_t step; /* from one length to the next */

struct cuts {
    struct bytes file;
    size_t header_end;  /* of the main header */
    size_t packets_end; /* after which only the end marker is lost */
};

static void check_cut(const struct cuts *cuts, const struct job *job, const struct job *whole)
{
    const size_t length = job->request.length;
    const bool lenient = job->request.flags & J2KCUDA_ACCEPT_PARTIAL;
    bool right = false;
    if (length >= cuts->packets_end)
        right = expect_status(job, J2KCUDA_OK) && expect_same_bytes(job, whole);
    else if (length < SIGNATURE_SIZE) /* too short to be told from some other kind of file */
        right = job->status == J2KCUDA_ERROR_CORRUPT || expect_status(job, J2KCUDA_ERROR_TRUNCATED);
    else if (!lenient || length < cuts->header_end)
        right = expect_status(job, J2KCUDA_ERROR_TRUNCATED);
    else if (length < cuts->header_end + 2) /* only the next marker shows that the header is whole */
        right = job->status == J2KCUDA_PARTIAL || expect_status(job, J2KCUDA_ERROR_TRUNCATED);
    else
        right = expect_status(job, J2KCUDA_PARTIAL);
    if (!right)
        tap_fail("that was at %zu of %zu bytes", length, cuts->file.size);
}

/* A sample that is stored cannot depend on what the destination held. */
static void check_all_stored(const struct job *job)
{
    struct job *again = job_create(job->request, TO_HOST);
    memset(again->pixels, UNTOUCHED ^ 0xFF, again->size);
    again->status = j2kcuda_decoder_decode(backend.cpu_decoder ? backend.cpu_decoder : backend.decoder,
                                           &again->request, NULL, &again->error);
    expect_same_bytes(job, again);
    job_free(again);
}

static void cut_from(const struct cuts *cuts, size_t first, uint32_t flags, const struct job *whole)
{
    struct bytes files[BATCH];
    struct job *jobs[BATCH];
    size_t count = 0;
    for (; count < BATCH && first + count * step < cuts->file.size; count++) {
        files[count] = bytes_copy(cuts->file.data, first + count * step);
        j2kcuda_request request = planar_request(files[count]);
        request.flags = flags;
        jobs[count] = job_create(request, TO_DEVICE);
    }
    (void)jobs_run(jobs, count);
    for (size_t i = 0; i < count; i++) {
        check_cut(cuts, jobs[i], whole);
        if (jobs[i]->status == J2KCUDA_PARTIAL && i % 8 == 0)
            check_all_stored(jobs[i]);
        job_free(jobs[i]);
        bytes_free(&files[i]);
    }
}

/* `file` ends with `stream`. */
static void cut_at_every_length(const char *name, struct bytes file, struct bytes stream)
{
    const size_t start = file.size - stream.size;
    const size_t last = last_tile_part(stream);
    const struct cuts cuts = {file, start + find_segment(stream, SOT), start + tile_part_end(stream, last)};
    for (uint32_t flags = 0; flags <= J2KCUDA_ACCEPT_PARTIAL; flags++) {
        tap_begin("%s cut in steps of %zu, partial pictures %s", name, step, flags ? "accepted" : "refused");
        struct job *whole = decode(planar_request(file));
        for (size_t first = 0; first < file.size && !tap_failures(); first += BATCH * step)
            cut_from(&cuts, first, flags, whole);
        job_free(whole);
        tap_end();
    }
}

static void cut_stream(const char *name, struct bytes stream)
{
    if (!stream.data)
        tap_bail_out("cannot read %s", name);
    cut_at_every_length(name, stream, stream);
    bytes_free(&stream);
}

static void cut_boxed_file(void)
{
    struct bytes stream = fixture_load("ht-thin-tiles.j2c");
    struct bytes file =
        wrap_in_boxes(stream, "jph ", &fixture_named("ht-thin-tiles.j2c")->picture, LITERAL(GREY_BOX));
    cut_at_every_length("a JPH file", file, stream);
    bytes_free(&file);
    bytes_free(&stream);
}

static struct job *decode_start(struct bytes stream, size_t length)
{
    struct bytes start = bytes_copy(stream.data, length);
    j2kcuda_request request = planar_request(start);
    request.flags = J2KCUDA_ACCEPT_PARTIAL;
    struct job *job = decode(request);
    expect_status(job, J2KCUDA_PARTIAL);
    bytes_free(&start);
    return job;
}

static void whole_layers_before_the_cut_are_all_used(void)
{
    struct bytes stream = fixture_load("classic-layers.j2c"); /* a tile-part to a layer */
    size_t part = find_segment(stream, SOT);
    for (uint32_t layers = 1; layers <= 2; layers++) {
        part = next_tile_part(stream, part);
        struct job *job = decode_start(stream, part);
        job->request.layers = layers;
        expect_fixture(job, "classic-layers.j2c");
        job_free(job);
    }
    bytes_free(&stream);
}

static double first_tile_then_grey(const void *picture, uint32_t channel, uint32_t x, uint32_t y)
{
    return x < 12 ? picture_value(picture, channel, x, y) : 128;
}

static void whole_tiles_are_exact_and_missing_ones_grey(void)
{
    struct bytes stream = fixture_load("ht-tiny.j2c");
    struct job *job = decode_start(stream, last_tile_part(stream) + 5);
    expect_samples(job, first_tile_then_grey, &fixture_named("ht-tiny.j2c")->picture, 0);
    job_free(job);
    bytes_free(&stream);
}

static double squared_error(const struct job *job, const struct picture *picture)
{
    double sum = 0;
    for (uint32_t i = 0; has_pixels(job) && i < picture->width * picture->height; i++) {
        const uint32_t x = i % picture->width;
        const uint32_t y = i / picture->width;
        const double error = job_sample(job, 0, x, y) - picture_value(picture, 0, x, y);
        sum += error * error;
    }
    return sum;
}

/* Most of this file is its last packet, so the whole blocks of a cut packet have to count. */
static void more_bytes_give_a_better_picture(void)
{
    struct bytes stream = fixture_load("ht-blocks-4x4.j2c");
    double last_error = 1e300;
    for (size_t fifths = 1; fifths < 5; fifths++) {
        struct job *job = decode_start(stream, stream.size * fifths / 5);
        const double error = squared_error(job, &fixture_named("ht-blocks-4x4.j2c")->picture);
        CHECK(error < last_error);
        last_error = error;
        job_free(job);
    }
    bytes_free(&stream);
}

static void run_cases(void)
{
    step = 1;
    cut_stream("ht-tiny.j2c", fixture_load("ht-tiny.j2c"));
    cut_stream("classic-tiny.j2c", fixture_load("classic-tiny.j2c"));
    cut_boxed_file();
    step = setting("J2KCUDA_TEST_CUT_STEP", 1);
    for (char **name = extra_files; *name; name++)
        cut_stream(*name, bytes_read(NULL, *name));
    RUN(whole_layers_before_the_cut_are_all_used);
    RUN(whole_tiles_are_exact_and_missing_ones_grey);
    RUN(more_bytes_give_a_better_picture);
}

int main(int argc, char **argv)
{
    extra_files = argv + (argc > 0);
    on_each_backend(run_cases);
    return tap_finish();
}
