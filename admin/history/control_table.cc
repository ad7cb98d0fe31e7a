#include "admin/history/control_table.h"

#include <algorithm>

#include "admin/history/control_actions.h"

namespace berth {

std::vector<Control> LoadControls(SQLite::Database& sqlite) {
  std::vector<Control> controls;
  Sql row(sqlite,
          "SELECT partition_name, kind, name, priority, queue, dynamic, "
          "caller, reason, time_ms FROM controls");
  while (row.Next()) {
    const ControlAction* action =
        std::ranges::find(kControlActions, row.Text(1), &ControlAction::verb);
    if (action == std::end(kControlActions))
      throw SQLite::Exception("a control is of no known kind");
    controls.push_back(
        {{row.Text(0), action->kind, row.Text(2)},
         ControlTerms{.priority = static_cast<int32_t>(row.Number(3)),
                      .queue = row.Text(4),
                      .dynamic = row.Number(5) != 0,
                      .by = row.Text(6),
                      .reason = row.Text(7),
                      .time = *row.Time(8)}});
  }
  return controls;
}

void StoreControl(SQLite::Database& sqlite, const Control& control) {
  const auto& [partition, kind, name] = control.key;
  if (const auto& terms = control.terms) {
    Sql(sqlite, "REPLACE INTO controls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
        .Run(partition, VerbOf(kind), name, terms->priority, terms->queue,
             terms->dynamic, terms->by, terms->reason, terms->time);
  } else {
    Sql(sqlite,
        "DELETE FROM controls WHERE partition_name = ? AND kind = ? AND name = "
        "?")
        .Run(partition, VerbOf(kind), name);
  }
}

}  // namespace berth
