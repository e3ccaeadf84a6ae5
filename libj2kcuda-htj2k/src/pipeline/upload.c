/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Stages a piece on all threads and sends it, in rounds, so that the link works while the next is staged.
 *
 * A byte that is staged in a lane's memory crosses the memory bus three times, and that bus is often slower
 * than the link. So where the processor has a large cache, long payloads go through a small ring of slots
 * that stays in it, and cross once.
 */
#include "decoder_state.h"

#define SHARE_BYTES ((uint64_t)64 << 10)
#define RECORD_WEIGHT 3U /* a byte of records takes as long to stage as this many of payload */
#define SHARE_ALIGNMENT 64U

/* Without the ring, rounds only pay when nothing else keeps the link busy. */
#define LONE_ROUND_BYTES ((uint64_t)2 << 20)
#define MOST_LONE_ROUNDS 4U

/*
 * The GPU reads from a core's own cache at less than half the link's rate, and slows the core. A slot is
 * therefore sent only when this many later rounds have pushed it out to the shared cache. Nothing follows a
 * piece's last rounds, so those go through the lane's memory.
 */
#define LAG_ROUNDS 2U
#define TAIL_ROUNDS 2U
#define FEWEST_RING_ROUNDS 3U

_Static_assert(TAIL_ROUNDS >= LAG_ROUNDS, "every slot is sent by the end of its piece");
_Static_assert(RING_SLOTS >= LAG_ROUNDS + 2U, "a slot is sent before its turn comes again");

struct round {
    const struct piece *piece;
    struct transfer transfer; /* only of payload */
    uint8_t *target;
    uint64_t shares;
    bool has_records;
};

struct schedule {
    j2kcuda_decoder *decoder;
    const struct piece *piece;
    uint32_t lane;
    uint64_t round_bytes;
    uint64_t rounds, ring_rounds; /* the ring's come first */
    uint64_t sent_rounds;
    uint64_t wait_ns; /* for slots, and so for the link */
    struct round running[2];
};

static j2kcuda_status schedule_rounds(struct schedule *schedule, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = schedule->decoder;
    const uint64_t bytes = schedule->piece->size.payload_bytes;
    const uint64_t slot_bytes = ring_slot_bytes(decoder);
    const bool suits_ring =
        slot_bytes > 0 && divide_up64(bytes, slot_bytes) >= FEWEST_RING_ROUNDS + TAIL_ROUNDS;
    if (suits_ring)
        TRY(j2kcuda_claim_ring(decoder, error));
    if (suits_ring && decoder->ring) {
        schedule->rounds = divide_up64(bytes, slot_bytes);
        schedule->ring_rounds = schedule->rounds - TAIL_ROUNDS;
        schedule->round_bytes = slot_bytes;
    } else {
        const bool is_lone = decoder->engine->calls->send && j2kcuda_lanes_are_idle(decoder);
        schedule->rounds = is_lone ? min_u64(bytes / LONE_ROUND_BYTES + 1U, MOST_LONE_ROUNDS) : 1U;
        schedule->round_bytes = size_align(divide_up64(bytes, schedule->rounds), SHARE_ALIGNMENT);
    }
    return J2KCUDA_OK;
}

static struct transfer round_transfer(const struct schedule *schedule, uint64_t number)
{
    const uint64_t offset = number * schedule->round_bytes;
    return (struct transfer){.offset = offset,
                             .bytes =
                                 min_u64(schedule->round_bytes, schedule->piece->size.payload_bytes - offset),
                             .slot = number < schedule->ring_rounds
                                         ? (uint32_t)((schedule->decoder->next_slot + number) % RING_SLOTS)
                                         : NO_SLOT};
}

static uint64_t share_start(const struct round *round, uint64_t share)
{
    const uint64_t bytes = round->transfer.bytes;
    return min_u64(size_align(bytes * share / round->shares, SHARE_ALIGNMENT), bytes);
}

static void stage_task(void *shared, size_t share, uint32_t worker)
{
    const struct round *round = shared;
    const uint64_t first = share_start(round, share);
    const uint64_t end = share_start(round, share + 1U);
    (void)worker;
    if (round->has_records)
        j2kcuda_stage_records(round->piece, share, round->shares);
    j2kcuda_stage_payload(round->piece, round->transfer.offset + first, round->transfer.offset + end,
                          round->target + first, round->transfer.slot != NO_SLOT);
}

static enum loop_name loop_of(uint64_t round_number)
{
    return round_number % 2U ? LOOP_ODD : LOOP_EVEN;
}

/* The records are staged first and sent last, by when they too have left the cores' caches. */
static j2kcuda_status start_round(struct schedule *schedule, uint64_t number, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder = schedule->decoder;
    const struct piece *piece = schedule->piece;
    const struct transfer transfer = round_transfer(schedule, number);
    const uint64_t record_bytes = number == 0 ? piece_record_bytes(piece) : 0U;
    struct round *round = &schedule->running[loop_of(number)];
    *round = (struct round){.piece = piece,
                            .transfer = transfer,
                            .target = piece->host + transfer.offset,
                            .shares = (transfer.bytes + RECORD_WEIGHT * record_bytes) / SHARE_BYTES + 1U,
                            .has_records = number == 0};
    if (transfer.slot != NO_SLOT) {
        const uint64_t began = now_ns();
        TRY(decoder->engine->calls->await_slot(decoder->engine, schedule->lane, transfer.slot, error));
        schedule->wait_ns += now_ns() - began;
        round->target = decoder->ring + transfer.slot * schedule->round_bytes;
    }
    if (round->shares == 1) /* the caller's cache is the warm one */
        stage_task(round, 0, 0);
    else
        j2kcuda_workers_start(decoder->workers, loop_of(number), (size_t)round->shares, stage_task, round);
    return J2KCUDA_OK;
}

/* Sends what is due once this many rounds are staged. */
static j2kcuda_status send_rounds(struct schedule *schedule, uint64_t staged, j2kcuda_error *error)
{
    struct engine *engine = schedule->decoder->engine;
    for (; engine->calls->send && schedule->sent_rounds < staged; schedule->sent_rounds++) {
        const uint64_t number = schedule->sent_rounds;
        struct transfer transfer = round_transfer(schedule, number);
        if (transfer.slot != NO_SLOT && number + LAG_ROUNDS >= staged)
            break;
        if (number + 1U == schedule->rounds)
            transfer.bytes += piece_record_bytes(schedule->piece);
        TRY(engine->calls->send(engine, schedule->lane, &transfer, error));
    }
    return J2KCUDA_OK;
}

static j2kcuda_status run_rounds(struct schedule *schedule, j2kcuda_error *error)
{
    TRY(start_round(schedule, 0, error));
    for (uint64_t number = 0; number < schedule->rounds; number++) {
        if (number + 1U < schedule->rounds)
            TRY(start_round(schedule, number + 1U, error));
        j2kcuda_workers_finish(schedule->decoder->workers, loop_of(number));
        TRY(send_rounds(schedule, number + 1U, error));
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_stage_piece(j2kcuda_decoder *decoder, uint32_t lane, const struct piece *piece,
                                   j2kcuda_error *error)
{
    const uint64_t began = now_ns();
    struct schedule schedule = {.decoder = decoder, .piece = piece, .lane = lane};
    TRY(schedule_rounds(&schedule, error));
    const j2kcuda_status status = run_rounds(&schedule, error);
    j2kcuda_workers_finish(decoder->workers, LOOP_EVEN); /* a failure leaves a round running */
    j2kcuda_workers_finish(decoder->workers, LOOP_ODD);
    decoder->next_slot = (uint32_t)((decoder->next_slot + schedule.ring_rounds) % RING_SLOTS);
    decoder->stats.wait_ns += schedule.wait_ns;
    decoder->stats.stage_ns += now_ns() - began - schedule.wait_ns;
    return status;
}
