/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/compose_plan.h"

static void use_palette(struct compose_source *source, const struct codestream *stream,
                        const struct channel *channel)
{
    const struct palette *palette = &stream->container.palette;
    const struct component *component = &stream->components[channel->component];
    const uint8_t depth = palette->depths.data[channel->palette_column];
    for (uint32_t column = 0; column < channel->palette_column; column++)
        source->palette += palette_column_bytes(palette->depths.data[column]);
    source->palette_entries = palette->entry_count;
    source->entry_bytes = palette->entry_bytes;
    source->index_shift = level_shift(component->depth, component->is_signed);
    source->value_shift = level_shift(depth_of(depth), false);
    source->value_depth = depth_of(depth);
    source->value_is_signed = is_signed_depth(depth);
}

/*
 * How `channel` supplies the samples of `part`, an area on a grid with one sample every `stored_step` pixels.
 */
static struct compose_source source_of(const struct slice *slice, const struct aim *aim,
                                       const struct channel *channel, struct rect part,
                                       struct sample_step stored_step)
{
    const struct codestream *stream = &slice->decoding->image->stream;
    const struct rect plane = aim->samples[channel->component];
    const struct sample_step own = component_step(stream, channel->component);
    const struct sample_step step = {own.x / stored_step.x, own.y / stored_step.y};
    struct compose_source source = {.address = aim->component_sinks[channel->component].address,
                                    .width = rect_width(plane),
                                    .height = rect_height(plane),
                                    .step_x = step.x,
                                    .step_y = step.y,
                                    .phase_x = (int32_t)(part.x0 - (int64_t)plane.x0 * step.x),
                                    .phase_y = (int32_t)(part.y0 - (int64_t)plane.y0 * step.y)};
    if (channel->palette_column != NO_COLUMN)
        use_palette(&source, stream, channel);
    return source;
}

static void plan_channel(const struct slice *slice, const struct aim *aim, const struct unit_shape *shape,
                         struct plan *plan, uint32_t index)
{
    const struct output *output = &slice->decoding->output;
    const struct stored_channel *channel = &output->channels[index];
    const struct rect part = rect_subsample(slice->area, channel->step.x, channel->step.y);
    if (rect_is_empty(part))
        return;
    struct compose_job *job = &plan->composes[plan->size.composes++];
    *job = (struct compose_job){.sink = aim->channel_sinks[index],
                                .units = j2kcuda_cut_units(shape, 0, rect_width(part), rect_height(part)),
                                .width = rect_width(part),
                                .height = rect_height(part),
                                .mode = channel->source->mode};
    plan_take_units(plan, STAGE_COMPOSE, &job->units);
    if (job->mode == COMPOSE_COPY)
        job->sources[0] = source_of(slice, aim, channel->source, part, channel->step);
    for (uint32_t i = 0; job->mode != COMPOSE_COPY && i < 3; i++)
        job->sources[i] = source_of(slice, aim, &output->offered.channels[i], part, channel->step);
}

j2kcuda_status j2kcuda_plan_composition(const struct slice *slice, const struct aim *aim,
                                        const struct unit_shape *shape, struct plan *plan,
                                        struct arena *arena, j2kcuda_error *error)
{
    const uint32_t channel_count = slice->decoding->output.channel_count;
    const struct span palette = slice->decoding->image->stream.container.palette.entries;
    plan->composes = ARENA_NEW(arena, struct compose_job, channel_count);
    struct run *run = ARENA_NEW(arena, struct run, 1);
    if (!plan->composes || !run)
        return OUT_OF_MEMORY(error);
    *run = (struct run){0, 0, (uint32_t)palette.length};
    plan->table = (struct block_table){
        .source = palette.data, .runs = run, .run_count = palette.length > 0, .byte_count = palette.length};
    j2kcuda_plan_take_table(plan, false);
    for (uint32_t index = 0; index < channel_count; index++)
        plan_channel(slice, aim, shape, plan, index);
    return J2KCUDA_OK;
}
