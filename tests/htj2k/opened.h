/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Opened images of files in memory, with a read function that counts its calls and fails when told to. */
#ifndef J2KCUDA_TESTS_OPENED_H
#define J2KCUDA_TESTS_OPENED_H

#include "htj2k/expect.h"

#include <stdatomic.h>

enum read_fault {
    READ_FAILS,
    READ_IS_SHORT,
    READ_CLAIMS_TOO_MUCH,
    READ_FAULT_KINDS
};

struct served_file {
    struct bytes bytes;
    uint64_t faulty_read;  /* counted from 1; 0 for none */
    uint64_t fault_period; /* if not 0, every read whose number is a multiple of it is faulty too */
    enum read_fault fault;
    _Atomic uint64_t reads, bytes_read;
    _Atomic uint32_t closes;
};

/* With gaps this small, even a fixture's tiles are large enough for their PLT segments to be used. */
enum {
    TINY_GAP = 1
};

j2kcuda_image_options memory_options(struct bytes file, uint64_t gap_bytes);
j2kcuda_image_options served_options(struct served_file *file, uint64_t gap_bytes);

/* Null, with a failed check, if the image is refused. */
j2kcuda_image *open_image(j2kcuda_image_options options);
j2kcuda_image_stats image_stats(const j2kcuda_image *image);

/* `error` may be null. */
j2kcuda_status make_resident(j2kcuda_decoder *decoder, j2kcuda_image *image, j2kcuda_error *error);

/* The same request, of an opened image in place of its bytes. */
j2kcuda_request of_image(j2kcuda_request request, j2kcuda_image *image);
j2kcuda_request region_request(j2kcuda_image *image, j2kcuda_region region);

/* Repeats a job's request on `image`, and expects the job's status and bytes. */
bool expect_image_gives(j2kcuda_image *image, const struct job *job);

/*
 * Expects `status`, with `words` in its message, of a damaged file; and PARTIAL with the same message once
 * the request accepts that. Opened and resident images must give the same. Returns the job with the picture.
 */
struct job *expect_damage(j2kcuda_request request, j2kcuda_status status, const char *words);

/* Expects a region of a lossless picture with no subsampling. */
bool expect_picture_region(const struct job *job, const struct picture *picture);

enum {
    PLAIN_JOBS = 8
};

struct job *decode_on_cpu(j2kcuda_request request);

/*
 * Decodes all and then parts of a file that holds the fixture's picture, on the CPU. The first are checked
 * against their references, and the other tests vouch for the rest.
 */
void make_plain_jobs(struct bytes file, const char *name, struct job *jobs[PLAIN_JOBS], uint64_t *random);

/* Opens a file that holds the fixture's picture in several ways, and asks for parts and all of it in turn. */
void expect_opened_fixture(struct bytes file, const char *name);

#endif
