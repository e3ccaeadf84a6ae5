/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Files that the GPU fetches from the caller's pinned memory, and pixels that it delivers there. */
#include "htj2k/boxes.h"
#include "htj2k/opened.h"
#include "htj2k/pinned.h"
#include "htj2k/quilt.h"
#include "htj2k/repeated.h"
#include "support/host_memory.h"
#include "support/tap.h"

#include <unistd.h>

enum {
    LINE = 128, /* a transfer's units of 4,096 bytes start at multiples of this */
    LONGEST_TINY_ROW = 7
};

/* What the statistics must show. On the CPU they show nothing. */
enum path {
    STAGED = 0,
    FETCHED = 1,
    DELIVERED = 2,
    DIRECT = FETCHED | DELIVERED
};

static const struct picture *picture_of(const char *name)
{
    return &fixture_named(name)->picture;
}

static struct bytes pinned_fixture(const char *name)
{
    const j2kcuda_request request = fixture_request(name);
    return pinned_copy(request.bytes, request.length);
}

static j2kcuda_request kept_request(struct bytes file)
{
    return of_kept_bytes(planar_request(file), file);
}

static uint64_t sample_bytes(struct job *const *jobs, size_t count)
{
    uint64_t bytes = 0;
    for (struct job *const *job = jobs; job < jobs + count; job++)
        for (uint32_t c = 0; c < (*job)->shape.channel_count; c++)
            bytes +=
                (uint64_t)(*job)->channels[c].width * (*job)->channels[c].height * (*job)->shape.sample_bytes;
    return bytes;
}

/* Returns the bytes that were fetched. */
static uint64_t run_by(j2kcuda_decoder *decoder, enum path path, struct job *const *jobs, size_t count)
{
    const j2kcuda_decoder_stats before = backend_stats(decoder);
    (void)jobs_run_with(decoder, jobs, count);
    const j2kcuda_decoder_stats after = backend_stats(decoder);
    CHECK_EQUAL(after.fetched_bytes > before.fetched_bytes, backend.driver && (path & FETCHED));
    CHECK_EQUAL(after.delivered_bytes - before.delivered_bytes,
                backend.driver && (path & DELIVERED) ? sample_bytes(jobs, count) : 0);
    return after.fetched_bytes - before.fetched_bytes;
}

static struct job *decode_by(enum path path, j2kcuda_request request, enum place place)
{
    struct job *job = job_create(request, place);
    (void)run_by(backend.decoder, path, &job, 1);
    return job;
}

/* For a host job whose destination has been moved to somewhere in `room`, which held UNTOUCHED. */
static void collect_from(struct bytes room, struct job *job)
{
    uint8_t *pixels = job->request.host_pixels;
    const size_t before = (size_t)(pixels - room.data);
    check_untouched(room.data, before, "of the room before the destination");
    check_untouched(pixels + job->size, room.size - before - job->size, "of the room after the destination");
    memcpy(job->pixels, pixels, job->size);
    job_collect(job);
}

static void all_of_a_fixture_and_its_parts_go_direct(const char *name)
{
    struct job *plain[PLAIN_JOBS];
    struct job *twins[PLAIN_JOBS];
    struct bytes file = pinned_fixture(name);
    uint64_t random = file.size;
    make_plain_jobs(file, name, plain, &random);
    for (size_t i = 0; i < PLAIN_JOBS; i++)
        twins[i] = job_create(of_kept_bytes(plain[i]->request, file), TO_PINNED);
    CHECK(run_by(backend.decoder, DIRECT, twins, PLAIN_JOBS) < PLAIN_JOBS * file.size);
    expect_fixture(twins[0], name);
    for (size_t i = 0; i < PLAIN_JOBS; i++)
        expect_same_outcome(twins[i], plain[i]);
    jobs_free(twins, PLAIN_JOBS);
    jobs_free(plain, PLAIN_JOBS);
    pinned_free(&file);
}

static void every_kind_of_source_and_destination_shares_a_batch(void)
{
    static const char *const names[] = {"ht-tiles.j2c", "classic-tiny.j2c", "ht-420.j2c"};
    static const enum place places[] = {TO_PINNED, TO_HOST, TO_DEVICE};
    struct job *jobs[2 * COUNT_OF(places) * COUNT_OF(names)];
    struct bytes files[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        files[i] = pinned_fixture(names[i]);
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        j2kcuda_request request = i % 2 ? fixture_request(names[i / 6]) : kept_request(files[i / 6]);
        request.flags |= J2KCUDA_KEEPS_BYTES;
        jobs[i] = job_create(request, places[i % COUNT_OF(places)]);
    }
    CHECK_EQUAL(jobs_run(jobs, COUNT_OF(jobs)), J2KCUDA_OK);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        expect_fixture(jobs[i], names[i / 6]);
    jobs_free(jobs, COUNT_OF(jobs));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        pinned_free(&files[i]);
}

static const size_t offsets[] = {0,        1,        2,        3,        4,    5,        62,
                                 LINE - 4, LINE - 3, LINE - 2, LINE - 1, LINE, LINE + 1, 4095};

/* Without its EOC marker, a file's last coded byte is its allocation's last. */
static void a_source_may_have_any_alignment(const char *name)
{
    const j2kcuda_request whole = fixture_request(name);
    const size_t size = whole.length - 2;
    struct bytes rooms[COUNT_OF(offsets)];
    struct job *jobs[COUNT_OF(offsets)];
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        rooms[i] = pinned_filled(offsets[i] + size, 0xFF);
        const struct bytes file = {memcpy(rooms[i].data + offsets[i], whole.bytes, size), size};
        jobs[i] = job_create(kept_request(file), TO_DEVICE);
    }
    (void)run_by(backend.decoder, FETCHED, jobs, COUNT_OF(jobs));
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        if (!expect_fixture(jobs[i], name))
            tap_note("that was at offset %zu", offsets[i]);
        pinned_free(&rooms[i]);
    }
    jobs_free(jobs, COUNT_OF(jobs));
}

/* `spare` bytes of each allocation follow its destination. */
static void expect_at_every_offset(j2kcuda_request request, const char *name, size_t spare)
{
    struct bytes rooms[COUNT_OF(offsets)];
    struct job *jobs[COUNT_OF(offsets)];
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        jobs[i] = job_create(request, TO_HOST);
        const size_t offset = offsets[i] * jobs[i]->shape.sample_bytes;
        rooms[i] = pinned_filled(offset + jobs[i]->size + spare, UNTOUCHED);
        jobs[i]->request.host_pixels = rooms[i].data + offset;
    }
    (void)run_by(backend.decoder, DELIVERED, jobs, COUNT_OF(jobs));
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        collect_from(rooms[i], jobs[i]);
        if (!expect_picture_region(jobs[i], picture_of(name)))
            tap_note("that was %u x %u at offset %zu", request.region.width, request.region.height,
                     offsets[i]);
        pinned_free(&rooms[i]);
    }
    jobs_free(jobs, COUNT_OF(jobs));
}

/* With the offsets, these end on each byte around the end of the first unit. */
static void a_destination_may_end_anywhere_near_a_unit(void)
{
    static const j2kcuda_region regions[] = {{0, 0, 63, 63}, {0, 0, 62, 64}, {0, 0, 64, 64}};
    j2kcuda_request request = fixture_request("ht-resolution-parts.j2c");
    for (size_t i = 0; i < COUNT_OF(regions); i++) {
        request.region = regions[i];
        expect_at_every_offset(request, "ht-resolution-parts.j2c", i == 1 ? 0 : LINE);
    }
}

/* Odd pitches give the rows every alignment on the host, as odd lengths do on the device. */
static void rows_may_be_shorter_than_two_words(void)
{
    j2kcuda_request request = fixture_request("ht-one-block.j2c");
    for (uint32_t width = 1; width <= LONGEST_TINY_ROW; width++) {
        request.region = (j2kcuda_region){3, 2, width, width % 2 ? 9 : 1};
        request.row_pitch = 0;
        expect_at_every_offset(request, "ht-one-block.j2c", width % 2 ? 0 : LINE);
        request.region.height = 9;
        request.row_pitch = (width + 1) | 1;
        expect_at_every_offset(request, "ht-one-block.j2c", LINE);
    }
}

static void wide_samples_may_have_any_alignment_of_their_own(void)
{
    j2kcuda_request request = fixture_request("ht-12bit.j2c");
    request.region = (j2kcuda_region){1, 1, 5, 3};
    request.row_pitch = 14;
    expect_at_every_offset(request, "ht-12bit.j2c", 0);
    request.sample_type = J2KCUDA_SAMPLE_F32;
    request.row_pitch = 28;
    expect_at_every_offset(request, "ht-12bit.j2c", 0);
}

static void pitches_leave_their_gaps_alone(const char *name, j2kcuda_layout layout)
{
    static const size_t pitches[][2] = {{0, 0}, {227, 0}, {4099, 0}, {0, 20001}, {229, 20003}};
    struct bytes file = pinned_fixture(name);
    j2kcuda_request request = kept_request(file);
    request.layout = layout;
    for (size_t i = 0; i < COUNT_OF(pitches) && (layout == J2KCUDA_LAYOUT_PLANAR || !pitches[i][1]); i++) {
        request.row_pitch = pitches[i][0];
        request.plane_pitch = pitches[i][1];
        struct job *job = decode_by(DIRECT, request, TO_PINNED);
        expect_fixture(job, name);
        job_free(job);
    }
    pinned_free(&file);
}

static void expect_composed(struct bytes source, uint32_t flags, expected_sample *expected, const void *data,
                            double tolerance)
{
    struct bytes file = pinned_copy(source.data, source.size);
    j2kcuda_request request = kept_request(file);
    struct job *jobs[4];
    request.flags |= flags;
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        request.layout = i % 2 ? J2KCUDA_LAYOUT_PLANAR : J2KCUDA_LAYOUT_INTERLEAVED;
        request.row_pitch = i < 2 ? 0 : 302;
        jobs[i] = job_create(request, TO_PINNED);
    }
    (void)run_by(backend.decoder, DIRECT, jobs, COUNT_OF(jobs));
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        expect_samples(jobs[i], expected, data, tolerance);
    jobs_free(jobs, COUNT_OF(jobs));
    pinned_free(&file);
    bytes_free(&source);
}

static void a_palette_is_applied_on_the_way(uint32_t depth)
{
    struct bytes boxes = palette_boxes(depth);
    struct bytes stream = fixture_load(PALETTE_FIXTURE);
    expect_composed(wrap_in_boxes(stream, "jph ", picture_of(PALETTE_FIXTURE), boxes.data, boxes.size),
                    J2KCUDA_RGB, palette_value, &depth, 0);
    bytes_free(&stream);
    bytes_free(&boxes);
}

static void subsampled_channels_are_composed_on_the_way(const char *name)
{
    expect_composed(fixture_load(name), J2KCUDA_RGB, sycc_value, picture_of(name), 0.51);
    expect_composed(fixture_load(name), J2KCUDA_UPSAMPLE, upsampled_value, picture_of(name), 0);
}

static void small_bounds_make_many_slices(struct bytes source, size_t row_pitch)
{
    j2kcuda_decoder *decoder =
        backend_decoder((j2kcuda_decoder_options){.working_bytes = 512 << 10, .staging_bytes = 128 << 10});
    struct bytes file = pinned_copy(source.data, source.size);
    j2kcuda_request request = kept_request(file);
    request.region = (j2kcuda_region){3, 5, 4 * COPY_SIDE - 6, 4 * COPY_SIDE - 7};
    request.row_pitch = row_pitch;
    struct job *job = job_create(request, TO_PINNED);
    (void)run_by(decoder, DIRECT, &job, 1);
    expect_copies(job);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    CHECK(stats.peak_working_bytes <= stats.working_bytes_limit &&
          stats.peak_staging_bytes <= stats.staging_bytes_limit);
    CHECK(!backend.driver || stats.launches > 20);
    job_free(job);
    j2kcuda_decoder_release(decoder);
    pinned_free(&file);
    bytes_free(&source);
}

/* Each row is a transfer, whose record is far larger than the row. */
static void a_bound_that_serves_ordinary_memory_serves_thin_pinned_rows(void)
{
    static const enum place places[] = {TO_HOST, TO_PINNED};
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.staging_bytes = 64 << 10});
    j2kcuda_request request = fixture_request("classic-blocks-4x1024.j2c");
    request.channels = (const uint32_t[8]){0};
    request.channel_count = 8;
    request.row_pitch = 6;
    struct job *jobs[COUNT_OF(places)];
    for (size_t i = 0; i < COUNT_OF(places); i++)
        jobs[i] = decode_with(decoder, request, places[i]);
    expect_same_bytes(jobs[1], jobs[0]);
    jobs_free(jobs, COUNT_OF(jobs));
    j2kcuda_decoder_release(decoder);
}

static void fetched_bytes_are_not_staged(void)
{
    struct bytes file = pinned_fixture("ht-grey.j2c");
    const uint64_t before = backend_stats(backend.decoder).staged_bytes;
    struct job *job = job_create(kept_request(file), TO_DEVICE);
    const uint64_t fetched = run_by(backend.decoder, FETCHED, &job, 1);
    expect_fixture(job, "ht-grey.j2c");
    CHECK(fetched > file.size - 256 && fetched < file.size);
    CHECK(backend_stats(backend.decoder).staged_bytes - before < file.size / 2);
    job_free(job);
    pinned_free(&file);
}

static void bytes_that_are_not_promised_may_change_once_submitted(void)
{
    struct bytes file = pinned_fixture("ht-rgb.j2c");
    struct job *job = job_create(planar_request(file), TO_PINNED);
    const uint64_t before = backend_stats(backend.decoder).fetched_bytes;
    j2kcuda_batch *batch = jobs_submit(backend.decoder, &job, 1, NULL);
    memset(file.data, 0, file.size);
    (void)jobs_finish(batch, &job, 1);
    expect_fixture(job, "ht-rgb.j2c");
    CHECK_EQUAL(backend_stats(backend.decoder).fetched_bytes, before);
    job_free(job);
    pinned_free(&file);
}

static void an_opened_image_is_fetched_only_from_promised_memory(const char *name)
{
    struct served_file served = {.bytes = pinned_fixture(name)};
    j2kcuda_image *in_memory = open_image(memory_options(served.bytes, TINY_GAP));
    j2kcuda_image *by_reads = open_image(served_options(&served, TINY_GAP));
    j2kcuda_request request = kept_request(served.bytes);
    struct job *jobs[4];
    request.region = (j2kcuda_region){20, 10, 25, 30};
    jobs[0] = decode_by(DIRECT, of_image(request, in_memory), TO_PINNED);
    request.region = (j2kcuda_region){0};
    jobs[1] = decode_by(FETCHED, of_image(request, in_memory), TO_HOST);
    jobs[2] = decode_by(DELIVERED, of_image(request, by_reads), TO_PINNED);
    jobs[3] = decode_by(STAGED, region_request(in_memory, request.region), TO_DEVICE);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        expect_picture_region(jobs[i], picture_of(name));
    jobs_free(jobs, COUNT_OF(jobs));
    j2kcuda_image_release(in_memory);
    j2kcuda_image_release(by_reads);
    pinned_free(&served.bytes);
}

static void a_discarded_batch_is_done_with_its_memory(void)
{
    struct bytes file = pinned_fixture("ht-rgb.j2c");
    struct job *job = job_create(kept_request(file), TO_PINNED);
    j2kcuda_batch_discard(jobs_submit(backend.decoder, &job, 1, NULL));
    CHECK(!backend.fake || backend.fake->books().unfinished == 0);
    job_collect(job);
    job_free(job);
    pinned_free(&file);
}

/* Four stretches of whole pages in a row. The first and the last stay ordinary memory. */
struct stretches {
    uint8_t *block;
    struct bytes all;
    size_t size; /* of each */
    j2kcuda_pinned *registered[2];
};

static struct stretches register_stretches(size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    struct stretches made = {.size = (size + page - 1) / page * page};
    made.block = test_allocate(4 * made.size + page);
    made.all = (struct bytes){made.block + page - (uintptr_t)made.block % page, 4 * made.size};
    for (size_t i = 0; i < COUNT_OF(made.registered); i++)
        CHECK_EQUAL(j2kcuda_pinned_register(j2kcuda_decoder_context(backend.decoder),
                                            made.all.data + (i + 1) * made.size, made.size,
                                            &made.registered[i], NULL),
                    J2KCUDA_OK);
    return made;
}

static void release_stretches(struct stretches *stretches)
{
    for (size_t i = 0; i < COUNT_OF(stretches->registered); i++)
        j2kcuda_pinned_release(stretches->registered[i]);
    test_free(stretches->block);
}

#define STRETCHED "ht-one-block.j2c"

/* Puts the file and then its pixels so that they start `shift` bytes after the start of a stretch. */
static void expect_from_start(const struct stretches *stretches, size_t stretch, ptrdiff_t shift,
                              enum path path)
{
    const j2kcuda_request plain = fixture_request(STRETCHED);
    uint8_t *place = stretches->all.data + stretch * stretches->size + shift;
    struct job *jobs[] = {
        decode_by(path & FETCHED,
                  kept_request((struct bytes){memcpy(place, plain.bytes, plain.length), plain.length}),
                  TO_HOST),
        job_create(plain, TO_HOST)};
    memset(stretches->all.data, UNTOUCHED, stretches->all.size);
    jobs[1]->request.host_pixels = place;
    (void)run_by(backend.decoder, path & DELIVERED, &jobs[1], 1);
    collect_from(stretches->all, jobs[1]);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        expect_fixture(jobs[i], STRETCHED);
    jobs_free(jobs, COUNT_OF(jobs));
}

static void registered_memory_goes_direct(void)
{
    struct stretches stretches = register_stretches(32 << 10);
    expect_from_start(&stretches, 1, 0, DIRECT);
    expect_from_start(&stretches, 2, 4093, DIRECT);
    release_stretches(&stretches);
}

static void a_range_that_is_not_within_one_allocation_is_staged(void)
{
    struct stretches stretches = register_stretches(32 << 10);
    expect_from_start(&stretches, 0, 0, STAGED);
    for (size_t stretch = 1; stretch < 4; stretch++) {
        expect_from_start(&stretches, stretch, -1, STAGED);
        expect_from_start(&stretches, stretch, -300, STAGED);
    }
    release_stretches(&stretches);
}

/* What a batch has learnt of one range must not be taken for the next range, nor for the next batch. */
static void each_range_is_judged_anew(void)
{
    struct stretches stretches = register_stretches(32 << 10);
    struct job *jobs[] = {job_create(fixture_request(STRETCHED), TO_HOST),
                          job_create(fixture_request(STRETCHED), TO_HOST)};
    const uint64_t before = backend_stats(backend.decoder).delivered_bytes;
    jobs[0]->request.host_pixels = stretches.all.data + 2 * stretches.size;
    jobs[1]->request.host_pixels = stretches.all.data + 3 * stretches.size - jobs[1]->size + 1;
    CHECK_EQUAL(jobs_run_with(backend.decoder, jobs, COUNT_OF(jobs)), J2KCUDA_OK);
    CHECK_EQUAL(backend_stats(backend.decoder).delivered_bytes - before, jobs[0]->size);
    expect_from_start(&stretches, 2, 0, DIRECT);
    j2kcuda_pinned_release(stretches.registered[1]);
    stretches.registered[1] = NULL;
    expect_from_start(&stretches, 2, 0, STAGED);
    jobs_free(jobs, COUNT_OF(jobs));
    release_stretches(&stretches);
}

static uint64_t launches_for(enum path path, struct job *const *jobs, size_t count)
{
    const uint64_t before = backend_stats(backend.decoder).launches;
    (void)run_by(backend.decoder, path, jobs, count);
    return backend_stats(backend.decoder).launches - before;
}

/* The driver copies long transfers, so they take no more launches than staged ones do. */
static void a_long_file_and_its_pixels_are_copied(void)
{
    const struct quilt quilt = {.tile_size = 832, .tiles_across = 1, .log_block_size = 6, .period = 1};
    struct bytes source = quilt_stream(&quilt);
    struct bytes file = pinned_copy(source.data, source.size);
    struct job *job = job_create(kept_request(file), TO_PINNED);
    CHECK_EQUAL(launches_for(DIRECT, &job, 1), 4); /* the grids, the two HT kernels and the wavelet */
    expect_quilt(job, &quilt);
    job_free(job);
    pinned_free(&file);
    bytes_free(&source);
}

enum {
    NEIGHBOURS = 4,
    NEIGHBOUR_BYTES = 256 << 10
};

static const struct quilt sparse = {.tile_size = 256, .tiles_across = 1, .log_block_size = 6, .period = 15};

/* Their destinations fill the two registered stretches without a gap. */
static void create_neighbours(struct bytes file, const struct stretches *stretches, struct job **jobs)
{
    j2kcuda_request request = planar_request(file);
    request.sample_type = J2KCUDA_SAMPLE_I32;
    for (size_t i = 0; i < NEIGHBOURS; i++) {
        jobs[i] = job_create(request, TO_HOST);
        jobs[i]->request.host_pixels = stretches->all.data + stretches->size + i * NEIGHBOUR_BYTES;
    }
}

static void neighbours_share_a_copy_within_an_allocation(void)
{
    struct stretches stretches = register_stretches((size_t)2 * NEIGHBOUR_BYTES);
    struct bytes file = quilt_stream(&sparse);
    struct job *jobs[NEIGHBOURS];
    create_neighbours(file, &stretches, jobs);
    const uint64_t with_kernel = launches_for(DELIVERED, jobs, 1);
    memset(stretches.all.data, UNTOUCHED, stretches.all.size);
    CHECK_EQUAL(launches_for(DELIVERED, jobs, NEIGHBOURS), with_kernel - 1);
    for (size_t i = 0; i < NEIGHBOURS; i++) {
        memcpy(jobs[i]->pixels, jobs[i]->request.host_pixels, NEIGHBOUR_BYTES);
        expect_quilt(jobs[i], &sparse);
    }
    check_untouched(stretches.all.data, stretches.size, "before the destinations");
    check_untouched(stretches.all.data + 3 * stretches.size, stretches.size, "after the destinations");
    jobs_free(jobs, NEIGHBOURS);
    bytes_free(&file);
    release_stretches(&stretches);
}

static void a_refused_copy_fails_its_batch_and_leaves_no_work(void)
{
    struct stretches stretches = register_stretches((size_t)2 * NEIGHBOUR_BYTES);
    struct bytes file = quilt_stream(&sparse);
    struct job *jobs[NEIGHBOURS];
    j2kcuda_request requests[NEIGHBOURS];
    j2kcuda_batch *batch;
    j2kcuda_error error;
    create_neighbours(file, &stretches, jobs);
    for (size_t i = 0; i < NEIGHBOURS; i++)
        requests[i] = jobs[i]->request;
    backend.fake->inject((struct fakecuda_fault){
        .call = "cuMemcpyDtoHAsync_v2", .nth = 2, .code = J2KCUDA_CU_ERROR_INVALID_VALUE});
    CHECK_EQUAL(j2kcuda_decoder_submit(backend.decoder, requests, NEIGHBOURS, NULL, &batch, &error),
                J2KCUDA_ERROR_DRIVER);
    CHECK_EQUAL(backend.fake->books().unfinished, 0);
    jobs_free(jobs, NEIGHBOURS);
    bytes_free(&file);
    release_stretches(&stretches);
}

static void run_cases(void)
{
    for (size_t i = 0; i < fixture_count; i++) {
        tap_begin("%s", fixtures[i].name);
        all_of_a_fixture_and_its_parts_go_direct(fixtures[i].name);
        tap_end();
    }
    RUN(every_kind_of_source_and_destination_shares_a_batch);
    RUN_WITH(a_source_may_have_any_alignment, "ht-rgb-16bit.j2c");
    RUN_WITH(a_source_may_have_any_alignment, "classic-tiny.j2c");
    RUN_WITH(a_source_may_have_any_alignment, "ht-one-pixel.j2c");
    RUN(a_destination_may_end_anywhere_near_a_unit);
    RUN(rows_may_be_shorter_than_two_words);
    RUN(wide_samples_may_have_any_alignment_of_their_own);
    RUN_WITH(pitches_leave_their_gaps_alone, "ht-tiles.j2c", J2KCUDA_LAYOUT_INTERLEAVED);
    RUN_WITH(pitches_leave_their_gaps_alone, "ht-tiles.j2c", J2KCUDA_LAYOUT_PLANAR);
    RUN_WITH(pitches_leave_their_gaps_alone, "ht-420.j2c", J2KCUDA_LAYOUT_PLANAR);
    RUN_WITH(a_palette_is_applied_on_the_way, 8);
    RUN_WITH(a_palette_is_applied_on_the_way, 12);
    RUN_WITH(subsampled_channels_are_composed_on_the_way, "ht-420.j2c");
    RUN_WITH(subsampled_channels_are_composed_on_the_way, "ht-lrcp.j2c");
    RUN_WITH(small_bounds_make_many_slices, repeated_in_tiles(4), 0);
    RUN_WITH(small_bounds_make_many_slices, repeated_in_precincts(4), 301);
    RUN(a_bound_that_serves_ordinary_memory_serves_thin_pinned_rows);
    RUN(bytes_that_are_not_promised_may_change_once_submitted);
    RUN_WITH(an_opened_image_is_fetched_only_from_promised_memory, "ht-tiles.j2c");
    RUN_WITH(an_opened_image_is_fetched_only_from_promised_memory, "classic-packet-lengths.j2c");
    RUN(a_discarded_batch_is_done_with_its_memory);
    if (!backend.driver)
        return;
    RUN(fetched_bytes_are_not_staged);
    RUN(registered_memory_goes_direct);
    RUN(a_range_that_is_not_within_one_allocation_is_staged);
    RUN(each_range_is_judged_anew);
    RUN(a_long_file_and_its_pixels_are_copied);
    RUN(neighbours_share_a_copy_within_an_allocation);
    if (backend.fake)
        RUN(a_refused_copy_fails_its_batch_and_leaves_no_work);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
