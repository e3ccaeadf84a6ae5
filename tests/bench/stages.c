/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Time by stage. Timing the GPU slows a decoder, so these passes are apart from those that give its rates. */
#include "figures.h"
#include "pair.h"
#include "report.h"

/*
 * Pieces that run together inflate one another's times on the GPU. Both builds make one piece of a batch
 * within these bounds, given this much working memory. The number of launches shows whether they did.
 */
#define PIECE_IMAGES 511U
#define PIECE_SAMPLES (UINT64_C(240) << 20)
#define PIECE_INPUT_BYTES (UINT64_C(32) << 20)
#define PIECE_WORKING_BYTES (UINT64_C(32) << 30)
#define PIECE_STAGING_BYTES (UINT64_C(1) << 30)

static bool time_build(const struct pair *pair, enum build build, enum stages_mode mode,
                       struct stages *stages)
{
    struct timing timing;
    j2kcuda_decoder_stats before;
    j2kcuda_decoder_stats after;
    if (!pair_run(pair, build, 0, &timing) || !pair_get_stats(pair, build, &before) ||
        !pair_run(pair, build, pair->bench->seconds / 4, &timing) || !pair_get_stats(pair, build, &after))
        return false;
    const size_t requests = mode == STAGES_OF_ONE ? 1 : pair->trial->setup.batch;
    *stages = stages_between(&before, &after, timing.images / requests,
                             mode == STAGES_OF_A_PIECE ? requests - 1 : requests);
    return true;
}

static bool time_mode(struct pair *pair, enum stages_mode mode, struct row *row)
{
    pair->is_one_at_a_time = mode == STAGES_OF_ONE;
    return time_build(pair, OURS, mode, &row->stages[mode]) &&
           (!pair->runners[BASELINE].decoder ||
            time_build(pair, BASELINE, mode, &row->baseline_stages[mode]));
}

static bool time_deep_trial(const struct bench *bench, const struct trial *trial, struct row *row)
{
    struct pair pair = {.bench = bench, .trial = trial};
    j2kcuda_decoder_options options = bench->decoder;
    options.timing = true;
    j2kcuda_error error;
    const double start = clock_seconds();
    bool ok = pair_start(&pair, OURS, &options) &&
              succeeded(row->name,
                        j2kcuda_decoder_decode(pair.runners[OURS].decoder, trial->requests,
                                               j2kcuda_stream_handle(bench->stream), &error),
                        &error);
    row->first_ms = (clock_seconds() - start) * 1e3;
    ok = ok && pair_start(&pair, BASELINE, &options) && time_mode(&pair, STAGES_OF_BATCHES, row) &&
         time_mode(&pair, STAGES_OF_ONE, row);
    pair_close(&pair);
    return ok;
}

static size_t images_in_a_piece(const struct workload *workload, size_t most)
{
    uint64_t samples = 0;
    uint64_t bytes = 0;
    size_t count = 0;
    for (; count < most && count < PIECE_IMAGES; count++) {
        const struct workload_file *file = &workload->files[(count + 1) % workload->count];
        samples += file->shape.bytes / file->shape.sample_bytes;
        bytes += file->input.length;
        if (count > 0 && (samples > PIECE_SAMPLES || bytes > PIECE_INPUT_BYTES))
            break;
    }
    return count > workload->count ? count - count % workload->count : count;
}

/* An idle GPU gets a large first image in several pieces, so the first is one pixel, and does not count. */
static bool time_a_piece(const struct bench *bench, const struct trial *deep, struct row *row)
{
    const struct trial_setup setup = {.context = bench->context,
                                      .batch = 1 + images_in_a_piece(deep->workload, deep->setup.batch),
                                      .in_flight = 1};
    struct trial trial;
    struct pair pair = {.bench = bench, .trial = &trial};
    j2kcuda_decoder_options options = bench->decoder;
    options.timing = true;
    options.working_bytes = PIECE_WORKING_BYTES;
    options.staging_bytes = PIECE_STAGING_BYTES;
    bool ok = trial_open(&trial, deep->workload, &setup);
    if (ok)
        trial.requests[0].region = (j2kcuda_region){0, 0, 1, 1};
    ok = ok && pair_start(&pair, OURS, &options) && pair_start(&pair, BASELINE, &options) &&
         time_mode(&pair, STAGES_OF_A_PIECE, row);
    pair_close(&pair);
    trial_close(&trial);
    return ok;
}

bool measure_stages(const struct bench *bench, const struct trial *deep, struct row *row)
{
    return time_deep_trial(bench, deep, row) && time_a_piece(bench, deep, row);
}
