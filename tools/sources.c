/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "sources.h"

#include "input.h"
#include "names.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 64
};

static bool make_room(struct sources *sources)
{
    if (sources->count < sources->capacity)
        return true;
    const size_t capacity = sources->capacity ? 2 * sources->capacity : FIRST_CAPACITY;
    struct source *items = reallocarray(sources->items, capacity, sizeof *items);
    if (!items)
        return FAIL(NULL, "out of memory");
    sources->items = items;
    sources->capacity = capacity;
    return true;
}

bool sources_add(struct sources *sources, const char *path, const char *name)
{
    if (!make_room(sources))
        return false;
    struct source *source = &sources->items[sources->count++];
    *source = (struct source){.path = name_format("%s", path),
                              .name = name_format("%s", name),
                              .stem_length = (size_t)(name_extension(name) - name)};
    return source->path && source->name;
}

bool sources_add_files(struct sources *sources, char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!sources_add(sources, paths[i], is_standard_stream(paths[i]) ? "stdin" : name_base(paths[i])))
            return false;
    return true;
}

static bool share_stem(const struct source *a, const struct source *b)
{
    return a->stem_length == b->stem_length && memcmp(a->name, b->name, a->stem_length) == 0;
}

static int compare_by_stem(const void *first, const void *second)
{
    const struct source *a = first;
    const struct source *b = second;
    const int order =
        memcmp(a->name, b->name, a->stem_length < b->stem_length ? a->stem_length : b->stem_length);
    if (order != 0)
        return order;
    if (a->stem_length != b->stem_length)
        return a->stem_length < b->stem_length ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void sort_by_stem(struct sources *sources)
{
    if (sources->count > 1)
        qsort(sources->items, sources->count, sizeof *sources->items, compare_by_stem);
}

bool sources_would_be_distinct(char *const *paths, size_t count)
{
    struct sources sources = {0};
    bool distinct = sources_add_files(&sources, paths, count);
    if (distinct) {
        sort_by_stem(&sources);
        for (const struct source *b = sources.items + 1; b < sources.items + count; b++)
            if (b->stem_length > 0 && share_stem(b - 1, b))
                distinct = FAIL(NULL, "%s and %s would share an output name; --recursive keeps them apart",
                                b[-1].path, b->path);
    }
    sources_close(&sources);
    return distinct;
}

static void free_source(struct source *source)
{
    free(source->path);
    free(source->name);
}

static void drop_repeats(struct sources *sources)
{
    size_t kept = 0;
    for (size_t i = 0; i < sources->count; i++) {
        if (kept > 0 && strcmp(sources->items[kept - 1].name, sources->items[i].name) == 0)
            free_source(&sources->items[i]);
        else
            sources->items[kept++] = sources->items[i];
    }
    sources->count = kept;
}

/* Returns whether there were any. */
static bool lengthen_shared_stems(struct sources *sources)
{
    bool found = false;
    for (size_t first = 0, end = 1; first < sources->count; first = end++) {
        while (end < sources->count && share_stem(&sources->items[first], &sources->items[end]))
            end++;
        if (end - first == 1)
            continue;
        for (size_t i = first; i < end; i++)
            sources->items[i].stem_length = strlen(sources->items[i].name);
        found = true;
    }
    return found;
}

void sources_make_distinct(struct sources *sources)
{
    sort_by_stem(sources);
    drop_repeats(sources);
    /* A whole name may be another file's stem, as a.jp2 is that of a.jp2.old. */
    while (lengthen_shared_stems(sources))
        sort_by_stem(sources);
}

char *source_output(const struct source *source, const char *directory, const char *extension)
{
    return name_format("%s%s%.*s.%s", directory, *name_base(directory) ? "/" : "", (int)source->stem_length,
                       source->name, extension);
}

void sources_close(struct sources *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        free_source(&sources->items[i]);
    free(sources->items);
    *sources = (struct sources){0};
}
