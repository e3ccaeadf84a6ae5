/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The channels that a file offers: its components as coded, or what a viewer should make of them. */
#ifndef J2KCUDA_DECODE_CHANNELS_H
#define J2KCUDA_DECODE_CHANNELS_H

#include "codestream/main_header.h"
#include "decode/channel.h"

/* The channels after any palette, with the colours first and in order, but not converted. */
j2kcuda_status j2kcuda_list_colours(const struct codestream *stream, struct arena *arena,
                                    struct channel_list *list, j2kcuda_error *error);

/* `flags` are those of a request. */
j2kcuda_status j2kcuda_list_channels(const struct codestream *stream, uint32_t flags, struct arena *arena,
                                     struct channel_list *list, j2kcuda_error *error);

static inline bool channel_is_float(const struct channel *channel)
{
    return channel->has_nlt && (channel->depth == 16 || channel->depth == 32);
}

/* Picture pixels from one sample of a component to the next. */
struct sample_step {
    uint32_t x, y;
};

static inline struct sample_step component_step(const struct codestream *stream, uint32_t index)
{
    return (struct sample_step){stream->components[index].dx / stream->common_dx,
                                stream->components[index].dy / stream->common_dy};
}

/* The public description of a channel that covers `area` of the picture. */
j2kcuda_channel j2kcuda_describe_channel(const struct channel *channel, struct rect area,
                                         struct sample_step step);

#endif
