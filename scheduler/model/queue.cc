#include "scheduler/model/queue.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "scheduler/model/members.h"

namespace berth {

const Queue* FindDeepest(const Queue& root, absl::string_view path) {
  const Queue* at = nullptr;
  for (absl::string_view name : absl::StrSplit(path, '.')) {
    if (at == nullptr) {
      if (name != root.name) return nullptr;
      at = &root;
      continue;
    }
    const auto child = at->children.find(name);
    if (child == at->children.end()) break;
    at = child->second.get();
  }
  return at;
}

const Queue* FindQueue(const Queue& root, absl::string_view path) {
  const std::string folded = absl::AsciiStrToLower(path);
  const Queue* deepest = FindDeepest(root, folded);
  return deepest != nullptr && deepest->path == folded ? deepest : nullptr;
}

std::shared_ptr<const QueueSettings> FindTemplate(const Queue& queue) {
  for (const Queue* at = &queue; at != nullptr; at = at->parent) {
    if (at->config != nullptr && at->config->child_template.has_value()) {
      return {at->config, &*at->config->child_template};
    }
  }
  return nullptr;
}

int32_t PriorityOf(const Queue& queue, int32_t highest) {
  using Bounds = std::numeric_limits<int32_t>;
  const int64_t offset = queue.policy().priority_offset;
  const int64_t sum = queue.policy().priority_fence ? offset : offset + highest;
  return static_cast<int32_t>(
      std::clamp<int64_t>(sum, Bounds::min(), Bounds::max()));
}

int32_t CarryUp(int32_t priority, const Queue* from, const Queue* ancestor) {
  for (; from != ancestor; from = from->parent)
    priority = PriorityOf(*from, priority);
  return priority;
}

const Queue& CommonAncestor(const Queue& a, const Queue& b) {
  const Queue* x = &a;
  const Queue* y = &b;
  while (x != y) {
    const Queue*& deeper = x->depth > y->depth ? x : y;
    deeper = deeper->parent;
  }
  return *x;
}

bool IsBelowGuarantee(const Queue& queue) {
  bool any = false;
  for (const auto& [type, guaranteed] : *queue.guaranteed) {
    const int64_t used = queue.allocated.Get(type);
    if (used > 0 && used >= guaranteed) return false;
    any |= guaranteed > 0;
  }
  return any;
}

bool OutranksByGuarantee(const Queue& leaf, const AskGroup& other) {
  const Queue* theirs = other.application->queue;
  const Queue* ancestor = &CommonAncestor(leaf, *theirs);
  const auto any_below = [&](const Queue* queue, auto... type) {
    while (queue != ancestor && !IsBelowGuarantee(*queue, type...))
      queue = queue->parent;
    return queue != ancestor;
  };
  if (any_below(theirs)) return false;
  // Borrowed cores do not forfeit a guarantee of GPUs.
  return any_below(&leaf) ||
         std::ranges::any_of(TotalOf(other), [&](Resource::Amount wanted) {
           return any_below(&leaf, wanted.type) &&
                  !any_below(theirs, wanted.type);
         });
}

bool Outranks(const Queue& leaf, int32_t priority, const AskGroup& other) {
  const Queue* theirs = other.application->queue;
  if (leaf.policy().scavenger != theirs->policy().scavenger)
    return theirs->policy().scavenger;
  const Queue* ancestor = &CommonAncestor(leaf, *theirs);
  return (ancestor->policy().priority_first &&
          CarryUp(priority, &leaf, ancestor) >
              CarryUp(other.rank().priority, theirs, ancestor)) ||
         OutranksByGuarantee(leaf, other);
}

absl::string_view NodeSelectorOf(const Queue& leaf) {
  for (const Queue* queue = &leaf; queue != nullptr; queue = queue->parent) {
    if (const auto& selector = queue->policy().node_selector) return *selector;
  }
  return {};
}

const std::string& UsageNameOf(const Queue& leaf) {
  const std::string& name = leaf.policy().usage_name;
  return name.empty() ? leaf.path : name;
}

bool HasGroundToPreempt(const Queue& leaf) {
  const Queue* root = &leaf;
  while (!root->is_root()) root = root->parent;
  bool has = leaf.policy().preempts_within ||
             (root->preemption.scavengers > 0 && !leaf.policy().scavenger);
  ForEachLowestGuarantee(leaf, [&](TypeId type, const Queue& queue) {
    has |= UnusedGuarantee(queue, type) > 0;
  });
  return has;
}

const Resource& GuaranteedInside(const Queue& queue) {
  std::optional<Resource>& cached = queue.preemption.guaranteed_inside;
  if (cached.has_value()) return *cached;
  Resource sum;
  for (const auto& [name, child] : queue.children) {
    Resource its = GuaranteedInside(*child);
    for (const auto& [type, own] : *child->guaranteed)
      its.Set(type, std::max(own, its.Get(type)));
    for (const auto& [type, amount] : its)
      sum.Set(type,
              sum.Get(type) + std::min(amount, INT64_MAX - sum.Get(type)));
  }
  return cached.emplace(std::move(sum));
}

bool IsPreemptible(const Queue& leaf) {
  if (leaf.applications.empty() ||
      leaf.policy().preemption == PreemptionPolicy::kDisabled)
    return false;
  // Applications that a reload left in a parent may be the common ancestor's
  // own, and then its guarantee does not count.
  if (!leaf.children.empty()) return true;
  if (leaf.guaranteed->empty() || leaf.policy().scavenger)
    return leaf.allocated != leaf.preempting;
  return leaf.preemption.unprotected > 0 ||
         std::ranges::any_of(
             *leaf.guaranteed, [&](const Resource::Amount& amount) {
               return NetUsage(leaf, amount.type) > amount.value;
             });
}

}  // namespace berth
