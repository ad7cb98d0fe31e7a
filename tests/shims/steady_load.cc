#include "tests/shims/steady_load.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace berth {
namespace {

constexpr int kLoadNodes = 9;
constexpr int64_t kLoadNodeCores = 8;
constexpr char kLoadQueues[] = R"(
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        properties: {preemption.delay: 10ms}
        queues:
          - {name: low}
          - {name: high, resources: {guaranteed: {vcore: 24}}}
          - {name: gangs, resources: {guaranteed: {vcore: 16}}}
          - {name: services, resources: {guaranteed: {vcore: 8}}}
)";

void SetLoadCores(si::v1::Resource& resource, int64_t cores) {
  (*resource.mutable_resources())["vcore"].set_value(cores * 1000);
}

template <typename Request>
Request LoadRequest() {
  Request request;
  request.set_rmid("load");
  return request;
}

}  // namespace

SteadyLoad::SteadyLoad(SchedulerApi& scheduler, bool predicates, uint32_t seed)
    : scheduler_(scheduler), predicates_(predicates), random_(seed) {}

si::v1::RegisterResourceManagerRequest SteadyLoad::Registration() {
  auto request = LoadRequest<si::v1::RegisterResourceManagerRequest>();
  request.set_config(kLoadQueues);
  return request;
}

void SteadyLoad::Begin() {
  const std::lock_guard lock(mutex_);
  auto nodes = LoadRequest<si::v1::NodeRequest>();
  for (int i = 0; i < kLoadNodes; ++i) {
    si::v1::NodeInfo& node = *nodes.add_nodes();
    node.set_nodeid(absl::StrCat("node-", i));
    node.set_action(si::v1::NodeInfo::CREATE);
    SetLoadCores(*node.mutable_schedulableresource(), kLoadNodeCores);
    unanswered_.insert(node.nodeid());
  }
  EXPECT_EQ(scheduler_.UpdateNode(nodes), absl::OkStatus());
  for (const char* name : {"low", "high", "services"})
    AddApplication(name, name);
  auto asks = LoadRequest<si::v1::AllocationRequest>();
  for (const int64_t cores :
       {int64_t{1}, int64_t{2}, int64_t{3}, kOversizeCores}) {
    AskFor({.application = "services",
            .cores = cores,
            .length = absl::InfiniteDuration()},
           asks);
  }
  EXPECT_EQ(scheduler_.UpdateAllocation(asks), absl::OkStatus());
}

void SteadyLoad::Step(bool more) {
  const std::lock_guard lock(mutex_);
  auto request = LoadRequest<si::v1::AllocationRequest>();
  const absl::Time now = absl::Now();
  std::vector<std::string> due;
  for (const auto& [key, task] : tasks_) {
    if (task.ends <= now) due.push_back(key);
  }
  for (const std::string& key : due) End(key, request);
  if (more) AddWork(request);
  if (request.allocations_size() > 0 || request.has_releases()) {
    EXPECT_EQ(scheduler_.UpdateAllocation(request), absl::OkStatus());
  }
  RemoveEndedGangs();
}

std::vector<std::string> SteadyLoad::Outstanding() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names(unanswered_.begin(), unanswered_.end());
  for (const auto& [key, task] : tasks_) {
    if (task.application != "services" ||
        (task.node.empty() && task.cores != kOversizeCores))
      names.push_back(absl::StrCat(task.application, "/", key, "@", task.node));
  }
  return names;
}

std::map<std::string, std::string> SteadyLoad::Running() {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> running;
  for (const auto& [key, task] : tasks_) {
    if (!task.node.empty()) running[task.application + "/" + key] = task.node;
  }
  return running;
}

SteadyLoad::Tally SteadyLoad::tally() {
  const std::lock_guard lock(mutex_);
  return tally_;
}

absl::Status SteadyLoad::Predicates(const si::v1::PredicatesArgs& args) {
  const std::lock_guard lock(mutex_);
  if (!Refuses(args.allocationkey(), args.nodeid())) return absl::OkStatus();
  ++tally_.refusals;
  return absl::FailedPreconditionError("tainted");
}

si::v1::PreemptionPredicatesResponse SteadyLoad::PreemptionPredicates(
    const si::v1::PreemptionPredicatesArgs& args) {
  const std::lock_guard lock(mutex_);
  auto response = ResourceManagerCallback::PreemptionPredicates(args);
  response.set_success(!Refuses(args.allocationkey(), args.nodeid()));
  return response;
}

void SteadyLoad::UpdateAllocation(const si::v1::AllocationResponse& response) {
  const std::lock_guard lock(mutex_);
  for (const auto& placement : response.new_()) NotePlacement(placement);
  for (const auto& rejection : response.rejectedallocations())
    ADD_FAILURE() << rejection.ShortDebugString();
  for (const auto& release : response.released()) NoteRelease(release);
}

void SteadyLoad::UpdateApplication(
    const si::v1::ApplicationResponse& response) {
  const std::lock_guard lock(mutex_);
  EXPECT_EQ(response.rejected_size(), 0) << response.ShortDebugString();
  for (const auto& entry : response.accepted())
    NoteAnswer(entry.applicationid());
  for (const auto& entry : response.updated()) {
    const std::string before =
        std::exchange(states_[entry.applicationid()], entry.state());
    EXPECT_NE(before, entry.state()) << entry.applicationid();
    EXPECT_EQ(before.empty(), entry.state() == "Accepted")
        << entry.applicationid() << " was " << before << ", is "
        << entry.state();
  }
}

void SteadyLoad::UpdateNode(const si::v1::NodeResponse& response) {
  const std::lock_guard lock(mutex_);
  EXPECT_EQ(response.rejected_size(), 0) << response.ShortDebugString();
  for (const auto& entry : response.accepted()) NoteAnswer(entry.nodeid());
}

void SteadyLoad::RegistrationLost(const absl::Status& cause) {
  ADD_FAILURE() << cause;
}

int SteadyLoad::Between(int low, int high) {
  return std::uniform_int_distribution(low, high)(random_);
}

int SteadyLoad::CountOf(const std::string& application) const {
  return static_cast<int>(std::ranges::count_if(tasks_, [&](const auto& entry) {
    return entry.second.application == application;
  }));
}

bool SteadyLoad::Refuses(const std::string& key,
                         const std::string& node) const {
  const auto found = tasks_.find(key);
  return found != tasks_.end() && found->second.picky && node < "node-3";
}

void SteadyLoad::AddApplication(const std::string& id, const std::string& queue,
                                int gang_size) {
  auto request = LoadRequest<si::v1::ApplicationRequest>();
  si::v1::AddApplicationRequest& entry = *request.add_new_();
  entry.set_applicationid(id);
  entry.set_queuename("root." + queue);
  entry.mutable_ugi()->set_user("alice");
  if (gang_size > 0) SetLoadCores(*entry.mutable_placeholderask(), gang_size);
  unanswered_.insert(id);
  EXPECT_EQ(scheduler_.UpdateApplication(request), absl::OkStatus());
}

void SteadyLoad::AskFor(Task task, si::v1::AllocationRequest& request) {
  si::v1::Allocation& ask = *request.add_allocations();
  ask.set_applicationid(task.application);
  ask.set_allocationkey(absl::StrCat("task-", ++serial_));
  SetLoadCores(*ask.mutable_resourceperalloc(), task.cores);
  ask.mutable_preemptionpolicy()->set_allowpreemptself(true);
  ask.mutable_preemptionpolicy()->set_allowpreemptother(true);
  ask.set_placeholder(task.placeholder);
  if (gangs_.contains(task.application)) ask.set_taskgroupname("members");
  // A real ask that no placeholder suits would wait long in a full cluster.
  const auto gang = gangs_.find(task.application);
  const int lot = gang == gangs_.end() ? Between(0, 3) : gang->second.size;
  task.picky = predicates_ && lot == 3;
  tasks_[ask.allocationkey()] = std::move(task);
}

void SteadyLoad::AddWork(si::v1::AllocationRequest& request) {
  for (int count = CountOf("low"); count < 60; ++count) {
    AskFor({.application = "low",
            .cores = Between(1, 2),
            .length = absl::Milliseconds(Between(100, 900))},
           request);
  }
  if (absl::Now() >= next_burst_ && CountOf("high") == 0) {
    next_burst_ = absl::Now() + absl::Milliseconds(300);
    for (int i = 0; i < 6; ++i) {
      AskFor({.application = "high",
              .cores = Between(1, 4),
              .length = absl::Milliseconds(Between(20, 100))},
             request);
    }
  }
  if (gangs_.size() < 3) {
    const std::string id = absl::StrCat("gang-", ++serial_);
    const int size = Between(2, 5);
    gangs_[id] = {.size = size, .left = size};
    AddApplication(id, "gangs", size);
    for (int i = 0; i < size; ++i) {
      AskFor({.application = id,
              .length = absl::InfiniteDuration(),
              .placeholder = true},
             request);
    }
  }
}

void SteadyLoad::End(const std::string& key,
                     si::v1::AllocationRequest& request) {
  const Task task = std::move(tasks_.extract(key).mapped());
  used_[task.node] -= task.cores;
  auto& release = *request.mutable_releases()->add_allocationstorelease();
  release.set_applicationid(task.application);
  release.set_allocationkey(key);
  release.set_terminationtype(task.release);
  if (task.release == si::v1::STOPPED_BY_RM) unanswered_.insert(key);
  if (!task.placeholder && gangs_.contains(task.application))
    --gangs_[task.application].left;
}

// A real ask that was placed elsewhere leaves its placeholder behind.
void SteadyLoad::RemoveEndedGangs() {
  std::erase_if(gangs_, [this](const auto& gang) {
    if (gang.second.left > 0) return false;
    std::erase_if(tasks_, [&](const auto& entry) {
      if (entry.second.application != gang.first) return false;
      used_[entry.second.node] -= entry.second.cores;
      unanswered_.insert(entry.first);
      return true;
    });
    auto request = LoadRequest<si::v1::ApplicationRequest>();
    request.add_remove()->set_applicationid(gang.first);
    EXPECT_EQ(scheduler_.UpdateApplication(request), absl::OkStatus());
    return true;
  });
}

void SteadyLoad::NotePlacement(const si::v1::Allocation& placement) {
  const std::string& key = placement.allocationkey();
  const auto found = tasks_.find(key);
  ASSERT_TRUE(found != tasks_.end() && found->second.node.empty())
      << key << " is placed twice";
  Task& task = found->second;
  task.node = placement.nodeid();
  task.ends = absl::Now() + task.length;
  ++tally_.placements;
  EXPECT_LE(used_[task.node] += task.cores, kLoadNodeCores) << task.node;
  EXPECT_FALSE(Refuses(key, task.node)) << key << " on " << task.node;
  EXPECT_TRUE(arriving_.empty() || arriving_ == task.application)
      << arriving_ << " is placed in part";
  arriving_.clear();
  if (!task.placeholder) return;

  Gang& gang = gangs_[task.application];
  if (++gang.placed < gang.size) {
    arriving_ = task.application;
    return;
  }
  auto request = LoadRequest<si::v1::AllocationRequest>();
  for (int i = 0; i < gang.size; ++i) {
    AskFor({.application = task.application,
            .length = absl::Milliseconds(Between(10, 80))},
           request);
  }
  EXPECT_EQ(scheduler_.UpdateAllocation(request), absl::OkStatus());
}

void SteadyLoad::NoteRelease(const si::v1::AllocationRelease& release) {
  const std::string& key = release.allocationkey();
  const si::v1::TerminationType type = release.terminationtype();
  if (type == si::v1::STOPPED_BY_RM) return NoteAnswer(key);
  const auto found = tasks_.find(key);
  if (found == tasks_.end()) {
    EXPECT_TRUE(unanswered_.contains(key)) << key << " is long gone";
    return;
  }
  Task& task = found->second;
  EXPECT_NE(task.node, "") << key << " is recalled before it is placed";
  EXPECT_EQ(std::exchange(task.release, type), si::v1::STOPPED_BY_RM)
      << key << " is recalled twice";
  task.ends = absl::Now() + absl::Milliseconds(Between(0, 20));
  tally_.preemptions += type == si::v1::PREEMPTED_BY_SCHEDULER;
  tally_.replacements += type == si::v1::PLACEHOLDER_REPLACED;
}

void SteadyLoad::NoteAnswer(const std::string& id) {
  EXPECT_EQ(unanswered_.erase(id), 1) << id << " is answered twice";
}

}  // namespace berth
