/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The one way that the runtime calls the driver on a live context. */
#ifndef J2KCUDA_RUNTIME_CALL_H
#define J2KCUDA_RUNTIME_CALL_H

#include "internal.h"

/* What a failure of the call means. */
enum j2kcuda_call_kind {
    CALL_REQUEST, /* It quarantines only if the code says that the context is lost. */
    CALL_RELEASE, /* It always quarantines. */
    CALL_WAIT,    /* It always quarantines, and work may be running. */
    CALL_QUERY    /* As a wait, but "not ready" is no failure. */
};

struct j2kcuda_call {
    j2kcuda_context *context;
    const char *operation;
    enum j2kcuda_call_kind kind;
    j2kcuda_scope scope;
    j2kcuda_status status;
    j2kcuda_cu_result result;
    bool done; /* The driver did what was asked, even if unbinding failed afterwards. */
};

bool j2kcuda_call_begin(struct j2kcuda_call *call, j2kcuda_context *context, const char *operation,
                        enum j2kcuda_call_kind kind, j2kcuda_error *error);
j2kcuda_status j2kcuda_call_end(struct j2kcuda_call *call, j2kcuda_cu_result result, j2kcuda_error *error);

/*
 * Checks the context's health, binds it, calls `function` with the parenthesised `arguments`, judges the
 * result and unbinds. Gives the status, and leaves the details in `*call`.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own. */
#define CALL(call, context, kind, function, arguments, error)                                                \
    (j2kcuda_call_begin(call, context, #function, kind, error)                                               \
         ? j2kcuda_call_end(call, (context)->driver.function arguments, error)                               \
         : (call)->status)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Returns from the calling function unless the context's driver has the optional `function`. */
#define NEED_FUNCTION(context, function, error)                                                              \
    TRY((context)->driver.function ? J2KCUDA_OK : j2kcuda_lacking(#function, error))
j2kcuda_status j2kcuda_lacking(const char *function, j2kcuda_error *error);

/* Gives the status of a driver call that was made without CALL(), and quarantines as that would. */
j2kcuda_status j2kcuda_judge(j2kcuda_context *context, const char *operation, enum j2kcuda_call_kind kind,
                             j2kcuda_cu_result result, j2kcuda_error *error);

/* Undoes this thread's latest push of a driver context, even in quarantine. */
j2kcuda_status j2kcuda_pop(j2kcuda_context *context, j2kcuda_error *error);

/*
 * Completes a call that creates an object of `bytes` bytes, where `exists` tells whether its handle is set.
 * Unless the result is J2KCUDA_OK, there is nothing for the caller to free.
 */
j2kcuda_status j2kcuda_call_created(const struct j2kcuda_call *call, bool exists, size_t bytes,
                                    j2kcuda_error *error);

/*
 * Completes a call that frees such an object, counting it as abandoned if it was not freed. That is a failure
 * only if it is news: a context that was already quarantined gives J2KCUDA_OK.
 */
j2kcuda_status j2kcuda_call_released(const struct j2kcuda_call *call, size_t bytes);

#endif
