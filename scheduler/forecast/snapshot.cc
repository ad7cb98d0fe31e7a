#include "scheduler/forecast/snapshot.h"

#include <algorithm>

#include "scheduler/views/views.h"
#include "scheduler/views/waiting/work_ahead.h"

namespace berth {
namespace {

WorkCopy CopyWork(const Allocation& one) {
  return {.key = one.key,
          .node = one.placed() ? one.node->id : "",
          .devices = one.devices,
          .size = one.shape->named,
          .selector = one.shape->terms.selector,
          .required_node = one.shape->terms.required_node,
          .details = one.details,
          .created = one.created,
          .run_time = one.run_time,
          .due = one.rare->due,
          .arrival = one.arrival,
          .traits = one.traits,
          .remaining = one.remaining,
          .dialect = one.dialect,
          .departure = one.departure};
}

NodeCopy CopyNode(const Partition& partition, const Node& node) {
  NodeCopy copy{
      .entry = {.id = node.id,
                .action = node.schedulable ? NodeAction::kCreate
                                           : NodeAction::kCreateDrained,
                .attributes = node.attributes,
                .capacity = partition.types.Named(*node.capacity),
                .occupied = partition.types.Named(*node.reported_occupied)}};
  if (partition.foreign.empty()) return copy;
  for (const Allocation* one : node.allocations) {
    if (one->application == nullptr) copy.foreign.push_back(CopyWork(*one));
  }
  return copy;
}

// Nothing says when a pool or the shim will change its mind.
bool IsRefusedOutside(const Partition& partition, const AskGroup& group) {
  const AskGroup* gang = group.kind == GroupKind::kAwaitsPlaceholder
                             ? group.application->gang->group.get()
                             : nullptr;
  const auto refusal = partition.predicates.RefusalOf(group.first());
  return partition.tokens.IsRefused(group.first()) ||
         (refusal.has_value() && refusal->was_exhausted) ||
         (gang != nullptr && IsRefusedOutside(partition, *gang));
}

ApplicationCopy CopyApplication(const Partition& partition,
                                const Application& application,
                                absl::Time now) {
  ApplicationCopy copy{.id = application.id,
                       .submitter = application.submitter,
                       .queue = application.queue->path,
                       .arrival = application.arrival,
                       .submitted = application.submitted,
                       .state = application.state,
                       .started = application.started,
                       .placeholder_timeout = application.placeholder_timeout,
                       .hard_gang = application.hard_gang,
                       .stops_whole = application.stops_whole};
  if (const Locality* locality = application.locality.get()) {
    copy.required_level = locality->required;
    copy.preferred_level = locality->preferred;
  }
  if (application.replayed.has_value())
    copy.replayed = partition.types.Named(**application.replayed);
  if (const Gang* gang = application.gang.get()) {
    copy.gang_wanted = partition.types.Named(*gang->wanted);
    copy.gang_was_placed = gang->was_placed;
    copy.gang_deadline = gang->deadline;
  }
  copy.work.reserve(application.allocations.size());
  for (const Allocation* one : application.allocations.All()) {
    if (one->pending() &&
        (application.on_hold || IsRefusedOutside(partition, *one->group)))
      continue;
    // A replacement that has begun is copied as done.
    if (one->departure == Departure::kReplaced) continue;
    WorkCopy& work = copy.work.emplace_back(CopyWork(*one));
    if (!one->replacing()) continue;
    work.node =
        (one->destination != nullptr ? one->destination : one->partner->node)
            ->id;
    if (one->destination == nullptr) work.devices = one->partner->devices;
    work.run_time.started = now;
  }
  return copy;
}

ReservationCopy CopyReservation(const Partition& partition,
                                const Reservation& reservation) {
  const Application& application = *reservation.group->application;
  ReservationCopy copy{.application = application.id,
                       .key = reservation.group->first().key,
                       .number = reservation.number,
                       .reason = reservation.reason,
                       .waits_until = reservation.waits_until,
                       .since = reservation.since,
                       .booking = reservation.booking};
  for (const Placement& placement : reservation.placements)
    copy.placements.emplace_back(placement.node->id, placement.devices);
  const std::vector<Limit> limits = LimitsOf(application);
  const auto index = [&](Limit limit) -> size_t {
    return std::ranges::find(limits, limit) - limits.begin();
  };
  if (reservation.line.has_value()) copy.line = index(*reservation.line);
  for (const Limit limit : std::exchange(copy.booking.limits, {}))
    copy.limits.push_back(index(limit));
  uint64_t& ends = copy.booking.review_after_ends;
  ends -= std::min(ends, partition.claims.ends());
  return copy;
}

WaiterCopy CopyWaiter(const Application& application,
                      const std::vector<AskGroup*>& groups) {
  WaiterCopy copy{.id = application.id,
                  .rank = application.rank,
                  .user_share = application.cohort->share,
                  .first_key = groups.front()->first().key};
  for (const AskGroup* group : groups) {
    copy.asks += AsksInLine(*group);
    const Reservation* planned = PlannedFor(*group);
    if (planned == nullptr ||
        (planned->placements.empty() && planned->booking.limits.empty()))
      continue;
    for (const auto& [rank, ask] : group->asks)
      copy.booked.emplace_back(ask->key, planned->booking.start);
  }
  return copy;
}

}  // namespace

std::vector<Limit> LimitsOf(const Application& application) {
  std::vector<Limit> limits;
  ForEachLimit(application, [&](Limit limit) { limits.push_back(limit); });
  return limits;
}

void SnapshotTaker::Begin(const Partition& partition) {
  registered_ = partition.registered;
  arrivals_ = partition.arrivals;
  queues_ = QueuePaths(partition);
  std::ranges::reverse(queues_);
  if (partition.root.pending.empty()) return queues_.clear();
  // Pending placements are counted only for the whole resource manager.
  if (std::ssize(partition.nodes) + std::ssize(partition.foreign) +
          partition.ledger.allocations() + partition.shared.pending >
      limits_.entries)
    return;

  nodes_ = NodeIds(partition);
  BooksCopy& books = snapshot_.books.emplace(
      BooksCopy{.options = partition.options,
                .config = partition.config,
                .gpu_mixes = partition.gpu_mixes.entries(),
                .history = partition.history_order.history(),
                .holder_started_at = partition.claims.holder_started_at()});
  for (const TypeId type : partition.types.by_name())
    books.types.emplace_back(partition.types.name(type), type);
}

bool SnapshotTaker::CopyPage(const Partition& partition, absl::Time now) {
  if (!registered_.has_value()) Begin(partition);
  snapshot_.time = now;
  page_left_ = limits_.page;
  std::optional<BooksCopy>& books = snapshot_.books;
  if (books.has_value() && (books->config != partition.config ||
                            registered_ != partition.registered)) {
    books->complete = false;
    nodes_.clear();
  }

  for (; !nodes_.empty(); nodes_.pop_back()) {
    if (page_left_ <= 0) return false;
    const Node* node = partition.FindNode(nodes_.back());
    if (node == nullptr) continue;
    books->nodes.push_back(CopyNode(partition, *node));
    page_left_ -= 1 + std::ssize(books->nodes.back().foreign);
  }
  for (; !queues_.empty(); queues_.pop_back(), next_arrival_ = 0) {
    if (page_left_-- <= 0) return false;
    const Queue* queue = FindQueue(partition.root, queues_.back());
    if (queue != nullptr && !CopyFromQueue(partition, *queue)) return false;
  }
  return true;
}

bool SnapshotTaker::CopyFromQueue(const Partition& partition,
                                  const Queue& queue) {
  std::optional<BooksCopy>& books = snapshot_.books;
  if (next_arrival_ == 0) {
    if (!snapshot_.has_books() && queue.cohorts.empty()) return true;
    if (queue.applications.empty() && queue.children.empty()) return true;
    snapshot_.leaves.push_back({.policy = queue.policy()});
    if (snapshot_.has_books() && (queue.config == nullptr || queue.draining)) {
      books->queues.push_back({.path = queue.path,
                               .leaf = queue.leaf,
                               .config = queue.config,
                               .settings = queue.settings});
    }
  }
  for (auto at = queue.applications.lower_bound(next_arrival_);
       at != queue.applications.end() && at->first <= arrivals_; ++at) {
    if (page_left_ < 0) {
      next_arrival_ = at->first;
      return false;
    }
    const Application& application = *at->second;
    const std::vector<AskGroup*> groups = application.groups.Elements();
    page_left_ -= 1 + std::ssize(groups);
    if (!groups.empty() && !application.on_hold) {
      snapshot_.leaves.back().waiters.push_back(
          CopyWaiter(application, groups));
    }
    if (books.has_value() &&
        std::ssize(application.allocations) > limits_.entries_of_application)
      books->complete = false;
    if (!snapshot_.has_books() || application.allocations.empty()) continue;
    page_left_ -= std::ssize(application.allocations);
    books->applications.push_back(
        CopyApplication(partition, application, snapshot_.time));
    for (const AskGroup* group : groups) {
      if (group->reservation != nullptr)
        books->reservations.push_back(
            CopyReservation(partition, *group->reservation));
    }
  }
  return true;
}

}  // namespace berth
