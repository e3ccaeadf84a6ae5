/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Any bytes as a file: boxes, markers, packets and options, given whole, pinned, opened and resident. */
#include "fixtures/random.h"
#include "fuzz/targets.h"
#include "htj2k/boxes.h"
#include "htj2k/opened.h"
#include "htj2k/pinned.h"
#include "support/tap.h"

enum {
    MOST_OUTPUT = 128 << 10,
    OPTION_BYTES = 4
};

static struct job *decode_small(j2kcuda_request request)
{
    struct job *job = job_create_within(request, TO_DEVICE, MOST_OUTPUT);
    (void)jobs_run(&job, 1);
    CHECK(job->status != J2KCUDA_ERROR_INTERNAL);
    CHECK(job->status == J2KCUDA_OK || job->error.message[0]);
    return job;
}

static void choose_options(j2kcuda_request *request, const j2kcuda_info *info, uint64_t *random)
{
    request->reduce = random_between(random, 0, info->levels < 3 ? info->levels : 3);
    request->layers = random_between(random, 0, 2);
    request->flags = random_between(random, 0, 1) ? J2KCUDA_RGB : J2KCUDA_UPSAMPLE;
    request->flags |= random_between(random, 0, 1) ? J2KCUDA_ACCEPT_PARTIAL : 0;
    request->flags |= random_between(random, 0, 3) ? 0 : J2KCUDA_STRICT;
    request->layout = random_between(random, 0, 1) ? J2KCUDA_LAYOUT_PLANAR : J2KCUDA_LAYOUT_INTERLEAVED;
    if (random_between(random, 0, 1))
        request->sample_type =
            (j2kcuda_sample_type)random_between(random, J2KCUDA_SAMPLE_U8, J2KCUDA_SAMPLE_F32);
}

static j2kcuda_region choose_region(j2kcuda_request request, uint64_t *random)
{
    enum {
        LARGEST = 40
    };
    j2kcuda_region region = {0};
    j2kcuda_shape shape;
    j2kcuda_shape_init(&shape);
    if (j2kcuda_request_measure(&request, &shape, NULL, 0, NULL) != J2KCUDA_OK || !shape.width ||
        !shape.height)
        return region;
    region.width = random_between(random, 1, shape.width < LARGEST ? shape.width : LARGEST);
    region.height = random_between(random, 1, shape.height < LARGEST ? shape.height : LARGEST);
    region.x = random_between(random, 0, shape.width - region.width);
    region.y = random_between(random, 0, shape.height - region.height);
    return region;
}

/* Upsampled, every channel has the picture's grid. Floats may be NaN, which equals nothing. */
static void check_region(const struct job *part, const struct job *whole)
{
    static const struct picture unsubsampled = {0};
    if (has_pixels(whole) && part->request.region.width && whole->shape.sample_type < J2KCUDA_SAMPLE_F16)
        expect_crop(part, whole, &unsubsampled);
}

/* If a request that accepts partial pictures is refused for damage, so is the main header by itself. */
static void check_partial_rule(const struct job *job)
{
    j2kcuda_request header = job->request;
    j2kcuda_shape shape;
    j2kcuda_shape_init(&shape);
    if (!(header.flags & J2KCUDA_ACCEPT_PARTIAL) || job->shape.channel_count == 0 ||
        (job->status != J2KCUDA_ERROR_CORRUPT && job->status != J2KCUDA_ERROR_TRUNCATED))
        return;
    for (header.length = 2; header.length < job->request.length; header.length++)
        if (memcmp(header.bytes + header.length - 2, "\xFF\x90", 2) == 0 &&
            j2kcuda_request_measure(&header, &shape, NULL, 0, NULL) == J2KCUDA_OK)
            break;
    struct job *alone = decode_small(header);
    CHECK(!has_pixels(alone));
    job_free(alone);
}

static j2kcuda_image_options choose_opening(struct served_file *served, uint64_t *random)
{
    static const uint64_t gaps[] = {TINY_GAP, 40, 0};
    const uint64_t gap = gaps[random_between(random, 0, COUNT_OF(gaps) - 1)];
    j2kcuda_image_options options =
        random_between(random, 0, 3) ? served_options(served, gap) : memory_options(served->bytes, gap);
    options.ignore_length_markers = random_between(random, 0, 3) == 0;
    served->faulty_read = random_between(random, 0, 1) ? random_between(random, 1, 24) : 0;
    served->fault = (enum read_fault)random_between(random, 0, READ_FAULT_KINDS - 1);
    return options;
}

static bool has_met_fault(const struct served_file *served, uint64_t reads_before)
{
    return reads_before < served->faulty_read && served->faulty_read <= served->reads;
}

/* A read that fails costs only the call that needed it. */
static j2kcuda_image *open_despite_fault(j2kcuda_image_options options, const struct served_file *served)
{
    j2kcuda_image *image;
    const j2kcuda_status status = j2kcuda_image_open(&options, &image, NULL);
    CHECK_EQUAL(status, has_met_fault(served, 0) ? J2KCUDA_ERROR_READ : J2KCUDA_OK);
    return image ? image : open_image(options);
}

static struct job *decode_despite_fault(j2kcuda_request request, const struct served_file *served)
{
    const uint64_t reads_before = served->reads;
    struct job *job = job_create_within(request, TO_DEVICE, MOST_OUTPUT);
    job->status = j2kcuda_decoder_decode(backend.decoder, &job->request, NULL, &job->error);
    if (has_met_fault(served, reads_before)) {
        CHECK(!has_pixels(job));
        job->status = j2kcuda_decoder_decode(backend.decoder, &job->request, NULL, &job->error);
    }
    CHECK(job->status != J2KCUDA_ERROR_READ && job->status != J2KCUDA_ERROR_INTERNAL);
    job_collect(job);
    return job;
}

static void load_despite_fault(j2kcuda_image *image, bool is_sound)
{
    j2kcuda_error error;
    j2kcuda_status status = make_resident(backend.decoder, image, &error);
    if (status == J2KCUDA_ERROR_READ)
        status = make_resident(backend.decoder, image, &error);
    CHECK(status != J2KCUDA_ERROR_READ && status != J2KCUDA_ERROR_INTERNAL);
    CHECK(status == J2KCUDA_OK || !is_sound);
}

/*
 * An opened image gives what its bytes do. TLM and PLT can lead past damage, so with them that holds only for
 * a file that has none, whatever they claim, and for strict requests. It may become resident before either
 * request.
 */
static void check_opened(struct bytes file, bool is_sound, struct job *const *jobs, size_t count,
                         uint64_t *random)
{
    struct served_file served = {.bytes = file};
    const j2kcuda_image_options options = choose_opening(&served, random);
    j2kcuda_image *image = open_despite_fault(options, &served);
    const size_t resident_from = random_between(random, 0, (uint32_t)count + 1);
    for (size_t i = 0; image && i < count; i++) {
        if (i == resident_from)
            load_despite_fault(image, is_sound);
        struct job *twin = decode_despite_fault(of_image(jobs[i]->request, image), &served);
        if (is_sound || options.ignore_length_markers || (twin->request.flags & J2KCUDA_STRICT))
            expect_same_outcome(twin, jobs[i]);
        job_free(twin);
    }
    j2kcuda_image_release(image);
}

static void check_pinned(struct bytes file, const struct job *job)
{
    struct bytes pinned = pinned_copy(file.data, file.size);
    struct job *twin = job_create_within(of_kept_bytes(job->request, pinned), TO_PINNED, MOST_OUTPUT);
    (void)jobs_run_with(backend.decoder, &twin, 1);
    expect_same_outcome(twin, job);
    job_free(twin);
    pinned_free(&pinned);
}

void fuzz_file(const uint8_t *data, size_t size)
{
    struct bytes file = bytes_copy(data, size);
    j2kcuda_request request = planar_request(file);
    j2kcuda_channel components[4];
    j2kcuda_info info;
    j2kcuda_info_init(&info);
    const j2kcuda_status probed =
        j2kcuda_probe(file.data, size, &info, components, COUNT_OF(components), NULL);
    struct job *plain = decode_small(request);
    CHECK(probed == J2KCUDA_OK || !has_pixels(plain));
    const bool is_sound = plain->status == J2KCUDA_OK;
    job_free(plain);
    if (probed == J2KCUDA_OK) {
        uint64_t random = bytes_get(file, size - OPTION_BYTES, OPTION_BYTES);
        choose_options(&request, &info, &random);
        struct job *whole = decode_small(request);
        request.region = choose_region(request, &random);
        struct job *part = decode_small(request);
        check_region(part, whole);
        check_partial_rule(part);
        struct job *const jobs[] = {part, whole};
        check_opened(file, is_sound, jobs, COUNT_OF(jobs), &random);
        if (backend.driver)
            check_pinned(file, jobs[random_between(&random, 0, COUNT_OF(jobs) - 1)]);
        jobs_free(jobs, COUNT_OF(jobs));
    }
    bytes_free(&file);
}

static struct bytes boxed_seed(const char *name, struct bytes boxes)
{
    struct bytes stream = fixture_load(name);
    const struct bytes file =
        wrap_in_boxes(stream, "jph ", &fixture_named(name)->picture, boxes.data, boxes.size);
    bytes_free(&stream);
    bytes_free(&boxes);
    return file;
}

struct bytes file_seed(size_t index)
{
    if (index == 0)
        return boxed_seed("ht-tiny.j2c", palette_boxes(8));
    if (index == 1)
        return boxed_seed("ht-420.j2c", bytes_copy(LITERAL(SYCC_BOX "\0\0\0\20cdef\0\1\0\1\0\0\0\2")));
    return index - 2 < fixture_count ? fixture_load(fixtures[index - 2].name) : (struct bytes){0};
}
