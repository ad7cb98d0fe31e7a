// berth get, berth explain and berth events.

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "admin/json/json.h"
#include "tests/e2e/fixture.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// One node of four cores. `job/1` runs on three of them and waits for two more.
class InspectTest : public EndToEndTest {
 protected:
  void SetUp() override {
    Serve();
    shim_ = &Registered();
    shim_->AddNode("n1", 4);
    shim_->AddApp("job/1");
    shim_->Place("job/1", "runs", 3);
    shim_->SendAllocations(Ask("job/1", "waits", 2));
    shim_->Flush();
  }

  Outcome Inspect(Words arguments) const {
    arguments.insert(arguments.end(), {"--server", server_.http});
    return Berth(arguments);
  }

  TestShim* shim_ = nullptr;
};

TEST_F(InspectTest, GetShowsEachKindAsATable) {
  EXPECT_THAT(
      Inspect({"get", "partitions"}),
      Prints(0, ContainsRegex("default +rm +Active +1 +1 +1 +vcore=3/4")));
  EXPECT_THAT(
      Inspect({"get", "queues"}),
      Prints(0, ContainsRegex(
                    "root +Active +1 +vcore=3/4 +- +vcore=2\n  a +Active")));
  EXPECT_THAT(Inspect({"get", "nodes"}),
              Prints(0, ContainsRegex("n1 +Ready +1 +vcore=3/4")));
  EXPECT_THAT(Inspect({"get", "users"}),
              Prints(0, ContainsRegex("alice +root +1 +vcore=3")));
  for (const Words& arguments :
       {Words{"get", "apps"}, Words{"get", "apps", "job/1"}}) {
    EXPECT_THAT(
        Inspect(arguments),
        Prints(0, ContainsRegex("job/1 +root.a +alice +Running +[0-9]+s "
                                "+vcore=3 +vcore=2 +0 +~(1h0m|5[0-9]m[0-9]+s) "
                                "+needs vcore=2 free")));
  }
}

TEST_F(InspectTest, GetNodesShowsDevicesAndSumsThemByDomain) {
  TestShim& shim = Registered(
      "rm",
      "partitions: [{name: default, queues: [{name: root, submitacl: '*', "
      "properties: {berth.io/topology: 'block,rack'}, queues: [{name: a}]}]}]");
  for (const char* id : {"x1", "x2", "y1"}) {
    shim.SendNodes(absl::StrFormat(
        R"(nodes {nodeID: "%s" action: CREATE schedulableResource {resources {key: "vcore" value {value: 8000}}}
             attributes {key: "berth.io/devices" value: "vcore=2"}
             attributes {key: "block" value: "%c"} attributes {key: "rack" value: "%c"}})",
        id, id[0], id[1]));
  }
  shim.AddNode("loose", 1);
  shim.AddApp("job");
  shim.Place("job", "k", 2);
  EXPECT_THAT(
      Inspect({"get", "nodes"}),
      Prints(0, AllOf(ContainsRegex(
                          "x1 +Ready +1 +vcore=2/8 +- +vcore=.5\\.. +x/1\n"),
                      ContainsRegex("loose +Ready +0 +vcore=0/1 +- +- +-\n"))));
  EXPECT_THAT(Inspect({"get", "nodes", "--group-by", "block"}),
              Prints(0, ContainsRegex("\nx +2/2 +1 +vcore=2/16 +- "
                                      "+vcore=3/4\ny +1/1 .*\n.none. +1/1")));
  EXPECT_THAT(Inspect({"get", "nodes", "--group-by", "aisle"}).err,
              HasSubstr("they have block, rack"));
}

TEST_F(InspectTest, GetPrintsTheRoutesJson) {
  const JsonView node = Keep(
      ParseJson(Inspect({"get", "nodes", "n1", "-o", "json"}).out).value());
  EXPECT_EQ(node["available"]["vcore"].Number(), 1000);
}

TEST_F(InspectTest, ExplainGivesTheReasonAndTheWayOut) {
  EXPECT_THAT(
      Inspect({"explain", "job/1"}),
      Prints(0, AllOf(HasSubstr("1 ask of vcore=2"),
                      HasSubstr("no_room: fits none of 1 node"),
                      HasSubstr(
                          "when: 0 ahead in its queue; expected to start in ~"),
                      HasSubstr("way out: "))));
  EXPECT_THAT(Inspect({"explain", "job/1", "runs"}),
              Complains(1, HasSubstr("no waiting ask \"runs\"")));
  EXPECT_EQ(
      Get("/berth/v1/explain/job%2F1?partition=default&key=waits")["waits"]
          .List()
          .at(0)["code"]
          .Text(),
      "no_room");
}

TEST_F(InspectTest, EventsShowsTheLatest) {
  EXPECT_THAT(
      Inspect({"events"}),
      Prints(0, ContainsRegex("app +job/1 +add allocation runs vcore=3")));
  const Words lines =
      absl::StrSplit(Inspect({"events", "-n", "2", "-o", "json"}).out, '\n',
                     absl::SkipEmpty());
  ASSERT_EQ(lines.size(), 2);
  EXPECT_TRUE(ParseJson(lines.back()).ok());
}

TEST_F(InspectTest, ControlCharactersNeverReachTheTerminal) {
  shim_->SendApplications(NewApp("evil\\033[2J"));
  shim_->Applications(3);
  for (const Words& arguments :
       {Words{"get", "apps"}, Words{"get", "apps", "-o", "json"},
        Words{"events"}, Words{"explain", "evil\x1b[2J"}}) {
    EXPECT_THAT(Inspect(arguments),
                Prints(0, AllOf(HasSubstr("evil"), Not(HasSubstr("\x1b")))));
  }
}

TEST_F(InspectTest, WhatIsNotThereIsOneLine) {
  EXPECT_THAT(Inspect({"get", "nodes", "n9"}),
              Complains(1, HasSubstr("no node \"n9\"")));
  EXPECT_THAT(Inspect({"explain", "job/1", "--partition", "gpu"}),
              Complains(1, HasSubstr("no partition \"gpu\"")));
  EXPECT_THAT(Inspect({"get", "pods"}), Complains(2, HasSubstr("pods")));
  server_.process.reset();
  EXPECT_THAT(
      Inspect({"get", "queues"}),
      Complains(1, AllOf(HasSubstr("berth serve"), HasSubstr("--server"))));
}

}  // namespace
}  // namespace berth
