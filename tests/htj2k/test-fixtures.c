/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Every fixture against the picture that it was made from, or against OpenJPEG's decoding. */
#include "htj2k/expect.h"
#include "support/tap.h"

static j2kcuda_info probe(const char *name, j2kcuda_channel *components, size_t capacity)
{
    const j2kcuda_request request = fixture_request(name);
    j2kcuda_info info;
    j2kcuda_info_init(&info);
    CHECK_EQUAL(j2kcuda_probe(request.bytes, request.length, &info, components, capacity, NULL), J2KCUDA_OK);
    return info;
}

static void probing_describes_each_picture(void)
{
    for (const struct fixture *fixture = fixtures; fixture < fixtures + fixture_count; fixture++) {
        const struct picture *picture = &fixture->picture;
        j2kcuda_channel components[2];
        const j2kcuda_info info = probe(fixture->name, components, COUNT_OF(components));
        CHECK(info.width == picture->width && info.height == picture->height);
        CHECK_EQUAL(info.component_count, picture->components);
        CHECK_EQUAL(info.coder, fixture->encoder < OPENJPEG ? J2KCUDA_CODER_HT : J2KCUDA_CODER_CLASSIC);
        CHECK_EQUAL(info.container,
                    fixture->encoder == OPENJPEG_JP2 ? J2KCUDA_CONTAINER_JP2 : J2KCUDA_CONTAINER_NONE);
        CHECK_EQUAL(info.reversible, !reference_find(fixture->name, 0, 0));
        for (uint32_t c = 0; c < COUNT_OF(components) && c < picture->components; c++) {
            const struct plane plane = picture_plane(picture, c, 0);
            CHECK(components[c].width == plane.width && components[c].height == plane.height);
            CHECK(components[c].step_x == plane.step_x && components[c].step_y == plane.step_y);
            CHECK(components[c].depth == plane.depth && components[c].is_signed == picture->is_signed);
            CHECK_EQUAL(components[c].is_float, fixture->encoder == OPENJPH_FLOAT);
        }
    }
}

static void probing_gives_the_coding_parameters(void)
{
    const j2kcuda_info info = probe("classic-tiles.j2c", NULL, 0);
    CHECK(info.tile_width == 35 && info.tile_height == 25 && info.tiles_across == 2 && info.tiles_down == 2);
    CHECK(info.levels == 2 && info.layers == 2 && info.component_transform);
    CHECK_EQUAL(info.progression, J2KCUDA_PROGRESSION_RLCP);
    CHECK_EQUAL(info.colour_space, J2KCUDA_COLOUR_UNSPECIFIED);
    const j2kcuda_info wide = probe("ht-blocks-1024x4.j2c", NULL, 0);
    CHECK(wide.block_width == 1024 && wide.block_height == 4 && wide.levels == 0 &&
          !wide.component_transform);
}

static void decode_and_compare(const char *name, uint32_t reduce, uint32_t layers)
{
    j2kcuda_request request = fixture_request(name);
    request.reduce = reduce;
    request.layers = layers;
    struct job *job = decode(request);
    expect_fixture(job, name);
    job_free(job);
}

static void decode_fixtures(void)
{
    for (size_t i = 0; i < fixture_count; i++) {
        tap_begin("%s", fixtures[i].name);
        decode_and_compare(fixtures[i].name, 0, 0);
        tap_end();
    }
    for (const struct reference *part = references; part < references + reference_count; part++) {
        if (!part->reduce && !part->layers)
            continue;
        tap_begin("%s, reduce %u, layers %u", part->fixture, part->reduce, part->layers);
        decode_and_compare(part->fixture, part->reduce, part->layers);
        tap_end();
    }
}

int main(void)
{
    RUN(probing_describes_each_picture);
    RUN(probing_gives_the_coding_parameters);
    on_each_backend(decode_fixtures);
    return tap_finish();
}
