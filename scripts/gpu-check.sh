# shellcheck shell=bash
# Builds dist/gpu-check: all that tests/gpu needs on a machine with a GPU and no network.

GPU_CHECK=dist/gpu-check
GPU_CHECK_BYTES_MAX=45000000
IMPORTER_LIBRARIES=$CACHE/importer-libraries

# download_wheels PYTHON_VERSION FOLDER
download_wheels() {
    local minor platforms=(--platform "manylinux2014_$HOSTTYPE" --platform "manylinux1_$HOSTTYPE")
    for ((minor = 5; minor <= GLIBC_MINOR; minor++)); do
        platforms+=(--platform "manylinux_2_${minor}_$HOSTTYPE")
    done
    # uv chooses them, since pip would judge the markers by this machine's Python.
    # Jedi takes 5 MB, and only completes what is typed.
    uv pip compile --quiet --no-emit-package jedi --only-binary :all: --python-version "$1" \
        --python-platform "$HOSTTYPE-manylinux_2_$GLIBC_MINOR" pyproject.toml tests/gpu/requirements.txt |
        quietly uv tool run pip download --no-deps --only-binary :all: --python-version "$1" \
            "${platforms[@]}" --dest "$2" --requirement /dev/stdin
}

# dev_gpu_check [PYTHON_VERSION]
dev_gpu_check() {
    local python=${1:-3.12} bytes
    [[ $python =~ ^3\.[0-9]+$ ]] || { say "Give the GPU machine's Python version, such as 3.12" && exit 2; }
    [[ -e $IMPORTER_LIBRARIES/lib/libdw.so.1 ]] ||
        conda_install "the libraries that nsys's importer needs" "$IMPORTER_LIBRARIES" elfutils libcap
    rm -rf $GPU_CHECK
    build_wheel $GPU_CHECK/wheels false
    say "Gathering the rest for Python $python"
    download_wheels "$python" $GPU_CHECK/wheels
    python scripts/importer_libraries.py "$IMPORTER_LIBRARIES" "$GLIBC_MINOR" $GPU_CHECK/lib
    mkdir $GPU_CHECK/project
    tar -c --exclude=__pycache__ pyproject.toml schema tests/{conftest.py,gpu,support} |
        tar -x -C $GPU_CHECK/project
    mv $GPU_CHECK/project/tests/gpu/run.py $GPU_CHECK
    echo "Cellsight $(git describe --always --dirty 2>/dev/null)" >$GPU_CHECK/VERSION
    bytes=$(du -sb $GPU_CHECK | cut -f1)
    ((bytes <= GPU_CHECK_BYTES_MAX)) || { say "FAILED: $bytes bytes are over $GPU_CHECK_BYTES_MAX" && exit 1; }
    say "$GPU_CHECK has $bytes bytes. Copy it to the GPU machine, and run: python3 gpu-check/run.py OUTPUT"
}
