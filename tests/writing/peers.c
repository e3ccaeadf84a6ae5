/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "writing/peers.h"

#include "fixtures/catalogue.h"
#include "support/tap.h"
#include "writing/verdicts.h"

#include <stdio.h>

static const char *const peer_names[PEERS] = {"openjph", "openjpeg"};

struct bytes peer_decode(enum peer peer, struct bytes file, uint32_t reduce)
{
    char line[64];
    (void)snprintf(line, sizeof line, "peer-decode %s %u", peer_names[peer], reduce);
    return codecs_filter(line, file);
}

void require_peers(void)
{
    struct bytes file = fixture_load("ht-tiny.j2c");
    for (enum peer peer = 0; peer < PEERS; peer++) {
        struct bytes samples = peer_decode(peer, file, 0);
        if (!samples.size)
            tap_bail_out("peer-decode is not on PATH, or cannot run %s", peer_names[peer]);
        bytes_free(&samples);
    }
    bytes_free(&file);
}

/* OpenJPEG refuses HT blocks under a region of interest. */
static bool has_region_of_interest(struct bytes file)
{
    const struct bytes stream = codestream_of(file);
    bool found = find_segment(stream, RGN);
    for (size_t part = find_segment(stream, SOT); part && !found; part = next_tile_part(stream, part))
        found = has_in_tile_header(stream, part, RGN);
    return found;
}

uint32_t expect_same_from_openjpeg(struct bytes file, struct bytes source)
{
    uint32_t compared = 0;
    for (uint32_t reduce = 0; reduce <= info_of(source).levels; reduce++) {
        struct bytes before = peer_decode(PEER_OPENJPEG, source, reduce);
        struct bytes after = peer_decode(PEER_OPENJPEG, file, reduce);
        const bool reads_both = before.data && after.data;
        compared += reads_both;
        if (before.data && !after.data && !has_region_of_interest(file))
            tap_fail("OpenJPEG reads only the source at reduction %u", reduce);
        if (reads_both && (after.size != before.size || memcmp(after.data, before.data, after.size) != 0))
            tap_fail("OpenJPEG gives other samples at reduction %u", reduce);
        bytes_free(&before);
        bytes_free(&after);
    }
    return compared;
}
