// Which events each happening gives, as `TYPE CHANGE DETAIL OBJECT REFERENCE`.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "admin/monitoring/event_json.h"
#include "cli/json_view.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

using ::testing::Contains;
using ::testing::IsSupersetOf;

class Watched : public TestCluster {
 public:
  explicit Watched(const std::string& queues = "{name: default}",
                   const FileOptions& options = {})
      : TestCluster(Queues(queues, options)) {}

  // Those since the last call that start with `type`. A request has no numbers,
  // so its message stands in their place.
  Lines Events(const std::string& type = "") {
    constexpr const char* kTypes[] = {"",     "request", "app",
                                      "node", "queue",   "user"};
    constexpr const char* kChanges[] = {"none", "set", "add", "remove"};
    const EventRing& ring = context().journal().events;
    Lines lines;
    for (const EventRecord& record : ring.Read(read_, INT64_MAX)) {
      const boost::json::value value = *ParseJson(EventJson(record).Text());
      const JsonView event(value);
      std::string line = kTypes[event["type"].Number()];
      if (!type.empty() && line != type) continue;
      const bool request = line == "request";
      if (!request) {
        absl::StrAppend(&line, " ", kChanges[event["eventChangeType"].Number()],
                        " ", event["eventChangeDetail"].Number());
      }
      absl::StrAppend(&line, " ", event["objectID"].Text());
      if (event["referenceID"].present())
        absl::StrAppend(&line, " ", event["referenceID"].Text());
      if (request) absl::StrAppend(&line, " ", event["message"].Text());
      lines.push_back(line);
    }
    read_ = ring.next();
    return lines;
  }

 private:
  int64_t read_ = 0;
};

TEST(EventsTest, TellOfATimeLimit) {
  Watched cluster("{name: default, properties: {berth.io/time-limit: 90m}}");
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("a");
  cluster.Ask("a", "k");
  cluster.Advance(absl::Minutes(90));
  EXPECT_THAT(cluster.Events("request"),
              ElementsAre("request k a has run for its time limit of 1h30m"));
  cluster.Release("a", "k", Termination::kTimeout);
  EXPECT_THAT(cluster.Events("app"), Contains("app remove 502 a k"));
}

TEST(EventsTest, TellTheWholeLifeOfAnApplication) {
  Watched cluster;
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("a");
  cluster.Ask("a", "k");
  EXPECT_THAT(cluster.Events(),
              ElementsAre("queue add 0 root", "queue add 0 root.default",
                          "node add 0 n", "app add 203 a",
                          "queue add 405 root.default a", "app add 201 a k",
                          "app set 204 a", "node add 303 n k",
                          "user add 603 alice root.default", "app add 200 a k",
                          "app set 206 a"));
  cluster.Release("a", "k");
  cluster.Advance(absl::Hours(73));
  EXPECT_THAT(cluster.Events(),
              ElementsAre("app remove 500 a k", "node remove 303 n k",
                          "user remove 603 alice root.default", "app set 207 a",
                          "app set 208 a", "app remove 0 a",
                          "queue remove 405 root.default a", "app set 212 a"));
}

TEST(EventsTest, ARejectionCarriesItsReason) {
  Watched cluster("{name: a}");
  cluster.Events();
  cluster.Submit("lost", "root.nowhere");
  const EventRing& ring = cluster.context().journal().events;
  EXPECT_THAT(EventJson(ring.Read(ring.next() - 1, 1).at(0)).Text(),
              HasSubstr("no queue takes it"));
  EXPECT_THAT(cluster.Events(), ElementsAre("app set 202 lost"));
}

TEST(EventsTest, NodesTellOnlyWhatChanges) {
  Watched cluster;
  cluster.AddNode("n", "vcore=2");
  cluster.AddApp("a");
  cluster.Ask("a", "k");
  cluster.Events();
  cluster.ResizeNode("n", "vcore=2");
  cluster.ResizeNode("n", "vcore=3");
  cluster.ChangeNode("n", NodeAction::kDrain);
  cluster.ChangeNode("n", NodeAction::kDrain);
  cluster.Send(MakeForeign("daemon", "n", "vcore=1"));
  EXPECT_THAT(cluster.Events(), ElementsAre("node set 304 n", "node set 302 n",
                                            "node set 305 n"));
  cluster.ChangeNode("n", NodeAction::kDecommission);
  EXPECT_THAT(cluster.Events(),
              IsSupersetOf({"app remove 504 a k", "node remove 300 n"}));
}

TEST(EventsTest, EachAskOverAMaximumSaysSoOnceAndOnceMoreWhenItFits) {
  Watched cluster("{name: default, resources: {max: {vcore: 1}}}");
  cluster.AddNode("n", "vcore=9");
  cluster.AddApp("a");
  for (const char* key : {"k1", "k2", "k3"}) cluster.Ask("a", key);
  EXPECT_THAT(
      cluster.Events("request"),
      ElementsAre("request k2 a is over the headroom of queue root.default",
                  "request k3 a is over the headroom of queue root.default"));
  cluster.Release("a", "k1");
  EXPECT_THAT(cluster.Events("request"),
              ElementsAre("request k2 a is within its quotas now"));
  cluster.Release("a", "k3");
  EXPECT_THAT(cluster.Events(), ElementsAre("app remove 100 a k3"));
}

TEST(EventsTest, AnAskThatOthersPushOverAUsersQuotaSaysSo) {
  Watched cluster(
      "{name: default, limits: [{users: [alice], maxresources: {vcore: 1}}]}");
  cluster.AddNode("n", "vcore=9");
  cluster.AddApp("a");
  cluster.AskMany("a", 2);
  EXPECT_THAT(cluster.Events("request"),
              ElementsAre("request k2 a is over the quota of user alice in "
                          "queue root.default"));
}

TEST(EventsTest, AnApplicationIsHeldAndFreedByLimitsOnRunningOnes) {
  for (const auto& [limit, detail] :
       {std::pair{"maxapplications: 1", 213},
        std::pair{"limits: [{users: [alice], maxapplications: 1}]", 215}}) {
    Watched cluster(absl::StrCat("{name: default, ", limit, "}"));
    cluster.AddNode("n", "vcore=9");
    for (const char* app : {"first", "second"}) {
      cluster.AddApp(app);
      cluster.AskMany(app, 2);
    }
    EXPECT_THAT(
        cluster.Events(),
        Contains(absl::StrCat("app none ", detail, " second")).Times(1));
    cluster.RemoveApp("first");
    EXPECT_THAT(
        cluster.Events(),
        Contains(absl::StrCat("app none ", detail + 1, " second")).Times(1));
  }
}

TEST(EventsTest, AVictimNamesTheAskThatItMakesRoomFor) {
  Watched cluster;
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("hog");
  cluster.AddApp("daemon");
  cluster.Ask("hog", "v");
  cluster.Ask("daemon", "d", "vcore=1", {.tags = {{kRequiredNodeTag, "n"}}});
  EXPECT_THAT(
      cluster.Events(),
      IsSupersetOf({"node add 306 n d",
                    "request v hog is preempted by d of application daemon"}));
  cluster.Release("hog", "v", Termination::kPreempted);
  EXPECT_THAT(cluster.Events(),
              IsSupersetOf({"app remove 501 hog v", "node remove 306 n d"}));
}

TEST(EventsTest, FindingNoVictimIsToldAtMostEveryFifteenSeconds) {
  Watched cluster;
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("a");
  cluster.Ask("a", "high", "vcore=1", {.priority = 9});
  cluster.Ask("a", "d", "vcore=1", {.tags = {{kRequiredNodeTag, "n"}}});
  // Each change makes it try again: at 0 s, 1 s, and so on to 20 s.
  for (int second = 1; second <= 20; ++second) {
    cluster.Advance(absl::Seconds(1));
    cluster.AddNode(absl::StrCat("other-", second), "vcore=1");
  }
  const char* told =
      "request d a finds nothing to preempt on its required node n";
  EXPECT_THAT(cluster.Events("request"), ElementsAre(told, told));
}

TEST(EventsTest, AQueueAboveItsMaximumSaysThatItPreempts) {
  Watched cluster(
      "{name: default, resources: {max: {vcore: 1}}, properties: "
      "{quota.preemption.delay: 1s}}",
      {.partition = "preemption: {quotapreemptionenabled: true}"});
  cluster.AddNode("n", "vcore=2");
  cluster.AddApp("a");
  cluster.Replay("a", "old", "n", "vcore=1", {.age = absl::Hours(1)});
  cluster.Replay("a", "young", "n");
  cluster.Events();
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Events(),
              ElementsAre("queue set 407 root.default",
                          "request young a is preempted because queue "
                          "root.default is above its maximum"));
}

TEST(EventsTest, PlaceholdersAreReplacedOutgrownOrTimedOut) {
  Watched cluster;
  cluster.AddNode("n", "vcore=2");
  const AskOptions placeholder = {.task_group = "g",
                                  .traits = {.placeholder = true}};
  cluster.AddApp("a", "root.default",
                 {.gang = {.placeholder_ask = Amounts("vcore=2")}});
  cluster.AskMany("a", 2, "vcore=1", placeholder);
  cluster.Ask("a", "real", "vcore=1", {.task_group = "g"});
  cluster.Release("a", "k1", Termination::kPlaceholderReplaced);
  cluster.Ask("a", "big", "vcore=2", {.task_group = "g"});
  cluster.Release("a", "k2", Termination::kTimeout);
  EXPECT_THAT(cluster.Events(),
              IsSupersetOf({"app remove 503 a k1", "app add 200 a real",
                            "app remove 502 a k2",
                            "request big a is larger than its placeholder k2, "
                            "which is released"}));

  cluster.AddApp("b", "root.default",
                 {.gang = {.placeholder_ask = Amounts("vcore=2"),
                           .timeout = absl::Minutes(15),
                           .hard = true}});
  cluster.AskMany("b", 2, "vcore=1", placeholder);
  cluster.Advance(absl::Minutes(15));
  EXPECT_THAT(
      cluster.Events(),
      IsSupersetOf({"app set 209 b", "app remove 102 b k1", "app set 210 b"}));
}

TEST(EventsTest, AReloadTellsWhatItChanged) {
  Watched cluster(
      "{name: a, limits: [{users: [bob], maxapplications: 1}]}, {name: b}, "
      "{name: c}");
  cluster.AddApp("job", "root.a", {.groups = {"staff"}});
  cluster.Events();
  const std::string after = Queues(
      "{name: a, resources: {max: {vcore: 2}, guaranteed: {vcore: 1}}, limits: "
      "[{groups: [staff], maxapplications: 1}]}, {name: b, queues: [{name: "
      "x}]}");
  cluster.Reload(after);
  EXPECT_THAT(
      cluster.Events(),
      ElementsAre("user remove 600 bob root.a", "user set 601 staff root.a",
                  "queue set 403 root.a", "queue set 404 root.a",
                  "queue set 402 root.b", "queue add 0 root.b.x",
                  "queue remove 0 root.c", "user set 602 staff job"));
  cluster.Reload(after);
  EXPECT_THAT(cluster.Events(), IsEmpty());

  cluster.AddNode("n", "vcore=1");
  cluster.Ask("job", "k");
  cluster.RemoveApp("job");
  EXPECT_THAT(
      cluster.Events("user"),
      IsSupersetOf({"user add 604 staff root.a", "user remove 604 staff root.a",
                    "user remove 602 staff job"}));
}

TEST(EventsTest, ADynamicQueueComesAndGoesWithItsApplication) {
  Watched cluster(
      "{name: default}",
      {.partition = "placementrules: [{name: provided, create: true}]"});
  cluster.Events();
  cluster.AddApp("a", "root.new");
  cluster.RemoveApp("a");
  EXPECT_THAT(
      cluster.Events("queue"),
      ElementsAre("queue add 401 root.new", "queue add 405 root.new a",
                  "queue remove 405 root.new a", "queue remove 401 root.new"));
}

}  // namespace
}  // namespace berth::testing
