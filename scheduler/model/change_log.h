#ifndef BERTH_SCHEDULER_MODEL_CHANGE_LOG_H_
#define BERTH_SCHEDULER_MODEL_CHANGE_LOG_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

namespace berth {

struct Allocation;
struct Application;
struct DeferredRecord;
struct LookUpRecord;
struct Node;
struct OrphanRecord;
struct Partition;
struct Queue;
struct ReplayRecord;
struct Reservation;

class ChangeLog;

// The records that one registration has given out.
struct RecordIds {
  // That of the RmRecord, which every commit writes.
  static constexpr uint64_t kOfRm = 1;

  // Whether the shim keeps checkpoints. If not, no change is noted.
  bool enabled = false;
  uint64_t last = kOfRm;
  // How many have been written and not erased.
  uint64_t live = 1;
  // Since the last commit.
  std::vector<uint64_t> erased;
};

// A member of everything that has a record. Its destructor erases that record,
// so whoever deletes a thing need not know of checkpoints.
class RecordHook {
 public:
  RecordHook() = default;
  // A copy of a thing has a record of its own.
  RecordHook(const RecordHook& /*other*/) {}
  RecordHook& operator=(const RecordHook&) = delete;
  ~RecordHook() {
    if (state_ != nullptr) Erase();
  }

 private:
  friend class ChangeLog;

  struct State {
    ChangeLog* log = nullptr;
    // 0 until it is first written.
    uint64_t id = 0;
    // Its place in the log, while it has changed.
    std::optional<uint32_t> place;
  };

  void Erase();

  // Null unless the shim keeps checkpoints.
  mutable std::unique_ptr<State> state_;
};

// For what the books keep in the very form of its record.
template <typename Record>
struct Recorded : Record {
  RecordHook record;
};

// The things of a partition that have changed since the last commit. It must
// outlive them, and they must not move.
class ChangeLog {
 public:
  using Subject =
      std::variant<const Partition*, const Queue*, const Node*,
                   const Application*, const Allocation*, const Reservation*,
                   const OrphanRecord*, const ReplayRecord*,
                   const LookUpRecord*, const DeferredRecord*>;
  struct Change {
    uint64_t id = 0;
    Subject subject;
  };

  explicit ChangeLog(RecordIds& ids) : ids_(ids) {}
  ChangeLog(const ChangeLog&) = delete;
  ChangeLog& operator=(const ChangeLog&) = delete;

  // Records are written between steps, so any moment of the step that changes
  // `thing` will do.
  template <typename Thing>
  void Note(const Thing& thing) {
    if (ids_.enabled) Add(thing.record, &thing);
  }

  bool empty() const { return changed_.empty(); }
  // Any one, which then counts as written.
  std::optional<Change> Take();

 private:
  friend class RecordHook;

  struct Entry {
    // Null if the thing has gone since.
    RecordHook::State* state = nullptr;
    Subject subject;
  };

  void Add(const RecordHook& hook, Subject subject);

  RecordIds& ids_;
  std::vector<Entry> changed_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_CHANGE_LOG_H_
