/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "compare.h"

#include <inttypes.h>
#include <stdlib.h>

#define JOB_BYTES (offsetof(struct block_job, passes) + 1U) /* without the padding */

/* The GPU's bytes for an address in the CPU's piece. Any other address is of pinned memory, and its own. */
static const uint8_t *from_gpu(const struct specimen *specimen, uint64_t address)
{
    const uint64_t offset = address - specimen->cpu.address;
    return offset < specimen->cpu.at.working_bytes ? specimen->gpu.host + offset : AT(const uint8_t, address);
}

static uint64_t sample_at(const uint8_t *bytes, uint32_t sample_bytes)
{
    uint64_t sample = 0;
    memcpy(&sample, bytes, sample_bytes);
    return sample;
}

/* Other channels may lie between the samples. They seldom differ, so a whole row is tried first. */
static j2kcuda_status compare_samples(const struct specimen *specimen, const struct sink *sink,
                                      uint32_t width, uint32_t height, const char *kind, uint32_t job,
                                      j2kcuda_error *error)
{
    const size_t row_bytes = (size_t)(width - 1U) * sink->pixel_pitch + sink->sample_bytes;
    for (uint32_t y = 0; y < height && width > 0 && sink->pixel_pitch > 0; y++) {
        const uint8_t *expected = AT(const uint8_t, sink->address + y * sink->row_pitch);
        const uint8_t *actual = from_gpu(specimen, (uintptr_t)expected);
        if (memcmp(actual, expected, row_bytes) == 0)
            continue;
        for (size_t x = 0; x < width; x++) {
            const uint64_t gpu = sample_at(actual + x * sink->pixel_pitch, sink->sample_bytes);
            const uint64_t cpu = sample_at(expected + x * sink->pixel_pitch, sink->sample_bytes);
            if (gpu != cpu)
                return FAIL(error, CORRUPT, "%s %u of %ux%u has 0x%" PRIX64 " at (%zu, %u), not 0x%" PRIX64,
                            kind, job, width, height, gpu, x, y, cpu);
        }
    }
    return J2KCUDA_OK;
}

j2kcuda_status compare_transfers(const struct specimen *specimen, uint32_t part, j2kcuda_error *error)
{
    const struct transfer_job *jobs = SECTION(&specimen->cpu, struct transfer_job, transfers[part]);
    for (uint32_t i = 0; i < specimen->cpu.size.transfers[part].jobs; i++) {
        const uint8_t *expected = AT(const uint8_t, jobs[i].from);
        const uint8_t *actual = from_gpu(specimen, jobs[i].to);
        for (uint64_t at = 0; at < jobs[i].bytes; at++)
            if (actual[at] != expected[at])
                return FAIL(error, CORRUPT, "transfer %u has 0x%X in byte %" PRIu64 ", not 0x%X", i,
                            actual[at], at, expected[at]);
    }
    return J2KCUDA_OK;
}

static j2kcuda_status compare_status(const struct specimen *specimen, uint32_t block, j2kcuda_error *error)
{
    const struct block_status gpu = SECTION(&specimen->gpu, struct block_status, statuses)[block];
    const struct block_status cpu = SECTION(&specimen->cpu, struct block_status, statuses)[block];
    if (gpu.code != cpu.code || gpu.detail != cpu.detail)
        return FAIL(error, CORRUPT, "block %u has status 0x%X with faults 0x%X, not 0x%X with 0x%X", block,
                    gpu.code, gpu.detail, cpu.code, cpu.detail);
    return J2KCUDA_OK;
}

static struct block_job job_for_gpu(const struct specimen *specimen, uint32_t block)
{
    const uint64_t shift = specimen->gpu.address - specimen->cpu.address;
    struct block_job job = SECTION(&specimen->cpu, struct block_job, blocks)[block];
    job.output += shift;
    job.data += shift;
    job.segment_lengths += job.segment_lengths ? shift : 0U;
    return job;
}

/* The order within a class is free: each block's job must be there once, and the classes must rise. */
static j2kcuda_status compare_sorted_jobs(const struct specimen *specimen, bool *is_seen,
                                          j2kcuda_error *error)
{
    const struct block_job *jobs = SECTION(&specimen->gpu, struct block_job, blocks);
    const uint64_t count = specimen->gpu.size.blocks.jobs;
    for (uint32_t place = 0; place < count; place++) {
        const uint32_t block = jobs[place].status;
        if (block >= count || is_seen[block])
            return FAIL(error, CORRUPT, "job %u is for block 0x%X, which is unknown or has one", place,
                        block);
        is_seen[block] = true;
        const struct block_job expected = job_for_gpu(specimen, block);
        if (memcmp(&jobs[place], &expected, JOB_BYTES) != 0)
            return FAIL(error, CORRUPT, "job %u does not describe block %u", place, block);
        if (place > 0 && jobs[place].block_class < jobs[place - 1U].block_class)
            return FAIL(error, CORRUPT, "job %u is out of order", place);
        TRY(compare_status(specimen, block, error));
    }
    return J2KCUDA_OK;
}

j2kcuda_status compare_jobs(const struct specimen *specimen, uint32_t part, j2kcuda_error *error)
{
    bool *is_seen = calloc((size_t)specimen->gpu.size.blocks.jobs, sizeof *is_seen);
    const j2kcuda_status status =
        is_seen ? compare_sorted_jobs(specimen, is_seen, error) : OUT_OF_MEMORY(error);
    (void)part;
    free(is_seen);
    return status;
}

j2kcuda_status compare_blocks(const struct specimen *specimen, uint32_t part, j2kcuda_error *error)
{
    for (uint32_t block = 0; block < specimen->cpu.size.blocks.jobs; block++) {
        const struct block_job *job = &SECTION(&specimen->cpu, struct block_job, blocks)[block];
        if (last_kernel_of(job) != part)
            continue;
        const uint32_t bytes = coefficient_bytes(job->format);
        const struct sink sink = {.address = job->output,
                                  .row_pitch = (uint64_t)job->stride * bytes,
                                  .pixel_pitch = bytes,
                                  .sample_bytes = (uint8_t)bytes};
        TRY(compare_samples(specimen, &sink, job->width, job->height, "block", block, error));
        TRY(compare_status(specimen, block, error));
    }
    return J2KCUDA_OK;
}

j2kcuda_status compare_wavelets(const struct specimen *specimen, uint32_t part, j2kcuda_error *error)
{
    for (uint32_t i = 0; i < specimen->cpu.size.wavelets; i++) {
        const struct wavelet_job *job = &SECTION(&specimen->cpu, struct wavelet_job, wavelets)[i];
        if (job->stage == part)
            TRY(compare_samples(specimen, &job->sink, (uint32_t)(job->x.end - job->x.start),
                                (uint32_t)(job->y.end - job->y.start), "wavelet job", i, error));
    }
    return J2KCUDA_OK;
}

j2kcuda_status compare_generals(const struct specimen *specimen, uint32_t part, j2kcuda_error *error)
{
    for (uint32_t i = 0; i < specimen->cpu.size.generals; i++) {
        const struct general_job *job = &SECTION(&specimen->cpu, struct general_job, generals)[i];
        if (job->depth == part)
            TRY(compare_samples(specimen, &job->sink, (uint32_t)(job->x.end - job->x.start),
                                (uint32_t)(job->y.end - job->y.start), "general job", i, error));
    }
    return J2KCUDA_OK;
}

j2kcuda_status compare_composes(const struct specimen *specimen, uint32_t part, j2kcuda_error *error)
{
    (void)part;
    for (uint32_t i = 0; i < specimen->cpu.size.composes; i++) {
        const struct compose_job *job = &SECTION(&specimen->cpu, struct compose_job, composes)[i];
        TRY(compare_samples(specimen, &job->sink, job->width, job->height, "compose job", i, error));
    }
    return J2KCUDA_OK;
}
