/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The CUDA driver as a table of function pointers, found at run time.
 *
 * No CUDA header or library is needed to build against this. The handle types are the driver's own, so a
 * CUstream or cudaStream_t converts to j2kcuda_cu_stream without a cast, and cuda.h may be included before or
 * after this. Any thread may call any function here.
 */
#ifndef J2KCUDA_DRIVER_H
#define J2KCUDA_DRIVER_H

#include <j2kcuda/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The release of these headers. The last is one number, for comparing: see J2KCUDA_VERSION_OF(). */
#define J2KCUDA_DRIVER_VERSION_MAJOR 0
#define J2KCUDA_DRIVER_VERSION_MINOR 2
#define J2KCUDA_DRIVER_VERSION_PATCH 0
#define J2KCUDA_DRIVER_VERSION                                                                               \
    J2KCUDA_VERSION_OF(J2KCUDA_DRIVER_VERSION_MAJOR, J2KCUDA_DRIVER_VERSION_MINOR,                           \
                       J2KCUDA_DRIVER_VERSION_PATCH)

/* The release of libj2kcuda-driver that the program runs with, as such a number. It is not CUDA's version. */
J2KCUDA_API uint32_t j2kcuda_driver_version(void);

typedef int32_t j2kcuda_cu_result;
typedef int32_t j2kcuda_cu_device;
typedef struct CUctx_st *j2kcuda_cu_context;
typedef struct CUmod_st *j2kcuda_cu_module;
typedef struct CUfunc_st *j2kcuda_cu_function;
typedef struct CUstream_st *j2kcuda_cu_stream;
typedef struct CUevent_st *j2kcuda_cu_event;
typedef struct CUgreenCtx_st *j2kcuda_cu_green_context;

/* One end of a j2kcuda_cu_copy_2d. */
typedef struct j2kcuda_cu_copy_end {
    size_t x, y;
    uint32_t memory_type;
    void *host;
    uint64_t device;
    struct CUarray_st *array;
    size_t pitch;
} j2kcuda_cu_copy_end;

/* The layout of the driver's CUDA_MEMCPY2D. */
typedef struct j2kcuda_cu_copy_2d {
    j2kcuda_cu_copy_end source, target;
    size_t width, height;
} j2kcuda_cu_copy_2d;

/* The driver's values for the results, flags and attributes that the libraries use. */
enum {
    J2KCUDA_CU_SUCCESS = 0,
    J2KCUDA_CU_ERROR_INVALID_VALUE = 1,
    J2KCUDA_CU_ERROR_OUT_OF_MEMORY = 2,
    J2KCUDA_CU_ERROR_NOT_READY = 600,
    J2KCUDA_CU_ERROR_STREAM_CAPTURE_IMPLICIT = 906,

    J2KCUDA_CU_DEVICE_MULTIPROCESSOR_COUNT = 16,
    J2KCUDA_CU_DEVICE_COMPUTE_MAJOR = 75,
    J2KCUDA_CU_DEVICE_COMPUTE_MINOR = 76,

    J2KCUDA_CU_POINTER_CONTEXT = 1,
    J2KCUDA_CU_POINTER_MEMORY_TYPE = 2,
    J2KCUDA_CU_POINTER_DEVICE_ADDRESS = 3,
    J2KCUDA_CU_POINTER_ORDINAL = 9,
    J2KCUDA_CU_POINTER_RANGE_START = 11,
    J2KCUDA_CU_POINTER_RANGE_SIZE = 12,
    J2KCUDA_CU_POINTER_ACCESS = 16,
    J2KCUDA_CU_POINTER_MAPPING_SIZE = 18,
    J2KCUDA_CU_POINTER_MAPPING_BASE = 19,
    J2KCUDA_CU_MEMORY_TYPE_DEVICE = 2,
    J2KCUDA_CU_ACCESS_READ_WRITE = 3,

    J2KCUDA_CU_JIT_ERROR_LOG = 5,
    J2KCUDA_CU_JIT_ERROR_LOG_SIZE = 6,
    J2KCUDA_CU_FUNCTION_MAX_DYNAMIC_SHARED = 8,
    J2KCUDA_CU_STREAM_NON_BLOCKING = 1,
    J2KCUDA_CU_EVENT_DISABLE_TIMING = 2,
    J2KCUDA_CU_CAPTURE_NONE = 0,
    J2KCUDA_CU_CAPTURE_MODE_RELAXED = 2,
    J2KCUDA_CU_MEMORY_TYPE_HOST = 1,
    J2KCUDA_CU_REGISTER_PORTABLE = 1,
    J2KCUDA_CU_ERROR_NOT_SUPPORTED = 801
};

/*
 * X(symbol, parameters) for each function that a driver must have, a few of them only for callers' use. All
 * return j2kcuda_cu_result.
 */
/* clang-format off */
#define J2KCUDA_DRIVER_REQUIRED(X) \
    X(cuInit, (uint32_t flags)) \
    X(cuDriverGetVersion, (int32_t *version)) \
    X(cuGetErrorName, (j2kcuda_cu_result code, const char **name)) \
    X(cuDeviceGetCount, (int32_t *count)) \
    X(cuDeviceGet, (j2kcuda_cu_device *device, int32_t ordinal)) \
    X(cuDeviceGetName, (char *name, int32_t size, j2kcuda_cu_device device)) \
    X(cuDeviceGetAttribute, (int32_t *value, int32_t attribute, j2kcuda_cu_device device)) \
    X(cuDeviceTotalMem_v2, (size_t *bytes, j2kcuda_cu_device device)) \
    X(cuDevicePrimaryCtxRetain, (j2kcuda_cu_context *context, j2kcuda_cu_device device)) \
    X(cuDevicePrimaryCtxRelease_v2, (j2kcuda_cu_device device)) \
    X(cuCtxCreate_v2, (j2kcuda_cu_context *context, uint32_t flags, j2kcuda_cu_device device)) \
    X(cuCtxDestroy_v2, (j2kcuda_cu_context context)) \
    X(cuCtxPushCurrent_v2, (j2kcuda_cu_context context)) \
    X(cuCtxPopCurrent_v2, (j2kcuda_cu_context *context)) \
    X(cuCtxGetCurrent, (j2kcuda_cu_context *context)) \
    X(cuCtxSynchronize, (void)) \
    X(cuMemAlloc_v2, (uint64_t *address, size_t bytes)) \
    X(cuMemFree_v2, (uint64_t address)) \
    X(cuMemGetInfo_v2, (size_t *free_bytes, size_t *total_bytes)) \
    X(cuMemGetAddressRange_v2, (uint64_t *base, size_t *bytes, uint64_t address)) \
    X(cuMemHostAlloc, (void **pointer, size_t bytes, uint32_t flags)) \
    X(cuMemFreeHost, (void *pointer)) \
    X(cuMemcpyHtoDAsync_v2, (uint64_t target, const void *source, size_t bytes, j2kcuda_cu_stream stream)) \
    X(cuMemcpyDtoHAsync_v2, (void *target, uint64_t source, size_t bytes, j2kcuda_cu_stream stream)) \
    X(cuMemcpyDtoDAsync_v2, (uint64_t target, uint64_t source, size_t bytes, j2kcuda_cu_stream stream)) \
    X(cuMemsetD8Async, (uint64_t target, uint8_t value, size_t count, j2kcuda_cu_stream stream)) \
    X(cuMemsetD32Async, (uint64_t target, uint32_t value, size_t count, j2kcuda_cu_stream stream)) \
    X(cuPointerGetAttribute, (void *value, int32_t attribute, uint64_t address)) \
    X(cuPointerGetAttributes, (uint32_t count, int32_t *attributes, void **values, uint64_t address)) \
    X(cuModuleLoadDataEx, (j2kcuda_cu_module *module, const void *image, uint32_t count, int32_t *options, \
                           void **values)) \
    X(cuModuleGetFunction, (j2kcuda_cu_function *function, j2kcuda_cu_module module, const char *name)) \
    X(cuModuleUnload, (j2kcuda_cu_module module)) \
    X(cuFuncGetAttribute, (int32_t *value, int32_t attribute, j2kcuda_cu_function function)) \
    X(cuFuncSetAttribute, (j2kcuda_cu_function function, int32_t attribute, int32_t value)) \
    X(cuLaunchKernel, (j2kcuda_cu_function function, uint32_t grid_x, uint32_t grid_y, uint32_t grid_z, \
                       uint32_t block_x, uint32_t block_y, uint32_t block_z, uint32_t shared_bytes, \
                       j2kcuda_cu_stream stream, void **arguments, void **extra)) \
    X(cuStreamCreate, (j2kcuda_cu_stream *stream, uint32_t flags)) \
    X(cuStreamDestroy_v2, (j2kcuda_cu_stream stream)) \
    X(cuStreamQuery, (j2kcuda_cu_stream stream)) \
    X(cuStreamSynchronize, (j2kcuda_cu_stream stream)) \
    X(cuStreamWaitEvent, (j2kcuda_cu_stream stream, j2kcuda_cu_event event, uint32_t flags)) \
    X(cuStreamGetCtx, (j2kcuda_cu_stream stream, j2kcuda_cu_context *context)) \
    X(cuStreamIsCapturing, (j2kcuda_cu_stream stream, int32_t *state)) \
    X(cuThreadExchangeStreamCaptureMode, (int32_t *mode)) \
    X(cuEventCreate, (j2kcuda_cu_event *event, uint32_t flags)) \
    X(cuEventDestroy_v2, (j2kcuda_cu_event event)) \
    X(cuEventRecord, (j2kcuda_cu_event event, j2kcuda_cu_stream stream)) \
    X(cuEventQuery, (j2kcuda_cu_event event)) \
    X(cuEventSynchronize, (j2kcuda_cu_event event)) \
    X(cuEventElapsedTime, (float *milliseconds, j2kcuda_cu_event start, j2kcuda_cu_event end))

/* Likewise for the functions that an older driver or table may lack. Their pointers may be NULL. */
#define J2KCUDA_DRIVER_OPTIONAL(X) \
    X(cuCtxGetId, (j2kcuda_cu_context context, uint64_t *id)) \
    X(cuFuncLoad, (j2kcuda_cu_function function)) \
    X(cuMemHostRegister_v2, (void *pointer, size_t bytes, uint32_t flags)) \
    X(cuMemHostUnregister, (void *pointer)) \
    X(cuMemcpy2DAsync_v2, (const j2kcuda_cu_copy_2d *copy, j2kcuda_cu_stream stream)) \
    X(cuModuleGetGlobal_v2, (uint64_t *address, size_t *bytes, j2kcuda_cu_module module, const char *name)) \
    X(cuStreamCreateWithPriority, (j2kcuda_cu_stream *stream, uint32_t flags, int32_t priority)) \
    X(cuStreamGetGreenCtx, (j2kcuda_cu_stream stream, j2kcuda_cu_green_context *context))

/*
 * cuda.h has macros that add _v2 or _ptsz to some of these names. If it came first, they rename a field as they
 * rename its uses. In case it comes later, a field answers to those names too. It is the same function under each.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declarator. */
#if defined(__cuda_cuda_h__) || !defined(__GNUC__)
#define J2KCUDA_DRIVER_FIELD(symbol, parameters) j2kcuda_cu_result (*symbol) parameters;
#else
#define J2KCUDA_DRIVER_FIELD(symbol, parameters) __extension__ union { \
    j2kcuda_cu_result (*symbol) parameters, (*symbol##_v2) parameters, (*symbol##_ptsz) parameters; };
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * The table. Each field has the name of the exact symbol that it holds. You may fill in a table yourself, to
 * trace, wrap or replace the driver; start from j2kcuda_driver_init(). Later releases append optional fields,
 * so check `size` before reading one of those from a table that the library gave you. The libraries take a
 * table of any release, and find the fields that a short one lacks with j2kcuda_driver_symbol().
 */
typedef struct j2kcuda_driver {
    size_t size;
    J2KCUDA_DRIVER_REQUIRED(J2KCUDA_DRIVER_FIELD)
    J2KCUDA_DRIVER_OPTIONAL(J2KCUDA_DRIVER_FIELD)
} j2kcuda_driver;
/* clang-format on */

/*
 * The first release's sizeof, and for good the `size` of the tables from j2kcuda_driver_system() and
 * j2kcuda_context_driver(). Programs copy those by assignment, and a copy must not claim fields that the
 * program's own release lacks. To replace a later field in a copy, set its `size` to its sizeof too.
 */
#define J2KCUDA_DRIVER_BASE_SIZE (offsetof(j2kcuda_driver, cuFuncLoad) + sizeof(void (*)(void)))

/* Sets the table's size and clears its functions. */
static inline void j2kcuda_driver_init(j2kcuda_driver *driver)
{
    for (size_t i = 0; i < sizeof *driver; i++)
        ((unsigned char *)driver)[i] = 0;
    driver->size = sizeof *driver;
}

/*
 * Gives the process's shared table, loading it on first use from the library that the environment variable
 * J2KCUDA_DRIVER names (ignored in set-ID programs), or else from libcuda.so.1. The table never changes and
 * is valid while this library is loaded. Returns J2KCUDA_ERROR_UNAVAILABLE if the library or one of its
 * required functions is missing, in which case the next call tries again.
 */
J2KCUDA_API j2kcuda_status j2kcuda_driver_system(const j2kcuda_driver **driver, j2kcuda_error *error);

/*
 * Fills the caller's initialised table from the library at `path`, which then stays loaded for good. On
 * J2KCUDA_ERROR_UNAVAILABLE or J2KCUDA_ERROR_INVALID_ARGUMENT the table is untouched.
 */
J2KCUDA_API j2kcuda_status j2kcuda_driver_open(const char *path, j2kcuda_driver *driver,
                                               j2kcuda_error *error);

/* Any function of the driver. Cast it to its real type before calling it. */
typedef void (*j2kcuda_cu_symbol)(void);

/*
 * Finds a function by its exact name, such as "cuMemPrefetchAsync_v2", in the library that the table's
 * functions come from. `driver` may be NULL for the system's. Returns J2KCUDA_ERROR_UNSUPPORTED if there is
 * none.
 */
J2KCUDA_API j2kcuda_status j2kcuda_driver_symbol(const j2kcuda_driver *driver, const char *name,
                                                 j2kcuda_cu_symbol *function, j2kcuda_error *error);

/*
 * Checks that the table has every required function (else J2KCUDA_ERROR_INVALID_ARGUMENT) and calls cuInit,
 * any failure of which is J2KCUDA_ERROR_UNAVAILABLE. It may be called any number of times.
 */
J2KCUDA_API j2kcuda_status j2kcuda_driver_start(const j2kcuda_driver *driver, j2kcuda_error *error);

/*
 * Tells whether this process was forked from one that had called j2kcuda_driver_start(). CUDA does not
 * survive a fork, so in such a child every call that involves the driver returns J2KCUDA_ERROR_UNAVAILABLE
 * and every release call does nothing. Takes no lock and makes no system call.
 */
J2KCUDA_API bool j2kcuda_process_is_forked(void);

/* Returns J2KCUDA_ERROR_UNAVAILABLE in such a child, and J2KCUDA_OK elsewhere. */
J2KCUDA_API j2kcuda_status j2kcuda_process_check(j2kcuda_error *error);

/* What a driver result says about carrying on. */
typedef enum j2kcuda_result_class {
    J2KCUDA_RESULT_SUCCESS = 0,
    J2KCUDA_RESULT_NOT_READY,   /* A query found work still running. */
    J2KCUDA_RESULT_RECOVERABLE, /* This call was refused; the context is unharmed. */
    J2KCUDA_RESULT_UNAVAILABLE, /* There is no working driver or device. */
    J2KCUDA_RESULT_FATAL        /* The context is lost. Codes unknown to this library count as fatal. */
} j2kcuda_result_class;

/* Classifies any result. A pure function. */
J2KCUDA_API j2kcuda_result_class j2kcuda_result_classify(j2kcuda_cu_result result);

/*
 * Turns the result of the driver function `operation` into a status: J2KCUDA_OK, J2KCUDA_ERROR_UNAVAILABLE
 * for that class and for any failure of cuInit, J2KCUDA_ERROR_DEVICE_NOMEM for out of memory
 * (J2KCUDA_ERROR_HOST_NOMEM from the cuMemHost functions), and otherwise J2KCUDA_ERROR_DRIVER. The error
 * keeps the operation and the raw code, and its message has the code's name where one is known. `driver` is
 * asked for that name, and may be NULL.
 */
J2KCUDA_API j2kcuda_status j2kcuda_driver_error(const j2kcuda_driver *driver, const char *operation,
                                                j2kcuda_cu_result result, j2kcuda_error *error);

#ifdef __cplusplus
}
#endif

#endif
