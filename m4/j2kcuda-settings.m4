dnl SPDX-License-Identifier: MIT OR Apache-2.0
dnl What configure and the Python package's build share. python/building/tree.py reads each from its one line.

dnl Used if the compiler has them. The last is for x86, where gcc clears and copies records with "rep"
dnl instructions, whose start takes longer than the rest.
AC_DEFUN([J2KCUDA_SPEED_FLAGS], [-ftree-vectorize -fvect-cost-model=dynamic -mstringop-strategy=libcall])

dnl For nvcc and NVRTC. Fused multiply-adds would make the GPU's samples differ from the host's.
AC_DEFUN([J2KCUDA_NVIDIA_FLAGS], [--fmad=false])

dnl A cubin also runs on later GPUs of its generation.
AC_DEFUN([J2KCUDA_CUBIN_ARCHS], [75 80 90 100 120])
