#include "scheduler/applications/ended_applications.h"

#include <utility>

#include "core/limits.h"

namespace berth {
namespace {

constexpr absl::Duration kKeptFor = absl::Hours(72);

}  // namespace

void EndedApplications::Add(ApplicationView record) {
  if (records_.size() == limits::kEndedApplications) TakeOldest();
  ++counts_[record.state];
  records_.push_back(std::make_shared<ApplicationView>(std::move(record)));
}

EndedApplications::Record EndedApplications::TakeExpired(absl::Time now) {
  return NextDeadline() <= now ? TakeOldest() : nullptr;
}

absl::Time EndedApplications::NextDeadline() const {
  if (records_.empty()) return absl::InfiniteFuture();
  return *records_.front()->finished + kKeptFor;
}

EndedApplications::Record EndedApplications::TakeOldest() {
  Record oldest = std::move(records_.front());
  records_.pop_front();
  if (--counts_[oldest->state] == 0) counts_.erase(oldest->state);
  return oldest;
}

}  // namespace berth
