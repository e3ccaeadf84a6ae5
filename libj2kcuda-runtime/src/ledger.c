/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "ledger.h"

#include "internal.h"

#include <stdio.h>
#include <stdlib.h>

struct j2kcuda_ledger *j2kcuda_ledger_create(size_t cap)
{
    struct j2kcuda_ledger *const ledger = calloc(1, sizeof *ledger);
    if (!ledger || pthread_mutex_init(&ledger->lock, NULL) != 0) {
        free(ledger);
        return NULL;
    }
    atomic_init(&ledger->references, 1);
    ledger->cap = cap;
    return ledger;
}

void j2kcuda_ledger_release(struct j2kcuda_ledger *ledger)
{
    if (atomic_fetch_sub(&ledger->references, 1) != 1)
        return;
    (void)pthread_mutex_destroy(&ledger->lock);
    free(ledger);
}

void j2kcuda_ledger_lock(struct j2kcuda_ledger *ledger)
{
    (void)pthread_mutex_lock(&ledger->lock);
}

void j2kcuda_ledger_unlock(struct j2kcuda_ledger *ledger)
{
    (void)pthread_mutex_unlock(&ledger->lock);
}

void j2kcuda_ledger_detach(struct j2kcuda_ledger *ledger)
{
    if (!ledger)
        return;
    j2kcuda_ledger_lock(ledger);
    ledger->pinned = 0;
    j2kcuda_ledger_unlock(ledger);
    j2kcuda_ledger_release(ledger);
}

j2kcuda_status j2kcuda_ledger_check(const struct j2kcuda_ledger *ledger, j2kcuda_error *error)
{
    if (!ledger->poisoned)
        return J2KCUDA_OK;
    return j2kcuda_error_set(error, J2KCUDA_ERROR_POISONED,
                             "the host budget is disabled because its totals were found to be wrong");
}

j2kcuda_status j2kcuda_ledger_poison(struct j2kcuda_ledger *ledger, j2kcuda_error *error)
{
    ledger->poisoned = true;
    return j2kcuda_error_set(error, J2KCUDA_ERROR_INTERNAL,
                             "the host budget's totals do not match its charges");
}

j2kcuda_status j2kcuda_admit(size_t used, size_t more, size_t cap, const char *label, j2kcuda_error *error)
{
    const bool overflows = more > SIZE_MAX - used;
    const size_t sum = overflows ? SIZE_MAX : used + more;
    if (!overflows && sum <= cap)
        return J2KCUDA_OK;
    if (error) {
        j2kcuda_error_set(error, J2KCUDA_ERROR_HOST_LIMIT,
                          "%s would bring host memory to %zu bytes, over the cap of %zu", label, sum, cap);
        error->requested = sum;
        error->available = cap;
        (void)snprintf(error->label, sizeof error->label, "%s", label);
    }
    return J2KCUDA_ERROR_HOST_LIMIT;
}

j2kcuda_status j2kcuda_ledger_exchange(struct j2kcuda_ledger *ledger, size_t *total, size_t returned,
                                       size_t charged, const char *label, j2kcuda_error *error)
{
    TRY(j2kcuda_ledger_check(ledger, error));
    if (returned > *total)
        return j2kcuda_ledger_poison(ledger, error);
    const size_t others = ledger->external + ledger->pinned + ledger->provisional - returned;
    TRY(j2kcuda_admit(others, charged, ledger->cap, label, error));

    *total = *total - returned + charged;
    if (ledger->peak < ledger->external + ledger->pinned)
        ledger->peak = ledger->external + ledger->pinned;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_budget_inspect(j2kcuda_context *context, j2kcuda_budget_snapshot *snapshot,
                                      j2kcuda_error *error)
{
    EXPECT(context && snapshot, error);
    struct j2kcuda_ledger *const ledger = context->ledger;
    j2kcuda_ledger_lock(ledger);
    const j2kcuda_status status = j2kcuda_ledger_check(ledger, error);
    *snapshot = (j2kcuda_budget_snapshot){.cap = ledger->cap,
                                          .external = ledger->external,
                                          .pinned = ledger->pinned,
                                          .provisional = ledger->provisional,
                                          .peak = ledger->peak};
    j2kcuda_ledger_unlock(ledger);
    return status;
}
