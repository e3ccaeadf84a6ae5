/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "temporary.h"

#include "names.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_BY_SIGNAL = 128 /* plus the signal's number, as shells report it */
};

struct temporary {
    struct temporary *next;
    char *name;
    char *target;
    bool is_published;
};

static const int ending_signals[] = {SIGALRM, SIGHUP,  SIGINT,  SIGPIPE, SIGQUIT,
                                     SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};

/* The handler reads the list on the main thread, which holds signals back while it changes the list. */
static struct temporary *files;
static pthread_t main_thread;

static void remove_files(void)
{
    for (const struct temporary *file = files; file; file = file->next)
        if (!file->is_published)
            (void)unlink(file->name);
}

/* It ends the program itself, since the main thread may be stuck in a write to a pipe. */
static void on_signal(int number)
{
    if (!pthread_equal(pthread_self(), main_thread)) {
        (void)pthread_kill(main_thread, number);
        return;
    }
    remove_files();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    _exit(EXIT_BY_SIGNAL + number); /* a container's first process survives its own signals */
}

static void catch_signals(void)
{
    main_thread = pthread_self();
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER | SA_RESTART};
    for (size_t i = 0; i < sizeof ending_signals / sizeof *ending_signals; i++) {
        struct sigaction former;
        if (sigaction(ending_signals[i], NULL, &former) == 0 && former.sa_handler == SIG_DFL)
            (void)sigaction(ending_signals[i], &action, NULL);
    }
}

/* Returns the mask for release_signals(). */
static sigset_t hold_signals(void)
{
    sigset_t all;
    sigset_t former;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_BLOCK, &all, &former);
    return former;
}

static void release_signals(const sigset_t *former)
{
    (void)pthread_sigmask(SIG_SETMASK, former, NULL);
}

static void free_file(struct temporary *file)
{
    free(file->name);
    free(file->target);
    free(file);
}

int temporary_create(const char *target)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, catch_signals);

    struct temporary *file = malloc(sizeof *file);
    if (!file)
        return -1;
    *file = (struct temporary){
        .next = files, .name = name_beside(target, ".j2kcuda-XXXXXX"), .target = strdup(target)};
    const sigset_t former = hold_signals();
    const int descriptor = file->name && file->target ? mkstemp(file->name) : -1;
    if (descriptor >= 0)
        files = file;
    else
        free_file(file);
    release_signals(&former);
    return descriptor;
}

static bool rename_files(void)
{
    struct temporary *file = files;
    for (; file && rename(file->name, file->target) == 0; file = file->next)
        file->is_published = true;
    if (!file)
        return true;
    const int failure = errno;
    for (const struct temporary *done = files; done != file; done = done->next)
        (void)unlink(done->target);
    errno = failure;
    return false;
}

bool temporary_publish(void)
{
    const sigset_t former = hold_signals();
    const bool ok = rename_files();
    release_signals(&former);
    return ok;
}

void temporary_clear(void)
{
    const sigset_t former = hold_signals();
    remove_files();
    while (files) {
        struct temporary *file = files;
        files = file->next;
        free_file(file);
    }
    release_signals(&former);
}
