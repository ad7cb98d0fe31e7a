#ifndef BERTH_SCHEDULER_VIEWS_CONFIG_CHANGES_H_
#define BERTH_SCHEDULER_VIEWS_CONFIG_CHANGES_H_

#include <string>
#include <vector>

#include "core/config/config.h"

// How two versions of a part of queues.yaml differ, a line for each key:
// `max: vcore=8 -> vcore=4`.
namespace berth {

// Leaves out the queues.
std::vector<std::string> DescribeChanges(const PartitionConfig& from,
                                         const PartitionConfig& to);

// Leaves out the children.
std::vector<std::string> DescribeChanges(const QueueConfig& from,
                                         const QueueConfig& to);

}  // namespace berth

#endif  // BERTH_SCHEDULER_VIEWS_CONFIG_CHANGES_H_
