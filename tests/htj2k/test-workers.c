/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The worker threads' number under cgroup quotas, their idling and their signals. It links their source. */
#include "support/cores.h"
#include "support/tap.h"
#include "support/workers.h"

#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MASK_CORES = 8,
    THREADS = 3
};

static char root[PATH_MAX];
static _Thread_local bool is_helper;
static _Atomic uint32_t helper_yields;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_sched_yield(void);
int __wrap_sched_yield(void);
int __wrap_sched_getaffinity(pid_t thread, size_t size, cpu_set_t *mask);

int __wrap_sched_yield(void)
{
    helper_yields += is_helper;
    return __real_sched_yield();
}

int __wrap_sched_getaffinity(pid_t thread, size_t size, cpu_set_t *mask)
{
    (void)thread;
    memset(mask, 0, size);
    for (size_t core = 0; core < MASK_CORES; core++)
        CPU_SET(2 * core, mask);
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void put(const char *name, const char *text)
{
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + strlen(root), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    REQUIRE(file != NULL);
    CHECK(fputs(text, file) >= 0);
    CHECK(fclose(file) == 0);
}

static bool has_cores(uint32_t count, bool has_quota)
{
    const struct cores cores = j2kcuda_find_cores(root);
    return cores.count == count && cores.has_quota == has_quota;
}

static void without_cgroups_the_mask_counts(void)
{
    CHECK(has_cores(MASK_CORES, false));
    put("proc/self/cgroup", "nonsense\n::\n0::/\n");
    CHECK(has_cores(MASK_CORES, false));
}

static void a_version_2_quota_is_the_least_on_the_way_up(void)
{
    put("proc/self/cgroup", "0::/pods/one:a/box\n");
    put("sys/fs/cgroup/pods/one:a/box/cpu.max", "max 100000\n");
    CHECK(has_cores(MASK_CORES, false));
    put("sys/fs/cgroup/pods/one:a/box/cpu.max", "800000 100000\n");
    CHECK(has_cores(MASK_CORES, false));
    put("sys/fs/cgroup/pods/one:a/box/cpu.max", "200000 50000\n");
    CHECK(has_cores(4, true));
    put("sys/fs/cgroup/pods/cpu.max", "150000 100000\n");
    CHECK(has_cores(2, true));
    put("sys/fs/cgroup/cpu.max", "1000 100000\n");
    CHECK(has_cores(1, true));
}

static void a_version_1_quota_is_found_where_a_container_mounts_it(void)
{
    put("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    CHECK(has_cores(MASK_CORES, false));
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000\n");
    CHECK(has_cores(3, true));
}

/* The barrier gives each thread one task. */
static void check_signals(void *barrier, size_t index, uint32_t worker)
{
    sigset_t blocked;
    (void)index;
    (void)pthread_barrier_wait(barrier);
    is_helper = worker > 0;
    REQUIRE(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0);
    CHECK(!sigismember(&blocked, SIGBUS) && !sigismember(&blocked, SIGSEGV));
    CHECK(!sigismember(&blocked, SIGFPE) && !sigismember(&blocked, SIGILL));
    CHECK_EQUAL(sigismember(&blocked, SIGUSR1), is_helper);
}

/* A thread that spins yields now and then, at least once before it sleeps. */
static uint32_t yields_of_idle_helpers(enum idling idling)
{
    struct workers *workers = NULL;
    pthread_barrier_t barrier;
    helper_yields = 0;
    CHECK_EQUAL(pthread_barrier_init(&barrier, NULL, THREADS), 0);
    CHECK_EQUAL(j2kcuda_workers_create(THREADS, idling, &workers, NULL), J2KCUDA_OK);
    j2kcuda_workers_run(workers, THREADS, check_signals, &barrier);
    do
        (void)usleep(20000);
    while (idling == SPIN_FIRST && helper_yields == 0);
    j2kcuda_workers_destroy(workers);
    (void)pthread_barrier_destroy(&barrier);
    return helper_yields;
}

static void helpers_take_only_faults_and_spin_only_if_allowed(void)
{
    CHECK(yields_of_idle_helpers(SPIN_FIRST) > 0);
    CHECK_EQUAL(yields_of_idle_helpers(SLEEP_AT_ONCE), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

int main(void)
{
    (void)snprintf(root, sizeof root, "%s/j2kcuda-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(root))
        tap_bail_out("cannot make %s", root);
    RUN(without_cgroups_the_mask_counts);
    RUN(a_version_2_quota_is_the_least_on_the_way_up);
    RUN(a_version_1_quota_is_found_where_a_container_mounts_it);
    (void)nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    RUN(helpers_take_only_faults_and_spin_only_if_allowed);
    return tap_finish();
}
