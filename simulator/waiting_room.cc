#include "simulator/waiting_room.h"

#include <algorithm>

namespace berth {

WaitingRoom::WaitingRoom(const std::vector<Job>& jobs,
                         const std::vector<SimulatedNode>& nodes, int64_t crowd)
    : jobs_(jobs), crowd_(crowd) {
  for (const SimulatedNode& node : nodes) {
    for (const auto& [type, amount] : node.capacity)
      capacity_[type] += static_cast<double>(amount);
  }
}

bool WaitingRoom::Arrive(uint32_t job) {
  const Likeness likeness = LikenessOf(job);
  int64_t& inside = inside_[likeness];
  if (outside_.contains(likeness) ||
      (all_inside_ >= crowd_ && inside > MostAtOnce(*jobs_[job].shape))) {
    outside_[likeness].push_back(job);
    ++kept_out_;
    return false;
  }
  ++inside;
  ++all_inside_;
  return true;
}

std::optional<uint32_t> WaitingRoom::Leave(uint32_t job) {
  const Likeness likeness = LikenessOf(job);
  const auto line = outside_.find(likeness);
  if (line == outside_.end() ||
      inside_[likeness] - 1 > MostAtOnce(*jobs_[job].shape)) {
    if (--inside_[likeness] == 0) inside_.erase(likeness);
    --all_inside_;
    return std::nullopt;
  }
  const uint32_t next = line->second.front();
  line->second.pop_front();
  if (line->second.empty()) outside_.erase(line);
  return next;
}

WaitingRoom::Likeness WaitingRoom::LikenessOf(uint32_t job) const {
  const Job& one = jobs_[job];
  return {one.shape.get(), one.owner.get(), one.priority, one.expected_seconds,
          one.time_limit};
}

int64_t WaitingRoom::MostAtOnce(const JobShape& shape) const {
  auto most = static_cast<double>(jobs_.size());
  for (const auto& [type, amount] : *shape.part) {
    const auto total = capacity_.find(type);
    most = std::min(most, total == capacity_.end()
                              ? 0
                              : total->second / static_cast<double>(amount));
  }
  return static_cast<int64_t>(most);
}

}  // namespace berth
