#include "tests/reference/machine_laws.h"

#include <algorithm>
#include <optional>
#include <set>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "scheduler/model/gpu_mix.h"
#include "tests/reference/reserving.h"
#include "tests/reference/room.h"
#include "tests/reference/scheduler.h"

namespace berth::reference {
namespace {

using Path = std::vector<std::string>;

void Insist(bool holds, const std::string& fault, const Allocation& ask) {
  if (!holds)
    throw std::runtime_error(
        absl::StrCat(fault, ": ", ask.application->id, "/", ask.key));
}

// The room on the devices of a node, which here are all of one type.
class Cards {
 public:
  explicit Cards(const Node& node) {
    if (node.devices.empty()) return;
    type_ = node.devices[0].type;
    each_ =
        node.capacity->Get(type_) / static_cast<int64_t>(node.devices[0].count);
    left_.assign(node.devices[0].count, each_);
    for (const Allocation* one : node.allocations)
      Take(one->size(), one->devices);
    for (const Allocation* one : node.incoming) Take(one->size(), one->devices);
  }

  // Returns whether they are as many as it needs, and had the room.
  bool Take(const Resource& size, DeviceSet on, int sign = 1) {
    int64_t count = 0;
    bool fits = true;
    for (size_t i = 0; i < left_.size(); ++i) {
      if (!Has(on, i)) continue;
      ++count;
      fits &= (left_[i] -= sign * std::min(size.Get(type_), each_)) >= 0;
    }
    return fits && count == Needed(size);
  }

  void Add(const Room& room, int sign) {
    for (size_t i = 0; i < room.devices().size(); ++i)
      left_[i] += sign * room.devices()[i];
  }

  int64_t Slots(const Resource& size) const {
    if (Needed(size) == 0) return INT32_MAX;
    int64_t shares = 0;
    for (const int64_t left : left_)
      shares += std::max<int64_t>(left, 0) / std::min(size.Get(type_), each_);
    return shares / Needed(size);
  }

 private:
  int64_t Needed(const Resource& size) const {
    return left_.empty() ? 0 : (size.Get(type_) + each_ - 1) / each_;
  }

  TypeId type_ = {};
  int64_t each_ = 0;
  std::vector<int64_t> left_;
};

// Empty if the ask may go anywhere.
std::string RequiredLevel(const Allocation& ask) {
  const Application& application = *ask.application;
  const bool is_gang =
      application.gang != nullptr && !application.gang->wanted->empty();
  return application.locality == nullptr || (is_gang && !ask.has_task_group())
             ? ""
             : application.locality->required;
}

std::optional<Path> PathTo(const Partition& partition, const Node& node,
                           const std::string& wanted) {
  Path path;
  if (wanted.empty()) return path;
  for (const std::string& level :
       partition.config->root.settings.policy.topology) {
    const std::string* value = FindTag(node.attributes, level);
    if (value == nullptr) break;
    path.push_back(*value);
    if (level == wanted) return path;
  }
  return std::nullopt;
}

// The domains in which the ask's like run. Replays and moved nodes can make
// them several.
std::set<Path> HomesOf(const Partition& partition, const Allocation& ask) {
  std::set<Path> homes;
  const std::string level = RequiredLevel(ask);
  for (const Allocation* one : ask.application->allocations.All()) {
    if (level.empty() || !one->placed() || RequiredLevel(*one).empty())
      continue;
    if (const auto path = PathTo(partition, *one->node, level))
      homes.insert(*path);
  }
  return homes;
}

bool QueueAllows(const Allocation& ask, const Node& node) {
  for (const Queue* queue = ask.application->queue; queue != nullptr;
       queue = queue->parent) {
    const auto selector =
        queue->settings.properties.find("berth.io/node-selector");
    if (selector != queue->settings.properties.end())
      return NodeSelector::Parse(selector->second)->Matches(node.attributes);
  }
  return true;
}

void CheckDomain(const Partition& partition, const Allocation& ask,
                 const std::vector<Placement>& placements, Tally& tally) {
  std::set<std::optional<Path>> paths;
  for (const Placement& placement : placements) {
    Insist(ask.shape->pinned() || placements.size() > 1 ||
               QueueAllows(ask, *placement.node),
           "ignores its queue's selector", ask);
    paths.insert(PathTo(partition, *placement.node, RequiredLevel(ask)));
  }
  if (paths.empty() || RequiredLevel(ask).empty()) return;
  const std::set<Path> homes = HomesOf(partition, ask);
  const std::optional<Path>& path = *paths.begin();
  Insist(paths.size() == 1 && path.has_value() &&
             (homes.empty() || homes.contains(*path)),
         "leaves its required domain", ask);
  ++tally[homes.empty() ? "choose a domain" : "stay in a domain"];
}

// How many of `ask` the node has room for, if nothing is reserved there.
int64_t SlotsOn(const Node& node, const Allocation& ask) {
  if (!node.schedulable || node.reserved() ||
      !NodeSelector::Parse(ask.shape->terms.selector)
           ->Matches(node.attributes) ||
      !QueueAllows(ask, node))
    return 0;
  int64_t slots = Cards(node).Slots(ask.size());
  for (const auto& [type, amount] : ask.size())
    slots = std::min(slots,
                     std::max<int64_t>(node.room.free().Get(type), 0) / amount);
  return slots;
}

void CheckScore(const Partition& partition, const Allocation& ask,
                const Node& chosen, Tally& tally) {
  const auto is_packed = [](const Node& node) {
    return node.mix != nullptr && !node.mix->empty();
  };
  if (!is_packed(chosen) || ask.shape->pinned() ||
      !RequiredLevel(ask).empty() ||
      std::ranges::any_of(partition.nodes, [](const auto& entry) {
        return entry.second->reserved();
      }))
    return;
  // The worst score in each tier, since any of its nodes may stand for it.
  std::map<uint64_t, double> worst;
  for (const auto& [id, node] : partition.nodes) {
    if (SlotsOn(*node, ask) == 0) continue;
    Insist(is_packed(*node), "takes a GPU node while another has room", ask);
    const double score = node->mix->Score(*node, ask.size());
    double& least =
        worst.try_emplace(node->mix->TierOf(*node), score).first->second;
    least = std::min(least, score);
  }
  for (const auto& [tier, score] : worst)
    Insist(chosen.mix->Score(chosen, ask.size()) >= score,
           "misses a better tier", ask);
  if (worst.size() > 1) ++tally["choose among tiers"];
}

void CheckFree(const std::vector<Allocation*>& members,
               const std::vector<Placement>& placements, Tally& tally) {
  std::map<const Node*, Cards> cards;
  for (size_t i = 0; i < members.size(); ++i) {
    const auto& [node, devices] = placements[i];
    Insist(cards.try_emplace(node, *node)
               .first->second.Take(members[i]->size(), devices),
           "overfills a device", *members[i]);
    if (devices != 0) ++tally["place on devices"];
  }
}

std::vector<Allocation*> MembersWith(const Partition& partition,
                                     const Allocation& ask) {
  for (const Unit& unit : Walk(partition)) {
    if (&unit.first() == &ask) return unit.members;
  }
  throw std::runtime_error("the walk lacks " + ask.key);
}

}  // namespace

void CheckMachines(const Partition& partition, const Decision& decision,
                   Tally& tally) {
  if (const auto* one = std::get_if<PlaceAsk>(&decision)) {
    CheckFree({one->ask}, {one->placement}, tally);
    CheckDomain(partition, *one->ask, {one->placement}, tally);
    CheckScore(partition, *one->ask, *one->placement.node, tally);
  } else if (const auto* gang = std::get_if<PlaceGang>(&decision)) {
    CheckFree(MembersWith(partition, *gang->ask), gang->placements, tally);
    CheckDomain(partition, *gang->ask, gang->placements, tally);
  } else if (const auto* swap = std::get_if<StartReplacement>(&decision)) {
    if (swap->placement.node != swap->placeholder->node)
      CheckFree({swap->ask}, {swap->placement}, tally);
    CheckDomain(partition, *swap->ask, {swap->placement}, tally);
  } else if (const auto* book = std::get_if<Book>(&decision)) {
    CheckDomain(partition, *book->ask, book->placements, tally);
    if (book->placements.size() > 1 && !RequiredLevel(*book->ask).empty())
      ++tally["claim in a domain"];
  } else if (const auto* plan = std::get_if<Preempt>(&decision)) {
    CheckDomain(partition, *plan->ask, plan->placements, tally);
    if (plan->placements[0].devices != 0) ++tally["preempt for devices"];
    if (plan->placements.size() > 1 && !RequiredLevel(*plan->ask).empty())
      ++tally["preempt in a domain"];
  }
}

bool DevicesWillHold(const Unit& unit, const std::vector<Placement>& placements,
                     const Victims& victims) {
  std::map<const Node*, Cards> cards;
  for (const auto& [node, devices] : placements) {
    const auto [entry, first] = cards.try_emplace(node, *node);
    if (!first) continue;
    entry->second.Add(node->room.leaving(), 1);
    entry->second.Add(node->room.promised(), -1);
    for (const Allocation* victim : victims) {
      if (victim->node == node)
        entry->second.Take(victim->size(), victim->devices, -1);
    }
  }
  bool holds = true;
  for (size_t i = 0; i < placements.size(); ++i)
    holds &= cards.at(placements[i].node)
                 .Take(unit.members[i]->size(), placements[i].devices);
  return holds;
}

const Allocation* FindFitting(const Partition& partition, absl::Time now,
                              Tally& tally) {
  const std::vector<Unit> walk = Walk(partition);
  const Reserving reserving(partition, walk, IsReady, now);
  for (const Unit& unit : walk) {
    const Allocation& ask = unit.first();
    const std::set<Path> homes = HomesOf(partition, ask);
    const auto is_like = [&](const Allocation* one) {
      return one->shape == ask.shape;
    };
    if (ask.shape->pinned() || homes.size() > 1 ||
        !std::ranges::all_of(unit.members, is_like) ||
        (unit.reservation() != nullptr && unit.planned() == nullptr) ||
        !IsReady(unit) ||
        !WithinQuota(*unit.application, unit.total,
                     /*holder=*/false) ||
        !reserving.Allows(unit, unit.total))
      continue;
    std::map<Path, int64_t> slots;
    for (const auto& [id, node] : partition.nodes) {
      const auto path = PathTo(partition, *node, RequiredLevel(ask));
      if (!path.has_value() || (!homes.empty() && !homes.contains(*path)))
        continue;
      slots[*path] += SlotsOn(*node, ask);
      if (slots[*path] >= std::ssize(unit.members)) return &ask;
    }
    ++tally["wait for lack of room"];
  }
  return nullptr;
}

}  // namespace berth::reference
