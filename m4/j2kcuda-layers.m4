dnl SPDX-License-Identifier: MIT OR Apache-2.0
dnl What gets built, and the libraries that it needs.

dnl _J2KCUDA_SWITCH(name, NAME, what, default)
AC_DEFUN([_J2KCUDA_SWITCH], [
AC_ARG_ENABLE([$1], [AS_HELP_STRING([--disable-$1], [do not build $3])], [], [enable_$1=$4])
AS_CASE([$enable_$1], [yes], [j2kcuda_$1=built], [no], [j2kcuda_$1=off],
    [AC_MSG_ERROR([--enable-$1 takes yes or no])])
AM_CONDITIONAL([BUILD_$2], [test "$enable_$1" = yes])
])

dnl _J2KCUDA_FIND_LAYER(name, NAME, the switches of the parts that need it)
AC_DEFUN([_J2KCUDA_FIND_LAYER], [
AS_CASE([$enable_$1:$3], [no:*yes*], [
    PKG_CHECK_MODULES([J2KCUDA_$2], [j2kcuda-$1 >= $PACKAGE_VERSION], [j2kcuda_$1=installed],
        [AC_MSG_ERROR([libj2kcuda-$1 is needed, but is neither enabled nor known to pkg-config])])
])
])

dnl A switch for each layer and the command. A layer that is off but needed is taken from the system.
AC_DEFUN([J2KCUDA_LAYERS], [
_J2KCUDA_SWITCH([driver], [DRIVER], [libj2kcuda-driver], [yes])
_J2KCUDA_SWITCH([runtime], [RUNTIME], [libj2kcuda-runtime], [yes])
_J2KCUDA_SWITCH([htj2k], [HTJ2K], [libj2kcuda-htj2k], [yes])
_J2KCUDA_SWITCH([tools], [TOOLS], [the j2kcuda command (built with htj2k by default)], [$enable_htj2k])
_J2KCUDA_FIND_LAYER([driver], [DRIVER], [$enable_runtime$enable_htj2k$enable_tools])
_J2KCUDA_FIND_LAYER([runtime], [RUNTIME], [$enable_htj2k$enable_tools])
_J2KCUDA_FIND_LAYER([htj2k], [HTJ2K], [$enable_tools])
dnl The command's tests run the decoder's kernels on the fake driver, even if the decoder is an installed one.
AM_CONDITIONAL([EMULATE_KERNELS], [test "$enable_htj2k" = yes || test "$enable_tools" = yes])
])

dnl _J2KCUDA_SEARCH(VARIABLE, function, library): sets VARIABLE to the flag that links it, and leaves LIBS alone.
AC_DEFUN([_J2KCUDA_SEARCH], [
j2kcuda_saved_LIBS=$LIBS
AC_SEARCH_LIBS([$2], [$3], [], [AC_MSG_ERROR([$2 is missing])])
AS_IF([test "$ac_cv_search_$2" != "none required"], [$1=$ac_cv_search_$2])
LIBS=$j2kcuda_saved_LIBS
AC_SUBST([$1])
])

AC_DEFUN([J2KCUDA_SYSTEM_LIBRARIES], [
_J2KCUDA_SEARCH([DL_LIBS], [dlopen], [dl])
_J2KCUDA_SEARCH([MATH_LIBS], [exp], [m])
_J2KCUDA_SEARCH([PTHREAD_LIBS], [pthread_create], [pthread])
])

dnl J2KCUDA_OPTIONAL_LIBRARY(NAME, name, pkg-config module, what it gives): a library of the command alone.
AC_DEFUN([J2KCUDA_OPTIONAL_LIBRARY], [
AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [build the command without $4])], [], [with_$2=auto])
AS_IF([test "$enable_tools" = no], [with_$2=no])
AS_IF([test "$with_$2" != no], [
    PKG_CHECK_MODULES([$1], [$3],
        [with_$2=yes
         AC_DEFINE([HAVE_$1], [1], [Define if the command has $4.])],
        [AS_IF([test "$with_$2" = yes], [AC_MSG_ERROR([--with-$2 was given, but pkg-config finds no $3])])
         with_$2=no])
])
AM_CONDITIONAL([HAVE_$1], [test "$with_$2" = yes])
])
