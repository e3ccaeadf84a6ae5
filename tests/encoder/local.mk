# SPDX-License-Identifier: MIT OR Apache-2.0

encoder_ldadd = tests/encoder/libencoder.la $(decoder_test_ldadd)

if BUILD_HTJ2K
check_LTLIBRARIES += tests/encoder/libencoder.la
tests_encoder_libencoder_la_CPPFLAGS = $(decoder_test_cppflags) -I$(srcdir)/libj2kcuda-htj2k/src
tests_encoder_libencoder_la_SOURCES = \
	libj2kcuda-htj2k/src/work/standard_codes.c \
	tests/cleanup/encoder.c \
	tests/encoder/blocks.c \
	tests/encoder/blocks.h \
	tests/encoder/classic_block.c \
	tests/encoder/classic_block.h \
	tests/encoder/encode.c \
	tests/encoder/encode.h \
	tests/encoder/layout.c \
	tests/encoder/layout.h \
	tests/encoder/main_header.c \
	tests/encoder/main_header.h \
	tests/encoder/mq_encoder.c \
	tests/encoder/mq_encoder.h \
	tests/encoder/packet.c \
	tests/encoder/packet.h \
	tests/encoder/progression.c \
	tests/encoder/progression.h \
	tests/encoder/transforms.c \
	tests/encoder/transforms.h

encoder_tests = \
	tests/encoder/test-raised-planes \
	tests/encoder/test-round-trips \
	tests/encoder/test-wavelet-segments
check_PROGRAMS += $(encoder_tests)
TESTS += $(encoder_tests)

tests_encoder_test_raised_planes_SOURCES = tests/encoder/test-raised-planes.c
tests_encoder_test_raised_planes_CPPFLAGS = $(decoder_test_cppflags)
tests_encoder_test_raised_planes_LDADD = $(decoder_test_ldadd)
tests_encoder_test_raised_planes_LDFLAGS = $(test_ldflags)

tests_encoder_test_round_trips_SOURCES = \
	tests/encoder/test-round-trips.c tests/encoder/trial.c tests/encoder/trial.h
tests_encoder_test_round_trips_CPPFLAGS = $(decoder_test_cppflags)
tests_encoder_test_round_trips_LDADD = $(encoder_ldadd)
tests_encoder_test_round_trips_LDFLAGS = $(test_ldflags)

tests_encoder_test_wavelet_segments_SOURCES = tests/encoder/test-wavelet-segments.c
tests_encoder_test_wavelet_segments_CPPFLAGS = $(decoder_test_cppflags)
tests_encoder_test_wavelet_segments_LDADD = $(decoder_test_ldadd)
tests_encoder_test_wavelet_segments_LDFLAGS = $(test_ldflags)
endif
