/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "readers.h"

#include "config.h"
#include "report.h"

#include <inttypes.h>

bool read_picture(const struct input *input, struct raster *raster)
{
    switch (input_kind(input)) {
    case FILE_PNG:
#ifdef HAVE_PNG
        return read_png(input, raster);
#else
        return FAIL(input->path, "this build cannot read PNG: it was configured without libpng");
#endif
    case FILE_TIFF:
#ifdef HAVE_TIFF
        return read_tiff(input, raster);
#else
        return FAIL(input->path, "this build cannot read TIFF: it was configured without libtiff");
#endif
    case FILE_PNM:
        return read_pnm(input, raster);
    case FILE_PGX:
        return read_pgx(input, raster);
    default:
        return FAIL(input->path, "the file is not %s; samples with no header need --raw", picture_files.name);
    }
}

bool read_has_bytes(const struct input *input, uint64_t offset, uint64_t needed)
{
    const uint64_t length = input_length(input);
    return (offset <= length && needed <= length - offset) ||
           FAIL(input->path,
                "the file is truncated: it has %" PRIu64 " bytes, and its picture needs %" PRIu64, length,
                offset + needed);
}

bool read_samples(const struct input *input, uint64_t offset, bool are_big_endian, struct raster *raster)
{
    if (!read_has_bytes(input, offset, raster->bytes) || !raster_allocate(raster) ||
        !input_copy(input, offset, raster->pixels, raster->bytes))
        return false;
    raster_order_bytes(raster, are_big_endian);
    return true;
}
