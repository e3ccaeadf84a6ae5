/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the code-block tests share: blocks with known coefficients, and the handles to decode them. */
#ifndef J2KCUDA_TESTS_CLEANUP_SCENE_H
#define J2KCUDA_TESTS_CLEANUP_SCENE_H

#include "runtime/rig.h"

#include <j2kcuda/cleanup.h>

#define UNTOUCHED 0x5A5A5A5A
#define MAX_SCENE_JOBS 512U

/* Jobs, their bytes, and the target as it should end up, with UNTOUCHED where no job writes. */
struct scene {
    j2kcuda_cleanup_job jobs[MAX_SCENE_JOBS];
    j2kcuda_cleanup_target target;
    uint8_t *bytes;
    size_t byte_count;
    int32_t *expected;
    j2kcuda_cleanup_request batch;
};

/* Each case has these, beside the rig's context and stream. */
extern j2kcuda_cleanup_tables *tables;
extern j2kcuda_pool *pool;

void run_cleanup_case(const struct test_driver *on, const char *name, void (*body)(void));
#define CLEANUP_CASE(body) run_cleanup_case(on, #body, body)

uint32_t next_random(uint32_t *state);

/* A lossless job of 8 bit planes, with no bytes yet. */
j2kcuda_cleanup_job plain_job(uint16_t width, uint16_t height, uint32_t stride, uint64_t output_offset);

struct scene *new_scene(size_t words);
void free_scene(struct scene *scene);

/* Adds a job whose lengths are set. `expected` has rows of its width, or is NULL to expect nothing yet. */
void add_coded(struct scene *scene, j2kcuda_cleanup_job job, const uint8_t *bytes, const int32_t *expected);
/* Adds a job that codes a random picture. */
void add_picture(struct scene *scene, j2kcuda_cleanup_job job, uint32_t seed);
/* Gives a job's cleanup segment an impossible last byte. */
void spoil(struct scene *scene, size_t job);

/* Uploads the bytes to a buffer of exactly their size, and gives the target a buffer full of UNTOUCHED. */
void upload(struct scene *scene);
/* `count` plain 4x4 blocks that fill a target in one row. `spoiled` has a bit for each job to spoil. */
struct scene *new_row(uint32_t count, uint32_t spoiled);
struct scene *uploaded_row(uint32_t count, uint32_t spoiled);

j2kcuda_cleanup *submit(struct scene *scene);
j2kcuda_status finish(j2kcuda_cleanup *cleanup);

/* The caller passes the words to test_free(). */
int32_t *download(const struct scene *scene);
void check_words(const struct scene *scene, const int32_t *actual);
void check_target(const struct scene *scene);
/* Uploads, decodes, checks and frees. */
void decode_and_free(struct scene *scene);

/* Checks that the pool has everything back. */
void check_pool_is_idle(void);

#endif
