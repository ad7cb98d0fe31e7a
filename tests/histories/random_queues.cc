#include "tests/histories/random_queues.h"

#include <array>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace berth::testing {
namespace {

using Phrases = std::vector<std::string>;

std::string Units(int cores, int memory) {
  return absl::StrCat("{vcore: ", cores, ", memory: ", memory, "}");
}

// A leaf is guaranteed at most 8 and has a maximum of 8 to 16; a parent of two
// has 16 or more of both. So every file is valid.
std::string RandomQueue(Dice& dice, const PartitionTraits& traits,
                        const std::string& name, const std::string& children) {
  const bool leaf = children.empty();
  Phrases resources;
  if (!dice.OneIn(leaf ? 4 : 2)) {
    const int cores = leaf ? 1 + dice.Below(8) : 16;
    resources.push_back("guaranteed: " +
                        (dice.OneIn(2)
                             ? Units(cores, leaf ? 1 + dice.Below(8) : 16)
                             : absl::StrCat("{vcore: ", cores, "}")));
  }
  if (dice.OneIn(leaf ? 3 : 2))
    resources.push_back("max: " +
                        Units(leaf ? 8 + dice.Below(9) : 16,
                              leaf ? 8 + dice.Below(9) : 16 + dice.Below(8)));

  Phrases properties = {
      absl::StrCat("preemption.delay: ", 1 + dice.Below(4), "s")};
  for (const char* property :
       {"application.sort.priority: disabled", "priority.policy: fence",
        "priority.offset: '1'", "quota.preemption.delay: 3s",
        "application.sort.policy: fair", "berth.io/share-by: user",
        "berth.io/preemption.within: lower-priority",
        "berth.io/preemption.min-runtime: 5s",
        "berth.io/reservation.patience: 0s"}) {
    if (dice.OneIn(7)) properties.emplace_back(property);
  }
  if (dice.OneIn(8))
    properties.push_back(dice.AnyOf(
        Phrases{"preemption.policy: fence", "preemption.policy: disabled"}));
  if (dice.OneIn(12))
    properties.emplace_back("berth.io/preemption.yield: always");
  if (traits.history && !leaf && dice.OneIn(2))
    properties.emplace_back("berth.io/queue.order: history");

  if (traits.machines && dice.OneIn(12))
    properties.emplace_back("berth.io/node-selector: zone=a");

  std::string text = absl::StrCat(
      "{name: ", name, ", properties: {", absl::StrJoin(properties, ", "),
      "}, resources: {", absl::StrJoin(resources, ", "), "}");
  if (!leaf) absl::StrAppend(&text, ", queues: [", children, "]");
  if (leaf && dice.OneIn(5))
    absl::StrAppend(&text, ", maxapplications: ", 1 + dice.Below(2));
  if (dice.OneIn(6)) {
    absl::StrAppend(&text, ", limits: [{users: ['*'], ",
                    dice.OneIn(3)
                        ? "maxapplications: 1, "
                        : "maxapplications: 1, maxresources: {vcore: 7}, ",
                    "limit: each}]");
  } else if (traits.named_limits && leaf && dice.OneIn(2)) {
    text +=
        ", limits: [{limit: one, users: [ann], maxapplications: 1, "
        "maxresources: {vcore: 4}}, {limit: team, groups: [dev], maxresources: "
        "{vcore: 6}}]";
  }
  return text + "}";
}

}  // namespace

std::string RandomPartition(Dice& dice, const PartitionTraits& traits) {
  Phrases queues;
  for (const std::string parent : {"p", "q"}) {
    const std::string x = RandomQueue(dice, traits, "x", "");
    queues.push_back(
        RandomQueue(dice, traits, parent,
                    absl::StrCat(x, ", ", RandomQueue(dice, traits, "y", ""))));
  }
  // A reload may drain `r`, or turn it from a leaf into a parent.
  if (!dice.OneIn(6))
    queues.push_back(
        RandomQueue(dice, traits, "r",
                    dice.OneIn(5) ? RandomQueue(dice, traits, "x", "") : ""));
  const char* policy =
      dice.AnyOf(std::array{"type: binpacking", "type: fair", ""});
  const char* levels = "";
  if (traits.machines)
    levels = dice.OneIn(10) ? "berth.io/topology: rack"
                            : "berth.io/topology: 'zone,rack'";
  return absl::StrCat(
      "{name: ", traits.name,
      traits.resolver ? ", usergroupresolver: {type: os}" : "",
      ", placementrules: [{name: provided, create: true}], "
      "nodesortpolicy: {",
      policy, "}, preemption: {quotapreemptionenabled: true, enabled: ",
      dice.OneIn(12) ? "false" : "true",
      "}, queues: [{name: root, submitacl: '*', properties: {", levels,
      "}, queues: [", absl::StrJoin(queues, ", "), "]}]}");
}

}  // namespace berth::testing
