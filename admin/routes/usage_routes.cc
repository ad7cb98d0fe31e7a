#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "admin/http/responses.h"
#include "admin/json/cluster_json.h"
#include "admin/routes/partition_reader.h"
#include "admin/routes/routes.h"
#include "core/config/names.h"
#include "core/text.h"

namespace berth {
namespace {

// How the routes of users and of groups differ.
struct ConsumerKind {
  const char* noun;
  std::vector<ConsumerView> (*view)(const Partition&);
  JsonObject (*json)(const ConsumerView&);
  bool (*is_name)(absl::string_view);
  const char* pattern;
};

constexpr ConsumerKind kUsers = {"user", ViewUsers, UserJson, IsUserName,
                                 kUserNamePattern};
constexpr ConsumerKind kGroups = {"group", ViewGroups, GroupJson, IsGroupName,
                                  kGroupNamePattern};

template <const ConsumerKind& kKind>
absl::StatusOr<HttpResponse> List(PartitionReader& reader,
                                  const Call& /*call*/) {
  std::vector<ConsumerView> consumers;
  absl::Status fault = reader.Read(
      [&](const Partition& partition) { consumers = kKind.view(partition); });
  if (!fault.ok()) return fault;
  JsonList list;
  for (const ConsumerView& consumer : consumers) list.Add(kKind.json(consumer));
  return JsonResponse(std::move(list));
}

template <const ConsumerKind& kKind>
absl::StatusOr<HttpResponse> Show(PartitionReader& reader, const Call& call) {
  std::vector<ConsumerView> consumers;
  absl::Status fault = reader.Read(
      [&](const Partition& partition) { consumers = kKind.view(partition); });
  if (!fault.ok()) return fault;
  // Whatever the list shows can be looked up, such as the group `*`.
  const std::string& name = call.path.at("name");
  for (const ConsumerView& consumer : consumers) {
    if (consumer.name == name) return JsonResponse(kKind.json(consumer));
  }
  if (!kKind.is_name(name)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the %s name %s does not match %s", kKind.noun,
                        Quoted(name), kKind.pattern));
  }
  return reader.Lacks(absl::StrFormat("usage of %s", kKind.noun), name);
}

}  // namespace

void AddUsageRoutes(Router& router, ClusterAdmin& cluster) {
  AddPartitionRoute(router, cluster, "usage/users", List<kUsers>);
  AddPartitionRoute(router, cluster, "usage/user/{name}", Show<kUsers>);
  AddPartitionRoute(router, cluster, "usage/groups", List<kGroups>);
  AddPartitionRoute(router, cluster, "usage/group/{name}", Show<kGroups>);
}

}  // namespace berth
