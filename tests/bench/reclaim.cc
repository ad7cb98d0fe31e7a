#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/bench/workloads.h"

namespace berth::bench {

Measurement Reclaim(int scale) {
  constexpr int kPerNode = 20;
  const int nodes = 5000 * scale;
  const int queues = 200 * scale;
  const int wanted = nodes * kPerNode / 3;

  // Each queue runs 500 tasks of one core and is guaranteed 330, so it has 170
  // to give and 167 are needed: nearly all queues are taken down to their
  // guarantee.
  std::string children = absl::StrCat(
      "{name: starved, resources: {guaranteed: {vcore: ", wanted, "}}}");
  for (int i = 0; i < queues; ++i)
    absl::StrAppend(&children, ", {name: q", i,
                    ", resources: {guaranteed: {vcore: 330}}}");
  Rig rig(children);
  rig.AddNodes(nodes, MakeSize(kPerNode, int64_t{4} * kPerNode));
  for (int i = 0; i < queues; ++i)
    rig.AddApplication(absl::StrCat("app", i), absl::StrCat("root.q", i));
  rig.AddApplication("starved", "root.starved");

  const Size size = MakeSize(1, 4);
  const AskTraits traits = {.allow_preempt_self = true,
                            .allow_preempt_other = true};
  std::vector<int> owners(static_cast<size_t>(nodes) * kPerNode);
  for (size_t i = 0; i < owners.size(); ++i)
    owners[i] = static_cast<int>(i) % queues;
  std::mt19937 random(1);
  std::shuffle(owners.begin(), owners.end(), random);
  AllocationUpdate running;
  for (size_t i = 0; i < owners.size(); ++i) {
    running.allocations.push_back(
        {.application = absl::StrCat("app", owners[i]),
         .key = absl::StrCat("t", i),
         .node = absl::StrCat("node-", i / kPerNode),
         .size = size,
         .created = rig.now() - absl::Seconds(random() % 86'400),
         .traits = traits});
  }
  rig.Send(std::move(running));
  rig.TakeSeconds();

  AllocationUpdate asks;
  for (int i = 0; i < wanted; ++i) {
    asks.allocations.push_back({.application = "starved",
                                .key = absl::StrCat("k", i),
                                .size = size,
                                .traits = traits});
  }
  rig.Send(std::move(asks));

  // The shim stops the victims in requests of a hundred, and submits each
  // again.
  int placed = 0;
  int victims = 0;
  std::vector<Released> stopping;
  const auto hear = [&](std::vector<Reply> replies) {
    for (Reply& reply : replies) {
      if (const auto* one = std::get_if<Placed>(&reply))
        placed += one->application == "starved" ? 1 : 0;
      if (auto* one = std::get_if<Released>(&reply))
        stopping.push_back(std::move(*one));
    }
  };
  for (hear(rig.Advance(absl::Seconds(30))); !stopping.empty();
       hear(rig.Advance(absl::Seconds(1)))) {
    const std::vector<Released> batch = std::exchange(stopping, {});
    AllocationUpdate update;
    for (const Released& victim : batch) {
      update.releases.push_back({.application = victim.application,
                                 .key = victim.key,
                                 .termination = victim.termination});
      update.allocations.push_back({.application = victim.application,
                                    .key = victim.key + "+",
                                    .size = size,
                                    .traits = traits});
      if (++victims % 100 == 0 || &victim == &batch.back())
        hear(rig.Send(std::exchange(update, {})));
    }
  }
  Expect(placed == wanted && victims == wanted,
         "each ask is placed, for one victim");
  rig.CheckBooks();
  return {.seconds = rig.TakeSeconds(), .decisions = placed};
}

}  // namespace berth::bench
