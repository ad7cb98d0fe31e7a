#ifndef BERTH_SCHEDULER_BOOKS_WAITING_REPLAYS_H_
#define BERTH_SCHEDULER_BOOKS_WAITING_REPLAYS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/model/change_log.h"
#include "scheduler/model/checkpoint.h"
#include "scheduler/model/input.h"

namespace berth {

// The replays of a partition whose node or application has not come yet. The
// three streams have no order among them, so each gets a short while.
class WaitingReplays {
 public:
  static constexpr absl::Duration kPatience = absl::Seconds(2);

  // They are counted in `waiting_entries`.
  WaitingReplays(size_t& waiting_entries, ChangeLog& changes)
      : waiting_entries_(waiting_entries), changes_(changes) {}

  bool empty() const { return replays_.empty(); }
  // Whether the RM has as many entries waiting as it may.
  bool full() const;

  // Cancel() what it replaces first.
  void Add(AllocationEntry entry, absl::Time now);

  // Drops the replay of the same allocation as `entry`, or those that `release`
  // matches.
  void Cancel(const AllocationEntry& entry);
  void Cancel(const ReleaseEntry& release);

  // By arrival.
  const std::map<uint64_t, Recorded<ReplayRecord>>& all() const {
    return replays_;
  }

  // Numbers for Peek() and Take(), in order of arrival.
  std::vector<uint64_t> OnNode(absl::string_view node) const;
  std::vector<uint64_t> OfApplication(absl::string_view application) const;
  const AllocationEntry& Peek(uint64_t number) const;
  AllocationEntry Take(uint64_t number);

  std::optional<AllocationEntry> TakeOverdue(absl::Time now);
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

 private:
  // Application, key and id.
  using Name =
      std::tuple<absl::string_view, absl::string_view, absl::string_view>;

  // With an empty key, all of the application's.
  std::vector<uint64_t> WithKey(absl::string_view application,
                                absl::string_view key) const;
  void CancelById(absl::string_view application, absl::string_view id);

  size_t& waiting_entries_;
  ChangeLog& changes_;
  uint64_t arrivals_ = 0;
  // By arrival, and so by deadline. The views below point into these.
  std::map<uint64_t, Recorded<ReplayRecord>> replays_;
  absl::btree_map<Name, uint64_t> by_name_;
  absl::btree_map<std::pair<absl::string_view, absl::string_view>, uint64_t>
      by_id_;
  absl::btree_set<std::pair<absl::string_view, uint64_t>> by_node_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_WAITING_REPLAYS_H_
