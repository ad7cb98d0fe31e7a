#include "shims/ledger/news.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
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

bool IsKnown(const Books& books, const Application* application) {
  return application != nullptr && IfKnown(books, &application->life) &&
         application->life.live;
}

bool HasNode(const Books& books, Partition& partition, const std::string& id) {
  return IfKnown(books, FindIn(partition.nodes, id)) != nullptr;
}

// The last that the server had handled, or the end.
template <typename Changes>
auto LastHandled(const Books& books, Changes& changes) {
  auto last = changes.end();
  for (auto next = changes.begin(); next != changes.end(); ++next) {
    if (next->number <= books.handled) last = next;
  }
  return last;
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

// For a placement that has no record of its own yet. `ask` may be null.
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
  Work& work =
      AddWork(books, application,
              IdOf(entry).empty() ? Work::Kind::kKeyed : Work::Kind::kById,
              entry.allocationkey(), IdOf(entry));
  work.since = books.handled;
  work.created = created;
  work.placeholder = entry.placeholder();
  work.versions.push_back(
      {.number = books.handled, .bytes = entry.SerializeAsString()});
  return work;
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

// A replay onto an unknown node leaves an ask pending, and may be rejected.
bool StaysPending(const Work& work) {
  return work.placed_on.empty() &&
         std::ranges::none_of(work.versions, [&](const Version& version) {
           return work.application->partition->nodes.contains(version.node);
         });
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
  if (Work* work = FindWork(*application, key, id)) {
    if (IfKnown(books, work) == nullptr) return nullptr;
    return work->node.empty() || TakeEcho(books, *work, placement.nodeid()) ||
                   StaysPending(*work)
               ? work
               : nullptr;
  }
  // Cancelling an ask does not free a placement that it crossed.
  if (id.empty() ? application->life.asks_cancelled <= books.handled ||
                       absl::StartsWith(key, kOwnKey)
                 : echo) {
    return nullptr;
  }
  return &Adopt(books, *application,
                IfKnown(books, FindIn(application->asks, key)), placement);
}

void Place(Books& books, Work& work, const si::v1::Allocation& placement) {
  DropStandInsFor(books, placement);
  work.placed_on = placement.nodeid();
  Relocate(work);
}

// An entry that the shim has sent since the node's removal is a new ask.
void EndWithItsNode(const Books& books, Work& work) {
  const auto removal =
      std::ranges::find(books.removals, work.node, &Removal::node);
  const auto later =
      std::ranges::find_if(work.versions, [&](const Version& version) {
        return removal != books.removals.end() &&
               version.number > removal->number;
      });
  if (later == work.versions.end()) return Erase(work);
  work.versions.erase(work.versions.begin(), later);
  work.since = work.versions.front().number;
  work.placed_on.clear();
  Relocate(work);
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
        *work, si::v1::STOPPED_BY_RM, "its node was removed",
        *books.owed.front().notice.mutable_allocations()->add_released());
    work->application->life.released = true;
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
  // Only TIMEOUT can also be for an ask. The others may follow a placement that
  // a replay has hidden.
  if (!stopped && (!work->placed_on.empty() ||
                   release.terminationtype() != si::v1::TIMEOUT)) {
    if (work->recall != si::v1::UNKNOWN_TERMINATION_TYPE) return false;
    work->recall = release.terminationtype();
    return true;
  }
  // A later entry for the key has begun it anew, or a move that waits will.
  const bool handled = work->versions.back().number <= books.handled;
  if (!handled || !work->versions.back().node.empty()) {
    while (handled && work->versions.size() > 1) FoldVersion(*work);
    const bool was_placed = !work->placed_on.empty();
    const auto anew = std::ranges::find_if(
        work->versions,
        [&](const Version& one) { return one.number > books.handled; });
    work->since = (handled ? work->versions.back() : *anew).number;
    work->placed_on.clear();
    Relocate(*work);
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

// A replay that a later one replaced has no rejection of its own. So entries
// may be left over that the server, which lacks their application, cannot have.
bool IsVoid(const Books& books, const Work& work) {
  return !work.foreign && !work.application->life.live &&
         work.placed_on.empty() &&
         std::ranges::all_of(work.versions, [&](const Version& version) {
           return version.number <= books.handled && version.node.empty();
         });
}

// Undoes the entry. A rejection names neither partition nor id, so it is taken
// for that of the last entry handled with its key.
bool SiftRejection(Books& books, const std::string& id, const std::string& key,
                   bool counted) {
  if (absl::StartsWith(key, kOwnKey)) return false;
  Work* subject = nullptr;
  Version* rejected = nullptr;
  bool superseded = false;
  const auto consider = [&](Work* work) {
    if (work == nullptr) return;
    Version* version = LastHandled(books, work->versions);
    if (version == work->versions.end()) {
      superseded = true;
    } else if (rejected == nullptr ||
               std::pair(version->number, !version->node.empty()) >
                   std::pair(rejected->number, !rejected->node.empty())) {
      subject = work;
      rejected = version;
    }
  };
  for (auto& [name, partition] : books.partitions) {
    if (Application* application = FindIn(partition.applications, id)) {
      consider(FindIn(counted ? application->asks : application->keyed, key));
      for (auto& [unused, work] : application->by_id) {
        if (!counted && work.key == key) consider(&work);
      }
    }
  }
  for (auto& [name, partition] : books.partitions) {
    Application* foreign = FindIn(partition.applications, "");
    if (subject == nullptr && !counted && foreign != nullptr)
      consider(FindIn(foreign->keyed, key));
  }
  if (subject == nullptr) return !superseded;

  Application& application = *subject->application;
  subject->versions.erase(rejected);
  if (subject->versions.empty() || IsVoid(books, *subject)) {
    application.echoes.erase(subject->id);
    Erase(*subject);
    DropIfUnused(application);
  } else {
    Relocate(*subject);
  }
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

// Its work stays until the server has rejected that too.
void Retire(Books& books, Application& application) {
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
  const auto* residents = FindIn(partition.residents, id);
  if (residents == nullptr) return;
  for (Work* work : std::vector(residents->begin(), residents->end())) {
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

bool Sift(Books& books, si::v1::AllocationResponse& response) {
  KeepIf(*response.mutable_new_(),
         [&](const auto& entry) { return SiftPlacement(books, entry); });
  KeepIf(*response.mutable_rejectedallocations(), [&](const auto& entry) {
    return SiftRejection(books, entry.applicationid(), entry.allocationkey(),
                         /*counted=*/false);
  });
  KeepIf(*response.mutable_rejected(), [&](const auto& entry) {
    return SiftRejection(books, entry.applicationid(), entry.allocationkey(),
                         /*counted=*/true);
  });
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
