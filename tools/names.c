/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "names.h"

#include "input.h"
#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct stem {
    const char *path;
    const char *text;
    size_t length;
};

char *name_format(const char *format, ...)
{
    char *name = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&name, format, arguments);
    va_end(arguments);
    if (length >= 0)
        return name;
    report(NULL, "out of memory");
    return NULL;
}

const char *name_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *name_extension(const char *path)
{
    const char *base = name_base(path);
    const char *dot = strrchr(base, '.');
    return dot && dot != base ? dot : base + strlen(base);
}

char *name_beside(const char *path, const char *name)
{
    return name_format("%.*s%s", (int)(name_base(path) - path), path, name);
}

static struct stem stem_of(const char *path)
{
    const char *base = is_standard_stream(path) ? "stdin" : name_base(path);
    return (struct stem){.path = path, .text = base, .length = (size_t)(name_extension(base) - base)};
}

char *name_in_directory(const char *directory, const char *input, const char *extension)
{
    const struct stem stem = stem_of(input);
    const char *separator = *name_base(directory) ? "/" : "";
    return name_format("%s%s%.*s.%s", directory, separator, (int)stem.length, stem.text, extension);
}

static int compare_stems(const void *first, const void *second)
{
    const struct stem *a = first;
    const struct stem *b = second;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->text, b->text, a->length);
}

bool names_are_distinct(char *const *inputs, size_t count)
{
    struct stem *stems = allocate(NULL, count, sizeof *stems);
    if (!stems)
        return false;
    for (size_t i = 0; i < count; i++)
        stems[i] = stem_of(inputs[i]);
    qsort(stems, count, sizeof *stems, compare_stems);

    bool distinct = true;
    for (size_t i = 1; i < count; i++)
        if (stems[i].length > 0 && compare_stems(&stems[i - 1], &stems[i]) == 0)
            distinct = FAIL(NULL, "%s and %s would share an output name", stems[i - 1].path, stems[i].path);
    free(stems);
    return distinct;
}

static int compare_identities(const void *first, const void *second)
{
    const struct file_identity *a = first;
    const struct file_identity *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

bool file_set_open(struct file_set *set, char *const *paths, size_t count)
{
    *set = (struct file_set){.files = allocate(NULL, count, sizeof *set->files)};
    if (!set->files)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        const int result =
            is_standard_stream(paths[i]) ? fstat(STDIN_FILENO, &status) : stat(paths[i], &status);
        if (result == 0 && S_ISREG(status.st_mode))
            set->files[set->count++] = (struct file_identity){status.st_dev, status.st_ino};
    }
    qsort(set->files, set->count, sizeof *set->files, compare_identities);
    return true;
}

bool file_set_has(const struct file_set *set, const struct stat *status)
{
    const struct file_identity wanted = {status->st_dev, status->st_ino};
    return bsearch(&wanted, set->files, set->count, sizeof wanted, compare_identities) != NULL;
}

void file_set_close(struct file_set *set)
{
    free(set->files);
    *set = (struct file_set){0};
}
