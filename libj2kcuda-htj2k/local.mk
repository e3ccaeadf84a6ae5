# SPDX-License-Identifier: MIT OR Apache-2.0

htj2k_sources = \
	libj2kcuda-htj2k/src/batch.c \
	libj2kcuda-htj2k/src/blocks/block_class.h \
	libj2kcuda-htj2k/src/blocks/lookup.c \
	libj2kcuda-htj2k/src/blocks/lookup.h \
	libj2kcuda-htj2k/src/blocks/standard_codes.c \
	libj2kcuda-htj2k/src/blocks/standard_codes.h \
	libj2kcuda-htj2k/src/blocks/statuses.c \
	libj2kcuda-htj2k/src/blocks/statuses.h \
	libj2kcuda-htj2k/src/cleanup/finish.c \
	libj2kcuda-htj2k/src/cleanup/group.c \
	libj2kcuda-htj2k/src/cleanup/handles.h \
	libj2kcuda-htj2k/src/cleanup/overlap.c \
	libj2kcuda-htj2k/src/cleanup/submit.c \
	libj2kcuda-htj2k/src/cleanup/tables.c \
	libj2kcuda-htj2k/src/cleanup/validate.c \
	libj2kcuda-htj2k/src/cleanup/validate.h \
	libj2kcuda-htj2k/src/codestream/boxes.c \
	libj2kcuda-htj2k/src/codestream/boxes.h \
	libj2kcuda-htj2k/src/codestream/codestream.h \
	libj2kcuda-htj2k/src/codestream/geometry.c \
	libj2kcuda-htj2k/src/codestream/header_bits.h \
	libj2kcuda-htj2k/src/codestream/main_header.c \
	libj2kcuda-htj2k/src/codestream/markers.c \
	libj2kcuda-htj2k/src/codestream/markers.h \
	libj2kcuda-htj2k/src/codestream/packet.c \
	libj2kcuda-htj2k/src/codestream/packet.h \
	libj2kcuda-htj2k/src/codestream/packet_header.c \
	libj2kcuda-htj2k/src/codestream/parameters.c \
	libj2kcuda-htj2k/src/codestream/parameters.h \
	libj2kcuda-htj2k/src/codestream/progression.c \
	libj2kcuda-htj2k/src/codestream/rect.h \
	libj2kcuda-htj2k/src/codestream/span.h \
	libj2kcuda-htj2k/src/codestream/tile.c \
	libj2kcuda-htj2k/src/codestream/tile.h \
	libj2kcuda-htj2k/src/codestream/tile_parts.c \
	libj2kcuda-htj2k/src/cpu/blocks.c \
	libj2kcuda-htj2k/src/cpu/engine.c \
	libj2kcuda-htj2k/src/cpu/ht_block.c \
	libj2kcuda-htj2k/src/cpu/pixels.c \
	libj2kcuda-htj2k/src/cpu/stages.h \
	libj2kcuda-htj2k/src/cpu/wavelet.c \
	libj2kcuda-htj2k/src/decoder.c \
	libj2kcuda-htj2k/src/decoder_state.h \
	libj2kcuda-htj2k/src/engine.h \
	libj2kcuda-htj2k/src/gpu/engine.c \
	libj2kcuda-htj2k/src/gpu/launch.c \
	libj2kcuda-htj2k/src/gpu/launch.h \
	libj2kcuda-htj2k/src/gpu/ring.c \
	libj2kcuda-htj2k/src/gpu/ring.h \
	libj2kcuda-htj2k/src/lanes.c \
	libj2kcuda-htj2k/src/parsing.c \
	libj2kcuda-htj2k/src/pieces.c \
	libj2kcuda-htj2k/src/plan/block_plan.c \
	libj2kcuda-htj2k/src/plan/channels.c \
	libj2kcuda-htj2k/src/plan/channels.h \
	libj2kcuda-htj2k/src/plan/compose_plan.c \
	libj2kcuda-htj2k/src/plan/image.c \
	libj2kcuda-htj2k/src/plan/image.h \
	libj2kcuda-htj2k/src/plan/output.c \
	libj2kcuda-htj2k/src/plan/output.h \
	libj2kcuda-htj2k/src/plan/piece.c \
	libj2kcuda-htj2k/src/plan/piece.h \
	libj2kcuda-htj2k/src/plan/plan.h \
	libj2kcuda-htj2k/src/plan/slice.c \
	libj2kcuda-htj2k/src/plan/staging.c \
	libj2kcuda-htj2k/src/plan/wavelet_plan.c \
	libj2kcuda-htj2k/src/probe.c \
	libj2kcuda-htj2k/src/rounds.c \
	libj2kcuda-htj2k/src/support/arena.c \
	libj2kcuda-htj2k/src/support/arena.h \
	libj2kcuda-htj2k/src/support/basics.h \
	libj2kcuda-htj2k/src/support/processor.c \
	libj2kcuda-htj2k/src/support/processor.h \
	libj2kcuda-htj2k/src/support/stream_copy.c \
	libj2kcuda-htj2k/src/support/stream_copy.h \
	libj2kcuda-htj2k/src/support/workers.c \
	libj2kcuda-htj2k/src/support/workers.h \
	libj2kcuda-htj2k/src/window.c \
	libj2kcuda-htj2k/src/window.h

EXTRA_DIST += \
	libj2kcuda-htj2k/examples/read_file.h \
	libj2kcuda-htj2k/examples/torch_batch.py \
	libj2kcuda-htj2k/libj2kcuda-htj2k.map

if BUILD_HTJ2K
lib_LTLIBRARIES += libj2kcuda-htj2k/libj2kcuda-htj2k.la
pkgconfig_DATA += libj2kcuda-htj2k/j2kcuda-htj2k.pc
pkginclude_HEADERS += \
	libj2kcuda-htj2k/include/j2kcuda/cleanup.h \
	libj2kcuda-htj2k/include/j2kcuda/decoder.h \
	libj2kcuda-htj2k/include/j2kcuda/probe.h \
	libj2kcuda-htj2k/include/j2kcuda/request.h

libj2kcuda_htj2k_libj2kcuda_htj2k_la_SOURCES = $(htj2k_sources)
nodist_libj2kcuda_htj2k_libj2kcuda_htj2k_la_SOURCES = kernels/image.c
libj2kcuda_htj2k_libj2kcuda_htj2k_la_CPPFLAGS = -I$(srcdir)/libj2kcuda-htj2k/src -I$(srcdir)/kernels $(HTJ2K_CPPFLAGS)
libj2kcuda_htj2k_libj2kcuda_htj2k_la_CFLAGS = $(LIBRARY_CFLAGS) $(VECTOR_CFLAGS)
libj2kcuda_htj2k_libj2kcuda_htj2k_la_LIBADD = $(RUNTIME_LIBS) $(PTHREAD_LIBS)
libj2kcuda_htj2k_libj2kcuda_htj2k_la_LDFLAGS = $(LIBRARY_LINK_FLAGS) -version-info 0:0:0 \
	-Wl,--version-script=$(srcdir)/libj2kcuda-htj2k/libj2kcuda-htj2k.map
EXTRA_libj2kcuda_htj2k_libj2kcuda_htj2k_la_DEPENDENCIES = libj2kcuda-htj2k/libj2kcuda-htj2k.map $(RUNTIME_LA)

check_PROGRAMS += libj2kcuda-htj2k/examples/code_blocks
libj2kcuda_htj2k_examples_code_blocks_SOURCES = libj2kcuda-htj2k/examples/code_blocks.c
libj2kcuda_htj2k_examples_code_blocks_CPPFLAGS = $(HTJ2K_CPPFLAGS)
libj2kcuda_htj2k_examples_code_blocks_CFLAGS = $(SOURCE_CFLAGS)
libj2kcuda_htj2k_examples_code_blocks_LDADD = $(HTJ2K_LIBS)
libj2kcuda_htj2k_examples_code_blocks_LDFLAGS = -no-install
EXTRA_libj2kcuda_htj2k_examples_code_blocks_DEPENDENCIES = $(HTJ2K_LA)

check_PROGRAMS += libj2kcuda-htj2k/examples/one_image
libj2kcuda_htj2k_examples_one_image_SOURCES = libj2kcuda-htj2k/examples/one_image.c
libj2kcuda_htj2k_examples_one_image_CPPFLAGS = $(HTJ2K_CPPFLAGS)
libj2kcuda_htj2k_examples_one_image_CFLAGS = $(SOURCE_CFLAGS)
libj2kcuda_htj2k_examples_one_image_LDADD = $(HTJ2K_LIBS)
libj2kcuda_htj2k_examples_one_image_LDFLAGS = -no-install
EXTRA_libj2kcuda_htj2k_examples_one_image_DEPENDENCIES = $(HTJ2K_LA)

check_PROGRAMS += libj2kcuda-htj2k/examples/pipeline
libj2kcuda_htj2k_examples_pipeline_SOURCES = libj2kcuda-htj2k/examples/pipeline.c
libj2kcuda_htj2k_examples_pipeline_CPPFLAGS = $(HTJ2K_CPPFLAGS)
libj2kcuda_htj2k_examples_pipeline_CFLAGS = $(SOURCE_CFLAGS)
libj2kcuda_htj2k_examples_pipeline_LDADD = $(HTJ2K_LIBS)
libj2kcuda_htj2k_examples_pipeline_LDFLAGS = -no-install
EXTRA_libj2kcuda_htj2k_examples_pipeline_DEPENDENCIES = $(HTJ2K_LA)

check_PROGRAMS += libj2kcuda-htj2k/examples/region
libj2kcuda_htj2k_examples_region_SOURCES = libj2kcuda-htj2k/examples/region.c
libj2kcuda_htj2k_examples_region_CPPFLAGS = $(HTJ2K_CPPFLAGS)
libj2kcuda_htj2k_examples_region_CFLAGS = $(SOURCE_CFLAGS)
libj2kcuda_htj2k_examples_region_LDADD = $(HTJ2K_LIBS)
libj2kcuda_htj2k_examples_region_LDFLAGS = -no-install
EXTRA_libj2kcuda_htj2k_examples_region_DEPENDENCIES = $(HTJ2K_LA)
endif
