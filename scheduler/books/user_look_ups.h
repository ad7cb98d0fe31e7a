#ifndef BERTH_SCHEDULER_BOOKS_USER_LOOK_UPS_H_
#define BERTH_SCHEDULER_BOOKS_USER_LOOK_UPS_H_

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "scheduler/model/change_log.h"
#include "scheduler/model/checkpoint.h"
#include "scheduler/model/input.h"

namespace berth {

// The applications of a partition that wait for their user's groups, and the
// answers that are still fresh.
class UserLookUps {
 public:
  using Groups = absl::StatusOr<std::vector<std::string>>;
  using Entry = std::variant<AllocationEntry, ReleaseEntry>;

  struct Awaiting {
    NewApplication application;
    // What came for the application meanwhile, in order.
    std::vector<Entry> deferred;
  };
  // The same, while it waits.
  struct Waiting : Recorded<LookUpRecord> {
    std::list<Recorded<DeferredRecord>> deferred;
  };

  // Deferred entries are counted in `waiting_entries`.
  UserLookUps(size_t& waiting_entries, ChangeLog& changes)
      : waiting_entries_(waiting_entries), changes_(changes) {}

  bool empty() const { return awaiting_.empty(); }
  int64_t size() const { return static_cast<int64_t>(awaiting_.size()); }
  // By application.
  const absl::node_hash_map<std::string, Waiting>& all() const {
    return awaiting_;
  }
  bool Awaits(const std::string& application) const {
    return !empty() && awaiting_.contains(application);
  }

  // Null if there is no fresh answer.
  const Groups* Cached(const std::string& user, absl::Time now);

  // Returns whether a look-up must be requested: false if one is under way.
  bool Await(NewApplication application, absl::Time now);
  void Defer(const std::string& application, Entry entry);
  Awaiting Take(const std::string& application);
  // Takes out the deferred replays onto `node`, in order of their applications'
  // arrival. If the node existed, the work that they would have left there is
  // released, so that an entry before or after them does not ask for it anew.
  std::vector<AllocationEntry> TakeReplaysOn(const std::string& node,
                                             bool existed);

  // Keeps the answer, and returns who waited for it, in order of arrival.
  std::vector<Awaiting> Resolve(const UserResolved& answer, absl::Time now);

  // The failure to Resolve() with, if a look-up has taken too long.
  std::optional<UserResolved> FindOverdue(absl::Time now) const;
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

 private:
  struct LookUp {
    absl::Time deadline;
    // By order of arrival.
    absl::btree_map<uint64_t, std::string> applications;
  };
  struct Answer {
    Groups groups;
    absl::Time expires;
  };
  using Timers = absl::btree_set<std::pair<absl::Time, std::string>>;

  void DropStaleAnswers(absl::Time now);

  size_t& waiting_entries_;
  ChangeLog& changes_;
  // Numbers applications and deferred entries.
  uint64_t arrivals_ = 0;
  // By application.
  absl::node_hash_map<std::string, Waiting> awaiting_;
  // The applications that have deferred replays, by node and then by arrival.
  absl::flat_hash_map<std::string, absl::btree_map<uint64_t, std::string>>
      replaying_;
  // These are by user.
  absl::flat_hash_map<std::string, LookUp> look_ups_;
  Timers deadlines_;
  absl::flat_hash_map<std::string, Answer> answers_;
  Timers expiries_;
  size_t answer_bytes_ = 0;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_USER_LOOK_UPS_H_
