#include "shims/ledger/allocation_entries.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "shims/ledger/entries.h"
#include "shims/ledger/stand_ins.h"

namespace berth::client {
namespace {

// Only so many changes can be undone, and none once their subject has gone. So
// those that are plainly bad never enter the books.
std::optional<std::string> FindFault(const si::v1::Resource& size) {
  if (auto reason = FindNegative(size)) return reason;
  for (const auto& amount : size.resources()) {
    if (amount.second.value() > 0) return std::nullopt;
  }
  return "it has no positive quantity";
}

std::optional<std::string> FindFault(const si::v1::Allocation& entry) {
  return entry.allocationtags().contains("foreign")
             ? FindNegative(entry.resourceperalloc())
             : FindFault(entry.resourceperalloc());
}

std::optional<std::string> FindFault(const si::v1::AllocationAsk& entry) {
  if (entry.maxallocations() < 1) return "its maxAllocations is below 1";
  return FindFault(entry.resourceask());
}

// Leaves `entry` as one that the server rejects, and nobody hears of.
template <typename Entry, typename Rejection>
void Reject(Entry& entry, std::string reason, Rejection& rejection) {
  rejection.set_applicationid(entry.applicationid());
  rejection.set_allocationkey(entry.allocationkey());
  rejection.set_reason(std::move(reason));
  entry.Clear();
  entry.set_allocationkey(std::string(kOwnKey));
}

void AddVersion(Work& work, Version version) {
  if (work.versions.size() > kUndoDepth) FoldVersion(work);
  work.versions.push_back(std::move(version));
}

// On the server, a later entry replaces a replay that waits. Returns what is
// left of the work.
Work* CancelWait(Books& books, Work& work) {
  if (!Waits(work)) return &work;
  if (work.versions.size() == 1) {
    Erase(work);
    return nullptr;
  }
  // It stays as a change of nothing, since its rejection may be on its way.
  work.versions.back().bytes = work.versions[work.versions.size() - 2].bytes;
  work.versions.back().node.clear();
  Relocate(work);
  // The node that it was to leave may have been removed while it waited.
  if (std::ranges::none_of(books.removals, [&](const Removal& removal) {
        return removal.node == work.node &&
               removal.number > work.versions.back().number;
      }))
    return &work;
  Stop(books, work, kNodeRemoved);
  return nullptr;
}

void EnterAsk(Books& books, const si::v1::AllocationAsk& entry) {
  Application& application = EnsureApplication(
      books.EnsurePartition(entry.partitionname()), entry.applicationid());
  AddVersion(EnsureAsk(books, application, entry.allocationkey(),
                       entry.placeholder(), absl::ToUnixSeconds(books.now)),
             {.number = books.next(),
              .bytes = entry.SerializeAsString(),
              .count = entry.maxallocations()});
}

// A replay that waits for its node outlives the ask before it.
void CancelAsk(Books& books, Work& work) {
  const auto replay = std::ranges::find_if(
      work.versions,
      [](const Version& version) { return !version.node.empty(); });
  if (replay == work.versions.begin()) return;
  NoteReleased(*work.application);
  CancelVersions(books, work, replay, books.next());
}

void CancelAsks(Books& books, const si::v1::AllocationAskRelease& entry) {
  Application* application =
      books.FindApplication(entry.partitionname(), entry.applicationid());
  if (application == nullptr || entry.terminationtype() == si::v1::TIMEOUT)
    return;
  const std::string& key = entry.allocationkey();
  for (Work* work : key.empty() ? AllWork(*application)
                                : std::vector{FindIn(application->keyed, key),
                                              FindIn(application->asks, key)}) {
    if (work != nullptr && StaysPending(*work)) CancelAsk(books, *work);
  }
  DropIfUnused(*application);
}

void Release(Books& books, const si::v1::AllocationRelease& entry) {
  Application* application =
      books.FindApplication(entry.partitionname(), entry.applicationid());
  if (application == nullptr) return;
  const si::v1::TerminationType type = entry.terminationtype();
  for (Work* work : FindMatches(*application, entry)) {
    if (type == si::v1::TIMEOUT && work->node.empty()) continue;
    NoteReleased(*application);
    if (type == si::v1::PLACEHOLDER_REPLACED && work->recall == type) {
      AddStandIn(books, *work);
      Erase(*work);
    } else if (type == si::v1::TIMEOUT ||
               type == si::v1::PREEMPTED_BY_SCHEDULER) {
      Erase(*work);
    } else {
      Stop(books, *work, "released by the resource manager");
    }
  }
  DropIfUnused(*application);
}

}  // namespace

std::optional<std::string> FindNegative(const si::v1::Resource& resource) {
  for (const auto& [type, amount] : resource.resources()) {
    if (amount.value() < 0)
      return absl::StrCat("the quantity of \"", type, "\" is negative");
  }
  return std::nullopt;
}

void Stop(Books& books, Work& work, const char* message) {
  if (!work.node.empty() && !work.foreign) {
    DescribeRelease(work, si::v1::STOPPED_BY_RM, message,
                    *books.Owe(v1::Notice::kAllocations)
                         .mutable_allocations()
                         ->add_released());
  }
  Erase(work);
}

bool Waits(const Work& work) {
  const std::string& node = work.versions.back().node;
  const Application& application = *work.application;
  return !node.empty() && !(application.life.live &&
                            application.partition->nodes.contains(node));
}

Work& EnterAllocation(Books& books, Partition& partition,
                      const si::v1::Allocation& entry,
                      const std::string& node) {
  const bool foreign = entry.allocationtags().contains("foreign");
  Application& application =
      EnsureApplication(partition, foreign ? "" : entry.applicationid());
  const std::string& key = entry.allocationkey();
  const std::string& id = IdOf(entry);
  const bool by_id = !foreign && !id.empty() &&
                     (!node.empty() || application.by_id.contains(id));
  Work* work =
      by_id ? FindIn(application.by_id, id) : FindIn(application.keyed, key);
  // Without its application an ask is rejected, and so replaces nothing.
  if (work != nullptr && !foreign &&
      (!node.empty() || (!by_id && application.life.live)))
    work = CancelWait(books, *work);
  if (work == nullptr) {
    if (Work* counted = by_id ? nullptr : FindIn(application.asks, key))
      Erase(*counted);
    work = &AddWork(books, application,
                    by_id ? Work::Kind::kById : Work::Kind::kKeyed, key, id);
    work->created = absl::ToUnixSeconds(books.now);
    work->placeholder = entry.placeholder();
    work->foreign = foreign;
  } else if (work->node.empty() && !node.empty()) {
    work->started = absl::ToUnixSeconds(books.now);
  }
  const bool moves = !node.empty() && node != work->node;
  AddVersion(*work, {.number = books.next(),
                     .bytes = entry.SerializeAsString(),
                     .node = moves ? node : ""});
  if (moves) Relocate(*work);
  if (moves && by_id) application.echoes.insert(id);
  return *work;
}

Work& EnsureAsk(Books& books, Application& application, const std::string& key,
                bool placeholder, int64_t created) {
  if (Work* known = FindIn(application.asks, key)) return *known;
  Work* keyed = FindIn(application.keyed, key);
  if (keyed != nullptr && keyed->node.empty()) Erase(*keyed);
  Work& work = AddWork(books, application, Work::Kind::kCounted, key, "");
  work.created = created;
  work.placeholder = placeholder;
  return work;
}

Matches FindMatches(Application& application,
                    const si::v1::AllocationRelease& entry) {
  const std::string& key = entry.allocationkey();
  const bool foreign = application.id.empty();
  Matches matches;
  if (!foreign && IdOf(entry).empty() && key.empty()) {
    for (Work* work : AllWork(application)) {
      if (work->kind != Work::Kind::kCounted) matches.push_back(work);
    }
    return matches;
  }
  if (Work* work = foreign ? FindIn(application.keyed, key)
                           : FindWork(application, key, IdOf(entry))) {
    matches.push_back(work);
  }
  if (!IdOf(entry).empty()) return matches;
  for (auto& [id, work] : application.by_id) {
    if (work.key == key) matches.push_back(&work);
  }
  std::ranges::sort(matches, {}, &Work::serial);
  return matches;
}

void Enter(Books& books, const si::v1::AllocationRequest& request) {
  std::optional<si::v1::AllocationRequest> edited;
  const auto edit = [&] {
    return edited ? &*edited : &edited.emplace(request);
  };
  const auto owed = [&] {
    return books.Owe(v1::Notice::kAllocations).mutable_allocations();
  };
  for (int i = 0; i < request.allocations_size(); ++i) {
    const si::v1::Allocation& entry = request.allocations(i);
    if (auto reason = FindFault(entry)) {
      Reject(*edit()->mutable_allocations(i), *std::move(reason),
             *owed()->add_rejectedallocations());
    } else {
      EnterAllocation(books, books.EnsurePartition(entry.partitionname()),
                      entry, entry.nodeid());
    }
  }
  for (int i = 0; i < request.asks_size(); ++i) {
    if (auto reason = FindFault(request.asks(i))) {
      Reject(*edit()->mutable_asks(i), *std::move(reason),
             *owed()->add_rejected());
    } else {
      EnterAsk(books, request.asks(i));
    }
  }
  for (const auto& entry : request.releases().allocationaskstorelease())
    CancelAsks(books, entry);
  for (const auto& entry : request.releases().allocationstorelease())
    Release(books, entry);
  books.Send(edited.has_value() ? *edited : request);
}

}  // namespace berth::client
