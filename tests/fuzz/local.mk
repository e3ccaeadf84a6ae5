# SPDX-License-Identifier: MIT OR Apache-2.0

.PHONY: fuzz-file fuzz-block fuzz-transcoding

EXTRA_DIST += tests/fuzz/findings/file-sot-as-cod

if BUILD_HTJ2K
fuzz_targets = tests/fuzz/block.c tests/fuzz/file.c tests/fuzz/targets.h

check_PROGRAMS += tests/fuzz/test-replay
TESTS += tests/fuzz/test-replay
tests_fuzz_test_replay_SOURCES = tests/fuzz/test-replay.c $(fuzz_targets) tests/fuzz/transcoding.c
tests_fuzz_test_replay_CPPFLAGS = $(decoder_test_cppflags)
tests_fuzz_test_replay_LDADD = $(writing_ldadd)
tests_fuzz_test_replay_LDFLAGS = $(test_ldflags)

# These need a tree configured for libFuzzer, as docs/testing.md shows.
fuzzers = tests/fuzz/file-fuzzer tests/fuzz/block-fuzzer tests/fuzz/transcoding-fuzzer
EXTRA_PROGRAMS += $(fuzzers)
CLEANFILES += $(fuzzers)

tests_fuzz_file_fuzzer_SOURCES = tests/fuzz/fuzzer.c $(fuzz_targets)
tests_fuzz_file_fuzzer_CPPFLAGS = $(decoder_test_cppflags)
tests_fuzz_file_fuzzer_LDADD = $(decoder_test_ldadd)
tests_fuzz_file_fuzzer_LDFLAGS = $(test_ldflags) -fsanitize=fuzzer

tests_fuzz_block_fuzzer_SOURCES = tests/fuzz/fuzzer.c $(fuzz_targets)
tests_fuzz_block_fuzzer_CPPFLAGS = $(decoder_test_cppflags) -DFUZZ_BLOCKS
tests_fuzz_block_fuzzer_LDADD = $(decoder_test_ldadd)
tests_fuzz_block_fuzzer_LDFLAGS = $(test_ldflags) -fsanitize=fuzzer

tests_fuzz_transcoding_fuzzer_SOURCES = tests/fuzz/fuzzer.c $(fuzz_targets) tests/fuzz/transcoding.c
tests_fuzz_transcoding_fuzzer_CPPFLAGS = $(decoder_test_cppflags) -DFUZZ_TRANSCODING
tests_fuzz_transcoding_fuzzer_LDADD = $(writing_ldadd)
tests_fuzz_transcoding_fuzzer_LDFLAGS = $(test_ldflags) -fsanitize=fuzzer

FUZZ_SECONDS = 60

fuzz-file fuzz-block fuzz-transcoding: $(fuzzers) tests/fakecuda/.libs/libfakecuda.so
	@name=`echo $@ | $(SED) 's/fuzz-//'`; corpus=tests/fuzz/$$name-corpus; $(MKDIR_P) $$corpus; \
	$(AM_TESTS_ENVIRONMENT) J2KCUDA_FUZZ_SEEDS=$$corpus tests/fuzz/$$name-fuzzer \
		-max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=20 -artifact_prefix=$$name- $(FUZZ_FLAGS) $$corpus
endif

.PHONY: fuzz-picture

if BUILD_TOOLS
picture_target = tests/fuzz/picture.c tests/fuzz/picture.h
picture_ldadd = tests/fixtures/libfixtures.la $(test_ldadd) $(command_ldadd)
picture_prerequisites = tests/fixtures/libfixtures.la $(test_ldadd) $(command_prerequisites)

check_PROGRAMS += tests/fuzz/test-pictures
TESTS += tests/fuzz/test-pictures
tests_fuzz_test_pictures_SOURCES = tests/fuzz/test-pictures.c $(picture_target)
tests_fuzz_test_pictures_CPPFLAGS = $(HTJ2K_CPPFLAGS) -I$(srcdir)/tests -I$(srcdir)
tests_fuzz_test_pictures_LDADD = $(picture_ldadd)
tests_fuzz_test_pictures_LDFLAGS = $(test_ldflags)
tests_fuzz_test_pictures_DEPENDENCIES = $(picture_prerequisites)

EXTRA_PROGRAMS += tests/fuzz/picture-fuzzer
CLEANFILES += tests/fuzz/picture-fuzzer
tests_fuzz_picture_fuzzer_SOURCES = tests/fuzz/picture-fuzzer.c $(picture_target)
tests_fuzz_picture_fuzzer_CPPFLAGS = $(tests_fuzz_test_pictures_CPPFLAGS)
tests_fuzz_picture_fuzzer_LDADD = $(picture_ldadd)
tests_fuzz_picture_fuzzer_LDFLAGS = $(test_ldflags) -fsanitize=fuzzer
tests_fuzz_picture_fuzzer_DEPENDENCIES = $(picture_prerequisites)

fuzz-picture: tests/fuzz/picture-fuzzer
	@corpus=tests/fuzz/picture-corpus; $(MKDIR_P) $$corpus; \
	$(AM_TESTS_ENVIRONMENT) J2KCUDA_FUZZ_SEEDS=$$corpus tests/fuzz/picture-fuzzer \
		-max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=20 -artifact_prefix=picture- $(FUZZ_FLAGS) $$corpus
endif
