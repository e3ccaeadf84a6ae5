/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The CPU's last step: samples into the caller's layout, straight from the wavelet or through composition. */
#include "backend/cpu/stages.h"
#include "common/compose.h"

INLINE void round_row(const struct sink *sink, enum sample_type type, uint32_t *restrict samples,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        samples[i] = integer_sample(sink, type, samples[i]);
}

INLINE void copy_row(uint64_t address, size_t pitch, uint32_t sample_bytes, const uint32_t *restrict samples,
                     size_t count)
{
    if (pitch == sample_bytes) /* apart, so that it is vectorised */
        for (size_t i = 0; i < count; i++)
            store_sample(address + i * sample_bytes, sample_bytes, samples[i]);
    else
        for (size_t i = 0; i < count; i++)
            store_sample(address + i * pitch, sample_bytes, samples[i]);
}

void j2kcuda_cpu_store_row(const struct sink *sink, enum sample_type type, uint32_t *samples, uint32_t count,
                           int32_t x, int32_t y)
{
    const struct sink own = *sink;
    const uint64_t address = sample_address(&own, x, y);
    if (own.pixel_pitch == 0)
        return;
    if (type == INTEGER_SAMPLES)
        round_row(&own, INTEGER_SAMPLES, samples, count);
    else
        round_row(&own, FLOAT_SAMPLES, samples, count);
    for (size_t i = 0; own.flags && i < count; i++)
        samples[i] = convert_sample(&own, samples[i]);
    if (own.sample_bytes == 1)
        copy_row(address, own.pixel_pitch, 1, samples, count);
    else if (own.sample_bytes == 2)
        copy_row(address, own.pixel_pitch, 2, samples, count);
    else
        copy_row(address, own.pixel_pitch, 4, samples, count);
}

void j2kcuda_cpu_run_compose(const struct pixel_launch *launch, uint32_t unit)
{
    const struct compose_job job =
        AT(const struct compose_job, launch->jobs)[AT(const uint32_t, launch->unit_jobs)[unit]];
    const struct compose_area area = compose_unit_area(&job, unit, CPU_UNIT_COLUMNS);
    for (uint32_t y = area.top; y < area.bottom; y++)
        for (uint32_t x = area.left; x < area.right; x++)
            compose_sample(&job, AT(const uint8_t, launch->payload), x, y);
}
