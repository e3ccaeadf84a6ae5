/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The part of the CUDA driver's interface that the fake exports, declared apart from the library under test.
 */
#ifndef J2KCUDA_TESTS_FAKECUDA_API_H
#define J2KCUDA_TESTS_FAKECUDA_API_H

#include <stddef.h>
#include <stdint.h>

enum cu_result {
    CU_OK = 0,
    CU_INVALID_VALUE = 1,
    CU_OUT_OF_MEMORY = 2,
    CU_NOT_INITIALIZED = 3,
    CU_DEINITIALIZED = 4,
    CU_INVALID_DEVICE = 101,
    CU_INVALID_CONTEXT = 201,
    CU_INVALID_PTX = 218,
    CU_INVALID_HANDLE = 400,
    CU_ILLEGAL_STATE = 401,
    CU_NOT_FOUND = 500,
    CU_NOT_READY = 600,
    CU_ILLEGAL_ADDRESS = 700,
    CU_CONTEXT_IS_DESTROYED = 709,
    CU_ALREADY_REGISTERED = 712,
    CU_LAUNCH_FAILED = 719,
    CU_CAPTURE_UNSUPPORTED = 900,
    CU_CAPTURE_INVALIDATED = 901,
    CU_CAPTURE_IMPLICIT = 906,
    CU_CAPTURED_EVENT = 907
};

enum {
    CU_NON_BLOCKING = 1,
    CU_DISABLE_TIMING = 2
};
enum {
    CU_CAPTURE_GLOBAL,
    CU_CAPTURE_THREAD_LOCAL,
    CU_CAPTURE_RELAXED
};
enum {
    CU_LEGACY_STREAM = 1,
    CU_PER_THREAD_STREAM = 2
};

enum {
    CU_HOST_MEMORY = 1,
    CU_DEVICE_MEMORY = 2
};

struct cu_copy_2d {
    size_t from_x, from_y;
    int from_type;
    const void *from_host;
    uint64_t from_device;
    void *from_array;
    size_t from_pitch;
    size_t to_x, to_y;
    int to_type;
    void *to_host;
    uint64_t to_device;
    void *to_array;
    size_t to_pitch;
    size_t width, height;
};

#pragma GCC visibility push(default)

int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuGetErrorName(int code, const char **name);
int cuDeviceGetCount(int *count);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetName(char *name, int size, int device);
int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuDeviceTotalMem_v2(size_t *bytes, int device);

int cuDevicePrimaryCtxRetain(void **context, int device);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuCtxCreate_v2(void **context, unsigned flags, int device);
int cuCtxDestroy_v2(void *context);
int cuCtxPushCurrent_v2(void *context);
int cuCtxPopCurrent_v2(void **context);
int cuCtxGetCurrent(void **context);
int cuCtxGetDevice(int *device);
int cuCtxGetId(void *context, unsigned long long *id);
int cuCtxSynchronize(void);

int cuGreenCtxCreate(void **context, void *resources, int device, unsigned flags);
int cuGreenCtxDestroy(void *context);
int cuGreenCtxStreamCreate(void **stream, void *context, unsigned flags, int priority);
int cuStreamGetGreenCtx(void *stream, void **context);

enum {
    CU_REGISTER_READ_ONLY = 8
};

int cuMemAlloc_v2(uint64_t *address, size_t size);
int cuMemFree_v2(uint64_t address);
int cuMemHostAlloc(void **pointer, size_t size, unsigned flags);
int cuMemFreeHost(void *pointer);
int cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags);
int cuMemHostUnregister(void *pointer);
int cuMemGetInfo_v2(size_t *available, size_t *total);
int cuMemGetAddressRange_v2(uint64_t *base, size_t *size, uint64_t address);
int cuPointerGetAttribute(void *value, int attribute, uint64_t address);
int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, uint64_t address);

int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t size, void *stream);
int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t size, void *stream);
int cuMemcpyDtoDAsync_v2(uint64_t to, uint64_t from, size_t size, void *stream);
int cuMemcpy2DAsync_v2(const struct cu_copy_2d *copy, void *stream);
int cuMemsetD8Async(uint64_t to, unsigned char value, size_t count, void *stream);
int cuMemsetD32Async(uint64_t to, unsigned value, size_t count, void *stream);
int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size);
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size);
int cuMemsetD8_v2(uint64_t to, unsigned char value, size_t count);
int cuMemsetD32_v2(uint64_t to, unsigned value, size_t count);

int cuModuleLoadDataEx(void **module, const void *image, unsigned count, const int *options, void **values);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuModuleGetGlobal_v2(uint64_t *address, size_t *size, void *module, const char *name);
int cuModuleUnload(void *module);
int cuFuncGetAttribute(int *value, int attribute, void *function);
int cuFuncSetAttribute(void *function, int attribute, int value);
int cuFuncLoad(void *function);
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **parameters,
                   void **extra);

int cuStreamCreate(void **stream, unsigned flags);
int cuStreamCreateWithPriority(void **stream, unsigned flags, int priority);
int cuStreamGetPriority(void *stream, int *priority);
int cuStreamDestroy_v2(void *stream);
int cuStreamQuery(void *stream);
int cuStreamSynchronize(void *stream);
int cuStreamWaitEvent(void *stream, void *event, unsigned flags);
int cuStreamGetCtx(void *stream, void **context);

int cuStreamBeginCapture_v2(void *stream, int mode);
int cuStreamEndCapture(void *stream, void **graph);
int cuGraphDestroy(void *graph);
int cuStreamIsCapturing(void *stream, int *status);
int cuThreadExchangeStreamCaptureMode(int *mode);

int cuEventCreate(void **event, unsigned flags);
int cuEventDestroy_v2(void *event);
int cuEventRecord(void *event, void *stream);
int cuEventQuery(void *event);
int cuEventSynchronize(void *event);
int cuEventElapsedTime(float *milliseconds, void *start, void *end);

#pragma GCC visibility pop

#endif
