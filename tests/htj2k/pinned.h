/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The host program's page-locked memory. On the CPU backend it is ordinary memory. */
#ifndef J2KCUDA_TESTS_PINNED_H
#define J2KCUDA_TESTS_PINNED_H

#include "fixtures/bytes.h"
#include "htj2k/backend.h"

/* An allocation of just that size. An empty one has no data. */
struct bytes pinned_filled(size_t size, uint8_t value);
struct bytes pinned_copy(const uint8_t *data, size_t size);
void pinned_free(struct bytes *block);

/* The same request, of other bytes which it promises to keep. */
j2kcuda_request of_kept_bytes(j2kcuda_request request, struct bytes file);

#endif
