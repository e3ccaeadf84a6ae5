# SPDX-License-Identifier: MIT OR Apache-2.0

EXTRA_DIST += tools/j2kcuda.bash tools/demo/julia.j2c tools/demo/make-demo.py

if BUILD_TOOLS
# What the command shares with the benchmark in tests/bench.
noinst_LTLIBRARIES += tools/libcommon.la
tools_libcommon_la_SOURCES = \
	tools/escape.c tools/escape.h \
	tools/input.c tools/input.h \
	tools/names.c tools/names.h \
	tools/parse.c tools/parse.h \
	tools/report.c tools/report.h \
	tools/room.h \
	tools/signature.c tools/signature.h \
	tools/trial.c tools/trial.h \
	tools/workload.c tools/workload.h
tools_libcommon_la_CPPFLAGS = $(HTJ2K_CPPFLAGS)
tools_libcommon_la_CFLAGS = $(SOURCE_CFLAGS)

# All of the command but main(), for its tests and its fuzzer to link too.
noinst_LIBRARIES = tools/libcommand.a
tools_libcommand_a_SOURCES = \
	tools/bench.c \
	tools/big_endian.h \
	tools/boxes.c tools/boxes.h \
	tools/canvas.c tools/canvas.h \
	tools/cinema.h \
	tools/cms.h \
	tools/coded.c tools/coded.h \
	tools/commands.h \
	tools/conversion.c tools/conversion.h \
	tools/cursor.c tools/cursor.h \
	tools/decode.c \
	tools/decode_usage.c tools/decode_usage.h \
	tools/device.c tools/device.h \
	tools/encode.c \
	tools/encode_options.c tools/encode_options.h \
	tools/file_set.c tools/file_set.h \
	tools/format.c tools/format.h \
	tools/format_plain.c \
	tools/georeferencing.c tools/georeferencing.h \
	tools/help.c tools/help.h \
	tools/icc.c tools/icc.h \
	tools/info.c \
	tools/lab.c tools/lab.h \
	tools/levels.c tools/levels.h \
	tools/links.c tools/links.h \
	tools/losses.c tools/losses.h \
	tools/option_codes.h \
	tools/options.c tools/options.h \
	tools/output.c tools/output.h \
	tools/picture.c tools/picture.h \
	tools/plan.c tools/plan.h \
	tools/profile.c tools/profile.h \
	tools/raster.c tools/raster.h \
	tools/read_jpeg_2000.c \
	tools/read_pgx.c \
	tools/read_pnm.c \
	tools/read_raw.c \
	tools/readers.c tools/readers.h \
	tools/rows.c tools/rows.h \
	tools/save.c tools/save.h \
	tools/sequel.c tools/sequel.h \
	tools/sources.c tools/sources.h \
	tools/srgb.c tools/srgb.h \
	tools/stretch.c tools/stretch.h \
	tools/temporary.c tools/temporary.h \
	tools/transcode.c \
	tools/tree.c tools/tree.h \
	tools/verify.c tools/verify.h
if HAVE_LCMS
tools_libcommand_a_SOURCES += tools/cms.c
endif
if HAVE_PNG
tools_libcommand_a_SOURCES += tools/format_png.c tools/read_png.c
endif
if HAVE_TIFF
tools_libcommand_a_SOURCES += \
	tools/format_tiff.c \
	tools/read_tiff.c \
	tools/tiff_colour.c tools/tiff_colour.h \
	tools/tiff_deflate.c tools/tiff_deflate.h \
	tools/tiff_input.c tools/tiff_input.h \
	tools/tiff_losses.c tools/tiff_losses.h \
	tools/tiff_pixels.c tools/tiff_pixels.h
endif
tools_libcommand_a_AR = $(AR) cr
tools_libcommand_a_CPPFLAGS = $(HTJ2K_CPPFLAGS) $(LCMS_CFLAGS) $(PNG_CFLAGS) $(TIFF_CFLAGS)
tools_libcommand_a_CFLAGS = $(SOURCE_CFLAGS) $(SPEED_CFLAGS)
command_ldadd = tools/libcommand.a tools/libcommon.la $(HTJ2K_LIBS) $(LCMS_LIBS) $(PNG_LIBS) $(TIFF_LIBS) $(MATH_LIBS)
command_prerequisites = tools/libcommand.a tools/libcommon.la $(HTJ2K_LA)

bin_PROGRAMS += tools/j2kcuda
tools_j2kcuda_SOURCES = tools/main.c
tools_j2kcuda_CPPFLAGS = $(HTJ2K_CPPFLAGS)
tools_j2kcuda_CFLAGS = $(SOURCE_CFLAGS)
tools_j2kcuda_LDADD = $(command_ldadd)
tools_j2kcuda_DEPENDENCIES = $(command_prerequisites)

dist_man_MANS = tools/j2kcuda.1

if INSTALL_COMPLETION
# bash looks a completion up by the command's exact name.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(bashcompletiondir)'
	$(INSTALL_DATA) $(srcdir)/tools/j2kcuda.bash '$(DESTDIR)$(bashcompletiondir)/j2kcuda'

uninstall-local:
	rm -f '$(DESTDIR)$(bashcompletiondir)/j2kcuda'
endif
endif
