/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Finding and describing devices, which needs no context. */
#include "internal.h"

#include <inttypes.h>

static j2kcuda_status start_and_count(const j2kcuda_driver *given, j2kcuda_driver *driver, uint32_t *count,
                                      j2kcuda_error *error)
{
    if (!given)
        TRY(j2kcuda_driver_system(&given, error));
    TRY(j2kcuda_driver_start(given, error)); /* checks the size */
    j2kcuda_sized_read(driver, sizeof *driver, given);

    int32_t found = 0;
    TRY(ASK(driver, cuDeviceGetCount, (&found), error));
    if (found <= 0)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_UNAVAILABLE, "the CUDA driver sees no device");
    *count = (uint32_t)found;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_device_count(const j2kcuda_driver *driver, uint32_t *count, j2kcuda_error *error)
{
    if (count)
        *count = 0;
    EXPECT(count, error);
    j2kcuda_driver table;
    return start_and_count(driver, &table, count, error);
}

static j2kcuda_status read_attribute(const j2kcuda_driver *driver, j2kcuda_cu_device device,
                                     int32_t attribute, uint32_t *value, j2kcuda_error *error)
{
    int32_t answer = 0;
    TRY(ASK(driver, cuDeviceGetAttribute, (&answer, attribute, device), error));
    *value = (uint32_t)answer;
    return J2KCUDA_OK;
}

static j2kcuda_status describe(const j2kcuda_driver *driver, j2kcuda_cu_device device,
                               j2kcuda_device_info *info, j2kcuda_error *error)
{
    size_t memory = 0;
    int32_t version = 0;
    TRY(ASK(driver, cuDeviceGetName, (info->name, (int32_t)sizeof info->name - 1, device), error));
    TRY(ASK(driver, cuDeviceTotalMem_v2, (&memory, device), error));
    TRY(ASK(driver, cuDriverGetVersion, (&version), error));
    info->memory_bytes = memory;
    info->driver_version = (uint32_t)version;
    TRY(read_attribute(driver, device, J2KCUDA_CU_DEVICE_COMPUTE_MAJOR, &info->compute_major, error));
    TRY(read_attribute(driver, device, J2KCUDA_CU_DEVICE_COMPUTE_MINOR, &info->compute_minor, error));
    return read_attribute(driver, device, J2KCUDA_CU_DEVICE_MULTIPROCESSOR_COUNT, &info->multiprocessors,
                          error);
}

j2kcuda_status j2kcuda_device_open(const j2kcuda_driver *given, j2kcuda_driver *driver, int64_t ordinal,
                                   j2kcuda_cu_device *device, j2kcuda_device_info *info, j2kcuda_error *error)
{
    uint32_t count = 0;
    TRY(start_and_count(given, driver, &count, error));
    if (ordinal < 0 || ordinal >= count)
        return j2kcuda_error_set(error, J2KCUDA_ERROR_INVALID_ARGUMENT,
                                 "there is no CUDA device %" PRId64 ": the device count is %" PRIu32, ordinal,
                                 count);
    TRY(ASK(driver, cuDeviceGet, (device, (int32_t)ordinal), error));
    *info = (j2kcuda_device_info){.ordinal = (uint32_t)ordinal};
    return describe(driver, *device, info, error);
}

j2kcuda_status j2kcuda_device_describe(const j2kcuda_driver *driver, int64_t ordinal,
                                       j2kcuda_device_info *info, j2kcuda_error *error)
{
    EXPECT(info, error);
    j2kcuda_cu_device device = 0;
    j2kcuda_driver table;
    return j2kcuda_device_open(driver, &table, ordinal, &device, info, error);
}
