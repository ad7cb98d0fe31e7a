#include "scheduler/planning/domains.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <iterator>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "scheduler/books/partition.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/packing.h"

namespace berth {
namespace {

using Nodes = std::vector<Node*>;

// A domain or a node, with room for so many members.
struct Part {
  int64_t slots = 0;
  const Domain* domain = nullptr;
  Node* node = nullptr;
};

// The fewest `parts` that hold `count`, each with as many as it is to take: the
// largest, until one holds the rest, and then the tightest such. Ties go to the
// earlier. If they do not hold that many, all that hold any.
std::vector<Part> ChooseFewest(std::vector<Part> parts, int64_t count) {
  std::erase_if(parts, [](const Part& part) { return part.slots == 0; });
  std::ranges::stable_sort(parts, std::greater(), &Part::slots);
  std::vector<Part> chosen;
  for (auto next = parts.begin(); count > 0 && next != parts.end(); ++next) {
    if (next->slots >= count) {
      const auto too_small = std::ranges::upper_bound(
          next, parts.end(), count, std::greater(), &Part::slots);
      next = std::ranges::lower_bound(next, too_small, (too_small - 1)->slots,
                                      std::greater(), &Part::slots);
    }
    chosen.push_back(*next);
    count -= chosen.back().slots = std::min(next->slots, count);
  }
  return chosen;
}

// How many members of one shape each domain and node has room for now.
class SlotCounts {
 public:
  SlotCounts(const Partition& partition, Shape& shape, const Lenders& lenders)
      : spare_(partition.domain_room.Spare(shape)) {
    for (const Reservation* lender : lenders) {
      for (const Placement& placement : lender->placements)
        AddLent(*placement.node, shape, lenders);
    }
  }

  template <typename Place>
  int64_t In(const Place& place) const {
    const auto lent = lent_.find(&place);
    return spare_.Of(place).count + (lent == lent_.end() ? 0 : lent->second);
  }

  std::vector<Part> PartsAt(const Domain& top, size_t depth) const {
    std::vector<Part> parts;
    for (const Domain* domain : DomainsIn(top, depth))
      parts.push_back({In(*domain), domain});
    return parts;
  }

  // Adds the nodes for `part.slots` members, the fewest at each level in turn.
  void AddNodes(const Part& part, Nodes& nodes) const {
    if (part.node != nullptr) return nodes.push_back(part.node);
    std::vector<Part> inside = PartsAt(*part.domain, part.domain->depth() + 1);
    for (const auto& [id, node] : part.domain->nodes)
      inside.push_back({.slots = In(*node), .node = node});
    for (const Part& chosen : ChooseFewest(std::move(inside), part.slots))
      AddNodes(chosen, nodes);
  }

 private:
  void AddLent(const Node& node, const Shape& shape, const Lenders& lenders) {
    if (!Matches(node, shape) || lent_.contains(&node)) return;
    const int64_t more =
        NodeIndex::RoomOffered(node, lenders)
            .HowMany(shape.size, limits::kPlaceholdersPerGang) -
        In(node);
    lent_[&node] = more;
    for (const Domain* at = node.domain; at != nullptr; at = at->parent)
      lent_[at] += more;
  }

  const DomainTable<SpareSlots>& spare_;
  // What reservations add to that, by node or domain.
  absl::flat_hash_map<const void*, int64_t> lent_;
};

// A domain with enough room, and the domains of the narrowest level to take.
struct Candidate {
  const Domain* domain = nullptr;
  std::vector<Part> parts;
  // Lower is better.
  std::tuple<bool, size_t, int, int64_t, int64_t> rank;
};

std::vector<Candidate> FindCandidates(const Domain& root,
                                      const Locality& locality,
                                      const SlotCounts& slots,
                                      int64_t members) {
  std::vector<Candidate> candidates;
  for (size_t depth = locality.required_depth; depth <= locality.narrowest();
       ++depth) {
    for (const auto& [room, domain, node] : slots.PartsAt(root, depth)) {
      if (room < members) continue;
      std::vector<Part> parts =
          ChooseFewest(slots.PartsAt(*domain, locality.narrowest()), members);
      int64_t held = 0;
      for (const Part& part : parts) held += part.slots;
      // The rest would go to nodes that lack a level.
      const std::tuple rank(held < members, parts.size(),
                            -static_cast<int>(depth), room,
                            depth == 0 ? 0 : slots.In(*domain->parent));
      candidates.push_back({domain, std::move(parts), rank});
    }
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::rank);
  return candidates;
}

bool ComesFirstInTopology(const Placement& a, const Placement& b) {
  return std::tie(a.node->domain->path, a.node->id, a.devices) <
         std::tie(b.node->domain->path, b.node->id, b.devices);
}

}  // namespace

void ForEachNeighbourhood(
    const Partition& partition, const AskGroup& group, const Lenders& lenders,
    absl::FunctionRef<bool(const Domain&, const std::vector<Node*>&)> visit) {
  const Locality& locality = *LocalityOf(group);
  if (locality.required_depth == Locality::kUnknownDepth) return;
  const MainShape main = MainShapeOf(partition, group);
  const SlotCounts slots(partition, *main.shape, lenders);
  for (const Candidate& candidate :
       FindCandidates(partition.topology.root(), locality, slots, main.count)) {
    Nodes nodes;
    for (const Part& part : candidate.parts) slots.AddNodes(part, nodes);
    if (!visit(*candidate.domain, nodes)) return;

    absl::flat_hash_set<const Node*> listed(nodes.begin(), nodes.end());
    // Returns whether to go on.
    const auto widen = [&](absl::Span<const Part> parts) {
      const size_t before = nodes.size();
      for (const Part& part : parts) {
        std::ranges::copy_if(
            NodesIn(*part.domain), std::back_inserter(nodes),
            [&](const Node* node) { return listed.insert(node).second; });
      }
      return nodes.size() == before || visit(*candidate.domain, nodes);
    };
    if (!widen(candidate.parts) || !widen({{.domain = candidate.domain}}))
      return;
  }
}

std::vector<size_t> DepthsToTry(const AskGroup& group) {
  const Locality* locality = LocalityOf(group);
  if (locality == nullptr) return {0};
  std::vector<size_t> depths;
  for (size_t depth = locality->narrowest() + 1;
       depth-- > locality->required_depth;) {
    if (depth != Locality::kUnknownDepth) depths.push_back(depth);
  }
  return depths;
}

void LineUp(const Partition& partition, const AskGroup& group,
            std::vector<Placement>& placements) {
  using Member = std::pair<const Allocation*, size_t>;
  absl::flat_hash_map<const Shape*, std::vector<Member>> by_shape;
  AllMembers(group, [&](const Allocation& ask, size_t index) {
    by_shape[&*ask.shape].emplace_back(&ask, index);
    return true;
  });
  for (auto& [shape, members] : by_shape) {
    std::ranges::stable_sort(members, [](const Member& a, const Member& b) {
      return strverscmp(a.first->key.c_str(), b.first->key.c_str()) < 0;
    });
    std::vector<Placement> row;
    for (const auto& [ask, index] : members) row.push_back(placements[index]);
    std::ranges::sort(row, ComesFirstInTopology);
    bool allowed = true;
    for (size_t i = 0; i < row.size(); ++i) {
      const NodeVerdicts verdicts =
          partition.predicates.VerdictsOn(*members[i].first);
      allowed = allowed && verdicts.Allows(*row[i].node) &&
                verdicts.AllowsPreempting(*row[i].node);
    }
    for (size_t i = 0; allowed && i < row.size(); ++i)
      placements[members[i].second] = row[i];
  }
}

}  // namespace berth
