#include "scheduler/views/waiting/barring_laws.h"

#include <map>
#include <optional>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/books/partition.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/preemption/victims.h"

namespace berth {
namespace {

// How many nodes and allocations are looked at, together.
constexpr int64_t kSample = 1000;

// As in docs/scheduling.md.
const char* NameOf(Law law) {
  switch (law) {
    case Law::kOtherQueue:
      return "Other queue";
    case Law::kFence:
      return "Fence";
    case Law::kEntitled:
      return "Entitled";
    case Law::kSurplus:
      return "Surplus";
    case Law::kPriority:
      return "Priority";
    case Law::kScavenger:
      return "Scavenger";
    case Law::kMinimumRunTime:
      return "Minimum run time";
    case Law::kWholeGang:
      return "Whole gang";
    case Law::kMaximum:
      break;
  }
  return "Maximum";
}

// Counts running work by the first law that keeps one group from stopping it.
class LawTally {
 public:
  explicit LawTally(const VictimSearch& search) : search_(search) {}

  // The node's work is taken one after another, as a plan would take it.
  void Add(const Node& node, int64_t& budget) {
    const Lacks lacks = search_.LacksOn(node);
    Surplus surplus(search_.scope, lacks);
    absl::flat_hash_set<const Allocation*> taken;
    for (Allocation* one : node.allocations) {
      if (--budget < 0) return;
      const auto is_wanted = [&](Resource::Amount amount) {
        return search_.shape.size.Get(amount.type) > 0;
      };
      if (!CanBeVictim(*one) || std::ranges::none_of(one->size(), is_wanted))
        continue;
      ++tasks_;
      const std::variant<Victim, Law> verdict = search_.Judge(*one, lacks);
      const Victim* victim = std::get_if<Victim>(&verdict);
      if (victim == nullptr) {
        ++counts_[std::get<Law>(verdict)];
      } else if (taken.contains(victim->first)) {
        continue;
      } else if (surplus.Push(*victim) == Surplus::Verdict::kForbids) {
        surplus.Pop();
        ++counts_[Law::kSurplus];
      } else {
        taken.insert(victim->first);
      }
    }
  }

  std::string Text() const {
    if (counts_.empty()) return "";
    return absl::StrCat(
        "; it cannot preempt: of ", tasks_, tasks_ == 1 ? " task" : " tasks",
        " looked at, ",
        absl::StrJoin(counts_, ", ", [](std::string* out, const auto& entry) {
          absl::StrAppend(out, "the law ", NameOf(entry.first), " protects ",
                          entry.second);
        }));
  }

 private:
  const VictimSearch& search_;
  int64_t tasks_ = 0;
  std::map<Law, int64_t> counts_;
};

}  // namespace

std::string DescribeBarToPreempting(const Partition& partition,
                                    const AskGroup& group) {
  const Application& application = *group.application;
  const Resource& size = TotalOf(group);
  if (IsPinned(group) ||
      CheckLimits(application, application.queue->policy().preempts_within
                                   ? Resource()
                                   : size)
          .has_value() ||
      partition.claims.Check(group, size).has_value())
    return "";
  const VictimScope scope = FindVictimScope(application, size);
  const bool allowed = group.kind == GroupKind::kGang
                           ? application.gang->non_preempting == 0
                           : group.first().traits.allow_preempt_other;
  if (!allowed || !partition.config->preemption_enabled) {
    if (!scope.has_ground) return "";
    return allowed ? "; it cannot preempt: the partition has that disabled"
                   : "; it cannot preempt: it lacks allowPreemptOther";
  }

  const VictimSearch search{partition, scope, *group.first().shape};
  LawTally tally(search);
  int64_t budget = kSample;
  const auto& nodes = partition.node_index.tree();
  for (Node* node = nodes.first(); node != nullptr && --budget > 0;
       node = SummaryTree<Node, Supply>::Next(*node)) {
    if (CoversAnyMember(*node, group)) tally.Add(*node, budget);
  }
  return tally.Text();
}

}  // namespace berth
