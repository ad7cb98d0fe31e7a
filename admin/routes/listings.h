#ifndef BERTH_ADMIN_ROUTES_LISTINGS_H_
#define BERTH_ADMIN_ROUTES_LISTINGS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "admin/json/json.h"
#include "admin/routes/list_options.h"
#include "admin/routes/partition_reader.h"
#include "scheduler/forecast/forecast.h"
#include "scheduler/views/views.h"

namespace berth {

// What both a route and the state dump show. Each is defined beside its route.
// Those that take a `list` add to it, and return the length before the cut.

std::vector<PartitionView> ViewPartitions(ClusterAdmin& cluster);
JsonList ListClusters(ClusterAdmin& cluster);
JsonList ListRules(const PartitionConfig& config);

// That of `rm`, or without one of the earliest registered. While there is no
// RM at all, it has no partitions.
absl::StatusOr<Registration> ViewRegistration(
    ClusterAdmin& cluster, const std::optional<std::string>& rm);

// `top` is in lower case.
absl::StatusOr<JsonObject> ReadQueueTree(PartitionReader& reader,
                                         const std::string& top);

// By id.
absl::StatusOr<size_t> ListNodes(PartitionReader& reader,
                                 const ListOptions& options, JsonList& list);

struct LiveFilter {
  // That queue alone, without its children.
  std::optional<std::string> queue;
  // The name of a state, in any case; empty for all.
  std::string status;
};

// In order of arrival.
absl::StatusOr<size_t> ListLiveApplications(PartitionReader& reader,
                                            const LiveFilter& filter,
                                            const ListOptions& options,
                                            const Forecast& forecast,
                                            JsonList& list);

// kCompleted includes those that failed.
enum class EndedKind { kCompleted, kRejected };

// In the order in which they ended.
absl::StatusOr<size_t> ListEndedApplications(PartitionReader& reader,
                                             EndedKind ending,
                                             const ListOptions& options,
                                             JsonList& list);

}  // namespace berth

#endif  // BERTH_ADMIN_ROUTES_LISTINGS_H_
