# SPDX-License-Identifier: MIT OR Apache-2.0

writing_ldadd = tests/writing/libwriting.la $(encoder_ldadd)

EXTRA_DIST += tests/writing/peer-decode.cpp

if BUILD_HTJ2K
check_LTLIBRARIES += tests/writing/libwriting.la
tests_writing_libwriting_la_CPPFLAGS = $(decoder_test_cppflags)
tests_writing_libwriting_la_SOURCES = \
	tests/writing/chance.c \
	tests/writing/chance.h \
	tests/writing/peers.c \
	tests/writing/peers.h \
	tests/writing/subject.c \
	tests/writing/subject.h \
	tests/writing/task.c \
	tests/writing/task.h \
	tests/writing/verdicts.c \
	tests/writing/verdicts.h

writing_tests = \
	tests/writing/test-batches \
	tests/writing/test-faults \
	tests/writing/test-properties \
	tests/writing/test-refusals \
	tests/writing/test-settings \
	tests/writing/test-transcoding
TESTS += $(writing_tests)
# The last two need other codecs or streams, so CI runs them.
check_PROGRAMS += $(writing_tests) tests/writing/check-archive tests/writing/check-peers

tests_writing_test_batches_SOURCES = tests/writing/test-batches.c
tests_writing_test_batches_CPPFLAGS = $(decoder_test_cppflags)
tests_writing_test_batches_LDADD = $(writing_ldadd)
tests_writing_test_batches_LDFLAGS = $(test_ldflags)

tests_writing_test_faults_SOURCES = tests/writing/test-faults.c $(sweep_sources)
tests_writing_test_faults_CPPFLAGS = $(decoder_test_cppflags)
tests_writing_test_faults_LDADD = $(writing_ldadd)
tests_writing_test_faults_LDFLAGS = $(test_ldflags)

tests_writing_test_properties_SOURCES = tests/writing/test-properties.c
tests_writing_test_properties_CPPFLAGS = $(decoder_test_cppflags)
tests_writing_test_properties_LDADD = $(writing_ldadd)
tests_writing_test_properties_LDFLAGS = $(test_ldflags)

tests_writing_test_refusals_SOURCES = tests/writing/test-refusals.c
tests_writing_test_refusals_CPPFLAGS = $(decoder_test_cppflags)
tests_writing_test_refusals_LDADD = $(writing_ldadd)
tests_writing_test_refusals_LDFLAGS = $(test_ldflags)

tests_writing_test_settings_SOURCES = tests/writing/test-settings.c
tests_writing_test_settings_CPPFLAGS = $(decoder_test_cppflags)
tests_writing_test_settings_LDADD = $(writing_ldadd)
tests_writing_test_settings_LDFLAGS = $(test_ldflags)

tests_writing_test_transcoding_SOURCES = tests/writing/test-transcoding.c tests/encoder/trial.c tests/encoder/trial.h
tests_writing_test_transcoding_CPPFLAGS = $(decoder_test_cppflags)
tests_writing_test_transcoding_LDADD = $(writing_ldadd)
tests_writing_test_transcoding_LDFLAGS = $(test_ldflags)

tests_writing_check_archive_SOURCES = tests/writing/check-archive.c
tests_writing_check_archive_CPPFLAGS = $(decoder_test_cppflags)
tests_writing_check_archive_LDADD = $(writing_ldadd)
tests_writing_check_archive_LDFLAGS = $(test_ldflags)

tests_writing_check_peers_SOURCES = tests/writing/check-peers.c
tests_writing_check_peers_CPPFLAGS = $(decoder_test_cppflags)
tests_writing_check_peers_LDADD = $(writing_ldadd)
tests_writing_check_peers_LDFLAGS = $(test_ldflags)
endif
