/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "work/lookup.h"

#include "jobs/block_job.h"
#include "work/standard_codes.h"

#include <pthread.h>

static struct block_tables tables;

static uint32_t quad_entry(const struct quad_code *code, bool first_row)
{
    const uint32_t left = code->significant & 3U;
    const uint32_t right = (uint32_t)code->significant >> 2;
    const uint32_t context = first_row ? (left ? 1U : 0U) | right << 1 : right ? 2U : 0U;
    const uint32_t bottom = left >> 1 | (right & 2U);
    const uint32_t state =
        (uint32_t)code->implied << 4 | (code->significant & ~(uint32_t)code->implied) | code->implied_ones;
    return code->length | (code->has_residual ? (uint32_t)QUAD_HAS_U : 0U) | context << QUAD_CONTEXT_SHIFT |
           bottom << QUAD_BOTTOM_SHIFT | state << QUAD_STATE_SHIFT;
}

static void build_quads(const struct quad_code *codes, size_t count, bool first_row)
{
    for (const struct quad_code *code = codes; code < codes + count; code++)
        for (uint32_t bits = code->codeword; bits < 128; bits += 1U << code->length)
            tables.ht.quads[first_row ? 0 : 1][(uint32_t)code->context << QUAD_CONTEXT_SHIFT | bits] =
                quad_entry(code, first_row);
}

/* Of the codewords that can describe a quad, the one that implies the most bits is the cheapest in all. */
static void build_codewords(const struct quad_code *codes, size_t count, uint16_t *codewords)
{
    for (const struct quad_code *code = codes; code < codes + count; code++) {
        for (uint32_t at_bound = 0; at_bound < 16; at_bound++) {
            uint16_t *entry = &codewords[(code->context * 16U + code->significant) * 16U + at_bound];
            const bool fits =
                (at_bound != 0) == code->has_residual && (at_bound & code->implied) == code->implied_ones;
            if (fits && (!*entry || count_ones(code->implied) > count_ones(*entry >> CODEWORD_IMPLIED_SHIFT)))
                *entry = (uint16_t)(code->codeword | code->length << CODEWORD_LENGTH_SHIFT |
                                    code->implied << CODEWORD_IMPLIED_SHIFT);
        }
    }
}

struct prefix {
    uint32_t length, base, suffix_length;
};

static struct prefix residual_prefix(uint32_t bits)
{
    static const struct prefix by_zeros[] = {{1, 1, 0}, {2, 2, 0}, {3, 3, 1}, {3, 5, 5}};
    return by_zeros[lowest_one(bits | 8U)];
}

static uint32_t residual_entry(uint32_t mode, uint32_t bits)
{
    const struct prefix none = {0, 0, 0};
    const uint32_t present = min_u32(mode, MODE_BOTH);
    const struct prefix a = present & 1U ? residual_prefix(bits) : none;
    struct prefix b = present & 2U ? residual_prefix(bits >> a.length) : none;
    if (mode == MODE_FIRST_ROW_SMALL && a.base > 2) /* then the second is known to be 1 or 2 */
        b = (struct prefix){1, 1U + (bits >> a.length & 1U), 0};
    const uint32_t offset = mode == MODE_FIRST_ROW_LARGE ? 2U : 0U;
    return (a.length + b.length) | a.suffix_length << RESIDUAL_SUFFIX_A_SHIFT |
           (a.base + offset) << RESIDUAL_BASE_A_SHIFT | b.suffix_length << RESIDUAL_SUFFIX_B_SHIFT |
           (b.base + offset) << RESIDUAL_BASE_B_SHIFT;
}

static uint32_t mq_state(uint32_t index, uint32_t likely)
{
    return (uint32_t)j2kcuda_mq_codes[index].estimate << MQ_ESTIMATE_SHIFT | index << MQ_INDEX_SHIFT |
           likely << MQ_LIKELY_SHIFT;
}

static void build_states(struct classic_tables *classic)
{
    for (uint32_t state = 0; state < 2U * MQ_CODES; state++) {
        const struct mq_code *code = &j2kcuda_mq_codes[state / 2U];
        const uint32_t likely = state % 2U;
        classic->successors[state] = (struct words2){
            {mq_state(code->after_likely, likely), mq_state(code->after_unlikely, likely ^ code->swaps)}};
    }
    classic->successors[(MQ_RAW & MQ_OFFSET) / sizeof(struct words2)] = (struct words2){{MQ_RAW, MQ_RAW}};
    /* Table D.7 */
    for (uint32_t context = 0; context < CLASSIC_CONTEXTS; context++)
        classic->first_states[context] = mq_state(0, 0);
    classic->first_states[0] = mq_state(4, 0);
    classic->first_states[CONTEXT_RUN] = mq_state(3, 0);
    classic->first_states[CONTEXT_UNIFORM] = MQ_UNIFORM;
}

static uint32_t significance_context(uint32_t orientation, uint32_t neighbours)
{
    const uint32_t across = count_ones(neighbours & (WEST | EAST));
    const uint32_t down = count_ones(neighbours & (NORTH | SOUTH));
    const uint32_t diagonal = count_ones(neighbours & (NORTH_WEST | NORTH_EAST | SOUTH_WEST | SOUTH_EAST));
    if (orientation == BAND_HH)
        return diagonal >= 3 ? 8U : 3U * diagonal + min_u32(across + down, diagonal == 2 ? 1U : 2U);
    const uint32_t along =
        orientation == BAND_HL ? down : across; /* the direction in which the band is smooth */
    const uint32_t other = orientation == BAND_HL ? across : down;
    if (along == 2)
        return 8;
    if (along == 1)
        return other ? 7U : 5U + min_u32(diagonal, 1U);
    return other ? 2U + other : min_u32(diagonal, 2U);
}

static int32_t sign_at(uint32_t index, uint32_t neighbour)
{
    return !(index & neighbour) ? 0 : index & neighbour >> 1 ? -1 : 1;
}

static uint32_t sign_entry(uint32_t index)
{
    const int32_t lean = 3 * clamp_i32(sign_at(index, WEST) + sign_at(index, EAST), -1, 1) +
                         clamp_i32(sign_at(index, NORTH) + sign_at(index, SOUTH), -1, 1);
    return (uint32_t)(lean < 0 ? 2 * (CONTEXT_SIGN - lean) + 1 : 2 * (CONTEXT_SIGN + lean));
}

static uint32_t context_entry(uint32_t table, uint32_t index)
{
    if (table < BAND_COUNT)
        return 2U * significance_context(table, index);
    if (table == TABLE_SIGN)
        return sign_entry(index);
    if (table == TABLE_REFINE)
        return 2U * (CONTEXT_REFINE + (index & CENTRE ? 2U : index ? 1U : 0U));
    return 2U * CONTEXT_UNIFORM;
}

static struct symbol_action go_on_to(enum symbol_kind next, uint32_t done, uint32_t marks)
{
    static const struct {
        uint32_t table, significant, other;
    } ways[SYMBOL_KINDS] = {[SYMBOL_SIGNIFICANCE] = {0, AROUND_ALL, 0},
                            [SYMBOL_SIGN] = {TABLE_SIGN, AROUND_NEAREST, AROUND_NEAREST >> 1},
                            [SYMBOL_REFINEMENT] = {TABLE_REFINE, AROUND_ALL, AROUND_CENTRE},
                            [SYMBOL_ROW_HIGH] = {TABLE_UNIFORM, 0, 0},
                            [SYMBOL_ROW_LOW] = {TABLE_UNIFORM, 0, 0}};
    const uint32_t actions = next * (uint32_t)sizeof tables.classic.actions[0];
    return (struct symbol_action){ways[next].table * NEIGHBOURHOODS << ACTION_OFFSET_SHIFT |
                                      ways[next].significant,
                                  actions << ACTION_OFFSET_SHIFT | ways[next].other, 0U - done, marks};
}

static void build_actions(struct symbol_action actions[SYMBOL_KINDS][2])
{
    const uint32_t column = 0xF;
    actions[SYMBOL_SIGNIFICANCE][0] = go_on_to(SYMBOL_SIGNIFICANCE, 1, 0);
    actions[SYMBOL_SIGNIFICANCE][1] = go_on_to(SYMBOL_SIGN, 0, 0);
    actions[SYMBOL_RUN][0] = go_on_to(SYMBOL_SIGNIFICANCE, column, 0);
    actions[SYMBOL_RUN][1] = go_on_to(SYMBOL_ROW_HIGH, 0, 0);
    for (uint32_t bit = 0; bit < 2; bit++) {
        actions[SYMBOL_ROW_HIGH][bit] = go_on_to(SYMBOL_ROW_LOW, low_mask(2U * bit), 0);
        actions[SYMBOL_ROW_LOW][bit] = go_on_to(SYMBOL_SIGN, low_mask(bit), 0);
        actions[SYMBOL_SIGN][bit] = go_on_to(SYMBOL_SIGNIFICANCE, 1, 1U + 2U * bit);
        actions[SYMBOL_REFINEMENT][bit] = go_on_to(SYMBOL_REFINEMENT, 1, 2U * bit);
    }
}

static void build_tables(void)
{
    build_quads(j2kcuda_first_row_codes, FIRST_ROW_CODES, true);
    build_quads(j2kcuda_later_rows_codes, LATER_ROWS_CODES, false);
    build_codewords(j2kcuda_first_row_codes, FIRST_ROW_CODES, tables.coder.codewords[0]);
    build_codewords(j2kcuda_later_rows_codes, LATER_ROWS_CODES, tables.coder.codewords[1]);
    for (uint32_t index = 0; index < RESIDUAL_MODES * 64U; index++)
        tables.ht.residuals[index] = residual_entry(index / 64U, index % 64U);
    for (uint32_t index = 0; index < CONTEXT_TABLES * NEIGHBOURHOODS; index++)
        tables.classic.contexts[index] =
            (uint8_t)context_entry(index / NEIGHBOURHOODS, index % NEIGHBOURHOODS);
    build_states(&tables.classic);
    build_actions(tables.classic.actions);
}

const struct block_tables *j2kcuda_lookup_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, build_tables);
    return &tables;
}
