/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Runs a kernel of one's own, y = a * x + y, with nothing but the runtime.
 *
 *     cc saxpy.c $(pkg-config --cflags --libs j2kcuda-runtime)
 */
#include <j2kcuda/runtime.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 100000,
    THREADS = 256
};

/* The driver compiles this. A cubin or fatbin from nvcc, or PTX from clang, loads the same way. */
static const char ptx[] =
    ".version 6.4\n"
    ".target sm_75\n"
    ".address_size 64\n"
    ".visible .entry saxpy(.param .u64 x, .param .u64 y, .param .f32 a, .param .u32 n)\n"
    "{\n"
    "    .reg .pred past;\n"
    "    .reg .u32 i, block, width, count;\n"
    "    .reg .u64 px, py;\n"
    "    .reg .f32 fa, fx, fy;\n"
    "    mov.u32 i, %tid.x;\n"
    "    mov.u32 block, %ctaid.x;\n"
    "    mov.u32 width, %ntid.x;\n"
    "    mad.lo.u32 i, block, width, i;\n"
    "    ld.param.u32 count, [n];\n"
    "    setp.ge.u32 past, i, count;\n"
    "    @past ret;\n"
    "    ld.param.u64 px, [x];\n"
    "    ld.param.u64 py, [y];\n"
    "    ld.param.f32 fa, [a];\n"
    "    mad.wide.u32 px, i, 4, px;\n"
    "    mad.wide.u32 py, i, 4, py;\n"
    "    ld.global.f32 fx, [px];\n"
    "    ld.global.f32 fy, [py];\n"
    "    fma.rn.f32 fy, fa, fx, fy;\n"
    "    st.global.f32 [py], fy;\n"
    "    ret;\n"
    "}\n";

struct resources {
    j2kcuda_context *context;
    j2kcuda_stream *stream;
    const j2kcuda_kernel *kernel;
    j2kcuda_pinned *host;   /* x, then y */
    j2kcuda_buffer *device; /* likewise */
};

static const size_t vector_size = COUNT * sizeof(float);

static j2kcuda_status acquire(struct resources *r, j2kcuda_error *error)
{
    const j2kcuda_kernel_source source = {"example", ptx, sizeof ptx, "saxpy"};
    j2kcuda_status status = j2kcuda_context_create(NULL, &r->context, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_kernel_load(r->context, &source, &r->kernel, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_stream_create(r->context, &r->stream, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_pinned_checkout(r->context, 2 * vector_size, &r->host, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_buffer_create(r->context, 2 * vector_size, &r->device, error);
    return status;
}

static j2kcuda_status saxpy(const struct resources *r, float a, j2kcuda_error *error)
{
    uint64_t x = j2kcuda_buffer_address(r->device);
    uint64_t y = x + vector_size;
    uint32_t count = COUNT;
    void *arguments[] = {&x, &y, &a, &count};
    j2kcuda_launch launch;
    j2kcuda_launch_init(&launch, r->kernel, (COUNT + THREADS - 1) / THREADS, THREADS, arguments);

    j2kcuda_submission *work = NULL;
    j2kcuda_status status = j2kcuda_submission_begin(r->stream, &work, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_submission_upload(work, r->device, 0, r->host, 0, 2 * vector_size, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_submission_launch(work, &launch, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_submission_download(work, r->host, vector_size, r->device, vector_size, vector_size,
                                             error);

    /* This waits for the GPU, so the memory is safe to touch afterwards unless the error says otherwise. */
    return j2kcuda_submission_end(work, status, error);
}

static j2kcuda_status run(struct resources *r, j2kcuda_error *error)
{
    j2kcuda_status status = acquire(r, error);
    if (status != J2KCUDA_OK)
        return status;

    float *const x = j2kcuda_pinned_data(r->host);
    float *const y = x + COUNT;
    for (size_t i = 0; i < COUNT; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }
    status = saxpy(r, 2, error);
    if (status != J2KCUDA_OK)
        return status;

    double sum = 0;
    for (size_t i = 0; i < COUNT; i++)
        sum += y[i];
    printf("%s: the first %d odd numbers add up to %.0f\n", j2kcuda_context_device(r->context)->name, COUNT,
           sum);
    return J2KCUDA_OK;
}

int main(void)
{
    struct resources r = {0};
    j2kcuda_error error;
    const j2kcuda_status status = run(&r, &error);
    if (status != J2KCUDA_OK)
        (void)fprintf(stderr, "saxpy: %s\n", error.message);

    j2kcuda_buffer_release(r.device);
    j2kcuda_pinned_release(r.host);
    j2kcuda_stream_release(r.stream);
    j2kcuda_context_release(r.context);
    return status == J2KCUDA_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
