#ifndef BERTH_SCHEDULER_JOURNAL_EVENT_FEED_H_
#define BERTH_SCHEDULER_JOURNAL_EVENT_FEED_H_

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/journal/event_ring.h"

namespace berth {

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

#endif  // BERTH_SCHEDULER_JOURNAL_EVENT_FEED_H_
