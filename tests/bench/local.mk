# SPDX-License-Identifier: MIT OR Apache-2.0
# `make bench` builds two programs. bench times the decoder beside nvJPEG2000, and bench-runtime the runtime beside the
# bare driver.

EXTRA_DIST += tests/bench/make-inputs.sh

bench_programs =
EXTRA_PROGRAMS += $(bench_programs)
CLEANFILES += $(bench_programs)
bench: $(bench_programs)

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
bench_programs += tests/bench/bench
tests_bench_bench_SOURCES = \
	tests/bench/baseline.c tests/bench/baseline.h \
	tests/bench/bench.h \
	tests/bench/link.c \
	tests/bench/main.c \
	tests/bench/measure.c \
	tests/bench/nvjpeg2k.c tests/bench/nvjpeg2k.h \
	tests/bench/pair.c tests/bench/pair.h \
	tests/bench/peer.c tests/bench/peer.h \
	tests/bench/peer_worker.c tests/bench/peer_worker.h \
	tests/bench/reference.c tests/bench/reference.h \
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
endif
