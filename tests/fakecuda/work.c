/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The streams' queues of unfinished work, and the order in which it runs. */
#include "fakecuda/internal.h"

#include <stdlib.h>

struct operation {
    struct operation *next;
    struct work *work;
    uint64_t number; /* rises with each submission to any stream */
    size_t dependency_count;
    struct marker dependencies[];
};

/* Exists only while it holds work, and may outlive its stream. */
struct queue {
    struct queue *next;
    uint64_t stream;
    struct object *context;
    bool blocking;
    bool legacy;
    struct operation *first;
    struct operation *last;
    uint64_t needed;             /* the wait under way needs the operations up to this number */
    struct operation *unvisited; /* the first whose dependencies it has not yet marked as needed */
};

static struct queue *queues;
static size_t queue_count;
static uint64_t last_number;

static struct queue *find_queue(uint64_t stream)
{
    struct queue *queue = queues;
    while (queue && queue->stream != stream)
        queue = queue->next;
    return queue;
}

static struct queue *open_queue(const struct object *stream)
{
    struct queue *queue = new_record(sizeof *queue);
    *queue = (struct queue){.next = queues,
                            .stream = stream->handle,
                            .context = stream->owner,
                            .blocking = stream->stream.blocking,
                            .legacy = stream->stream.legacy};
    queues = queue;
    queue_count++;
    return queue;
}

/* The legacy stream and the blocking streams of its context wait for each other. */
static bool is_implicit_dependency(const struct object *stream, const struct queue *other)
{
    return other->context == stream->owner && stream->stream.blocking && other->blocking &&
           stream->stream.legacy != other->legacy;
}

struct marker work_submit(const struct object *stream, struct work *work)
{
    if (stream->stream.capture != NOT_CAPTURING) {
        free(work);
        return (struct marker){0};
    }
    struct operation *operation = new_record(sizeof *operation + (queue_count + 1) * sizeof(struct marker));
    operation->work = work;
    operation->number = ++last_number;
    operation->dependencies[operation->dependency_count++] = work->awaited;
    for (const struct queue *other = queues; other; other = other->next)
        if (is_implicit_dependency(stream, other))
            operation->dependencies[operation->dependency_count++] =
                (struct marker){other->stream, other->last->number};

    struct queue *queue = find_queue(stream->handle);
    if (queue) {
        queue->last->next = operation;
    } else {
        queue = open_queue(stream);
        queue->first = operation;
    }
    queue->last = operation;
    books.submissions += work->run != NULL;
    books.unfinished += work->run != NULL;
    return (struct marker){stream->handle, operation->number};
}

struct marker work_last(const struct object *stream)
{
    /* Waiting on the legacy stream also waits for the blocking ones. */
    for (const struct queue *other = queues; other && stream->stream.legacy; other = other->next)
        if (is_implicit_dependency(stream, other))
            return work_submit(stream, new_record(sizeof(struct work)));
    const struct queue *queue = find_queue(stream->handle);
    return (struct marker){stream->handle, queue ? queue->last->number : 0};
}

bool work_is_done(struct marker marker)
{
    const struct queue *queue = find_queue(marker.stream);
    return !queue || queue->first->number > marker.number;
}

static void remove_first(struct queue *queue)
{
    struct operation *operation = queue->first;
    queue->first = operation->next;
    books.unfinished -= operation->work->run != NULL;
    free(operation->work);
    free(operation);
    if (queue->first)
        return;
    struct queue **link = &queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    queue_count--;
    free(queue);
}

static void need(struct marker marker)
{
    struct queue *queue = find_queue(marker.stream);
    if (queue && queue->needed < marker.number)
        queue->needed = marker.number;
}

static bool need_dependencies_in(struct queue *queue)
{
    const struct operation *const start = queue->unvisited;
    for (; queue->unvisited && queue->unvisited->number <= queue->needed;
         queue->unvisited = queue->unvisited->next)
        for (size_t i = 0; i < queue->unvisited->dependency_count; i++)
            need(queue->unvisited->dependencies[i]);
    return queue->unvisited != start;
}

static void need_all_dependencies(void)
{
    for (struct queue *queue = queues; queue; queue = queue->next)
        queue->unvisited = queue->first;
    for (bool changed = true; changed;) {
        changed = false;
        for (struct queue *queue = queues; queue; queue = queue->next)
            changed |= need_dependencies_in(queue);
    }
}

static bool can_start(const struct operation *operation)
{
    for (size_t i = 0; i < operation->dependency_count; i++)
        if (!work_is_done(operation->dependencies[i]))
            return false;
    return true;
}

/* Taking the newest reverses any order that the caller assumed and did not ask for. */
static struct queue *choose_queue(void)
{
    struct queue *chosen = NULL;
    for (struct queue *queue = queues; queue; queue = queue->next) {
        const uint64_t number = queue->first->number;
        if (number <= queue->needed && (!chosen || number > chosen->first->number) && can_start(queue->first))
            chosen = queue;
    }
    return chosen;
}

static void run_needed(void)
{
    need_all_dependencies();
    for (struct queue *queue = choose_queue(); queue; queue = choose_queue()) {
        const struct work *work = queue->first->work;
        int *sticky_error = &queue->context->context.sticky_error;
        if (work->run && !*sticky_error)
            *sticky_error = work->run(work);
        remove_first(queue);
    }
}

void work_finish(struct marker marker)
{
    need(marker);
    run_needed();
}

bool work_poll(struct marker marker, unsigned *polls)
{
    if (!work_is_done(marker) && *polls < settings.polls) {
        ++*polls;
        return false;
    }
    *polls = 0;
    work_finish(marker);
    return true;
}

void work_finish_all(const struct object *context)
{
    for (struct queue *queue = queues; queue; queue = queue->next)
        if (!context || queue->context == context)
            queue->needed = queue->last->number;
    run_needed();
}

void work_drop_all(const struct object *context)
{
    for (struct queue *queue = queues; queue;) {
        if (context && queue->context != context) {
            queue = queue->next;
        } else {
            remove_first(queue);
            queue = queues;
        }
    }
}

static bool overlaps(const struct work *work, uint64_t address, size_t size, bool writes_only)
{
    for (unsigned i = 0; i < work->range_count; i++) {
        const struct range *range = &work->ranges[i];
        if (range->address < address + size && address < range->address + range->size &&
            (range->written || !writes_only))
            return true;
    }
    return false;
}

bool work_touches(uint64_t address, size_t size, bool writes_only)
{
    for (const struct queue *queue = queues; queue; queue = queue->next)
        for (const struct operation *operation = queue->first; operation; operation = operation->next)
            if (overlaps(operation->work, address, size, writes_only))
                return true;
    return false;
}

bool work_uses_module(uint64_t module)
{
    for (const struct queue *queue = queues; queue; queue = queue->next)
        for (const struct operation *operation = queue->first; operation; operation = operation->next)
            if (operation->work->module == module)
                return true;
    return false;
}
