// A whole shim: it runs shell commands on this machine, each when Berth has
// placed it on one of the machine's cores.
//
//   process_shim [--connect ADDRESS]... [--cores N] [--gpus N] COMMAND...
//
// With --gpus, each command also gets one GPU, in CUDA_VISIBLE_DEVICES.
//
// Without --connect, the scheduler runs within this process. With it, the
// commands run on and each starts once, whatever becomes of the servers.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "rmproxy/embedded_scheduler.h"
#include "shims/session_client.h"

namespace {

constexpr char kRm[] = "processes";
constexpr char kApplication[] = "commands";
constexpr char kGpu[] = "nvidia.com/gpu";
constexpr char kDevices[] = "berth.io/devices";

void SetSize(si::v1::Resource& resource, int64_t cores, int64_t gpus) {
  (*resource.mutable_resources())["vcore"].set_value(cores * 1000);
  if (gpus > 0) (*resource.mutable_resources())[kGpu].set_value(gpus);
}

class ProcessShim final : public berth::ResourceManagerCallback {
 public:
  ProcessShim(berth::SchedulerApi& scheduler,
              const std::vector<std::string>& commands)
      : scheduler_(scheduler) {
    for (const std::string& command : commands)
      tasks_[absl::StrCat("task-", tasks_.size() + 1)].command = command;
  }

  // Requests keep their order, so none has to wait for the answer to another.
  absl::Status Submit(int cores, int gpus) {
    si::v1::NodeRequest nodes;
    nodes.set_rmid(kRm);
    si::v1::NodeInfo& node = *nodes.add_nodes();
    node.set_nodeid("localhost");
    node.set_action(si::v1::NodeInfo::CREATE);
    SetSize(*node.mutable_schedulableresource(), cores, gpus);
    (*node.mutable_attributes())[kDevices] = absl::StrCat(kGpu, "=", gpus);

    si::v1::ApplicationRequest applications;
    applications.set_rmid(kRm);
    si::v1::AddApplicationRequest& application = *applications.add_new_();
    application.set_applicationid(kApplication);
    application.mutable_ugi()->set_user("example");
    (*application.mutable_tags())["namespace"] = "processes";

    si::v1::AllocationRequest asks;
    asks.set_rmid(kRm);
    for (size_t i = 1; i <= tasks_.size(); ++i) {
      si::v1::Allocation& ask = *asks.add_allocations();
      ask.set_applicationid(kApplication);
      ask.set_allocationkey(absl::StrCat("task-", i));
      SetSize(*ask.mutable_resourceperalloc(), 1, gpus > 0 ? 1 : 0);
    }
    absl::Status status = scheduler_.UpdateNode(nodes);
    if (status.ok()) status = scheduler_.UpdateApplication(applications);
    if (status.ok()) status = scheduler_.UpdateAllocation(asks);
    return status;
  }

  // Releases each task when its process ends. Returns when all have, or when
  // none runs and no more can start.
  absl::Status Wait() {
    std::unique_lock lock(mutex_);
    for (size_t ended = 0; ended < tasks_.size(); ++ended) {
      changed_.wait(lock, [this] { return !running_.empty() || !fault_.ok(); });
      if (running_.empty()) return fault_;
      lock.unlock();
      // It stays a zombie for now, so that its id is safe to signal.
      siginfo_t child{};
      waitid(P_ALL, 0, &child, WEXITED | WNOWAIT);
      lock.lock();
      waitpid(child.si_pid, nullptr, 0);
      if (const auto entry = running_.extract(child.si_pid))
        End(entry.mapped(), child.si_code == CLD_EXITED
                                ? child.si_status
                                : 128 + child.si_status);
    }
    if (failures_ == 0) return absl::OkStatus();
    return absl::UnknownError(
        absl::StrCat(failures_, " of the commands failed"));
  }

  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    const std::lock_guard lock(mutex_);
    for (const si::v1::Allocation& placement : response.new_())
      Start(placement);
    for (const auto& rejection : response.rejectedallocations())
      Fail(absl::FailedPreconditionError(rejection.reason()));
    for (const si::v1::AllocationRelease& release : response.released()) {
      // Berth wants the room back, and charges it until End() confirms.
      for (const auto& [pid, key] : running_) {
        if (key != release.allocationkey()) continue;
        tasks_[key].release = release.terminationtype();
        kill(pid, SIGTERM);
      }
    }
  }

  void UpdateApplication(const si::v1::ApplicationResponse& response) override {
    const std::lock_guard lock(mutex_);
    for (const auto& rejection : response.rejected())
      Fail(absl::FailedPreconditionError(rejection.reason()));
  }

  void UpdateNode(const si::v1::NodeResponse& response) override {
    const std::lock_guard lock(mutex_);
    for (const auto& rejection : response.rejected())
      Fail(absl::FailedPreconditionError(rejection.reason()));
  }

  void RegistrationLost(const absl::Status& cause) override {
    const std::lock_guard lock(mutex_);
    Fail(cause);
  }

 private:
  struct Task {
    std::string command;
    si::v1::TerminationType release = si::v1::STOPPED_BY_RM;
  };

  void Start(const si::v1::Allocation& placement) {
    const std::string& key = placement.allocationkey();
    std::vector<std::string> line = {"/usr/bin/env", "/bin/sh", "-c",
                                     tasks_[key].command};
    // The tag is like `nvidia.com/gpu=0,3`.
    if (const auto tag = placement.allocationtags().find(kDevices);
        tag != placement.allocationtags().end()) {
      line.insert(
          line.begin() + 1,
          "CUDA_VISIBLE_DEVICES" + tag->second.substr(tag->second.find('=')));
    }
    std::vector<char*> words(line.size() + 1);
    for (size_t i = 0; i < line.size(); ++i) words[i] = line[i].data();
    std::cout << key + " starts\n" << std::flush;
    pid_t pid = 0;
    if (const int error = posix_spawn(&pid, words[0], nullptr, nullptr,
                                      words.data(), environ)) {
      return Fail(absl::UnavailableError(
          absl::StrCat("cannot start ", key, ": ", std::strerror(error))));
    }
    running_[pid] = key;
    changed_.notify_all();
  }

  void End(const std::string& key, int status) {
    std::cout << absl::StrCat(key, " ended with status ", status, "\n")
              << std::flush;
    if (status != 0) ++failures_;
    si::v1::AllocationRequest request;
    request.set_rmid(kRm);
    auto& release = *request.mutable_releases()->add_allocationstorelease();
    release.set_applicationid(kApplication);
    release.set_allocationkey(key);
    release.set_terminationtype(tasks_[key].release);
    Fail(scheduler_.UpdateAllocation(request));
  }

  // Keeps the first error.
  void Fail(const absl::Status& status) {
    fault_.Update(status);
    changed_.notify_all();
  }

  berth::SchedulerApi& scheduler_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Task> tasks_;
  std::map<pid_t, std::string> running_;
  int failures_ = 0;
  absl::Status fault_;
};

struct Arguments {
  std::vector<std::string> addresses;
  int cores = 2;
  int gpus = 0;
  std::vector<std::string> commands;
};

std::optional<Arguments> Parse(const std::vector<std::string>& words) {
  Arguments arguments;
  for (size_t i = 0; i < words.size(); ++i) {
    const bool has_value = i + 1 < words.size();
    if (words[i] == "--connect" && has_value) {
      arguments.addresses.push_back(words[++i]);
    } else if (words[i] == "--cores" && has_value) {
      if (!absl::SimpleAtoi(words[++i], &arguments.cores)) return std::nullopt;
    } else if (words[i] == "--gpus" && has_value) {
      if (!absl::SimpleAtoi(words[++i], &arguments.gpus)) return std::nullopt;
    } else if (words[i].starts_with("-")) {
      return std::nullopt;
    } else {
      arguments.commands.push_back(words[i]);
    }
  }
  if (arguments.commands.empty() || arguments.cores < 1 || arguments.gpus < 0)
    return std::nullopt;
  return arguments;
}

// The one line in which an embedded scheduler and a remote one differ.
std::unique_ptr<berth::SchedulerApi> MakeScheduler(
    const berth::SessionOptions& options) {
  if (options.addresses.empty()) return berth::MakeEmbeddedScheduler();
  return std::make_unique<berth::SessionClient>(options);
}

}  // namespace

int main(int argc, char** argv) {
  const std::optional<Arguments> arguments = Parse({argv + 1, argv + argc});
  if (!arguments.has_value()) {
    std::cerr << "usage: process_shim [--connect ADDRESS]... [--cores N] "
                 "[--gpus N] COMMAND...\nThe defaults are 2 cores and no GPU. "
                 "There is at least 1 core.\n";
    return 2;
  }
  const auto scheduler = MakeScheduler({.addresses = arguments->addresses});
  const auto shim =
      std::make_shared<ProcessShim>(*scheduler, arguments->commands);

  si::v1::RegisterResourceManagerRequest registration;
  registration.set_rmid(kRm);
  absl::Status status = scheduler->RegisterResourceManager(registration, shim);
  if (status.ok()) status = shim->Submit(arguments->cores, arguments->gpus);
  if (status.ok()) status = shim->Wait();
  if (!status.ok()) std::cerr << "process_shim: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
