#include "scheduler/views/waits.h"

#include <variant>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/quantity.h"
#include "core/text.h"
#include "scheduler/asks/members.h"
#include "scheduler/gangs/trial.h"

namespace berth {

namespace {

std::string Amounts(const Partition& partition, const Resource& size) {
  return FormatResource(partition.types.Named(size));
}

std::string DescribeNoNode(const Partition& partition, const Shape& shape) {
  const std::string size = Amounts(partition, shape.size);
  if (!shape.pinned()) {
    return absl::StrCat(
        "no schedulable node ",
        shape.selector.empty()
            ? ""
            : absl::StrCat("that matches ", Quoted(shape.terms.selector), " "),
        "has ", size, " free",
        partition.reservations.size() > 0
            ? " and is not reserved for another ask"
            : "");
  }
  const std::string name =
      absl::StrCat("its required node ", Quoted(shape.terms.required_node));
  const Node* node = partition.FindNode(shape.terms.required_node);
  if (node == nullptr) return absl::StrCat(name, " is unknown");
  if (!Matches(*node, shape))
    return absl::StrCat(name, " does not match ", Quoted(shape.terms.selector));
  return absl::StrCat(
      name, Covers(*node, shape) ? " does not have " : " is too small to have ",
      size, " free");
}

std::string DescribeSingle(Partition& partition, const Allocation& ask) {
  const std::variant<Node*, Obstacle> outcome = TryAsk(partition, ask);
  const Obstacle* obstacle = std::get_if<Obstacle>(&outcome);
  if (obstacle == nullptr) return "";
  return obstacle->kind == Obstacle::Kind::kNoNode
             ? DescribeNoNode(partition, *ask.shape)
             : DescribeLimit(*obstacle, ask.size(), partition.types);
}

std::string DescribeGang(Partition& partition, const AskGroup& group) {
  const Gang& gang = *group.application->gang;
  if (!gang.IsComplete()) {
    return absl::StrCat(
        "its gang is not complete: the placeholders do not add up to ",
        Amounts(partition, *gang.wanted), " yet");
  }
  const auto outcome = TryGang(partition, group);
  const Obstacle* obstacle = std::get_if<Obstacle>(&outcome);
  if (obstacle == nullptr) return "";
  if (obstacle->kind != Obstacle::Kind::kNoNode) {
    return absl::StrCat(
        "as a gang: ", DescribeLimit(*obstacle, gang.pending, partition.types));
  }
  return absl::StrFormat(
      "the nodes have no room for all %d placeholders of its gang at once",
      gang.pending_count);
}

std::string DescribeReservation(const Reservation& reservation) {
  const size_t count = absl::flat_hash_set<const Node*>(
                           reservation.nodes.begin(), reservation.nodes.end())
                           .size();
  return absl::StrCat(
      "; it has reserved ",
      count == 1 ? absl::StrCat("node ", Quoted(reservation.nodes.front()->id))
                 : absl::StrCat(count, " nodes"),
      reservation.waits_until.has_value()
          ? " and waits for preempted work to stop"
          : "");
}

}  // namespace

std::string DescribeWait(Partition& partition, const Allocation& ask) {
  const AskGroup& group = *ask.group;
  if (group.role == Role::kUnderstudy)
    return "waits to replace a placeholder of its task group";
  std::string text = group.role == Role::kGang ? DescribeGang(partition, group)
                                               : DescribeSingle(partition, ask);
  if (!text.empty() && group.reservation != nullptr)
    text += DescribeReservation(*group.reservation);
  return text;
}

}  // namespace berth
