/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The pinned memory into which the command decodes. */
#include "runtime/rig.h"
#include "tools/canvas.h"

static void pictures_follow_each_other_until_the_room_is_gone(void)
{
    struct canvas canvas;
    canvas_open(&canvas, context, room_for(1) + room_for(300));
    const uint8_t *first = canvas_take(&canvas, 1);
    CHECK(first && canvas_take(&canvas, 513) == NULL);
    CHECK(canvas_take(&canvas, 300) == first + 256);
    CHECK(canvas_take(&canvas, 1) == NULL);

    j2kcuda_extent known = {0};
    bool is_reachable = false;
    CHECK_EQUAL(j2kcuda_pinned_is_reachable(context, first, 768, &known, &is_reachable, NULL), J2KCUDA_OK);
    CHECK(is_reachable);

    canvas_note_failure(&canvas, &(j2kcuda_error){.status = J2KCUDA_ERROR_CORRUPT});
    canvas_clear(&canvas);
    CHECK(canvas_take(&canvas, 768) == first);
    canvas_close(&canvas);
    CHECK(pinned_pool().active.now.count == 0 && pinned_pool().uncertain.now.count == 0);
}

static void memory_that_the_gpu_may_still_write_is_not_used_again(void)
{
    struct canvas canvas;
    canvas_open(&canvas, context, 1000);
    canvas_note_failure(&canvas, &(j2kcuda_error){.work_in_flight = true});
    canvas_clear(&canvas);
    CHECK(canvas_take(&canvas, 1) == NULL);
    canvas_close(&canvas);
    CHECK_EQUAL(pinned_pool().uncertain.now.count, 1);
}

static void without_pinned_memory_it_has_no_room(void)
{
    struct canvas canvas;
    reopen_with_cap(100);
    canvas_open(&canvas, context, 1000);
    CHECK(canvas_take(&canvas, 1) == NULL);
    canvas_close(&canvas);
}

static void run_cases(const struct test_driver *on)
{
    CASE(pictures_follow_each_other_until_the_room_is_gone);
    CASE(memory_that_the_gpu_may_still_write_is_not_used_again);
    CASE(without_pinned_memory_it_has_no_room);
}

int main(void)
{
    on_each_driver(run_cases);
    return tap_finish();
}
