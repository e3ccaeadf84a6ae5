/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The types Device and Stream. */
#include "module.h"

struct device_object {
    PyObject base;
    j2kcuda_context *context;
    struct store *store;
};

struct stream_object {
    PyObject base;
    j2kcuda_stream *stream;
};

PyObject *device_create(j2kcuda_context *context)
{
    j2kcuda_error error;
    if (!context)
        return Py_NewRef(Py_None);
    struct device_object *self = (struct device_object *)PyType_GenericAlloc(types.device, 0);
    if (!self)
        return NULL;
    self->context = j2kcuda_context_retain(context);
    self->store = store_create(context, &error);
    if (self->store)
        return &self->base;
    Py_DECREF(&self->base);
    return raise_error(&error);
}

static void device_dealloc(struct device_object *self)
{
    if (self->store)
        store_release(self->store);
    j2kcuda_context_release(self->context);
    free_instance(&self->base);
}

static PyObject *device_allocate(struct device_object *self, PyObject *size)
{
    const size_t bytes = PyLong_AsSize_t(size);
    return PyErr_Occurred() ? NULL : memory_create(self->store, bytes);
}

static PyObject *device_trim(struct device_object *self, PyObject *unused)
{
    j2kcuda_error error;
    (void)unused;
    PyThreadState *thread = PyEval_SaveThread();
    const j2kcuda_status status = store_trim(self->store, &error);
    PyEval_RestoreThread(thread);
    return status == J2KCUDA_OK ? Py_NewRef(Py_None) : raise_error(&error);
}

static PyObject *device_live_bytes(struct device_object *self, PyObject *unused)
{
    j2kcuda_diagnostics diagnostics;
    j2kcuda_error error;
    (void)unused;
    if (j2kcuda_context_diagnostics(self->context, &diagnostics, &error) != J2KCUDA_OK)
        return raise_error(&error);
    return PyLong_FromUnsignedLongLong(diagnostics.device_live.bytes);
}

static PyObject *device_stream(struct device_object *self, PyObject *unused)
{
    j2kcuda_error error;
    (void)unused;
    struct stream_object *made = (struct stream_object *)PyType_GenericAlloc(types.stream, 0);
    if (!made || j2kcuda_stream_create(self->context, &made->stream, &error) == J2KCUDA_OK)
        return (PyObject *)made;
    Py_DECREF(&made->base);
    return raise_error(&error);
}

static PyMethodDef device_methods[] = {{"allocate", METHOD(device_allocate), METH_O, NULL},
                                       {"trim", METHOD(device_trim), METH_NOARGS, NULL},
                                       {"live_bytes", METHOD(device_live_bytes), METH_NOARGS, NULL},
                                       {"stream", METHOD(device_stream), METH_NOARGS, NULL},
                                       {NULL, NULL, 0, NULL}};

static PyType_Slot device_slots[] = {
    {Py_tp_dealloc, device_dealloc}, {Py_tp_methods, device_methods}, {0, NULL}};

PyType_Spec device_spec = {"j2kcuda._core.Device", sizeof(struct device_object), 0, SEALED_TYPE,
                           device_slots};

int to_stream(PyObject *object, void *stream)
{
    if (object != Py_None && Py_TYPE(object) != types.stream)
        return PyErr_Format(PyExc_TypeError, "a Stream or None is needed") != NULL;
    *(j2kcuda_stream **)stream = object == Py_None ? NULL : ((struct stream_object *)object)->stream;
    return 1;
}

static void stream_dealloc(struct stream_object *self)
{
    j2kcuda_stream_release(self->stream);
    free_instance(&self->base);
}

static PyObject *stream_handle(struct stream_object *self, PyObject *unused)
{
    (void)unused;
    return PyLong_FromVoidPtr(j2kcuda_stream_handle(self->stream));
}

static PyMethodDef stream_methods[] = {{"handle", METHOD(stream_handle), METH_NOARGS, NULL},
                                       {NULL, NULL, 0, NULL}};

static PyType_Slot stream_slots[] = {
    {Py_tp_dealloc, stream_dealloc}, {Py_tp_methods, stream_methods}, {0, NULL}};

PyType_Spec stream_spec = {"j2kcuda._core.Stream", sizeof(struct stream_object), 0, SEALED_TYPE,
                           stream_slots};

/* Frameworks make a GPU current by making its context so. Nothing here starts the driver. */
PyObject *current_ordinal(PyObject *module, PyObject *unused)
{
    static const j2kcuda_driver *driver;
    static j2kcuda_cu_symbol get_device;
    static bool has_looked; /* a search that fails is slow */
    j2kcuda_cu_context context = NULL;
    j2kcuda_cu_device device = 0;
    (void)module, (void)unused;
    if (!has_looked && j2kcuda_driver_system(&driver, NULL) == J2KCUDA_OK)
        (void)j2kcuda_driver_symbol(driver, "cuCtxGetDevice", &get_device, NULL);
    has_looked = true;
    const bool has_context = get_device && !j2kcuda_process_is_forked() &&
                             driver->cuCtxGetCurrent(&context) == 0 && context &&
                             ((j2kcuda_cu_result(*)(j2kcuda_cu_device *))get_device)(&device) == 0;
    return PyLong_FromLong(has_context ? device : 0);
}
