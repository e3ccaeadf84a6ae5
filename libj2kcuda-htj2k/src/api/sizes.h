/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Checks the caller's structs, which have the sizes of this release or of an earlier one. */
#ifndef J2KCUDA_API_SIZES_H
#define J2KCUDA_API_SIZES_H

#include <j2kcuda/decoder.h>
#include <j2kcuda/sized.h>

/* `first_end` is the last field that `type` had in the release that brought it. */
#define CHECK_SIZE(given, type, first_end, error)                                                            \
    j2kcuda_sized_check(given, J2KCUDA_SIZE_UP_TO(type, first_end), sizeof(type), #type, error)

static inline j2kcuda_status check_request_size(const j2kcuda_request *given, j2kcuda_error *error)
{
    return CHECK_SIZE(given, j2kcuda_request, bias, error);
}

#endif
