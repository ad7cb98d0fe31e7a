#include "scheduler/output.h"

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

size_t BytesOf(const Check& check) {
  size_t bytes = sizeof(Check) + check.application.size() + check.key.size() +
                 check.node.size();
  for (const std::string& victim : check.victims)
    bytes += sizeof(std::string) + victim.size();
  return bytes;
}

}  // namespace berth
