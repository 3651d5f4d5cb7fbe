# shellcheck shell=bash
# The linters and formatters. Each sees only the files of its language.

# Sorts the given files and folders (by default, all that git does not ignore) by language.
sort_files() {
    local file
    c_files=() c_units=() python_files=() shell_files=() web_files=()
    while IFS= read -r file; do
        [[ -f $file ]] || continue
        case $file in
        tests/tsan/annotations.c) c_files+=("$file") ;; # clang-tidy lacks GCC's sanitizer headers.
        *.c) c_files+=("$file") c_units+=("$file") ;;
        *.h) c_files+=("$file") ;;
        *.py) python_files+=("$file") ;;
        *.sh | dev | .ci/run) shell_files+=("$file") ;;
        static/*.ts | static/*.tsx | static/*.css | static/*.*js) web_files+=("$file") ;;
        static/*.json | schema/*.yaml | schema/*.json) web_files+=("$file") ;;
        esac
    done < <(git ls-files --cached --others --exclude-standard -- "$@")
}

npm_run() {
    need_node
    [[ static/node_modules/.package-lock.json -nt static/package-lock.json ]] ||
        quietly npm ci --prefix static || return
    npm run --silent --prefix static "$1"
}

lint_c_units() {
    need_c_libraries
    configure_c plain
    quietly meson compile -C .dev/plain || return
    printf '%s\n' "${c_units[@]}" |
        xargs -n 4 -P "$(nproc)" clang-tidy --quiet -p .dev/plain 2> >(grep -Ev 'generated\.$|Processing file' >&2)
}

lint_types() {
    mkdir -p .dev/typing
    ln -sfn ../../server/jupyter .dev/typing/cellsight
    mypy --no-error-summary
}

dev_lint() {
    local status=0
    need_python build run lint
    sort_files "$@"
    if ((${#c_files[@]})); then
        clang-format --dry-run --Werror "${c_files[@]}" || status=1
    fi
    if ((${#c_files[@]} + ${#python_files[@]})); then
        python scripts/structure.py || status=1
    fi
    if ((${#c_units[@]})); then
        lint_c_units || status=1
    fi
    if ((${#python_files[@]})); then
        ruff check --quiet "${python_files[@]}" || status=1
        ruff format --quiet --diff "${python_files[@]}" || status=1
    fi
    if [[ ${python_files[*]} == *server/jupyter/* ]]; then
        lint_types || status=1
    fi
    if ((${#shell_files[@]})); then
        shellcheck --external-sources "${shell_files[@]}" || status=1
    fi
    if ((${#web_files[@]})); then
        npm_run lint || status=1
    fi
    return $status
}

dev_format() {
    need_python lint
    sort_files "$@"
    if ((${#c_files[@]})); then
        clang-format -i "${c_files[@]}"
    fi
    if ((${#python_files[@]})); then
        ruff check --quiet --select I --fix "${python_files[@]}"
        ruff format --quiet "${python_files[@]}"
    fi
    if ((${#web_files[@]})); then
        npm_run format
    fi
}
