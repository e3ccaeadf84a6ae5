/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "conversion.h"

#include "report.h"

#include <stdlib.h>

/* All inputs are listed before anything is written, so the outputs may go among them. */
static bool start(struct conversion *conversion)
{
    const struct options *options = conversion->options;
    return options_list_sources(options, &conversion->sources) &&
           file_set_open(&conversion->inputs, &conversion->sources) &&
           (!options->directory || output_make_directory(options->directory));
}

static bool convert_all(struct conversion *conversion, const struct conversion_steps *steps, void *run)
{
    const size_t total = conversion->sources.count;
    report_progress(0, total);
    for (size_t i = 0; i < total; i++) {
        steps->gather(run, &conversion->sources.items[i]);
        if (conversion->count == BATCH_FILES || conversion->bytes >= BATCH_BYTES ||
            (i + 1 == total && conversion->count > 0)) {
            steps->convert_batch(run);
            conversion->count = 0;
            conversion->bytes = 0;
        }
    }
    if (conversion->failed > 0 && total > 1)
        report(NULL, "%zu of %zu files failed", conversion->failed, total);
    return conversion->failed == 0 && !conversion->sources.is_incomplete;
}

bool conversion_run(struct conversion *conversion, const struct conversion_steps *steps, void *run)
{
    const bool ok = start(conversion) && convert_all(conversion, steps, run);
    file_set_close(&conversion->inputs);
    sources_close(&conversion->sources);
    return ok;
}

void conversion_add(struct conversion *conversion, uint64_t bytes)
{
    conversion->count++;
    conversion->bytes += bytes;
}

void conversion_retire(struct conversion *conversion, bool ok)
{
    conversion->failed += !ok;
    report_progress(++conversion->done, conversion->sources.count);
}

char *conversion_output(const struct conversion *conversion, const struct source *source,
                        const char *extension)
{
    const struct options *options = conversion->options;
    return options->output ? name_format("%s", options->output)
                           : source_output(source, options->directory, extension);
}

bool conversion_make_folder(const struct conversion *conversion, const char *path)
{
    if (!conversion->options->recursive)
        return true;
    char *folder = name_beside(path, "");
    const bool ok = folder && output_make_directory(folder);
    free(folder);
    return ok;
}
