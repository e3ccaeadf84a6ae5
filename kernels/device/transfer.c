/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Moves bytes over the link. A warp on each multiprocessor keeps it busy, and leaves the rest of the GPU
 * to other pieces. They take the units in turn, a word to a lane, and load all of a unit before storing any.
 */
#include "device/block_threads.h"
#include "jobs/transfer_job.h"

#define WORD_BYTES 4U
#define UNIT_LINES (TRANSFER_UNIT_BYTES / TRANSFER_LINE_BYTES)

/* Only the device's side of a transfer can be misaligned. */
INLINE uint32_t load_any_word(uint64_t address, bool is_aligned)
{
    const uint8_t *bytes = AT(const uint8_t, address);
    return is_aligned ? load_word(bytes) : pack_bytes(bytes[0], bytes[1], bytes[2], bytes[3]);
}

INLINE void store_any_word(uint64_t address, uint32_t word)
{
    if (address % WORD_BYTES == 0) {
        *AT(uint32_t, address) = word;
        return;
    }
    UNROLL
    for (uint32_t i = 0; i < WORD_BYTES; i++)
        AT(uint8_t, address)[i] = (uint8_t)byte_of(word, i);
}

INLINE struct transfer_job transfer_of_unit(const struct transfer_launch *launch, uint32_t unit)
{
    const struct transfer_job *job = AT(const struct transfer_job, launch->jobs);
    for (uint32_t count = launch->job_count; count > 1; count -= count / 2U)
        if (job[count / 2U].first_unit <= unit)
            job += count / 2U;
    return *job;
}

/* An offset before the transfer's start has wrapped, and so is past its end too. */
INLINE bool has_word_at(const struct transfer_job *job, uint64_t offset)
{
    return offset < job->bytes && job->bytes - offset >= WORD_BYTES;
}

/* `is_aligned` is a constant: a choice between two loads would make each wait for the one before it. */
INLINE void move_words(const struct transfer_job *job, uint32_t unit, bool is_aligned)
{
    const uint64_t first = (uint64_t)unit * TRANSFER_UNIT_BYTES + lane_index() * WORD_BYTES - job->lead;
    uint32_t words[UNIT_LINES];
    UNROLL
    for (uint32_t line = 0; line < UNIT_LINES; line++) {
        const uint64_t offset = first + line * TRANSFER_LINE_BYTES;
        words[line] = has_word_at(job, offset) ? load_any_word(job->from + offset, is_aligned) : 0U;
    }
    UNROLL
    for (uint32_t line = 0; line < UNIT_LINES; line++) {
        const uint64_t offset = first + line * TRANSFER_LINE_BYTES;
        if (has_word_at(job, offset))
            store_any_word(job->to + offset, words[line]);
    }
}

/* The up to three bytes at each end that are in no whole word: a lane to a byte. */
INLINE void move_ends(const struct transfer_job *job)
{
    const uint32_t lane = lane_index();
    const uint64_t offset = lane < WORD_BYTES ? lane : job->bytes + lane - 2U * WORD_BYTES;
    const bool is_own = lane < WORD_BYTES || (lane < 2U * WORD_BYTES && offset >= WORD_BYTES);
    if (is_own && offset < job->bytes && !has_word_at(job, offset - (offset + job->lead) % WORD_BYTES))
        *AT(uint8_t, job->to + offset) = *AT(const uint8_t, job->from + offset);
}

KERNEL(j2kcuda_transfer, struct transfer_launch, TRANSFER_KERNEL_THREADS)
{
    for (uint32_t unit = block_index(); unit < args.unit_count; unit += args.warps) {
        const struct transfer_job job = transfer_of_unit(&args, unit);
        if ((job.from - job.lead) % WORD_BYTES == 0)
            move_words(&job, unit - job.first_unit, true);
        else
            move_words(&job, unit - job.first_unit, false);
        if (unit == job.first_unit)
            move_ends(&job);
    }
}
