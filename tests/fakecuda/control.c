/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The control table, with the settings and the books. */
#include "fakecuda/internal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_MEMORY (SIZE_MAX > UINT32_MAX ? (size_t)(UINT64_C(16) << 30) : (size_t)1 << 30)

static const struct fakecuda_settings default_settings = {.device_count = 1,
                                                          .driver_version = 13000,
                                                          .device_memory = DEFAULT_MEMORY,
                                                          .pinned_memory = DEFAULT_MEMORY,
                                                          .polls = 2,
                                                          .elapsed_ms = 0.25F,
                                                          .jit_log = "fake JIT: the image was refused"};

struct fakecuda_settings settings;
struct fakecuda_books books;

void *new_record(size_t size)
{
    void *record = calloc(1, size);
    if (!record) {
        (void)fputs("fakecuda: out of memory\n", stderr);
        abort();
    }
    return record;
}

__attribute__((constructor)) static void reset(void)
{
    lock_driver();
    work_drop_all(NULL);
    objects_reset();
    contexts_reset();
    devices_reset();
    captures_reset();
    copies_reset();
    twins_reset();
    launches_reset();
    calls_reset();
    settings = default_settings;
    books = (struct fakecuda_books){0};
    unlock_driver();
}

static struct fakecuda_settings get_settings(void)
{
    lock_driver();
    const struct fakecuda_settings copy = settings;
    unlock_driver();
    return copy;
}

static void configure(const struct fakecuda_settings *wanted)
{
    lock_driver();
    settings = *wanted;
    unlock_driver();
}

static struct fakecuda_books get_books(void)
{
    lock_driver();
    const struct fakecuda_books copy = books;
    unlock_driver();
    return copy;
}

static bool in_flight(uint64_t address)
{
    lock_driver();
    const bool touched = work_touches(address, 1, false);
    unlock_driver();
    return touched;
}

static bool check_all_released(void)
{
    lock_driver();
    for (int kind = 0; kind < FAKECUDA_OBJECT_KINDS; kind++)
        if (books.objects[kind].live)
            (void)violation(CU_OK, "not released: %" PRIu64 " of kind %s", books.objects[kind].live,
                            kind_name((enum kind)kind));
    if (control_context_depth())
        (void)violation(CU_OK, "a context was left on the thread's stack");
    unlock_driver();
    return control_violations() == 0;
}

static void finish_work(void)
{
    lock_driver();
    work_finish_all(NULL);
    unlock_driver();
}

__attribute__((visibility("default"))) const struct fakecuda fakecuda_control = {
    .reset = reset,
    .settings = get_settings,
    .configure = configure,
    .set_device_attribute = control_set_device_attribute,
    .add_twin = control_add_twin,
    .books = get_books,
    .calls = control_calls,
    .call_name = control_call_name,
    .in_flight = in_flight,
    .context_depth = control_context_depth,
    .capture_mode = control_capture_mode,
    .violations = control_violations,
    .first_violation = control_first_violation,
    .forget_violations = control_forget_violations,
    .check_all_released = check_all_released,
    .inject = control_inject,
    .clear_faults = control_clear_faults,
    .block = control_block,
    .wait_until_blocked = control_wait_until_blocked,
    .unblock = control_unblock,
    .finish_work = finish_work,
    .map_memory = control_map_memory,
    .unmap_memory = control_unmap_memory,
    .enter_other_context = control_enter_other_context,
    .leave_other_context = control_leave_other_context,
    .corrupt_download = control_corrupt_download,
    .kernel_name = control_kernel_name,
    .watch_launches = control_watch_launches,
};
