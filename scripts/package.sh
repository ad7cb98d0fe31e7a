#!/bin/bash
# Makes the Debian packages, with profile-guided optimization: it builds Berth
# with counters, runs the benchmarks' workloads, and builds it again.
#
#   scripts/package.sh JOBS DIRECTORY
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ $# -ne 2 ]]; then
  echo "usage: $0 JOBS DIRECTORY" >&2
  exit 2
fi
jobs=$1
out=build/package

# build FLAGS TARGET... Both builds are in one place, where the counts lie beside the objects.
build() {
  cmake --preset release -B $out --log-level=WARNING -DCMAKE_CXX_FLAGS="$1" \
    -DCMAKE_CXX_COMPILER_LAUNCHER= -DCMAKE_COMPILE_WARNING_AS_ERROR=OFF
  cmake --build $out --parallel "$jobs" --target "${@:2}"
}

build -fprofile-generate grpc_bench scale_bench
find $out -name '*.gcda' -delete
$out/bin/grpc_bench --train
$out/bin/scale_bench --benchmark_filter='^(packing|gpu_asks|backfill|reclaim|gangs)/' >/dev/null
# Threads race on the counters, and what the workloads never ran is not therefore rare.
build '-fprofile-use -fprofile-correction -fprofile-partial-training -Wno-missing-profile' berth
cpack --config $out/CPackConfig.cmake -B "$(realpath -m "$2")"
