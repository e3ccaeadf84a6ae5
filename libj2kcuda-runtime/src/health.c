/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Quarantine: entering it, testing for it, and reporting it. */
#include "internal.h"

#include <string.h>

j2kcuda_status j2kcuda_quarantine(j2kcuda_context *context, j2kcuda_error *cause)
{
    cause->context_unusable = true;
    j2kcuda_lock(context);
    if (!atomic_load(&context->quarantined)) {
        context->cause = *cause;
        atomic_store(&context->quarantined, true);
    }
    j2kcuda_unlock(context);
    return cause->status;
}

j2kcuda_status j2kcuda_context_check(const j2kcuda_context *context, j2kcuda_error *error)
{
    EXPECT(context, error);
    if (!atomic_load(&context->quarantined))
        return J2KCUDA_OK;
    if (error) {
        const j2kcuda_error *const cause = &context->cause;
        j2kcuda_error_set(error, J2KCUDA_ERROR_POISONED, "the context is quarantined because %s",
                          cause->message);
        error->context_unusable = true;
        error->primary.status = cause->status;
        error->primary.driver_code = cause->driver_code;
        memcpy(error->primary.operation, cause->operation, sizeof cause->operation);
    }
    return J2KCUDA_ERROR_POISONED;
}

j2kcuda_status j2kcuda_check_together(const j2kcuda_context *context, const j2kcuda_context *other,
                                      j2kcuda_error *error)
{
    if (context->handle != other->handle)
        return j2kcuda_invalid(error, "the objects belong to different CUDA contexts");
    return j2kcuda_context_check(other, error);
}

/* Whether a failure accounts for a quarantine by itself, so that mentioning the quarantine adds nothing. */
static bool speaks_for_itself(j2kcuda_status status)
{
    return status == J2KCUDA_ERROR_DRIVER || status == J2KCUDA_ERROR_UNAVAILABLE ||
           status == J2KCUDA_ERROR_DEVICE_NOMEM || status == J2KCUDA_ERROR_POISONED ||
           status == J2KCUDA_ERROR_COMPLETION_FAILED || status == J2KCUDA_ERROR_RELEASE_FAILED;
}

j2kcuda_status j2kcuda_after_proof(j2kcuda_status status, j2kcuda_error *error, j2kcuda_status proof,
                                   const j2kcuda_error *proof_error)
{
    if (proof == J2KCUDA_OK)
        return status;
    if (proof != J2KCUDA_ERROR_POISONED)
        status = j2kcuda_error_combine(error, status, proof_error, proof, J2KCUDA_ERROR_COMPLETION_FAILED);
    else if (!speaks_for_itself(status))
        status = j2kcuda_error_combine(error, status, proof_error, proof, J2KCUDA_ERROR_POISONED);
    if (error) {
        error->work_in_flight = true;
        error->context_unusable = true;
    }
    return status;
}
