#ifndef BERTH_SCHEDULER_VIEWS_WAITING_ROOM_SURVEY_H_
#define BERTH_SCHEDULER_VIEWS_WAITING_ROOM_SURVEY_H_

// How much of an ask or gang the nodes have room for, and whose reservations
// keep more from it.

#include <cstdint>
#include <string>
#include <vector>

#include "scheduler/model/domain.h"
#include "scheduler/model/reservation.h"

namespace berth {

struct Partition;

// It counts slots. A slot is room for any one of the members.
struct RoomSurvey {
  struct Kept {
    const Reservation* reservation = nullptr;
    // The first by id.
    const Node* node = nullptr;
    int64_t slots = 0;
  };

  // Whether a member requires a node. Then the rest is empty.
  bool pinned = false;
  // The size of a slot, and the selectors that its node must match.
  Resource size;
  std::vector<std::string> selectors;

  // Those that it may take now.
  int64_t offered = 0;
  // Those that it could take if no planned reservation claimed any, and how
  // many nodes have these.
  int64_t unclaimed = 0;
  int64_t nodes = 0;
  // Those that reservations keep from it, oldest reservation first.
  std::vector<Kept> kept;
};

// Looks at every node in `domain`, which is null for anywhere.
RoomSurvey SurveyRoom(const Partition& partition, const AskGroup& group,
                      const Domain* domain);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_WAITING_ROOM_SURVEY_H_
