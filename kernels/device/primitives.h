/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The few device operations that the kernels use, mapped to nvcc, to clang without the CUDA SDK, and to the
 * test emulator. Kernel source is the overlap of C11 and CUDA C++, and uses nothing else of CUDA.
 *
 *   KERNEL(name, type, threads)  begins a kernel whose one argument is `const type args`, launched on a
 *                                one-dimensional grid with at most `threads` threads to a thread block
 *   LEAN_KERNEL(..., resident)   the same, with registers for `resident` thread blocks on a multiprocessor
 *   SHARED                       a variable of which the thread block has one copy
 *
 * and thread_index(), block_index(), sync_block(), sync_warp(), and shared_or(), an atomic OR in shared
 * memory.
 *
 * All 32 lanes take part in shuffle(), shuffle_up(), shuffle_down() and ballot(). `lanes` cuts the warp into
 * equal groups, and a lane whose source lies outside its group gets its own value.
 */
#ifndef J2KCUDA_KERNELS_DEVICE_PRIMITIVES_H
#define J2KCUDA_KERNELS_DEVICE_PRIMITIVES_H

#include "jobs/portable.h"

#define WARP_LANES 32U
#define WARP_LANES_LOG2 5U
#define WHOLE_WARP 0xFFFFFFFFU

#if !defined(ON_DEVICE)
#include "emulator/primitives.h"
#else

#define KERNEL(name, type, threads)                                                                          \
    extern "C" __attribute__((global)) __attribute__((launch_bounds(threads))) void name(const type args)

/* Some GPUs hold only 16 thread blocks on a multiprocessor, and nvcc warns of a wish for more. */
#if defined(__NVCC__) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 890 && __CUDA_ARCH__ != 800
#define POSSIBLE_RESIDENTS(resident) ((resident) < 16 ? (resident) : 16)
#else
#define POSSIBLE_RESIDENTS(resident) (resident)
#endif
#define LEAN_KERNEL(name, type, threads, resident)                                                           \
    extern "C" __attribute__((global))                                                                       \
    __attribute__((launch_bounds(threads, POSSIBLE_RESIDENTS(resident)))) void                               \
    name(const type args)
#define SHARED __attribute__((shared))

/* PTX packs the group size and the last lane that may be read into one operand. */
#define LANE_GROUPS(lanes, last) ((int)((WARP_LANES - (lanes)) << 8 | (last)))

#if defined(__NVCC__)
#define thread_index() ((uint32_t)threadIdx.x)
#define block_index() ((uint32_t)blockIdx.x)
#define sync_warp() __syncwarp()
#define shuffle(value, source, lanes) __shfl_sync(WHOLE_WARP, (uint32_t)(value), (int)(source), (int)(lanes))
#define shuffle_up(value, by, lanes) __shfl_up_sync(WHOLE_WARP, (uint32_t)(value), by, (int)(lanes))
#define shuffle_down(value, by, lanes) __shfl_down_sync(WHOLE_WARP, (uint32_t)(value), by, (int)(lanes))
#define ballot(predicate) __ballot_sync(WHOLE_WARP, predicate)
#define shared_or(word, bits) ((void)atomicOr(word, bits))
#else
#define thread_index() ((uint32_t)__nvvm_read_ptx_sreg_tid_x())
#define block_index() ((uint32_t)__nvvm_read_ptx_sreg_ctaid_x())
#define sync_warp() __nvvm_bar_warp_sync(WHOLE_WARP)
#define shuffle(value, source, lanes)                                                                        \
    ((uint32_t)__nvvm_shfl_sync_idx_i32(WHOLE_WARP, (int)(value), (int)(source), LANE_GROUPS(lanes, 31U)))
#define shuffle_up(value, by, lanes)                                                                         \
    ((uint32_t)__nvvm_shfl_sync_up_i32(WHOLE_WARP, (int)(value), (int)(by), LANE_GROUPS(lanes, 0U)))
#define shuffle_down(value, by, lanes)                                                                       \
    ((uint32_t)__nvvm_shfl_sync_down_i32(WHOLE_WARP, (int)(value), (int)(by), LANE_GROUPS(lanes, 31U)))
#define ballot(predicate) ((uint32_t)__nvvm_vote_ballot_sync(WHOLE_WARP, predicate))
#define shared_or(word, bits) ((void)__nvvm_atom_or_gen_i((int *)(word), (int)(bits)))
#endif
#define sync_block() __syncthreads()

#endif

/*
 * Keeps the compiler from rearranging the arithmetic around a value, where it would make more instructions.
 */
INLINE uint32_t opaque(uint32_t value)
{
#if defined(ON_DEVICE)
    asm("" : "+r"(value));
#endif
    return value;
}

/* The position of the highest set bit, or all ones if there is none. */
INLINE uint32_t highest_or_none(uint32_t value)
{
#if defined(ON_DEVICE)
    return highest_one(value);
#else
    return value ? highest_one(value) : ~0U;
#endif
}

/* The leading zeros of a value that is not 0, in one instruction. */
INLINE uint32_t normalising_shift(uint32_t value)
{
#if defined(ON_DEVICE)
    uint32_t shift;
    asm("bfind.shiftamt.u32 %0, %1;" : "=r"(shift) : "r"(value));
    return shift;
#else
    return leading_zeros(value);
#endif
}

INLINE uint32_t reverse_bits(uint32_t value)
{
    uint32_t reversed = 0;
#if defined(ON_DEVICE)
    asm("brev.b32 %0, %1;" : "=r"(reversed) : "r"(value));
#else
    for (uint32_t bit = 0; bit < 32; bit++)
        reversed = reversed << 1 | (value >> bit & 1U);
#endif
    return reversed;
}

/*
 * The shuffle shows the compiler that all lanes agree on it. What depends on it alone then takes no lane's
 * registers.
 */
INLINE uint32_t warp_index(void)
{
    return shuffle(thread_index() / WARP_LANES, 0, WARP_LANES);
}

/* In a loop, the compiler would widen a factor beforehand, and then multiply all 64 bits. */
INLINE uint64_t add_product(uint64_t sum, uint32_t a, uint32_t b)
{
#if defined(ON_DEVICE)
    asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
    return sum;
#else
    return sum + (uint64_t)a * b;
#endif
}

/* One access, which the compiler would split to save itself some moves. */
INLINE void store_words4(uint64_t address, struct words4 words)
{
#if defined(ON_DEVICE)
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(address), "r"(words.word[0]), "r"(words.word[1]), "r"(words.word[2]),
                   "r"(words.word[3]));
#else
    *AT(struct words4, address) = words;
#endif
}

INLINE void store_words2(uint64_t address, uint32_t first, uint32_t second)
{
#if defined(ON_DEVICE)
    asm volatile("st.global.v2.b32 [%0], {%1, %2};" : : "l"(address), "r"(first), "r"(second));
#else
    const struct words2 words = {{first, second}};
    *AT(struct words2, address) = words;
#endif
}

/* Sets bits in a word of global memory, without waiting for it. */
INLINE void global_or(uint64_t address, uint64_t bits)
{
#if defined(ON_DEVICE)
    asm volatile("red.global.or.b64 [%0], %1;" : : "l"(address), "l"(bits));
#else
    *AT(uint64_t, address) |= bits;
#endif
}

/* Adds to a word of global memory, and returns what it held. */
INLINE uint32_t global_add(uint64_t address, uint32_t addend)
{
    uint32_t before;
#if defined(ON_DEVICE)
    asm volatile("atom.global.add.u32 %0, [%1], %2;" : "=r"(before) : "l"(address), "r"(addend));
#else
    before = *AT(uint32_t, address);
    *AT(uint32_t, address) = before + addend;
#endif
    return before;
}

/* Adds to `value` that of the lane `by` places lower, if the group has one. */
INLINE uint32_t add_lower_lane(uint32_t value, uint32_t by, uint32_t lanes)
{
#if defined(ON_DEVICE)
    asm volatile("{ .reg .b32 lower; .reg .pred inside;"
                 "  shfl.sync.up.b32 lower|inside, %0, %1, %2, 0xFFFFFFFF;"
                 "  @inside add.u32 %0, %0, lower; }"
                 : "+r"(value)
                 : "r"(by), "r"(LANE_GROUPS(lanes, 0U)));
    return value;
#else
    const uint32_t lower = shuffle_up(value, by, lanes);
    return thread_index() % lanes >= by ? value + lower : value;
#endif
}

#endif
