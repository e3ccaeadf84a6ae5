/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Short files that declare vast structures. Work and memory follow the file, alone and in a batch of copies.
 */
#include "htj2k/edit.h"
#include "htj2k/opened.h"
#include "htj2k/synthetic.h"
#include "support/host_memory.h"
#include "support/tap.h"

enum {
    COPIES = 30,
    MOST_OUTPUT_BYTES = 8 << 20,
    PLANNING_BYTES = 48 << 20,
    WORKING_BYTES = 4 << 20,
    OTHER_BYTES = 2 << 20,
    IDLE_CHANGES = 15
};

struct costly {
    const char *name;
    struct synthetic image;
    size_t empty_packets;    /* with none, the changes of order lead to no packet either */
    bool is_oddly_sampled;   /* neighbouring components have steps of 255 by 254 and 254 by 255 */
    bool has_tiny_precincts; /* of one sample */
    j2kcuda_status status;
    const char *words;
};

/* clang-format off */
static const struct costly files[] = {
    {"odd subsampling of a vast grid", {.width = 64770, .height = 64770, .components = 2, .log_precinct_size = 1},
     .is_oddly_sampled = true, .has_tiny_precincts = true},
    {"changes of order over tiny precincts", {.width = 511, .height = 511, .log_precinct_size = 1},
     .has_tiny_precincts = true},
    {"one pixel of many components and levels", {.width = 1, .height = 1, .components = 2048, .levels = 32},
     .status = J2KCUDA_OK},
    {"many oddly sampled components", {.width = 16000, .height = 255, .components = 16384},
     .empty_packets = 1, .is_oddly_sampled = true, .status = J2KCUDA_ERROR_TRUNCATED, .words = "ends"},
    {"too many samples in them", {.width = UINT32_MAX, .height = 255, .components = 16384},
     .empty_packets = 1, .is_oddly_sampled = true, .status = J2KCUDA_ERROR_LIMIT, .words = "samples"},
    {"too many precincts", {.width = 2560, .height = 2560, .log_precinct_size = 1},
     .has_tiny_precincts = true, .status = J2KCUDA_ERROR_LIMIT, .words = "precincts"},
    {"empty blocks of 4 by 4", {.width = 768, .height = 768, .log_block_width = 2, .log_block_height = 2},
     .empty_packets = 1},
    {"a thin and tall picture", {.width = 1, .height = 1 << 16, .levels = 5}, .empty_packets = 7},
    {"a square picture", {.width = 256, .height = 256, .levels = 5}, .empty_packets = 6},
};
/* clang-format on */

/* Each names only resolutions that the image lacks. */
static void add_idle_changes(struct bytes *file, uint32_t components)
{
    const size_t component_size = components > 256 ? 2 : 1;
    struct bytes body = {0};
    for (uint32_t i = 0; i < IDLE_CHANGES; i++) {
        bytes_append_number(&body, 1, 40);
        bytes_append_number(&body, component_size, 0);
        bytes_append_number(&body, 2, 1);
        bytes_append_number(&body, 1, 41);
        bytes_append_number(&body, component_size, 1);
        bytes_append_number(&body, 1, J2KCUDA_PROGRESSION_LRCP);
    }
    add_to_main_header(file, POC, body.data, body.size);
    bytes_free(&body);
}

static struct bytes write_file(const struct costly *costly)
{
    struct synthetic image = costly->image;
    image.depth = image.planes = 8;
    struct bytes file = synthetic_stream(&image, NULL, costly->empty_packets);
    const size_t steps = find_segment(file, SIZ) + SIZ_STEP_X;
    for (size_t c = 0; costly->is_oddly_sampled && c < image.components; c++)
        bytes_put(file, steps + 3 * c, 2, c % 2 ? 0xFEFF : 0xFFFE);
    if (costly->has_tiny_precincts)
        set_field(file, COD, COD_WAVELET + 1, 1, 0);
    if (costly->empty_packets == 0)
        add_idle_changes(&file, image.components);
    return file;
}

/* No file has a coded block, and the samples are signed. */
static void expect_verdict(const struct job *job, const struct costly *costly)
{
    if (!expect_status(job, costly->status))
        return;
    if (costly->words)
        CHECK_CONTAINS(job->error.message, costly->words);
    else
        CHECK(job->pixels[0] == 0 && memcmp(job->pixels, job->pixels + 1, job->size - 1) == 0);
}

static void expect_bounded(const struct costly *costly, size_t copies, uint64_t working_bytes)
{
    struct bytes file = write_file(costly);
    j2kcuda_decoder *decoder = backend_decoder(
        (j2kcuda_decoder_options){.working_bytes = working_bytes, .planning_bytes = PLANNING_BYTES});
    struct job *jobs[COPIES];
    for (size_t i = 0; i < copies; i++)
        jobs[i] = job_create_within(planar_request(file), TO_HOST, MOST_OUTPUT_BYTES);
    const int64_t before = host_memory_usage().live_bytes;
    host_memory_reset_peak();
    CHECK_EQUAL(jobs_finish(jobs_submit(decoder, jobs, copies, NULL), jobs, copies), costly->status);
    CHECK(host_memory_usage().peak_bytes - before <= PLANNING_BYTES + WORKING_BYTES + OTHER_BYTES);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    CHECK(stats.packets <= 2 * copies * costly->empty_packets); /* once more if the image is put off */
    CHECK_EQUAL(stats.blocks, 0);
    for (size_t i = 0; i < copies; i++)
        expect_verdict(jobs[i], costly);
    jobs_free(jobs, copies);
    j2kcuda_decoder_release(decoder);
    bytes_free(&file);
}

static void expect_little_is_kept(const struct costly *costly, uint64_t working_bytes)
{
    struct served_file served = {.bytes = write_file(costly)};
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.working_bytes = working_bytes});
    j2kcuda_image *image = open_image(served_options(&served, 0));
    struct job *job =
        job_create_within(of_image(planar_request(served.bytes), image), TO_HOST, MOST_OUTPUT_BYTES);
    (void)jobs_finish(jobs_submit(decoder, &job, 1, NULL), &job, 1);
    expect_verdict(job, costly);
    CHECK(image_stats(image).memory_bytes <= (1 << 20) + 64 * served.bytes.size);
    job_free(job);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    bytes_free(&served.bytes);
}

/* No plan has the whole tile, so the index has to outlast each of them. */
static void an_index_that_slices_share_goes_with_the_last(void)
{
    expect_little_is_kept(
        &(struct costly){.image = {.width = 1024, .height = 4, .components = 1024, .levels = 32}}, 8 << 20);
}

static void run_cases(void)
{
    for (const struct costly *costly = files; costly < files + COUNT_OF(files); costly++) {
        tap_begin("%s", costly->name);
        expect_bounded(costly, 1, WORKING_BYTES);
        if (!backend.fake || costly->status != J2KCUDA_OK) /* the emulator is too slow for so many pixels */
            expect_bounded(costly, COPIES, 0);
        if (!backend.driver) /* no backend has a part in an image's memory */
            expect_little_is_kept(costly, 0);
        tap_end();
    }
    if (!backend.driver)
        RUN(an_index_that_slices_share_goes_with_the_last);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
