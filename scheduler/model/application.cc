#include "scheduler/model/application.h"

#include "scheduler/model/account.h"

namespace berth {
namespace {

// Whether `a` + `b` reaches `wanted` in every type that `a` names.
bool Reaches(const Resource& a, const Resource& b, const Resource& wanted) {
  return std::ranges::all_of(a, [&](const Resource::Amount& amount) {
    return b.Get(amount.type) >= wanted.Get(amount.type) - amount.value;
  });
}

}  // namespace

bool Gang::IsComplete() const {
  return was_placed || (Reaches(pending, placed, *wanted) &&
                        Reaches(placed, pending, *wanted));
}

bool Gang::IsCoveredByPlaced() const {
  return placed_count > 0 && Reaches(placed, {}, *wanted) &&
         std::ranges::all_of(pending, [&](const Resource::Amount& amount) {
           return placed.Get(amount.type) >= wanted->Get(amount.type);
         });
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
