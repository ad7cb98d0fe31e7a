#ifndef BERTH_SCHEDULER_BOOKS_RUN_LOG_H_
#define BERTH_SCHEDULER_BOOKS_RUN_LOG_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/btree_map.h"
#include "core/type_table.h"
#include "scheduler/model/application.h"
#include "scheduler/model/journal/journal.h"
#include "scheduler/model/records.h"

namespace berth {

// Collects what a partition's applications have done since the history last
// took it. The cost of taking follows the applications that have changed, and
// work that merely goes on running costs nothing.
class RunLog {
 public:
  RunLog(const std::string& partition, const TypeTable& types, Journal& journal)
      : partition_(partition),
        types_(types),
        journal_(journal),
        life_(++journal.lives) {}

  int64_t life() const { return life_; }

  void Open(Application& application);
  void Close(const Application& application);
  void NoteRejection(const ApplicationView& record);
  // Before it enters the state, and before it leaves its queue for another.
  void NoteState(const Application& application, ApplicationState state);
  void NoteMove(const Application& application);

  // These are for allocations of applications that are placed and not held.
  void NoteCharge(const Allocation& allocation, int sign) {
    if (allocation.application->meter != nullptr) Charge(allocation, sign);
  }
  void NotePlacement(const Allocation& allocation, double wait_seconds) {
    if (allocation.application->meter != nullptr)
      CountWait(allocation, wait_seconds);
  }
  // `started` is absent if the shim has not said.
  void NoteReplay(const Allocation& allocation,
                  std::optional<absl::Time> started);
  void NoteEnd(const Allocation& allocation);
  // Fills in the part that is about the victim.
  void NoteVictim(const Allocation& victim, PreemptedWork work);

  // How many applications have news.
  size_t size() const { return changed_.size(); }
  // Moves that many updates at most to the journal.
  void Flush(size_t most = SIZE_MAX);

 private:
  RunUpdate& UpdateOf(const Application& application);
  RunMeter::Sums& SumsOf(const Application& application) {
    if (application.meter->news == nullptr) UpdateOf(application);
    return application.meter->sums;
  }
  void Charge(const Allocation& allocation, int sign);
  void CountWait(const Allocation& allocation, double seconds);
  void Finish(const Application& application);
  void Hand(RunUpdate update);

  const std::string& partition_;
  const TypeTable& types_;
  Journal& journal_;
  const int64_t life_;
  // By arrival.
  absl::btree_map<uint64_t, const Application*> changed_;
  // Flush() goes on from here, so that busy applications cannot keep others
  // waiting.
  uint64_t next_ = 0;
};

// Up to `now`. Nothing for work that a trace leaves out: placeholders, and
// victims, which run again.
std::optional<TaskBatch> TaskOf(const Allocation& allocation, absl::Time now);

// About how much memory it takes.
size_t BytesOf(const RunUpdate& update);

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_RUN_LOG_H_
