#ifndef BERTH_SCHEDULER_FORECAST_SNAPSHOT_H_
#define BERTH_SCHEDULER_FORECAST_SNAPSHOT_H_

// All that a partition's coming decisions rest on, as plain data that may go to
// another thread. The fields are named as in model/. The long lists are deques,
// so that no page has to move what the earlier ones copied.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/books/partition.h"
#include "scheduler/forecast/forecast.h"

namespace berth {

// An allocation or, without a node, an ask.
struct WorkCopy {
  std::string key;
  std::string node;
  DeviceSet devices = 0;
  Size size;
  std::string selector;
  std::string required_node;
  std::shared_ptr<const AskDetails> details;
  absl::Time created;
  RunTime run_time;
  absl::Time due;
  uint64_t arrival = 0;
  AskTraits traits;
  int32_t remaining = 0;
  Dialect dialect = Dialect::kAllocations;
  Departure departure = Departure::kNone;
};

struct NodeCopy {
  NodeEntry entry;
  std::vector<WorkCopy> foreign;
};

// Of a queue that the partition's configuration does not describe.
struct QueueCopy {
  std::string path;
  bool leaf = true;
  std::shared_ptr<const QueueConfig> config;
  QueueSettings settings;
};

struct ApplicationCopy {
  std::string id;
  Submitter submitter;
  std::string queue;
  uint64_t arrival = 0;
  absl::Time submitted;
  ApplicationState state = ApplicationState::kNew;
  bool started = false;
  std::optional<NamedResource> replayed;
  std::optional<absl::Duration> placeholder_timeout;
  bool hard_gang = false;
  bool stops_whole = false;
  std::string required_level;
  std::string preferred_level;
  NamedResource gang_wanted;
  bool gang_was_placed = false;
  std::optional<absl::Time> gang_deadline;
  // In order of arrival.
  std::vector<WorkCopy> work;
};

struct ReservationCopy {
  std::string application;
  std::string key;
  uint64_t number = 0;
  ReservationReason reason = ReservationReason::kPlanned;
  std::vector<std::pair<std::string, DeviceSet>> placements;
  std::optional<absl::Time> waits_until;
  Seconds since = 0;
  // Indexes in LimitsOf().
  std::optional<size_t> line;
  std::vector<size_t> limits;
  // Without its limits. Its ends count from the time of the copy.
  Booking booking;
};

// The limits of an application, in the order of ForEachLimit().
std::vector<Limit> LimitsOf(const Application& application);

// What it takes to run the scheduler.
struct BooksCopy {
  // False once the partition is reloaded between two pages, or has an
  // application that is too large. Freeing the rest then would hold up a page.
  bool complete = true;
  SchedulerOptions options;
  std::shared_ptr<const PartitionConfig> config;
  std::vector<std::pair<std::string, TypeId>> types;
  GpuMixes::Entries gpu_mixes;
  UsageHistory history;
  Seconds holder_started_at = -1;
  // Parents before their children.
  std::deque<QueueCopy> queues;
  std::deque<NodeCopy> nodes;
  std::deque<ApplicationCopy> applications;
  std::deque<ReservationCopy> reservations;
};

// An application's place among those that wait in its leaf.
struct WaiterCopy {
  std::string id;
  ApplicationRank rank;
  double user_share = 0;
  // A gang is one.
  int64_t asks = 0;
  std::string first_key;
  // The keys that have booked a start, with that start.
  std::vector<std::pair<std::string, Seconds>> booked;
};

struct LeafCopy {
  QueuePolicy policy;
  std::deque<WaiterCopy> waiters;
};

struct Snapshot {
  // Of the last page.
  absl::Time time;
  // With all that have pending asks.
  std::deque<LeafCopy> leaves;
  // Nothing if the partition is too large.
  std::optional<BooksCopy> books;

  bool has_books() const { return books.has_value() && books->complete; }
};

// Takes a snapshot, a page at a time.
class SnapshotTaker {
 public:
  explicit SnapshotTaker(ForecastLimits limits) : limits_(limits) {}

  // Returns whether the snapshot is complete.
  bool CopyPage(const Partition& partition, absl::Time now);
  const Snapshot& snapshot() const { return snapshot_; }

 private:
  void Begin(const Partition& partition);
  // Returns whether it got to the end of the queue's applications.
  bool CopyFromQueue(const Partition& partition, const Queue& queue);

  ForecastLimits limits_;
  Snapshot snapshot_;
  // How many more entries this page may have.
  int64_t page_left_ = 0;

  // As of the first page. What arrives after that is left out.
  std::optional<absl::Time> registered_;
  uint64_t arrivals_ = 0;
  // What is still to copy. The last is next.
  std::vector<std::string> nodes_;
  std::vector<std::string> queues_;
  // In that queue: the arrival to go on from, or 0 if it has not been begun.
  uint64_t next_arrival_ = 0;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_FORECAST_SNAPSHOT_H_
