dnl SPDX-License-Identifier: MIT OR Apache-2.0
AC_PREREQ([2.69])
AC_INIT([j2kcuda], [0.2.0])
AC_CONFIG_SRCDIR([kernels/device/primitives.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects dist-xz no-dist-gzip tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_PROG_SED
AM_PROG_AR
: "${AR_FLAGS=crD}" "${ARFLAGS=crD}"
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
dnl Only the test that the headers are valid C++ uses it.
AC_ARG_VAR([CXX], [C++ compiler, for a test of the public headers])
AC_CHECK_PROGS([CXX], [c++ g++ clang++])

J2KCUDA_LAYERS
J2KCUDA_SYSTEM_LIBRARIES
J2KCUDA_COMPILER_FLAGS
J2KCUDA_KERNEL_COMPILER
J2KCUDA_DOXYGEN

J2KCUDA_OPTIONAL_LIBRARY([PNG], [libpng], [libpng >= 1.6], [PNG files])
J2KCUDA_OPTIONAL_LIBRARY([TIFF], [libtiff], [libtiff-4 zlib], [TIFF files])
J2KCUDA_OPTIONAL_LIBRARY([LCMS], [lcms2], [lcms2], [colour management])
AC_ARG_WITH([bash-completion-dir],
    [AS_HELP_STRING([--with-bash-completion-dir=DIR],
        [where completions go @<:@DATADIR/bash-completion/completions@:>@])],
    [], [with_bash_completion_dir=yes])
AS_CASE([$with_bash_completion_dir], [yes], [with_bash_completion_dir='${datadir}/bash-completion/completions'])
AC_SUBST([bashcompletiondir], [$with_bash_completion_dir])
AM_CONDITIONAL([INSTALL_COMPLETION], [test "$with_bash_completion_dir" != no])

AC_CONFIG_FILES([
    Makefile
    libj2kcuda-driver/j2kcuda-driver.pc
    libj2kcuda-runtime/j2kcuda-runtime.pc
    libj2kcuda-htj2k/j2kcuda-htj2k.pc
])
AC_OUTPUT

AC_MSG_NOTICE([

  j2kcuda $VERSION, for $prefix

  libj2kcuda-driver    $j2kcuda_driver
  libj2kcuda-runtime   $j2kcuda_runtime
  libj2kcuda-htj2k     $j2kcuda_htj2k
  kernels              $j2kcuda_kernels
  oldest CUDA driver   $j2kcuda_oldest_driver
  j2kcuda command      $j2kcuda_tools (PNG: $with_libpng, TIFF: $with_libtiff, Little CMS: $with_lcms2)
  API man pages        $j2kcuda_man_pages
  libraries            shared: $enable_shared, static: $enable_static
  C compiler           $CC $CFLAGS
  strict warnings      $enable_strict
])
