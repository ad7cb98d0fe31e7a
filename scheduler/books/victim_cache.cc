#include "scheduler/books/victim_cache.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <queue>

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

VictimCache::Table& VictimCache::TableFor(const Query& query, Seconds now,
                                          size_t depth) {
  const size_t nodes = nodes_.all().size();
  // A table costs about as much as a few entries, even with no nodes.
  if (tables_.size() * (nodes + 8) > kMostEntries) {
    absl::erase_if(tables_,
                   [kept = tables_.size() / 2, this](const auto& entry) {
                     return entry.second.used_at + kept < uses_;
                   });
  }
  const auto [slot, is_new] = tables_.try_emplace({query.key, depth});
  Table& table = slot->second;
  table.depth = depth;
  table.used_at = ++uses_;
  const auto assess = [&](Node& node) {
    SetCost(table, node, Assess(query, node), now);
  };
  if (is_new || log_end() - table.read_to > nodes) {
    nodes_.all().ForEach(assess);
  } else {
    for (uint64_t at = table.read_to; at < log_end(); ++at) {
      Node* node = nodes_.NodeNumbered(log_[at - log_start_]);
      if (node != nullptr && node->logged_at == at + 1) assess(*node);
    }
  }
  table.read_to = read_to_ = log_end();
  return table;
}

// Visits the nodes by what they cost now.
Node* VictimCache::Walk(const Query& query, Seconds now, Table& table,
                        const Ranking& ranking, Visit visit) {
  for (auto at = ranking.begin(); at != ranking.end();) {
    const Ranked seen = *at;
    Node& node = *seen.second;
    if (table.costs.at(&node).at == now) {
      if (visit(seen)) return &node;
      ++at;
      continue;
    }
    // A search that gives up early may find less now. It must not move ahead.
    std::optional<VictimCost> cost = Assess(query, node);
    if (cost.has_value()) cost = std::max(*cost, seen.first);
    SetCost(table, node, cost, now);
    at = ranking.lower_bound(seen);
  }
  return nullptr;
}

// A node's turn comes once no bound that is left is below its true cost.
Node* VictimCache::WalkByBounds(const Query& bounds, const Query& exact,
                                Seconds now, const Domain* domain,
                                Visit visit) {
  Table& table = TableFor(bounds, now, domain == nullptr ? 0 : domain->depth());
  Ranking assessed;
  Node* found = nullptr;
  const auto visit_up_to = [&](const Ranked* last) {
    while (found == nullptr && !assessed.empty() &&
           (last == nullptr || !Cheaper()(*last, *assessed.begin()))) {
      const Ranked next = assessed.extract(assessed.begin()).value();
      if (visit(next)) found = next.second;
    }
    return found != nullptr;
  };
  Walk(bounds, now, table, table.rankings[domain], [&](const Ranked& bound) {
    if (visit_up_to(&bound)) return true;
    const std::optional<VictimCost> cost = Assess(exact, *bound.second);
    if (cost.has_value())
      assessed.emplace(std::max(*cost, bound.first), bound.second);
    table.waste += cost == bound.first ? 0 : 1;
    return visit_up_to(&bound);
  });
  visit_up_to(nullptr);
  return found;
}

Node* VictimCache::FindCheapest(absl::Span<const Query> queries, Seconds now,
                                const Domain* domain,
                                absl::FunctionRef<bool(Node&)> accept) {
  const size_t depth = domain == nullptr ? 0 : domain->depth();
  const Query* query = &queries.back();
  auto known = tables_.find({query->key, depth});
  while (known == tables_.end() && query != queries.begin())
    known = tables_.find({(--query)->key, depth});
  if (known != tables_.end() &&
      known->second.waste >= std::max<size_t>(nodes_.all().size(), 1)) {
    known->second.waste = 0;
    ++query;
  }
  const auto visit = [&](const Ranked& one) { return accept(*one.second); };
  if (query != &queries.back())
    return WalkByBounds(*query, queries.back(), now, domain, visit);
  Table& table = TableFor(*query, now, depth);
  return Walk(*query, now, table, table.rankings[domain], visit);
}

std::vector<VictimCache::DomainCost> VictimCache::FindCheapestDomains(
    const Query& query, Seconds now, size_t depth, const Resource& size,
    int64_t members, size_t most) {
  Table& table = TableFor(query, now, depth);
  int64_t left = 0;
  const auto is_last = [&](const Ranked& one) {
    return (left -= HowMany(size, *one.second->capacity, left)) == 0;
  };
  // Old costs are lower bounds, so only the domains that seem cheapest are
  // brought up to date.
  const auto is_dearer = [](const DomainCost& a, const DomainCost& b) {
    return std::tie(a.first, a.second->path) >
           std::tie(b.first, b.second->path);
  };
  std::priority_queue<DomainCost, std::vector<DomainCost>, decltype(is_dearer)>
      bounds;
  for (const auto& [domain, ranking] : table.rankings) {
    left = members;
    const auto last = std::ranges::find_if(ranking, is_last);
    if (last != ranking.end()) bounds.emplace(last->first, domain);
  }
  std::vector<DomainCost> cheapest;
  while (!bounds.empty() && cheapest.size() < most) {
    const auto [bound, domain] = bounds.top();
    bounds.pop();
    left = members;
    const Node* last =
        Walk(query, now, table, table.rankings.at(domain), is_last);
    if (last == nullptr) continue;
    if (const VictimCost& cost = table.costs.at(last).cost; cost == bound) {
      cheapest.emplace_back(cost, domain);
    } else {
      bounds.emplace(cost, domain);
    }
  }
  return cheapest;
}

void VictimCache::SetCost(Table& table, Node& node,
                          const std::optional<VictimCost>& cost, Seconds now) {
  const Domain* domain =
      table.depth == 0 ? nullptr : DomainOf(node, table.depth);
  if (const auto old = table.costs.find(&node); old != table.costs.end()) {
    Assessment& known = old->second;
    known.at = now;
    if (known.cost == cost && known.domain == domain) return;
    table.rankings.at(known.domain).erase({known.cost, &node});
    table.costs.erase(old);
  }
  if (!cost.has_value() || (domain == nullptr && table.depth > 0)) return;
  table.costs.emplace(&node, Assessment{*cost, domain, now});
  table.rankings[domain].emplace(*cost, &node);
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

void VictimCache::On(NodeRemoved change) {
  for (auto& [key, table] : tables_)
    SetCost(table, change.node, std::nullopt, 0);
}

void VictimCache::Log(Node& node) {
  log_.push_back(node.number);
  node.logged_at = log_end();
  const size_t nodes = nodes_.all().size();
  if (log_.size() <= 8 * nodes + 64) return;
  const size_t dropped = log_.size() - nodes;
  log_.erase(log_.begin(), log_.begin() + static_cast<ptrdiff_t>(dropped));
  log_start_ += dropped;
  absl::erase_if(tables_, [&](const auto& entry) {
    return entry.second.read_to < log_start_;
  });
  if (tables_.empty()) Clear();
}

void VictimCache::Watch(Node& node, Queue& queue, TypeId type,
                        absl::int128 threshold) const {
  SurplusWatch& watch = queue.preemption.watch;
  if (watch.epoch != epoch_) {
    watch.Clear();
    watch.epoch = epoch_;
  }
  watch.nodes.insert(node.number);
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
    for (const uint32_t number : watch.nodes) {
      if (Node* node = nodes_.NodeNumbered(number)) NoteChange(*node);
    }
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
