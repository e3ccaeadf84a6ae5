/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* From the libraries' statuses to the exceptions of j2kcuda.errors. */
#include "module.h"

static PyObject *make_exception(const j2kcuda_error *error)
{
    PyObject *module = PyImport_ImportModule("j2kcuda.errors");
    if (!module)
        return NULL;
    PyObject *message = PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
    PyObject *exception = PyObject_CallMethod(module, "_from_status", "iNi", (int)error->status, message,
                                              (int)error->work_in_flight);
    Py_DECREF(module);
    return exception;
}

PyObject *raise_error(const j2kcuda_error *error)
{
    PyObject *exception = make_exception(error);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

bool results_init(struct results *results, size_t count)
{
    *results = (struct results){count, calloc(count + 1U, sizeof *results->statuses),
                                reallocarray(NULL, count + 1U, sizeof *results->errors)};
    return (results->statuses && results->errors) || PyErr_NoMemory();
}

void results_free(struct results *results)
{
    free(results->statuses);
    free(results->errors);
}

PyObject *results_to_dict(const struct results *results)
{
    PyObject *failures = PyDict_New();
    for (size_t i = 0; failures && i < results->count; i++) {
        if (results->statuses[i] == J2KCUDA_OK)
            continue;
        PyObject *number = PyLong_FromSize_t(i);
        PyObject *exception = number ? make_exception(&results->errors[i]) : NULL;
        if (!exception || PyDict_SetItem(failures, number, exception) != 0)
            Py_CLEAR(failures);
        Py_XDECREF(number);
        Py_XDECREF(exception);
    }
    return failures;
}

/* A failure of the GPU that leaves it unusable is no item's own. */
bool results_finish(struct results *results, j2kcuda_status submitted, j2kcuda_batch *batch,
                    j2kcuda_error *error)
{
    if (submitted != J2KCUDA_OK)
        return false;
    return j2kcuda_batch_finish(batch, results->statuses, results->errors, error) == J2KCUDA_OK ||
           !(error->work_in_flight || error->context_unusable);
}
