# shellcheck shell=bash
# Finds or installs what ./dev needs. Each need_* function does nothing when its need is met.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/cellsight
VENV=$PWD/.dev/venv
PATH=$VENV/bin:$PATH:/usr/sbin:$CACHE/uv/bin:$CACHE/node/bin:$CACHE/proxy/bin

say() { printf '==> %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

# give_up WHAT COMMAND: names what could not be installed, and what to type.
give_up() {
    printf 'Cannot install %s. Run this, then try again:\n\n    %s\n\n' "$1" "$2" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif have sudo && [[ -t 0 ]]; then
        sudo "$@"
    else
        have sudo && sudo --non-interactive "$@"
    fi
}

# system_install WHAT DEBIAN_PACKAGES FEDORA_PACKAGES
system_install() {
    local command
    if have apt-get; then
        command="apt-get update -qq && apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends $2"
    elif have dnf; then
        command="dnf install -y $3"
    else
        give_up "$1" "YOUR-PACKAGE-MANAGER install $2    # these are Debian's names"
    fi
    say "Installing $1"
    as_root env DEBIAN_FRONTEND=noninteractive sh -c "$command" || give_up "$1" "sudo sh -c '$command'"
}

# conda_install WHAT FOLDER PACKAGES...: makes an environment from conda-forge alone.
conda_install() {
    local conda arguments=(create --yes --quiet --override-channels -c conda-forge -p "${@:2}")
    for conda in micromamba mamba conda; do
        if have $conda; then
            say "Installing $1 from conda-forge into $2"
            $conda "${arguments[@]}" || give_up "$1" "$conda ${arguments[*]}"
            return
        fi
    done
    give_up "$1 without micromamba, mamba or conda" "micromamba ${arguments[*]}"
}

need_c_libraries() {
    have cc && have pkg-config &&
        pkg-config --exists glib-2.0 jansson libcurl libmicrohttpd libwebsockets libxxhash libzmq sqlite3 cmocka && return
    system_install "a C compiler and the C libraries" \
        "gcc libc6-dev pkg-config libglib2.0-dev libjansson-dev libcurl4-openssl-dev libmicrohttpd-dev libwebsockets-dev libxxhash-dev libzmq3-dev libsqlite3-dev libcmocka-dev" \
        "gcc libasan-static libubsan-static pkgconf-pkg-config glib2-devel jansson-devel libcurl-devel libmicrohttpd-devel libwebsockets-devel xxhash-devel zeromq-devel sqlite-devel libcmocka-devel"
}

need_uv() {
    have uv && return
    python3 -c 'import ensurepip' 2>/dev/null || system_install Python "python3 python3-venv" python3
    say "Installing uv into $CACHE/uv"
    python3 -m venv "$CACHE/uv"
    "$CACHE/uv/bin/pip" install --quiet uv || give_up uv "$CACHE/uv/bin/pip install uv"
}

# need_python GROUPS...: puts those dependency groups of pyproject.toml into .dev/venv.
need_python() {
    local group stamp
    need_uv
    [[ -x $VENV/bin/python ]] || uv venv --quiet --clear "$VENV"
    for group; do
        stamp=$VENV/$group.stamp
        [[ $stamp -nt pyproject.toml ]] && continue
        # Compiled now, since PYTHONDONTWRITEBYTECODE would have every kernel compile it all again.
        uv pip install --quiet --compile-bytecode --python "$VENV" -r pyproject.toml --group "$group" \
            --overrides scripts/left-out.txt
        touch "$stamp"
    done
}

# JupyterLab's builder loads ES modules with `require`, as Node.js does from 20.19 and 22.12 on.
need_node() {
    have npm && node -e 'process.exit(process.features.require_module ? 0 : 1)' && return
    [[ -x $CACHE/node/bin/npm ]] || conda_install Node.js "$CACHE/node" 'nodejs=22'
    PATH=$CACHE/node/bin:$PATH
}

# Prints the PATH entries for nsys and ncu in a conda environment that has nsight-compute.
nsight_path() {
    local folders=("$1"/nsight-compute-*/host/target-linux-*/nsys)
    echo "${folders[0]%/nsys}:$1/bin"
}

# need_nsight TOOLS...: the machine's own come first on PATH.
need_nsight() {
    local tool
    PATH=$PATH:/usr/local/cuda/bin
    for tool; do
        have "$tool" || [[ -x $CACHE/nsight/bin/ncu ]] ||
            conda_install "Nsight Systems and Nsight Compute" "$CACHE/nsight" nsight-compute
    done
    [[ ! -x $CACHE/nsight/bin/ncu ]] || PATH=$PATH:$(nsight_path "$CACHE/nsight")
}

need_test_programs() {
    have chromium || have chromium-browser || system_install Chromium chromium chromium
    have nginx || system_install nginx nginx-light nginx
    have openssl || system_install OpenSSL openssl openssl
    have curl || system_install curl curl curl
    have configurable-http-proxy && return
    need_node
    say "Installing JupyterHub's proxy into $CACHE/proxy"
    npm install --silent --global --prefix "$CACHE/proxy" configurable-http-proxy
}
