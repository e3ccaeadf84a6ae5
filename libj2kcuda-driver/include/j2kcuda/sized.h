/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Copying the structs that start with `size_t size` across the edge of a library. Programs that only call the
 * libraries do not need this header.
 *
 * Such a struct grows from release to release, so the caller's may be shorter than the library's. A library
 * checks it, and works on a copy of its own. The elements of a caller's array lie `size` bytes apart.
 *
 * A struct grows by these rules:
 * - New fields go at the end, and zero in them means what the earlier releases did.
 * - The first new field starts at or after the released sizeof, never in the tail padding: an earlier
 *   program's `size` covers those bytes, and they hold anything. So start with an 8-byte field.
 *   `make abi-check` refuses a field in the padding.
 * - No field raises the struct's alignment, and no other struct holds this one by value.
 */
#ifndef J2KCUDA_SIZED_H
#define J2KCUDA_SIZED_H

#include <j2kcuda/error.h>

#include <stdalign.h>
#include <string.h>

/* The sizeof that `type` had when `last_field` was its last, tail padding included. A constant. */
#define J2KCUDA_SIZE_UP_TO(type, last_field)                                                                 \
    ((offsetof(type, last_field) + sizeof(((type *)0)->last_field) + alignof(type) - 1) / alignof(type) *    \
     alignof(type))

/*
 * Accepts a struct whose `size` is from `oldest` to `known`, and otherwise returns
 * J2KCUDA_ERROR_INVALID_ARGUMENT. `given` is not NULL, and `name` is its type's.
 */
static inline j2kcuda_status j2kcuda_sized_check(const void *given, size_t oldest, size_t known,
                                                 const char *name, j2kcuda_error *error)
{
    const size_t size = *(const size_t *)given;
    if (size >= oldest && size <= known)
        return J2KCUDA_OK;
    (void)j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT,
                            "the %s was not set up by %s_init() of this release or an earlier one", name,
                            name);
    return J2KCUDA_ERROR_INVALID_ARGUMENT;
}

/*
 * Copies a checked struct into `own`, which has `known` bytes and gets that as its `size`. Fields that the
 * caller's release lacks become zero.
 */
static inline void j2kcuda_sized_read(void *own, size_t known, const void *given)
{
    const size_t size = *(const size_t *)given;
    memset(own, 0, known);
    memcpy(own, given, size < known ? size : known);
    *(size_t *)own = known;
}

/* Copies from `own` the fields that a checked struct has room for. Its `size` stays as it is. */
static inline void j2kcuda_sized_write(void *given, const void *own)
{
    const size_t size = *(const size_t *)given;
    memcpy(given, own, size);
    *(size_t *)given = size;
}

#endif
