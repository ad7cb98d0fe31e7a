#ifndef BERTH_SCHEDULER_BOOKS_RECORDER_H_
#define BERTH_SCHEDULER_BOOKS_RECORDER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "scheduler/books/run_log.h"
#include "scheduler/model/journal/journal.h"
#include "scheduler/model/node.h"
#include "scheduler/model/quota.h"

namespace berth {

// Why an ask or allocation goes.
enum class Ending : uint8_t {
  kReleased,
  kPreempted,
  kTimedOut,
  kReplaced,
  kNodeRemoved,
};

// Turns what happens in a partition into events and counts. Of the things that
// it is shown, it changes only the fields that are said to be its own.
//
// A `sign` is 1 for what comes and -1 for what goes.
class Recorder {
 public:
  // `partition` is the qualified name, which may be set later.
  Recorder(const std::string& partition, Journal& journal, EventFeed& feed,
           const TypeTable& types, RunLog& runs)
      : partition_(partition),
        journal_(journal),
        feed_(feed),
        types_(types),
        runs_(runs) {}

  // Applications. (recorder.cc)

  // While its accounts are open.
  void NoteApplication(Application& application, int sign);
  // Likewise, when it is moved from its queue, or to it.
  void NoteQueue(const Application& application, int sign);
  // `queue` is the one that it asked for, or null if there is none such.
  void NoteRejection(absl::string_view id, absl::string_view reason,
                     const Queue* queue);
  // Before it enters `state`.
  void NoteState(const Application& application, ApplicationState state,
                 absl::string_view reason);
  void NoteExpiry(absl::string_view id);
  // After a reload. `former` is what ChargedGroup() was before it, or empty.
  void NoteRelinked(const Application& application, absl::string_view former);

  // Asks and allocations. (recorder.cc)

  // Once it is pending.
  void NoteAsk(Allocation& ask);
  void NoteObstacle(const AskGroup& group, const Obstacle& obstacle);
  void NoteWithinLimits(Allocation& ask);
  void NoteNoVictim(AskGroup& holder);
  void NoteRefusal(const Allocation& ask, const Node& node,
                   absl::string_view reason);
  void NoteTooLarge(const Allocation& ask, const Allocation& placeholder);
  // Once it is charged. The first is for one that Berth has placed.
  void NotePlacement(Allocation& allocation);
  void NoteReplay(Allocation& allocation);
  // Before it is taken off the books.
  void NoteEnd(const Allocation& allocation, Ending ending);
  // After the sums have changed.
  void NoteCharge(const Allocation& allocation, const Node& node, int sign);
  void NoteReservation(const AskGroup& group,
                       const std::vector<Placement>& placements, int sign);
  void NoteTimeLimit(const Allocation& allocation);
  void NoteVictim(const Allocation& victim, const Allocation& ask,
                  PreemptionCause cause);
  void NoteVictims(const std::vector<Allocation*>& victims,
                   const Queue& above_maximum);

  // Nodes and queues. (recorder_layout.cc)

  void NoteNode(const Node& node, int sign);
  void NoteControl(const Control& control);
  void NoteSchedulable(const Node& node);
  // After an update, with what they were before.
  void NoteAmounts(const Node& node, const Resource& capacity,
                   const Resource& occupied);

  void NoteNewQueue(const Queue& queue, EventKind kind);
  void NoteQueueGone(const Queue& queue);
  // Each before the queue takes it.
  void NoteConfig(const Queue& queue, const QueueConfig& config);
  void NoteSettings(const Queue& queue, const QueueSettings& settings);

 private:
  void Add(EventKind kind, const EventNames<absl::string_view>& names,
           const Size& amount = nullptr) {
    if (!journal_.events.enabled()) return;
    journal_.events.NameSource(runs_.life(), partition_);
    journal_.events.Add(kind, journal_.now, names, amount);
    if (feed_.has_room()) feed_.Add(kind, journal_.now, names, amount);
  }
  void Add(EventKind kind, const EventNames<absl::string_view>& names,
           const NamedResource& amount);
  void Add(EventKind kind, const EventNames<absl::string_view>& names,
           const Resource& amount);

  void NoteLimit(Allocation& ask, const Obstacle& limit);
  // `limit` is null if no limit on running applications holds it.
  void SetHold(Application& application, const Obstacle* limit);
  void CompareLimits(const Queue& queue, const QueueConfig* wanted);

  void NoteMembership(const Application& application, int sign);

  const std::string& partition_;
  Journal& journal_;
  EventFeed& feed_;
  const TypeTable& types_;
  RunLog& runs_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_RECORDER_H_
