#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "shims/ledger/allocation_entries.h"
#include "shims/ledger/entries.h"

namespace berth::client {
namespace {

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
// back. One that Berth is ending or whose replay waits is not, and an ask that
// was sent since with another size stands.
bool CanReturn(Work& placement) {
  const Work* ask = FindIn(placement.application->asks, placement.key);
  return placement.application->life.live && !Waits(placement) &&
         placement.recall != si::v1::TIMEOUT &&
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

}  // namespace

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
      // Its replay waits for the application, and the ask below is rejected.
      if (!application->life.live)
        DescribeRelease(*work, si::v1::STOPPED_BY_RM, "",
                        *again.mutable_releases()->add_allocationstorelease());
      while (work->versions.size() > 1) FoldVersion(*work);
      Version& version = work->versions.front();
      version.node.clear();
      version.number = books.next() + 1;
      BeginAnew(*work, books.next());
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

}  // namespace berth::client
