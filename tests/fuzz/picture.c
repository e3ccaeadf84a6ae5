/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "fuzz/picture.h"

#include "support/tap.h"
#include "tools/readers.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_SAMPLES = 1 << 20
};

void silence_readers(void)
{
    FILE *nowhere = fopen("/dev/null", "w");
    if (nowhere)
        stderr = nowhere;
}

/* Call raster_free() either way. */
static bool read_bytes(const uint8_t *data, size_t size, struct raster *raster)
{
    struct bytes copy = bytes_copy(data, size);
    const struct input input = {.path = "input", .bytes = copy.data, .length = size};
    *raster = (struct raster){.name = input.path, .max_samples = MAX_SAMPLES};
    const bool is_read = read_picture(&input, raster);
    bytes_free(&copy);
    return is_read;
}

static bool fits_depths(const struct raster *raster)
{
    const uint32_t type_sign = raster_sample_bytes(raster) == 1 ? 0x80 : 0x8000;
    for (size_t i = 0; i < raster_samples(raster); i++) {
        const j2kcuda_channel *channel = &raster->channels[i % raster->channel_count];
        uint32_t level = raster_get(raster, i);
        if (channel->is_signed)
            level = (level ^ type_sign) - type_sign + (UINT32_C(1) << (channel->depth - 1));
        if (level >> channel->depth)
            return false;
    }
    return true;
}

static void check_encoder_accepts(const struct raster *raster)
{
    j2kcuda_encoding encoding;
    j2kcuda_error error;
    size_t length = 0;
    j2kcuda_encoding_init(&encoding, 0, 0, 0, J2KCUDA_SAMPLE_U8);
    encoding.container = J2KCUDA_CONTAINER_JPH;
    raster_fill_encoding(raster, &encoding);
    if (j2kcuda_encoding_bound(&encoding, &length, &error) != J2KCUDA_OK)
        tap_fail("the encoder refuses what was read: %s", error.message);
}

static void check_same(const struct raster *a, const struct raster *b)
{
    CHECK(a->width == b->width && a->height == b->height && a->channel_count == b->channel_count &&
          a->bytes == b->bytes && memcmp(a->pixels, b->pixels, a->bytes) == 0 &&
          memcmp(a->channels, b->channels, a->channel_count * sizeof *a->channels) == 0);
    CHECK_EQUAL(a->profile_length, b->profile_length);
}

bool fuzz_picture(const uint8_t *data, size_t size)
{
    struct raster raster;
    const bool is_read = read_bytes(data, size, &raster);
    if (is_read) {
        const size_t samples = (size_t)raster.width * raster.height * raster.channel_count;
        CHECK(samples <= MAX_SAMPLES);
        CHECK_EQUAL(raster.bytes, samples * raster_sample_bytes(&raster));
        /* PGX leaves this to the encoder. */
        CHECK(data[1] == 'G' || fits_depths(&raster));
        check_encoder_accepts(&raster);
    }
    raster_free(&raster);
    return is_read;
}

void check_cut_picture(struct bytes file, size_t size)
{
    struct raster cut;
    struct raster whole = {0};
    if (read_bytes(file.data, size, &cut) && CHECK(read_bytes(file.data, file.size, &whole)))
        check_same(&cut, &whole);
    raster_free(&cut);
    raster_free(&whole);
}

struct bytes picture_seed(size_t index)
{
    static const char *const texts[] = {
        "P1\n# a comment\n3 2\n101 010\n",
        "P2 2 2 9 0 1 8 9\n",
        "P3 1 1 1000 1000 20 3\n",
        "P4 9 2\nabcd",
        "P5\n2 1\n65535\nabcdP5 1 1 255\na",
        "P6 1 1 255\nabc",
        "P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\nabcd",
        "PG ML - 16 2 1\nabcd",
        "PG LM 8 2 2\nabcd"};
    const size_t text_count = sizeof texts / sizeof *texts;
    if (index < text_count)
        return bytes_copy(texts[index], strlen(texts[index]));
    char pattern[PATH_MAX];
    glob_t found;
    (void)snprintf(pattern, sizeof pattern, "%s/../tools/pictures/*.[pt][ni][gf]",
                   getenv("J2KCUDA_TEST_FIXTURES"));
    if (glob(pattern, 0, NULL, &found) != 0)
        tap_bail_out("there is no %s", pattern);
    const struct bytes seed = index - text_count < found.gl_pathc
                                  ? bytes_read(NULL, found.gl_pathv[index - text_count])
                                  : (struct bytes){0};
    globfree(&found);
    return seed;
}
