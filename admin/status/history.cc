#include "admin/status/history.h"

#include <string>

#include "rmproxy/clock.h"
#include "scheduler/views/views.h"

namespace berth {

ClusterHistory::ClusterHistory(ClusterAdmin& cluster, absl::Duration period)
    : cluster_(cluster), thread_([this, period](const std::stop_token& stop) {
        while (SleepUnlessStopped(period, stop)) {
          TakeSample(SteadyNow());
        }
      }) {}

void ClusterHistory::TakeSample(absl::Time now) {
  Sample sample = {.time = now};
  cluster_.Inspect([&](ClusterContext& context) {
    for (const Partition* partition : context.Partitions()) {
      PartitionView view = ViewPartition(*partition);
      sample.applications += view.applications[ApplicationState::kRunning];
      sample.containers += view.allocations;
    }
  });
  const std::lock_guard lock(mutex_);
  if (samples_.size() == kSamplesKept) samples_.pop_front();
  samples_.push_back(sample);
}

JsonList ClusterHistory::Applications() const {
  return List("totalApplications", &Sample::applications);
}

JsonList ClusterHistory::Containers() const {
  return List("totalContainers", &Sample::containers);
}

JsonList ClusterHistory::List(const char* name, int64_t Sample::* count) const {
  const std::lock_guard lock(mutex_);
  JsonList list;
  for (const Sample& sample : samples_) {
    JsonObject json;
    json.Always("timestamp", sample.time);
    json.Always(name, std::to_string(sample.*count));
    list.Add(json);
  }
  return list;
}

}  // namespace berth
