# SPDX-License-Identifier: MIT OR Apache-2.0
#
# One Makefile builds the tree. Each folder's local.mk appends, with +=, to the lists that start empty below, and
# guards what it builds (but not EXTRA_DIST) with BUILD_DRIVER, BUILD_RUNTIME, BUILD_HTJ2K or BUILD_TOOLS. It may use:
#
#   DRIVER_CPPFLAGS, RUNTIME_CPPFLAGS, HTJ2K_CPPFLAGS   to compile against a layer and those below, and
#   DRIVER_LIBS, RUNTIME_LIBS, HTJ2K_LIBS               to link them, whether built here or installed
#   DRIVER_LA, RUNTIME_LA, HTJ2K_LA                     the same as prerequisites, for EXTRA_..._DEPENDENCIES
#   LIBRARY_CFLAGS, LIBRARY_LINK_FLAGS                  for an installed library; add its version and symbol map
#   SOURCE_CFLAGS                                       for other product code; tests get AM_CFLAGS
#   SPEED_CFLAGS                                        for code that works on every block or sample
#   DL_LIBS, MATH_LIBS, PTHREAD_LIBS                    system libraries, also substituted in .pc.in files
#   TEST_CPPFLAGS                                       to include "support/tap.h" and the like
#   kernel_sources, kernel_headers                      the device code; kernels/image.c embeds it
#
# The Python package's build reads the libraries' sources and flags from these files: see python/building/tree.py.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64
# Fused multiply-adds would make the host's samples differ from the GPU's.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -Wall -Wextra
SOURCE_CFLAGS = $(AM_CFLAGS) $(STRICT_CFLAGS)
LIBRARY_CFLAGS = $(SOURCE_CFLAGS) -fvisibility=hidden
LIBRARY_LINK_FLAGS = -no-undefined $(CHECKED_LDFLAGS)
TEST_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests

if BUILD_DRIVER
driver_includes = -I$(srcdir)/libj2kcuda-driver/include
DRIVER_LA = libj2kcuda-driver/libj2kcuda-driver.la
DRIVER_LIBS = $(DRIVER_LA)
else
installed_driver_includes = $(J2KCUDA_DRIVER_CFLAGS)
DRIVER_LIBS = $(J2KCUDA_DRIVER_LIBS)
endif
if BUILD_RUNTIME
runtime_includes = -I$(srcdir)/libj2kcuda-runtime/include
runtime_la = libj2kcuda-runtime/libj2kcuda-runtime.la
RUNTIME_LIBS = $(runtime_la) $(DRIVER_LIBS)
else
installed_runtime_includes = $(J2KCUDA_RUNTIME_CFLAGS)
RUNTIME_LIBS = $(J2KCUDA_RUNTIME_LIBS) $(DRIVER_LIBS)
endif
if BUILD_HTJ2K
htj2k_includes = -I$(srcdir)/libj2kcuda-htj2k/include
htj2k_la = libj2kcuda-htj2k/libj2kcuda-htj2k.la
HTJ2K_LIBS = $(htj2k_la) $(RUNTIME_LIBS)
else
installed_htj2k_includes = $(J2KCUDA_HTJ2K_CFLAGS)
HTJ2K_LIBS = $(J2KCUDA_HTJ2K_LIBS) $(RUNTIME_LIBS)
endif
RUNTIME_LA = $(runtime_la) $(DRIVER_LA)
HTJ2K_LA = $(htj2k_la) $(RUNTIME_LA)

built_layers =
if BUILD_DRIVER
built_layers += driver
endif
if BUILD_RUNTIME
built_layers += runtime
endif
if BUILD_HTJ2K
built_layers += htj2k
endif

# Headers in the tree come first, so that an older installed copy cannot shadow them.
DRIVER_CPPFLAGS = $(AM_CPPFLAGS) $(driver_includes) $(installed_driver_includes)
RUNTIME_CPPFLAGS = $(runtime_includes) $(DRIVER_CPPFLAGS) $(installed_runtime_includes)
HTJ2K_CPPFLAGS = $(htj2k_includes) $(RUNTIME_CPPFLAGS) $(installed_htj2k_includes)

lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
pkginclude_HEADERS =
noinst_HEADERS =
pkgconfig_DATA =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md LICENSE-APACHE LICENSE-MIT NEWS README.md SECURITY.md docs quickstart

# Every test, program or script, prints TAP.
TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = \
	export J2KCUDA_TEST_SRCDIR='$(abs_top_srcdir)' J2KCUDA_TEST_BUILDDIR='$(abs_top_builddir)' \
	J2KCUDA_TEST_FAKE_DRIVER='$(abs_top_builddir)/tests/fakecuda/.libs/libfakecuda.so' \
	J2KCUDA_TEST_FIXTURES='$(abs_top_srcdir)/tests/fixtures';

.PHONY: abi-check bench python-package

# Lower layers come first: libtool relinks each library against the installed ones as it installs it.
include kernels/local.mk
include libj2kcuda-driver/local.mk
include libj2kcuda-runtime/local.mk
include libj2kcuda-htj2k/local.mk
include man/local.mk
include tools/local.mk
include python/local.mk
include tests/support/local.mk
include tests/emulator/local.mk
include tests/fakecuda/local.mk
include tests/fixtures/local.mk
include tests/driver/local.mk
include tests/runtime/local.mk
include tests/htj2k/local.mk
include tests/cleanup/local.mk
include tests/encoder/local.mk
include tests/writing/local.mk
include tests/fuzz/local.mk
include tests/tools/local.mk
include tests/packaging/local.mk
include tests/bench/local.mk
