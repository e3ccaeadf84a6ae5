/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "residents.h"

#include "report.h"

#include <stdlib.h>

static bool open_images(struct residents *residents, const struct trial *trial)
{
    for (size_t i = 0; i < residents->count; i++) {
        j2kcuda_image_options options;
        j2kcuda_image_options_init(&options);
        options.bytes = trial->requests[i].bytes;
        options.length = trial->requests[i].length;
        j2kcuda_error error;
        if (!succeeded(trial->workload->name, j2kcuda_image_open(&options, &residents->images[i], &error),
                       &error))
            return false;
    }
    return true;
}

static void make_requests(struct residents *residents, const struct trial *trial)
{
    for (size_t i = 0, image = 0; i < trial->count; i++) {
        j2kcuda_request *request = &residents->requests[i];
        *request = trial->requests[i];
        request->bytes = NULL;
        request->length = 0;
        request->image = residents->images[image];
        image = image + 1 < residents->count ? image + 1 : 0;
    }
}

bool residents_open(struct residents *residents, const struct trial *trial, struct runner *runner,
                    struct residence_cost *cost)
{
    const struct workload *workload = trial->workload;
    const size_t count =
        trial->setup.patch_side && workload->count < trial->count ? workload->count : trial->count;
    residents->images = allocate(workload->name, count, sizeof(j2kcuda_image *));
    residents->requests = allocate(workload->name, trial->count, sizeof *residents->requests);
    if (!residents->images || !residents->requests)
        return false;
    residents->count = count;

    const double start = clock_seconds();
    if (!open_images(residents, trial))
        return false;
    const double opened = clock_seconds();
    j2kcuda_error error;
    const j2kcuda_status status =
        j2kcuda_decoder_make_resident(runner->decoder, residents->images, count, NULL, &error);
    *cost = (struct residence_cost){.images = count,
                                    .open = (opened - start) * 1e6 / (double)count,
                                    .make_resident = (clock_seconds() - opened) * 1e6 / (double)count};
    make_requests(residents, trial);
    runner->requests = residents->requests;
    return succeeded(workload->name, status, &error);
}

void residents_close(struct residents *residents)
{
    for (size_t i = 0; i < residents->count; i++)
        j2kcuda_image_release(residents->images[i]);
    free(residents->images);
    free(residents->requests);
}
