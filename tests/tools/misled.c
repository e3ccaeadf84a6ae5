/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Linked into a copy of the command, whose transcoder is then given the file that J2KCUDA_TEST_IMPOSTOR names
 * in place of a batch's first. So it writes a sound file of the wrong picture, which --verify must notice.
 */
#include "fixtures/bytes.h"

#include <j2kcuda/encoder.h>

#include <stdlib.h>

__typeof__(j2kcuda_encoder_submit_transcodings) __real_j2kcuda_encoder_submit_transcodings,
    __wrap_j2kcuda_encoder_submit_transcodings;

j2kcuda_status __wrap_j2kcuda_encoder_submit_transcodings(j2kcuda_encoder *encoder,
                                                          const j2kcuda_transcoding *transcodings,
                                                          size_t count, size_t *lengths,
                                                          j2kcuda_batch **batch, j2kcuda_error *error)
{
    struct bytes impostor = bytes_read(NULL, getenv("J2KCUDA_TEST_IMPOSTOR"));
    struct bytes copy = bytes_copy(transcodings, count * sizeof *transcodings);
    j2kcuda_transcoding *changed = (void *)copy.data;
    changed->bytes = impostor.data;
    changed->length = impostor.size;
    const j2kcuda_status status =
        __real_j2kcuda_encoder_submit_transcodings(encoder, changed, count, lengths, batch, error);
    bytes_free(&copy);
    bytes_free(&impostor);
    return status;
}
