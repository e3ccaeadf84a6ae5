/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* From a selection of coded images and a form to requests, and what those would store. */
#include "module.h"

/* A tile of a container is small and is mostly wanted whole, so its first read takes much of it. */
#define EXTENT_GAP_BYTES 16384U

#define FLOAT_CHECKED_CHANNELS 64U /* an image with more counts as of floats if these are */

struct source {
    Py_buffer view;
    j2kcuda_image *image; /* a reference of its own */
    struct extent extent;
    uint64_t length;
    j2kcuda_error *error; /* NULL unless it could not be opened, and there was memory to say why */
};

static bool take_items(struct requests *requests, PyObject *items)
{
    requests->items = PySequence_Tuple(items);
    if (!requests->items)
        return false;
    const Py_ssize_t count = PyTuple_Size(requests->items);
    requests->sources = calloc((size_t)count + 1U, sizeof *requests->sources);
    if (!requests->sources)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++, requests->source_count++) {
        PyObject *item = PyTuple_GetItem(requests->items, i);
        if (Py_TYPE(item) == types.image)
            requests->sources[i].image = j2kcuda_image_retain(((struct image_object *)item)->image);
        else if (PyObject_GetBuffer(item, &requests->sources[i].view, PyBUF_SIMPLE) != 0)
            return false;
    }
    return true;
}

static bool take_extents(struct requests *requests, PyObject *items)
{
    PyObject *file;
    Py_buffer table;
    if (!PyArg_ParseTuple(items, "Oy*", &file, &table))
        return false;
    const int descriptor = PyObject_AsFileDescriptor(file);
    const uint64_t(*rows)[2] = table.buf;
    const size_t count = (size_t)table.len / sizeof *rows;
    requests->sources = descriptor < 0 ? NULL : calloc(count + 1U, sizeof *requests->sources);
    for (size_t i = 0; requests->sources && i < count; i++, requests->source_count++)
        requests->sources[i] = (struct source){.extent = {descriptor, rows[i][0]}, .length = rows[i][1]};
    PyBuffer_Release(&table);
    return requests->sources || (descriptor >= 0 && PyErr_NoMemory());
}

/*
 * The form's arrays are bytes, which last as long as the dict. The scale and the bias may both have a row for
 * each of `count` requests: `row_step` is then the number of values from one row to the next.
 */
static bool read_form(PyObject *form, size_t count, j2kcuda_request *request, size_t *row_step)
{
    static char *names[] = {"sample_type",   "layout",   "row_pitch",  "plane_pitch", "reduce",
                            "layers",        "flags",    "signedness", "width",       "height",
                            "channel_count", "channels", "scale",      "bias",        NULL};
    Py_ssize_t lengths[3] = {0, 0, 0};
    j2kcuda_request_init(request, NULL, 0);
    PyObject *none = PyTuple_New(0);
    const bool is_read =
        none && PyArg_ParseTupleAndKeywords(none, form, "|IInnIIIIIInz#z#z#", names, &request->sample_type,
                                            &request->layout, &request->row_pitch, &request->plane_pitch,
                                            &request->reduce, &request->layers, &request->flags,
                                            &request->signedness, &request->width, &request->height,
                                            &request->channel_count, &request->channels, &lengths[0],
                                            &request->scale, &lengths[1], &request->bias, &lengths[2]);
    Py_XDECREF(none);
    const size_t row_bytes = request->channel_count * sizeof(uint32_t);
    const bool has_rows = row_bytes > 0 && count > 1 && lengths[1] == lengths[2] &&
                          (size_t)lengths[1] % row_bytes == 0 && (size_t)lengths[1] / row_bytes == count;
    *row_step = has_rows ? request->channel_count : 0U;
    for (size_t i = 0; is_read && i < (has_rows ? 1U : 3U); i++)
        if (lengths[i] > 0 && (size_t)lengths[i] != row_bytes)
            return PyErr_Format(PyExc_ValueError, "channels, scale and bias need one value for each channel");
    return is_read;
}

static size_t pick_of(const struct requests *requests, size_t index)
{
    return requests->picks.buf ? ((const size_t *)requests->picks.buf)[index] : index;
}

static bool make_requests(struct requests *requests, const Py_buffer *regions, PyObject *form)
{
    j2kcuda_request model;
    size_t row_step;
    const size_t count =
        requests->picks.buf ? (size_t)requests->picks.len / sizeof(size_t) : requests->source_count;
    if (!read_form(form, count, &model, &row_step) || !results_init(&requests->results, count))
        return false;
    if (regions->buf && (size_t)regions->len != count * sizeof model.region)
        return PyErr_Format(PyExc_ValueError, "there are %zu images, and not as many regions", count);
    requests->array = reallocarray(NULL, count + 1U, sizeof model);
    if (!requests->array)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++) {
        if (pick_of(requests, i) >= requests->source_count)
            return PyErr_Format(PyExc_IndexError, "there is no item %zu", pick_of(requests, i));
        requests->array[i] = model;
        if (row_step > 0) {
            requests->array[i].scale += i * row_step;
            requests->array[i].bias += i * row_step;
        }
        if (regions->buf)
            requests->array[i].region = ((const j2kcuda_region *)regions->buf)[i];
    }
    requests->count = count;
    return true;
}

bool requests_init(struct requests *requests, PyObject *selection, PyObject *form)
{
    PyObject *items;
    Py_buffer regions;
    *requests = (struct requests){.array = NULL};
    if (!PyArg_ParseTuple(selection, "Oz*z*", &items, &requests->picks, &regions))
        return false;
    const bool is_made =
        (PyTuple_Check(items) ? take_extents(requests, items) : take_items(requests, items)) &&
        make_requests(requests, &regions, form);
    PyBuffer_Release(&regions);
    return is_made;
}

static void open_source(struct source *source)
{
    j2kcuda_image_options options;
    j2kcuda_error error;
    j2kcuda_image_options_init(&options);
    options.gap_bytes = EXTENT_GAP_BYTES;
    options.ignore_length_markers = true;
    options.read = read_extent;
    options.user = &source->extent;
    options.length = source->length;
    if (j2kcuda_image_open(&options, &source->image, &error) == J2KCUDA_OK)
        return;
    source->error = malloc(sizeof error);
    if (source->error)
        *source->error = error;
}

void requests_open(struct requests *requests)
{
    for (size_t i = 0; i < requests->count; i++) {
        struct source *source = &requests->sources[pick_of(requests, i)];
        if (!requests->items && !source->image && !source->error)
            open_source(source);
        requests->array[i].image = source->image;
        requests->array[i].bytes = source->view.buf;
        requests->array[i].length = (size_t)source->view.len;
    }
}

void requests_explain(struct requests *requests)
{
    for (size_t i = 0; !requests->items && i < requests->count; i++) {
        const struct source *source = &requests->sources[pick_of(requests, i)];
        if (source->error) {
            requests->results.errors[i] = *source->error;
            requests->results.statuses[i] = source->error->status;
        }
    }
}

void requests_free(struct requests *requests)
{
    for (size_t i = 0; i < requests->source_count; i++) {
        j2kcuda_image_release(requests->sources[i].image);
        PyBuffer_Release(&requests->sources[i].view);
        free(requests->sources[i].error);
    }
    free(requests->sources);
    free(requests->array);
    results_free(&requests->results);
    Py_XDECREF(requests->items);
    PyBuffer_Release(&requests->picks);
}

/* A row of measure()'s table. */
struct measurement {
    uint32_t height, width, channel_count, sample_type, is_float;
};

static void measure_all(struct requests *requests, struct measurement *rows)
{
    struct results *results = &requests->results;
    requests_open(requests);
    for (size_t i = 0; i < requests->count; i++) {
        j2kcuda_shape shape;
        j2kcuda_channel channels[FLOAT_CHECKED_CHANNELS];
        j2kcuda_shape_init(&shape);
        results->statuses[i] = j2kcuda_request_measure(&requests->array[i], &shape, channels,
                                                       FLOAT_CHECKED_CHANNELS, &results->errors[i]);
        rows[i] = (struct measurement){0, 0, 0, 0, 0};
        if (results->statuses[i] != J2KCUDA_OK)
            continue;
        rows[i] =
            (struct measurement){shape.height, shape.width, shape.channel_count, shape.sample_type, true};
        for (size_t c = 0; c < shape.channel_count && c < FLOAT_CHECKED_CHANNELS; c++)
            rows[i].is_float &= channels[c].is_float && channels[c].depth == 8U * shape.sample_bytes;
    }
    requests_explain(requests);
}

PyObject *measure(PyObject *module, PyObject *args)
{
    struct requests requests;
    PyObject *selection, *form, *table = NULL, *answer = NULL;
    (void)module;
    if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &selection, &PyDict_Type, &form))
        return NULL;
    if (requests_init(&requests, selection, form))
        table = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(requests.count * sizeof(struct measurement)));
    if (table) {
        struct measurement *rows = (void *)PyBytes_AsString(table);
        PyThreadState *thread = PyEval_SaveThread();
        measure_all(&requests, rows);
        PyEval_RestoreThread(thread);
        answer = Py_BuildValue("NN", table, results_to_dict(&requests.results));
    }
    requests_free(&requests);
    return answer;
}

static PyObject *list_stored_channels(const j2kcuda_request *request)
{
    j2kcuda_shape shape;
    j2kcuda_error error;
    j2kcuda_shape_init(&shape);
    if (j2kcuda_request_measure(request, &shape, NULL, 0, &error) != J2KCUDA_OK)
        return raise_error(&error);
    j2kcuda_channel *channels = calloc(shape.channel_count, sizeof *channels);
    if (!channels)
        return PyErr_NoMemory();
    PyObject *list =
        j2kcuda_request_measure(request, &shape, channels, shape.channel_count, &error) == J2KCUDA_OK
            ? describe_channels(channels, shape.channel_count)
            : raise_error(&error);
    free(channels);
    return list;
}

PyObject *measure_channels(PyObject *module, PyObject *args)
{
    struct requests requests;
    PyObject *selection, *form, *answer = NULL;
    (void)module;
    if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &selection, &PyDict_Type, &form))
        return NULL;
    if (requests_init(&requests, selection, form)) {
        requests_open(&requests);
        answer = requests.count == 1 ? list_stored_channels(requests.array)
                                     : PyErr_Format(PyExc_ValueError, "the selection must be of one image");
    }
    requests_free(&requests);
    return answer;
}
