/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "device.h"

#include "commands.h"
#include "report.h"

#include <inttypes.h>

static void report_choice(j2kcuda_backend backend, bool is_open, bool is_on_gpu, const j2kcuda_error *error)
{
    if (!is_open)
        report(backend == J2KCUDA_BACKEND_CPU ? NULL : "cannot use CUDA", "%s", error->message);
    else if (backend == J2KCUDA_BACKEND_AUTO && !is_on_gpu)
        report(NULL, "using the CPU: %s", error->message);
}

j2kcuda_decoder *device_open(const j2kcuda_decoder_options *options)
{
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_error error;
    const bool is_open = j2kcuda_decoder_create(options, &decoder, &error) == J2KCUDA_OK;
    report_choice(options->backend, is_open, is_open && j2kcuda_decoder_context(decoder), &error);
    return decoder;
}

j2kcuda_encoder *device_open_encoder(const j2kcuda_encoder_options *options)
{
    j2kcuda_encoder *encoder = NULL;
    j2kcuda_error error;
    const bool is_open = j2kcuda_encoder_create(options, &encoder, &error) == J2KCUDA_OK;
    report_choice(options->backend, is_open, is_open && j2kcuda_encoder_context(encoder), &error);
    return encoder;
}

j2kcuda_decoder *device_open_beside(const j2kcuda_encoder *encoder, const j2kcuda_decoder_options *options)
{
    j2kcuda_decoder_options beside = *options;
    beside.context = j2kcuda_encoder_context(encoder);
    beside.backend = beside.context ? J2KCUDA_BACKEND_CUDA : J2KCUDA_BACKEND_CPU;
    beside.ordinal = 0;
    return device_open(&beside);
}

const char *device_name(const j2kcuda_context *context)
{
    return context ? j2kcuda_context_device(context)->name : "the CPU";
}

static bool print_gpu(uint32_t ordinal)
{
    j2kcuda_device_info gpu;
    j2kcuda_error error;
    if (!succeeded(NULL, j2kcuda_device_describe(NULL, ordinal, &gpu, &error), &error))
        return false;
    printf("cuda:%" PRIu32 "\t%s, %" PRIu64 " MiB, compute capability %" PRIu32 ".%" PRIu32 ", CUDA %" PRIu32
           ".%" PRIu32 "\n",
           ordinal, gpu.name, gpu.memory_bytes >> 20, gpu.compute_major, gpu.compute_minor,
           gpu.driver_version / 1000, gpu.driver_version % 1000 / 10);
    return true;
}

bool run_devices(const struct options *options)
{
    (void)options;
    uint32_t count = 0;
    j2kcuda_error error;
    const j2kcuda_status status = j2kcuda_device_count(NULL, &count, &error);
    /* Having no GPU is an answer, not a failure. */
    bool ok = succeeded("no GPU", status, &error) || status == J2KCUDA_ERROR_UNAVAILABLE;
    for (uint32_t ordinal = 0; ordinal < count; ordinal++)
        ok &= print_gpu(ordinal);
    const uint32_t cores = j2kcuda_usable_cores();
    printf("cpu\t%" PRIu32 " core%s\n", cores, cores == 1 ? "" : "s");
    return ok;
}
