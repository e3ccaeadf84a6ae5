# SPDX-License-Identifier: MIT OR Apache-2.0
# shellcheck shell=bash disable=SC2154 # root, work and results come from .ci/run
# The step that builds and installs the Python package as its users and packagers do.

# Leaves on PATH only a C compiler, git, Python and the shell's basics: no nvcc, clang, C++, make or autotools.
keep_only_a_c_compiler() {
    local tool
    mkdir bin
    for tool in as cat cc env git ld od sed sh uname; do
        ln -s "$(command -v "$tool")" bin
    done
    bare_path=$PWD/bin
}

# bare_pip ENVIRONMENT ARGUMENT...: makes the environment, with nothing in it, if it is new.
bare_pip() {
    [[ -d $1 ]] || "$python_tools/bin/python" -m venv --without-pip "$1"
    PATH=$bare_path "$python_tools/bin/pip" --python "$1/bin/python" --disable-pip-version-check "${@:2}"
}

# decodes_in ENVIRONMENT
decodes_in() {
    local check=("$1/bin/python" -I "$root/.ci/installed_package.py" "$root/tests/fixtures/data")
    "${check[@]}"
    echo "ok - $1 decodes on the CPU" >>"$results"
    J2KCUDA_DRIVER=$work/linked/tests/fakecuda/.libs/libfakecuda.so "${check[@]}" cuda
    echo "ok - $1 decodes on the fake driver" >>"$results"
}

# extension_in ENVIRONMENT
extension_in() {
    echo "$1"/lib/python3*/site-packages/j2kcuda/_core.abi3.so
}

# needed_by FILE: its shared libraries, other than the C library's own.
needed_by() {
    readelf --dynamic "$1" | sed -En '/\[(ld-linux|lib(c|dl|m|pthread)\.so)/d; s/.*\(NEEDED\).*\[(.*)\]/\1/p'
}

check_wheel_kernels() {
    local ptx
    for ptx in "$1"/build-python/temp.*/module-{75,80,90,100,120}.ptx; do
        is_sound_ptx "$ptx"
        echo "ok - ${ptx##*/}" >>"$results"
    done
}

install_wheel_of_sdist() {
    cp -a "$work/source" project
    "$python_tools/bin/python" -m build --sdist --no-isolation --skip-dependency-check --outdir . project
    mkdir sdist
    tar -xf j2kcuda-*.tar.gz -C sdist --strip-components 1
    bare_pip from-wheel wheel --no-deps ./sdist
    check_wheel_kernels sdist
    rm -r project sdist

    bare_pip from-wheel install --no-compile ./j2kcuda-*-cp311-abi3-linux_*.whl
    decodes_in from-wheel
    [[ $(nm --dynamic --defined-only --just-symbols "$(extension_in from-wheel)") == PyInit__core ]]
    [[ -z $(needed_by "$(extension_in from-wheel)") ]]
    echo "ok - the wheel needs only the C library, and exports only its init function" >>"$results"
    fails_with 'j2kcuda\[dicom\]' from-wheel/bin/python -I -c 'import j2kcuda.dicom'
}

install_git_url() {
    J2KCUDA_CUDA_ARCHS=75 CFLAGS=-O0 bare_pip from-git install --no-compile "git+file://$root"
    decodes_in from-git
}

install_on_installed_libraries() {
    local -x PKG_CONFIG_PATH=$work/linked/prefix/lib/pkgconfig LD_LIBRARY_PATH=$work/linked/prefix/lib PKG_CONFIG
    PKG_CONFIG=$(command -v pkg-config)
    # pip would keep the wheel, and use it in a later run.
    J2KCUDA_LINK_INSTALLED=1 bare_pip on-libraries install --no-compile --no-cache-dir ./j2kcuda-*.tar.gz
    needed_by "$(extension_in on-libraries)" | grep libj2kcuda-htj2k.so
    decodes_in on-libraries
}

step_wheel() {
    configure_in linked --prefix="$work/linked/prefix" --disable-tools --without-doxygen CFLAGS=-O0
    build install tests/fakecuda/.libs/libfakecuda.so
    enter wheel
    keep_only_a_c_compiler
    install_wheel_of_sdist
    install_git_url
    install_on_installed_libraries
}
