/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Values on the command line. Each function takes all of `text` or fails, and reports nothing. */
#ifndef J2KCUDA_TOOLS_PARSE_H
#define J2KCUDA_TOOLS_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

bool parse_u32(const char *text, uint32_t least, uint32_t *value);

/* A number above 0, which K, M, G or T may follow for a power of 1,024. */
bool parse_amount(const char *text, uint64_t *value);

/* Such an amount, or "none". --cache does nothing, but released scripts may pass it. */
bool parse_cache(const char *text);

/* One to `capacity` numbers with commas between them. */
bool parse_list(const char *text, uint32_t *values, size_t capacity, size_t *count);

/* The same for numbers above 0, which an x may also separate. */
bool parse_sides(const char *text, uint32_t *values, size_t capacity, size_t *count);

/* A finite number above 0, which may have a fraction. */
bool parse_positive(const char *text, float *value);

/* A time from 0 to a day. */
bool parse_seconds(const char *text, double *seconds);

/* The position of `text` among `count` names, of which any may be NULL. */
bool parse_choice(const char *text, const char *const *names, size_t count, size_t *index);

#endif
