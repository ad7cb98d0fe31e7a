#include "scheduler/preemption/victims.h"

#include <algorithm>
#include <tuple>

#include "scheduler/applications/application.h"

namespace berth {

bool VictimOrder::operator()(const Allocation* a, const Allocation* b) const {
  const auto rank = [&](const AskTraits& traits) {
    const bool opted_out = !traits.allow_preempt_self;
    return originators_last
               ? std::tuple(traits.originator, opted_out, traits.priority)
               : std::tuple(opted_out, traits.originator, traits.priority);
  };
  if (rank(a->traits) != rank(b->traits))
    return rank(a->traits) < rank(b->traits);
  return std::tie(b->created, a->key, a->arrival) <
         std::tie(a->created, b->key, b->arrival);
}

void Lack::RaiseTo(TypeId type, absl::int128 amount) {
  for (auto& [known, lacking] : amounts_) {
    if (known != type) continue;
    lacking = std::max(lacking, amount);
    return;
  }
  amounts_.emplace_back(type, amount);
}

void Lack::Reduce(const Resource& size, int sign) {
  for (auto& [type, lacking] : amounts_) lacking -= sign * size.Get(type);
}

bool Lack::met() const {
  return std::ranges::all_of(
      amounts_, [](const auto& amount) { return amount.second <= 0; });
}

bool Lack::IsReducedBy(const Resource& size) const {
  return std::ranges::any_of(amounts_, [&](const auto& amount) {
    return amount.second > 0 && size.Get(amount.first) > 0;
  });
}

bool Lack::IsMetWithout(const Resource& size) const {
  return std::ranges::all_of(amounts_, [&](const auto& amount) {
    return amount.second + size.Get(amount.first) <= 0;
  });
}

Lack LackOn(const Node& node, const Resource& size) {
  Lack lack;
  for (const auto& [type, wanted] : size) {
    lack.RaiseTo(type, absl::int128(wanted) + node.promised.Get(type) -
                           node.free.Get(type) - node.leaving.Get(type));
  }
  return lack;
}

std::optional<std::vector<Allocation*>> ChooseVictims(
    std::vector<Allocation*> candidates, VictimOrder order, Lack lack,
    absl::FunctionRef<bool(const Allocation&)> take) {
  // Few of them are ever looked at, so a heap beats sorting.
  const auto later = [&](const Allocation* a, const Allocation* b) {
    return order(b, a);
  };
  std::ranges::make_heap(candidates, later);
  std::vector<Allocation*> victims;
  for (; !lack.met(); candidates.pop_back()) {
    if (candidates.empty()) return std::nullopt;
    std::ranges::pop_heap(candidates, later);
    Allocation* candidate = candidates.back();
    if (!lack.IsReducedBy(candidate->size()) || !take(*candidate)) continue;
    victims.push_back(candidate);
    lack.Reduce(candidate->size());
  }

  for (auto at = victims.rbegin(); at != victims.rend(); ++at) {
    if (lack.IsMetWithout((*at)->size()))
      lack.Reduce(std::exchange(*at, nullptr)->size(), -1);
  }
  std::erase(victims, nullptr);
  return victims;
}

}  // namespace berth
