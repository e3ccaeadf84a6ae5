/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/aim.h"

#define PLANE_ALIGNMENT 16U

static struct rect channel_part(const struct slice *slice, const struct stored_channel *channel)
{
    return rect_subsample(slice->area, channel->step.x, channel->step.y);
}

static void aim_at_destination(const struct slice *slice, struct sink *sinks)
{
    const struct output *output = &slice->decoding->output;
    for (uint32_t i = 0; i < output->channel_count; i++) {
        const struct stored_channel *channel = &output->channels[i];
        sinks[i] = channel->form;
        sinks[i].address = channel->offset;
        sinks[i] = sink_moved(sinks[i], channel->area, channel_part(slice, channel));
    }
}

/*
 * Turns the sinks from the destination to tightly packed memory, after its first `bytes`. Lists the copies
 * from there to the destination, and returns the bytes that it all comes to.
 */
static uint64_t aim_at_copies(const struct slice *slice, uint64_t bytes, struct sink *sinks,
                              struct pixel_copy *copies)
{
    const struct decoding *decoding = slice->decoding;
    const bool is_planar = decoding->request.layout == J2KCUDA_LAYOUT_PLANAR;
    for (uint32_t i = 0; i < decoding->output.channel_count; i++) {
        struct sink *sink = &sinks[i];
        const struct rect part = channel_part(slice, &decoding->output.channels[i]);
        const uint64_t row_bytes = (uint64_t)rect_width(part) * sink->pixel_pitch;
        if (is_planar || i == 0)
            copies[i] = (struct pixel_copy){
                AT(uint8_t, destination_address(&decoding->request) + sink->address), sink->row_pitch,
                size_append(&bytes, row_bytes * rect_height(part), PLANE_ALIGNMENT), row_bytes,
                rect_height(part)};
        sink->address = is_planar ? copies[i].offset : copies[0].offset + (uint64_t)i * sink->sample_bytes;
        sink->row_pitch = row_bytes;
    }
    return bytes;
}

static j2kcuda_status aim_channels(const struct slice *slice, bool is_last, struct plan *plan,
                                   struct aim *aim, struct arena *scratch, struct arena *arena,
                                   j2kcuda_error *error)
{
    const struct decoding *decoding = slice->decoding;
    aim->channel_sinks = ARENA_NEW(scratch, struct sink, decoding->output.channel_count);
    if (!aim->channel_sinks)
        return OUT_OF_MEMORY(error);
    aim_at_destination(slice, aim->channel_sinks);
    plan->output = OUTPUT_DESTINATION;
    plan->destination = destination_address(&decoding->request);
    if (!decoding->is_copied_to_host)
        return J2KCUDA_OK;
    const uint32_t count =
        decoding->request.layout == J2KCUDA_LAYOUT_PLANAR ? decoding->output.channel_count : 1U;
    struct pixel_copy *copies = ARENA_NEW(is_last ? arena : scratch, struct pixel_copy, count);
    if (!copies)
        return OUT_OF_MEMORY(error);
    uint64_t *room = decoding->has_pinned_destination ? &plan->size.plane_bytes : &plan->size.pixel_bytes;
    const uint64_t bytes = aim_at_copies(slice, *room, aim->channel_sinks, copies);
    plan->output = decoding->has_pinned_destination ? OUTPUT_PLANES : OUTPUT_PIXELS;
    if (is_last) {
        *room = bytes;
        j2kcuda_plan_take_copies(plan, copies, count);
    }
    return J2KCUDA_OK;
}

/* Returns the bytes of the planes. */
static uint64_t aim_components(const struct slice *slice, const struct aim *aim)
{
    const struct decoding *decoding = slice->decoding;
    const struct codestream *stream = &decoding->image->stream;
    uint64_t bytes = 0;
    for (uint32_t index = 0; index < stream->parameters.component_count; index++) {
        const struct rect samples = aim->samples[index] =
            j2kcuda_component_samples(decoding, slice->area, index);
        struct sink *sink = &aim->component_sinks[index];
        *sink = plain_sink(stream->components[index].depth);
        if (!decoding->output.uses_component[index]) {
            sink->pixel_pitch = 0;
        } else if (decoding->output.is_composed) {
            sink->row_pitch = (uint64_t)rect_width(samples) * sink->sample_bytes;
            sink->address = size_append(&bytes, sink->row_pitch * rect_height(samples), PLANE_ALIGNMENT);
        }
    }
    return bytes;
}

j2kcuda_status j2kcuda_aim_plan(const struct slice *slice, uint32_t index, struct plan *plan, struct aim *aim,
                                struct arena *scratch, struct arena *arena, j2kcuda_error *error)
{
    const struct output *output = &slice->decoding->output;
    const uint32_t component_count = slice->decoding->image->stream.parameters.component_count;
    const bool is_last = index + 1U == slice->plan_count;
    *aim = (struct aim){.samples = ARENA_NEW(scratch, struct rect, component_count),
                        .component_sinks = ARENA_NEW(scratch, struct sink, component_count)};
    if (!aim->samples || !aim->component_sinks)
        return OUT_OF_MEMORY(error);
    plan->size.completions = 1;
    const uint64_t plane_bytes = aim_components(slice, aim);
    if (output->is_composed && !is_last) {
        plan->output = OUTPUT_PLANES;
        return J2KCUDA_OK;
    }
    plan->size.plane_bytes = plane_bytes;
    TRY(aim_channels(slice, is_last, plan, aim, scratch, arena, error));
    for (uint32_t i = 0; !output->is_composed && i < output->channel_count; i++)
        aim->component_sinks[output->channels[i].source->component] = aim->channel_sinks[i];
    return J2KCUDA_OK;
}
