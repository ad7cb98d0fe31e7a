

#include "scheduler/books/backlog/order.h"

#include <functional>

#include "absl/strings/match.h"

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

template <typename Names>
Names LeafNamesBelow(const Queue& top) {
  Names names;
  ForEachQueue(top, [&](const Queue& queue) {
    if (queue.leaf) names.insert(UsageNameOf(queue));
  });
  return names;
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
  rank.priority = application.groups.summary().priority;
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

double ShareOf(const Account& user) {
  double share = 0;
  for (const auto& [type, used] : user.allocated)
    share = std::max(share, Ratio(used, user.queue->ranked_bases.Find(type)));
  return share;
}

bool ApplicationOrder::operator()(const Application& a,
                                  const Application& b) const {
  return Before(a.rank, a.cohort->share, b.rank, b.cohort->share);
}

bool ApplicationOrder::Before(const ApplicationRank& x, double x_user,
                              const ApplicationRank& y, double y_user) const {
  const bool priorities_differ = x.priority != y.priority;
  if (priorities_differ && policy.priority_first) {
    return x.priority > y.priority;
  }
  if (policy.share_by_user && x_user != y_user) return x_user < y_user;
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
  if (a.policy().scavenger != b.policy().scavenger) return b.policy().scavenger;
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

bool OrdersByHistory(const Queue& queue) {
  // A dynamic parent has no properties of its own, inherited or not.
  const Queue* at = &queue;
  while (at->config == nullptr && !at->is_root()) at = at->parent;
  return at->policy().order_by_history;
}

bool UsageHistoryOrder::Set(UsageHistory history) {
  if (history == history_) return false;
  history_ = std::move(history);
  NoteNewQueues();
  return true;
}

void UsageHistoryOrder::NoteNewQueues() {
  ++version_;
  local_names_.reset();
}

double UsageHistoryOrder::RankOf(Queue& queue) {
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

double UsageHistoryOrder::StandingOf(const Queue& queue) {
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
