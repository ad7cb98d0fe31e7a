#include "scheduler/model/allocation.h"

#include "core/check.h"
#include "scheduler/model/node.h"

namespace berth {

Allocation* AllocationSet::FindKeyed(absl::string_view key) const {
  const auto found = keyed_.find(key);
  return found == keyed_.end() ? nullptr : found->get();
}

const Allocation* AllocationSet::GuessKeyed(absl::string_view key) const {
  const auto found = keyed_.find(Guess{key});
  return found == keyed_.end() ? nullptr : found->get();
}

Allocation* AllocationSet::FindById(absl::string_view id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

std::vector<Allocation*> AllocationSet::WithKey(absl::string_view key) const {
  std::vector<Allocation*> found;
  if (Allocation* keyed = FindKeyed(key)) found.push_back(keyed);
  for (auto it = counted_.lower_bound({key, 0});
       it != counted_.end() && it->first.first == key; ++it) {
    found.push_back(it->second.get());
  }
  SortByArrival(found);
  return found;
}

std::vector<Allocation*> AllocationSet::All() const {
  std::vector<Allocation*> all;
  all.reserve(size());
  for (const auto& entry : keyed_) all.push_back(entry.get());
  for (const auto& entry : counted_) all.push_back(entry.second.get());
  SortByArrival(all);
  return all;
}

Allocation& AllocationSet::AddKeyed(std::unique_ptr<Allocation> allocation) {
  Allocation& added = *allocation;
  BERTH_CHECK(keyed_.insert(std::move(allocation)).second);
  return added;
}

Allocation& AllocationSet::AddCounted(std::unique_ptr<Allocation> allocation) {
  Allocation& added = *allocation;
  if (!added.rare->id.empty()) {
    BERTH_CHECK(by_id_.try_emplace(added.rare->id, &added).second);
  }
  counted_[{added.key, added.arrival}] = std::move(allocation);
  return added;
}

std::unique_ptr<Allocation> AllocationSet::Remove(Allocation& allocation) {
  const auto keyed = keyed_.find(allocation.key);
  if (keyed != keyed_.end() && keyed->get() == &allocation) {
    return std::move(keyed_.extract(keyed).value());
  }
  by_id_.erase(allocation.rare->id);
  const auto counted = counted_.find({allocation.key, allocation.arrival});
  BERTH_CHECK(counted != counted_.end());
  std::unique_ptr<Allocation> removed = std::move(counted->second);
  counted_.erase(counted);
  return removed;
}

void AllocationSet::SetId(Allocation& allocation, std::string id) {
  allocation.rare.Edit().id = std::move(id);
  BERTH_CHECK(by_id_.try_emplace(allocation.rare->id, &allocation).second);
}

void AllocationSet::ClearId(Allocation& allocation) {
  by_id_.erase(allocation.rare->id);
  allocation.rare.Edit().id.clear();
}

bool SaysStopping(const AskDetails* details) {
  const std::string* value =
      details == nullptr ? nullptr : FindTag(details->tags, kStoppingTag);
  return value != nullptr && *value == "true";
}

std::string NameDevices(const Allocation& allocation, const TypeTable& types) {
  return allocation.devices != 0 && allocation.placed() &&
                 !allocation.devices_guessed
             ? FormatDevices(allocation.devices, allocation.node->devices,
                             types)
             : "";
}

std::shared_ptr<const AskDetails> DetailsWithDevices(
    const Allocation& allocation, const TypeTable& types) {
  const AskDetails* own = allocation.details.get();
  std::string devices = NameDevices(allocation, types);
  if (devices.empty() &&
      (own == nullptr || FindTag(own->tags, kDevicesTag) == nullptr))
    return allocation.details;
  auto details = own == nullptr ? std::make_shared<AskDetails>()
                                : std::make_shared<AskDetails>(*own);
  Tags& tags = details->tags;
  std::erase_if(tags, [](const auto& tag) { return tag.first == kDevicesTag; });
  if (!devices.empty()) {
    tags.emplace(std::ranges::lower_bound(tags, kDevicesTag, std::less(),
                                          &Tags::value_type::first),
                 kDevicesTag, std::move(devices));
  }
  return details;
}

void SortByArrival(std::vector<Allocation*>& allocations) {
  std::ranges::sort(allocations, {}, &Allocation::arrival);
}

bool VictimOrder::operator()(const Allocation* a, const Allocation* b) const {
  const auto rank = [](const AskTraits& traits) {
    return std::tuple(!traits.allow_preempt_self, traits.originator,
                      traits.priority);
  };
  if (rank(a->traits) != rank(b->traits))
    return rank(a->traits) < rank(b->traits);
  return std::tie(b->created, a->key, a->arrival) <
         std::tie(a->created, b->key, b->arrival);
}

}  // namespace berth
