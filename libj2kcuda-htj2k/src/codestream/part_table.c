/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/part_table.h"

#define PART_NUMBERS 256U

struct tile_part *j2kcuda_add_part(struct part_table *table, struct sot sot, struct range bytes,
                                   struct arena *arena)
{
    struct tile_part *older = table->tiles[sot.tile];
    struct tile_part *part = ARENA_NEW(arena, struct tile_part, 1);
    if (!part)
        return NULL;
    const uint32_t expected = max_u32(sot.number + 1U, sot.declared_count);
    *part = (struct tile_part){.next = older,
                               .bytes = bytes,
                               .found = older ? older->found + 1U : 1U,
                               .expected = (uint16_t)max_u32(expected, older ? older->expected : 0U),
                               .number = sot.number};
    table->tiles[sot.tile] = part;
    return part;
}

/* With too many parts the numbers have wrapped, and only the file's order is left. */
static struct tile_part *in_order(struct tile_part *newest)
{
    const bool has_wrapped = newest && newest->found > PART_NUMBERS;
    struct tile_part *first = NULL;
    for (struct tile_part *part = newest, *older; part; part = older) {
        struct tile_part **link = &first;
        while (!has_wrapped && *link && (*link)->number < part->number)
            link = &(*link)->next;
        older = part->next;
        part->next = *link;
        *link = part;
    }
    return first;
}

void j2kcuda_finish_part_table(const struct codestream *stream, struct part_table *table)
{
    for (uint32_t tile = 0; tile < tile_count(stream); tile++)
        table->tiles[tile] = in_order(table->tiles[tile]);
}
