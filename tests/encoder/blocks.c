/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encoder/blocks.h"

#include "cleanup/encoder.h"
#include "encoder/classic_block.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_EXPONENT = 31,
    MANTISSAS = 2048,
    MOST_PASSES_IN_A_PACKET = 164
};

static uint32_t bit_length(uint64_t value)
{
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

static int64_t quantised(const struct component *component, const struct band *band, struct lattice lattice,
                         uint32_t index)
{
    return (int64_t)(*lattice_sample(component, lattice, index) / band->step);
}

static void choose_step(const struct component *component, struct band *band, uint32_t index)
{
    band->step = 1;
    if (component->recipe->wavelet.is_reversible)
        return;
    band->exponent = component->recipe->step_exponent - index % 2;
    band->mantissa = index * 311 % MANTISSAS;
    band->step = ldexp(1 + (double)band->mantissa / MANTISSAS,
                       (int)component->depth + __builtin_popcount(band->orientation) - (int)band->exponent);
}

static uint32_t magnitude_bits(const struct component *component, const struct band *band,
                               struct lattice area)
{
    const struct lattice lattice = band_lattice(component, area, band);
    uint64_t all = 1;
    for (uint32_t i = 0; i < lattice_size(lattice); i++)
        all |= (uint64_t)llabs(quantised(component, band, lattice, i));
    return bit_length(all);
}

static uint32_t planes_of(const struct component *component, const struct band *band)
{
    return component->guard_bits + band->exponent - 1;
}

uint32_t choose_planes(struct component *component, struct lattice area)
{
    const struct recipe *recipe = component->recipe;
    uint32_t most_bits = 0;
    uint32_t most_exponent = 0;
    component->guard_bits = 1;
    for (uint32_t b = 0; b < component->band_count; b++) {
        struct band *band = &component->bands[b];
        choose_step(component, band, b);
        const uint32_t bits = magnitude_bits(component, band, area);
        if (recipe->wavelet.is_reversible)
            band->exponent = bits < MOST_EXPONENT ? bits : MOST_EXPONENT;
        while (planes_of(component, band) < bits)
            component->guard_bits++;
        most_bits = bits > most_bits ? bits : most_bits;
        most_exponent = band->exponent > most_exponent ? band->exponent : most_exponent;
    }
    const uint32_t planes = component->guard_bits + most_exponent - 1;
    component->roi_shift = recipe->roi_planes > planes ? recipe->roi_planes - planes : 0;
    return most_bits;
}

struct block {
    j2kcuda_cleanup_job job;
    uint32_t planes; /* with the shift */
    uint32_t bits;   /* of the largest sample */
    int64_t samples[MAX_BLOCK_SAMPLES], kept[MAX_BLOCK_SAMPLES];
    uint8_t bytes[MAX_CODED_BYTES];
};

static bool code_ht_from(struct block *block, uint32_t plane, uint32_t passes)
{
    block->job.skipped_planes = (uint8_t)(block->planes - 1 - plane);
    block->job.passes = (uint8_t)passes;
    encode_wide_block(&block->job, block->samples, block->bytes, block->kept);
    bool keeps_all = true;
    for (int i = 0; i < block->job.width * block->job.height; i++)
        keeps_all &= block->kept[i] == reconstruct(&block->job, block->samples[i], 0);
    return keeps_all;
}

/* Refinement misses a 1 that has no larger neighbour, so a block that must keep all may have to do without.
 */
static void code_ht(struct block *block, uint32_t dropped, uint32_t variety)
{
    if (dropped)
        (void)code_ht_from(block, dropped, 1 + variety % 3);
    else if (variety % 2 || block->bits == 1 || !code_ht_from(block, 1, 3))
        (void)code_ht_from(block, 0, 1);
}

static void code_classic(struct block *block, uint32_t dropped, uint32_t variety, uint32_t orientation)
{
    const uint32_t passes = 3 * (block->bits - dropped) - 2 + (dropped ? variety % 3 : 0);
    block->job.skipped_planes = (uint8_t)(block->planes - block->bits);
    block->job.passes = (uint8_t)(passes < MOST_PASSES_IN_A_PACKET ? passes : MOST_PASSES_IN_A_PACKET);
    encode_classic_block(&block->job, orientation, block->samples, block->bytes, block->kept);
}

/* The region of interest is every third sample, and those that would be mistaken for it. */
static void load_samples(struct block *block, const struct component *component, const struct band *band,
                         struct lattice lattice)
{
    uint64_t all = 0;
    for (uint32_t i = 0; i < lattice_size(lattice); i++) {
        block->samples[i] = quantised(component, band, lattice, i);
        if (i % 3 == 0 || llabs(block->samples[i]) >> component->roi_shift)
            block->samples[i] *= INT64_C(1) << component->roi_shift;
        all |= (uint64_t)llabs(block->samples[i]);
    }
    block->bits = bit_length(all);
}

struct coded_block code_block(const struct component *component, const struct band *band,
                              struct lattice lattice)
{
    const struct recipe *recipe = component->recipe;
    const bool is_reversible = recipe->wavelet.is_reversible;
    struct block block = {.job = {.width = (uint16_t)axis_length(lattice.axes[ACROSS]),
                                  .height = (uint16_t)axis_length(lattice.axes[DOWN]),
                                  .bit_planes = (uint8_t)planes_of(component, band),
                                  .roi_shift = (uint8_t)component->roi_shift,
                                  .flags = is_reversible ? 0 : J2KCUDA_CLEANUP_FRACTION},
                          .planes = planes_of(component, band) + component->roi_shift};
    const uint32_t variety = lattice.axes[ACROSS].end / 4 + lattice.axes[DOWN].end / 4 + band->orientation;
    load_samples(&block, component, band, lattice);
    if (block.bits > recipe->dropped_planes && recipe->is_classic)
        code_classic(&block, recipe->dropped_planes, variety, band->orientation);
    else if (block.bits > recipe->dropped_planes)
        code_ht(&block, recipe->dropped_planes, variety);
    for (uint32_t i = 0; i < lattice_size(lattice); i++)
        *lattice_sample(component, lattice, i) = (double)block.kept[i] * (is_reversible ? 1 : band->step / 2);
    return (struct coded_block){bytes_copy(block.bytes, block.job.length), block.job.refinement_length,
                                block.job.passes, block.job.passes ? block.job.skipped_planes : block.planes};
}
