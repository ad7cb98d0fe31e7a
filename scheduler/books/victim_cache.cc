#include "scheduler/books/victim_cache.h"

namespace berth {
namespace {

// Some 100 MB.
constexpr size_t kMostEntries = 1'500'000;

}  // namespace

Node* VictimCache::FindCheapest(const Asker& asker, Shape& shape,
                                CostFunction cost_of,
                                absl::FunctionRef<bool(Node&)> accept) {
  const std::pair<Asker, const Shape*> key(asker, &shape);
  // A table costs about as much as a few entries, even with no nodes.
  if (!tables_.contains(key) &&
      tables_.size() * (nodes_.size() + 8) > kMostEntries)
    Clear();
  const auto [slot, is_new] = tables_.try_emplace(key);
  Table& table = slot->second;

  if (is_new) table.shape = ShapeRef(shape);
  if (is_new || log_end() - table.read_to > nodes_.size()) {
    for (const auto& entry : nodes_)
      SetCost(table, *entry.second, cost_of(*entry.second));
  } else {
    for (uint64_t at = table.read_to; at < log_end(); ++at) {
      Node& node = *log_[at - log_start_];
      if (node.logged_at == at + 1) SetCost(table, node, cost_of(node));
    }
  }
  table.read_to = read_to_ = log_end();
  for (const auto& [cost, node] : table.ranking) {
    if (accept(*node)) return node;
  }
  return nullptr;
}

void VictimCache::SetCost(Table& table, Node& node, std::optional<Cost> cost) {
  if (const auto old = table.costs.find(&node); old != table.costs.end()) {
    if (old->second == cost) return;
    table.ranking.erase({old->second, &node});
    table.costs.erase(old);
  }
  if (!cost.has_value()) return;
  table.costs.emplace(&node, *cost);
  table.ranking.emplace(*cost, &node);
}

void VictimCache::Log(Node& node) {
  log_.push_back(&node);
  node.logged_at = log_end();
  if (log_.size() > 8 * nodes_.size() + 64) Clear();
}

void VictimCache::Watch(Node& node, Queue& queue, TypeId type,
                        absl::int128 threshold) const {
  SurplusWatch& watch = queue.preemption.watch;
  if (watch.epoch != epoch_) {
    watch.Clear();
    watch.epoch = epoch_;
  }
  watch.nodes.insert(&node);
  auto range =
      std::ranges::find(watch.ranges, type, &SurplusWatch::Range::type);
  if (range == watch.ranges.end())
    range = watch.ranges.insert(range, {.type = type});
  if (NetUsage(queue, type) >= threshold) {
    range->low = std::max(range->low, threshold);
  } else {
    range->high = std::min(range->high, threshold);
  }
}

void VictimCache::On(UsageChanged change) {
  if (tables_.empty()) return;
  for (Queue* queue = &change.leaf; queue != nullptr; queue = queue->parent) {
    SurplusWatch& watch = queue->preemption.watch;
    const auto holds = [&](const SurplusWatch::Range& range) {
      const int64_t usage = NetUsage(*queue, range.type);
      return usage >= range.low && usage < range.high;
    };
    if (watch.epoch != epoch_ || std::ranges::all_of(watch.ranges, holds))
      continue;
    for (Node* node : watch.nodes) NoteChange(*node);
    watch.Clear();
  }
}

void VictimCache::Clear() {
  tables_.clear();
  log_start_ = read_to_ = log_end();
  log_.clear();
  ++epoch_;
}

}  // namespace berth
