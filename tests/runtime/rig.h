/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What the runtime's tests share. Each case starts with a fresh context and stream, and fails if it leaks
 * host memory or, on the fake driver, misuses the driver or leaves an object neither freed nor counted as
 * abandoned.
 */
#ifndef J2KCUDA_TESTS_RUNTIME_RIG_H
#define J2KCUDA_TESTS_RUNTIME_RIG_H

#include "fakecuda/api.h"
#include "support/drivers.h"
#include "support/host_memory.h"
#include "support/tap.h"

#include <j2kcuda/runtime.h>

#include <pthread.h>
#include <string.h>

extern const struct test_driver *driver;
extern const struct fakecuda *fake; /* null on a real GPU */
extern j2kcuda_context *context;
extern j2kcuda_stream *stream;
extern _Thread_local j2kcuda_error error;

void run_case(const struct test_driver *on, const char *name, void (*body)(void));
#define CASE(body) run_case(on, #body, body)

/* Checks of a call that reports into `error`. */
bool check_status(const char *file, int line, const char *text, j2kcuda_status actual,
                  j2kcuda_status expected);
#define OK(call) check_status(__FILE__, __LINE__, #call, call, J2KCUDA_OK)
#define FAILS(call, kind) check_status(__FILE__, __LINE__, #call, call, J2KCUDA_ERROR_##kind)
#define CHECK_HEALTHY() OK(j2kcuda_context_check(context, &error))
#define CHECK_QUARANTINED() FAILS(j2kcuda_context_check(context, &error), POISONED)

j2kcuda_context_options default_options(void);
void close_context(void);
void reopen_context(const j2kcuda_context_options *options);
void reopen_with_cap(size_t cap);

/* Makers that fail the case instead of returning a status. */
j2kcuda_context *new_context(j2kcuda_context_kind kind);
j2kcuda_stream *new_stream(j2kcuda_context *owner);
j2kcuda_buffer *new_buffer(size_t size);
j2kcuda_pinned *new_pinned(size_t size);
j2kcuda_pool *new_pool(const j2kcuda_pool_options *options);
j2kcuda_buffer *check_out(j2kcuda_pool *pool, size_t size);
j2kcuda_event *new_event(j2kcuda_event_kind kind);
j2kcuda_submission *begin(void);

/* A submission with an unfinished fill of the whole buffer. */
j2kcuda_submission *begin_filling(j2kcuda_buffer *buffer, uint8_t value);
uint32_t first_word(j2kcuda_buffer *buffer);

j2kcuda_diagnostics diagnostics(void);
j2kcuda_budget_snapshot budget(void);
j2kcuda_pinned_snapshot pinned_pool(void);
j2kcuda_pool_snapshot pool_state(j2kcuda_pool *pool);

/*
 * add_to_words(words, count, addend), which faults on a null address, and linger(nanoseconds). Their module
 * has a variable two_words.
 */
j2kcuda_kernel_source kernel_source(const char *entry);
const j2kcuda_kernel *load_kernel(const char *entry);
j2kcuda_status queue_addition(j2kcuda_submission *submission, const j2kcuda_kernel *kernel,
                              j2kcuda_buffer *words, uint32_t addend, j2kcuda_error *failure);
/* Keeps a real GPU's stream busy for 50 ms, so that work is as late there as on the fake. */
void queue_delay(j2kcuda_submission *submission);

pthread_t start_thread(void *(*body)(void *), void *argument);
void join_thread(pthread_t thread);
void run_threads(size_t count, void *(*body)(void *), void *argument);

/* The rest is for the fake driver. */
void fail_next(const char *call, int code);
void quarantine(void);

/* The names of the driver calls since the last mark, less those that bind and unbind, joined by spaces. */
void mark_calls(void);
const char *calls_since_mark(void);
uint64_t call_count_since_mark(void);
bool check_calls(const char *file, int line, const char *expected);
#define CHECK_CALLS(expected) check_calls(__FILE__, __LINE__, expected)

#endif
