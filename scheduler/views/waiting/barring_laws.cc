#include "scheduler/views/waiting/barring_laws.h"

#include <map>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/books/partition.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/preemption/laws.h"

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
    case Law::kMaximum:
      break;
  }
  return "Maximum";
}

// Counts running work by the first law that keeps one group from stopping it.
class LawTally {
 public:
  explicit LawTally(const AskGroup& group)
      : group_(group),
        leaf_(*group.application->queue),
        size_(TotalOf(group)),
        scope_(FindVictimScope(leaf_, size_).value_or(VictimScope())) {}

  // The node's work is taken one after another, as a plan would take it.
  void Add(const Node& node, int64_t& budget) {
    Surplus surplus(scope_, size_);
    for (const Allocation* one : node.allocations) {
      if (--budget < 0) return;
      const auto is_wanted = [&](Resource::Amount amount) {
        return size_.Get(amount.type) > 0;
      };
      if (!CanBeVictim(*one) || std::ranges::none_of(one->size(), is_wanted))
        continue;
      ++tasks_;
      if (const std::optional<Law> law = Judge(*one, surplus)) ++counts_[*law];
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
  std::optional<Law> Judge(const Allocation& victim, Surplus& surplus) const {
    const VictimScope anywhere{.leaf = &leaf_, .deepest = leaf_.depth - 1};
    const Queue* ancestor =
        FindCommonAncestor(anywhere, *victim.application->queue);
    if (ancestor == nullptr) return Law::kOtherQueue;
    // If there is no scope, this finds a law for every ancestor.
    if (const auto law = FindLawAgainst(leaf_, size_, *ancestor)) return law;
    if (!IsInScope(scope_, group_.rank().priority, victim))
      return Law::kPriority;
    if (!surplus.Take(victim)) return Law::kSurplus;
    return std::nullopt;
  }

  const AskGroup& group_;
  const Queue& leaf_;
  const Resource& size_;
  VictimScope scope_;
  int64_t tasks_ = 0;
  std::map<Law, int64_t> counts_;
};

}  // namespace

std::string DescribeBarToPreempting(const Partition& partition,
                                    const AskGroup& group) {
  const Application& application = *group.application;
  const Resource& size = TotalOf(group);
  if (IsPinned(group) || CheckLimits(application, size).has_value() ||
      partition.claims.Check(group, size).has_value())
    return "";
  const bool allowed = group.kind == GroupKind::kGang
                           ? application.gang->non_preempting == 0
                           : group.first().traits.allow_preempt_other;
  if (!allowed || !partition.config->preemption_enabled) {
    if (!FindVictimScope(*application.queue, size).has_value()) return "";
    return allowed ? "; it cannot preempt: the partition has that disabled"
                   : "; it cannot preempt: it lacks allowPreemptOther";
  }

  LawTally tally(group);
  int64_t budget = kSample;
  const auto& nodes = partition.node_index.tree();
  for (Node* node = nodes.first(); node != nullptr && --budget > 0;
       node = SummaryTree<Node, Supply>::Next(*node)) {
    if (CoversAnyMember(*node, group)) tally.Add(*node, budget);
  }
  return tally.Text();
}

}  // namespace berth
