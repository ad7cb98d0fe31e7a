#include "scheduler/model/token.h"

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "core/text.h"
#include "scheduler/model/input.h"

namespace berth {
namespace {

constexpr char kPoolTag[] = "berth.io/pool";
constexpr char kProjectTag[] = "berth.io/project";
constexpr char kDomainTag[] = "berth.io/domain";
constexpr char kNamespaceTag[] = "kubernetes.io/meta/namespace";

absl::Status ReadPart(const Tags& tags, const char* tag, std::string& part) {
  const std::string* value = FindTagOrLabel(tags, tag);
  if (value == nullptr) return absl::OkStatus();
  if (value->empty() || absl::StrContains(*value, ':')) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "tag %s is %s; for a token it must not be empty or contain ':'", tag,
        Quoted(*value)));
  }
  part = *value;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TokenScope> ReadScope(const AllocationEntry& entry,
                                     const SchedulerOptions& options) {
  if (entry.details == nullptr || entry.traits.placeholder ||
      entry.foreign != Foreign::kNo)
    return TokenScope();
  const Tags& tags = entry.details->tags;
  const std::string* pool = FindTagOrLabel(tags, kPoolTag);
  if (pool == nullptr) return TokenScope();
  if (!options.pools.contains(*pool)) {
    return absl::NotFoundError(
        absl::StrFormat("tag %s names the pool %s, which is not among the "
                        "`pools` of Berth's settings",
                        kPoolTag, Quoted(*pool)));
  }

  TokenScope scope{.pool = *pool, .project = "default", .domain = "default"};
  const bool names_project = FindTagOrLabel(tags, kProjectTag) != nullptr;
  absl::Status fault = ReadPart(
      tags, names_project ? kProjectTag : kNamespaceTag, scope.project);
  fault.Update(ReadPart(tags, kDomainTag, scope.domain));
  if (!fault.ok()) return fault;
  return scope;
}

}  // namespace berth
