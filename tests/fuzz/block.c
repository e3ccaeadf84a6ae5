/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Any bytes as one code-block, HT or classic, in a well-formed stream and beside a good image. */
#include "fuzz/targets.h"
#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "htj2k/synthetic.h"
#include "support/tap.h"

/* Each field is brought into its range, so every input reaches a block decoder. */
struct description {
    uint8_t style; /* the style byte, whose top bit asks here for the 9/7 wavelet */
    uint8_t log_width;
    uint8_t width[2], height[2];
    uint8_t planes;
    uint8_t missing_planes;
    uint8_t passes;
    uint8_t refinement_share; /* of the bytes, in 256ths */
    uint8_t roi_shift;        /* 0 if its top bit is clear */
};

enum {
    BYPASS = 0x01,
    TERMINATE = 0x04,
    IRREVERSIBLE = 0x80,
    FIRST_RAW_PASS = 10,
    DEEPEST = 32,
    MOST_SYNTHETIC_PLANES = 32,
    MOST_BAND_PLANES = 37,
    MOST_PLANES = 62,
    HAS_ROI = 0x80,
    MOST_PASSES = 164 /* in a packet */
};

static uint32_t band_planes(const struct description *block)
{
    return 1 + block->planes % (uint32_t)MOST_BAND_PLANES;
}

static uint32_t roi_shift(const struct description *block)
{
    return block->roi_shift & HAS_ROI
               ? (block->roi_shift & ~(uint32_t)HAS_ROI) % (MOST_PLANES + 1 - band_planes(block))
               : 0;
}

static uint32_t capped(uint32_t value, uint32_t cap)
{
    return value < cap ? value : cap;
}

static struct synthetic describe_image(const struct description *block)
{
    const uint32_t log_width = 2 + block->log_width % 9U;
    const uint32_t planes = capped(band_planes(block), MOST_SYNTHETIC_PLANES);
    return (struct synthetic){
        .width = 1 + (block->width[0] * 256U + block->width[1]) % (1U << log_width),
        .height = 1 + (block->height[0] * 256U + block->height[1]) % (4096U >> log_width),
        .depth = capped(planes + 1, DEEPEST),
        .planes = planes,
        .log_block_width = log_width,
        .log_block_height = 12 - log_width,
        .style = block->style & (block->style & STYLE_HT ? STYLE_HT | STYLE_CAUSAL : 0x3FU),
        .irreversible = block->style & IRREVERSIBLE,
    };
}

static void cut_ht_segments(struct packet *packet, const struct description *block, struct bytes data)
{
    const uint32_t refinement_passes = block->passes % 3U;
    const size_t refinement = refinement_passes ? data.size * block->refinement_share / 256 : 0;
    packet->pieces[0] = (struct piece){1, {data.data, data.size - refinement}};
    packet->pieces[1] = (struct piece){refinement_passes, {data.data + data.size - refinement, refinement}};
}

static void cut_classic_segments(struct packet *packet, uint32_t style, uint32_t passes, struct bytes data)
{
    size_t count = 0;
    for (uint32_t pass = 0; pass < capped(passes, MOST_PASSES) && count < MAX_PIECES; pass++) {
        count +=
            pass == 0 || style & TERMINATE || (style & BYPASS && pass >= FIRST_RAW_PASS && pass % 3 != 2);
        packet->pieces[count - 1].passes++;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t start = data.size * i / count;
        packet->pieces[i].data = (struct bytes){data.data + start, data.size * (i + 1) / count - start};
    }
}

/* Those beyond what the exponent can give. */
static void add_planes(struct bytes *stream, uint32_t guard_bits, uint32_t shift)
{
    const uint8_t region[] = {0, 0, (uint8_t)shift};
    stream->data[find_segment(*stream, QCD) + QCD_STYLE] += (uint8_t)(guard_bits << 5);
    if (shift)
        add_to_main_header(stream, RGN, region, sizeof region);
}

static struct bytes make_stream(const struct description *block, struct bytes data)
{
    const struct synthetic image = describe_image(block);
    const uint32_t planes = band_planes(block) + roi_shift(block);
    const uint32_t missing_planes = block->missing_planes % planes;
    const bool is_ht = image.style & STYLE_HT;
    struct packet packet = {0};
    if (is_ht)
        cut_ht_segments(&packet, block, data);
    else
        cut_classic_segments(&packet, image.style, 1 + block->passes % (3 * (planes - missing_planes) - 2),
                             data);
    struct bytes stream = synthetic_block_stream(&image, missing_planes, is_ht, &packet);
    add_planes(&stream, band_planes(block) - image.planes, roi_shift(block));
    return stream;
}

void fuzz_block(const uint8_t *data, size_t size)
{
    struct description block;
    if (size < sizeof block)
        return;
    memcpy(&block, data, sizeof block);
    struct bytes coded = bytes_copy(data + sizeof block, size - sizeof block);
    struct bytes stream = make_stream(&block, coded);
    const char *neighbour = block.style & STYLE_HT ? "ht-one-pixel.j2c" : "classic-tiny.j2c";
    j2kcuda_request concealing = planar_request(stream);
    concealing.flags = J2KCUDA_STRICT | J2KCUDA_ACCEPT_PARTIAL;
    struct job *jobs[] = {job_create(planar_request(stream), TO_DEVICE),
                          job_create(fixture_request(neighbour), TO_DEVICE),
                          job_create(concealing, TO_DEVICE)};
    (void)jobs_run(jobs, COUNT_OF(jobs));
    if (jobs[0]->status != J2KCUDA_OK && jobs[0]->status != J2KCUDA_ERROR_UNSUPPORTED)
        expect_status(jobs[0], J2KCUDA_ERROR_CORRUPT);
    CHECK(has_pixels(jobs[2]) || jobs[2]->status == J2KCUDA_ERROR_UNSUPPORTED);
    expect_fixture(jobs[1], neighbour);
    jobs_free(jobs, COUNT_OF(jobs));
    bytes_free(&stream);
    bytes_free(&coded);
}

/* Each style comes with 9 planes, with 37, and with 62. */
struct bytes block_seed(size_t index)
{
    static const uint8_t styles[] = {
        0, BYPASS, 0x3F, IRREVERSIBLE, STYLE_HT, STYLE_HT | STYLE_CAUSAL | IRREVERSIBLE};
    const uint8_t style = styles[index % COUNT_OF(styles)];
    const size_t round = index / COUNT_OF(styles);
    if (round > 2)
        return (struct bytes){0};
    const bool refined = style & STYLE_HT && style & STYLE_CAUSAL;
    uint32_t missing = 0;
    struct bytes file = fixture_load(style & STYLE_HT ? "ht-one-block.j2c" : "classic-one-block.j2c");
    struct piece piece = only_block(file, &missing);
    if (round && style & STYLE_HT) /* which allows magnitudes of any width */
        missing = round == 2 ? MOST_PLANES - 2 : MOST_BAND_PLANES - 2;
    const struct description block = {.style = style,
                                      .log_width = 4,
                                      .width = {0, 36},
                                      .height = {0, 22},
                                      .planes = round ? MOST_BAND_PLANES - 1 : 8,
                                      .missing_planes = (uint8_t)missing,
                                      .passes = refined ? 2 : (uint8_t)(piece.passes - 1),
                                      .refinement_share = 128,
                                      .roi_shift =
                                          round == 2 ? HAS_ROI | (MOST_PLANES - MOST_BAND_PLANES) : 0};
    if (refined)
        bytes_append(&piece.data, piece.data.data, piece.data.size);
    bytes_splice(&piece.data, 0, 0, &block, sizeof block);
    bytes_free(&file);
    return piece.data;
}
