#ifndef BERTH_SIMULATOR_SUMMARY_H_
#define BERTH_SIMULATOR_SUMMARY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/numeric/int128.h"
#include "absl/time/time.h"
#include "simulator/scenario.h"
#include "simulator/simulation_log.h"

namespace berth {

// An exact sum of amount × seconds. Bytes over months need more than 64 bits.
class ExactUsage {
 public:
  // Neither may be negative.
  void Add(absl::uint128 amount, absl::Duration duration);

  double ToDouble() const;
  // In plain digits, with a fraction only if there is one.
  std::string ToString() const;

 private:
  absl::uint128 whole_ = 0;
  // Below 10⁹.
  uint64_t billionths_ = 0;
};

struct TypeUsage {
  // By the jobs that completed, in the runs that were not preempted.
  ExactUsage used;
  // By all other runs.
  ExactUsage lost;
  // used ÷ (capacity × makespan), or 0 if that is 0.
  double utilization = 0;
  // What reservations kept idle, as a share of the same. 0 for a queue.
  double kept_idle = 0;
  // used ÷ that of all queues, or 0 if that is 0.
  double share = 0;
};

// Of the jobs that completed or timed out; 0 if there are none. Percentiles are
// by nearest rank.
struct Waits {
  absl::Duration mean;
  absl::Duration p50;
  absl::Duration p95;
  absl::Duration max;
};

// The jobs that are unschedulable for one reason.
struct UnschedulableJobs {
  std::string reason;
  int64_t jobs = 0;
  std::string first_job;
};

// How one type of a queue's guarantee was kept.
struct GuaranteeKept {
  int64_t amount = 0;
  // amount ÷ capacity, or 0 if that is 0.
  double share = 0;
  // ∫ min(usage, amount) ÷ ∫ min(usage + pending, amount), or 1 if that is 0.
  double met = 1;
};

// Of all jobs, or of those in one queue and below it.
struct Figures {
  int64_t jobs = 0;
  int64_t completed = 0;
  int64_t timed_out = 0;
  int64_t unschedulable = 0;
  // The commonest first.
  std::vector<UnschedulableJobs> reasons;
  // From the first arrival until the last job completed or timed out.
  absl::Duration makespan;
  Waits waits;
  // The mean of max(1, (wait + run) ÷ max(10 s, run)) over the same jobs, or 0.
  double bounded_slowdown = 0;
  int64_t preemptions = 0;
  int64_t preempted_jobs = 0;
  // Summed over parts.
  absl::Duration lost_time;
  // Each type that a node has or a job wants.
  absl::btree_map<std::string, TypeUsage> usage;
  absl::btree_map<std::string, GuaranteeKept> guarantees;
};

// How many domains of one level the gangs first lay in.
struct DomainsSpanned {
  std::string level;
  int64_t gangs = 0;
  // How many lay in just one.
  int64_t in_one = 0;
  double mean = 0;
  int64_t max = 0;
};

// Of one run.
struct Summary {
  std::string cluster;
  std::string policy;
  // How much of kGpu one whole GPU is.
  int64_t units_per_gpu = 1;
  int64_t nodes = 0;
  // Of all nodes, for each type of `all.usage`.
  NamedResource capacity;
  absl::btree_map<Skip, int64_t> skipped;
  // The first arrival.
  absl::Duration start;
  Figures all;
  // For each job of the trace.
  std::vector<bool> completed;
  // For each level of the topology, widest first.
  std::vector<DomainsSpanned> spans;
  // By path: each queue below root that had a job in or below it. The empty
  // path has the jobs that no queue took.
  absl::btree_map<std::string, Figures> queues;
};

// `log` is what Simulate() returned for `scenario` and `policy`.
Summary Summarize(const Scenario& scenario, const Policy& policy,
                  const SimulationLog& log);

}  // namespace berth

#endif  // BERTH_SIMULATOR_SUMMARY_H_
