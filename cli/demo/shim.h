#ifndef BERTH_CLI_DEMO_SHIM_H_
#define BERTH_CLI_DEMO_SHIM_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cli/demo/workload.h"

namespace berth {

class SchedulerApi;

namespace demo {

// The resource manager of a made-up cluster. It remembers where each task
// runs, as a real one would know, and so outlives any one server. Whatever the
// scheduler rejects is an error.
class Shim {
 public:
  explicit Shim(std::vector<Job> jobs);
  ~Shim();

  // Registers with the server at `grpc` and tells it all: the nodes, the jobs,
  // the tasks that run and those that wait. Returns once the cluster is full.
  absl::Status Connect(const std::string& grpc);

  // Returns once the loss of the server has been noticed.
  absl::Status AwaitLoss();

  // Ends all jobs of `team`. Returns once the cluster is full again.
  absl::Status EndJobs(const std::string& team);

 private:
  class Inbox;

  absl::Status AddNodesAndJobs();
  absl::Status SendTasks();
  absl::Status EnableNodes();

  std::vector<Job> jobs_;
  std::shared_ptr<Inbox> inbox_;
  std::unique_ptr<SchedulerApi> scheduler_;
};

}  // namespace demo
}  // namespace berth

#endif  // BERTH_CLI_DEMO_SHIM_H_
