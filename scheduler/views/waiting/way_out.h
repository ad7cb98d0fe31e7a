#ifndef BERTH_SCHEDULER_VIEWS_WAITING_WAY_OUT_H_
#define BERTH_SCHEDULER_VIEWS_WAITING_WAY_OUT_H_

// What would start an ask that lacks room, though other work may go first.

#include <string>

#include "scheduler/model/records.h"
#include "scheduler/views/waiting/room_survey.h"

namespace berth {

// Whether it names a limit or a lack of nodes.
bool IsLackOfRoom(const Reason& reason);

// The remedy of such a reason, followed by the changes to limits and nodes that
// together would start `ask` now. They are enough, and may be more than that.
std::string FindWayOut(const Partition& partition, const Allocation& ask,
                       const Reason& reason, const RoomSurvey& room);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_WAITING_WAY_OUT_H_
