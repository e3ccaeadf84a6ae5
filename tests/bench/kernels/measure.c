/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "measure.h"

#include "twins.h"

#include <inttypes.h>
#include <stdio.h>

#define MOST_REPEATS 255U

struct measurement {
    struct specimen specimen;
    struct launches launches;
    double gpu_us[MOST_LAUNCHES], cpu_us[MOST_LAUNCHES];
    size_t repeats; /* on the GPU */
};

static double time_twin(const struct piece *piece, const struct launch *launch, double seconds)
{
    double times[MOST_REPEATS];
    size_t count = 0;
    const double end = clock_seconds() + seconds;
    do {
        const double start = clock_seconds();
        twins[launch->kernel].run(piece, launch->part);
        times[count++] = (clock_seconds() - start) * 1e6;
    } while (count < MOST_REPEATS && clock_seconds() < end);
    return median(times, count);
}

static j2kcuda_status check_launch(struct measurement *measurement, size_t index, double seconds,
                                   j2kcuda_error *error)
{
    const struct specimen *specimen = &measurement->specimen;
    const struct launch *launch = &measurement->launches.of[index];
    const struct twin *twin = &twins[launch->kernel];
    TRY(launches_run(&measurement->launches, index, index + 1U, error));
    if (twin->run)
        measurement->cpu_us[index] = time_twin(&specimen->cpu, launch, seconds);
    if (!twin->compare)
        return J2KCUDA_OK;
    TRY(specimen_download(specimen, error));
    const j2kcuda_status status = twin->compare(specimen, launch->part, error);
    if (status == J2KCUDA_ERROR_CORRUPT && twin->group)
        j2kcuda_error_prefix(error, "%s together differ: ", twin->group);
    return status;
}

static j2kcuda_status check_launches(struct measurement *measurement, double seconds, j2kcuda_error *error)
{
    const struct launches *launches = &measurement->launches;
    for (size_t i = 0; i < launches->count; i++) {
        const j2kcuda_status status = check_launch(measurement, i, seconds / (double)launches->count, error);
        if (status != J2KCUDA_OK) {
            j2kcuda_error_prefix(error, "FAILED after %s: ", twins[launches->of[i].kernel].kernel);
            return status;
        }
    }
    return J2KCUDA_OK;
}

/* Each repeat runs the whole piece, so a kernel finds its input, and the cache, as a decoder leaves them. */
static j2kcuda_status time_launches(struct measurement *measurement, double seconds, j2kcuda_error *error)
{
    const struct launches *launches = &measurement->launches;
    double times[MOST_LAUNCHES][MOST_REPEATS];
    const double end = clock_seconds() + seconds;
    do {
        TRY(launches_run(launches, 0, launches->count, error));
        for (size_t i = 0; i < launches->count; i++) {
            uint64_t microseconds = 0;
            TRY(launches_elapsed(launches, i, &microseconds, error));
            times[i][measurement->repeats] = (double)microseconds;
        }
    } while (++measurement->repeats < MOST_REPEATS && clock_seconds() < end);
    for (size_t i = 0; i < launches->count; i++)
        measurement->gpu_us[i] = median(times[i], measurement->repeats);
    return J2KCUDA_OK;
}

static void print_line(const struct measurement *measurement, const char *name, const char *suffix,
                       size_t first, size_t end, bool is_in_group)
{
    const double images = measurement->specimen.images;
    double gpu = 0, cpu = 0;
    for (size_t i = first; i < end; i++) {
        gpu += measurement->gpu_us[i];
        cpu += measurement->cpu_us[i];
    }
    printf("%s%-*s %8zu %10.3f", name, 18 - (int)strlen(name), suffix, end - first, gpu / images);
    if (cpu > 0 && !is_in_group)
        printf(" %12.2f %8.1f  ok\n", cpu / images, cpu / gpu);
    else
        printf(" %12s %8s  %s\n", "-", "-", is_in_group ? "with its group" : "ok");
}

static void print_table(const struct measurement *measurement, const char *name)
{
    const struct launches *launches = &measurement->launches;
    printf("\n%s: a piece of %.4g images and %" PRIu64 " blocks, run %zu times\n", name,
           measurement->specimen.images, measurement->specimen.gpu.size.blocks.jobs, measurement->repeats);
    printf("%-18s %8s %10s %12s %8s  %s\n", "kernel", "launches", "GPU us", "C us", "C/GPU", "check");
    for (size_t first = 0, end = 0, group_start = 0; first < launches->count; first = end) {
        const struct launch *launch = &launches->of[first];
        const struct twin *twin = &twins[launch->kernel];
        const char *direction = launch->part == TRANSFER_FETCH ? " in" : " out";
        while (end < launches->count && launches->of[end].kernel == launch->kernel)
            end++;
        print_line(measurement, twin->kernel, launch->kernel == KERNEL_TRANSFER ? direction : "", first, end,
                   twin->group || !twin->compare);
        if (twin->group)
            print_line(measurement, twin->group, " together", group_start, end, false);
        if (twin->compare)
            group_start = end;
    }
}

static j2kcuda_status measure(struct measurement *measurement, const struct trial *trial, double seconds,
                              j2kcuda_error *error)
{
    TRY(specimen_take(&measurement->specimen, trial, error));
    TRY(launches_record(&measurement->launches, &measurement->specimen, error));
    TRY(check_launches(measurement, seconds, error));
    TRY(time_launches(measurement, seconds, error));
    print_table(measurement, trial->workload->name);
    return J2KCUDA_OK;
}

j2kcuda_status measure_kernels(const struct trial *trial, double seconds, j2kcuda_error *error)
{
    struct measurement measurement = {0};
    const j2kcuda_status status = measure(&measurement, trial, seconds, error);
    launches_release(&measurement.launches);
    specimen_release(&measurement.specimen);
    return status;
}
