#ifndef BERTH_SHIMS_LEDGER_ENTRIES_H_
#define BERTH_SHIMS_LEDGER_ENTRIES_H_

#include "shims/ledger/books.h"

// Each enters one request of the shim in the books as the server will apply it,
// and sends it.
namespace berth::client {

void Enter(Books& books, const si::v1::AllocationRequest& request);
void Enter(Books& books, const v1::TakeBack& request);
// An entry of these that the books rule out goes without its id. So the server
// cannot take it either, and its rejection, which nobody sees, marks the time
// for ours.
void Enter(Books& books, const si::v1::ApplicationRequest& request);
void Enter(Books& books, const si::v1::NodeRequest& request);

// Ends each of `books.failing` that has no placeholder left, as the server that
// knew it to be Failing would have.
void EndFailedApplications(Books& books);

}  // namespace berth::client

#endif  // BERTH_SHIMS_LEDGER_ENTRIES_H_
