/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The kernels reach a GPU through a compiler and a driver that we have not tested together, and a fault in
 * either gives wrong pixels with success. So each device first decodes the streams of self-check/, as the CPU
 * does.
 */
#ifndef J2KCUDA_API_SELF_CHECK_H
#define J2KCUDA_API_SELF_CHECK_H

#include <j2kcuda/context.h>

/* Returns OK, a shortage of memory, or UNAVAILABLE. A device is checked once, and its verdict kept. */
j2kcuda_status j2kcuda_self_check(j2kcuda_context *context, j2kcuda_error *error);

/* The same, and the device then writes a few files as the CPU does. */
j2kcuda_status j2kcuda_encoder_self_check(j2kcuda_context *context, j2kcuda_error *error);

#endif
