/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encoder/transforms.h"

#include <math.h>

const struct wavelet wavelet_5_3 = {
    .index = 1, .is_reversible = true, .step_count = 2, .steps = {{1, 2, 2}, {-1, 1, 1}}};

const struct wavelet wavelet_9_7 = {.gain = 1.230174104914001,
                                    .step_count = 4,
                                    .steps = {{.weight = 0.443506852043971},
                                              {.weight = 0.882911075530934},
                                              {.weight = -0.052980118572961},
                                              {.weight = -1.586134342059924}}};

/* A lattice that is one sample thick. */
struct line {
    const struct component *component;
    struct lattice lattice;
    uint32_t start, length;
};

static double *line_sample(const struct line *line, uint32_t index)
{
    return lattice_sample(line->component, line->lattice, index);
}

static void lift(const struct line *line, uint32_t index, double sign)
{
    const struct wavelet *wavelet = &line->component->recipe->wavelet;
    const struct lifting_step step = wavelet->steps[index];
    for (uint32_t i = (line->start + index) % 2; i < line->length; i += 2) {
        const double sum =
            *line_sample(line, i ? i - 1 : 1) + *line_sample(line, i + 1 < line->length ? i + 1 : i - 1);
        const double change = step.weight * sum;
        *line_sample(line, i) +=
            sign * (wavelet->is_reversible ? floor(ldexp(change + step.offset, -(int)step.shift)) : change);
    }
}

static void scale(const struct line *line, double even_gain)
{
    for (uint32_t i = 0; i < line->length; i++)
        *line_sample(line, i) *= (line->start + i) % 2 ? 1 / even_gain : even_gain;
}

static void analyse_line(const struct line *line)
{
    const struct wavelet *wavelet = &line->component->recipe->wavelet;
    if (line->length == 1) {
        *line_sample(line, 0) *= 1 + line->start % 2;
        return;
    }
    for (uint32_t index = wavelet->step_count; index-- > 0;)
        lift(line, index, 1);
    if (!wavelet->is_reversible)
        scale(line, 1 / wavelet->gain);
}

static void synthesise_line(const struct line *line)
{
    const struct wavelet *wavelet = &line->component->recipe->wavelet;
    if (line->length == 1) {
        const double value = *line_sample(line, 0) / (1 + line->start % 2);
        *line_sample(line, 0) = wavelet->is_reversible ? floor(value) : value;
        return;
    }
    if (!wavelet->is_reversible)
        scale(line, wavelet->gain);
    for (uint32_t index = 0; index < wavelet->step_count; index++)
        lift(line, index, -1);
}

static void filter_lines(const struct component *component, struct lattice tile, uint32_t level,
                         enum direction direction, void (*filter)(const struct line *))
{
    if (!(split_directions(component->recipe, component->index, level) >> direction & 1))
        return;
    const struct lattice lattice = low_lattice(component, tile, level);
    const struct axis along = lattice.axes[direction];
    const struct axis lines = lattice.axes[!direction];
    struct line line = {component, lattice, along.start, axis_length(along)};
    for (uint32_t i = lines.start; i < lines.end; i++) {
        line.lattice.axes[!direction] = within_cell(lines, 0, i);
        filter(&line);
    }
}

void analyse_level(const struct component *component, struct lattice tile, uint32_t level)
{
    filter_lines(component, tile, level, DOWN, analyse_line);
    filter_lines(component, tile, level, ACROSS, analyse_line);
}

void synthesise_level(const struct component *component, struct lattice tile, uint32_t level)
{
    filter_lines(component, tile, level, ACROSS, synthesise_line);
    filter_lines(component, tile, level, DOWN, synthesise_line);
}

void to_luma_and_chroma(double pixel[3], bool is_reversible)
{
    const double red = pixel[0], green = pixel[1], blue = pixel[2];
    pixel[0] =
        is_reversible ? floor((red + 2 * green + blue) / 4) : 0.299 * red + 0.587 * green + 0.114 * blue;
    pixel[1] = is_reversible ? blue - green : (blue - pixel[0]) / 1.772;
    pixel[2] = is_reversible ? red - green : (red - pixel[0]) / 1.402;
}

void to_red_green_blue(double pixel[3], bool is_reversible)
{
    const double luma = pixel[0], blue = pixel[1], red = pixel[2];
    /* The standard's rounded factors for green would be out by a thousand at 32 bits. */
    pixel[1] = luma - (is_reversible ? floor((blue + red) / 4)
                                     : (0.114 * 1.772 * blue + 0.299 * 1.402 * red) / 0.587);
    pixel[0] = is_reversible ? red + pixel[1] : luma + 1.402 * red;
    pixel[2] = is_reversible ? blue + pixel[1] : luma + 1.772 * blue;
}
