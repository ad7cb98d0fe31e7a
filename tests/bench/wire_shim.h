#ifndef BERTH_TESTS_BENCH_WIRE_SHIM_H_
#define BERTH_TESTS_BENCH_WIRE_SHIM_H_

#include <grpcpp/grpcpp.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "absl/types/span.h"
#include "si-proto/si.grpc.pb.h"

namespace berth {

using Requests = std::vector<si::v1::AllocationRequest>;

// Each adds one entry, for the application `app-APPLICATION`. Requests have up
// to 1,000.
si::v1::Allocation& AddAsk(Requests& requests, int application,
                           const std::string& key, int64_t millicores = 1000);
void AddRelease(Requests& requests, int application, const std::string& key);

// A shim on si.v1's streams. It uses gRPC's blocking calls, so that no thread
// of its own adds to a delay. Any failure ends the program.
class WireShim {
 public:
  // `children` are root's, in YAML's flow style.
  WireShim(const std::string& address, const std::string& children);

  // They are called `node-0` and so on, and have 4 GiB for each core.
  void AddNodes(int count, int64_t cores);
  // They are called `app-0` and so on. Each `in_a_row` share one of `root.q0`,
  // `root.q1`..., of which there are `queues`.
  void AddApplications(int count, int queues, int in_a_row = 1);
  // From the first byte sent until that many placements and releases have come.
  absl::Duration Exchange(const Requests& requests, int answers);

 private:
  template <typename Request, typename Response>
  using Stream = std::unique_ptr<grpc::ClientReaderWriter<Request, Response>>;

  std::unique_ptr<si::v1::Scheduler::Stub> stub_;
  grpc::ClientContext contexts_[3];
  Stream<si::v1::AllocationRequest, si::v1::AllocationResponse> allocations_;
  Stream<si::v1::ApplicationRequest, si::v1::ApplicationResponse> applications_;
  Stream<si::v1::NodeRequest, si::v1::NodeResponse> nodes_;
};

}  // namespace berth

#endif  // BERTH_TESTS_BENCH_WIRE_SHIM_H_
