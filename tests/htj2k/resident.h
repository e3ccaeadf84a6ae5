/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the tests of resident images share. */
#ifndef J2KCUDA_TESTS_RESIDENT_H
#define J2KCUDA_TESTS_RESIDENT_H

#include "htj2k/opened.h"

#define TINY "ht-tiny.j2c"
#define TILED "ht-tiles.j2c"

/* Reads the fixtures that any_name() chooses from, so that threads can then share them. */
void read_assorted_fixtures(void);
const char *any_name(uint64_t *random);
struct bytes file_of(const char *name);
j2kcuda_image *open_fixture(const char *name);
j2kcuda_image *open_resident(j2kcuda_decoder *decoder, j2kcuda_image_options options);
j2kcuda_image *load_fixture(j2kcuda_decoder *decoder, const char *name);
j2kcuda_request whole_request(j2kcuda_image *image);
void expect_whole(j2kcuda_decoder *decoder, j2kcuda_image *image, const char *name);

/* Returns whether that took no parsing. Only the first time tells, since the image then has an index. */
bool decodes_as_resident(j2kcuda_decoder *decoder, j2kcuda_image *image, const char *name);

void expect_all_given_back(j2kcuda_decoder *decoder);
uint64_t resident_size(struct bytes file);
j2kcuda_decoder *bounded_decoder(uint64_t resident_bytes);

#endif
