# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash disable=SC2154 # root, work and results come from .ci/run
# Steps that read the code without running it.

step_format() {
    project_files '*.[ch]' '*.cu' '*.cpp' | xargs clang-format --dry-run --Werror
    project_files '*.sh' '*.bash' quickstart .ci/run | xargs shellcheck --external-sources
    project_files '*.[ch]' '*.cu' '*.cpp' '*.sh' '*.py' '*.pyi' '*.mk' '*.m4' |
        xargs awk 'FNR == 1 { missing[FILENAME] } FNR <= 2 && /SPDX-License-Identifier/ { delete missing[FILENAME] }
            END { for (file in missing) { print file " has no licence line"; status = 1 } exit status }'
}

step_python() {
    local ruff=("$python_tools/bin/ruff" check --no-cache --config "$root/.ruff.toml")
    local mypy=("$python_tools/bin/mypy" --cache-dir "$work/mypy" --config-file "$root/.mypy.ini")
    printf 'import os\ndef untyped(): pass\n' >"$work/planted.py"
    fails_with F401 "${ruff[@]}" "$work/planted.py"
    fails_with no-untyped-def "${mypy[@]}" "$work/planted.py"

    project_files '*.py' '*.pyi' | xargs "${ruff[@]}"
    project_files '*.py' '*.pyi' | grep -Ev '(^|/)tests/' | xargs "${mypy[@]}"
}

# structure_of FILE TEXT [FILE TEXT]...: checks a tree of these files, named from the HTJ2K layer's src/.
structure_of() (
    enter planted
    while (($# > 0)); do
        local file=libj2kcuda-htj2k/src/$1
        [[ $1 != kernels/* ]] || file=$1
        mkdir -p "${file%/*}"
        echo "$2" >"$file"
        [[ $file != *.c ]] || cc -c -Ilibj2kcuda-htj2k/src "$file" -o "${file%.c}.o"
        shift 2
    done
    python3 "$root/.ci/structure.py" . .
)

structure_notices_planted_faults() {
    local calls_b='void b(void); void a(void) { b(); }' calls_a='void a(void); void b(void) { a(); }'
    structure_of kernels/jobs/standard.h '' codestream/a.h '#include "jobs/standard.h"' \
        api/b.h '#include "codestream/a.h"' work/a.h '' work/a.c "#include \"a.h\""$'\n'"$calls_b" \
        support/b.c 'void b(void) {}'
    fails_with 'work/a may not use decode/b' structure_of decode/b.h '' work/a.h '#include "decode/b.h"'
    fails_with 'work/a may not use api/b: a.c needs b' structure_of api/b.c 'void b(void) {}' work/a.c "$calls_b"
    fails_with 'codestream/a may not use kernels/jobs/b' \
        structure_of kernels/jobs/b.h '' codestream/a.h '#include "jobs/b.h"'
    fails_with 'kernels/common/a may not use kernels/device/b' \
        structure_of kernels/device/b.h '' kernels/common/a.h '#include "../device/b.h"'
    fails_with 'stray is in no folder' structure_of stray.h ''
    fails_with 'a circle: work/a, work/b' \
        structure_of work/a.h '' work/b.h '#include "work/a.h"' work/a.c '#include "work/b.h"'
    fails_with 'a circle: work/a, work/b' structure_of work/a.c "$calls_b" work/b.c "$calls_a"
}

step_structure() {
    structure_notices_planted_faults
    need_present
    python3 "$root/.ci/structure.py" "$work/source" "$work/present"
}

# Each file is checked with the flags that make would compile it with.
step_tidy() {
    configure_in tidy
    local python_headers
    python_headers=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')
    make -n -k V=1 all check bench python-package PYTHON_CPPFLAGS="-isystem$python_headers" TESTS= \
        2>/dev/null >commands || true
    project_files '*.c' | python3 "$root/.ci/compile_commands.py" "$work/source" commands >compile_commands.json
    project_files '*.c' | sed "s|^|$work/source/|" |
        xargs -n 4 -P "$JOBS" clang-tidy --quiet -p . 2>&1 | tee report | sed -En '/(warning|error): /p'
}

# has_no_short_pairs PTX: kernels/jobs/block_job.h says why it must not.
has_no_short_pairs() {
    [[ -s $1 ]] && ! grep -E 'ld\.global.*\.v[24]\.[bsu]16|mov\.b32\s+\{' "$1"
}

# is_sound_ptx PTX
is_sound_ptx() {
    grep -q '\.entry' "$1"
    # With no device library, a call to one would fail only when a user's driver compiles the image.
    if grep '\.extern \.func' "$1"; then
        return 1
    fi
    has_no_short_pairs "$1"
    # Only the two kernels that decode VLC index an array. Any other that leaves its registers is several times slower.
    (($(grep -c '^\s*\.local' "$1") == 2))
}

# clang_image CLANG
clang_image() {
    configure_in "kernels-$1" --disable-tools CLANG="$1" KERNELFLAGS="-Wall -Wextra -Werror"
    build kernels/module.image
    is_sound_ptx kernels/module.image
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
