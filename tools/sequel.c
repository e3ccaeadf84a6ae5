/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "sequel.h"

#include "big_endian.h"

enum {
    MARKER_BYTES = 2,
    SOT_BYTES = 10, /* up to the end of Psot */
    MARKER_SOC = 0xFF4F,
    MARKER_SOT = 0xFF90,
    MARKER_EOC = 0xFFD9,
    FEW_HOPS = 4096,
    SCAN_BYTES = 1 << 16,
    MOST_PADDING_BYTES = 4096
};

static const uint8_t end_marker[] = {0xFF, 0xD9};
static const uint8_t start_markers[] = {0xFF, 0x4F, 0xFF, 0x51};

/* Coded data cannot hold EOC. Returns the offset after it, or the file's length if there is none. */
static uint64_t scan_for_end(const struct input *input, uint64_t offset)
{
    uint8_t bytes[SCAN_BYTES];
    for (size_t count; (count = input_peek(input, offset, bytes, sizeof bytes)) >= sizeof end_marker;
         offset += count - 1) {
        const uint8_t *found = memmem(bytes, count, end_marker, sizeof end_marker);
        if (found)
            return offset + (uint64_t)(found - bytes) + MARKER_BYTES;
    }
    return input->file_length;
}

/* Steps over segments and tile-parts to the end, after any EOC. Returns the file's length if it does not get
 * there. */
static uint64_t find_end(const struct input *input, bool reads_all)
{
    uint64_t offset = MARKER_BYTES;
    uint8_t head[SOT_BYTES];
    for (uint64_t hops = 0; reads_all || hops < FEW_HOPS; hops++) {
        if (input_peek(input, offset, head, sizeof head) < sizeof head || head[0] != 0xFF)
            break;
        const uint32_t marker = big_endian(head, 2);
        const uint32_t length =
            marker == MARKER_SOT ? big_endian(head + 6, 4) : MARKER_BYTES + big_endian(head + 2, 2);
        if (marker == MARKER_EOC || marker == MARKER_SOC)
            return marker == MARKER_EOC ? offset + MARKER_BYTES : offset;
        if (length == 0)
            return reads_all ? scan_for_end(input, offset + SOT_BYTES) : input->file_length;
        offset += length;
    }
    return input->file_length;
}

bool sequel_exists(const struct input *input, const j2kcuda_info *info, bool reads_all)
{
    if (!input->is_large || info->container != J2KCUDA_CONTAINER_NONE)
        return info->has_more_codestreams;
    uint8_t next[MOST_PADDING_BYTES + sizeof start_markers] = {0};
    (void)input_peek(input, find_end(input, reads_all), next, sizeof next);
    size_t padding = 0;
    while (padding < MOST_PADDING_BYTES && next[padding] == 0)
        padding++;
    return memcmp(next + padding, start_markers, sizeof start_markers) == 0;
}
