# SPDX-License-Identifier: MIT OR Apache-2.0

EXTRA_DIST += libj2kcuda-runtime/libj2kcuda-runtime.map

if BUILD_RUNTIME
lib_LTLIBRARIES += libj2kcuda-runtime/libj2kcuda-runtime.la
pkgconfig_DATA += libj2kcuda-runtime/j2kcuda-runtime.pc
pkginclude_HEADERS += \
	libj2kcuda-runtime/include/j2kcuda/budget.h \
	libj2kcuda-runtime/include/j2kcuda/buffer.h \
	libj2kcuda-runtime/include/j2kcuda/context.h \
	libj2kcuda-runtime/include/j2kcuda/host_copy.h \
	libj2kcuda-runtime/include/j2kcuda/kernel.h \
	libj2kcuda-runtime/include/j2kcuda/pinned.h \
	libj2kcuda-runtime/include/j2kcuda/runtime.h \
	libj2kcuda-runtime/include/j2kcuda/stream.h \
	libj2kcuda-runtime/include/j2kcuda/submission.h

libj2kcuda_runtime_libj2kcuda_runtime_la_SOURCES = \
	libj2kcuda-runtime/src/block.c \
	libj2kcuda-runtime/src/block.h \
	libj2kcuda-runtime/src/blocking.c \
	libj2kcuda-runtime/src/bridge.c \
	libj2kcuda-runtime/src/buffer.c \
	libj2kcuda-runtime/src/cache.c \
	libj2kcuda-runtime/src/cache.h \
	libj2kcuda-runtime/src/call.c \
	libj2kcuda-runtime/src/call.h \
	libj2kcuda-runtime/src/context.c \
	libj2kcuda-runtime/src/counters.c \
	libj2kcuda-runtime/src/counters.h \
	libj2kcuda-runtime/src/device.c \
	libj2kcuda-runtime/src/event.c \
	libj2kcuda-runtime/src/external_check.c \
	libj2kcuda-runtime/src/external_host.c \
	libj2kcuda-runtime/src/guest.c \
	libj2kcuda-runtime/src/guest.h \
	libj2kcuda-runtime/src/health.c \
	libj2kcuda-runtime/src/internal.h \
	libj2kcuda-runtime/src/kernel.c \
	libj2kcuda-runtime/src/kernel.h \
	libj2kcuda-runtime/src/ledger.c \
	libj2kcuda-runtime/src/ledger.h \
	libj2kcuda-runtime/src/owner.c \
	libj2kcuda-runtime/src/phase.c \
	libj2kcuda-runtime/src/pinned.c \
	libj2kcuda-runtime/src/pool.c \
	libj2kcuda-runtime/src/queue.c \
	libj2kcuda-runtime/src/relay.c \
	libj2kcuda-runtime/src/relay.h \
	libj2kcuda-runtime/src/rows.c \
	libj2kcuda-runtime/src/stream.c \
	libj2kcuda-runtime/src/stream.h \
	libj2kcuda-runtime/src/submission.c \
	libj2kcuda-runtime/src/submission.h \
	libj2kcuda-runtime/src/version.c
libj2kcuda_runtime_libj2kcuda_runtime_la_CPPFLAGS = $(RUNTIME_CPPFLAGS)
libj2kcuda_runtime_libj2kcuda_runtime_la_CFLAGS = $(LIBRARY_CFLAGS)
libj2kcuda_runtime_libj2kcuda_runtime_la_LIBADD = $(DRIVER_LIBS) $(PTHREAD_LIBS)
libj2kcuda_runtime_libj2kcuda_runtime_la_LDFLAGS = $(LIBRARY_LINK_FLAGS) -version-info 1:0:1 \
	-Wl,--version-script=$(srcdir)/libj2kcuda-runtime/libj2kcuda-runtime.map
EXTRA_libj2kcuda_runtime_libj2kcuda_runtime_la_DEPENDENCIES = libj2kcuda-runtime/libj2kcuda-runtime.map $(DRIVER_LA)

check_PROGRAMS += libj2kcuda-runtime/examples/entropy
libj2kcuda_runtime_examples_entropy_SOURCES = libj2kcuda-runtime/examples/entropy.c
libj2kcuda_runtime_examples_entropy_CPPFLAGS = $(RUNTIME_CPPFLAGS)
libj2kcuda_runtime_examples_entropy_CFLAGS = $(SOURCE_CFLAGS)
libj2kcuda_runtime_examples_entropy_LDADD = $(RUNTIME_LIBS) $(MATH_LIBS)
libj2kcuda_runtime_examples_entropy_LDFLAGS = -no-install
EXTRA_libj2kcuda_runtime_examples_entropy_DEPENDENCIES = $(RUNTIME_LA)

check_PROGRAMS += libj2kcuda-runtime/examples/saxpy
libj2kcuda_runtime_examples_saxpy_SOURCES = libj2kcuda-runtime/examples/saxpy.c
libj2kcuda_runtime_examples_saxpy_CPPFLAGS = $(RUNTIME_CPPFLAGS)
libj2kcuda_runtime_examples_saxpy_CFLAGS = $(SOURCE_CFLAGS)
libj2kcuda_runtime_examples_saxpy_LDADD = $(RUNTIME_LIBS)
libj2kcuda_runtime_examples_saxpy_LDFLAGS = -no-install
EXTRA_libj2kcuda_runtime_examples_saxpy_DEPENDENCIES = $(RUNTIME_LA)
endif
