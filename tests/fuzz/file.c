/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Any bytes as a file: boxes, markers, packets and options. */
#include "fixtures/random.h"
#include "fuzz/targets.h"
#include "htj2k/boxes.h"
#include "htj2k/expect.h"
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
    if (whole->status == J2KCUDA_OK && part->request.region.width &&
        whole->shape.sample_type < J2KCUDA_SAMPLE_F16)
        expect_crop(part, whole, &unsubsampled);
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
    job_free(plain);
    if (probed == J2KCUDA_OK) {
        uint64_t random = bytes_get(file, size - OPTION_BYTES, OPTION_BYTES);
        choose_options(&request, &info, &random);
        struct job *whole = decode_small(request);
        request.region = choose_region(request, &random);
        struct job *part = decode_small(request);
        check_region(part, whole);
        jobs_free((struct job *[]){whole, part}, 2);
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
