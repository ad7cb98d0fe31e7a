#ifndef BERTH_SCHEDULER_MODEL_JOURNAL_JOURNAL_H_
#define BERTH_SCHEDULER_MODEL_JOURNAL_JOURNAL_H_

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/model/journal/tallies.h"
#include "scheduler/model/run_update.h"

namespace berth {

// What a ClusterContext keeps for those who watch it. No decision reads it.
struct Journal {
  // Each RM has a time of its own, but the events of all run oldest first.
  void AdvanceTo(absl::Time time) { now = std::max(now, time); }

  // Pass what StartTiming() gave to StopTiming(), or drop it.
  int64_t StartTiming() const { return stopwatch == nullptr ? 0 : stopwatch(); }
  // The same for a phase that takes little longer than reading the clock. After
  // the first thousand, one in 16 is timed and stands for the others.
  int64_t StartSample(Phase phase) {
    const uint64_t turn = samples[phase].turns++;
    return turn < 1000 || turn % 16 == 0 ? StartTiming() : kUntimed;
  }
  void StopTiming(Phase phase, int64_t start) {
    if (stopwatch == nullptr) return;
    double& seconds = samples[phase].seconds;
    if (start != kUntimed)
      seconds = static_cast<double>(stopwatch() - start) * 1e-9;
    tally.latencies[phase].Observe(seconds);
  }
  // Returns what `work` returns.
  template <typename Work>
  auto Time(Phase phase, const Work& work) {
    const int64_t start = StartSample(phase);
    auto result = work();
    StopTiming(phase, start);
    return result;
  }

  static constexpr int64_t kUntimed = -1;
  struct Sample {
    uint64_t turns = 0;
    double seconds = 0;
  };
  PerEnumerator<Phase::kQueueSort, Sample> samples;

  EventRing events;
  ClusterTally tally;

  // For the history, which is kept only if its owner sets this, and then takes
  // it.
  bool keeps_runs = false;
  int64_t lives = 0;
  // The updates that are complete, oldest first, and about how large they are.
  // The partitions have the others.
  std::deque<RunUpdate> runs;
  size_t run_bytes = 0;
  int64_t dropped_runs = 0;
  std::vector<ControlKey> lifted;

  absl::Time now = absl::InfinitePast();
  // Gives nanoseconds. The scheduler has no clock, so nothing is timed unless
  // its owner lends it this.
  int64_t (*stopwatch)() = nullptr;
};

// One RM's own events, collected for its shim. What does not fit is dropped.
class EventFeed {
 public:
  static constexpr absl::Duration kInterval = absl::Seconds(2);
  // So that a batch fits in a response.
  static constexpr size_t kMostBytes = size_t{1} << 20;

  // With 0, as at first, it collects nothing.
  void set_capacity(size_t capacity) { capacity_ = capacity; }

  bool has_room() const {
    return records_.size() < capacity_ && bytes_ < kMostBytes;
  }
  void Add(EventKind kind, absl::Time time,
           const EventNames<absl::string_view>& names, const Size& amount) {
    bytes_ += sizeof(EventRecord) + names.object.size() +
              names.reference.size() + names.note.size() +
              names.second_note.size();
    if (amount != nullptr) {
      for (const auto& entry : *amount)
        bytes_ += entry.first.size() + sizeof(entry);
    }
    records_.push_back(
        {.kind = kind,
         .time = time,
         .names = {std::string(names.object), std::string(names.reference),
                   std::string(names.note), std::string(names.second_note)},
         .amount = amount});
  }

  // InfiniteFuture() while it is empty.
  absl::Time NextDeadline() const {
    return records_.empty() ? absl::InfiniteFuture()
                            : records_.front().time + kInterval;
  }
  std::vector<EventRecord> Take() {
    bytes_ = 0;
    return std::exchange(records_, {});
  }

 private:
  size_t capacity_ = 0;
  size_t bytes_ = 0;
  std::vector<EventRecord> records_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_JOURNAL_JOURNAL_H_
