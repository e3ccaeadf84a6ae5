/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The shared totals of a host budget. A ledger outlives its context for as long as it has owners. */
#ifndef J2KCUDA_RUNTIME_LEDGER_H
#define J2KCUDA_RUNTIME_LEDGER_H

#include <j2kcuda/budget.h>

#include <pthread.h>
#include <stdatomic.h>

struct j2kcuda_ledger {
    atomic_size_t references;
    size_t cap;

    pthread_mutex_t lock; /* Guards what follows, and the ledger's owners. */
    size_t external;      /* The three totals never add up to more than the cap. */
    size_t pinned;
    size_t provisional;
    size_t peak;
    bool poisoned;
};

/* Gives NULL when out of memory. */
struct j2kcuda_ledger *j2kcuda_ledger_create(size_t cap);
void j2kcuda_ledger_release(struct j2kcuda_ledger *ledger);

/* Drops the context's reference, and with it whatever pinned charge is left. Accepts NULL. */
void j2kcuda_ledger_detach(struct j2kcuda_ledger *ledger);

void j2kcuda_ledger_lock(struct j2kcuda_ledger *ledger);
void j2kcuda_ledger_unlock(struct j2kcuda_ledger *ledger);

/* The next three need the lock. */
j2kcuda_status j2kcuda_ledger_check(const struct j2kcuda_ledger *ledger, j2kcuda_error *error);
j2kcuda_status j2kcuda_ledger_poison(struct j2kcuda_ledger *ledger, j2kcuda_error *error);

/* Swaps `returned` bytes of `*total`, one of the three, for `charged` bytes, if the cap allows. */
j2kcuda_status j2kcuda_ledger_exchange(struct j2kcuda_ledger *ledger, size_t *total, size_t returned,
                                       size_t charged, const char *label, j2kcuda_error *error);

/* Checks that `more` bytes on top of `used` stay within `cap`. */
j2kcuda_status j2kcuda_admit(size_t used, size_t more, size_t cap, const char *label, j2kcuda_error *error);

#endif
