#include "shims/ledger/books.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace berth::client {
namespace {

// A partition of another RM keeps its brackets.
std::string_view BareName(absl::string_view rm, absl::string_view name) {
  if (name.empty()) return "default";
  absl::string_view rest = name;
  if (absl::ConsumePrefix(&rest, "[") && absl::ConsumePrefix(&rest, rm) &&
      absl::ConsumePrefix(&rest, "]")) {
    name = rest;
  }
  return {name.data(), name.size()};
}

WorkMap& MapOf(Application& application, Work::Kind kind) {
  if (kind == Work::Kind::kKeyed) return application.keyed;
  return kind == Work::Kind::kById ? application.by_id : application.asks;
}

void MoveTo(Work& work, const std::string& node) {
  if (work.node == node) return;
  auto& residents = work.application->partition->residents;
  if (!work.node.empty()) {
    const auto found = residents.find(work.node);
    found->second.erase(&work);
    if (found->second.empty()) residents.erase(found);
  }
  work.node = node;
  if (!node.empty()) residents[node].insert(&work);
}

}  // namespace

void Cancellations::Add(uint64_t number, Work ask) {
  Name name(ask.application->life.serial, ask.key);
  for (Version& version : ask.versions) version.cancelled_by = number;
  by_number_.emplace(number, asks_.emplace(std::move(name), std::move(ask)));
}

std::vector<Work> Cancellations::Take(const Application& application,
                                      const std::string& key,
                                      uint64_t handled) {
  std::vector<Work> taken;
  if (asks_.empty()) return taken;
  auto [next, end] = asks_.equal_range(Name(application.life.serial, key));
  for (; next != end; ++next) {
    Work& ask = next->second;
    if (!ask.versions.empty() && (ask.since <= handled || !taken.empty()))
      taken.push_back(std::exchange(ask, {}));
  }
  return taken;
}

void Cancellations::DropUpTo(uint64_t handled) {
  while (!by_number_.empty() && by_number_.begin()->first <= handled)
    asks_.erase(by_number_.extract(by_number_.begin()).mapped());
}

Partition* Books::FindPartition(absl::string_view name) {
  const auto found = partitions.find(BareName(rm, name));
  return found == partitions.end() ? nullptr : &found->second;
}

Partition& Books::EnsurePartition(absl::string_view name) {
  if (Partition* known = FindPartition(name)) return *known;
  const std::string bare(BareName(rm, name));
  Partition& partition = partitions[bare];
  partition.qualified_name = absl::StartsWith(name, "[")
                                 ? std::string(name)
                                 : absl::StrCat("[", rm, "]", bare);
  return partition;
}

Application* Books::FindApplication(absl::string_view partition,
                                    absl::string_view id) {
  Partition* found = FindPartition(partition);
  return found == nullptr ? nullptr : FindIn(found->applications, id);
}

void Books::DropEmptyPartitions() {
  std::erase_if(partitions, [](const auto& entry) {
    return entry.second.nodes.empty() && entry.second.applications.empty();
  });
}

void Books::DropCrossable(uint64_t last) {
  const auto drop = [last](auto& list) {
    while (!list.empty() && list.front().number <= last) list.pop_front();
  };
  drop(removals);
  drop(returns);
  cancellations.DropUpTo(last);
}

void Books::Send(const si::v1::AllocationRequest& request) {
  ++sent;
  sink.Add(v1::Request::kAllocations, request);
}

void Books::Send(const si::v1::ApplicationRequest& request) {
  ++sent;
  sink.Add(v1::Request::kApplications, request);
}

void Books::Send(const si::v1::NodeRequest& request) {
  ++sent;
  sink.Add(v1::Request::kNodes, request);
}

v1::Notice& Books::Owe(v1::Notice::KindCase kind) {
  if (owed.empty() || owed.back().number != next() ||
      owed.back().notice.kind_case() != kind) {
    owed.push_back({.number = next()});
  }
  return owed.back().notice;
}

absl::string_view PartitionOf(const si::v1::NodeInfo& info) {
  const auto found = info.attributes().find(kNodePartition);
  return found == info.attributes().end() ? absl::string_view() : found->second;
}

void FoldUpdate(Node& node) {
  si::v1::NodeInfo& update = node.updates.front().info;
  if (update.has_schedulableresource()) {
    node.info.mutable_schedulableresource()->Swap(
        update.mutable_schedulableresource());
  }
  if (update.has_occupiedresource())
    node.info.mutable_occupiedresource()->Swap(
        update.mutable_occupiedresource());
  if (update.attributes().size() > update.attributes().count(kNodePartition))
    node.info.mutable_attributes()->swap(*update.mutable_attributes());
  node.updates.erase(node.updates.begin());
}

Application& EnsureApplication(Partition& partition, const std::string& id) {
  const auto [entry, added] = partition.applications.try_emplace(id);
  if (added) {
    entry->second.partition = &partition;
    entry->second.id = id;
  }
  return entry->second;
}

void DropIfUnused(Application& application) {
  if (application.life.live || !application.empty()) return;
  auto& applications = application.partition->applications;
  applications.erase(applications.find(application.id));
}

bool IsKnown(const Books& books, const Application* application) {
  return application != nullptr && application->life.live &&
         application->life.since <= books.handled;
}

void NoteReleased(Application& application) {
  application.life.released = application.life.state != "Resuming";
}

std::vector<Work*> AllWork(Application& application) {
  std::vector<Work*> all;
  for (WorkMap* map :
       {&application.keyed, &application.by_id, &application.asks}) {
    for (auto& entry : *map) all.push_back(&entry.second);
  }
  std::ranges::sort(all, {}, &Work::serial);
  return all;
}

std::vector<Work*> ResidentsOf(Partition& partition, const std::string& node) {
  const auto* residents = FindIn(partition.residents, node);
  if (residents == nullptr) return {};
  std::vector<Work*> all(residents->begin(), residents->end());
  std::ranges::sort(all, {}, &Work::serial);
  return all;
}

Work& AddWork(Books& books, Application& application, Work::Kind kind,
              const std::string& key, const std::string& id) {
  const bool by_id = kind == Work::Kind::kById;
  Work& work = MapOf(application, kind)[by_id ? id : key];
  work.application = &application;
  work.kind = kind;
  work.key = key;
  if (by_id) work.id = id;
  work.serial = ++books.serials;
  work.since = books.next();
  return work;
}

Work* FindWork(Application& application, const std::string& key,
               const std::string& id) {
  return id.empty() ? FindIn(application.keyed, key)
                    : FindIn(application.by_id, id);
}

bool FindsItsNode(const Work& work, const Version& version) {
  const Node* node = FindIn(work.application->partition->nodes, version.node);
  return node != nullptr && node->since <= version.number;
}

bool StaysPending(const Work& work) {
  return work.placed_on.empty() &&
         std::ranges::none_of(work.versions, [&](const Version& version) {
           return FindsItsNode(work, version);
         });
}

void Relocate(Work& work) {
  const std::string* node = &work.placed_on;
  for (const Version& version : work.versions) {
    if (!version.node.empty()) node = &version.node;
  }
  MoveTo(work, *node);
}

void BeginAnew(Work& work, uint64_t since) {
  work.since = since;
  work.placed_on.clear();
  work.started.reset();
  work.placed_unheard = work.reported_unschedulable = false;
  work.recall = si::v1::UNKNOWN_TERMINATION_TYPE;
  Relocate(work);
}

void CancelVersions(Books& books, Work& work, const Version* end,
                    uint64_t number) {
  if (work.kind == Work::Kind::kKeyed) {
    Work ask = work;
    ask.versions.assign(work.versions.cbegin(), end);
    ask.node.clear();
    books.cancellations.Add(number, std::move(ask));
  }
  if (end == work.versions.end()) return Erase(work);
  work.versions.erase(work.versions.begin(), end);
  BeginAnew(work, work.versions.front().number);
}

void FoldVersion(Work& work) {
  Version& first = work.versions[0];
  Version& second = work.versions[1];
  if (work.kind == Work::Kind::kCounted) {
    si::v1::AllocationAsk terms;
    si::v1::AllocationAsk change;
    terms.ParseFromString(first.bytes);
    change.ParseFromString(second.bytes);
    terms.mutable_resourceask()->Swap(change.mutable_resourceask());
    second.bytes = terms.SerializeAsString();
  } else {
    si::v1::Allocation terms;
    si::v1::Allocation change;
    terms.ParseFromString(first.bytes);
    change.ParseFromString(second.bytes);
    terms.mutable_resourceperalloc()->Swap(change.mutable_resourceperalloc());
    second.bytes = terms.SerializeAsString();
  }
  if (second.node.empty()) second.node = std::move(first.node);
  work.versions.erase(work.versions.begin());
}

void Erase(Work& work) {
  MoveTo(work, "");
  Application& application = *work.application;
  application.life.thinned |= work.placeholder && !work.placed_on.empty();
  WorkMap& map = MapOf(application, work.kind);
  map.erase(map.find(work.kind == Work::Kind::kById ? work.id : work.key));
}

void DescribeRelease(const Work& work, si::v1::TerminationType type,
                     const char* message, si::v1::AllocationRelease& release) {
  release.set_partitionname(work.application->partition->qualified_name);
  release.set_applicationid(work.application->id);
  release.set_allocationkey(work.key);
  release.set_terminationtype(type);
  release.set_message(message);
  if (work.id.empty()) return;
  release.set_uuid(work.id);
  release.set_allocationid(work.id);
}

}  // namespace berth::client
