#include "simulator/node_sizes.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <set>
#include <utility>

namespace berth {
namespace {

Size Multiple(NamedResource unit, int64_t times) {
  for (auto& [type, amount] : unit) amount *= times;
  return std::make_shared<NamedResource>(std::move(unit));
}

// Up to `most`.
int64_t UnitsIn(const NamedResource& capacity, const NamedResource& unit,
                int64_t most) {
  for (const auto& [type, amount] : unit) {
    const auto has = capacity.find(type);
    most = std::min(most, has == capacity.end() ? 0 : has->second / amount);
  }
  return most;
}

}  // namespace

NodeSizes::NodeSizes(const std::vector<SimulatedNode>& nodes) {
  for (const SimulatedNode& node : nodes) ++counts_[node.capacity];
  for (const auto& [capacity, count] : counts_) {
    for (const auto& [type, amount] : capacity) {
      if (amount > 0) largest_[type] = std::max(largest_[type], amount);
    }
  }
}

std::vector<Tasks> NodeSizes::Pack(const NamedResource& unit,
                                   int32_t count) const {
  // How many nodes hold each number of units.
  std::map<int64_t, int64_t, std::greater<>> holding;
  for (const auto& [capacity, nodes] : counts_) {
    if (const int64_t units = UnitsIn(capacity, unit, count))
      holding[units] += nodes;
  }
  if (holding.empty()) return {{Multiple(unit, count), 1}};

  const auto is_enough = [&](const auto& candidate) {
    const int64_t each = candidate.first;
    const int64_t rest = count % each;
    int64_t whole = 0;
    bool spare = rest == 0;
    for (const auto& [units, nodes] : holding) {
      whole += units / each * nodes;
      spare |= units % each >= rest;
    }
    return whole >= count / each + (spare ? 0 : 1);
  };
  const auto chosen = std::ranges::find_if(holding, is_enough);
  const auto each = static_cast<int32_t>(
      (chosen == holding.end() ? holding.begin() : chosen)->first);
  std::vector<Tasks> tasks = {{Multiple(unit, each), count / each}};
  if (count % each > 0) tasks.push_back({Multiple(unit, count % each), 1});
  return tasks;
}

int64_t NodeSizes::NodesFor(const NamedResource& total) const {
  int64_t nodes = 1;
  for (const auto& [type, amount] : total) {
    const auto most = largest_.find(type);
    if (most != largest_.end())
      nodes = std::max(nodes, (amount - 1) / most->second + 1);
  }
  return nodes;
}

std::vector<Tasks> SplitEvenly(const NamedResource& total, int32_t count,
                               int64_t units_per_gpu) {
  const auto step_of = [&](const std::string& type) -> int64_t {
    if (type == kVcore) return 1000;
    return type == kGpu ? units_per_gpu : 1;
  };
  // The first `steps % count` tasks get one step more, so sizes change there.
  std::set<int64_t> ends = {count};
  for (const auto& [type, amount] : total)
    ends.insert(amount / step_of(type) % count);
  ends.erase(0);

  std::vector<Tasks> tasks;
  int64_t first = 0;
  for (const int64_t end : ends) {
    auto size = std::make_shared<NamedResource>();
    for (const auto& [type, amount] : total) {
      const int64_t steps = amount / step_of(type);
      const int64_t own = steps / count + (first < steps % count ? 1 : 0);
      if (own > 0) (*size)[type] = own * step_of(type);
    }
    if (!size->empty())
      tasks.push_back({std::move(size), static_cast<int32_t>(end - first)});
    first = end;
  }
  return tasks;
}

}  // namespace berth
