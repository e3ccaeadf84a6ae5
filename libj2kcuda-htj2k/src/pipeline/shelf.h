/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A backend's memory for what outlasts pieces. It grows in slabs, up to a limit, and hands out berths in
 * them.
 *
 *     free --take--> taken --retire--> retired --reclaim, once no piece can read it--> free
 *
 * Berths may outlive the pipeline, so each holder has a reference to the shelf. Any threads may use it.
 */
#ifndef J2KCUDA_PIPELINE_SHELF_H
#define J2KCUDA_PIPELINE_SHELF_H

#include "pipeline/pipeline.h"

#define BERTH_ALIGNMENT 16U

struct shelf;
struct berth;

struct shelf_sizes {
    uint64_t taken, allocated, limit;
};

/* The first reference is the pipeline's owner's. NULL if there is no memory. */
struct shelf *j2kcuda_shelf_create(struct pipeline *pipeline, uint64_t limit);

/* Before the pipeline goes, and with no piece left: frees the slabs, and gives up the first reference. */
void j2kcuda_shelf_close(struct shelf *shelf);
bool j2kcuda_shelf_is_closed(const struct shelf *shelf);

struct shelf *j2kcuda_shelf_retain(struct shelf *shelf);
void j2kcuda_shelf_release(struct shelf *shelf);

struct shelf_sizes j2kcuda_shelf_sizes(const struct shelf *shelf);

/* Fails with LIMIT if `bytes` more cannot fit, however they were split up. */
j2kcuda_status j2kcuda_shelf_check_room(const struct shelf *shelf, uint64_t bytes, j2kcuda_error *error);

/* Returns OK, LIMIT or a failure of the backend. */
j2kcuda_status j2kcuda_shelf_take(struct shelf *shelf, uint64_t bytes, struct berth **berth,
                                  j2kcuda_error *error);

uint64_t j2kcuda_berth_address(const struct berth *berth);

/* After a failure that leaves work in flight, no berth is taken again. `error` may not be NULL. */
j2kcuda_status j2kcuda_shelf_store(struct shelf *shelf, const struct berth *berth, uint64_t offset,
                                   const uint8_t *bytes, size_t length, j2kcuda_error *error);

/* No piece that reads the berth may start after this. It takes no lock, so a forked child may call it. */
void j2kcuda_shelf_retire(struct shelf *shelf, struct berth *berth);

/* If any berths are retired: waits for the pieces under way, and frees those berths and any empty slab. */
void j2kcuda_shelf_reclaim(struct shelf *shelf);

#endif
