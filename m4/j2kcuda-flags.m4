dnl SPDX-License-Identifier: MIT OR Apache-2.0
dnl Compiler and linker flags. The caller's CFLAGS and LDFLAGS come after these, and are never changed.

dnl _J2KCUDA_TRY_FLAG(VARIABLE, CFLAGS or LDFLAGS, flag): appends the flag to VARIABLE if it is accepted.
AC_DEFUN([_J2KCUDA_TRY_FLAG], [
AC_MSG_CHECKING([whether $CC accepts $3])
j2kcuda_saved_flags=$$2
$2="$$2 -Werror $3"
AC_LINK_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])],
    [AC_MSG_RESULT([yes])
     $1="$$1 $3"],
    [AC_MSG_RESULT([no])])
$2=$j2kcuda_saved_flags
AC_SUBST([$1])
])

AC_DEFUN([J2KCUDA_COMPILER_FLAGS], [
AC_ARG_ENABLE([strict],
    [AS_HELP_STRING([--enable-strict], [warn of conversions in the libraries and the command, and stop at warnings])],
    [], [enable_strict=no])
AS_IF([test "$enable_strict" = yes],
    [STRICT_CFLAGS="-Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror"])
AC_SUBST([STRICT_CFLAGS])

for j2kcuda_flag in J2KCUDA_SPEED_FLAGS; do
    _J2KCUDA_TRY_FLAG([SPEED_CFLAGS], [CFLAGS], [$j2kcuda_flag])
done

_J2KCUDA_TRY_FLAG([CHECKED_LDFLAGS], [LDFLAGS], [-Wl,--no-undefined-version])
dnl clang leaves a sanitizer's own symbols undefined in shared libraries.
AS_CASE(["$CC $CFLAGS $LDFLAGS"], [*-fsanitize=*], [],
    [_J2KCUDA_TRY_FLAG([CHECKED_LDFLAGS], [LDFLAGS], [-Wl,-z,defs])])
])
