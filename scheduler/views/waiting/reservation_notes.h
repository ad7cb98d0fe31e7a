#ifndef BERTH_SCHEDULER_VIEWS_WAITING_RESERVATION_NOTES_H_
#define BERTH_SCHEDULER_VIEWS_WAITING_RESERVATION_NOTES_H_

#include <string>

#include "absl/time/time.h"
#include "scheduler/views/waiting/room_survey.h"

namespace berth {

// What to add to the two texts of a Reason. Either may be empty.
struct ReservationNotes {
  std::string message;
  std::string remedy;
};

// For a group that lacks room: whose reservation has the nodes that it could
// use, for how long it could borrow what is reserved, and which line it stands
// in itself.
ReservationNotes DescribeReservations(const Partition& partition,
                                      const AskGroup& group,
                                      const RoomSurvey& room, absl::Time now);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_WAITING_RESERVATION_NOTES_H_
