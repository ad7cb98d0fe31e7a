#ifndef BERTH_SCHEDULER_VIEWS_WAITING_GANG_CENSUS_H_
#define BERTH_SCHEDULER_VIEWS_WAITING_GANG_CENSUS_H_

#include <optional>

#include "scheduler/model/ask_group.h"
#include "scheduler/model/domain.h"
#include "scheduler/model/records.h"

namespace berth {

// Why the nodes do not take a gang, from a look at each of them. The partition
// must have some.

struct Partition;

// What would keep it off the nodes even if no work ran there.
std::optional<Reason> FindLastingLackForGang(const Partition& partition,
                                             const AskGroup& group);

// For one that has found no nodes.
Reason TakeGangCensus(const Partition& partition, const AskGroup& group);

// The domain of its required level that has room for most members now, of those
// that could hold most when empty. Null for a group that requires none.
const Domain* FindClosestDomain(const Partition& partition,
                                const AskGroup& group);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_WAITING_GANG_CENSUS_H_
