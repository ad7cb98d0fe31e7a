#ifndef BERTH_CLI_INSPECT_NODE_TABLES_H_
#define BERTH_CLI_INSPECT_NODE_TABLES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/inspect/tables.h"

namespace berth {

// It has columns for devices and domains only if some node has any.
Rows NodeRows(const std::vector<JsonView>& nodes);

// A row for each domain of `level`, and a last one for the nodes in none. Fails
// if there are nodes and none has that level.
absl::StatusOr<Rows> DomainRows(const std::vector<JsonView>& nodes,
                                const std::string& level);

}  // namespace berth

#endif  // BERTH_CLI_INSPECT_NODE_TABLES_H_
