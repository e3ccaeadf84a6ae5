/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the driver says about itself and its devices. */
#include "fakecuda/internal.h"

#include <stdio.h>
#include <string.h>

enum {
    ATTRIBUTE_COUNT = 160
};

static int attributes[ATTRIBUTE_COUNT];

void devices_reset(void)
{
    static const int defaults[ATTRIBUTE_COUNT] = {
        [1] = 1024,       /* threads in a block */
        [2] = 1024,       /* block x */
        [3] = 1024,       /* block y */
        [4] = 64,         /* block z */
        [5] = 0x7FFFFFFF, /* grid x */
        [6] = 65535,      /* grid y */
        [7] = 65535,      /* grid z */
        [8] = 49152,      /* shared memory of a block */
        [10] = 32,        /* warp size */
        [16] = 4,         /* multiprocessors */
        [19] = 1,         /* can map host memory */
        [38] = 4 << 20,   /* L2 cache */
        [39] = 2048,      /* threads on a multiprocessor */
        [40] = 2,         /* copy engines */
        [41] = 1,         /* unified addressing */
        [75] = 9,         /* compute capability 9.0 */
        [81] = 233472,    /* shared memory of a multiprocessor */
        [97] = 232448,    /* shared memory of a block, on request */
    };
    memcpy(attributes, defaults, sizeof attributes);
}

void control_set_device_attribute(int attribute, int value)
{
    lock_driver();
    if (attribute > 0 && attribute < ATTRIBUTE_COUNT)
        attributes[attribute] = value;
    unlock_driver();
}

bool is_device(int device)
{
    return device >= 0 && device < settings.device_count && device < FAKECUDA_MAX_DEVICES;
}

static int answer(int *result, int value)
{
    *result = value;
    return CU_OK;
}

int cuDriverGetVersion(int *version)
{
    return CALL_WITH(CALL_BEFORE_INIT, answer(version, settings.driver_version));
}

int cuDeviceGetCount(int *count)
{
    return CALL(answer(count, settings.device_count));
}

int cuDeviceGet(int *device, int ordinal)
{
    return CALL(is_device(ordinal) ? answer(device, ordinal) : CU_INVALID_DEVICE);
}

static int get_name(char *name, int size, int device)
{
    if (size <= 0)
        return CU_INVALID_VALUE;
    (void)snprintf(name, (size_t)size, "Fake GPU %d", device);
    return CU_OK;
}

int cuDeviceGetName(char *name, int size, int device)
{
    return CALL(is_device(device) ? get_name(name, size, device) : CU_INVALID_DEVICE);
}

static int get_attribute(int *value, int attribute)
{
    return attribute > 0 && attribute < ATTRIBUTE_COUNT ? answer(value, attributes[attribute])
                                                        : CU_INVALID_VALUE;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    return CALL(is_device(device) ? get_attribute(value, attribute) : CU_INVALID_DEVICE);
}

static int get_total_memory(size_t *bytes)
{
    *bytes = settings.device_memory;
    return CU_OK;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    return CALL(is_device(device) ? get_total_memory(bytes) : CU_INVALID_DEVICE);
}

static int get_error_name(int code, const char **name)
{
    static const char *const names[1000] = {
        [0] = "CUDA_SUCCESS",
        [1] = "CUDA_ERROR_INVALID_VALUE",
        [2] = "CUDA_ERROR_OUT_OF_MEMORY",
        [3] = "CUDA_ERROR_NOT_INITIALIZED",
        [4] = "CUDA_ERROR_DEINITIALIZED",
        [100] = "CUDA_ERROR_NO_DEVICE",
        [101] = "CUDA_ERROR_INVALID_DEVICE",
        [200] = "CUDA_ERROR_INVALID_IMAGE",
        [201] = "CUDA_ERROR_INVALID_CONTEXT",
        [209] = "CUDA_ERROR_NO_BINARY_FOR_GPU",
        [218] = "CUDA_ERROR_INVALID_PTX",
        [222] = "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
        [400] = "CUDA_ERROR_INVALID_HANDLE",
        [500] = "CUDA_ERROR_NOT_FOUND",
        [600] = "CUDA_ERROR_NOT_READY",
        [700] = "CUDA_ERROR_ILLEGAL_ADDRESS",
        [701] = "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
        [709] = "CUDA_ERROR_CONTEXT_IS_DESTROYED",
        [719] = "CUDA_ERROR_LAUNCH_FAILED",
        [900] = "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED",
        [906] = "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT",
        [999] = "CUDA_ERROR_UNKNOWN",
    };
    *name = code >= 0 && code < 1000 ? names[code] : NULL;
    return *name ? CU_OK : CU_INVALID_VALUE;
}

int cuGetErrorName(int code, const char **name)
{
    return CALL_MAKING_WITH(CALL_ONLY_BY_NAME, name, get_error_name(code, name));
}
