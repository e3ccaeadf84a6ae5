/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "report.h"

#include "escape.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool progress_shown;

static void erase_progress(void)
{
    if (!progress_shown)
        return;
    (void)fputs("\r\033[K", stderr);
    (void)fflush(stderr);
    progress_shown = false;
}

void report(const char *subject, const char *format, ...)
{
    char message[3 * PATH_MAX]; /* it may name two files */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    erase_progress();
    (void)fputs("j2kcuda: ", stderr);
    if (subject) {
        print_name(stderr, subject);
        (void)fputs(": ", stderr);
    }
    print_name(stderr, message);
    (void)fputc('\n', stderr);
}

bool succeeded(const char *subject, j2kcuda_status status, const j2kcuda_error *error)
{
    return status == J2KCUDA_OK || FAIL(subject, "%s", error->message);
}

void report_failed_check(const char *subject, const j2kcuda_error *error)
{
    report(subject, "warning: %s: that is damage or its encoder's fault, and --strict refuses it",
           error->message);
}

void *allocate(const char *subject, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        report(subject, "out of memory for %.0f bytes", (double)count * (double)size);
    return memory;
}

void report_progress(size_t done, size_t total)
{
    if (done >= total) {
        erase_progress();
    } else if (total > 1 && isatty(STDERR_FILENO)) {
        (void)fprintf(stderr, "\r%zu of %zu files", done, total);
        (void)fflush(stderr);
        progress_shown = true;
    }
}
