/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "specimen.h"

#include "api/decoder.h"
#include "backend/cpu/stages.h"
#include "work/staging.h"

#include <stdlib.h>

#define JUNK 0xA5
#define ALIGNMENT 256U

/* Stands in for the GPU backend's calls, and keeps the first piece in place of starting it. */
struct trap {
    struct backend_calls calls;
    const struct trial *trial;
    struct specimen *specimen;
    bool has_caught;
};

static void stage_copy(struct piece *copy, const struct piece *piece, uint8_t *host, uint64_t address)
{
    *copy = *piece;
    copy->host = host;
    copy->address = address;
    j2kcuda_stage_records(copy, 0, 1);
    j2kcuda_stage_payload(copy, 0, copy->size.payload_bytes);
    copy->plans = NULL;
    copy->plan_count = 0;
}

/* The CPU's units are larger than the GPU's, so their list fits in the same place. */
static struct unit_grid cut_for_cpu(struct piece *piece, struct plan *tally, uint32_t stage, uint32_t job,
                                    uint32_t width, uint32_t height)
{
    const struct unit_shape shape = {.columns = CPU_UNIT_COLUMNS, .rows = CPU_UNIT_ROWS};
    struct unit_grid units = j2kcuda_cut_units(&shape, 0, width, height);
    plan_take_units(tally, stage, &units);
    for (uint32_t i = 0; i < units.count; i++)
        SECTION(piece, uint32_t, units)[piece->stage_starts[stage] + units.first + i] = job;
    piece->size.stage_units[stage] = units.first + units.count;
    return units;
}

static void adapt_to_cpu(struct piece *piece)
{
    struct plan tally = {0};
    for (uint32_t i = 0; i < piece->size.wavelets; i++) {
        struct wavelet_job *job = &SECTION(piece, struct wavelet_job, wavelets)[i];
        if (job->units.count > 0)
            job->units =
                cut_for_cpu(piece, &tally, job->stage, i, (uint32_t)(job->x.end - (job->x.start & ~1)),
                            (uint32_t)(job->y.end - (job->y.start & ~1)));
    }
    for (uint32_t i = 0; i < piece->size.composes; i++) {
        struct compose_job *job = &SECTION(piece, struct compose_job, composes)[i];
        job->units = cut_for_cpu(piece, &tally, STAGE_COMPOSE, i, job->width, job->height);
    }
    const struct transfer_job *fetches = SECTION(piece, struct transfer_job, transfers[TRANSFER_FETCH]);
    for (uint64_t i = 0; i < piece->size.transfers[TRANSFER_FETCH].jobs; i++)
        memcpy(AT(uint8_t, fetches[i].to), AT(const uint8_t, fetches[i].from), (size_t)fetches[i].bytes);
}

static double count_images(const struct piece *piece, const j2kcuda_request *requests)
{
    double images = 0;
    for (const struct plan *plan = piece->plans; plan < piece->plans + piece->plan_count; plan++)
        for (uint32_t i = 0; i < plan->copy_count; i++)
            images += (double)(plan->copies[i].row_bytes * plan->copies[i].rows) /
                      (double)requests[plan->tag.image].capacity;
    return images;
}

static j2kcuda_status catch_piece(struct backend *backend, uint32_t slot, const struct piece *piece,
                                  struct stream_link *link, j2kcuda_error *error)
{
    struct trap *trap = (struct trap *)backend->calls;
    struct specimen *specimen = trap->specimen;
    const size_t bytes = (size_t)size_align(piece->at.working_bytes, ALIGNMENT);
    (void)slot, (void)link;
    TRY(j2kcuda_buffer_create(backend->context, bytes, &specimen->memory, error));
    TRY(j2kcuda_pinned_checkout(backend->context, bytes, &specimen->staging, error));
    uint8_t *host = aligned_alloc(ALIGNMENT, bytes);
    if (!host)
        return OUT_OF_MEMORY(error);
    stage_copy(&specimen->cpu, piece, memset(host, JUNK, bytes), (uintptr_t)host);
    stage_copy(&specimen->gpu, piece, j2kcuda_pinned_data(specimen->staging),
               j2kcuda_buffer_address(specimen->memory));
    specimen->images = count_images(piece, trap->trial->requests);
    trap->has_caught = true;
    return FAIL(error, UNAVAILABLE, "the batch is stopped at its first piece");
}

/* The decoder is made without its self-check, which would refuse a wrong kernel and not name it. */
static j2kcuda_status decode_trial(const struct trial *trial, struct trap *trap, j2kcuda_error *error)
{
    const j2kcuda_decoder_options options = {.size = sizeof options,
                                             .backend = trap ? J2KCUDA_BACKEND_CUDA : J2KCUDA_BACKEND_CPU,
                                             .context = trap ? trial->setup.context : NULL};
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_batch *batch = NULL;
    TRY(j2kcuda_decoder_make(&options, &decoder, error));
    if (trap) {
        trap->calls = *decoder->pipeline.backend->calls;
        trap->calls.send = NULL;
        trap->calls.start = catch_piece;
        decoder->pipeline.backend->calls = &trap->calls;
    }
    const size_t count = trap ? trial->count : (size_t)min_u64(trial->count, trial->workload->count);
    j2kcuda_status status = j2kcuda_decoder_submit(decoder, trial->requests, count, NULL, &batch, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_batch_finish(batch, NULL, NULL, error);
    j2kcuda_decoder_release(decoder);
    return status;
}

j2kcuda_status specimen_take(struct specimen *specimen, const struct trial *trial, j2kcuda_error *error)
{
    *specimen = (struct specimen){.stream = trial->streams[0]};
    /* First each file on the CPU, to refuse damage: a malformed block's coefficients are not defined. */
    TRY(decode_trial(trial, NULL, error));
    memset(trial->host, JUNK, trial->pixel_bytes);

    struct trap trap = {.trial = trial, .specimen = specimen};
    const j2kcuda_status status = decode_trial(trial, &trap, error);
    if (!trap.has_caught)
        return status == J2KCUDA_OK ? FAIL(error, INVALID_ARGUMENT, "there is nothing to decode") : status;
    adapt_to_cpu(&specimen->cpu);

    j2kcuda_submission *submission = NULL;
    TRY(j2kcuda_submission_begin(specimen->stream, &submission, error));
    const size_t bytes = j2kcuda_buffer_size(specimen->memory);
    return j2kcuda_submission_end(
        submission, j2kcuda_submission_fill(submission, specimen->memory, 0, JUNK, bytes, error), error);
}

void specimen_release(struct specimen *specimen)
{
    j2kcuda_buffer_release(specimen->memory);
    j2kcuda_pinned_release(specimen->staging);
    free(specimen->cpu.host);
}

j2kcuda_status specimen_queue_upload(const struct specimen *specimen, j2kcuda_submission *submission,
                                     j2kcuda_error *error)
{
    return j2kcuda_submission_upload(submission, specimen->memory, 0, specimen->staging, 0,
                                     (size_t)specimen->gpu.at.upload_bytes, error);
}

j2kcuda_status specimen_download(const struct specimen *specimen, j2kcuda_error *error)
{
    const size_t first = (size_t)specimen->gpu.at.statuses;
    const size_t bytes = (size_t)specimen->gpu.at.working_bytes - first;
    j2kcuda_submission *submission = NULL;
    TRY(j2kcuda_submission_begin(specimen->stream, &submission, error));
    const j2kcuda_status status = j2kcuda_submission_download(submission, specimen->staging, first,
                                                              specimen->memory, first, bytes, error);
    return j2kcuda_submission_end(submission, status, error);
}
