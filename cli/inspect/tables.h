#ifndef BERTH_CLI_INSPECT_TABLES_H_
#define BERTH_CLI_INSPECT_TABLES_H_

#include <string>
#include <vector>

#include "cli/json_view.h"

// The objects of the REST API as rows of text, the headings first.

namespace berth {

using Rows = std::vector<std::vector<std::string>>;

// In aligned columns.
std::string WithBoldHeadings(Rows rows);

Rows ControlRows(const std::vector<JsonView>& controls);
Rows PartitionRows(const std::vector<JsonView>& partitions);
// Each with its subtree.
Rows QueueRows(const std::vector<JsonView>& queues);

Rows ApplicationRows(const std::vector<JsonView>& applications);
// Users or groups: a row for each queue in which one has a limit, and for root.
Rows ConsumerRows(const std::vector<JsonView>& consumers);

Rows PoolRows(const std::vector<JsonView>& pools);
Rows TokenRows(const std::vector<JsonView>& tokens);
Rows JobRows(const std::vector<JsonView>& jobs);
Rows UsageHistoryRows(const std::vector<JsonView>& queues);

}  // namespace berth

#endif  // BERTH_CLI_INSPECT_TABLES_H_
