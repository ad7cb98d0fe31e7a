#ifndef BERTH_SCHEDULER_BOOKS_ENDED_APPLICATIONS_H_
#define BERTH_SCHEDULER_BOOKS_ENDED_APPLICATIONS_H_

#include <cstdint>
#include <deque>
#include <memory>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/model/application.h"
#include "scheduler/model/records.h"

namespace berth {

// The records of a partition's completed, failed and rejected applications,
// oldest first. Each stays for three days, or until a limit pushes it out: on
// their number, or on their text.
class EndedApplications {
 public:
  using Record = std::shared_ptr<const ApplicationView>;

  // `record.finished` must be set, and no earlier than that of the others.
  void Add(ApplicationView record);

  // Removes and returns the oldest record if it has expired; else null.
  Record TakeExpired(absl::Time now);
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

  const std::deque<Record>& records() const { return records_; }
  const absl::btree_map<ApplicationState, int64_t>& counts() const {
    return counts_;
  }

 private:
  Record TakeOldest();

  std::deque<Record> records_;
  size_t text_bytes_ = 0;
  absl::btree_map<ApplicationState, int64_t> counts_;
};

// An application without its lists of allocations, asks and reservations. That
// is all there is to say of one that has ended.
ApplicationView OutlineOf(const Application& application,
                          const TypeTable& types);

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_ENDED_APPLICATIONS_H_
