/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/assembly.h"

#include "encode/frame.h"
#include "encode/packet_header.h"
#include "encode/slices.h"

#include <j2kcuda/host_copy.h>

#include <inttypes.h>

#define SMALL_FILE_BLOCKS 256U /* up to here one thread does it all, in its own cache */
#define HEADER_TASK_BLOCKS 256U
#define COPY_TASK_BLOCKS 64U
#define BLOCKS_AHEAD 3
#define PLANS_AT_ONCE 256U

void j2kcuda_close_file(struct assembly *assembly, size_t number)
{
    struct draft *draft = assembly->files[number].draft;
    if (!draft)
        return;
    for (size_t i = 0; i < draft->slice_count; i++)
        j2kcuda_heap_give_back(&assembly->held, draft->slices[i].held);
    j2kcuda_draft_destroy(draft);
    assembly->files[number].draft = NULL;
}

void j2kcuda_drop_slice(struct assembly *assembly, struct draft *draft)
{
    if (atomic_fetch_sub(&draft->slices_left, 1) == 1)
        j2kcuda_close_file(assembly, draft->number);
}

static j2kcuda_status check_blocks(const struct coded_block *blocks, size_t count, j2kcuda_error *error)
{
    for (const struct coded_block *block = blocks; block < blocks + count; block++)
        if (block->status != CODED_DONE)
            return FAIL(error, INTERNAL, "a code-block %s",
                        block->status == CODED_OVERFLOW ? "has outgrown its bit planes" : "was not coded");
    return J2KCUDA_OK;
}

/* Puts a share's results in their places. If `*room` is not NULL, their bytes move there. */
static void take_share(struct assembly *assembly, const struct draft *draft, const struct draft_slice *slice,
                       const struct band_share *share, uint8_t **room)
{
    const struct rect all = band_of_share(share)->block_cells;
    const struct coded_block *results = slice->results + share->first_block;
    struct draft_block *blocks =
        slice->tile->bands[band_number(&slice->tile->tile, share->component, share->number, share->index)];
    j2kcuda_error error;
    if (!share->has_grid)
        return;
    if (check_blocks(results, (size_t)rect_area(share->cells), &error) != J2KCUDA_OK)
        j2kcuda_note_late_failure(assembly->outcomes, draft->number, &error);
    for (uint32_t y = share->cells.y0; y < share->cells.y1; y++) {
        for (uint32_t x = share->cells.x0; x < share->cells.x1; x++) {
            struct coded_block *block = &blocks[rect_index(all, x, y)].coded;
            *block = *results++;
            if (!*room || block->length == 0)
                continue;
            block->bytes = (uintptr_t)memcpy(*room, AT(const uint8_t, block->bytes), coded_length(block));
            *room += coded_length(block);
        }
    }
}

/* The phases of a file whose slices have all run. Each has tasks that any threads may run at once. */

/* Of several slices, each has had its shares taken by a thread of its own. */
static size_t count_share_tasks(const struct draft *draft)
{
    return draft->slice_count == 1 ? draft->slices->share_count : 0U;
}

static void take_only_slice(struct assembly *assembly, struct draft *draft, size_t task)
{
    take_share(assembly, draft, draft->slices, &draft->slices->shares[task], &(uint8_t *){NULL});
}

static size_t packets_in_a_task(const struct draft *draft)
{
    return draft->packet_count * HEADER_TASK_BLOCKS / (draft->block_count + draft->packet_count + 1U) + 1U;
}

static size_t count_header_tasks(const struct draft *draft)
{
    return (size_t)divide_up64(draft->packet_count, packets_in_a_task(draft));
}

static void write_headers(struct assembly *assembly, struct draft *draft, size_t task)
{
    const size_t count = packets_in_a_task(draft);
    (void)assembly;
    for (size_t i = task * count; i < min_u64((task + 1U) * count, draft->packet_count); i++)
        j2kcuda_write_packet_header(&draft->packets[i]);
}

static j2kcuda_status judge_length(struct assembly *assembly, struct draft *draft, j2kcuda_error *error)
{
    struct size_search *search = &assembly->files[draft->number].search;
    uint64_t length;
    TRY(j2kcuda_measure_frame(draft, &length, error));
    draft->is_written = search->limit ? j2kcuda_judge_trial(search, length) : length <= draft->capacity;
    if (!draft->is_written && (search->goes_on || search->best_length > 0))
        return J2KCUDA_OK;
    assembly->lengths[draft->number] = (size_t)length;
    if (search->limit && !draft->is_written)
        return FAIL(error, OUTPUT_TOO_SMALL,
                    "the file takes %" PRIu64 " bytes at the coarsest step, and its size limit is %" PRIu64,
                    length, search->limit);
    if (length <= draft->capacity)
        return J2KCUDA_OK;
    draft->is_written = false;
    length = or_default(search->limit, length); /* a later trial could come nearer to it */
    assembly->lengths[draft->number] = (size_t)length;
    return FAIL(error, OUTPUT_TOO_SMALL, "the file needs %" PRIu64 " bytes, and its destination has %" PRIu64,
                length, draft->capacity);
}

static size_t count_frame_tasks(const struct draft *draft)
{
    (void)draft;
    return 1;
}

static void write_frame(struct assembly *assembly, struct draft *draft, size_t task)
{
    j2kcuda_error error;
    (void)task;
    if (j2kcuda_has_failed(assembly->outcomes, draft->number))
        return;
    const j2kcuda_status status = judge_length(assembly, draft, &error);
    if (status != J2KCUDA_OK)
        j2kcuda_note_outcome(assembly->outcomes, draft->number, status, &error);
    else if (draft->is_written)
        j2kcuda_write_frame(draft);
}

static size_t count_copy_tasks(const struct draft *draft)
{
    return draft->is_written ? (size_t)divide_up64(draft->block_count, COPY_TASK_BLOCKS) : 0U;
}

static uint8_t *place_of_block(const struct draft *draft, const struct draft_block *block)
{
    return draft->destination + block->packet->body_offset + block->offset;
}

/*
 * Blocks lie in the order in which they were finished, so the processor cannot guess the next. The line in
 * which a block ends is fetched too, as only whole ones bypass the cache.
 */
static void copy_blocks(struct assembly *assembly, struct draft *draft, size_t task)
{
    static const struct draft_block none = {.packet = NULL};
    const struct draft_block *end =
        draft->blocks + min_u64((task + 1U) * COPY_TASK_BLOCKS, draft->block_count);
    (void)assembly;
    for (const struct draft_block *block = draft->blocks + task * COPY_TASK_BLOCKS; block < end; block++) {
        const struct draft_block *next = end - block > BLOCKS_AHEAD ? block + BLOCKS_AHEAD : &none;
        if (next->packet)
            __builtin_prefetch(place_of_block(draft, next) + coded_length(&next->coded), 1);
        if (block->packet)
            j2kcuda_host_copy_before(place_of_block(draft, block), AT(const uint8_t, block->coded.bytes),
                                     coded_length(&block->coded), next->coded.bytes,
                                     coded_length(&next->coded));
    }
    j2kcuda_host_copy_fence();
}

static const struct phase {
    size_t (*count_tasks)(const struct draft *draft);
    void (*run_task)(struct assembly *assembly, struct draft *draft, size_t task);
} phases[] = {{count_share_tasks, take_only_slice},
              {count_header_tasks, write_headers},
              {count_frame_tasks, write_frame},
              {count_copy_tasks, copy_blocks}};

#define PHASE_COUNT (sizeof phases / sizeof *phases)

static void assemble_alone(struct assembly *assembly, struct draft *draft)
{
    for (const struct phase *phase = phases; phase < phases + PHASE_COUNT; phase++)
        for (size_t task = 0, count = phase->count_tasks(draft); task < count; task++)
            phase->run_task(assembly, draft, task);
    j2kcuda_close_file(assembly, draft->number);
}

/* Some of a piece's plans, and the larger files that they complete. */
struct harvest {
    struct assembly *assembly;
    const struct coded_plan *plans;
    size_t plan_count, first_plan;
    struct draft *drafts[PLANS_AT_ONCE];
    _Atomic size_t draft_count;
    const struct phase *phase;
    size_t first_tasks[PLANS_AT_ONCE];
};

static void phase_task(void *shared, size_t task, uint32_t worker)
{
    const struct harvest *harvest = shared;
    size_t index = 0;
    (void)worker;
    for (size_t count = harvest->draft_count; count > 1; count -= count / 2U)
        if (harvest->first_tasks[index + count / 2U] <= task)
            index += count / 2U;
    harvest->phase->run_task(harvest->assembly, harvest->drafts[index], task - harvest->first_tasks[index]);
}

static void assemble_together(struct harvest *harvest)
{
    for (harvest->phase = phases; harvest->phase < phases + PHASE_COUNT; harvest->phase++) {
        size_t tasks = 0;
        for (size_t i = 0; i < harvest->draft_count; i++) {
            harvest->first_tasks[i] = tasks;
            tasks += harvest->phase->count_tasks(harvest->drafts[i]);
        }
        j2kcuda_workers_run(harvest->assembly->workers, tasks, phase_task, harvest);
    }
    for (size_t i = 0; i < harvest->draft_count; i++)
        j2kcuda_close_file(harvest->assembly, harvest->drafts[i]->number);
}

/* A file's slices come in order, so the piece has them all if it has the first and the last. */
static bool has_whole_file(const struct harvest *harvest, size_t index, size_t slice_count)
{
    const struct coded_plan *plan = &harvest->plans[index];
    const size_t after = slice_count - 1U - plan->slice;
    return plan->slice <= index && index + after < harvest->plan_count &&
           (plan - plan->slice)->tag.image == plan->tag.image && plan[after].tag.image == plan->tag.image;
}

/* Bytes that are too many for the destination need not be held: only their length will matter. */
static j2kcuda_status take_plan(const struct harvest *harvest, size_t index, struct draft *draft,
                                j2kcuda_error *error)
{
    const struct coded_plan *plan = &harvest->plans[index];
    struct draft_slice *slice = &draft->slices[plan->slice];
    uint64_t bytes = 0;
    slice->results = plan->blocks;
    if (plan->has_bad_sample)
        return FAIL(error, INVALID_ARGUMENT, "a sample is beyond its channel's depth");
    if (draft->slice_count == 1)
        return J2KCUDA_OK;
    for (size_t i = 0; i < plan->block_count; i++)
        bytes += coded_length(&plan->blocks[i]);
    if (bytes > 0 && !has_whole_file(harvest, index, draft->slice_count) &&
        atomic_fetch_add(&draft->coded_bytes, bytes) + bytes <= draft->capacity) {
        slice->held = j2kcuda_heap_take(&harvest->assembly->held, bytes);
        if (!slice->held)
            return OUT_OF_MEMORY(error);
        slice->held->next = NULL;
    }
    uint8_t *room = slice->held ? slice->held->bytes : NULL;
    for (size_t i = 0; i < slice->share_count; i++)
        take_share(harvest->assembly, draft, slice, &slice->shares[i], &room);
    return J2KCUDA_OK;
}

static void plan_task(void *shared, size_t index, uint32_t worker)
{
    struct harvest *harvest = shared;
    struct assembly *assembly = harvest->assembly;
    const size_t number = harvest->plans[harvest->first_plan + index].tag.image;
    struct draft *draft = assembly->files[number].draft;
    j2kcuda_error error;
    const j2kcuda_status status = take_plan(harvest, harvest->first_plan + index, draft, &error);
    (void)worker;
    if (status != J2KCUDA_OK)
        j2kcuda_note_late_failure(assembly->outcomes, number, &error);
    if (atomic_fetch_sub(&draft->slices_left, 1) > 1)
        return;
    if (j2kcuda_has_failed(assembly->outcomes, number))
        j2kcuda_close_file(assembly, number);
    else if (draft->block_count <= SMALL_FILE_BLOCKS)
        assemble_alone(assembly, draft);
    else
        harvest->drafts[atomic_fetch_add(&harvest->draft_count, 1)] = draft;
}

static void collect(struct collector *collector, const struct coded_plan *plans, size_t count)
{
    struct harvest harvest = {.assembly = (struct assembly *)collector, .plans = plans, .plan_count = count};
    for (; harvest.first_plan < count; harvest.first_plan += PLANS_AT_ONCE) {
        harvest.draft_count = 0;
        j2kcuda_workers_run(harvest.assembly->workers,
                            (size_t)min_u64(count - harvest.first_plan, PLANS_AT_ONCE), plan_task, &harvest);
        assemble_together(&harvest);
    }
}

struct assembly *j2kcuda_assembly_create(struct outcomes *outcomes, struct workers *workers,
                                         struct usage *usage, size_t *lengths)
{
    struct assembly *assembly = ARENA_NEW(outcomes->arena, struct assembly, 1);
    struct file *files = ARENA_ZEROED(outcomes->arena, struct file, outcomes->count);
    if (!assembly || !files)
        return NULL;
    *assembly = (struct assembly){.collector = {collect},
                                  .outcomes = outcomes,
                                  .workers = workers,
                                  .held = j2kcuda_heap(HEAP_FOR_KEEPING, UINT64_MAX, usage),
                                  .files = files};
    assembly->lengths = lengths;
    outcomes->client.collector = &assembly->collector;
    return assembly;
}

void j2kcuda_assembly_end(struct assembly *assembly)
{
    for (size_t i = 0; i < assembly->outcomes->count; i++) {
        const j2kcuda_status status = assembly->outcomes->images[i].status;
        j2kcuda_close_file(assembly, i);
        if (status != J2KCUDA_OK && status != J2KCUDA_ERROR_OUTPUT_TOO_SMALL)
            assembly->lengths[i] = 0;
    }
}
