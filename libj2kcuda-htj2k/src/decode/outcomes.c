/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/outcomes.h"

static void set_outcome(struct outcome *outcome, enum finding finding, j2kcuda_status status,
                        const j2kcuda_error *error)
{
    outcome->finding = finding;
    outcome->status = status;
    outcome->error = error;
}

static void note(struct outcomes *outcomes, size_t image, enum finding finding, j2kcuda_status status,
                 const j2kcuda_error *error)
{
    pthread_mutex_lock(&outcomes->lock);
    if (finding > outcomes->images[image].finding)
        set_outcome(&outcomes->images[image], finding, status, keep_error(outcomes->arena, status, error));
    pthread_mutex_unlock(&outcomes->lock);
}

void j2kcuda_note_outcome(struct outcomes *outcomes, size_t image, j2kcuda_status status,
                          const j2kcuda_error *error)
{
    note(outcomes, image, is_failure(status) ? FOUND_IN_PLANNING : FOUND_PARTIAL_IN_PLANNING, status, error);
}

void j2kcuda_note_late_failure(struct outcomes *outcomes, size_t image, const j2kcuda_error *error)
{
    note(outcomes, image, FOUND_IN_A_PIECE, error->status, error);
}

bool j2kcuda_has_failed(struct outcomes *outcomes, size_t image)
{
    pthread_mutex_lock(&outcomes->lock);
    const bool has_failed = is_failure(outcomes->images[image].status);
    pthread_mutex_unlock(&outcomes->lock);
    return has_failed;
}

static void job_failed(struct client *client, struct plan_tag tag, const j2kcuda_error *error)
{
    note((struct outcomes *)client, tag.image,
         is_failure(error->status) ? FOUND_IN_A_PIECE : FOUND_PARTIAL_IN_A_PIECE, error->status, error);
}

static void backend_failed(struct client *client, struct plan_tag tag, const j2kcuda_error *error)
{
    struct outcomes *outcomes = (struct outcomes *)client;
    j2kcuda_error *first = &outcomes->backend_error;
    pthread_mutex_lock(&outcomes->lock);
    if (first->status == J2KCUDA_OK)
        *first = *error;
    first->work_in_flight |= error->work_in_flight;
    first->context_unusable |= error->context_unusable;
    if (outcomes->images[tag.image].finding < FOUND_IN_A_PIECE)
        set_outcome(&outcomes->images[tag.image], FOUND_IN_A_PIECE, first->status, first);
    pthread_mutex_unlock(&outcomes->lock);
}

j2kcuda_status j2kcuda_outcomes_init(struct outcomes *outcomes, size_t count, struct arena *arena,
                                     j2kcuda_error *error)
{
    *outcomes = (struct outcomes){.client = {job_failed, backend_failed, NULL},
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .arena = arena,
                                  .images = ARENA_ZEROED(arena, struct outcome, count),
                                  .count = count};
    return outcomes->images ? J2KCUDA_OK : OUT_OF_MEMORY(error);
}

static void copy_error(const struct outcome *outcome, j2kcuda_error *error)
{
    if (outcome->status == J2KCUDA_OK)
        *error = (j2kcuda_error){.status = J2KCUDA_OK};
    else if (outcome->error)
        *error = *outcome->error;
    else
        j2kcuda_error_set(error, outcome->status, "%s, and no memory was left for the details",
                          j2kcuda_status_name(outcome->status));
}

static bool is_worse(j2kcuda_status status, j2kcuda_status than)
{
    return is_failure(status) ? !is_failure(than) : status == J2KCUDA_PARTIAL && than == J2KCUDA_OK;
}

j2kcuda_status j2kcuda_report_outcomes(const struct outcomes *outcomes, j2kcuda_status *statuses,
                                       j2kcuda_error *errors, j2kcuda_error *error)
{
    const struct outcome *images = outcomes->images;
    size_t worst = 0;
    for (size_t i = 0; i < outcomes->count; i++) {
        if (statuses)
            statuses[i] = images[i].status;
        if (errors)
            copy_error(&images[i], &errors[i]);
        if (is_worse(images[i].status, images[worst].status))
            worst = i;
    }
    if (outcomes->backend_error.status != J2KCUDA_OK) {
        if (error)
            *error = outcomes->backend_error;
        return outcomes->backend_error.status;
    }
    if (outcomes->count == 0 || images[worst].status == J2KCUDA_OK)
        return J2KCUDA_OK;
    if (error)
        copy_error(&images[worst], error);
    if (outcomes->count > 1)
        j2kcuda_error_prefix(error, "image %zu: ", worst);
    return images[worst].status;
}
