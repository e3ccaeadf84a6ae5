/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "output.h"

#include "input.h"
#include "links.h"
#include "report.h"
#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    COPY_BYTES = 1 << 16,
    PIECE_BYTES = 1 << 24 /* a signal's handler waits for a write to a regular file to end */
};

static bool fail_with_errno(const char *name)
{
    return FAIL(name, "cannot write: %s", strerror(errno));
}

static bool copy_to_destination(const struct output *output)
{
    uint8_t bytes[COPY_BYTES];
    bool ok = fseek(output->stream, 0, SEEK_SET) == 0;
    while (ok && !feof(output->stream)) {
        const size_t count = fread(bytes, 1, sizeof bytes, output->stream);
        ok = !ferror(output->stream) && fwrite(bytes, 1, count, output->destination) == count;
    }
    return ok || fail_with_errno(output->name);
}

static bool close_streams(struct output *output, bool ok)
{
    if (output->destination) {
        ok = ok && copy_to_destination(output);
        (void)fclose(output->stream);
        output->stream = output->destination;
    }
    if (output->stream && fclose(output->stream) != 0 && ok)
        ok = fail_with_errno(output->name);
    output->stream = output->destination = NULL;
    return ok;
}

/* Takes over `file`, which may be the result of a call that failed. */
static bool open_stream(struct output *output, int file)
{
    output->stream = file >= 0 ? fdopen(file, "wb") : NULL;
    if (output->stream)
        return true;
    (void)fail_with_errno(output->name);
    if (file >= 0)
        (void)close(file);
    return false;
}

static mode_t new_file_mode(void)
{
    const mode_t mask = umask(0);
    (void)umask(mask);
    return 0666 & ~mask;
}

/* `existing` describes the file that will be replaced, if there is one. */
static int open_temporary(const char *target, const struct stat *existing)
{
    if (existing && access(target, W_OK) != 0)
        return -1;
    const int file = temporary_create(target);
    /* Some file systems have no permissions to set. */
    if (file >= 0)
        (void)fchmod(file, existing ? existing->st_mode & 0777 : new_file_mode());
    return file;
}

bool output_is_direct(const char *path)
{
    struct stat status;
    if (is_standard_stream(path))
        return true;
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return false;
    char *target = link_follow(path);
    const bool is_direct = !S_ISREG(status.st_mode) || (target && link_is_descriptor(target));
    free(target);
    return is_direct;
}

/* What a symbolic link points to is written, and never the link. Returns a descriptor, or -1. */
static int open_target(const char *path, const struct stat *existing)
{
    char *target = link_follow(path);
    if (!target)
        return -1;
    int file = -1;
    if (link_is_descriptor(target))
        file = link_open_descriptor(target);
    else if (existing && !S_ISREG(existing->st_mode))
        file = open(target, O_WRONLY);
    else
        file = open_temporary(target, existing);
    free(target);
    return file;
}

bool output_next(struct output *output, const char *path)
{
    const bool standard = is_standard_stream(path);
    if (!close_streams(output, true))
        return false;
    free(output->name);
    output->name = name_format("%s", standard ? "standard output" : path);
    if (!output->name)
        return false;

    struct stat status;
    const bool exists = (standard ? fstat(STDOUT_FILENO, &status) : stat(path, &status)) == 0;
    if (!exists && errno != ENOENT)
        return fail_with_errno(output->name);
    if (exists && file_set_has(output->inputs, &status))
        return FAIL(output->name, "this output is also an input");
    return open_stream(output, standard ? dup(STDOUT_FILENO) : open_target(path, exists ? &status : NULL));
}

bool output_next_seekable(struct output *output, const char *path)
{
    if (!output_next(output, path))
        return false;
    if (!output_is_direct(path))
        return true;
    FILE *spool = tmpfile();
    if (!spool)
        return FAIL(output->name, "cannot make a temporary file for it: %s", strerror(errno));
    output->destination = output->stream;
    output->stream = spool;
    return true;
}

bool output_write(struct output *output, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        const size_t piece = count - done < PIECE_BYTES ? count - done : PIECE_BYTES;
        if (fwrite((const uint8_t *)bytes + done, 1, piece, output->stream) != piece)
            return fail_with_errno(output->name);
        done += piece;
    }
    return true;
}

bool output_print(struct output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int result = vfprintf(output->stream, format, arguments);
    va_end(arguments);
    return result >= 0 || fail_with_errno(output->name);
}

bool output_end(struct output *output, bool keep)
{
    const bool published =
        close_streams(output, keep) && (temporary_publish() || fail_with_errno(output->name));
    temporary_clear();
    free(output->name);
    return published;
}

bool output_make_directory(const char *path)
{
    char *prefix = name_format("%s/", path);
    if (!prefix)
        return false;
    int failure = 0;
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        failure = mkdir(prefix, 0777) == 0 ? 0 : errno;
        *slash = '/';
    }
    free(prefix);

    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    return FAIL(path, "cannot make the directory: %s", strerror(failure));
}
