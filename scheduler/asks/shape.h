#ifndef BERTH_SCHEDULER_ASKS_SHAPE_H_
#define BERTH_SCHEDULER_ASKS_SHAPE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/type_table.h"
#include "scheduler/asks/ask_group.h"
#include "scheduler/events.h"
#include "scheduler/index/sketch.h"

namespace berth {

class ShapeTable;

// A size, shared by all asks and allocations of a partition that have it.
struct Shape {
  // Without zeros: a type that is wanted 0 times is not wanted.
  Resource size;
  Sketch sketch;
  // As the shim wrote it, zeros included.
  HeldResource written;
  Size named;

  // The pending asks of this shape.
  absl::flat_hash_map<const Application*, std::unique_ptr<AskGroup>> groups;

  // Its place in ShapeBits, once it has earned one.
  std::optional<size_t> bit;
  // Search steps that a bit would have saved.
  int64_t waste = 0;

  ShapeTable* table = nullptr;
  int64_t uses = 0;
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

  // Fails for a negative quantity, an overlong name or too many types.
  absl::StatusOr<ShapeRef> Intern(const Size& size);

  // Gives `shape` a free bit, or that of a shape with no pending ask. Returns
  // false if there is none.
  bool GrantBit(Shape& shape);

  // By bit; null where a bit is free.
  const std::array<Shape*, kShapeBits>& bit_holders() const { return holders_; }
  // No bit from here on has ever been granted.
  size_t bits_used() const { return bits_used_; }
  // Changes whenever a bit gets a new meaning.
  uint64_t bits_version() const { return bits_version_; }

  size_t size() const { return shapes_.size(); }

 private:
  friend class ShapeRef;

  void Free(Shape& shape);

  TypeTable& types_;
  absl::flat_hash_map<Resource, std::unique_ptr<Shape>> shapes_;
  // Entries in a row mostly share one Size, which then needs no look-up.
  Size last_size_;
  Shape* last_shape_ = nullptr;

  std::array<Shape*, kShapeBits> holders_ = {};
  size_t bits_used_ = 0;
  uint64_t bits_version_ = 0;
};

inline ShapeRef::~ShapeRef() {
  if (shape_ != nullptr && --shape_->uses == 0) shape_->table->Free(*shape_);
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_ASKS_SHAPE_H_
