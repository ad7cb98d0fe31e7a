// Berth's victims, beside an exhaustive search, and when they keep coming back.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/histories/checked_cluster.h"
#include "tests/histories/dice.h"
#include "tests/histories/random_queues.h"
#include "tests/histories/seeds.h"
#include "tests/reference/preemption.h"
#include "tests/reference/room.h"
#include "tests/scheduler/harness/entries.h"

namespace berth::testing {
namespace {

using reference::Target;
using reference::Unit;

// All of a cost that comes before the work lost.
using Rank = std::tuple<bool, bool, bool, bool, std::pair<int32_t, int32_t>>;

// A few nodes full of a few tasks, under random queues, and one ask.
class SmallCluster : private Dice {
 public:
  explicit SmallCluster(uint64_t seed)
      : Dice(seed),
        prioritized_(OneIn(2)),
        cluster_(absl::StrCat("partitions: [", RandomPartition(*this), "]"),
                 {.retry_interval = absl::ZeroDuration()}) {
    const int nodes = 2 + Below(2);
    for (int i = 0; i < nodes; ++i) {
      NodeEntry node = MakeNode(absl::StrCat("n", i), "vcore=9,memory=9");
      node.partition = CheckedCluster::kPartition;
      cluster_.Send(NodeUpdate{.nodes = {node}});
    }
    for (int i = 0; i < 5; ++i) AddApplication(absl::StrCat("app", i));
    for (int i = 0; i < 9; ++i) {
      AllocationEntry task =
          RandomAsk(absl::StrCat("app", Below(5)), absl::StrCat("k", i), 0);
      task.node = absl::StrCat("n", i % nodes);
      cluster_.Send(AllocationUpdate{.allocations = {task}});
    }
    AddApplication("needy");
    cluster_.Send(
        AllocationUpdate{.allocations = {RandomAsk("needy", "k", 1)}});
  }

  CheckedCluster& cluster() { return cluster_; }

  // Adds asks, and then submits each victim again as soon as it has stopped.
  // Returns how many victims there were, or `most` if that is less.
  int Contend(int most) {
    for (int i = 0; i < 8; ++i) {
      const AllocationEntry ask =
          RandomAsk(absl::StrCat("app", Below(5)), absl::StrCat("more", i), 0);
      cluster_.Send(AllocationUpdate{.allocations = {ask}});
    }
    int victims = 0;
    for (int quiet = 0; quiet < 2 && victims < most; ++quiet) {
      cluster_.Advance(absl::Seconds(6));
      for (const Reply& reply : cluster_.TakeReplies()) {
        const auto* released = std::get_if<Released>(&reply);
        if (released == nullptr) continue;
        ++victims;
        quiet = 0;
        AllocationEntry again = asks_.at(released->key);
        again.created.reset();
        cluster_.Send(AllocationUpdate{
            .releases = {{.partition = again.partition,
                          .application = again.application,
                          .key = again.key,
                          .termination = released->termination}}});
        cluster_.Send(AllocationUpdate{.allocations = {again}});
      }
    }
    return std::min(victims, most);
  }

 private:
  void AddApplication(const std::string& id) {
    NewApplication entry = MakeApp(
        id,
        AnyOf(std::vector<std::string>{"root.p.x", "root.p.y", "root.q.x",
                                       "root.q.y"}),
        {.user = id, .tags = {{kDisruptionTag, OneIn(5) ? "all" : "single"}}});
    entry.partition = CheckedCluster::kPartition;
    cluster_.Send(ApplicationUpdate{.added = {entry}});
  }

  AllocationEntry RandomAsk(const std::string& application,
                            const std::string& key, int more) {
    const AskOptions options{.priority = prioritized_ ? Below(3) + more : 0,
                             .age = absl::Seconds(4 + Below(100)),
                             .traits = {.originator = OneIn(5),
                                        .allow_preempt_self = !OneIn(5),
                                        .allow_preempt_other = true}};
    const int cores = 1 + more + Below(4);
    AllocationEntry entry = MakeAsk(
        application, key,
        absl::StrCat("vcore=", cores, ",memory=", 1 + Below(4)), options);
    entry.partition = CheckedCluster::kPartition;
    return asks_[key] = entry;
  }

  bool prioritized_;
  CheckedCluster cluster_;
  // By key.
  std::map<std::string, AllocationEntry> asks_;
};

// Nothing if that would break a law, or not let the ask run on `node`.
std::optional<Rank> RankOf(const Partition& partition, const Unit& unit,
                           Node& node, const std::vector<Target>& targets) {
  if (!reference::CapacityCovers(node, unit.first()) ||
      !reference::CanRun(unit, {&node}, reference::Flatten(targets)))
    return std::nullopt;
  reference::Types lacking = reference::ShortOfQuota(unit, {});
  lacking.merge(reference::ShortOn(node, unit, {&node}, {}));
  for (const Target& target : targets) {
    if (!reference::BrokenLaw(unit, unit.first().traits.priority, lacking,
                              target, kStart)
             .empty())
      return std::nullopt;
  }
  const std::optional<bool> last_resort =
      reference::IsLastResort(unit, lacking, targets, {});
  if (!last_resort) return std::nullopt;
  const VictimCost cost = reference::CostOf(partition, targets, {}, kStart);
  return Rank(*last_resort, cost.not_scavenged, cost.opted_out, cost.originator,
              cost.priority);
}

// Of every set of targets, with the ask on every node.
std::optional<Rank> LowestRank(const Partition& partition, const Unit& unit) {
  reference::Victims all;
  for (const auto& [id, node] : partition.nodes)
    all.insert(all.end(), node->allocations.begin(), node->allocations.end());
  const std::vector<Target> targets = reference::TargetsAmong(all, {});
  std::optional<Rank> lowest;
  for (uint32_t set = 0; set < 1U << targets.size(); ++set) {
    std::vector<Target> chosen;
    for (size_t i = 0; i < targets.size(); ++i) {
      if ((set >> i & 1U) != 0) chosen.push_back(targets[i]);
    }
    for (const auto& [id, node] : partition.nodes) {
      const std::optional<Rank> rank = RankOf(partition, unit, *node, chosen);
      if (rank && (!lowest || rank < lowest)) lowest = rank;
    }
  }
  return lowest;
}

TEST(VictimsTest, NoPlanHasVictimsOfALowerClassOrPriority) {
  int64_t plans = 0;
  int64_t for_quota = 0;
  ForEachSeed([&](uint64_t seed, int& event) {
    for (; event < 20; ++event) {
      SmallCluster small(100 * seed + event);
      const Partition& partition = small.cluster().partition();
      const Unit unit = reference::Walk(partition).at(0);
      if (!partition.config->preemption_enabled ||
          !reference::WithinLimits(*unit.application, {}, /*holder=*/false))
        continue;
      const std::optional<Rank> lowest = LowestRank(partition, unit);
      std::optional<Rank> found;
      small.cluster().Watch([&](const Decision& decision) {
        if (const auto* place = std::get_if<PlaceAsk>(&decision))
          found = RankOf(partition, unit, *place->placement.node, {});
        const auto* plan = std::get_if<Preempt>(&decision);
        if (plan == nullptr) return;
        found = RankOf(partition, unit, *plan->placements.front().node,
                       reference::TargetsAmong(plan->victims, {}));
        ++plans;
        for_quota += reference::ShortOfQuota(unit, {}).empty() ? 0 : 1;
      });
      small.cluster().Settle();
      EXPECT_EQ(found, lowest) << "cluster " << event;
    }
  });
  ExpectReached("a plan", plans);
  ExpectReached("a plan for quota", for_quota);
}

TEST(VictimsTest, PreemptionComesToRestWhenEveryVictimIsSubmittedAgain) {
  constexpr int kTooMany = 100;
  int64_t all = 0;
  ForEachSeed([&](uint64_t seed, int& event) {
    for (; event < 10; ++event) {
      const int victims = SmallCluster(100 * seed + event).Contend(kTooMany);
      EXPECT_LT(victims, kTooMany) << "cluster " << event;
      all += victims;
    }
  });
  ExpectReached("a victim", all);
}

}  // namespace

}  // namespace berth::testing
