#ifndef BERTH_TESTS_SHIMS_STEADY_LOAD_H_
#define BERTH_TESTS_SHIMS_STEADY_LOAD_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "si-proto/scheduler_api.h"

namespace berth {

// A shim that keeps a small cluster full of short tasks, of bursts that preempt
// them, and of gangs. It has no recovery of its own, and fails the test on
// hearing anything that a scheduler which never fails would not say.
class SteadyLoad final : public ResourceManagerCallback {
 public:
  struct Tally {
    int placements = 0;
    int preemptions = 0;
    int replacements = 0;
    int refusals = 0;
  };

  SteadyLoad(SchedulerApi& scheduler, bool predicates, uint32_t seed);

  static si::v1::RegisterResourceManagerRequest Registration();
  // After registering: the nodes, and work that never ends or never fits.
  void Begin();
  // Ends the tasks that are due, and with `more` asks for new ones.
  void Step(bool more);

  // What is still to be placed, ended or answered. Empty once all is at rest.
  std::vector<std::string> Outstanding();
  // The node of each `application/key` that runs.
  std::map<std::string, std::string> Running();
  Tally tally();

  // Of the one ask that fits no node.
  static constexpr int64_t kOversizeCores = 99;

  CallbackOffers offers() const override { return {.predicates = predicates_}; }
  absl::Status Predicates(const si::v1::PredicatesArgs& args) override;
  si::v1::PreemptionPredicatesResponse PreemptionPredicates(
      const si::v1::PreemptionPredicatesArgs& args) override;
  void UpdateAllocation(const si::v1::AllocationResponse& response) override;
  void UpdateApplication(const si::v1::ApplicationResponse& response) override;
  void UpdateNode(const si::v1::NodeResponse& response) override;
  void RegistrationLost(const absl::Status& cause) override;

 private:
  struct Task {
    std::string application;
    int64_t cores = 1;
    absl::Duration length;
    bool placeholder = false;
    // Whether its predicate refuses a third of the nodes.
    bool picky = false;
    std::string node;
    absl::Time ends = absl::InfiniteFuture();
    si::v1::TerminationType release = si::v1::STOPPED_BY_RM;
  };
  struct Gang {
    int size = 0;
    int placed = 0;
    // Real members that have yet to end.
    int left = 0;
  };

  int Between(int low, int high);
  int CountOf(const std::string& application) const;
  bool Refuses(const std::string& key, const std::string& node) const;
  void AddApplication(const std::string& id, const std::string& queue,
                      int gang_size = 0);
  void AskFor(Task task, si::v1::AllocationRequest& request);
  void AddWork(si::v1::AllocationRequest& request);
  void End(const std::string& key, si::v1::AllocationRequest& request);
  void RemoveEndedGangs();
  void NotePlacement(const si::v1::Allocation& placement);
  void NoteRelease(const si::v1::AllocationRelease& release);
  void NoteAnswer(const std::string& id);

  SchedulerApi& scheduler_;
  const bool predicates_;

  std::mutex mutex_;
  std::mt19937 random_;
  int serial_ = 0;
  absl::Time next_burst_;
  // By key, which is never used twice.
  std::map<std::string, Task> tasks_;
  std::map<std::string, Gang> gangs_;
  // The gang of which some placeholders have come, and not all.
  std::string arriving_;
  std::map<std::string, int64_t> used_;
  std::map<std::string, std::string> states_;
  // Nodes, applications and releases.
  std::set<std::string> unanswered_;
  Tally tally_;
};

}  // namespace berth

#endif  // BERTH_TESTS_SHIMS_STEADY_LOAD_H_
