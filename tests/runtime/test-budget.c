/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Host budgets: owners, reservations and phases. The ledger is tampered with to reach the poisoned state. */
#include "runtime/rig.h"

#include "../../libj2kcuda-runtime/src/internal.h"
#include "../../libj2kcuda-runtime/src/ledger.h"

#include <stdlib.h>

static j2kcuda_owner *new_owner(size_t bytes)
{
    j2kcuda_owner *owner = NULL;
    OK(j2kcuda_owner_create(context, "plan", bytes, &owner, &error));
    return owner;
}

static void release(j2kcuda_owner *owner)
{
    OK(j2kcuda_owner_release(owner, &error));
}

static j2kcuda_reservation reserve(j2kcuda_owner *owner, size_t excluded, size_t limit)
{
    j2kcuda_reservation reservation = {0};
    OK(j2kcuda_owner_reserve(owner, excluded, limit, &reservation, &error));
    return reservation;
}

static void exactly_the_cap_passes_and_a_refusal_changes_nothing(void)
{
    reopen_with_cap(100);
    j2kcuda_pinned *block = new_pinned(30);
    j2kcuda_owner *owner = new_owner(70);
    j2kcuda_owner *refused = owner;
    FAILS(j2kcuda_owner_create(context, "tables", 1, &refused, &error), HOST_LIMIT);
    CHECK(!refused && error.requested == 101 && error.available == 100 && strcmp(error.label, "tables") == 0);
    FAILS(j2kcuda_owner_set(owner, 71, &error), HOST_LIMIT);
    CHECK(j2kcuda_owner_bytes(owner) == 70 && budget().external == 70 && budget().peak == 100);
    release(new_owner(0));
    OK(j2kcuda_owner_set(owner, 10, &error));
    CHECK(budget().external == 10 && budget().peak == 100);
    release(owner);
    CHECK_EQUAL(budget().external, 0);
    j2kcuda_pinned_release(block);
}

static void overflow_is_refused_even_with_no_cap(void)
{
    reopen_with_cap(J2KCUDA_UNLIMITED);
    j2kcuda_owner *huge = new_owner(SIZE_MAX - 1);
    j2kcuda_owner *small = new_owner(1);
    FAILS(j2kcuda_owner_set(small, 2, &error), HOST_LIMIT);
    CHECK(error.requested == SIZE_MAX);
    release(small);
    release(huge);
}

static void queries_leave_out_provisional_and_excluded_bytes(void)
{
    j2kcuda_pinned *block = new_pinned(5);
    j2kcuda_owner *other = new_owner(100);
    j2kcuda_owner *owner = new_owner(11);
    j2kcuda_reservation reservation;
    size_t bytes = 0;
    reserve(other, 0, 1000);
    CHECK(OK(j2kcuda_owner_live_bytes(owner, 0, &bytes, &error)) && bytes == 116);
    CHECK(OK(j2kcuda_owner_live_bytes(owner, 11, &bytes, &error)) && bytes == 105);
    CHECK(OK(j2kcuda_owner_pinned_bytes(owner, &bytes, &error)) && bytes == 5);
    FAILS(j2kcuda_owner_live_bytes(owner, 12, &bytes, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_owner_reserve(owner, 12, 1, &reservation, &error), INVALID_ARGUMENT);
    CHECK(budget().provisional == 1000 && budget().peak == 116);
    OK(j2kcuda_owner_set(owner, 12, &error));
    CHECK_EQUAL(budget().peak, 117);
    j2kcuda_owner_cancel(other);
    release(other);
    release(owner);
    j2kcuda_pinned_release(block);
}

static void a_full_reservation_stops_others_growing_until_one_shrinks(void)
{
    reopen_with_cap(100);
    j2kcuda_owner *owner = new_owner(11);
    const j2kcuda_reservation alone = reserve(owner, 7, J2KCUDA_UNLIMITED);
    CHECK(alone.baseline == 4 && alone.bytes == 89);
    j2kcuda_owner_cancel(owner);
    CHECK(j2kcuda_owner_bytes(owner) == 11 && budget().provisional == 0);

    j2kcuda_owner *other = new_owner(5);
    j2kcuda_pinned *block = NULL;
    reserve(owner, 0, J2KCUDA_UNLIMITED);
    FAILS(j2kcuda_owner_set(other, 6, &error), HOST_LIMIT);
    FAILS(j2kcuda_pinned_checkout(context, 1, &block, &error), HOST_LIMIT);
    OK(j2kcuda_owner_set(other, 3, &error));
    OK(j2kcuda_owner_set(other, 5, &error));

    const j2kcuda_reservation second = reserve(other, 5, J2KCUDA_UNLIMITED);
    CHECK(second.baseline == 95 && second.bytes == 0);
    j2kcuda_owner_cancel(other);
    j2kcuda_owner_cancel(owner);
    release(other);
    release(owner);
}

static void a_reserving_owner_accepts_no_other_change(void)
{
    j2kcuda_owner *owner = new_owner(11);
    j2kcuda_reservation reservation;
    FAILS(j2kcuda_owner_commit(owner, 1, &error), INVALID_ARGUMENT);
    reserve(owner, 0, 10);
    FAILS(j2kcuda_owner_set(owner, 1, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_owner_reserve(owner, 0, 1, &reservation, &error), INVALID_ARGUMENT);
    FAILS(j2kcuda_owner_release(owner, &error), INVALID_ARGUMENT);
    OK(j2kcuda_owner_commit(owner, 40, &error));
    CHECK(j2kcuda_owner_bytes(owner) == 40 && budget().external == 40 && budget().provisional == 0);
    release(owner);
}

static void a_bounded_reservation_leaves_room_for_others(void)
{
    reopen_with_cap(100);
    j2kcuda_owner *owner = new_owner(10);
    CHECK_EQUAL(reserve(owner, 0, 30).bytes, 30);
    j2kcuda_pinned *block = new_pinned(60);
    OK(j2kcuda_owner_commit(owner, 40, &error));
    j2kcuda_pinned_release(block);
    release(owner);
}

static void a_refused_commit_still_ends_the_reservation_once(void)
{
    reopen_with_cap(100);
    j2kcuda_owner *owner = new_owner(11);
    reserve(owner, 0, J2KCUDA_UNLIMITED);
    FAILS(j2kcuda_owner_commit(owner, 101, &error), HOST_LIMIT);
    CHECK_EQUAL(budget().provisional, 0);
    j2kcuda_owner_cancel(owner);
    CHECK(j2kcuda_owner_bytes(owner) == 11 && budget().peak == 11);
    OK(j2kcuda_owner_set(owner, 100, &error));
    release(owner);
}

static void returning_too_much_poisons_the_budget_but_not_the_context(void)
{
    j2kcuda_owner *owner = new_owner(11);
    j2kcuda_owner *reserver = new_owner(0);
    j2kcuda_pinned *block = NULL;
    size_t bytes = 0;
    reserve(reserver, 0, 5);
    context->ledger->external = 10;
    FAILS(j2kcuda_owner_set(owner, 0, &error), INTERNAL);

    context->ledger->external = 11;
    FAILS(j2kcuda_owner_set(owner, 0, &error), POISONED);
    FAILS(j2kcuda_owner_live_bytes(owner, 0, &bytes, &error), POISONED);
    FAILS(j2kcuda_owner_pinned_bytes(owner, &bytes, &error), POISONED);
    FAILS(j2kcuda_pinned_checkout(context, 1, &block, &error), POISONED);
    CHECK_EQUAL(j2kcuda_owner_bytes(owner), 11);
    j2kcuda_owner_cancel(reserver);
    release(reserver);
    release(owner);
    CHECK_HEALTHY();
}

static void provisional_and_pinned_underflow_poison_it_too(void)
{
    j2kcuda_owner *owner = new_owner(0);
    reserve(owner, 0, 5);
    context->ledger->provisional = 4;
    FAILS(j2kcuda_owner_commit(owner, 0, &error), INTERNAL);
    release(owner);

    reopen_context(NULL);
    j2kcuda_pinned *block = new_pinned(8);
    context->ledger->pinned = 7;
    OK(j2kcuda_pinned_free(block, &error));
    FAILS(j2kcuda_pinned_audit(context, &error), POISONED);
}

static void an_audit_that_finds_a_mismatch_poisons_the_budget(void)
{
    j2kcuda_pinned_snapshot pool;
    j2kcuda_budget_snapshot totals;
    j2kcuda_pinned_release(new_pinned(8));
    context->ledger->pinned = 9;
    FAILS(j2kcuda_pinned_audit(context, &error), INTERNAL);
    FAILS(j2kcuda_budget_inspect(context, &totals, &error), POISONED);
    CHECK(OK(j2kcuda_pinned_inspect(context, &pool, &error)) && pool.bookkeeping_failures == 1);
}

static void an_owner_outlives_its_context(void)
{
    for (int quarantined = 0; quarantined <= 1; quarantined++) {
        reopen_context(NULL);
        j2kcuda_context *sibling = new_context(J2KCUDA_CONTEXT_PRIMARY);
        j2kcuda_owner *owner = new_owner(11);
        size_t bytes = 0;
        CHECK(j2kcuda_owner_is_for(owner, context) && !j2kcuda_owner_is_for(owner, sibling));
        j2kcuda_context_release(sibling);
        j2kcuda_pinned_release(new_pinned(64));
        if (quarantined)
            quarantine();
        close_context();
        CHECK_EQUAL(fake->books().objects[FAKECUDA_PRIMARY_RETAIN].live, 0);
        OK(j2kcuda_owner_set(owner, 12, &error));
        CHECK(OK(j2kcuda_owner_live_bytes(owner, 0, &bytes, &error)) && bytes == 12);
        release(owner);
    }
}

static void a_phase_is_a_private_tally_against_the_cap(void)
{
    j2kcuda_phase phase;
    void *memory = NULL;
    reopen_with_cap(100);
    FAILS(j2kcuda_phase_begin(context, "sweep", 101, &phase, &error), HOST_LIMIT);
    OK(j2kcuda_phase_begin(context, "sweep", 60, &phase, &error));
    FAILS(j2kcuda_phase_charge(&phase, SIZE_MAX / 2 + 1, 2, &error), HOST_LIMIT);
    CHECK(error.requested == SIZE_MAX);

    host_memory_fail(1, true);
    FAILS(j2kcuda_phase_allocate(&phase, 41, 1, &memory, &error), HOST_LIMIT);
    CHECK(strcmp(error.label, "sweep") == 0 && host_memory_usage().refused == 0);
    FAILS(j2kcuda_phase_allocate(&phase, 10, 4, &memory, &error), HOST_NOMEM);
    CHECK_EQUAL(error.requested, 40);
    host_memory_stop_failing();

    OK(j2kcuda_phase_allocate(&phase, 10, 4, &memory, &error));
    FAILS(j2kcuda_phase_charge(&phase, 1, 1, &error), HOST_LIMIT);
    CHECK(memory && budget().peak == 0);
    free(memory);
}

static void on_the_fake_only(const struct test_driver *on)
{
    CASE(exactly_the_cap_passes_and_a_refusal_changes_nothing);
    CASE(overflow_is_refused_even_with_no_cap);
    CASE(queries_leave_out_provisional_and_excluded_bytes);
    CASE(a_full_reservation_stops_others_growing_until_one_shrinks);
    CASE(a_reserving_owner_accepts_no_other_change);
    CASE(a_bounded_reservation_leaves_room_for_others);
    CASE(a_refused_commit_still_ends_the_reservation_once);
    CASE(returning_too_much_poisons_the_budget_but_not_the_context);
    CASE(provisional_and_pinned_underflow_poison_it_too);
    CASE(an_audit_that_finds_a_mismatch_poisons_the_budget);
    CASE(an_owner_outlives_its_context);
    CASE(a_phase_is_a_private_tally_against_the_cap);
}

int main(void)
{
    on_fake_driver(on_the_fake_only);
    return tap_finish();
}
