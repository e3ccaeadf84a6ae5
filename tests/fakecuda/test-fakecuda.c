/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The fake driver must catch each misuse that the other tests rely on it to catch. */
#include "fakecuda/api.h"
#include "support/drivers.h"
#include "support/tap.h"

#include <pthread.h>
#include <string.h>

#define CU(name) DRIVER_CALL(driver, name)
#define OK(call) CHECK_EQUAL(call, CU_OK)

enum {
    SIZE = 64
};

static const struct test_driver *driver;
static const struct fakecuda *fake;

static void *context;
static void *streams[2];
static void *event;
static uint64_t device;
static unsigned char *pinned;

static void set_up(void)
{
    fake->reset();
    struct fakecuda_settings settings = fake->settings();
    settings.quiet = true;
    settings.device_memory = 4096;
    settings.jit_log = "line 1";
    fake->configure(&settings);
    OK(CU(cuInit)(0));
    OK(CU(cuCtxCreate_v2)(&context, 0, 0));
    OK(CU(cuStreamCreate)(&streams[0], CU_NON_BLOCKING));
    OK(CU(cuStreamCreate)(&streams[1], CU_NON_BLOCKING));
    OK(CU(cuEventCreate)(&event, CU_DISABLE_TIMING));
    OK(CU(cuMemAlloc_v2)(&device, SIZE));
    OK(CU(cuMemHostAlloc)((void **)&pinned, SIZE, 0));
    memset(pinned, 0, SIZE);
}

static void expect_violation(const char *text)
{
    CHECK_CONTAINS(fake->first_violation(), text);
    fake->forget_violations();
}

static void work_runs_only_when_waited_for_or_polled(void)
{
    OK(CU(cuMemsetD8Async)(device, 5, SIZE, streams[0]));
    OK(CU(cuMemcpyDtoHAsync_v2)(pinned, device, SIZE, streams[0]));
    OK(CU(cuEventRecord)(event, streams[0]));
    OK(CU(cuStreamSynchronize)(streams[1]));
    CHECK_EQUAL(CU(cuEventQuery)(event), CU_NOT_READY);
    CHECK_EQUAL(CU(cuEventQuery)(event), CU_NOT_READY);
    CHECK(pinned[0] == 0 && fake->in_flight(device) && fake->books().unfinished == 2);
    OK(CU(cuEventQuery)(event));
    CHECK(pinned[SIZE - 1] == 5 && !fake->in_flight(device));
}

static bool download_sees_fill(void *filling, void *downloading, bool linked)
{
    static unsigned char value;
    OK(CU(cuMemsetD8Async)(device, ++value, SIZE, filling));
    if (linked) {
        OK(CU(cuEventRecord)(event, filling));
        OK(CU(cuStreamWaitEvent)(downloading, event, 0));
    }
    OK(CU(cuMemcpyDtoHAsync_v2)(pinned, device, SIZE, downloading));
    OK(CU(cuCtxSynchronize)());
    return pinned[0] == value;
}

static void streams_are_ordered_only_as_far_as_cuda_promises(void)
{
    void *blocking = NULL;
    void *const per_thread = (void *)CU_PER_THREAD_STREAM;
    OK(CU(cuStreamCreate)(&blocking, 0));
    CHECK(download_sees_fill(streams[0], streams[1], true));
    CHECK(!download_sees_fill(streams[0], streams[1], false));
    CHECK(!download_sees_fill(NULL, streams[1], false));
    CHECK(!download_sees_fill(per_thread, blocking, false));
    CHECK(download_sees_fill(NULL, blocking, false));
    CHECK(download_sees_fill(per_thread, (void *)CU_LEGACY_STREAM, false));
}

static void memory_in_flight_cannot_be_freed_or_changed(void)
{
    OK(CU(cuMemcpyHtoDAsync_v2)(device, pinned, SIZE, streams[0]));
    CHECK(CU(cuMemFree_v2)(device) != CU_OK);
    expect_violation("device memory of 64 bytes is freed in flight");
    CHECK(CU(cuMemFreeHost)(pinned) != CU_OK);
    expect_violation("pinned memory of 64 bytes is freed in flight");
    pinned[SIZE - 1] = 1;
    CHECK_EQUAL(CU(cuStreamSynchronize)(streams[0]), CU_ILLEGAL_ADDRESS);
    expect_violation("changed in flight");
}

static void dead_objects_and_bad_ranges_are_refused(void)
{
    CHECK(CU(cuMemcpyHtoDAsync_v2)(device + 1, pinned, SIZE, streams[0]) != CU_OK);
    expect_violation("device bytes");
    CHECK(CU(cuMemcpyDtoHAsync_v2)(pinned + 1, device, SIZE, streams[0]) != CU_OK);
    expect_violation("host bytes");
    OK(CU(cuMemFree_v2)(device));
    CHECK(CU(cuMemFree_v2)(device) != CU_OK);
    expect_violation("dead or unknown device memory");
    OK(CU(cuStreamDestroy_v2)(streams[0]));
    CHECK(CU(cuEventRecord)(event, streams[0]) != CU_OK);
    expect_violation("dead or unknown stream");
    CHECK_EQUAL(CU(cuMemAlloc_v2)(&device, 4097), CU_OUT_OF_MEMORY);
}

static void contexts_must_be_current_and_balanced(void)
{
    void *primary = NULL;
    OK(CU(cuDevicePrimaryCtxRetain)(&primary, 0));
    OK(CU(cuCtxPushCurrent_v2)(primary));
    CHECK(CU(cuMemFree_v2)(device) != CU_OK);
    expect_violation("another context");
    OK(CU(cuCtxPopCurrent_v2)(NULL));
    OK(CU(cuCtxDestroy_v2)(context));
    CHECK_EQUAL(fake->books().objects[FAKECUDA_STREAM].reclaimed, 2);
    CHECK(CU(cuCtxSynchronize)() != CU_OK);
    expect_violation("no context is current");
    CHECK(!fake->check_all_released());
    expect_violation("primary context");
    OK(CU(cuDevicePrimaryCtxRelease_v2)(0));
    CHECK(fake->check_all_released());
    CHECK(CU(cuDevicePrimaryCtxRelease_v2)(0) != CU_OK);
    expect_violation("not retained");
}

static void faults_strike_the_chosen_calls(void)
{
    void *made = &made;
    fake->inject((struct fakecuda_fault){.call = "cuEventCreate"});
    CHECK(CU(cuEventCreate)(&made, 0) == CU_OK && !made);
    fake->inject((struct fakecuda_fault){.nth = 2, .code = 2});
    fake->inject((struct fakecuda_fault){.nth = 4, .code = 700, .repeat = true});
    static const int expected[] = {0, 2, 0, 700, 700};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        CHECK_EQUAL(CU(cuCtxSynchronize)(), expected[i]);
    CHECK_EQUAL(fake->books().faults_fired, 4);
    CHECK_EQUAL(fake->calls("cuCtxSynchronize"), 5);
    CHECK_CONTAINS(fake->call_name(0), "cuInit");
    fake->clear_faults();
    OK(CU(cuCtxSynchronize)());
}

static void *count_devices(void *count)
{
    OK(CU(cuDeviceGetCount)(count));
    return NULL;
}

static void a_blocked_call_holds_up_only_its_thread(void)
{
    int count = 0;
    pthread_t thread;
    fake->block("cuDeviceGetCount");
    REQUIRE(pthread_create(&thread, NULL, count_devices, &count) == 0);
    CHECK(fake->wait_until_blocked());
    OK(CU(cuCtxSynchronize)());
    CHECK_EQUAL(count, 0);
    fake->unblock();
    CHECK(pthread_join(thread, NULL) == 0 && count == 1);
}

static int store_or_trap(const struct fakecuda_launch *launch)
{
    const uint32_t value = *(const uint32_t *)launch->parameters[0];
    *(uint32_t *)(uintptr_t) * (const uint64_t *)launch->parameters[1] = value;
    return value ? CU_OK : CU_LAUNCH_FAILED;
}

static void a_twin_gets_copies_of_its_parameters(void)
{
    static const struct fakecuda_twin twin = {"store", store_or_trap, {sizeof(uint32_t), sizeof(uint64_t)}};
    void *module = NULL;
    void *function = NULL;
    uint32_t value = 9;
    void *parameters[] = {&value, &device};
    fake->add_twin(&twin);
    OK(CU(cuModuleLoadDataEx)(&module, ".entry store", 0, NULL, NULL));
    CHECK_EQUAL(CU(cuModuleGetFunction)(&function, module, "entry"), CU_NOT_FOUND);
    OK(CU(cuModuleGetFunction)(&function, module, "store"));
    OK(CU(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL));
    CHECK(fake->in_flight(device + SIZE - 1) && CU(cuModuleUnload)(module) != CU_OK);
    expect_violation("unloaded in flight");
    value = 0;
    OK(CU(cuMemcpyDtoH_v2)(pinned, device, SIZE));
    CHECK(memcmp(pinned, &(uint32_t){9}, sizeof value) == 0);
    OK(CU(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL));
    CHECK_EQUAL(CU(cuStreamSynchronize)(NULL), CU_LAUNCH_FAILED);
    CHECK_EQUAL(CU(cuMemFree_v2)(device), CU_LAUNCH_FAILED);
}

static void a_refused_module_has_a_log(void)
{
    char log[16] = "";
    void *module = NULL;
    void *values[] = {log, (void *)sizeof log};
    CHECK_EQUAL(CU(cuModuleLoadDataEx)(&module, "prose", 2, (const int[]){5, 6}, values), CU_INVALID_PTX);
    CHECK(strcmp(log, "line 1") == 0 && (uintptr_t)values[1] == 6);
}

static void an_unsafe_call_spoils_a_capture_unless_relaxed(void)
{
    void *graph = NULL;
    int mode = CU_CAPTURE_RELAXED;
    OK(CU(cuStreamBeginCapture_v2)(streams[0], CU_CAPTURE_GLOBAL));
    OK(CU(cuThreadExchangeStreamCaptureMode)(&mode));
    OK(CU(cuMemAlloc_v2)(&device, 1));
    OK(CU(cuThreadExchangeStreamCaptureMode)(&mode));
    CHECK(CU(cuStreamIsCapturing)(streams[0], &mode) == CU_OK && mode == 1);
    CHECK_EQUAL(CU(cuMemAlloc_v2)(&device, 1), CU_CAPTURE_UNSUPPORTED);
    CHECK_EQUAL(CU(cuStreamEndCapture)(streams[0], &graph), CU_CAPTURE_INVALIDATED);
}

static void mapped_memory_has_holes_and_no_context(void)
{
    const uint64_t range = fake->map_memory(0, SIZE, 4, 1U << 2);
    void *owner = &owner;
    uint64_t base = 0;
    CHECK(CU(cuPointerGetAttribute)((void *)&owner, 1, range) == CU_OK && !owner);
    CHECK(CU(cuMemGetAddressRange_v2)(&base, NULL, range + SIZE + 1) == CU_OK && base == range + SIZE);
    CHECK_EQUAL(CU(cuPointerGetAttribute)(&base, 3, range + 2 * SIZE), CU_INVALID_VALUE);
    OK(CU(cuMemsetD8_v2)(range, 0, 2 * SIZE));
    CHECK(CU(cuMemsetD8_v2)(range, 0, 2 * SIZE + 1) != CU_OK);
    expect_violation("out of range");
}

static void call_from_child(const void *data)
{
    (void)data;
    CHECK_EQUAL(CU(cuInit)(0), CU_NOT_INITIALIZED);
}

static void a_forked_child_cannot_use_the_driver(void)
{
    tap_in_child(call_from_child, NULL);
}

static void run_case(const char *name, void (*body)(void))
{
    tap_begin("%s", name);
    set_up();
    body();
    CHECK_EQUAL(fake->violations(), 0);
    tap_end();
}

#define RUN_CASE(body) run_case(#body, body)

int main(void)
{
    driver = use_fake_driver();
    fake = driver->fake;
    RUN_CASE(work_runs_only_when_waited_for_or_polled);
    RUN_CASE(streams_are_ordered_only_as_far_as_cuda_promises);
    RUN_CASE(memory_in_flight_cannot_be_freed_or_changed);
    RUN_CASE(dead_objects_and_bad_ranges_are_refused);
    RUN_CASE(contexts_must_be_current_and_balanced);
    RUN_CASE(faults_strike_the_chosen_calls);
    RUN_CASE(a_blocked_call_holds_up_only_its_thread);
    RUN_CASE(a_twin_gets_copies_of_its_parameters);
    RUN_CASE(a_refused_module_has_a_log);
    RUN_CASE(an_unsafe_call_spoils_a_capture_unless_relaxed);
    RUN_CASE(mapped_memory_has_holes_and_no_context);
    RUN_CASE(a_forked_child_cannot_use_the_driver);
    fake->reset();
    return tap_finish();
}
