/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Runs the decoder's tests on the CPU, on the fake driver and on a real GPU, playing the host program. */
#ifndef J2KCUDA_TESTS_BACKEND_H
#define J2KCUDA_TESTS_BACKEND_H

#include "fakecuda/api.h"
#include "support/drivers.h"

#include <j2kcuda/decoder.h>

struct backend {
    const struct test_driver *driver; /* null on the CPU */
    const struct fakecuda *fake;      /* null unless on the fake driver */
    j2kcuda_decoder *decoder;         /* with default limits */
    j2kcuda_decoder *cpu_decoder;     /* to compare a GPU's results with; null on the CPU */
    void *context;
};

/* The one that the body is running on. */
extern struct backend backend;

/* Whether J2KCUDA_TEST_BACKENDS allows "cpu", "fake" or "gpu". */
bool backend_is_wanted(const char *name);

/* Each run is a process of its own, and ends with a case that checks for leaks. */
void on_each_backend(void (*body)(void));

/* Sets up `backend` in this process, for good. A null driver means the CPU. */
void backend_open(const struct test_driver *driver, uint32_t threads);

/* A decoder on the current backend. The options need neither size nor backend. */
j2kcuda_decoder *backend_decoder(j2kcuda_decoder_options options);
j2kcuda_decoder_stats backend_stats(j2kcuda_decoder *decoder);

static inline bool backend_is_hardware(void)
{
    return backend.driver && !backend.fake;
}

/* Makes a driver call in the primary context, and checks that it succeeds. */
#define CUDA(name, ...)                                                                                      \
    (backend_enter(), backend_leave(#name, DRIVER_CALL(backend.driver, name)(__VA_ARGS__)))
void backend_enter(void);
void backend_leave(const char *name, int code);

/* The number in an environment variable. */
uint32_t setting(const char *name, uint32_t otherwise);

#endif
