/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/opened.h"

#include "fixtures/random.h"
#include "support/tap.h"

#include <errno.h>

static int64_t serve(void *user, uint64_t offset, uint8_t *target, size_t length)
{
    struct served_file *file = user;
    if (!CHECK(length > 0 && offset <= file->bytes.size && length <= file->bytes.size - offset))
        return -EINVAL;
    const uint64_t number = ++file->reads;
    if (number == file->faulty_read || (file->fault_period && number % file->fault_period == 0)) {
        memset(target, 0, length); /* which would pass for empty packets, if it were used */
        if (file->fault == READ_FAILS)
            return -EIO;
        return (int64_t)length + (file->fault == READ_IS_SHORT ? -1 : 1);
    }
    memcpy(target, file->bytes.data + offset, length);
    file->bytes_read += length;
    return (int64_t)length;
}

static void count_close(void *user)
{
    ((struct served_file *)user)->closes++;
}

j2kcuda_image_options memory_options(struct bytes file, uint64_t gap_bytes)
{
    j2kcuda_image_options options;
    j2kcuda_image_options_init(&options);
    options.bytes = file.data;
    options.length = file.size;
    options.gap_bytes = gap_bytes;
    return options;
}

j2kcuda_image_options served_options(struct served_file *file, uint64_t gap_bytes)
{
    j2kcuda_image_options options = memory_options(file->bytes, gap_bytes);
    options.bytes = NULL;
    options.read = serve;
    options.close = count_close;
    options.user = file;
    return options;
}

j2kcuda_image *open_image(j2kcuda_image_options options)
{
    j2kcuda_image *image = NULL;
    j2kcuda_error error;
    if (j2kcuda_image_open(&options, &image, &error) != J2KCUDA_OK)
        tap_fail("the image was refused: %s", error.message);
    return image;
}

j2kcuda_image_stats image_stats(const j2kcuda_image *image)
{
    j2kcuda_image_stats stats;
    j2kcuda_image_stats_init(&stats);
    CHECK_EQUAL(j2kcuda_image_inspect(image, &stats, NULL), J2KCUDA_OK);
    return stats;
}

j2kcuda_status make_resident(j2kcuda_decoder *decoder, j2kcuda_image *image, j2kcuda_error *error)
{
    j2kcuda_status own = J2KCUDA_PARTIAL;
    const j2kcuda_status status = j2kcuda_decoder_make_resident(decoder, &image, 1, &own, error);
    CHECK_EQUAL(own, status);
    CHECK(status == J2KCUDA_OK || !error || (error->status == status && error->message[0]));
    return status;
}

j2kcuda_request of_image(j2kcuda_request request, j2kcuda_image *image)
{
    request.bytes = NULL;
    request.length = 0;
    request.image = image;
    return request;
}

j2kcuda_request region_request(j2kcuda_image *image, j2kcuda_region region)
{
    j2kcuda_request request;
    j2kcuda_request_init_image(&request, image);
    request.layout = J2KCUDA_LAYOUT_PLANAR;
    request.region = region;
    return request;
}

bool expect_image_gives(j2kcuda_image *image, const struct job *job)
{
    struct job *twin = job_create_within(of_image(job->request, image), TO_DEVICE, job->size);
    twin->status = j2kcuda_decoder_decode(backend.decoder, &twin->request, NULL, &twin->error);
    job_collect(twin);
    const bool same = expect_same_outcome(twin, job);
    const j2kcuda_request *request = &job->request;
    if (!same)
        tap_fail("that was region %u,%u,%u,%u, reduce %u, layers %u", request->region.x, request->region.y,
                 request->region.width, request->region.height, request->reduce, request->layers);
    job_free(twin);
    return same;
}

struct job *expect_damage(j2kcuda_request request, j2kcuda_status status, const char *words)
{
    struct served_file served = {.bytes = bytes_copy(request.bytes, request.length)};
    struct job *refused = decode(request);
    request.flags |= J2KCUDA_ACCEPT_PARTIAL;
    struct job *partial = decode(request);
    if (expect_status(refused, status) && expect_status(partial, J2KCUDA_PARTIAL)) {
        CHECK_CONTAINS(refused->error.message, words);
        CHECK_CONTAINS(partial->error.message, refused->error.message);
    }
    for (uint32_t is_resident = 0; is_resident < 2; is_resident++) {
        j2kcuda_image *image = open_image(served_options(&served, TINY_GAP));
        if (is_resident) /* which succeeds only if the damage is in the blocks */
            (void)make_resident(backend.decoder, image, NULL);
        expect_image_gives(image, partial);
        expect_image_gives(image, refused);
        j2kcuda_image_release(image);
    }
    job_free(refused);
    bytes_free(&served.bytes);
    return partial;
}

struct placed_picture {
    const struct picture *picture;
    uint32_t x, y;
};

static double placed_value(const void *data, uint32_t channel, uint32_t x, uint32_t y)
{
    const struct placed_picture *placed = data;
    return picture_value(placed->picture, channel, placed->x + x, placed->y + y);
}

bool expect_picture_region(const struct job *job, const struct picture *picture)
{
    const struct placed_picture placed = {picture, job->request.region.x, job->request.region.y};
    return expect_samples(job, placed_value, &placed, 0);
}

static j2kcuda_request random_part(j2kcuda_request request, const j2kcuda_info *info, uint64_t *random)
{
    j2kcuda_shape shape;
    j2kcuda_shape_init(&shape);
    request.reduce = random_between(random, 0, info->levels < 2 ? info->levels : 2);
    request.layers = random_between(random, 0, info->layers);
    while (j2kcuda_request_measure(&request, &shape, NULL, 0, NULL) != J2KCUDA_OK && request.reduce > 0)
        request.reduce--; /* a tiny picture may have no pixels left */
    request.region.width = random_between(random, 1, (shape.width + 3) / 4);
    request.region.height = random_between(random, 1, (shape.height + 3) / 4);
    request.region.x = random_between(random, 0, shape.width - request.region.width);
    request.region.y = random_between(random, 0, shape.height - request.region.height);
    return request;
}

struct job *decode_on_cpu(j2kcuda_request request)
{
    return decode_with(backend.cpu_decoder ? backend.cpu_decoder : backend.decoder, request, TO_HOST);
}

void make_plain_jobs(struct bytes file, const char *name, struct job *jobs[PLAIN_JOBS], uint64_t *random)
{
    j2kcuda_request request = planar_request(file);
    j2kcuda_info info;
    j2kcuda_info_init(&info);
    CHECK_EQUAL(j2kcuda_probe(file.data, file.size, &info, NULL, 0, NULL), J2KCUDA_OK);
    size_t count = 0;
    jobs[count++] = decode_on_cpu(request);
    for (const struct reference *part = references; part < references + reference_count; part++) {
        request.reduce = part->reduce;
        request.layers = part->layers;
        if (strcmp(part->fixture, name) == 0 && (part->reduce || part->layers) && count < PLAIN_JOBS / 2)
            jobs[count++] = decode_on_cpu(request);
    }
    for (size_t i = 0; i < count; i++)
        expect_fixture(jobs[i], name);
    while (count < PLAIN_JOBS)
        jobs[count++] = decode_on_cpu(random_part(planar_request(file), &info, random));
}

static void shuffle(struct job *jobs[PLAIN_JOBS], uint64_t *random)
{
    for (uint32_t i = 1; i < PLAIN_JOBS; i++) {
        const uint32_t other = random_between(random, 0, i);
        struct job *moved = jobs[i];
        jobs[i] = jobs[other];
        jobs[other] = moved;
    }
}

static void expect_each_in_turn(j2kcuda_image_options options, struct job *jobs[PLAIN_JOBS], uint64_t *random)
{
    j2kcuda_image *image = open_image(options);
    shuffle(jobs, random);
    for (size_t i = 0; image && i < PLAIN_JOBS; i++)
        if (!expect_image_gives(image, jobs[i]))
            tap_fail("that was from %s, with gaps of %u", options.read ? "a read function" : "memory",
                     (unsigned)options.gap_bytes);
    j2kcuda_image_release(image);
}

/* The batch's threads race to index the tiles. */
static void expect_all_at_once(j2kcuda_image_options options, struct job *const jobs[PLAIN_JOBS])
{
    struct job *twins[PLAIN_JOBS];
    j2kcuda_image *image = open_image(options);
    for (size_t i = 0; i < PLAIN_JOBS; i++)
        twins[i] = job_create(of_image(jobs[i]->request, image), TO_DEVICE);
    j2kcuda_batch *batch = jobs_submit(backend.decoder, twins, PLAIN_JOBS, NULL);
    j2kcuda_image_release(image);
    (void)jobs_finish(batch, twins, PLAIN_JOBS);
    for (size_t i = 0; i < PLAIN_JOBS; i++)
        if (jobs[i]->size > 0)
            expect_same_bytes(twins[i], jobs[i]);
    jobs_free(twins, PLAIN_JOBS);
}

void expect_opened_fixture(struct bytes file, const char *name)
{
    static const uint64_t gaps[] = {TINY_GAP, 40, 0, UINT64_MAX};
    struct served_file served = {.bytes = file};
    struct job *jobs[PLAIN_JOBS];
    uint64_t random = file.size;
    make_plain_jobs(file, name, jobs, &random);
    expect_all_at_once(served_options(&served, TINY_GAP), jobs);
    /* Only the batch is repeated on a GPU: the ways differ before a backend is reached. */
    for (size_t i = 0; !backend.driver && i < COUNT_OF(gaps); i++)
        expect_each_in_turn(served_options(&served, gaps[i]), jobs, &random);
    if (backend.driver)
        expect_all_at_once(memory_options(file, 0), jobs);
    else
        expect_each_in_turn(memory_options(file, TINY_GAP), jobs, &random);
    jobs_free(jobs, PLAIN_JOBS);
}
