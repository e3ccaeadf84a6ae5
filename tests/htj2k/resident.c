/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/resident.h"

#include "fixtures/random.h"
#include "support/tap.h"

/* Of unlike sizes, and quick to decode. */
static const char *const assorted[] = {
    TINY,           "classic-tiny.j2c", "ht-one-block.j2c", "ht-one-pixel.j2c",
    "ht-12bit.j2c", "ht-420.j2c",       "ht-thin-tiles.j2c"};

void read_assorted_fixtures(void)
{
    for (size_t i = 0; i < COUNT_OF(assorted); i++)
        (void)file_of(assorted[i]);
}

const char *any_name(uint64_t *random)
{
    return assorted[random_between(random, 0, COUNT_OF(assorted) - 1)];
}

struct bytes file_of(const char *name)
{
    const j2kcuda_request request = fixture_request(name);
    return (struct bytes){(uint8_t *)(uintptr_t)request.bytes, request.length};
}

j2kcuda_image *open_fixture(const char *name)
{
    return open_image(memory_options(file_of(name), 0));
}

j2kcuda_image *open_resident(j2kcuda_decoder *decoder, j2kcuda_image_options options)
{
    j2kcuda_image *image = open_image(options);
    j2kcuda_error error;
    if (make_resident(decoder, image, &error) != J2KCUDA_OK)
        tap_fail("the image is not resident: %s", error.message);
    return image;
}

j2kcuda_image *load_fixture(j2kcuda_decoder *decoder, const char *name)
{
    return open_resident(decoder, memory_options(file_of(name), 0));
}

j2kcuda_request whole_request(j2kcuda_image *image)
{
    return region_request(image, (j2kcuda_region){0});
}

void expect_whole(j2kcuda_decoder *decoder, j2kcuda_image *image, const char *name)
{
    struct job *job = decode_with(decoder, whole_request(image), TO_HOST);
    expect_fixture(job, name);
    job_free(job);
}

bool decodes_as_resident(j2kcuda_decoder *decoder, j2kcuda_image *image, const char *name)
{
    const uint64_t packets = backend_stats(decoder).packets;
    expect_whole(decoder, image, name);
    return backend_stats(decoder).packets == packets;
}

void expect_all_given_back(j2kcuda_decoder *decoder)
{
    CHECK_EQUAL(backend_stats(decoder).resident_bytes, 0);
    CHECK_EQUAL(j2kcuda_decoder_make_resident(decoder, NULL, 0, NULL, NULL), J2KCUDA_OK);
    CHECK_EQUAL(backend_stats(decoder).allocated_resident_bytes, 0);
}

uint64_t resident_size(struct bytes file)
{
    const uint64_t before = backend_stats(backend.decoder).resident_bytes;
    j2kcuda_image *image = open_resident(backend.decoder, memory_options(file, 0));
    const uint64_t size = backend_stats(backend.decoder).resident_bytes - before;
    j2kcuda_image_release(image);
    return size;
}

j2kcuda_decoder *bounded_decoder(uint64_t resident_bytes)
{
    return backend_decoder((j2kcuda_decoder_options){.resident_bytes = resident_bytes});
}
