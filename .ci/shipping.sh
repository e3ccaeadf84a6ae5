# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash disable=SC2154 # root, work and results come from .ci/run
# Steps that build and install the project as packagers and users do.

hide_nvcc() {
    local folder kept=()
    while read -r -d : folder; do
        [[ -e $folder/nvcc ]] || kept+=("$folder")
    done <<<"$PATH:"
    PATH=$(IFS=: && echo "${kept[*]}")
}

# For steps about packaging, where the decoder's tests on the fake driver would double their time.
test_the_decoder_on_the_cpu_alone() {
    export J2KCUDA_TEST_BACKENDS=cpu
}

step_distcheck() {
    hide_nvcc
    test_the_decoder_on_the_cpu_alone
    configure_in distcheck
    build distcheck DISTCHECK_CONFIGURE_FLAGS="--quiet --disable-dependency-tracking KERNELFLAGS=-O1 CFLAGS=-O1"

    tar -tf j2kcuda-*.tar.xz | cut -d / -f 2- | sort >shipped
    project_files . | grep -Ev '^(\.|debian/)' | sort | comm -23 - shipped | sed 's/$/ is not in the tarball/' >left-out
    cat left-out
    test ! -s left-out
}

# install_layer NAME ARGUMENT...
install_layer() {
    configure_in "layer-$1" --prefix="$work/prefix" CFLAGS=-O1 \
        --disable-driver --disable-runtime --disable-htj2k --disable-tools --enable-"$1" "${@:2}"
    recording_tests . build check
    build install
    build installcheck
}

has_man_page() {
    man --manpath="$work/prefix/share/man" --where 3 "$1"
}

step_layers() {
    test_the_decoder_on_the_cpu_alone
    enter prefix
    export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig LD_LIBRARY_PATH=$work/prefix/lib
    install_layer driver CLANG=false NVCC=false
    has_man_page j2kcuda_driver_system
    fails_with 'No manual entry' has_man_page j2kcuda_stream_upload
    install_layer runtime CLANG=false NVCC=false
    has_man_page j2kcuda_stream_upload
    install_layer htj2k
    has_man_page j2kcuda_decoder_decode
    # With every layer installed, a program of the runtime still gets no more than that.
    build -C "$work/layer-runtime" installcheck
    install_layer tools --without-{libpng,libtiff,lcms2}
    decodes_fixture "$work/prefix/bin/j2kcuda"
}

step_debs() {
    hide_nvcc
    configure_in dist
    build dist
    enter debs
    local version deb
    version=$(dpkg-parsechangelog --file "$root/debian/changelog" --show-field Version)
    version=${version%-*}
    cp "$work/dist/j2kcuda-$version.tar.xz" "j2kcuda_$version.orig.tar.xz"
    tar -xf "j2kcuda_$version.orig.tar.xz"
    cp -r "$work/source/debian" "j2kcuda-$version"
    (cd "j2kcuda-$version" && DEB_BUILD_OPTIONS="nocheck noopt noautodbgsym terse" dpkg-buildpackage -us -uc -J"$JOBS")
    lintian --fail-on error ./*.changes

    for deb in *.deb; do
        [[ $(dpkg-deb --field "$deb" Depends Recommends) != *libcuda* ]]
    done
    [[ $(dpkg-deb --field libj2kcuda-runtime0_*.deb Depends) != *htj2k* ]]

    # All else that the tests need is installed, and apt is several times faster without the archive's lists.
    as_root "$root/.ci/discarding-changes.sh" \
        autopkgtest --setup-commands 'rm -rf /var/lib/apt/lists/*' ./*.changes -- null
}

# install_clone NAME: builds in the source folder, with static libraries too, into NAME/staged.
install_clone() {
    enter "$1"
    git clone --quiet "$root" j2kcuda
    cd j2kcuda || return
    autoreconf -fi
    ./configure --quiet "${quick[@]}" --prefix=/opt/j2kcuda --enable-static --with-doxygen \
        CFLAGS="-g -ffile-prefix-map=$PWD=."
    build
    build install DESTDIR="$work/$1/staged"
}

step_clone() {
    install_clone clone
    local prefix=$work/clone/staged/opt/j2kcuda
    decodes_fixture env LD_LIBRARY_PATH="$prefix/lib" "$prefix/bin/j2kcuda"
    git status --porcelain | diff /dev/null -
    build check TESTS=tests/packaging/test-exports.sh check_PROGRAMS= check_LTLIBRARIES=

    # shellcheck disable=SC2046 # lists of flags
    cc tools/*.c -I. -D_GNU_SOURCE -o ../static-j2kcuda $(pkg-config --cflags --libs libpng libtiff-4 zlib lcms2) -Wl,-Bstatic \
        $(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --define-prefix --cflags --libs j2kcuda-htj2k) \
        -Wl,-Bdynamic -lm
    decodes_fixture ../static-j2kcuda
}

step_reproducible() {
    [[ -d $work/clone/staged ]] || install_clone clone
    # Tools that stamp a date see another one.
    SOURCE_DATE_EPOCH=1000000000 install_clone another-clone
    diff --recursive "$work/clone/staged" "$work/another-clone/staged"
}
