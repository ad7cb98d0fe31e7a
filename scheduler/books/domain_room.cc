#include "scheduler/books/domain_room.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/limits.h"
#include "scheduler/books/node_outlook.h"
#include "scheduler/model/reservation.h"

namespace berth {
namespace {

// Of each kind.
constexpr size_t kMostDomainTables = 32;

bool HasExpired(const SpareSlots& /*slots*/, Seconds /*now*/) { return false; }
bool HasExpired(const ReadySlots& slots, Seconds now) {
  return slots.valid_until <= now;
}

SpareSlots Assess(const Node& node, const DomainTable<SpareSlots>& table,
                  Seconds /*now*/) {
  if (!IsOpen(node) || !node.room.Fits(table.size) ||
      !table.selector.Matches(node.attributes))
    return {};
  const auto most = static_cast<int64_t>(table.most);
  return {node.reserved() ? SpareRoom(node).HowMany(table.size, most)
                          : node.room.free().HowMany(table.size, most)};
}

ReadySlots Assess(const Node& node, const DomainTable<ReadySlots>& table,
                  Seconds now) {
  if (!node.schedulable || !table.size.FitsIn(*node.capacity) ||
      !table.selector.Matches(node.attributes))
    return {};
  FutureRoom future(node, now);
  // What is about to start is expected to end later with every second.
  ReadySlots slots{.valid_until =
                       node.incoming.empty() ? future.next_end() : now + 1};
  while (slots.times.size() < table.most && future.Take(table.size).has_value())
    slots.times.push_back(future.time());
  return slots;
}

void Merge(SpareSlots& sum, const SpareSlots& part, size_t /*most*/) {
  sum.count += part.count;
}

void Merge(ReadySlots& sum, const ReadySlots& part, size_t most) {
  sum.valid_until = std::min(sum.valid_until, part.valid_until);
  std::vector<Seconds>& times = sum.times;
  if (part.times.empty() ||
      (times.size() == most && part.times.front() >= times.back()))
    return;
  const auto added =
      times.insert(times.end(), part.times.begin(), part.times.end());
  // Only those after its first need move.
  std::inplace_merge(std::upper_bound(times.begin(), added, *added), added,
                     times.end());
  times.resize(std::min(times.size(), most));
}

template <typename Value>
Value& Numbered(std::vector<Value>& values, uint32_t number) {
  if (number >= values.size()) values.resize(number + 1);
  return values[number];
}

template <typename Value>
const Value& Update(DomainTable<Value>& table, const Domain& domain,
                    Seconds now) {
  if (const Value& known = Numbered(table.domains, domain.number);
      domain.changed_at <= table.epoch && !HasExpired(known, now))
    return known;
  Value sum;
  for (const auto& child : domain.children)
    Merge(sum, Update(table, *child.second, now), table.most);
  for (const auto& [id, node] : domain.nodes) {
    Value& its = Numbered(table.nodes, node->number);
    if (node->changed_at > table.epoch || HasExpired(its, now))
      its = Assess(*node, table, now);
    Merge(sum, its, table.most);
  }
  return table.domains[domain.number] = std::move(sum);
}

}  // namespace

template <typename Value>
const DomainTable<Value>& DomainRoom::Read(
    std::list<DomainTable<Value>>& tables, const Shape& shape, size_t most,
    Seconds now) {
  const auto known = std::ranges::find_if(tables, [&](const auto& one) {
    return one.most == most && one.size == shape.size &&
           one.selector == shape.selector;
  });
  if (known != tables.end()) {
    tables.splice(tables.begin(), tables, known);
  } else {
    tables.push_front(
        {.size = shape.size, .selector = shape.selector, .most = most});
    if (tables.size() > kMostDomainTables) tables.pop_back();
  }
  DomainTable<Value>& table = tables.front();
  Update(table, topology_.root(), now);
  table.epoch = topology_.EndEpoch();
  return table;
}

const DomainTable<SpareSlots>& DomainRoom::Spare(const Shape& shape) {
  return Read(spare_, shape, limits::kPlaceholdersPerGang, /*now=*/0);
}

// Gangs of about the same size share a table.
const DomainTable<ReadySlots>& DomainRoom::Ready(const Shape& shape,
                                                 size_t members, Seconds now) {
  return Read(ready_, shape, std::bit_ceil(members), now);
}

}  // namespace berth
