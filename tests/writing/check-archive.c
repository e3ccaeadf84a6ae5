/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Usage: check-archive [--openjpeg] [--growth PERCENT] FILE...
 *
 * Transcodes each classic or mixed file, and compares the two at every resolution with this decoder, and if
 * asked with OpenJPEG. All together may grow by at most the percentage.
 */
#include "support/tap.h"
#include "writing/peers.h"
#include "writing/verdicts.h"

#include <stdlib.h>

static char **names;
static bool asks_openjpeg;
static const char *most_growth;

struct totals {
    size_t before, after;
    uint32_t read_by_openjpeg;
};

static void check_file(struct bytes source, struct totals *totals)
{
    struct task *task = transcoded(source);
    if (expect_transcoded(task)) {
        const uint32_t compared = asks_openjpeg ? expect_same_from_openjpeg(task->file, source) : 0;
        tap_note("%zu bytes became %zu; OpenJPEG compared %u resolutions", source.size, task->file.size,
                 compared);
        totals->read_by_openjpeg += compared > 0;
        totals->before += source.size;
        totals->after += task->file.size;
    }
    task_free(task);
}

static void run_cases(void)
{
    struct totals totals = {0};
    for (char **name = names; *name; name++) {
        struct bytes source = bytes_read(NULL, *name);
        if (!source.data)
            tap_bail_out("cannot read %s", *name);
        j2kcuda_info info;
        j2kcuda_info_init(&info);
        if (j2kcuda_probe(source.data, source.size, &info, NULL, 0, NULL) != J2KCUDA_OK ||
            info.coder != J2KCUDA_CODER_HT) {
            tap_begin("%s keeps its samples", *name);
            check_file(source, &totals);
            tap_end();
        }
        bytes_free(&source);
    }
    tap_begin("in all, %zu bytes became %zu", totals.before, totals.after);
    CHECK(totals.before > 0);
    CHECK(!asks_openjpeg || totals.read_by_openjpeg > 0);
    CHECK(!most_growth || 100 * totals.after <= (100 + strtoul(most_growth, NULL, 10)) * totals.before);
    tap_end();
}

int main(int argc, char **argv)
{
    for (names = argv + (argc > 0); *names && strncmp(*names, "--", 2) == 0; names++) {
        if (strcmp(*names, "--openjpeg") == 0)
            asks_openjpeg = true;
        else if (strcmp(*names, "--growth") == 0 && names[1])
            most_growth = *++names;
        else
            tap_bail_out("usage: check-archive [--openjpeg] [--growth PERCENT] FILE...");
    }
    if (asks_openjpeg)
        require_peers();
    on_each_encoder(run_cases);
    return tap_finish();
}
