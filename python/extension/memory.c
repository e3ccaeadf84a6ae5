/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Device memory for results, and the type Memory.
 *
 * A framework gives a tensor back as soon as the host is done with it, while kernels that read it may still
 * be queued on any of its streams. So memory that has been shared rests until many blocks have gathered, and
 * one wait for the whole device then frees them all for reuse.
 */
#include "module.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define MOST_RESTING_BLOCKS 64U
#define MOST_RESTING_BYTES ((uint64_t)1 << 30)
#define RESTING_PARTS_IN_DEVICE 16U
#define CACHES_OF_RESTING_SIZE 2U /* so that the pool keeps all that one wait frees */

struct block {
    _Atomic size_t references;
    atomic_bool is_shared;
    struct store *store; /* with a reference, unless the block is resting */
    j2kcuda_buffer *buffer;
    struct block *next;
};

struct store {
    _Atomic size_t references;
    pid_t process;
    j2kcuda_pool *pool;
    uint64_t most_resting_bytes;
    pthread_mutex_t lock;
    struct block *resting;
    uint64_t resting_blocks, resting_bytes;
};

struct memory_object {
    PyObject base;
    struct block *block;
};

struct store *store_create(j2kcuda_context *context, j2kcuda_error *error)
{
    const uint64_t part = j2kcuda_context_device(context)->memory_bytes / RESTING_PARTS_IN_DEVICE;
    j2kcuda_pool_options options;
    struct store *store = malloc(sizeof *store);
    if (!store) {
        j2kcuda_error_set(error, J2KCUDA_ERROR_HOST_NOMEM, "out of host memory");
        return NULL;
    }
    *store = (struct store){.references = 1,
                            .process = getpid(),
                            .most_resting_bytes = part < MOST_RESTING_BYTES ? part : MOST_RESTING_BYTES,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    j2kcuda_pool_options_init(&options);
    options.cache_bytes = (size_t)(CACHES_OF_RESTING_SIZE * store->most_resting_bytes);
    if (j2kcuda_pool_create(context, &options, &store->pool, error) == J2KCUDA_OK)
        return store;
    free(store);
    return NULL;
}

/* If the wait fails the context is quarantined, and its pool then abandons what it gets back. */
static j2kcuda_status wake_blocks(struct store *store, bool only_if_many, j2kcuda_error *error)
{
    struct block *block = NULL;
    pthread_mutex_lock(&store->lock);
    if (!only_if_many || store->resting_blocks >= MOST_RESTING_BLOCKS ||
        store->resting_bytes >= store->most_resting_bytes) {
        block = store->resting;
        store->resting = NULL;
        store->resting_blocks = store->resting_bytes = 0;
    }
    pthread_mutex_unlock(&store->lock);
    const j2kcuda_status status =
        block ? j2kcuda_context_synchronize(j2kcuda_pool_context(store->pool), error) : J2KCUDA_OK;
    while (block) {
        struct block *next = block->next;
        j2kcuda_buffer_release(block->buffer);
        free(block);
        block = next;
    }
    return status;
}

/* A forked child may have inherited the lock taken, and can do nothing with the GPU's memory anyway. */
static j2kcuda_status check_process(const struct store *store, j2kcuda_error *error)
{
    if (store->process == getpid())
        return J2KCUDA_OK;
    return j2kcuda_error_set(error, J2KCUDA_ERROR_UNAVAILABLE,
                             "a forked process cannot use its parent's GPU: start it with spawn");
}

void store_release(struct store *store)
{
    if (check_process(store, NULL) != J2KCUDA_OK || atomic_fetch_sub(&store->references, 1) > 1)
        return;
    (void)wake_blocks(store, false, NULL);
    j2kcuda_pool_release(store->pool);
    free(store);
}

j2kcuda_status store_trim(struct store *store, j2kcuda_error *error)
{
    j2kcuda_status status = check_process(store, error);
    if (status == J2KCUDA_OK)
        status = wake_blocks(store, false, error);
    return status == J2KCUDA_OK ? j2kcuda_pool_trim(store->pool, error) : status;
}

static j2kcuda_status take_buffer(struct store *store, size_t bytes, j2kcuda_buffer **buffer,
                                  j2kcuda_error *error)
{
    j2kcuda_status status = check_process(store, error);
    if (status == J2KCUDA_OK)
        status = wake_blocks(store, true, error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_pool_checkout(store->pool, bytes, buffer, error);
    if (status == J2KCUDA_ERROR_DEVICE_NOMEM && wake_blocks(store, false, error) == J2KCUDA_OK)
        status = j2kcuda_pool_checkout(store->pool, bytes, buffer, error);
    return status;
}

static void release_block(void *owner)
{
    struct block *block = owner;
    struct store *store = block->store;
    if (check_process(store, NULL) != J2KCUDA_OK || atomic_fetch_sub(&block->references, 1) > 1)
        return;
    if (block->is_shared) {
        pthread_mutex_lock(&store->lock);
        block->next = store->resting;
        store->resting = block;
        store->resting_blocks++;
        store->resting_bytes += j2kcuda_buffer_capacity(block->buffer);
        pthread_mutex_unlock(&store->lock);
    } else {
        j2kcuda_buffer_release(block->buffer);
        free(block);
    }
    store_release(store);
}

PyObject *memory_create(struct store *store, size_t bytes)
{
    j2kcuda_error error;
    struct block *block = malloc(sizeof *block);
    if (!block)
        return PyErr_NoMemory();
    *block = (struct block){.references = 1, .store = store};
    PyThreadState *thread = PyEval_SaveThread();
    const j2kcuda_status status = take_buffer(store, bytes, &block->buffer, &error);
    PyEval_RestoreThread(thread);
    if (status != J2KCUDA_OK) {
        free(block);
        return raise_error(&error);
    }
    store->references++;
    struct memory_object *self = (struct memory_object *)PyType_GenericAlloc(types.memory, 0);
    if (self)
        self->block = block;
    else
        release_block(block);
    return (PyObject *)self;
}

static void memory_dealloc(struct memory_object *self)
{
    release_block(self->block);
    free_instance(&self->base);
}

static PyObject *memory_address(struct memory_object *self, PyObject *unused)
{
    (void)unused;
    return PyLong_FromUnsignedLongLong(j2kcuda_buffer_address(self->block->buffer));
}

static PyObject *memory_share(struct memory_object *self, PyObject *unused)
{
    self->block->is_shared = true;
    return memory_address(self, unused);
}

static PyObject *memory_export(struct memory_object *self, PyObject *args)
{
    struct block *block = self->block;
    unsigned long long offset;
    PyObject *layout;
    if (!PyArg_ParseTuple(args, "KO!", &offset, &PyTuple_Type, &layout))
        return NULL;
    block->is_shared = true;
    block->references++;
    const uint32_t ordinal = j2kcuda_context_device(j2kcuda_buffer_context(block->buffer))->ordinal;
    return make_capsule(
        (struct loan){j2kcuda_buffer_address(block->buffer) + offset, ordinal, block, release_block}, layout);
}

/* A framework may have queued work on shared memory, on any stream. */
static PyObject *memory_settle(struct memory_object *self, PyObject *unused)
{
    (void)unused;
    j2kcuda_error error;
    if (!self->block->is_shared)
        return Py_NewRef(Py_None);
    PyThreadState *thread = PyEval_SaveThread();
    const j2kcuda_status status =
        j2kcuda_context_synchronize(j2kcuda_buffer_context(self->block->buffer), &error);
    PyEval_RestoreThread(thread);
    return status == J2KCUDA_OK ? Py_NewRef(Py_None) : raise_error(&error);
}

static PyObject *memory_download(struct memory_object *self, PyObject *args)
{
    j2kcuda_buffer *buffer = self->block->buffer;
    j2kcuda_stream *stream;
    j2kcuda_error error;
    Py_buffer target;
    size_t offset;
    if (!PyArg_ParseTuple(args, "O&kw*", to_stream, &stream, &offset, &target))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const j2kcuda_status status = j2kcuda_stream_download(stream, target.buf, (size_t)target.len, buffer,
                                                          offset, (size_t)target.len, &error);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&target);
    return status == J2KCUDA_OK ? Py_NewRef(Py_None) : raise_error(&error);
}

static PyObject *memory_clear(struct memory_object *self, PyObject *args)
{
    j2kcuda_submission *submission = NULL;
    j2kcuda_stream *stream;
    j2kcuda_error error;
    size_t offset, bytes;
    if (!PyArg_ParseTuple(args, "O&kk", to_stream, &stream, &offset, &bytes))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    j2kcuda_status status = j2kcuda_submission_begin(stream, &submission, &error);
    if (status == J2KCUDA_OK)
        status = j2kcuda_submission_fill(submission, self->block->buffer, offset, 0, bytes, &error);
    status = j2kcuda_submission_end(submission, status, &error);
    PyEval_RestoreThread(thread);
    return status == J2KCUDA_OK ? Py_NewRef(Py_None) : raise_error(&error);
}

static PyMethodDef methods[] = {{"address", METHOD(memory_address), METH_NOARGS, NULL},
                                {"share", METHOD(memory_share), METH_NOARGS, NULL},
                                {"export", METHOD(memory_export), METH_VARARGS, NULL},
                                {"settle", METHOD(memory_settle), METH_NOARGS, NULL},
                                {"download", METHOD(memory_download), METH_VARARGS, NULL},
                                {"clear", METHOD(memory_clear), METH_VARARGS, NULL},
                                {NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {{Py_tp_dealloc, memory_dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec memory_spec = {"j2kcuda._core.Memory", sizeof(struct memory_object), 0, SEALED_TYPE, slots};
