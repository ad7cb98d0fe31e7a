#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "shims/ledger/allocation_entries.h"
#include "shims/ledger/entries.h"

namespace berth::client {
namespace {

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

}  // namespace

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
