/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/tap.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TEXT_SIZE = 1024,
    MAX_REPORTS = 20
};

/* Lives in shared memory, so that child processes add to the same report. */
struct report {
    unsigned cases;
    unsigned failed_cases;
    bool open;
    atomic_uint failures;
    char name[TEXT_SIZE];
    char skip_reason[TEXT_SIZE];
};

static struct report *report;
static const char *name_prefix = "";

#define FORMAT_INTO(text, format)                                                                            \
    do {                                                                                                     \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        (void)vsnprintf(text, TEXT_SIZE, format, arguments);                                                 \
        va_end(arguments);                                                                                   \
    } while (0)

__attribute__((constructor)) static void open_report(void)
{
    /* Whole lines survive a crash and are not repeated by a fork. */
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED)
        tap_bail_out("no shared memory for the report");
}

void tap_set_prefix(const char *prefix)
{
    name_prefix = prefix;
}

void tap_begin(const char *format, ...)
{
    char name[TEXT_SIZE];
    FORMAT_INTO(name, format);
    for (char *at = strchr(name, '_'); at; at = strchr(at, '_'))
        *at = ' ';
    (void)snprintf(report->name, TEXT_SIZE, "%.100s%.900s", name_prefix, name);
    report->skip_reason[0] = '\0';
    report->failures = 0;
    report->open = true;
}

void tap_end(void)
{
    report->cases++;
    if (report->failures) {
        report->failed_cases++;
        printf("not ok %u - %s\n", report->cases, report->name);
    } else if (report->skip_reason[0]) {
        printf("ok %u - %s # SKIP %s\n", report->cases, report->name, report->skip_reason);
    } else {
        printf("ok %u - %s\n", report->cases, report->name);
    }
    report->open = false;
}

int tap_finish(void)
{
    printf("1..%u\n", report->cases);
    return report->failed_cases ? EXIT_FAILURE : EXIT_SUCCESS;
}

void tap_fail(const char *format, ...)
{
    char text[TEXT_SIZE];
    FORMAT_INTO(text, format);
    const bool outside_case = !report->open;
    if (outside_case)
        tap_begin("between cases");
    if (report->failures++ < MAX_REPORTS)
        printf("# %s\n", text);
    if (outside_case)
        tap_end();
}

void tap_skip(const char *format, ...)
{
    FORMAT_INTO(report->skip_reason, format);
}

unsigned tap_failures(void)
{
    return report->failures;
}

void tap_note(const char *format, ...)
{
    char text[TEXT_SIZE];
    FORMAT_INTO(text, format);
    printf("# %s\n", text);
}

void tap_bail_out(const char *format, ...)
{
    char text[TEXT_SIZE];
    FORMAT_INTO(text, format);
    printf("Bail out! %s\n", text);
    _exit(EXIT_FAILURE);
}

void tap_in_child(void (*body)(const void *data), const void *data)
{
    const bool inside_case = report->open;
    const pid_t child = fork();
    if (child == 0) {
        body(data);
        exit(EXIT_SUCCESS); /* not _exit: the leak checker runs from an exit handler */
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        tap_fail("could not run a child process");
    else if (WIFSIGNALED(status))
        tap_fail("the child process died of signal %d", WTERMSIG(status));
    else if (WEXITSTATUS(status) != EXIT_SUCCESS)
        tap_fail("the child process exited with status %d", WEXITSTATUS(status));
    if (report->open && !inside_case) {
        tap_fail("the child process ended inside this case");
        tap_end();
    }
}

void tap_report_false(const char *file, int line, const char *text)
{
    tap_fail("%s:%d: false: %s", file, line, text);
}

void tap_report_unequal(const char *file, int line, const char *text, intmax_t actual, intmax_t expected)
{
    tap_fail("%s:%d: %s is %jd, expected %jd", file, line, text, actual, expected);
}

bool tap_check_contains(const char *file, int line, const char *text, const char *part)
{
    if (text && strstr(text, part))
        return true;
    tap_fail("%s:%d: \"%s\" does not contain \"%s\"", file, line, text ? text : "(null)", part);
    return false;
}
