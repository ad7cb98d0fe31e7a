#ifndef BERTH_SCHEDULER_NODES_SHAPE_SIEVE_H_
#define BERTH_SCHEDULER_NODES_SHAPE_SIEVE_H_

#include <cstdint>
#include <vector>

#include "core/resource.h"
#include "scheduler/asks/shape.h"

namespace berth {

// Tells which of the shapes with a bit fit in some room, by one binary search
// for each type rather than a test for each shape.
class ShapeSieve {
 public:
  explicit ShapeSieve(const ShapeTable& shapes) : shapes_(shapes) {}

  // By size alone. Bits that no shape holds any more may be among them.
  ShapeBits Fitting(const Resource& room);
  // Those that have a selector, as of the last Fitting().
  const ShapeBits& selective() const { return selective_; }

 private:
  struct Ladder {
    TypeId type;
    // Ascending. `within[i]` is the shapes that want less than `amounts[i]`,
    // and the last is all.
    std::vector<int64_t> amounts;
    std::vector<ShapeBits> within;
  };

  void Rebuild();

  const ShapeTable& shapes_;
  uint64_t bits_version_ = 0;
  ShapeBits all_;
  ShapeBits selective_;
  std::vector<Ladder> ladders_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_NODES_SHAPE_SIEVE_H_
