/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/steps.h"

#include "jobs/standard.h"
#include "support/powers.h"

#define LEAST_REVERSIBLE_DEPTH 6U /* below it the 5/3 filter's rounding could outgrow its gain */
#define MOST_EXPONENT 29          /* what decoders with 32-bit samples all take */
#define MANTISSA_ONE 2048U
#define LISTED_NORMS 6U
#define LISTED_WEIGHTS 5U

struct subband_name {
    uint32_t level; /* from 1 for the finest; 0 if there are none */
    enum band_orientation orientation;
};

static struct subband_name name_of_band(uint32_t levels, uint32_t number)
{
    if (number == 0)
        return (struct subband_name){levels, BAND_LL};
    return (struct subband_name){levels - (number - 1U) / 3U,
                                 (enum band_orientation)((number - 1U) % 3U + 1U)};
}

static uint32_t high_directions(enum band_orientation orientation)
{
    return orientation == BAND_HH ? 2U : orientation == BAND_LL ? 0U : 1U;
}

/* How much an error in the subband grows on its way to the samples. Equal errors there cost least. */
static double synthesis_norm(struct subband_name band)
{
    static const double low[LISTED_NORMS + 1U] = {1, 1.4021, 2.0304, 2.9012, 4.1153, 5.8245, 8.2388};
    static const double high[LISTED_NORMS + 1U] = {1, 1.4425, 1.9669, 2.8839, 4.1475, 5.8946, 8.3472};
    const uint32_t listed = min_u32(band.level, LISTED_NORMS);
    const uint32_t highs = high_directions(band.orientation);
    return (highs > 0 ? high : low)[listed] * (highs > 1 ? high : low)[listed] *
           (double)(1U << (band.level - listed));
}

/* What a Qfactor makes of one component's steps. */
struct visual_model {
    double base_step;
    double weighting; /* from 0, at the highest qualities, to 1 */
    uint32_t colour;  /* Y, Cb or Cr */
    uint32_t hidden_levels;
};

static struct visual_model model_quality(const struct picture *picture, uint32_t index)
{
    static const double colour_gains[3] = {1, 1.0421, 0.9084};
    const struct component *component = &picture->components[index];
    const double quality = picture->encoding.quality;
    const double m = quality < 50 ? 50 / quality : 2 - quality / 50;
    const double t = binary_log(clamp_double(m, 0.06, 0.7) / 0.06) / binary_log(0.7 / 0.06);
    const bool has_chroma = picture->has_transform || picture->encoding.colour_space == J2KCUDA_COLOUR_SYCC;
    const uint32_t colour = has_chroma && index < 3 ? index : 0U;
    const double base = 0.1 * binary_power(t * binary_log(0.4)) * m + binary_power(-(component->depth + 0.5));
    /* The finest level of subsampled chroma has the frequencies of luma's second. */
    return (struct visual_model){base / colour_gains[colour], t, colour,
                                 colour > 0 && component->dx > picture->components->dx ? 1U : 0U};
}

static double visual_weight(const struct visual_model *model, struct subband_name band)
{
    static const double weights[3][2][LISTED_WEIGHTS] = {
        {{0.2758, 0.8378, 1, 1, 1}, {0.0901, 0.7018, 1, 1, 1}},
        {{0.0863, 0.2564, 0.4691, 0.6523, 0.7797}, {0.0263, 0.1362, 0.3346, 0.5444, 0.7078}},
        {{0.1835, 0.4130, 0.6464, 0.8254, 0.9424}, {0.0773, 0.2598, 0.5040, 0.7220, 0.8769}}};
    const uint32_t level = band.level + model->hidden_levels;
    if (model->weighting == 0 || band.orientation == BAND_LL || level > LISTED_WEIGHTS)
        return 1;
    return binary_power(model->weighting *
                        binary_log(weights[model->colour][band.orientation == BAND_HH][level - 1U]));
}

/* A step is 2^-exponent * (1 + mantissa / 2048). A mantissa that rounds up to 2048 carries, as in a double.
 */
static uint32_t step_entry(double step)
{
    const uint32_t dropped = DOUBLE_FRACTION_BITS - 11U;
    const double kept = clamp_double(step, binary_power(-MOST_EXPONENT), 1 - 1.0 / (2 * MANTISSA_ONE));
    const uint64_t rounded = (double_bits(kept) + (UINT64_C(1) << (dropped - 1U))) >> dropped;
    return (uint32_t)((DOUBLE_BIAS - rounded / MANTISSA_ONE) * MANTISSA_ONE + rounded % MANTISSA_ONE);
}

void j2kcuda_put_steps(struct writer *writer, const struct picture *picture, uint32_t component)
{
    const j2kcuda_encoding *encoding = &picture->encoding;
    const uint32_t depth = max_u32(picture->components[component].depth, LEAST_REVERSIBLE_DEPTH) +
                           (is_transformed(picture, component) ? 1U : 0U);
    const struct visual_model model = encoding->quality > 0
                                          ? model_quality(picture, component)
                                          : (struct visual_model){.base_step = encoding->step};
    for (uint32_t number = 0; number <= 3U * encoding->levels; number++) {
        const struct subband_name band = name_of_band(encoding->levels, number);
        if (is_lossless(encoding))
            put_number(writer, (depth + high_directions(band.orientation)) << 3, 1);
        else
            put_number(writer,
                       step_entry(model.base_step / (synthesis_norm(band) * visual_weight(&model, band))), 2);
    }
}
