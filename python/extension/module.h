/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The extension j2kcuda._core, which _core.pyi describes. It trusts the addresses that the typed layer gives
 * it. Every call that starts work also waits for it, without the GIL, so its arguments outlive the GPU's use
 * of them.
 */
#ifndef J2KCUDA_PYTHON_MODULE_H
#define J2KCUDA_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <j2kcuda/encoder.h>

#include <stdlib.h>

/* The C API's tables take every function as one type. */
#define METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define SEALED_TYPE (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION)

struct types {
    PyTypeObject *decoder, *encoder, *image, *device, *stream, *memory;
};

extern struct types types;
extern PyType_Spec decoder_spec, encoder_spec, image_spec, device_spec, stream_spec, memory_spec;

/* Ends the deallocation of an instance of any of them. */
void free_instance(PyObject *self);

/* errors.c */

/* Raises the exception for a library's error, and returns NULL. */
PyObject *raise_error(const j2kcuda_error *error);

/* What became of a call's items. */
struct results {
    size_t count;
    j2kcuda_status *statuses;
    j2kcuda_error *errors;
};

/* All are OK at first. Raises if it returns false. */
bool results_init(struct results *results, size_t count);
void results_free(struct results *results);

/* A dict from the number of each item that is not OK to its exception. */
PyObject *results_to_dict(const struct results *results);

/* Takes in how a batch of all the items has ended. Returns false if the whole call has failed with `error`.
 */
bool results_finish(struct results *results, j2kcuda_status submitted, j2kcuda_batch *batch,
                    j2kcuda_error *error);

/* image.c */

/* A stretch of an open file. */
struct extent {
    int descriptor;
    uint64_t offset;
};

struct image_object {
    PyObject base;
    j2kcuda_image *image;
    Py_buffer view;  /* of its bytes, or */
    PyObject *owner; /* of its file's descriptor, or its read function */
    struct extent extent;
};

/* The read function for one. */
j2kcuda_read_function read_extent;

PyObject *open_image(PyObject *module, PyObject *args);

/* facts.c */

PyObject *describe_channels(const j2kcuda_channel *channels, size_t count);
PyObject *describe_image(const j2kcuda_image *image);
PyObject *describe_comments(const j2kcuda_image *image);
PyObject *describe_boxes(const j2kcuda_image *image);
PyObject *describe_image_stats(const j2kcuda_image_stats *stats);
PyObject *describe_codec_stats(const j2kcuda_decoder_stats *stats);
PyObject *list_devices(PyObject *module, PyObject *unused);

/* requests.c */

/* The coded images of a call, and the requests that pick from them. */
struct requests {
    j2kcuda_request *array;
    size_t count;
    struct results results;
    struct source *sources;
    size_t source_count;
    PyObject *items; /* a tuple of the sources' objects, or NULL if they are extents of one file */
    Py_buffer picks;
};

/* Takes the arguments that _core.pyi calls a selection and a form. Raises if it returns false. Free in any
 * case. */
bool requests_init(struct requests *requests, PyObject *selection, PyObject *form);

/*
 * These two need no GIL. The first opens extents, and gives each request its source. One that does not open
 * leaves its requests without bytes, so they fail, and the second then puts the true cause in their results.
 */
void requests_open(struct requests *requests);
void requests_explain(struct requests *requests);
void requests_free(struct requests *requests);

PyObject *measure(PyObject *module, PyObject *args);
PyObject *measure_channels(PyObject *module, PyObject *args);

/* device.c and memory.c */

/* A GPU's memory for results. It is counted, since a framework may hold some of it for longer than Python
 * runs. */
struct store;

struct store *store_create(j2kcuda_context *context, j2kcuda_error *error);
void store_release(struct store *store);
j2kcuda_status store_trim(struct store *store, j2kcuda_error *error);
PyObject *memory_create(struct store *store, size_t bytes);

/* The Device for a context, or None for NULL. */
PyObject *device_create(j2kcuda_context *context);

PyObject *current_ordinal(PyObject *module, PyObject *unused);

/* An "O&" converter from a Stream, or None, to a j2kcuda_stream pointer. */
int to_stream(PyObject *object, void *stream);

/* dlpack.c */

struct loan {
    uint64_t address;
    uint32_t ordinal;
    void *owner;
    void (*give_back)(void *owner); /* called once, on any thread, and without the GIL */
};

/* Takes the loan over, even if it raises. `layout` is as for Memory.export(). */
PyObject *make_capsule(struct loan loan, PyObject *layout);
PyObject *read_capsule(PyObject *module, PyObject *capsule);

/* files.c: Encoder.encode() and Encoder.transcode() */

PyObject *encode_pictures(j2kcuda_encoder *encoder, const Py_buffer *pictures, PyObject *settings,
                          const j2kcuda_stream *stream);
PyObject *transcode_items(j2kcuda_encoder *encoder, PyObject *items, PyObject *settings);

/* decoder.c */

/* Reads the keywords that both kinds of codec take. Raises if it returns false. */
bool read_codec_options(PyObject *args, PyObject *keywords, j2kcuda_decoder_options *options);

#endif
