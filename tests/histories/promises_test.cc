// The promises of docs/scheduling.md, in seeded histories of jobs.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <string>

#include "scheduler/model/members.h"
#include "tests/histories/job_history.h"
#include "tests/histories/seeds.h"
#include "tests/reference/future.h"
#include "tests/reference/order.h"
#include "tests/reference/room.h"

namespace berth::testing {
namespace {

using reference::Unit;
using Tally = std::map<std::string, int64_t>;

// Watches one history. A broken promise throws.
class Promises {
 public:
  Promises(JobHistory& history, bool true_estimates, Tally& tally)
      : cluster_(history.cluster()),
        partition_(cluster_.partition()),
        true_estimates_(true_estimates),
        tally_(tally) {
    history.on_cue = [this](const Unschedulable& cue) { CheckCue(cue); };
    cluster_.Watch([this, &history](const Decision& decision) {
      history.Listen();
      std::visit([this](const auto& one) { Before(one); }, decision);
    });
  }

  void CheckAtRest() {
    const std::vector<Unit> walk = reference::Walk(partition_);
    CheckReservations(walk);
    for (const Unit& unit : walk) {
      if (unit.gang ||
          !reference::WithinQuota(*unit.application, unit.total, false) ||
          std::ranges::any_of(walk, [&](const Unit& holder) {
            return MayKeepQuota(holder, unit);
          }))
        continue;
      for (const auto& [id, node] : partition_.nodes) {
        Expect(!node->schedulable || !node->room.Fits(unit.total) ||
                   !WhyMayTake(unit, *node).has_value(),
               unit.application->id + " waits beside room on " + node->id);
      }
    }
  }

 private:
  // What a holder was promised when it first claimed what it waits for.
  struct Due {
    Seconds latest = 0;
    bool has_yielded = false;
  };

  static void Expect(bool holds, const std::string& fault) {
    if (!holds) throw std::runtime_error(fault);
  }

  Seconds now() const { return RoundUp(cluster_.now()); }

  static bool ShareALimit(const Application& application,
                          const Application& other, auto is_wanted) {
    return FindLimit(application,
                     [&](Limit limit) {
                       return is_wanted(limit) &&
                              FindLimit(other, [&](Limit its) {
                                return its == limit;
                              }).has_value();
                     })
        .has_value();
  }

  // Whether the holder is entitled to keep `unit` out of a limit.
  bool MayKeepQuota(const Unit& holder, const Unit& unit) const {
    if (holder.planned() == nullptr || &holder == &unit ||
        reference::YieldsTo(unit, holder.first()))
      return false;
    const Booking& booking = holder.planned()->booking;
    return ShareALimit(*unit.application, *holder.application,
                       [&](Limit limit) {
                         const TypeId cores = *partition_.types.Find("vcore");
                         const bool too_little_for_both =
                             std::ranges::count(booking.limits, limit) > 0 &&
                             unit.total.Get(cores) + holder.total.Get(cores) >
                                 Headroom(limit, cores, Claimant::kOrdinary);
                         return StartsLeft(limit) == 1 ||
                                (too_little_for_both &&
                                 now() + unit.estimate > booking.horizon);
                       });
  }

  // Which promise gives `unit` the free room on `node`, if any does.
  std::optional<std::string> WhyMayTake(const Unit& unit,
                                        const Node& node) const {
    if (node.claim == nullptr)
      return "5: placed on an open node beside an overfull one";
    const Reservation& claimer = *node.claim->reservation;
    const Allocation& holder = claimer.group->first();
    if (&claimer == unit.planned()) return "placed on its own node";
    if (unit.first().traits.priority > holder.traits.priority)
      return "3: passed by priority";
    if (reference::YieldsTo(unit, holder)) return "3: passed by guarantee";
    if (now() + unit.estimate <= claimer.booking.horizon)
      return "2: ends in time";
    Resource then = node.room.free().amounts();
    for (const Allocation* one : node.allocations) {
      if (reference::ExpectedEnd(*one, claimer.booking.made_at) <=
          claimer.booking.horizon)
        then.Add(one->size());
    }
    then.Subtract(node.claim->size.amounts());
    if (unit.total.FitsIn(then)) return "2: leaves enough";
    return std::nullopt;
  }

  void CheckReservations(const std::vector<Unit>& walk) {
    std::set<const Queue*> leaves;
    for (const Unit& unit : walk) {
      if (unit.planned() == nullptr) continue;
      // What an earlier turn claims is in its way.
      if (reference::WithinQuota(*unit.application, unit.total, false) &&
          partition_.claims.FindLine(*unit.first().group, unit.planned()->turn)
              .has_value())
        Yield(*unit.planned());
      Expect(cluster_.now() - unit.first().created >= absl::Seconds(2),
             "a young ask has reserved");
      Expect(unit.planned()->placements.empty() ||
                 leaves.insert(unit.application->queue).second,
             "two asks of one leaf claim nodes");
    }
    Resource tenfold;
    for (const auto& [id, node] : partition_.nodes) {
      if (node->claim == nullptr ||
          node->claim->reservation == partition_.claims.FirstForNodes())
        continue;
      tenfold.Add(node->room.free().amounts(), 10);
      tenfold.Subtract(SpareRoom(*node).amounts(), 10);
      ++tally_["4: a second reservation claims a node"];
    }
    Expect(tenfold.FitsIn(partition_.root.total),
           "later reservations keep more than a tenth idle");
  }

  void CheckCue(const Unschedulable& cue) {
    const Application& application =
        *partition_.FindApplication(cue.application);
    ++tally_["6: cued"];
    cued_.insert(application.id);
    ForEachLimit(application, [&](Limit limit) {
      Resource sum = UsageOf(limit);
      int64_t starts = 0;
      for (const std::string& id : cued_) {
        const Application* other = partition_.FindApplication(id);
        if (other == nullptr || other->pending.empty() ||
            !ShareALimit(application, *other,
                         [&](Limit its) { return its == limit; }))
          continue;
        sum.Add(other->pending);
        ++starts;
      }
      for (const auto& [type, max] : MaxOf(limit))
        Expect(sum.Get(type) <= max,
               "cued beyond a maximum: " + application.id);
      Expect(starts <= StartsLeft(limit).value_or(starts),
             "cued beyond a count: " + application.id);
    });
  }

  void Before(const JoinLine& join) { due_.erase(join.ask->application->id); }

  void Before(const Book& book) {
    const Reservation& own = *book.ask->group->reservation;
    const std::string& id = book.ask->application->id;
    for (const Placement& placement : book.placements) {
      const NodeClaim* claim = placement.node->claim.get();
      if (claim != nullptr && claim->reservation != &own)
        Yield(*claim->reservation);
    }
    const bool claims =
        own.line.has_value()
            ? std::ranges::count(book.booking.limits, *own.line) > 0
            : !book.placements.empty();
    // An earlier turn has taken its place.
    if (!claims) return Yield(own);
    const Seconds patience = absl::ToInt64Seconds(
        book.ask->application->queue->policy().patience.value_or(
            absl::Seconds(book.ask->run_time.expected)));
    due_.try_emplace(
        id, Due{.latest = std::max(book.booking.start, now()) + patience});
  }

  void Before(const PlaceAsk& place) {
    BeforeStart(*place.ask, {place.placement});
  }
  void Before(const PlaceGang& place) {
    BeforeStart(*place.ask, place.placements);
  }
  template <typename Other>
  void Before(const Other& /*decision*/) {}

  void BeforeStart(const Allocation& ask,
                   const std::vector<Placement>& placements) {
    const std::vector<Unit> walk = reference::Walk(partition_);
    const Unit& unit =
        *std::ranges::find(walk, ask.application, &Unit::application);
    if (!unit.gang) {
      const std::optional<std::string> why =
          WhyMayTake(unit, *placements.front().node);
      Expect(why.has_value(), ask.application->id + " takes what is claimed");
      ++tally_[*why];
    }
    for (const Unit& holder : walk) {
      if (holder.planned() != nullptr &&
          (reference::YieldsTo(unit, holder.first()) ||
           (unit.planned() != nullptr &&
            unit.planned()->turn < holder.planned()->turn)))
        Yield(*holder.planned());
    }
    const auto due = due_.extract(ask.application->id);
    if (!due || due.mapped().has_yielded || unit.planned() == nullptr) return;
    const bool late = now() > due.mapped().latest;
    Expect(!late || !true_estimates_,
           ask.application->id + " starts after its deadline");
    ++tally_[late ? "1: started late" : "1: started in time"];
  }

  void Yield(const Reservation& reservation) {
    const auto due = due_.find(reservation.group->application->id);
    if (due != due_.end()) due->second.has_yielded = true;
  }

  CheckedCluster& cluster_;
  const Partition& partition_;
  bool true_estimates_;
  Tally& tally_;
  // These are by application.
  std::map<std::string, Due> due_;
  std::set<std::string> cued_;
};

void ExpectPromisesKept(Estimates estimates) {
  constexpr absl::Duration kRun = absl::Seconds(JobHistory::kLongestRun);
  Tally tally;
  ForEachSeed([&](uint64_t seed, int& event) {
    // Work that outranks a large job may keep it waiting for as long as it
    // comes.
    const bool ranked = seed % 3 == 0;
    JobHistory history(seed, estimates, ranked);
    Promises promises(history, estimates == Estimates::kTrue, tally);
    for (; history.waiting() > 0; ++event) {
      if (history.waiting_large() == 0 ||
          (ranked && history.elapsed() > 4 * kRun))
        history.EndStream();
      // Without estimates, the first guesses and so the patience are an hour.
      ASSERT_LT(history.elapsed(),
                estimates == Estimates::kMissing ? absl::Hours(10) : 100 * kRun)
          << "a job starves";
      history.Step();
      promises.CheckAtRest();
    }
  });
  for (const char* kind :
       {"1: started in time", "2: ends in time", "2: leaves enough",
        "3: passed by priority", "3: passed by guarantee",
        "4: a second reservation claims a node",
        "5: placed on an open node beside an overfull one", "6: cued"})
    ExpectReached(kind, tally[kind]);
  if (estimates == Estimates::kWrong)
    ExpectReached("1: started late", tally["1: started late"]);
}

TEST(PromisesTest, HoldWithTrueEstimates) {
  ExpectPromisesKept(Estimates::kTrue);
}
TEST(PromisesTest, HoldWithWrongEstimates) {
  ExpectPromisesKept(Estimates::kWrong);
}
TEST(PromisesTest, HoldWithoutEstimates) {
  ExpectPromisesKept(Estimates::kMissing);
}

}  // namespace

}  // namespace berth::testing
