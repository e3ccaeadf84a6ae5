/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Building and merging errors, without allocating. */
#include <j2kcuda/error.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char joint[] = "; then ";

enum {
    JOINT_LENGTH = sizeof joint - 1,
    MESSAGE_LENGTH = J2KCUDA_ERROR_MESSAGE_SIZE - 1,
    /* What a long first message must leave for the second. */
    LATER_SHARE = MESSAGE_LENGTH / 3
};

const char *j2kcuda_status_name(j2kcuda_status status)
{
    static const char *const names[] = {
        [J2KCUDA_OK] = "success",
        [J2KCUDA_ERROR_UNAVAILABLE] = "CUDA unavailable",
        [J2KCUDA_ERROR_DRIVER] = "driver failure",
        [J2KCUDA_ERROR_DEVICE_NOMEM] = "out of device memory",
        [J2KCUDA_ERROR_HOST_NOMEM] = "out of host memory",
        [J2KCUDA_ERROR_HOST_LIMIT] = "over the host memory budget",
        [J2KCUDA_ERROR_INVALID_ARGUMENT] = "invalid argument",
        [J2KCUDA_ERROR_TOO_LARGE] = "too large",
        [J2KCUDA_ERROR_OUTPUT_TOO_SMALL] = "buffer too small",
        [J2KCUDA_ERROR_UNSUPPORTED] = "unsupported",
        [J2KCUDA_ERROR_KERNEL_STATUS] = "kernel job failed",
        [J2KCUDA_ERROR_POISONED] = "disabled by an earlier failure",
        [J2KCUDA_ERROR_INTERNAL] = "internal error",
        [J2KCUDA_ERROR_COMPLETION_FAILED] = "completion failed",
        [J2KCUDA_ERROR_RELEASE_FAILED] = "release failed",
        [J2KCUDA_ERROR_CORRUPT] = "corrupt data",
        [J2KCUDA_ERROR_TRUNCATED] = "truncated data",
        [J2KCUDA_ERROR_LIMIT] = "over a limit",
        [J2KCUDA_PARTIAL] = "partial result",
        [J2KCUDA_ERROR_READ] = "read failure",
    };
    return (size_t)status < sizeof names / sizeof names[0] ? names[status] : "unknown status";
}

j2kcuda_status j2kcuda_error_set(j2kcuda_error *error, j2kcuda_status status, const char *format, ...)
{
    if (!error)
        return status;
    /* Built aside, because an argument may point into the error being replaced. */
    j2kcuda_error fresh = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
    return status;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t earliest_length(const j2kcuda_error *error)
{
    return error->later_offset ? (size_t)error->later_offset - JOINT_LENGTH : strlen(error->message);
}

/* Sets the message to the two texts, cutting the first before the second. They may lie in the old message. */
static void join_messages(j2kcuda_error *error, const char *first, size_t first_length, const char *second)
{
    char text[J2KCUDA_ERROR_MESSAGE_SIZE] = "";
    const size_t room = MESSAGE_LENGTH - JOINT_LENGTH;
    const size_t second_length = strlen(second);

    first_length = smaller(first_length, room - smaller(second_length, LATER_SHARE));
    memcpy(text, first, first_length);
    memcpy(text + first_length, joint, JOINT_LENGTH);
    memcpy(text + first_length + JOINT_LENGTH, second, smaller(second_length, room - first_length));
    memcpy(error->message, text, sizeof text);
    error->later_offset = (uint16_t)(first_length + JOINT_LENGTH);
}

void j2kcuda_error_prefix(j2kcuda_error *error, const char *format, ...)
{
    if (!error)
        return;
    char text[J2KCUDA_ERROR_MESSAGE_SIZE] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    const size_t prefix_length = strlen(text);
    const size_t kept = smaller(earliest_length(error), MESSAGE_LENGTH - prefix_length);
    memcpy(text + prefix_length, error->message, kept);
    if (error->later_offset)
        join_messages(error, text, prefix_length + kept, error->message + error->later_offset);
    else
        memcpy(error->message, text, sizeof text);
}

static j2kcuda_error_part whole_as_part(const j2kcuda_error *error)
{
    j2kcuda_error_part part = {.status = error->status, .driver_code = error->driver_code};
    memcpy(part.operation, error->operation, sizeof part.operation);
    return part;
}

j2kcuda_status j2kcuda_error_combine(j2kcuda_error *error, j2kcuda_status status, const j2kcuda_error *later,
                                     j2kcuda_status later_status, j2kcuda_status compound)
{
    if (later_status == J2KCUDA_OK)
        return status;
    if (!error)
        return status == J2KCUDA_OK ? later_status : compound;

    j2kcuda_error undescribed;
    if (!later) {
        j2kcuda_error_set(&undescribed, later_status, "%s", j2kcuda_status_name(later_status));
        later = &undescribed;
    }
    if (status == J2KCUDA_OK) {
        *error = *later;
        return later_status;
    }

    if (!error->later_offset)
        error->primary = whole_as_part(error);
    error->secondary = later->later_offset ? later->secondary : whole_as_part(later);
    join_messages(error, error->message, earliest_length(error), later->message + later->later_offset);
    error->work_in_flight = error->work_in_flight || later->work_in_flight;
    error->context_unusable = error->context_unusable || later->context_unusable;
    error->status = compound;
    return compound;
}

bool j2kcuda_error_may_fall_back(const j2kcuda_error *error)
{
    if (!error)
        return false;
    if (error->status == J2KCUDA_ERROR_COMPLETION_FAILED)
        return error->primary.status == J2KCUDA_ERROR_UNAVAILABLE &&
               error->secondary.status == J2KCUDA_ERROR_UNAVAILABLE;
    return error->status == J2KCUDA_ERROR_UNAVAILABLE;
}
