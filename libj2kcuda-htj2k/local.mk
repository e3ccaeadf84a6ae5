# SPDX-License-Identifier: MIT OR Apache-2.0

htj2k_sources = \
	libj2kcuda-htj2k/src/api/batch.c \
	libj2kcuda-htj2k/src/api/batch.h \
	libj2kcuda-htj2k/src/api/cleanup.c \
	libj2kcuda-htj2k/src/api/create.c \
	libj2kcuda-htj2k/src/api/decode.c \
	libj2kcuda-htj2k/src/api/decoder.c \
	libj2kcuda-htj2k/src/api/decoder.h \
	libj2kcuda-htj2k/src/api/encode.c \
	libj2kcuda-htj2k/src/api/image.c \
	libj2kcuda-htj2k/src/api/probe.c \
	libj2kcuda-htj2k/src/api/resident.c \
	libj2kcuda-htj2k/src/api/self_check.c \
	libj2kcuda-htj2k/src/api/self_check.h \
	libj2kcuda-htj2k/src/api/sizes.h \
	libj2kcuda-htj2k/src/api/version.c \
	libj2kcuda-htj2k/src/backend/backend.h \
	libj2kcuda-htj2k/src/backend/cpu/analysis.c \
	libj2kcuda-htj2k/src/backend/cpu/backend.c \
	libj2kcuda-htj2k/src/backend/cpu/backend.h \
	libj2kcuda-htj2k/src/backend/cpu/blocks.c \
	libj2kcuda-htj2k/src/backend/cpu/classic_block.c \
	libj2kcuda-htj2k/src/backend/cpu/encode_block.c \
	libj2kcuda-htj2k/src/backend/cpu/general.c \
	libj2kcuda-htj2k/src/backend/cpu/ht_block.c \
	libj2kcuda-htj2k/src/backend/cpu/mq.h \
	libj2kcuda-htj2k/src/backend/cpu/pixels.c \
	libj2kcuda-htj2k/src/backend/cpu/stages.h \
	libj2kcuda-htj2k/src/backend/cpu/wavelet.c \
	libj2kcuda-htj2k/src/backend/gpu/backend.c \
	libj2kcuda-htj2k/src/backend/gpu/backend.h \
	libj2kcuda-htj2k/src/backend/gpu/encoding.c \
	libj2kcuda-htj2k/src/backend/gpu/encoding.h \
	libj2kcuda-htj2k/src/backend/gpu/launch.c \
	libj2kcuda-htj2k/src/backend/gpu/launch.h \
	libj2kcuda-htj2k/src/backend/gpu/transfers.c \
	libj2kcuda-htj2k/src/backend/gpu/transfers.h \
	libj2kcuda-htj2k/src/codeblocks/finish.c \
	libj2kcuda-htj2k/src/codeblocks/finish.h \
	libj2kcuda-htj2k/src/codeblocks/group.c \
	libj2kcuda-htj2k/src/codeblocks/group.h \
	libj2kcuda-htj2k/src/codeblocks/handles.h \
	libj2kcuda-htj2k/src/codeblocks/job.h \
	libj2kcuda-htj2k/src/codeblocks/members.c \
	libj2kcuda-htj2k/src/codeblocks/members.h \
	libj2kcuda-htj2k/src/codeblocks/overlap.c \
	libj2kcuda-htj2k/src/codeblocks/overlap.h \
	libj2kcuda-htj2k/src/codeblocks/report.c \
	libj2kcuda-htj2k/src/codeblocks/report.h \
	libj2kcuda-htj2k/src/codeblocks/submit.c \
	libj2kcuda-htj2k/src/codeblocks/submit.h \
	libj2kcuda-htj2k/src/codeblocks/tables.c \
	libj2kcuda-htj2k/src/codeblocks/tables.h \
	libj2kcuda-htj2k/src/codeblocks/validate.c \
	libj2kcuda-htj2k/src/codeblocks/validate.h \
	libj2kcuda-htj2k/src/codestream/block_header.h \
	libj2kcuda-htj2k/src/codestream/box_writer.c \
	libj2kcuda-htj2k/src/codestream/box_writer.h \
	libj2kcuda-htj2k/src/codestream/boxes.c \
	libj2kcuda-htj2k/src/codestream/boxes.h \
	libj2kcuda-htj2k/src/codestream/coding_segments.c \
	libj2kcuda-htj2k/src/codestream/coding_segments.h \
	libj2kcuda-htj2k/src/codestream/colour_boxes.c \
	libj2kcuda-htj2k/src/codestream/colour_boxes.h \
	libj2kcuda-htj2k/src/codestream/geometry.c \
	libj2kcuda-htj2k/src/codestream/geometry.h \
	libj2kcuda-htj2k/src/codestream/header_bits.c \
	libj2kcuda-htj2k/src/codestream/header_bits.h \
	libj2kcuda-htj2k/src/codestream/limits.c \
	libj2kcuda-htj2k/src/codestream/limits.h \
	libj2kcuda-htj2k/src/codestream/main_header.c \
	libj2kcuda-htj2k/src/codestream/main_header.h \
	libj2kcuda-htj2k/src/codestream/markers.c \
	libj2kcuda-htj2k/src/codestream/markers.h \
	libj2kcuda-htj2k/src/codestream/packet.c \
	libj2kcuda-htj2k/src/codestream/packet.h \
	libj2kcuda-htj2k/src/codestream/packet_header.c \
	libj2kcuda-htj2k/src/codestream/packet_header.h \
	libj2kcuda-htj2k/src/codestream/packet_lengths.c \
	libj2kcuda-htj2k/src/codestream/packet_lengths.h \
	libj2kcuda-htj2k/src/codestream/parameters.c \
	libj2kcuda-htj2k/src/codestream/parameters.h \
	libj2kcuda-htj2k/src/codestream/part_lengths.c \
	libj2kcuda-htj2k/src/codestream/part_lengths.h \
	libj2kcuda-htj2k/src/codestream/part_search.c \
	libj2kcuda-htj2k/src/codestream/part_search.h \
	libj2kcuda-htj2k/src/codestream/part_table.c \
	libj2kcuda-htj2k/src/codestream/part_table.h \
	libj2kcuda-htj2k/src/codestream/precinct.h \
	libj2kcuda-htj2k/src/codestream/progression.c \
	libj2kcuda-htj2k/src/codestream/progression.h \
	libj2kcuda-htj2k/src/codestream/segment_writer.h \
	libj2kcuda-htj2k/src/codestream/sole_layer.c \
	libj2kcuda-htj2k/src/codestream/sole_layer.h \
	libj2kcuda-htj2k/src/codestream/sot.h \
	libj2kcuda-htj2k/src/codestream/tile.h \
	libj2kcuda-htj2k/src/codestream/tile_header.c \
	libj2kcuda-htj2k/src/codestream/tile_header.h \
	libj2kcuda-htj2k/src/codestream/tile_parts.c \
	libj2kcuda-htj2k/src/codestream/tile_parts.h \
	libj2kcuda-htj2k/src/codestream/wavelet_segments.c \
	libj2kcuda-htj2k/src/codestream/wavelet_segments.h \
	libj2kcuda-htj2k/src/decode/aim.c \
	libj2kcuda-htj2k/src/decode/aim.h \
	libj2kcuda-htj2k/src/decode/block_list.c \
	libj2kcuda-htj2k/src/decode/block_list.h \
	libj2kcuda-htj2k/src/decode/block_plan.c \
	libj2kcuda-htj2k/src/decode/block_plan.h \
	libj2kcuda-htj2k/src/decode/caller_memory.c \
	libj2kcuda-htj2k/src/decode/caller_memory.h \
	libj2kcuda-htj2k/src/decode/channel.h \
	libj2kcuda-htj2k/src/decode/channels.c \
	libj2kcuda-htj2k/src/decode/channels.h \
	libj2kcuda-htj2k/src/decode/colour_model.c \
	libj2kcuda-htj2k/src/decode/colour_model.h \
	libj2kcuda-htj2k/src/decode/compose_plan.c \
	libj2kcuda-htj2k/src/decode/compose_plan.h \
	libj2kcuda-htj2k/src/decode/decoding.c \
	libj2kcuda-htj2k/src/decode/decoding.h \
	libj2kcuda-htj2k/src/decode/gather.c \
	libj2kcuda-htj2k/src/decode/gather.h \
	libj2kcuda-htj2k/src/decode/general_plan.c \
	libj2kcuda-htj2k/src/decode/general_plan.h \
	libj2kcuda-htj2k/src/decode/group.c \
	libj2kcuda-htj2k/src/decode/group.h \
	libj2kcuda-htj2k/src/decode/image_load.c \
	libj2kcuda-htj2k/src/decode/image_load.h \
	libj2kcuda-htj2k/src/decode/outcomes.c \
	libj2kcuda-htj2k/src/decode/outcomes.h \
	libj2kcuda-htj2k/src/decode/output.c \
	libj2kcuda-htj2k/src/decode/output.h \
	libj2kcuda-htj2k/src/decode/pattern.c \
	libj2kcuda-htj2k/src/decode/pattern.h \
	libj2kcuda-htj2k/src/decode/planner.h \
	libj2kcuda-htj2k/src/decode/residence.c \
	libj2kcuda-htj2k/src/decode/residence.h \
	libj2kcuda-htj2k/src/decode/schedule.c \
	libj2kcuda-htj2k/src/decode/schedule.h \
	libj2kcuda-htj2k/src/decode/slice.c \
	libj2kcuda-htj2k/src/decode/slice.h \
	libj2kcuda-htj2k/src/decode/slice_plan.c \
	libj2kcuda-htj2k/src/decode/slice_plan.h \
	libj2kcuda-htj2k/src/decode/tile_load.c \
	libj2kcuda-htj2k/src/decode/tile_load.h \
	libj2kcuda-htj2k/src/decode/wavelet_plan.c \
	libj2kcuda-htj2k/src/decode/wavelet_plan.h \
	libj2kcuda-htj2k/src/decode/workspace.c \
	libj2kcuda-htj2k/src/decode/workspace.h \
	libj2kcuda-htj2k/src/encode/analysis_plan.c \
	libj2kcuda-htj2k/src/encode/analysis_plan.h \
	libj2kcuda-htj2k/src/encode/assembly.c \
	libj2kcuda-htj2k/src/encode/assembly.h \
	libj2kcuda-htj2k/src/encode/draft.c \
	libj2kcuda-htj2k/src/encode/draft.h \
	libj2kcuda-htj2k/src/encode/drafting.h \
	libj2kcuda-htj2k/src/encode/frame.c \
	libj2kcuda-htj2k/src/encode/frame.h \
	libj2kcuda-htj2k/src/encode/from_file.c \
	libj2kcuda-htj2k/src/encode/from_file.h \
	libj2kcuda-htj2k/src/encode/from_pixels.c \
	libj2kcuda-htj2k/src/encode/from_pixels.h \
	libj2kcuda-htj2k/src/encode/intake.c \
	libj2kcuda-htj2k/src/encode/intake.h \
	libj2kcuda-htj2k/src/encode/kept_boxes.c \
	libj2kcuda-htj2k/src/encode/kept_boxes.h \
	libj2kcuda-htj2k/src/encode/opening.c \
	libj2kcuda-htj2k/src/encode/opening.h \
	libj2kcuda-htj2k/src/encode/packet_header.c \
	libj2kcuda-htj2k/src/encode/packet_header.h \
	libj2kcuda-htj2k/src/encode/picture.c \
	libj2kcuda-htj2k/src/encode/picture.h \
	libj2kcuda-htj2k/src/encode/recoding_plan.c \
	libj2kcuda-htj2k/src/encode/recoding_plan.h \
	libj2kcuda-htj2k/src/encode/schedule.c \
	libj2kcuda-htj2k/src/encode/schedule.h \
	libj2kcuda-htj2k/src/encode/segments.c \
	libj2kcuda-htj2k/src/encode/segments.h \
	libj2kcuda-htj2k/src/encode/size_search.c \
	libj2kcuda-htj2k/src/encode/size_search.h \
	libj2kcuda-htj2k/src/encode/slice_planner.h \
	libj2kcuda-htj2k/src/encode/slices.c \
	libj2kcuda-htj2k/src/encode/slices.h \
	libj2kcuda-htj2k/src/encode/steps.c \
	libj2kcuda-htj2k/src/encode/steps.h \
	libj2kcuda-htj2k/src/image/image.c \
	libj2kcuda-htj2k/src/image/image.h \
	libj2kcuda-htj2k/src/image/index.c \
	libj2kcuda-htj2k/src/image/index.h \
	libj2kcuda-htj2k/src/image/need.c \
	libj2kcuda-htj2k/src/image/need.h \
	libj2kcuda-htj2k/src/image/opened.c \
	libj2kcuda-htj2k/src/image/opened.h \
	libj2kcuda-htj2k/src/image/places.c \
	libj2kcuda-htj2k/src/image/places.h \
	libj2kcuda-htj2k/src/image/visit.c \
	libj2kcuda-htj2k/src/image/visit.h \
	libj2kcuda-htj2k/src/pipeline/completion.c \
	libj2kcuda-htj2k/src/pipeline/completion.h \
	libj2kcuda-htj2k/src/pipeline/feed.c \
	libj2kcuda-htj2k/src/pipeline/feed.h \
	libj2kcuda-htj2k/src/pipeline/pipeline.c \
	libj2kcuda-htj2k/src/pipeline/pipeline.h \
	libj2kcuda-htj2k/src/pipeline/shelf.c \
	libj2kcuda-htj2k/src/pipeline/shelf.h \
	libj2kcuda-htj2k/src/pipeline/upload.c \
	libj2kcuda-htj2k/src/pipeline/upload.h \
	libj2kcuda-htj2k/src/support/arena.c \
	libj2kcuda-htj2k/src/support/arena.h \
	libj2kcuda-htj2k/src/support/basics.h \
	libj2kcuda-htj2k/src/support/cores.c \
	libj2kcuda-htj2k/src/support/cores.h \
	libj2kcuda-htj2k/src/support/heap.c \
	libj2kcuda-htj2k/src/support/heap.h \
	libj2kcuda-htj2k/src/support/powers.h \
	libj2kcuda-htj2k/src/support/rect.h \
	libj2kcuda-htj2k/src/support/sort.c \
	libj2kcuda-htj2k/src/support/sort.h \
	libj2kcuda-htj2k/src/support/source.c \
	libj2kcuda-htj2k/src/support/source.h \
	libj2kcuda-htj2k/src/support/span.h \
	libj2kcuda-htj2k/src/support/workers.c \
	libj2kcuda-htj2k/src/support/workers.h \
	libj2kcuda-htj2k/src/support/writer.h \
	libj2kcuda-htj2k/src/work/block_jobs.h \
	libj2kcuda-htj2k/src/work/block_table.h \
	libj2kcuda-htj2k/src/work/lookup.c \
	libj2kcuda-htj2k/src/work/lookup.h \
	libj2kcuda-htj2k/src/work/piece.c \
	libj2kcuda-htj2k/src/work/piece.h \
	libj2kcuda-htj2k/src/work/plan.c \
	libj2kcuda-htj2k/src/work/plan.h \
	libj2kcuda-htj2k/src/work/staging.c \
	libj2kcuda-htj2k/src/work/staging.h \
	libj2kcuda-htj2k/src/work/standard_codes.c \
	libj2kcuda-htj2k/src/work/standard_codes.h \
	libj2kcuda-htj2k/src/work/statuses.c \
	libj2kcuda-htj2k/src/work/statuses.h

self_check_streams = \
	libj2kcuda-htj2k/self-check/classic_420.j2c \
	libj2kcuda-htj2k/self-check/classic_colour.j2c \
	libj2kcuda-htj2k/self-check/classic_tall.j2c \
	libj2kcuda-htj2k/self-check/ht_colour.j2c \
	libj2kcuda-htj2k/self-check/ht_grey.j2c \
	libj2kcuda-htj2k/self-check/ht_refined.j2c \
	libj2kcuda-htj2k/self-check/ht_wide.j2c

libj2kcuda-htj2k/self_check_streams.c: $(self_check_streams) kernels/embed.sh
	$(AM_V_GEN)for file in $(self_check_streams); do \
		$(SHELL) $(srcdir)/kernels/embed.sh $(srcdir)/$$file j2kcuda_check_$$(basename $$file .j2c) || exit; \
	done >$@.tmp && mv $@.tmp $@
CLEANFILES += libj2kcuda-htj2k/self_check_streams.c

EXTRA_DIST += \
	$(self_check_streams) \
	libj2kcuda-htj2k/self-check/README.md \
	libj2kcuda-htj2k/examples/read_file.h \
	libj2kcuda-htj2k/libj2kcuda-htj2k.map

if BUILD_HTJ2K
lib_LTLIBRARIES += libj2kcuda-htj2k/libj2kcuda-htj2k.la
pkgconfig_DATA += libj2kcuda-htj2k/j2kcuda-htj2k.pc
pkginclude_HEADERS += \
	libj2kcuda-htj2k/include/j2kcuda/cleanup.h \
	libj2kcuda-htj2k/include/j2kcuda/decoder.h \
	libj2kcuda-htj2k/include/j2kcuda/encoder.h \
	libj2kcuda-htj2k/include/j2kcuda/encoding.h \
	libj2kcuda-htj2k/include/j2kcuda/image.h \
	libj2kcuda-htj2k/include/j2kcuda/probe.h \
	libj2kcuda-htj2k/include/j2kcuda/request.h

libj2kcuda_htj2k_libj2kcuda_htj2k_la_SOURCES = $(htj2k_sources)
nodist_libj2kcuda_htj2k_libj2kcuda_htj2k_la_SOURCES = kernels/image.c libj2kcuda-htj2k/self_check_streams.c
libj2kcuda_htj2k_libj2kcuda_htj2k_la_CPPFLAGS = -I$(srcdir)/libj2kcuda-htj2k/src -I$(srcdir)/kernels $(HTJ2K_CPPFLAGS)
libj2kcuda_htj2k_libj2kcuda_htj2k_la_CFLAGS = $(LIBRARY_CFLAGS) $(SPEED_CFLAGS)
libj2kcuda_htj2k_libj2kcuda_htj2k_la_LIBADD = $(RUNTIME_LIBS) $(PTHREAD_LIBS)
libj2kcuda_htj2k_libj2kcuda_htj2k_la_LDFLAGS = $(LIBRARY_LINK_FLAGS) -version-info 1:0:1 \
	-Wl,--version-script=$(srcdir)/libj2kcuda-htj2k/libj2kcuda-htj2k.map
EXTRA_libj2kcuda_htj2k_libj2kcuda_htj2k_la_DEPENDENCIES = libj2kcuda-htj2k/libj2kcuda-htj2k.map $(RUNTIME_LA)

check_PROGRAMS += libj2kcuda-htj2k/examples/code_blocks
libj2kcuda_htj2k_examples_code_blocks_SOURCES = libj2kcuda-htj2k/examples/code_blocks.c
libj2kcuda_htj2k_examples_code_blocks_CPPFLAGS = $(HTJ2K_CPPFLAGS)
libj2kcuda_htj2k_examples_code_blocks_CFLAGS = $(SOURCE_CFLAGS)
libj2kcuda_htj2k_examples_code_blocks_LDADD = $(HTJ2K_LIBS)
libj2kcuda_htj2k_examples_code_blocks_LDFLAGS = -no-install
EXTRA_libj2kcuda_htj2k_examples_code_blocks_DEPENDENCIES = $(HTJ2K_LA)

check_PROGRAMS += libj2kcuda-htj2k/examples/encode_picture
libj2kcuda_htj2k_examples_encode_picture_SOURCES = libj2kcuda-htj2k/examples/encode_picture.c
libj2kcuda_htj2k_examples_encode_picture_CPPFLAGS = $(HTJ2K_CPPFLAGS)
libj2kcuda_htj2k_examples_encode_picture_CFLAGS = $(SOURCE_CFLAGS)
libj2kcuda_htj2k_examples_encode_picture_LDADD = $(HTJ2K_LIBS)
libj2kcuda_htj2k_examples_encode_picture_LDFLAGS = -no-install
EXTRA_libj2kcuda_htj2k_examples_encode_picture_DEPENDENCIES = $(HTJ2K_LA)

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

check_PROGRAMS += libj2kcuda-htj2k/examples/read_regions
libj2kcuda_htj2k_examples_read_regions_SOURCES = libj2kcuda-htj2k/examples/read_regions.c
libj2kcuda_htj2k_examples_read_regions_CPPFLAGS = $(HTJ2K_CPPFLAGS)
libj2kcuda_htj2k_examples_read_regions_CFLAGS = $(SOURCE_CFLAGS)
libj2kcuda_htj2k_examples_read_regions_LDADD = $(HTJ2K_LIBS)
libj2kcuda_htj2k_examples_read_regions_LDFLAGS = -no-install
EXTRA_libj2kcuda_htj2k_examples_read_regions_DEPENDENCIES = $(HTJ2K_LA)

check_PROGRAMS += libj2kcuda-htj2k/examples/region
libj2kcuda_htj2k_examples_region_SOURCES = libj2kcuda-htj2k/examples/region.c
libj2kcuda_htj2k_examples_region_CPPFLAGS = $(HTJ2K_CPPFLAGS)
libj2kcuda_htj2k_examples_region_CFLAGS = $(SOURCE_CFLAGS)
libj2kcuda_htj2k_examples_region_LDADD = $(HTJ2K_LIBS)
libj2kcuda_htj2k_examples_region_LDFLAGS = -no-install
EXTRA_libj2kcuda_htj2k_examples_region_DEPENDENCIES = $(HTJ2K_LA)

check_PROGRAMS += libj2kcuda-htj2k/examples/transcode_file
libj2kcuda_htj2k_examples_transcode_file_SOURCES = libj2kcuda-htj2k/examples/transcode_file.c
libj2kcuda_htj2k_examples_transcode_file_CPPFLAGS = $(HTJ2K_CPPFLAGS)
libj2kcuda_htj2k_examples_transcode_file_CFLAGS = $(SOURCE_CFLAGS)
libj2kcuda_htj2k_examples_transcode_file_LDADD = $(HTJ2K_LIBS)
libj2kcuda_htj2k_examples_transcode_file_LDFLAGS = -no-install
EXTRA_libj2kcuda_htj2k_examples_transcode_file_DEPENDENCIES = $(HTJ2K_LA)
endif
