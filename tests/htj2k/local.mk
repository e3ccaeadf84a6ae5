# SPDX-License-Identifier: MIT OR Apache-2.0

decoder_test_cppflags = $(HTJ2K_CPPFLAGS) -I$(srcdir)/tests
decoder_test_ldadd = tests/htj2k/libharness.la tests/fixtures/libfixtures.la $(test_ldadd) $(HTJ2K_LIBS)

EXTRA_DIST += tests/htj2k/test-examples.sh

if BUILD_HTJ2K
TESTS += tests/htj2k/test-examples.sh

check_LTLIBRARIES += tests/htj2k/libharness.la
tests_htj2k_libharness_la_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_libharness_la_SOURCES = \
	tests/htj2k/backend.c \
	tests/htj2k/backend.h \
	tests/htj2k/boxes.c \
	tests/htj2k/boxes.h \
	tests/htj2k/edit.c \
	tests/htj2k/edit.h \
	tests/htj2k/expect.c \
	tests/htj2k/expect.h \
	tests/htj2k/job.c \
	tests/htj2k/job.h \
	tests/htj2k/lengths.c \
	tests/htj2k/lengths.h \
	tests/htj2k/opened.c \
	tests/htj2k/opened.h \
	tests/htj2k/pinned.c \
	tests/htj2k/pinned.h \
	tests/htj2k/regions.c \
	tests/htj2k/regions.h \
	tests/htj2k/repeated.c \
	tests/htj2k/repeated.h \
	tests/htj2k/resident.c \
	tests/htj2k/resident.h \
	tests/htj2k/synthetic.c \
	tests/htj2k/synthetic.h \
	tests/htj2k/variants.c \
	tests/htj2k/variants.h

decoder_tests = \
	tests/htj2k/test-batches \
	tests/htj2k/test-boxes \
	tests/htj2k/test-classic \
	tests/htj2k/test-colour-models \
	tests/htj2k/test-damage \
	tests/htj2k/test-destinations \
	tests/htj2k/test-endurance \
	tests/htj2k/test-faults \
	tests/htj2k/test-fixtures \
	tests/htj2k/test-fallback \
	tests/htj2k/test-host-program \
	tests/htj2k/test-workers \
	tests/htj2k/test-large \
	tests/htj2k/test-opened \
	tests/htj2k/test-opened-cuts \
	tests/htj2k/test-opened-facts \
	tests/htj2k/test-opened-faults \
	tests/htj2k/test-opened-lies \
	tests/htj2k/test-opened-work \
	tests/htj2k/test-partial \
	tests/htj2k/test-passes \
	tests/htj2k/test-pinned \
	tests/htj2k/test-properties \
	tests/htj2k/test-refusals \
	tests/htj2k/test-regions \
	tests/htj2k/test-resident \
	tests/htj2k/test-resident-bounds \
	tests/htj2k/test-resident-lives \
	tests/htj2k/test-strict \
	tests/htj2k/test-truncation \
	tests/htj2k/test-variants \
	tests/htj2k/test-costly \
	tests/htj2k/test-limits \
	tests/htj2k/test-memory \
	tests/htj2k/test-sizes \
	tests/htj2k/test-threads
check_PROGRAMS += $(decoder_tests)
TESTS += $(decoder_tests)

tests_htj2k_test_batches_SOURCES = tests/htj2k/test-batches.c
tests_htj2k_test_batches_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_batches_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_batches_LDFLAGS = $(test_ldflags)

tests_htj2k_test_boxes_SOURCES = tests/htj2k/test-boxes.c
tests_htj2k_test_boxes_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_boxes_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_boxes_LDFLAGS = $(test_ldflags)

tests_htj2k_test_classic_SOURCES = tests/htj2k/test-classic.c tests/htj2k/split.c tests/htj2k/split.h
tests_htj2k_test_classic_CPPFLAGS = $(decoder_test_cppflags) -I$(srcdir)/kernels
tests_htj2k_test_classic_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_classic_LDFLAGS = $(test_ldflags)

tests_htj2k_test_colour_models_SOURCES = tests/htj2k/test-colour-models.c
tests_htj2k_test_colour_models_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_colour_models_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_colour_models_LDFLAGS = $(test_ldflags)

tests_htj2k_test_damage_SOURCES = tests/htj2k/test-damage.c
tests_htj2k_test_damage_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_damage_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_damage_LDFLAGS = $(test_ldflags)

tests_htj2k_test_destinations_SOURCES = tests/htj2k/test-destinations.c
tests_htj2k_test_destinations_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_destinations_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_destinations_LDFLAGS = $(test_ldflags)

tests_htj2k_test_endurance_SOURCES = tests/htj2k/test-endurance.c
tests_htj2k_test_endurance_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_endurance_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_endurance_LDFLAGS = $(test_ldflags)

tests_htj2k_test_fallback_SOURCES = tests/htj2k/test-fallback.c
tests_htj2k_test_fallback_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_fallback_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_fallback_LDFLAGS = $(test_ldflags)

tests_htj2k_test_host_program_SOURCES = tests/htj2k/test-host-program.c
tests_htj2k_test_host_program_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_host_program_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_host_program_LDFLAGS = $(test_ldflags)

tests_htj2k_test_workers_SOURCES = tests/htj2k/test-workers.c \
	libj2kcuda-htj2k/src/support/cores.c libj2kcuda-htj2k/src/support/workers.c
tests_htj2k_test_workers_CPPFLAGS = $(decoder_test_cppflags) -I$(srcdir)/libj2kcuda-htj2k/src -I$(srcdir)/kernels
tests_htj2k_test_workers_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_workers_LDFLAGS = $(test_ldflags) -Wl,--wrap=sched_getaffinity,--wrap=sched_yield

tests_htj2k_test_faults_SOURCES = tests/htj2k/test-faults.c $(sweep_sources)
tests_htj2k_test_faults_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_faults_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_faults_LDFLAGS = $(test_ldflags)

tests_htj2k_test_fixtures_SOURCES = tests/htj2k/test-fixtures.c
tests_htj2k_test_fixtures_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_fixtures_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_fixtures_LDFLAGS = $(test_ldflags)

tests_htj2k_test_large_SOURCES = tests/htj2k/test-large.c
tests_htj2k_test_large_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_large_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_large_LDFLAGS = $(test_ldflags)

tests_htj2k_test_opened_SOURCES = tests/htj2k/test-opened.c
tests_htj2k_test_opened_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_opened_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_opened_LDFLAGS = $(test_ldflags)

tests_htj2k_test_opened_cuts_SOURCES = tests/htj2k/test-opened-cuts.c
tests_htj2k_test_opened_cuts_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_opened_cuts_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_opened_cuts_LDFLAGS = $(test_ldflags)

tests_htj2k_test_opened_facts_SOURCES = tests/htj2k/test-opened-facts.c
tests_htj2k_test_opened_facts_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_opened_facts_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_opened_facts_LDFLAGS = $(test_ldflags)

tests_htj2k_test_opened_faults_SOURCES = tests/htj2k/test-opened-faults.c
tests_htj2k_test_opened_faults_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_opened_faults_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_opened_faults_LDFLAGS = $(test_ldflags)

tests_htj2k_test_opened_lies_SOURCES = tests/htj2k/test-opened-lies.c
tests_htj2k_test_opened_lies_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_opened_lies_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_opened_lies_LDFLAGS = $(test_ldflags)

tests_htj2k_test_opened_work_SOURCES = tests/htj2k/test-opened-work.c
tests_htj2k_test_opened_work_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_opened_work_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_opened_work_LDFLAGS = $(test_ldflags)

tests_htj2k_test_partial_SOURCES = tests/htj2k/test-partial.c
tests_htj2k_test_partial_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_partial_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_partial_LDFLAGS = $(test_ldflags)

tests_htj2k_test_passes_SOURCES = tests/htj2k/test-passes.c
tests_htj2k_test_passes_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_passes_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_passes_LDFLAGS = $(test_ldflags)

tests_htj2k_test_pinned_SOURCES = tests/htj2k/test-pinned.c
tests_htj2k_test_pinned_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_pinned_LDADD = $(quilt_ldadd)
tests_htj2k_test_pinned_LDFLAGS = $(test_ldflags)

tests_htj2k_test_properties_SOURCES = tests/htj2k/test-properties.c
tests_htj2k_test_properties_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_properties_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_properties_LDFLAGS = $(test_ldflags)

tests_htj2k_test_refusals_SOURCES = tests/htj2k/test-refusals.c
tests_htj2k_test_refusals_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_refusals_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_refusals_LDFLAGS = $(test_ldflags)

tests_htj2k_test_regions_SOURCES = tests/htj2k/test-regions.c
tests_htj2k_test_regions_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_regions_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_regions_LDFLAGS = $(test_ldflags)

tests_htj2k_test_resident_SOURCES = tests/htj2k/test-resident.c
tests_htj2k_test_resident_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_resident_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_resident_LDFLAGS = $(test_ldflags)

tests_htj2k_test_resident_bounds_SOURCES = tests/htj2k/test-resident-bounds.c
tests_htj2k_test_resident_bounds_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_resident_bounds_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_resident_bounds_LDFLAGS = $(test_ldflags)

tests_htj2k_test_resident_lives_SOURCES = tests/htj2k/test-resident-lives.c
tests_htj2k_test_resident_lives_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_resident_lives_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_resident_lives_LDFLAGS = $(test_ldflags)

tests_htj2k_test_strict_SOURCES = tests/htj2k/test-strict.c
tests_htj2k_test_strict_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_strict_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_strict_LDFLAGS = $(test_ldflags)

tests_htj2k_test_truncation_SOURCES = tests/htj2k/test-truncation.c
tests_htj2k_test_truncation_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_truncation_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_truncation_LDFLAGS = $(test_ldflags)

tests_htj2k_test_variants_SOURCES = tests/htj2k/test-variants.c
tests_htj2k_test_variants_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_variants_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_variants_LDFLAGS = $(test_ldflags)

# Quilts are coded by the block encoder of the code-block interface's tests.
quilt_ldadd = tests/htj2k/libquilt.la $(decoder_test_ldadd)
check_LTLIBRARIES += tests/htj2k/libquilt.la
tests_htj2k_libquilt_la_CPPFLAGS = $(decoder_test_cppflags) -I$(srcdir)/libj2kcuda-htj2k/src
tests_htj2k_libquilt_la_SOURCES = \
	libj2kcuda-htj2k/src/work/standard_codes.c \
	tests/cleanup/encoder.c \
	tests/htj2k/quilt.c \
	tests/htj2k/quilt.h

tests_htj2k_test_costly_SOURCES = tests/htj2k/test-costly.c
tests_htj2k_test_costly_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_costly_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_costly_LDFLAGS = $(test_ldflags)

tests_htj2k_test_limits_SOURCES = tests/htj2k/test-limits.c
tests_htj2k_test_limits_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_limits_LDADD = $(quilt_ldadd)
tests_htj2k_test_limits_LDFLAGS = $(test_ldflags)

tests_htj2k_test_memory_SOURCES = tests/htj2k/test-memory.c
tests_htj2k_test_memory_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_memory_LDADD = $(quilt_ldadd)
tests_htj2k_test_memory_LDFLAGS = $(test_ldflags)

tests_htj2k_test_sizes_SOURCES = tests/htj2k/test-sizes.c
tests_htj2k_test_sizes_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_sizes_LDADD = $(decoder_test_ldadd)
tests_htj2k_test_sizes_LDFLAGS = $(test_ldflags)

tests_htj2k_test_threads_SOURCES = tests/htj2k/test-threads.c
tests_htj2k_test_threads_CPPFLAGS = $(decoder_test_cppflags)
tests_htj2k_test_threads_LDADD = $(quilt_ldadd)
tests_htj2k_test_threads_LDFLAGS = $(test_ldflags)
endif
