// The routes under /ws/v1, on a scheduler in this process.
#include "admin/routes/routes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "admin/json/json.h"
#include "admin/routes/forecasts.h"
#include "admin/status/health.h"
#include "admin/status/history.h"
#include "cli/json_view.h"
#include "core/config/reader.h"
#include "rmproxy/rm_proxy.h"
#include "scheduler/books/partition.h"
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

  JsonView Parse(const std::string& text) {
    return JsonView(bodies_.emplace_back(ParseJson(text).value()));
  }
  // Each failed check of a report, as `name: diagnosis`.
  Lines Failures(const JsonObject& report) {
    const JsonView health = Parse(report.Text());
    Lines failures;
    for (const JsonView& check : health["HealthChecks"].List()) {
      if (check["Succeeded"].Flag()) continue;
      failures.push_back(check["Name"].Text() + ": " +
                         check["DiagnosisMessage"].Text());
    }
    EXPECT_EQ(health["Healthy"].Flag(), failures.empty());
    return failures;
  }
  void Resize(int cores) {
    shim_.SendNodes(NewNode("rack/1", cores, "UPDATE"));
    shim_.Flush();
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

TEST_F(RoutesTest, PageIsCutFromTheFilteredListInAStableOrder) {
  for (const char* id : {"c", "a", "b"}) {
    shim_.AddNode(id, 1);
    shim_.AddApp(id);
  }
  EXPECT_THAT(Column(Get("nodes?offset=1&limit=2"), "nodeID"),
              ElementsAre("b", "c"));
  EXPECT_THAT(Get("nodes?offset=18446744073709551615").List(), IsEmpty());
  const auto ids = [&](const char* target) {
    return Column(Get(target), "applicationID");
  };
  EXPECT_THAT(ids("applications/active?limit=3"),
              ElementsAre("etl", "idle", "c"));
  EXPECT_THAT(ids("applications/active?status=new&offset=2"),
              ElementsAre("a", "b"));
  EXPECT_THAT(ids("queue/root.a/applications?offset=1&limit=1&brief"),
              ElementsAre("c"));
  EXPECT_THAT(ids("applications/rejected?offset=1"), IsEmpty());

  const HttpResponse none = router_.Handle(
      {.method = "GET", .target = "/ws/v1/partition/default/nodes?limit=0"});
  EXPECT_EQ(none.body, "[]\n");
  EXPECT_EQ(FindHeader(none.headers, "X-Total-Count"), "4");
  for (const char* target : {"nodes?limit=-1", "nodes?offset=", "nodes?brief=1",
                             "applications/rejected?limit=1e3"}) {
    EXPECT_THAT(Get(target, 400)["message"].Text(), HasSubstr("must be"));
  }
}

// An ask of `idle`.
std::string OnePlaceholder() {
  return "allocations {partitionName: 'default' applicationID: 'idle' "
         "allocationKey: 'holder' taskGroupName: 'workers' placeholder: true "
         "resourcePerAlloc " +
         Cores(1) + "}";
}

TEST_F(RoutesTest, BriefEntryIsTheFullOneWithCountsInPlaceOfLists) {
  shim_.SendAllocations(OnePlaceholder() + Ask("etl", "also-waits", 3));
  shim_.Allocations(1);
  const auto entries = [&](const std::string& target) {
    Get(target);
    return bodies_.back().as_array();
  };
  const auto take = [](boost::json::value& entry, const char* list) {
    const size_t count = JsonView(entry)[list].List().size();
    entry.as_object().erase(list);
    return count;
  };
  boost::json::array nodes = entries("nodes");
  const size_t on_node = take(nodes.at(0), "allocations");
  nodes.at(0).as_object()["allocationCount"] = on_node;
  EXPECT_EQ(on_node, 2);
  EXPECT_TRUE(entries("nodes?brief") == nodes);

  boost::json::array applications = entries("applications/active");
  boost::json::object& etl = applications.at(0).as_object();
  const std::string reason =
      Column(JsonView(etl["requests"]).List().at(0)["allocationLog"], "message")
          .at(0);
  etl["waitReason"] = reason;
  for (boost::json::value& application : applications) {
    const size_t placed = take(application, "allocations");
    const size_t pending = take(application, "requests");
    application.as_object()["allocationCount"] = placed;
    application.as_object()["pendingCount"] = pending;
  }
  EXPECT_TRUE(entries("applications/active?brief") == applications)
      << JsonText(bodies_.back()) << "\n"
      << JsonText(applications);
}

TEST_F(RoutesTest, WaitingApplicationsHaveAForecastOnlyIfThatIsAskedFor) {
  EXPECT_FALSE(Get("applications/active").List().at(0)["ahead"].present());
  // What runs states no duration, and so is guessed to take an hour.
  const std::vector<JsonView> all =
      Get("applications/active?brief&forecast").List();
  for (const JsonView& etl :
       {all.at(0), Get("application/etl?forecast"),
        Get("queue/root.a/applications?forecast").List().at(0)}) {
    EXPECT_TRUE(etl["ahead"].present());
    EXPECT_NEAR(etl["expectedStartSeconds"].Real(), 3600, 300);
    EXPECT_EQ(etl["expectedStartBasis"].Text(), "guesses");
  }
  EXPECT_FALSE(all.at(1)["ahead"].present());
  Get("applications/active?forecast=1", 400);

  // A small cluster's forecast is never an old one.
  shim_.AddApp("later");
  shim_.SendAllocations(Ask("later", "too", 4));
  shim_.Flush();
  const JsonView wait =
      Handle({.method = "GET", .target = "/berth/v1/explain/later"})["waits"]
          .List()
          .at(0);
  EXPECT_EQ(wait["ahead"].Number(), 1);
  EXPECT_NEAR(wait["expectedStartSeconds"].Real(), 7200, 300);
  EXPECT_THAT(wait["message"].Text(), testing::HasSubstr("rests on guesses"));
}

TEST_F(RoutesTest, OnlyALargeForecastIsSharedAndOnlyForAWhile) {
  absl::Time now = absl::UnixEpoch();
  Forecasts forecasts([&] { return now += absl::Microseconds(1); });
  PartitionReader reader(proxy_.admin(), "default");
  const auto small = forecasts.Get(reader).value();
  EXPECT_NE(forecasts.Get(reader).value(), small);

  // Another application follows them, on a second page.
  std::string asks = Ask("idle", "last", 20);
  for (int i = 0; i < 1000; ++i) asks += Ask("etl", absl::StrCat("k", i), 2);
  shim_.SendAllocations(asks);
  shim_.Flush();
  const auto large = forecasts.Get(reader).value();
  EXPECT_EQ(forecasts.Get(reader).value(), large);
  now += absl::Seconds(1);
  EXPECT_NE(forecasts.Get(reader).value(), large);
}

TEST_F(RoutesTest, GangWithOnlyPlaceholdersIsAllocatingInItsQueueAndAbove) {
  shim_.SendAllocations(OnePlaceholder());
  shim_.Allocations(1);
  for (const char* target : {"queue/root.b", "queue/root", "queues"}) {
    EXPECT_EQ(Get(target)["allocatingAcceptedApps"].List().at(0).Text(),
              "idle");
  }
  EXPECT_FALSE(Get("queue/root.a")["allocatingAcceptedApps"].present());
}

TEST_F(RoutesTest, UtilizationBucketIncludesItsUpperBound) {
  shim_.AddNode("empty", 1);
  const auto nodes_in = [&](size_t bucket) {
    const JsonView partition = Get("/scheduler/node-utilizations").List().at(0);
    Lines names;
    for (const JsonView& name : partition["utilizations"]
                                    .List()
                                    .at(0)["utilization"]
                                    .List()
                                    .at(bucket)["nodeNames"]
                                    .List()) {
      names.push_back(name.Text());
    }
    return names;
  };
  EXPECT_THAT(nodes_in(0), ElementsAre("empty"));
  // 3 of 10 is in 20-30%, and 3 of 2 in the last.
  EXPECT_THAT(nodes_in(2), ElementsAre("rack/1"));
  Resize(2);
  EXPECT_THAT(nodes_in(9), ElementsAre("rack/1"));
}

TEST_F(RoutesTest, HealthIsAuditedOnceAnInterval) {
  EXPECT_EQ(Get("/scheduler/healthcheck")["HealthChecks"].List().size(), 9);
  HealthCheck health(proxy_.admin());
  const absl::Time start = absl::UnixEpoch();
  EXPECT_THAT(Failures(health.Report(start)), IsEmpty());
  Resize(2);
  EXPECT_THAT(Failures(health.Report(start + absl::Seconds(29))), IsEmpty());
  EXPECT_THAT(
      Failures(health.Report(start + absl::Seconds(30))),
      ElementsAre(testing::ContainsRegex("^Negative resources: .*rack/1")));

  Resize(10);
  proxy_.admin().Inspect([](ClusterContext& context) {
    Output out;
    context.Step("rm", NewExtraConfig{{{"health.checkInterval", "1s"}}},
                 context.journal().now, out);
  });
  EXPECT_THAT(Failures(health.Report(start + absl::Seconds(31))), IsEmpty());
}

// No input can break the books, so this does it by hand.
TEST_F(RoutesTest, EachBrokenInvariantFailsItsOwnHealthCheck) {
  // Calling `flip` a second time must undo the first.
  const auto failures =
      [&](const std::function<void(Partition&, Node&)>& flip) {
        const auto run = [&](ClusterContext& context) {
          auto& partition =
              const_cast<Partition&>(*context.FindPartition("default"));
          flip(partition, *partition.FindNode("rack/1"));
        };
        proxy_.admin().Inspect(run);
        const JsonObject report =
            HealthCheck(proxy_.admin()).Report(absl::UnixEpoch());
        proxy_.admin().Inspect(run);
        return Failures(report);
      };
  const auto fails = [](const char* pattern) {
    return testing::Contains(testing::ContainsRegex(pattern));
  };
  Resource spare;
  NodeRoom no_room;
  std::vector<Allocation*> held;
  EXPECT_THAT(failures([&](Partition& partition, Node&) {
                std::swap(partition.root.pending, spare);
              }),
              fails("^Scheduling errors: .*queue \"root\""));
  EXPECT_THAT(failures([](Partition&, Node& node) { node.overdue ^= 1; }),
              fails("^Failed nodes: .*rack/1"));
  EXPECT_THAT(failures([&](Partition& partition, Node&) {
                std::swap(partition.root.total, spare);
              }),
              fails("^Consistency of data: .*partition"));
  EXPECT_THAT(
      failures([&](Partition&, Node& node) { std::swap(node.room, no_room); }),
      fails("^Consistency of data: .*rack/1"));
  EXPECT_THAT(failures([&](Partition&, Node& node) {
                std::swap(node.allocations, held);
              }),
              fails("^Orphan allocation on app check: .*runs"));
  AllocationSet taken;
  EXPECT_THAT(
      failures([&](Partition& partition, Node&) {
        std::swap(partition.FindApplication("etl")->allocations, taken);
      }),
      fails("^Orphan allocation on node check: .*rack/1.* holds \"runs\""));
}

TEST_F(RoutesTest, HistoryKeepsADayOfSamplesOldestFirst) {
  EXPECT_THAT(Get("/history/apps").List(), IsEmpty());
  shim_.Place("etl", "second", 1);
  ClusterHistory history(proxy_.admin(), absl::InfiniteDuration());
  for (int i = 0; i <= 1440; ++i) history.TakeSample(absl::FromUnixNanos(i));
  const std::vector<JsonView> samples =
      Parse(history.Applications().Text()).List();
  ASSERT_EQ(samples.size(), 1440);
  EXPECT_EQ(samples.front()["timestamp"].Number(), 1);
  EXPECT_EQ(samples.back()["totalApplications"].Text(), "1");
  EXPECT_EQ(
      Column(Parse(history.Containers().Text()), "totalContainers").back(),
      "2");
}

TEST_F(RoutesTest, HistorySamplesByItself) {
  ClusterHistory history(proxy_.admin(), absl::Milliseconds(1));
  while (history.Containers().Text() == "[]") std::this_thread::yield();
  EXPECT_EQ(Column(Parse(history.Containers().Text()), "totalContainers").at(0),
            "1");
}

TEST_F(RoutesTest, ConfigIsServedAsWrittenWithMergesResolved) {
  TestShim other(proxy_, "other");
  ASSERT_EQ(other.Register(R"(
partitions:
  - nodesortpolicy: {resourceweights: {vcore: 0.5}}
    placementrules: [{name: user, create: yes, parent: {name: fixed, value: p}}]
    queues:
      - &p {name: p, parent: true, maxApplications: 0x10, submitACL: "*",
            properties: {Parent: "no"}, resources: {max: {memory: 1Gi}}}
      - {<<: *p, name: "007", limits: }
)"),
            absl::OkStatus());
  const auto as_json = [&](const std::string& rm) {
    return Handle({.method = "GET",
                   .target = "/ws/v1/config?rm=" + rm,
                   .headers = {{"Accept", "application/json"}}})["Partitions"]
        .List()
        .at(0);
  };
  const JsonView partition = as_json("other");
  const boost::json::value original = bodies_.back().at("Partitions");
  EXPECT_EQ(partition["Name"].Text(), "default");
  const JsonView rule = partition["PlacementRules"].List().at(0);
  EXPECT_TRUE(rule["Create"].Flag());
  EXPECT_EQ(rule["Parent"]["Value"].Text(), "p");
  const JsonView queue =
      partition["Queues"].List().at(0)["Queues"].List().at(1);
  EXPECT_EQ(queue["Name"].Text(), "007");
  EXPECT_EQ(queue["MaxApplications"].Number(), 16);
  EXPECT_EQ(queue["SubmitACL"].Text(), "*");
  EXPECT_EQ(queue["Properties"]["Parent"].Text(), "no");
  EXPECT_EQ(queue["Resources"]["Max"]["memory"].Text(), "1Gi");

  // The YAML loads again, and means the same.
  const std::string yaml =
      router_.Handle({.method = "GET", .target = "/ws/v1/config?rm=other"})
          .body;
  TestShim copy(proxy_, "copy");
  ASSERT_EQ(copy.Register(yaml), absl::OkStatus()) << yaml;
  as_json("copy");
  EXPECT_TRUE(bodies_.back().at("Partitions") == original) << yaml;
  Get("/config?rm=nobody", 404);
}

TEST_F(RoutesTest, OnlyTheValuesOfExtraConfigThatBerthReadsAreServed) {
  proxy_.admin().Inspect([](ClusterContext& context) {
    Output out;
    context.Step("rm",
                 NewExtraConfig{{{"event.hook", "hunter2"},
                                 {"health.checkInterval", "77s"},
                                 {"ldap.bindPassword", "hunter2"}}},
                 context.journal().now, out);
  });
  for (const char* target : {"/ws/v1/config", "/debug/fullstatedump"}) {
    EXPECT_THAT(router_.Handle({.method = "GET", .target = target}).body,
                testing::AllOf(HasSubstr("77s"), HasSubstr("ldap.bindPassword"),
                               testing::Not(HasSubstr("hunter2"))));
  }
}

TEST_F(RoutesTest, StateDumpIsBehindARedirectAndHasEverything) {
  const HttpResponse moved =
      router_.Handle({.method = "GET", .target = "/ws/v1/fullstatedump"});
  EXPECT_EQ(moved.status, 301);
  const JsonView dump =
      Handle({.method = "GET",
              .target = std::string(FindHeader(moved.headers, "Location"))});
  EXPECT_GT(dump["timestamp"].Number(), 0);
  EXPECT_THAT(Column(dump["partitions"], "name"), ElementsAre("default"));
  EXPECT_THAT(Column(dump["clusterInfo"], "partition"), ElementsAre("default"));
  EXPECT_THAT(Column(dump["applications"], "applicationID"),
              ElementsAre("etl", "idle", "lost"));
  EXPECT_THAT(Column(dump["nodes"].List().at(0)["nodesInfo"], "nodeID"),
              ElementsAre("rack/1"));
  EXPECT_THAT(Column(dump["queues"], "queuename"), ElementsAre("root"));
  EXPECT_THAT(Column(dump["placementRules"].List().at(0)["rules"], "name"),
              ElementsAre("provided", "recovery"));
  EXPECT_EQ(dump["config"]["Checksum"].Text(),
            ReadConfig(kQueues).config->checksum);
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
