/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The libFuzzer entry points. Files are decoded on the CPU; with FUZZ_BLOCKS, blocks are decoded by the
 * emulated kernels and compared with the CPU. J2KCUDA_FUZZ_SEEDS names a folder to write the seeds into at
 * the start.
 */
#include "fuzz/targets.h"
#include "htj2k/backend.h"
#include "support/tap.h"

#include <stdlib.h>

#if defined(FUZZ_BLOCKS)
enum {
    BLOCKS = 1
};
#else
enum {
    BLOCKS = 0
};
#endif

#if defined(FUZZ_TRANSCODING)
#define FILE_TARGET fuzz_transcoding
#define FILE_SEED transcoding_seed
#else
#define FILE_TARGET fuzz_file
#define FILE_SEED file_seed
#endif

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *directory = getenv("J2KCUDA_FUZZ_SEEDS");
    if (directory && !bytes_write_seeds(directory, BLOCKS ? block_seed : FILE_SEED))
        tap_bail_out("cannot write in %s", directory);
    tap_begin("fuzzing");
    backend_open(BLOCKS ? use_fake_driver() : NULL, 1);
    if (!BLOCKS) { /* work within the default limits can take a minute under the sanitizers */
        j2kcuda_decoder_release(backend.decoder);
        backend.decoder = backend_decoder((j2kcuda_decoder_options){
            .threads = 1, .max_samples = 1 << 20, .max_blocks = 1 << 16, .max_packets = 1 << 18});
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    (BLOCKS ? fuzz_block : FILE_TARGET)(data, size);
    if (tap_failures() || (backend.fake && backend.fake->violations()))
        abort();
    return 0;
}
