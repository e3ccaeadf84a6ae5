/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Owners of external host memory, and their reservations. The static functions need the ledger's lock. */
#include "internal.h"
#include "ledger.h"

#include <stdio.h>
#include <stdlib.h>

struct j2kcuda_owner {
    struct j2kcuda_ledger *ledger;
    atomic_size_t bytes; /* Changed under the lock, and read without. */
    size_t reserved;
    bool reserving;
    char label[J2KCUDA_ERROR_NAME_SIZE];
};

static j2kcuda_status check_idle(const j2kcuda_owner *owner, j2kcuda_error *error)
{
    TRY(j2kcuda_ledger_check(owner->ledger, error));
    return owner->reserving ? j2kcuda_invalid(error, "the owner has a reservation open") : J2KCUDA_OK;
}

static j2kcuda_status set_charge(j2kcuda_owner *owner, size_t bytes, j2kcuda_error *error)
{
    struct j2kcuda_ledger *const ledger = owner->ledger;
    TRY(check_idle(owner, error));
    TRY(j2kcuda_ledger_exchange(ledger, &ledger->external, atomic_load(&owner->bytes), bytes, owner->label,
                                error));
    atomic_store(&owner->bytes, bytes);
    return J2KCUDA_OK;
}

static j2kcuda_status live_bytes(const j2kcuda_owner *owner, size_t excluded, size_t *bytes,
                                 j2kcuda_error *error)
{
    struct j2kcuda_ledger *const ledger = owner->ledger;
    TRY(j2kcuda_ledger_check(ledger, error));
    if (excluded > atomic_load(&owner->bytes))
        return j2kcuda_invalid(error, "an owner cannot exclude more bytes than it is charged for");
    *bytes = ledger->external + ledger->pinned - excluded;
    return J2KCUDA_OK;
}

static j2kcuda_status open_reservation(j2kcuda_owner *owner, size_t excluded, size_t limit,
                                       j2kcuda_reservation *reservation, j2kcuda_error *error)
{
    struct j2kcuda_ledger *const ledger = owner->ledger;
    size_t live = 0;
    TRY(check_idle(owner, error));
    TRY(live_bytes(owner, excluded, &live, error));

    const size_t headroom = ledger->cap - ledger->external - ledger->pinned - ledger->provisional;
    reservation->baseline = live + ledger->provisional;
    reservation->bytes = limit < headroom ? limit : headroom;
    ledger->provisional += reservation->bytes;
    owner->reserved = reservation->bytes;
    owner->reserving = true;
    return J2KCUDA_OK;
}

static j2kcuda_status close_reservation(j2kcuda_owner *owner, j2kcuda_error *error)
{
    struct j2kcuda_ledger *const ledger = owner->ledger;
    if (!owner->reserving)
        return j2kcuda_invalid(error, "the owner has no reservation open");
    owner->reserving = false;
    return j2kcuda_ledger_exchange(ledger, &ledger->provisional, owner->reserved, 0, owner->label, error);
}

j2kcuda_status j2kcuda_owner_create(j2kcuda_context *context, const char *label, size_t bytes,
                                    j2kcuda_owner **owner, j2kcuda_error *error)
{
    if (owner)
        *owner = NULL;
    EXPECT(context && label && owner, error);
    TRY(j2kcuda_context_check(context, error));

    j2kcuda_owner *const created = calloc(1, sizeof *created);
    if (!created)
        return j2kcuda_no_memory(error, sizeof *created);
    created->ledger = context->ledger;
    atomic_init(&created->bytes, 0);
    (void)snprintf(created->label, sizeof created->label, "%s", label);

    const j2kcuda_status status = j2kcuda_owner_set(created, bytes, error);
    if (status != J2KCUDA_OK) {
        free(created);
        return status;
    }
    atomic_fetch_add(&created->ledger->references, 1);
    *owner = created;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_owner_release(j2kcuda_owner *owner, j2kcuda_error *error)
{
    if (!owner || j2kcuda_process_is_forked())
        return J2KCUDA_OK;
    const j2kcuda_status status = j2kcuda_owner_set(owner, 0, error);
    if (status == J2KCUDA_ERROR_INVALID_ARGUMENT)
        return status;
    j2kcuda_ledger_release(owner->ledger);
    free(owner);
    return status == J2KCUDA_ERROR_POISONED ? J2KCUDA_OK : status;
}

j2kcuda_status j2kcuda_owner_set(j2kcuda_owner *owner, size_t bytes, j2kcuda_error *error)
{
    EXPECT(owner, error);
    j2kcuda_ledger_lock(owner->ledger);
    const j2kcuda_status status = set_charge(owner, bytes, error);
    j2kcuda_ledger_unlock(owner->ledger);
    return status;
}

size_t j2kcuda_owner_bytes(const j2kcuda_owner *owner)
{
    return owner ? atomic_load(&owner->bytes) : 0;
}

bool j2kcuda_owner_is_for(const j2kcuda_owner *owner, const j2kcuda_context *context)
{
    return owner && context && owner->ledger == context->ledger;
}

j2kcuda_status j2kcuda_owner_live_bytes(j2kcuda_owner *owner, size_t excluded, size_t *bytes,
                                        j2kcuda_error *error)
{
    EXPECT(owner && bytes, error);
    j2kcuda_ledger_lock(owner->ledger);
    const j2kcuda_status status = live_bytes(owner, excluded, bytes, error);
    j2kcuda_ledger_unlock(owner->ledger);
    return status;
}

j2kcuda_status j2kcuda_owner_pinned_bytes(j2kcuda_owner *owner, size_t *bytes, j2kcuda_error *error)
{
    EXPECT(owner && bytes, error);
    j2kcuda_ledger_lock(owner->ledger);
    const j2kcuda_status status = j2kcuda_ledger_check(owner->ledger, error);
    *bytes = owner->ledger->pinned;
    j2kcuda_ledger_unlock(owner->ledger);
    return status;
}

j2kcuda_status j2kcuda_owner_reserve(j2kcuda_owner *owner, size_t excluded, size_t limit,
                                     j2kcuda_reservation *reservation, j2kcuda_error *error)
{
    EXPECT(owner && reservation, error);
    j2kcuda_ledger_lock(owner->ledger);
    const j2kcuda_status status = open_reservation(owner, excluded, limit, reservation, error);
    j2kcuda_ledger_unlock(owner->ledger);
    return status;
}

j2kcuda_status j2kcuda_owner_commit(j2kcuda_owner *owner, size_t bytes, j2kcuda_error *error)
{
    EXPECT(owner, error);
    j2kcuda_ledger_lock(owner->ledger);
    j2kcuda_status status = close_reservation(owner, error);
    if (status == J2KCUDA_OK)
        status = set_charge(owner, bytes, error);
    j2kcuda_ledger_unlock(owner->ledger);
    return status;
}

void j2kcuda_owner_cancel(j2kcuda_owner *owner)
{
    if (!owner || j2kcuda_process_is_forked())
        return;
    j2kcuda_ledger_lock(owner->ledger);
    (void)close_reservation(owner, NULL);
    j2kcuda_ledger_unlock(owner->ledger);
}
