/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The type Encoder. */
#include "module.h"

struct encoder_object {
    PyObject base;
    j2kcuda_encoder *encoder;
};

static PyObject *encoder_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    j2kcuda_encoder_options options;
    j2kcuda_error error;
    if (!read_codec_options(args, keywords, &options))
        return NULL;
    struct encoder_object *self = (struct encoder_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const j2kcuda_status status = j2kcuda_encoder_create(&options, &self->encoder, &error);
    PyEval_RestoreThread(thread);
    if (status == J2KCUDA_OK)
        return &self->base;
    Py_DECREF(&self->base);
    return raise_error(&error);
}

static void encoder_dealloc(struct encoder_object *self)
{
    j2kcuda_encoder_release(self->encoder);
    free_instance(&self->base);
}

static PyObject *encoder_device(struct encoder_object *self, PyObject *unused)
{
    (void)unused;
    return device_create(j2kcuda_encoder_context(self->encoder));
}

static PyObject *encoder_stats(struct encoder_object *self, PyObject *unused)
{
    j2kcuda_encoder_stats stats;
    j2kcuda_error error;
    (void)unused;
    j2kcuda_encoder_stats_init(&stats);
    return j2kcuda_encoder_inspect(self->encoder, &stats, &error) == J2KCUDA_OK ? describe_codec_stats(&stats)
                                                                                : raise_error(&error);
}

static PyObject *encoder_encode(struct encoder_object *self, PyObject *args)
{
    Py_buffer pictures;
    PyObject *settings;
    j2kcuda_stream *stream;
    if (!PyArg_ParseTuple(args, "y*O!O&", &pictures, &PyDict_Type, &settings, to_stream, &stream))
        return NULL;
    PyObject *answer = encode_pictures(self->encoder, &pictures, settings, stream);
    PyBuffer_Release(&pictures);
    return answer;
}

static PyObject *encoder_transcode(struct encoder_object *self, PyObject *args)
{
    PyObject *items, *settings;
    if (!PyArg_ParseTuple(args, "OO!", &items, &PyDict_Type, &settings))
        return NULL;
    return transcode_items(self->encoder, items, settings);
}

static PyMethodDef methods[] = {{"device", METHOD(encoder_device), METH_NOARGS, NULL},
                                {"stats", METHOD(encoder_stats), METH_NOARGS, NULL},
                                {"encode", METHOD(encoder_encode), METH_VARARGS, NULL},
                                {"transcode", METHOD(encoder_transcode), METH_VARARGS, NULL},
                                {NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {
    {Py_tp_new, encoder_new}, {Py_tp_dealloc, encoder_dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec encoder_spec = {"j2kcuda._core.Encoder", sizeof(struct encoder_object), 0, Py_TPFLAGS_DEFAULT,
                            slots};
