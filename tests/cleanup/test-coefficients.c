/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What jobs write, and what they leave alone. */
#include "cleanup/scene.h"

/* A 4x4 block of the conformance stream hifi_ht1_02, and a 3x3 one of ds1_ht_05_b11. */
static const uint8_t square_bytes[] = {0x17, 0x21, 0x83, 0xCA, 0x65, 0x31, 0x83, 0xDE, 0x37,
                                       0xC3, 0xD2, 0x3B, 0x96, 0x00, 0x06, 0x01, 0x03};
static const int32_t square_cleanup[] = {-4, -1, 0, 11, -1, 10, -2, 26, -6, 12, 0, 9, 0, 29, 7, -24};
static const int32_t square_midpoints[] = {-304, -80, 48, 720, -112, 656,  -144, 1680,
                                           -400, 784, 48, 592, 0,    1872, 496,  -1552};
static const j2kcuda_cleanup_job square_job = {.length = 17,
                                               .cleanup_length = 14,
                                               .refinement_length = 3,
                                               .stride = 4,
                                               .width = 4,
                                               .height = 4,
                                               .bit_planes = 19,
                                               .skipped_planes = 12,
                                               .passes = 3};
static const uint8_t odd_bytes[] = {0xD5, 0x5F, 0xEB, 0xFD, 0x35, 0x00, 0x18, 0x02};
static const int32_t odd_midpoints[] = {0, -144, 176, 0, 0, 272, 0, -48, 144};
static const j2kcuda_cleanup_job odd_job = {.length = 8,
                                            .cleanup_length = 6,
                                            .refinement_length = 2,
                                            .stride = 3,
                                            .width = 3,
                                            .height = 3,
                                            .bit_planes = 15,
                                            .skipped_planes = 8,
                                            .passes = 3};

static void decode_one(j2kcuda_cleanup_job job, const uint8_t *bytes, const int32_t *expected)
{
    struct scene *scene = new_scene((size_t)job.width * job.height);
    add_coded(scene, job, bytes, expected);
    decode_and_free(scene);
}

static void conformance_blocks_give_their_known_coefficients(void)
{
    decode_one(square_job, square_bytes, square_midpoints);
    decode_one(odd_job, odd_bytes, odd_midpoints);
}

static void a_fraction_bit_doubles_the_midpoints(void)
{
    int32_t doubled[16];
    for (size_t i = 0; i < COUNT_OF(doubled); i++)
        doubled[i] = 2 * square_midpoints[i];
    j2kcuda_cleanup_job job = square_job;
    job.flags = J2KCUDA_CLEANUP_FRACTION;
    decode_one(job, square_bytes, doubled);
}

static void a_cleanup_at_the_last_plane_is_exact(void)
{
    j2kcuda_cleanup_job job = square_job;
    job.length = job.cleanup_length;
    job.refinement_length = 0;
    job.passes = 1;
    job.bit_planes = 13;
    decode_one(job, square_bytes, square_cleanup);
}

/* Blocks go one under another, a word in from each edge of the target. */
static void decode_stacked(const j2kcuda_cleanup_job *jobs, size_t count, uint32_t stride)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += jobs[i].height;
    struct scene *scene = new_scene((rows + 2) * stride);
    for (size_t i = 0, row = 1; i < count; row += jobs[i++].height) {
        j2kcuda_cleanup_job job = jobs[i];
        job.stride = stride;
        job.output_offset = row * stride + 1 + i % 2;
        add_picture(scene, job, (uint32_t)i + stride);
    }
    decode_and_free(scene);
}

static void every_shape_decodes(void)
{
    static const uint16_t sides[] = {1,  2,  3,  4,   7,   8,   16,  17,   32,
                                     33, 64, 65, 128, 256, 257, 512, 1023, 1024};
    for (size_t w = 0; w < COUNT_OF(sides); w++) {
        j2kcuda_cleanup_job jobs[2 * COUNT_OF(sides)];
        size_t count = 0;
        for (size_t h = 0; h < COUNT_OF(sides) && sides[w] * sides[h] <= 4096; h++) {
            jobs[count] = jobs[count + 1] = plain_job(sides[w], sides[h], 0, 0);
            jobs[count + 1].skipped_planes = 5;
            jobs[count + 1].passes = 3;
            count += 2;
        }
        decode_stacked(jobs, count, sides[w] + 4U);
    }
}

static void every_mix_of_passes_flags_planes_and_shift_decodes(void)
{
    /* Bit planes, ROI shift, and the plane of the cleanup pass. */
    static const uint8_t depths[][3] = {{1, 0, 0},  {2, 0, 1},   {8, 0, 3},   {30, 0, 0}, {30, 0, 1},
                                        {31, 0, 0}, {31, 0, 1},  {31, 0, 30}, {6, 7, 0},  {6, 7, 2},
                                        {6, 7, 9},  {15, 16, 1}, {1, 29, 1}};
    static const uint16_t widths[] = {13, 30, 50, 70};
    j2kcuda_cleanup_job jobs[COUNT_OF(depths) * 12];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        const uint8_t *depth = depths[i / 12];
        j2kcuda_cleanup_job job = plain_job(widths[count % COUNT_OF(widths)], 10, 0, 0);
        job.bit_planes = depth[0];
        job.roi_shift = depth[1];
        job.skipped_planes = (uint8_t)(depth[0] + depth[1] - 1 - depth[2]);
        job.passes = (uint8_t)(1 + i % 3);
        job.flags = (i / 3 % 2 ? J2KCUDA_CLEANUP_CAUSAL : 0U) | (i / 6 % 2 ? J2KCUDA_CLEANUP_FRACTION : 0U);
        if ((job.passes == 1 || depth[2] > 0) &&
            (depth[0] + depth[1] < 31 || !(job.flags & J2KCUDA_CLEANUP_FRACTION)))
            jobs[count++] = job;
    }
    decode_stacked(jobs, count, 73);
}

static void jobs_without_area_write_nothing_and_succeed(void)
{
    struct scene *scene = new_scene(20);
    add_coded(scene, (j2kcuda_cleanup_job){.height = 9, .output_offset = 20}, odd_bytes, NULL);
    add_coded(scene, odd_job, odd_bytes, odd_midpoints);
    add_coded(scene, (j2kcuda_cleanup_job){.width = 9, .stride = 9, .output_offset = 4}, odd_bytes, NULL);
    upload(scene);
    j2kcuda_cleanup_status statuses[3];
    memset(statuses, 0xEE, sizeof statuses);
    OK(j2kcuda_cleanup_finish(submit(scene), statuses, 3, NULL, &error));
    CHECK(memcmp(statuses, (j2kcuda_cleanup_status[3]){{0}}, sizeof statuses) == 0);
    check_target(scene);
    free_scene(scene);
}

static void a_made_target_is_zero_where_no_job_writes(void)
{
    struct scene *scene = new_scene(1000);
    memset(scene->expected, 0, 1000 * sizeof(int32_t));
    add_picture(scene, plain_job(8, 8, 50, 103), 0);
    upload(scene);
    j2kcuda_buffer_release(scene->target.coefficients);
    scene->target.coefficients = NULL;

    j2kcuda_buffer *dirty = check_out(pool, 1000 * sizeof(int32_t));
    const uint64_t address = j2kcuda_buffer_address(dirty);
    OK(j2kcuda_submission_finish(begin_filling(dirty, 0x77), &error));
    j2kcuda_buffer *decoys[] = {check_out(pool, 1000), check_out(pool, 1000)}; /* for the batch's own use */
    j2kcuda_buffer_release(dirty);
    j2kcuda_buffer_release(decoys[0]);
    j2kcuda_buffer_release(decoys[1]);

    OK(finish(submit(scene)));
    CHECK_EQUAL(j2kcuda_buffer_address(scene->target.coefficients), address);
    check_target(scene);
    free_scene(scene);
}

static void statuses_follow_targets_then_jobs_and_the_first_failure_is_reported(void)
{
    /* Widths that the kernels take in another order. */
    static const uint16_t widths[] = {4, 100, 20, 40, 8, 70};
    struct scene *scene = new_scene(600);
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        add_picture(scene, plain_job(widths[i], 2, 100, i % 3 * 200), (uint32_t)i);
    spoil(scene, 4);
    spoil(scene, 5);
    upload(scene);
    j2kcuda_cleanup_target targets[] = {scene->target,
                                        {.words = 600, .jobs = scene->jobs + 3, .job_count = 3}};
    targets[0].job_count = 3;
    scene->batch.targets = targets;
    scene->batch.target_count = 2;

    j2kcuda_cleanup_status statuses[6] = {{0}};
    j2kcuda_statistics statistics = {.dispatches = 9};
    FAILS(j2kcuda_cleanup_finish(submit(scene), statuses, 6, &statistics, &error), KERNEL_STATUS);
    CHECK(error.has_job && !error.work_in_flight && !error.context_unusable);
    CHECK_EQUAL(error.job_index, 4);
    CHECK_EQUAL(error.job_code, J2KCUDA_CLEANUP_MALFORMED);
    CHECK(error.job_detail != 0 && error.job_detail == statuses[4].detail);
    CHECK(strcmp(error.label, "HT cleanup") == 0);
    CHECK_EQUAL(statistics.dispatches, 0);
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        CHECK_EQUAL(statuses[i].code, i >= 4 ? J2KCUDA_CLEANUP_MALFORMED : J2KCUDA_CLEANUP_DECODED);
    check_pool_is_idle();

    j2kcuda_buffer_release(targets[1].coefficients);
    free_scene(scene);
    decode_and_free(new_row(3, 0));
}

static void a_cleanup_of_under_two_bytes_is_malformed(void)
{
    for (uint32_t length = 0; length < 2; length++) {
        struct scene *scene = new_scene(16);
        j2kcuda_cleanup_job job = plain_job(4, 4, 4, 0);
        job.length = job.cleanup_length = length;
        add_coded(scene, job, square_bytes, NULL);
        upload(scene);
        FAILS(finish(submit(scene)), KERNEL_STATUS);
        CHECK_EQUAL(error.job_code, J2KCUDA_CLEANUP_MALFORMED);
        free_scene(scene);
    }
}

static void add_noise(struct scene *scene, j2kcuda_cleanup_job job, uint32_t *seed)
{
    uint8_t bytes[2048] = {0};
    job.bit_planes = (uint8_t)(2 + next_random(seed) % 30);
    job.skipped_planes = (uint8_t)(next_random(seed) % (job.bit_planes - 1U));
    job.passes = (uint8_t)(1 + next_random(seed) % 3);
    job.flags = next_random(seed) % 2 ? J2KCUDA_CLEANUP_CAUSAL : 0U;
    job.cleanup_length = 2 + next_random(seed) % (4U << next_random(seed) % 9);
    job.refinement_length = job.passes > 1 ? 1 + next_random(seed) % 100 : 0;
    job.length = job.cleanup_length + job.refinement_length;
    for (uint32_t i = 0; i < job.length; i++)
        bytes[i] = (uint8_t)(next_random(seed) % 8 ? next_random(seed) : 0xFF);
    /* Most get a possible suffix length, or they would be refused before any decoding. */
    const uint32_t suffix = 2 + next_random(seed) % (job.cleanup_length - 1);
    if (next_random(seed) % 8) {
        bytes[job.cleanup_length - 1] = (uint8_t)(suffix >> 4);
        bytes[job.cleanup_length - 2] = (uint8_t)(next_random(seed) << 4 | (suffix & 0xFU));
    }
    add_coded(scene, job, bytes, NULL);
}

/* The noise is at both ends of the payload and of the target, where a sanitizer sees any step outside. */
static void random_bytes_stay_in_bounds_and_leave_neighbours_exact(void)
{
    static const uint16_t shapes[][2] = {{1, 1},   {3, 5},    {16, 16},  {31, 9},   {64, 64},
                                         {65, 33}, {1024, 4}, {4, 1024}, {1023, 3}, {5, 7}};
    unsigned malformed = 0;
    for (uint32_t round = 0, seed = 1; round < 100; round++) {
        const uint16_t width = shapes[round % COUNT_OF(shapes)][0];
        const uint16_t height = shapes[round % COUNT_OF(shapes)][1];
        const uint32_t stride = 3U * width;
        struct scene *scene = new_scene((size_t)stride * height);
        add_noise(scene, plain_job(width, height, stride, 0), &seed);
        add_picture(scene, plain_job(width, height, stride, width), round / 3);
        add_noise(scene, plain_job(width, height, stride, (uint64_t)2 * width), &seed);
        upload(scene);

        j2kcuda_cleanup_status statuses[3] = {{.code = 9}, {.code = 9}, {.code = 9}};
        const j2kcuda_status status = j2kcuda_cleanup_finish(submit(scene), statuses, 3, NULL, &error);
        CHECK_EQUAL(status, statuses[0].code || statuses[2].code ? J2KCUDA_ERROR_KERNEL_STATUS : J2KCUDA_OK);
        CHECK(statuses[0].code <= 1 && statuses[1].code == 0 && statuses[2].code <= 1);
        malformed += statuses[0].code;

        int32_t *actual = download(scene);
        for (size_t i = 0; i < scene->target.words; i++)
            if (i % stride / width != 1)
                actual[i] = UNTOUCHED;
        check_words(scene, actual);
        test_free(actual);
        free_scene(scene);
    }
    CHECK(malformed > 0);
}

static void run_cases(const struct test_driver *on)
{
    CLEANUP_CASE(conformance_blocks_give_their_known_coefficients);
    CLEANUP_CASE(a_fraction_bit_doubles_the_midpoints);
    CLEANUP_CASE(a_cleanup_at_the_last_plane_is_exact);
    CLEANUP_CASE(every_shape_decodes);
    CLEANUP_CASE(every_mix_of_passes_flags_planes_and_shift_decodes);
    CLEANUP_CASE(jobs_without_area_write_nothing_and_succeed);
    CLEANUP_CASE(a_made_target_is_zero_where_no_job_writes);
    CLEANUP_CASE(statuses_follow_targets_then_jobs_and_the_first_failure_is_reported);
    CLEANUP_CASE(a_cleanup_of_under_two_bytes_is_malformed);
    CLEANUP_CASE(random_bytes_stay_in_bounds_and_leave_neighbours_exact);
}

int main(void)
{
    on_each_driver(run_cases);
    return tap_finish();
}
