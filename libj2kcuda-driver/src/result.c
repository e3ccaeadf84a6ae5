/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the driver's result codes mean to us. */
#include <j2kcuda/driver.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct code_range {
    j2kcuda_cu_result first, last;
};

static const struct code_range unavailable[] = {{3, 3},     {34, 34},   {36, 36},   {46, 46},
                                                {100, 100}, {102, 102}, {802, 805}, {807, 809}};

/*
 * Refused arguments, images and captures. A code is listed only if it is known to leave the context usable.
 */
static const struct code_range recoverable[] = {{1, 2},     {5, 8},     {101, 101}, {200, 200}, {202, 202},
                                                {205, 213}, {215, 219}, {221, 225}, {300, 304}, {400, 402},
                                                {500, 500}, {701, 701}, {703, 705}, {708, 708}, {711, 713},
                                                {720, 720}, {800, 801}, {811, 812}, {900, 910}, {912, 915}};

static bool listed(const struct code_range *ranges, size_t count, j2kcuda_cu_result result)
{
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].first <= result && result <= ranges[i].last)
            return true;
    }
    return false;
}

j2kcuda_result_class j2kcuda_result_classify(j2kcuda_cu_result result)
{
    if (result == J2KCUDA_CU_SUCCESS)
        return J2KCUDA_RESULT_SUCCESS;
    if (result == J2KCUDA_CU_ERROR_NOT_READY)
        return J2KCUDA_RESULT_NOT_READY;
    if (listed(unavailable, sizeof unavailable / sizeof unavailable[0], result))
        return J2KCUDA_RESULT_UNAVAILABLE;
    if (listed(recoverable, sizeof recoverable / sizeof recoverable[0], result))
        return J2KCUDA_RESULT_RECOVERABLE;
    return J2KCUDA_RESULT_FATAL;
}

/* The codes that a driver gives when it is in no state to name them. */
static const char *built_in_name(j2kcuda_cu_result result)
{
    static const struct {
        j2kcuda_cu_result code;
        const char *name;
    } names[] = {
        {3, "CUDA_ERROR_NOT_INITIALIZED"},
        {4, "CUDA_ERROR_DEINITIALIZED"},
        {34, "CUDA_ERROR_STUB_LIBRARY"},
        {100, "CUDA_ERROR_NO_DEVICE"},
        {803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"},
    };
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (names[i].code == result)
            return names[i].name;
    }
    return NULL;
}

static const char *result_name(const j2kcuda_driver *driver, j2kcuda_cu_result result)
{
    const char *name = built_in_name(result);
    if (name || !driver || !driver->cuGetErrorName || j2kcuda_process_is_forked())
        return name;
    return driver->cuGetErrorName(result, &name) == J2KCUDA_CU_SUCCESS ? name : NULL;
}

static j2kcuda_status result_status(const char *operation, j2kcuda_cu_result result)
{
    static const char about_host[] = "cuMemHost";
    /* Its codes vary with the cause: 999 after a suspend, 500 under WSL, 304 in a sandbox. */
    if (strcmp(operation, "cuInit") == 0)
        return J2KCUDA_ERROR_UNAVAILABLE;
    if (result == J2KCUDA_CU_ERROR_OUT_OF_MEMORY)
        return strncmp(operation, about_host, sizeof about_host - 1) == 0 ? J2KCUDA_ERROR_HOST_NOMEM
                                                                          : J2KCUDA_ERROR_DEVICE_NOMEM;
    return j2kcuda_result_classify(result) == J2KCUDA_RESULT_UNAVAILABLE ? J2KCUDA_ERROR_UNAVAILABLE
                                                                         : J2KCUDA_ERROR_DRIVER;
}

j2kcuda_status j2kcuda_driver_error(const j2kcuda_driver *driver, const char *operation,
                                    j2kcuda_cu_result result, j2kcuda_error *error)
{
    if (result == J2KCUDA_CU_SUCCESS)
        return J2KCUDA_OK;
    if (!operation)
        operation = "a driver call";
    const j2kcuda_status status = result_status(operation, result);
    if (!error)
        return status;

    const char *name = result_name(driver, result);
    if (name)
        j2kcuda_error_set(error, status, "%s failed with %s (code %" PRId32 ")", operation, name, result);
    else
        j2kcuda_error_set(error, status, "%s failed with code %" PRId32, operation, result);
    error->driver_code = result;
    (void)snprintf(error->operation, sizeof error->operation, "%s", operation);
    return status;
}
