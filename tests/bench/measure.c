/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* j2kcuda's own figures, through its public interface. */
#include "reference.h"
#include "report.h"

enum {
    LARGE_FACTOR = 10,
    LINK_BYTES = 128 << 20,
    LINK_REPEATS = 7
};

/* A decoder at work on a trial. */
struct pass {
    const struct bench *bench;
    struct reference *reference;
    const struct trial *trial;
    j2kcuda_decoder *decoder;
};

typedef bool timer(const struct trial *trial, j2kcuda_decoder *decoder, double seconds,
                   struct timing *timing);

static bool start_decoder(struct pass *pass, const j2kcuda_decoder_options *options)
{
    j2kcuda_error error;
    return succeeded(pass->trial->workload->name, j2kcuda_decoder_create(options, &pass->decoder, &error),
                     &error);
}

static bool get_stats(const struct pass *pass, j2kcuda_decoder_stats *stats)
{
    j2kcuda_error error;
    j2kcuda_decoder_stats_init(stats);
    return succeeded(NULL, j2kcuda_decoder_inspect(pass->decoder, stats, &error), &error);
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

/* Warms up, times, and checks every destination that the timed loop wrote. */
static bool time_checked(const struct pass *pass, timer *run, double *value)
{
    struct timing timing;
    if (!run(pass->trial, pass->decoder, pass->bench->seconds / 5, &timing) ||
        !reference_spoil(pass->reference, pass->trial) ||
        !run(pass->trial, pass->decoder, pass->bench->seconds, &timing) ||
        !reference_check(pass->reference, pass->trial, timing.images))
        return false;
    *value = timing.value;
    return true;
}

static bool time_stages(const struct pass *pass, timer *run, struct stages *stages)
{
    struct timing timing;
    j2kcuda_decoder_stats before;
    j2kcuda_decoder_stats after;
    if (!run(pass->trial, pass->decoder, 0, &timing) || !get_stats(pass, &before) ||
        !run(pass->trial, pass->decoder, pass->bench->seconds / 4, &timing) || !get_stats(pass, &after))
        return false;
    *stages = stages_between(&before, &after);
    return true;
}

static bool measure_main(struct pass pass, struct row *row)
{
    const struct bench *bench = pass.bench;
    j2kcuda_error error;
    const double start = clock_seconds();
    bool ok = start_decoder(&pass, &bench->decoder) &&
              succeeded(row->name,
                        j2kcuda_decoder_decode(pass.decoder, &pass.trial->requests[0],
                                               j2kcuda_stream_handle(bench->stream), &error),
                        &error);
    row->first_ms = ok ? (clock_seconds() - start) * 1e3 : 0;
    ok = ok && (!bench->wanted[MEASURE_BATCH] || time_checked(&pass, trial_throughput, &row->rate)) &&
         (!bench->wanted[MEASURE_ONE] || time_checked(&pass, trial_latency, &row->one_ms)) &&
         get_stats(&pass, &row->memory);
    j2kcuda_decoder_release(pass.decoder);
    return ok;
}

/* Timing the GPU slows the decoder, so this pass is apart from those that give the headline figures. */
static bool measure_stages(struct pass pass, struct row *row)
{
    j2kcuda_decoder_options options = pass.bench->decoder;
    options.timing = true;
    const bool ok = start_decoder(&pass, &options) &&
                    time_stages(&pass, trial_throughput, &row->batch_stages) &&
                    time_stages(&pass, trial_latency, &row->one_stages);
    j2kcuda_decoder_release(pass.decoder);
    return ok;
}

/* The rate of a fresh decoder. `memory` may be NULL. */
static bool measure_rate(struct pass pass, uint32_t threads, double *rate, j2kcuda_decoder_stats *memory)
{
    j2kcuda_decoder_options options = pass.bench->decoder;
    options.threads = threads;
    const bool ok = start_decoder(&pass, &options) && time_checked(&pass, trial_throughput, rate) &&
                    (!memory || get_stats(&pass, memory));
    j2kcuda_decoder_release(pass.decoder);
    return ok;
}

static bool measure_variant(struct pass pass, const struct trial_setup *setup, double *rate,
                            j2kcuda_decoder_stats *memory)
{
    struct trial trial;
    pass.trial = &trial;
    const bool ok = trial_open(&trial, pass.reference->workload, setup) &&
                    measure_rate(pass, pass.bench->decoder.threads, rate, memory);
    trial_close(&trial);
    return ok;
}

static bool measure_variants(struct pass pass, const struct trial_setup *usual, struct row *row)
{
    const bool *wanted = pass.bench->wanted;
    struct trial_setup pinned = *usual;
    pinned.pinned_sources = true;
    struct trial_setup host = *usual;
    host.host_pixels = true;
    /* Two such batches would not fit the GPU, and one is long enough to hide the gap between batches. */
    struct trial_setup large = *usual;
    large.batch *= LARGE_FACTOR;
    large.in_flight = 1;

    bool ok = !wanted[MEASURE_PINNED] || measure_variant(pass, &pinned, &row->pinned_rate, NULL);
    ok &= !wanted[MEASURE_HOST] || measure_variant(pass, &host, &row->host_rate, NULL);
    ok &= !wanted[MEASURE_LARGE] || measure_variant(pass, &large, &row->large_rate, &row->large_memory);
    return ok;
}

bool measure_ours(const struct bench *bench, struct reference *reference, struct row *row)
{
    const struct workload *workload = reference->workload;
    row->batch = bench->batch ? bench->batch : workload_batch_size(workload, bench->context);

    const struct trial_setup setup = {
        .context = bench->context, .batch = row->batch, .in_flight = TRIAL_MAX_IN_FLIGHT};
    struct trial trial;
    const struct pass pass = {.bench = bench, .reference = reference, .trial = &trial};
    const bool ok =
        trial_open(&trial, workload, &setup) && measure_main(pass, row) &&
        (!bench->wanted[MEASURE_STAGES] || measure_stages(pass, row)) &&
        (!bench->wanted[MEASURE_TWO_THREADS] || measure_rate(pass, 2, &row->two_threads_rate, NULL));
    trial_close(&trial);
    return ok && measure_variants(pass, &setup, row);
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
