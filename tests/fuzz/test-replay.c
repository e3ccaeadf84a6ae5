/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Runs the fuzzers' seeds, and the inputs in findings/ that once made them fail, on every backend. */
#include "fuzz/targets.h"
#include "htj2k/backend.h"
#include "support/tap.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static void replay_findings(const char *name, void (*target)(const uint8_t *, size_t))
{
    char pattern[PATH_MAX];
    glob_t found;
    (void)snprintf(pattern, sizeof pattern, "%s/../fuzz/findings/%s-*", getenv("J2KCUDA_TEST_FIXTURES"),
                   name);
    if (glob(pattern, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        tap_begin("%s", strrchr(found.gl_pathv[i], '/') + 1);
        struct bytes input = bytes_read(NULL, found.gl_pathv[i]);
        if (CHECK(input.data != NULL))
            target(input.data, input.size);
        bytes_free(&input);
        tap_end();
    }
    globfree(&found);
}

static void replay(const char *name, struct bytes (*seed)(size_t), void (*target)(const uint8_t *, size_t))
{
    tap_begin("the %s seeds", name);
    size_t count = 0;
    for (struct bytes input = seed(0); input.data; input = seed(++count)) {
        target(input.data, input.size);
        bytes_free(&input);
    }
    CHECK(count > 0);
    tap_end();
    replay_findings(name, target);
}

static void run_cases(void)
{
    replay("file", file_seed, fuzz_file);
    replay("block", block_seed, fuzz_block);
    if (backend.fake) /* tests/writing gives it the same files */
        replay_findings("transcoding", fuzz_transcoding);
    else
        replay("transcoding", transcoding_seed, fuzz_transcoding);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
