/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/size_search.h"

#include "support/powers.h"

/* Parts of the limit. */
#define NEAR_ENOUGH 0.985
#define AIM 0.993

#define BITS_BELOW_LOSSLESS 4       /* a step finer still would change no sample */
#define LEAST_INTERVAL (1.0 / 4096) /* a step has a mantissa of 11 bits */
#define USUAL_SLOPE (-0.7)
#define FLATTEST_SLOPE (-0.05)
#define MOST_TRIALS 32U

/* The first guess is what a photograph would need. */
void j2kcuda_begin_search(struct size_search *search, const struct picture *picture)
{
    const j2kcuda_encoding *encoding = &picture->encoding;
    uint32_t depth = 0;
    double samples = 1;
    for (uint32_t i = 0; i < encoding->channel_count; i++) {
        depth = max_u32(depth, picture->components[i].depth);
        samples += (double)rect_area(component_area(&picture->components[i], picture->area));
    }
    const double bits = 8 * (double)encoding->size_limit / samples;
    *search = (struct size_search){.limit = encoding->size_limit,
                                   .finest = -(double)(depth + BITS_BELOW_LOSSLESS),
                                   .coarsest = encoding->levels + 1};
    search->step =
        clamp_double(bits < 1 ? -6 - binary_log(bits) : -5 - bits, search->finest, search->coarsest);
}

float j2kcuda_trial_step(const struct size_search *search)
{
    return (float)binary_power(search->step);
}

/* Where the line through two trials meets `aim`. Between a bracket's ends, it stays clear of both. */
static double next_step(const struct size_search *search, struct trial now, double aim)
{
    const struct trial last = search->last;
    const bool has_slope = last.length > 0 && last.step != now.step;
    const double slope = has_slope ? (now.length - last.length) / (now.step - last.step) : USUAL_SLOPE;
    const double step = now.step + (aim - now.length) / (slope < FLATTEST_SLOPE ? slope : FLATTEST_SLOPE);
    if (search->fitting.length == 0 || search->overlong.length == 0)
        return clamp_double(step, search->finest, search->coarsest);
    const double low = search->overlong.step;
    const double width = search->fitting.step - low;
    const bool is_inside = step > low + width / 16 && step < low + width - width / 16;
    return is_inside ? step : low + width / 2;
}

bool j2kcuda_judge_trial(struct size_search *search, uint64_t length)
{
    const struct trial now = {search->step, binary_log((double)length)};
    const bool fits = length <= search->limit;
    const bool is_best = fits && length > search->best_length;
    *(fits ? &search->fitting : &search->overlong) = now;
    if (is_best)
        search->best_length = length;
    const bool is_narrow = search->fitting.length > 0 && search->overlong.length > 0 &&
                           search->fitting.step - search->overlong.step < LEAST_INTERVAL;
    const bool is_tired = ++search->trials >= MOST_TRIALS;
    search->step =
        is_tired ? search->coarsest : next_step(search, now, binary_log(AIM * (double)search->limit));
    search->last = now;
    search->goes_on = search->step != now.step && !is_narrow && !(is_tired && search->best_length > 0) &&
                      (double)search->best_length < NEAR_ENOUGH * (double)search->limit;
    return is_best;
}
