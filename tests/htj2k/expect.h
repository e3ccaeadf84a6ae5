/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Checks on a decoded job. Each reports its first difference, and returns whether there was none. */
#ifndef J2KCUDA_TESTS_EXPECT_H
#define J2KCUDA_TESTS_EXPECT_H

#include "fixtures/catalogue.h"
#include "htj2k/job.h"

typedef double expected_sample(const void *data, uint32_t channel, uint32_t x, uint32_t y);

bool expect_status(const struct job *job, j2kcuda_status status);

/* Takes the job's word for its channels and their sizes. */
bool expect_samples(const struct job *job, expected_sample *expected, const void *data, double tolerance);

/* The whole picture, exactly. */
bool expect_picture(const struct job *job, const struct picture *picture);

/* What codecs_decode() gave at the job's reduction. */
bool expect_decoded(const struct job *job, const struct picture *picture, struct bytes samples,
                    uint32_t tolerance);

/* The fixture's reference for the job's reduction and layers if it has one, else its picture. */
bool expect_fixture(const struct job *job, const char *name);

/* The region that `part` asked for, cut from `whole`. */
bool expect_crop(const struct job *part, const struct job *whole, const struct picture *picture);

bool expect_same_bytes(const struct job *job, const struct job *other);

/* The status of `other`, and its bytes if it has any. */
bool expect_same_outcome(const struct job *job, const struct job *other);

/* Decodes, and expects that status with `words` in its message. */
void expect_refusal(j2kcuda_request request, j2kcuda_status status, const char *words);

/* The formula as an expected_sample, whose data is the picture. */
double picture_value(const void *picture, uint32_t channel, uint32_t x, uint32_t y);

#endif
