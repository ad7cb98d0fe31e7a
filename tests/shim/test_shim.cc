#include "tests/shim/test_shim.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <utility>

#include "absl/strings/str_format.h"

namespace berth {

using absl::StrFormat;

std::string Cores(int cores) {
  return StrFormat("{ resources { key: 'vcore' value { value: %d } } }",
                   cores * 1000);
}

std::string Ask(const std::string& application, const std::string& key,
                int cores) {
  return Replay(application, key, cores, "");
}

std::string Replay(const std::string& application, const std::string& key,
                   int cores, const std::string& node) {
  return StrFormat(
      "allocations { applicationID: '%s' allocationKey: '%s' nodeID: '%s' "
      "resourcePerAlloc %s }",
      application, key, node, Cores(cores));
}

std::string Release(const std::string& application, const std::string& key) {
  return StrFormat(
      "releases { allocationsToRelease { applicationID: '%s' "
      "allocationKey: '%s' terminationType: STOPPED_BY_RM } }",
      application, key);
}

std::string NewApp(const std::string& id, const std::string& queue,
                   const std::string& user) {
  return StrFormat(
      "new { applicationID: '%s' queueName: '%s' ugi { user: '%s' } }", id,
      queue, user);
}

std::string NewNode(const std::string& id, int cores,
                    const std::string& action) {
  return StrFormat("nodes { nodeID: '%s' action: %s schedulableResource %s }",
                   id, action, Cores(cores));
}

void ParseText(const std::string& text, google::protobuf::Message& message) {
  EXPECT_TRUE(google::protobuf::TextFormat::MergeFromString(text, &message))
      << text;
}

Lines LinesOf(const si::v1::AllocationResponse& response) {
  Lines lines;
  const auto add = [&](const char* verb, const auto& entry,
                       const std::string& rest) {
    lines.push_back(StrFormat("%s %s/%s%s", verb, entry.applicationid(),
                              entry.allocationkey(), rest));
  };
  const auto id = [](const auto& entry) {
    EXPECT_EQ(entry.uuid(), entry.allocationid());
    return entry.uuid().empty() ? "" : " as " + entry.uuid();
  };
  for (const auto& entry : response.new_()) {
    add("new", entry, " on " + entry.nodeid() + id(entry));
  }
  for (const auto& entry : response.rejected()) {
    add("rejected ask", entry, ": " + entry.reason());
  }
  for (const auto& entry : response.rejectedallocations()) {
    add("rejected", entry, ": " + entry.reason());
  }
  for (const auto& entry : response.released()) {
    add("released", entry,
        " " + TerminationType_Name(entry.terminationtype()) + id(entry));
  }
  return lines;
}

Lines LinesOf(const si::v1::ApplicationResponse& response) {
  Lines lines;
  for (const auto& entry : response.accepted()) {
    lines.push_back("accepted " + entry.applicationid());
  }
  for (const auto& entry : response.rejected()) {
    lines.push_back(
        StrFormat("rejected %s: %s", entry.applicationid(), entry.reason()));
  }
  for (const auto& entry : response.updated()) {
    lines.push_back(entry.applicationid() + " is " + entry.state());
  }
  return lines;
}

Lines LinesOf(const si::v1::NodeResponse& response) {
  Lines lines;
  for (const auto& entry : response.accepted()) {
    lines.push_back("accepted " + entry.nodeid());
  }
  for (const auto& entry : response.rejected()) {
    lines.push_back(
        StrFormat("rejected %s: %s", entry.nodeid(), entry.reason()));
  }
  return lines;
}

class TestShim::Recorder final : public ResourceManagerCallback {
 public:
  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    Add(allocations, LinesOf(response));
  }
  void UpdateApplication(const si::v1::ApplicationResponse& response) override {
    Add(applications, LinesOf(response));
  }
  void UpdateNode(const si::v1::NodeResponse& response) override {
    Add(nodes, LinesOf(response));
  }
  void RegistrationLost(const absl::Status& cause) override {
    const std::lock_guard lock(mutex_);
    loss_ = cause;
    changed_.notify_all();
  }

  Lines TakeFirst(Lines& lines, size_t count) {
    const auto lock = Await([&] { return lines.size() >= count; });
    EXPECT_GE(lines.size(), count) << loss_;
    const auto end =
        lines.begin() + static_cast<ptrdiff_t>(std::min(count, lines.size()));
    Lines taken(lines.begin(), end);
    lines.erase(lines.begin(), end);
    return taken;
  }

  void TakeOne(Lines& lines, const std::string& start) {
    const auto find = [&] {
      return std::ranges::find_if(lines, [&](const std::string& line) {
        return line.starts_with(start);
      });
    };
    const auto lock = Await([&] { return find() != lines.end(); });
    ASSERT_TRUE(find() != lines.end())
        << "no " << start << " in " << testing::PrintToString(lines) << loss_;
    lines.erase(find());
  }

  absl::Status AwaitLoss() {
    const auto lock = Await([] { return false; });
    return loss_;
  }

  // Only for passing to the above.
  Lines allocations;
  Lines applications;
  Lines nodes;

 private:
  void Add(Lines& lines, const Lines& more) {
    const std::lock_guard lock(mutex_);
    lines.insert(lines.end(), more.begin(), more.end());
    changed_.notify_all();
  }

  std::unique_lock<std::mutex> Await(const std::function<bool()>& done) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::seconds(30),
                      [&] { return !loss_.ok() || done(); });
    return lock;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  absl::Status loss_;
};

TestShim::TestShim(SchedulerApi& scheduler, std::string rm)
    : scheduler_(scheduler),
      rm_(std::move(rm)),
      recorder_(std::make_shared<Recorder>()) {}

absl::Status TestShim::Register(const std::string& queues) {
  si::v1::RegisterResourceManagerRequest request;
  request.set_rmid(rm_);
  request.set_config(queues);
  auto recorder = std::make_shared<Recorder>();
  absl::Status status = scheduler_.RegisterResourceManager(request, recorder);
  if (status.ok()) recorder_ = std::move(recorder);
  return status;
}

void TestShim::SendAllocations(const std::string& entries) {
  EXPECT_EQ(scheduler_.UpdateAllocation(
                MakeRequest<si::v1::AllocationRequest>(rm_, entries)),
            absl::OkStatus());
}

void TestShim::SendApplications(const std::string& entries) {
  EXPECT_EQ(scheduler_.UpdateApplication(
                MakeRequest<si::v1::ApplicationRequest>(rm_, entries)),
            absl::OkStatus());
}

void TestShim::SendNodes(const std::string& entries) {
  EXPECT_EQ(
      scheduler_.UpdateNode(MakeRequest<si::v1::NodeRequest>(rm_, entries)),
      absl::OkStatus());
}

Lines TestShim::Allocations(size_t count) {
  return recorder_->TakeFirst(recorder_->allocations, count);
}

Lines TestShim::Applications(size_t count) {
  return recorder_->TakeFirst(recorder_->applications, count);
}

Lines TestShim::Nodes(size_t count) {
  return recorder_->TakeFirst(recorder_->nodes, count);
}

void TestShim::AddNode(const std::string& id, int cores) {
  SendNodes(NewNode(id, cores));
  recorder_->TakeOne(recorder_->nodes, "accepted " + id);
}

void TestShim::AddApp(const std::string& id, const std::string& queue,
                      const std::string& user) {
  SendApplications(NewApp(id, queue, user));
  recorder_->TakeOne(recorder_->applications, "accepted " + id);
}

void TestShim::Place(const std::string& application, const std::string& key,
                     int cores) {
  SendAllocations(Ask(application, key, cores));
  recorder_->TakeOne(recorder_->allocations,
                     StrFormat("new %s/%s on ", application, key));
}

void TestShim::Flush() {
  SendAllocations(Ask("no-such-application", "flush", 1));
  recorder_->TakeOne(recorder_->allocations,
                     "rejected no-such-application/flush");
}

absl::Status TestShim::AwaitLoss() { return recorder_->AwaitLoss(); }

}  // namespace berth
