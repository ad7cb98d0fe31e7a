#ifndef BERTH_ADMIN_HISTORY_CONTROL_TABLE_H_
#define BERTH_ADMIN_HISTORY_CONTROL_TABLE_H_

#include <vector>

#include "scheduler/model/controls.h"
#include "store/sql.h"

namespace berth {

// For use within a transaction. The times of controls are the wall clock's.
std::vector<Control> LoadControls(SQLite::Database& sqlite);
void StoreControl(SQLite::Database& sqlite, const Control& control);

}  // namespace berth

#endif  // BERTH_ADMIN_HISTORY_CONTROL_TABLE_H_
