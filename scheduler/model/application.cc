#include "scheduler/model/application.h"

#include "scheduler/model/account.h"

namespace berth {
namespace {

// Whether what the gang holds, and `more`, reach what it wants.
bool Reaches(const Gang& gang, const Resource& more) {
  const auto is_reached = [&](Resource::Amount named) {
    const TypeId type = named.type;
    return gang.placed.Get(type) + gang.running.Get(type) >=
           gang.wanted->Get(type) - more.Get(type);
  };
  return std::ranges::all_of(gang.pending, is_reached) &&
         std::ranges::all_of(gang.placed, is_reached);
}

}  // namespace

bool Gang::IsComplete() const { return was_placed || Reaches(*this, pending); }

bool Gang::IsCoveredByPlaced() const {
  return placed_count > 0 && Reaches(*this, {});
}

bool Gang::IsUniform() const { return shapes.size() == 1 && pinned == 0; }

TaskGroup& TaskGroupOf(const Allocation& allocation) {
  std::unique_ptr<Gang>& gang = allocation.application->gang;
  if (gang == nullptr) gang = std::make_unique<Gang>();
  return gang->task_groups[allocation.details->task_group];
}

bool CountsAsRunning(const Application& application) {
  switch (application.state) {
    case ApplicationState::kAccepted:
    case ApplicationState::kRunning:
    case ApplicationState::kResuming:
    case ApplicationState::kFailing:
      return application.admitted();
    default:
      return false;
  }
}

absl::string_view ChargedGroup(const Application& application) {
  for (const Account* account : application.accounts) {
    if (account->kind == AccountKind::kGroup) return account->name;
  }
  return {};
}

}  // namespace berth
