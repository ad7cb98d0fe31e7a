#include "rmproxy/wire/decode.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/numbers.h"
#include "core/limits.h"
#include "core/text.h"
#include "rmproxy/clock.h"
#include "rmproxy/wire/entries.h"

namespace berth {
namespace {

using WireTags = google::protobuf::Map<std::string, std::string>;

NamedResource DecodeResource(const si::v1::Resource& resource) {
  NamedResource named;
  for (const auto& amount : resource.resources()) {
    named.emplace(amount.first, amount.second.value());
  }
  return named;
}

bool Equals(const NamedResource& named, const si::v1::Resource& resource) {
  return named.size() == resource.resources().size() &&
         std::ranges::all_of(resource.resources(), [&](const auto& amount) {
           const auto found = named.find(amount.first);
           return found != named.end() &&
                  found->second == amount.second.value();
         });
}

// What the entries of one request share: few have a partition or a size that
// the one before did not have.
class Shared {
 public:
  explicit Shared(const std::string& rm) : names_(rm) {}

  const std::string& Partition(const std::string& name) {
    return names_.Qualify(name);
  }

  const Size& SizeOf(const si::v1::Resource& resource) {
    if (last_ != nullptr && Equals(*last_, resource)) return last_;
    // A sum, since the map's order is arbitrary.
    size_t hash = 0;
    for (const auto& amount : resource.resources()) {
      hash += absl::HashOf(amount.first, amount.second.value());
    }
    Size& size = sizes_[hash];
    if (size == nullptr || !Equals(*size, resource)) {
      size = std::make_shared<NamedResource>(DecodeResource(resource));
    }
    return last_ = size;
  }

 private:
  PartitionNames names_;
  Size last_;
  absl::flat_hash_map<size_t, Size> sizes_;
};

std::optional<int64_t> ParseInteger(const std::string* text) {
  int64_t value = 0;
  if (text == nullptr || !absl::SimpleAtoi(*text, &value)) return std::nullopt;
  return value;
}

// 1.4 calls it UUID and 1.5 allocationID.
template <typename Message>
const std::string& IdOf(const Message& message) {
  return message.allocationid().empty() ? message.uuid()
                                        : message.allocationid();
}

AllocationEntry DecodeEntry(const si::v1::Allocation& wire, Shared& shared) {
  AllocationEntry entry{
      .partition = shared.Partition(wire.partitionname()),
      .application = wire.applicationid(),
      .key = wire.allocationkey(),
      .id = IdOf(wire),
      .node = wire.nodeid(),
      .size = shared.SizeOf(wire.resourceperalloc()),
      .traits = {
          .priority = wire.priority(),
          .placeholder = wire.placeholder(),
          .originator = wire.originator(),
          .allow_preempt_self = wire.preemptionpolicy().allowpreemptself(),
          .allow_preempt_other = wire.preemptionpolicy().allowpreemptother()}};
  SetDetails({wire.taskgroupname(), DecodeTags(wire.allocationtags())}, entry);
  entry.foreign = ForeignOf(entry);
  return entry;
}

AllocationEntry DecodeEntry(const si::v1::AllocationAsk& wire, Shared& shared) {
  AllocationEntry entry{
      .partition = shared.Partition(wire.partitionname()),
      .application = wire.applicationid(),
      .key = wire.allocationkey(),
      .size = shared.SizeOf(wire.resourceask()),
      .traits = {.priority = wire.priority(),
                 .placeholder = wire.placeholder(),
                 .originator = wire.originator(),
                 .allow_preempt_self =
                     !wire.has_preemptionpolicy() ||
                     wire.preemptionpolicy().allowpreemptself(),
                 .allow_preempt_other =
                     wire.preemptionpolicy().allowpreemptother()},
      .count = wire.maxallocations(),
      .dialect = Dialect::kAsks};
  SetDetails({wire.taskgroupname(), DecodeTags(wire.tags())}, entry);
  return entry;
}

template <typename Release>
ReleaseEntry DecodeRelease(const Release& wire, Shared& shared) {
  return {.partition = shared.Partition(wire.partitionname()),
          .application = wire.applicationid(),
          .key = wire.allocationkey(),
          .termination = DecodeTermination(wire.terminationtype())};
}

// A malformed, negative or all-zero value counts as absent.
std::optional<NamedResource> ParseResourceTag(const std::string* json) {
  if (json == nullptr || json->size() > limits::kNameBytes) return std::nullopt;
  si::v1::Resource resource;
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  if (!google::protobuf::util::JsonStringToMessage(*json, &resource, options)
           .ok())
    return std::nullopt;
  NamedResource named = DecodeResource(resource);
  bool any = false;
  for (const auto& amount : named) {
    if (amount.second < 0) return std::nullopt;
    any |= amount.second > 0;
  }
  return any ? std::optional(std::move(named)) : std::nullopt;
}

bool IsTrue(const std::string* text) {
  return text != nullptr && IsOneOf(*text, {"1", "t", "true"});
}

NewApplication DecodeEntry(const si::v1::AddApplicationRequest& wire,
                           Shared& shared) {
  NewApplication entry{.partition = shared.Partition(wire.partitionname()),
                       .id = wire.applicationid(),
                       .queue = wire.queuename(),
                       .submitter = {.user = wire.ugi().user(),
                                     .groups = {wire.ugi().groups().begin(),
                                                wire.ugi().groups().end()}},
                       .tags = DecodeTags(wire.tags())};
  const auto tag = [&](const char* name) {
    return FindTagIgnoringCase(entry.tags, name);
  };
  entry.forced = IsTrue(tag("application.create.force"));
  entry.queue_tags.max = ParseResourceTag(tag("namespace.resourcequota"));
  entry.queue_tags.guaranteed =
      ParseResourceTag(tag("namespace.resourceguaranteed"));
  if (const auto count = ParseInteger(tag("namespace.resourcemaxapps"));
      count > 0) {
    entry.queue_tags.max_applications = count;
  }
  entry.gang = {
      .placeholder_ask = DecodeResource(wire.placeholderask()),
      .timeout = absl::Milliseconds(wire.executiontimeoutmilliseconds()),
      .hard = wire.gangschedulingstyle() == "Hard"};
  if (const auto seconds = ParseInteger(
          FindTag(entry.tags, "yunikorn.apache.org/creationTime"))) {
    entry.gang.created = FromWallTime(absl::FromUnixSeconds(*seconds));
  }
  return entry;
}

NodeAction DecodeAction(si::v1::NodeInfo::ActionFromRM action) {
  switch (action) {
    case si::v1::NodeInfo::CREATE:
      return NodeAction::kCreate;
    case si::v1::NodeInfo::CREATE_DRAIN:
      return NodeAction::kCreateDrained;
    case si::v1::NodeInfo::UPDATE:
      return NodeAction::kUpdate;
    case si::v1::NodeInfo::DRAIN_NODE:
      return NodeAction::kDrain;
    case si::v1::NodeInfo::DRAIN_TO_SCHEDULABLE:
      return NodeAction::kResume;
    case si::v1::NodeInfo::DECOMISSION:
      return NodeAction::kDecommission;
    default:
      return NodeAction::kUnknown;
  }
}

NodeEntry DecodeEntry(const si::v1::NodeInfo& wire, Shared& shared) {
  NodeEntry entry{.id = wire.nodeid(),
                  .action = DecodeAction(wire.action()),
                  .attributes = DecodeTags(wire.attributes())};
  const std::string* partition = FindTag(entry.attributes, kPartitionAttribute);
  entry.partition = shared.Partition(partition != nullptr ? *partition : "");
  if (wire.has_schedulableresource())
    entry.capacity = DecodeResource(wire.schedulableresource());
  if (wire.has_occupiedresource())
    entry.occupied = DecodeResource(wire.occupiedresource());
  for (const si::v1::Allocation& existing : wire.existingallocations()) {
    entry.existing.push_back(DecodeEntry(existing, shared));
  }
  return entry;
}

}  // namespace

Tags DecodeTags(const WireTags& tags) {
  Tags sorted;
  sorted.reserve(tags.size());
  for (const auto& tag : tags) sorted.emplace_back(tag.first, tag.second);
  std::ranges::sort(sorted);
  return sorted;
}

Decoded Decode(const si::v1::AllocationRequest& request, size_t wire_bytes) {
  Shared shared(request.rmid());
  AllocationUpdate update;
  update.allocations.reserve(request.allocations_size() + request.asks_size());
  for (const auto& allocation : request.allocations())
    update.allocations.push_back(DecodeEntry(allocation, shared));
  for (const auto& ask : request.asks())
    update.allocations.push_back(DecodeEntry(ask, shared));

  const si::v1::AllocationReleasesRequest& releases = request.releases();
  update.releases.reserve(releases.allocationaskstorelease_size() +
                          releases.allocationstorelease_size());
  for (const auto& release : releases.allocationaskstorelease()) {
    update.releases.emplace_back(DecodeRelease(release, shared)).pending_only =
        true;
  }
  for (const auto& release : releases.allocationstorelease()) {
    update.releases.emplace_back(DecodeRelease(release, shared)).id =
        IdOf(release);
  }
  wire_bytes += BytesOf(update.allocations, request.rmid()) +
                BytesOf(update.releases, request.rmid());
  return {.event = std::move(update), .bytes = wire_bytes};
}

Decoded DecodeTakeBack(const google::protobuf::RepeatedPtrField<
                           si::v1::AllocationRelease>& allocations,
                       const std::string& rm) {
  Shared shared(rm);
  AllocationUpdate update;
  size_t bytes = 0;
  for (const auto& release : allocations) {
    ReleaseEntry& entry =
        update.releases.emplace_back(DecodeRelease(release, shared));
    entry.id = IdOf(release);
    entry.take_back = true;
    bytes += release.ByteSizeLong();
  }
  bytes += BytesOf(update.releases, rm);
  return {.event = std::move(update), .bytes = bytes};
}

OwnReload DecodeReload(const si::v1::UpdateConfigurationRequest& request) {
  return {.queues = ReadConfig(request.config()),
          .extra_config = DecodeTags(request.extraconfig())};
}

ShimAnswer DecodeAnswer(const v1::Answer& answer) {
  constexpr size_t kReasonBytes = 1024;
  ShimAnswer decoded{.id = answer.id(),
                     .partly_delivered = answer.partly_delivered(),
                     .last_victims = {answer.last_victims().begin(),
                                      answer.last_victims().end()}};
  for (const v1::Refusal& refusal : answer.refusals()) {
    decoded.refused.push_back(refusal.index());
    if (decoded.reason.empty())
      decoded.reason = std::string(Truncate(refusal.reason(), kReasonBytes));
  }
  return decoded;
}

Decoded Decode(const si::v1::ApplicationRequest& request, size_t wire_bytes) {
  Shared shared(request.rmid());
  ApplicationUpdate update;
  for (const auto& added : request.new_())
    update.added.push_back(DecodeEntry(added, shared));
  for (const auto& removed : request.remove()) {
    update.removed.push_back(
        {.partition = shared.Partition(removed.partitionname()),
         .id = removed.applicationid()});
  }
  wire_bytes += BytesOf(update.added, request.rmid()) +
                BytesOf(update.removed, request.rmid());
  return {.event = std::move(update), .bytes = wire_bytes};
}

Decoded Decode(const si::v1::NodeRequest& request, size_t wire_bytes) {
  Shared shared(request.rmid());
  NodeUpdate update;
  for (const auto& node : request.nodes()) {
    update.nodes.push_back(DecodeEntry(node, shared));
    wire_bytes += BytesOf(update.nodes.back().existing, request.rmid());
  }
  wire_bytes += BytesOf(update.nodes, request.rmid());
  return {.event = std::move(update), .bytes = wire_bytes};
}

}  // namespace berth
