#ifndef BERTH_ADMIN_JSON_PARTITION_JSON_H_
#define BERTH_ADMIN_JSON_PARTITION_JSON_H_

#include <vector>

#include "admin/json/json.h"
#include "core/config/config.h"
#include "scheduler/cluster_context.h"
#include "scheduler/views/views.h"

namespace berth {

JsonObject ClusterJson(const PartitionView& partition,
                       const std::vector<Registration>& registrations);
JsonObject PartitionJson(const PartitionView& partition);

JsonObject RuleJson(const RuleConfig& rule);
// The rule that comes after those of the file, for forced applications.
JsonObject RecoveryRuleJson();

JsonObject NodeSortJson(const NodeSortConfig& node_sort);

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_PARTITION_JSON_H_
