/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The device that a command works on. */
#ifndef J2KCUDA_TOOLS_DEVICE_H
#define J2KCUDA_TOOLS_DEVICE_H

#include <j2kcuda/encoder.h>

/* Makes a decoder, and says so if an automatic choice fell on the CPU. Reports a failure and gives NULL. */
j2kcuda_decoder *device_open(const j2kcuda_decoder_options *options);

/* The same for an encoder. */
j2kcuda_encoder *device_open_encoder(const j2kcuda_encoder_options *options);

/* The same for a decoder on the encoder's device. */
j2kcuda_decoder *device_open_beside(const j2kcuda_encoder *encoder, const j2kcuda_decoder_options *options);

/* The GPU's name, or "the CPU" if there is no context. */
const char *device_name(const j2kcuda_context *context);

#endif
