#ifndef BERTH_ADMIN_JSON_CLUSTER_JSON_H_
#define BERTH_ADMIN_JSON_CLUSTER_JSON_H_

// The views of the scheduler, as the REST API spells them. Each group is in a
// file of its own.

#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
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

// Without `children`.
JsonObject QueueJson(const QueueView& queue, absl::string_view partition);

// In the form of a queue's `template`.
JsonObject SettingsJson(const QueueSettings& settings);
std::vector<JsonObject> LimitsJson(const std::vector<LimitConfig>& limits);

JsonObject NodeJson(const NodeView& node);
JsonObject NodeJson(const BriefNodeView& brief);

JsonObject AllocationJson(const AllocationView& allocation);
JsonObject ForeignAllocationJson(const AllocationView& allocation);
// `now` is when its obstacle was found.
JsonObject AskJson(const AllocationView& ask, absl::Time now);

// `now` is when the view was taken.
JsonObject ApplicationJson(const ApplicationView& application,
                           absl::string_view partition, absl::Time now);
JsonObject ApplicationJson(const BriefApplicationView& brief,
                           absl::string_view partition, absl::Time now);

JsonObject UserJson(const ConsumerView& user);
JsonObject GroupJson(const ConsumerView& group);

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_CLUSTER_JSON_H_
