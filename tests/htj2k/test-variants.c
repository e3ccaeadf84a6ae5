/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The same picture, written in the other ways that the format allows or that real files show. */
#include "htj2k/lengths.h"
#include "htj2k/opened.h"
#include "htj2k/variants.h"
#include "support/tap.h"

/* The edit leaves TLM and PLT true or makes them stale, as a careless tool would. */
static void try_opened_variant(const char *name, void (*edit)(struct bytes *))
{
    struct bytes stream = fixture_load(name);
    renew_length_markers(&stream, (struct spread){0});
    edit(&stream);
    expect_opened_fixture(stream, name);
    bytes_free(&stream);
}

static void try_variant(const char *name, const char *description, void (*edit)(struct bytes *))
{
    tap_begin("%s: %s", name, description);
    struct bytes stream = fixture_load(name);
    remove_segment(&stream, TLM);
    edit(&stream);
    j2kcuda_request request = planar_request(stream);
    struct job *job = decode(request);
    expect_fixture(job, name);
    request.flags = J2KCUDA_ACCEPT_PARTIAL;
    struct job *lenient = decode(request);
    expect_status(lenient, J2KCUDA_OK);
    jobs_free((struct job *[]){job, lenient}, 2);
    expect_opened_fixture(stream, name);
    if (!backend.driver)
        try_opened_variant(name, edit);
    bytes_free(&stream);
    tap_end();
}

static struct job *decode_with_steps(struct bytes steps)
{
    struct bytes stream = fixture_load("ht-lossy-grey.j2c");
    remove_segment(&stream, QCD);
    add_to_main_header(&stream, QCD, steps.data, steps.size);
    struct job *job = decode(planar_request(stream));
    bytes_free(&stream);
    bytes_free(&steps);
    return job;
}

static void derived_steps_equal_the_table_that_the_standard_derives(void)
{
    enum {
        LEVELS = 4,
        EXPONENT = 16,
        MANTISSA = 700,
        ONE_GUARD_BIT = 1 << 5
    };
    struct bytes derived = bytes_copy(&(uint8_t){ONE_GUARD_BIT | 1}, 1);
    struct bytes listed = bytes_copy(&(uint8_t){ONE_GUARD_BIT | 2}, 1);
    bytes_append_number(&derived, 2, EXPONENT << 11 | MANTISSA);
    for (uint32_t band = 0; band <= 3 * LEVELS; band++)
        bytes_append_number(&listed, 2, (EXPONENT - (band ? (band - 1) / 3 : 0)) << 11 | MANTISSA);
    struct job *jobs[] = {decode_with_steps(derived), decode_with_steps(listed)};
    expect_same_bytes(jobs[0], jobs[1]);
    jobs_free(jobs, COUNT_OF(jobs));
}

/* A shift that no packet header knows of puts every coefficient in the region of interest. */
static void a_region_of_interest_keeps_the_midpoint_up_to_the_last_bit_plane(void)
{
    struct job *plain = decode(fixture_request("ht-lossy-grey.j2c"));
    expect_fixture(plain, "ht-lossy-grey.j2c");
    bool is_refused = false;
    uint8_t shift = 12;
    for (; !is_refused && !tap_failures(); shift++) {
        struct bytes stream = fixture_load("ht-lossy-grey.j2c");
        add_to_main_header(&stream, RGN, (uint8_t[]){0, 0, shift}, 3);
        struct job *job = decode(planar_request(stream));
        is_refused = job->status == J2KCUDA_ERROR_UNSUPPORTED;
        if (!is_refused)
            expect_same_bytes(job, plain);
        job_free(job);
        bytes_free(&stream);
    }
    CHECK(shift > 16);
    job_free(plain);
}

static void run_cases(void)
{
    try_variants(try_variant);
    if (!backend.driver) /* these differ only in where the packets are */
        try_faults_of_writers(try_variant);
    RUN(a_region_of_interest_keeps_the_midpoint_up_to_the_last_bit_plane);
    RUN(derived_steps_equal_the_table_that_the_standard_derives);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
