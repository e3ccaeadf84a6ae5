/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "pair.h"

#include "report.h"

bool pair_start(struct pair *pair, enum build build, const j2kcuda_decoder_options *options)
{
    const struct baseline *baseline = &pair->bench->baseline;
    struct runner *runner = &pair->runners[build];
    if (build == BASELINE)
        return !baseline->create || baseline_open(baseline, *options, pair->trial, runner);
    j2kcuda_error error;
    *runner = trial_runner(pair->trial, NULL);
    return succeeded(pair->trial->workload->name, j2kcuda_decoder_create(options, &runner->decoder, &error),
                     &error);
}

void pair_close(struct pair *pair)
{
    baseline_close(&pair->bench->baseline, &pair->runners[BASELINE]);
    j2kcuda_decoder_release(pair->runners[OURS].decoder);
}

bool pair_run(const struct pair *pair, enum build build, double seconds, struct timing *timing)
{
    if (!pair->is_one_at_a_time)
        return trial_throughput(pair->trial, pair->runners[build], seconds, timing);
    if (!trial_latency(pair->trial, pair->runners[build], seconds, timing))
        return false;
    timing->value = 1e3 / timing->value;
    return true;
}

bool pair_get_stats(const struct pair *pair, enum build build, j2kcuda_decoder_stats *stats)
{
    if (build == BASELINE)
        return baseline_get_stats(&pair->bench->baseline, pair->runners[build], stats);
    j2kcuda_error error;
    j2kcuda_decoder_stats_init(stats);
    return succeeded(NULL, j2kcuda_decoder_inspect(pair->runners[build].decoder, stats, &error), &error);
}
