#ifndef BERTH_TESTS_WAITING_JOB_CLUSTER_H_
#define BERTH_TESTS_WAITING_JOB_CLUSTER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/cluster_context.h"
#include "scheduler/views/explain.h"
#include "tests/scheduler/harness/entries.h"

namespace berth::testing {

// `count` asks with the keys k1, k2 and so on, which state their true duration.
struct Job {
  std::string id;
  std::string queue = "root.p.a";
  std::string user = "alice";
  std::string size = "vcore=1";
  int count = 1;
  absl::Duration duration = absl::Hours(1);
  int32_t priority = 0;
  // Then they are placeholders, and each gets a real ask once it is placed.
  bool gang = false;
};

// The queues root.p.a, root.p.b and root.c.
struct Quotas {
  std::string Text() const;

  // By owner, as `explain` names it: `queue root.p`, `queue root.p.a`, or `user
  // alice in root.p.a`.
  std::map<std::string, int64_t> cores;
  std::map<std::string, int64_t> applications;
  // Of root, in YAML's flow style.
  std::string properties;
};

// A scheduler with a shim that answers at once, and runs each job for exactly
// its duration. Unlike in a TestCluster, all that happens at one instant is
// sent before anything is decided.
class JobCluster {
 public:
  // An application and a key.
  using AskId = std::pair<std::string, std::string>;

  explicit JobCluster(Quotas quotas = {});

  // These decide nothing before the next Advance().
  void Send(Input input);
  void AddNode(const std::string& capacity);
  void Submit(const Job& job);
  void Reload(Quotas quotas);

  // With zero, it only decides.
  void Advance(absl::Duration duration = {});

  absl::Time now() const { return now_; }
  const Partition& partition() const { return *context_.Partitions().front(); }
  const Quotas& quotas() const { return quotas_; }
  const Job& job(const std::string& id) const { return jobs_.at(id); }
  // Of each gang, only the first.
  std::vector<AskId> Waiting() const;
  Wait WaitOf(const AskId& ask) const;
  std::optional<absl::Time> StartOf(const AskId& ask) const;

 private:
  void Decide();
  AllocationEntry AskOf(const Job& job, const std::string& key,
                        bool placeholder) const;

  ClusterContext context_;
  Quotas quotas_;
  absl::Time now_ = kStart;
  Output out_;
  int nodes_ = 0;
  std::map<std::string, Job> jobs_;
  std::map<AskId, absl::Time> starts_;
  std::multimap<absl::Time, AskId> ends_;
};

// Gives the cluster seeded limits and nodes, and more jobs than it can run,
// over some hours.
void FillAtRandom(JobCluster& cluster, uint64_t seed);

// How many seeds a property is tried with: `usual`, or more by BERTH_SEEDS.
uint64_t SeedsToTry(uint64_t usual);

}  // namespace berth::testing

#endif  // BERTH_TESTS_WAITING_JOB_CLUSTER_H_
