/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Bridges to streams of other driver contexts: the default ones of the current context, and a green
 * context's.
 */
#include "runtime/rig.h"

#define HOST(name, ...) CHECK_EQUAL(DRIVER_CALL(driver, name)(__VA_ARGS__), CU_OK)

/* The fake needs neither. */
int cuDeviceGetDevResource(int device, void *resource, int type);
int cuDevResourceGenerateDesc(void **description, void *resources, unsigned count);

/* The host program sets a word late, in its current context. We then add to it, also late. */
static void add_between_host_operations(void *theirs)
{
    j2kcuda_pinned *block = new_pinned(sizeof(uint32_t));
    volatile uint32_t *word = j2kcuda_pinned_data(block);
    uint64_t address = (uintptr_t)word;
    j2kcuda_launch addition;
    void *arguments[] = {&address, &(uint32_t){1}, &(uint32_t){2}};
    j2kcuda_launch_init(&addition, load_kernel("add_to_words"), 1, 1, arguments);
    load_kernel("linger");
    *word = 0;

    void *module = NULL;
    void *linger = NULL;
    void *before = NULL;
    void *after = NULL;
    HOST(cuCtxGetCurrent, &before);
    HOST(cuModuleLoadDataEx, &module, kernel_source("linger").image, 0, NULL, NULL);
    HOST(cuModuleGetFunction, &linger, module, "linger");
    HOST(cuLaunchKernel, linger, 1, 1, 1, 1, 1, 1, 0, theirs, (void *[]){&(uint64_t){200000000}}, NULL);
    HOST(cuMemsetD32Async, address, 40, 1, theirs);

    j2kcuda_bridge bridge;
    j2kcuda_submission *work = begin();
    OK(j2kcuda_bridge_open(context, theirs, &bridge, &error));
    OK(j2kcuda_bridge_join(&bridge, stream, &error));
    queue_delay(work);
    OK(j2kcuda_submission_launch(work, &addition, &error));
    OK(j2kcuda_bridge_close(&bridge, J2KCUDA_OK, &error));
    CHECK_EQUAL(*word, 0);

    HOST(cuCtxGetCurrent, &after);
    CHECK(after == before);
    HOST(cuStreamSynchronize, theirs);
    CHECK_EQUAL(*word, 42);
    OK(j2kcuda_submission_finish(work, &error));
    HOST(cuModuleUnload, module);
    j2kcuda_pinned_release(block);
}

static void default_handles_mean_the_streams_of_the_current_context(void)
{
    void *other = NULL;
    HOST(cuCtxCreate_v2, &other, 0, 0);
    for (uintptr_t handle = 0; handle <= CU_PER_THREAD_STREAM; handle++)
        add_between_host_operations((void *)handle);
    HOST(cuCtxDestroy_v2, other);
}

static void our_own_default_stream_is_ordered_as_well(void)
{
    void *other = NULL;
    bool done = false;
    j2kcuda_bridge bridge;
    j2kcuda_scope scope;
    j2kcuda_submission *work = begin();
    load_kernel("linger");
    HOST(cuCtxCreate_v2, &other, 0, 0);
    OK(j2kcuda_bridge_open(context, NULL, &bridge, &error));
    OK(j2kcuda_bridge_join(&bridge, stream, &error));
    queue_delay(work);
    OK(j2kcuda_submission_seal(work, &error));
    OK(j2kcuda_bridge_close(&bridge, J2KCUDA_OK, &error));

    OK(j2kcuda_scope_enter(context, "test", &scope, &error));
    HOST(cuStreamSynchronize, NULL);
    OK(j2kcuda_scope_leave(&scope, J2KCUDA_OK, &error));
    CHECK(OK(j2kcuda_submission_poll(work, &done, &error)) && done);
    j2kcuda_submission_discard(work);
    HOST(cuCtxDestroy_v2, other);
}

static void a_capture_in_the_current_context_is_refused_and_survives(void)
{
    void *other = NULL;
    void *theirs = NULL;
    void *graph = NULL;
    j2kcuda_bridge bridge;
    HOST(cuCtxCreate_v2, &other, 0, 0);
    HOST(cuStreamCreate, &theirs, 0);
    HOST(cuStreamBeginCapture_v2, theirs, CU_CAPTURE_GLOBAL);
    FAILS(j2kcuda_bridge_open(context, NULL, &bridge, &error), UNSUPPORTED);
    if (HOST(cuStreamEndCapture, theirs, &graph))
        HOST(cuGraphDestroy, graph);
    HOST(cuStreamDestroy_v2, theirs);
    HOST(cuCtxDestroy_v2, other);
    CHECK_HEALTHY();
}

static void *new_green_context(void)
{
    enum {
        MULTIPROCESSORS = 1,
        WITH_DEFAULT_STREAM = 1
    };
    uint64_t resource[64] = {0};
    void *description = NULL;
    void *green = NULL;
    if (!fake) {
        HOST(cuDeviceGetDevResource, 0, resource, MULTIPROCESSORS);
        HOST(cuDevResourceGenerateDesc, &description, resource, 1);
    }
    HOST(cuGreenCtxCreate, &green, description, 0, WITH_DEFAULT_STREAM);
    return green;
}

static void a_stream_of_a_green_context_is_ordered(void)
{
    if (j2kcuda_context_device(context)->driver_version < 12080) {
        tap_skip("the driver is too old");
        return;
    }
    void *green = new_green_context();
    void *theirs = NULL;
    void *owner = NULL;
    HOST(cuGreenCtxStreamCreate, &theirs, green, CU_NON_BLOCKING, 0);
    HOST(cuStreamGetCtx, theirs, &owner);
    HOST(cuCtxPushCurrent_v2, owner);
    add_between_host_operations(theirs);
    HOST(cuStreamDestroy_v2, theirs);
    HOST(cuCtxPopCurrent_v2, &owner);
    HOST(cuGreenCtxDestroy, green);
}

static void an_older_driver_refuses_a_green_context_by_name(void)
{
    j2kcuda_bridge bridge;
    fail_next("cuStreamGetCtx", 801);
    FAILS(j2kcuda_bridge_open(context, j2kcuda_stream_handle(stream), &bridge, &error), UNSUPPORTED);
    CHECK_CONTAINS(error.message, "green context");
}

static void a_lost_current_context_is_passed_over(void)
{
    void *other = NULL;
    void *module = NULL;
    void *addition = NULL;
    j2kcuda_bridge bridge;
    HOST(cuCtxCreate_v2, &other, 0, 0);
    HOST(cuModuleLoadDataEx, &module, kernel_source("add_to_words").image, 0, NULL, NULL);
    HOST(cuModuleGetFunction, &addition, module, "add_to_words");
    HOST(cuLaunchKernel, addition, 1, 1, 1, 1, 1, 1, 0, NULL,
         (void *[]){&(uint64_t){0}, &(uint32_t){1}, &(uint32_t){1}}, NULL);
    CHECK_EQUAL(DRIVER_CALL(driver, cuCtxSynchronize)(), CU_ILLEGAL_ADDRESS);
    OK(j2kcuda_bridge_open(context, NULL, &bridge, &error));
    OK(j2kcuda_bridge_join(&bridge, stream, &error));
    OK(j2kcuda_bridge_close(&bridge, J2KCUDA_OK, &error));
    CHECK_HEALTHY();
    HOST(cuCtxDestroy_v2, other);
    close_context();
    fake->reset(); /* the other context's module could not be unloaded */
}

static void on_any_driver(const struct test_driver *on)
{
    CASE(default_handles_mean_the_streams_of_the_current_context);
    CASE(our_own_default_stream_is_ordered_as_well);
    CASE(a_capture_in_the_current_context_is_refused_and_survives);
    CASE(a_stream_of_a_green_context_is_ordered);
    if (!on->fake)
        return;
    CASE(an_older_driver_refuses_a_green_context_by_name);
    CASE(a_lost_current_context_is_passed_over);
}

int main(void)
{
    on_each_driver(on_any_driver);
    return tap_finish();
}
