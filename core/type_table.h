#ifndef BERTH_CORE_TYPE_TABLE_H_
#define BERTH_CORE_TYPE_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/quantity.h"
#include "core/resource.h"

namespace berth {

class TypeTable;

// A resource that keeps its types interned for as long as it lives. Sizes,
// capacities and limits are held; sums of them need not be. It must not
// outlive its table.
class HeldResource {
 public:
  HeldResource() = default;
  // The types of `resource` must be interned in `table` at this moment.
  HeldResource(TypeTable& table, Resource resource);
  HeldResource(const HeldResource& other);
  HeldResource(HeldResource&& other) noexcept;
  HeldResource& operator=(HeldResource other) noexcept;
  ~HeldResource();

  const Resource& operator*() const { return resource_; }
  const Resource* operator->() const { return &resource_; }

  // Raises each amount to at least that of `other`.
  void RaiseTo(const Resource& other);

 private:
  friend class TypeTable;

  TypeTable* table_ = nullptr;
  Resource resource_;
};

// Interns one partition's resource types as small integers, and frees each with
// its last use. Low ids are the cheapest to sum, and the only ones that the
// indexes summarize, so some are kept for the types that work mostly waits for.
// Not thread-safe.
class TypeTable {
 public:
  TypeTable() = default;
  TypeTable(const TypeTable&) = delete;
  TypeTable& operator=(const TypeTable&) = delete;

  // Fails, changing nothing, if the partition would have too many types.
  absl::StatusOr<HeldResource> Intern(const NamedResource& named);

  // For a copy of another table. Neither the name nor the id may be in use.
  HeldResource InternAs(const std::string& name, TypeId type);

  std::optional<TypeId> Find(absl::string_view name) const;
  const std::string& name(TypeId type) const {
    return types_[static_cast<size_t>(type)].name;
  }
  bool is_gpu_like(TypeId type) const {
    return types_[static_cast<size_t>(type)].gpu_like;
  }
  // The types in use, in name order.
  const std::vector<TypeId>& by_name() const { return by_name_; }
  NamedResource Named(const Resource& resource) const;

  // How many types are in use.
  size_t size() const { return ids_.size(); }

 private:
  friend class HeldResource;

  struct Type {
    std::string name;
    int64_t uses = 0;
    bool gpu_like = false;
  };

  TypeId FreeIdFor(absl::string_view name) const;
  void Add(const std::string& name, TypeId type);
  void Retain(TypeId type) { ++types_[static_cast<size_t>(type)].uses; }
  void Release(TypeId type);

  std::vector<Type> types_;
  std::vector<TypeId> by_name_;
  absl::flat_hash_map<std::string, TypeId> ids_;
};

}  // namespace berth

#endif  // BERTH_CORE_TYPE_TABLE_H_
