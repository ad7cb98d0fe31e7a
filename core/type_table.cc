#include "core/type_table.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/gpu_types.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth {

HeldResource::HeldResource(TypeTable& table, Resource resource)
    : table_(&table), resource_(std::move(resource)) {
  for (const auto& amount : resource_) table_->Retain(amount.type);
}

HeldResource::HeldResource(const HeldResource& other)
    : table_(other.table_), resource_(other.resource_) {
  for (const auto& amount : resource_) table_->Retain(amount.type);
}

HeldResource::HeldResource(HeldResource&& other) noexcept
    : table_(other.table_), resource_(std::move(other.resource_)) {
  other.resource_.Clear();
}

HeldResource& HeldResource::operator=(HeldResource other) noexcept {
  std::swap(table_, other.table_);
  std::swap(resource_, other.resource_);
  return *this;
}

HeldResource::~HeldResource() {
  for (const auto& amount : resource_) table_->Release(amount.type);
}

void HeldResource::RaiseTo(const Resource& other) {
  for (const auto& [type, value] : other) {
    const std::optional<int64_t> current = resource_.Find(type);
    if (!current.has_value()) table_->Retain(type);
    if (!current.has_value() || *current < value) resource_.Set(type, value);
  }
}

absl::StatusOr<HeldResource> TypeTable::Intern(const NamedResource& named) {
  HeldResource held;
  held.table_ = this;
  for (const auto& [name, value] : named) {
    std::optional<TypeId> type = Find(name);
    if (!type.has_value()) {
      if (size() == limits::kResourceTypes) {
        return absl::ResourceExhaustedError(absl::StrFormat(
            "resource type %s is past the limit of %d types in a partition",
            Quoted(name), limits::kResourceTypes));
      }
      type = FreeIdFor(name);
      Add(name, *type);
    }
    Retain(*type);
    held.resource_.Set(*type, value);
  }
  return held;
}

HeldResource TypeTable::InternAs(const std::string& name, TypeId type) {
  Add(name, type);
  Resource none;
  none.Set(type, 0);
  return {*this, std::move(none)};
}

std::optional<TypeId> TypeTable::Find(absl::string_view name) const {
  const auto found = ids_.find(name);
  if (found == ids_.end()) return std::nullopt;
  return found->second;
}

NamedResource TypeTable::Named(const Resource& resource) const {
  NamedResource named;
  for (const auto& [type, value] : resource) named.emplace(name(type), value);
  return named;
}

// Each of the usual types has an id of its own, and the next is for a GPU.
// Others take those only when no higher one is left.
TypeId TypeTable::FreeIdFor(absl::string_view name) const {
  constexpr auto kUsual =
      std::to_array<absl::string_view>({kMemory, kVcore, kPods});
  auto slot =
      static_cast<size_t>(std::ranges::find(kUsual, name) - kUsual.begin());
  if (slot == kUsual.size() && !IsGpuLike(name)) ++slot;
  while (slot < types_.size() && types_[slot].uses > 0)
    slot = (slot + 1) % limits::kResourceTypes;
  return static_cast<TypeId>(slot);
}

void TypeTable::Add(const std::string& name, TypeId type) {
  const auto slot = static_cast<size_t>(type);
  if (slot >= types_.size()) types_.resize(slot + 1);
  types_[slot].name = name;
  types_[slot].gpu_like = IsGpuLike(name);
  by_name_.insert(
      std::ranges::partition_point(
          by_name_, [&](TypeId other) { return this->name(other) < name; }),
      type);
  ids_[name] = type;
}

void TypeTable::Release(TypeId type) {
  Type& slot = types_[static_cast<size_t>(type)];
  if (--slot.uses > 0) return;
  ids_.erase(std::exchange(slot.name, {}));
  std::erase(by_name_, type);
}

}  // namespace berth
