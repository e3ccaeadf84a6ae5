/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The memory for drafts, which all of an encoder's threads share. */
#ifndef J2KCUDA_ENCODE_DRAFTING_H
#define J2KCUDA_ENCODE_DRAFTING_H

#include "support/heap.h"

struct drafting {
    struct heap heap;
    pthread_rwlock_t lock; /* shared by threads whose drafts are not all fed; alone for a second try */
    pthread_mutex_t
        turnstile; /* held while waiting for that, so that others cannot keep it shared for ever */
};

static inline void enter_drafting(struct drafting *drafting)
{
    pthread_mutex_lock(&drafting->turnstile);
    pthread_rwlock_rdlock(&drafting->lock);
    pthread_mutex_unlock(&drafting->turnstile);
}

static inline void enter_drafting_alone(struct drafting *drafting)
{
    pthread_mutex_lock(&drafting->turnstile);
    pthread_rwlock_wrlock(&drafting->lock);
    pthread_mutex_unlock(&drafting->turnstile);
}

static inline void leave_drafting(struct drafting *drafting)
{
    pthread_rwlock_unlock(&drafting->lock);
}

#endif
