/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "writing/verdicts.h"

#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "htj2k/opened.h"
#include "support/tap.h"

enum {
    BOX_HEADER = 8,
    LONG_BOX_HEADER = 16,
    USUAL_BLOCK_SIDE = 64,
    HAS_CAP = 0x4000 /* in Rsiz */
};

j2kcuda_info info_of(struct bytes file)
{
    j2kcuda_info info;
    j2kcuda_error error;
    j2kcuda_info_init(&info);
    if (j2kcuda_probe(file.data, file.size, &info, NULL, 0, &error) != J2KCUDA_OK)
        tap_fail("the file cannot be probed: %s", error.message);
    return info;
}

struct bytes codestream_of(struct bytes file)
{
    if (bytes_get(file, 0, 2) == SOC)
        return file;
    for (size_t at = 0, size;; at += size) {
        const size_t header = bytes_get(file, at, 4) == 1 ? LONG_BOX_HEADER : BOX_HEADER;
        size = bytes_get(file, header == BOX_HEADER ? at : at + LONG_BOX_HEADER - 4, 4);
        size = size ? size : file.size - at;
        if (memcmp(file.data + at + 4, "jp2c", 4) == 0)
            return (struct bytes){file.data + at + header, size - header};
    }
}

static struct job *decode_planes(struct bytes file, uint32_t reduce, uint32_t flags)
{
    j2kcuda_request request = planar_request(file);
    request.reduce = reduce;
    request.flags = flags;
    return decode_on_cpu(request);
}

struct job *read_back(struct bytes file, uint32_t reduce)
{
    return decode_planes(file, reduce, J2KCUDA_STRICT);
}

bool has_in_tile_header(struct bytes stream, size_t part, enum marker marker)
{
    for (size_t at = part; bytes_get(stream, at, 2) != SOD; at += segment_size(stream, at))
        if (bytes_get(stream, at, 2) == marker)
            return true;
    return false;
}

/* A part without packets has no lengths to list. */
static bool expect_length_markers(struct bytes stream, uint32_t flags)
{
    bool is_right = CHECK_EQUAL(find_segment(stream, TLM) != 0, (flags & J2KCUDA_WRITE_TLM) != 0);
    for (size_t part = find_segment(stream, SOT); is_right && part; part = next_tile_part(stream, part))
        if (tile_part_body(stream, part) < tile_part_end(stream, part))
            is_right = CHECK_EQUAL(has_in_tile_header(stream, part, PLT), (flags & J2KCUDA_WRITE_PLT) != 0);
    return is_right;
}

static bool expect_ht_stream(struct bytes file, uint32_t flags)
{
    const j2kcuda_info info = info_of(file);
    if (!CHECK_EQUAL(info.coder, J2KCUDA_CODER_HT))
        return false;
    const struct bytes stream = codestream_of(file);
    return CHECK_EQUAL(info.layers, 1) && CHECK(info.profile & HAS_CAP) && CHECK(find_segment(stream, CAP)) &&
           CHECK(!info.has_more_codestreams) && CHECK_EQUAL(bytes_get(stream, stream.size - 2, 2), EOC) &&
           CHECK_EQUAL(tile_part_end(stream, last_tile_part(stream)), stream.size - 2) &&
           expect_length_markers(stream, flags);
}

static bool expect_settings(struct bytes file, const j2kcuda_encoding *encoding)
{
    const j2kcuda_info info = info_of(file);
    const struct bytes stream = codestream_of(file);
    const uint32_t precincts = encoding->precinct_width && encoding->precinct_width < 1U << 15
                                   ? stream.data[find_segment(stream, COD) + COD_WAVELET + 1]
                                   : 0;
    return CHECK_EQUAL(info.container, encoding->container) && CHECK_EQUAL(info.levels, encoding->levels) &&
           CHECK_EQUAL(info.progression, encoding->progression) &&
           CHECK_EQUAL(info.reversible, !encoding->quality && encoding->step == 0 && !encoding->size_limit) &&
           CHECK_EQUAL(info.block_width, encoding->block_width ? encoding->block_width : USUAL_BLOCK_SIDE) &&
           CHECK_EQUAL(info.block_height,
                       encoding->block_height ? encoding->block_height : USUAL_BLOCK_SIDE) &&
           CHECK(encoding->tile_width ? info.tile_width == encoding->tile_width : info.tiles_across == 1) &&
           CHECK(encoding->tile_height ? info.tile_height == encoding->tile_height : info.tiles_down == 1) &&
           (!precincts || (CHECK_EQUAL(1U << precincts % 16, encoding->precinct_width) &&
                           CHECK_EQUAL(1U << precincts / 16, encoding->precinct_height))) &&
           CHECK_EQUAL(bytes_get(stream, find_segment(stream, SIZ) + SIZ_X0, 4), encoding->origin_x) &&
           CHECK_EQUAL(bytes_get(stream, find_segment(stream, SIZ) + SIZ_X0 + 4, 4), encoding->origin_y);
}

static bool expect_channels(const struct job *job, const j2kcuda_channel *channels, uint32_t count)
{
    bool same = CHECK_EQUAL(job->shape.channel_count, count);
    for (uint32_t c = 0; same && c < count; c++)
        same = CHECK_EQUAL(job->channels[c].width, channels[c].width) &&
               CHECK_EQUAL(job->channels[c].height, channels[c].height) &&
               CHECK_EQUAL(job->channels[c].depth, channels[c].depth) &&
               CHECK_EQUAL(job->channels[c].is_signed, channels[c].is_signed) &&
               CHECK_EQUAL(job->channels[c].is_float, channels[c].is_float);
    return same;
}

bool expect_subject(const struct task *task, double tolerance)
{
    bool same = expect_written(task);
    if (same) {
        struct job *job = read_back(task->file, 0);
        same = expect_status(job, J2KCUDA_OK) && expect_ht_stream(task->file, task->encoding.flags) &&
               expect_settings(task->file, &task->encoding) &&
               expect_channels(job, task->subject->channels, task->encoding.channel_count) &&
               expect_samples(job, subject_value, task->subject, tolerance);
        job_free(job);
    }
    if (!same)
        subject_describe(task->subject);
    return same;
}

static bool expect_same_facts(const j2kcuda_info *info, const j2kcuda_info *source)
{
    return CHECK(info->width == source->width && info->height == source->height) &&
           CHECK(info->tile_width == source->tile_width && info->tile_height == source->tile_height) &&
           CHECK_EQUAL(info->levels, source->levels) && CHECK_EQUAL(info->reversible, source->reversible) &&
           CHECK_EQUAL(info->component_transform, source->component_transform);
}

/* A tile may have fewer levels than the main header says, and both files then refuse the reduction. */
static bool expect_same_planes(struct bytes file, struct bytes source, uint32_t reduce)
{
    struct job *jobs[] = {read_back(file, reduce), decode_planes(source, reduce, 0)};
    const bool same = expect_same_outcome(jobs[0], jobs[1]) &&
                      (reduce || expect_status(jobs[1], J2KCUDA_OK)) &&
                      expect_channels(jobs[0], jobs[1]->channels, jobs[1]->shape.channel_count);
    if (!same)
        tap_fail("that was at reduction %u", reduce);
    jobs_free(jobs, COUNT_OF(jobs));
    return same;
}

bool expect_transcoded(const struct task *task)
{
    const j2kcuda_transcoding *transcoding = &task->transcoding;
    const struct bytes source = {(uint8_t *)transcoding->bytes, transcoding->length};
    if (!expect_written(task) || !expect_same_planes(task->file, source, 0))
        return false;
    const j2kcuda_info before = info_of(source);
    const j2kcuda_info after = info_of(task->file);
    bool same = expect_ht_stream(task->file, transcoding->flags) && expect_same_facts(&after, &before) &&
                CHECK_EQUAL(after.progression,
                            transcoding->sets_progression ? transcoding->progression : before.progression);
    for (uint32_t reduce = 1; same && reduce <= before.levels; reduce++)
        same = expect_same_planes(task->file, source, reduce);
    return same;
}

bool expect_failure(const struct task *task, j2kcuda_status status, const char *words)
{
    if (task->status != status) {
        tap_fail("the status is %s (%s), expected %s (%s)", j2kcuda_status_name(task->status),
                 task->status ? task->error.message : "", j2kcuda_status_name(status), words);
        return false;
    }
    struct job *job = decode_planes((struct bytes){task->file.data, task_capacity(task)}, 0, 0);
    const bool is_right = CHECK(!has_pixels(job)) && CHECK_EQUAL(task->error.status, status) &&
                          CHECK(task->error.message[0]) && CHECK_CONTAINS(task->error.message, words);
    job_free(job);
    return is_right;
}
