/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Blocking copies between ordinary memory and the device. The ranges are checked, and not empty. */
#ifndef J2KCUDA_RUNTIME_RELAY_H
#define J2KCUDA_RUNTIME_RELAY_H

#include <j2kcuda/submission.h>

j2kcuda_status j2kcuda_relay_upload(j2kcuda_stream *stream, j2kcuda_buffer *target, size_t offset,
                                    const uint8_t *source, size_t size, j2kcuda_error *error);
j2kcuda_status j2kcuda_relay_download(j2kcuda_stream *stream, uint8_t *target, j2kcuda_buffer *source,
                                      size_t offset, size_t size, j2kcuda_error *error);

#endif
