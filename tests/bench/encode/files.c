/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "files.h"

#include "report.h"

#include <math.h>
#include <stdlib.h>

enum {
    JUNK = 0xA5
};

bool files_open(struct files *files, const struct task *task, const char *author)
{
    const char *name = task->workload->name;
    *files = (struct files){.task = task,
                            .author = author,
                            .specimens = allocate(name, task->workload->count, sizeof *files->specimens),
                            .destinations = allocate(name, task->trial.count, sizeof *files->destinations),
                            .lengths = allocate(name, task->trial.count, sizeof *files->lengths)};
    return files->specimens && files->destinations && files->lengths;
}

void files_close(struct files *files)
{
    for (size_t i = 0; files->specimens && i < files->task->workload->count; i++)
        free(files->specimens[i].bytes);
    for (size_t i = 0; files->destinations && i < files->task->trial.count; i++)
        free(files->destinations[i]);
    free(files->specimens);
    free(files->destinations);
    free(files->lengths);
}

static bool has_the_settings(const struct task *task, size_t file, const j2kcuda_info *info)
{
    return info->coder == J2KCUDA_CODER_HT &&
           (task->mode == MODE_TRANSCODE ||
            (info->levels == TASK_LEVELS && info->block_width == TASK_BLOCK_SIDE &&
             info->block_height == TASK_BLOCK_SIDE && info->tiles_across == 1 && info->tiles_down == 1 &&
             info->reversible == (task->mode == MODE_LOSSLESS) &&
             info->component_transform == task_has_colour_transform(task, file)));
}

/* The error is in squares of the samples' range. */
static bool decode_specimen(const struct files *files, size_t file, double *squared_error)
{
    const struct task *task = files->task;
    const char *name = task->workload->name;
    j2kcuda_request request = task->workload->files[file].request;
    request.bytes = files->specimens[file].bytes;
    request.length = files->specimens[file].length;
    request.capacity = task->workload->files[file].shape.bytes;
    request.host_pixels = allocate(name, request.capacity, 1);
    if (!request.host_pixels)
        return false;

    j2kcuda_info info;
    j2kcuda_info_init(&info);
    j2kcuda_error error;
    const bool ok = j2kcuda_probe(request.bytes, request.length, &info, NULL, 0, &error) == J2KCUDA_OK &&
                    j2kcuda_decoder_decode(task->checker, &request, NULL, &error) == J2KCUDA_OK;
    const double peak = ldexp(1, (int)task->formats[file].channels[0].depth) - 1;
    *squared_error = reference_squared_error(&task->reference, file, request.host_pixels) / (peak * peak);
    free(request.host_pixels);
    if (!ok)
        return FAIL(name, "%s's file %zu does not decode: %s", files->author, file, error.message);
    if (!has_the_settings(task, file, &info))
        return FAIL(name, "%s's file %zu has other settings than were asked for", files->author, file);
    return task->mode == MODE_LOSSY || *squared_error == 0 ||
           FAIL(name, "WRONG PIXELS from %s's file %zu", files->author, file);
}

bool files_judge(const struct files *files, struct side *side)
{
    const struct workload *workload = files->task->workload;
    double total_error = 0;
    size_t samples = 0;
    size_t bytes = 0;
    bool ok = true;
    for (size_t i = 0; i < workload->count; i++) {
        double squared_error = 0;
        ok = ok && decode_specimen(files, i, &squared_error);
        total_error += squared_error;
        samples += workload->files[i].shape.bytes / workload->files[i].shape.sample_bytes;
        bytes += files->specimens[i].length;
    }
    side->bytes = (double)bytes / (double)workload->count;
    side->psnr = ok && total_error > 0 ? 10 * log10((double)samples / total_error) : 0;
    return ok;
}

static const struct specimen *specimen_of(const struct files *files, size_t image)
{
    return &files->specimens[task_file(files->task, image)];
}

/* More than the length, which a program would not know beforehand. */
size_t files_capacity(const struct files *files, size_t image)
{
    const size_t length = specimen_of(files, image)->length;
    return length + length / 4;
}

bool files_place(struct files *files)
{
    for (size_t i = 0; i < files->task->trial.count; i++) {
        files->destinations[i] = allocate(files->task->workload->name, files_capacity(files, i), 1);
        if (!files->destinations[i])
            return false;
    }
    files_spoil(files);
    return true;
}

void files_spoil(const struct files *files)
{
    for (size_t i = 0; i < files->task->trial.count; i++) {
        memset(files->destinations[i], JUNK, specimen_of(files, i)->length);
        files->lengths[i] = 0;
    }
}

bool files_check(const struct files *files, size_t least)
{
    const char *name = files->task->workload->name;
    size_t written = 0;
    for (size_t i = 0; i < files->task->trial.count; i++) {
        const struct specimen *specimen = specimen_of(files, i);
        if (files->lengths[i] == 0)
            continue;
        if (files->lengths[i] != specimen->length ||
            memcmp(files->destinations[i], specimen->bytes, specimen->length) != 0)
            return FAIL(name, "WRONG BYTES: %s's image %zu (%zu bytes) differs from its first encoding (%zu)",
                        files->author, i, files->lengths[i], specimen->length);
        written++;
    }
    return written >= least || FAIL(name, "%s wrote only %zu of %zu files", files->author, written, least);
}
