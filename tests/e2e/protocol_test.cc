// What a shim sees through the gRPC client.
#include <algorithm>
#include <csignal>
#include <functional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/e2e/fixture.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

class ProtocolTest : public EndToEndTest {
 protected:
  void SetUp() override { Serve(); }

  int64_t CoresOf(const std::string& queue, const char* field,
                  const std::string& partition = "default") {
    return GetQueue(queue, partition)[field]["vcore"].Number() / 1000;
  }
};

// An ask of 1.4 and 1.5 for `count` times one core.
std::string CountedAsk(const std::string& key, int count) {
  return absl::StrFormat(
      "asks { applicationID: 'app' allocationKey: '%s' maxAllocations: %d "
      "resourceAsk %s }",
      key, count, Cores(1));
}

std::string IdIn(const std::string& line) {
  return line.substr(line.rfind(' ') + 1);
}

TEST_F(ProtocolTest, ReleaseMakesRoomForTheWaitingAsk) {
  TestShim& shim = Registered();
  shim.AddNode("node", 4);
  shim.AddApp("app");
  shim.SendAllocations(Ask("app", "first", 3));
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/first on node"));
  shim.SendAllocations(Ask("app", "second", 2));
  shim.Flush();
  EXPECT_EQ(CoresOf("root.a", "allocatedResource"), 3);
  EXPECT_EQ(CoresOf("root.a", "pendingResource"), 2);

  shim.SendAllocations(Release("app", "first"));
  EXPECT_THAT(shim.Allocations(2),
              ElementsAre("released app/first STOPPED_BY_RM",
                          "new app/second on node"));
  shim.SendAllocations(Release("app", "second"));
  EXPECT_THAT(
      shim.Applications(3),
      ElementsAre("app is Accepted", "app is Running", "app is Completing"));
  EXPECT_EQ(CoresOf("root", "allocatedResource"), 0);
}

TEST_F(ProtocolTest, OlderDialectPlacesACountAndReleasesById) {
  TestShim& shim = Registered();
  shim.AddNode("node", 2);
  shim.AddApp("app");
  shim.SendAllocations(CountedAsk("task", 4));
  const Lines placed = shim.Allocations(2);
  ASSERT_THAT(
      placed,
      AllOf(SizeIs(2), testing::Each(StartsWith("new app/task on node as "))));
  EXPECT_NE(IdIn(placed[0]), IdIn(placed[1]));

  shim.SendAllocations(absl::StrFormat(
      "releases { allocationsToRelease { applicationID: 'app' UUID: '%s' } }",
      IdIn(placed[0])));
  EXPECT_THAT(
      shim.Allocations(2),
      ElementsAre("released app/task STOPPED_BY_RM as " + IdIn(placed[0]),
                  StartsWith("new app/task on node as ")));
  EXPECT_EQ(CoresOf("root.a", "pendingResource"), 1);

  shim.SendAllocations(
      "releases { allocationAsksToRelease { applicationID: 'app' } }");
  shim.Flush();
  EXPECT_EQ(CoresOf("root.a", "pendingResource"), 0);
  EXPECT_EQ(CoresOf("root.a", "allocatedResource"), 2);
}

TEST_F(ProtocolTest, OlderDialectReplaysWithTheNodeAndGetsNoEcho) {
  TestShim& shim = Registered();
  shim.AddApp("app");
  shim.SendNodes(absl::StrFormat(
      "nodes { nodeID: 'node' action: CREATE schedulableResource %s "
      "occupiedResource %s existingAllocations { applicationID: 'app' "
      "allocationKey: 'old' UUID: 'old-1' resourcePerAlloc %s } }",
      Cores(8), Cores(1), Cores(2)));
  EXPECT_THAT(shim.Nodes(1), ElementsAre("accepted node"));
  // 8 - 1 - 2.
  EXPECT_EQ(CurrentBooks().nodes["node"].amounts["available.vcore"], 5000);
  shim.SendAllocations(Ask("app", "next", 1));
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/next on node"));
}

TEST_F(ProtocolTest, BadEntryIsRejectedAloneAndInItsDialect) {
  TestShim& shim = Registered();
  shim.SendNodes(NewNode("node", 4) + NewNode("node", 9) + NewNode("neg", -1));
  EXPECT_THAT(
      shim.Nodes(3),
      ElementsAre("accepted node", StartsWith("rejected node: "),
                  AllOf(StartsWith("rejected neg: "), HasSubstr("negative"))));
  shim.SendApplications(NewApp("lost", "root.nowhere") + NewApp("app"));
  EXPECT_THAT(
      shim.Applications(2),
      ElementsAre(AllOf(StartsWith("rejected lost: "), HasSubstr("nowhere")),
                  "accepted app"));
  shim.SendAllocations(Ask("lost", "orphan", 1) + Ask("app", "empty", 0) +
                       Ask("app", "good", 1) + CountedAsk("none", 0));
  EXPECT_THAT(shim.Allocations(4),
              ElementsAre(StartsWith("rejected lost/orphan: "),
                          StartsWith("rejected app/empty: "),
                          StartsWith("rejected ask app/none: "),
                          "new app/good on node"));
  EXPECT_EQ(CoresOf("root", "maxResource"), 4);
}

TEST_F(ProtocolTest, RemovingANodeOrApplicationReleasesOnTheAllocationStream) {
  TestShim& shim = Registered();
  shim.AddNode("doomed", 1);
  shim.AddApp("app");
  shim.Place("app", "first", 1);
  shim.AddNode("other", 1);
  shim.Place("app", "second", 1);

  shim.SendNodes("nodes { nodeID: 'doomed' action: DECOMISSION }");
  EXPECT_THAT(shim.Allocations(1),
              ElementsAre("released app/first STOPPED_BY_RM"));
  shim.SendApplications("remove { applicationID: 'app' }");
  EXPECT_THAT(shim.Allocations(1),
              ElementsAre("released app/second STOPPED_BY_RM"));
}

TEST_F(ProtocolTest, RefusedRegistrationChangesNothing) {
  EXPECT_TRUE(absl::IsInvalidArgument(Connect("").Register()));
  TestShim& shim = Registered();
  shim.AddNode("node", 4);
  shim.AddApp("app");

  const absl::Status refusal = shim.Register("partitions:\n  - nme: x\n");
  EXPECT_TRUE(absl::IsInvalidArgument(refusal));
  EXPECT_THAT(refusal.ToString(), HasSubstr("queues.yaml:2:5: "));
  shim.SendAllocations(Ask("app", "task", 1));
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/task on node"));
}

TEST_F(ProtocolTest, ResourceManagersKeepTheirIdsAndPartitionsApart) {
  TestShim& east = Registered("east");
  TestShim& west = Registered("west");
  for (TestShim* shim : {&east, &west}) {
    shim->AddNode("node", 4);
    shim->AddApp("app");
  }
  east.Place("app", "task", 3);
  west.Place("app", "task", 2);
  EXPECT_EQ(CoresOf("root", "allocatedResource", "%5Bwest%5Ddefault"), 2);
  // A bare name means the earliest registered.
  EXPECT_EQ(CoresOf("root", "allocatedResource"), 3);

  west.SendApplications(
      "new { applicationID: 'stray' partitionName: '[east]default' "
      "queueName: 'root.a' ugi { user: 'alice' } }");
  EXPECT_THAT(west.Applications(3).back(),
              AllOf(StartsWith("rejected stray: "), HasSubstr("partition")));
}

TEST_F(ProtocolTest, RegisteringAgainWipesOnlyThatResourceManager) {
  TestShim& shim = Registered("east");
  TestShim& other = Registered("west");
  for (TestShim* each : {&shim, &other}) {
    each->AddNode("node", 4);
    each->AddApp("app");
    each->Place("app", "task", 3);
  }
  ASSERT_EQ(shim.Register(), absl::OkStatus());
  EXPECT_EQ(CoresOf("root", "maxResource", "%5Beast%5Ddefault"), 0);
  EXPECT_EQ(CoresOf("root", "allocatedResource", "%5Bwest%5Ddefault"), 3);

  shim.AddNode("node", 4);
  shim.AddApp("app");
  shim.SendAllocations(Ask("app", "task", 4));
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/task on node"));
}

TEST_F(ProtocolTest, ReplayIsTakenInAnyOrderAndAboveCapacity) {
  TestShim& shim = Connect();
  const std::function<void()> steps[] = {
      [&] { shim.AddNode("node", 2); }, [&] { shim.AddApp("app"); },
      [&] {
        shim.SendAllocations(Replay("app", "task", 3, "node"));
        shim.Flush();
      }};
  int order[] = {0, 1, 2};
  do {
    SCOPED_TRACE(testing::PrintToString(order));
    ASSERT_EQ(shim.Register(), absl::OkStatus());
    for (const int step : order) steps[step]();
    EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/task on node"));
    EXPECT_EQ(CurrentBooks().nodes["node"].amounts["available.vcore"], -1000);
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(ProtocolTest, ReplayWhoseNodeNeverComesIsRejectedAfterLaterEntries) {
  TestShim& shim = Registered();
  shim.AddNode("node", 4);
  shim.AddApp("app");
  shim.SendAllocations(Replay("app", "early", 1, "ghost") +
                       Replay("app", "later", 1, "node"));
  EXPECT_THAT(shim.Allocations(2),
              ElementsAre("new app/later on node",
                          AllOf(StartsWith("rejected app/early: "),
                                HasSubstr("ghost"))));
}

TEST_F(ProtocolTest, ReplayAfterKill9GivesTheSameBooks) {
  constexpr int kNodes = 5;
  const auto add_cluster = [](TestShim& shim) {
    for (int i = 0; i < kNodes; ++i) shim.AddNode(absl::StrCat("node-", i), 8);
    shim.AddApp("etl", "root.a", "alice");
    shim.AddApp("web", "root.b", "bob");
  };
  const std::string unplaceable = Ask("web", "huge", 9);
  const std::string foreign = absl::StrFormat(
      "allocations { allocationKey: 'daemon' nodeID: 'node-0' "
      "allocationTags { key: 'foreign' value: 'static' } resourcePerAlloc %s }",
      Cores(1));
  TestShim& shim = Registered();
  add_cluster(shim);
  shim.SendAllocations(foreign + unplaceable);
  for (int i = 0; i < 12; ++i) {
    shim.Place(i % 2 == 0 ? "etl" : "web", absl::StrCat("task-", i), 1 + i % 3);
  }
  const Books before = CurrentBooks();
  ASSERT_THAT(before.allocations, SizeIs(13));

  Signal(SIGKILL);
  EXPECT_TRUE(absl::IsUnavailable(shim.AwaitLoss()));
  Serve();
  TestShim& again = Registered();
  EXPECT_THAT(CurrentBooks().nodes, IsEmpty());
  add_cluster(again);
  std::string replays = foreign + unplaceable;
  for (const auto& [name, entry] : before.allocations) {
    const size_t slash = name.find('/');
    if (slash == 0) continue;
    replays +=
        Replay(name.substr(0, slash), name.substr(slash + 1),
               static_cast<int>(entry.amounts.at("resource.vcore") / 1000),
               entry.facts.at("nodeId"));
  }
  again.SendAllocations(replays);
  EXPECT_THAT(again.Allocations(12), testing::Each(StartsWith("new ")));
  EXPECT_EQ(FindDifference(before, CurrentBooks()), std::nullopt);

  // The comparison is not blind.
  again.Place("etl", "extra", 1);
  EXPECT_NE(FindDifference(before, CurrentBooks()), std::nullopt);
}

// The client keeps gRPC's default limit of 4 MiB on what it receives.
TEST_F(ProtocolTest, RequestAndItsAnswersMayExceed4MiB) {
  constexpr int kNodes = 400;
  std::string nodes;
  for (int i = 0; i < kNodes; ++i) {
    nodes += NewNode(absl::StrCat(i, std::string(20'000, 'n')), 1);
  }
  TestShim& shim = Registered();
  shim.SendNodes(nodes);
  EXPECT_EQ(shim.Nodes(kNodes).size(), kNodes);
  EXPECT_EQ(CoresOf("root", "maxResource"), kNodes);
}

}  // namespace
}  // namespace berth
