/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What a file's colour channels mean, from all the evidence. */
#ifndef J2KCUDA_DECODE_COLOUR_MODEL_H
#define J2KCUDA_DECODE_COLOUR_MODEL_H

#include "codestream/main_header.h"
#include "decode/channel.h"

/* What the boxes alone say, as far as it can be true of these channels. */
j2kcuda_colour_model j2kcuda_labelled_model(const struct colour_boxes *boxes,
                                            const struct channel_list *list);

/* `colours` are the channels after any palette, with the colours first and in order. */
j2kcuda_colour_model j2kcuda_colour_model_of(const struct codestream *stream,
                                             const struct channel_list *colours);

/* Sets the model in `info`, and what depends on it: the inks' profile, or CIELab's parameters. */
void j2kcuda_describe_colours(const struct codestream *stream, const struct channel_list *colours,
                              j2kcuda_info *info);

#endif
