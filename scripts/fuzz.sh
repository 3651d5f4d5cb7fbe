# shellcheck shell=bash
# Runs the libFuzzer targets of tests/fuzz under ASan and UBSan. Corpora grow in .dev/corpus.

need_clang() {
    have clang && compgen -G "$(clang --print-runtime-dir)/libclang_rt.fuzzer*" >/dev/null && return
    system_install "Clang and libFuzzer" "clang libclang-rt-dev" "clang compiler-rt"
}

# build_fuzzers TARGETS...
build_fuzzers() {
    local compiler=clang
    ! have ccache || compiler="ccache clang"
    [[ -f .dev/fuzz/build.ninja ]] ||
        CC=$compiler quietly meson setup .dev/fuzz -Doptimization=1 -Dtests=enabled \
            "-Db_sanitize=address,undefined" -Db_lundef=false \
            "-Dc_args=-fsanitize=fuzzer-no-link -fno-sanitize-recover=all"
    quietly meson compile -C .dev/fuzz seed_index "${@/#/fuzz_}"
}

# run_fuzzer TARGET SECONDS
run_fuzzer() {
    local corpus=.dev/corpus/$1 log=.dev/corpus/$1.log seeds=()
    mkdir -p "$corpus"
    if [[ $1 == index ]]; then
        .dev/fuzz/tests/fuzz/seed_index >"$corpus/seed" || return
    else
        seeds=(-dict=tests/fuzz/words.dict "tests/fuzz/seeds/$1")
    fi
    if G_SLICE=always-malloc G_DEBUG=fatal-criticals UBSAN_OPTIONS=print_stacktrace=1 \
        ".dev/fuzz/tests/fuzz/fuzz_$1" -max_total_time="$2" -timeout=60 -max_len=16384 \
        -artifact_prefix="$corpus-" "$corpus" "${seeds[@]}" 2>"$log"; then
        say "$1: $(grep DONE "$log")"
    else
        grep -Ev '^#[0-9]+\s' "$log" >&2
        say "FAILED: to see it again, give that file to .dev/fuzz/tests/fuzz/fuzz_$1"
        return 1
    fi
}

# dev_fuzz [SECONDS] [TARGETS...]
dev_fuzz() {
    local target targets=("${@:2}") status=0
    if ((${#targets[@]} == 0)); then
        for target in tests/fuzz/fuzz_*.c; do
            targets+=("$(basename "${target#*/fuzz_}" .c)")
        done
    fi
    need_c_libraries
    need_clang
    need_python build
    build_fuzzers "${targets[@]}"
    for target in "${targets[@]}"; do
        run_fuzzer "$target" "${1:-600}" || status=1
    done
    return $status
}
