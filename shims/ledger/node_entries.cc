#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "shims/ledger/allocation_entries.h"
#include "shims/ledger/entries.h"

namespace berth::client {
namespace {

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
  for (Work* work : ResidentsOf(partition, id)) {
    Application& application = *work->application;
    NoteReleased(application);
    Stop(books, *work, kNodeRemoved);
    DropIfUnused(application);
  }
}

// Of the work that the removal of a node is to end, that which may never have
// got there. Its ask would then outlive the node, unknown to the shim.
void ReleaseLateReplays(Books& books, const si::v1::NodeInfo& removal,
                        si::v1::AllocationRequest& request) {
  Partition* partition = books.FindPartition(PartitionOf(removal));
  const std::string& id = removal.nodeid();
  if (partition == nullptr || !partition->nodes.contains(id)) return;
  for (const Work* work : ResidentsOf(*partition, id)) {
    if (!work->foreign &&
        std::ranges::any_of(work->versions, [&](const Version& version) {
          return version.node == id && !FindsItsNode(*work, version);
        })) {
      DescribeRelease(*work, si::v1::STOPPED_BY_RM, kNodeRemoved,
                      *request.mutable_releases()->add_allocationstorelease());
    }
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

void Enter(Books& books, const si::v1::NodeRequest& request) {
  si::v1::AllocationRequest releases;
  for (const si::v1::NodeInfo& entry : request.nodes()) {
    if (entry.action() == si::v1::NodeInfo::DECOMISSION)
      ReleaseLateReplays(books, entry, releases);
  }
  if (releases.has_releases()) Enter(books, releases);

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

}  // namespace berth::client
