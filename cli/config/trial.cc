#include "cli/config/trial.h"

#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/text.h"
#include "rmproxy/group_resolver.h"
#include "scheduler/cluster_context.h"
#include "scheduler/model/input.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

NewApplication Imagine(const TrialOptions& options) {
  absl::btree_map<std::string, std::string> tags;
  for (const std::string& tag : options.tags) {
    const std::pair<std::string, std::string> pair =
        absl::StrSplit(tag, absl::MaxSplits('=', 1));
    tags[pair.first] = pair.second;
  }
  NewApplication application = {
      .id = "trial",
      .queue = options.queue,
      .submitter = {.user = options.user, .groups = options.groups},
      .tags = {tags.begin(), tags.end()}};
  const std::string* force =
      FindTagIgnoringCase(application.tags, "application.create.force");
  application.forced = force != nullptr &&
                       (absl::EqualsIgnoreCase(*force, "true") ||
                        absl::EqualsIgnoreCase(*force, "t") || *force == "1");
  return application;
}

// As the scheduler does for an application that comes without any.
absl::Status FillGroups(Resolver resolver, NewApplication& application) {
  Submitter& submitter = application.submitter;
  if (!submitter.groups.empty()) return absl::OkStatus();
  if (resolver == Resolver::kNone) {
    submitter.groups = {submitter.user};
    return absl::OkStatus();
  }
  const auto groups = LookUpGroups(submitter.user);
  if (!groups.ok() && !application.forced) {
    return absl::NotFoundError(absl::StrCat(
        "the groups of user ", Quoted(submitter.user),
        " cannot be looked up on this machine: ", groups.status().message(),
        "; name them with --group"));
  }
  submitter.groups = groups.value_or(std::vector<std::string>{"nogroup"});
  return absl::OkStatus();
}

absl::Status NoSuchPartition(const Config& config, const std::string& name) {
  std::vector<std::string> names;
  names.reserve(config.partitions.size());
  for (const PartitionConfig& partition : config.partitions) {
    names.push_back(Quoted(partition.name));
  }
  return absl::NotFoundError(
      absl::StrCat("the file has no partition ", Quoted(name),
                   names.empty() ? "" : "; give --partition one of ",
                   absl::StrJoin(names, ", ")));
}

}  // namespace

absl::StatusOr<PlacementTrial> TryPlacement(
    const std::shared_ptr<const Config>& config, const TrialOptions& options) {
  ClusterContext context;
  Output unread;
  absl::Status fault = context
                           .Step("trial", Registration{.config = config},
                                 absl::UnixEpoch(), unread)
                           .fault;
  if (!fault.ok()) return fault;
  const Partition* partition = context.FindPartition(options.partition);
  if (partition == nullptr) return NoSuchPartition(*config, options.partition);

  NewApplication application = Imagine(options);
  fault = CheckEntry(application);
  if (fault.ok())
    fault = FillGroups(IdentityOf(*partition).config->resolver, application);
  return PlacementTrial{
      .submitter = application.submitter,
      .placement =
          fault.ok() ? ViewQueuePlacement(*partition, application)
                     : QueuePlacement{.steps = {std::string(fault.message())}}};
}

std::string DescribeTrial(const PlacementTrial& trial) {
  const QueuePlacement& placement = trial.placement;
  std::string text =
      "An application of user " + Printable(trial.submitter.user);
  if (!trial.submitter.groups.empty()) {
    absl::StrAppend(&text, " (groups: ",
                    Printable(absl::StrJoin(trial.submitter.groups, ", ")),
                    ")");
  }
  if (placement.queue.has_value()) {
    absl::StrAppend(&text, " would land in ", *placement.queue,
                    placement.creates ? ", a new dynamic queue\n" : "\n");
  } else {
    text += " would be rejected\n";
  }
  for (const std::string& step : placement.steps) {
    absl::StrAppend(&text, "  ", Printable(step), "\n");
  }
  return text;
}

JsonObject TrialJson(const PlacementTrial& trial) {
  JsonObject json;
  json.Always("user", trial.submitter.user);
  json.Always("groups", trial.submitter.groups);
  json.Always("accepted", trial.placement.queue.has_value());
  json.Set("queue", trial.placement.queue);
  json.Set("creates", trial.placement.creates);
  json.Always("steps", trial.placement.steps);
  return json;
}

}  // namespace berth
