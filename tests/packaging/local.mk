# SPDX-License-Identifier: MIT OR Apache-2.0

packaging_tests = tests/packaging/test-exports.sh tests/packaging/test-headers.sh
TESTS += $(packaging_tests)
EXTRA_DIST += $(packaging_tests) tests/packaging/abi-check.sh tests/packaging/abi_check.py \
	tests/packaging/check-installed.sh

EXTRA_DIST += tests/packaging/test-man-pages.sh
if BUILD_MAN_PAGES
TESTS += tests/packaging/test-man-pages.sh
endif

AM_TESTS_ENVIRONMENT += \
	export J2KCUDA_TEST_LAYERS='$(built_layers)' J2KCUDA_TEST_CC='$(CC)' J2KCUDA_TEST_CXX='$(CXX)' \
	J2KCUDA_TEST_DRIVER_CPPFLAGS='$(DRIVER_CPPFLAGS)' J2KCUDA_TEST_RUNTIME_CPPFLAGS='$(RUNTIME_CPPFLAGS)' \
	J2KCUDA_TEST_HTJ2K_CPPFLAGS='$(HTJ2K_CPPFLAGS)';

if BUILD_RUNTIME
installcheck-local: tests/fakecuda/.libs/libfakecuda.so
	CC='$(CC) $(CFLAGS) $(LDFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' PKG_CONFIG_PATH='$(pkgconfigdir):$(PKG_CONFIG_PATH)' \
		bash $(srcdir)/tests/packaging/check-installed.sh $(srcdir)/libj2kcuda-runtime/examples/saxpy.c \
		'$(abs_top_builddir)/tests/fakecuda/.libs/libfakecuda.so'
endif

# The last release, 0.1.0.
ABI_BASE = 7c6a373
abi-check: $(lib_LTLIBRARIES)
	+CC='$(CC)' bash $(srcdir)/tests/packaging/abi-check.sh '$(abs_top_srcdir)' '$(ABI_BASE)' $(built_layers)
