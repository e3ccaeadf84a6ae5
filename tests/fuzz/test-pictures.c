/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Gives the picture readers their fuzzer's seeds: whole, cut short, and with single bytes changed. */
#include "fuzz/picture.h"
#include "support/tap.h"

/* Every byte is tried among the first, where the headers are, and some after that. */
static size_t next_place(size_t at)
{
    return at + (at < 200 ? 1 : 7);
}

static void whole(void)
{
    size_t count = 0;
    size_t read = 0;
    for (struct bytes seed = picture_seed(0); seed.data; seed = picture_seed(++count)) {
        read += fuzz_picture(seed.data, seed.size);
        bytes_free(&seed);
    }
    CHECK(read > 0);
}

static void changed(struct bytes seed, size_t at)
{
    const uint8_t bit = (uint8_t)(1 << at % 7);
    seed.data[at] ^= bit;
    (void)fuzz_picture(seed.data, seed.size);
    seed.data[at] ^= bit;
}

static void sweep(const char *name, void (*damage)(struct bytes seed, size_t at))
{
    tap_begin("%s", name);
    size_t count = 0;
    for (struct bytes seed = picture_seed(0); seed.data; seed = picture_seed(++count)) {
        for (size_t at = 0; at < seed.size && !tap_failures(); at = next_place(at)) {
            damage(seed, at);
            if (tap_failures())
                tap_note("seed %zu, at byte %zu", count, at);
        }
        bytes_free(&seed);
    }
    tap_end();
}

int main(void)
{
    silence_readers();
    RUN(whole);
    sweep("a cut file is refused, or gives the same picture", check_cut_picture);
    sweep("a changed file is refused, or gives a picture that can be encoded", changed);
    return tap_finish();
}
