/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A request with a destination of its own, in which any write outside the samples is noticed. */
#ifndef J2KCUDA_TESTS_JOB_H
#define J2KCUDA_TESTS_JOB_H

#include "fixtures/bytes.h"
#include "htj2k/backend.h"

/* What a destination holds before the decoder writes to it. */
enum {
    UNTOUCHED = 0xC9
};

/* On the CPU backend all mean ordinary host memory. */
enum place {
    TO_HOST,
    TO_DEVICE,
    TO_PINNED
};

struct job {
    j2kcuda_request request;
    j2kcuda_shape shape; /* of no channels if the request cannot be measured */
    j2kcuda_channel *channels;
    j2kcuda_status status;
    j2kcuda_error error;
    uint8_t *pixels; /* up to date after job_collect() */
    size_t size;

    size_t *channel_offsets;
    uint8_t *host_block;
    uint64_t device_block;
    bool is_pinned;
};

/* Asks for all of a file, a plane for each component, at native depth. */
j2kcuda_request planar_request(struct bytes file);

/* The same for a fixture, which stays loaded. The first request for each must not race with another. */
j2kcuda_request fixture_request(const char *name);

/* A request that needs more than `most` bytes gets a destination too small for it. */
struct job *job_create_within(j2kcuda_request request, enum place place, size_t most);
struct job *job_create(j2kcuda_request request, enum place place);
void job_free(struct job *job);
void jobs_free(struct job *const *jobs, size_t count);

/* `where` goes after "byte 5" in the message. */
void check_untouched(const uint8_t *bytes, size_t size, const char *where);

/* Fetches the pixels, and checks that only samples were written. */
void job_collect(struct job *job);
double job_sample(const struct job *job, uint32_t channel, uint32_t x, uint32_t y);

/* Null, with a failed check, if the batch is refused. */
j2kcuda_batch *jobs_submit(j2kcuda_decoder *decoder, struct job *const *jobs, size_t count, void *stream);

bool batch_is_done(j2kcuda_batch *batch);

/* Fills in each job's result and collects it. */
j2kcuda_status jobs_finish(j2kcuda_batch *batch, struct job *const *jobs, size_t count);

/* Submits and finishes. */
j2kcuda_status jobs_run_with(j2kcuda_decoder *decoder, struct job *const *jobs, size_t count);

/*
 * Decodes as one batch with the backend's decoder, and checks that the CPU gives the same statuses and bytes.
 */
j2kcuda_status jobs_run(struct job *const *jobs, size_t count);

/* One image, compared likewise. */
struct job *decode_to(j2kcuda_request request, enum place place);
struct job *decode(j2kcuda_request request);

/* One image with another decoder, and no comparison. */
struct job *decode_with(j2kcuda_decoder *decoder, j2kcuda_request request, enum place place);

static inline bool has_pixels(const struct job *job)
{
    return job->status == J2KCUDA_OK || job->status == J2KCUDA_PARTIAL;
}

#endif
