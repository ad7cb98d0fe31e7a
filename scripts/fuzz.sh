#!/bin/bash
# Builds the named fuzz targets, or all, and runs one after the other. Fails if
# any of them finds something.
#
#   scripts/fuzz.sh SECONDS JOBS [TARGET...]
#
# build/fuzz/runs/TARGET keeps the corpus, which the next run goes on from, the
# log, and each input that failed.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t known < <(sed -n 's/^berth_fuzzer(\([a-z]*\) .*/\1/p' tests/fuzz/CMakeLists.txt)
# The longest input of a target, where 4 KiB would only slow it down.
declare -A longest=([quantities]=256 [selectors]=256 [durations]=128 [acls]=256 [requests]=1536)

usage() {
  printf '%s\n' "$1" "usage: make fuzz [SECONDS=N] [TARGET=NAME]" "The targets are: ${known[*]}" >&2
  exit 2
}

[[ ${1:-} =~ ^[1-9][0-9]*$ ]] || usage "SECONDS must be a whole number above 0, not \"${1:-}\"."
seconds=$1
jobs=${2:?usage: $0 SECONDS JOBS [TARGET...]}
targets=("${@:3}")
[[ ${#targets[@]} -gt 0 ]] || targets=("${known[@]}")
for target in "${targets[@]}"; do
  [[ " ${known[*]} " == *" $target "* ]] || usage "There is no fuzz target \"$target\"."
done

scripts/packages.sh build sanitize
cmake --preset fuzz --log-level=WARNING
cmake --build --preset fuzz --parallel "$jobs" --target "${targets[@]/#/fuzz_}"

export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
status=0
for target in "${targets[@]}"; do
  program=build/fuzz/bin/fuzz_$target
  run=build/fuzz/runs/$target
  mkdir -p "$run/corpus"
  "$program" --prepare "$run"
  options=(-max_total_time="$seconds" -max_len="${longest[$target]:-4096}" -timeout=20
    -rss_limit_mb=2048 -artifact_prefix="$run/" -print_final_stats=1 -print_funcs=0)
  # With the scheduler's many edges, weighing inputs takes most of the time.
  [[ $target != requests ]] || options+=(-entropic=0)
  echo "Fuzzing $target for $seconds s; the log is $run/log"
  if "$program" "${options[@]}" -dict="$run/words" "$run/corpus" >"$run/log" 2>&1; then
    awk '$2 == "DONE" { print "  " substr($1, 2) " executions, " $4 " edges, no finding" }' "$run/log"
  else
    grep -v '^#[0-9]' "$run/log" | tail -n 60 >&2
    echo "To repeat it, give that file to $program" >&2
    status=1
  fi
done
exit $status
