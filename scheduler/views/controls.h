#ifndef BERTH_SCHEDULER_VIEWS_CONTROLS_H_
#define BERTH_SCHEDULER_VIEWS_CONTROLS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scheduler/model/controls.h"

namespace berth {

struct Application;
struct Partition;

// Checks what an administrator asks for, and completes it. If it names no
// partition, just one may have its object. A control that is in force can be
// lifted even where its object is gone.
absl::StatusOr<Control> ResolveControl(
    const std::vector<const Partition*>& partitions, const Controls& controls,
    Control wanted);

// A line for each of the application's own, and for the pause of a queue above
// it.
std::vector<std::string> DescribeControls(const Partition& partition,
                                          const Application& application);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_CONTROLS_H_
