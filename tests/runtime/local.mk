# SPDX-License-Identifier: MIT OR Apache-2.0

sweep_sources = tests/support/sweep.c tests/support/sweep.h
EXTRA_DIST += tests/runtime/test-example.sh

if BUILD_RUNTIME
runtime_tests = \
	tests/runtime/test-budget \
	tests/runtime/test-buffer \
	tests/runtime/test-context \
	tests/runtime/test-copies \
	tests/runtime/test-guests \
	tests/runtime/test-kernel \
	tests/runtime/test-pinned \
	tests/runtime/test-pool \
	tests/runtime/test-process \
	tests/runtime/test-sizes \
	tests/runtime/test-stream \
	tests/runtime/test-submission \
	tests/runtime/test-sweeps \
	tests/runtime/test-threads \
	tests/runtime/test-unload
check_PROGRAMS += $(runtime_tests)
TESTS += $(runtime_tests) tests/runtime/test-example.sh

runtime_test_cppflags = $(RUNTIME_CPPFLAGS) -I$(srcdir)/tests
runtime_test_ldadd = tests/runtime/librig.la $(test_ldadd) $(RUNTIME_LIBS)
runtime_test_prerequisites = tests/runtime/librig.la $(test_ldadd) $(RUNTIME_LA)

check_LTLIBRARIES += tests/runtime/librig.la
tests_runtime_librig_la_SOURCES = tests/runtime/rig.c tests/runtime/rig.h
tests_runtime_librig_la_CPPFLAGS = $(runtime_test_cppflags)

tests_runtime_test_budget_SOURCES = tests/runtime/test-budget.c
tests_runtime_test_budget_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_budget_LDADD = $(runtime_test_ldadd)
tests_runtime_test_budget_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_budget_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_buffer_SOURCES = tests/runtime/test-buffer.c
tests_runtime_test_buffer_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_buffer_LDADD = $(runtime_test_ldadd)
tests_runtime_test_buffer_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_buffer_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_context_SOURCES = tests/runtime/test-context.c
tests_runtime_test_context_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_context_LDADD = $(runtime_test_ldadd)
tests_runtime_test_context_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_context_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_guests_SOURCES = tests/runtime/test-guests.c
tests_runtime_test_guests_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_guests_LDADD = $(runtime_test_ldadd)
tests_runtime_test_guests_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_guests_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_copies_SOURCES = tests/runtime/test-copies.c
tests_runtime_test_copies_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_copies_LDADD = $(runtime_test_ldadd)
tests_runtime_test_copies_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_copies_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_kernel_SOURCES = tests/runtime/test-kernel.c
tests_runtime_test_kernel_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_kernel_LDADD = $(runtime_test_ldadd)
tests_runtime_test_kernel_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_kernel_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_pinned_SOURCES = tests/runtime/test-pinned.c
tests_runtime_test_pinned_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_pinned_LDADD = $(runtime_test_ldadd)
tests_runtime_test_pinned_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_pinned_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_pool_SOURCES = tests/runtime/test-pool.c
tests_runtime_test_pool_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_pool_LDADD = $(runtime_test_ldadd)
tests_runtime_test_pool_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_pool_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_process_SOURCES = tests/runtime/test-process.c
tests_runtime_test_process_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_process_LDADD = $(runtime_test_ldadd)
tests_runtime_test_process_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_process_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_sizes_SOURCES = tests/runtime/test-sizes.c
tests_runtime_test_sizes_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_sizes_LDADD = $(runtime_test_ldadd)
tests_runtime_test_sizes_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_sizes_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_stream_SOURCES = tests/runtime/test-stream.c
tests_runtime_test_stream_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_stream_LDADD = $(runtime_test_ldadd)
tests_runtime_test_stream_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_stream_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_submission_SOURCES = tests/runtime/test-submission.c
tests_runtime_test_submission_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_submission_LDADD = $(runtime_test_ldadd)
tests_runtime_test_submission_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_submission_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_sweeps_SOURCES = tests/runtime/test-sweeps.c $(sweep_sources)
tests_runtime_test_sweeps_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_sweeps_LDADD = $(runtime_test_ldadd)
tests_runtime_test_sweeps_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_sweeps_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_threads_SOURCES = tests/runtime/test-threads.c
tests_runtime_test_threads_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_threads_LDADD = $(runtime_test_ldadd)
tests_runtime_test_threads_LDFLAGS = $(test_ldflags)
EXTRA_tests_runtime_test_threads_DEPENDENCIES = $(runtime_test_prerequisites)

tests_runtime_test_unload_SOURCES = tests/runtime/test-unload.c
tests_runtime_test_unload_CPPFLAGS = $(runtime_test_cppflags)
tests_runtime_test_unload_LDADD = $(test_ldadd)
EXTRA_tests_runtime_test_unload_DEPENDENCIES = $(RUNTIME_LA)
endif
