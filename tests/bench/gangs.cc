#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/bench/workloads.h"

namespace berth::bench {
namespace {

constexpr int kMembers = 64;

// Returns how many of its placeholders were placed at once.
int64_t SubmitGang(Rig& rig, const std::string& id, const Size& size) {
  GangTerms terms{.timeout = absl::Hours(24)};
  for (const auto& [type, amount] : *size)
    terms.placeholder_ask[type] = amount * kMembers;
  rig.AddApplication(id, "root.training", std::move(terms));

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

}  // namespace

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
