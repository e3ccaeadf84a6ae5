/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* PGX: one component, after a line such as "PG ML + 12 640 480". */
#include "cursor.h"
#include "readers.h"
#include "report.h"

static bool damaged(const struct input *input)
{
    return FAIL(input->path, "the PGX header is damaged or truncated");
}

bool read_pgx(const struct input *input, struct raster *raster)
{
    struct cursor cursor = {.input = input, .offset = sizeof "PG" - 1};
    const bool is_big_endian = cursor_skip_space(&cursor) == 'M';
    if (!cursor_take(&cursor, is_big_endian ? 'M' : 'L') || !cursor_take(&cursor, is_big_endian ? 'L' : 'M'))
        return damaged(input);

    j2kcuda_channel like = {.is_signed = cursor_skip_space(&cursor) == '-'};
    (void)cursor_take(&cursor, like.is_signed ? '-' : '+');
    if (!cursor_number(&cursor, &like.depth) || !cursor_number(&cursor, &like.width) ||
        !cursor_number(&cursor, &like.height))
        return damaged(input);
    if (!raster_describe(raster, like.width, like.height, 1, like))
        return false;
    if (!cursor_end_header(&cursor, raster->bytes))
        return damaged(input);
    if (!read_samples(input, cursor.offset, is_big_endian, raster))
        return false;
    cursor.offset += raster->bytes;
    raster->losses |= cursor_rest(&cursor);
    return true;
}
