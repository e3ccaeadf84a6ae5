/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A TAP writer. A case is one line of output, and fails if any check inside it does. Checks may be made from
 * any thread while the case is open.
 *
 *     int main(void)
 *     {
 *         RUN(empty_pool_has_no_blocks);
 *         return tap_finish();
 *     }
 */
#ifndef J2KCUDA_TESTS_TAP_H
#define J2KCUDA_TESTS_TAP_H

#include <stdbool.h>
#include <stdint.h>

#define TAP_PRINTF __attribute__((format(printf, 1, 2)))

/* Opens and closes a case. Underscores in the name are printed as spaces. */
void tap_begin(const char *format, ...) TAP_PRINTF;
void tap_end(void);

/* Runs `function(...)` as a case named after the function. */
#define RUN(function) (tap_begin("%s", #function), (function)(), tap_end())
#define RUN_WITH(function, ...) (tap_begin("%s", #function), (function)(__VA_ARGS__), tap_end())

/* Prints the plan and returns the program's exit status. */
int tap_finish(void);

/* Marks the open case as failed or skipped. Failure wins. */
void tap_fail(const char *format, ...) TAP_PRINTF;
void tap_skip(const char *format, ...) TAP_PRINTF;

/* How many checks have failed in the open case. */
unsigned tap_failures(void);

/* Prints a comment. */
void tap_note(const char *format, ...) TAP_PRINTF;

/* Ends the program when it cannot go on at all. */
_Noreturn void tap_bail_out(const char *format, ...) TAP_PRINTF;

/* Sets the text put in front of the names of later cases. */
void tap_set_prefix(const char *prefix);

/*
 * Runs `body` in a child process and waits for it. The child's checks count towards the open case; with none
 * open, the child runs cases of its own. A crash or a sanitizer's report in the child is a failure.
 */
void tap_in_child(void (*body)(const void *data), const void *data);

void tap_report_false(const char *file, int line, const char *text);
void tap_report_unequal(const char *file, int line, const char *text, intmax_t actual, intmax_t expected);
bool tap_check_contains(const char *file, int line, const char *text, const char *part);

static inline bool tap_check(const char *file, int line, const char *text, bool passed)
{
    if (!passed)
        tap_report_false(file, line, text);
    return passed;
}

static inline bool tap_check_equal(const char *file, int line, const char *text, intmax_t actual,
                                   intmax_t expected)
{
    if (actual != expected)
        tap_report_unequal(file, line, text, actual, expected);
    return actual == expected;
}

/* Each check yields whether it passed. */
#define CHECK(condition) tap_check(__FILE__, __LINE__, #condition, (condition))
#define CHECK_EQUAL(actual, expected)                                                                        \
    tap_check_equal(__FILE__, __LINE__, #actual, (intmax_t)(actual), (intmax_t)(expected))
#define CHECK_CONTAINS(text, part) tap_check_contains(__FILE__, __LINE__, text, part)

/* A check that returns from the calling function, which is void, when it fails. */
#define REQUIRE(condition)                                                                                   \
    if (!CHECK(condition))                                                                                   \
    return

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
