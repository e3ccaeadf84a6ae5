/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What resident images take, and the bounds on that. */
#include "fixtures/random.h"
#include "htj2k/repeated.h"
#include "htj2k/resident.h"
#include "support/host_memory.h"
#include "support/tap.h"

static void the_limits_of_decoding_apply(void)
{
    static const j2kcuda_decoder_options limits[] = {
        {.max_tiles = 3}, {.max_components = 2}, {.max_blocks = 10}, {.max_packets = 2}};
    j2kcuda_image *image = open_fixture(TILED);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        j2kcuda_decoder *decoder = backend_decoder(limits[i]);
        CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_ERROR_LIMIT);
        expect_all_given_back(decoder);
        j2kcuda_decoder_release(decoder);
    }
    j2kcuda_image_release(image);
}

/* The last coded byte is then among the last of its allocation. */
static void an_image_needs_just_the_room_that_it_takes(const char *name)
{
    const uint64_t size = resident_size(file_of(name));
    j2kcuda_decoder *enough = bounded_decoder(size);
    j2kcuda_decoder *too_small = bounded_decoder(size - 1);
    j2kcuda_image *image = load_fixture(enough, name);
    j2kcuda_error error;
    CHECK(decodes_as_resident(enough, image, name));
    if (CHECK_EQUAL(make_resident(too_small, image, &error), J2KCUDA_ERROR_LIMIT))
        CHECK_CONTAINS(error.message, "resident bytes");
    CHECK(!decodes_as_resident(too_small, image, name));
    const j2kcuda_decoder_stats stats = backend_stats(too_small);
    CHECK(stats.allocated_resident_bytes == 0 && stats.resident_bytes_limit == size - 1);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(too_small);
    j2kcuda_decoder_release(enough);
}

struct guest {
    j2kcuda_image *image;
    const char *name;
};

static void replace_guest(j2kcuda_decoder *decoder, struct guest *guest, uint64_t *random, uint32_t *refusals)
{
    j2kcuda_image_release(guest->image);
    guest->name = any_name(random);
    guest->image = open_fixture(guest->name);
    const j2kcuda_status status = make_resident(decoder, guest->image, NULL);
    const j2kcuda_decoder_stats stats = backend_stats(decoder);
    CHECK(status == J2KCUDA_OK || status == J2KCUDA_ERROR_LIMIT);
    CHECK(stats.resident_bytes <= stats.allocated_resident_bytes &&
          stats.allocated_resident_bytes <= stats.resident_bytes_limit);
    *refusals += status != J2KCUDA_OK;
}

/* In the end one image fills it all, which needs every free part to have joined its neighbours. */
static void room_is_used_again_after_releases_in_any_order(void)
{
    enum {
        GUESTS = 32,
        TURNS = 1500
    };
    struct bytes large = repeated_in_precincts(3);
    j2kcuda_decoder *decoder = bounded_decoder(resident_size(large));
    struct guest guests[GUESTS] = {{0}};
    uint64_t random = 1;
    uint32_t refusals = 0;
    for (uint32_t turn = 0; turn < TURNS && !tap_failures(); turn++) {
        struct guest *guest = &guests[turn < GUESTS ? turn : random_between(&random, 0, GUESTS - 1)];
        if (guest->image && turn % (backend.fake ? 25 : 2) == 0)
            expect_whole(decoder, guest->image, guest->name);
        replace_guest(decoder, guest, &random, &refusals);
    }
    if (!CHECK(refusals > 0 && refusals < TURNS / 2))
        tap_note("%u were refused", refusals);
    for (size_t i = 0; i < GUESTS; i++)
        j2kcuda_image_release(guests[i].image);
    j2kcuda_image_release(open_resident(decoder, memory_options(large, 0)));
    expect_all_given_back(decoder);
    j2kcuda_decoder_release(decoder);
    bytes_free(&large);
}

static void thousands_of_small_images_take_little_memory(const char *name)
{
    enum {
        IMAGES = 2500,
        MOST_GROWTH = 3072
    };
    j2kcuda_image **images = (j2kcuda_image **)test_allocate(IMAGES * sizeof(void *));
    for (size_t i = 0; i < IMAGES; i++)
        images[i] = open_fixture(name);
    const uint64_t opened = image_stats(images[0]).memory_bytes;
    CHECK_EQUAL(j2kcuda_decoder_make_resident(backend.decoder, images, IMAGES, NULL, NULL), J2KCUDA_OK);
    const uint64_t resident = image_stats(images[0]).memory_bytes;
    const j2kcuda_decoder_stats stats = backend_stats(backend.decoder);
    CHECK(resident - opened < MOST_GROWTH && stats.allocated_resident_bytes <= 2 * stats.resident_bytes);
    for (size_t i = 0; i < IMAGES; i++) {
        if (i % (backend.fake ? 357 : 7) == 0)
            CHECK(decodes_as_resident(backend.decoder, images[i], name));
        j2kcuda_image_release(images[i]);
    }
    expect_all_given_back(backend.decoder);
    test_free((void *)images);
}

static j2kcuda_status try_within_bounds(j2kcuda_decoder *decoder, j2kcuda_image *image, const char *words)
{
    j2kcuda_error error;
    const j2kcuda_status status = make_resident(decoder, image, &error);
    if (status == J2KCUDA_OK)
        CHECK(backend_stats(decoder).resident_bytes > 0);
    else if (CHECK_EQUAL(status, J2KCUDA_ERROR_LIMIT) && CHECK_CONTAINS(error.message, words))
        expect_all_given_back(decoder);
    CHECK(image_stats(image).peak_memory_bytes <= image_stats(image).memory_bytes_limit);
    return status;
}

/* Returns the least bound that serves. */
static uint64_t raise_bound_of_image(j2kcuda_image_options options, const char *name)
{
    uint32_t refusals = 0;
    j2kcuda_status status = J2KCUDA_ERROR_LIMIT;
    while (status == J2KCUDA_ERROR_LIMIT && !tap_failures()) {
        j2kcuda_image *image = NULL;
        options.memory_bytes += 256;
        if (j2kcuda_image_open(&options, &image, NULL) != J2KCUDA_OK)
            continue;
        status = try_within_bounds(backend.decoder, image, "its limit of");
        refusals += status != J2KCUDA_OK;
        CHECK(status != J2KCUDA_OK || decodes_as_resident(backend.decoder, image, name));
        j2kcuda_image_release(image);
    }
    CHECK(refusals > 1);
    return options.memory_bytes;
}

static void every_bound_of_the_image_serves_or_names_itself(const char *name)
{
    struct served_file served = {.bytes = file_of(name)};
    (void)raise_bound_of_image(served_options(&served, 0), name);
}

static void indexes_give_way_at_the_bound_of_the_image(void)
{
    j2kcuda_image_options options = memory_options(file_of(TILED), 0);
    options.memory_bytes = raise_bound_of_image(options, TILED) + 1024;
    j2kcuda_image *image = open_image(options);
    expect_whole(backend.decoder, image, TILED);
    CHECK_EQUAL(try_within_bounds(backend.decoder, image, "its limit of"), J2KCUDA_OK);
    expect_whole(backend.decoder, image, TILED);
    j2kcuda_image_release(image);
}

/* Returns whether the image became resident, and a part of it could then be planned. */
static bool try_planning_bound(j2kcuda_image_options options, uint64_t bytes)
{
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.planning_bytes = bytes});
    j2kcuda_image *image = open_image(options);
    const bool is_resident = try_within_bounds(decoder, image, "limit of") == J2KCUDA_OK;
    CHECK(backend_stats(decoder).peak_planning_bytes <= bytes);
    struct job *job = decode_with(is_resident ? decoder : backend.decoder,
                                  region_request(image, middle_of_copy(2, 3)), TO_HOST);
    const bool is_planned = !(is_resident && job->status == J2KCUDA_ERROR_LIMIT) && expect_copies(job);
    job_free(job);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    return is_resident && is_planned;
}

/* The file is larger than the bound that serves, so it must pass through in parts. */
static void every_bound_on_planning_serves_or_names_itself(struct bytes file)
{
    struct served_file served = {.bytes = file};
    const j2kcuda_image_options ways[] = {memory_options(file, 0), served_options(&served, 0)};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        uint64_t bytes = 1024;
        while (!try_planning_bound(ways[i], bytes) && !tap_failures())
            bytes *= 2;
        if (!CHECK(bytes > 1024 && bytes < file.size))
            tap_note("%u bytes served for a file of %zu", (unsigned)bytes, file.size);
    }
    bytes_free(&file);
}

/* What follows a raw codestream, and what its tile-parts' headers hold, is not kept. */
static void only_coded_bytes_count_against_the_bound(void)
{
    struct bytes file = fixture_load(TINY);
    bytes_append(&file, NULL, 4096);
    j2kcuda_decoder *decoder = bounded_decoder(resident_size(file));
    j2kcuda_image_release(open_resident(decoder, memory_options(file, 0)));
    j2kcuda_decoder_release(decoder);
    bytes_free(&file);
}

static void a_large_file_without_hope_is_refused_unread(void)
{
    struct served_file served = {.bytes = fixture_load(TILED)};
    bytes_append(&served.bytes, NULL, 32 << 20);
    j2kcuda_decoder *decoder = bounded_decoder(8 << 20);
    j2kcuda_image *image = open_image(served_options(&served, 0));
    const uint64_t reads = served.reads;
    CHECK_EQUAL(try_within_bounds(decoder, image, "no room"), J2KCUDA_ERROR_LIMIT);
    CHECK_EQUAL(served.reads, reads);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    bytes_free(&served.bytes);
}

/* They take several slabs, and none may end in a part that is too small for one. */
static void like_images_fill_the_bound(struct bytes file)
{
    const uint64_t size = resident_size(file);
    const size_t count = (size_t)((5 << 20) / size + 2);
    j2kcuda_decoder *decoder = bounded_decoder(count * size);
    j2kcuda_image **images = (j2kcuda_image **)test_allocate(count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        images[i] = open_resident(decoder, memory_options(file, 0));
    CHECK_EQUAL(backend_stats(decoder).resident_bytes, count * size);
    for (size_t i = 0; i < count; i++)
        j2kcuda_image_release(images[i]);
    test_free((void *)images);
    j2kcuda_decoder_release(decoder);
    bytes_free(&file);
}

static void a_released_decoder_leaves_its_room_in_the_image_to_the_next(void)
{
    j2kcuda_image_options options = memory_options(file_of(TILED), 0);
    options.memory_bytes = raise_bound_of_image(options, TILED);
    j2kcuda_image *image = open_image(options);
    for (int i = 0; i < 3; i++) {
        j2kcuda_decoder *decoder = bounded_decoder(0);
        CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_OK);
        j2kcuda_decoder_release(decoder);
    }
    j2kcuda_image_release(image);
}

static void loading_pins_no_more_than_the_bound_on_staging(struct bytes file)
{
    const uint64_t bound = file.size / 8;
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.staging_bytes = bound});
    j2kcuda_context *context = j2kcuda_decoder_context(decoder);
    j2kcuda_pinned_snapshot pinned;
    CHECK_EQUAL(j2kcuda_pinned_trim(context, NULL), J2KCUDA_OK);
    j2kcuda_image_release(open_resident(decoder, memory_options(file, 0)));
    CHECK_EQUAL(j2kcuda_pinned_inspect(context, &pinned, NULL), J2KCUDA_OK);
    CHECK(pinned.total.now.bytes > 0 && pinned.total.now.bytes <= bound);
    j2kcuda_decoder_release(decoder);
    bytes_free(&file);
}

static void idle_slots_give_way_at_the_contexts_budget(void)
{
    j2kcuda_context_options options;
    j2kcuda_context *context = NULL;
    j2kcuda_context_options_init(&options);
    options.host_cap = 1 << 20;
    if (!CHECK_EQUAL(j2kcuda_context_create(&options, &context, NULL), J2KCUDA_OK))
        return;
    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.context = context});
    j2kcuda_image *image = open_fixture(TINY);
    expect_whole(decoder, image, TINY);
    CHECK_EQUAL(backend_stats(decoder).staging_bytes, options.host_cap);
    CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_OK);
    expect_whole(decoder, image, TINY);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    j2kcuda_context_release(context);
}

/* Other programs have taken the rest. */
static void an_image_fits_in_the_last_of_the_devices_memory(void)
{
    j2kcuda_decoder *decoder = bounded_decoder(0);
    j2kcuda_image *image = open_fixture(TILED);
    const struct fakecuda_settings usual = backend.fake->settings();
    struct fakecuda_settings settings = usual;
    settings.device_memory = backend.fake->books().objects[FAKECUDA_DEVICE_MEMORY].live_bytes;
    backend.fake->configure(&settings);
    CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_ERROR_DEVICE_NOMEM);
    settings.device_memory += 1 << 20;
    backend.fake->configure(&settings);
    CHECK_EQUAL(make_resident(decoder, image, NULL), J2KCUDA_OK);
    backend.fake->configure(&usual);
    CHECK(decodes_as_resident(decoder, image, TILED));
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
}

static void run_cases(void)
{
    RUN(the_limits_of_decoding_apply);
    RUN_WITH(an_image_needs_just_the_room_that_it_takes, "ht-one-block.j2c");
    RUN_WITH(an_image_needs_just_the_room_that_it_takes, "classic-one-block.j2c");
    RUN_WITH(an_image_needs_just_the_room_that_it_takes, "classic-packet-lengths.j2c");
    RUN_WITH(an_image_needs_just_the_room_that_it_takes, "ht-thin-tiles.j2c");
    RUN(only_coded_bytes_count_against_the_bound);
    RUN(a_large_file_without_hope_is_refused_unread);
    RUN(room_is_used_again_after_releases_in_any_order);
    RUN_WITH(thousands_of_small_images_take_little_memory, "ht-resolution-parts.j2c");
    RUN_WITH(thousands_of_small_images_take_little_memory, "classic-rgb.jp2");
    RUN_WITH(every_bound_of_the_image_serves_or_names_itself, "classic-packet-lengths.j2c");
    RUN(indexes_give_way_at_the_bound_of_the_image);
    RUN_WITH(every_bound_on_planning_serves_or_names_itself, repeated_in_tiles(12));
    RUN_WITH(every_bound_on_planning_serves_or_names_itself, repeated_in_precincts(12));
    RUN_WITH(like_images_fill_the_bound, repeated_in_precincts(12));
    RUN(a_released_decoder_leaves_its_room_in_the_image_to_the_next);
    if (backend.driver) {
        RUN_WITH(loading_pins_no_more_than_the_bound_on_staging, repeated_in_precincts(12));
        RUN(idle_slots_give_way_at_the_contexts_budget);
    }
    if (backend.fake)
        RUN(an_image_fits_in_the_last_of_the_devices_memory);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
