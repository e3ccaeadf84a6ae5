dnl SPDX-License-Identifier: MIT OR Apache-2.0

dnl Whether the libraries' man pages are made. It follows J2KCUDA_LAYERS.
AC_DEFUN([J2KCUDA_DOXYGEN], [
AC_ARG_WITH([doxygen], [AS_HELP_STRING([--without-doxygen], [do not make the man pages of the libraries])],
    [], [with_doxygen=auto])
AC_ARG_VAR([DOXYGEN], [Doxygen, for the man pages of the libraries])
AC_CHECK_PROGS([DOXYGEN], [doxygen])
AS_CASE([$with_doxygen:$enable_driver$enable_runtime$enable_htj2k:$DOXYGEN],
    [no:* | *:nonono:*], [j2kcuda_man_pages=off],
    [yes:*:], [AC_MSG_ERROR([--with-doxygen was given, but there is no doxygen])],
    [*:], [j2kcuda_man_pages="off (no doxygen)"],
    [j2kcuda_man_pages=built])
AM_CONDITIONAL([BUILD_MAN_PAGES], [test "$j2kcuda_man_pages" = built])
])
