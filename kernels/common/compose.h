/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Upsampling, palettes and sYCC for one sample. The GPU and the CPU both use it. */
#ifndef J2KCUDA_KERNELS_COMMON_COMPOSE_H
#define J2KCUDA_KERNELS_COMMON_COMPOSE_H

#include "common/pixels.h"

struct compose_area {
    uint32_t left, top, right, bottom;
};

INLINE struct compose_area compose_unit_area(const struct compose_job *job, uint32_t unit, uint32_t columns)
{
    const uint32_t left = (unit - job->units.first) % job->units.across * columns;
    const uint32_t top = (unit - job->units.first) / job->units.across * job->units.rows;
    const struct compose_area area = {left, top, min_u32(left + columns, job->width),
                                      min_u32(top + job->units.rows, job->height)};
    return area;
}

INLINE uint32_t covering_sample(uint32_t pixel, int32_t phase, uint32_t step, uint32_t samples)
{
    const int32_t position = (int32_t)pixel + phase;
    return position < 0 ? 0U : min_u32((uint32_t)position / step, samples - 1U);
}

INLINE uint32_t palette_value(const struct compose_source *source, const uint8_t *payload, uint32_t sample)
{
    const uint32_t shifted =
        source->index_shift == 0 && (int32_t)sample < 0 ? 0U : sample + source->index_shift;
    const uint32_t index = min_u32(shifted, source->palette_entries - 1U);
    const uint8_t *bytes = payload + source->palette + (size_t)index * source->entry_bytes;
    uint32_t value = 0;
    for (uint32_t i = 0; 8U * i < source->value_depth; i++)
        value = value << 8 | bytes[i];
    value &= low_mask(source->value_depth);
    return (source->value_is_signed ? value ^ source->value_shift : value) - source->value_shift;
}

/* The sample that covers output pixel (x, y), before its level shift. */
INLINE uint32_t source_sample(const struct compose_source *source, const uint8_t *payload, uint32_t x,
                              uint32_t y)
{
    const uint64_t row = covering_sample(y, source->phase_y, source->step_y, source->height);
    const uint32_t column = covering_sample(x, source->phase_x, source->step_x, source->width);
    const uint32_t sample = AT(const uint32_t, source->address)[row * source->width + column];
    return source->palette_entries ? palette_value(source, payload, sample) : sample;
}

INLINE void compose_sample(const struct compose_job *job, const uint8_t *payload, uint32_t x, uint32_t y)
{
    uint32_t sample = source_sample(&job->sources[0], payload, x, y);
    if (job->mode != COMPOSE_COPY) { /* sYCC has the irreversible component transform's matrix */
        uint32_t red = float_bits((float)(int32_t)sample);
        uint32_t green = float_bits((float)(int32_t)source_sample(&job->sources[1], payload, x, y));
        uint32_t blue = float_bits((float)(int32_t)source_sample(&job->sources[2], payload, x, y));
        undo_component_transform(FLOAT_SAMPLES, &red, &green, &blue);
        sample = job->mode == COMPOSE_RED ? red : job->mode == COMPOSE_GREEN ? green : blue;
    }
    const enum sample_type type = job->mode == COMPOSE_COPY ? INTEGER_SAMPLES : FLOAT_SAMPLES;
    sample = convert_sample(&job->sink, integer_sample(&job->sink, type, sample));
    store_sample(sample_address(&job->sink, (int32_t)x, (int32_t)y), job->sink.sample_bytes, sample);
}

#endif
