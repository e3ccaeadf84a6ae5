# SPDX-License-Identifier: MIT OR Apache-2.0

EXTRA_DIST += tests/driver/test-cuda-h.sh

if BUILD_DRIVER
driver_tests = tests/driver/test-error tests/driver/test-load tests/driver/test-sized
check_PROGRAMS += $(driver_tests)
TESTS += $(driver_tests) tests/driver/test-cuda-h.sh

driver_test_cppflags = $(DRIVER_CPPFLAGS) -I$(srcdir)/tests
driver_test_ldadd = $(test_ldadd) $(DRIVER_LIBS)
driver_test_prerequisites = $(test_ldadd) $(DRIVER_LA)

tests_driver_test_error_SOURCES = tests/driver/test-error.c
tests_driver_test_error_CPPFLAGS = $(driver_test_cppflags)
tests_driver_test_error_LDADD = $(driver_test_ldadd)
tests_driver_test_error_LDFLAGS = $(test_ldflags)
EXTRA_tests_driver_test_error_DEPENDENCIES = $(driver_test_prerequisites)

tests_driver_test_load_SOURCES = tests/driver/test-load.c
tests_driver_test_load_CPPFLAGS = $(driver_test_cppflags)
tests_driver_test_load_LDADD = $(driver_test_ldadd)
tests_driver_test_load_LDFLAGS = $(test_ldflags)
EXTRA_tests_driver_test_load_DEPENDENCIES = $(driver_test_prerequisites)

tests_driver_test_sized_SOURCES = tests/driver/test-sized.c
tests_driver_test_sized_CPPFLAGS = $(driver_test_cppflags)
tests_driver_test_sized_LDADD = $(driver_test_ldadd)
tests_driver_test_sized_LDFLAGS = $(test_ldflags)
EXTRA_tests_driver_test_sized_DEPENDENCIES = $(driver_test_prerequisites)

# Drivers that load but do not work. Like the fake driver beside them, they are linked without libtool.
check_PROGRAMS += tests/fakecuda/.libs/libstubcuda.so tests/fakecuda/.libs/libshortcuda.so

tests_fakecuda__libs_libstubcuda_so_SOURCES = tests/driver/stub.c
tests_fakecuda__libs_libstubcuda_so_CPPFLAGS = $(DRIVER_CPPFLAGS)
tests_fakecuda__libs_libstubcuda_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_fakecuda__libs_libstubcuda_so_LINK = $(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@

tests_fakecuda__libs_libshortcuda_so_SOURCES = tests/driver/stub.c
tests_fakecuda__libs_libshortcuda_so_CPPFLAGS = $(DRIVER_CPPFLAGS) -DLACKS_LAST_FUNCTION
tests_fakecuda__libs_libshortcuda_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_fakecuda__libs_libshortcuda_so_LINK = $(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@
endif
