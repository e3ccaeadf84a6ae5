/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Limits on host memory. <j2kcuda/runtime.h> lists the statuses and rules that all calls share.
 *
 * Each context has a budget that adds up three totals: external bytes, which owners declare; pinned bytes,
 * which the pinned pool charges; and provisional bytes, which reservations set aside. A change that would
 * take the sum over the cap returns J2KCUDA_ERROR_HOST_LIMIT and changes nothing; the error has the would-be
 * sum (SIZE_MAX on overflow), the cap and a label. If the books are ever found wrong
 * (J2KCUDA_ERROR_INTERNAL), all later changes and shared queries return J2KCUDA_ERROR_POISONED.
 *
 * Any thread may use a budget and its owners at any time, up to an owner's release.
 */
#ifndef J2KCUDA_BUDGET_H
#define J2KCUDA_BUDGET_H

#include <j2kcuda/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct j2kcuda_budget_snapshot {
    size_t cap;
    size_t external;
    size_t pinned;
    size_t provisional;
    size_t peak; /* The most that external + pinned has been. */
    size_t reserved[3];
} j2kcuda_budget_snapshot;

/* Takes a consistent copy of the totals. Works on a quarantined context. */
J2KCUDA_API j2kcuda_status j2kcuda_budget_inspect(j2kcuda_context *context, j2kcuda_budget_snapshot *snapshot,
                                                  j2kcuda_error *error);

/*
 * A charge for host memory that the caller allocates itself. It keeps the budget alive, but not the context.
 */
typedef struct j2kcuda_owner j2kcuda_owner;

/* Charges `bytes`, which may be 0, to a new owner that the caller releases. `label` is copied for errors. */
J2KCUDA_API j2kcuda_status j2kcuda_owner_create(j2kcuda_context *context, const char *label, size_t bytes,
                                                j2kcuda_owner **owner, j2kcuda_error *error);

/*
 * Returns the owner's charge and frees it. With a reservation open it does neither, and returns
 * J2KCUDA_ERROR_INVALID_ARGUMENT. On a poisoned budget it only frees the handle.
 */
J2KCUDA_API j2kcuda_status j2kcuda_owner_release(j2kcuda_owner *owner, j2kcuda_error *error);

/* Replaces the charge in one step. The cap never refuses a smaller one. */
J2KCUDA_API j2kcuda_status j2kcuda_owner_set(j2kcuda_owner *owner, size_t bytes, j2kcuda_error *error);

/* The owner's charge, even on a poisoned budget. */
J2KCUDA_API size_t j2kcuda_owner_bytes(const j2kcuda_owner *owner);

/* Tells whether the owner charges this very context's budget. */
J2KCUDA_API bool j2kcuda_owner_is_for(const j2kcuda_owner *owner, const j2kcuda_context *context);

/*
 * Gives the budget's external + pinned bytes, less `excluded` of this owner's. Excluding more than its charge
 * is J2KCUDA_ERROR_INVALID_ARGUMENT, here and in reservations.
 */
J2KCUDA_API j2kcuda_status j2kcuda_owner_live_bytes(j2kcuda_owner *owner, size_t excluded, size_t *bytes,
                                                    j2kcuda_error *error);

/* Gives the budget's pinned bytes, which are 0 once the context is gone. */
J2KCUDA_API j2kcuda_status j2kcuda_owner_pinned_bytes(j2kcuda_owner *owner, size_t *bytes,
                                                      j2kcuda_error *error);

typedef struct j2kcuda_reservation {
    size_t baseline; /* The three totals just before, less the excluded bytes. */
    size_t bytes;    /* What was set aside; possibly 0. */
    size_t reserved[2];
} j2kcuda_reservation;

/*
 * Sets aside up to `limit` bytes of headroom while the owner builds a replacement for `excluded` bytes of its
 * memory. J2KCUDA_UNLIMITED takes all there is, so that nobody else can grow meanwhile, pinned staging
 * included; give a real limit when other threads share the context. No lock stays held. Until commit or
 * cancel, any other change to this owner is J2KCUDA_ERROR_INVALID_ARGUMENT.
 */
J2KCUDA_API j2kcuda_status j2kcuda_owner_reserve(j2kcuda_owner *owner, size_t excluded, size_t limit,
                                                 j2kcuda_reservation *reservation, j2kcuda_error *error);

/*
 * Gives the headroom back and makes `bytes` the owner's whole charge, in one step. If the cap refuses, the
 * reservation is over all the same and the old charge stands.
 */
J2KCUDA_API j2kcuda_status j2kcuda_owner_commit(j2kcuda_owner *owner, size_t bytes, j2kcuda_error *error);

/* Gives the headroom back and keeps the charge. Does nothing if no reservation is open. */
J2KCUDA_API void j2kcuda_owner_cancel(j2kcuda_owner *owner);

/*
 * A running total of one operation's temporaries, checked against the context's cap without touching the
 * shared totals. The caller owns it, uses it from one thread at a time, and need not end it.
 */
typedef struct j2kcuda_phase {
    const char *label;
    size_t cap;
    size_t bytes;
    size_t reserved[2];
} j2kcuda_phase;

/* Starts from `live_bytes`, or returns J2KCUDA_ERROR_HOST_LIMIT. `label` must outlive the phase. */
J2KCUDA_API j2kcuda_status j2kcuda_phase_begin(const j2kcuda_context *context, const char *label,
                                               size_t live_bytes, j2kcuda_phase *phase, j2kcuda_error *error);

/* Adds `count` elements of `size` bytes to the total, or returns J2KCUDA_ERROR_HOST_LIMIT. */
J2KCUDA_API j2kcuda_status j2kcuda_phase_charge(j2kcuda_phase *phase, size_t count, size_t size,
                                                j2kcuda_error *error);

/*
 * Charges likewise and then allocates, uncleared. The caller passes the memory to free(); it is NULL for 0
 * bytes. A failure charges nothing.
 */
J2KCUDA_API j2kcuda_status j2kcuda_phase_allocate(j2kcuda_phase *phase, size_t count, size_t size,
                                                  void **memory, j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
