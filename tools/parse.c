/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "parse.h"

#include <j2kcuda/decoder.h>

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Returns what follows the digits at `text`, or NULL if there are none or they exceed `most`. */
static const char *scan_number(const char *text, uint64_t most, uint64_t *value)
{
    if (*text < '0' || *text > '9')
        return NULL;
    char *end = NULL;
    errno = 0;
    const uintmax_t number = strtoumax(text, &end, 10);
    *value = (uint64_t)number;
    return errno == 0 && number <= most ? end : NULL;
}

bool parse_u32(const char *text, uint32_t least, uint32_t *value)
{
    size_t count = 0;
    return parse_list(text, value, 1, &count) && *value >= least;
}

bool parse_amount(const char *text, uint64_t *value)
{
    static const char units[] = "KMGT";
    const char *end = scan_number(text, UINT64_MAX, value);
    if (!end || *value == 0)
        return false;
    if (!*end)
        return true;
    const char *unit = strchr(units, *end);
    return unit && !end[1] && !__builtin_mul_overflow(*value, UINT64_C(1024) << 10 * (unit - units), value);
}

bool parse_cache(const char *text)
{
    uint64_t unused = 0;
    return strcmp(text, "none") == 0 || parse_amount(text, &unused);
}

static bool scan_list(const char *text, const char *separators, uint32_t *values, size_t capacity,
                      size_t *count)
{
    for (*count = 0; *count < capacity; text++) {
        uint64_t value = 0;
        text = scan_number(text, UINT32_MAX, &value);
        if (!text)
            return false;
        values[(*count)++] = (uint32_t)value;
        if (!*text || !strchr(separators, *text))
            return *text == '\0';
    }
    return false;
}

bool parse_list(const char *text, uint32_t *values, size_t capacity, size_t *count)
{
    return scan_list(text, ",", values, capacity, count);
}

bool parse_sides(const char *text, uint32_t *values, size_t capacity, size_t *count)
{
    bool ok = scan_list(text, ",x", values, capacity, count);
    for (size_t i = 0; ok && i < *count; i++)
        ok = values[i] > 0;
    return ok;
}

bool parse_positive(const char *text, float *value)
{
    char *end = NULL;
    *value = strtof(text, &end);
    return end != text && !*end && *value > 0 && isfinite(*value);
}

bool parse_seconds(const char *text, double *seconds)
{
    char *end = NULL;
    *seconds = strtod(text, &end);
    return end != text && !*end && *seconds >= 0 && *seconds <= 24 * 3600;
}

bool parse_choice(const char *text, const char *const *names, size_t count, size_t *index)
{
    for (*index = 0; *index < count; ++*index)
        if (names[*index] && strcmp(text, names[*index]) == 0)
            return true;
    return false;
}
