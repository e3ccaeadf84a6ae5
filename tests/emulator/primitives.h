/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The device operations of kernels/device/primitives.h, for kernels compiled as host C. */
#ifndef J2KCUDA_TESTS_EMULATOR_PRIMITIVES_H
#define J2KCUDA_TESTS_EMULATOR_PRIMITIVES_H

#include "emulator/emulator.h"

#include <stdbool.h>

/* The indirection lets `name` be a macro. */
#define KERNEL(name, type, threads) EMULATOR_KERNEL(name, type, threads)
#define LEAN_KERNEL(name, type, threads, resident) EMULATOR_KERNEL(name, type, threads)
#define EMULATOR_KERNEL(name, type, threads)                                                                 \
    static void name(type args);                                                                             \
    static void name##_thread(const void *argument)                                                          \
    {                                                                                                        \
        name(*(const type *)argument);                                                                       \
    }                                                                                                        \
    __attribute__((constructor)) static void name##_register(void)                                           \
    {                                                                                                        \
        static struct emulator_kernel kernel = {#name, name##_thread, sizeof(type), threads, NULL};          \
        emulator_register(&kernel);                                                                          \
    }                                                                                                        \
    static void name(const type args)

/* One block runs at a time. As on a GPU, it finds whatever the last one left. */
#define SHARED static

/* The points at which a thread lets the others run. A bit each, so that a warp's can be collected. */
enum emulator_stop {
    EMULATOR_SHUFFLE = 1,
    EMULATOR_SHUFFLE_UP = 2,
    EMULATOR_SHUFFLE_DOWN = 4,
    EMULATOR_BALLOT = 8,
    EMULATOR_SYNC_WARP = 16,
    EMULATOR_SYNC_BLOCK = 32,
    EMULATOR_RETURN = 64
};

/* What the lanes of a warp brought to one stop. */
struct emulator_exchange {
    uint32_t values[EMULATOR_LANES];
    uint32_t any; /* the OR of the values */
};

#pragma GCC visibility push(hidden)
extern uint32_t emulator_thread_index;
extern uint32_t emulator_block_index;

/* Returns once every thread concerned has arrived. The result lasts until the caller's next stop. */
const struct emulator_exchange *emulator_meet(enum emulator_stop stop, uint32_t value);
#pragma GCC visibility pop

static inline uint32_t thread_index(void)
{
    return emulator_thread_index;
}

static inline uint32_t block_index(void)
{
    return emulator_block_index;
}

static inline void sync_block(void)
{
    (void)emulator_meet(EMULATOR_SYNC_BLOCK, 0);
}

static inline void sync_warp(void)
{
    (void)emulator_meet(EMULATOR_SYNC_WARP, 0);
}

static inline uint32_t emulator_shuffle(uint32_t value, uint32_t source, uint32_t lanes)
{
    const uint32_t group = thread_index() % EMULATOR_LANES & ~(lanes - 1);
    return emulator_meet(EMULATOR_SHUFFLE, value)->values[group | (source & (lanes - 1))];
}

/* Like the hardware, these two read only the low five bits of the distance. */
static inline uint32_t emulator_shuffle_up(uint32_t value, uint32_t by, uint32_t lanes)
{
    const uint32_t lane = thread_index() % EMULATOR_LANES;
    const uint32_t distance = by % EMULATOR_LANES;
    const uint32_t source = (lane & (lanes - 1)) >= distance ? lane - distance : lane;
    return emulator_meet(EMULATOR_SHUFFLE_UP, value)->values[source];
}

static inline uint32_t emulator_shuffle_down(uint32_t value, uint32_t by, uint32_t lanes)
{
    const uint32_t lane = thread_index() % EMULATOR_LANES;
    const uint32_t distance = by % EMULATOR_LANES;
    const uint32_t source = (lane & (lanes - 1)) + distance < lanes ? lane + distance : lane;
    return emulator_meet(EMULATOR_SHUFFLE_DOWN, value)->values[source];
}

#define shuffle(value, source, lanes)                                                                        \
    emulator_shuffle((uint32_t)(value), (uint32_t)(source), (uint32_t)(lanes))
#define shuffle_up(value, by, lanes) emulator_shuffle_up((uint32_t)(value), (uint32_t)(by), (uint32_t)(lanes))
#define shuffle_down(value, by, lanes)                                                                       \
    emulator_shuffle_down((uint32_t)(value), (uint32_t)(by), (uint32_t)(lanes))

static inline uint32_t ballot(bool predicate)
{
    return emulator_meet(EMULATOR_BALLOT, (uint32_t)predicate << thread_index() % EMULATOR_LANES)->any;
}

static inline void shared_or(uint32_t *word, uint32_t bits)
{
    *word |= bits;
}

#endif
