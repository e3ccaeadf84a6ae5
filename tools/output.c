/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "output.h"

#include "input.h"
#include "report.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct pending_file {
    struct pending_file *next;
    char *target;
    char *temporary; /* NULL unless the file exists under that name */
};

static const int ending_signals[] = {SIGHUP, SIGINT, SIGTERM};
enum {
    SIGNAL_COUNT = sizeof ending_signals / sizeof *ending_signals,
    PIECE_BYTES = 1 << 24 /* written between looks for a signal */
};
static struct sigaction former_actions[SIGNAL_COUNT];
static atomic_int caught_signal;

static void note_signal(int number)
{
    caught_signal = number;
}

static bool fail_with_errno(const char *name)
{
    return FAIL(name, "cannot write: %s", strerror(errno));
}

void output_begin(struct output *output, const struct file_set *inputs)
{
    *output = (struct output){.inputs = inputs};
    const struct sigaction action = {.sa_handler = note_signal};
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        if (sigaction(ending_signals[i], NULL, &former_actions[i]) == 0 &&
            former_actions[i].sa_handler != SIG_IGN)
            (void)sigaction(ending_signals[i], &action, NULL);
}

static bool close_stream(struct output *output, bool ok)
{
    if (output->stream && fclose(output->stream) != 0 && ok)
        ok = fail_with_errno(output->name);
    free(output->name);
    output->stream = NULL;
    output->name = NULL;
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
static bool open_temporary(struct output *output, const struct stat *existing)
{
    struct pending_file *file = allocate(output->name, 1, sizeof *file);
    if (!file)
        return false;
    file->next = output->pending;
    output->pending = file;

    /* Replace what a symbolic link points to, not the link. */
    file->target = existing ? realpath(output->name, NULL) : strdup(output->name);
    if (!file->target || (existing && access(file->target, W_OK) != 0))
        return fail_with_errno(output->name);
    char *temporary =
        name_format("%.*s.j2kcuda-XXXXXX", (int)(name_base(file->target) - file->target), file->target);
    if (!temporary)
        return false;
    const int descriptor = mkstemp(temporary);
    if (descriptor < 0) {
        (void)fail_with_errno(output->name);
        free(temporary);
        return false;
    }
    file->temporary = temporary;
    /* Some file systems have no permissions to set. */
    (void)fchmod(descriptor, existing ? existing->st_mode & 0777 : new_file_mode());
    return open_stream(output, descriptor);
}

bool output_next(struct output *output, const char *path)
{
    const bool standard = is_standard_stream(path);
    if (!close_stream(output, true))
        return false;
    output->name = name_format("%s", standard ? "standard output" : path);
    if (!output->name)
        return false;

    struct stat status;
    if ((standard ? fstat(STDOUT_FILENO, &status) : stat(path, &status)) != 0)
        return errno == ENOENT ? open_temporary(output, NULL) : fail_with_errno(output->name);
    if (file_set_has(output->inputs, &status))
        return FAIL(output->name, "this output is also an input");
    if (standard)
        return open_stream(output, dup(STDOUT_FILENO));
    if (S_ISREG(status.st_mode))
        return open_temporary(output, &status);
    output->stream = fopen(path, "wb");
    return output->stream || fail_with_errno(path);
}

bool output_continues(const struct output *output)
{
    return !caught_signal || FAIL(output->name, "interrupted");
}

bool output_write(struct output *output, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        const size_t piece = count - done < PIECE_BYTES ? count - done : PIECE_BYTES;
        if (!output_continues(output))
            return false;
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

static bool publish(struct pending_file *files)
{
    for (struct pending_file *file = files; file; file = file->next) {
        if (rename(file->temporary, file->target) != 0) {
            (void)fail_with_errno(file->target);
            for (const struct pending_file *done = files; done != file; done = done->next)
                (void)unlink(done->target);
            return false;
        }
        free(file->temporary);
        file->temporary = NULL;
    }
    return true;
}

bool output_end(struct output *output, bool keep)
{
    const bool published = close_stream(output, keep) && publish(output->pending);
    while (output->pending) {
        struct pending_file *file = output->pending;
        output->pending = file->next;
        if (file->temporary)
            (void)unlink(file->temporary);
        free(file->temporary);
        free(file->target);
        free(file);
    }
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        (void)sigaction(ending_signals[i], &former_actions[i], NULL);
    if (caught_signal)
        (void)raise(caught_signal);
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
