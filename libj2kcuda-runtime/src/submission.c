/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The life of a submission: holding memory, getting proof, and letting go. */
#include "submission.h"

#include <stdlib.h>

enum {
    SPARE_SUBMISSIONS = 256,
    FIRST_HELD_CAPACITY = 16,
    /* How far back to look for a block that is held already. Holding one twice costs only a slot. */
    HELD_SEARCH_DEPTH = 16
};

static void free_record(j2kcuda_submission *submission)
{
    free((void *)submission->held);
    free(submission);
}

static j2kcuda_submission *obtain_record(j2kcuda_context *context)
{
    j2kcuda_lock(context);
    j2kcuda_submission *const spare = context->spare_submissions;
    if (spare) {
        context->spare_submissions = spare->next;
        context->spare_submission_count--;
    }
    j2kcuda_unlock(context);
    return spare ? spare : calloc(1, sizeof *spare);
}

/* Drops a user. The last gives up the fence and stream, and keeps the record for another submission. */
static void leave(j2kcuda_submission *submission)
{
    j2kcuda_context *const context = submission->context;
    j2kcuda_stream *const stream = submission->stream;
    j2kcuda_event *const fence = submission->fence;

    j2kcuda_lock(context);
    const bool last = --submission->users == 0;
    const bool spared = last && context->spare_submission_count < SPARE_SUBMISSIONS;
    if (last && submission->link) {
        *submission->link = submission->next;
        if (submission->next)
            submission->next->link = submission->link;
    }
    if (spared) {
        submission->next = context->spare_submissions;
        context->spare_submissions = submission;
        context->spare_submission_count++;
    }
    j2kcuda_unlock(context);

    if (!last)
        return;
    if (!spared)
        free_record(submission);
    j2kcuda_event_release(fence);
    j2kcuda_stream_unreference(stream);
}

void j2kcuda_submissions_teardown(j2kcuda_context *context)
{
    while (context->spare_submissions) {
        j2kcuda_submission *const spare = context->spare_submissions;
        context->spare_submissions = spare->next;
        free_record(spare);
    }
}

j2kcuda_status j2kcuda_submission_begin(j2kcuda_stream *stream, j2kcuda_submission **submission,
                                        j2kcuda_error *error)
{
    if (submission)
        *submission = NULL;
    EXPECT(stream && submission, error);

    j2kcuda_event *fence = NULL;
    TRY(j2kcuda_event_create(stream->context, J2KCUDA_EVENT_FENCE, &fence, error));
    j2kcuda_submission *const record = obtain_record(stream->context);
    if (!record) {
        j2kcuda_event_release(fence);
        return j2kcuda_no_memory(error, sizeof *record);
    }
    *record = (j2kcuda_submission){.context = stream->context,
                                   .stream = j2kcuda_stream_reference(stream),
                                   .fence = fence,
                                   .users = 1,
                                   .held = record->held,
                                   .held_capacity = record->held_capacity};
    *submission = record;
    return J2KCUDA_OK;
}

/*
 * Seeks proof, unless there is some already, and adds the outcome to `status`. A failed wait quarantines, so
 * the driver is never asked twice.
 */
static j2kcuda_status settle(j2kcuda_submission *submission, j2kcuda_status status, j2kcuda_error *error)
{
    if (!submission->unproved)
        return status;
    j2kcuda_error later;
    const j2kcuda_status proof = submission->sealed ? j2kcuda_event_wait(submission->fence, &later)
                                                    : j2kcuda_stream_synchronize(submission->stream, &later);
    submission->unproved = proof != J2KCUDA_OK;
    return j2kcuda_after_proof(status, error, proof, &later);
}

static j2kcuda_status report(const j2kcuda_submission *submission, j2kcuda_error *error)
{
    if (error && submission->failure.status != J2KCUDA_OK)
        *error = submission->failure;
    return submission->failure.status;
}

/* Fails the submission if `status` says so. */
static j2kcuda_status note(j2kcuda_submission *submission, j2kcuda_status status, j2kcuda_error *error)
{
    if (status == J2KCUDA_OK)
        return J2KCUDA_OK;
    (void)settle(submission, status, &submission->failure);
    return report(submission, error);
}

j2kcuda_status j2kcuda_submission_queued(j2kcuda_submission *submission, j2kcuda_status status,
                                         j2kcuda_error *error)
{
    submission->unproved = true;
    return note(submission, status, error);
}

j2kcuda_status j2kcuda_submission_check_open(j2kcuda_submission *submission, j2kcuda_error *error)
{
    TRY(report(submission, error));
    if (submission->sealed)
        return j2kcuda_invalid(error, "the submission is sealed");
    return note(submission, j2kcuda_context_check(submission->context, &submission->failure), error);
}

static j2kcuda_status grow_held(j2kcuda_submission *submission, j2kcuda_error *error)
{
    const size_t slot = sizeof(struct j2kcuda_block *);
    if (submission->held_capacity > SIZE_MAX / 2 / slot)
        return j2kcuda_no_memory(error, SIZE_MAX);
    const size_t capacity = submission->held_capacity ? 2 * submission->held_capacity : FIRST_HELD_CAPACITY;
    void *const held = realloc((void *)submission->held, capacity * slot);
    if (!held)
        return j2kcuda_no_memory(error, capacity * slot);
    submission->held = (struct j2kcuda_block **)held;
    submission->held_capacity = capacity;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_submission_add_hold(j2kcuda_submission *submission, struct j2kcuda_block *block,
                                           j2kcuda_error *error)
{
    const size_t count = submission->held_count;
    for (size_t back = 1; back <= count && back <= HELD_SEARCH_DEPTH; back++) {
        if (submission->held[count - back] == block)
            return J2KCUDA_OK;
    }
    if (count == submission->held_capacity)
        TRY(grow_held(submission, error));
    j2kcuda_block_hold(block);
    submission->held[submission->held_count++] = block;
    submission->unproved = true;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_submission_seal(j2kcuda_submission *submission, j2kcuda_error *error)
{
    EXPECT(submission, error);
    TRY(report(submission, error));
    if (submission->sealed)
        return J2KCUDA_OK;
    const j2kcuda_status recorded =
        j2kcuda_event_record_on(submission->fence, submission->stream->handle, &submission->failure);
    TRY(j2kcuda_submission_queued(submission, recorded, error));

    j2kcuda_context *const context = submission->context;
    submission->sealed = true;
    j2kcuda_lock(context);
    submission->next = context->sealed;
    if (submission->next)
        submission->next->link = &submission->next;
    submission->link = &context->sealed;
    context->sealed = submission;
    j2kcuda_unlock(context);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_submission_poll(j2kcuda_submission *submission, bool *done, j2kcuda_error *error)
{
    if (done)
        *done = false;
    EXPECT(submission && done, error);
    TRY(j2kcuda_submission_seal(submission, error));
    if (submission->unproved) {
        TRY(note(submission, j2kcuda_event_poll(submission->fence, done, &submission->failure), error));
        submission->unproved = !*done;
    }
    *done = !submission->unproved;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_submission_wait(j2kcuda_submission *submission, j2kcuda_error *error)
{
    TRY(j2kcuda_submission_seal(submission, error));
    (void)settle(submission, J2KCUDA_OK, &submission->failure);
    return report(submission, error);
}

j2kcuda_statistics j2kcuda_submission_statistics(const j2kcuda_submission *submission)
{
    return submission ? submission->statistics : (j2kcuda_statistics){0};
}

static j2kcuda_status let_go(j2kcuda_submission *submission, j2kcuda_status status, j2kcuda_error *error)
{
    /* Emptying the list shuts visitors out of it. */
    j2kcuda_lock(submission->context);
    const size_t count = submission->held_count;
    submission->held_count = 0;
    j2kcuda_unlock(submission->context);

    for (size_t i = 0; i < count; i++) {
        if (!submission->held[i])
            continue;
        j2kcuda_error later;
        const j2kcuda_status released =
            j2kcuda_block_unhold(submission->held[i], !submission->unproved, &later);
        status = j2kcuda_after_release(status, error, released, &later);
    }
    return status;
}

j2kcuda_status j2kcuda_submission_end(j2kcuda_submission *submission, j2kcuda_status status,
                                      j2kcuda_error *error)
{
    if (!submission)
        return status;
    TRY(j2kcuda_process_check(error));

    if (status != J2KCUDA_OK)
        status = settle(submission, status, error);
    else
        status =
            submission->unproved ? j2kcuda_submission_wait(submission, error) : report(submission, error);
    status = let_go(submission, status, error);
    if (status != J2KCUDA_OK && error && atomic_load(&submission->context->quarantined))
        error->context_unusable = true;
    leave(submission);
    return status;
}

j2kcuda_status j2kcuda_submission_finish(j2kcuda_submission *submission, j2kcuda_error *error)
{
    return j2kcuda_submission_end(submission, J2KCUDA_OK, error);
}

void j2kcuda_submission_discard(j2kcuda_submission *submission)
{
    (void)j2kcuda_submission_finish(submission, NULL);
}

/* Takes the next deferred buffer of the pool out of the submission's list, searching from `*index`. */
static struct j2kcuda_block *take_deferred(j2kcuda_submission *submission, const j2kcuda_pool *pool,
                                           size_t *index)
{
    struct j2kcuda_block *found = NULL;
    j2kcuda_lock(pool->context);
    for (; !found && *index < submission->held_count; ++*index) {
        struct j2kcuda_block *const block = submission->held[*index];
        if (block && block->context == pool->context && block->pool == pool && block->released) {
            submission->held[*index] = NULL;
            found = block;
        }
    }
    j2kcuda_unlock(pool->context);
    return found;
}

static j2kcuda_status collect_from(j2kcuda_submission *submission, const j2kcuda_pool *pool,
                                   j2kcuda_error *error)
{
    bool done = false;
    TRY(j2kcuda_event_poll(submission->fence, &done, error));
    for (size_t index = 0; done;) {
        struct j2kcuda_block *const block = take_deferred(submission, pool, &index);
        if (!block)
            break;
        TRY(j2kcuda_block_unhold(block, true, error));
    }
    return J2KCUDA_OK;
}

/* Becomes a user of the submission that `*link` points to, which keeps it listed and its fence alive. */
static j2kcuda_submission *visit(j2kcuda_context *context, j2kcuda_submission *const *link)
{
    j2kcuda_lock(context);
    j2kcuda_submission *const submission = *link;
    if (submission)
        submission->users++;
    j2kcuda_unlock(context);
    return submission;
}

j2kcuda_status j2kcuda_submissions_collect(j2kcuda_pool *pool, j2kcuda_error *error)
{
    j2kcuda_status status = J2KCUDA_OK;
    j2kcuda_submission *submission = visit(pool->context, &pool->context->sealed);
    while (submission) {
        status = collect_from(submission, pool, error);
        j2kcuda_submission *const next =
            status == J2KCUDA_OK ? visit(pool->context, &submission->next) : NULL;
        leave(submission);
        submission = next;
    }
    return status;
}
