#ifndef BERTH_TESTS_CHECKPOINTS_RECORDING_CLUSTER_H_
#define BERTH_TESTS_CHECKPOINTS_RECORDING_CLUSTER_H_

#include <cstdint>
#include <map>
#include <string>

#include "rmproxy/wire/records.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {

using Records = std::map<uint64_t, std::string>;

// A TestCluster whose RM keeps its records, as a client does.
class RecordingCluster : public TestCluster {
 public:
  explicit RecordingCluster(
      const std::string& queues = Queues("{name: default}"),
      SchedulerOptions options = {}, ShimOffers offers = {});

  // Takes what has changed, and returns all records.
  const Records& Commit();
  // Gives records to the RM as it is registered now, three at a time. The rest
  // is as after Send().
  absl::Status TryRestore(const Records& records);
  // The server dies, and after `downtime` another takes over, with the same
  // queues or with these.
  void FailOver(absl::Duration downtime = absl::ZeroDuration(),
                const std::string& queues = "");

 private:
  Records records_;
};

}  // namespace berth::testing

#endif  // BERTH_TESTS_CHECKPOINTS_RECORDING_CLUSTER_H_
