#include "cli/demo/live_shim.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/demo/live_workload.h"
#include "cli/demo/workload.h"
#include "core/quantity.h"
#include "shims/grpc_client.h"

namespace berth::demo {
namespace {

constexpr int kStepsPerSecond = 2;
// A job that has waited this long is cancelled by its owner.
constexpr int kPatienceSteps = 240 * kStepsPerSecond;
// A free place in a crowd is taken after this many steps, on average.
constexpr int kArrivalSteps = 12;
constexpr int kNodesPerRack = 12;
constexpr const char* kUsers[] = {"amara", "bo", "chen", "dana", "emil"};

void WriteSize(const Size& size, int count, si::v1::Resource& resource) {
  auto& amounts = *resource.mutable_resources();
  amounts[kVcore].set_value(int64_t{size.cores} * count * 1000);
  amounts[kMemory].set_value((int64_t{size.gib} * count) << 30);
  if (size.gpus > 0) {
    amounts["nvidia.com/gpu"].set_value(int64_t{size.gpus} * count);
  }
}

si::v1::NodeRequest LiveNodes() {
  si::v1::NodeRequest request;
  request.set_rmid(kRm);
  for (const NodeKind& kind : LiveNodeKinds()) {
    for (int index = 0; index < kind.count; ++index) {
      si::v1::NodeInfo& node = *request.add_nodes();
      node.set_nodeid(absl::StrFormat("%s-%02d", kind.prefix, index + 1));
      node.set_action(index < kind.count - kind.drained
                          ? si::v1::NodeInfo::CREATE
                          : si::v1::NodeInfo::CREATE_DRAIN);
      (*node.mutable_attributes())["si/rackname"] =
          absl::StrCat(kind.prefix, "-rack-", index / kNodesPerRack + 1);
      WriteSize(kind.size, 1, *node.mutable_schedulableresource());
    }
  }
  return request;
}

// Callbacks only note what is to be sent; TakeStep() hands it over.
class LiveJobs final : public ResourceManagerCallback {
 public:
  struct Step {
    si::v1::ApplicationRequest applications;
    si::v1::AllocationRequest allocations;
    bool any_placed = false;
    bool lost = false;
  };

  void UpdateApplication(const si::v1::ApplicationResponse& response) override {
    const std::lock_guard lock(mutex_);
    for (const auto& accepted : response.accepted()) {
      const auto job = jobs_.find(accepted.applicationid());
      if (job == jobs_.end()) continue;
      AskFor(job->first, job->second,
             job->second.kind->gang ? Part::kPlaceholders : Part::kTasks);
    }
  }

  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    const std::lock_guard lock(mutex_);
    for (const auto& placed : response.new_()) {
      next_.any_placed = true;
      const auto job = jobs_.find(placed.applicationid());
      if (job == jobs_.end() || job->second.started) continue;
      job->second.started = true;
      job->second.last_step = now_ + job->second.run_steps;
      if (job->second.kind->gang) AskFor(job->first, job->second, Part::kTasks);
    }
    // What the scheduler ends holds its room until the RM confirms.
    for (const auto& released : response.released()) {
      if (released.terminationtype() != si::v1::STOPPED_BY_RM) {
        AddRelease() = released;
      }
    }
  }

  void UpdateNode(const si::v1::NodeResponse& /*response*/) override {}

  void RegistrationLost(const absl::Status& /*cause*/) override {
    const std::lock_guard lock(mutex_);
    next_.lost = true;
  }

  Step TakeStep() {
    const std::lock_guard lock(mutex_);
    EndDueJobs();
    for (const JobKind& kind : LiveJobKinds()) {
      const auto present = std::ranges::count_if(
          jobs_, [&kind](const auto& job) { return job.second.kind == &kind; });
      for (auto place = present; place < kind.crowd; ++place) {
        if (now_ == 0 || Between(1, kArrivalSteps) == 1) Submit(kind);
      }
    }
    ++now_;
    next_.applications.set_rmid(kRm);
    next_.allocations.set_rmid(kRm);
    return std::exchange(next_, {});
  }

 private:
  enum class Part { kPlaceholders, kTasks };

  struct LiveJob {
    const JobKind* kind;
    int tasks;
    int run_steps;
    int64_t last_step;
    bool started;
  };

  int Between(int least, int most) {
    return std::uniform_int_distribution(least, most)(random_);
  }

  si::v1::AllocationRelease& AddRelease() {
    return *next_.allocations.mutable_releases()->add_allocationstorelease();
  }

  void Submit(const JobKind& kind) {
    const int steps = kind.most_seconds * kStepsPerSecond;
    const LiveJob job = {
        .kind = &kind,
        .tasks = Between((kind.most_tasks + 1) / 2, kind.most_tasks),
        // The first jobs are as if under way, so that some end soon.
        .run_steps = Between(now_ == 0 ? steps / 10 : steps / 2, steps),
        .last_step = now_ + kPatienceSteps,
        .started = false};
    const std::string id = absl::StrCat(kind.prefix, "-", ++submitted_);
    jobs_.emplace(id, job);

    si::v1::AddApplicationRequest& entry = *next_.applications.add_new_();
    entry.set_applicationid(id);
    entry.set_queuename(kind.queue);
    entry.mutable_ugi()->set_user(kUsers[random_() % std::size(kUsers)]);
    if (kind.gang) {
      WriteSize(kind.task, job.tasks, *entry.mutable_placeholderask());
    }
  }

  void AskFor(const std::string& id, const LiveJob& job, Part part) {
    const bool placeholder = part == Part::kPlaceholders;
    for (int number = 1; number <= job.tasks; ++number) {
      si::v1::Allocation& ask = *next_.allocations.add_allocations();
      ask.set_applicationid(id);
      ask.set_allocationkey(
          absl::StrCat(id, placeholder ? "-placeholder-" : "-", number));
      ask.set_placeholder(placeholder);
      if (job.kind->gang) ask.set_taskgroupname("workers");
      WriteSize(job.kind->task, 1, *ask.mutable_resourceperalloc());
    }
  }

  void EndDueJobs() {
    std::erase_if(jobs_, [this](const auto& entry) {
      const auto& [id, job] = entry;
      if (job.last_step > now_) return false;
      if (job.started) {
        si::v1::AllocationRelease& release = AddRelease();
        release.set_applicationid(id);
        release.set_terminationtype(si::v1::STOPPED_BY_RM);
      } else {
        next_.applications.add_remove()->set_applicationid(id);
      }
      return true;
    });
  }

  std::mutex mutex_;
  std::mt19937 random_;
  std::map<std::string, LiveJob> jobs_;
  Step next_;
  int64_t now_ = 0;
  int64_t submitted_ = 0;
};

}  // namespace

absl::Status RunLiveShim(const std::string& grpc) {
  const auto jobs = std::make_shared<LiveJobs>();
  GrpcClient scheduler(GrpcClientOptions{.address = grpc});
  si::v1::RegisterResourceManagerRequest request;
  request.set_rmid(kRm);
  request.set_config(LiveQueuesYaml());
  absl::Status status = scheduler.RegisterResourceManager(request, jobs);
  if (status.ok()) status = scheduler.UpdateNode(LiveNodes());

  bool announced = false;
  while (status.ok()) {
    const LiveJobs::Step step = jobs->TakeStep();
    if (step.lost) break;
    if (step.any_placed && !std::exchange(announced, true)) {
      std::cout << kLiveShimReady << '\n' << std::flush;
    }
    status = scheduler.UpdateApplication(step.applications);
    status.Update(scheduler.UpdateAllocation(step.allocations));
    std::this_thread::sleep_for(
        std::chrono::milliseconds(1000 / kStepsPerSecond));
  }
  return status;
}

}  // namespace berth::demo
