#ifndef BERTH_SCHEDULER_QUEUES_PLACEMENT_H_
#define BERTH_SCHEDULER_QUEUES_PLACEMENT_H_

#include <optional>
#include <string>
#include <vector>

#include "core/config/config.h"
#include "scheduler/events.h"

namespace berth {

struct Partition;

// Where the placement rules send an application, and why.
struct Placement {
  // The leaf, in lower case. Absent if the application is to be rejected.
  std::optional<std::string> queue;
  // Whether that leaf does not exist yet.
  bool creates = false;
  // A line for each rule tried, such as `rule 1 (provided): root.x does not
  // exist and the rule does not create`. The last line is what decided.
  std::vector<std::string> steps;
};

// Changes nothing. The application's groups must be known by now.
Placement FindPlacement(const Partition& partition,
                        const NewApplication& application);

}  // namespace berth

#endif  // BERTH_SCHEDULER_QUEUES_PLACEMENT_H_
