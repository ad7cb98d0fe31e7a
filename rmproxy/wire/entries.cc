#include "rmproxy/wire/entries.h"

#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "rmproxy/clock.h"
#include "scheduler/model/run_time.h"
#include "si-proto/si.pb.h"

namespace berth {
namespace {

// `tag` may be null.
std::optional<absl::Time> ReadUnixTime(const std::string* tag) {
  int64_t seconds = 0;
  if (tag == nullptr || !absl::SimpleAtoi(*tag, &seconds)) return std::nullopt;
  return FromWallTime(absl::FromUnixSeconds(seconds));
}

}  // namespace

void SetDetails(AskDetails details, AllocationEntry& entry) {
  if (details.tags.empty() && details.task_group.empty()) return;
  entry.created = ReadUnixTime(FindTag(details.tags, "creationTime"));
  details.started = ReadUnixTime(FindTagOrLabel(details.tags, kStartedTag));
  entry.details = std::make_shared<AskDetails>(std::move(details));
}

Foreign ForeignOf(const AllocationEntry& entry) {
  const std::string* tag = entry.details == nullptr
                               ? nullptr
                               : FindTag(entry.details->tags, "foreign");
  if (tag == nullptr) return Foreign::kNo;
  return *tag == "static" ? Foreign::kStatic : Foreign::kDefault;
}

Termination DecodeTermination(int type) {
  switch (type) {
    case si::v1::TIMEOUT:
      return Termination::kTimeout;
    case si::v1::PREEMPTED_BY_SCHEDULER:
      return Termination::kPreempted;
    case si::v1::PLACEHOLDER_REPLACED:
      return Termination::kPlaceholderReplaced;
    default:
      return Termination::kStoppedByRm;
  }
}

int EncodeTermination(Termination termination) {
  switch (termination) {
    case Termination::kTimeout:
      return si::v1::TIMEOUT;
    case Termination::kPreempted:
      return si::v1::PREEMPTED_BY_SCHEDULER;
    case Termination::kPlaceholderReplaced:
      return si::v1::PLACEHOLDER_REPLACED;
    case Termination::kStoppedByRm:
      break;
  }
  return si::v1::STOPPED_BY_RM;
}

}  // namespace berth
