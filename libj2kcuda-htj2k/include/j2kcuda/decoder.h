/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Decodes HTJ2K and JPEG 2000 images, one or many to a call, on a GPU or on the CPU with the same result.
 *
 * Threads: any threads may use a decoder at once, each with batches of its own, and a batch may move between
 * threads. One that waits for the GPU, or for an image's read function, does not hold up the others. In a
 * child forked after a decoder was made, calls on it return UNAVAILABLE and releasing it does nothing. If the
 * parent had used CUDA, no decoder in the child can: start such workers with spawn or exec.
 */
#ifndef J2KCUDA_DECODER_H
#define J2KCUDA_DECODER_H

#include <j2kcuda/request.h>
#include <j2kcuda/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct j2kcuda_decoder j2kcuda_decoder;
typedef struct j2kcuda_batch j2kcuda_batch;
struct CUstream_st; /* what CUstream and cudaStream_t point to */

typedef enum j2kcuda_backend {
    J2KCUDA_BACKEND_AUTO, /* CUDA, or the CPU if there is no driver or no GPU that can run the kernels */
    J2KCUDA_BACKEND_CUDA,
    J2KCUDA_BACKEND_CPU
} j2kcuda_backend;

/* An image over a limit is refused with J2KCUDA_ERROR_LIMIT before the work or the memory is spent. */
#define J2KCUDA_DEFAULT_MAX_SAMPLES (UINT64_C(1) << 33)
#define J2KCUDA_DEFAULT_MAX_COMPONENTS 16384
#define J2KCUDA_DEFAULT_MAX_TILES 65535
#define J2KCUDA_DEFAULT_MAX_BLOCKS (UINT64_C(1) << 24)
#define J2KCUDA_DEFAULT_MAX_PACKETS (UINT64_C(1) << 26)

#define J2KCUDA_NO_CACHE 1 /* for `cache_bytes`, which is ignored */

/* The cores that this thread may run on, or its cgroup's CPU quota, rounded up, if that is less. */
J2KCUDA_API uint32_t j2kcuda_usable_cores(void);

/* Zero is the default of every field. */
typedef struct j2kcuda_decoder_options {
    size_t size; /* set by j2kcuda_decoder_options_init() */

    j2kcuda_backend backend;
    uint32_t ordinal;         /* of the GPU, in whose primary context the decoder works; */
    j2kcuda_context *context; /* or, instead, a context that the decoder retains */
    uint32_t threads; /* host threads, the caller's included; by default j2kcuda_usable_cores(), up to 16 */
    bool timing;      /* time the GPU's stages for the statistics, at some cost in speed */

    /*
     * Bounds on working memory, which grows only as needed. Batches and large images are decoded in parts
     * that fit. By default 4 GiB or a quarter of the GPU's memory (512 MiB on the CPU), and 384 MiB of
     * staging.
     */
    uint64_t working_bytes; /* coefficients: device memory, or host memory on the CPU backend */
    uint64_t staging_bytes; /* pinned host memory, for coded bytes and for pixels on their way to the host */
    uint64_t cache_bytes;   /* ignored */

    uint64_t max_samples; /* that one request decodes or stores */
    uint32_t max_components;
    uint32_t max_tiles;
    /* In a tile. All the tiles of a request share these too, with more allowed for a longer file. */
    uint64_t max_blocks; /* a precinct or resolution counts as four, a tile-component as one */
    uint64_t max_packets;

    /*
     * The bound on host memory for headers, indexes, plans and bytes from read functions, for each thread
     * that is submitting. By default 384 MiB. It too grows only as needed.
     */
    uint64_t planning_bytes;

    /*
     * The bound on memory for resident images, beside the working memory. By default half of the GPU's
     * memory, or 4 GiB on the CPU.
     */
    uint64_t resident_bytes;
} j2kcuda_decoder_options;

/* Sets every option to its default. */
static inline void j2kcuda_decoder_options_init(j2kcuda_decoder_options *options)
{
    memset(options, 0, sizeof *options);
    options->size = sizeof *options;
}

/*
 * Makes a decoder, with its worker threads and, for CUDA, its kernels loaded. `options` may be NULL. When
 * J2KCUDA_BACKEND_AUTO settles for the CPU the result is OK and `error` holds the reason. The process's first
 * decoder on a GPU decodes a few built-in streams, and a GPU that gets them wrong is UNAVAILABLE.
 *
 * Returns OK, UNAVAILABLE, INVALID_ARGUMENT, HOST_NOMEM or an error of the runtime; `*decoder` is then NULL.
 */
J2KCUDA_API j2kcuda_status j2kcuda_decoder_create(const j2kcuda_decoder_options *options,
                                                  j2kcuda_decoder **decoder, j2kcuda_error *error);

/* Gives up the caller's reference. Unfinished batches keep the decoder alive. Accepts NULL. */
J2KCUDA_API void j2kcuda_decoder_release(j2kcuda_decoder *decoder);

/* The context that the decoder works in, valid as long as the decoder; NULL if it decodes on the CPU. */
J2KCUDA_API j2kcuda_context *j2kcuda_decoder_context(const j2kcuda_decoder *decoder);

/*
 * Decodes one image and waits for it. `stream` and the results are as for a batch of one, whose image's
 * status this returns.
 */
J2KCUDA_API j2kcuda_status j2kcuda_decoder_decode(j2kcuda_decoder *decoder, const j2kcuda_request *request,
                                                  struct CUstream_st *stream, j2kcuda_error *error);

/*
 * Starts decoding `count` images of any kinds and sizes, and returns a batch that the caller must finish or
 * discard. The requests and all that they point to may be freed on return, except the destinations, which
 * must not overlap and must stay valid until the batch ends, and bytes promised with J2KCUDA_KEEPS_BYTES. Any
 * number of batches may be unfinished.
 *
 * Device destinations are written after the work already on `stream` (NULL is the default stream, as
 * j2kcuda_bridge_open() has it), and work put on it after this call sees the pixels. Host destinations are
 * complete when j2kcuda_batch_finish() returns, and the GPU writes pinned ones itself. The CPU backend does
 * all its work in this call, ignores `stream` and takes only host destinations.
 *
 * Batches run in parts, eight at a time. With more, this call waits for the oldest, and so for what was on
 * its stream before it. While the decoder's memory is still growing, the driver may stall the whole device.
 *
 * A bad image or request is not an error here: it gets its status when the batch is finished. Returns OK,
 * INVALID_ARGUMENT, UNSUPPORTED (the stream is being captured), HOST_NOMEM or an error of the runtime;
 * `*batch` is then NULL, and the error says whether work may still be running.
 */
J2KCUDA_API j2kcuda_status j2kcuda_decoder_submit(j2kcuda_decoder *decoder, const j2kcuda_request *requests,
                                                  size_t count, struct CUstream_st *stream,
                                                  j2kcuda_batch **batch, j2kcuda_error *error);

/*
 * Tells, without waiting, whether the GPU is done with `batch`, which stays valid. Failures of the work are
 * kept for the finish. Returns OK, INVALID_ARGUMENT or, in a forked child, UNAVAILABLE.
 */
J2KCUDA_API j2kcuda_status j2kcuda_batch_poll(j2kcuda_batch *batch, bool *done, j2kcuda_error *error);

/*
 * Waits for `batch` alone and frees it, whatever the result. `statuses` and `errors`, either of which may be
 * NULL, receive an entry for each request:
 *
 *   OK                  every sample is stored
 *   PARTIAL             every sample is stored, despite lost data, as J2KCUDA_ACCEPT_PARTIAL allowed
 *   CORRUPT, TRUNCATED  the file is damaged, or is not JPEG 2000
 *   UNSUPPORTED         the message names the feature
 *   LIMIT               over one of the decoder's limits or memory bounds, or an opened image's
 *   READ                an opened image's read function failed
 *   INVALID_ARGUMENT, OUTPUT_TOO_SMALL, TOO_LARGE   the request does not fit the image
 *   others              memory ran out or the GPU failed
 *
 * A failed image's destination may be partly written, but never with another image's data. Returns the status
 * of the first image that failed, else PARTIAL if any is, else OK. A failure of the GPU comes before these.
 */
J2KCUDA_API j2kcuda_status j2kcuda_batch_finish(j2kcuda_batch *batch, j2kcuda_status *statuses,
                                                j2kcuda_error *errors, j2kcuda_error *error);

/*
 * Waits until `batch` no longer touches its destinations or any promised bytes, and frees it without a
 * result. Accepts NULL.
 */
J2KCUDA_API void j2kcuda_batch_discard(j2kcuda_batch *batch);

/*
 * Keeps the coded bytes and the indexes of `count` opened images in the GPU's memory. This decoder then
 * decodes them, or any regions, reductions or channels of them, without reading, parsing or uploading them.
 * Only a strict request, or one for fewer layers, goes back to the file. The CPU backend keeps the same in
 * host memory.
 *
 * An image takes its packets, with up to a quarter more for what lies between a tile's parts, and 16 bytes a
 * code-block and 4 a classic codeword segment. Its own host memory grows by a byte a block and about 200 a
 * resolution. It is resident until its last release. The next call, whose `count` may be 0, then waits for
 * the decoder's work under way, and reuses or frees that memory. So does a call in which an image fails.
 *
 * The bytes pass through the context's pinned memory, beside the decoder's staging: up to 1 MiB a thread, and
 * at most `staging_bytes` in all.
 *
 * `statuses`, which may be NULL, receives an entry for each image:
 *
 *   OK      it is resident, or was already
 *   LIMIT   there is no room for it under `resident_bytes`, or it is over another limit or bound
 *   others  a lack of memory, a failure of the GPU, or what decoding would find in its headers and packets
 *
 * An image that is not resident is decoded from its file, as before. Returns the status of the first image
 * that failed, OK, INVALID_ARGUMENT or, in a forked child, UNAVAILABLE.
 */
J2KCUDA_API j2kcuda_status j2kcuda_decoder_make_resident(j2kcuda_decoder *decoder,
                                                         j2kcuda_image *const *images, size_t count,
                                                         j2kcuda_status *statuses, j2kcuda_error *error);

/* Totals since the decoder was made. */
typedef struct j2kcuda_decoder_stats {
    size_t size; /* set by j2kcuda_decoder_stats_init() */

    uint64_t images;       /* submitted */
    uint64_t blocks;       /* code-blocks decoded */
    uint64_t staged_bytes; /* coded bytes and job records: what a GPU is sent */
    uint64_t launches;

    uint64_t working_bytes, peak_working_bytes, working_bytes_limit;
    uint64_t staging_bytes, peak_staging_bytes, staging_bytes_limit;

    /* Wall time on the callers' threads. */
    uint64_t parse_ns, stage_ns, launch_ns, wait_ns;
    /* With the timing option: time on the GPU. Parts of a batch overlap, so these can exceed wall time. */
    uint64_t upload_ns, blocks_ns, wavelet_ns, download_ns;

    /* Ordinary host memory: that which the option bounds, and the results of unfinished batches. */
    uint64_t planning_bytes, peak_planning_bytes, planning_bytes_limit;
    uint64_t packets; /* whose headers have been parsed */

    uint64_t resident_bytes;           /* that resident images take */
    uint64_t allocated_resident_bytes; /* with the free room between them; this is what the option bounds */
    uint64_t resident_bytes_limit;
    uint64_t fetched_bytes;   /* that the GPU took from the caller's pinned memory, and so were not staged */
    uint64_t delivered_bytes; /* that it wrote into pinned destinations */
} j2kcuda_decoder_stats;

/* Prepares `stats` for j2kcuda_decoder_inspect(). */
static inline void j2kcuda_decoder_stats_init(j2kcuda_decoder_stats *stats)
{
    memset(stats, 0, sizeof *stats);
    stats->size = sizeof *stats;
}

/* Fills `stats`. Returns OK, INVALID_ARGUMENT or, in a forked child, UNAVAILABLE. */
J2KCUDA_API j2kcuda_status j2kcuda_decoder_inspect(j2kcuda_decoder *decoder, j2kcuda_decoder_stats *stats,
                                                   j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
