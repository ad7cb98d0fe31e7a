#ifndef BERTH_SCHEDULER_MODEL_GPU_MIX_H_
#define BERTH_SCHEDULER_MODEL_GPU_MIX_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/resource.h"
#include "core/selector.h"
#include "scheduler/index/sketch.h"
#include "scheduler/model/node.h"
#include "scheduler/model/shape.h"

namespace berth {

// The kinds of work that want one type of GPU, each with a weight. By these the
// default policy tells how much of a node's free GPUs a placement would strand.
// docs/scheduling.md has the formula.
class GpuMix {
 public:
  explicit GpuMix(TypeId type) : type_(type) {}

  TypeId type() const { return type_; }
  // Then it has no tiers and no scores.
  bool empty() const { return kinds_.empty(); }

  // Weighs the work that is pending or charged now against the room on the
  // nodes that have this mix, and updates their `mix_selectors`. If there is no
  // such work, it stays as it is. Returns whether tiers may have changed.
  bool Renew(const ShapeTable& shapes, const NodesById& nodes);

  // A bit for each of the kinds' selectors that the node matches.
  uint32_t SelectorsMatching(const Node& node) const;

  // Nodes of one tier would score about alike: they have about as many GPUs,
  // as many whole and as large a part free, as many free cores for each, and
  // match the same selectors. It is from 1 to below 2⁶².
  uint64_t TierOf(const Node& node) const;

  // For a `size` that fits the node. Higher is better. The unit is the mean
  // ask, so that the scores of two mixes compare.
  double Score(const Node& node, const Resource& size) const;

 private:
  // Work of about the same size, with the same selector.
  struct Kind {
    Sketch size;
    int64_t gpus = 0;
    // Its bit in SelectorsMatching().
    uint32_t selector = 0;
    double weight = 0;
  };
  class Offer;

  void WeighByScarcity(const NodesById& nodes);
  double WorthOf(const Node& node, const Room& room) const;

  TypeId type_;
  std::vector<Kind> kinds_;
  // In order.
  std::vector<std::string> selector_texts_;
  std::vector<NodeSelector> selectors_;
  // Of the mean ask, by type.
  absl::flat_hash_map<TypeId, double> mean_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_GPU_MIX_H_
