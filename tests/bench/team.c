/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "team.h"

#include "report.h"
#include "trial.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct member {
    const struct team_job *job;
    atomic_uint *preparing; /* members that have yet to reach the start */
    pthread_t thread;
    double start, end;
    uint32_t index;
    bool ok;
};

static void *run_member(void *argument)
{
    struct member *member = argument;
    const struct team_job *job = member->job;
    j2kcuda_scope scope;
    j2kcuda_error error;
    const bool ready = succeeded(NULL, j2kcuda_scope_enter(job->context, "team", &scope, &error), &error) &&
                       (!job->prepare || job->prepare(job->shared, member->index));
    for (--*member->preparing; *member->preparing > 0;)
        (void)sched_yield();

    member->start = clock_seconds();
    member->ok = ready && job->work(job->shared, member->index);
    member->end = clock_seconds();
    (void)j2kcuda_scope_leave(&scope, J2KCUDA_OK, NULL);
    return NULL;
}

double team_run(const struct team_job *job, uint32_t members)
{
    struct member team[TEAM_MAX];
    atomic_uint preparing = members;
    uint32_t started = 0;
    for (; started < members; started++) {
        team[started] = (struct member){.job = job, .preparing = &preparing, .index = started};
        if (pthread_create(&team[started].thread, NULL, run_member, &team[started]) != 0)
            break;
    }
    preparing -= members - started;

    bool ok = started == members || FAIL(NULL, "cannot start %u threads", members);
    double start = 0;
    double end = 0;
    for (uint32_t i = 0; i < started; i++) {
        (void)pthread_join(team[i].thread, NULL);
        ok = ok && team[i].ok;
        start = i == 0 || team[i].start < start ? team[i].start : start;
        end = team[i].end > end ? team[i].end : end;
    }
    return ok ? end - start : 0;
}
