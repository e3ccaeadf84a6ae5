/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Measures the entropy of a file's bytes, however large the file is. Two buffers take turns: while the GPU
 * uploads and counts one part, the host reads the next.
 *
 *     cc entropy.c $(pkg-config --cflags --libs j2kcuda-runtime) -lm
 *     ./a.out FILE
 */
#include <j2kcuda/runtime.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PART_SIZE = 4 << 20,
    VALUES = 256,
    BLOCKS_PER_MULTIPROCESSOR = 4
};

/*
 * Each thread block counts in shared memory, and then each of its 256 threads adds one value's count to the
 * total.
 */
static const char ptx[] =
    ".version 6.4\n"
    ".target sm_75\n"
    ".address_size 64\n"
    ".visible .entry count_bytes(.param .u64 bytes, .param .u32 n, .param .u64 totals)\n"
    "{\n"
    "    .shared .align 4 .u32 counts[256];\n"
    "    .reg .pred past;\n"
    "    .reg .u32 thread, i, step, size, value, first, own, counter;\n"
    "    .reg .u64 base, at, count;\n"
    "    mov.u32 thread, %tid.x;\n"
    "    mov.u32 first, counts;\n"
    "    mad.lo.u32 own, thread, 4, first;\n"
    "    st.shared.u32 [own], 0;\n"
    "    bar.sync 0;\n"
    "    mov.u32 i, %ctaid.x;\n"
    "    mad.lo.u32 i, i, 256, thread;\n"
    "    mov.u32 step, %nctaid.x;\n"
    "    ld.param.u32 size, [n];\n"
    "    ld.param.u64 base, [bytes];\n"
    "next:\n"
    "    setp.ge.u32 past, i, size;\n"
    "    @past bra done;\n"
    "    mad.wide.u32 at, i, 1, base;\n"
    "    ld.global.u8 value, [at];\n"
    "    mad.lo.u32 counter, value, 4, first;\n"
    "    red.shared.add.u32 [counter], 1;\n"
    "    mad.lo.u32 i, step, 256, i;\n"
    "    bra next;\n"
    "done:\n"
    "    bar.sync 0;\n"
    "    ld.shared.u32 count, [own];\n"
    "    ld.param.u64 base, [totals];\n"
    "    mad.wide.u32 at, thread, 8, base;\n"
    "    red.global.add.u64 [at], count;\n"
    "    ret;\n"
    "}\n";

/* With a stream each, one's upload also overlaps the other's kernel. */
struct slot {
    j2kcuda_stream *stream;
    j2kcuda_pinned *host;
    j2kcuda_buffer *device;
    j2kcuda_submission *work; /* NULL while the slot is idle */
};

struct pipeline {
    j2kcuda_context *context;
    const j2kcuda_kernel *kernel;
    j2kcuda_buffer *totals;
    struct slot slots[2];
};

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const j2kcuda_status tried = (call);                                                                 \
        if (tried != J2KCUDA_OK)                                                                             \
            return tried;                                                                                    \
    } while (0)

static j2kcuda_status set_up(struct pipeline *p, j2kcuda_error *error)
{
    static const uint64_t zeros[VALUES];
    const j2kcuda_kernel_source source = {"example", ptx, sizeof ptx, "count_bytes"};
    TRY(j2kcuda_context_create(NULL, &p->context, error));
    TRY(j2kcuda_kernel_load(p->context, &source, &p->kernel, error));
    for (size_t i = 0; i < 2; i++) {
        TRY(j2kcuda_stream_create(p->context, &p->slots[i].stream, error));
        TRY(j2kcuda_pinned_checkout(p->context, PART_SIZE, &p->slots[i].host, error));
        TRY(j2kcuda_buffer_create(p->context, PART_SIZE, &p->slots[i].device, error));
    }
    return j2kcuda_stream_upload_new(p->slots[0].stream, zeros, sizeof zeros, &p->totals, error);
}

static j2kcuda_status start_counting(const struct pipeline *p, struct slot *slot, uint32_t size,
                                     j2kcuda_error *error)
{
    uint64_t bytes = j2kcuda_buffer_address(slot->device);
    uint64_t totals = j2kcuda_buffer_address(p->totals);
    void *arguments[] = {&bytes, &size, &totals};
    const uint32_t blocks = BLOCKS_PER_MULTIPROCESSOR * j2kcuda_context_device(p->context)->multiprocessors;
    j2kcuda_launch launch;
    j2kcuda_launch_init(&launch, p->kernel, blocks, VALUES, arguments);

    TRY(j2kcuda_submission_begin(slot->stream, &slot->work, error));
    TRY(j2kcuda_submission_upload(slot->work, slot->device, 0, slot->host, 0, size, error));
    TRY(j2kcuda_submission_hold(slot->work, p->totals, error));
    TRY(j2kcuda_submission_launch(slot->work, &launch, error));
    return j2kcuda_submission_seal(slot->work, error);
}

/* Waits until the GPU is done with the slot. `status` is the outcome so far. */
static j2kcuda_status drain(struct slot *slot, j2kcuda_status status, j2kcuda_error *error)
{
    status = j2kcuda_submission_end(slot->work, status, error);
    slot->work = NULL;
    return status;
}

static j2kcuda_status feed(struct pipeline *p, FILE *file, j2kcuda_error *error)
{
    for (size_t part = 0; !feof(file); part++) {
        struct slot *const slot = &p->slots[part % 2];
        TRY(drain(slot, J2KCUDA_OK, error));
        const size_t size = fread(j2kcuda_pinned_data(slot->host), 1, PART_SIZE, file);
        if (ferror(file))
            return j2kcuda_error_set(error, J2KCUDA_ERROR_READ, "cannot read the file");
        TRY(start_counting(p, slot, (uint32_t)size, error));
    }
    return J2KCUDA_OK;
}

static j2kcuda_status count_file(struct pipeline *p, FILE *file, uint64_t counts[VALUES],
                                 j2kcuda_error *error)
{
    TRY(set_up(p, error));
    j2kcuda_status status = feed(p, file, error);
    for (size_t i = 0; i < 2; i++)
        status = drain(&p->slots[i], status, error);
    TRY(status);
    const size_t size = VALUES * sizeof counts[0];
    return j2kcuda_stream_download(p->slots[0].stream, counts, size, p->totals, 0, size, error);
}

static void tear_down(struct pipeline *p)
{
    for (size_t i = 0; i < 2; i++) {
        j2kcuda_buffer_release(p->slots[i].device);
        j2kcuda_pinned_release(p->slots[i].host);
        j2kcuda_stream_release(p->slots[i].stream);
    }
    j2kcuda_buffer_release(p->totals);
    j2kcuda_context_release(p->context);
}

static void print_entropy(const uint64_t counts[VALUES])
{
    uint64_t size = 0;
    double bits = 0;
    for (size_t value = 0; value < VALUES; value++)
        size += counts[value];
    for (size_t value = 0; value < VALUES; value++) {
        const double share = counts[value] ? (double)counts[value] / (double)size : 1;
        bits += share * log2(1 / share);
    }
    printf("%" PRIu64 " bytes, %.4f bits a byte\n", size, bits);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: entropy FILE\n", stderr);
        return EXIT_FAILURE;
    }
    FILE *const file = fopen(argv[1], "rb");
    if (!file) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }
    struct pipeline pipeline = {0};
    uint64_t counts[VALUES] = {0};
    j2kcuda_error error;
    const j2kcuda_status status = count_file(&pipeline, file, counts, &error);
    if (status == J2KCUDA_OK)
        print_entropy(counts);
    else
        (void)fprintf(stderr, "entropy: %s\n", error.message);
    tear_down(&pipeline);
    (void)fclose(file);
    return status == J2KCUDA_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
