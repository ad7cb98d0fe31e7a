#include "scheduler/model/output.h"

namespace berth {

const char* StateName(ApplicationState state) {
  switch (state) {
    case ApplicationState::kNew:
      return "New";
    case ApplicationState::kAccepted:
      return "Accepted";
    case ApplicationState::kRunning:
      return "Running";
    case ApplicationState::kCompleting:
      return "Completing";
    case ApplicationState::kCompleted:
      return "Completed";
    case ApplicationState::kResuming:
      return "Resuming";
    case ApplicationState::kFailing:
      return "Failing";
    case ApplicationState::kFailed:
      return "Failed";
    case ApplicationState::kRejected:
      return "Rejected";
    case ApplicationState::kExpired:
      return "Expired";
  }
  return "";
}

AllocationRejected RejectionOf(AllocationEntry entry, std::string reason) {
  const bool numbered = entry.request != 0;
  return {.application = std::move(entry.application),
          .key = std::move(entry.key),
          .reason = std::move(reason),
          .dialect = entry.dialect,
          .request = entry.request,
          .partition = numbered ? std::move(entry.partition) : "",
          .id = numbered ? std::move(entry.id) : ""};
}

size_t BytesOf(const Check& check) {
  size_t bytes = sizeof(Check) + check.application.size() + check.key.size() +
                 check.node.size();
  for (const std::string& victim : check.victims)
    bytes += sizeof(std::string) + victim.size();
  return bytes;
}

}  // namespace berth
