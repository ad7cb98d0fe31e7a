#ifndef BERTH_SHIMS_LEDGER_NEWS_H_
#define BERTH_SHIMS_LEDGER_NEWS_H_

#include <string>

#include "absl/status/status.h"
#include "shims/ledger/books.h"

// What the server says, as of `books.handled`.
namespace berth::client {

// Each enters the response in the books, and removes from it what the shim must
// not hear: echoes of a replay, repeats, and news of what it has since removed.
// Returns whether anything is left.
bool Sift(Books& books, si::v1::AllocationResponse& response,
          const google::protobuf::RepeatedPtrField<v1::Origin>& origins);
bool Sift(Books& books, si::v1::ApplicationResponse& response);
bool Sift(Books& books, si::v1::NodeResponse& response);
bool Sift(Books& books,
          const si::v1::UpdateContainerSchedulingStateRequest& report);

// Why the shim need not be asked about this ask and node, if so.
absl::Status CheckWanted(Books& books, const std::string& application,
                         const std::string& key, const std::string& node);
// Enters a member of a proposal as placed, or says why it cannot be.
absl::Status TakeProposed(Books& books, const si::v1::Allocation& member);

}  // namespace berth::client

#endif  // BERTH_SHIMS_LEDGER_NEWS_H_
