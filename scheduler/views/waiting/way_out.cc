#include "scheduler/views/waiting/way_out.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/placement.h"
#include "scheduler/planning/wait_reasons.h"
#include "scheduler/views/waiting/work_ahead.h"

namespace berth {
namespace {

using Rivals = std::vector<const Allocation*>;

constexpr auto kLimitCodes = std::to_array<absl::string_view>(
    {"queue_applications", "user_applications", "group_applications",
     "start_reserved", "queue_maximum", "user_limit", "group_limit",
     "quota_reserved"});
constexpr auto kNodeCodes = std::to_array<absl::string_view>(
    {"no_nodes", "no_matching_node", "too_large", "nodes_draining",
     "nodes_cordoned", "no_room", "nodes_reserved", "gang_too_large",
     "gang_no_room", "no_device", "domain_no_room"});

// What the rivals would take under one limit.
struct RivalUse {
  Resource size;
  // Those that do not count as running yet.
  absl::flat_hash_set<const Application*> starting;
};

// How many slots of `slot` the size can take from one node.
absl::int128 SlotsSpoiled(const Resource& size, const Resource& slot) {
  int64_t most = 0;
  for (const auto& [type, amount] : slot) {
    if (size.Get(type) > 0)
      most = std::max(most, (size.Get(type) - 1) / amount + 1);
  }
  return most;
}

// How many new nodes, of one slot each, leave a slot for each member wherever
// the rivals go.
int64_t NodesToAdd(const AskGroup& group, const RoomSurvey& room,
                   const Rivals& rivals) {
  // A rival that fits a slot takes one, old or new. The others take old ones.
  absl::int128 by_small = 0;
  absl::int128 by_large = 0;
  Resource total;
  for (const Allocation* rival : rivals) {
    (rival->size().FitsIn(room.size) ? by_small : by_large) +=
        SlotsSpoiled(rival->size(), room.size) * rival->remaining;
    total.Add(rival->size(), rival->remaining);
  }
  // Many small ones share a slot, though on each node they may begin another.
  absl::int128 by_all = room.nodes - 1;
  for (const auto& [type, amount] : room.size)
    by_all += total.Get(type) / amount + 1;

  const auto members = static_cast<int64_t>(CountOf(group));
  if (room.nodes > 0 && room.unclaimed - by_all >= members) return 0;
  const absl::int128 left =
      std::max<absl::int128>(room.unclaimed - by_large, 0);
  return static_cast<int64_t>(
      std::max<absl::int128>(members + by_small - left, 0));
}

class Changes {
 public:
  // `named` is the limit that the message has named, if any.
  Changes(const Partition& partition, const AskGroup& group,
          std::optional<Obstacle> named)
      : partition_(partition), group_(group), named_(named) {}

  void AddForLimits(const Rivals& rivals) {
    absl::flat_hash_map<const Holders*, RivalUse> uses;
    for (const Allocation* rival : rivals) {
      const Application& owner = *rival->application;
      ForEachLimit(owner, [&](Limit limit) {
        RivalUse& use = uses[&HoldersOf(limit)];
        use.size.Add(rival->size(), rival->remaining);
        if (!owner.admitted() && &owner != group_.application)
          use.starting.insert(&owner);
      });
    }
    ForEachLimit(*group_.application, [&](Limit limit) {
      const RivalUse& use = uses[&HoldersOf(limit)];
      AddForCount(limit, std::ssize(use.starting));
      AddForMaximum(limit, use.size);
    });
  }

  void AddNodes(int64_t count, const RoomSurvey& room) {
    if (count == 0) return;
    std::string& text = texts_.emplace_back(
        absl::StrFormat("add %s with %s", Counted(count, "node"),
                        FormatResource(partition_.types.Named(room.size))));
    for (const std::string& selector : room.selectors)
      absl::StrAppend(&text, ", matching ", Quoted(selector));
  }

  const std::vector<std::string>& texts() const { return texts_; }
  // How many applications must end, if it lacks nothing but their places.
  std::optional<int64_t> EndsNeeded() const {
    return texts_.size() == 1 ? ends_needed_ : std::nullopt;
  }

 private:
  bool IsNamed(Limit limit) const {
    return named_.has_value() && limit == Limit{named_->queue, named_->account};
  }

  void AddForCount(Limit limit, int64_t starting) {
    const std::optional<int64_t> left = StartsLeft(limit);
    if (group_.application->admitted() || !left.has_value() || *left > starting)
      return;
    const Account* account = limit.account;
    const auto [max, running] =
        account != nullptr
            ? std::pair(account->limit->max_applications, account->running)
            : std::pair(limit.queue->settings.max_applications,
                        limit.queue->running);
    const int64_t needed = running + starting + 1;
    ends_needed_ = needed - max;
    texts_.push_back(
        absl::StrCat("raise maxapplications",
                     IsNamed(limit) ? "" : absl::StrCat(" of ", OwnerOf(limit)),
                     " to ", needed));
  }

  void AddForMaximum(Limit limit, const Resource& taken) {
    const Account* account = limit.account;
    const Resource& promised =
        account != nullptr ? account->promised : limit.queue->promised;
    for (const auto& [type, wanted] : TotalOf(group_)) {
      const std::optional<int64_t> max = MaxOf(limit).Find(type);
      if (!max.has_value()) continue;
      const absl::int128 excess = absl::int128(UsageOf(limit).Get(type)) +
                                  promised.Get(type) + taken.Get(type) +
                                  wanted - *max;
      if (excess <= 0) continue;
      if (account != nullptr && account->kind == AccountKind::kReplay) {
        texts_.emplace_back("submit the work again to a queue that takes it");
        return;
      }
      const std::string& name = partition_.types.name(type);
      const bool is_that = IsNamed(limit) && named_->type == type &&
                           (named_->kind == Obstacle::Kind::kHeadroom ||
                            named_->kind == Obstacle::Kind::kClaimedHeadroom);
      texts_.push_back(absl::StrCat(
          "raise ",
          is_that ? "that maximum"
                  : absl::StrCat("the ", name, " maximum of ", OwnerOf(limit)),
          " by ",
          FormatQuantity(name, static_cast<int64_t>(std::min<absl::int128>(
                                   excess, INT64_MAX)))));
    }
  }

  const Partition& partition_;
  const AskGroup& group_;
  const std::optional<Obstacle> named_;
  std::vector<std::string> texts_;
  std::optional<int64_t> ends_needed_;
};

}  // namespace

bool IsLackOfRoom(const Reason& reason) {
  return std::ranges::count(kLimitCodes, reason.code) > 0 ||
         std::ranges::count(kNodeCodes, reason.code) > 0;
}

std::string FindWayOut(const Partition& partition, const Allocation& ask,
                       const Reason& reason, const RoomSurvey& room) {
  const AskGroup& group = *ask.group;
  const std::optional<Rivals> found = FindRivals(partition, ask);
  const Rivals rivals = found.value_or(Rivals());
  std::optional<Obstacle> named;
  if (std::ranges::count(kLimitCodes, reason.code) > 0) {
    named = FindTooLowMaximum(group);
    if (!named) named = CheckAllLimits(partition, group, TotalOf(group));
  }

  Changes changes(partition, group, named);
  changes.AddForLimits(rivals);
  if (!room.pinned) {
    const int64_t least = named.has_value() ? 0 : 1;
    changes.AddNodes(std::max(NodesToAdd(group, room, rivals), least), room);
  }
  if (changes.texts().empty()) return reason.remedy;

  std::string text = reason.remedy;
  if (const auto ends = changes.EndsNeeded();
      ends && found && text == kWaitForTurn) {
    text = absl::StrFormat("wait for %s to end", Counted(*ends, "application"));
  }
  absl::StrAppend(&text, ", or ", absl::StrJoin(changes.texts(), " and "));
  if (!found.has_value()) {
    absl::StrAppend(&text,
                    ", and more for the work that may go first, which "
                    "is too much to count");
  } else if (!rivals.empty()) {
    absl::StrAppendFormat(&text, " (counting %s that may go first)",
                          Counted(rivals.size(), "ask"));
  }
  return text;
}

}  // namespace berth
