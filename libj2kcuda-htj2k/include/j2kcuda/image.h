/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * An opened image: a file whose headers are read once, for any number of requests. Each tile is indexed when
 * it is first needed, as far as it is needed, and the index is kept. Needs no GPU and no decoder.
 *
 * Threads: any threads and decoders may use an image at once. A forked child may use one that no other thread
 * was using at the fork.
 */
#ifndef J2KCUDA_IMAGE_H
#define J2KCUDA_IMAGE_H

#include <j2kcuda/probe.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct j2kcuda_image j2kcuda_image;

/*
 * Reads `length` bytes of the file, from `offset` on, into `target`. Returns how many it read, or minus an
 * errno value. Anything but `length` fails the request that needed them with J2KCUDA_ERROR_READ, and the next
 * request tries again.
 *
 * It is called during j2kcuda_image_open(), j2kcuda_image_read_box() and the submitting of a request, on the
 * caller's thread or a decoder's, and for several ranges at once. While it blocks, other threads can go on
 * decoding other images. It must not use its own image, or leave the thread in another CUDA context.
 */
typedef int64_t j2kcuda_read_function(void *user, uint64_t offset, uint8_t *target, size_t length);

#define J2KCUDA_DEFAULT_IMAGE_MEMORY_BYTES (UINT64_C(512) << 20)
#define J2KCUDA_DEFAULT_GAP_BYTES 8192

/* Zero is the default of every field but the file. */
typedef struct j2kcuda_image_options {
    size_t size; /* set by j2kcuda_image_options_init() */

    /* Set one of the two. The file must stay as it is until the image's last release. */
    const uint8_t *bytes; /* in host memory, and not copied */
    j2kcuda_read_function *read;
    uint64_t length; /* of the file */

    void *user;                /* passed to `read` and `close` */
    void (*close)(void *user); /* if set, called by the last release. Not called if opening fails. */

    /*
     * The bound on the image's own memory: its headers and its indexes. An index takes 16 bytes a code-block,
     * about 32 more for each further layer that the block is in, 100 a precinct, 16 a packet with PLT, up to
     * 300 a resolution of a component, and a few KiB a tile. Coded bytes are never kept.
     *
     * At the bound the indexes are dropped, and made again as they are needed. A tile whose index does not
     * fit by itself gets J2KCUDA_ERROR_LIMIT. They are also dropped after a request if the image then holds
     * more than 1 MiB plus 64 times the file's length.
     */
    uint64_t memory_bytes;

    /*
     * Wanted ranges of a tile that are up to this far apart, with no other tile's between them, are fetched
     * by one read. Raise it for fewer and larger reads where each is slow, as over a network. Tiles are read
     * separately, several at once. A decoder with a small `planning_bytes` makes shorter reads.
     */
    uint64_t gap_bytes;

    /*
     * Leave TLM and PLT segments unused, and find every tile-part and packet from the one before it.
     *
     * Otherwise they are checked against all that a request wants, but not against the rest. So a wrong PLT
     * that points at other well-formed packets can give wrong pixels with J2KCUDA_OK to a request for less
     * than the whole image. Set this for files that you do not trust.
     */
    bool ignore_length_markers;
} j2kcuda_image_options;

/* Sets every option to its default. There is no file yet. */
static inline void j2kcuda_image_options_init(j2kcuda_image_options *options)
{
    memset(options, 0, sizeof *options);
    options->size = sizeof *options;
}

/*
 * Reads the boxes and the main header, and returns an image with one reference.
 *
 * Returns what j2kcuda_probe() does, READ, or LIMIT if the headers are over `memory_bytes`; `*image` is then
 * NULL.
 */
J2KCUDA_API j2kcuda_status j2kcuda_image_open(const j2kcuda_image_options *options, j2kcuda_image **image,
                                              j2kcuda_error *error);

/* Adds a reference and returns `image`. Accepts NULL. */
J2KCUDA_API j2kcuda_image *j2kcuda_image_retain(j2kcuda_image *image);

/*
 * Gives up a reference. A batch needs its images only while it is being submitted, but bytes promised with
 * J2KCUDA_KEEPS_BYTES must last until it ends. Accepts NULL.
 */
J2KCUDA_API void j2kcuda_image_release(j2kcuda_image *image);

/*
 * Gives what j2kcuda_probe() does, without reading. `icc_profile` is valid as long as the image. Returns OK,
 * INVALID_ARGUMENT or HOST_NOMEM.
 */
J2KCUDA_API j2kcuda_status j2kcuda_image_probe(const j2kcuda_image *image, j2kcuda_info *info,
                                               j2kcuda_channel *components, size_t capacity,
                                               j2kcuda_error *error);

/* A comment of the main header. */
typedef struct j2kcuda_comment {
    const uint8_t *bytes; /* not terminated */
    size_t length;
    bool is_text; /* the file says that the bytes are ISO 8859-15 text */
    uint32_t reserved[3];
} j2kcuda_comment;

/* Gives the comments in the file's order, valid as long as the image, and sets `*count`. */
J2KCUDA_API const j2kcuda_comment *j2kcuda_image_comments(const j2kcuda_image *image, size_t *count);

/* A box that decoding has no use for: XML, a UUID box such as GeoJP2's, or GMLJP2's associations. */
typedef struct j2kcuda_box {
    char type[5];    /* its four bytes, such as "xml " or "uuid", and a zero */
    uint32_t depth;  /* the number of boxes around it. Those in an "asoc" or "uinf" box follow that box. */
    uint64_t offset; /* of its content in the file */
    uint64_t length; /* of its content */
    uint64_t reserved[2];
} j2kcuda_box;

/* Gives the whole boxes of that kind in the file's order, valid as long as the image, and sets `*count`. */
J2KCUDA_API const j2kcuda_box *j2kcuda_image_boxes(const j2kcuda_image *image, size_t *count);

/*
 * Copies the content of box number `index` into the `capacity` bytes at `target`. Returns OK,
 * INVALID_ARGUMENT, OUTPUT_TOO_SMALL or READ.
 */
J2KCUDA_API j2kcuda_status j2kcuda_image_read_box(j2kcuda_image *image, size_t index, uint8_t *target,
                                                  size_t capacity, j2kcuda_error *error);

/* Totals since the image was opened. */
typedef struct j2kcuda_image_stats {
    size_t size; /* set by j2kcuda_image_stats_init() */

    uint64_t memory_bytes, peak_memory_bytes, memory_bytes_limit;
    uint64_t reads, bytes_read; /* through the read function */
    uint64_t tiles_indexed;     /* a tile counts again each time that its index is made anew */
    uint64_t packets;           /* whose headers have been parsed */
} j2kcuda_image_stats;

/* Prepares `stats` for j2kcuda_image_inspect(). */
static inline void j2kcuda_image_stats_init(j2kcuda_image_stats *stats)
{
    memset(stats, 0, sizeof *stats);
    stats->size = sizeof *stats;
}

/* Fills `stats`. Returns OK or INVALID_ARGUMENT. */
J2KCUDA_API j2kcuda_status j2kcuda_image_inspect(const j2kcuda_image *image, j2kcuda_image_stats *stats,
                                                 j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
