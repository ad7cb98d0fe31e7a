#include "scheduler/usage/standings.h"

#include <algorithm>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/strings/match.h"
#include "scheduler/queues/queue_tree.h"

namespace berth {
namespace {

bool IsBelowGuarantee(const Queue& queue) {
  bool any = false;
  for (const auto& [type, guaranteed] : *queue.guaranteed) {
    const int64_t used = queue.allocated.Get(type);
    if (used > 0 && used >= guaranteed) return false;
    any |= guaranteed > 0;
  }
  return any;
}

template <typename Names>
Names LeafNamesBelow(const Queue& top) {
  Names names;
  ForEachQueue(top, [&](const Queue& queue) {
    if (queue.leaf) names.insert(UsageNameOf(queue));
  });
  return names;
}

}  // namespace

const std::string& UsageNameOf(const Queue& leaf) {
  const std::string& name = leaf.policy().usage_name;
  return name.empty() ? leaf.path : name;
}

bool OrdersByHistory(const Queue& queue) {
  // A dynamic parent has no properties of its own, inherited or not.
  const Queue* at = &queue;
  while (at->config == nullptr && !at->is_root()) at = at->parent;
  return at->policy().order_by_history;
}

bool Standings::Set(UsageHistory history) {
  if (history == history_) return false;
  history_ = std::move(history);
  NoteNewQueues();
  return true;
}

void Standings::NoteNewQueues() {
  ++version_;
  local_names_.reset();
}

double Standings::RankOf(Queue& queue) {
  if (!OrdersByHistory(*queue.parent)) return 0;
  if (IsBelowGuarantee(queue)) return -1;
  if (std::exchange(queue.standing_version, version_) != version_)
    queue.standing = StandingOf(queue);
  double sum = queue.standing;
  for (const auto& [type, weight] : history_.weights) {
    if (const std::optional<TypeId> id = types_.Find(type))
      sum += weight * static_cast<double>(queue.allocated.Get(*id));
  }
  return sum * queue.policy().usage_factor;
}

double Standings::StandingOf(const Queue& queue) {
  const auto& standings = history_.standings;
  double sum = 0;
  const auto own_names = LeafNamesBelow<absl::btree_set<std::string>>(queue);
  for (const std::string& name : own_names) {
    if (const auto found = standings.find(name); found != standings.end())
      sum += found->second;
  }
  if (queue.leaf) return sum;

  if (!local_names_.has_value()) {
    const Queue* root = &queue;
    while (!root->is_root()) root = root->parent;
    local_names_ = LeafNamesBelow<absl::flat_hash_set<std::string>>(*root);
  }
  const std::string prefix = queue.path + ".";
  for (auto at = standings.lower_bound(prefix);
       at != standings.end() && absl::StartsWith(at->first, prefix); ++at) {
    // A dynamic leaf may have come since the partition's names were listed.
    if (!own_names.contains(at->first) && !local_names_->contains(at->first))
      sum += at->second;
  }
  return sum;
}

}  // namespace berth
