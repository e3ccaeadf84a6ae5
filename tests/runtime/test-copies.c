/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Blocking copies, copies of rows, and copies with the caller's own pinned memory. */
#include "runtime/rig.h"

enum {
    MEBIBYTE = 1 << 20,
    UNTOUCHED = 0xC9
};

static uint8_t byte_at(size_t index)
{
    return (uint8_t)((uint32_t)index * 2654435761U >> 24);
}

static uint8_t *with_pattern(uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = byte_at(i);
    return bytes;
}

/* Each direction is also checked alone, against the driver, so that two mistakes cannot cancel. */
static void expect_round_trip(size_t size)
{
    const size_t offset = 3;
    uint8_t *sent = with_pattern(test_allocate(size), size);
    uint8_t *received = test_allocate(size + 1);
    j2kcuda_buffer *buffer = new_buffer(offset + size);
    j2kcuda_scope scope;
    OK(j2kcuda_stream_upload(stream, buffer, offset, sent, size, &error));
    OK(j2kcuda_scope_enter(context, "test", &scope, &error));
    CHECK_EQUAL(DRIVER_CALL(driver, cuMemcpyDtoH_v2)(received, j2kcuda_buffer_address(buffer) + offset, size),
                CU_OK);
    OK(j2kcuda_scope_leave(&scope, J2KCUDA_OK, &error));
    CHECK(memcmp(received, sent, size) == 0);

    memset(received, UNTOUCHED, size + 1);
    OK(j2kcuda_stream_download(stream, received, size + 1, buffer, offset, size, &error));
    CHECK(memcmp(received, sent, size) == 0 && received[size] == UNTOUCHED);
    j2kcuda_buffer_release(buffer);
    test_free(sent);
    test_free(received);
}

static void blocking_copies_are_exact_around_every_power_of_two(void)
{
    for (size_t size = 64 << 10; size <= (size_t)8 * MEBIBYTE; size *= 2) {
        expect_round_trip(size - 1);
        expect_round_trip(size);
        expect_round_trip(size + 1);
    }
}

static void a_large_copy_reuses_a_little_pinned_memory(void)
{
    expect_round_trip((size_t)37 * MEBIBYTE + 5);
    CHECK(budget().peak <= (size_t)4 * MEBIBYTE);
    CHECK_EQUAL(diagnostics().pinned_allocated.count, 1);
    CHECK_EQUAL(diagnostics().uploads.bytes, 37 * MEBIBYTE + 5);
}

static void a_copy_may_be_larger_than_what_the_budget_has_left(void)
{
    j2kcuda_owner *owner = NULL;
    j2kcuda_buffer *buffer = NULL;
    static const uint8_t zeros[5000];
    reopen_with_cap(100000);
    OK(j2kcuda_owner_create(context, "other", 90000, &owner, &error));
    expect_round_trip(MEBIBYTE + 1);
    expect_round_trip(11000);
    CHECK_EQUAL(diagnostics().pinned_allocated.count, 1);
    OK(j2kcuda_pinned_trim(context, &error));
    OK(j2kcuda_owner_set(owner, 100000, &error));
    FAILS(j2kcuda_stream_upload_new(stream, zeros, sizeof zeros, &buffer, &error), HOST_LIMIT);
    OK(j2kcuda_owner_release(owner, &error));
}

static j2kcuda_status copy_rows(j2kcuda_rows target, j2kcuda_rows source, size_t width, size_t height)
{
    j2kcuda_submission *work = begin();
    return j2kcuda_submission_end(
        work, j2kcuda_submission_copy_rows(work, &target, &source, width, height, &error), &error);
}

static void rows_go_up_across_and_down_at_any_pitch(void)
{
    enum {
        WIDTH = 5,
        HEIGHT = 7,
        SIZE = 200
    };
    j2kcuda_pinned *sent = new_pinned(SIZE);
    j2kcuda_pinned *received = new_pinned(SIZE);
    j2kcuda_buffer *picture = new_buffer(SIZE);
    uint8_t expected[SIZE];
    with_pattern(j2kcuda_pinned_data(sent), SIZE);
    memset(j2kcuda_pinned_data(received), UNTOUCHED, SIZE);
    memset(expected, UNTOUCHED, SIZE);
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++)
            expected[2 + 11 * y + x] = byte_at(1 + 9 * y + x);

    const j2kcuda_rows left = {.buffer = picture, .offset = 3, .pitch = 13};
    const j2kcuda_rows right = {.buffer = picture, .offset = 3 + WIDTH, .pitch = 13};
    OK(copy_rows(left, (j2kcuda_rows){.pinned = sent, .offset = 1, .pitch = 9}, WIDTH, HEIGHT));
    OK(copy_rows(right, left, WIDTH, HEIGHT));
    OK(copy_rows((j2kcuda_rows){.pinned = received, .offset = 2, .pitch = 11}, right, WIDTH, HEIGHT));
    CHECK(memcmp(j2kcuda_pinned_data(received), expected, SIZE) == 0);
    CHECK(diagnostics().uploads.bytes == (size_t)WIDTH * HEIGHT &&
          diagnostics().downloads.bytes == (size_t)WIDTH * HEIGHT);
    j2kcuda_buffer_release(picture);
    j2kcuda_pinned_release(sent);
    j2kcuda_pinned_release(received);
}

static void bad_rows_are_refused(void)
{
    j2kcuda_pinned *block = new_pinned(100);
    j2kcuda_buffer *buffer = new_buffer(100);
    const j2kcuda_rows host = {.pinned = block, .pitch = 10};
    const j2kcuda_rows device = {.buffer = buffer, .pitch = 10};
    OK(copy_rows(device, host, 10, 10));
    OK(copy_rows(device, host, 0, SIZE_MAX));
    OK(copy_rows(device, host, 10, 0));
    FAILS(copy_rows(device, host, 1, 11), OUTPUT_TOO_SMALL);
    FAILS(copy_rows(device, (j2kcuda_rows){.pinned = block, .offset = 1, .pitch = 10}, 10, 10),
          OUTPUT_TOO_SMALL);
    FAILS(copy_rows(device, host, 10, SIZE_MAX / 10 + 1), TOO_LARGE);
    FAILS(copy_rows(device, host, 11, 1), INVALID_ARGUMENT);
    FAILS(copy_rows(device, (j2kcuda_rows){.pinned = block, .pitch = (size_t)1 << 31}, 1, 1),
          INVALID_ARGUMENT);
    FAILS(copy_rows(host, host, 1, 1), INVALID_ARGUMENT);
    FAILS(copy_rows(device, (j2kcuda_rows){.pitch = 10}, 1, 1), INVALID_ARGUMENT);
    FAILS(copy_rows(device, (j2kcuda_rows){buffer, block, 0, 10}, 1, 1), INVALID_ARGUMENT);
    FAILS(copy_rows(device, (j2kcuda_rows){.buffer = buffer, .offset = 3, .pitch = 10}, 4, 2),
          INVALID_ARGUMENT);
    FAILS(copy_rows(device, (j2kcuda_rows){.buffer = buffer, .offset = 7, .pitch = 10}, 4, 2),
          INVALID_ARGUMENT);
    FAILS(copy_rows(device, (j2kcuda_rows){.buffer = buffer, .offset = 5, .pitch = 5}, 4, 2),
          INVALID_ARGUMENT);
    CHECK_EQUAL(diagnostics().uploads.count, 1);
    j2kcuda_buffer_release(buffer);
    j2kcuda_pinned_release(block);
}

/* Moves the first half of the block to its second half, and gives up the handle while that is under way. */
static void expect_block_to_serve(j2kcuda_pinned *block)
{
    const size_t half = j2kcuda_pinned_size(block) / 2;
    uint8_t *bytes = with_pattern(j2kcuda_pinned_data(block), 2 * half);
    j2kcuda_buffer *buffer = new_buffer(half);
    j2kcuda_submission *work = begin();
    queue_delay(work);
    OK(j2kcuda_submission_upload(work, buffer, 0, block, 0, half, &error));
    OK(j2kcuda_submission_download(work, block, half, buffer, 0, half, &error));
    j2kcuda_pinned_release(block);
    CHECK(memcmp(bytes, bytes + half, half) != 0);
    OK(j2kcuda_submission_finish(work, &error));
    CHECK(memcmp(bytes, bytes + half, half) == 0);
    j2kcuda_buffer_release(buffer);
}

static void pinned_memory_of_the_caller_is_wrapped_and_never_freed(void)
{
    j2kcuda_pinned *theirs = new_pinned(10000);
    uint8_t *bytes = j2kcuda_pinned_data(theirs);
    j2kcuda_pinned *block = NULL;
    REQUIRE(OK(j2kcuda_pinned_wrap(context, bytes + 1, 9999, &block, &error)));
    CHECK(j2kcuda_pinned_data(block) == bytes + 1 && budget().pinned == 10000);
    expect_block_to_serve(block);
    CHECK(pinned_pool().active.now.count == 1 && pinned_pool().cached.now.count == 0);
    j2kcuda_pinned_release(theirs);
}

static void other_memory_cannot_be_wrapped(void)
{
    j2kcuda_pinned *one = new_pinned(4096);
    j2kcuda_pinned *two = new_pinned(4096);
    j2kcuda_buffer *buffer = new_buffer(4096);
    const uintptr_t a = (uintptr_t)j2kcuda_pinned_data(one);
    const uintptr_t b = (uintptr_t)j2kcuda_pinned_data(two);
    uint8_t ordinary[8] = {0};
    j2kcuda_pinned *block = NULL;
    FAILS(j2kcuda_pinned_wrap(context, ordinary, sizeof ordinary, &block, &error), INVALID_ARGUMENT);
    CHECK_CONTAINS(error.message, "not page-locked");
    FAILS(j2kcuda_pinned_wrap(context, (void *)(uintptr_t)j2kcuda_buffer_address(buffer), 1, &block, &error),
          INVALID_ARGUMENT);
    FAILS(j2kcuda_pinned_wrap(context, (void *)a, 0, &block, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_pinned_wrap(context, (void *)a, SIZE_MAX, &block, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_pinned_wrap(context, (void *)a, 4097, &block, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_pinned_wrap(context, (void *)(a < b ? a : b), (a < b ? b - a : a - b) + 1, &block, &error),
          INVALID_ARGUMENT);
    CHECK(!block);
    CHECK_HEALTHY();
    j2kcuda_buffer_release(buffer);
    j2kcuda_pinned_release(one);
    j2kcuda_pinned_release(two);
}

static void registered_memory_is_locked_until_its_last_use_ends(void)
{
    const size_t size = 100000;
    uint8_t *bytes = test_allocate(size);
    j2kcuda_pinned *block = NULL;
    j2kcuda_pinned *again = NULL;
    REQUIRE(OK(j2kcuda_pinned_register(context, bytes, size, &block, &error)));
    FAILS(j2kcuda_pinned_register(context, bytes, size, &again, &error), DRIVER);
    CHECK(!again && error.driver_code == CU_ALREADY_REGISTERED && budget().pinned == 0);
    OK(j2kcuda_pinned_wrap(context, bytes, size, &again, &error));
    j2kcuda_pinned_release(again);
    expect_block_to_serve(block);
    FAILS(j2kcuda_pinned_wrap(context, bytes, size, &again, &error), INVALID_ARGUMENT);
    test_free(bytes);
}

static void registered_memory_stays_locked_without_proof(void)
{
    static uint8_t bytes[2][64];
    j2kcuda_pinned *blocks[2] = {NULL, NULL};
    for (size_t i = 0; i < 2; i++)
        OK(j2kcuda_pinned_register(context, bytes[i], sizeof bytes[i], &blocks[i], &error));
    j2kcuda_pinned_abandon(blocks[0]);
    quarantine();
    j2kcuda_pinned_release(blocks[1]);
    CHECK_EQUAL(fake->calls("cuMemHostUnregister"), 0);
    CHECK(diagnostics().abandoned.bytes >= sizeof bytes);
}

static void memory_that_cannot_be_locked_is_a_shortage_on_the_host(void)
{
    uint8_t bytes[8] = {0};
    j2kcuda_pinned *block = NULL;
    fail_next("cuMemHostRegister_v2", CU_OUT_OF_MEMORY);
    FAILS(j2kcuda_pinned_register(context, bytes, sizeof bytes, &block, &error), HOST_NOMEM);
    CHECK_HEALTHY();
}

static void on_any_driver(const struct test_driver *on)
{
    CASE(blocking_copies_are_exact_around_every_power_of_two);
    CASE(a_large_copy_reuses_a_little_pinned_memory);
    CASE(a_copy_may_be_larger_than_what_the_budget_has_left);
    CASE(rows_go_up_across_and_down_at_any_pitch);
    CASE(bad_rows_are_refused);
    CASE(pinned_memory_of_the_caller_is_wrapped_and_never_freed);
    CASE(other_memory_cannot_be_wrapped);
    CASE(registered_memory_is_locked_until_its_last_use_ends);
    if (!on->fake)
        return;
    CASE(registered_memory_stays_locked_without_proof);
    CASE(memory_that_cannot_be_locked_is_a_shortage_on_the_host);
}

int main(void)
{
    on_each_driver(on_any_driver);
    return tap_finish();
}
