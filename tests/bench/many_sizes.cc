// Workloads in which nearly each ask has a size of its own.
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "scheduler/views/explain.h"
#include "tests/bench/workloads.h"

namespace berth::bench {
namespace {

constexpr AskTraits kWilling = {.allow_preempt_self = true,
                                .allow_preempt_other = true};

// Each number gives another size.
AllocationEntry OddAsk(int number, int64_t cores) {
  AllocationEntry ask =
      AskOf(1, number,
            std::make_shared<NamedResource>(NamedResource{
                {"vcore", 1000 * cores},
                {"memory", (int64_t{2048} + number % 2000) << 20}}));
  ask.traits = kWilling;
  return ask;
}

// `app-0` fills the nodes with tasks of one core, and `app-1` is guaranteed
// half of them.
class FullCluster : public Rig {
 public:
  FullCluster(int nodes, int32_t priority)
      : Rig(absl::StrCat(
            "{name: lender}, {name: owed, resources: {guaranteed: {vcore: ",
            8 * nodes, "}}}")),
        nodes_(nodes),
        priority_(priority) {
    AddNodes(nodes, MakeSize(16, 64));
    AddApplication("app-0", "root.lender");
    AddApplication("app-1", "root.owed");
    SendMany(16 * nodes, [&](int i) { return Task(i); });
  }

  AllocationEntry Task(int number) const {
    AllocationEntry task = AskOf(0, number, size_);
    task.node = absl::StrCat("node-", number % nodes_);
    task.traits = {.priority = priority_, .allow_preempt_self = true};
    return task;
  }

 private:
  const int nodes_;
  const int32_t priority_;
  const Size size_ = MakeSize(1, 4);
};

// Times tasks of `app-0` that start and end, once the backlog has settled.
Measurement TasksBesideBacklog(Rig& rig) {
  constexpr int kTasks = 2000;
  rig.Advance(absl::Seconds(3));
  rig.TakeSeconds();
  const Size core = MakeSize(1, 4);
  for (int i = 0; i < kTasks; ++i) {
    Expect(CountPlaced(rig.Send({.allocations = {AskOf(0, i, core)}})) == 1,
           "a task starts elsewhere");
    rig.Send(
        {.releases = {{.application = "app-0", .key = absl::StrCat("k", i)}}});
  }
  return {.seconds = rig.TakeSeconds(), .decisions = kTasks};
}

Size WithOne(const std::string& type, const Size& size) {
  auto more = std::make_shared<NamedResource>(*size);
  more->emplace(type, 1);
  return more;
}

Measurement ExhaustedType(const std::string& type, int scale) {
  Rig rig("{name: a}");
  Size node = MakeSize(16, 64);
  for (int i = 0; i < 8; ++i) node = WithOne(absl::StrCat("disk", i), node);
  rig.AddNodes(450 * scale, node);
  rig.AddNodes(50 * scale, WithOne(type, node), "special-");
  for (const char* id : {"app-0", "app-1"}) rig.AddApplication(id, "root.a");
  const Size holder = WithOne(type, MakeSize(1, 4));
  rig.SendMany(50 * scale, [&](int i) { return AskOf(0, -1 - i, holder); });
  Expect(rig.SendMany(200 * scale,
                      [&](int i) {
                        AllocationEntry ask = OddAsk(i, 1);
                        ask.size = WithOne(type, ask.size);
                        return ask;
                      }) == 0,
         "the backlog waits");
  return TasksBesideBacklog(rig);
}

}  // namespace

Measurement FullPool(int scale) {
  Rig rig("{name: a}");
  rig.AddNodes(50 * scale, MakeSize(16, 64), "small-", {{"pool", "small"}});
  for (const char* id : {"app-0", "app-1"}) rig.AddApplication(id, "root.a");
  const Size whole = MakeSize(16, 32);
  rig.SendMany(50 * scale, [&](int i) { return AskOf(0, -1 - i, whole); });
  rig.AddNodes(450 * scale, MakeSize(16, 64));
  const auto details = std::make_shared<AskDetails>(
      AskDetails{.tags = {{kNodeSelectorTag, "pool=small"}}});
  Expect(rig.SendMany(200 * scale,
                      [&](int i) {
                        AllocationEntry ask = OddAsk(i, 1);
                        ask.details = details;
                        return ask;
                      }) == 0,
         "the backlog waits");
  return TasksBesideBacklog(rig);
}

Measurement GpusAmongManyTypes(int scale) {
  return ExhaustedType("nvidia.com/gpu", scale);
}

Measurement RareType(int scale) { return ExhaustedType("rdma/hca", scale); }

Measurement SizesWithoutVictims(int scale) {
  constexpr int kRounds = 100;
  const int nodes = 500 * scale;
  FullCluster rig(nodes, /*priority=*/10);
  rig.SendMany(40 * scale, [](int i) { return OddAsk(i, 2); });
  rig.Advance(absl::Seconds(30));
  rig.TakeSeconds();
  for (int i = 0; i < kRounds; ++i) {
    rig.RemoveNode(absl::StrCat("node-", nodes - 1 - i));
    Expect(rig.Advance(absl::Seconds(1)).empty(), "nothing is preempted");
  }
  return {.seconds = rig.TakeSeconds(),
          .decisions = int64_t{kRounds} * 40 * scale};
}

Measurement ReclaimSizes(int scale) {
  const int asks = 100 * scale;
  FullCluster rig(500 * scale, /*priority=*/0);
  rig.TakeSeconds();
  rig.SendMany(asks, [](int i) { return OddAsk(i, 1); });
  AllocationUpdate stopped;
  for (const Reply& reply : rig.Advance(absl::Seconds(30))) {
    if (const auto* victim = std::get_if<Released>(&reply))
      stopped.releases.push_back({.application = victim->application,
                                  .key = victim->key,
                                  .termination = victim->termination});
  }
  Expect(CountPlaced(rig.Send(std::move(stopped))) == asks, "all are placed");
  return {.seconds = rig.TakeSeconds(), .decisions = asks};
}

Measurement ExplainSizes(int scale) {
  FullCluster rig(500 * scale, /*priority=*/0);
  rig.SendMany(20, [](int i) { return OddAsk(i, 2); });
  const absl::Time start = absl::Now();
  const std::optional<Explanation> explanation =
      Explain(rig.partition(), "app-1", "", rig.now());
  Expect(explanation.has_value() && explanation->waits.size() == 20,
         "each size has its reason");
  return {.seconds = absl::ToDoubleSeconds(absl::Now() - start),
          .decisions = 1};
}

}  // namespace berth::bench
