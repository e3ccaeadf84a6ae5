# SPDX-License-Identifier: MIT OR Apache-2.0
# `make bench` builds four programs. bench times the decoder and bench-encode the encoder beside nvJPEG2000,
# bench-runtime the runtime beside the bare driver, and bench-kernels each kernel beside its C twin.

EXTRA_DIST += tests/bench/kernels/test-kernels.sh tests/bench/make-inputs.sh tests/bench/sizes.py

bench_programs =
EXTRA_PROGRAMS += $(bench_programs)
CLEANFILES += $(bench_programs)
# Those that `make check` needs too.
bench_check_programs =
check_PROGRAMS += $(bench_check_programs)
bench: $(bench_programs) $(bench_check_programs)

if BUILD_RUNTIME
bench_programs += tests/bench/bench-runtime
tests_bench_bench_runtime_SOURCES = tests/bench/runtime.c
tests_bench_bench_runtime_CPPFLAGS = $(RUNTIME_CPPFLAGS)
tests_bench_bench_runtime_CFLAGS = $(SOURCE_CFLAGS)
tests_bench_bench_runtime_LDFLAGS = -static
tests_bench_bench_runtime_LDADD = $(RUNTIME_LIBS)
tests_bench_bench_runtime_DEPENDENCIES = $(RUNTIME_LA)
endif

if BUILD_TOOLS
bench_shared_sources = \
	tests/bench/bench.h \
	tests/bench/figures.c tests/bench/figures.h \
	tests/bench/link.c \
	tests/bench/nvjpeg2k.c tests/bench/nvjpeg2k.h \
	tests/bench/reference.c tests/bench/reference.h \
	tests/bench/setup.c tests/bench/setup.h \
	tests/bench/team.c tests/bench/team.h

bench_programs += tests/bench/bench
tests_bench_bench_SOURCES = \
	$(bench_shared_sources) \
	tests/bench/baseline.c tests/bench/baseline.h \
	tests/bench/main.c \
	tests/bench/measure.c \
	tests/bench/pair.c tests/bench/pair.h \
	tests/bench/peer.c tests/bench/peer.h \
	tests/bench/peer_worker.c tests/bench/peer_worker.h \
	tests/bench/residents.c tests/bench/residents.h \
	tests/bench/route.c tests/bench/route.h \
	tests/bench/stages.c \
	tests/bench/table.c
tests_bench_bench_CPPFLAGS = $(HTJ2K_CPPFLAGS) -I$(srcdir)/tools
tests_bench_bench_CFLAGS = $(SOURCE_CFLAGS)
# After configure --enable-static, this makes a program that can be copied alone to a machine with a GPU.
tests_bench_bench_LDFLAGS = -static
tests_bench_bench_LDADD = tools/libcommon.la $(HTJ2K_LIBS) $(DL_LIBS)
tests_bench_bench_DEPENDENCIES = tools/libcommon.la $(HTJ2K_LA)

bench_programs += tests/bench/bench-encode
tests_bench_bench_encode_SOURCES = \
	$(bench_shared_sources) \
	tests/bench/encode/files.c tests/bench/encode/files.h \
	tests/bench/encode/main.c \
	tests/bench/encode/ours.c tests/bench/encode/ours.h \
	tests/bench/encode/peer.c tests/bench/encode/peer.h \
	tests/bench/encode/peer_lane.c tests/bench/encode/peer_lane.h \
	tests/bench/encode/table.c tests/bench/encode/table.h \
	tests/bench/encode/task.c tests/bench/encode/task.h
tests_bench_bench_encode_CPPFLAGS = $(tests_bench_bench_CPPFLAGS)
tests_bench_bench_encode_CFLAGS = $(SOURCE_CFLAGS)
tests_bench_bench_encode_LDFLAGS = -static
tests_bench_bench_encode_LDADD = $(tests_bench_bench_LDADD) -lm
tests_bench_bench_encode_DEPENDENCIES = $(tests_bench_bench_DEPENDENCIES)
endif

if BUILD_TOOLS
if BUILD_HTJ2K
# The shared library hides its insides, so this links the library's own objects.
bench_kernels_objects = $(libj2kcuda_htj2k_libj2kcuda_htj2k_la_OBJECTS) tools/libcommon.la
bench_kernels_ldflags = -static -Wl,--wrap=j2kcuda_submission_launch

bench_check_programs += tests/bench/bench-kernels
tests_bench_bench_kernels_SOURCES = \
	tests/bench/kernels/compare.c tests/bench/kernels/compare.h \
	tests/bench/kernels/launches.c tests/bench/kernels/launches.h \
	tests/bench/kernels/main.c \
	tests/bench/kernels/measure.c tests/bench/kernels/measure.h \
	tests/bench/kernels/specimen.c tests/bench/kernels/specimen.h \
	tests/bench/kernels/twins.c tests/bench/kernels/twins.h
tests_bench_bench_kernels_CPPFLAGS = $(libj2kcuda_htj2k_libj2kcuda_htj2k_la_CPPFLAGS) -I$(srcdir)/tools
tests_bench_bench_kernels_CFLAGS = $(SOURCE_CFLAGS) $(SPEED_CFLAGS)
tests_bench_bench_kernels_LDFLAGS = $(bench_kernels_ldflags)
tests_bench_bench_kernels_LDADD = $(bench_kernels_objects) $(RUNTIME_LIBS) $(PTHREAD_LIBS)
tests_bench_bench_kernels_DEPENDENCIES = $(bench_kernels_objects) $(RUNTIME_LA)

TESTS += tests/bench/kernels/test-kernels.sh
check_PROGRAMS += tests/bench/kernels/with-faults
tests_bench_kernels_with_faults_SOURCES = tests/bench/kernels/faults.c
tests_bench_kernels_with_faults_CPPFLAGS = $(TEST_CPPFLAGS)
tests_bench_kernels_with_faults_LDFLAGS = $(bench_kernels_ldflags) $(test_ldflags)
tests_bench_kernels_with_faults_LDADD = \
	$(tests_bench_bench_kernels_OBJECTS) $(test_ldadd) $(tests_bench_bench_kernels_LDADD)
tests_bench_kernels_with_faults_DEPENDENCIES = \
	$(tests_bench_bench_kernels_OBJECTS) $(test_ldadd) $(tests_bench_bench_kernels_DEPENDENCIES)
endif
endif
