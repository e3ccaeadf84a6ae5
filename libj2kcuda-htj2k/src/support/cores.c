/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "support/cores.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MEMBERSHIP_BYTES 8192U
#define NUMBERS_BYTES 64U

/* A file that is not there reads as empty. */
static void read_text(const char *folder, const char *name, char *text, size_t capacity)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    const int file = length > 0 && (size_t)length < sizeof path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    const ssize_t count = file < 0 ? 0 : read(file, text, capacity - 1U);
    text[count > 0 ? count : 0] = '\0';
    if (file >= 0)
        (void)close(file);
}

/* Quotas are in cores. "max" and -1 both mean that there is none. */
static double quota_of(long long time, long long period)
{
    return time > 0 && period > 0 ? (double)time / (double)period : (double)INFINITY;
}

static double version_2_quota(const char *group)
{
    char text[NUMBERS_BYTES];
    char *period;
    read_text(group, "cpu.max", text, sizeof text);
    const long long time = strtoll(text, &period, 10);
    return quota_of(time, strtoll(period, NULL, 10));
}

static double version_1_quota(const char *group)
{
    char time[NUMBERS_BYTES], period[NUMBERS_BYTES];
    read_text(group, "cpu.cfs_quota_us", time, sizeof time);
    read_text(group, "cpu.cfs_period_us", period, sizeof period);
    return quota_of(strtoll(time, NULL, 10), strtoll(period, NULL, 10));
}

/*
 * A group is bound by those above it too. Going up also serves a container that is told the host's path, but
 * has its own group mounted at the top.
 */
static double least_quota(const char *root, const char *mount, const char *path,
                          double (*quota)(const char *group))
{
    char group[PATH_MAX];
    (void)snprintf(group, sizeof group, "%s%s%s/", root, mount, path);
    const char *const top = group + strlen(root) + strlen(mount);
    double least = (double)INFINITY;
    for (char *slash = strrchr(group, '/'); slash && slash >= top; slash = strrchr(group, '/')) {
        *slash = '\0';
        const double here = quota(group);
        least = here < least ? here : least;
    }
    return least;
}

static bool lists_cpu(char *controllers)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    return false;
}

/*
 * Each line is "number:controllers:path". Version 2 lists none, and lacks the controller if version 1 has it.
 */
static double find_quota(const char *root)
{
    char membership[MEMBERSHIP_BYTES];
    double quota = (double)INFINITY;
    read_text(root, "proc/self/cgroup", membership, sizeof membership);
    for (char *rest = membership; rest;) {
        char *line = strsep(&rest, "\n");
        (void)strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        if (!controllers[0])
            quota = least_quota(root, "/sys/fs/cgroup", line, version_2_quota);
        else if (lists_cpu(controllers))
            return least_quota(root, "/sys/fs/cgroup/cpu", line, version_1_quota);
    }
    return quota;
}

struct cores j2kcuda_find_cores(const char *root)
{
    cpu_set_t mask;
    const uint32_t allowed = sched_getaffinity(0, sizeof mask, &mask) == 0 ? (uint32_t)CPU_COUNT(&mask) : 1U;
    const double quota = find_quota(root);
    if (quota >= allowed)
        return (struct cores){.count = allowed};
    const uint32_t whole = (uint32_t)quota;
    return (struct cores){.count = whole < quota ? whole + 1U : whole, .has_quota = true};
}
