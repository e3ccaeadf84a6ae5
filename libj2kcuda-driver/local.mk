# SPDX-License-Identifier: MIT OR Apache-2.0

EXTRA_DIST += libj2kcuda-driver/libj2kcuda-driver.map

if BUILD_DRIVER
lib_LTLIBRARIES += libj2kcuda-driver/libj2kcuda-driver.la
pkgconfig_DATA += libj2kcuda-driver/j2kcuda-driver.pc
pkginclude_HEADERS += \
	libj2kcuda-driver/include/j2kcuda/driver.h \
	libj2kcuda-driver/include/j2kcuda/error.h \
	libj2kcuda-driver/include/j2kcuda/sized.h

libj2kcuda_driver_libj2kcuda_driver_la_SOURCES = \
	libj2kcuda-driver/src/error.c \
	libj2kcuda-driver/src/load.c \
	libj2kcuda-driver/src/result.c \
	libj2kcuda-driver/src/start.c \
	libj2kcuda-driver/src/table.h \
	libj2kcuda-driver/src/version.c
libj2kcuda_driver_libj2kcuda_driver_la_CPPFLAGS = $(DRIVER_CPPFLAGS)
libj2kcuda_driver_libj2kcuda_driver_la_CFLAGS = $(LIBRARY_CFLAGS)
libj2kcuda_driver_libj2kcuda_driver_la_LIBADD = $(DL_LIBS) $(PTHREAD_LIBS)
libj2kcuda_driver_libj2kcuda_driver_la_LDFLAGS = $(LIBRARY_LINK_FLAGS) -version-info 1:0:1 \
	-Wl,--version-script=$(srcdir)/libj2kcuda-driver/libj2kcuda-driver.map
EXTRA_libj2kcuda_driver_libj2kcuda_driver_la_DEPENDENCIES = libj2kcuda-driver/libj2kcuda-driver.map
endif
