# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash disable=SC2154 # root, work and results come from .ci/run
# What the steps share, and the step that installs their tools.

packages=(
    abigail-tools autoconf automake autopkgtest build-essential clang clang-format clang-tidy debhelper doxygen fakeroot
    gcc-aarch64-linux-gnu git libc6-dev-arm64-cross libclang-rt-dev liblcms2-dev libopenjp2-tools libpng-dev
    libtiff-dev libtool lintian man-db openjph-tools pkgconf python3 python3-dev python3-venv qemu-user
    shellcheck
)

# A virtual environment for requirements.txt, since Debian 12 has no ruff.
python_tools=$root/build-lint

# Debian 12's OpenJPH and OpenJPEG are too old to judge HT files, so these come from conda-forge.
peer_tools=$root/build-peers
peer_packages=(openjpeg=2.5.4 openjph=0.31)

as_root() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" "$@"
}

install_debian_packages() {
    local package missing=()
    for package in "${packages[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    as_root apt-get -q update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -q install -y --no-install-recommends "${missing[@]}"
}

step_packages() {
    install_debian_packages
    python3 -m venv "$python_tools"
    "$python_tools/bin/pip" install --quiet --no-compile --requirement "$root/.ci/requirements.txt"
    micromamba create --quiet --yes --prefix "$peer_tools" --channel conda-forge "${peer_packages[@]}"
}

# fails_with EXTENDED-REGEX COMMAND...: shows that a check notices a planted fault, and names it.
fails_with() {
    local report
    if report=$("${@:2}" 2>&1) || ! grep -Eq -- "$1" <<<"$report"; then
        printf 'expected a failure that says: %s\n%s\n' "$1" "$report"
        return 1
    fi
    echo "ok - fails with: $1" >>"$results"
}

skip_step() {
    echo "1..0 # SKIP $1" >"$results"
}

# project_files PATTERN...: those that git tracks or would.
project_files() {
    local file
    git -C "$root" ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
        [[ ! -e $root/$file ]] || echo "$file"
    done
}

# copy_project FOLDER
copy_project() {
    rm -rf "$1"
    mkdir -p "$1"
    project_files . | tar -cC "$root" -T - | tar -xC "$1"
}

# Makes $work/source, a copy that is ready to configure and has nothing beside it.
need_source() {
    [[ ! -e $work/source/configure ]] || return 0
    copy_project "$work/source"
    autoreconf -fi "$work/source"
}

# Moves to an empty $work/NAME.
enter() {
    [[ ! -e $work/$1 ]] || chmod -R u+w "$work/$1"
    rm -rf "${work:?}/$1"
    mkdir -p "$work/$1"
    cd "$work/$1" || return
}

# Flags that shorten a build whose purpose is not the speed of its code.
quick=(--disable-dependency-tracking --with-kernel-compiler=clang KERNELFLAGS=-O1)

# configure_in NAME ARGUMENT...
configure_in() {
    need_source
    enter "$1"
    "$work/source/configure" --quiet "${quick[@]}" "${@:2}"
}

build() {
    make -s -j"$JOBS" "$@"
}

# With these, a library that strays beyond its caller's struct is stopped.
guarded_cflags="-O1 -fsanitize=address"

# Builds the libraries in $work/present, once for all the steps that only look at them or run them.
need_present() {
    need_source
    [[ ! $work/present/built -nt $work/source/configure ]] || return 0
    configure_in present --disable-tools CFLAGS="$guarded_cflags"
    build all
    touch built
}

# recording_tests FOLDER COMMAND...: the command runs `make check` in the folder.
recording_tests() {
    local status=0 log
    [[ ! -d $1 ]] || find "$1" -name '*.trs' -delete
    "${@:2}" || status=$?
    find "$1" -name '*.trs' -exec awk '/^:test-result: PASS/ { print "ok - " FILENAME }
        /^:test-result: (FAIL|ERROR|XPASS)/ { print "not ok - " FILENAME }' {} + >>"$results"
    sed -n 's/^not ok - \(.*\)trs$/\1log/p' "$results" | sort -u | while read -r log; do
        [[ ! -e $log ]] || sed -E '/^(PASS|SKIP|ok)/d' "$log" | tail -n 40
    done
    return $status
}

# decodes_fixture COMMAND...: the command is a j2kcuda, whose output must equal OpenJPEG's.
decodes_fixture() {
    local data=$root/tests/fixtures/data
    "$@" decode --device cpu --reduce 1 --planar --format raw -o - "$data/ht-rgb.j2c" |
        cmp - "$data/ht-rgb-r1-l0.raw"
}
