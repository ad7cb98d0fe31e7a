#include "admin/history/audit_table.h"

#include "core/limits.h"

namespace berth {

void AppendToAudit(SQLite::Database& sqlite,
                   const std::vector<TimedEntry>& entries) {
  if (entries.empty()) return;
  Sql insert(sqlite, "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?)");
  for (const TimedEntry& entry : entries)
    insert.Run(entry.time, entry.caller, entry.peer, entry.workload,
               entry.change, entry.reason);
  const int64_t last_to_go =
      sqlite.getLastInsertRowid() - limits::kAuditedWorkloadCalls;
  Sql(sqlite, "DELETE FROM audit WHERE workload AND id BETWEEN ? AND ?")
      .Run(last_to_go - std::ssize(entries), last_to_go);
}

JsonList ListAudit(SQLite::Database& sqlite, const AuditFilter& filter,
                   int64_t before, int64_t limit) {
  Sql row(sqlite,
          "SELECT id, time_ms, caller, peer, workload, change, reason FROM "
          "audit WHERE id < ?1 AND time_ms >= ?2 AND time_ms < ?3 AND ?4 IN "
          "('', caller) AND workload <= ?5 ORDER BY id DESC LIMIT ?6");
  JsonList list;
  for (row.With(before, filter.since, filter.until, filter.caller,
                filter.with_workloads, limit);
       row.Next();) {
    JsonObject json;
    json.Always("id", row.Number(0));
    json.Always("time", absl::ToUnixNanos(*row.Time(1)));
    json.Always("caller", row.Text(2));
    json.Set("peer", row.Text(3));
    json.Set("workload", row.Number(4) != 0);
    json.Always("change", row.Text(5));
    json.Set("reason", row.Text(6));
    list.Add(json);
  }
  return list;
}

}  // namespace berth
