/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "file_set.h"

#include "input.h"
#include "report.h"

#include <stdlib.h>
#include <unistd.h>

static int compare_identities(const void *first, const void *second)
{
    const struct file_identity *a = first;
    const struct file_identity *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

bool file_set_open(struct file_set *set, const struct sources *sources)
{
    *set = (struct file_set){.files = allocate(NULL, sources->count, sizeof *set->files)};
    if (!set->files)
        return false;
    for (size_t i = 0; i < sources->count; i++) {
        const char *path = sources->items[i].path;
        struct stat status;
        const int result = is_standard_stream(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status);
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
