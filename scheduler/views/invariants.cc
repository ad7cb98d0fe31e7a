#include "scheduler/views/invariants.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "scheduler/books/partition.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

// What an application, a subtree of queues or an account adds up to.
struct Sums {
  Resource allocated;
  Resource pending;
  Resource preempting;
  Resource leaving;
  Resource promised;
  int64_t running = 0;
  int64_t applications = 0;
  // Of those, the ones that have pending asks and are not on hold.
  int64_t waiting = 0;

  void Add(const Sums& other) {
    allocated.Add(other.allocated);
    pending.Add(other.pending);
    preempting.Add(other.preempting);
    leaving.Add(other.leaving);
    promised.Add(other.promised);
    running += other.running;
    applications += other.applications;
    waiting += other.waiting;
  }
};

using FaultKind = BrokenInvariant::Kind;
using RoomOfNodes = absl::flat_hash_map<const Node*, Room>;

// Where the sums of applications and nodes come from.
enum class Depth { kAllocations, kTotals };

class Audit {
 public:
  Audit(const Partition& partition, Depth depth)
      : partition_(partition), thorough_(depth == Depth::kAllocations) {}

  BrokenInvariants Run() && {
    const Sums all = CheckQueue(partition_.root);
    placed_ += partition_.foreign.size();
    if (thorough_) {
      for (const Allocation* allocation : partition_.foreign.All())
        CheckPlaced(*allocation);
    }
    Resource total;
    size_t on_nodes = 0;
    for (const auto& entry : partition_.nodes) {
      if (thorough_) CheckNodeUsage(*entry.second);
      CheckNode(*entry.second);
      total.Add(*entry.second->capacity);
      on_nodes += entry.second->allocations.size();
    }
    const auto expect = Of("partition", partition_.name);
    expect(total == partition_.root.total, "capacity is not that of its nodes",
           FaultKind::kPartitionSum);
    expect(free_ == partition_.node_index.FreeRoom() &&
               idle_ == partition_.node_index.IdleRoom(),
           "free or idle room is not that of its nodes",
           FaultKind::kPartitionSum);
    expect(on_nodes <= placed_, "a node holds what no application does",
           FaultKind::kOrphanOnNode);
    expect(on_nodes >= placed_, "an allocation is on no node",
           FaultKind::kOrphanInApplication);
    expect(std::cmp_equal(placed_ - partition_.foreign.size(),
                          partition_.ledger.allocations()),
           "allocations are miscounted");
    expect(std::cmp_equal(partition_.applications.size(), all.applications),
           "an application is in no queue");
    expect(completing_ == partition_.completing.size(),
           "completion timers are miscounted");
    expect(reservations_ == partition_.reservations.size(),
           "reservations are miscounted");
    expect(
        partition_.predicates.size() == 0 || !partition_.applications.empty(),
        "predicate state has outlived its application");
    expect(incoming_ == 0, "a node is charged for a replacement that is over");
    return std::move(faults_);
  }

  BrokenInvariants Run(const Application& application) && {
    const Sums sums = CheckAllocations(application);
    Of("application", application.id)(
        sums.preempting.empty() || !application.queue->preempting.empty(),
        "its queue knows of none of its victims");
    return std::move(faults_);
  }

  BrokenInvariants Run(const Node& node) && {
    CheckNodeUsage(node);
    for (const Allocation* held : node.allocations) {
      if (held->node != &node || !IsOwned(*held)) {
        Of("node", node.id)(false,
                            absl::StrCat("holds ", Quoted(held->key),
                                         ", which no application does"),
                            FaultKind::kOrphanOnNode);
      } else if (held->application == nullptr) {
        CheckPlaced(*held);
      }
    }
    return std::move(faults_);
  }

 private:
  // Reports the faults of one object.
  struct Expect {
    BrokenInvariants& faults;
    absl::string_view kind;
    absl::string_view name;

    void operator()(bool holds, absl::string_view fault,
                    FaultKind type = FaultKind::kOther) const {
      if (!holds)
        faults.push_back(
            {type, absl::StrCat(kind, " ", Quoted(name), ": ", fault)});
    }
  };

  Expect Of(absl::string_view kind, absl::string_view name) {
    return {faults_, kind, name};
  }

  bool IsOwned(const Allocation& allocation) const {
    const AllocationSet& owner = allocation.application != nullptr
                                     ? allocation.application->allocations
                                     : partition_.foreign;
    return owner.FindKeyed(allocation.key) == &allocation ||
           owner.FindById(allocation.rare->id) == &allocation ||
           std::ranges::count(owner.WithKey(allocation.key), &allocation) > 0;
  }

  void CheckPlaced(const Allocation& allocation) {
    const Node& node = *allocation.node;
    const auto expect = Of("allocation", allocation.key);
    expect(partition_.FindNode(node.id) == &node &&
               allocation.slot < node.allocations.size() &&
               node.allocations[allocation.slot] == &allocation,
           "its node does not hold it", FaultKind::kOrphanInApplication);
    expect(allocation.remaining == 0, "is placed and pending");
    expect(AreDevicesFor(allocation.size(), allocation.devices, node.devices),
           "is not on as many devices as it takes");
    if (allocation.application == nullptr) return;
    const bool awaits_token = allocation.held == Held::kForToken;
    expect(
        awaits_token == (allocation.rare->token_request != 0) &&
            allocation.has_token == (NeedsToken(allocation) && !awaits_token),
        "its token is miscounted");
    expect(allocation.held != Held::kForShim ||
               partition_.predicates.IsProposed(allocation),
           "is held for an answer that is not due");
  }

  void CheckPending(const Allocation& ask) {
    Of("ask", ask.key)(!ask.has_token && !ask.is_held(),
                       "is pending and holds something");
    Of("ask", ask.key)(ask.group != nullptr && ask.group->hook.linked() &&
                           ask.group->asks.contains(ask.rank()),
                       "is not in the backlog");
  }

  void CheckDomains(const Application& application) {
    const Locality& locality = *application.locality;
    absl::flat_hash_map<const Domain*, int64_t> members;
    for (const Allocation* one : application.allocations.All()) {
      if (one->placed() && KeepsToDomain(*one))
        ++members[DomainOf(*one->node, locality.required_depth)];
    }
    members.erase(nullptr);
    Of("application", application.id)(members == locality.members,
                                      "its members' domains are miscounted");
  }

  void CheckReplacing(const Allocation& ask) {
    const Allocation* placeholder = ask.partner;
    Of("ask", ask.key)(
        placeholder != nullptr && placeholder->partner == &ask &&
            placeholder->placed() &&
            placeholder->departure == Departure::kReplaced &&
            ask.size().FitsIn(placeholder->size()),
        "is neither pending, placed nor replacing a placeholder");
    if (ask.destination != nullptr) ++incoming_;
  }

  static void AddTo(RoomOfNodes& sums, const Reservation& reservation) {
    for (const auto& [node, room] :
         RoomByNode(*reservation.group, reservation.placements))
      sums.try_emplace(node, node->devices).first->second.Add(room);
  }

  void CheckReservation(const AskGroup& group, Sums& sums) {
    const Reservation& reservation = *group.reservation;
    ++reservations_;
    const auto expect = Of("reservation of", group.first().key);
    expect((reservation.placements.size() == CountOf(group) ||
            (reservation.planned() && reservation.placements.empty())) &&
               reservation.size == TotalOf(group),
           "is not for all of its members");
    const Locality* locality = LocalityOf(group);
    ForEachPlacement(
        group, reservation.placements,
        [&](const Allocation& ask, Placement placement) {
          expect(AreDevicesFor(ask.size(), placement.devices,
                               placement.node->devices),
                 "is not for as many devices as it takes");
          if (locality == nullptr) return;
          const Domain* domain = DomainOf(*reservation.placements.front().node,
                                          locality->required_depth);
          expect(domain != nullptr && IsIn(*placement.node, domain),
                 "is not within one required domain");
        });
    if (reservation.planned()) return CheckPlanned(reservation);
    const bool waits = reservation.waits_until.has_value();
    if (waits) sums.promised.Add(reservation.size);
    ForEachPlaced(
        group, reservation.placements,
        [&](const Allocation& ask, const Node& node) {
          const bool pinned =
              reservation.reason == ReservationReason::kRequiredNode;
          expect(std::ranges::count(node.reservations, &reservation) == 1,
                 "its node does not know of it");
          expect(Covers(node, *ask.shape) &&
                     (pinned ||
                      (node.schedulable && node.reservations.size() == 1)),
                 "its node cannot serve it");
        });
    if (waits) AddTo(promised_, reservation);
  }

  void CheckPlanned(const Reservation& reservation) {
    const AskGroup& group = *reservation.group;
    const auto expect = Of("reservation of", group.first().key);
    ForEachPlaced(group, reservation.placements,
                  [&](const Allocation& ask, const Node& node) {
                    expect(node.claim != nullptr &&
                               node.claim->reservation == &reservation,
                           "its node does not know of it");
                    expect(node.schedulable && Covers(node, *ask.shape),
                           "its node cannot serve it");
                  });
    AddTo(claimed_, reservation);
    size_t claims = 0;
    ForEachLimit(*group.application, [&](Limit limit) {
      const Holders& holders = HoldersOf(limit);
      claims += holders.claiming.count(reservation.turn);
      expect(holders.waiting.contains(reservation.turn) ==
                 (reservation.line == limit),
             "stands in the wrong line");
    });
    expect(claims == reservation.booking.limits.size(),
           "its limits do not know of it");
  }

  void CheckGang(const Application& application) {
    Resource pending;
    Resource placed;
    Resource running;
    int64_t pending_count = 0;
    int64_t placed_count = 0;
    int64_t held_count = 0;
    bool idle = false;
    for (const Allocation* allocation : application.allocations.All()) {
      if (!allocation->is_placeholder()) {
        if (allocation->placed() && allocation->has_task_group())
          running.Add(allocation->size());
        continue;
      }
      pending.Add(allocation->size(), allocation->remaining);
      pending_count += allocation->remaining;
      if (!allocation->placed()) continue;
      placed.Add(allocation->size());
      ++placed_count;
      if (allocation->departure != Departure::kNone) continue;
      if (allocation->is_held()) ++held_count;
      idle |= !allocation->is_held();
    }
    const Gang& gang = *application.gang;
    const auto expect = Of("application", application.id);
    expect(pending == gang.pending && placed == gang.placed &&
               pending_count == gang.pending_count &&
               placed_count == gang.placed_count &&
               held_count == gang.held_count,
           "placeholders are miscounted");
    expect(!gang.all_or_none() || running == gang.running,
           "running members are miscounted");
    expect(!idle || gang.deadline.value_or(absl::InfiniteFuture()) <
                        absl::InfiniteFuture(),
           "a placeholder would never time out");
  }

  static bool StateMatchesWork(const Application& application) {
    const bool only_placeholders = std::cmp_equal(
        application.allocations.size(), application.placeholders());
    switch (application.state) {
      case ApplicationState::kNew:
        return application.allocations.empty();
      case ApplicationState::kAccepted:
        // A soft gang may be left with nothing.
        return std::ranges::none_of(
            application.allocations.All(), [](const Allocation* one) {
              return one->placed() && !one->is_held() && !one->is_placeholder();
            });
      case ApplicationState::kRunning:
        return !application.allocations.empty();
      case ApplicationState::kCompleting:
        return only_placeholders;
      case ApplicationState::kResuming:
        return application.placeholders() > 0;
      case ApplicationState::kFailing:
        return application.cancelled
                   ? std::ranges::none_of(application.allocations.All(),
                                          [](const Allocation* one) {
                                            return one->departure ==
                                                   Departure::kNone;
                                          })
                   : only_placeholders && application.placeholders() > 0;
      default:
        return false;
    }
  }

  static size_t AsksInBacklog(const Application& application) {
    size_t asks = 0;
    for (const AskGroup* group : application.groups.Elements())
      asks += group->asks.size();
    return asks;
  }

  Sums CheckAllocations(const Application& application) {
    Sums sums;
    size_t asks = 0;
    int64_t held = 0;
    int64_t victims = 0;
    for (const Allocation* allocation : application.allocations.All()) {
      if (allocation->placed()) {
        ++placed_;
        CheckPlaced(*allocation);
        sums.allocated.Add(allocation->size());
        if (allocation->is_held()) ++held;
        if (allocation->is_victim()) ++victims;
        if (allocation->is_victim()) sums.preempting.Add(allocation->size());
        if (allocation->departure == Departure::kPreempted)
          sums.leaving.Add(allocation->size());
      } else if (allocation->pending()) {
        CheckPending(*allocation);
        sums.pending.Add(allocation->size(), allocation->remaining);
        ++asks;
      } else {
        CheckReplacing(*allocation);
      }
    }
    if (application.gang != nullptr) CheckGang(application);
    if (application.locality != nullptr) CheckDomains(application);
    const auto expect = Of("application", application.id);
    expect(sums.allocated == application.allocated, "usage is wrong");
    expect(sums.pending == application.pending, "pending is wrong");
    expect(held == application.held, "holds are miscounted");
    expect(victims == application.victims, "victims are miscounted");
    expect(asks == AsksInBacklog(application),
           "the backlog holds asks that it does not");
    expect(application.hook.linked() == (asks > 0 && !application.on_hold),
           "is misplaced in the backlog");
    expect(StateMatchesWork(application), "its state does not match its work");
    return sums;
  }

  Sums CheckApplication(const Application& application) {
    Sums sums;
    // It keeps no sum of its victims, and no count of its replacements.
    if (thorough_ || application.placeholders() > 0 ||
        !application.queue->preempting.empty()) {
      sums = CheckAllocations(application);
    } else {
      sums.allocated = application.allocated;
      sums.pending = application.pending;
      placed_ += application.allocations.size() - AsksInBacklog(application);
    }
    sums.running = application.counted ? 1 : 0;
    sums.applications = 1;
    sums.waiting = sums.pending.empty() || application.on_hold ? 0 : 1;
    for (const AskGroup* group : application.groups.Elements()) {
      if (group->reservation != nullptr) CheckReservation(*group, sums);
    }
    if (application.lingers() && !application.closing) ++completing_;

    Of("application", application.id)(
        application.counted == CountsAsRunning(application) &&
            (application.promises > 0) != sums.promised.empty(),
        "is miscounted as running");
    for (const Account* account : application.accounts)
      accounts_[account].Add(sums);
    return sums;
  }

  Sums CheckQueue(const Queue& queue) {
    Sums sums;
    for (const auto& entry : queue.applications)
      sums.Add(CheckApplication(*entry.second));
    for (const auto& child : queue.children)
      sums.Add(CheckQueue(*child.second));
    const auto expect = Of("queue", queue.path);
    expect(sums.allocated == queue.allocated, "usage is wrong");
    expect(sums.pending == queue.pending, "pending is wrong");
    expect(sums.preempting == queue.preempting &&
               sums.leaving == queue.leaving && sums.promised == queue.promised,
           "victims or promises are miscounted");
    expect(queue.preemption.listed || !IsPreemptible(queue),
           "is missing among the preemptible queues");
    expect(sums.running == queue.running,
           "running applications are miscounted");
    if (!queue.is_root()) {
      expect(queue.hook.linked() == (sums.waiting > 0),
             "is misplaced in the backlog");
      expect(
          sums.applications > 0 || (queue.config != nullptr && !queue.draining),
          "is empty and should have gone");
    }
    for (const auto& entry : queue.accounts) {
      const Account& account = entry.second;
      const Sums& charged = accounts_[&account];
      Of("user or group", account.name)(
          charged.allocated == account.allocated &&
              charged.leaving == account.leaving &&
              charged.promised == account.promised &&
              charged.running == account.running &&
              charged.applications == account.members && account.members > 0,
          absl::StrCat("usage in ", queue.path, " is wrong"));
    }
    return sums;
  }

  void CheckNodeUsage(const Node& node) {
    Resource allocated;
    Resource occupied;
    Room free(node.devices, {});
    Room leaving(node.devices);
    Room returning(node.devices);
    int64_t overdue = 0;
    occupied.Add(*node.reported_occupied);
    for (const Allocation* allocation : node.allocations) {
      (allocation->application != nullptr ? allocated : occupied)
          .Add(allocation->size());
      free.Add(allocation->size(), allocation->devices, -1);
      if (allocation->departure == Departure::kPreempted)
        leaving.Add(allocation->size(), allocation->devices);
      if (allocation->departure == Departure::kOverdue) ++overdue;
      if (node.claim != nullptr &&
          node.claim->reservation->booking.CountsOn(allocation->run_time))
        returning.Add(allocation->size(), allocation->devices);
    }
    for (const Allocation* ask : node.incoming) {
      allocated.Add(ask->size());
      free.Add(ask->size(), ask->devices, -1);
    }
    free.Add(*node.reported_occupied, /*on=*/0, -1);
    free.Add(*node.capacity, /*on=*/0);

    const auto expect = Of("node", node.id);
    expect(allocated == node.allocated, "usage is wrong", FaultKind::kNodeSum);
    expect(occupied == node.occupied, "foreign usage is wrong",
           FaultKind::kNodeSum);
    expect(free == node.room.free(), "free room is wrong", FaultKind::kNodeSum);
    expect(leaving == node.room.leaving() && overdue == node.overdue,
           "victims are miscounted", FaultKind::kOtherOfNode);
    expect(node.claim == nullptr || node.claim->returning == returning,
           "its claim counts on the wrong work", FaultKind::kOtherOfNode);
  }

  bool IsInItsDomain(const Node& node) const {
    const Topology& topology = partition_.topology;
    if (topology.levels().empty()) return node.domain == nullptr;
    const Domain* domain = &topology.root();
    for (const std::string& level : topology.levels()) {
      const std::string* value = FindTag(node.attributes, level);
      if (value == nullptr) break;
      const auto child = domain->children.find(*value);
      if (child == domain->children.end()) return false;
      domain = child->second.get();
    }
    return node.domain == domain && domain->nodes.contains(node.id);
  }

  void CheckNode(const Node& node) {
    incoming_ -= static_cast<int64_t>(node.incoming.size());
    const auto expect = Of("node", node.id);
    const auto promised = promised_.find(&node);
    expect(promised == promised_.end()
               ? node.room.promised() == Room(node.devices)
               : promised->second == node.room.promised(),
           "promises are miscounted", FaultKind::kOtherOfNode);
    const auto claimed = claimed_.find(&node);
    expect(claimed == claimed_.end()
               ? node.claim == nullptr
               : node.claim != nullptr && node.claim->size == claimed->second,
           "its claim is miscounted", FaultKind::kOtherOfNode);
    expect(node.stale || node.hook.linked() == IsOpen(node),
           "is misplaced in the index", FaultKind::kOtherOfNode);
    expect(node.schedulable == (!node.drained && !node.cordoned),
           "is schedulable, or not, for no reason", FaultKind::kOtherOfNode);
    expect(IsInItsDomain(node), "is in the wrong domain",
           FaultKind::kOtherOfNode);
    if (node.schedulable) {
      const Resource free = node.room.free().amounts().Positive();
      free_.Add(free);
      idle_.Add(free);
      if (IsOpen(node)) idle_.Subtract(SpareRoom(node).amounts());
    }
  }

  const Partition& partition_;
  const bool thorough_;
  BrokenInvariants faults_;
  absl::flat_hash_map<const Account*, Sums> accounts_;
  RoomOfNodes promised_;
  RoomOfNodes claimed_;
  Resource free_;
  Resource idle_;
  size_t placed_ = 0;
  size_t reservations_ = 0;
  int64_t incoming_ = 0;
  size_t completing_ = 0;
};

}  // namespace

std::vector<std::string> CheckInvariants(const Partition& partition) {
  std::vector<std::string> lines;
  for (BrokenInvariant& fault : Audit(partition, Depth::kAllocations).Run())
    lines.push_back(std::move(fault.text));
  return lines;
}

BrokenInvariants AuditApplication(const Partition& partition,
                                  const Application& application) {
  return Audit(partition, Depth::kAllocations).Run(application);
}

BrokenInvariants AuditNode(const Partition& partition, const Node& node) {
  return Audit(partition, Depth::kAllocations).Run(node);
}

BrokenInvariants AuditTotals(const Partition& partition) {
  return Audit(partition, Depth::kTotals).Run();
}

}  // namespace berth
