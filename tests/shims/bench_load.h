#ifndef BERTH_TESTS_SHIMS_BENCH_LOAD_H_
#define BERTH_TESTS_SHIMS_BENCH_LOAD_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/demo/local_server.h"
#include "si-proto/si.pb.h"

namespace berth {

// 5,000 nodes of 32 cores, and 100 applications with asks of one core, for the
// rmID `bench`.
struct BenchLoad {
  static constexpr int kNodes = 5'000;
  static constexpr int kApplications = 100;

  explicit BenchLoad(int asks_each);

  si::v1::RegisterResourceManagerRequest registration;
  si::v1::NodeRequest nodes;
  si::v1::ApplicationRequest applications;
  // One request for each application.
  std::vector<si::v1::AllocationRequest> asks;
};

// The `berth serve` that stands beside this program.
struct BenchServer {
  static absl::StatusOr<BenchServer> Start();

  std::unique_ptr<TemporaryDirectory> directory;
  LocalServer server;
};

}  // namespace berth

#endif  // BERTH_TESTS_SHIMS_BENCH_LOAD_H_
