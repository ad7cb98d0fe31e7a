#include "scheduler/views/waits.h"

#include "scheduler/explain/reason.h"

namespace berth {

std::string DescribeWait(Partition& partition, const Allocation& ask) {
  Reason reason = FindBriefReason(partition, *ask.group);
  return reason.code == absl::string_view(kReady) ? ""
                                                  : std::move(reason.message);
}

}  // namespace berth
