#!/usr/bin/env bash
# Runs the targets of tests/experiments/fuzz/ under libFuzzer, AddressSanitizer and UBSan.
# Usage: scripts/lib/fuzz.sh [SECONDS [TARGET...]]    By default, each of them for 60 s.
# The corpora, and any input that fails, stay in build-fuzz/. `build-fuzz/TARGET FILE` runs one.
set -euo pipefail
# shellcheck source=scripts/lib/setup.sh
source "$(dirname "$0")/setup.sh"

input=experiments/toolkit/input
evaluation=experiments/toolkit/evaluation
tables="$input/@(cells|data_options|dictionary|file_frame|files|frame|json_records).cpp
        $input/@(line_split|participants|records|table|time_text|times|zone).cpp"
store="engine/store/@(checkpoint|frames|ledger).cpp"
# The sources that each target is about. All else comes from the ordinary build, unchecked.
declare -A checked=(
  [tables]=$tables
  [times]=$tables
  [journal]=$store
  [models]="$store $evaluation/@(decoder|encoder|stored_model).cpp $evaluation/models/*.cpp
            experiments/activeness/stored_models.cpp
            experiments/toolkit/clustering/stored_clusters.cpp kernels/trees/ensemble.cpp
            kernels/linear/additive.cpp kernels/svm/svm.cpp kernels/neural/mlp_pass.cpp"
)
shopt -s extglob

seconds=${1:-60}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(tables times journal models)
build gridwalk >&2
tools=$(conda_environment lint)
# This clang would look for conda's C library and GCC; the ordinary build has the machine's.
mapfile -t library_flags < <(gcc_library_flags)
clang=("$tools/bin/clang++-22" --no-default-config --sysroot=/ "--target=$(g++ -dumpmachine)"
  "--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")")
flags=(-std=c++23 -Wno-cpp -O1 -gline-tables-only -I. -D_GLIBCXX_ASSERTIONS "${library_flags[@]}"
  "-fsanitize=address,undefined,fuzzer-no-link" -fno-sanitize-recover=all)
read -ra libraries < <(ninja -C build -t commands gridwalk | tail -1 | grep -oE '[^ ]+\.(a|so[.0-9]*)( |$)' |
  sed -E 's|^([^/])|build/\1|' | xargs)

for target in "${targets[@]}"; do
  # shellcheck disable=SC2206 # the patterns are to be split and expanded
  sources=(tests/experiments/fuzz/{libfuzzer,"$target"}.cpp ${checked[$target]})
  objects=()
  for source in "${sources[@]}"; do
    objects+=("build-fuzz/objects/$source.o")
  done
  mkdir -p "build-fuzz/corpus/$target" "${objects[@]%/*}"
  printf '%s\n' "${sources[@]}" |
    xargs -P "$(nproc)" -I{} ccache "${clang[@]}" "${flags[@]}" -c {} -o build-fuzz/objects/{}.o
  # GCC and clang group a class's tables differently, so neither's group can stand for the other's.
  printf '%s\n' "${objects[@]}" | xargs -n1 objcopy --remove-section=.group
  # The checked objects come first, so their definitions stand.
  "${clang[@]}" -fsanitize=address,undefined,fuzzer "${objects[@]}" "${libraries[@]}" \
    -Wl,--allow-multiple-definition -o "build-fuzz/$target"
  "build-fuzz/$target" -max_total_time="$seconds" -max_len=4096 -timeout=10 -malloc_limit_mb=256 \
    -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="build-fuzz/$target-" "build-fuzz/corpus/$target"
done
