/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* `j2kcuda bench`: a row for each folder, of its name, median ms for one image, and images a second. */
#include "commands.h"
#include "device.h"
#include "escape.h"
#include "report.h"
#include "trial.h"

static bool print_row(const struct trial *trial, j2kcuda_decoder *decoder, double seconds)
{
    const struct runner runner = trial_runner(trial, decoder);
    struct timing latency;
    struct timing throughput;
    /* The first pass lets the decoder's memory grow, and touches the destinations. */
    if (!trial_throughput(trial, runner, 0, &throughput) ||
        !trial_throughput(trial, runner, seconds, &throughput) ||
        !trial_latency(trial, runner, seconds / 2, &latency))
        return false;
    print_name(stdout, trial->workload->name);
    printf("\t%.3f\t%.1f\n", latency.value, throughput.value);
    (void)fflush(stdout);
    return true;
}

static bool time_folder(const struct options *options, j2kcuda_decoder *decoder, const char *path)
{
    struct workload workload = {0};
    bool ok = workload_add(&workload, path, options->decoder.max_samples);
    if (ok) {
        struct trial_setup setup = {.context = j2kcuda_decoder_context(decoder),
                                    .in_flight = TRIAL_MAX_IN_FLIGHT};
        setup.pinned_sources = options->pinned && setup.context;
        setup.batch = options->batch ? options->batch : workload_batch_size(&workload, setup.context);
        struct trial trial;
        ok = trial_open(&trial, &workload, &setup) && print_row(&trial, decoder, options->seconds);
        trial_close(&trial);
    }
    workload_close(&workload);
    return ok;
}

bool run_bench(const struct options *options)
{
    j2kcuda_decoder *decoder = device_open(&options->decoder);
    if (!decoder)
        return false;
    report(NULL, "on %s: name, median ms for one image, images/s in batches",
           device_name(j2kcuda_decoder_context(decoder)));
    bool ok = true;
    for (size_t i = 0; i < options->operand_count; i++)
        ok &= time_folder(options, decoder, options->operands[i]);
    j2kcuda_decoder_release(decoder);
    return ok;
}
