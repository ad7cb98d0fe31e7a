#ifndef BERTH_SCHEDULER_VIEWS_EVENT_WORDING_H_
#define BERTH_SCHEDULER_VIEWS_EVENT_WORDING_H_

#include <string>

#include "scheduler/model/journal/event_ring.h"

namespace berth {

// The numbers are those of YuniKorn's EventRecord.
struct EventWording {
  enum class Type { kRequest = 1, kApp, kNode, kQueue, kUserGroup };
  enum class Change { kNone, kSet, kAdd, kRemove };

  Type type;
  Change change;
  int detail;
  std::string message;
};

// Formats text, so keep it off the loop.
EventWording WordingOf(const EventRecord& event);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_EVENT_WORDING_H_
