/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "coded.h"

#include "report.h"

#include <stdlib.h>

bool coded_reserve(struct coded *coded, size_t capacity)
{
    free(coded->bytes);
    coded->bytes = allocate(coded->source->path, capacity, 1);
    coded->capacity = capacity;
    return coded->bytes != NULL;
}

bool coded_save(const struct coded *coded, size_t length, const struct conversion *conversion,
                const char *extension, const char *verb)
{
    struct output output = {.inputs = &conversion->inputs};
    char *path = conversion_output(conversion, coded->source, extension);
    const bool ok =
        path && conversion_make_folder(conversion, path) &&
        output_end(&output, output_next(&output, path) && output_write(&output, coded->bytes, length));
    if (ok && conversion->options->verbose)
        report(coded->source->path, "wrote %s (%zu bytes), %s on %s", path, length, verb, conversion->device);
    free(path);
    return ok;
}

void coded_free(struct coded *coded)
{
    free(coded->bytes);
    *coded = (struct coded){0};
}

void outcomes_collect(struct outcomes *outcomes, size_t count, j2kcuda_status submitted, j2kcuda_batch *batch,
                      const j2kcuda_error *error)
{
    if (submitted == J2KCUDA_OK)
        (void)j2kcuda_batch_finish(batch, outcomes->statuses, outcomes->errors, NULL);
    for (size_t i = 0; submitted != J2KCUDA_OK && i < count; i++) {
        outcomes->statuses[i] = submitted;
        outcomes->errors[i] = *error;
    }
}
