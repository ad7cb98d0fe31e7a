#ifndef BERTH_SCHEDULER_VIEWS_OUTLINES_H_
#define BERTH_SCHEDULER_VIEWS_OUTLINES_H_

#include "scheduler/partition.h"
#include "scheduler/views/views.h"

// What the full and the brief views have in common: all but the lists of
// allocations and asks, and an application's reservations.
namespace berth {

NodeView OutlineOf(const Node& node, const TypeTable& types);
ApplicationView OutlineOf(const Application& application,
                          const TypeTable& types);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_OUTLINES_H_
