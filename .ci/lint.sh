# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash disable=SC2154 # root, work and results come from .ci/run
# Steps that read the code without running it.

step_format() {
    project_files '*.[ch]' '*.cu' | xargs clang-format --dry-run --Werror
    project_files '*.sh' '*.bash' quickstart .ci/run | xargs shellcheck --external-sources
    project_files '*.[ch]' '*.cu' '*.sh' '*.py' '*.mk' '*.m4' |
        xargs awk 'FNR == 1 { missing[FILENAME] } FNR <= 2 && /SPDX-License-Identifier/ { delete missing[FILENAME] }
            END { for (file in missing) { print file " has no licence line"; status = 1 } exit status }'
}

# Each file is checked with the flags that make would compile it with.
step_tidy() {
    configure_in tidy
    make -n -k V=1 all check bench TESTS= 2>/dev/null >commands || true
    project_files '*.c' | python3 "$root/.ci/compile_commands.py" "$work/source" commands >compile_commands.json
    project_files '*.c' | sed "s|^|$work/source/|" |
        xargs -n 4 -P "$JOBS" clang-tidy --quiet -p . 2>&1 | tee report | sed -En '/(warning|error): /p'
}

# has_no_short_pairs PTX: kernels/jobs/block_job.h says why it must not.
has_no_short_pairs() {
    [[ -s $1 ]] && ! grep -E 'ld\.global.*\.v[24]\.[bsu]16|mov\.b32\s+\{' "$1"
}

# clang_image CLANG
clang_image() {
    configure_in "kernels-$1" --disable-tools CLANG="$1" KERNELFLAGS="-Wall -Wextra -Werror"
    build kernels/module.image
    grep -q '\.entry' kernels/module.image
    # With no device library, a call to one would fail only when a user's driver compiles the image.
    if grep '\.extern \.func' kernels/module.image; then
        return 1
    fi
    has_no_short_pairs kernels/module.image
    # Only the VLC kernel indexes an array of its own. Any other that leaves its registers is several times slower.
    (($(grep -c '^\s*\.local' kernels/module.image) == 1))
    if command -v ptxas; then
        cp kernels/module.image module.ptx
        ptxas --gpu-name sm_90 --opt-level 1 module.ptx -o module.cubin
    fi
    echo "ok - $1" >>"$results"
}

step_kernels() {
    local clang
    for clang in $(compgen -c clang- | grep -E '^clang-[0-9]+$' | sort -uV | sed -n '1p; $p' | uniq); do
        clang_image "$clang"
    done
    test -s "$results"
    if command -v nvcc; then
        configure_in kernels-nvcc --disable-tools --with-kernel-compiler=nvcc CUDA_ARCHS=75 \
            KERNELFLAGS="--Werror all-warnings --keep"
        build kernels/image.c
        has_no_short_pairs module.ptx
        echo "ok - nvcc" >>"$results"
    fi
}
