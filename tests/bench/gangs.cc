#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "scheduler/model/domain.h"
#include "tests/bench/gpus.h"
#include "tests/bench/workloads.h"

namespace berth::bench {
namespace {

constexpr int kMembers = 64;

// Returns how many of its placeholders were placed at once.
int64_t SubmitGang(Rig& rig, const std::string& id, const Size& size,
                   Tags tags = {}) {
  GangTerms terms{.timeout = absl::Hours(24)};
  for (const auto& [type, amount] : *size)
    terms.placeholder_ask[type] = amount * kMembers;
  rig.AddApplication(id, "root.training", std::move(terms), "bench",
                     std::move(tags));

  const auto shared =
      std::make_shared<AskDetails>(AskDetails{.task_group = "workers"});
  AllocationUpdate update;
  for (int i = 0; i < kMembers; ++i) {
    update.allocations.push_back(
        {.application = id,
         .key = absl::StrCat("ph", i),
         .size = size,
         .details = shared,
         .traits = {.placeholder = true, .allow_preempt_other = true}});
  }
  return CountPlaced(rig.Send(std::move(update)));
}

constexpr int kRacksPerBlock = 16;
constexpr int kNodesPerRack = 16;

Size WholeNode() { return MakeGpuSize(96'000, 384, 8000); }

// Returns the ids of the nodes.
std::vector<std::string> AddBlocks(Rig& rig, int blocks) {
  std::vector<std::string> ids;
  for (int rack = 0; rack < blocks * kRacksPerBlock; ++rack) {
    const std::string prefix = absl::StrCat("node-", rack, "-");
    rig.AddNodes(kNodesPerRack, WholeNode(), prefix,
                 {{kDevicesTag, "nvidia.com/gpu=8"},
                  {"block", absl::StrCat(rack / kRacksPerBlock)},
                  {"rack", absl::StrCat(rack)}});
    for (int i = 0; i < kNodesPerRack; ++i)
      ids.push_back(absl::StrCat(prefix, i));
  }
  return ids;
}

int64_t SubmitToOneBlock(Rig& rig, int number) {
  return SubmitGang(rig, absl::StrCat("gang", number), WholeNode(),
                    {{kRequiredLevelTag, "block"}});
}

}  // namespace

Measurement GangsInBlocks(int scale) {
  constexpr int kGangs = 1000;
  Rig rig("{name: training}", "", "berth.io/topology: 'block,rack'");
  std::vector<int> running(AddBlocks(rig, 16 * scale).size() * 7 / 10 /
                           kMembers);
  int next = 0;
  for (int& gang : running) SubmitToOneBlock(rig, gang = next++);
  rig.TakeSeconds();
  std::mt19937 random(1);
  for (int i = 0; i < kGangs; ++i) {
    int& gang = running[random() % running.size()];
    rig.Send({.releases = {{.application = absl::StrCat("gang", gang)}}});
    Expect(SubmitToOneBlock(rig, gang = next++) == kMembers,
           "a gang is placed whole");
  }
  rig.CheckBooks();
  return {.seconds = rig.TakeSeconds(), .decisions = kGangs};
}

Measurement GangsReclaimBlocks(int scale) {
  const int gangs = 32 * scale;
  Rig rig(
      "{name: training, resources: {guaranteed: {nvidia.com/gpu: "
      "1000000000}}}, {name: other}",
      "", "berth.io/topology: 'block,rack', preemption.delay: 1s");
  const std::vector<std::string> nodes = AddBlocks(rig, 16 * scale);
  rig.AddApplication("app-0", "root.other");
  const Size half = MakeGpuSize(40'000, 128, 4000);
  std::mt19937 random(1);
  rig.SendMany(2 * static_cast<int>(nodes.size()), [&](int i) {
    AllocationEntry task = AskOf(0, i, half);
    task.node = nodes[i / 2];
    task.created = rig.now() - absl::Seconds(random() % 86'400);
    task.traits.allow_preempt_self = true;
    return task;
  });
  rig.TakeSeconds();
  for (int gang = 0; gang < gangs; ++gang) {
    SubmitToOneBlock(rig, gang);
    AllocationUpdate stopped;
    for (const Reply& reply : rig.Advance(absl::Seconds(2))) {
      if (const auto* victim = std::get_if<Released>(&reply))
        stopped.releases.push_back({.application = victim->application,
                                    .key = victim->key,
                                    .termination = victim->termination});
    }
    Expect(stopped.releases.size() == size_t{2} * kMembers &&
               CountPlaced(rig.Send(stopped)) == kMembers,
           "a gang is placed whole, for two victims a member");
  }
  rig.CheckBooks();
  return {.seconds = rig.TakeSeconds(), .decisions = gangs};
}

Measurement GangsBehindUnfit(int scale) {
  const int gangs = 1000 * scale;
  Rig rig("{name: training}");
  rig.AddNodes(5000 * scale, MakeSize(32, 128));
  // Only these few can take a member of 48 cores, so such a gang starts its
  // clock and gets most of the way through a trial.
  rig.AddNodes(kMembers - 1, MakeSize(64, 128), "large-");
  rig.AddApplication("other", "root.training");
  rig.TakeSeconds();

  // All of them would fit the partition's total, so no sum rules them out.
  const Size large = MakeSize(48, 8);
  const Size too_large = MakeSize(96, 8);
  for (int i = 0; i < gangs; ++i) {
    Expect(SubmitGang(rig, absl::StrCat("unfit", i),
                      i % 2 == 0 ? large : too_large) == 0,
           "an unfit gang waits");
  }

  const Size small = MakeSize(2, 4);
  for (int i = 0; i < gangs; ++i) {
    Expect(SubmitGang(rig, absl::StrCat("gang", i), small) == kMembers,
           "a gang is placed whole");
    rig.Send({.allocations = {{.application = "other",
                               .key = absl::StrCat("k", i),
                               .size = small}},
              .releases = {
                  {.application = "other", .key = absl::StrCat("k", i - 1)}}});
    rig.Advance(absl::Milliseconds(100));
  }
  rig.CheckBooks();
  return {.seconds = rig.TakeSeconds(), .decisions = gangs};
}

}  // namespace berth::bench
