#include "admin/routes/partition_reader.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/config/names.h"
#include "core/text.h"
#include "scheduler/views/views.h"

namespace berth {

absl::Status PartitionReader::Read(
    const std::function<void(const Partition&)>& read) {
  if (request_ != nullptr && request_->is_abandoned()) return Abandoned();
  const Partition* partition = nullptr;
  cluster_.Inspect([&](ClusterContext& context) {
    partition = context.FindPartition(key_);
    if (partition == nullptr) return;
    key_ = IdentityOf(*partition).qualified_name;
    name_ = IdentityOf(*partition).name;
    read(*partition);
  });
  if (partition != nullptr) return absl::OkStatus();
  return absl::NotFoundError(
      absl::StrCat("there is no partition ", Quoted(key_)));
}

absl::Status PartitionReader::Lacks(absl::string_view kind,
                                    absl::string_view id) const {
  return absl::NotFoundError(absl::StrFormat("partition %s has no %s %s",
                                             Quoted(name_), kind, Quoted(id)));
}

void AddPartitionRoute(Router& router, ClusterAdmin& cluster,
                       absl::string_view path,
                       const PartitionHandler& handler) {
  router.Add({.path = absl::StrCat("/ws/v1/partition/{partition}/", path),
              .handler = [&cluster, handler](const Call& call) {
                PartitionReader reader(cluster, call.path.at("partition"));
                reader.StopIfAbandoned(call.request);
                return handler(reader, call);
              }});
}

absl::Status CheckQueuePath(absl::string_view path) {
  for (const absl::string_view name : absl::StrSplit(path, '.')) {
    if (!IsQueueName(name)) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the queue name %s does not match %s", Quoted(name),
                          kQueueNamePattern));
    }
  }
  return absl::OkStatus();
}

}  // namespace berth
