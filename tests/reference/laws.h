#ifndef BERTH_TESTS_REFERENCE_LAWS_H_
#define BERTH_TESTS_REFERENCE_LAWS_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scheduler/books/partition.h"
#include "scheduler/model/victim.h"
#include "tests/reference/order.h"

namespace berth::reference {

using Victims = std::vector<Allocation*>;
using Types = std::set<TypeId>;

// What is stopped together: one allocation, or a whole gang by arrival.
using Target = Victims;

// Each that `allocations` have a part in, and that could be stopped after those
// in `gone`.
std::vector<Target> TargetsAmong(const Victims& allocations,
                                 const Victims& gone);
Victims Flatten(const std::vector<Target>& targets);

// What the limits of `unit` lack once `victims`, and those that are leaving
// already, have stopped: the types, and the sum of the amounts.
Types ShortOfQuota(const Unit& unit, const Victims& victims);
int64_t QuotaShortfall(const Unit& unit, const Victims& victims);

// Whether any law could allow it a victim.
bool HasGround(const Partition& partition, const Unit& unit);
// The name of a law, other than Surplus, that forbids stopping `target` for a
// member of `unit` which has `priority` and lacks those types; or "".
std::string BrokenLaw(const Unit& unit, int32_t priority, const Types& lacking,
                      const Target& target, absl::Time now);

// Of stopping all `targets` after those in `gone`, but for `last_resort`.
VictimCost CostOf(const Partition& partition,
                  const std::vector<Target>& targets, const Victims& gone,
                  absl::Time now);
// Whether the law Surplus allows that only as a last resort; nothing if it does
// not allow it.
std::optional<bool> IsLastResort(const Unit& unit, const Types& lacking,
                                 const std::vector<Target>& targets,
                                 const Victims& gone);

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_LAWS_H_
