#ifndef BERTH_TESTS_BENCH_RIG_H_
#define BERTH_TESTS_BENCH_RIG_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "scheduler/cluster_context.h"

namespace berth::bench {

// Ends the benchmark if a workload did not do what it is there to time.
void Expect(bool holds, const char* what);

Size MakeSize(int64_t cores, int64_t gibibytes);

// Of `app-APPLICATION`, with the key `kKEY`.
AllocationEntry AskOf(int application, int key, Size size);

int64_t CountPlaced(const std::vector<Reply>& replies);

// A ClusterContext on a virtual clock, which times the calls into it. Events
// and timings are recorded, as in the server.
class Rig {
 public:
  // In YAML's flow style: root's children, keys of the partition that each
  // end with a comma, and root's properties.
  explicit Rig(const std::string& children, const std::string& partition = "",
               const std::string& properties = "");

  // Their ids are the prefix and a number from 0.
  std::vector<Reply> AddNodes(int count, const Size& capacity,
                              const std::string& prefix = "node-",
                              const Tags& attributes = {});
  void RemoveNode(const std::string& id);
  void AddApplication(const std::string& id, const std::string& queue,
                      GangTerms gang = {}, const std::string& user = "bench",
                      Tags tags = {});

  // Sends `make(0)` and so on, 1,000 at a time. Returns how many were placed.
  int64_t SendMany(int count, absl::FunctionRef<AllocationEntry(int)> make);
  // Has the next SendMany() decide nothing until all its asks are pending.
  void HoldBack() { held_back_ = true; }

  // Each schedules to rest, and returns all replies.
  std::vector<Reply> Send(AllocationUpdate update);
  std::vector<Reply> Advance(absl::Duration duration);

  absl::Time now() const { return now_; }
  const Partition& partition() const { return *context_.Partitions().front(); }
  // The time spent inside the scheduler since the last call.
  double TakeSeconds();
  void CheckBooks();

 private:
  std::vector<Reply> Run(std::optional<Input> event);

  ClusterContext context_;
  absl::Time now_ = absl::FromUnixSeconds(1'700'000'000);
  absl::Duration busy_;
  bool held_back_ = false;
};

struct Measurement {
  double seconds = 0;
  int64_t decisions = 0;
};

}  // namespace berth::bench

#endif  // BERTH_TESTS_BENCH_RIG_H_
