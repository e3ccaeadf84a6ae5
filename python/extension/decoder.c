/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The type Decoder. */
#include "module.h"

struct decoder_object {
    PyObject base;
    j2kcuda_decoder *decoder;
};

bool read_codec_options(PyObject *args, PyObject *keywords, j2kcuda_decoder_options *options)
{
    static char *names[] = {
        "backend",       "ordinal",        "threads",        "timing",      "working_bytes",
        "staging_bytes", "planning_bytes", "resident_bytes", "max_samples", "max_components",
        "max_tiles",     "max_blocks",     "max_packets",    NULL};
    int timing = 0;
    j2kcuda_decoder_options_init(options);
    const bool is_read = PyArg_ParseTupleAndKeywords(
        args, keywords, "II|IpkkkkkIIkk", names, &options->backend, &options->ordinal, &options->threads,
        &timing, &options->working_bytes, &options->staging_bytes, &options->planning_bytes,
        &options->resident_bytes, &options->max_samples, &options->max_components, &options->max_tiles,
        &options->max_blocks, &options->max_packets);
    options->timing = timing;
    return is_read;
}

static PyObject *decoder_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    j2kcuda_decoder_options options;
    j2kcuda_error error;
    if (!read_codec_options(args, keywords, &options))
        return NULL;
    struct decoder_object *self = (struct decoder_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const j2kcuda_status status = j2kcuda_decoder_create(&options, &self->decoder, &error);
    PyEval_RestoreThread(thread);
    if (status == J2KCUDA_OK)
        return &self->base;
    Py_DECREF(&self->base);
    return raise_error(&error);
}

static void decoder_dealloc(struct decoder_object *self)
{
    j2kcuda_decoder_release(self->decoder);
    free_instance(&self->base);
}

static PyObject *decoder_device(struct decoder_object *self, PyObject *unused)
{
    (void)unused;
    return device_create(j2kcuda_decoder_context(self->decoder));
}

static PyObject *decoder_stats(struct decoder_object *self, PyObject *unused)
{
    j2kcuda_decoder_stats stats;
    j2kcuda_error error;
    (void)unused;
    j2kcuda_decoder_stats_init(&stats);
    return j2kcuda_decoder_inspect(self->decoder, &stats, &error) == J2KCUDA_OK ? describe_codec_stats(&stats)
                                                                                : raise_error(&error);
}

static void place_request(j2kcuda_request *request, j2kcuda_extent place, bool is_on_device)
{
    request->device_pixels = is_on_device ? place.address : 0U;
    request->host_pixels = is_on_device ? NULL : (void *)(uintptr_t)place.address;
    request->capacity = (size_t)place.size;
}

static bool place_evenly(struct requests *requests, PyObject *places, bool is_on_device)
{
    j2kcuda_extent place;
    uint64_t step;
    if (!PyArg_ParseTuple(places, "kkk", &place.address, &place.size, &step))
        return false;
    for (size_t i = 0; i < requests->count; i++, place.address += step, place.size -= step)
        place_request(&requests->array[i], place, is_on_device);
    return true;
}

static bool place_by_table(struct requests *requests, PyObject *places, bool is_on_device)
{
    Py_buffer table;
    if (PyObject_GetBuffer(places, &table, PyBUF_SIMPLE) != 0)
        return false;
    const j2kcuda_extent *rows = table.buf;
    const bool fits = (size_t)table.len == requests->count * sizeof *rows;
    for (size_t i = 0; fits && i < requests->count; i++)
        place_request(&requests->array[i], rows[i], is_on_device);
    PyBuffer_Release(&table);
    return fits ||
           PyErr_Format(PyExc_ValueError, "there are %zu images, and not as many places", requests->count);
}

static PyObject *run_requests(j2kcuda_decoder *decoder, struct requests *requests,
                              const j2kcuda_stream *stream)
{
    j2kcuda_batch *batch;
    j2kcuda_error error;
    PyThreadState *thread = PyEval_SaveThread();
    requests_open(requests);
    const j2kcuda_status submitted = j2kcuda_decoder_submit(decoder, requests->array, requests->count,
                                                            j2kcuda_stream_handle(stream), &batch, &error);
    const bool has_results = results_finish(&requests->results, submitted, batch, &error);
    requests_explain(requests);
    PyEval_RestoreThread(thread);
    return has_results ? results_to_dict(&requests->results) : raise_error(&error);
}

/* The places are on the device if there is a stream. */
static PyObject *decoder_decode(struct decoder_object *self, PyObject *args)
{
    struct requests requests;
    PyObject *selection, *form, *places;
    j2kcuda_stream *stream;
    if (!PyArg_ParseTuple(args, "O!O!OO&", &PyTuple_Type, &selection, &PyDict_Type, &form, &places, to_stream,
                          &stream))
        return NULL;
    const bool is_placed = requests_init(&requests, selection, form) &&
                           (PyTuple_Check(places) ? place_evenly : place_by_table)(&requests, places, stream);
    PyObject *failures = is_placed ? run_requests(self->decoder, &requests, stream) : NULL;
    requests_free(&requests);
    return failures;
}

static PyObject *load_images(j2kcuda_decoder *decoder, PyObject *tuple, j2kcuda_image **images)
{
    const Py_ssize_t count = PyTuple_Size(tuple);
    j2kcuda_error error;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        if (Py_TYPE(item) != types.image)
            return PyErr_Format(PyExc_TypeError, "item %zd is not an opened image", i);
        images[i] = ((struct image_object *)item)->image;
    }
    PyThreadState *thread = PyEval_SaveThread();
    const j2kcuda_status status = j2kcuda_decoder_make_resident(decoder, images, (size_t)count, NULL, &error);
    PyEval_RestoreThread(thread);
    return status == J2KCUDA_OK ? Py_NewRef(Py_None) : raise_error(&error);
}

static PyObject *decoder_make_resident(struct decoder_object *self, PyObject *items)
{
    PyObject *tuple = PySequence_Tuple(items);
    if (!tuple)
        return NULL;
    j2kcuda_image **images =
        (j2kcuda_image **)calloc((size_t)PyTuple_Size(tuple) + 1U, sizeof(j2kcuda_image *));
    PyObject *answer = images ? load_images(self->decoder, tuple, images) : PyErr_NoMemory();
    free((void *)images);
    Py_DECREF(tuple);
    return answer;
}

static PyMethodDef methods[] = {{"device", METHOD(decoder_device), METH_NOARGS, NULL},
                                {"stats", METHOD(decoder_stats), METH_NOARGS, NULL},
                                {"decode", METHOD(decoder_decode), METH_VARARGS, NULL},
                                {"make_resident", METHOD(decoder_make_resident), METH_O, NULL},
                                {NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, decoder_new}, {Py_tp_dealloc, decoder_dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec decoder_spec = {"j2kcuda._core.Decoder", sizeof(struct decoder_object), 0, Py_TPFLAGS_DEFAULT,
                            slots};
