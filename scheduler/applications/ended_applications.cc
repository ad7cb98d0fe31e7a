#include "scheduler/applications/ended_applications.h"

#include <utility>

#include "core/limits.h"

namespace berth {
namespace {

constexpr absl::Duration kKeptFor = absl::Hours(72);

// The part of its memory that a shim can choose.
size_t TextBytes(const ApplicationView& record) {
  size_t bytes = record.id.size() + record.queue.size() +
                 record.submitter.user.size() + record.rejection.size();
  const auto add_name = [&](const std::string& name) {
    bytes += sizeof(std::string) + name.size();
  };
  const auto add_types = [&](const NamedResource& amounts) {
    for (const auto& amount : amounts) add_name(amount.first);
  };
  for (const std::string& group : record.submitter.groups) add_name(group);
  add_types(record.peak);
  for (const TaskGroupView& group : record.task_groups) {
    add_name(group.name);
    if (group.size != nullptr) add_types(*group.size);
  }
  for (const auto* history : {&record.history, &record.preempted_history,
                              &record.placeholder_history}) {
    for (const auto& [instance_type, amounts] : *history) {
      add_name(instance_type);
      add_types(amounts);
    }
  }
  return bytes;
}

}  // namespace

void EndedApplications::Add(ApplicationView record) {
  text_bytes_ += TextBytes(record);
  while (
      records_.size() == limits::kEndedApplications ||
      (text_bytes_ > limits::kEndedApplicationTextBytes && !records_.empty()))
    TakeOldest();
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
  text_bytes_ -= TextBytes(*oldest);
  if (--counts_[oldest->state] == 0) counts_.erase(oldest->state);
  return oldest;
}

}  // namespace berth
