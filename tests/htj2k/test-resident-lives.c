/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* When a resident image's memory is given back: across batches, decoders, threads and forks. */
#include "htj2k/resident.h"
#include "support/tap.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    THREADS = 4
};

/* The second image can only go where the first was. */
static void an_image_may_be_released_while_its_batch_runs(void)
{
    j2kcuda_decoder *decoder = bounded_decoder(resident_size(file_of("ht-grey.j2c")));
    j2kcuda_image *image = load_fixture(decoder, "ht-grey.j2c");
    struct job *job = job_create(whole_request(image), TO_DEVICE);
    j2kcuda_batch *batch = jobs_submit(decoder, &job, 1, NULL);
    j2kcuda_image_release(image);
    CHECK(!backend.fake || backend.fake->books().unfinished > 0);
    image = load_fixture(decoder, "ht-rgb.j2c");
    (void)jobs_finish(batch, &job, 1);
    expect_fixture(job, "ht-grey.j2c");
    CHECK(decodes_as_resident(decoder, image, "ht-rgb.j2c"));
    job_free(job);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
}

static void a_batch_may_outlive_both_its_image_and_its_decoder(void)
{
    j2kcuda_decoder *decoder = bounded_decoder(0);
    j2kcuda_image *image = load_fixture(decoder, TILED);
    struct job *job = job_create(whole_request(image), TO_DEVICE);
    j2kcuda_batch *batch = jobs_submit(decoder, &job, 1, NULL);
    j2kcuda_decoder_release(decoder);
    j2kcuda_image_release(image);
    (void)jobs_finish(batch, &job, 1);
    expect_fixture(job, TILED);
    job_free(job);
}

static void an_image_outlives_its_decoders_and_does_not_grow(void)
{
    j2kcuda_image *image = open_fixture(TINY);
    uint64_t memory_bytes = 0;
    for (int i = 0; i < 4; i++) {
        j2kcuda_decoder *decoder = bounded_decoder(0);
        CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_OK);
        CHECK(backend_stats(decoder).resident_bytes > 0 && decodes_as_resident(decoder, image, TINY));
        j2kcuda_decoder_release(decoder);
        CHECK(i == 0 || image_stats(image).memory_bytes == memory_bytes);
        memory_bytes = image_stats(image).memory_bytes;
    }
    CHECK(!decodes_as_resident(backend.decoder, image, TINY));
    j2kcuda_image_release(image);
}

static void each_decoder_has_its_own_copy(void)
{
    j2kcuda_decoder *second = bounded_decoder(0);
    j2kcuda_decoder *third = backend.driver ? backend.cpu_decoder : backend.decoder;
    j2kcuda_decoder *first = bounded_decoder(0);
    j2kcuda_image *image = load_fixture(first, TILED);
    CHECK(make_resident(second, image, NULL) == J2KCUDA_OK &&
          make_resident(third, image, NULL) == J2KCUDA_OK);
    CHECK_EQUAL(backend_stats(second).resident_bytes, backend_stats(first).resident_bytes);
    CHECK(decodes_as_resident(first, image, TILED));
    j2kcuda_decoder_release(first);
    CHECK(decodes_as_resident(second, image, TILED) && decodes_as_resident(third, image, TILED));
    j2kcuda_image_release(image);
    expect_all_given_back(second);
    expect_all_given_back(third);
    j2kcuda_decoder_release(second);
}

struct tenant {
    pthread_t thread;
    j2kcuda_decoder *decoder;
    j2kcuda_image *shared; /* a reference of its own */
    uint64_t random;
};

static void *load_decode_and_release(void *data)
{
    struct tenant *tenant = data;
    for (int i = 0; i < (backend.fake ? 10 : 100); i++) {
        const char *name = any_name(&tenant->random);
        j2kcuda_image *own = load_fixture(tenant->decoder, name);
        struct job *jobs[] = {job_create(whole_request(own), TO_HOST),
                              job_create(whole_request(tenant->shared), TO_HOST)};
        j2kcuda_batch *batch = jobs_submit(tenant->decoder, jobs, COUNT_OF(jobs), NULL);
        j2kcuda_image_release(own);
        CHECK_EQUAL(make_resident(tenant->decoder, tenant->shared, NULL), J2KCUDA_OK);
        (void)jobs_finish(batch, jobs, COUNT_OF(jobs));
        expect_fixture(jobs[0], name);
        expect_fixture(jobs[1], TINY);
        jobs_free(jobs, COUNT_OF(jobs));
    }
    j2kcuda_image_release(tenant->shared);
    return NULL;
}

static void start_tenant(struct tenant *tenant, void *(*body)(void *))
{
    if (pthread_create(&tenant->thread, NULL, body, tenant) != 0)
        tap_bail_out("no thread");
}

static void threads_load_decode_and_release_at_once(void)
{
    struct tenant tenants[THREADS];
    j2kcuda_decoder *other = bounded_decoder(0);
    j2kcuda_image *shared = open_fixture(TINY);
    read_assorted_fixtures();
    for (size_t i = 0; i < THREADS; i++) {
        tenants[i] = (struct tenant){
            .decoder = i ? backend.decoder : other, .shared = j2kcuda_image_retain(shared), .random = i};
        start_tenant(&tenants[i], load_decode_and_release);
    }
    j2kcuda_image_release(shared);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(tenants[i].thread, NULL);
    expect_all_given_back(backend.decoder);
    expect_all_given_back(other);
    j2kcuda_decoder_release(other);
}

static void *replace_own_image(void *data)
{
    struct tenant *tenant = data;
    for (int i = 0; i < (backend.fake ? 30 : 300) && !tap_failures(); i++) {
        j2kcuda_image *image = load_fixture(tenant->decoder, "ht-one-block.j2c");
        struct job *job = job_create(whole_request(image), TO_HOST);
        j2kcuda_batch *batch = jobs_submit(tenant->decoder, &job, 1, NULL);
        j2kcuda_image_release(image);
        j2kcuda_image_release(load_fixture(tenant->decoder, "ht-one-block.j2c"));
        (void)jobs_finish(batch, &job, 1);
        expect_fixture(job, "ht-one-block.j2c");
        job_free(job);
    }
    return NULL;
}

/* There is room for an image a thread, though another thread may be the one that is waiting to free it. */
static void threads_that_stay_within_the_bound_are_never_refused(void)
{
    struct tenant tenants[THREADS];
    j2kcuda_decoder *decoder = bounded_decoder(THREADS * resident_size(file_of("ht-one-block.j2c")));
    for (size_t i = 0; i < THREADS; i++) {
        tenants[i] = (struct tenant){.decoder = decoder};
        start_tenant(&tenants[i], replace_own_image);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(tenants[i].thread, NULL);
    j2kcuda_decoder_release(decoder);
}

static void *reclaim(void *data)
{
    CHECK_EQUAL(j2kcuda_decoder_make_resident(((struct tenant *)data)->decoder, NULL, 0, NULL, NULL),
                J2KCUDA_OK);
    return NULL;
}

static void *load_one(void *data)
{
    j2kcuda_image_release(load_fixture(((struct tenant *)data)->decoder, TINY));
    return NULL;
}

/* Nothing shows that the second thread is waiting, so it is given as long as some other work takes. */
static void a_load_waits_for_room_that_another_thread_is_freeing(void)
{
    j2kcuda_decoder *decoder = bounded_decoder(resident_size(file_of(TINY)));
    struct tenant tenants[] = {{.decoder = decoder}, {.decoder = decoder}};
    j2kcuda_image *image = load_fixture(decoder, TINY);
    struct job *job = job_create(whole_request(image), TO_HOST);
    j2kcuda_batch *batch = jobs_submit(decoder, &job, 1, NULL);
    j2kcuda_image_release(image);
    backend.fake->block("cuEventSynchronize");
    start_tenant(&tenants[0], reclaim);
    CHECK(backend.fake->wait_until_blocked());
    start_tenant(&tenants[1], load_one);
    for (int i = 0; i < 100; i++)
        job_free(decode_on_cpu(fixture_request(TILED)));
    backend.fake->unblock();
    for (size_t i = 0; i < COUNT_OF(tenants); i++)
        pthread_join(tenants[i].thread, NULL);
    (void)jobs_finish(batch, &job, 1);
    expect_fixture(job, TINY);
    job_free(job);
    j2kcuda_decoder_release(decoder);
}

static void use_after_fork(const void *data)
{
    j2kcuda_image *image = *(j2kcuda_image *const *)data;
    const j2kcuda_decoder_options options = {
        .size = sizeof options, .backend = J2KCUDA_BACKEND_CPU, .threads = 1};
    j2kcuda_decoder *own = NULL;
    CHECK_EQUAL(make_resident(backend.decoder, image, NULL), J2KCUDA_ERROR_UNAVAILABLE);
    if (CHECK_EQUAL(j2kcuda_decoder_create(&options, &own, NULL), J2KCUDA_OK)) {
        CHECK_EQUAL(make_resident(own, image, NULL), J2KCUDA_OK);
        CHECK(decodes_as_resident(own, image, TILED));
    }
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(own);
    _exit(EXIT_SUCCESS); /* the parent's threads hold memory that would look leaked here */
}

static void a_forked_child_may_use_and_release_the_image(void)
{
    j2kcuda_image *image = load_fixture(backend.decoder, TILED);
    tap_in_child(use_after_fork, (const void *)&image);
    CHECK(decodes_as_resident(backend.decoder, image, TILED));
    j2kcuda_image_release(image);
}

static void run_cases(void)
{
    RUN(an_image_may_be_released_while_its_batch_runs);
    RUN(a_batch_may_outlive_both_its_image_and_its_decoder);
    RUN(an_image_outlives_its_decoders_and_does_not_grow);
    RUN(each_decoder_has_its_own_copy);
    RUN(threads_load_decode_and_release_at_once);
    RUN(threads_that_stay_within_the_bound_are_never_refused);
    if (backend.fake)
        RUN(a_load_waits_for_room_that_another_thread_is_freeing);
    RUN(a_forked_child_may_use_and_release_the_image);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
