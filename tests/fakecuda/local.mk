# SPDX-License-Identifier: MIT OR Apache-2.0

fakecuda_sources = \
	tests/fakecuda/api.h \
	tests/fakecuda/call.c \
	tests/fakecuda/capture.c \
	tests/fakecuda/context.c \
	tests/fakecuda/control.c \
	tests/fakecuda/copy.c \
	tests/fakecuda/device.c \
	tests/fakecuda/fakecuda.h \
	tests/fakecuda/internal.h \
	tests/fakecuda/launch.c \
	tests/fakecuda/memory.c \
	tests/fakecuda/module.c \
	tests/fakecuda/object.c \
	tests/fakecuda/stream.c \
	tests/fakecuda/twins.c \
	tests/fakecuda/work.c \
	$(emulator_sources)
if EMULATE_KERNELS
fakecuda_sources += $(kernel_sources)
endif

# Linked without libtool, which makes no shared object at all under --disable-shared.
check_PROGRAMS += tests/fakecuda/.libs/libfakecuda.so
tests_fakecuda__libs_libfakecuda_so_SOURCES = $(fakecuda_sources)
tests_fakecuda__libs_libfakecuda_so_SHORTNAME = fake
tests_fakecuda__libs_libfakecuda_so_CPPFLAGS = $(TEST_CPPFLAGS) -I$(srcdir)/kernels
tests_fakecuda__libs_libfakecuda_so_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden -fno-strict-aliasing
tests_fakecuda__libs_libfakecuda_so_LDADD = $(MATH_LIBS)
tests_fakecuda__libs_libfakecuda_so_LINK = $(CC) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) -shared -o $@

check_PROGRAMS += tests/fakecuda/test-fakecuda
TESTS += tests/fakecuda/test-fakecuda
tests_fakecuda_test_fakecuda_SOURCES = tests/fakecuda/test-fakecuda.c
tests_fakecuda_test_fakecuda_CPPFLAGS = $(TEST_CPPFLAGS)
tests_fakecuda_test_fakecuda_LDADD = $(test_ldadd)
