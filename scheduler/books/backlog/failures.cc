// The part of the Backlog that lets one failure speak for like groups.
#include <algorithm>
#include <memory>

#include "scheduler/books/backlog/backlog.h"
#include "scheduler/model/members.h"
#include "scheduler/model/victim.h"

namespace berth {
namespace {

// Those for which the group's failure speaks. Nothing if it may have been due
// to anything of its own.
std::optional<Failures::Likes> LikesOf(const AskGroup& group) {
  const Application& application = *group.application;
  const Shape& shape = *group.first().shape;
  if (group.reservation != nullptr || application.locality != nullptr)
    return std::nullopt;
  if (const GangKinds kind = KindOf(group); kind != kOfNoKind)
    return Failures::Likes{.gangs = kind};
  if (group.kind != GroupKind::kSameShape || !shape.bit.has_value() ||
      shape.pinned())
    return std::nullopt;
  Failures::Likes likes;
  likes.shapes.Set(*shape.bit);
  return likes;
}

}  // namespace

void Backlog::Classify(AskGroup& gang) {
  if (!IsPlainGang(gang) || KindOf(gang) != kOfNoKind) return;
  GangKind own{.count = gang.application->gang->pending_count};
  for (const auto& [rank, ask] : gang.asks) {
    if (own.members.empty() || own.members.back().first != &*ask->shape)
      own.members.emplace_back(&*ask->shape, 0);
    own.members.back().second += ask->remaining;
  }
  gang.gang_kind.reset();
  size_t free = 0;
  for (size_t i = 1; i < gang_kinds_.size(); ++i) {
    std::shared_ptr<const GangKind> known = gang_kinds_[i].lock();
    if (known == nullptr) {
      free = i;
    } else if (known->members == own.members) {
      gang.gang_kind = std::move(known);
      return;
    }
  }
  if (free == 0) return;
  ++kinds_made_;
  own.bit = GangKinds{1} << free;
  gang_kinds_[free] = gang.gang_kind =
      std::make_shared<const GangKind>(std::move(own));
}

Seconds Backlog::ShortestLike(const AskGroup& group) const {
  Seconds shortest = 0;
  for (const Reservation* claimer : nodes_.claimers()) {
    const Seconds lent_for = claimer->booking.horizon - RoundUp(now_);
    if (lent_for < EstimateOf(group))
      shortest = std::max(shortest, lent_for + 1);
  }
  return shortest;
}

void Backlog::NoteNoRoomForLikes(const AskGroup& group) {
  if (const auto likes = LikesOf(group))
    NoRoomIn(*group.application->cohort).Add(ShortestLike(group), *likes);
}

void Backlog::NoteNoVictimsInLeaf(const AskGroup& group, int64_t costs,
                                  absl::FunctionRef<void(Reach&)> survey) {
  Queue& leaf = *group.application->queue;
  // A holder may borrow other nodes than those like it.
  if (group.reservation != nullptr || !HasGroundToPreempt(leaf)) return;
  LeafReaches& reaches = ReachesIn(leaf);
  if (++reaches.failures < costs) return;
  const int32_t priority = group.rank().priority;
  const Seconds shortest = ShortestLike(group);
  if (std::ranges::any_of(reaches.known, [&](const Reach& reach) {
        return reach.IsFor(priority, shortest);
      }))
    return;
  reaches.failures = 0;
  survey(reaches.known.emplace_back(priority, shortest));
}

void Backlog::NoteNoVictimsForLikes(AskGroup& group, bool by_claim) {
  const Application& application = *group.application;
  const std::optional<Failures::Likes> likes = LikesOf(group);
  // A gang spares its own work, which another would take.
  if (likes.has_value() &&
      (application.allocated.empty() || !RunsAsGang(application)))
    NoVictimsIn(*application.cohort)
        .Add(by_claim ? EstimateOf(group) : ShortestLike(group), *likes);
}

}  // namespace berth
