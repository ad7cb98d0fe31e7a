#ifndef BERTH_TESTS_HISTORIES_JOB_HISTORY_H_
#define BERTH_TESTS_HISTORIES_JOB_HISTORY_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/histories/checked_cluster.h"
#include "tests/histories/dice.h"

namespace berth::testing {

enum class Estimates { kTrue, kWrong, kMissing };

// A seeded cluster in which jobs run for as long as they need. A few large ones
// come among a stream of small ones that always keeps some waiting. Each job is
// an application, with one ask or a gang of placeholders. Nothing is preempted.
class JobHistory : private Dice {
 public:
  static constexpr int kLongestRun = 60;

  // With `ranked`, there are priorities and guarantees.
  JobHistory(uint64_t seed, Estimates estimates, bool ranked);

  // Goes on to the next arrival, end or deadline, and settles.
  void Step();
  // Until then, a job is submitted whenever few are waiting.
  void EndStream() { streams_ = false; }

  // Of the jobs that could ever start; large ones count before they arrive.
  int waiting() const { return waiting_small_ + waiting_large_; }
  int waiting_large() const { return waiting_large_; }
  absl::Duration elapsed() const;
  CheckedCluster& cluster() { return cluster_; }

  // Takes the replies so far, and shows `on_cue` those that cue an autoscaler.
  void Listen();
  std::function<void(const Unschedulable&)> on_cue;

 private:
  struct Job {
    absl::Duration duration;
    bool large = false;
    bool started = false;
  };

  std::string RandomQueues();
  void AddNodes();
  void Submit(bool large);

  Estimates estimates_;
  bool ranked_;
  // Whether wrong estimates are all far too short, or err both ways.
  bool all_too_short_;
  // Of 8 cores each, and open. The first two also have 4 GPUs.
  int nodes_;
  // That a job may want under every limit.
  int most_cores_;
  CheckedCluster cluster_;
  bool streams_ = true;
  int submitted_ = 0;
  int waiting_small_ = 0;
  int waiting_large_ = 0;
  std::map<std::string, Job> jobs_;
  // An empty name is the arrival of a large job.
  std::multimap<absl::Time, std::string> agenda_;
};

}  // namespace berth::testing

#endif  // BERTH_TESTS_HISTORIES_JOB_HISTORY_H_
