/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encoder/trial.h"

#include "fixtures/random.h"

enum {
    DEEPEST = 32,
    MOST_PLANES = 62,
    MOST_LOSSLESS_CLASSIC_PLANES = 55, /* whose passes fit one packet */
    FINEST_STEP = 31
};

static int32_t up_to_either_way(uint64_t *random, uint32_t most)
{
    return (int32_t)random_between(random, 0, 2 * most) - (int32_t)most;
}

static uint32_t at_most(uint32_t value, uint32_t most)
{
    return value < most ? value : most;
}

/* The more steps, the weaker each, so that the coefficients usually fit. */
static struct lifting_step choose_step(uint64_t *random, const struct wavelet *wavelet)
{
    struct lifting_step step = {0};
    if (wavelet->is_reversible) {
        const uint32_t most = wavelet->type == WEIGHT_INT8 ? INT8_MAX : INT16_MAX;
        step.shift = random_between(random, wavelet->step_count / 2, wavelet->type == WEIGHT_INT8 ? 9 : 15);
        step.weight =
            up_to_either_way(random, at_most(divide_up(1U << step.shift, wavelet->step_count), most));
        step.offset = up_to_either_way(
            random, at_most(1U << step.shift, wavelet->has_short_offsets ? INT8_MAX : INT16_MAX));
    } else if (wavelet->type < WEIGHT_FLOAT) {
        step.weight = up_to_either_way(random, 1);
    } else {
        const double weight = up_to_either_way(random, 1000) / (1000.0 * wavelet->step_count);
        step.weight = wavelet->type == WEIGHT_FLOAT ? (float)weight : weight;
    }
    return step;
}

static struct wavelet choose_wavelet(uint64_t *random, bool is_reversible)
{
    if (one_in(random, 3))
        return is_reversible ? wavelet_5_3 : wavelet_9_7;
    struct wavelet wavelet = {.index = random_between(random, 2, 255), .is_reversible = is_reversible};
    wavelet.type =
        (enum weight_type)random_between(random, WEIGHT_INT8, is_reversible ? WEIGHT_INT16 : WEIGHT_DOUBLE);
    wavelet.has_short_offsets = wavelet.type == WEIGHT_INT8 && one_in(random, 2);
    const bool has_whole_weights = !is_reversible && wavelet.type < WEIGHT_FLOAT;
    const double gain =
        has_whole_weights ? random_between(random, 1, 2) : random_between(random, 80, 125) / 100.0;
    wavelet.gain = wavelet.type == WEIGHT_FLOAT ? (float)gain : gain;
    wavelet.step_count = random_between(random, 1, has_whole_weights ? 2 : MOST_STEPS);
    for (uint32_t i = 0; i < wavelet.step_count; i++)
        wavelet.steps[i] = choose_step(random, &wavelet);
    return wavelet;
}

/* Up to 24 bits the irreversible path works in floats, which are good to 1 only well below that. */
static uint32_t choose_depth(uint64_t *random, bool is_reversible)
{
    if (one_in(random, 2))
        return one_in(random, 2) ? DEEPEST : random_between(random, 25, DEEPEST);
    return random_between(random, 1, is_reversible ? 24 : 12);
}

static struct picture choose_source(uint64_t *random, bool is_reversible)
{
    struct picture picture = {.depth = choose_depth(random, is_reversible)};
    picture.width = random_between(random, 1, one_in(random, 6) ? 3 : 60);
    picture.height = random_between(random, 1, one_in(random, 6) ? 3 : 40);
    picture.components = random_between(random, 1, MOST_COMPONENTS);
    picture.is_signed = one_in(random, 2);
    picture.pattern = one_in(random, 2) ? EXTREMES : PATCHWORK;
    picture.x0 = one_in(random, 3) ? 0 : random_between(random, 1, 70);
    picture.y0 = one_in(random, 3) ? 0 : random_between(random, 1, 70);
    if (one_in(random, 3)) {
        picture.step_x = random_between(random, 1, at_most(picture.width, 3));
        picture.step_y = random_between(random, 1, at_most(picture.height, 3));
        picture.later_depth = one_in(random, 2) ? choose_depth(random, is_reversible) : 0;
    }
    return picture;
}

static void choose_partitions(uint64_t *random, const struct picture *picture, struct recipe *recipe)
{
    const uint32_t origin[] = {picture->x0, picture->y0};
    for (enum direction d = ACROSS; d < DIRECTIONS; d++) {
        recipe->tile_size[d] = one_in(random, 2) ? 256 : random_between(random, 9, 40);
        recipe->tile_origin[d] = origin[d] - random_between(random, 0, at_most(origin[d], 8));
        recipe->log_block[d] = random_between(random, 2, 6);
        recipe->log_precinct[d] = random_between(random, one_in(random, 4) ? 1 : 3, 6);
    }
    recipe->order =
        (j2kcuda_progression)random_between(random, J2KCUDA_PROGRESSION_LRCP, J2KCUDA_PROGRESSION_CPRL);
}

static struct recipe choose_recipe(uint64_t *random, const struct picture *picture, bool is_reversible)
{
    struct recipe recipe = {.wavelet = choose_wavelet(random, is_reversible)};
    recipe.levels = random_between(random, 0, MOST_LEVELS - 1);
    recipe.split_count = one_in(random, 3) ? 0 : random_between(random, 1, MOST_LEVELS);
    for (uint32_t i = 0; i < recipe.split_count; i++)
        recipe.splits[i] = (enum split)random_between(random, SPLIT_NOTHING, SPLIT_DOWN);
    recipe.splits_only_first = one_in(random, 5);
    recipe.transforms_colour = picture->components == 3 && !picture->step_x && !one_in(random, 4);
    choose_partitions(random, picture, &recipe);
    recipe.is_classic = one_in(random, 4);
    recipe.step_exponent = at_most(picture->depth + 8, FINEST_STEP);
    const bool is_cut = one_in(random, 5);
    if (one_in(random, 4))
        recipe.roi_planes = random_between(
            random, 32, recipe.is_classic && !is_cut ? MOST_LOSSLESS_CLASSIC_PLANES : MOST_PLANES);
    if (is_cut)
        recipe.dropped_planes =
            random_between(random, 1, recipe.roi_planes ? recipe.roi_planes - 1 : picture->depth);
    return recipe;
}

struct trial make_trial(uint32_t seed)
{
    uint64_t random = seed;
    struct trial trial = {.seed = seed};
    const bool is_reversible = !one_in(&random, 3);
    while (!trial.encoding.stream.data) {
        trial.picture = choose_source(&random, is_reversible);
        trial.recipe = choose_recipe(&random, &trial.picture, is_reversible);
        trial.encoding = encode(&trial.picture, &trial.recipe);
    }
    return trial;
}
