/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "tiff_pixels.h"

#include "picture.h"
#include "report.h"
#include "tiff_deflate.h"

#include <inttypes.h>
#include <stdlib.h>

/* Tiles and strips of a fixed size may be larger than a small picture, but not beyond reason. */
enum {
    ANY_TILE_PIXELS = 4096 * 4096,
    MOST_PICTURES_A_TILE = 4,
    MOST_SPARE_ROWS = 1024
};

/* How the picture is cut into chunks: strips or tiles, of all channels or of one. */
struct grid {
    const char *noun;
    uint32_t width, height; /* of a chunk */
    uint32_t across, down, planes;
    uint32_t channels; /* in a chunk */
    size_t row_bytes;
    bool is_tiled;
};

/* One chunk's part of the picture. */
struct place {
    uint32_t x, y, width, height, plane;
};

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static uint32_t chunk_count(const struct grid *grid)
{
    return grid->across * grid->down * grid->planes;
}

static bool read_grid(const struct tiff_input *file, const struct raster *raster, struct grid *grid)
{
    TIFF *tiff = file->tiff;
    const bool is_planar = tiff_input_short(file, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    *grid = (struct grid){.noun = TIFFIsTiled(tiff) ? "tile" : "strip",
                          .width = raster->width,
                          .height = raster->height,
                          .planes = is_planar ? raster->channel_count : 1,
                          .channels = is_planar ? 1 : raster->channel_count,
                          .is_tiled = TIFFIsTiled(tiff)};
    if (grid->is_tiled) {
        (void)TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &grid->width);
        (void)TIFFGetField(tiff, TIFFTAG_TILELENGTH, &grid->height);
    } else if (TIFFGetField(tiff, TIFFTAG_ROWSPERSTRIP, &grid->height)) {
        grid->height = least(grid->height, raster->height);
    }
    const uint64_t pixels = (uint64_t)grid->width * grid->height;
    if (pixels == 0 || pixels > raster->max_samples / grid->channels ||
        (pixels > ANY_TILE_PIXELS &&
         pixels / MOST_PICTURES_A_TILE > (uint64_t)raster->width * raster->height))
        return FAIL(raster->name, "%ss of %" PRIu32 "x%" PRIu32 " do not suit the picture or --max-samples",
                    grid->noun, grid->width, grid->height);
    grid->across = (raster->width - 1) / grid->width + 1;
    grid->down = (raster->height - 1) / grid->height + 1;
    grid->row_bytes = ((size_t)grid->width * grid->channels * raster->channels[0].depth + 7) / 8;
    const uint32_t count = grid->is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    return (uint64_t)grid->across * grid->down * grid->planes == count ||
           FAIL(raster->name, "the TIFF file is damaged: its %ss do not cover the picture", grid->noun);
}

static struct place place_of(const struct grid *grid, const struct raster *raster, uint32_t index)
{
    const uint32_t x = index % grid->across * grid->width;
    const uint32_t y = index / grid->across % grid->down * grid->height;
    return (struct place){x, y, least(grid->width, raster->width - x),
                          least(grid->height, raster->height - y), index / grid->across / grid->down};
}

/* The most bytes that one coded byte can give, with some to spare. */
static uint64_t most_inflation(uint16_t compression)
{
    switch (compression) {
    case COMPRESSION_NONE:
        return 1;
    case COMPRESSION_PACKBITS:
        return 64;
    case COMPRESSION_LZW:
        return 4096;
    default:
        return UINT64_MAX;
    }
}

/* Some writers fill the last strip up, or give a strip more rows than the picture has. */
static bool inflates(const struct tiff_input *file, const struct grid *grid, uint64_t offset, uint64_t size,
                     uint64_t needed)
{
    const uint64_t inflated =
        tiff_inflated_bytes(file, offset, size, grid->row_bytes * (grid->height + (uint64_t)MOST_SPARE_ROWS));
#ifdef TIFFTAG_DEFLATE_SUBCODEC
    if (inflated > needed) /* libdeflate would then leave the end unwritten */
        (void)TIFFSetField(file->tiff, TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
#endif
    return inflated >= needed;
}

/* Before any memory is spent: each chunk is in the file, and could hold its part of the picture. */
static bool check_chunks(const struct tiff_input *file, const struct grid *grid, const struct raster *raster)
{
    TIFF *tiff = file->tiff;
    const uint16_t compression = tiff_input_short(file, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    const bool is_deflated = compression == COMPRESSION_DEFLATE || compression == COMPRESSION_ADOBE_DEFLATE;
    const uint64_t length = input_length(file->input);
    const uint64_t *offsets = NULL;
    const uint64_t *sizes = NULL;
    if (compression == COMPRESSION_OJPEG) /* whose data may be elsewhere */
        return true;
    if (!TIFFGetField(tiff, TIFFTAG_STRIPOFFSETS, &offsets) ||
        !TIFFGetField(tiff, TIFFTAG_STRIPBYTECOUNTS, &sizes) || !offsets || !sizes)
        return tiff_input_succeeded(file, false);
    for (uint32_t i = 0; i < chunk_count(grid); i++) {
        const uint64_t needed =
            grid->is_tiled ? TIFFTileSize64(tiff) : TIFFVStripSize64(tiff, place_of(grid, raster, i).height);
        if (sizes[i] == 0 || offsets[i] == 0)
            return FAIL(raster->name, "the TIFF file is sparse or damaged: %s %" PRIu32 " has no data",
                        grid->noun, i);
        if (offsets[i] > length || sizes[i] > length - offsets[i] ||
            sizes[i] < needed / most_inflation(compression))
            return FAIL(raster->name, "the TIFF file is truncated: %s %" PRIu32 " is incomplete", grid->noun,
                        i);
        if (is_deflated && !inflates(file, grid, offsets[i], sizes[i], needed))
            return FAIL(raster->name,
                        "the TIFF file is damaged: %s %" PRIu32 " does not inflate to its size and checksum",
                        grid->noun, i);
    }
    return true;
}

/* Samples that are not of 8 or 16 bits are packed from the top bit down, whatever the byte order. */
static void unpack_row(const struct raster *raster, const uint8_t *row, size_t count, size_t first,
                       size_t step)
{
    const uint32_t depth = raster->channels[0].depth;
    const uint32_t mask = (uint32_t)greatest_value(depth);
    const uint32_t sign = channel_lift(&raster->channels[0]);
    uint32_t bits = 0;
    uint32_t held = 0;
    for (size_t i = 0; i < count; i++) {
        for (; held < depth; held += 8)
            bits = bits << 8 | *row++;
        held -= depth;
        raster_put(raster, first + i * step, ((bits >> held & mask) ^ sign) - sign);
    }
}

static void store_row(const struct raster *raster, const uint8_t *row, size_t count, size_t first,
                      size_t step)
{
    const uint32_t depth = raster->channels[0].depth;
    const void *words = row;
    if (depth % 8 != 0)
        unpack_row(raster, row, count, first, step);
    else if (step == 1)
        memcpy(raster->pixels + first * (depth / 8), row, count * (depth / 8));
    else
        for (size_t i = 0; i < count; i++)
            raster_put(raster, first + i * step, depth == 8 ? row[i] : ((const uint16_t *)words)[i]);
}

static bool read_chunk(const struct tiff_input *file, const struct grid *grid, uint32_t index,
                       uint8_t *buffer, const struct raster *raster)
{
    const struct place place = place_of(grid, raster, index);
    const tmsize_t bytes = (tmsize_t)(grid->row_bytes * (grid->is_tiled ? grid->height : place.height));
    const tmsize_t got =
        (grid->is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(file->tiff, index, buffer, bytes);
    if (!tiff_input_succeeded(file, got == bytes))
        return false;
    for (size_t y = 0; y < place.height; y++)
        store_row(raster, buffer + y * grid->row_bytes, (size_t)place.width * grid->channels,
                  ((place.y + y) * raster->width + place.x) * raster->channel_count + place.plane,
                  grid->planes);
    return true;
}

bool tiff_read_samples(struct tiff_input *file, struct raster *raster)
{
    struct grid grid;
    if (!read_grid(file, raster, &grid) || !check_chunks(file, &grid, raster) || !raster_allocate(raster))
        return false;
    uint8_t *buffer = allocate(raster->name, grid.height, grid.row_bytes);
    bool ok = buffer != NULL;
    file->reads_pixels = true;
    for (uint32_t i = 0; ok && i < chunk_count(&grid); i++)
        ok = read_chunk(file, &grid, i, buffer, raster);
    free(buffer);
    return ok;
}

bool tiff_read_as_rgb(struct tiff_input *file, struct raster *raster)
{
    struct grid grid;
    if (!read_grid(file, raster, &grid) || !check_chunks(file, &grid, raster) || !raster_allocate(raster))
        return false;
    const size_t count = (size_t)raster->width * raster->height;
    uint32_t *packed = allocate(raster->name, count, sizeof *packed);
    /* Asked for the file's own orientation, it leaves the rows as they are stored. */
    const int orientation = tiff_input_short(file, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    file->reads_pixels = true;
    const bool ok = packed && tiff_input_succeeded(file, TIFFReadRGBAImageOriented(file->tiff, raster->width,
                                                                                   raster->height, packed,
                                                                                   orientation, 1));
    for (size_t i = 0; ok && i < count; i++) {
        raster->pixels[3 * i] = (uint8_t)TIFFGetR(packed[i]);
        raster->pixels[3 * i + 1] = (uint8_t)TIFFGetG(packed[i]);
        raster->pixels[3 * i + 2] = (uint8_t)TIFFGetB(packed[i]);
    }
    free(packed);
    return ok;
}
