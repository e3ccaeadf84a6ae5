/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* j2kcuda's own figures, through its public interface. */
#include "reference.h"
#include "report.h"

enum {
    SMALL_BATCH = 32,
    LARGE_FACTOR = 10,
    LINK_BYTES = 128 << 20,
    LINK_REPEATS = 7
};

/* A decoder, and perhaps the baseline's, at work on a trial. */
struct pass {
    const struct bench *bench;
    struct reference *reference;
    const struct trial *trial;
    enum measurement way;
    struct runner ours, baseline;
};

static bool start_decoder(struct pass *pass, const j2kcuda_decoder_options *options)
{
    j2kcuda_error error;
    pass->ours = trial_runner(pass->trial, NULL);
    return succeeded(pass->trial->workload->name,
                     j2kcuda_decoder_create(options, &pass->ours.decoder, &error), &error);
}

static bool get_stats(const struct pass *pass, j2kcuda_decoder_stats *stats)
{
    j2kcuda_error error;
    j2kcuda_decoder_stats_init(stats);
    return succeeded(NULL, j2kcuda_decoder_inspect(pass->ours.decoder, stats, &error), &error);
}

/* The value is images a second. */
static bool run(const struct pass *pass, struct runner runner, double seconds, struct timing *timing)
{
    if (pass->way != MEASURE_ONE)
        return trial_throughput(pass->trial, runner, seconds, timing);
    if (!trial_latency(pass->trial, runner, seconds, timing))
        return false;
    timing->value = 1e3 / timing->value;
    return true;
}

static struct stages stages_between(const j2kcuda_decoder_stats *before, const j2kcuda_decoder_stats *after)
{
    const double images = (double)(after->images - before->images);
#define EACH(field) ((double)(after->field - before->field) / images)
    return (struct stages){.parse = EACH(parse_ns) / 1e3,
                           .stage = EACH(stage_ns) / 1e3,
                           .launch = EACH(launch_ns) / 1e3,
                           .wait = EACH(wait_ns) / 1e3,
                           .upload = EACH(upload_ns) / 1e3,
                           .blocks = EACH(blocks_ns) / 1e3,
                           .wavelet = EACH(wavelet_ns) / 1e3,
                           .launches = EACH(launches),
                           .staged_bytes = EACH(staged_bytes)};
#undef EACH
}

/*
 * Shared hosts change their pace within seconds, so the two decoders take short turns. Round 0 warms them up.
 * Before its last round, j2kcuda gets spoilt destinations, which are then checked.
 */
static bool time_in_turns(const struct pass *pass, struct line *line)
{
    const uint32_t rounds = pass->bench->rounds;
    const double seconds = pass->bench->seconds / rounds;
    double rates[MAX_ROUNDS + 1], baseline_rates[MAX_ROUNDS + 1], ratios[MAX_ROUNDS + 1];
    struct timing timing = {0};
    for (uint32_t round = 0; round <= rounds; round++) {
        struct timing baseline = {0};
        if ((pass->baseline.decoder && !run(pass, pass->baseline, seconds, &baseline)) ||
            (round == rounds && !reference_spoil(pass->reference, pass->trial)) ||
            !run(pass, pass->ours, seconds, &timing))
            return false;
        rates[round] = timing.value;
        baseline_rates[round] = baseline.value;
        ratios[round] = baseline.value > 0 ? timing.value / baseline.value : 0;
    }
    line->rate = median(rates + 1, rounds);
    line->baseline_rate = median(baseline_rates + 1, rounds);
    line->baseline_ratio = median(ratios + 1, rounds);
    return reference_check(pass->reference, pass->trial, timing.images);
}

static bool measure_line(struct pass pass, struct line *line)
{
    const struct bench *bench = pass.bench;
    j2kcuda_decoder_options options = bench->decoder;
    if (pass.way == MEASURE_TWO_THREADS)
        options.threads = 2;
    line->batch = pass.way == MEASURE_ONE ? 1 : pass.trial->setup.batch;
    const bool ok =
        start_decoder(&pass, &options) &&
        (!bench->baseline.create || baseline_open(&bench->baseline, options, pass.trial, &pass.baseline)) &&
        time_in_turns(&pass, line) && get_stats(&pass, &line->memory);
    baseline_close(&bench->baseline, &pass.baseline);
    j2kcuda_decoder_release(pass.ours.decoder);
    return ok;
}

static bool time_stages(struct pass pass, enum measurement way, struct stages *stages)
{
    struct timing timing;
    j2kcuda_decoder_stats before;
    j2kcuda_decoder_stats after;
    pass.way = way;
    if (!run(&pass, pass.ours, 0, &timing) || !get_stats(&pass, &before) ||
        !run(&pass, pass.ours, pass.bench->seconds / 4, &timing) || !get_stats(&pass, &after))
        return false;
    *stages = stages_between(&before, &after);
    return true;
}

/* Timing the GPU slows the decoder, so this pass is apart from those that give the headline figures. */
static bool measure_stages(struct pass pass, struct row *row)
{
    j2kcuda_decoder_options options = pass.bench->decoder;
    options.timing = true;
    j2kcuda_error error;
    const double start = clock_seconds();
    bool ok = start_decoder(&pass, &options) &&
              succeeded(row->name,
                        j2kcuda_decoder_decode(pass.ours.decoder, pass.trial->requests,
                                               j2kcuda_stream_handle(pass.bench->stream), &error),
                        &error);
    row->first_ms = (clock_seconds() - start) * 1e3;
    ok = ok && time_stages(pass, MEASURE_BATCH, &row->batch_stages) &&
         time_stages(pass, MEASURE_ONE, &row->one_stages);
    j2kcuda_decoder_release(pass.ours.decoder);
    return ok;
}

static struct trial_setup setup_for(const struct bench *bench, size_t batch, enum measurement way)
{
    struct trial_setup setup = {.context = bench->context,
                                .batch = batch,
                                .in_flight = TRIAL_MAX_IN_FLIGHT,
                                .pinned_sources = way == MEASURE_PINNED,
                                .host_pixels = way == MEASURE_HOST};
    /* Two large batches would not fit the GPU, and one is long enough to hide the gap between batches. */
    if (way == MEASURE_SMALL || way == MEASURE_LARGE) {
        setup.batch = way == MEASURE_SMALL ? SMALL_BATCH : LARGE_FACTOR * batch;
        setup.in_flight = 1;
    }
    return setup;
}

static bool are_alike(const struct trial_setup *a, const struct trial_setup *b)
{
    return a->batch == b->batch && a->in_flight == b->in_flight && a->pinned_sources == b->pinned_sources &&
           a->host_pixels == b->host_pixels;
}

/* A trial takes longer to make than to run, so the last one serves again if it can. */
static bool prepare_trial(struct trial *trial, const struct workload *workload, struct trial_setup setup)
{
    if (are_alike(&trial->setup, &setup))
        return true;
    trial_close(trial);
    return trial_open(trial, workload, &setup);
}

bool measure_ours(const struct bench *bench, struct reference *reference, struct row *row)
{
    const struct workload *workload = reference->workload;
    const size_t batch = bench->batch ? bench->batch : workload_batch_size(workload, bench->context);
    struct trial trial = {0};
    struct pass pass = {.bench = bench, .reference = reference, .trial = &trial};
    bool ok = !bench->wanted[MEASURE_STAGES] ||
              (prepare_trial(&trial, workload, setup_for(bench, batch, MEASURE_BATCH)) &&
               measure_stages(pass, row));
    for (pass.way = 0; ok && pass.way < WAYS; pass.way++)
        ok =
            !bench->wanted[pass.way] || (prepare_trial(&trial, workload, setup_for(bench, batch, pass.way)) &&
                                         measure_line(pass, &row->lines[pass.way]));
    trial_close(&trial);
    return ok;
}

bool measure_link(struct bench *bench)
{
    j2kcuda_pinned *source = NULL;
    j2kcuda_buffer *target = NULL;
    j2kcuda_error error;
    j2kcuda_status status = j2kcuda_pinned_checkout(bench->context, LINK_BYTES, &source, &error);
    if (status == J2KCUDA_OK) {
        memset(j2kcuda_pinned_data(source), 1, LINK_BYTES);
        status = j2kcuda_buffer_create(bench->context, LINK_BYTES, &target, &error);
    }
    double rates[LINK_REPEATS] = {0};
    for (size_t i = 0; status == J2KCUDA_OK && i < LINK_REPEATS; i++) {
        j2kcuda_submission *submission = NULL;
        const double start = clock_seconds();
        status = j2kcuda_submission_begin(bench->stream, &submission, &error);
        if (status == J2KCUDA_OK)
            status = j2kcuda_submission_upload(submission, target, 0, source, 0, LINK_BYTES, &error);
        status = j2kcuda_submission_end(submission, status, &error);
        rates[i] = LINK_BYTES / (clock_seconds() - start);
    }
    const double rate = median(rates, LINK_REPEATS);
    if (rate > bench->link_bytes_per_second)
        bench->link_bytes_per_second = rate;
    j2kcuda_buffer_release(target);
    j2kcuda_pinned_release(source);
    return succeeded("timing the link", status, &error);
}
