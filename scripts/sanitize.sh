#!/bin/bash
# Builds the tests of the preset `sanitize` or `threads`, and runs them.
#
#   scripts/sanitize.sh sanitize|threads JOBS [--build-only]
#
# Reports go to files, and any file fails the run. A test may not notice how a
# server that it started has ended.
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A targets=([sanitize]=all [threads]=threads_test)
if [[ $# -lt 2 || ! -v targets[$1] ]]; then
  echo "usage: $0 sanitize|threads JOBS [--build-only]" >&2
  exit 2
fi
preset=$1
jobs=$2

scripts/packages.sh build sanitize
cmake --preset "$preset" --log-level=WARNING
cmake --build --preset "$preset" --parallel "$jobs" --target "${targets[$preset]}"
[[ ${3:-} != --build-only ]] || exit 0

reports=$PWD/build/$preset/reports
rm -rf "$reports"
mkdir "$reports"
# Unoptimized code has so many frames that keeping them is slow.
export ASAN_OPTIONS="log_path='$reports/asan':detect_stack_use_after_return=0:${ASAN_OPTIONS:-}"
export UBSAN_OPTIONS="log_path='$reports/ubsan':print_stacktrace=1"
export TSAN_OPTIONS="log_path='$reports/tsan':suppressions='$PWD/tests/threads/suppressions.txt'"

status=0
ctest --preset "$preset" --parallel "$jobs" --no-tests=error || status=1
shopt -s nullglob
for report in "$reports"/*; do
  echo "$report:" >&2
  cat "$report" >&2
  status=1
done
exit $status
