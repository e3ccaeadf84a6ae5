/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The device that a command works on. */
#ifndef J2KCUDA_TOOLS_DEVICE_H
#define J2KCUDA_TOOLS_DEVICE_H

#include <j2kcuda/decoder.h>

/* Makes a decoder, and says so if an automatic choice fell on the CPU. Reports a failure and gives NULL. */
j2kcuda_decoder *device_open(const j2kcuda_decoder_options *options);

/* The GPU's name, or "the CPU". */
const char *device_name(const j2kcuda_decoder *decoder);

#endif
