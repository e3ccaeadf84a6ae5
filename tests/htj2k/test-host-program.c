/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Destinations from each of the driver's allocators, and a caller that has another context current. */
#include "htj2k/expect.h"
#include "support/tap.h"

#define FIXTURE "ht-rgb.j2c"
#define HOST(name, ...) CHECK_EQUAL(DRIVER_CALL(backend.driver, name)(__VA_ARGS__), CU_OK)

enum {
    MAPPING_SIZE = 2 << 20,
    PINNED_ON_DEVICE = 1,
    AT_A_DEVICE = 1,
    READ_WRITE = 3,
    ATTACH_GLOBAL = 1
};

struct cu_allocation {
    int type, handle_types, location_type, location;
    uint64_t rest[2];
};

struct cu_access {
    int location_type, location, flags;
};

/* Only a real driver has these. */
int cuMemAllocAsync(uint64_t *address, size_t size, void *stream);
int cuMemFreeAsync(uint64_t address, void *stream);
int cuMemAllocManaged(uint64_t *address, size_t size, unsigned flags);
int cuMemCreate(uint64_t *handle, size_t size, const struct cu_allocation *properties, uint64_t flags);
int cuMemRelease(uint64_t handle);
int cuMemAddressReserve(uint64_t *address, size_t size, size_t alignment, uint64_t wanted, uint64_t flags);
int cuMemAddressFree(uint64_t address, size_t size);
int cuMemMap(uint64_t address, size_t size, size_t offset, uint64_t handle, uint64_t flags);
int cuMemUnmap(uint64_t address, size_t size);
int cuMemSetAccess(uint64_t address, size_t size, const struct cu_access *access, size_t count);

static uint64_t map_memory(void)
{
    if (backend.fake)
        return backend.fake->map_memory(0, MAPPING_SIZE, 1, 0);
    uint64_t handle = 0;
    uint64_t address = 0;
    const struct cu_allocation properties = {.type = PINNED_ON_DEVICE, .location_type = AT_A_DEVICE};
    CUDA(cuMemCreate, &handle, MAPPING_SIZE, &properties, 0);
    CUDA(cuMemAddressReserve, &address, MAPPING_SIZE, 0, 0, 0);
    CUDA(cuMemMap, address, MAPPING_SIZE, 0, handle, 0);
    CUDA(cuMemRelease, handle);
    CUDA(cuMemSetAccess, address, MAPPING_SIZE, &(struct cu_access){AT_A_DEVICE, 0, READ_WRITE}, 1);
    return address;
}

static void unmap_memory(uint64_t address)
{
    if (backend.fake) {
        backend.fake->unmap_memory(address);
        return;
    }
    CUDA(cuMemUnmap, address, MAPPING_SIZE);
    CUDA(cuMemAddressFree, address, MAPPING_SIZE);
}

/*
 * In the current context, clears the destination, decodes and reads it back, with no wait but the stream's
 * own.
 */
static void expect_pixels_in_stream_order(uint64_t destination, void *stream)
{
    struct job *job = job_create(fixture_request(FIXTURE), TO_HOST);
    j2kcuda_request request = job->request;
    j2kcuda_batch *batch = NULL;
    request.host_pixels = NULL;
    request.device_pixels = destination;
    HOST(cuMemsetD8Async, destination, UNTOUCHED, job->size, stream);
    if (CHECK_EQUAL(j2kcuda_decoder_submit(backend.decoder, &request, 1, stream, &batch, NULL), J2KCUDA_OK)) {
        HOST(cuMemcpyDtoHAsync_v2, job->pixels, destination, job->size, stream);
        HOST(cuStreamSynchronize, stream);
        job->status = j2kcuda_batch_finish(batch, NULL, NULL, &job->error);
        expect_fixture(job, FIXTURE);
    }
    job_free(job);
}

static void mapped_memory_is_a_destination(void)
{
    const uint64_t address = map_memory();
    backend_enter();
    expect_pixels_in_stream_order(address, NULL);
    backend_leave("", CU_OK);
    unmap_memory(address);
}

static void the_null_stream_is_that_of_the_current_context(void)
{
    const uint64_t address = map_memory();
    void *other = NULL;
    HOST(cuCtxCreate_v2, &other, 0, 0);
    expect_pixels_in_stream_order(address, NULL);
    HOST(cuCtxDestroy_v2, other);
    unmap_memory(address);
}

static void stream_ordered_memory_is_a_destination(void)
{
    void *stream = NULL;
    uint64_t address = 0;
    backend_enter();
    HOST(cuStreamCreate, &stream, CU_NON_BLOCKING);
    HOST(cuMemAllocAsync, &address, MAPPING_SIZE, stream);
    expect_pixels_in_stream_order(address, stream);
    HOST(cuMemFreeAsync, address, stream);
    HOST(cuStreamDestroy_v2, stream);
    backend_leave("", CU_OK);
}

static void managed_memory_is_a_destination(void)
{
    uint64_t address = 0;
    backend_enter();
    HOST(cuMemAllocManaged, &address, MAPPING_SIZE, ATTACH_GLOBAL);
    expect_pixels_in_stream_order(address, NULL);
    HOST(cuMemFree_v2, address);
    backend_leave("", CU_OK);
}

static void a_symbol_of_the_driver_can_be_called(void)
{
    j2kcuda_cu_symbol symbol = NULL;
    int device = -1;
    const j2kcuda_driver *table = j2kcuda_context_driver(j2kcuda_decoder_context(backend.decoder));
    REQUIRE(j2kcuda_driver_symbol(table, "cuCtxGetDevice", &symbol, NULL) == J2KCUDA_OK);
    backend_enter();
    backend_leave("cuCtxGetDevice", ((int (*)(int *))symbol)(&device));
    CHECK_EQUAL(device, 0);
}

static void run_cases(void)
{
    if (!backend.driver)
        return;
    RUN(a_symbol_of_the_driver_can_be_called);
    RUN(mapped_memory_is_a_destination);
    RUN(the_null_stream_is_that_of_the_current_context);
    if (!backend_is_hardware())
        return;
    RUN(stream_ordered_memory_is_a_destination);
    RUN(managed_memory_is_a_destination);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
