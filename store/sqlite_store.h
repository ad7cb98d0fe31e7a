#ifndef BERTH_STORE_SQLITE_STORE_H_
#define BERTH_STORE_SQLITE_STORE_H_

#include <functional>
#include <memory>

#include "absl/time/time.h"
#include "store/database.h"
#include "store/shared_store.h"

namespace berth {

// The store in the data directory. `database` must outlive it. Leases run by
// `clock`, which does not jump. They are stored by the wall clock, for the next
// process to read, and so move with `clock_steps`: how far that is ahead.
std::unique_ptr<SharedStore> MakeSqliteStore(
    Database& database, std::function<absl::Time()> clock,
    std::function<absl::Duration()> clock_steps = absl::ZeroDuration);

}  // namespace berth

#endif  // BERTH_STORE_SQLITE_STORE_H_
