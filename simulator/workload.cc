#include "simulator/workload.h"

#include <algorithm>
#include <utility>

#include "scheduler/model/run_time.h"

namespace berth {

NamedResource CapacityOf(const std::vector<SimulatedNode>& nodes) {
  NamedResource capacity;
  for (const SimulatedNode& node : nodes) {
    for (const auto& [type, amount] : node.capacity)
      capacity[type] += std::min(amount, INT64_MAX - capacity[type]);
  }
  return capacity;
}

JobShape LooseTasks(NamedResource size, int32_t count) {
  const Size shared = std::make_shared<NamedResource>(std::move(size));
  return {.tasks = {{shared, count}}, .part = shared};
}

JobShape GangOf(std::vector<Tasks> tasks) {
  if (tasks.size() == 1 && tasks.front().count == 1) {
    return LooseTasks(*tasks.front().size);
  }
  auto total = std::make_shared<NamedResource>();
  for (const auto& [size, count] : tasks) {
    for (const auto& [type, amount] : *size) (*total)[type] += amount * count;
  }
  return {.tasks = std::move(tasks), .gang = true, .part = std::move(total)};
}

void Job::SetEstimate(absl::Duration expected) {
  static_assert(kLongestEstimate <= INT32_MAX);
  expected_seconds = static_cast<int32_t>(EstimateOf(expected));
}

}  // namespace berth
