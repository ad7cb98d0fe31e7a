#ifndef BERTH_TESTS_BENCH_GPUS_H_
#define BERTH_TESTS_BENCH_GPUS_H_

#include <random>

#include "tests/bench/rig.h"

namespace berth::bench {

// A cluster like that of Alibaba's trace of 2023, where a GPU counts 1,000.

Size MakeGpuSize(int64_t millicores, int64_t gibibytes, int64_t milligpus);

// Adds the trace's common kinds of GPU node: 1,205 nodes for each unit of
// `scale`. Returns how much GPU they have.
int64_t AddGpuNodes(Rig& rig, int scale);

// One of some 200 invented sizes: shares, whole GPUs, and a few with none.
Size RandomPod(std::mt19937& random);

}  // namespace berth::bench

#endif  // BERTH_TESTS_BENCH_GPUS_H_
