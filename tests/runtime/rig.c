/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "runtime/rig.h"

#include <stdio.h>

const struct test_driver *driver;
const struct fakecuda *fake;
j2kcuda_context *context;
j2kcuda_stream *stream;
_Thread_local j2kcuda_error error;

static uint64_t mark;

static const char ptx[] =
    ".version 6.4\n"
    ".target sm_75\n"
    ".address_size 64\n"
    ".visible .global .align 4 .b8 two_words[8];\n"
    ".visible .entry add_to_words(.param .u64 words, .param .u32 n, .param .u32 addend)\n"
    "{\n"
    "    .reg .pred past;\n"
    "    .reg .u32 i, block, width, count, word, amount;\n"
    "    .reg .u64 at;\n"
    "    mov.u32 i, %tid.x;\n"
    "    mov.u32 block, %ctaid.x;\n"
    "    mov.u32 width, %ntid.x;\n"
    "    mad.lo.u32 i, block, width, i;\n"
    "    ld.param.u32 count, [n];\n"
    "    setp.ge.u32 past, i, count;\n"
    "    @past ret;\n"
    "    ld.param.u64 at, [words];\n"
    "    ld.param.u32 amount, [addend];\n"
    "    mad.wide.u32 at, i, 4, at;\n"
    "    ld.global.u32 word, [at];\n"
    "    add.u32 word, word, amount;\n"
    "    st.global.u32 [at], word;\n"
    "    ret;\n"
    "}\n"
    ".visible .entry linger(.param .u64 nanoseconds)\n"
    "{\n"
    "    .reg .pred early;\n"
    "    .reg .u64 now, until;\n"
    "    ld.param.u64 until, [nanoseconds];\n"
    "    mov.u64 now, %globaltimer;\n"
    "    add.u64 until, until, now;\n"
    "again:\n"
    "    mov.u64 now, %globaltimer;\n"
    "    setp.lt.u64 early, now, until;\n"
    "    @early bra again;\n"
    "    ret;\n"
    "}\n";

bool check_status(const char *file, int line, const char *text, j2kcuda_status actual,
                  j2kcuda_status expected)
{
    if (actual == expected)
        return actual == J2KCUDA_OK || tap_check_equal(file, line, "error.status", error.status, actual);
    tap_fail("%s:%d: %s gave \"%s\", not \"%s\"; last error: %s", file, line, text,
             j2kcuda_status_name(actual), j2kcuda_status_name(expected), error.message);
    return false;
}

j2kcuda_context_options default_options(void)
{
    j2kcuda_context_options options;
    j2kcuda_context_options_init(&options);
    return options;
}

void close_context(void)
{
    j2kcuda_stream_release(stream);
    j2kcuda_context_release(context);
    stream = NULL;
    context = NULL;
}

void reopen_context(const j2kcuda_context_options *options)
{
    close_context();
    if (j2kcuda_context_create(options, &context, &error) != J2KCUDA_OK)
        tap_bail_out("%s", error.message);
    stream = new_stream(context);
}

void reopen_with_cap(size_t cap)
{
    j2kcuda_context_options options = default_options();
    options.host_cap = cap;
    reopen_context(&options);
}

static void check_books(uint64_t abandoned)
{
    const struct fakecuda_books books = fake->books();
    uint64_t left_behind = 0;
    for (size_t kind = 0; kind < FAKECUDA_OBJECT_KINDS; kind++)
        left_behind += books.objects[kind].reclaimed;
    CHECK_EQUAL(abandoned, left_behind);
    CHECK_EQUAL(fake->capture_mode(), CU_CAPTURE_GLOBAL);
    if (!fake->check_all_released())
        tap_fail("%s", fake->first_violation());
    fake->reset();
}

void run_case(const struct test_driver *on, const char *name, void (*body)(void))
{
    driver = on;
    fake = on->fake;
    tap_begin("%s", name);
    const int64_t blocks = host_memory_usage().live_blocks;
    const uint64_t abandoned = j2kcuda_process_abandoned().count;
    reopen_context(NULL);
    body();
    host_memory_stop_failing();
    close_context();
    CHECK_EQUAL(host_memory_usage().live_blocks, blocks);
    if (fake)
        check_books(j2kcuda_process_abandoned().count - abandoned);
    tap_end();
}

j2kcuda_context *new_context(j2kcuda_context_kind kind)
{
    j2kcuda_context_options options = default_options();
    j2kcuda_context *created = NULL;
    options.kind = kind;
    OK(j2kcuda_context_create(&options, &created, &error));
    return created;
}

j2kcuda_stream *new_stream(j2kcuda_context *owner)
{
    j2kcuda_stream *created = NULL;
    OK(j2kcuda_stream_create(owner, &created, &error));
    return created;
}

j2kcuda_buffer *new_buffer(size_t size)
{
    j2kcuda_buffer *buffer = NULL;
    OK(j2kcuda_buffer_create(context, size, &buffer, &error));
    return buffer;
}

j2kcuda_pinned *new_pinned(size_t size)
{
    j2kcuda_pinned *block = NULL;
    OK(j2kcuda_pinned_checkout(context, size, &block, &error));
    return block;
}

j2kcuda_pool *new_pool(const j2kcuda_pool_options *options)
{
    j2kcuda_pool *pool = NULL;
    OK(j2kcuda_pool_create(context, options, &pool, &error));
    return pool;
}

j2kcuda_buffer *check_out(j2kcuda_pool *pool, size_t size)
{
    j2kcuda_buffer *buffer = NULL;
    OK(j2kcuda_pool_checkout(pool, size, &buffer, &error));
    return buffer;
}

j2kcuda_event *new_event(j2kcuda_event_kind kind)
{
    j2kcuda_event *event = NULL;
    OK(j2kcuda_event_create(context, kind, &event, &error));
    return event;
}

j2kcuda_submission *begin(void)
{
    j2kcuda_submission *submission = NULL;
    OK(j2kcuda_submission_begin(stream, &submission, &error));
    return submission;
}

j2kcuda_submission *begin_filling(j2kcuda_buffer *buffer, uint8_t value)
{
    j2kcuda_submission *submission = begin();
    OK(j2kcuda_submission_fill(submission, buffer, 0, value, j2kcuda_buffer_size(buffer), &error));
    return submission;
}

uint32_t first_word(j2kcuda_buffer *buffer)
{
    uint32_t word = 0;
    OK(j2kcuda_stream_download(stream, &word, sizeof word, buffer, 0, sizeof word, &error));
    return word;
}

j2kcuda_diagnostics diagnostics(void)
{
    j2kcuda_diagnostics counters = {0};
    OK(j2kcuda_context_diagnostics(context, &counters, &error));
    return counters;
}

j2kcuda_budget_snapshot budget(void)
{
    j2kcuda_budget_snapshot snapshot = {0};
    OK(j2kcuda_budget_inspect(context, &snapshot, &error));
    return snapshot;
}

j2kcuda_pinned_snapshot pinned_pool(void)
{
    j2kcuda_pinned_snapshot snapshot = {0};
    OK(j2kcuda_pinned_audit(context, &error));
    OK(j2kcuda_pinned_inspect(context, &snapshot, &error));
    return snapshot;
}

j2kcuda_pool_snapshot pool_state(j2kcuda_pool *pool)
{
    j2kcuda_pool_snapshot snapshot = {0};
    OK(j2kcuda_pool_inspect(pool, &snapshot, &error));
    return snapshot;
}

j2kcuda_kernel_source kernel_source(const char *entry)
{
    return (j2kcuda_kernel_source){"test", ptx, sizeof ptx, entry};
}

const j2kcuda_kernel *load_kernel(const char *entry)
{
    const j2kcuda_kernel_source source = kernel_source(entry);
    const j2kcuda_kernel *kernel = NULL;
    OK(j2kcuda_kernel_load(context, &source, &kernel, &error));
    return kernel;
}

j2kcuda_status queue_addition(j2kcuda_submission *submission, const j2kcuda_kernel *kernel,
                              j2kcuda_buffer *words, uint32_t addend, j2kcuda_error *failure)
{
    uint64_t address = j2kcuda_buffer_address(words);
    uint32_t count = (uint32_t)(j2kcuda_buffer_size(words) / sizeof addend);
    void *arguments[] = {&address, &count, &addend};
    j2kcuda_launch launch;
    j2kcuda_launch_init(&launch, kernel, (count + 127) / 128, 128, arguments);
    const j2kcuda_status status = j2kcuda_submission_hold(submission, words, failure);
    return status == J2KCUDA_OK ? j2kcuda_submission_launch(submission, &launch, failure) : status;
}

void queue_delay(j2kcuda_submission *submission)
{
    uint64_t nanoseconds = 50000000;
    void *arguments[] = {&nanoseconds};
    j2kcuda_launch launch;
    j2kcuda_launch_init(&launch, load_kernel("linger"), 1, 1, arguments);
    OK(j2kcuda_submission_launch(submission, &launch, &error));
}

pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, argument) != 0)
        tap_bail_out("cannot start a thread");
    return thread;
}

void join_thread(pthread_t thread)
{
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
}

void run_threads(size_t count, void *(*body)(void *), void *argument)
{
    pthread_t *threads = test_allocate(count * sizeof *threads);
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(body, argument);
    for (size_t i = 0; i < count; i++)
        join_thread(threads[i]);
    test_free(threads);
}

void fail_next(const char *call, int code)
{
    fake->inject((struct fakecuda_fault){.call = call, .code = code});
}

void quarantine(void)
{
    fail_next("cuCtxSynchronize", CU_ILLEGAL_ADDRESS);
    CHECK_EQUAL(j2kcuda_context_synchronize(context, NULL), J2KCUDA_ERROR_DRIVER);
}

void mark_calls(void)
{
    mark = fake->calls(NULL);
}

uint64_t call_count_since_mark(void)
{
    return fake->calls(NULL) - mark;
}

const char *calls_since_mark(void)
{
    static char text[2048];
    size_t length = 0;
    text[0] = '\0';
    for (uint64_t i = mark; i < fake->calls(NULL) && length < sizeof text; i++) {
        const char *name = fake->call_name(i);
        if (!strstr(name, "Current") && !strstr(name, "CaptureMode"))
            length += (size_t)snprintf(text + length, sizeof text - length, "%s%s", length ? " " : "", name);
    }
    return text;
}

bool check_calls(const char *file, int line, const char *expected)
{
    const char *actual = calls_since_mark();
    const bool same = strcmp(actual, expected) == 0 && (expected[0] || call_count_since_mark() == 0);
    if (!same)
        tap_fail("%s:%d: the driver calls were \"%s\", not \"%s\"", file, line, actual, expected);
    return same;
}
