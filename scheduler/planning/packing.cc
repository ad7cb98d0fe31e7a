#include "scheduler/planning/packing.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

// The bound, which docs/scheduling.md states. Nodes × kinds is the size of the
// tables and the depth of the recursion.
constexpr size_t kMostPackingCells = 8192;
constexpr int64_t kMostPackingSteps = 50'000;
// So many steps of a search for devices count as one of those.
constexpr int64_t kEffortPerStep = 16;

double LargestPart(const Resource& size, const Resource& total) {
  double largest = 0;
  for (const auto& [type, amount] : size) {
    const int64_t all = std::max<int64_t>(total.Get(type), 1);
    largest = std::max(largest,
                       static_cast<double>(amount) / static_cast<double>(all));
  }
  return largest;
}

bool MayGoOn(const LikeMembers& like, const Node& node) {
  return Suits(node, *like.ask->shape) && like.verdicts.Allows(node);
}

// Decides node by node how many members of each kind go there. Like members are
// never told apart, and what is left for the later nodes is all that matters of
// the earlier ones, so each such remainder is tried once.
class Packing {
 public:
  explicit Packing(absl::Span<const LikeMembers> kinds) : kinds_(kinds) {
    for (const LikeMembers& like : kinds) {
      left_.push_back(std::ssize(like.indexes));
      wanted_.Add(like.ask->size(), left_.back());
      members_ += like.indexes.size();
    }
  }

  // A kind with as many nodes as there are members needs no more: wherever the
  // others go, each of its own has one of those to itself.
  bool GatherNodes(const RoomSource& source) {
    absl::flat_hash_set<const Node*> known;
    for (const LikeMembers& like : kinds_) {
      absl::flat_hash_set<const Node*> own;
      source.for_each_node(*like.ask, [&](Node& node) {
        const Room room = source.room_on(node).Positive();
        if (!room.Fits(like.ask->size()) || !MayGoOn(like, node)) return true;
        own.insert(&node);
        if (known.insert(&node).second)
          bins_.push_back({&node, room, room.amounts(), room.amounts()});
        return own.size() < members_ && is_within_bound();
      });
      if (own.empty() || !is_within_bound()) return false;
    }
    Tabulate();
    return true;
  }

  // Whether the nodes from `bin` on can hold what is left.
  bool FillFrom(size_t bin) {
    if (wanted_.empty()) return true;
    if (bin == bins_.size() || !wanted_.FitsIn(bins_[bin].room_from_here))
      return false;
    for (size_t kind = 0; kind < kinds_.size(); ++kind) {
      if (left_[kind] > At(bin, kind).slots_from_here) return false;
    }
    return tried_.emplace(bin, left_).second && Fill(bin, 0);
  }

  // It fails only if a search for devices reaches its bound.
  bool WriteTo(std::vector<Placement>& placements) {
    std::vector<size_t> written(kinds_.size());
    for (size_t bin = 0; bin < bins_.size(); ++bin) {
      const std::optional<std::vector<DeviceSet>> devices = ChooseDevices(bin);
      if (!devices.has_value()) return false;
      auto next = devices->begin();
      for (size_t kind = 0; kind < kinds_.size(); ++kind) {
        for (int64_t i = 0; i < At(bin, kind).taken; ++i)
          placements[kinds_[kind].indexes[written[kind]++]] = {bins_[bin].node,
                                                               *next++};
      }
    }
    return true;
  }

 private:
  using Counts = absl::InlinedVector<int64_t, 8>;

  struct Bin {
    Node* node;
    Room offered;
    // What is left of that, by type.
    Resource room;
    Resource room_from_here;
  };
  // One kind on one node. The slots are what it would have without the others.
  struct Cell {
    int64_t slots = 0;
    int64_t slots_from_here = 0;
    int64_t taken = 0;
  };

  bool is_within_bound() const {
    return bins_.size() * kinds_.size() <= kMostPackingCells;
  }
  Cell& At(size_t bin, size_t kind) {
    return cells_[bin * kinds_.size() + kind];
  }

  void Tabulate() {
    cells_.resize((bins_.size() + 1) * kinds_.size());
    for (size_t bin = bins_.size(); bin-- > 0;) {
      if (bin + 1 < bins_.size())
        bins_[bin].room_from_here.Add(bins_[bin + 1].room_from_here);
      for (size_t kind = 0; kind < kinds_.size(); ++kind) {
        const LikeMembers& like = kinds_[kind];
        Cell& cell = At(bin, kind);
        if (MayGoOn(like, *bins_[bin].node))
          cell.slots =
              bins_[bin].offered.HowMany(like.ask->size(), left_[kind]);
        cell.slots_from_here = cell.slots + At(bin + 1, kind).slots_from_here;
      }
    }
  }

  // For the members on the node, kind by kind.
  std::optional<std::vector<DeviceSet>> ChooseDevices(size_t bin) {
    std::vector<const Resource*> sizes;
    for (size_t kind = 0; kind < kinds_.size(); ++kind)
      sizes.insert(sizes.end(), At(bin, kind).taken, &kinds_[kind].ask->size());
    return bins_[bin].offered.ChooseForAll(sizes, device_effort_);
  }

  bool has_steps_left() const {
    return steps_ + device_effort_ / kEffortPerStep <= kMostPackingSteps;
  }

  // How many more of the kind could go on the node, up to `most`.
  int64_t RoomFor(size_t bin, size_t kind, int64_t most) {
    most = std::min(
        {most, left_[kind], At(bin, kind).slots - At(bin, kind).taken});
    if (most > 0)
      most = HowMany(kinds_[kind].ask->size(), bins_[bin].room, most);
    if (bins_[bin].offered.devices().empty()) return most;
    for (; most > 0 && has_steps_left(); --most) {
      Take(bin, kind, most);
      const bool fit = ChooseDevices(bin).has_value();
      Take(bin, kind, -most);
      if (fit) return most;
    }
    return 0;
  }

  void Take(size_t bin, size_t kind, int64_t count) {
    if (count == 0) return;
    At(bin, kind).taken += count;
    left_[kind] -= count;
    bins_[bin].room.Subtract(kinds_[kind].ask->size(), count);
    wanted_.Subtract(kinds_[kind].ask->size(), count);
  }

  bool Fill(size_t bin, size_t kind) {
    if (kind == kinds_.size()) {
      // Leaving out a member that fits cannot help the later nodes.
      for (size_t other = 0; other < kinds_.size(); ++other) {
        if (RoomFor(bin, other, 1) > 0) return false;
      }
      return FillFrom(bin + 1);
    }
    const int64_t most = RoomFor(bin, kind, left_[kind]);
    const int64_t least =
        std::max(kind + 1 == kinds_.size() ? most : 0,
                 left_[kind] - At(bin + 1, kind).slots_from_here);
    for (int64_t count = most; count >= least; --count) {
      ++steps_;
      if (!has_steps_left()) break;
      Take(bin, kind, count);
      if (Fill(bin, kind + 1)) return true;
      Take(bin, kind, -count);
    }
    return false;
  }

  absl::Span<const LikeMembers> kinds_;
  size_t members_ = 0;
  std::vector<Bin> bins_;
  // With a row of zeros after the last node's.
  std::vector<Cell> cells_;
  // The members without a node: how many of each kind, and their sum.
  Counts left_;
  Resource wanted_;
  absl::flat_hash_set<std::pair<size_t, Counts>> tried_;
  int64_t steps_ = 0;
  int64_t device_effort_ = 0;
};

}  // namespace

std::vector<LikeMembers> HardestFirst(const Partition& partition,
                                      const AskGroup& group,
                                      Refusals refusals) {
  const bool heeds = refusals == Refusals::kHeed;
  std::vector<LikeMembers> all;
  absl::flat_hash_map<const void*, size_t> places;
  AllMembers(group, [&](const Allocation& ask, size_t index) {
    const NodeVerdicts verdicts =
        heeds ? partition.predicates.VerdictsOn(ask) : NodeVerdicts(nullptr);
    const void* likeness =
        verdicts.empty() ? static_cast<const void*>(&*ask.shape) : &ask;
    const auto [place, is_new] = places.try_emplace(likeness, all.size());
    if (is_new) all.push_back({.ask = &ask, .verdicts = verdicts});
    all[place->second].indexes.push_back(index);
    return true;
  });

  const auto hardness = [&](const LikeMembers& like) {
    const Shape& shape = *like.ask->shape;
    return std::tuple(shape.terms.priority, shape.pinned(),
                      !shape.terms.selector.empty(),
                      LargestPart(shape.size, partition.root.total));
  };
  const bool anchored = heeds && partition.predicates.IsAnchored(group);
  std::ranges::stable_sort(all.begin() + (anchored ? 1 : 0), all.end(),
                           std::greater(), hardness);
  return all;
}

MainShape MainShapeOf(const Partition& partition, const AskGroup& group) {
  const auto& counts = group.application->gang->shapes;
  MainShape main{&*group.first().shape};
  double most = 0;
  absl::flat_hash_set<const Shape*> seen;
  for (auto at = group.asks.begin(); seen.size() < counts.size(); ++at) {
    Shape& shape = *at->second->shape;
    if (!seen.insert(&shape).second || shape.pinned()) continue;
    const int64_t count = counts.at(&shape);
    const double part = LargestPart(shape.size, partition.root.total) *
                        static_cast<double>(count);
    if (part <= most) continue;
    most = part;
    main = {&shape, count};
  }
  return main;
}

bool Pack(absl::Span<const LikeMembers> kinds, const RoomSource& source,
          std::vector<Placement>& placements) {
  Packing packing(kinds);
  return packing.GatherNodes(source) && packing.FillFrom(0) &&
         packing.WriteTo(placements);
}

}  // namespace berth
