/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Writes HTJ2K, from pixels or from other JPEG 2000 files, one or many to a call, on a GPU or on the CPU with
 * the same bytes. The rules on threads and forks are those of <j2kcuda/decoder.h>, and so are the calls that
 * end a batch.
 */
#ifndef J2KCUDA_ENCODER_H
#define J2KCUDA_ENCODER_H

#include <j2kcuda/decoder.h>
#include <j2kcuda/encoding.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct j2kcuda_encoder j2kcuda_encoder;

/*
 * An encoder has a decoder's options and statistics, and the same defaults but for 512 MiB of staging. Its
 * limits apply to what it writes. `planning_bytes` bounds the records of all its unfinished images too.
 */
typedef j2kcuda_decoder_options j2kcuda_encoder_options;
typedef j2kcuda_decoder_stats j2kcuda_encoder_stats;

/* Sets every option to its default. */
static inline void j2kcuda_encoder_options_init(j2kcuda_encoder_options *options)
{
    j2kcuda_decoder_options_init(options);
}

/* Prepares `stats` for j2kcuda_encoder_inspect(). */
static inline void j2kcuda_encoder_stats_init(j2kcuda_encoder_stats *stats)
{
    j2kcuda_decoder_stats_init(stats);
}

/*
 * Makes an encoder, as j2kcuda_decoder_create() makes a decoder. The process's first encoder on a GPU writes
 * a few small files, and a GPU that gets them wrong is UNAVAILABLE.
 */
J2KCUDA_API j2kcuda_status j2kcuda_encoder_create(const j2kcuda_encoder_options *options,
                                                  j2kcuda_encoder **encoder, j2kcuda_error *error);

/* Gives up the caller's reference. Unfinished batches keep the encoder alive. Accepts NULL. */
J2KCUDA_API void j2kcuda_encoder_release(j2kcuda_encoder *encoder);

/* The context that the encoder works in, valid as long as the encoder; NULL if it encodes on the CPU. */
J2KCUDA_API j2kcuda_context *j2kcuda_encoder_context(const j2kcuda_encoder *encoder);

/* Fills `stats`. Returns OK, INVALID_ARGUMENT or, in a forked child, UNAVAILABLE. */
J2KCUDA_API j2kcuda_status j2kcuda_encoder_inspect(j2kcuda_encoder *encoder, j2kcuda_encoder_stats *stats,
                                                   j2kcuda_error *error);

/*
 * Starts encoding `count` pictures of any kinds and sizes, and returns a batch for j2kcuda_batch_finish() or
 * j2kcuda_batch_discard(). The encodings and all that they point to may be freed on return, except device
 * pixels and the destinations. Those, and `lengths`, must stay valid until the batch ends.
 *
 * Device pixels are read after the work already on `stream`, and work put on it after this call may overwrite
 * them. The CPU backend ignores `stream` and takes only host pixels. The search for a size limit's step codes
 * the picture several times, and this call waits for it.
 *
 * When the batch is finished, `lengths` has each file's length, and each image has a status:
 *
 *   OK                 the file is written
 *   OUTPUT_TOO_SMALL   it does not fit its destination or its size limit; the length is what it would take
 *   INVALID_ARGUMENT   the message names the field, or says that a sample is beyond its channel's depth
 *   TOO_LARGE          a tile-part, TLM or PLT would be longer than the standard allows
 *   LIMIT              over one of the encoder's limits or memory bounds
 *   others             memory ran out or the GPU failed
 *
 * After any other failure the length is 0. A failed image's destination may be partly written. Returns what
 * j2kcuda_decoder_submit() does.
 */
J2KCUDA_API j2kcuda_status j2kcuda_encoder_submit(j2kcuda_encoder *encoder, const j2kcuda_encoding *encodings,
                                                  size_t count, struct CUstream_st *stream, size_t *lengths,
                                                  j2kcuda_batch **batch, j2kcuda_error *error);

/* Encodes one picture and waits for it. The results are as for a batch of one, whose status this returns. */
J2KCUDA_API j2kcuda_status j2kcuda_encoder_encode(j2kcuda_encoder *encoder, const j2kcuda_encoding *encoding,
                                                  struct CUstream_st *stream, size_t *length,
                                                  j2kcuda_error *error);

/*
 * The same for files that are to become HT. Their bytes may be freed on return. An image's status may also be
 * CORRUPT or TRUNCATED, or UNSUPPORTED with the name of what cannot be kept exactly.
 */
J2KCUDA_API j2kcuda_status j2kcuda_encoder_submit_transcodings(j2kcuda_encoder *encoder,
                                                               const j2kcuda_transcoding *transcodings,
                                                               size_t count, size_t *lengths,
                                                               j2kcuda_batch **batch, j2kcuda_error *error);

/* Transcodes one file and waits for it. The results are as for a batch of one, whose status this returns. */
J2KCUDA_API j2kcuda_status j2kcuda_encoder_transcode(j2kcuda_encoder *encoder,
                                                     const j2kcuda_transcoding *transcoding, size_t *length,
                                                     j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
