/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/block_plan.h"

#define NARROW_BITS 15
#define ROW_ALIGNMENT 8U /* in coefficients: sixteen bytes of narrow ones */
#define MOST_ZEROS_IN_A_JOB 16384U

/* One subband of one precinct. */
struct band_planner {
    struct planner *planner;
    const struct precinct *precinct;
    const struct stored_band *stored;
    struct block_job model; /* what its jobs have in common */
    int32_t planes;
    uint32_t row_length; /* in blocks */
};

INLINE j2kcuda_status reserve(struct planner *planner, uint64_t jobs, uint64_t contributions)
{
    struct plan *plan = planner->plan;
    struct arena *arena = planner->arena;
    const uint64_t job_count = plan->size.blocks.jobs;
    if (ARENA_GROW(arena, plan->blocks, job_count, jobs, &planner->block_capacity) &&
        ARENA_GROW(arena, plan->block_ranks, job_count, jobs, &planner->rank_capacity) &&
        ARENA_GROW(arena, plan->runs, plan->run_count, contributions, &planner->run_capacity) &&
        ARENA_GROW(arena, plan->segment_lengths, plan->size.segments, contributions,
                   &planner->segment_capacity))
        return J2KCUDA_OK;
    return OUT_OF_MEMORY(planner->error);
}

j2kcuda_status j2kcuda_reserve_blocks(struct planner *planner, uint64_t jobs, uint64_t contributions)
{
    return reserve(planner, jobs, contributions);
}

/* Bytes that follow one another in the file, as those of a packet do, are copied together. */
INLINE void add_bytes(struct plan *plan, const struct contribution *contribution)
{
    const uint64_t from = contribution->packet->offset + contribution->offset;
    struct run *next = plan->runs + plan->run_count;
    if (plan->run_count > 0 && next[-1].from + next[-1].length == from)
        next[-1].length += contribution->length;
    else
        plan->runs[plan->run_count++] =
            (struct run){from, (uint32_t)plan->size.payload_bytes, contribution->length};
    plan->size.payload_bytes += contribution->length;
}

/* A cleanup pass replaces all before it, so only the last with bytes counts. With none, the block is empty.
 */
INLINE j2kcuda_status describe_ht(struct planner *planner, const struct contribution *history, uint32_t count,
                                  int32_t first_plane, struct block_job *job)
{
    uint32_t next = count;
    while (next > 0 && (history[next - 1U].length == 0 || history[next - 1U].first_pass % 3 != 0))
        next--;
    if (next == 0)
        return J2KCUDA_OK;
    const struct contribution *cleanup = &history[next - 1U];
    const int32_t plane = first_plane - cleanup->first_pass / 3;
    uint32_t refinement_length = 0;
    uint32_t passes = 1;
    add_bytes(planner->plan, cleanup);
    for (; next < count && history[next].first_pass % 3 != 0; next++) { /* SigProp and MagRef */
        add_bytes(planner->plan, &history[next]);
        refinement_length += history[next].length;
        passes += history[next].passes;
    }
    make_ht_job(job, plane, cleanup->length, refinement_length, passes);
    if (!ht_passes_fit(plane, job->passes))
        return FAIL(planner->error, CORRUPT, "a code-block has a pass below its last bit plane");
    return J2KCUDA_OK;
}

static j2kcuda_status describe_classic(struct planner *planner, const struct contribution *history,
                                       uint32_t count, int32_t first_plane, struct block_job *job)
{
    struct plan *plan = planner->plan;
    const uint32_t first_segment = (uint32_t)plan->size.segments;
    uint32_t length = 0;
    uint32_t passes = 0;
    for (uint32_t i = 0; i < count; i++) {
        length += history[i].length;
        passes += history[i].passes;
    }
    if (count == 0 || ((job->style & STYLE_MIXED) && length == 0)) /* only a later layer told its coder */
        return J2KCUDA_OK;
    for (uint32_t i = 0; i < count; i++) {
        if (classic_starts_segment(job->style, history[i].first_pass))
            plan->segment_lengths[plan->size.segments++] = 0;
        plan->segment_lengths[plan->size.segments - 1U] += history[i].length;
        add_bytes(plan, &history[i]);
    }
    make_classic_job(job, first_plane, length, first_segment, passes);
    if (!classic_passes_fit(first_plane, passes))
        return FAIL(planner->error, CORRUPT, "a code-block has more passes than its bit planes allow");
    return J2KCUDA_OK;
}

/* `history` is the block's usable contributions, oldest first. The job stays CLASS_ZERO if none has bytes. */
INLINE j2kcuda_status describe_history(const struct band_planner *band, const struct code_block *block,
                                       const struct contribution *history, uint32_t count,
                                       struct block_job *job)
{
    const int32_t first_plane = band->planes - 1 - block->missing_planes;
    job->data = (uint32_t)band->planner->plan->size.payload_bytes;
    return block->coder == CODER_CLASSIC ? describe_classic(band->planner, history, count, first_plane, job)
                                         : describe_ht(band->planner, history, count, first_plane, job);
}

static j2kcuda_status describe_listed_block(const struct band_planner *band, const struct code_block *block,
                                            struct block_job *job)
{
    struct contribution history[MAX_PASSES];
    uint32_t first = MAX_PASSES;
    for (const struct contribution *next = block->newest; next; next = next->older)
        if (is_usable(next, band->planner->layers))
            history[--first] = *next;
    TRY(j2kcuda_reserve_blocks(band->planner, 0, MAX_PASSES - first + band->row_length));
    return describe_history(band, block, history + first, MAX_PASSES - first, job);
}

INLINE j2kcuda_status describe_block(const struct band_planner *band, const struct code_block *block,
                                     struct block_job *job)
{
    if (block->sole_passes == 0)
        return block->newest ? describe_listed_block(band, block, job) : J2KCUDA_OK;
    const struct contribution sole = sole_contribution(band->precinct, block);
    return is_usable(&sole, band->planner->layers) ? describe_history(band, block, &sole, 1, job)
                                                   : J2KCUDA_OK;
}

/* How far it is from `start` to the end of its cell, or to `end` if that is nearer. */
INLINE uint32_t span_in_cell(uint32_t start, uint32_t end, uint32_t size_log2)
{
    return min_u32((~start & low_mask(size_log2)) + 1U, end - start);
}

/* Plans the row of blocks that covers `area`. `blocks` is the first, or NULL if all are empty. */
INLINE j2kcuda_status plan_row(const struct band_planner *band, const struct code_block *blocks,
                               struct rect area, uint32_t width_log2)
{
    struct plan *plan = band->planner->plan;
    struct block_job *zeros = NULL; /* the job on the left, if it is one that may grow */
    uint64_t output = coefficient_offset(band->stored, area.x0, area.y0);
    for (uint32_t x = area.x0, i = 0; x < area.x1; i++) {
        const uint32_t width = span_in_cell(x, area.x1, width_log2);
        const uint64_t number = plan->size.blocks.jobs;
        struct block_job *job = &plan->blocks[number];
        *job = band->model;
        job->output = output;
        job->width = width;
        job->height = rect_height(area);
        if (blocks)
            TRY(describe_block(band, &blocks[i], job));
        if (job->block_class == CLASS_ZERO && zeros &&
            (zeros->width + width) * job->height <= MOST_ZEROS_IN_A_JOB) {
            zeros->width += width;
        } else {
            zeros = job->block_class == CLASS_ZERO ? job : NULL;
            plan->block_ranks[number] = count_block_job(&plan->size.blocks, job);
        }
        x += width;
        output += (uint64_t)width * coefficient_bytes(band->stored->format);
    }
    return J2KCUDA_OK;
}

/* The wanted part of one subband of one resolution of a component. */
struct band_place {
    const struct precinct_table *table;
    const struct resolution *resolution;
    uint32_t index;
    struct rect cells; /* of blocks */
    struct rect area;  /* that those cover */
};

static j2kcuda_status plan_precinct(struct band_planner *band, const struct band_place *place, uint32_t i,
                                    uint32_t j)
{
    const struct resolution *resolution = place->resolution;
    const struct cell_size size = resolution->sizes.block;
    const struct rect all = blocks_in_precinct(resolution, resolution->bands[place->index].block_cells, i, j);
    const struct rect cells = blocks_in_precinct(resolution, place->cells, i, j);
    const struct rect area =
        has_one_precinct(resolution) ? place->area : rect_of_cells(place->area, cells, size);
    band->precinct = find_precinct(place->table, resolution, i, j);
    band->row_length = rect_width(cells);
    const struct code_block *blocks = band->precinct ? band->precinct->bands[place->index].blocks : NULL;
    for (uint32_t y = area.y0, row = cells.y0; y < area.y1; row++) {
        const uint32_t end = y + span_in_cell(y, area.y1, size.y);
        TRY(reserve(band->planner, band->row_length, band->row_length));
        TRY(plan_row(band, blocks ? &blocks[rect_index(all, cells.x0, row)] : NULL,
                     (struct rect){area.x0, y, area.x1, end}, size.x));
        y = end;
    }
    return J2KCUDA_OK;
}

static bool has_data(const struct band_place *place, struct rect precincts, uint32_t layers)
{
    for (uint32_t j = precincts.y0; place->table->precincts && j < precincts.y1; j++) {
        for (uint32_t i = precincts.x0; i < precincts.x1; i++) {
            const struct precinct *precinct = find_precinct(place->table, place->resolution, i, j);
            if (precinct && precinct->bands[place->index].blocks &&
                precinct->bands[place->index].first_layer < layers)
                return true;
        }
    }
    return false;
}

/* Room for whole blocks, with their edges on aligned addresses. */
static void store_band(struct plan *plan, struct rect area, struct stored_band *stored)
{
    stored->x0 = area.x0 / ROW_ALIGNMENT * ROW_ALIGNMENT;
    stored->y0 = area.y0;
    stored->stride = (uint32_t)size_align(area.x1 - stored->x0, ROW_ALIGNMENT);
    stored->offset = size_append(
        &plan->size.scratch_bytes,
        (uint64_t)stored->stride * rect_height(area) * coefficient_bytes(stored->format), SCRATCH_ALIGNMENT);
}

static j2kcuda_status plan_band(struct planner *planner, const struct band_place *place, uint8_t roi_shift,
                                struct stored_band *stored)
{
    const struct band *coded = &place->resolution->bands[place->index];
    const struct rect precincts = has_one_precinct(place->resolution)
                                      ? place->resolution->precinct_cells
                                      : rect_cells(place->cells, place->resolution->sizes.precinct_blocks);
    if (rect_is_empty(place->cells) || !has_data(place, precincts, planner->layers))
        return J2KCUDA_OK;
    if (!planes_fit(coded->planes, false))
        return FAIL(planner->error, UNSUPPORTED,
                    "a subband of %d bit planes needs wider coefficients than 32 bits", coded->planes);
    store_band(planner->plan, place->area, stored);
    struct band_planner band;
    band.planner = planner;
    band.stored = stored;
    band.planes = coded->planes;
    band.model = (struct block_job){.stride = stored->stride,
                                    .top_plane = (uint8_t)(coded->planes - 1),
                                    .roi_shift = (uint8_t)min_u32(roi_shift, MAX_BLOCK_PLANES),
                                    .style = place->resolution->block_style,
                                    .format = stored->format,
                                    .orientation = (uint8_t)coded->orientation,
                                    .block_class = CLASS_ZERO};
    for (uint32_t j = precincts.y0; j < precincts.y1; j++)
        for (uint32_t i = precincts.x0; i < precincts.x1; i++)
            TRY(plan_precinct(&band, place, i, j));
    return J2KCUDA_OK;
}

/* Stored magnitudes have the region of interest's shift undone. If 31 planes remain, half a step is
 * negligible. */
static bool has_fraction(const struct band *band, const struct tile_component *component)
{
    return component->filter.sample_type == FLOAT_SAMPLES && component->roi_shift < MAX_BLOCK_PLANES &&
           planes_fit(band->planes - component->roi_shift, true);
}

static void choose_formats(const struct tile_component *component, uint32_t number,
                           struct stored_band *stored)
{
    const struct resolution *resolution = &component->resolutions[number];
    bool is_narrow = number > 0;
    for (uint32_t i = 0; i < resolution->band_count; i++)
        is_narrow &=
            resolution->bands[i].planes + has_fraction(&resolution->bands[i], component) <= NARROW_BITS;
    for (uint32_t i = 0; i < resolution->band_count; i++)
        stored[i] = (struct stored_band){
            .format = (uint8_t)((is_narrow ? FORMAT_NARROW : 0) |
                                (has_fraction(&resolution->bands[i], component) ? FORMAT_FRACTION : 0))};
}

j2kcuda_status j2kcuda_plan_blocks(struct planner *planner, struct component_plan *component)
{
    for (uint32_t number = 0; number <= component->wanted.top; number++) {
        const struct resolution *resolution = &component->coded->resolutions[number];
        choose_formats(component->coded, number, component->bands[number]);
        for (uint32_t i = 0; i < resolution->band_count; i++) {
            const struct band *band = &resolution->bands[i];
            const struct rect wanted = component->wanted.resolutions[number].bands[i];
            struct band_place place = {index_precincts(planner->index, component->number, number), resolution,
                                       i, band->block_cells, band->area};
            if (!rect_equals(wanted, band->area)) {
                place.cells = rect_cells(wanted, resolution->sizes.block);
                place.area = rect_of_cells(band->area, place.cells, resolution->sizes.block);
            }
            TRY(plan_band(planner, &place, component->coded->roi_shift, &component->bands[number][i]));
        }
    }
    return J2KCUDA_OK;
}
