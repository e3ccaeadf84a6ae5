/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* j2kcuda's own figures, through its public interface. */
#include "pair.h"
#include "reference.h"
#include "report.h"
#include "residents.h"
#include "route.h"

enum {
    SMALL_BATCH = 32,
    LARGE_FACTOR = 10,
    PATCH_BATCH = 256,
    PATCH_SIDE = 224
};

/*
 * Shared hosts change their pace within seconds, so the two decoders take short turns. Round 0 warms them up.
 * Before its last round, j2kcuda gets spoilt destinations, which are then checked.
 */
static bool time_in_turns(const struct pair *pair, struct reference *reference, struct line *line)
{
    const uint32_t rounds = pair->bench->rounds;
    const double seconds = pair->bench->seconds / rounds;
    double rates[MAX_ROUNDS + 1], baseline_rates[MAX_ROUNDS + 1], ratios[MAX_ROUNDS + 1];
    struct timing timing = {0};
    for (uint32_t round = 0; round <= rounds; round++) {
        struct timing baseline = {0};
        j2kcuda_decoder_stats before;
        if ((pair->runners[BASELINE].decoder && !pair_run(pair, BASELINE, seconds, &baseline)) ||
            (round == rounds && !reference_spoil(reference, pair->trial)) ||
            !pair_get_stats(pair, OURS, &before) || !pair_run(pair, OURS, seconds, &timing) ||
            !pair_get_stats(pair, OURS, &line->memory) ||
            !route_check(pair->trial, line->residence.images, &before, &line->memory))
            return false;
        rates[round] = timing.value;
        baseline_rates[round] = baseline.value;
        ratios[round] = baseline.value > 0 ? timing.value / baseline.value : 0;
    }
    if (!reference_check(reference, pair->trial, timing.images))
        return false;
    line->rate = median(rates + 1, rounds);
    line->baseline_rate = median(baseline_rates + 1, rounds);
    line->baseline_ratio = median(ratios + 1, rounds);
    return true;
}

static bool measure_line(struct reference *reference, const struct trial *trial, enum measurement way,
                         struct line *line)
{
    const struct bench *bench = reference->bench;
    const bool is_resident = way == MEASURE_RESIDENT || way == MEASURE_PATCHES;
    struct pair pair = {.bench = bench, .trial = trial, .is_one_at_a_time = way == MEASURE_ONE};
    struct residents residents = {0};
    const bool ok =
        pair_start(&pair, OURS, &bench->decoder) && pair_start(&pair, BASELINE, &bench->decoder) &&
        (!is_resident || residents_open(&residents, trial, &pair.runners[OURS], &line->residence)) &&
        time_in_turns(&pair, reference, line);
    residents_close(&residents);
    pair_close(&pair);
    return ok;
}

static struct trial_setup setup_for(const struct bench *bench, size_t batch, enum measurement way)
{
    struct trial_setup setup = {.context = bench->context,
                                .batch = batch,
                                .in_flight = TRIAL_MAX_IN_FLIGHT,
                                .pinned_sources = way == MEASURE_PINNED};
    if (way == MEASURE_HOST || way == MEASURE_PINNED_HOST)
        setup.pixels = way == MEASURE_HOST ? TRIAL_PAGEABLE : TRIAL_PINNED;
    if (way == MEASURE_PATCHES) {
        setup.batch = bench->batch ? bench->batch : PATCH_BATCH;
        setup.patch_side = PATCH_SIDE;
    }
    /* Two large batches would not fit the GPU, and one is long enough to hide the gap between batches. */
    if (way == MEASURE_SMALL || way == MEASURE_LARGE) {
        const size_t small = bench->batch ? bench->batch : SMALL_BATCH;
        setup.batch = way == MEASURE_SMALL ? small : LARGE_FACTOR * batch;
        setup.in_flight = 1;
    }
    return setup;
}

static bool holds_patches(const struct workload *workload)
{
    for (size_t i = 0; i < workload->count; i++)
        if (workload->files[i].shape.width < PATCH_SIDE || workload->files[i].shape.height < PATCH_SIDE)
            return false;
    return true;
}

/* A trial takes longer to make than to run, so all that have two batches of pageable files share `deep`. */
static bool prepare_deep_trial(struct trial *deep, const struct workload *workload, struct trial_setup setup)
{
    if (deep->requests)
        return trial_move_pixels(deep, setup.pixels);
    if (trial_open(deep, workload, &setup))
        return true;
    trial_close(deep);
    return false;
}

static bool measure_way(struct reference *reference, struct trial *deep, struct trial_setup setup,
                        enum measurement way, struct line *line)
{
    const struct workload *workload = reference->workload;
    if (setup.patch_side && !holds_patches(workload))
        return true;
    line->batch = way == MEASURE_ONE ? 1 : setup.batch;
    if (setup.in_flight == TRIAL_MAX_IN_FLIGHT && !setup.pinned_sources && !setup.patch_side)
        return prepare_deep_trial(deep, workload, setup) && measure_line(reference, deep, way, line);
    if (way == MEASURE_LARGE)
        trial_close(deep);
    struct trial own;
    const bool ok = trial_open(&own, workload, &setup) && measure_line(reference, &own, way, line);
    trial_close(&own);
    return ok;
}

bool measure_ours(const struct bench *bench, struct reference *reference, struct row *row)
{
    const struct workload *workload = reference->workload;
    const size_t batch = bench->batch ? bench->batch : workload_batch_size(workload, bench->context);
    struct trial deep = {0};
    bool ok = !bench->wanted[MEASURE_STAGES] ||
              (prepare_deep_trial(&deep, workload, setup_for(bench, batch, MEASURE_BATCH)) &&
               measure_stages(bench, &deep, row));
    for (enum measurement way = 0; way < WAYS; way++)
        if (bench->wanted[way])
            ok &= measure_way(reference, &deep, setup_for(bench, batch, way), way, &row->lines[way]);
    trial_close(&deep);
    return ok;
}
