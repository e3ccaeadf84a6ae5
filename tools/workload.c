/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "workload.h"

#include "names.h"
#include "report.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * A batch is as many images as fit these bounds. Two are in flight, so files beyond twice that are not read.
 */
#define BATCH_IMAGES 4096U
#define BATCH_INPUT_BYTES (UINT64_C(512) << 20)
#define GPU_BATCH_PIXEL_BYTES (UINT64_C(2) << 30)
#define CPU_BATCH_PIXEL_BYTES (UINT64_C(64) << 20)

static bool measure(struct workload_file *file, const char *path, uint64_t max_samples)
{
    j2kcuda_error error;
    j2kcuda_request_init(&file->request, file->input.bytes, file->input.length);
    j2kcuda_shape_init(&file->shape);
    /* Only subsampled channels need the flag, to be interleaved. */
    if (j2kcuda_request_measure(&file->request, &file->shape, NULL, 0, NULL) != J2KCUDA_OK)
        file->request.flags = J2KCUDA_UPSAMPLE;
    if (!succeeded(path, j2kcuda_request_measure(&file->request, &file->shape, NULL, 0, &error), &error))
        return false;
    return file->shape.bytes / file->shape.sample_bytes <= max_samples ||
           FAIL(path, "the image is over the limit on samples");
}

static bool add_file(struct workload *workload, const char *path, uint64_t max_samples)
{
    if (workload->count == 2 * BATCH_IMAGES || workload->input_bytes >= 2 * BATCH_INPUT_BYTES)
        return true;
    if (!workload->files)
        workload->files = allocate(path, 2 * BATCH_IMAGES, sizeof *workload->files);
    if (!workload->files)
        return false;

    struct workload_file *file = &workload->files[workload->count];
    if (!input_read(&file->input, path) || !measure(file, path, max_samples)) {
        input_close(&file->input);
        return false;
    }
    workload->count++;
    workload->input_bytes += file->input.length;
    workload->pixel_bytes += file->shape.bytes;
    return true;
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool add_directory(struct workload *workload, const char *path, uint64_t max_samples)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_visible, alphasort);
    if (count < 0)
        return FAIL(path, "%s", strerror(errno));
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *name = name_inside(path, entries[i]->d_name);
        ok = ok && name && (is_directory(name) || add_file(workload, name, max_samples));
        free(name);
        free(entries[i]);
    }
    free(entries);
    return ok && (workload->count > 0 || FAIL(path, "the folder has no files"));
}

static void set_name(struct workload *workload, const char *path)
{
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    (void)snprintf(workload->name, sizeof workload->name, "%.*s", (int)(end - start), path + start);
}

bool workload_add(struct workload *workload, const char *path, uint64_t max_samples)
{
    if (!workload->name[0])
        set_name(workload, path);
    return (is_directory(path) ? add_directory : add_file)(workload, path, max_samples);
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

bool workload_add_mix(struct workload *workload, char *paths)
{
    if (access(paths, F_OK) == 0 || !strchr(paths, '+'))
        return workload_add(workload, paths, J2KCUDA_DEFAULT_MAX_SAMPLES);
    (void)snprintf(workload->name, sizeof workload->name, "mixed");
    while (paths)
        if (!workload_add(workload, strsep(&paths, "+"), J2KCUDA_DEFAULT_MAX_SAMPLES))
            return false;
    return true;
}

size_t workload_batch_size(const struct workload *workload, j2kcuda_context *context)
{
    uint64_t pixel_bytes = context ? GPU_BATCH_PIXEL_BYTES : CPU_BATCH_PIXEL_BYTES;
    size_t free_bytes = 0;
    if (context && j2kcuda_context_available_memory(context, &free_bytes, NULL) == J2KCUDA_OK)
        pixel_bytes = smaller(pixel_bytes, free_bytes / 4);

    const uint64_t by_pixels = pixel_bytes * workload->count / (workload->pixel_bytes + 1);
    const uint64_t by_input = BATCH_INPUT_BYTES * workload->count / (workload->input_bytes + 1);
    const size_t size = (size_t)smaller(BATCH_IMAGES, smaller(by_pixels, by_input));
    /* Whole rounds of the files give every batch the same mix. */
    if (size > workload->count)
        return size - size % workload->count;
    return size > 0 ? size : 1;
}

void workload_close(struct workload *workload)
{
    for (size_t i = 0; i < workload->count; i++)
        input_close(&workload->files[i].input);
    free(workload->files);
    *workload = (struct workload){0};
}
