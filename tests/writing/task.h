/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* An encoding or a transcoding with a destination of its own, around which any write is noticed. */
#ifndef J2KCUDA_TESTS_TASK_H
#define J2KCUDA_TESTS_TASK_H

#include "htj2k/job.h"
#include "writing/subject.h"

#include <j2kcuda/encoder.h>

/* On the current backend, with default limits. On the CPU the two are one. */
extern j2kcuda_encoder *usual_encoder, *cpu_encoder;

/* Runs `body` as on_each_backend() does, with those two. */
void on_each_encoder(void (*body)(void));

/* The options need neither size nor backend. */
j2kcuda_encoder *backend_encoder(j2kcuda_encoder_options options);
j2kcuda_encoder_stats encoder_stats(j2kcuda_encoder *encoder);

/* On the CPU backend both mean host memory. */
enum origin {
    FROM_HOST,
    FROM_DEVICE
};

struct task {
    const struct subject *subject; /* null for a transcoding */
    j2kcuda_encoding encoding;
    j2kcuda_transcoding transcoding;
    j2kcuda_status status;
    j2kcuda_error error;
    struct bytes file; /* in the destination; the size is the length that was reported */

    struct bytes block;
    uint64_t device_block;
};

/* The destination is of the bound's size, or small if there is no bound. They borrow their source. */
struct task *encoding_task(const struct subject *subject, enum origin origin);
struct task *transcoding_task(j2kcuda_transcoding transcoding);
void task_set_capacity(struct task *task, size_t capacity);
size_t task_capacity(const struct task *task);
void task_free(struct task *task);
void tasks_free(struct task *const *tasks, size_t count);

j2kcuda_transcoding transcoding_of(struct bytes file);

/* Tasks of one kind, in one batch. */
struct flight {
    j2kcuda_batch *batch; /* null if it was refused, which each task is told */
    struct task *const *tasks;
    size_t *lengths;
    size_t count;
};

struct flight tasks_submit(j2kcuda_encoder *encoder, struct task *const *tasks, size_t count, void *stream);

/* Fills in each task's result. `error` may be null. */
j2kcuda_status tasks_finish(struct flight flight, j2kcuda_error *error);
void tasks_discard(struct flight flight);

/* Submits and finishes. */
j2kcuda_status tasks_run_with(j2kcuda_encoder *encoder, struct task *const *tasks, size_t count);

/* The same with the usual encoder, and checks that the CPU gives the same statuses, lengths and bytes. */
j2kcuda_status tasks_run(struct task *const *tasks, size_t count);

/* Through the calls for one image. The first returns its task. */
struct task *run_with(j2kcuda_encoder *encoder, struct task *task);

/* One image with the usual encoder, compared with the CPU. */
struct task *run_alone(struct task *task);
struct task *encoded(const struct subject *subject);
struct task *transcoded(struct bytes file);

/* Each reports its first difference, and returns whether there was none. */
bool expect_written(const struct task *task);
bool expect_same_file(const struct task *task, const struct task *other);

#endif
