/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The emulator against what the CUDA programming guide says of each primitive. */
#include "emulator/primitives.h"
#include "support/tap.h"

#include <string.h>

enum {
    MAX_RESULTS = 4096
};

struct arguments {
    uint32_t *results;
    uint32_t threads;
    uint32_t amount;
    uint32_t lanes;
};

static uint32_t results[MAX_RESULTS];

static const char *launch(const char *name, uint32_t blocks, uint32_t threads, uint32_t amount,
                          uint32_t lanes)
{
    const struct arguments arguments = {results, threads, amount, lanes};
    memset(results, 0, sizeof results);
    return emulator_launch(emulator_find(name), blocks, threads, &arguments);
}

static uint32_t *own_result(struct arguments args)
{
    return &args.results[block_index() * args.threads + thread_index()];
}

KERNEL(count_visits, struct arguments, 1024)
{
    ++*own_result(args);
}

static void every_thread_runs_once(void)
{
    static const uint32_t sizes[] = {1, 31, 32, 33, 100, 1024};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        CHECK(!launch("count_visits", 3, sizes[i], 0, 0));
        for (uint32_t at = 0; at < MAX_RESULTS; at++)
            CHECK_EQUAL(results[at], at < 3 * sizes[i]);
    }
}

KERNEL(shuffle_three_ways, struct arguments, 64)
{
    const uint32_t chosen = shuffle(thread_index(), args.amount, args.lanes);
    const uint32_t below = shuffle_up(thread_index(), args.amount, args.lanes);
    const uint32_t above = shuffle_down(thread_index(), args.amount, args.lanes);
    *own_result(args) = chosen << 16 | below << 8 | above;
}

static void shuffles_stay_inside_their_group(void)
{
    for (uint32_t lanes = 1; lanes <= 32; lanes *= 2) {
        for (uint32_t amount = 0; amount < 32; amount += 3) {
            CHECK(!launch("shuffle_three_ways", 2, 64, amount, lanes));
            for (uint32_t at = 0; at < 128; at++) {
                const uint32_t self = at % 64;
                const uint32_t first = self / lanes * lanes;
                CHECK_EQUAL(results[at] >> 16, first + amount % lanes);
                CHECK_EQUAL(results[at] >> 8 & 0xFF, self >= first + amount ? self - amount : self);
                CHECK_EQUAL(results[at] & 0xFF, self + amount < first + lanes ? self + amount : self);
            }
        }
    }
}

KERNEL(vote_thrice, struct arguments, 64)
{
    const uint32_t all = ballot(true);
    const uint32_t none = ballot(false);
    *own_result(args) = (ballot(thread_index() % 3 == 0) & all) | none;
}

static void a_ballot_has_a_bit_for_each_lane(void)
{
    CHECK(!launch("vote_thrice", 2, 64, 0, 0));
    for (uint32_t at = 0; at < 128; at++)
        CHECK_EQUAL(results[at], at % 64 < 32 ? 0x49249249U : 0x92492492U);
}

KERNEL(reverse_through_shared, struct arguments, 128)
{
    SHARED uint32_t values[128];
    if (thread_index() >= args.amount)
        return;
    values[thread_index()] = 1000 * block_index() + thread_index();
    sync_block();
    *own_result(args) = values[args.amount - 1 - thread_index()];
}

static void a_barrier_waits_for_the_threads_that_have_not_returned(void)
{
    static const uint32_t counts[] = {1, 64, 70, 100};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        CHECK(!launch("reverse_through_shared", 3, 100, counts[i], 0));
        for (uint32_t at = 0; at < 300; at++)
            CHECK_EQUAL(results[at], at % 100 < counts[i] ? at / 100 * 1000 + counts[i] - 1 - at % 100 : 0);
    }
}

KERNEL(collect_bits, struct arguments, 32)
{
    SHARED uint32_t bits;
    if (thread_index() == 0)
        bits = 0;
    if (args.amount)
        sync_warp();
    shared_or(&bits, 1U << thread_index());
    sync_warp();
    *own_result(args) = bits;
}

static void a_missing_warp_barrier_changes_the_result(void)
{
    CHECK(!launch("collect_bits", 2, 32, 1, 0));
    CHECK(results[0] == UINT32_MAX && results[32] == UINT32_MAX);
    CHECK(!launch("collect_bits", 2, 32, 0, 0));
    CHECK(results[0] != UINT32_MAX || results[32] != UINT32_MAX);
}

KERNEL(return_then_shuffle, struct arguments, 64)
{
    if (thread_index() < args.amount)
        return;
    *own_result(args) = shuffle(thread_index(), 0, 32);
}

KERNEL(diverge, struct arguments, 32)
{
    if (thread_index() != 7)
        (void)shuffle(0, 0, 32);
    else if (args.amount)
        sync_block();
    else
        (void)ballot(true);
}

static void lanes_that_disagree_fail_the_launch(void)
{
    CHECK_CONTAINS(launch("return_then_shuffle", 1, 64, 33, 0), "warp 1: a warp operation waits");
    CHECK_CONTAINS(launch("return_then_shuffle", 1, 40, 0, 0), "does not exist");
    CHECK_CONTAINS(launch("diverge", 2, 32, 0, 0), "different operations");
    CHECK_CONTAINS(launch("diverge", 2, 32, 1, 0), "different operations");
    CHECK_CONTAINS(launch("diverge", 1, 64, 1, 0), "bounds");
}

static void a_whole_warp_may_return_early(void)
{
    CHECK(!launch("return_then_shuffle", 2, 64, 32, 0));
    CHECK(results[31] == 0 && results[63] == 32 && results[127] == 32);
}

static void an_unknown_kernel_is_not_found(void)
{
    CHECK(!emulator_find("count"));
}

int main(void)
{
    RUN(every_thread_runs_once);
    RUN(shuffles_stay_inside_their_group);
    RUN(a_ballot_has_a_bit_for_each_lane);
    RUN(a_barrier_waits_for_the_threads_that_have_not_returned);
    RUN(a_missing_warp_barrier_changes_the_result);
    RUN(lanes_that_disagree_fail_the_launch);
    RUN(a_whole_warp_may_return_early);
    RUN(an_unknown_kernel_is_not_found);
    return tap_finish();
}
