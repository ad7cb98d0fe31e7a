#ifndef BERTH_SHIMS_LEDGER_STAND_INS_H_
#define BERTH_SHIMS_LEDGER_STAND_INS_H_

#include "shims/ledger/books.h"

// Between the shim's confirmation of PLACEHOLDER_REPLACED and the real ask's
// `new`, only the server knows whose the room is. If it fails then, a stand-in
// holds the room on the next server, which replaces it like any placeholder.
// Forgetting one costs the ask its room at worst; keeping one too long could
// overfill the node. So in doubt they are forgotten.
namespace berth::client {

// For a placeholder whose replacement the request being made confirms.
void AddStandIn(Books& books, const Work& placeholder);

// Forgets those whose answer, if they had one, came before the last notice.
void DropAnsweredStandIns(Books& books);
// Forgets those whose room `placement` may have taken.
void DropStandInsFor(Books& books, const si::v1::Allocation& placement);

// Moves all that are still of use to `books.standing`, under keys of their own.
void RaiseStandIns(Books& books);
// Confirms the server's release of one.
void ConfirmStandIn(Books& books, const si::v1::AllocationRelease& release);
// Releases those that the server has found no use for.
void ReleaseStandIns(Books& books);

}  // namespace berth::client

#endif  // BERTH_SHIMS_LEDGER_STAND_INS_H_
