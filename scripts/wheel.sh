# shellcheck shell=bash
# Builds dist/cellsight-*.whl: one wheel for every Python, on any Linux with this glibc or a later one.

GLIBC_MINOR=28
TOOLCHAIN=$CACHE/wheel

need_toolchain() {
    local platform=linux-${HOSTTYPE/x86_64/64}
    [[ -e $TOOLCHAIN/lib/pkgconfig/libxxhash.pc ]] && return
    # Later builds of libcurl bring 40 MB of ICU for cookie rules, and Cellsight sends no cookies.
    conda_install "a compiler and libraries for glibc 2.$GLIBC_MINOR" "$TOOLCHAIN" \
        "gcc_$platform" "sysroot_$platform=2.$GLIBC_MINOR" pkg-config zlib expat \
        glib jansson 'libcurl<8.21' libmicrohttpd libsqlite libwebsockets xxhash zeromq
}

# build_wheel FOLDER true|false: with the JupyterLab extension, or without it.
build_wheel() {
    need_python build wheel
    need_toolchain
    say "Building the wheel"
    rm -f .dev/wheel/*.whl "$1"/cellsight-*.whl
    mkdir -p "$1"
    local tools=$TOOLCHAIN/bin/$HOSTTYPE-conda-linux-gnu
    CC=$tools-gcc AR=$tools-ar PKG_CONFIG=$TOOLCHAIN/bin/pkg-config \
        LDFLAGS="-Wl,-rpath-link,$TOOLCHAIN/lib" \
        quietly uv build --wheel --python "$VENV" --no-build-isolation -Cbuild-dir=.dev/wheel/build \
        "-Csetup-args=-Dlabextension=$2" -o .dev/wheel
    python scripts/bundle.py .dev/wheel/*.whl "$TOOLCHAIN" $GLIBC_MINOR "$1"
}

dev_wheel() {
    need_node
    build_wheel dist true
    du -h dist/cellsight-*.whl
}
