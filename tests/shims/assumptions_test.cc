// Gangs whose predicates depend on their other members, through the C++ client.

#include <functional>
#include <map>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/shims/session_fixture.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

// Nodes by key.
using Pods = std::map<std::string, std::string>;
using Rule = std::function<bool(const std::string& key, const std::string& node,
                                const Pods& pods)>;

// Its predicates see what it has bound and what it has assumed.
class AssumingShim final : public ResourceManagerCallback {
 public:
  struct Seen {
    Pods bound;
    Lines victims;
    bool unschedulable = false;
  };

  explicit AssumingShim(Rule rule) : rule_(std::move(rule)) {}

  Seen seen() {
    const std::lock_guard lock(mutex_);
    return seen_;
  }

  CallbackOffers offers() const override {
    return {.predicates = true, .scheduling_states = true, .assumptions = true};
  }
  absl::Status Predicates(const si::v1::PredicatesArgs& args) override {
    return rule_(args.allocationkey(), args.nodeid(), pods_)
               ? absl::OkStatus()
               : absl::FailedPreconditionError("affinity");
  }
  si::v1::PreemptionPredicatesResponse PreemptionPredicates(
      const si::v1::PreemptionPredicatesArgs& args) override {
    si::v1::PreemptionPredicatesResponse response;
    response.set_success(rule_(args.allocationkey(), args.nodeid(), pods_));
    response.set_index(args.startindex());
    return response;
  }
  absl::Status Assume(const si::v1::PredicatesArgs& member) override {
    EXPECT_TRUE(pods_.emplace(member.allocationkey(), member.nodeid()).second);
    return absl::OkStatus();
  }
  void Forget(const si::v1::PredicatesArgs& member) override {
    EXPECT_EQ(pods_.erase(member.allocationkey()), 1);
  }
  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    const std::lock_guard lock(mutex_);
    EXPECT_EQ(pods_, seen_.bound) << "an assumption was not undone";
    for (const auto& one : response.new_()) {
      if (one.placeholder()) pods_[one.allocationkey()] = one.nodeid();
    }
    seen_.bound = pods_;
    for (const auto& one : response.released()) {
      if (one.terminationtype() == si::v1::PREEMPTED_BY_SCHEDULER)
        seen_.victims.push_back(one.allocationkey());
    }
  }
  void UpdateContainerSchedulingState(
      const si::v1::UpdateContainerSchedulingStateRequest&) override {
    const std::lock_guard lock(mutex_);
    seen_.unschedulable = true;
  }
  void UpdateApplication(const si::v1::ApplicationResponse&) override {}
  void UpdateNode(const si::v1::NodeResponse&) override {}

 private:
  const Rule rule_;
  Pods pods_;
  std::mutex mutex_;
  Seen seen_;
};

// A node's zone is the last letter of its id.
bool NearTheDriver(const std::string& key, const std::string& node,
                   const Pods& pods) {
  return key == "m0" ||
         (pods.contains("m0") && pods.at("m0").back() == node.back());
}

bool Apart(const std::string& /*key*/, const std::string& node,
           const Pods& pods) {
  return std::ranges::none_of(
      pods, [&](const auto& pod) { return pod.second == node; });
}

class AssumptionsTest : public SessionTest {
 protected:
  AssumptionsTest() { Start(); }

  void Begin(Rule rule, const Words& nodes, int cores) {
    callback_ = std::make_shared<AssumingShim>(std::move(rule));
    auto request =
        MakeRequest<si::v1::RegisterResourceManagerRequest>("rm", "");
    request.set_config(
        "partitions: [{name: default, queues: [{name: root, submitacl: '*', "
        "queues: [{name: a, resources: {guaranteed: {vcore: 8}}}, "
        "{name: b}]}]}]");
    ASSERT_EQ(client_.RegisterResourceManager(request, callback_),
              absl::OkStatus());
    for (const std::string& node : nodes) shim_.SendNodes(NewNode(node, cores));
  }

  // They are m0, m1 and so on, of two cores each, and old enough to preempt.
  void SendGang(int members) {
    shim_.SendApplications(absl::StrFormat(
        "new { applicationID: 'job' queueName: 'root.a' ugi { user: 'alice' } "
        "placeholderAsk %s }",
        Cores(2 * members)));
    for (int i = 0; i < members; ++i) {
      shim_.SendAllocations(absl::StrFormat(
          "allocations { applicationID: 'job' allocationKey: 'm%d' "
          "resourcePerAlloc %s placeholder: true taskGroupName: 'w' "
          "preemptionPolicy { allowPreemptOther: true } "
          "allocationTags { key: 'creationTime' value: '1700000000' } }",
          i, Cores(2)));
    }
  }

  Pods AwaitBound(size_t count) {
    Eventually("the gang is bound",
               [&] { return callback_->seen().bound.size() >= count; });
    return callback_->seen().bound;
  }

  std::shared_ptr<AssumingShim> callback_;
  SessionClient client_{Options()};
  TestShim shim_{client_};
};

TEST_F(AssumptionsTest, WorkersJoinTheDriverInTheOneZoneThatHoldsThemAll) {
  Begin(NearTheDriver, {"1a", "2b", "3c", "4a", "5b", "6c", "7c"}, 2);
  SendGang(3);
  for (const auto& [key, node] : AwaitBound(3)) EXPECT_EQ(node.back(), 'c');
}

TEST_F(AssumptionsTest, FourThatExcludeEachOtherBindNoneUntilAFourthNodeComes) {
  Begin(Apart, {"1", "2", "3"}, 8);
  SendGang(4);
  Eventually("the gang is reported",
             [&] { return callback_->seen().unschedulable; });
  EXPECT_THAT(callback_->seen().bound, IsEmpty());
  shim_.SendNodes(NewNode("4", 8));
  EXPECT_EQ(AwaitBound(4).size(), 4);
}

TEST_F(AssumptionsTest, TwoThatExcludeEachOtherStopTwoTasksOnEachNode) {
  Begin(Apart, {"1", "2"}, 4);
  shim_.SendApplications(NewApp("hog", "root.b"));
  for (int i = 0; i < 8; ++i) {
    shim_.SendAllocations(
        Replay("hog", absl::StrCat("t", i), 1, absl::StrCat(1 + i % 2)));
  }
  SendGang(2);
  Eventually("four are stopped",
             [&] { return callback_->seen().victims.size() > 3; });
  for (const std::string& key : callback_->seen().victims) {
    shim_.SendAllocations(absl::StrFormat(
        "releases { allocationsToRelease { applicationID: 'hog' allocationKey: "
        "'%s' terminationType: PREEMPTED_BY_SCHEDULER } }",
        key));
  }
  EXPECT_THAT(AwaitBound(2), ElementsAre(Pair("m0", "1"), Pair("m1", "2")));
  EXPECT_EQ(callback_->seen().victims.size(), 4);
}

}  // namespace
}  // namespace berth
