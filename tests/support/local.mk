# SPDX-License-Identifier: MIT OR Apache-2.0
# A test program takes $(test_ldadd) before the libraries that it tests, and $(test_ldflags).

test_ldadd = tests/support/libsupport.la
test_ldflags = -no-install \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=posix_memalign \
	-Wl,--wrap=strdup,--wrap=free

EXTRA_DIST += tests/support/samples.sh tests/support/tap.sh

check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_support_libsupport_la_LIBADD = $(DL_LIBS) $(MATH_LIBS)
tests_support_libsupport_la_SOURCES = \
	tests/support/drivers.c \
	tests/support/drivers.h \
	tests/support/host_memory.c \
	tests/support/host_memory.h \
	tests/support/rebind.c \
	tests/support/rebind.h \
	tests/support/tap.c \
	tests/support/tap.h \
	tests/support/version.h

check_PROGRAMS += tests/support/test-support
TESTS += tests/support/test-support
tests_support_test_support_SOURCES = tests/support/test-support.c
tests_support_test_support_CPPFLAGS = $(TEST_CPPFLAGS)
tests_support_test_support_LDADD = $(test_ldadd)
tests_support_test_support_LDFLAGS = $(test_ldflags)
