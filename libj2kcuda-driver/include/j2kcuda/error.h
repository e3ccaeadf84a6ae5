/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The status and error types shared by all j2kcuda libraries.
 *
 * A call that can fail returns a j2kcuda_status and takes a j2kcuda_error pointer last. The pointer may be
 * NULL. The error belongs to the caller, needs no initialisation, and, unless a call says otherwise, is
 * meaningful only when the call did not return J2KCUDA_OK. Handles that a failed call would have produced are
 * set to NULL.
 *
 * Nothing here allocates or locks. Any thread may call these functions on an error that it is not sharing.
 */
#ifndef J2KCUDA_ERROR_H
#define J2KCUDA_ERROR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define J2KCUDA_API __attribute__((visibility("default")))
#define J2KCUDA_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define J2KCUDA_API
#define J2KCUDA_PRINTF(string, first)
#endif

/* A release as one number, which grows from each release to the next. It works in #if. */
#define J2KCUDA_VERSION_OF(major, minor, patch) (10000U * (major) + 100U * (minor) + (patch))

#ifdef __cplusplus
extern "C" {
#endif

/* What became of a call. Later releases may add values; treat an unknown one as a failure. */
typedef enum j2kcuda_status {
    J2KCUDA_OK = 0,
    J2KCUDA_ERROR_UNAVAILABLE,       /* No usable driver or device, or the process is a forked child. */
    J2KCUDA_ERROR_DRIVER,            /* A driver call failed. */
    J2KCUDA_ERROR_DEVICE_NOMEM,      /* The device is out of memory. */
    J2KCUDA_ERROR_HOST_NOMEM,        /* The host is out of ordinary or page-locked memory. */
    J2KCUDA_ERROR_HOST_LIMIT,        /* A host memory budget refused the request. */
    J2KCUDA_ERROR_INVALID_ARGUMENT,  /* The caller broke the rules of the call. */
    J2KCUDA_ERROR_TOO_LARGE,         /* A size or offset overflows. */
    J2KCUDA_ERROR_OUTPUT_TOO_SMALL,  /* A range runs past the end of a buffer. */
    J2KCUDA_ERROR_UNSUPPORTED,       /* The request is valid, but this library cannot carry it out. */
    J2KCUDA_ERROR_KERNEL_STATUS,     /* A kernel ran and reported that one of its jobs failed. */
    J2KCUDA_ERROR_POISONED,          /* An earlier failure disabled the context, pool or budget. */
    J2KCUDA_ERROR_INTERNAL,          /* The driver or the library contradicted itself. */
    J2KCUDA_ERROR_COMPLETION_FAILED, /* Compound: the work failed, and so did waiting for it to stop. */
    J2KCUDA_ERROR_RELEASE_FAILED,    /* Compound: the work failed, and so did cleaning up after it. */
    J2KCUDA_ERROR_CORRUPT,           /* The input data is malformed. */
    J2KCUDA_ERROR_TRUNCATED,         /* The input data ends early. */
    J2KCUDA_ERROR_LIMIT,             /* The input data exceeds a limit that the caller set. */
    J2KCUDA_PARTIAL,                 /* The input was incomplete, and the result is usable. */
    J2KCUDA_ERROR_READ               /* The caller's read function failed, or gave too few bytes. */
} j2kcuda_status;

#define J2KCUDA_ERROR_NAME_SIZE 40
#define J2KCUDA_ERROR_MESSAGE_SIZE 480

/* One of the two failures in a compound error. */
typedef struct j2kcuda_error_part {
    j2kcuda_status status;
    int32_t driver_code;
    char operation[J2KCUDA_ERROR_NAME_SIZE];
} j2kcuda_error_part;

/* A failure in detail. It holds no pointers, so it may be copied. Fields that do not apply are zero. */
typedef struct j2kcuda_error {
    j2kcuda_status status;
    int32_t driver_code;   /* The raw CUresult. */
    bool work_in_flight;   /* The GPU may still use the memory involved: do not free or reuse your own. */
    bool context_unusable; /* The context is quarantined; only release calls and queries still work. */
    bool has_job;          /* The three job fields are set. */
    uint16_t later_offset; /* Where the secondary failure's text starts in the message; 0 without one. */
    uint32_t job_code;
    uint32_t job_detail;
    uint64_t job_index;
    uint64_t requested; /* Bytes asked for or needed; for a budget, the total it would have reached. */
    uint64_t available; /* Bytes that there are; for a budget, its cap. */
    j2kcuda_error_part primary;               /* In a compound error, the earliest failure; */
    j2kcuda_error_part secondary;             /* and the latest. */
    char operation[J2KCUDA_ERROR_NAME_SIZE];  /* The driver function that failed. */
    char label[J2KCUDA_ERROR_NAME_SIZE];      /* The budget charge or kernel concerned. */
    char message[J2KCUDA_ERROR_MESSAGE_SIZE]; /* What went wrong and where, as a terminated sentence. */
    uint64_t reserved[8];
} j2kcuda_error;

/* Returns a short static name such as "invalid argument", or "unknown status". */
J2KCUDA_API const char *j2kcuda_status_name(j2kcuda_status status);

/* Clears `error`, unless it is NULL, and gives it a status and a message, cut to fit. Returns `status`. */
J2KCUDA_API j2kcuda_status j2kcuda_error_set(j2kcuda_error *error, j2kcuda_status status, const char *format,
                                             ...) J2KCUDA_PRINTF(3, 4);

/* Puts text before the message of an error that has been set. Supply the separator too: "tile %u: ". */
J2KCUDA_API void j2kcuda_error_prefix(j2kcuda_error *error, const char *format, ...) J2KCUDA_PRINTF(2, 3);

/*
 * Merges the outcome of a later step (`later_status`, described by `later`) into the outcome so far
 * (`status`, described by `error`), and returns the merged status. Either description may be NULL.
 *
 * If one of the two failed, the result is that failure unchanged. If both did, it has the status `compound`:
 * J2KCUDA_ERROR_RELEASE_FAILED when the later step was a cleanup, J2KCUDA_ERROR_COMPLETION_FAILED when it was
 * a wait. The result keeps the first failure's details and both messages. Merging compounds keeps the
 * earliest failure and the latest.
 */
J2KCUDA_API j2kcuda_status j2kcuda_error_combine(j2kcuda_error *error, j2kcuda_status status,
                                                 const j2kcuda_error *later, j2kcuda_status later_status,
                                                 j2kcuda_status compound);

/*
 * Tells whether the failure means only that CUDA is not to be had, so that doing the work some other way is
 * right: J2KCUDA_ERROR_UNAVAILABLE, or J2KCUDA_ERROR_COMPLETION_FAILED made of two of those. False for NULL.
 */
J2KCUDA_API bool j2kcuda_error_may_fall_back(const j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
