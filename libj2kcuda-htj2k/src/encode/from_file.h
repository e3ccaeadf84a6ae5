/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Describes a draft from a file that is to be transcoded. */
#ifndef J2KCUDA_ENCODE_FROM_FILE_H
#define J2KCUDA_ENCODE_FROM_FILE_H

#include "encode/draft.h"

/* Reads only headers. `options` may be NULL, and otherwise give limits. */
j2kcuda_status j2kcuda_draft_from_file(struct draft *draft, const j2kcuda_transcoding *transcoding,
                                       const j2kcuda_decoder_options *options, j2kcuda_error *error);

/* Finds the source's code-blocks, and adds to `*packets` those that it reads. */
j2kcuda_status j2kcuda_read_source_packets(struct draft *draft, const j2kcuda_decoder_options *options,
                                           _Atomic uint64_t *packets, j2kcuda_error *error);

#endif
