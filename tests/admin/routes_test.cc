// The routes under /ws/v1, on a scheduler in this process.
#include "admin/routes/routes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <string>

#include "absl/strings/str_cat.h"
#include "admin/json/json.h"
#include "cli/json_view.h"
#include "rmproxy/rm_proxy.h"
#include "tests/shim/test_shim.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::UnorderedElementsAre;

constexpr char kQueues[] = R"(
partitions:
  - queues:
      - name: root
        submitacl: "*"
        queues:
          - name: a
            resources: {guaranteed: {vcore: 2}, max: {vcore: 4}}
            limits: [{groups: [alice], maxresources: {vcore: 4}}]
          - name: b
)";

Lines Column(const JsonView& list, const char* field) {
  Lines column;
  for (const JsonView& entry : list.List()) {
    column.push_back(entry[field].Text());
  }
  return column;
}

// alice's `etl` runs 3 cores in root.a on `rack/1`, which has 10, and waits for
// 2 more. bob's `idle` has asked for nothing, and `lost` was rejected.
class RoutesTest : public testing::Test {
 protected:
  void SetUp() override {
    AddRestRoutes(router_, proxy_.admin());
    ASSERT_EQ(shim_.Register(kQueues), absl::OkStatus());
    shim_.AddNode("rack/1", 10);
    shim_.SendApplications(NewApp("lost", "root.nowhere"));
    shim_.AddApp("etl");
    shim_.AddApp("idle", "root.b", "bob");
    shim_.Place("etl", "runs", 3);
    shim_.SendAllocations(Ask("etl", "waits", 2));
    shim_.Flush();
  }

  JsonView Handle(const HttpRequest& request, int status = 200) {
    const HttpResponse response = router_.Handle(request);
    EXPECT_EQ(response.status, status) << request.target << response.body;
    EXPECT_EQ(FindHeader(response.headers, "Content-Type"),
              "application/json; charset=UTF-8");
    return JsonView(bodies_.emplace_back(ParseJson(response.body).value()));
  }
  // A target without a leading slash is under the partition.
  JsonView Get(const std::string& target, int status = 200) {
    return Handle(
        {.method = "GET",
         .target = absl::StrCat(
             target[0] == '/' ? "/ws/v1" : "/ws/v1/partition/default/",
             target)},
        status);
  }
  JsonView Validate(const std::string& text, const absl::Status& fault = {}) {
    return Handle({.method = "POST",
                   .target = "/ws/v1/validate-conf",
                   .body = text,
                   .body_fault = fault});
  }

  RmProxy proxy_;
  TestShim shim_{proxy_};
  Router router_{{}};
  std::deque<boost::json::value> bodies_;
};

TEST_F(RoutesTest, PartitionSumsItsNodesAndApplications) {
  const JsonView partition = Get("/partitions").List().at(0);
  EXPECT_EQ(partition["clusterId"].Text(), "rm");
  EXPECT_EQ(partition["name"].Text(), "default");
  EXPECT_EQ(partition["capacity"]["utilization"]["vcore"].Number(), 30);
  EXPECT_EQ(partition["totalContainers"].Number(), 1);
  EXPECT_EQ(partition["applications"]["Running"].Number(), 1);
  EXPECT_EQ(partition["applications"]["total"].Number(), 3);
  EXPECT_THAT(
      Column(Get("/clusters").List().at(0)["rmBuildInformation"], "rmId"),
      ElementsAre("rm"));
  EXPECT_THAT(Column(Get("placementrules"), "name"),
              ElementsAre("provided", "recovery"));
}

TEST_F(RoutesTest, QueueShowsItsAmountsAndLeavesOutZeros) {
  const JsonView queue = Get("queue/ROOT.A");
  EXPECT_EQ(queue["guaranteedResource"]["vcore"].Number(), 2000);
  EXPECT_EQ(queue["allocatedResource"]["vcore"].Number(), 3000);
  EXPECT_EQ(queue["pendingResource"]["vcore"].Number(), 2000);
  EXPECT_EQ(queue["headroom"]["vcore"].Number(), 4000 - 3000);
  EXPECT_EQ(queue["absUsedCapacity"]["vcore"].Number(), 75);
  EXPECT_EQ(queue["preemptionDelay"].Text(), "30s");
  EXPECT_FALSE(Get("queue/root.b")["allocatedResource"].present());

  EXPECT_FALSE(Get("queue/root")["children"].present());
  for (const char* tree : {"queues", "queue/root?subtree"}) {
    EXPECT_THAT(Column(Get(tree)["children"], "queuename"),
                UnorderedElementsAre("root.a", "root.b"));
  }
}

TEST_F(RoutesTest, NodeIsFoundByAnIdWithASlash) {
  const JsonView node = Get("node/rack%2F1");
  EXPECT_EQ(node["available"]["vcore"].Number(), 7000);
  EXPECT_THAT(Column(node["allocations"], "applicationId"), ElementsAre("etl"));
  EXPECT_THAT(Column(node["allocations"], "priority"), ElementsAre("0"));
}

TEST_F(RoutesTest, LongListingHasEachNodeOnce) {
  std::string entries;
  Lines ids = {"rack/1"};
  for (int i = 10'000; i < 15'000; ++i) {
    entries += NewNode(ids.emplace_back(absl::StrCat("z", i)), 1);
  }
  shim_.SendNodes(entries);
  shim_.Nodes(ids.size() - 1);
  EXPECT_EQ(Column(Get("nodes"), "nodeID"), ids);
}

TEST_F(RoutesTest, ApplicationSaysWhatRunsAndWhyTheRestWaits) {
  const JsonView application = Get("queue/root.a/application/etl");
  EXPECT_THAT(Column(application["stateLog"], "applicationState"),
              ElementsAre("Accepted", "Running"));
  EXPECT_THAT(Column(application["allocations"], "nodeId"),
              ElementsAre("rack/1"));
  EXPECT_THAT(
      Column(application["requests"].List().at(0)["allocationLog"], "message"),
      ElementsAre(HasSubstr("root.a")));
}

TEST_F(RoutesTest, ApplicationsAreListedByQueueAndState) {
  const auto ids = [&](const char* target) {
    return Column(Get(target), "applicationID");
  };
  EXPECT_THAT(ids("applications/active"), UnorderedElementsAre("etl", "idle"));
  EXPECT_THAT(ids("applications/Active?status=NEW"), ElementsAre("idle"));
  EXPECT_THAT(ids("applications/rejected"), ElementsAre("lost"));
  EXPECT_THAT(ids("applications/completed"), IsEmpty());
  EXPECT_THAT(ids("queue/root.a/applications"), ElementsAre("etl"));
  EXPECT_THAT(ids("queue/root/applications"), IsEmpty());
}

TEST_F(RoutesTest, UsageIsShownForUsersAndLimitedGroups) {
  const JsonView user = Get("usage/user/alice");
  EXPECT_EQ(user["queues"]["resourceUsage"]["vcore"].Number(), 3000);
  EXPECT_EQ(user["groups"]["etl"].Text(), "alice");
  EXPECT_THAT(Column(Get("usage/groups"), "groupName"), ElementsAre("alice"));
  const JsonView leaf =
      Get("usage/group/alice")["queues"]["children"].List().at(0);
  EXPECT_EQ(leaf["maxResources"]["vcore"].Number(), 4000);
}

TEST_F(RoutesTest, UnknownIs404AndMalformedIs400) {
  for (const char* target :
       {"/partition/Default/queues", "queue/root.c", "node/none",
        "application/lost", "queue/root.b/application/etl",
        "queue/root.c/applications", "usage/user/carol"}) {
    EXPECT_EQ(Get(target, 404)["status_code"].Number(), 404);
  }
  for (const char* target :
       {"queue/root..a", "applications/running", "applications/active?status=x",
        "queue/root.a/applications/completed", "usage/user/1%20x"}) {
    EXPECT_NE(Get(target, 400)["message"].Text(), "");
  }
}

TEST_F(RoutesTest, ValidationAlwaysAnswers200AndChangesNothing) {
  EXPECT_TRUE(Validate("")["allowed"].Flag());
  const JsonView warned = Validate(
      "partitions: [{queues: [{name: c, resources: {max: {cpu: 1}}}]}]");
  EXPECT_TRUE(warned["allowed"].Flag());
  EXPECT_THAT(warned["warnings"].List().at(0).Text(), HasSubstr("vcore"));
  Get("queue/root.c", 404);

  const JsonView refused = Validate("partitions:\n  - \xff");
  EXPECT_TRUE(refused["allowed"].present());
  EXPECT_FALSE(refused["allowed"].Flag());
  EXPECT_THAT(refused["reason"].Text(), StartsWith("queues.yaml:2:5: "));
  const JsonView overlong = Validate("", absl::ResourceExhaustedError("long"));
  EXPECT_FALSE(overlong["allowed"].Flag());
  EXPECT_EQ(overlong["reason"].Text(), "long");
}

}  // namespace
}  // namespace berth
