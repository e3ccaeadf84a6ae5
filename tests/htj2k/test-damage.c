/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Damaged files in batches beside good ones. The GPU and the CPU must agree on each status and on any pixels,
 * and so must pinned memory, opened images and residence. Damage after the main header never costs a request
 * that accepts partial pictures its picture.
 *
 *     [J2KCUDA_TEST_VARIANTS=N] [J2KCUDA_TEST_SEED=N] test-damage [FILE...]
 *
 * The files, if any, are damaged instead of the fixtures. A variant depends only on its seed, which is one
 * more than the last one's, so a failure can be repeated alone.
 */
#include "fixtures/random.h"
#include "htj2k/opened.h"
#include "htj2k/pinned.h"
#include "support/host_memory.h"
#include "support/tap.h"

enum {
    PAIRS = 16,
    HEADER_BYTES = 200,
    LONGEST_RUN = 24,
    MOST_OUTPUT = 96 << 20
};

static struct bytes *sources;
static uint32_t source_count;

static void damage_once(struct bytes *file, uint64_t *random)
{
    static const uint8_t telling_values[] = {0x00, 0x01, 0x7F, 0x80, 0x8F, 0x90, 0xFF};
    const bool in_header = random_between(random, 0, 3) == 0 && file->size > HEADER_BYTES;
    const uint32_t at = random_between(random, 0, (in_header ? HEADER_BYTES : (uint32_t)file->size) - 1);
    const uint32_t left = (uint32_t)file->size - at;
    const uint32_t run = random_between(random, 1, left < LONGEST_RUN ? left : LONGEST_RUN);
    const uint8_t value = telling_values[random_between(random, 0, sizeof telling_values - 1)];
    switch (random_between(random, 0, 11)) {
    case 0:
        bytes_splice(file, at, run, NULL, 0);
        break;
    case 1:
        bytes_splice(file, at, 0, file->data + at, run);
        break;
    case 2:
        bytes_splice(file, at, left, NULL, 0);
        break;
    case 3:
    case 4:
        memset(file->data + at, value, run);
        break;
    case 5:
    case 6:
        for (uint32_t i = 0; i < run; i++)
            file->data[at + i] = (uint8_t)random_next(random);
        break;
    case 7:
        file->data[at] = value;
        break;
    default:
        file->data[at] ^= (uint8_t)(1U << random_between(random, 0, 7));
        break;
    }
}

static struct job *create_variant(uint32_t seed, struct bytes *file)
{
    uint64_t random = seed;
    const struct bytes source = sources[seed % source_count];
    *file = bytes_copy(source.data, source.size);
    for (uint32_t count = random_between(&random, 1, 4); count > 0 && file->size; count--)
        damage_once(file, &random);
    j2kcuda_request request = planar_request(*file);
    request.flags = random_between(&random, 0, 1) ? J2KCUDA_ACCEPT_PARTIAL : 0;
    request.flags |= random_between(&random, 0, 3) ? 0 : J2KCUDA_RGB;
    request.reduce = random_between(&random, 0, 7) == 0;
    request.flags |= random_between(&random, 0, 3) ? 0 : J2KCUDA_STRICT;
    /* Room for the source's picture, but not for every size that a damaged header may claim. */
    const size_t most = source.size < MOST_OUTPUT / 256 ? source.size * 256 : MOST_OUTPUT;
    return job_create_within(request, seed % 4 ? TO_DEVICE : TO_HOST, most);
}

static bool blames_the_file(j2kcuda_status status)
{
    return status == J2KCUDA_ERROR_CORRUPT || status == J2KCUDA_ERROR_TRUNCATED ||
           status == J2KCUDA_ERROR_UNSUPPORTED || status == J2KCUDA_ERROR_LIMIT ||
           status == J2KCUDA_ERROR_TOO_LARGE || status == J2KCUDA_ERROR_INVALID_ARGUMENT ||
           status == J2KCUDA_ERROR_OUTPUT_TOO_SMALL;
}

/* Up to and with the first SOT marker. */
static bool has_same_main_header(struct bytes file, struct bytes source)
{
    for (size_t end = 2; end + 2 <= source.size && end <= file.size; end++)
        if (bytes_get(source, end - 2, 4) == 0xFF90000A)
            return memcmp(file.data, source.data, end) == 0;
    return false;
}

/* A request that cannot be measured does not fit even the sound file. */
static void check_partial_rule(const struct job *variant, struct bytes file, struct bytes source)
{
    if (!(variant->request.flags & J2KCUDA_ACCEPT_PARTIAL) || variant->shape.channel_count == 0 ||
        !has_same_main_header(file, source) || !CHECK(has_pixels(variant)))
        return;
    j2kcuda_request request = variant->request;
    request.flags ^= J2KCUDA_ACCEPT_PARTIAL;
    struct job *exact = decode_on_cpu(request);
    if (variant->status == J2KCUDA_OK)
        expect_same_outcome(exact, variant);
    else
        CHECK(!has_pixels(exact) && variant->error.message[0]);
    job_free(exact);
}

enum route {
    PINNED,
    OPENED,
    RESIDENT,
    ROUTES
};

/* A plain job's request again, by another route. */
struct twin {
    struct bytes pinned;
    j2kcuda_image *image; /* null if the headers are refused */
};

static struct job *create_twin(const struct job *plain, enum route route, struct twin *twin)
{
    const j2kcuda_request *request = &plain->request;
    *twin = (struct twin){pinned_copy(request->bytes, request->length), NULL};
    if (route == PINNED)
        return job_create_within(of_kept_bytes(*request, twin->pinned), TO_PINNED, plain->size);
    j2kcuda_image_options options = memory_options(twin->pinned, 0);
    /* They can lead any other request past the damage. */
    options.ignore_length_markers = !(request->flags & J2KCUDA_STRICT) &&
                                    (!(request->flags & J2KCUDA_ACCEPT_PARTIAL) || request->reduce > 0);
    if (j2kcuda_image_open(&options, &twin->image, NULL) != J2KCUDA_OK)
        return job_create_within(*request, TO_DEVICE, plain->size);
    if (route == OPENED)
        return job_create_within(of_image(*request, twin->image), TO_DEVICE, plain->size);
    j2kcuda_error error;
    const j2kcuda_status status = make_resident(backend.decoder, twin->image, &error);
    const bool read_every_tile =
        plain->status == J2KCUDA_OK && plain->size > 0 && !request->reduce && !request->flags;
    if (status != J2KCUDA_OK && (!blames_the_file(status) || read_every_tile))
        tap_fail("it is not resident: %s", error.message);
    return job_create_within(of_image(*request, twin->image), TO_DEVICE, plain->size);
}

static void try_route(struct job *const *plain, size_t count, enum route route)
{
    struct twin twins[2 * PAIRS];
    struct job *jobs[2 * PAIRS] = {NULL};
    for (size_t i = 0; i < count; i++)
        jobs[i] = create_twin(plain[i], route, &twins[i]);
    (void)jobs_run_with(backend.decoder, jobs, count);
    for (size_t i = 0; i < count; i++) {
        if (!expect_same_outcome(jobs[i], plain[i]))
            tap_note("that was image %zu, %s", i,
                     route == PINNED   ? "in pinned memory"
                     : route == OPENED ? "opened"
                                       : "resident");
        j2kcuda_image_release(twins[i].image);
        pinned_free(&twins[i].pinned);
    }
    jobs_free(jobs, count);
}

/* The emulator and a driver's pinned allocations are slow, so there a batch takes one route, or none. */
static void try_routes(struct job *const *plain, size_t count, uint32_t first_seed)
{
    for (enum route route = 0; route < ROUTES; route++)
        if (!backend.driver || route == first_seed / PAIRS % (ROUTES + 1))
            try_route(plain, count, route);
}

/* Returns how many of the variants gave pixels. */
static uint32_t try_batch(uint32_t first_seed, size_t pairs)
{
    struct bytes files[PAIRS];
    struct job *jobs[2 * PAIRS] = {NULL};
    uint32_t decoded = 0;
    for (size_t i = 0; i < pairs; i++) {
        jobs[2 * i] = create_variant(first_seed + (uint32_t)i, &files[i]);
        jobs[2 * i + 1] =
            job_create(fixture_request(fixtures[(first_seed + i) * 5 % fixture_count].name), TO_DEVICE);
    }
    (void)jobs_run(jobs, 2 * pairs);
    try_routes(jobs, 2 * pairs, first_seed);
    for (size_t i = 0; i < pairs; i++) {
        const struct job *variant = jobs[2 * i];
        if (!has_pixels(variant) && !(blames_the_file(variant->status) && variant->error.message[0]))
            tap_fail("image %zu: %s: %s", 2 * i, j2kcuda_status_name(variant->status),
                     variant->error.message);
        check_partial_rule(variant, files[i], sources[(first_seed + i) % source_count]);
        decoded += has_pixels(variant);
        expect_fixture(jobs[2 * i + 1], fixtures[(first_seed + i) * 5 % fixture_count].name);
        bytes_free(&files[i]);
    }
    if (tap_failures())
        tap_note("image 2n of that batch has seed %u + n", first_seed);
    jobs_free(jobs, 2 * pairs);
    return decoded;
}

static void damaged_files_give_a_picture_or_an_error_and_harm_nothing(void)
{
    const uint32_t count = setting("J2KCUDA_TEST_VARIANTS", 480);
    const uint32_t seed = setting("J2KCUDA_TEST_SEED", 0);
    uint32_t decoded = 0;
    for (uint32_t done = 0; done < count && !tap_failures(); done += PAIRS)
        decoded += try_batch(seed + done, count - done < PAIRS ? count - done : PAIRS);
    tap_note("%u of %u variants gave a picture", decoded, count);
    if (count >= 100) /* else the damage is too light or too heavy to tell anything */
        CHECK(decoded > count / 20 && decoded < count - count / 20);
}

static void run_cases(void)
{
    RUN(damaged_files_give_a_picture_or_an_error_and_harm_nothing);
}

int main(int argc, char **argv)
{
    source_count = argc > 1 ? (uint32_t)argc - 1 : (uint32_t)fixture_count;
    sources = test_allocate(source_count * sizeof *sources);
    for (uint32_t i = 0; i < source_count; i++) {
        sources[i] = argc > 1 ? bytes_read(NULL, argv[i + 1]) : fixture_load(fixtures[i].name);
        if (!sources[i].data)
            tap_bail_out("cannot read %s", argv[i + 1]);
    }
    on_each_backend(run_cases);
    return tap_finish();
}
