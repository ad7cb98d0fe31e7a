#ifndef BERTH_SCHEDULER_PLANNING_WAIT_REASONS_H_
#define BERTH_SCHEDULER_PLANNING_WAIT_REASONS_H_

// Why an ask waits, in words, by the checks that planning itself decides by.

#include <optional>
#include <string>

#include "scheduler/books/partition.h"

namespace berth {

// The code of asks that nothing blocks.
inline constexpr char kReady[] = "ready";

// How the remedy of an ask that lacks room begins, if that room may come and if
// it cannot. views/waiting/way_out.h goes on from there.
inline constexpr char kWaitForTurn[] = "wait for its turn";
inline constexpr char kAskForLess[] = "waiting cannot help: ask for less";

// `queue root.a`, or `user alice in root.a`.
std::string OwnerOf(Limit limit);
// `ask "k" of application "a"`, or `the gang of application "a"`.
std::string HolderOf(const Reservation& reservation);

// The first maximum that `group` would pass even if nothing else ran.
std::optional<Obstacle> FindTooLowMaximum(const AskGroup& group);

// For an ask whose required node is unknown or could never hold it.
std::optional<Reason> FindFaultOfRequiredNode(const Partition& partition,
                                              const Shape& shape);

// For a group that an administrator holds back.
std::optional<Reason> FindControlReason(const Partition& partition,
                                        const AskGroup& group);

// For an allocation that is held.
Reason HoldReason(const Allocation& allocation);

// What to say of a group that is within its quota and has no nodes.
struct NodeReasons {
  Reason (*single)(const Partition&, const Shape&);
  Reason (*gang)(const Partition&, const AskGroup&);
};

// The first thing that blocks `group`, unless a maximum is too low for it
// altogether. Each message continues "the ask ...".
Reason FindReason(const Partition& partition, const AskGroup& group,
                  NodeReasons of_nodes);

// The same for listings, which cannot afford a look at every node for each ask.
Reason FindBriefReason(const Partition& partition, const AskGroup& group);

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_WAIT_REASONS_H_
