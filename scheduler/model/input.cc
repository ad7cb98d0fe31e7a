

#include "scheduler/model/input.h"

#include <initializer_list>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/config/names.h"
#include "core/text.h"

namespace berth {
namespace {

absl::Status TooLong(absl::string_view what, absl::string_view text) {
  return absl::InvalidArgumentError(absl::StrFormat(
      "%s %s is %d bytes long, past the limit of %d KiB", what, Quoted(text),
      text.size(), limits::kNameBytes / limits::kKiB));
}

// Each name comes with what to call it.
absl::Status CheckLengths(
    std::initializer_list<std::pair<const char*, absl::string_view>> names) {
  for (const auto& [what, name] : names) {
    if (name.size() > limits::kNameBytes) return TooLong(what, name);
  }
  return absl::OkStatus();
}

absl::Status CheckTags(absl::string_view kind, const Tags& tags) {
  for (const auto& [name, value] : tags) {
    if (name.size() > limits::kNameBytes) return TooLong(kind, name);
    if (value.size() > limits::kNameBytes) {
      return TooLong(absl::StrFormat("%s %s: value", kind, Quoted(name)),
                     value);
    }
  }
  return absl::OkStatus();
}

}  // namespace

const std::string* FindTag(const Tags& tags, absl::string_view name) {
  for (const auto& tag : tags) {
    if (tag.first == name) return &tag.second;
  }
  return nullptr;
}

const std::string* FindTagOrLabel(const Tags& tags, absl::string_view name) {
  const std::string* label = nullptr;
  for (const auto& [key, value] : tags) {
    absl::string_view rest = key;
    if (!absl::ConsumeSuffix(&rest, name)) continue;
    if (rest.empty()) return &value;
    if (rest == "kubernetes.io/label/") label = &value;
  }
  return label;
}

const std::string* FindTagIgnoringCase(const Tags& tags,
                                       absl::string_view name) {
  if (const std::string* exact = FindTag(tags, name)) return exact;
  for (const auto& tag : tags) {
    if (absl::EqualsIgnoreCase(tag.first, name)) return &tag.second;
  }
  return nullptr;
}

std::string QualifyPartition(absl::string_view rm, absl::string_view name) {
  if (absl::StartsWith(name, "[")) return std::string(name);
  return absl::StrCat("[", rm, "]", name.empty() ? "default" : name);
}

absl::Status CheckQuantities(const NamedResource& resource) {
  size_t name_bytes = 0;
  for (const auto& [type, amount] : resource) {
    if (type.size() > limits::kNameBytes) return TooLong("resource type", type);
    if (amount < 0) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "the quantity of %s is negative: %d", Quoted(type), amount));
    }
    name_bytes += type.size();
  }
  if (name_bytes > limits::kSizeNamesBytes) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the names of the resource types are past the limit of %d MiB in all",
        limits::kSizeNamesBytes / limits::kMiB));
  }
  return absl::OkStatus();
}

absl::Status CheckRmId(absl::string_view rm) {
  if (rm.empty()) return absl::InvalidArgumentError("the rmID is empty");
  return CheckLengths({{"rmID", rm}});
}

absl::Status CheckEntry(const AllocationEntry& entry) {
  if (entry.key.empty()) {
    return absl::InvalidArgumentError("the allocation key is empty");
  }
  if (entry.foreign != Foreign::kNo) {
    if (entry.node.empty()) {
      return absl::InvalidArgumentError("a foreign allocation needs a nodeID");
    }
  } else if (entry.application.empty()) {
    return absl::InvalidArgumentError("the application id is empty");
  }
  if (entry.count < 1 || entry.count > limits::kAllocationsPerAsk) {
    return absl::InvalidArgumentError(
        absl::StrFormat("maxAllocations is %d; it must be from 1 to the limit "
                        "of %d",
                        entry.count, limits::kAllocationsPerAsk));
  }
  if (entry.key.size() * static_cast<size_t>(entry.count) >
      limits::kCountedKeyBytes) {
    return absl::InvalidArgumentError(
        absl::StrFormat("maxAllocations %d times the key's %d bytes is past "
                        "the limit of %d MiB",
                        entry.count, entry.key.size(),
                        limits::kCountedKeyBytes / limits::kMiB));
  }
  const absl::string_view task_group = entry.details == nullptr
                                           ? absl::string_view()
                                           : entry.details->task_group;
  if (entry.traits.placeholder && task_group.empty()) {
    return absl::InvalidArgumentError("a placeholder needs a taskGroupName");
  }
  absl::Status status = CheckLengths({{"allocation key", entry.key},
                                      {"allocation id", entry.id},
                                      {"application id", entry.application},
                                      {"node id", entry.node},
                                      {"task group", task_group}});
  if (entry.details != nullptr) {
    status.Update(CheckTags("tag", entry.details->tags));
  }
  return status;
}

absl::Status CheckEntry(const NewApplication& entry) {
  const std::string& user = entry.submitter.user;
  if (entry.id.empty()) {
    return absl::InvalidArgumentError("the application id is empty");
  }
  absl::Status status = CheckLengths(
      {{"application id", entry.id}, {"queue", entry.queue}, {"user", user}});
  for (const std::string& group : entry.submitter.groups) {
    status.Update(CheckLengths({{"group", group}}));
  }
  status.Update(CheckTags("tag", entry.tags));
  status.Update(CheckQuantities(entry.gang.placeholder_ask));
  if (!status.ok() || (user.empty() && entry.forced)) return status;

  if (user.empty()) {
    return absl::InvalidArgumentError("the application has no user");
  }
  if (!IsUserName(user)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "user %s does not match %s", Quoted(user), kUserNamePattern));
  }
  return absl::OkStatus();
}

absl::Status CheckEntry(const NodeEntry& entry) {
  if (entry.id.empty()) {
    return absl::InvalidArgumentError("the node id is empty");
  }
  if (entry.action == NodeAction::kUnknown) {
    return absl::InvalidArgumentError("the node action is unknown");
  }
  // Shims send whatever they have with the other actions; it is not used.
  if (entry.action != NodeAction::kCreate &&
      entry.action != NodeAction::kCreateDrained &&
      entry.action != NodeAction::kUpdate) {
    return absl::OkStatus();
  }
  absl::Status status = CheckLengths({{"node id", entry.id}});
  status.Update(CheckTags("attribute", entry.attributes));
  if (entry.capacity) status.Update(CheckQuantities(*entry.capacity));
  if (entry.occupied) status.Update(CheckQuantities(*entry.occupied));
  return status;
}

}  // namespace berth
