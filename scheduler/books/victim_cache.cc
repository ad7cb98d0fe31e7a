#include "scheduler/books/victim_cache.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace berth {
namespace {

// Some 200 MB.
constexpr size_t kMostEntries = 1'500'000;

}  // namespace

void RunningWork::Add(const Allocation& allocation) {
  size.Add(allocation.size());
  const Seconds start = absl::ToUnixSeconds(allocation.run_time.started);
  for (const auto& [type, amount] : allocation.size()) {
    auto sum = std::ranges::lower_bound(
        started, type, {}, [](const auto& one) { return one.first; });
    if (sum == started.end() || sum->first != type)
      sum = started.insert(sum, {type, 0});
    sum->second += absl::int128(amount) * start;
  }
}

Node* VictimCache::FindCheapest(const Asker& asker, Shape& shape, Seconds now,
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
      SetCost(table, *entry.second, cost_of(*entry.second), now);
  } else {
    for (uint64_t at = table.read_to; at < log_end(); ++at) {
      Node& node = *log_[at - log_start_];
      if (node.logged_at == at + 1) SetCost(table, node, cost_of(node), now);
    }
  }
  table.read_to = read_to_ = log_end();
  for (auto at = table.ranking.begin(); at != table.ranking.end();) {
    const Ranked seen = *at;
    Node& node = *seen.second;
    if (table.costs.at(&node).at == now) {
      if (accept(node)) return &node;
      ++at;
      continue;
    }
    // A search that gives up early may find less now. It must not move ahead.
    std::optional<VictimCost> cost = cost_of(node);
    if (cost.has_value()) cost = std::max(*cost, seen.first);
    SetCost(table, node, cost, now);
    at = table.ranking.lower_bound(seen);
  }
  return nullptr;
}

void VictimCache::SetCost(Table& table, Node& node,
                          const std::optional<VictimCost>& cost, Seconds now) {
  if (const auto old = table.costs.find(&node); old != table.costs.end()) {
    old->second.at = now;
    if (old->second.cost == cost) return;
    table.ranking.erase({old->second.cost, &node});
    table.costs.erase(old);
  }
  if (!cost.has_value()) return;
  table.costs.emplace(&node, Assessment{*cost, now});
  table.ranking.emplace(*cost, &node);
}

std::optional<uint32_t> VictimCache::TakeDue(absl::Time now) {
  if (NextDeadline() > now) return std::nullopt;
  return revisits_.extract(revisits_.begin()).value().second;
}

const RunningGang& VictimCache::GangOf(const Application& application) {
  const auto [entry, is_new] = gangs_.try_emplace(&application);
  RunningGang& gang = entry->second;
  if (!is_new) return gang;
  gang.traits = {.priority = INT32_MIN, .allow_preempt_self = true};
  for (Allocation* one : application.allocations.All()) {
    if (!one->placed()) continue;
    gang.can_stop &= one->departure != Departure::kReplaced;
    if (one->departure != Departure::kNone && !one->is_supposed_victim())
      continue;
    gang.Add(*one);
    gang.members.push_back(one);
    gang.can_stop &= !one->is_held() && !one->shape->pinned();
    gang.traits.priority = std::max(gang.traits.priority, one->traits.priority);
    gang.traits.originator |= one->traits.originator;
    gang.traits.allow_preempt_self &= one->traits.allow_preempt_self;
    gang.last_started = std::max(gang.last_started, one->run_time.started);
  }
  return gang;
}

void VictimCache::ForgetGang(const Application& application) {
  const auto known = gangs_.extract(&application);
  if (!known) return;
  for (const Allocation* member : known.mapped().members)
    NoteChange(*member->node);
}

// The second that has begun counts, so that size matters among new work too.
double VictimCache::WorkOf(const RunningWork& work, Seconds now) const {
  double sum = 0;
  for (const auto& [type, started] : work.started) {
    const absl::int128 run =
        absl::int128(work.size.Get(type)) * (now + 1) - started;
    if (const std::optional<int64_t> scale = scales_.Find(type))
      sum += std::ldexp(static_cast<double>(run), -static_cast<int>(*scale));
  }
  return sum;
}

void VictimCache::On(CapacityChanged /*change*/) {
  Resource scales;
  for (const auto& [type, total] : root_.total) {
    if (total > 0)
      scales.Set(type, static_cast<int64_t>(
                           std::bit_width(static_cast<uint64_t>(total - 1))));
  }
  if (scales == scales_) return;
  scales_ = std::move(scales);
  Clear();
}

void VictimCache::On(TrialChanged change) {
  NoteChange(change.node);
  const Application* application = change.application;
  if (application == nullptr) return;
  On(UsageChanged{*application->queue});
  // A gang's work is lost with its first victim, so the others cost nothing.
  const auto gang = gangs_.find(application);
  if (gang == gangs_.end() || application->victims > 1) return;
  for (const Allocation* member : gang->second.members)
    NoteChange(*member->node);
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
