/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encoder/encode.h"

#include "encoder/blocks.h"
#include "encoder/main_header.h"
#include "encoder/progression.h"
#include "encoder/transforms.h"
#include "fixtures/codecs.h"
#include "htj2k/edit.h"
#include "htj2k/synthetic.h"
#include "support/host_memory.h"

#include <math.h>

static double half_range(const struct component *component)
{
    return ldexp(1, (int)component->depth - 1);
}

static void load_component(const struct picture *picture, const struct component *component)
{
    const struct recipe *recipe = component->recipe;
    const uint32_t width = axis_length(component->whole.axes[ACROSS]);
    const double level_shift = picture->is_signed ? 0 : half_range(component);
    for (uint32_t y = 0; y < axis_length(component->whole.axes[DOWN]); y++) {
        for (uint32_t x = 0; x < width; x++) {
            double pixel[MOST_COMPONENTS] = {0};
            for (uint32_t c = 0; c < MOST_COMPONENTS; c++)
                pixel[c] = (double)picture_sample(picture, c, x, y) - level_shift;
            if (recipe->transforms_colour)
                to_luma_and_chroma(pixel, recipe->wavelet.is_reversible);
            component->samples[y * width + x] = pixel[component->index];
        }
    }
}

static void filter_tiles(const struct picture *picture, const struct component *components, uint32_t level,
                         void (*filter)(const struct component *, struct lattice, uint32_t))
{
    for (uint32_t tile = 0; tile < tile_count(picture, components->recipe); tile++)
        for (uint32_t c = 0; c < picture->components; c++)
            filter(&components[c], tile_area(picture, components->recipe, tile), level);
}

static struct bytes write_stream(const struct picture *picture, const struct component *components)
{
    struct bytes stream = main_header(picture, components);
    for (uint32_t tile = 0; tile < tile_count(picture, components->recipe); tile++) {
        struct bytes packets =
            tile_packets(components, picture->components, tile_area(picture, components->recipe, tile));
        const size_t at = stream.size;
        bytes_append(&stream, NULL, SOT_SIZE + 2 + packets.size);
        (void)put_tile_part(stream, at, tile, packets.data, packets.size);
        bytes_free(&packets);
    }
    bytes_append_number(&stream, 2, EOC);
    return stream;
}

static double coefficient_to_sample(const struct picture *picture, const struct component *component,
                                    double value)
{
    const double half = half_range(component);
    /* OpenJPH codes the upper half of these 2^32 too low, so decoders keep the low bits and do not clamp. */
    const bool wraps =
        component->depth == 32 && !picture->is_signed && component->recipe->wavelet.is_reversible;
    return (wraps ? value : fmin(fmax(rint(value), -half), half - 1)) + (picture->is_signed ? 0 : half);
}

static void append_decoded(struct bytes *decoded, const struct picture *picture,
                           const struct component *components, uint32_t index, uint32_t reduce)
{
    const struct recipe *recipe = components->recipe;
    const struct lattice lattice = low_lattice(&components[index], picture_area(picture), reduce);
    const size_t size = codecs_sample_size(components[index].depth);
    const size_t start = decoded->size;
    bytes_append(decoded, NULL, size * lattice_size(lattice));
    for (uint32_t i = 0; i < lattice_size(lattice); i++) {
        double pixel[MOST_COMPONENTS] = {0};
        for (uint32_t c = 0; c < picture->components; c++)
            if (c == index || recipe->transforms_colour)
                pixel[c] = *lattice_sample(&components[c], lattice, i);
        if (recipe->transforms_colour)
            to_red_green_blue(pixel, recipe->wavelet.is_reversible);
        bytes_put(*decoded, start + i * size, size,
                  (uint64_t)(int64_t)coefficient_to_sample(picture, &components[index], pixel[index]));
    }
}

/* Undoes the transforms on what the blocks have kept. */
static void predict(struct encoding *encoding, const struct picture *picture,
                    const struct component *components)
{
    for (uint32_t reduce = components->recipe->levels + 1; reduce-- > 0;) {
        for (uint32_t c = 0; c < picture->components; c++)
            append_decoded(&encoding->decoded[reduce], picture, components, c, reduce);
        if (reduce > 0)
            filter_tiles(picture, components, reduce - 1, synthesise_level);
    }
}

struct encoding encode(const struct picture *picture, const struct recipe *recipe)
{
    struct encoding encoding = {0};
    struct component components[MOST_COMPONENTS] = {{.recipe = recipe}};
    for (uint32_t c = 0; c < picture->components; c++) {
        components[c] = lay_out(picture, recipe, c);
        load_component(picture, &components[c]);
    }
    for (uint32_t level = 0; level < recipe->levels; level++)
        filter_tiles(picture, components, level, analyse_level);
    bool fits = true;
    for (uint32_t c = 0; c < picture->components; c++) {
        const uint32_t bits = choose_planes(&components[c], picture_area(picture));
        encoding.magnitude_bits = bits > encoding.magnitude_bits ? bits : encoding.magnitude_bits;
        fits &= components[c].guard_bits <= MOST_GUARD_BITS;
    }
    if (fits) {
        encoding.stream = write_stream(picture, components);
        predict(&encoding, picture, components);
    }
    for (uint32_t c = 0; c < picture->components; c++)
        test_free(components[c].samples);
    return encoding;
}

void encoding_free(struct encoding *encoding)
{
    bytes_free(&encoding->stream);
    for (uint32_t reduce = 0; reduce <= MOST_LEVELS; reduce++)
        bytes_free(&encoding->decoded[reduce]);
}
