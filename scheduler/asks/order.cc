#include "scheduler/asks/order.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>

#include "absl/numeric/int128.h"

namespace berth {
namespace {

// The queue's own guarantee; failing that, the nearest maximum that names the
// type, which at root is the partition total.
std::optional<int64_t> BaseOf(const Queue& queue, TypeId type) {
  std::optional<int64_t> base = queue.guaranteed->Find(type);
  for (const Queue* at = &queue; !base && at != nullptr; at = at->parent) {
    base = at->max().Find(type);
  }
  return base;
}

// 0 for a type with no base, which leaves it out.
double Ratio(int64_t used, std::optional<int64_t> base) {
  if (!base.has_value()) return 0;
  if (*base == 0) return 1;
  return static_cast<double>(used) / static_cast<double>(*base);
}

// Of the types in which the two differ, the first by name.
std::optional<TypeId> FirstDifference(const Resource& a, const Resource& b,
                                      const TypeTable& types) {
  if (a == b) return std::nullopt;
  for (const TypeId type : types.by_name()) {
    if (a.Get(type) != b.Get(type)) return type;
  }
  return std::nullopt;
}

}  // namespace

Resource BasesOf(const Queue& queue) {
  Resource bases = *queue.guaranteed;
  for (const Queue* at = &queue; at != nullptr; at = at->parent) {
    for (const auto& max : at->max())
      bases.Set(max.type, BaseOf(queue, max.type).value_or(0));
  }
  return bases;
}

bool OrderAlike(const Resource& a, const Resource& b) {
  if (a == b) return true;
  if (a.empty() || b.empty()) return false;
  const absl::int128 first_of_a = (*a.begin()).value;
  const absl::int128 first_of_b = (*b.begin()).value;
  return std::ranges::equal(a, b, [&](Resource::Amount x, Resource::Amount y) {
    return x.type == y.type && x.value > 0 && y.value > 0 &&
           x.value * first_of_b == y.value * first_of_a;
  });
}

void Rank(Application& application) {
  ApplicationRank& rank = application.rank;
  rank.priority = application.groups.root()->hook.below.priority;
  rank.submitted = application.submitted;
  rank.arrival = application.arrival;
  MeasureShares(application);
}

void MeasureShares(Application& application) {
  auto& shares = application.rank.shares;
  shares.resize(0);
  if (application.queue->policy().sort != SortPolicy::kFair) return;
  const Resource& bases = application.queue->ranked_bases;
  const Gang* gang = application.gang.get();
  for (const auto& [type, used] : application.allocated) {
    const int64_t real = used - (gang == nullptr ? 0 : gang->placed.Get(type));
    const double share = real == 0 ? 0 : Ratio(real, bases.Find(type));
    if (share > 0) shares.push_back(share);
  }
  std::ranges::sort(shares, std::greater());
}

double ShareOf(const Queue& queue) {
  double share = 0;
  for (const auto& [type, used] : queue.allocated) {
    share = std::max(share, Ratio(used, BaseOf(queue, type)));
  }
  return share;
}

int32_t PriorityOf(const Queue& queue, int32_t highest) {
  using Bounds = std::numeric_limits<int32_t>;
  const int64_t offset = queue.policy().priority_offset;
  const int64_t sum = queue.policy().priority_fence ? offset : offset + highest;
  return static_cast<int32_t>(
      std::clamp<int64_t>(sum, Bounds::min(), Bounds::max()));
}

bool ApplicationOrder::operator()(const Application& a,
                                  const Application& b) const {
  const ApplicationRank& x = a.rank;
  const ApplicationRank& y = b.rank;
  const bool priorities_differ = x.priority != y.priority;
  if (priorities_differ && policy.priority_first) {
    return x.priority > y.priority;
  }
  if (policy.sort == SortPolicy::kFair) {
    // No share is 0, so the shorter list compares as if padded with zeros.
    if (x.shares != y.shares) return x.shares < y.shares;
  } else if (x.submitted != y.submitted) {
    return x.submitted < y.submitted;
  }
  if (priorities_differ) return x.priority > y.priority;
  if (x.submitted != y.submitted) return x.submitted < y.submitted;
  return x.arrival < y.arrival;
}

bool WalksBefore(const AskGroup& a, const AskGroup& b, const TypeTable& types) {
  if (a.application == b.application) return a.rank() < b.rank();
  const Queue* x = a.application->queue;
  const Queue* y = b.application->queue;
  if (x == y)
    return ApplicationOrder{x->policy()}(*a.application, *b.application);

  // A queue's own applications come before its children.
  const bool shallower = x->depth < y->depth;
  while (x->depth > y->depth) x = x->parent;
  while (y->depth > x->depth) y = y->parent;
  if (x == y) return shallower;
  while (x->parent != y->parent) {
    x = x->parent;
    y = y->parent;
  }
  return QueueOrder{x->parent->policy(), types}(*x, *y);
}

bool QueueOrder::operator()(const Queue& a, const Queue& b) const {
  const bool priorities_differ = a.priority != b.priority;
  if (priorities_differ && policy.priority_first) {
    return a.priority > b.priority;
  }
  if (a.history_rank != b.history_rank) return a.history_rank < b.history_rank;
  if (a.share != b.share) return a.share < b.share;
  if (priorities_differ) return a.priority > b.priority;
  if (const auto type =
          FirstDifference(a.ranked_pending, b.ranked_pending, types)) {
    return a.ranked_pending.Get(*type) > b.ranked_pending.Get(*type);
  }
  return a.name_prefix != b.name_prefix ? a.name_prefix < b.name_prefix
                                        : a.name < b.name;
}

}  // namespace berth
