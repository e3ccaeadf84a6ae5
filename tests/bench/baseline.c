/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "baseline.h"

#include "report.h"

#include <dlfcn.h>
#include <j2kcuda/sized.h>
#include <stdlib.h>

#define FIRST_OPTIONS_SIZE J2KCUDA_SIZE_UP_TO(j2kcuda_decoder_options, max_packets)
#define FIRST_REQUEST_SIZE J2KCUDA_SIZE_UP_TO(j2kcuda_request, bias)
#define FIRST_STATS_SIZE J2KCUDA_SIZE_UP_TO(j2kcuda_decoder_stats, download_ns)

static bool find(void *library, const char *name, void *function)
{
    const void *symbol = dlsym(library, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

bool baseline_load(struct baseline *baseline, const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return (library && find(library, "j2kcuda_decoder_create", &baseline->create) &&
            find(library, "j2kcuda_decoder_release", &baseline->release) &&
            find(library, "j2kcuda_decoder_submit", &baseline->submit) &&
            find(library, "j2kcuda_decoder_inspect", &baseline->inspect) &&
            find(library, "j2kcuda_batch_finish", &baseline->finish)) ||
           FAIL(NULL, "%s", dlerror());
}

bool baseline_open(const struct baseline *baseline, j2kcuda_decoder_options options,
                   const struct trial *trial, struct runner *runner)
{
    uint8_t *requests = allocate(NULL, trial->count, FIRST_REQUEST_SIZE);
    *runner = (struct runner){NULL, baseline->submit, baseline->finish, (const j2kcuda_request *)requests};
    if (!requests)
        return false;
    for (size_t i = 0; i < trial->count; i++) {
        j2kcuda_request request = trial->requests[i];
        request.size = FIRST_REQUEST_SIZE;
        request.flags &= ~(uint32_t)J2KCUDA_KEEPS_BYTES;
        memcpy(requests + i * FIRST_REQUEST_SIZE, &request, FIRST_REQUEST_SIZE);
    }
    j2kcuda_error error;
    options.size = FIRST_OPTIONS_SIZE;
    return succeeded("the baseline", baseline->create(&options, &runner->decoder, &error), &error);
}

void baseline_close(const struct baseline *baseline, struct runner *runner)
{
    if (runner->decoder)
        baseline->release(runner->decoder);
    free((void *)(uintptr_t)runner->requests);
}

bool baseline_get_stats(const struct baseline *baseline, struct runner runner, j2kcuda_decoder_stats *stats)
{
    j2kcuda_error error;
    *stats = (j2kcuda_decoder_stats){.size = FIRST_STATS_SIZE};
    return succeeded("the baseline", baseline->inspect(runner.decoder, stats, &error), &error);
}
