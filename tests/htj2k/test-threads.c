/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Threads on one decoder: none holds up the others while it waits, and tight bounds cause no deadlock. */
#include "fixtures/random.h"
#include "htj2k/expect.h"
#include "htj2k/quilt.h"
#include "support/tap.h"

#include <pthread.h>
#include <unistd.h>

enum {
    DEADLOCK_SECONDS = 900, /* only so that a deadlock ends the test */
    DECODER_THREADS = 3,
    THREADS = 6,
    ROUNDS = 6,
    MOST_JOBS = 3
};

static const char *const names[] = {"ht-tiny.j2c", "classic-tiny.j2c", "ht-420.j2c", "ht-thin-tiles.j2c"};

static pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, argument) != 0)
        tap_bail_out("cannot start a thread");
    return thread;
}

/* More batches than there are slots, and every other call that a decoder has. */
static void expect_the_decoder_to_work(j2kcuda_decoder *decoder)
{
    struct job *jobs[2 * COUNT_OF(names)];
    j2kcuda_batch *batches[COUNT_OF(jobs)];
    const uint64_t images = backend_stats(decoder).images;
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        jobs[i] = job_create(fixture_request(names[i / 2]), TO_HOST);
        batches[i] = jobs_submit(decoder, &jobs[i], 1, NULL);
    }
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        (void)batch_is_done(batches[i]);
        (void)jobs_finish(batches[i], &jobs[i], 1);
        expect_fixture(jobs[i], names[i / 2]);
    }
    CHECK_EQUAL(backend_stats(decoder).images, images + COUNT_OF(jobs));
    jobs_free(jobs, COUNT_OF(jobs));
}

struct errand {
    j2kcuda_decoder *decoder;
    struct job *job;
    j2kcuda_batch *batch; /* null if the thread is to submit it too */
};

static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    (void)jobs_finish(errand->batch ? errand->batch : jobs_submit(errand->decoder, &errand->job, 1, NULL),
                      &errand->job, 1);
    return NULL;
}

static void a_thread_that_is_stuck_in_the_driver_holds_up_no_other(const char *call, bool is_finishing)
{
    struct errand errand = {backend_decoder((j2kcuda_decoder_options){0}),
                            job_create(fixture_request("ht-rgb.j2c"), TO_HOST), NULL};
    if (is_finishing)
        errand.batch = jobs_submit(errand.decoder, &errand.job, 1, NULL);
    backend.fake->block(call);
    const pthread_t thread = start_thread(run_errand, &errand);
    if (CHECK(backend.fake->wait_until_blocked()))
        expect_the_decoder_to_work(errand.decoder);
    backend.fake->unblock();
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    expect_fixture(errand.job, "ht-rgb.j2c");
    job_free(errand.job);
    j2kcuda_decoder_release(errand.decoder);
}

/* A file whose reads wait at a gate, if they start at or after `shut_from`. */
struct gated_file {
    struct bytes bytes;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t shut_from;
    uint32_t arrivals;
};

static int64_t read_through_gate(void *user, uint64_t offset, uint8_t *target, size_t length)
{
    struct gated_file *file = user;
    pthread_mutex_lock(&file->lock);
    file->arrivals += offset >= file->shut_from;
    pthread_cond_broadcast(&file->changed);
    while (offset >= file->shut_from)
        pthread_cond_wait(&file->changed, &file->lock);
    pthread_mutex_unlock(&file->lock);
    memcpy(target, file->bytes.data + offset, length);
    return (int64_t)length;
}

static void move_gate(struct gated_file *file, uint64_t shut_from)
{
    pthread_mutex_lock(&file->lock);
    file->shut_from = shut_from;
    pthread_cond_broadcast(&file->changed);
    pthread_mutex_unlock(&file->lock);
}

static void await_arrivals(struct gated_file *file, uint32_t count)
{
    pthread_mutex_lock(&file->lock);
    while (file->arrivals < count)
        pthread_cond_wait(&file->changed, &file->lock);
    pthread_mutex_unlock(&file->lock);
}

/* The gate starts open. The caller releases the request's image and frees the file's bytes. */
static j2kcuda_request open_quilt(const struct quilt *quilt, struct gated_file *file)
{
    j2kcuda_request request;
    j2kcuda_image *image = NULL;
    *file = (struct gated_file){quilt_stream(quilt), PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                UINT64_MAX, 0};
    const j2kcuda_image_options options = {
        .size = sizeof options, .read = read_through_gate, .user = file, .length = file->bytes.size};
    CHECK_EQUAL(j2kcuda_image_open(&options, &image, NULL), J2KCUDA_OK);
    j2kcuda_request_init_image(&request, image);
    return request;
}

/* One pixel is decoded first, so that the reads that get stuck are those of tiles, each on its own thread. */
static void stuck_reads_hold_up_no_other_image(j2kcuda_decoder_options options, uint32_t stuck_threads)
{
    const struct quilt quilt = {.tile_size = 32, .tiles_across = 8, .log_block_size = 4, .period = 4};
    struct gated_file file;
    j2kcuda_request request = open_quilt(&quilt, &file);
    struct errand errand = {backend_decoder(options), job_create(request, TO_HOST), NULL};
    request.region = (j2kcuda_region){0, 0, 1, 1};
    job_free(decode_with(errand.decoder, request, TO_HOST));
    move_gate(&file, file.bytes.size / 2);
    const pthread_t thread = start_thread(run_errand, &errand);
    await_arrivals(&file, stuck_threads);
    expect_the_decoder_to_work(errand.decoder);
    move_gate(&file, UINT64_MAX);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    expect_quilt(errand.job, &quilt);
    job_free(errand.job);
    j2kcuda_decoder_release(errand.decoder);
    j2kcuda_image_release(request.image);
    bytes_free(&file.bytes);
}

static void reads_that_are_stuck_on_all_its_threads_do_not_stop_the_decoder(void)
{
    stuck_reads_hold_up_no_other_image((j2kcuda_decoder_options){.threads = DECODER_THREADS},
                                       DECODER_THREADS);
}

static void a_read_that_is_stuck_halfway_through_an_image_keeps_no_slot(void)
{
    stuck_reads_hold_up_no_other_image(
        (j2kcuda_decoder_options){.working_bytes = 96 << 10, .planning_bytes = 256 << 10}, 1);
}

static const struct quilt crowd_quilt = {
    .tile_size = 160, .tiles_across = 2, .log_block_size = 3, .period = 9};

struct crowd_member {
    j2kcuda_decoder *decoder;
    j2kcuda_request quilt;
    uint64_t random;
};

struct random_batch {
    struct job *jobs[MOST_JOBS];
    const char *fixtures[MOST_JOBS]; /* null for a region of the quilt */
    size_t count;
    j2kcuda_batch *batch;
};

static void submit_at_random(struct crowd_member *member, struct random_batch *batch)
{
    uint64_t *random = &member->random;
    batch->count = random_between(random, 1, MOST_JOBS);
    for (size_t i = 0; i < batch->count; i++) {
        const uint32_t choice = random_between(random, 0, 2 * COUNT_OF(names) - 1);
        j2kcuda_request request = member->quilt;
        request.region.x = request.region.y = random_between(random, 0, 160);
        request.region.width = request.region.height = random_between(random, 1, 160);
        batch->fixtures[i] = choice < COUNT_OF(names) ? names[choice] : NULL;
        batch->jobs[i] = job_create(batch->fixtures[i] ? fixture_request(batch->fixtures[i]) : request,
                                    random_between(random, 0, 1) ? TO_HOST : TO_DEVICE);
    }
    batch->batch = jobs_submit(member->decoder, batch->jobs, batch->count, NULL);
}

/* A discarded batch's destinations are freed at once, so that any later write to them is noticed. */
static void end_at_random(struct crowd_member *member, struct random_batch *batch)
{
    const bool is_discarded = random_between(&member->random, 0, 3) == 0;
    (void)batch_is_done(batch->batch);
    if (is_discarded)
        j2kcuda_batch_discard(batch->batch);
    else
        CHECK_EQUAL(jobs_finish(batch->batch, batch->jobs, batch->count), J2KCUDA_OK);
    for (size_t i = 0; !is_discarded && i < batch->count; i++)
        (void)(batch->fixtures[i] ? expect_fixture(batch->jobs[i], batch->fixtures[i])
                                  : expect_quilt(batch->jobs[i], &crowd_quilt));
    jobs_free(batch->jobs, batch->count);
}

static void *overlap_random_batches(void *argument)
{
    struct crowd_member *member = argument;
    struct random_batch batches[2];
    const uint32_t rounds = backend.fake ? ROUNDS : 10 * ROUNDS;
    submit_at_random(member, &batches[0]);
    for (uint32_t round = 1; round <= rounds; round++) {
        if (round < rounds)
            submit_at_random(member, &batches[round % 2]);
        end_at_random(member, &batches[(round - 1) % 2]);
    }
    return NULL;
}

/* Half of the threads share an opened image. The bounds leave room for only one of the larger pieces. */
static void a_crowd_shares_tight_bounds(uint64_t planning_bytes)
{
    const j2kcuda_decoder_options options = {
        .working_bytes = 96 << 10, .staging_bytes = 48 << 10, .planning_bytes = planning_bytes};
    j2kcuda_decoder *decoder = backend_decoder(options);
    struct gated_file file;
    const j2kcuda_request opened = open_quilt(&crowd_quilt, &file);
    struct crowd_member members[THREADS];
    pthread_t threads[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        members[i] =
            (struct crowd_member){decoder, i % 2 ? opened : planar_request(file.bytes), planning_bytes + i};
        threads[i] = start_thread(overlap_random_batches, &members[i]);
    }
    for (uint32_t i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    CHECK(stats.peak_working_bytes <= options.working_bytes);
    CHECK(stats.peak_staging_bytes <= options.staging_bytes);
    CHECK(stats.peak_planning_bytes <= THREADS * (planning_bytes + (32 << 10)));
    j2kcuda_decoder_release(decoder);
    j2kcuda_image_release(opened.image);
    bytes_free(&file.bytes);
}

static void run_cases(void)
{
    (void)alarm(DEADLOCK_SECONDS);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        (void)fixture_request(names[i]);
    if (backend.fake) {
        RUN_WITH(a_thread_that_is_stuck_in_the_driver_holds_up_no_other, "cuEventSynchronize", true);
        RUN_WITH(a_thread_that_is_stuck_in_the_driver_holds_up_no_other, "cuMemHostAlloc", false);
        RUN_WITH(a_thread_that_is_stuck_in_the_driver_holds_up_no_other, "cuLaunchKernel", false);
    }
    RUN(reads_that_are_stuck_on_all_its_threads_do_not_stop_the_decoder);
    RUN(a_read_that_is_stuck_halfway_through_an_image_keeps_no_slot);
    RUN_WITH(a_crowd_shares_tight_bounds, 4 << 20);
    RUN_WITH(a_crowd_shares_tight_bounds, 64 << 10); /* many images are put off, and decoded alone */
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
