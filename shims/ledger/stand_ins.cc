#include "shims/ledger/stand_ins.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace berth::client {
namespace {

bool HasItsPlace(Books& books, const StandIn& stand_in) {
  const si::v1::Allocation& entry = stand_in.entry;
  Application* application =
      books.FindApplication(entry.partitionname(), entry.applicationid());
  if (application == nullptr ||
      application->life.serial != stand_in.application_serial)
    return false;
  const Node* node = FindIn(application->partition->nodes, entry.nodeid());
  return node != nullptr && node->serial == stand_in.node_serial;
}

}  // namespace

void AddStandIn(Books& books, const Work& placeholder) {
  const Application& application = *placeholder.application;
  const Node* node = FindIn(application.partition->nodes, placeholder.node);
  if (node == nullptr || placeholder.versions.size() > 1) return;
  StandIn& stand_in = books.confirmed.emplace_back(
      StandIn{.application_serial = application.life.serial,
              .node_serial = node->serial,
              .number = books.next()});
  si::v1::Allocation& entry = stand_in.entry;
  entry.ParseFromString(placeholder.versions.front().bytes);
  entry.set_partitionname(application.partition->qualified_name);
  entry.set_nodeid(placeholder.node);
  entry.clear_uuid();
  entry.clear_allocationid();
  // The oldest placeholder is replaced first.
  entry.mutable_allocationtags()->insert(
      {"creationTime", absl::StrCat(placeholder.created)});
}

void DropAnsweredStandIns(Books& books) {
  while (!books.confirmed.empty() &&
         books.confirmed.front().number < books.handled) {
    books.confirmed.pop_front();
  }
}

void DropStandInsFor(Books& books, const si::v1::Allocation& placement) {
  auto& confirmed = books.confirmed;
  auto next = confirmed.begin();
  for (; next != confirmed.end() && next->number <= books.handled; ++next) {
    if (!placement.placeholder() &&
        next->entry.nodeid() == placement.nodeid() &&
        next->entry.applicationid() == placement.applicationid() &&
        next->entry.taskgroupname() == placement.taskgroupname()) {
      confirmed.erase(next);
      return;
    }
  }
  confirmed.erase(confirmed.begin(), next);
}

void RaiseStandIns(Books& books) {
  for (StandIn& stand_in : std::exchange(books.confirmed, {})) {
    const std::string key = absl::StrCat(kOwnKey, ++books.serials);
    stand_in.entry.set_allocationkey(key);
    books.standing.emplace(key, std::move(stand_in));
  }
  std::erase_if(books.standing, [&](const auto& entry) {
    return !HasItsPlace(books, entry.second);
  });
}

void ConfirmStandIn(Books& books, const si::v1::AllocationRelease& release) {
  auto entry = books.standing.extract(release.allocationkey());
  if (entry.empty() || release.terminationtype() == si::v1::STOPPED_BY_RM)
    return;
  if (release.terminationtype() == si::v1::PLACEHOLDER_REPLACED) {
    entry.mapped().number = books.next();
    books.confirmed.push_back(std::move(entry.mapped()));
  }
  si::v1::AllocationRequest request;
  *request.mutable_releases()->add_allocationstorelease() = release;
  books.Send(request);
}

void ReleaseStandIns(Books& books) {
  if (books.standing.empty()) return;
  si::v1::AllocationRequest request;
  for (const auto& [key, stand_in] : std::exchange(books.standing, {})) {
    auto& release = *request.mutable_releases()->add_allocationstorelease();
    release.set_partitionname(stand_in.entry.partitionname());
    release.set_applicationid(stand_in.entry.applicationid());
    release.set_allocationkey(key);
  }
  books.Send(request);
}

}  // namespace berth::client
