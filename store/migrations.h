#ifndef BERTH_STORE_MIGRATIONS_H_
#define BERTH_STORE_MIGRATIONS_H_

#include "absl/types/span.h"

namespace berth {

// The SQL that takes a database from each schema version to the next, starting
// with an empty one at version 0. Users' files depend on every entry: add to
// the end, and never change one.
absl::Span<const char* const> Migrations();

}  // namespace berth

#endif  // BERTH_STORE_MIGRATIONS_H_
