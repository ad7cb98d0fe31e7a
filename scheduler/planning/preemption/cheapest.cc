#include "scheduler/planning/preemption/cheapest.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace berth {
namespace {

constexpr size_t kSteps = 1024;

bool IsUnder(const Application& application, Limit limit) {
  if (limit.account != nullptr)
    return std::ranges::count(application.accounts, limit.account) > 0;
  return &CommonAncestor(*application.queue, *limit.queue) == limit.queue;
}

// Branch and bound. Each candidate, from the cheapest on, is first taken and
// then left out. So the first set found is the greedy one, and of sets that
// cost the same, the one with the cheaper first victims stays.
class CheapestSearch {
 public:
  CheapestSearch(std::vector<Victim> candidates, const Lacks& lacks,
                 Surplus* surplus)
      : candidates_(std::move(candidates)),
        width_(lacks.size()),
        surplus_(surplus),
        cells_((candidates_.size() + 1) * width_) {
    std::ranges::sort(candidates_, [](const Victim& a, const Victim& b) {
      return a.cost != b.cost ? a.cost < b.cost
                              : VictimOrder()(a.first, b.first);
    });
    for (const Lack& lack : lacks) left_.push_back(lack.amount);
    for (size_t i = candidates_.size(); i-- > 0;) {
      const Victim& victim = candidates_[i];
      const double lost = SharesItsCost(victim) ? 0 : victim.cost.lost;
      for (size_t j = 0; j < width_; ++j) {
        Cell& cell = At(i, j) = At(i + 1, j);
        cell.relief = ReliefOf(victim, lacks[j]);
        if (cell.relief == 0) continue;
        cell.rest += cell.relief;
        cell.most = std::max(cell.most, cell.relief);
        cell.least_price =
            std::min(cell.least_price, lost / static_cast<double>(cell.relief));
      }
    }
  }

  std::optional<VictimChoice> Run() && {
    size_t next = 0;
    for (size_t steps = kSteps + 2 * candidates_.size(); steps > 0; --steps) {
      if (IsMet()) {
        Keep();
      } else if (IsPromising(next)) {
        Try(next++);
        continue;
      }
      if (taken_.empty()) break;
      next = LeaveOutLast();
    }
    if (!best_cost_.has_value()) return std::nullopt;
    return Spare();
  }

 private:
  // Of one candidate and one lack. The last three are of it and all after it.
  struct Cell {
    int64_t relief = 0;
    absl::int128 rest = 0;
    int64_t most = 0;
    double least_price = std::numeric_limits<double>::infinity();
  };
  struct Taken {
    size_t index = 0;
    // Of all up to this one.
    VictimCost cost;
  };

  static bool SharesItsCost(const Victim& victim) {
    return !victim.whole() && RunsAsGang(victim.application());
  }

  Cell& At(size_t candidate, size_t lack) {
    return cells_[candidate * width_ + lack];
  }
  VictimCost CostSoFar() const {
    return taken_.empty() ? VictimCost() : taken_.back().cost;
  }
  bool IsMet() const {
    return std::ranges::all_of(left_,
                               [](absl::int128 left) { return left <= 0; });
  }

  // Whether the candidates from `next` on could complete a better set.
  bool IsPromising(size_t next) {
    double lost = 0;
    size_t count = 0;
    for (size_t j = 0; j < width_; ++j) {
      if (left_[j] <= 0) continue;
      const Cell& cell = At(next, j);
      if (cell.rest < left_[j]) return false;
      lost = std::max(lost, cell.least_price * static_cast<double>(left_[j]));
      count =
          std::max(count, static_cast<size_t>((left_[j] - 1) / cell.most + 1));
    }
    if (!best_cost_.has_value()) return true;
    VictimCost bound = CostSoFar();
    // A little less, lest rounding cut off the best.
    bound.Add({.lost = lost * (1 - 1e-9), .count = count});
    return bound < *best_cost_;
  }

  void Try(size_t index) {
    bool helps = false;
    for (size_t j = 0; j < width_; ++j)
      helps |= left_[j] > 0 && At(index, j).relief > 0;
    if (!helps) return;
    const Victim& victim = candidates_[index];
    VictimCost its = victim.cost;
    if (SharesItsCost(victim) && members_[&victim.application()] > 0)
      its.lost = 0;
    VictimCost cost = CostSoFar();
    cost.Add(its);
    if (best_cost_.has_value() && cost >= *best_cost_) return;
    if (surplus_ != nullptr) {
      const Surplus::Verdict verdict = surplus_->Push(victim);
      if (verdict == Surplus::Verdict::kForbids) return surplus_->Pop();
      cost.last_resort |= verdict == Surplus::Verdict::kLastResort;
    }
    taken_.push_back({index, cost});
    Count(index, 1);
  }

  // Returns where to go on: past those that are like it and no cheaper.
  size_t LeaveOutLast() {
    const size_t index = taken_.back().index;
    taken_.pop_back();
    Count(index, -1);
    if (surplus_ != nullptr) surplus_->Pop();
    size_t next = index + 1;
    while (next < candidates_.size() && AreAlike(index, next)) ++next;
    return next;
  }

  bool AreAlike(size_t a, size_t b) {
    const Victim& x = candidates_[a];
    const Victim& y = candidates_[b];
    for (size_t j = 0; j < width_; ++j) {
      if (At(a, j).relief != At(b, j).relief) return false;
    }
    return *x.size == *y.size && x.cost.priority == y.cost.priority &&
           x.cost.opted_out == y.cost.opted_out &&
           x.cost.originator == y.cost.originator &&
           (&x.application() == &y.application() ||
            (x.application().queue == y.application().queue &&
             !SharesItsCost(x) && !SharesItsCost(y)));
  }

  void Count(size_t index, int sign) {
    for (size_t j = 0; j < width_; ++j) left_[j] -= sign * At(index, j).relief;
    const Victim& victim = candidates_[index];
    if (SharesItsCost(victim)) members_[&victim.application()] += sign;
  }

  void Keep() {
    if (best_cost_.has_value() && CostSoFar() >= *best_cost_) return;
    best_cost_ = CostSoFar();
    best_.clear();
    for (const Taken& taken : taken_) best_.push_back(taken.index);
    best_left_ = left_;
  }

  VictimChoice Spare() {
    VictimChoice choice{.cost = *best_cost_};
    for (auto index = best_.rbegin(); index != best_.rend(); ++index) {
      bool needed = false;
      for (size_t j = 0; j < width_; ++j)
        needed |= best_left_[j] + At(*index, j).relief > 0;
      if (needed) {
        choice.victims.push_back(candidates_[*index]);
        continue;
      }
      for (size_t j = 0; j < width_; ++j) best_left_[j] += At(*index, j).relief;
    }
    std::ranges::reverse(choice.victims);
    return choice;
  }

  std::vector<Victim> candidates_;
  size_t width_;
  Surplus* surplus_;
  std::vector<Cell> cells_;

  std::vector<Taken> taken_;
  absl::InlinedVector<absl::int128, 3> left_;
  // How many are taken, of each gang whose members share its cost.
  absl::flat_hash_map<const Application*, int64_t> members_;

  std::optional<VictimCost> best_cost_;
  std::vector<size_t> best_;
  absl::InlinedVector<absl::int128, 3> best_left_;
};

// Which devices to clear, where an ask needs only some of those that it lacks.
class DeviceSearch {
 public:
  DeviceSearch(std::vector<Victim> candidates, const Lacks& lacks,
               const Surplus* surplus)
      : candidates_(std::move(candidates)), surplus_(surplus) {
    for (const Lack& lack : lacks)
      (lack.device.has_value() ? on_devices_ : by_type_).push_back(lack);
  }

  // Where tasks hold whole devices, the amounts alone lead to the right
  // victims. Else it takes one device after another, each the cheapest with
  // those before.
  std::optional<VictimChoice> Run() && {
    std::optional<VictimChoice> best = Search(by_type_);
    if (!best.has_value() || ClearsEnough(*best)) return best;
    Lacks taken;
    while (!on_devices_.empty()) {
      best = TakeCheapestDevice(taken);
      if (!best.has_value()) break;
    }
    return best;
  }

 private:
  std::optional<VictimChoice> Search(const Lacks& lacks) const {
    std::vector<Victim> helpful;
    std::ranges::copy_if(
        candidates_, std::back_inserter(helpful), [&](const Victim& victim) {
          return std::ranges::any_of(lacks, [&](const Lack& lack) {
            return ReliefOf(victim, lack) > 0;
          });
        });
    std::optional<Surplus> surplus;
    if (surplus_ != nullptr) surplus.emplace(*surplus_);
    return CheapestSearch(std::move(helpful), lacks,
                          surplus.has_value() ? &*surplus : nullptr)
        .Run();
  }

  bool ClearsEnough(const VictimChoice& choice) const {
    absl::flat_hash_map<TypeId, size_t> cleared;
    for (const Lack& lack : on_devices_) {
      absl::int128 relief = 0;
      for (const Victim& victim : choice.victims)
        relief += ReliefOf(victim, lack);
      cleared[lack.type] += relief >= lack.amount ? 1 : 0;
    }
    return std::ranges::all_of(on_devices_, [&](const Lack& lack) {
      return cleared[lack.type] >= lack.needed;
    });
  }

  // Moves one of the first type to `taken`. With the very last, the result is
  // for all lacks.
  std::optional<VictimChoice> TakeCheapestDevice(Lacks& taken) {
    const Lack first = on_devices_.front();
    const auto of_type =
        std::ranges::count(on_devices_, first.type, &Lack::type);
    const bool ends_type = std::cmp_equal(
        std::ranges::count(taken, first.type, &Lack::type) + 1, first.needed);
    Lacks lacks = taken;
    if (ends_type && of_type == std::ssize(on_devices_))
      lacks.insert(lacks.end(), by_type_.begin(), by_type_.end());
    std::optional<VictimChoice> best;
    auto* chosen = on_devices_.begin();
    for (auto* device = chosen; device != on_devices_.begin() + of_type;
         ++device) {
      lacks.push_back(*device);
      std::optional<VictimChoice> choice = Search(lacks);
      lacks.pop_back();
      if (!choice.has_value() ||
          (best.has_value() && choice->cost >= best->cost))
        continue;
      best = std::move(choice);
      chosen = device;
    }
    taken.push_back(*chosen);
    on_devices_.erase(ends_type ? on_devices_.begin() : chosen,
                      ends_type ? on_devices_.begin() + of_type : chosen + 1);
    return best;
  }

  const std::vector<Victim> candidates_;
  const Surplus* surplus_;
  Lacks by_type_;
  // Those of one type stand together.
  Lacks on_devices_;
};

// Of a lack on its own node.
int64_t ReliefOf(const Allocation& allocation, const Lack& lack) {
  if (!lack.device.has_value()) return allocation.size().Get(lack.type);
  if (!Has(allocation.devices, *lack.device)) return 0;
  return std::ranges::find(lack.node->devices, lack.type, &DeviceBank::type)
      ->ShareOf(allocation.size());
}

}  // namespace

int64_t ReliefOf(const Victim& victim, const Lack& lack) {
  if (lack.node == nullptr)
    return IsUnder(victim.application(), lack.limit)
               ? victim.size->Get(lack.type)
               : 0;
  if (!victim.whole())
    return victim.first->node == lack.node ? ReliefOf(*victim.first, lack) : 0;
  int64_t sum = 0;
  for (const Allocation* one : lack.node->allocations) {
    if (one->application == &victim.application() && CanBeVictim(*one))
      sum += ReliefOf(*one, lack);
  }
  return sum;
}

std::optional<VictimChoice> ChooseCheapest(std::vector<Victim> candidates,
                                           const Lacks& lacks,
                                           Surplus* surplus) {
  if (std::ranges::any_of(
          lacks, [](const Lack& lack) { return lack.device.has_value(); }))
    return DeviceSearch(std::move(candidates), lacks, surplus).Run();
  return CheapestSearch(std::move(candidates), lacks, surplus).Run();
}

}  // namespace berth
