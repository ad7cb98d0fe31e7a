#include "scheduler/model/gpu_mix.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"

namespace berth {
namespace {

// On Alibaba's trace, half as many kinds strand a few more GPUs, and twice as
// many save none.
constexpr size_t kMostKinds = 64;
constexpr size_t kMostKindSelectors = 16;

// The weight of GPUs that lack cores or memory.
constexpr double kUnfedWeight = 0.5;
// These keep large and empty nodes for large asks, even before any has come.
// One weighs the node's capacity and what it has free. The other weighs
// breaking into an empty node, and outweighs the pull of unfed GPUs towards
// those.
constexpr double kSizeWeight = 0.02;
constexpr double kOpeningWeight = 0.2;

// To four significant bits.
int64_t Roughly(int64_t amount) {
  const int dropped = std::max(
      static_cast<int>(std::bit_width(static_cast<uint64_t>(amount))) - 4, 0);
  return amount >> dropped << dropped;
}

// The work of one kind.
struct KindTally {
  std::string selector;
  Sketch size;
  int64_t gpus = 0;
  int64_t count = 0;

  double weight() const {
    return static_cast<double>(count) * std::sqrt(static_cast<double>(gpus));
  }
};

struct WorkCensus {
  // The heaviest first.
  std::vector<KindTally> kinds;
  absl::flat_hash_map<TypeId, double> mean;
};

// Only integers are summed, so the order of the shapes cannot show.
WorkCensus CountWork(const ShapeTable& shapes, TypeId gpu) {
  using Amounts = absl::InlinedVector<std::pair<TypeId, int64_t>, 4>;
  std::map<std::pair<Amounts, std::string>, KindTally> tallies;
  absl::flat_hash_map<TypeId, absl::int128> sums;
  int64_t count = 0;
  shapes.ForEach([&](const Shape& shape) {
    if (shape.work == 0 || shape.size.Get(gpu) == 0 || shape.pinned()) return;
    Amounts rough;
    for (const auto& [type, amount] : shape.size) {
      rough.emplace_back(type, type == gpu ? amount : Roughly(amount));
      sums[type] += absl::int128(amount) * shape.work;
    }
    KindTally& tally =
        tallies[{rough, SelectorText(shape.terms, /*domain=*/false)}];
    tally.size.RaiseTo(shape.sketch);
    tally.gpus = shape.size.Get(gpu);
    tally.count += shape.work;
    count += shape.work;
  });
  WorkCensus census;
  for (auto& [key, tally] : tallies) {
    tally.selector = key.second;
    census.kinds.push_back(std::move(tally));
  }
  std::ranges::stable_sort(census.kinds, std::greater(), &KindTally::weight);
  census.kinds.resize(std::min(census.kinds.size(), kMostKinds));
  for (const auto& [type, sum] : sums)
    census.mean[type] = static_cast<double>(sum) / static_cast<double>(count);
  return census;
}

}  // namespace

// Some room on a node, as the kinds see it.
class GpuMix::Offer {
 public:
  Offer(const Node& node, const Room& room, TypeId type)
      : largest_(room.Largest()),
        selectors_(node.mix_selectors),
        free_(std::max<int64_t>(room.Get(type), 0)),
        whole_(free_) {
    const auto bank = std::ranges::find(node.devices, type, &DeviceBank::type);
    if (bank == node.devices.end()) return;
    whole_ = 0;
    for (const int64_t free :
         room.devices().subspan(bank->first, bank->count)) {
      if (free == bank->each) {
        whole_ += free;
      } else if (free > 0) {
        parts_.push_back(free);
        quarters_ = std::max(
            quarters_, static_cast<int>(absl::int128(free) * 4 / bank->each));
      }
    }
  }

  int64_t free() const { return free_; }
  int64_t whole() const { return whole_; }
  // Of the emptiest device that is not whole.
  int quarters() const { return quarters_; }

  // The free room on the devices that could hold the kind's share, or 0 if one
  // ask of that kind would not fit.
  int64_t UsableBy(const Kind& kind) const {
    if ((selectors_ & kind.selector) == 0 || !kind.size.FitsIn(largest_))
      return 0;
    int64_t usable = whole_;
    for (const int64_t part : parts_) usable += part >= kind.gpus ? part : 0;
    return usable;
  }

 private:
  Sketch largest_;
  uint32_t selectors_;
  int64_t free_;
  int64_t whole_;
  int quarters_ = 0;
  absl::InlinedVector<int64_t, 8> parts_;
};

bool GpuMix::Renew(const ShapeTable& shapes, const NodesById& nodes) {
  WorkCensus census = CountWork(shapes, type_);
  if (census.kinds.empty()) return false;
  std::vector<std::string> texts;
  for (const KindTally& tally : census.kinds) {
    if (texts.size() < kMostKindSelectors &&
        std::ranges::count(texts, tally.selector) == 0)
      texts.push_back(tally.selector);
  }
  std::ranges::sort(texts);
  const bool rematches = texts != selector_texts_;
  if (rematches) {
    selector_texts_ = texts;
    selectors_.clear();
    for (const std::string& text : texts)
      selectors_.push_back(NodeSelector::Parse(text).value());
    for (const auto& [id, node] : nodes) {
      if (node->mix == this) node->mix_selectors = SelectorsMatching(*node);
    }
  }

  const bool was_empty = empty();
  kinds_.clear();
  for (const KindTally& tally : census.kinds) {
    const auto text = std::ranges::find(texts, tally.selector);
    if (text == texts.end()) continue;
    kinds_.push_back({.size = tally.size,
                      .gpus = tally.gpus,
                      .selector = 1U << (text - texts.begin()),
                      .weight = tally.weight()});
  }
  mean_ = std::move(census.mean);
  WeighByScarcity(nodes);
  return rematches || was_empty != empty();
}

// Drops the kinds that no node covers, and has the weights add up to 1.
void GpuMix::WeighByScarcity(const NodesById& nodes) {
  std::vector<int64_t> usable(kinds_.size());
  uint64_t covered = 0;
  int64_t free = 0;
  int64_t largest_node = 0;
  for (const auto& [id, node] : nodes) {
    if (node->mix != this) continue;
    const Offer offer(*node, node->room.free(), type_);
    const Sketch capacity(*node->capacity);
    free += node->schedulable ? offer.free() : 0;
    largest_node = std::max(largest_node, node->capacity->Get(type_));
    for (size_t i = 0; i < kinds_.size(); ++i) {
      const Kind& kind = kinds_[i];
      if (node->schedulable) usable[i] += offer.UsableBy(kind);
      if ((node->mix_selectors & kind.selector) != 0 &&
          kind.size.FitsIn(capacity))
        covered |= uint64_t{1} << i;
    }
  }
  const auto and_a_node = [&](int64_t room) {
    return static_cast<double>(room) + static_cast<double>(largest_node);
  };
  double sum = 0;
  for (size_t i = 0; i < kinds_.size(); ++i) {
    kinds_[i].weight *= ((covered >> i) & 1) != 0
                            ? and_a_node(free) / and_a_node(usable[i])
                            : 0;
    sum += kinds_[i].weight;
  }
  std::erase_if(kinds_, [](const Kind& kind) { return kind.weight == 0; });
  for (Kind& kind : kinds_) kind.weight /= sum;
}

uint32_t GpuMix::SelectorsMatching(const Node& node) const {
  uint32_t bits = 0;
  for (size_t i = 0; i < selectors_.size(); ++i)
    bits |= selectors_[i].Matches(node.attributes) ? 1U << i : 0;
  return bits;
}

uint64_t GpuMix::TierOf(const Node& node) const {
  const Offer offer(node, node.room.free(), type_);
  const int64_t capacity = node.capacity->Get(type_);
  // The weights are in name order, so the last is that of cores if it has any.
  const int64_t cores =
      node.weights.empty() ? 0 : node.room.free().Get(node.weights.back().type);
  const double each =
      static_cast<double>(cores) / static_cast<double>(offer.free());
  const int half_octaves =
      cores > 0 && offer.free() > 0 ? 128 + std::ilogb(each * each) : 0;
  uint64_t tier = std::bit_width(static_cast<uint64_t>(capacity));
  tier = tier << 5 |
         static_cast<uint64_t>(absl::int128(offer.whole()) * 16 / capacity);
  tier = tier << 2 | static_cast<uint64_t>(offer.quarters());
  tier = tier << 8 | static_cast<uint64_t>(half_octaves);
  tier = tier << 8 | static_cast<uint64_t>(type_);
  return tier << kMostKindSelectors | node.mix_selectors;
}

double GpuMix::WorthOf(const Node& node, const Room& room) const {
  const Offer offer(node, room, type_);
  if (offer.free() == 0) return 0;
  double usable = 0;
  for (const Kind& kind : kinds_)
    usable += kind.weight * static_cast<double>(offer.UsableBy(kind));
  // How many GPUs the free cores and memory could feed, at the mean ask's
  // ratio.
  double fed = std::numeric_limits<double>::infinity();
  for (const Node::Weight& other : node.weights) {
    if (const auto mean = mean_.find(other.type); mean != mean_.end())
      fed = std::min(
          fed, static_cast<double>(std::max<int64_t>(room.Get(other.type), 0)) /
                   mean->second * mean_.at(type_));
  }
  const auto free = static_cast<double>(offer.free());
  return usable - kUnfedWeight * free * free / (free + fed);
}

double GpuMix::Score(const Node& node, const Resource& size) const {
  const Room& before = node.room.free();
  Room after = before;
  after.Add(size, before.Choose(size), -1);
  double score = WorthOf(node, after) - WorthOf(node, before);
  const int64_t wanted = size.Get(type_);
  const int64_t free = before.Get(type_);
  const int64_t capacity = node.capacity->Get(type_);
  if (wanted > 0)
    score -= kSizeWeight *
             (static_cast<double>(capacity) + static_cast<double>(free));
  // A share does better where it fits best, even if that opens a node.
  if (free == capacity && after.Largest().Get(type_) == free - wanted)
    score -=
        kOpeningWeight * static_cast<double>(std::min(wanted, free - wanted));
  return score / mean_.at(type_);
}

}  // namespace berth
