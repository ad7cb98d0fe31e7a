#include "shims/ledger/entries.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "shims/ledger/stand_ins.h"

namespace berth::client {
namespace {

// Only so many changes can be undone, and none once their subject has gone. So
// those that are plainly bad never enter the books.
std::optional<std::string> FindNegative(const si::v1::Resource& resource) {
  for (const auto& [type, amount] : resource.resources()) {
    if (amount.value() < 0)
      return absl::StrCat("the quantity of \"", type, "\" is negative");
  }
  return std::nullopt;
}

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

// On the server, a later entry replaces a replay that waits for its node or its
// application. Returns what is left of the work.
Work* CancelWait(Work& work) {
  std::string& node = work.versions.back().node;
  const Application& application = *work.application;
  if (node.empty() ||
      (application.life.live && application.partition->nodes.contains(node)))
    return &work;
  if (work.versions.size() == 1) {
    Erase(work);
    return nullptr;
  }
  // It stays as a change of nothing, since its rejection may be on its way.
  work.versions.back().bytes = work.versions[work.versions.size() - 2].bytes;
  node.clear();
  Relocate(work);
  return &work;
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
  if (work != nullptr && !foreign && !(by_id && node.empty()))
    work = CancelWait(*work);
  if (work == nullptr) {
    if (Work* counted = by_id ? nullptr : FindIn(application.asks, key))
      Erase(*counted);
    work = &AddWork(books, application,
                    by_id ? Work::Kind::kById : Work::Kind::kKeyed, key, id);
    work->created = absl::ToUnixSeconds(books.now);
    work->placeholder = entry.placeholder();
    work->foreign = foreign;
  }
  const bool moves = !node.empty() && node != work->node;
  AddVersion(*work, {.number = books.next(),
                     .bytes = entry.SerializeAsString(),
                     .node = moves ? node : ""});
  if (moves) Relocate(*work);
  if (moves && by_id) application.echoes.insert(id);
  return *work;
}

// Returns the counted ask of that key.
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

void EnterAsk(Books& books, const si::v1::AllocationAsk& entry) {
  Application& application = EnsureApplication(
      books.EnsurePartition(entry.partitionname()), entry.applicationid());
  AddVersion(EnsureAsk(books, application, entry.allocationkey(),
                       entry.placeholder(), absl::ToUnixSeconds(books.now)),
             {.number = books.next(),
              .bytes = entry.SerializeAsString(),
              .count = entry.maxallocations()});
}

// Erases it, with the answer that the server gives for what is placed.
void Stop(Books& books, Work& work, const char* message) {
  if (!work.node.empty() && !work.foreign) {
    DescribeRelease(work, si::v1::STOPPED_BY_RM, message,
                    *books.Owe(v1::Notice::kAllocations)
                         .mutable_allocations()
                         ->add_released());
  }
  Erase(work);
}

void NoteReleased(Application& application) {
  application.life.released = application.life.state != "Resuming";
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
    if (work == nullptr || !work->node.empty()) continue;
    if (work->kind == Work::Kind::kKeyed)
      application->life.asks_cancelled = books.next();
    NoteReleased(*application);
    Erase(*work);
  }
  DropIfUnused(*application);
}

using Matches = absl::InlinedVector<Work*, 1>;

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

bool HaveOneSize(const Work& placement, const Work& ask) {
  si::v1::Allocation placed;
  si::v1::AllocationAsk asked;
  placed.ParseFromString(placement.versions.back().bytes);
  asked.ParseFromString(ask.versions.back().bytes);
  const auto& ours = placed.resourceperalloc().resources();
  const auto& theirs = asked.resourceask().resources();
  return ours.size() == theirs.size() &&
         std::ranges::all_of(ours, [&](const auto& amount) {
           const auto found = theirs.find(amount.first);
           return found != theirs.end() &&
                  found->second.value() == amount.second.value();
         });
}

// Whether a placement of the older dialect would be pending if it were taken
// back. One that Berth is ending is not, and an ask that was sent since with
// another size stands.
bool CanReturn(Work& placement) {
  const Work* ask = FindIn(placement.application->asks, placement.key);
  return placement.recall != si::v1::TIMEOUT &&
         placement.recall != si::v1::PLACEHOLDER_REPLACED &&
         (ask == nullptr || HaveOneSize(placement, *ask));
}

// Makes it part of its ask again.
void ReturnToAsk(Books& books, Work& placement) {
  Work& ask = EnsureAsk(books, *placement.application, placement.key,
                        placement.placeholder, placement.created);
  books.returns.push_back({.number = books.next(),
                           .application = placement.application->id,
                           .id = placement.id});
  if (!ask.versions.empty()) {
    ++ask.versions.back().count;
    return Erase(placement);
  }
  while (placement.versions.size() > 1) FoldVersion(placement);
  si::v1::Allocation placed;
  placed.ParseFromString(placement.versions.front().bytes);
  si::v1::AllocationAsk entry;
  entry.set_allocationkey(placed.allocationkey());
  entry.set_applicationid(placed.applicationid());
  entry.set_priority(placed.priority());
  entry.set_taskgroupname(placed.taskgroupname());
  entry.set_placeholder(placed.placeholder());
  entry.set_originator(placed.originator());
  *entry.mutable_resourceask() = placed.resourceperalloc();
  *entry.mutable_tags() = placed.allocationtags();
  *entry.mutable_preemptionpolicy() = placed.preemptionpolicy();
  ask.versions.push_back(
      {.number = books.next(), .bytes = entry.SerializeAsString()});
  Erase(placement);
}

// Returns why not, if the books alone rule it out.
std::optional<std::string> AddApplication(
    Books& books, const si::v1::AddApplicationRequest& entry) {
  const std::string& id = entry.applicationid();
  if (id.empty()) return "its applicationID is empty";
  Application& application =
      EnsureApplication(books.EnsurePartition(entry.partitionname()), id);
  if (application.life.live)
    return absl::StrCat("application \"", id, "\" already exists");
  application.life = {.request = entry,
                      .live = true,
                      .serial = ++books.serials,
                      .since = books.next()};
  books.awaited_applications.Add(
      id, {.partition = application.partition->qualified_name,
           .serial = application.life.serial,
           .number = books.next()});
  return std::nullopt;
}

void RemoveApplication(Books& books, Application& application) {
  for (Work* work : AllWork(application))
    Stop(books, *work, "its application was removed");
  books.failing.erase(application.life.serial);
  application.life = {};
  DropIfUnused(application);
}

void CreateNode(Books& books, const si::v1::NodeInfo& entry) {
  Partition& partition = books.EnsurePartition(PartitionOf(entry));
  Node& node = partition.nodes[entry.nodeid()];
  node = {.info = entry,
          .serial = ++books.serials,
          .since = books.next(),
          .drained = entry.action() == si::v1::NodeInfo::CREATE_DRAIN};
  node.info.clear_existingallocations();
  books.awaited_nodes.Add(entry.nodeid(),
                          {.partition = partition.qualified_name,
                           .serial = node.serial,
                           .number = books.next()});
  for (const si::v1::Allocation& existing : entry.existingallocations()) {
    Work& work = EnterAllocation(books, partition, existing, entry.nodeid());
    // These are not echoed.
    work.placed_on = entry.nodeid();
    for (Version& version : work.versions) version.node.clear();
    work.application->echoes.erase(work.id);
  }
}

void RemoveNode(Books& books, Partition& partition, const std::string& id) {
  partition.nodes.erase(id);
  books.removals.push_back({books.next(), id});
  const auto* residents = FindIn(partition.residents, id);
  if (residents == nullptr) return;
  std::vector<Work*> lost(residents->begin(), residents->end());
  std::ranges::sort(lost, {}, &Work::serial);
  for (Work* work : lost) {
    Application& application = *work->application;
    NoteReleased(application);
    Stop(books, *work, "its node was removed");
    DropIfUnused(application);
  }
}

// Returns why not, if the books alone rule it out.
std::optional<std::string> EnterNode(Books& books,
                                     const si::v1::NodeInfo& entry) {
  using si::v1::NodeInfo;
  const std::string& id = entry.nodeid();
  if (id.empty()) return "its nodeID is empty";
  // The other actions ignore any amounts.
  if (entry.action() == NodeInfo::CREATE ||
      entry.action() == NodeInfo::CREATE_DRAIN ||
      entry.action() == NodeInfo::UPDATE) {
    if (auto reason = FindNegative(entry.schedulableresource())) return reason;
    if (auto reason = FindNegative(entry.occupiedresource())) return reason;
  }
  Partition* partition = books.FindPartition(PartitionOf(entry));
  Node* node = partition == nullptr ? nullptr : FindIn(partition->nodes, id);
  switch (entry.action()) {
    case NodeInfo::CREATE:
    case NodeInfo::CREATE_DRAIN:
      if (node != nullptr)
        return absl::StrCat("node \"", id, "\" already exists");
      CreateNode(books, entry);
      return std::nullopt;
    case NodeInfo::DECOMISSION:
      if (node != nullptr) RemoveNode(books, *partition, id);
      return std::nullopt;
    case NodeInfo::UPDATE:
      if (node == nullptr) break;
      if (node->updates.size() == kUndoDepth) FoldUpdate(*node);
      node->updates.push_back({.number = books.next(), .info = entry});
      return std::nullopt;
    case NodeInfo::DRAIN_NODE:
    case NodeInfo::DRAIN_TO_SCHEDULABLE:
      if (node == nullptr) break;
      node->drained = entry.action() == NodeInfo::DRAIN_NODE;
      return std::nullopt;
    default:
      return absl::StrCat("action ", entry.action(), " is unknown");
  }
  return absl::StrCat("node \"", id, "\" is unknown");
}

}  // namespace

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

// An entry that the books rule out goes without its id. So the server cannot
// take it either, and its rejection, which nobody sees, marks the time for
// ours.
void Enter(Books& books, const si::v1::ApplicationRequest& request) {
  std::optional<si::v1::ApplicationRequest> edited;
  for (int i = 0; i < request.new__size(); ++i) {
    std::optional<std::string> reason = AddApplication(books, request.new_(i));
    if (!reason.has_value()) continue;
    auto& rejection = *books.Owe(v1::Notice::kApplications)
                           .mutable_applications()
                           ->add_rejected();
    rejection.set_applicationid(request.new_(i).applicationid());
    rejection.set_reason(*std::move(reason));
    if (!edited.has_value()) edited = request;
    edited->mutable_new_(i)->Clear();
  }
  for (const si::v1::RemoveApplicationRequest& entry : request.remove()) {
    Application* application =
        books.FindApplication(entry.partitionname(), entry.applicationid());
    if (application != nullptr && application->life.live)
      RemoveApplication(books, *application);
  }
  books.Send(edited.has_value() ? *edited : request);
}

void Enter(Books& books, const si::v1::NodeRequest& request) {
  std::optional<si::v1::NodeRequest> edited;
  for (int i = 0; i < request.nodes_size(); ++i) {
    std::optional<std::string> reason = EnterNode(books, request.nodes(i));
    if (!reason.has_value()) continue;
    auto& rejection =
        *books.Owe(v1::Notice::kNodes).mutable_nodes()->add_rejected();
    rejection.set_nodeid(request.nodes(i).nodeid());
    rejection.set_reason(*std::move(reason));
    if (!edited.has_value()) edited = request;
    edited->mutable_nodes(i)->Clear();
  }
  books.Send(edited.has_value() ? *edited : request);
}

// Each entry that is sent names one allocation that the shim knows of. One that
// matched more could take back a placement that is still on its way here.
void Enter(Books& books, const v1::TakeBack& request) {
  v1::TakeBack exact;
  si::v1::AllocationRequest again;
  for (const si::v1::AllocationRelease& entry : request.allocations()) {
    Application* application =
        books.FindApplication(entry.partitionname(), entry.applicationid());
    if (application == nullptr || application->id.empty()) continue;
    for (Work* work : FindMatches(*application, entry)) {
      if (work->node.empty()) continue;
      // The server may not know of the recall, or may have placed all of the
      // newer ask by now, and would then make this pending after all.
      if (work->kind == Work::Kind::kById && !CanReturn(*work)) {
        DescribeRelease(*work, si::v1::STOPPED_BY_RM, "",
                        *again.mutable_releases()->add_allocationstorelease());
        Erase(*work);
        continue;
      }
      DescribeRelease(*work, si::v1::STOPPED_BY_RM, "",
                      *exact.add_allocations());
      if (work->kind == Work::Kind::kById) {
        ReturnToAsk(books, *work);
        continue;
      }
      work->since = books.next();
      work->placed_on.clear();
      work->recall = si::v1::UNKNOWN_TERMINATION_TYPE;
      work->reported_unschedulable = false;
      while (work->versions.size() > 1) FoldVersion(*work);
      Version& version = work->versions.front();
      version.node.clear();
      version.number = books.next() + 1;
      Relocate(*work);
      si::v1::Allocation& ask = *again.add_allocations();
      ask.ParseFromString(version.bytes);
      ask.set_partitionname(application->partition->qualified_name);
      ask.clear_nodeid();
      ask.mutable_allocationtags()->insert(
          {"creationTime", absl::StrCat(work->created)});
    }
  }
  ++books.sent;
  books.sink.Add(v1::Request::kTakeBack, exact);
  // The server only frees a placeholder that it has begun to release, of which
  // the shim may not have heard yet. For the rest, this changes nothing.
  if (!again.allocations().empty() || again.has_releases()) books.Send(again);
}

void EndFailedApplications(Books& books) {
  for (auto next = books.failing.begin(); next != books.failing.end();) {
    Application& application = *(next++)->second;
    if (std::ranges::any_of(AllWork(application), &Work::placeholder)) continue;

    si::v1::ApplicationRequest request;
    // Its rejection is the notice that lets the update through.
    request.add_new_();
    auto& removal = *request.add_remove();
    removal.set_applicationid(application.id);
    removal.set_partitionname(application.partition->qualified_name);
    RemoveApplication(books, application);
    auto& update = *books.Owe(v1::Notice::kApplications)
                        .mutable_applications()
                        ->add_updated();
    update.set_applicationid(removal.applicationid());
    update.set_state("Failed");
    update.set_statetransitiontimestamp(absl::ToUnixNanos(books.now));
    update.set_message(
        "ResourceReservationTimeout: the gang was not placed in time");
    books.Send(request);
  }
}

}  // namespace berth::client
