# SPDX-License-Identifier: MIT OR Apache-2.0
# `make bench` builds tests/bench/bench, which times j2kcuda and nvJPEG2000 in one run.

if BUILD_TOOLS
EXTRA_PROGRAMS += tests/bench/bench
CLEANFILES += tests/bench/bench$(EXEEXT)
tests_bench_bench_SOURCES = \
	tests/bench/baseline.c tests/bench/baseline.h \
	tests/bench/bench.h \
	tests/bench/main.c \
	tests/bench/measure.c \
	tests/bench/nvjpeg2k.c tests/bench/nvjpeg2k.h \
	tests/bench/peer.c tests/bench/peer.h \
	tests/bench/peer_worker.c tests/bench/peer_worker.h \
	tests/bench/reference.c tests/bench/reference.h \
	tests/bench/table.c
tests_bench_bench_CPPFLAGS = $(HTJ2K_CPPFLAGS) -I$(srcdir)/tools
tests_bench_bench_CFLAGS = $(SOURCE_CFLAGS)
# After configure --enable-static, this makes a program that can be copied alone to a machine with a GPU.
tests_bench_bench_LDFLAGS = -static
tests_bench_bench_LDADD = tools/libcommon.la $(HTJ2K_LIBS) $(DL_LIBS)
tests_bench_bench_DEPENDENCIES = tools/libcommon.la $(HTJ2K_LA)

bench: tests/bench/bench$(EXEEXT)
endif
