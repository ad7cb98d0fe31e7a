#ifndef BERTH_TESTS_BENCH_RIG_H_
#define BERTH_TESTS_BENCH_RIG_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "scheduler/cluster_context.h"

namespace berth::bench {

// Ends the benchmark if a workload did not do what it is there to time.
void Expect(bool holds, const char* what);

Size MakeSize(int64_t cores, int64_t gibibytes);

// A ClusterContext on a virtual clock, which times the calls into it.
class Rig {
 public:
  // `children` are root's, in YAML's flow style.
  explicit Rig(const std::string& children);

  // Their ids are the prefix and a number from 0.
  void AddNodes(int count, const Size& capacity,
                const std::string& prefix = "node-");
  void AddApplication(const std::string& id, const std::string& queue,
                      GangTerms gang = {});

  // Each schedules to rest, and returns all replies.
  std::vector<Reply> Send(AllocationUpdate update);
  std::vector<Reply> Advance(absl::Duration duration);

  absl::Time now() const { return now_; }
  // The time spent inside the scheduler since the last call.
  double TakeSeconds();
  void CheckBooks();

 private:
  std::vector<Reply> Run(std::optional<RmEvent> event);

  ClusterContext context_;
  absl::Time now_ = absl::FromUnixSeconds(1'700'000'000);
  absl::Duration busy_;
};

struct Measurement {
  double seconds = 0;
  int64_t decisions = 0;
};

// At scale 1: 5,000 nodes, full with 100,000 allocations of 200 queues. A
// starved queue takes a third of it back; a decision is an ask that preempts
// and is placed.
Measurement Reclaim(int scale);

// At scale 1: 1,000 gangs of 64 are placed one by one, behind 1,000 that cannot
// fit, while other work comes and goes. A decision is a gang that is placed.
Measurement GangsBehindUnfit(int scale);

}  // namespace berth::bench

#endif  // BERTH_TESTS_BENCH_RIG_H_
