# shellcheck shell=bash
# The builds under .dev/: `build` is the installed package; the others are the C alone.

# Meson uses ccache when it is there. This lets builds in different folders share its objects.
export CCACHE_NOHASHDIR=1

# A newer compiler's warning must not stop a user, so warnings are errors in CI only.
MESON_FLAGS=(-Dbuildtype=debugoptimized "-Dwerror=${CELLSIGHT_WERROR:-false}")

# quietly COMMAND...: shows the output only if the command fails.
quietly() {
    local output
    output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

# Changes whenever a file of the package does, and every time outside a git checkout.
package_fingerprint() {
    {
        git ls-files -z --cached --others --exclude-standard \
            meson.build meson.options pyproject.toml handlers schema server static || date +%s%N
    } 2>/dev/null | { xargs -0 stat -c '%n %s %y' 2>&1 || true; } | cksum
}

# build GROUPS...: installs this checkout into .dev/venv, with those dependency groups.
build() {
    need_c_libraries
    need_python build "$@"
    local flags=("${MESON_FLAGS[@]}" -Dlabextension=false) fingerprint
    if [[ ${CELLSIGHT_LABEXTENSION:-1} != 0 ]]; then
        need_node
        flags[-1]=-Dlabextension=true
    fi
    fingerprint="${flags[*]} $(package_fingerprint)"
    [[ $(cat "$VENV/package.stamp" 2>/dev/null) == "$fingerprint" ]] && return
    say "Building Cellsight"
    uv pip install --quiet --python "$VENV" --no-build-isolation --no-deps --no-cache --reinstall \
        --compile-bytecode -Cbuild-dir=.dev/build "${flags[@]/#/-Csetup-args=}" .
    echo "$fingerprint" >"$VENV/package.stamp"
}

# configure_c plain|sanitized|tsan
configure_c() {
    local flags=("${MESON_FLAGS[@]}" -Dtests=enabled)
    # GCC's shared UBSan runtime ignores log_path beside ASan's; the static ones share it.
    [[ $1 != sanitized ]] || flags+=("-Db_sanitize=address,undefined" -Db_lundef=false
        "-Dc_link_args=-static-libasan -static-libubsan")
    [[ $1 != tsan ]] || flags+=(-Db_sanitize=thread -Db_lundef=false)
    [[ $(cat ".dev/$1/flags.stamp" 2>/dev/null) == "${flags[*]}" ]] && return
    quietly meson setup --reconfigure ".dev/$1" "${flags[@]}"
    echo "${flags[*]}" >".dev/$1/flags.stamp"
}

# build_c plain|sanitized|tsan [TARGET]
build_c() {
    configure_c "$1"
    quietly meson compile -C ".dev/$1" "${@:2}"
}

# with_sanitizer sanitized|tsan COMMAND...: runs it with that build's executable selected. A report
# from any process fails it, whether or not a test saw that process end.
with_sanitizer() {
    local logs options status=0
    logs=$(mktemp -d)
    if [[ $1 == tsan ]]; then
        options=("TSAN_OPTIONS=log_path=$logs/report:second_deadlock_stack=1")
    else
        options=("ASAN_OPTIONS=log_path=$logs/report"
            "UBSAN_OPTIONS=log_path=$logs/report:print_stacktrace=1:halt_on_error=1")
    fi
    env "${options[@]}" CELLSIGHT_EXECUTABLE="$PWD/.dev/$1/server/app/cellsight" \
        G_SLICE=always-malloc G_DEBUG=gc-friendly,fatal-criticals "${@:2}" || status=1
    if [[ -n $(ls -A "$logs") ]]; then
        cat "$logs"/* >&2
        say "FAILED: the sanitizers reported the errors above"
        status=1
    fi
    rm -r "$logs"
    return $status
}
