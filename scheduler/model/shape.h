#ifndef BERTH_SCHEDULER_MODEL_SHAPE_H_
#define BERTH_SCHEDULER_MODEL_SHAPE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/selector.h"
#include "core/type_table.h"
#include "scheduler/index/numbering.h"
#include "scheduler/model/ask_group.h"
#include "scheduler/model/selector_slots.h"

namespace berth {

class ShapeTable;

// What confines an ask besides its own selector. It may change while the ask
// waits.
struct Confinement {
  // The selector of its queue.
  std::string queue;
  // The domain that its application runs in, or else the attributes of the
  // level that it requires.
  NodeSelector domain;

  bool operator==(const Confinement&) const = default;
};

// What decides where an ask may go and what it may do, besides its size.
struct Terms {
  std::string selector;
  // Empty if any node will do.
  std::string required_node;
  int32_t priority = 0;
  bool may_preempt = false;
  TokenScope scope;
  Confinement confinement;

  bool operator==(const Terms&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Terms& terms) {
    return H::combine(std::move(state), terms.selector, terms.required_node,
                      terms.priority, terms.may_preempt, terms.scope,
                      terms.confinement.queue,
                      terms.confinement.domain.requirements());
  }
};

// Without the scope, which the settings have a say in.
Terms TermsOf(const AllocationEntry& entry);
// Its own selector and its queue's, as one. With `domain`, the third as well.
std::string SelectorText(const Terms& terms, bool domain = true);

// How many placements of one shape the nodes could take, as of a stamp.
struct Slots {
  size_t count = 0;
  // 0 if they were never counted.
  Stamp counted_at = 0;
};

// A size and terms, shared by all asks and allocations of a partition that have
// them.
struct Shape {
  // Without zeros: a type that is wanted 0 times is not wanted.
  Resource size;
  Sketch sketch;
  // All that its terms require of a node's attributes.
  NodeSelector selector;
  // Null if that is empty.
  SharedSelector* shared_selector = nullptr;
  Terms terms;
  // Whether those have nothing but a priority and the right to preempt.
  bool plain = false;
  // As the shim wrote it, zeros included.
  HeldResource written;
  Size named;

  // The pending asks of this shape that are in no gang: by application, or by
  // ask where it has a group of its own; then by kind and estimate.
  using GroupKey = std::tuple<const void*, GroupKind, Seconds>;
  absl::flat_hash_map<GroupKey, std::unique_ptr<AskGroup>> groups;
  // What the last gang that failed has found, if it could borrow no room.
  Slots spare_slots;
  // GpuMixes keeps this: how many placements of applications are pending or
  // charged.
  int64_t work = 0;
  // Its place in ShapeBits, once it has earned one.
  std::optional<size_t> bit;
  // Search steps that a bit would have saved.
  int64_t waste = 0;

  // Small, and unique among the table's present shapes.
  uint32_t number = 0;
  ShapeTable* table = nullptr;
  int64_t uses = 0;
  size_t recent_slot = 0;

  bool pinned() const { return !terms.required_node.empty(); }
  SelectorMask mask() const {
    return shared_selector == nullptr ? kAnyNode : shared_selector->mask;
  }
};

// A counted reference to a shape. It must not outlive the table.
class ShapeRef {
 public:
  ShapeRef() = default;
  explicit ShapeRef(Shape& shape) : shape_(&shape) { ++shape.uses; }
  ShapeRef(const ShapeRef& other) : shape_(other.shape_) {
    if (shape_ != nullptr) ++shape_->uses;
  }
  ShapeRef(ShapeRef&& other) noexcept
      : shape_(std::exchange(other.shape_, nullptr)) {}
  ShapeRef& operator=(ShapeRef other) noexcept {
    std::swap(shape_, other.shape_);
    return *this;
  }
  ~ShapeRef();

  Shape& operator*() const { return *shape_; }
  Shape* operator->() const { return shape_; }
  bool operator==(const ShapeRef&) const = default;

 private:
  Shape* shape_ = nullptr;
};

// Interns one partition's shapes, frees each with its last use, and hands out
// the shape bits.
class ShapeTable {
 public:
  explicit ShapeTable(TypeTable& types) : types_(types) {}
  ShapeTable(const ShapeTable&) = delete;
  ShapeTable& operator=(const ShapeTable&) = delete;

  // Fails for a negative quantity, an overlong name, too many types or a
  // malformed selector.
  absl::StatusOr<ShapeRef> Intern(const Size& size, const Terms& terms);

  // The same for the terms of an entry without details, which most are.
  absl::StatusOr<ShapeRef> InternPlain(const Size& size,
                                       const AskTraits& traits);

  // `shape` at another priority, or in another confinement, whose selector is
  // well formed.
  ShapeRef Adjusted(const Shape& shape, int32_t priority,
                    Confinement confinement);

  // Calls `visit` with each shape, in no order.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (const auto& entry : shapes_) visit(std::as_const(*entry.second));
  }

  // Gives `shape` a free bit, or that of a shape with no pending ask. Returns
  // false if there is none.
  bool GrantBit(Shape& shape);

  // By bit; null where a bit is free.
  const std::array<Shape*, kShapeBits>& bit_holders() const { return holders_; }
  // No bit from here on has ever been granted.
  size_t bits_used() const { return bits_used_; }
  // Changes whenever a bit gets a new meaning.
  uint64_t bits_version() const { return bits_version_; }

  // Null if none has it now.
  Shape* ShapeNumbered(uint32_t number) const {
    return numbering_.Find(number);
  }
  size_t size() const { return shapes_.size(); }
  SelectorSlots& selectors() { return selectors_; }
  const SelectorSlots& selectors() const { return selectors_; }

 private:
  friend class ShapeRef;

  size_t RecentSlot(const Size& size, int32_t priority) const;
  void Free(Shape& shape);
  void ForgetRecent(const Shape& shape);

  TypeTable& types_;
  SelectorSlots selectors_;
  absl::flat_hash_map<std::pair<Resource, Terms>, std::unique_ptr<Shape>>
      shapes_;
  Numbering<Shape> numbering_;
  // Entries mostly share a few Sizes, whose addresses then spare the look-up. A
  // shape is in one of these at most.
  struct Recent {
    Size size;
    Shape* shape = nullptr;
  };
  std::array<Recent, 509> recent_;

  std::array<Shape*, kShapeBits> holders_ = {};
  size_t bits_used_ = 0;
  uint64_t bits_version_ = 0;
};

inline ShapeRef::~ShapeRef() {
  if (shape_ != nullptr && --shape_->uses == 0) shape_->table->Free(*shape_);
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_SHAPE_H_
