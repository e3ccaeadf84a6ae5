/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Structs with the sizes that they had in the first release, and with sizes of no release. */
#include "htj2k/expect.h"
#include "support/host_memory.h"
#include "support/tap.h"
#include "support/version.h"

/* The first field that each has gained since tells where it ended. */
#define FIRST_OPTIONS offsetof(j2kcuda_decoder_options, planning_bytes)
#define FIRST_STATS offsetof(j2kcuda_decoder_stats, planning_bytes)
#define FIRST_REQUEST offsetof(j2kcuda_request, image)
#define FIRST_INFO offsetof(j2kcuda_info, profile)

static const char *const names[] = {"ht-tiny.j2c", "classic-tiny.j2c", "ht-420.j2c"};

static void put_sized(void *target, const void *whole, size_t size)
{
    memcpy(target, whole, size);
    memcpy(target, &size, sizeof size);
}

static void *first_part(const void *whole, size_t size)
{
    void *part = test_allocate(size);
    put_sized(part, whole, size);
    return part;
}

static void requests_lie_their_size_apart(size_t size)
{
    struct job *jobs[COUNT_OF(names)];
    uint8_t *array = test_allocate(COUNT_OF(names) * size);
    j2kcuda_batch *batch = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        jobs[i] = job_create(fixture_request(names[i]), i == 2 ? TO_DEVICE : TO_HOST);
        put_sized(array + i * size, &jobs[i]->request, size);
    }
    CHECK_EQUAL(j2kcuda_decoder_submit(backend.decoder, (void *)array, COUNT_OF(names), NULL, &batch, NULL),
                J2KCUDA_OK);
    CHECK_EQUAL(jobs_finish(batch, jobs, COUNT_OF(names)), J2KCUDA_OK);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_fixture(jobs[i], names[i]);
    jobs_free(jobs, COUNT_OF(names));
    test_free(array);
}

static void a_request_of_another_size_than_the_first_fails_alone(void)
{
    struct job *jobs[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        jobs[i] = job_create(fixture_request(names[i]), TO_HOST);
    jobs[1]->request.size = FIRST_REQUEST;
    (void)jobs_finish(jobs_submit(backend.decoder, jobs, COUNT_OF(jobs), NULL), jobs, COUNT_OF(jobs));
    expect_fixture(jobs[0], names[0]);
    expect_status(jobs[1], J2KCUDA_ERROR_INVALID_ARGUMENT);
    expect_fixture(jobs[2], names[2]);
    jobs_free(jobs, COUNT_OF(jobs));
}

static void the_first_options_get_the_defaults_of_later_fields(void)
{
    const j2kcuda_decoder_options whole = {
        .backend = J2KCUDA_BACKEND_CPU, .working_bytes = 1 << 20, .max_packets = 1, .planning_bytes = 1};
    j2kcuda_decoder_options *options = first_part(&whole, FIRST_OPTIONS);
    j2kcuda_decoder *decoder = NULL;
    CHECK_EQUAL(j2kcuda_decoder_create(options, &decoder, NULL), J2KCUDA_OK);
    test_free(options);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    CHECK_EQUAL(stats.working_bytes_limit, whole.working_bytes);
    CHECK_EQUAL(stats.planning_bytes_limit, backend_stats(backend.decoder).planning_bytes_limit);
    struct job *job = decode_with(decoder, fixture_request(names[0]), TO_HOST);
    expect_status(job, J2KCUDA_ERROR_LIMIT);
    job_free(job);
    j2kcuda_decoder_release(decoder);
}

/* `given` was filled with UNTOUCHED. It must agree with `whole` up to its size, and end there. */
static void expect_filled_up_to(const void *given, const void *whole, size_t size, size_t whole_size)
{
    const uint8_t *bytes = given;
    CHECK_EQUAL(*(const size_t *)given, size);
    CHECK(memcmp(bytes + sizeof size, (const uint8_t *)whole + sizeof size, size - sizeof size) == 0);
    for (size_t at = size; at < whole_size; at++)
        CHECK_EQUAL(bytes[at], UNTOUCHED);
}

static void the_first_statistics_are_filled_to_their_end(void)
{
    const j2kcuda_decoder_stats whole = backend_stats(backend.decoder);
    j2kcuda_decoder_stats stats;
    memset(&stats, UNTOUCHED, sizeof stats);
    stats.size = FIRST_STATS;
    CHECK_EQUAL(j2kcuda_decoder_inspect(backend.decoder, &stats, NULL), J2KCUDA_OK);
    expect_filled_up_to(&stats, &whole, FIRST_STATS, sizeof stats);
}

static void the_first_info_and_request_serve_for_probing_and_measuring(void)
{
    const struct picture *picture = &fixture_named(names[0])->picture;
    const j2kcuda_request whole = fixture_request(names[0]);
    j2kcuda_request *request = first_part(&whole, FIRST_REQUEST);
    j2kcuda_info info = {.size = FIRST_INFO, .profile = UNTOUCHED};
    j2kcuda_shape shape = {.size = sizeof shape};
    CHECK_EQUAL(j2kcuda_probe(whole.bytes, whole.length, &info, NULL, 0, NULL), J2KCUDA_OK);
    CHECK(info.size == FIRST_INFO && info.width == picture->width && info.profile == UNTOUCHED);
    CHECK_EQUAL(j2kcuda_request_measure(request, &shape, NULL, 0, NULL), J2KCUDA_OK);
    CHECK_EQUAL(shape.bytes, (size_t)picture->width * picture->height);
    test_free(request);
}

static size_t wrong_size(size_t first, size_t present, bool is_larger)
{
    return is_larger ? present + sizeof(uint64_t) : first - 1;
}

/* A later release's fields could not be honoured. */
static void sizes_of_no_known_release_are_refused(bool is_larger)
{
    const j2kcuda_status invalid = J2KCUDA_ERROR_INVALID_ARGUMENT;
    j2kcuda_request request = fixture_request(names[0]);
    j2kcuda_decoder_options options = {.size = wrong_size(FIRST_OPTIONS, sizeof options, is_larger)};
    j2kcuda_decoder_stats stats = {.size = wrong_size(FIRST_STATS, sizeof stats, is_larger)};
    j2kcuda_info info = {.size = wrong_size(FIRST_INFO, sizeof info, is_larger)};
    j2kcuda_shape shape = {.size = wrong_size(sizeof shape, sizeof shape, is_larger)};
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_batch *batch = NULL;
    CHECK_EQUAL(j2kcuda_decoder_create(&options, &decoder, NULL), invalid);
    CHECK_EQUAL(j2kcuda_decoder_inspect(backend.decoder, &stats, NULL), invalid);
    CHECK_EQUAL(j2kcuda_probe(request.bytes, request.length, &info, NULL, 0, NULL), invalid);
    CHECK_EQUAL(j2kcuda_request_measure(&request, &shape, NULL, 0, NULL), invalid);
    j2kcuda_shape_init(&shape);
    request.size = wrong_size(FIRST_REQUEST, sizeof request, is_larger);
    CHECK_EQUAL(j2kcuda_request_measure(&request, &shape, NULL, 0, NULL), invalid);
    CHECK_EQUAL(j2kcuda_decoder_submit(backend.decoder, &request, 1, NULL, &batch, NULL), invalid);
}

static void run_cases(void)
{
    RUN_WITH(requests_lie_their_size_apart, FIRST_REQUEST);
    RUN_WITH(requests_lie_their_size_apart, sizeof(j2kcuda_request));
    RUN(a_request_of_another_size_than_the_first_fails_alone);
    RUN(the_first_options_get_the_defaults_of_later_fields);
    RUN(the_first_statistics_are_filled_to_their_end);
    RUN(the_first_info_and_request_serve_for_probing_and_measuring);
    RUN_WITH(sizes_of_no_known_release_are_refused, false);
    RUN_WITH(sizes_of_no_known_release_are_refused, true);
}

int main(void)
{
    RUN_WITH(the_version_is_the_packages, j2kcuda_htj2k_version());
    on_each_backend(run_cases);
    return tap_finish();
}
