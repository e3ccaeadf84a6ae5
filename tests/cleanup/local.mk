# SPDX-License-Identifier: MIT OR Apache-2.0

if BUILD_HTJ2K
cleanup_tests = \
	tests/cleanup/test-checks \
	tests/cleanup/test-coefficients \
	tests/cleanup/test-groups \
	tests/cleanup/test-handles \
	tests/cleanup/test-sweeps
check_PROGRAMS += $(cleanup_tests)
TESTS += $(cleanup_tests)

cleanup_test_cppflags = $(HTJ2K_CPPFLAGS) -I$(srcdir)/tests
cleanup_test_ldadd = tests/cleanup/libscene.la $(test_ldadd) $(HTJ2K_LIBS)
cleanup_test_prerequisites = tests/cleanup/libscene.la $(test_ldadd) $(HTJ2K_LA)

check_LTLIBRARIES += tests/cleanup/libscene.la
tests_cleanup_libscene_la_CPPFLAGS = $(cleanup_test_cppflags) -I$(srcdir)/libj2kcuda-htj2k/src
tests_cleanup_libscene_la_SOURCES = \
	libj2kcuda-htj2k/src/work/standard_codes.c \
	tests/cleanup/encoder.c \
	tests/cleanup/encoder.h \
	tests/cleanup/scene.c \
	tests/cleanup/scene.h \
	tests/runtime/rig.c \
	tests/runtime/rig.h

tests_cleanup_test_checks_SOURCES = tests/cleanup/test-checks.c
tests_cleanup_test_checks_CPPFLAGS = $(cleanup_test_cppflags)
tests_cleanup_test_checks_LDADD = $(cleanup_test_ldadd)
tests_cleanup_test_checks_LDFLAGS = $(test_ldflags)
EXTRA_tests_cleanup_test_checks_DEPENDENCIES = $(cleanup_test_prerequisites)

tests_cleanup_test_coefficients_SOURCES = tests/cleanup/test-coefficients.c
tests_cleanup_test_coefficients_CPPFLAGS = $(cleanup_test_cppflags)
tests_cleanup_test_coefficients_LDADD = $(cleanup_test_ldadd)
tests_cleanup_test_coefficients_LDFLAGS = $(test_ldflags)
EXTRA_tests_cleanup_test_coefficients_DEPENDENCIES = $(cleanup_test_prerequisites)

tests_cleanup_test_groups_SOURCES = tests/cleanup/test-groups.c
tests_cleanup_test_groups_CPPFLAGS = $(cleanup_test_cppflags)
tests_cleanup_test_groups_LDADD = $(cleanup_test_ldadd)
tests_cleanup_test_groups_LDFLAGS = $(test_ldflags)
EXTRA_tests_cleanup_test_groups_DEPENDENCIES = $(cleanup_test_prerequisites)

tests_cleanup_test_handles_SOURCES = tests/cleanup/test-handles.c
tests_cleanup_test_handles_CPPFLAGS = $(cleanup_test_cppflags)
tests_cleanup_test_handles_LDADD = $(cleanup_test_ldadd)
tests_cleanup_test_handles_LDFLAGS = $(test_ldflags)
EXTRA_tests_cleanup_test_handles_DEPENDENCIES = $(cleanup_test_prerequisites)

tests_cleanup_test_sweeps_SOURCES = tests/cleanup/test-sweeps.c $(sweep_sources)
tests_cleanup_test_sweeps_CPPFLAGS = $(cleanup_test_cppflags)
tests_cleanup_test_sweeps_LDADD = $(cleanup_test_ldadd)
tests_cleanup_test_sweeps_LDFLAGS = $(test_ldflags)
EXTRA_tests_cleanup_test_sweeps_DEPENDENCIES = $(cleanup_test_prerequisites)
endif
