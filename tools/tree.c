/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "tree.h"

#include "names.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The search of one path that the user gave. */
struct search {
    struct sources *sources;
    const struct file_choice *choice;
    char *path;
    const char *name; /* its place below the output folder: a folder's is empty or ends in a slash */
};

static void note_unreadable(struct sources *sources, const char *path, int failure)
{
    report(path, "%s", strerror(failure));
    sources->is_incomplete = true;
}

static bool has_signature(const struct search *search, const FTSENT *entry)
{
    const struct file_choice *choice = search->choice;
    uint8_t start[SIGNATURE_BYTES] = {0};
    const int file = open(entry->fts_path, O_RDONLY);
    const bool is_read = file >= 0 && read(file, start, sizeof start) >= 0;
    const bool matches = is_read && choice->kinds & 1U << signature_kind(start);
    if (!is_read)
        note_unreadable(search->sources, entry->fts_path, errno);
    else if (!matches &&
             (entry->fts_level == FTS_ROOTLEVEL || signature_is_expected(choice, entry->fts_name)))
        report(entry->fts_path, "warning: skipped a file that is not %s", choice->name);
    if (file >= 0)
        (void)close(file);
    return matches;
}

static bool is_wanted(const struct search *search, const FTSENT *entry)
{
    const char *path = entry->fts_path;
    struct stat status;
    if (stat(path, &status) != 0) {
        report(path, "warning: skipped a link that leads nowhere: %s", strerror(errno));
        return false;
    }
    if (S_ISDIR(status.st_mode)) {
        report(path, "warning: skipped a link to a folder");
        return false;
    }
    /* A look into a pipe would take its bytes, or wait for ever. */
    return S_ISREG(status.st_mode) ? has_signature(search, entry) : entry->fts_level == FTS_ROOTLEVEL;
}

static bool visit(const struct search *search, const FTSENT *entry)
{
    switch (entry->fts_info) {
    case FTS_D:
    case FTS_DC:
    case FTS_DP:
        return true;
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        note_unreadable(search->sources, entry->fts_path, entry->fts_errno);
        return true;
    default:
        break;
    }
    if (!is_wanted(search, entry))
        return true;
    const char *below = entry->fts_path + strlen(search->path);
    char *name = name_format("%s%s", search->name, below + strspn(below, "/"));
    const bool ok = name && sources_add(search->sources, entry->fts_path, name);
    free(name);
    return ok;
}

static bool search_below(const struct search *search)
{
    char *const roots[] = {search->path, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!tree)
        return FAIL(search->path, "%s", strerror(errno));
    const FTSENT *entry = fts_read(tree);
    while (entry && visit(search, entry))
        entry = fts_read(tree);
    /* The end of the tree clears errno. */
    const bool ok = !entry && (errno == 0 || FAIL(search->path, "%s", strerror(errno)));
    (void)fts_close(tree);
    return ok;
}

/* Like realpath(), except that a link at the end keeps the name that the user knows it by. */
static char *absolute_path(const char *path)
{
    const char *base = basename(strdupa(path));
    if (strcmp(base, ".") == 0 || strcmp(base, "..") == 0 || strcmp(base, "/") == 0)
        return realpath(path, NULL);
    char *folder = realpath(dirname(strdupa(path)), NULL);
    char *absolute = folder ? name_inside(folder, base) : NULL;
    free(folder);
    return absolute;
}

/* The absolute path, with a slash after a folder's. A failure gives NULL and sets errno. */
static char *locate(const char *path)
{
    struct stat status;
    char *absolute = stat(path, &status) == 0 ? absolute_path(path) : NULL;
    if (!absolute || !S_ISDIR(status.st_mode))
        return absolute;
    char *folder = name_inside(absolute, "");
    free(absolute);
    return folder;
}

/* The length of the deepest folder that all the places are in, with its slash. Some may be NULL. */
static size_t shared_length(char *const *places, size_t count)
{
    const char *first = NULL;
    size_t shared = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        if (!places[i])
            continue;
        first = first ? first : places[i];
        size_t folder = 0;
        for (size_t at = 0; at < shared && first[at] && first[at] == places[i][at]; at++)
            folder = first[at] == '/' ? at + 1 : folder;
        shared = folder;
    }
    return shared;
}

bool tree_search(struct sources *sources, char *const *paths, size_t count, const struct file_choice *choice)
{
    char **places = allocate(NULL, count, sizeof *places);
    if (!places)
        return false;
    for (size_t i = 0; i < count; i++) {
        places[i] = locate(paths[i]);
        if (!places[i])
            note_unreadable(sources, paths[i], errno);
    }
    const size_t shared = shared_length(places, count);
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        if (ok && places[i])
            ok = search_below(&(struct search){
                .sources = sources, .choice = choice, .path = paths[i], .name = places[i] + shared});
        free(places[i]);
    }
    free(places);
    if (!ok)
        return false;
    if (sources->count == 0)
        report(NULL, "warning: found no %s files", choice->name);
    sources_make_distinct(sources);
    return true;
}
