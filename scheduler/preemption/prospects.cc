#include "scheduler/preemption/prospects.h"

#include <algorithm>

#include "scheduler/partition.h"

namespace berth {

namespace {

// Some 100 MB.
constexpr size_t kMostEntries = 1'500'000;

}  // namespace

Node* Prospects::FindBest(const Reach& reach, Shape& shape,
                          const Reservation* own,
                          absl::FunctionRef<bool(Node&)> accept) {
  const std::tuple key(reach.leaf->number, static_cast<const Shape*>(&shape),
                       reach.shallowest, reach.deepest);
  // A table costs about as much as a few entries, even with no nodes.
  if (!tables_.contains(key) &&
      tables_.size() * (partition_.nodes.size() + 8) > kMostEntries)
    Clear();
  const auto [slot, is_new] = tables_.try_emplace(key);
  Table& table = slot->second;

  if (is_new) table.shape = ShapeRef(shape);
  if (is_new || log_end() - table.read_to > partition_.nodes.size()) {
    for (const auto& entry : partition_.nodes)
      Assess(table, *entry.second, reach, own);
  } else {
    for (uint64_t at = table.read_to; at < log_end(); ++at) {
      Node& node = *log_[at - log_start_];
      if (node.logged_at == at + 1) Assess(table, node, reach, own);
    }
  }
  table.read_to = read_to_ = log_end();
  for (const auto& [cost, node] : table.ranking) {
    if (accept(*node)) return node;
  }
  return nullptr;
}

std::optional<std::vector<Allocation*>> Prospects::VictimsOn(
    Node& node, const Reach& reach, const Shape& shape,
    const Reservation* own) const {
  // A node whose victims do not stop may well be out of order.
  if (!node.schedulable || node.overdue > 0 || !Covers(node, shape) ||
      (!node.reservations.empty() && node.reservations.front() != own)) {
    return std::nullopt;
  }
  const Lack lack = LackOn(node, shape.size);
  std::vector<Allocation*> candidates;
  if (lack.met()) return candidates;

  candidates.reserve(node.allocations.size());
  for (Allocation* allocation : node.allocations) {
    if (IsInReach(reach, shape.terms.priority, *allocation))
      candidates.push_back(allocation);
  }
  Surplus surplus(reach, shape.size, &node, epoch_);
  return ChooseVictims(
      std::move(candidates), {}, lack,
      [&](const Allocation& victim) { return surplus.Take(victim); });
}

void Prospects::Assess(Table& table, Node& node, const Reach& reach,
                       const Reservation* own) {
  std::optional<Cost> cost;
  if (const auto victims = VictimsOn(node, reach, *table.shape, own)) {
    cost = {std::ranges::any_of(*victims,
                                [](const Allocation* victim) {
                                  return !victim->traits.allow_preempt_self;
                                }),
            std::ranges::any_of(*victims,
                                [](const Allocation* victim) {
                                  return victim->traits.originator;
                                }),
            victims->size()};
  }

  if (const auto old = table.costs.find(&node); old != table.costs.end()) {
    if (old->second == cost) return;
    table.ranking.erase({old->second, &node});
    table.costs.erase(old);
  }
  if (!cost.has_value()) return;
  table.costs.emplace(&node, *cost);
  table.ranking.emplace(*cost, &node);
}

void Prospects::Log(Node& node) {
  log_.push_back(&node);
  node.logged_at = log_end();
  if (log_.size() > 8 * partition_.nodes.size() + 64) Clear();
}

void Prospects::NoteUsage(Queue& leaf) {
  if (tables_.empty()) return;
  for (Queue* queue = &leaf; queue != nullptr; queue = queue->parent) {
    SurplusWatch& watch = queue->lending.watch;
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

void Prospects::Clear() {
  tables_.clear();
  log_start_ = read_to_ = log_end();
  log_.clear();
  ++epoch_;
}

}  // namespace berth
