#include "shims/ledger/news.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "shims/ledger/rejections.h"
#include "shims/ledger/stand_ins.h"

namespace berth::client {
namespace {

template <typename Entry, typename Keep>
void KeepIf(google::protobuf::RepeatedPtrField<Entry>& list, Keep keep) {
  int kept = 0;
  for (int i = 0; i < list.size(); ++i) {
    if (keep(list.Get(i))) list.SwapElements(kept++, i);
  }
  list.DeleteSubrange(kept, list.size() - kept);
}

// Null if the server had not yet heard of it.
template <typename Record>
Record* IfKnown(const Books& books, Record* record) {
  return record != nullptr && record->since <= books.handled ? record : nullptr;
}

bool HasNode(const Books& books, Partition& partition, const std::string& id) {
  return IfKnown(books, FindIn(partition.nodes, id)) != nullptr;
}

Work* FindPending(const Books& books, Application& application,
                  const std::string& key) {
  Work* work = IfKnown(books, FindIn(application.keyed, key));
  if (work != nullptr && work->node.empty()) return work;
  return IfKnown(books, FindIn(application.asks, key));
}

// Ends the versions of a counted ask up to `last`.
void Spend(Work& ask, const Version* last) {
  const auto left = static_cast<size_t>(ask.versions.cend() - last) - 1;
  if (left == 0) return Erase(ask);
  while (ask.versions.size() > left) FoldVersion(ask);
}

// For a placement of a counted ask, which may have been cancelled and be null.
Work& Adopt(Books& books, Application& application, Work* ask,
            const si::v1::Allocation& placement) {
  si::v1::Allocation entry = placement;
  int64_t created = absl::ToUnixSeconds(books.now);
  if (ask != nullptr) {
    si::v1::AllocationAsk terms;
    terms.ParseFromString(ask->versions.front().bytes);
    *entry.mutable_allocationtags() = terms.tags();
    created = ask->created;
    // A count that was sent later is not reduced by this placement.
    Version* version = LastHandled(books, ask->versions);
    if (version != ask->versions.end() && --version->count <= 0)
      Spend(*ask, version);
  }
  Work& work = AddWork(books, application, Work::Kind::kById,
                       entry.allocationkey(), IdOf(entry));
  work.since = books.handled;
  work.created = created;
  work.placeholder = entry.placeholder();
  work.versions.push_back(
      {.number = books.handled, .bytes = entry.SerializeAsString()});
  return work;
}

// A placement has crossed the cancelling of its ask, if there was any. Later
// entries for the key then only change it.
void UndoCancellations(Books& books, Application& application,
                       const std::string& key) {
  std::vector<Work> lives =
      books.cancellations.Take(application, key, books.handled);
  if (lives.empty()) return;
  if (Work* latest = FindIn(application.keyed, key)) {
    lives.push_back(*latest);
    Erase(*latest);
  }
  Work& work = application.keyed[key] = std::move(lives.front());
  for (const Work& later : std::span(lives).subspan(1)) {
    work.versions.insert(work.versions.end(), later.versions.begin(),
                         later.versions.end());
  }
  Relocate(work);
}

// Returns whether it is the echo of a replay or a move by the shim.
bool TakeEcho(const Books& books, Work& work, const std::string& node) {
  // A placement that crosses the next such entry, on the very node that it
  // names, leaves it nothing to move and no echo.
  const auto next_move = std::ranges::find_if(
      work.versions, [](const auto& one) { return !one.node.empty(); });
  const auto echoed = std::ranges::find_if(work.versions, [&](const auto& one) {
    return one.node == node &&
           (one.number <= books.handled || &one == next_move);
  });
  if (echoed == work.versions.end()) return false;
  for (auto next = work.versions.begin(); next <= echoed; ++next)
    next->node.clear();
  return true;
}

// The work that `placement` is news of, or null.
Work* FindPlaced(Books& books, const si::v1::Allocation& placement) {
  Application* application = books.FindApplication(placement.partitionname(),
                                                   placement.applicationid());
  if (!IsKnown(books, application) || placement.nodeid().empty())
    return nullptr;
  const std::string& key = placement.allocationkey();
  const std::string& id = IdOf(placement);
  const bool echo = !id.empty() && application->echoes.erase(id) > 0;
  if (id.empty()) UndoCancellations(books, *application, key);
  if (Work* work = FindWork(*application, key, id)) {
    if (IfKnown(books, work) == nullptr) return nullptr;
    if (work->node.empty() || TakeEcho(books, *work, placement.nodeid()) ||
        StaysPending(*work))
      return work;
    work->placed_unheard = true;
    return nullptr;
  }
  if (id.empty() || echo) return nullptr;
  return &Adopt(books, *application,
                IfKnown(books, FindIn(application->asks, key)), placement);
}

void Place(Books& books, Work& work, const si::v1::Allocation& placement) {
  DropStandInsFor(books, placement);
  if (work.node.empty()) work.started = absl::ToUnixSeconds(books.now);
  work.placed_on = placement.nodeid();
  Relocate(work);
}

// Its placement has ended, and the versions from `first` on make a new ask. A
// cancellation that the placement had crossed then counts after all.
void Restart(Books& books, Work& work, const Version* first) {
  work.versions.erase(work.versions.begin(), first);
  BeginAnew(work, work.versions.front().number);
  for (bool left = true;
       left && work.versions.front().cancelled_by > work.since;) {
    const uint64_t number = work.versions.front().cancelled_by;
    const auto end = std::ranges::find_if(
        work.versions,
        [number](const Version& one) { return one.cancelled_by != number; });
    left = end != work.versions.end();
    CancelVersions(books, work, end, number);
  }
}

// An entry that the shim has sent since the node's removal is a new ask.
void EndWithItsNode(Books& books, Work& work) {
  const auto removal =
      std::ranges::find(books.removals, work.node, &Removal::node);
  const auto later =
      std::ranges::find_if(work.versions, [&](const Version& version) {
        return removal != books.removals.end() &&
               version.number > removal->number;
      });
  if (later == work.versions.end()) return Erase(work);
  Restart(books, work, later);
}

bool SiftPlacement(Books& books, const si::v1::Allocation& placement) {
  Work* work = FindPlaced(books, placement);
  if (work == nullptr) return false;
  Place(books, *work, placement);
  if (work->node == placement.nodeid() &&
      !HasNode(books, *work->application->partition, work->node)) {
    // The node's removal crossed it, and ends it.
    books.owed.push_front({.number = books.handled});
    DescribeRelease(
        *work, si::v1::STOPPED_BY_RM, kNodeRemoved,
        *books.owed.front().notice.mutable_allocations()->add_released());
    NoteReleased(*work->application);
    EndWithItsNode(books, *work);
  }
  return true;
}

// Returns whether the release has crossed a take-back, which then finds nothing
// to return to the counted ask. Only a victim is returned all the same.
bool UndoReturn(Books& books, Application& application,
                const si::v1::AllocationRelease& release) {
  const auto crossed =
      std::ranges::find_if(books.returns, [&](const Return& one) {
        return one.id == IdOf(release) && one.application == application.id;
      });
  if (crossed == books.returns.end() ||
      release.terminationtype() == si::v1::PREEMPTED_BY_SCHEDULER)
    return false;
  const uint64_t number = crossed->number;
  books.returns.erase(crossed);
  Work* ask = FindIn(application.asks, release.allocationkey());
  // A count that was sent later stands.
  if (ask != nullptr && ask->versions.back().number <= number &&
      --ask->versions.back().count <= 0) {
    Erase(*ask);
    DropIfUnused(application);
  }
  return true;
}

bool SiftRelease(Books& books, const si::v1::AllocationRelease& release) {
  if (books.standing.contains(release.allocationkey())) {
    ConfirmStandIn(books, release);
    return false;
  }
  Application* application =
      books.FindApplication(release.partitionname(), release.applicationid());
  if (application == nullptr) return false;
  Work* work = IfKnown(
      books, FindWork(*application, release.allocationkey(), IdOf(release)));
  if (work == nullptr) return UndoReturn(books, *application, release);
  const bool stopped = release.terminationtype() == si::v1::STOPPED_BY_RM;
  // Only TIMEOUT can also be for an ask.
  if (!stopped && (!work->placed_on.empty() || work->placed_unheard ||
                   release.terminationtype() != si::v1::TIMEOUT)) {
    if (work->recall != si::v1::UNKNOWN_TERMINATION_TYPE) return false;
    work->recall = release.terminationtype();
    return true;
  }
  // A later entry for the key has begun it anew, or a move that waits will.
  const auto anew =
      std::ranges::find_if(work->versions, [&](const Version& one) {
        return one.number > books.handled || !one.node.empty();
      });
  if (anew != work->versions.end()) {
    const bool was_placed = !work->placed_on.empty();
    Restart(books, *work, anew);
    return was_placed;
  }
  application->life.thinned |= work->placeholder;
  Erase(*work);
  DropIfUnused(*application);
  return true;
}

bool SiftAskRelease(Books& books, const si::v1::AllocationAskRelease& release) {
  Application* application =
      books.FindApplication(release.partitionname(), release.applicationid());
  if (application == nullptr) return false;
  Work* ask = FindIn(application->asks, release.allocationkey());
  if (ask == nullptr) return false;
  const Version* version = LastHandled(books, ask->versions);
  if (version == ask->versions.end()) return false;
  application->life.thinned |= ask->placeholder;
  Spend(*ask, version);
  DropIfUnused(*application);
  return true;
}

std::optional<Awaited> TakeAwaited(const Books& books, AwaitedMap& map,
                                   const std::string& id) {
  const auto found = map.by_id.find(id);
  if (found == map.by_id.end() || found->second.front().number > books.handled)
    return std::nullopt;
  Awaited awaited = std::move(found->second.front());
  found->second.erase(found->second.begin());
  if (found->second.empty()) map.by_id.erase(found);
  --map.size;
  return awaited;
}

// Its work stays until the server has rejected that too. What a take-back has
// made of it gets no rejection.
void Retire(Books& books, Application& application) {
  absl::erase_if(application.asks, [&](const auto& ask) {
    const uint64_t number = ask.second.versions.back().number;
    return number <= books.handled ||
           std::ranges::count(books.returns, number, &Return::number) > 0;
  });
  books.failing.erase(application.life.serial);
  application.life = {};
  DropIfUnused(application);
}

bool SiftApplicationAnswer(Books& books, const std::string& id, bool accepted) {
  const auto awaited = TakeAwaited(books, books.awaited_applications, id);
  if (!awaited.has_value()) return !accepted && !id.empty();
  Application* application = books.FindApplication(awaited->partition, id);
  if (application == nullptr || application->life.serial != awaited->serial)
    return !awaited->answered;
  if (accepted) {
    application->life.accepted = true;
    return !awaited->answered;
  }
  Retire(books, *application);
  return true;
}

// Tells apart applications that have one id in several partitions.
bool CouldEnter(const Application& application, const std::string& state) {
  const std::string& from = application.life.state;
  if (state == "Accepted") return from.empty() && !application.empty();
  if (state == "Completing") return from != state && application.empty();
  if (state == "Completed") return from == "Completing";
  if (state == "Failed") return from == "Failing";
  return from != state && !from.empty() && !application.empty();
}

bool SiftUpdate(Books& books, const si::v1::UpdatedApplication& update) {
  const std::string& state = update.state();
  Application* subject = nullptr;
  bool id_in_use = false;
  for (auto& [name, partition] : books.partitions) {
    Application* one = FindIn(partition.applications, update.applicationid());
    id_in_use |= one != nullptr && one->life.live;
    if (IsKnown(books, one) && one->life.accepted &&
        (subject == nullptr || CouldEnter(*one, state)))
      subject = one;
  }
  if (state == "Expired") return !id_in_use;
  if (subject == nullptr) return false;

  // On a new server, an application goes through its states again.
  Application::Life& life = subject->life;
  if ((books.handled <= life.quiet_until && state != "Completed") ||
      state == life.state || books.failing.contains(life.serial) ||
      (state == "Accepted" && !life.state.empty() && life.state != "Resuming"))
    return false;
  life.state = state;
  if (state == "Completed" || state == "Failed") Retire(books, *subject);
  return true;
}

void UndoCreate(const Books& books, Partition& partition,
                const std::string& id) {
  partition.nodes.erase(id);
  for (Work* work : ResidentsOf(partition, id)) {
    // These came within the node's entry. Other work has its own rejection.
    if (work->since != books.handled) continue;
    Application& application = *work->application;
    Erase(*work);
    DropIfUnused(application);
  }
}

bool SiftNodeAnswer(Books& books, const std::string& id, bool accepted) {
  if (const auto awaited = TakeAwaited(books, books.awaited_nodes, id)) {
    Partition* partition = books.FindPartition(awaited->partition);
    const Node* node =
        partition == nullptr ? nullptr : FindIn(partition->nodes, id);
    if (accepted || node == nullptr || node->serial != awaited->serial)
      return !awaited->answered;
    UndoCreate(books, *partition, id);
    return true;
  }
  if (accepted || id.empty() ||
      (books.opening_first <= books.handled &&
       books.handled <= books.opening_last))
    return false;
  for (auto& [name, partition] : books.partitions) {
    Node* node = FindIn(partition.nodes, id);
    if (node == nullptr) continue;
    const auto update = LastHandled(books, node->updates);
    if (update != node->updates.end() && update->number == books.handled)
      node->updates.erase(update);
  }
  return true;
}

absl::Status CheckWantedIn(const Books& books, Application* application,
                           const std::string& key, const std::string& node) {
  if (!IsKnown(books, application) ||
      FindPending(books, *application, key) == nullptr)
    return absl::NotFoundError("the shim no longer has that ask");
  if (!HasNode(books, *application->partition, node))
    return absl::NotFoundError("the shim no longer has that node");
  return absl::OkStatus();
}

}  // namespace

bool Sift(Books& books, si::v1::AllocationResponse& response,
          const google::protobuf::RepeatedPtrField<v1::Origin>& origins) {
  KeepIf(*response.mutable_new_(),
         [&](const auto& entry) { return SiftPlacement(books, entry); });
  int next = 0;
  const auto sift_rejection = [&](const auto& entry, bool counted) {
    return SiftRejection(
        books,
        {.application = entry.applicationid(),
         .key = entry.allocationkey(),
         .counted = counted,
         .origin = next < origins.size() ? origins[next++]
                                         : v1::Origin::default_instance()});
  };
  KeepIf(*response.mutable_rejected(),
         [&](const auto& entry) { return sift_rejection(entry, true); });
  KeepIf(*response.mutable_rejectedallocations(),
         [&](const auto& entry) { return sift_rejection(entry, false); });
  KeepIf(*response.mutable_released(),
         [&](const auto& entry) { return SiftRelease(books, entry); });
  KeepIf(*response.mutable_releasedasks(),
         [&](const auto& entry) { return SiftAskRelease(books, entry); });
  return !response.new_().empty() || !response.rejectedallocations().empty() ||
         !response.rejected().empty() || !response.released().empty() ||
         !response.releasedasks().empty();
}

bool Sift(Books& books, si::v1::ApplicationResponse& response) {
  KeepIf(*response.mutable_accepted(), [&](const auto& entry) {
    return SiftApplicationAnswer(books, entry.applicationid(), true);
  });
  KeepIf(*response.mutable_rejected(), [&](const auto& entry) {
    return SiftApplicationAnswer(books, entry.applicationid(), false);
  });
  KeepIf(*response.mutable_updated(),
         [&](const auto& entry) { return SiftUpdate(books, entry); });
  return !response.accepted().empty() || !response.rejected().empty() ||
         !response.updated().empty();
}

bool Sift(Books& books, si::v1::NodeResponse& response) {
  KeepIf(*response.mutable_accepted(), [&](const auto& entry) {
    return SiftNodeAnswer(books, entry.nodeid(), true);
  });
  KeepIf(*response.mutable_rejected(), [&](const auto& entry) {
    return SiftNodeAnswer(books, entry.nodeid(), false);
  });
  return !response.accepted().empty() || !response.rejected().empty();
}

bool Sift(Books& books,
          const si::v1::UpdateContainerSchedulingStateRequest& report) {
  for (auto& [name, partition] : books.partitions) {
    Application* one = FindIn(partition.applications, report.applicationid());
    Work* ask = one == nullptr
                    ? nullptr
                    : FindPending(books, *one, report.allocationkey());
    if (ask != nullptr && !std::exchange(ask->reported_unschedulable, true))
      return true;
  }
  return false;
}

absl::Status CheckWanted(Books& books, const std::string& application,
                         const std::string& key, const std::string& node) {
  absl::Status status;
  for (auto& [name, partition] : books.partitions) {
    status = CheckWantedIn(books, FindIn(partition.applications, application),
                           key, node);
    if (status.ok()) return status;
  }
  return status.ok() ? CheckWantedIn(books, nullptr, key, node) : status;
}

absl::Status TakeProposed(Books& books, const si::v1::Allocation& member) {
  absl::Status status = CheckWantedIn(
      books,
      books.FindApplication(member.partitionname(), member.applicationid()),
      member.allocationkey(), member.nodeid());
  if (!status.ok()) return status;
  Work* work = FindPlaced(books, member);
  if (work == nullptr)
    return absl::NotFoundError("the shim has changed that ask");
  Place(books, *work, member);
  return absl::OkStatus();
}

}  // namespace berth::client
