#include "rmproxy/wire/entries.h"

#include <memory>
#include <utility>

#include "absl/strings/numbers.h"
#include "rmproxy/clock.h"
#include "si-proto/si.pb.h"

namespace berth {

void SetDetails(AskDetails details, AllocationEntry& entry) {
  if (details.tags.empty() && details.task_group.empty()) return;
  const std::string* created = FindTag(details.tags, "creationTime");
  if (int64_t seconds = 0;
      created != nullptr && absl::SimpleAtoi(*created, &seconds))
    entry.created = FromWallTime(absl::FromUnixSeconds(seconds));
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
