/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "task.h"

#include "report.h"

#include <stdlib.h>

static bool find_formats(struct task *task)
{
    const struct workload *workload = task->workload;
    task->formats = allocate(workload->name, workload->count, sizeof *task->formats);
    for (size_t i = 0; task->formats && i < workload->count; i++) {
        j2kcuda_shape shape = workload->files[i].shape;
        j2kcuda_error error;
        if (shape.channel_count > TASK_MAX_CHANNELS)
            return FAIL(workload->name, "a picture has more than %d channels", TASK_MAX_CHANNELS);
        if (!succeeded(workload->name,
                       j2kcuda_request_measure(&workload->files[i].request, &shape, task->formats[i].channels,
                                               TASK_MAX_CHANNELS, &error),
                       &error))
            return false;
    }
    return task->formats != NULL;
}

static bool make_decoders(struct task *task)
{
    j2kcuda_decoder_options options;
    j2kcuda_decoder_options_init(&options);
    j2kcuda_error error;
    options.backend = J2KCUDA_BACKEND_CPU;
    if (!succeeded(NULL, j2kcuda_decoder_create(&options, &task->checker, &error), &error))
        return false;
    /* The bounds on the command line are the encoder's, and must not slow what it is compared with. */
    options.backend = J2KCUDA_BACKEND_CUDA;
    options.threads = task->bench->decoder.threads;
    return succeeded(NULL, j2kcuda_decoder_create(&options, &task->decoder, &error), &error);
}

bool task_open(struct task *task, const struct bench *bench, const struct workload *workload,
               uint32_t submitters)
{
    *task = (struct task){.bench = bench, .workload = workload, .submitters = submitters};
    size_t batch = bench->batch ? bench->batch : workload_batch_size(workload, bench->context);
    /* Every file must be in the trial, and the submitters share a batch equally. */
    const size_t least = (workload->count + TRIAL_MAX_IN_FLIGHT - 1) / TRIAL_MAX_IN_FLIGHT;
    batch = ((batch > least ? batch : least) + submitters - 1) / submitters * submitters;

    const struct trial_setup setup = {
        .context = bench->context, .batch = batch, .in_flight = TRIAL_MAX_IN_FLIGHT};
    struct timing timing;
    return find_formats(task) && make_decoders(task) && reference_open(&task->reference, bench, workload) &&
           trial_open(&task->trial, workload, &setup) &&
           trial_throughput(&task->trial, trial_runner(&task->trial, task->decoder), 0, &timing);
}

void task_close(struct task *task)
{
    trial_close(&task->trial);
    reference_close(&task->reference);
    j2kcuda_decoder_release(task->decoder);
    j2kcuda_decoder_release(task->checker);
    free(task->formats);
}
