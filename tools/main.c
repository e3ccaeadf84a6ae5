/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "commands.h"
#include "config.h"
#include "help.h"
#include "report.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

enum {
    EXIT_USAGE = 2
};

static bool run(const struct options *options)
{
    switch (options->command) {
    case COMMAND_DECODE:
        return run_decode(options);
    case COMMAND_ENCODE:
        return run_encode(options);
    case COMMAND_TRANSCODE:
        return run_transcode(options);
    case COMMAND_INFO:
        return run_info(options);
    case COMMAND_DEVICES:
        return run_devices(options);
    case COMMAND_BENCH:
        return run_bench(options);
    case COMMAND_HELP:
        print_help(options->topic);
        break;
    case COMMAND_VERSION:
        puts(PACKAGE_STRING);
        break;
    }
    return true;
}

static bool flush_standard_output(void)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL("standard output", "cannot write: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    /* A file size limit is then an error to report and clean up after, like a full disk. */
    (void)signal(SIGXFSZ, SIG_IGN);
    /* Each message is then one write, which stays whole beside those of other processes. */
    (void)setvbuf(stderr, NULL, _IOLBF, 0);

    struct options options;
    int status = EXIT_USAGE;
    if (options_parse(&options, argc, argv)) {
        const bool ok = run(&options);
        status = flush_standard_output() && ok ? EXIT_SUCCESS : EXIT_FAILURE;
    } else {
        const bool has_topic = options.topic != COMMAND_HELP;
        report(NULL, "see 'j2kcuda %s%s--help'", has_topic ? argv[1] : "", has_topic ? " " : "");
    }
    options_free(&options);
    return status;
}
