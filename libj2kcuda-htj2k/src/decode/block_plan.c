/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Turns a tile's wanted code-blocks into jobs, gathers their bytes, and gives each subband its place. */
#include "work/block_jobs.h"
#include "work/plan.h"

#define NARROW_BITS 15
#define ROW_ALIGNMENT 8U /* in coefficients: sixteen bytes of narrow ones */
#define MOST_ZEROS_IN_A_JOB 16384U
#define MAX_CONTRIBUTIONS 255U /* a block has no more passes than this */

struct block_planner {
    struct plan *plan;
    struct arena *arena;
    size_t job_capacity;
    struct block_job model; /* what the jobs of the present subband have in common */
    uint8_t roi_shift;
    j2kcuda_error *error;
};

/* Contributions of one block, oldest first. */
struct history {
    const struct contribution *items[MAX_CONTRIBUTIONS];
    uint32_t first;
};

static j2kcuda_status reserve_jobs(struct block_planner *planner, uint32_t count)
{
    struct plan *plan = planner->plan;
    if (plan->size.blocks + count <= planner->job_capacity)
        return J2KCUDA_OK;
    const uint64_t capacity = 2U * (plan->size.blocks + count);
    struct block_job *larger = ARENA_NEW(planner->arena, struct block_job, capacity);
    if (!larger)
        return OUT_OF_MEMORY(planner->error);
    plan->blocks = memcpy(larger, plan->blocks, (size_t)plan->size.blocks * sizeof *larger);
    planner->job_capacity = (size_t)capacity;
    return J2KCUDA_OK;
}

INLINE void keep_job(struct plan *plan, struct block_job *job)
{
    job->status = plan->size.class_blocks[job->block_class]++;
    job->state = (uint32_t)(plan->size.scratch_bytes / STATE_UNIT);
    plan->size.scratch_bytes += (uint64_t)block_state_units(job) * STATE_UNIT;
    plan->size.blocks++;
}

/* Bytes that follow one another in the file, as those of a packet do, are copied together. */
INLINE void add_bytes(struct plan *plan, const struct contribution *contribution)
{
    struct run *next = plan->runs + plan->run_count;
    if (plan->run_count > 0 && next[-1].source + next[-1].length == contribution->data)
        next[-1].length += contribution->length;
    else
        plan->runs[plan->run_count++] =
            (struct run){contribution->data, (uint32_t)plan->size.payload_bytes, contribution->length};
    plan->size.payload_bytes += contribution->length;
}

/* Lists the contributions from `newest` back to `oldest`, which is left out. */
static void recall(struct history *history, const struct contribution *newest,
                   const struct contribution *oldest)
{
    for (history->first = MAX_CONTRIBUTIONS; newest != oldest; newest = newest->next)
        history->items[--history->first] = newest;
}

/* Adds the SigProp and MagRef passes that directly follow `cleanup`. Without bytes they do not count. */
static void add_refinement(struct plan *plan, const struct code_block *block,
                           const struct contribution *cleanup, struct block_job *job)
{
    struct history history;
    uint32_t passes = 1;
    recall(&history, block->newest, cleanup);
    for (uint32_t i = history.first; i < MAX_CONTRIBUTIONS && history.items[i]->first_pass % 3 != 0; i++) {
        add_bytes(plan, history.items[i]);
        job->refinement_length += history.items[i]->length;
        passes += history.items[i]->passes;
    }
    job->passes = (uint8_t)(job->refinement_length ? passes : 1U);
    plan->has_refinement |= job->passes > 1;
}

/*
 * A cleanup pass replaces all before it, so only the last with bytes counts. With none, the block is empty.
 */
INLINE j2kcuda_status describe_ht(struct block_planner *planner, const struct code_block *block,
                                  int32_t first_plane, struct block_job *job)
{
    const struct contribution *cleanup = block->newest;
    while (cleanup && (cleanup->length == 0 || cleanup->first_pass % 3 != 0))
        cleanup = cleanup->next;
    if (!cleanup)
        return J2KCUDA_OK;
    const int32_t plane = first_plane - cleanup->first_pass / 3;
    add_bytes(planner->plan, cleanup);
    job->length = cleanup->length;
    job->passes = 1;
    job->plane = (uint8_t)plane;
    job->block_class = ht_block_class(job->width);
    if (cleanup != block->newest)
        add_refinement(planner->plan, block, cleanup, job);
    if (plane < (job->passes > 1 ? 1 : 0))
        return FAIL(planner->error, CORRUPT, "a code-block has a pass below its last bit plane");
    return J2KCUDA_OK;
}

static j2kcuda_status describe_classic(struct block_planner *planner, const struct code_block *block,
                                       int32_t first_plane, struct block_job *job)
{
    struct plan *plan = planner->plan;
    struct history history;
    recall(&history, block->newest, NULL);
    job->first_segment = (uint32_t)plan->size.segments;
    for (uint32_t i = history.first; i < MAX_CONTRIBUTIONS; i++) {
        const struct contribution *contribution = history.items[i];
        if (classic_starts_segment(job->style, contribution->first_pass))
            plan->segment_lengths[plan->size.segments++] = 0;
        plan->segment_lengths[plan->size.segments - 1U] += contribution->length;
        add_bytes(plan, contribution);
        job->length += contribution->length;
        job->passes = (uint8_t)(job->passes + contribution->passes);
    }
    if ((int32_t)classic_plane_count(job) > first_plane + 1)
        return FAIL(planner->error, CORRUPT, "a code-block has more passes than its bit planes allow");
    job->plane = (uint8_t)first_plane;
    job->block_class = classic_block_class(job->length);
    return J2KCUDA_OK;
}

static bool has_bytes(const struct code_block *block)
{
    const struct contribution *contribution = block->newest;
    while (contribution && contribution->length == 0)
        contribution = contribution->next;
    return contribution;
}

/* Leaves the job's class as CLASS_ZERO if the block has had only placeholder passes. */
INLINE j2kcuda_status describe_block(struct block_planner *planner, const struct band *band,
                                     const struct code_block *block, struct block_job *job)
{
    const int32_t first_plane = band->planes - 1 - block->missing_planes;
    if ((job->style & STYLE_MIXED) && !has_bytes(block)) /* only an unwanted layer can have told its coder */
        return J2KCUDA_OK;
    job->data = (uint32_t)planner->plan->size.payload_bytes;
    return block->coder == CODER_CLASSIC ? describe_classic(planner, block, first_plane, job)
                                         : describe_ht(planner, block, first_plane, job);
}

/* Plans the row of blocks that covers `area`. `blocks` is the first, or NULL if all are empty. */
INLINE j2kcuda_status plan_row(struct block_planner *planner, const struct band *band,
                               const struct code_block *blocks, struct rect area, uint32_t width_log2)
{
    struct plan *plan = planner->plan;
    struct block_job *zeros = NULL; /* the job on the left, if it is one that may grow */
    uint64_t output = coefficient_offset(band, area.x0, area.y0);
    for (uint32_t x = area.x0, i = 0; x < area.x1; i++) {
        const uint32_t width = min_u32((~x & low_mask(width_log2)) + 1U, area.x1 - x);
        struct block_job *job = &plan->blocks[plan->size.blocks];
        *job = planner->model;
        job->output = output;
        job->width = width;
        job->height = rect_height(area);
        if (blocks && blocks[i].newest)
            TRY(describe_block(planner, band, &blocks[i], job));
        if (job->block_class == CLASS_ZERO && zeros &&
            (zeros->width + width) * job->height <= MOST_ZEROS_IN_A_JOB) {
            zeros->width += width;
        } else {
            zeros = job->block_class == CLASS_ZERO ? job : NULL;
            keep_job(plan, job);
        }
        x += width;
        output += (uint64_t)width * coefficient_bytes(band->format);
    }
    return J2KCUDA_OK;
}

static j2kcuda_status plan_precinct_band(struct block_planner *planner, const struct precinct *precinct,
                                         uint32_t index)
{
    const struct resolution *resolution = precinct->resolution;
    const struct band *band = &resolution->bands[index];
    const struct precinct_band *coded = precinct->bands ? &precinct->bands[index] : NULL;
    const struct rect cells =
        rect_cells(rect_of_cell(band->wanted, precinct->i, precinct->j, resolution->band_precinct_size),
                   resolution->block_size);
    planner->model = (struct block_job){.stride = band->stride,
                                        .top_plane = (uint8_t)(band->planes - 1),
                                        .roi_shift = planner->roi_shift,
                                        .style = resolution->block_style,
                                        .format = band->format,
                                        .orientation = (uint8_t)band->orientation,
                                        .block_class = CLASS_ZERO};
    if (band->planes > (int32_t)MAX_BLOCK_PLANES)
        return FAIL(planner->error, UNSUPPORTED,
                    "a subband of %d bit planes needs wider coefficients than 32 bits", band->planes);
    for (uint32_t j = cells.y0; j < cells.y1; j++) {
        const struct rect area =
            rect_of_cells(band->area, (struct rect){cells.x0, j, cells.x1, j + 1U}, resolution->block_size);
        const struct code_block *blocks =
            coded ? &coded->blocks[(size_t)(j - coded->cells.y0) * rect_width(coded->cells) +
                                   (cells.x0 - coded->cells.x0)]
                  : NULL;
        TRY(reserve_jobs(planner, rect_width(cells)));
        TRY(plan_row(planner, band, blocks, area, resolution->block_size.x));
    }
    return J2KCUDA_OK;
}

/*
 * Stored magnitudes have the region of interest's shift undone. If 31 planes remain, half a step is
 * negligible.
 */
static bool has_fraction(const struct band *band, const struct tile_component *component)
{
    return !component->reversible && component->roi_shift < MAX_BLOCK_PLANES &&
           band->planes - component->roi_shift < (int32_t)MAX_BLOCK_PLANES;
}

/* Room for the whole blocks that touch the wanted part, with block edges on aligned addresses. */
static void place_bands(struct plan *plan, struct resolution *resolution,
                        const struct tile_component *component)
{
    bool is_narrow = resolution->number > 0;
    for (uint32_t i = 0; i < resolution->band_count; i++)
        is_narrow &=
            resolution->bands[i].planes + has_fraction(&resolution->bands[i], component) <= NARROW_BITS;
    for (uint32_t i = 0; i < resolution->band_count; i++) {
        struct band *band = &resolution->bands[i];
        band->format = (uint8_t)((is_narrow ? FORMAT_NARROW : 0) |
                                 (has_fraction(band, component) ? FORMAT_FRACTION : 0));
        if (!(resolution->bands_with_data & 1U << i) || rect_is_empty(band->wanted))
            continue;
        const struct rect stored = rect_of_cells(band->area, rect_cells(band->wanted, resolution->block_size),
                                                 resolution->block_size);
        band->x0 = stored.x0 / ROW_ALIGNMENT * ROW_ALIGNMENT;
        band->y0 = stored.y0;
        band->stride = (uint32_t)size_align(stored.x1 - band->x0, ROW_ALIGNMENT);
        band->offset =
            size_append(&plan->size.scratch_bytes,
                        (uint64_t)band->stride * rect_height(stored) * coefficient_bytes(band->format),
                        SCRATCH_ALIGNMENT);
    }
}

static j2kcuda_status plan_resolution(struct block_planner *planner, struct resolution *resolution,
                                      const struct tile_component *component)
{
    const struct precinct *const end = resolution->precincts + rect_area(resolution->precinct_cells);
    place_bands(planner->plan, resolution, component);
    for (const struct precinct *precinct = resolution->precincts; precinct < end; precinct++)
        for (uint32_t band = 0; precinct->is_wanted && band < resolution->band_count; band++)
            if (resolution->bands[band].stride != 0)
                TRY(plan_precinct_band(planner, precinct, band));
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_plan_blocks(struct plan *plan, struct tile *tile, struct arena *arena,
                                   j2kcuda_error *error)
{
    struct block_planner planner = {.plan = plan,
                                    .arena = arena,
                                    .job_capacity =
                                        tile->contribution_count + tile->contribution_count / 4 + 8,
                                    .error = error};
    plan->blocks = ARENA_NEW(arena, struct block_job, planner.job_capacity);
    plan->runs = ARENA_NEW(arena, struct run, tile->contribution_count);
    plan->segment_lengths = ARENA_NEW(arena, uint32_t, tile->contribution_count);
    if (!plan->blocks || !plan->runs || !plan->segment_lengths)
        return OUT_OF_MEMORY(error);
    for (uint32_t index = 0; index < tile->parameters.component_count; index++) {
        const struct tile_component *component = &tile->components[index];
        planner.roi_shift = (uint8_t)min_u32(component->roi_shift, MAX_BLOCK_PLANES);
        for (uint32_t number = 0; number <= component->top; number++)
            TRY(plan_resolution(&planner, &component->resolutions[number], component));
    }
    return J2KCUDA_OK;
}
