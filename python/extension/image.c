/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Opened images, in memory or in a file. Files are read and not mapped, so one that shrinks is only an error.
 */
#include "module.h"

#include <errno.h>
#include <unistd.h>

int64_t read_extent(void *user, uint64_t offset, uint8_t *target, size_t length)
{
    const struct extent *extent = user;
    size_t done = 0;
    while (done < length) {
        const ssize_t count =
            pread(extent->descriptor, target + done, length - done, (off_t)(extent->offset + offset + done));
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return -errno;
        done += count > 0 ? (size_t)count : 0U;
    }
    return (int64_t)done;
}

/* Any thread may call it. The typed layer keeps the function's exceptions, to raise them later. */
static int64_t read_through_python(void *user, uint64_t offset, uint8_t *target, size_t length)
{
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *bytes = PyObject_CallFunction(user, "Kn", (unsigned long long)offset, (Py_ssize_t)length);
    char *data;
    Py_ssize_t count;
    const bool is_read =
        bytes && PyBytes_AsStringAndSize(bytes, &data, &count) == 0 && (size_t)count <= length;
    if (is_read)
        memcpy(target, data, (size_t)count);
    Py_XDECREF(bytes);
    PyErr_Clear();
    PyGILState_Release(state);
    return is_read ? count : -EIO;
}

static bool take_source(struct image_object *self, PyObject *source, j2kcuda_image_options *options)
{
    unsigned long long offset, length;
    PyObject *file;
    if (!PyTuple_Check(source)) {
        if (PyObject_GetBuffer(source, &self->view, PyBUF_SIMPLE) != 0)
            return false;
        options->bytes = self->view.buf;
        options->length = (uint64_t)self->view.len;
        return true;
    }
    if (!PyArg_ParseTuple(source, "OKK", &file, &offset, &length))
        return false;
    self->owner = Py_NewRef(file);
    options->length = length;
    if (PyCallable_Check(file)) {
        options->read = read_through_python;
        options->user = file;
        return true;
    }
    self->extent = (struct extent){PyObject_AsFileDescriptor(file), offset};
    options->read = read_extent;
    options->user = &self->extent;
    return self->extent.descriptor >= 0;
}

PyObject *open_image(PyObject *module, PyObject *args)
{
    j2kcuda_image_options options;
    j2kcuda_error error;
    PyObject *source;
    unsigned long long memory_bytes = 0, gap_bytes = 0;
    int ignores_length_markers = 0;
    (void)module;
    if (!PyArg_ParseTuple(args, "O|KKp", &source, &memory_bytes, &gap_bytes, &ignores_length_markers))
        return NULL;
    j2kcuda_image_options_init(&options);
    options.memory_bytes = memory_bytes;
    options.gap_bytes = gap_bytes;
    options.ignore_length_markers = ignores_length_markers;
    struct image_object *self = (struct image_object *)PyType_GenericAlloc(types.image, 0);
    if (!self || !take_source(self, source, &options)) {
        Py_XDECREF((PyObject *)self);
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    const j2kcuda_status status = j2kcuda_image_open(&options, &self->image, &error);
    PyEval_RestoreThread(thread);
    if (status == J2KCUDA_OK)
        return &self->base;
    Py_DECREF(&self->base);
    return raise_error(&error);
}

/* A file object may refer back to its image, if only through an exception that it has raised. */
static int image_traverse(struct image_object *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(&self->base));
    Py_VISIT(self->owner);
    return 0;
}

static void image_dealloc(struct image_object *self)
{
    PyObject_GC_UnTrack(self);
    j2kcuda_image_release(self->image);
    PyBuffer_Release(&self->view);
    Py_XDECREF(self->owner);
    free_instance(&self->base);
}

static PyObject *image_info(struct image_object *self, PyObject *unused)
{
    (void)unused;
    return describe_image(self->image);
}

static PyObject *image_comments(struct image_object *self, PyObject *unused)
{
    (void)unused;
    return describe_comments(self->image);
}

static PyObject *image_boxes(struct image_object *self, PyObject *unused)
{
    (void)unused;
    return describe_boxes(self->image);
}

static PyObject *image_read_box(struct image_object *self, PyObject *number)
{
    size_t count;
    j2kcuda_error error;
    const j2kcuda_box *boxes = j2kcuda_image_boxes(self->image, &count);
    const size_t index = PyLong_AsSize_t(number);
    if (index >= count)
        return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_IndexError, "there is no box %zu", index);
    PyObject *content = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)boxes[index].length);
    if (!content)
        return NULL;
    uint8_t *target = (uint8_t *)PyBytes_AsString(content);
    PyThreadState *thread = PyEval_SaveThread();
    const j2kcuda_status status =
        j2kcuda_image_read_box(self->image, index, target, (size_t)boxes[index].length, &error);
    PyEval_RestoreThread(thread);
    if (status == J2KCUDA_OK)
        return content;
    Py_DECREF(content);
    return raise_error(&error);
}

static PyObject *image_stats(struct image_object *self, PyObject *unused)
{
    j2kcuda_image_stats stats;
    j2kcuda_error error;
    (void)unused;
    j2kcuda_image_stats_init(&stats);
    return j2kcuda_image_inspect(self->image, &stats, &error) == J2KCUDA_OK ? describe_image_stats(&stats)
                                                                            : raise_error(&error);
}

static PyMethodDef methods[] = {{"info", METHOD(image_info), METH_NOARGS, NULL},
                                {"comments", METHOD(image_comments), METH_NOARGS, NULL},
                                {"boxes", METHOD(image_boxes), METH_NOARGS, NULL},
                                {"read_box", METHOD(image_read_box), METH_O, NULL},
                                {"stats", METHOD(image_stats), METH_NOARGS, NULL},
                                {NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, image_dealloc}, {Py_tp_traverse, image_traverse}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec image_spec = {"j2kcuda._core.Image", sizeof(struct image_object), 0,
                          SEALED_TYPE | Py_TPFLAGS_HAVE_GC, slots};
