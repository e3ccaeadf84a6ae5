/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A request that has been checked against its image and the decoder's limits. */
#ifndef J2KCUDA_DECODE_DECODING_H
#define J2KCUDA_DECODE_DECODING_H

#include "codestream/limits.h"
#include "decode/output.h"
#include "image/image.h"

#include <j2kcuda/decoder.h>

/* What the slices of a request have done with one of its tiles. */
struct tile_progress {
    atomic_bool is_seen;
    atomic_bool is_checked; /* every packet that the request wants of it has been read */
    atomic_bool shuns_length_markers;
};

struct decoding {
    j2kcuda_request request;
    struct image *image;
    struct output output;
    uint64_t samples;                               /* that are decoded */
    bool is_copied_to_host;                         /* a GPU decodes it for a host destination */
    bool has_pinned_source, has_pinned_destination; /* which the GPU is to reach by itself */
    const struct residence *residence;              /* of its image in this decoder, or NULL */
    struct limits limits;
    struct rect tiles;              /* the indices of those that it needs */
    struct tile_progress *progress; /* for each of them */
    struct reader *walk_reader;     /* NULL, or what the walk through the tile-parts read for it */
    struct image borrowed;          /* the image, if the request came with plain bytes */
};

/* Gives the request's opened image, or else reads the headers of its bytes into `borrowed` and `arena`. */
j2kcuda_status j2kcuda_request_image(const j2kcuda_request *request, struct arena *arena,
                                     struct image *borrowed, struct image **image, j2kcuda_error *error);

/* The limits on components and tiles. */
j2kcuda_status j2kcuda_check_structure(const struct codestream *stream,
                                       const j2kcuda_decoder_options *options, j2kcuda_error *error);

/* Starts a decoding that has only its request. `options` have their defaults filled in. */
j2kcuda_status j2kcuda_decoding_open(struct decoding *decoding, const j2kcuda_decoder_options *options,
                                     bool on_device, struct arena *arena, j2kcuda_error *error);

/*
 * Without TLM, finding short tile-parts reads all of them. If the request wants much of a file that is under
 * `room` bytes, this finds them now and holds the bytes for its plans, until j2kcuda_decoding_close().
 */
j2kcuda_status j2kcuda_decoding_walk(struct decoding *decoding, uint64_t room, struct arena *arena,
                                     j2kcuda_error *error);

/* Frees what a request of an opened image has needed only for its slices. It may be called again. */
void j2kcuda_decoding_close(struct decoding *decoding);

/* The samples of a component that `area` of the picture is made from. May be empty. */
struct rect j2kcuda_component_samples(const struct decoding *decoding, struct rect area, uint32_t component);

/* The indices of the tiles that hold those, for all components. */
struct rect j2kcuda_tiles_under(const struct decoding *decoding, struct rect area);

#endif
