#ifndef BERTH_ADMIN_HISTORY_AUDIT_TABLE_H_
#define BERTH_ADMIN_HISTORY_AUDIT_TABLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "admin/http/router.h"
#include "admin/json/json.h"
#include "store/sql.h"

namespace berth {

// The table of the changes that were made through the API. Times are the wall
// clock's.

struct TimedEntry : AuditEntry {
  absl::Time time;
};

// Also deletes the calls of workloads that are too far back. Administrators'
// changes stay for good.
void AppendToAudit(SQLite::Database& sqlite,
                   const std::vector<TimedEntry>& entries);

struct AuditFilter {
  absl::Time since = absl::InfinitePast();
  absl::Time until = absl::InfiniteFuture();
  // Empty for any.
  std::string caller;
  bool with_workloads = true;
};

// The newest `limit` with an id below `before`.
JsonList ListAudit(SQLite::Database& sqlite, const AuditFilter& filter,
                   int64_t before, int64_t limit);

}  // namespace berth

#endif  // BERTH_ADMIN_HISTORY_AUDIT_TABLE_H_
