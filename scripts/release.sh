# shellcheck shell=bash
# Checks that are too slow for every change. Both use the wheel, as users would.

# NAME: Python, conda-forge's nsight-compute, then Python packages.
declare -A MATRIX=(
    [oldest]="3.9 2024.3 jupyterlab==4.0.* jupyter_server==2.13.* ipykernel==6.* nvtx==0.2.10"
    [newest]="3.14 2026.1 jupyterlab ipykernel==7.*"
)

dev_installs() {
    need_nsight nsys ncu
    build run test
    dev_wheel
    quietly uv build --sdist --python "$VENV" --no-build-isolation -o dist
    pytest tests/deploy/check_installs.py "$@"
}

# matrix_row NAME PYTEST_ARGS...
matrix_row() (
    local python nsight packages folder=$PWD/.dev/matrix/$1
    read -r python nsight packages <<<"${MATRIX[$1]}"
    read -ra packages <<<"$packages"
    python=$CACHE/python-$python nsight=$CACHE/nsight-$nsight
    [[ -x $python/bin/python ]] || conda_install Python "$python" "python=${python##*-}"
    [[ -x $nsight/bin/ncu ]] || conda_install Nsight "$nsight" "nsight-compute=${nsight##*-}"
    uv venv --quiet --clear --python "$python/bin/python" "$folder" &&
        uv pip install --quiet --python "$folder" --group run --group test dist/cellsight-*.whl "${packages[@]}" || exit
    say "$1: $(uv pip freeze --quiet --python "$folder" | grep -E '^(jupyterlab|jupyter-server|ipykernel)=' | xargs)"
    PATH=$folder/bin:$(nsight_path "$nsight"):$PATH pytest "${@:2}"
)

dev_matrix() {
    local row rows=("${!MATRIX[@]}") status=0
    if [[ -v MATRIX[${1:-none}] ]]; then
        rows=("$1")
        shift
    fi
    (($#)) || set -- -n "$(nproc)"
    need_test_programs
    dev_wheel
    for row in "${rows[@]}"; do
        matrix_row "$row" "$@" || status=1
    done
    return $status
}
