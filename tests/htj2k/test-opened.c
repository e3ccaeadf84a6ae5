/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Every fixture as an opened image, and one image shared by threads and decoders. */
#include "fixtures/random.h"
#include "htj2k/boxes.h"
#include "htj2k/opened.h"
#include "htj2k/repeated.h"
#include "support/tap.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    THREADS = 4,
    COPIES = 8
};

static void a_file_with_boxes_on_both_sides_of_its_codestream(void)
{
    const char *name = "classic-packet-lengths.j2c";
    struct bytes stream = fixture_load(name);
    struct bytes file = wrap_in_boxes(stream, "jp2 ", &fixture_named(name)->picture, LITERAL(GREY_BOX));
    append_box(&file, "xml ", LITERAL("<after>\xFF\x90\xFF\xD9</after>"));
    expect_opened_fixture(file, name);
    bytes_free(&file);
    bytes_free(&stream);
}

struct sharer {
    pthread_t thread;
    j2kcuda_image *image; /* a reference of its own */
    j2kcuda_decoder *decoder;
    uint64_t random;
};

static void *decode_regions(void *data)
{
    struct sharer *sharer = data;
    for (int i = 0; i < (backend.fake ? 6 : 60); i++) {
        const uint32_t copy = random_between(&sharer->random, 0, COPIES * COPIES - 1);
        const j2kcuda_region region = middle_of_copy(copy % COPIES, copy / COPIES);
        struct job *job = decode_with(sharer->decoder, region_request(sharer->image, region), TO_HOST);
        expect_copies(job);
        job_free(job);
        const j2kcuda_image_stats stats = image_stats(sharer->image);
        CHECK(stats.peak_memory_bytes <= stats.memory_bytes_limit);
    }
    j2kcuda_image_release(sharer->image);
    return NULL;
}

/* Just what opening and one region take, so that the threads keep dropping each other's indexes. */
static uint64_t tight_limit(j2kcuda_image_options options)
{
    for (options.memory_bytes = 1024;; options.memory_bytes += 1024) {
        j2kcuda_image *image = NULL;
        (void)j2kcuda_image_open(&options, &image, NULL);
        struct job *job = decode_with(backend.decoder, region_request(image, middle_of_copy(3, 3)), TO_HOST);
        const bool fits = job->status == J2KCUDA_OK;
        job_free(job);
        j2kcuda_image_release(image);
        if (fits || !CHECK(options.memory_bytes < 1 << 20))
            return options.memory_bytes + 1024;
    }
}

static void share(const char *description, struct bytes file, bool is_tight)
{
    tap_begin("threads and decoders share %s%s", description,
              is_tight ? " that has room for one region" : "");
    struct served_file served = {.bytes = file};
    struct sharer sharers[THREADS];
    j2kcuda_image_options options = served_options(&served, 256);
    options.memory_bytes = is_tight ? tight_limit(options) : 0;
    served.closes = 0;
    j2kcuda_decoder *other = backend_decoder((j2kcuda_decoder_options){0});
    j2kcuda_image *image = open_image(options);
    for (size_t i = 0; i < THREADS; i++) {
        sharers[i] = (struct sharer){
            .image = j2kcuda_image_retain(image), .decoder = i % 2 ? other : backend.decoder, .random = i};
        if (pthread_create(&sharers[i].thread, NULL, decode_regions, &sharers[i]) != 0)
            tap_bail_out("no thread");
    }
    j2kcuda_image_release(image);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(sharers[i].thread, NULL);
    CHECK_EQUAL(served.closes, 1);
    j2kcuda_decoder_release(other);
    bytes_free(&file);
    tap_end();
}

struct slow_file {
    struct bytes bytes;
    atomic_bool blocks_once;
    sem_t is_blocked, may_go_on;
};

static int64_t read_slowly(void *user, uint64_t offset, uint8_t *target, size_t length)
{
    struct slow_file *file = user;
    if (atomic_exchange(&file->blocks_once, false)) {
        sem_post(&file->is_blocked);
        sem_wait(&file->may_go_on);
    }
    memcpy(target, file->bytes.data + offset, length);
    return (int64_t)length;
}

static void *decode_all_of(void *image)
{
    struct job *job = decode_with(backend.decoder, region_request(image, (j2kcuda_region){0}), TO_HOST);
    expect_fixture(job, "ht-tiles.j2c");
    job_free(job);
    return NULL;
}

/* If it does, this hangs. */
static void a_blocked_read_does_not_hold_up_other_images(void)
{
    struct slow_file slow = {.bytes = fixture_load("ht-tiles.j2c")};
    struct served_file served = {.bytes = slow.bytes};
    j2kcuda_image_options options;
    j2kcuda_image_options_init(&options);
    options.read = read_slowly;
    options.user = &slow;
    options.length = slow.bytes.size;
    j2kcuda_image *images[] = {open_image(options), open_image(served_options(&served, 0))};
    pthread_t thread;
    slow.blocks_once = true;
    REQUIRE(images[0] && sem_init(&slow.is_blocked, 0, 0) == 0 && sem_init(&slow.may_go_on, 0, 0) == 0 &&
            pthread_create(&thread, NULL, decode_all_of, images[0]) == 0);
    sem_wait(&slow.is_blocked);
    (void)decode_all_of(images[1]);
    sem_post(&slow.may_go_on);
    pthread_join(thread, NULL);
    j2kcuda_image_release(images[0]);
    j2kcuda_image_release(images[1]);
    bytes_free(&slow.bytes);
}

static void run_cases(void)
{
    for (size_t i = 0; i < fixture_count; i++) {
        tap_begin("%s", fixtures[i].name);
        struct bytes file = fixture_load(fixtures[i].name);
        expect_opened_fixture(file, fixtures[i].name);
        bytes_free(&file);
        tap_end();
    }
    RUN(a_file_with_boxes_on_both_sides_of_its_codestream);
    for (int is_tight = 0; is_tight < 2; is_tight++) {
        share("a tiled image", repeated_in_tiles(COPIES), is_tight);
        share("an untiled image", repeated_in_precincts(COPIES), is_tight);
    }
    RUN(a_blocked_read_does_not_hold_up_other_images);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
