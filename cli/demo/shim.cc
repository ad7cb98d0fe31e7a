#include "cli/demo/shim.h"

#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/demo/waiting.h"
#include "core/quantity.h"
#include "shims/grpc_client.h"

namespace berth::demo {
namespace {

// What the scheduler has said since the shim registered.
struct News {
  // By allocation key. Carried over from one registration to the next.
  std::map<std::string, std::string> node_of;
  int nodes = 0;
  int applications = 0;
  int applications_with_tasks = 0;
  // Placed or echoed, and not released.
  int running = 0;
  int released = 0;
  absl::Status fault;
  bool lost = false;
};

void SetSize(si::v1::Resource& size, int64_t cores, int64_t gib) {
  (*size.mutable_resources())[kVcore].set_value(cores * 1000);
  (*size.mutable_resources())[kMemory].set_value(gib << 30);
}

si::v1::NodeRequest AllNodes(si::v1::NodeInfo::ActionFromRM action) {
  si::v1::NodeRequest request;
  request.set_rmid(kRm);
  for (int number = 1; number <= kNodes; ++number) {
    si::v1::NodeInfo& node = *request.add_nodes();
    node.set_nodeid(absl::StrFormat("node-%02d", number));
    node.set_action(action);
    SetSize(*node.mutable_schedulableresource(), kNodeCores, kNodeGib);
  }
  return request;
}

}  // namespace

class Shim::Inbox final : public ResourceManagerCallback {
 public:
  explicit Inbox(std::map<std::string, std::string> node_of = {})
      : news_{.node_of = std::move(node_of)} {}

  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    const std::lock_guard lock(mutex_);
    for (const auto& placed : response.new_()) {
      news_.node_of[placed.allocationkey()] = placed.nodeid();
    }
    for (const auto& released : response.released()) {
      news_.node_of.erase(released.allocationkey());
    }
    news_.running += response.new__size() - response.released_size();
    news_.released += response.released_size();
    NoteRejections(response.rejectedallocations());
  }

  void UpdateApplication(const si::v1::ApplicationResponse& response) override {
    const std::lock_guard lock(mutex_);
    news_.applications += response.accepted_size();
    for (const auto& update : response.updated()) {
      if (update.state() == "Accepted") ++news_.applications_with_tasks;
    }
    NoteRejections(response.rejected());
  }

  void UpdateNode(const si::v1::NodeResponse& response) override {
    const std::lock_guard lock(mutex_);
    news_.nodes += response.accepted_size();
    NoteRejections(response.rejected());
  }

  void RegistrationLost(const absl::Status& cause) override {
    const std::lock_guard lock(mutex_);
    news_.lost = true;
    news_.fault.Update(cause);
  }

  News Read() {
    const std::lock_guard lock(mutex_);
    return news_;
  }

  absl::Status Await(absl::string_view what,
                     absl::FunctionRef<bool(const News&)> done) {
    return WaitFor(what, [&]() -> absl::StatusOr<bool> {
      const std::lock_guard lock(mutex_);
      if (done(news_)) return true;
      if (!news_.fault.ok()) return news_.fault;
      return false;
    });
  }

 private:
  template <typename Rejections>
  void NoteRejections(const Rejections& rejections) {
    for (const auto& rejection : rejections) {
      news_.fault.Update(absl::InternalError(absl::StrCat(
          "the scheduler rejected ", rejection.ShortDebugString())));
    }
  }

  std::mutex mutex_;
  News news_;
};

Shim::Shim(std::vector<Job> jobs)
    : jobs_(std::move(jobs)), inbox_(std::make_shared<Inbox>()) {}

Shim::~Shim() = default;

// Nodes stay drained until the scheduler knows all that runs on them, or it
// would give their room away twice.
absl::Status Shim::Connect(const std::string& grpc) {
  scheduler_ = std::make_unique<GrpcClient>(GrpcClientOptions{.address = grpc});
  inbox_ = std::make_shared<Inbox>(inbox_->Read().node_of);
  si::v1::RegisterResourceManagerRequest request;
  request.set_rmid(kRm);
  request.set_config(QueuesYaml());

  absl::Status status = scheduler_->RegisterResourceManager(request, inbox_);
  if (status.ok()) status = AddNodesAndJobs();
  if (status.ok()) status = SendTasks();
  if (status.ok()) status = EnableNodes();
  return status;
}

absl::Status Shim::AwaitLoss() {
  return inbox_->Await("the streams to break",
                       [](const News& news) { return news.lost; });
}

absl::Status Shim::EndJobs(const std::string& team) {
  si::v1::ApplicationRequest request;
  request.set_rmid(kRm);
  for (const Job& job : jobs_) {
    if (job.team == team) request.add_remove()->set_applicationid(job.id);
  }
  std::erase_if(jobs_, [&team](const Job& job) { return job.team == team; });
  const int released = inbox_->Read().released;
  absl::Status status = scheduler_->UpdateApplication(request);
  if (!status.ok()) return status;
  return inbox_->Await("the freed room to fill", [released](const News& news) {
    return news.released > released && news.running == kTaskSlots;
  });
}

absl::Status Shim::AddNodesAndJobs() {
  const bool recovering = !inbox_->Read().node_of.empty();
  si::v1::ApplicationRequest request;
  request.set_rmid(kRm);
  for (const Job& job : jobs_) {
    si::v1::AddApplicationRequest& application = *request.add_new_();
    application.set_applicationid(job.id);
    application.set_queuename(QueueOf(job.team));
    application.mutable_ugi()->set_user(job.team);
    if (recovering) {
      (*application.mutable_tags())["application.create.force"] = "true";
    }
  }
  absl::Status status =
      scheduler_->UpdateNode(AllNodes(si::v1::NodeInfo::CREATE_DRAIN));
  status.Update(scheduler_->UpdateApplication(request));
  if (!status.ok()) return status;
  return inbox_->Await("nodes and jobs to be accepted", [&](const News& news) {
    return news.nodes == kNodes && news.applications == request.new__size();
  });
}

// A task with a node is a replay; one without is an ask.
absl::Status Shim::SendTasks() {
  const std::map<std::string, std::string> node_of = inbox_->Read().node_of;
  si::v1::AllocationRequest request;
  request.set_rmid(kRm);
  for (const Job& job : jobs_) {
    for (int number = 1; number <= job.tasks; ++number) {
      si::v1::Allocation& task = *request.add_allocations();
      task.set_applicationid(job.id);
      task.set_allocationkey(absl::StrCat(job.id, "-", number));
      SetSize(*task.mutable_resourceperalloc(), kTaskCores, job.task_gib);
      const auto node = node_of.find(task.allocationkey());
      if (node != node_of.end()) task.set_nodeid(node->second);
    }
  }
  absl::Status status = scheduler_->UpdateAllocation(request);
  if (!status.ok()) return status;
  return inbox_->Await("the tasks to be taken", [&](const News& news) {
    return news.applications_with_tasks == std::ssize(jobs_) &&
           news.running == std::ssize(node_of);
  });
}

absl::Status Shim::EnableNodes() {
  absl::Status status =
      scheduler_->UpdateNode(AllNodes(si::v1::NodeInfo::DRAIN_TO_SCHEDULABLE));
  if (!status.ok()) return status;
  return inbox_->Await("the cluster to fill", [](const News& news) {
    return news.running == kTaskSlots;
  });
}

}  // namespace berth::demo
