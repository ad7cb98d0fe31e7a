#ifndef BERTH_SHIMS_LEDGER_ALLOCATION_ENTRIES_H_
#define BERTH_SHIMS_LEDGER_ALLOCATION_ENTRIES_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/inlined_vector.h"
#include "shims/ledger/books.h"

// What entries of other kinds do to asks and allocations too.
namespace berth::client {

// Why the server would reject these amounts, if one is negative.
std::optional<std::string> FindNegative(const si::v1::Resource& resource);

// `node` stands in place of the entry's own.
Work& EnterAllocation(Books& books, Partition& partition,
                      const si::v1::Allocation& entry, const std::string& node);
// Returns the counted ask of that key. A new one has no version yet.
Work& EnsureAsk(Books& books, Application& application, const std::string& key,
                bool placeholder, int64_t created);
// Erases it, with the answer that the server gives for what is placed.
void Stop(Books& books, Work& work, const char* message);

// Whether its last entry is a replay that waits for its node or application.
bool Waits(const Work& work);

// What a release names, in the order of arrival.
using Matches = absl::InlinedVector<Work*, 1>;
Matches FindMatches(Application& application,
                    const si::v1::AllocationRelease& entry);

}  // namespace berth::client

#endif  // BERTH_SHIMS_LEDGER_ALLOCATION_ENTRIES_H_
