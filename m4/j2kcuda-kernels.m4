dnl SPDX-License-Identifier: MIT OR Apache-2.0
dnl Chooses KERNEL_COMPILER and the KERNEL_FLAGS with which it turns kernels/module.cu into one loadable image.

dnl The first with every required function of driver.h.
m4_define([_J2KCUDA_OLDEST_DRIVER], [["450, for CUDA 11.0"]])

AC_DEFUN([_J2KCUDA_NVCC_FLAGS], [
AS_IF([test -z "$CUDA_ARCHS"], [
    j2kcuda_known=" $($NVCC --list-gpu-code 2>/dev/null | tr '\n' ' ')"
    for j2kcuda_arch in J2KCUDA_CUBIN_ARCHS; do
        AS_CASE([$j2kcuda_known], [*" sm_$j2kcuda_arch "*], [CUDA_ARCHS="$CUDA_ARCHS $j2kcuda_arch"])
    done
])
j2kcuda_oldest=$(printf '%s\n' $CUDA_ARCHS | sort -n | $SED 1q)
KERNEL_COMPILER=$NVCC
KERNEL_FLAGS="-fatbin --threads 0 -O3 J2KCUDA_NVIDIA_FLAGS"
KERNEL_FLAGS="$KERNEL_FLAGS -gencode arch=compute_$j2kcuda_oldest,code=compute_$j2kcuda_oldest"
j2kcuda_kernels="$NVCC: PTX for $j2kcuda_oldest, cubins for"
for j2kcuda_arch in $CUDA_ARCHS; do
    KERNEL_FLAGS="$KERNEL_FLAGS -gencode arch=compute_$j2kcuda_arch,code=sm_$j2kcuda_arch"
    j2kcuda_kernels="$j2kcuda_kernels $j2kcuda_arch"
done
# A cubin loads on any driver of its major release, but PTX needs one that is as new as nvcc.
j2kcuda_release=$($NVCC --version | $SED -n 's/.*release \(@<:@0-9.@:>@*\).*/\1/p')
j2kcuda_oldest_driver="for CUDA ${j2kcuda_release%.*}.0"
AS_CASE([$j2kcuda_release],
    [11.*], [j2kcuda_oldest_driver="450, $j2kcuda_oldest_driver"],
    [12.*], [j2kcuda_oldest_driver="525, $j2kcuda_oldest_driver"],
    [13.*], [j2kcuda_oldest_driver="580, $j2kcuda_oldest_driver"])
j2kcuda_oldest_driver="$j2kcuda_oldest_driver; for CUDA $j2kcuda_release on a GPU with no cubin"
])

dnl The path that does not exist keeps clang from adapting to an installed SDK. Warp shuffles need PTX 6.4.
AC_DEFUN([_J2KCUDA_CLANG_FLAGS], [
KERNEL_COMPILER=$CLANG
KERNEL_FLAGS="-x cuda --cuda-device-only -nocudainc -nocudalib --cuda-path=/nonexistent --cuda-gpu-arch=sm_75"
KERNEL_FLAGS="$KERNEL_FLAGS -Xclang -target-feature -Xclang +ptx64 -O3 -ffp-contract=off -S"
j2kcuda_kernels="$CLANG: PTX for 75"
j2kcuda_oldest_driver=_J2KCUDA_OLDEST_DRIVER
])

AC_DEFUN([_J2KCUDA_TRY_KERNEL_COMPILER], [
AC_MSG_CHECKING([whether $KERNEL_COMPILER compiles a kernel])
printf '%s\n' '@%:@include <stdint.h>' \
    'extern "C" __attribute__((global)) void conftest(uint32_t *word) { *word = 1; }' >conftest.cu
AS_IF([$KERNEL_COMPILER $KERNEL_FLAGS $KERNELFLAGS -o conftest.image conftest.cu >&AS_MESSAGE_LOG_FD 2>&1],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     KERNEL_COMPILER=])
rm -f conftest.cu conftest.image
])

AC_DEFUN([J2KCUDA_KERNEL_COMPILER], [
AC_ARG_WITH([kernel-compiler],
    [AS_HELP_STRING([--with-kernel-compiler=auto|nvcc|clang], [auto prefers nvcc @<:@auto@:>@])],
    [], [with_kernel_compiler=auto])
AC_ARG_VAR([NVCC], [the nvcc that compiles the kernels])
AC_ARG_VAR([CLANG], [the clang that compiles the kernels])
AC_ARG_VAR([CUDA_ARCHS], [compute capabilities that nvcc makes cubins for, such as "80 90"])
AC_ARG_VAR([KERNELFLAGS], [more flags for the kernel compiler])
AS_CASE([$with_kernel_compiler], [auto|nvcc|clang], [],
    [AC_MSG_ERROR([--with-kernel-compiler takes auto, nvcc or clang; NVCC and CLANG name the programs])])

KERNEL_COMPILER=
j2kcuda_kernels=off
j2kcuda_oldest_driver=_J2KCUDA_OLDEST_DRIVER
AS_IF([test "$enable_htj2k" = yes && test "$with_kernel_compiler" != clang], [
    AC_CHECK_PROGS([NVCC], [nvcc])
    AS_IF([test -n "$NVCC"], [
        _J2KCUDA_NVCC_FLAGS
        _J2KCUDA_TRY_KERNEL_COMPILER
    ])
])
AS_IF([test "$enable_htj2k" = yes && test "$with_kernel_compiler" != nvcc && test -z "$KERNEL_COMPILER"], [
    AC_CHECK_PROGS([CLANG], m4_for([j2k_version], [24], [14], [-1], [clang-j2k_version ])[clang])
    AS_IF([test -n "$CLANG"], [
        _J2KCUDA_CLANG_FLAGS
        _J2KCUDA_TRY_KERNEL_COMPILER
    ])
])
AS_IF([test "$enable_htj2k" = yes && test -z "$KERNEL_COMPILER"],
    [AC_MSG_FAILURE([no working kernel compiler ($with_kernel_compiler): install clang 14 or later, or nvcc])])
AC_SUBST([KERNEL_COMPILER])
AC_SUBST([KERNEL_FLAGS])
])
