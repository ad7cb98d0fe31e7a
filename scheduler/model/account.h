#ifndef BERTH_SCHEDULER_MODEL_ACCOUNT_H_
#define BERTH_SCHEDULER_MODEL_ACCOUNT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "core/config/config.h"
#include "core/type_table.h"
#include "scheduler/model/reservation.h"

namespace berth {

struct Application;
struct Queue;

enum class AccountKind {
  kUser,
  kGroup,
  // Of one application in the recovery queue.
  kReplay,
  // Of a user in a leaf that is shared by user. It limits nothing.
  kShare,
};

// What one user or group uses in the subtree of one queue that limits them.
// Where there is no limit or share there is no account. Only the Ledger changes
// the sums.
struct Account {
  Queue* queue = nullptr;
  AccountKind kind = AccountKind::kUser;
  // A user's own name, also under the limit `*`; a group's name, or `*`; or an
  // application's id.
  std::string name;

  // In the queue's configuration. Accounts are opened anew when that changes.
  const LimitConfig* limit = nullptr;
  HeldResource max;

  Resource allocated;
  // Its victims that are expected to stop, and what its asks that wait for
  // victims will use.
  Resource leaving;
  Resource promised;
  int64_t running = 0;
  Holders holders;

  Waiters waiting_for_room;
  Waiters waiting_to_start;
  // Of kShare: the cohorts that its usage orders.
  std::vector<Cohort*> cohorts;
  // How many applications are charged here.
  int64_t members = 0;
};

// A limit that applies to some submitter.
struct AppliedLimit {
  // The index of its queue in the path.
  size_t level = 0;
  AccountKind kind = AccountKind::kUser;
  // As Account::name.
  std::string name;
  const LimitConfig* limit = nullptr;
};

// The limits of `submitter` along `path`, which runs from a leaf up to root and
// has null for each dynamic queue. All group limits are of one group.
std::vector<AppliedLimit> FindLimits(absl::Span<const QueueConfig* const> path,
                                     const Submitter& submitter);

// Fills Application::accounts from the configuration of its queues, whose
// types must be interned already. Charges nothing.
void OpenAccounts(Application& application, TypeTable& types);

// These keep Application::replayed and its account, and do nothing outside the
// recovery queue. The first follows a replay.
void NoteReplayedUsage(Application& application);
// Before it asks for `size`, since a maximum does not limit a type that it
// omits.
void LimitUnreplayedTypes(Application& application, const Resource& size);

// Empties it, and deletes the accounts that no other application uses.
void CloseAccounts(Application& application);

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_ACCOUNT_H_
