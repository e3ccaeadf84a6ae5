/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Checks and times each kernel alone against its C twin. */
#include "measure.h"
#include "parse.h"
#include "report.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define BATCH_SAMPLES (UINT64_C(64) << 20)
#define MOST_BATCH_IMAGES 4096U

static const char usage[] =
    "Usage: bench-kernels [OPTION]... WORKLOAD...\n"
    "Checks and times each kernel alone against the CPU backend's code, on the first piece\n"
    "that the decoder plans for a batch from pinned memory to pinned memory.\n"
    "A workload is a folder or a file. A+B+... is one workload that mixes them.\n"
    "\n"
    "  --batch N    images in the batch (default: about 64 million samples, at most 4,096)\n"
    "  --seconds S  for the repeats on the GPU, and again for those in C (default 0.25)\n";

struct options {
    uint32_t batch; /* 0: by the workload */
    double seconds;
};

static bool read_options(struct options *options, int argc, char **argv)
{
    static const struct option table[] = {
        {"batch", required_argument, NULL, 'b'}, {"seconds", required_argument, NULL, 's'}, {0}};
    *options = (struct options){.seconds = 0.25};
    for (int code = 0; (code = getopt_long(argc, argv, "", table, NULL)) != -1;)
        if (!(code == 'b' && parse_u32(optarg, 1, &options->batch)) &&
            !(code == 's' && parse_seconds(optarg, &options->seconds)))
            return false;
    return optind < argc;
}

static size_t default_batch(const struct workload *workload)
{
    size_t images = 0;
    for (uint64_t samples = 0; samples < BATCH_SAMPLES && images < MOST_BATCH_IMAGES; images++) {
        const j2kcuda_shape *shape = &workload->files[images % workload->count].shape;
        samples += shape->bytes / shape->sample_bytes;
    }
    return images;
}

static bool measure_workload(j2kcuda_context *context, const struct options *options,
                             const struct workload *workload)
{
    /* With both ends pinned the piece has transfers too, and all other results stay inside it. */
    const struct trial_setup setup = {.context = context,
                                      .batch = options->batch ? options->batch : default_batch(workload),
                                      .in_flight = 1,
                                      .pinned_sources = true,
                                      .pixels = TRIAL_PINNED};
    struct trial trial;
    j2kcuda_error error;
    const bool ok = trial_open(&trial, workload, &setup) &&
                    succeeded(workload->name, measure_kernels(&trial, options->seconds, &error), &error);
    trial_close(&trial);
    return ok;
}

int main(int argc, char **argv)
{
    struct options options;
    if (!read_options(&options, argc, argv)) {
        (void)fputs(usage, stderr);
        return 2;
    }
    j2kcuda_context_options context_options;
    j2kcuda_context_options_init(&context_options);
    context_options.host_cap = J2KCUDA_UNLIMITED;
    j2kcuda_context *context = NULL;
    j2kcuda_error error;
    if (!succeeded(NULL, j2kcuda_context_create(&context_options, &context, &error), &error))
        return EXIT_FAILURE;
    printf("%s: median microseconds an image, each kernel alone and its C twin on one thread.\n"
           "Kernels that together make one C function are checked and compared as a group.\n",
           j2kcuda_context_device(context)->name);

    bool ok = true;
    for (int i = optind; i < argc; i++) {
        struct workload workload = {0};
        ok &= fflush(stdout) == 0;
        ok &= workload_add_mix(&workload, argv[i]) && measure_workload(context, &options, &workload);
        workload_close(&workload);
    }
    j2kcuda_context_release(context);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
