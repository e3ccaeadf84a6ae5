/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Times the runtime beside the bare driver, in turns, and checks what each copy and launch did. */
#include <j2kcuda/runtime.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MEBIBYTE ((size_t)1 << 20)
#define ROUNDS 15U
#define LAUNCHES 500U
#define LEAST_BYTES_A_ROUND (64U * MEBIBYTE)

static const char ptx[] = ".version 6.4\n"
                          ".target sm_75\n"
                          ".address_size 64\n"
                          ".visible .entry count(.param .u64 counter)\n"
                          "{\n"
                          "    .reg .u64 at;\n"
                          "    ld.param.u64 at, [counter];\n"
                          "    red.global.add.u32 [at], 1;\n"
                          "    ret;\n"
                          "}\n";

enum side {
    RUNTIME,
    DRIVER,
    SIDES
};

struct rig {
    j2kcuda_context *context;
    j2kcuda_stream *stream;
    const j2kcuda_driver *driver;
    j2kcuda_cu_result (*cuMemcpyHtoD_v2)(uint64_t target, const void *source, size_t bytes);
    j2kcuda_cu_result (*cuMemcpyDtoH_v2)(void *target, uint64_t source, size_t bytes);

    j2kcuda_buffer *buffer;
    uint64_t address;
    uint32_t *host;
    size_t size;
    j2kcuda_launch launch;
};

/* Does `count` operations, and returns the seconds that they took. */
typedef double operation(struct rig *rig, enum side side, uint32_t count);

static j2kcuda_error error;

static void need(j2kcuda_status status)
{
    if (status == J2KCUDA_OK)
        return;
    (void)fprintf(stderr, "bench-runtime: %s\n", error.message);
    exit(EXIT_FAILURE); /* NOLINT(concurrency-mt-unsafe): there is one thread */
}

static void expect(bool holds, const char *otherwise)
{
    need(holds ? J2KCUDA_OK : j2kcuda_error_set(&error, J2KCUDA_ERROR_INTERNAL, "%s", otherwise));
}

#define BARE(table, function, ...)                                                                           \
    need(j2kcuda_driver_error(rig->driver, #function, (table)->function(__VA_ARGS__), &error))

static double seconds(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The driver's call returns before its last bytes have arrived, and the runtime's after. */
static double upload(struct rig *rig, enum side side, uint32_t count)
{
    double total = 0;
    for (uint32_t i = 0; i < count; i++) {
        const double began = seconds();
        if (side == RUNTIME)
            need(j2kcuda_stream_upload(rig->stream, rig->buffer, 0, rig->host, rig->size, &error));
        else
            BARE(rig, cuMemcpyHtoD_v2, rig->address, rig->host, rig->size);
        total += seconds() - began;
        BARE(rig->driver, cuStreamSynchronize, NULL);
    }
    return total;
}

static double upload_and_wait(struct rig *rig, enum side side, uint32_t count)
{
    const double began = seconds();
    (void)upload(rig, side, count);
    return seconds() - began;
}

static double download(struct rig *rig, enum side side, uint32_t count)
{
    const double began = seconds();
    for (uint32_t i = 0; i < count; i++) {
        if (side == RUNTIME)
            need(j2kcuda_stream_download(rig->stream, rig->host, rig->size, rig->buffer, 0, rig->size,
                                         &error));
        else
            BARE(rig, cuMemcpyDtoH_v2, rig->host, rig->address, rig->size);
    }
    return seconds() - began;
}

static void launch_bare(struct rig *rig)
{
    BARE(rig->driver, cuLaunchKernel, j2kcuda_kernel_handle(rig->launch.kernel), 1, 1, 1, 1, 1, 1, 0,
         j2kcuda_stream_handle(rig->stream), rig->launch.arguments, NULL);
}

static double queue_launches(struct rig *rig, enum side side, uint32_t count)
{
    j2kcuda_submission *work = NULL;
    need(j2kcuda_submission_begin(rig->stream, &work, &error));
    const double began = seconds();
    for (uint32_t i = 0; i < count; i++) {
        if (side == RUNTIME)
            need(j2kcuda_submission_launch(work, &rig->launch, &error));
        else
            launch_bare(rig);
    }
    const double total = seconds() - began;
    need(j2kcuda_submission_wait(work, &error));
    j2kcuda_submission_discard(work);
    return total;
}

static double launch_and_wait(struct rig *rig, enum side side, uint32_t count)
{
    const double began = seconds();
    for (uint32_t i = 0; i < count; i++) {
        if (side == RUNTIME) {
            need(j2kcuda_stream_run(rig->stream, &rig->launch, &rig->buffer, 1, &error));
        } else {
            launch_bare(rig);
            BARE(rig->driver, cuStreamSynchronize, j2kcuda_stream_handle(rig->stream));
        }
    }
    return seconds() - began;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Prints each side's median. The sides swap places each round. */
static void compare(struct rig *rig, const char *name, operation *run, uint32_t count)
{
    double times[SIDES][ROUNDS];
    for (uint32_t turn = 0; turn < SIDES * ROUNDS; turn++) {
        const enum side side = (enum side)((turn + turn / SIDES) % SIDES);
        times[side][turn / SIDES] = 1e6 * run(rig, side, count) / count;
    }
    for (enum side side = 0; side < SIDES; side++)
        qsort(times[side], ROUNDS, sizeof(double), by_value);
    const double ours = times[RUNTIME][ROUNDS / 2];
    const double theirs = times[DRIVER][ROUNDS / 2];
    printf("%-22s %12.2f %12.2f %6.2f\n", name, ours, theirs, ours / theirs);
}

static void set_size(struct rig *rig, size_t size)
{
    j2kcuda_buffer_release(rig->buffer);
    free(rig->host);
    need(j2kcuda_buffer_create(rig->context, size, &rig->buffer, &error));
    rig->address = j2kcuda_buffer_address(rig->buffer);
    rig->host = calloc(1, size);
    rig->size = size;
    expect(rig->host != NULL, "out of host memory");
}

static void check_copy(struct rig *rig, enum side up, enum side down)
{
    const size_t words = rig->size / sizeof(uint32_t);
    for (size_t i = 0; i < words; i++)
        rig->host[i] = (uint32_t)i + up;
    (void)upload(rig, up, 1);
    memset(rig->host, 0xFF, rig->size);
    (void)download(rig, down, 1);
    for (size_t i = 0; i < words; i++)
        expect(rig->host[i] == (uint32_t)i + up, "a copy changed the data");
}

static void compare_copies(struct rig *rig, size_t mebibytes)
{
    char name[32];
    set_size(rig, mebibytes * MEBIBYTE);
    check_copy(rig, RUNTIME, DRIVER);
    check_copy(rig, DRIVER, RUNTIME);
    const uint32_t count = (uint32_t)((LEAST_BYTES_A_ROUND + rig->size - 1) / rig->size);
    (void)snprintf(name, sizeof name, "upload %zu MiB", mebibytes);
    compare(rig, name, upload, count);
    if (count > 1)
        compare(rig, "  until it has arrived", upload_and_wait, count);
    (void)snprintf(name, sizeof name, "download %zu MiB", mebibytes);
    compare(rig, name, download, count);
}

static void compare_launches(struct rig *rig)
{
    const j2kcuda_kernel_source source = {"bench", ptx, sizeof ptx, "count"};
    const j2kcuda_kernel *kernel = NULL;
    void *arguments[] = {&rig->address};
    need(j2kcuda_kernel_load(rig->context, &source, &kernel, &error));
    j2kcuda_launch_init(&rig->launch, kernel, 1, 1, arguments);
    set_size(rig, sizeof(uint32_t));
    (void)upload(rig, RUNTIME, 1);
    compare(rig, "queue a launch", queue_launches, LAUNCHES);
    compare(rig, "launch and wait", launch_and_wait, LAUNCHES);
    (void)download(rig, RUNTIME, 1);
    expect(rig->host[0] == 2U * SIDES * ROUNDS * LAUNCHES, "some launches did not run");
    rig->launch.arguments = NULL;
}

static void open_rig(struct rig *rig)
{
    j2kcuda_cu_symbol symbol = NULL;
    need(j2kcuda_context_create(NULL, &rig->context, &error));
    need(j2kcuda_stream_create(rig->context, &rig->stream, &error));
    rig->driver = j2kcuda_context_driver(rig->context);
    need(j2kcuda_driver_symbol(rig->driver, "cuMemcpyHtoD_v2", &symbol, &error));
    rig->cuMemcpyHtoD_v2 = (j2kcuda_cu_result(*)(uint64_t, const void *, size_t))symbol;
    need(j2kcuda_driver_symbol(rig->driver, "cuMemcpyDtoH_v2", &symbol, &error));
    rig->cuMemcpyDtoH_v2 = (j2kcuda_cu_result(*)(void *, uint64_t, size_t))symbol;
}

int main(void)
{
    static const size_t mebibytes[] = {1, 256, 2048};
    struct rig rig = {0};
    j2kcuda_scope scope;
    j2kcuda_budget_snapshot budget;
    open_rig(&rig);
    /* The bare driver needs its context current, so both sides have it. */
    need(j2kcuda_scope_enter(rig.context, "bench", &scope, &error));
    printf("%s\n%-22s %12s %12s %6s\n", j2kcuda_context_device(rig.context)->name, "microseconds", "runtime",
           "driver", "ratio");
    compare_launches(&rig);
    for (size_t i = 0; i < sizeof mebibytes / sizeof mebibytes[0]; i++)
        compare_copies(&rig, mebibytes[i]);
    need(j2kcuda_scope_leave(&scope, J2KCUDA_OK, &error));
    need(j2kcuda_budget_inspect(rig.context, &budget, &error));
    printf("peak pinned memory: %.1f MiB\n", (double)budget.peak / MEBIBYTE);

    free(rig.host);
    j2kcuda_buffer_release(rig.buffer);
    j2kcuda_stream_release(rig.stream);
    j2kcuda_context_release(rig.context);
    return EXIT_SUCCESS;
}
