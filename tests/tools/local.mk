# SPDX-License-Identifier: MIT OR Apache-2.0

tools_tests = \
	tests/tools/test-colour.sh \
	tests/tools/test-commands.sh \
	tests/tools/test-decode.sh \
	tests/tools/test-encode.sh \
	tests/tools/test-formats.sh \
	tests/tools/test-large-files.sh \
	tests/tools/test-outputs.sh \
	tests/tools/test-readers.sh \
	tests/tools/test-stretch.sh \
	tests/tools/test-transcode.sh \
	tests/tools/test-trees.sh \
	tests/tools/test-wide.sh
EXTRA_DIST += $(tools_tests) tests/tools/common.sh tests/tools/make-pictures.py tests/tools/pictures

if BUILD_TOOLS
TESTS += $(tools_tests)

check_PROGRAMS += tests/tools/j2kcuda-misled
tests_tools_j2kcuda_misled_SOURCES = tests/tools/misled.c tests/fixtures/bytes.c tools/main.c
tests_tools_j2kcuda_misled_CPPFLAGS = $(HTJ2K_CPPFLAGS) -I$(srcdir)/tests
tests_tools_j2kcuda_misled_LDADD = $(test_ldadd) $(command_ldadd)
tests_tools_j2kcuda_misled_LDFLAGS = $(test_ldflags) -Wl,--wrap=j2kcuda_encoder_submit_transcodings
tests_tools_j2kcuda_misled_DEPENDENCIES = $(test_ldadd) $(command_prerequisites)

if BUILD_RUNTIME
TESTS += tests/tools/test-canvas
check_PROGRAMS += tests/tools/test-canvas
tests_tools_test_canvas_SOURCES = tests/tools/test-canvas.c tools/canvas.c
tests_tools_test_canvas_CPPFLAGS = $(runtime_test_cppflags) -I$(srcdir)
tests_tools_test_canvas_LDADD = $(runtime_test_ldadd)
tests_tools_test_canvas_LDFLAGS = $(test_ldflags)
EXTRA_tests_tools_test_canvas_DEPENDENCIES = $(runtime_test_prerequisites)
endif

if HAVE_PNG
check_PROGRAMS += tests/tools/print-png
tests_tools_print_png_SOURCES = tests/tools/print-png.c
tests_tools_print_png_CPPFLAGS = $(TEST_CPPFLAGS) $(PNG_CFLAGS)
tests_tools_print_png_LDADD = $(PNG_LIBS)
endif

if HAVE_TIFF
check_PROGRAMS += tests/tools/print-tiff
tests_tools_print_tiff_SOURCES = tests/tools/print-tiff.c
tests_tools_print_tiff_CPPFLAGS = $(TEST_CPPFLAGS) $(TIFF_CFLAGS)
tests_tools_print_tiff_LDADD = $(TIFF_LIBS)
endif
endif
