/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codeblocks/validate.h"

#include "codeblocks/handles.h"
#include "codeblocks/job.h"
#include "codeblocks/overlap.h"
#include "support/basics.h"
#include "work/block_jobs.h"

#include <inttypes.h>

#define KNOWN_FLAGS ((uint32_t)(J2KCUDA_CLEANUP_CAUSAL | J2KCUDA_CLEANUP_FRACTION))
#define MAX_JOBS ((uint64_t)INT32_MAX) /* leaves the kernels' 32-bit indices room to round up */

j2kcuda_status j2kcuda_codeblocks_check_context(const j2kcuda_context *context, const j2kcuda_context *other,
                                                j2kcuda_error *error)
{
    TRY(j2kcuda_context_check(other, error));
    if (j2kcuda_context_handle(context) != j2kcuda_context_handle(other))
        return FAIL(error, INVALID_ARGUMENT, "the objects belong to different CUDA contexts");
    return J2KCUDA_OK;
}

static bool is_zero(const void *memory, size_t size)
{
    const unsigned char *bytes = memory;
    unsigned any = 0;
    for (size_t i = 0; i < size; i++)
        any |= bytes[i];
    return any == 0;
}

static j2kcuda_status check_bytes(const j2kcuda_cleanup_job *job, const j2kcuda_buffer *payload,
                                  j2kcuda_error *error)
{
    if (job->length != (uint64_t)job->cleanup_length + job->refinement_length)
        return FAIL(error, INVALID_ARGUMENT, "its length is not that of its two segments");
    if (job->payload_offset > UINT32_MAX || job->length > INT32_MAX)
        return FAIL(error, TOO_LARGE, "its bytes must start below 2^32 and number fewer than 2^31");
    return j2kcuda_buffer_check_range(payload, (size_t)job->payload_offset, job->length, error);
}

static j2kcuda_status check_coding(const j2kcuda_cleanup_job *job, j2kcuda_error *error)
{
    if (job->flags & ~KNOWN_FLAGS)
        return FAIL(error, INVALID_ARGUMENT, "it has a flag that this release does not know");
    if (job->passes < 1 || job->passes > 3)
        return FAIL(error, INVALID_ARGUMENT, "it has %u passes, not 1 to 3", job->passes);
    if ((job->passes > 1) != (job->refinement_length > 0))
        return FAIL(error, INVALID_ARGUMENT, "it has refinement passes or their bytes, but not both");
    if (!planes_fit(job_planes(job), job->flags & J2KCUDA_CLEANUP_FRACTION))
        return FAIL(error, UNSUPPORTED, "its %" PRId32 " bit planes need wider coefficients than 32 bits",
                    job_planes(job));
    if (!ht_passes_fit(job_cleanup_plane(job), job->passes))
        return FAIL(error, INVALID_ARGUMENT, "it has a pass below its last bit plane");
    return J2KCUDA_OK;
}

static j2kcuda_status check_shape(const j2kcuda_cleanup_job *job, j2kcuda_error *error)
{
    if (job->width > MAX_BLOCK_SIDE || job->height > MAX_BLOCK_SIDE || job_area(job) > MAX_BLOCK_SAMPLES)
        return FAIL(error, INVALID_ARGUMENT, "no code-block is %ux%u", job->width, job->height);
    if (job->width > job->stride || job->output_offset % job->stride + job->width > job->stride)
        return FAIL(error, INVALID_ARGUMENT, "it crosses the end of a row of %" PRIu32 " words", job->stride);
    return J2KCUDA_OK;
}

static j2kcuda_status check_inside(uint64_t offset, uint64_t span, size_t words, j2kcuda_error *error)
{
    const uint64_t needed = size_multiply(size_add(offset, span), sizeof(int32_t));
    if (needed == UINT64_MAX)
        return FAIL(error, TOO_LARGE, "its output offset overflows");
    if (offset + span <= words)
        return J2KCUDA_OK;
    const j2kcuda_status status = FAIL(
        error, OUTPUT_TOO_SMALL, "it needs a target of %" PRIu64 " words, not %zu", offset + span, words);
    if (error) {
        error->requested = needed;
        error->available = words * sizeof(int32_t);
    }
    return status;
}

static j2kcuda_status check_job(const j2kcuda_cleanup_job *job, const j2kcuda_buffer *payload, size_t words,
                                j2kcuda_error *error)
{
    if (!is_zero(job->reserved, sizeof job->reserved))
        return FAIL(error, INVALID_ARGUMENT, "its reserved words are not zero");
    if (job_area(job) == 0)
        return check_inside(job->output_offset, 0, words, error);
    TRY(check_bytes(job, payload, error));
    TRY(check_coding(job, error));
    TRY(check_shape(job, error));
    return check_inside(job->output_offset, job_span(job), words, error);
}

static j2kcuda_status check_buffer(const j2kcuda_cleanup_target *target, const j2kcuda_context *context,
                                   j2kcuda_error *error)
{
    if (target->words > SIZE_MAX / sizeof(int32_t))
        return FAIL(error, TOO_LARGE, "the size of %zu words overflows", target->words);
    if (!target->coefficients)
        return J2KCUDA_OK;
    TRY(j2kcuda_codeblocks_check_context(context, j2kcuda_buffer_context(target->coefficients), error));
    if (j2kcuda_buffer_address(target->coefficients) % sizeof(int32_t) != 0)
        return FAIL(error, INVALID_ARGUMENT, "its buffer is not aligned to 4 bytes");
    return j2kcuda_buffer_check_range(target->coefficients, 0, target->words * sizeof(int32_t), error);
}

static j2kcuda_status check_target(const j2kcuda_cleanup_request *request,
                                   const j2kcuda_cleanup_target *target, const j2kcuda_phase *phase,
                                   j2kcuda_error *error)
{
    if (!is_zero(target->reserved, sizeof target->reserved))
        return FAIL(error, INVALID_ARGUMENT, "its reserved words are not zero");
    if (!target->jobs && target->job_count > 0)
        return FAIL(error, INVALID_ARGUMENT, "its jobs are NULL");
    TRY(check_buffer(target, j2kcuda_stream_context(request->stream), error));
    for (size_t i = 0; i < target->job_count; i++) {
        const j2kcuda_status status = check_job(&target->jobs[i], request->payload, target->words, error);
        if (status != J2KCUDA_OK) {
            j2kcuda_error_prefix(error, "job %zu: ", i);
            return status;
        }
    }
    return j2kcuda_codeblocks_check_jobs_apart(target, *phase, error);
}

static j2kcuda_status check_contexts(const j2kcuda_cleanup_request *request, j2kcuda_error *error)
{
    const j2kcuda_context *context = j2kcuda_stream_context(request->stream);
    TRY(j2kcuda_context_check(context, error));
    TRY(j2kcuda_codeblocks_check_context(context, j2kcuda_stream_context(request->tables->stream), error));
    TRY(j2kcuda_codeblocks_check_context(context, j2kcuda_pool_context(request->pool), error));
    TRY(j2kcuda_codeblocks_check_context(context, j2kcuda_buffer_context(request->payload), error));
    if (!request->group)
        return J2KCUDA_OK;
    return j2kcuda_codeblocks_check_context(context, j2kcuda_buffer_context(request->group->statuses), error);
}

static j2kcuda_status count_jobs(const j2kcuda_cleanup_request *request, size_t *job_count,
                                 j2kcuda_error *error)
{
    uint64_t count = 0;
    for (size_t i = 0; i < request->target_count; i++)
        count = size_add(count, request->targets[i].job_count);
    if (count > MAX_JOBS)
        return FAIL(error, TOO_LARGE, "a batch must have fewer than 2^31 jobs");
    *job_count = (size_t)count;
    return J2KCUDA_OK;
}

static j2kcuda_status check_span(const j2kcuda_cleanup_group *group, size_t first, size_t count,
                                 j2kcuda_error *error)
{
    if (first < group->slots_passed || first > group->slots || count > group->slots - first)
        return FAIL(error, INVALID_ARGUMENT,
                    "%zu statuses from slot %zu do not fit the group, whose free slots run from %zu to %zu",
                    count, first, group->slots_passed, group->slots);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_codeblocks_validate(const j2kcuda_cleanup_request *request, size_t *job_count,
                                           j2kcuda_error *error)
{
    TRY(check_contexts(request, error));
    TRY(count_jobs(request, job_count, error));
    if (request->group)
        TRY(check_span(request->group, request->first_status, *job_count, error));

    j2kcuda_phase phase;
    TRY(j2kcuda_phase_begin(j2kcuda_stream_context(request->stream), "code-block checks", request->live_bytes,
                            &phase, error));
    for (size_t i = 0; i < request->target_count; i++) {
        const j2kcuda_status status = check_target(request, &request->targets[i], &phase, error);
        if (status != J2KCUDA_OK) {
            j2kcuda_error_prefix(error, "target %zu: ", i);
            return status;
        }
    }
    return j2kcuda_codeblocks_check_buffers_apart(request, phase, error);
}
