// docs/queues.md: "Reload", its rows of "Where Berth differs", and previews.

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/views/preview.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

constexpr char kOneQueue[] = "queues: [{name: q, submitacl: '*'}]";

// A file of partitions with these names, each with the leaf `q`.
std::string Partitions(const Lines& names) {
  std::string text = "partitions:\n";
  for (const std::string& name : names) {
    absl::StrAppend(&text, "- {name: ", name, ", ", kOneQueue, "}\n");
  }
  return text;
}

// The application `a`, of alice in ops, runs k1 and k2 in root.q.
class ReloadTest : public ::testing::Test {
 protected:
  ReloadTest() {
    cluster.AddNode("n", "vcore=100");
    cluster.AddApp("a", "root.q", {.groups = {"dev", "ops"}});
    cluster.AskMany("a", 2);
    cluster.Take();
  }

  static std::string File(const std::string& children) {
    return Queues(
        children,
        {.partition = "placementrules: [{name: provided, create: true}]"});
  }
  void Reload(const std::string& children) { cluster.Reload(File(children)); }

  void Start(const std::string& id, const std::string& path) {
    cluster.AddApp(id, path);
    cluster.Ask(id, "k");
  }

  TestCluster cluster{File("{name: q}")};
};

const char* const kLimitsOfOneCore[] = {
    "{name: q, resources: {max: {vcore: 1}}}",
    "{name: q, limits: [{users: [alice], maxresources: {vcore: 1}}]}",
    "{name: q, limits: [{groups: [ops], maxresources: {vcore: 1}}]}"};

class LoweredLimitTest : public ReloadTest,
                         public ::testing::WithParamInterface<int> {
 protected:
  LoweredLimitTest() {
    Reload(kLimitsOfOneCore[GetParam()]);
    cluster.Ask("a", "k3");
  }
};

TEST_P(LoweredLimitTest, WhatRunsStaysAndNothingIsNewUntilItFits) {
  cluster.Advance(absl::Hours(1));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.Release("a", "k1");
  cluster.Release("a", "k2");
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k1", "released a/k2",
                                          "placed a/k3 on n"));
}

TEST_P(LoweredLimitTest, LiftingItPlacesWaitingAsksAtOnce) {
  ASSERT_THAT(cluster.Take(), IsEmpty());
  Reload("{name: q}");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k3 on n"));
}

INSTANTIATE_TEST_SUITE_P(QueueUserAndGroup, LoweredLimitTest,
                         ::testing::Range(0, 3));

TEST_F(ReloadTest, LoweredCountStopsNobodyAndStartsNobodyUntilItFits) {
  Start("b", "root.q");
  cluster.Take();
  Reload("{name: q, maxapplications: 1}");
  Start("c", "root.q");
  cluster.RemoveApp("b");
  EXPECT_THAT(cluster.Take(), ElementsAre("released b/k"));
  cluster.RemoveApp("a");
  EXPECT_THAT(cluster.Take(), Contains("placed c/k on n"));
}

TEST_F(ReloadTest, RaisedCountStartsAWaitingApplication) {
  Reload("{name: q, maxapplications: 1}");
  Start("b", "root.q");
  ASSERT_THAT(cluster.Take(), IsEmpty());
  Reload("{name: q, maxapplications: 2}");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed b/k on n"));
}

TEST_F(ReloadTest, RootsMaxApplicationsTakesEffect) {
  cluster.Reload(
      Queues("{name: q, maxapplications: 1}, {name: r, maxapplications: 1}",
             {.root = "submitacl: '*', maxapplications: 1"}));
  Start("b", "root.r");
  EXPECT_THAT(cluster.Take(), IsEmpty());
}

TEST_F(ReloadTest, AclAppliesToLaterSubmissionsOnly) {
  cluster.Reload(Queues("{name: q}", {.root = "submitacl: bob"}));
  EXPECT_EQ(cluster.Submit("b", "root.q"), "rejected");
  cluster.Ask("a", "k3");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k3 on n"));
}

TEST_F(ReloadTest, RulesApplyToLaterSubmissionsOnly) {
  cluster.Reload(
      Queues("{name: q}",
             {.partition = "placementrules: [{name: user, create: true}]"}));
  EXPECT_EQ(cluster.Submit("b", "root.q"), "root.alice");
  EXPECT_EQ(cluster.app("a").queue, "root.q");
}

TEST_F(ReloadTest, InheritedPropertyReordersWaitingAsks) {
  cluster.ChangeNode("n", NodeAction::kDrain);
  cluster.Ask("a", "k3");
  Start("b", "root.q");
  cluster.Reload(Queues(
      "{name: q}",
      {.root = "submitacl: '*', properties: {application.sort.policy: fair}"}));
  cluster.ChangeNode("n", NodeAction::kResume);
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed b/k on n", "placed a/k3 on n"));
}

TEST_F(ReloadTest, GuaranteeReordersWaitingQueues) {
  Start("b", "root.r");
  cluster.Take();
  cluster.ChangeNode("n", NodeAction::kDrain);
  cluster.Ask("a", "k3");
  cluster.Ask("b", "k2");
  // The share of root.r goes from 1/100 to 1/1; that of root.q is 2/100.
  Reload("{name: q}, {name: r, resources: {guaranteed: {vcore: 1}}}");
  cluster.ChangeNode("n", NodeAction::kResume);
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed a/k3 on n", "placed b/k2 on n"));
}

TEST_F(ReloadTest, NodeSortPolicyAppliesAtOnce) {
  cluster.AddNode("empty", "vcore=100");
  cluster.Reload(
      Queues("{name: q}", {.partition = "nodesortpolicy: {type: binpacking}"}));
  cluster.Ask("a", "k3");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k3 on n"));
}

TEST_F(ReloadTest, RemovedQueueSchedulesItsApplicationsAndTakesNoOthers) {
  Reload("{name: other}");
  EXPECT_TRUE(cluster.queue("root.q").draining);
  EXPECT_EQ(cluster.Submit("b", "root.q"), "rejected");
  cluster.Ask("a", "k3");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k3 on n"));
}

TEST_F(ReloadTest, DrainingQueueTriesTheNextRule) {
  Reload("{name: default}");
  EXPECT_EQ(cluster.Submit("b", "root.q"), "root.default");
}

TEST_F(ReloadTest, RemovedParentDrainsItsDescendantsAndGetsNoNewOnes) {
  Reload("{name: default}, {name: p, queues: [{name: x}]}");
  Start("b", "root.p.x");
  Reload("{name: default}");
  EXPECT_TRUE(cluster.queue("root.p").draining);
  EXPECT_TRUE(cluster.queue("root.p.x").draining);
  EXPECT_EQ(cluster.Submit("c", "root.p.made"), "rejected");
}

TEST_F(ReloadTest, DrainingQueuesGoOnceEmpty) {
  Reload("{name: q}, {name: idle}");
  Reload("{name: other}");
  cluster.Advance(absl::Seconds(10));
  EXPECT_THAT(cluster.queue("root").children,
              ElementsAre("root.other", "root.q"));
  cluster.RemoveApp("a");
  cluster.Advance(absl::Seconds(10));
  EXPECT_THAT(cluster.queue("root").children, ElementsAre("root.other"));
}

TEST_F(ReloadTest, RestoredQueueIsActiveAgain) {
  const Lines before = cluster.Books();
  Reload("{name: other}");
  Reload("{name: q}");
  cluster.Advance(absl::Seconds(10));
  EXPECT_EQ(cluster.Books(), before);
  EXPECT_EQ(cluster.Submit("b", "root.q"), "root.q");
}

TEST_F(ReloadTest, DynamicQueueIsLeftAsItIs) {
  cluster.AddApp("b", "root.made", {.queue_tags = {.max = Amounts("vcore=3")}});
  Reload("{name: q}, {name: other}");
  EXPECT_EQ(cluster.Submit("c", "root.made"), "root.made");
  EXPECT_EQ(cluster.queue("root.made").settings.max, Amounts("vcore=3"));
}

TEST_F(ReloadTest, DynamicQueueNowInTheFileLosesTemplateAndTagValues) {
  Reload("{name: p, parent: true, childtemplate: {maxapplications: 1}}");
  cluster.AddApp("b", "root.p.x", {.queue_tags = {.max = Amounts("vcore=1")}});
  cluster.Ask("b", "k", "vcore=2");
  ASSERT_THAT(cluster.Take(), IsEmpty());
  Reload("{name: p, childtemplate: {maxapplications: 1}, queues: [{name: x}]}");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed b/k on n"));
  EXPECT_FALSE(cluster.queue("root.p.x").dynamic);
  EXPECT_EQ(cluster.queue("root.p.x").settings, QueueSettings());
}

TEST_F(ReloadTest, ChangedTemplateIsOnlyForQueuesCreatedLater) {
  Reload("{name: p, parent: true, childtemplate: {maxapplications: 1}}");
  Start("b", "root.p.old");
  Reload("{name: p, parent: true, childtemplate: {maxapplications: 2}}");
  Start("c", "root.p.old");
  Start("d", "root.p.new");
  EXPECT_EQ(cluster.queue("root.p.old").settings.max_applications, 1);
  EXPECT_EQ(cluster.queue("root.p.new").settings.max_applications, 2);
}

TEST_F(ReloadTest, InheritedTemplateSurvives) {
  const std::string parent =
      "{name: p, childtemplate: {maxapplications: 4},"
      " queues: [{name: mid, parent: true}]}";
  Reload(parent);
  Reload(parent + ", {name: other}");
  Start("b", "root.p.mid.x");
  EXPECT_EQ(cluster.queue("root.p.mid.x").settings.max_applications, 4);
}

TEST_F(ReloadTest, GroupsAreChosenAgainAndUsageIsRecounted) {
  Reload("{name: q, limits: [{groups: [ops, dev], maxresources: {vcore: 9}}]}");
  Reload("{name: q, limits: [{groups: [dev, ops], maxresources: {vcore: 9}}]}");
  EXPECT_THAT(Render(ViewGroups(cluster.partition())),
              ElementsAre("dev in root: vcore=2, running [a]",
                          "dev in root.q: vcore=2, running [a], max vcore=9"));
}

TEST_F(ReloadTest, LeafTurnedParentStillSchedulesItsApplications) {
  Reload("{name: q, queues: [{name: x}]}");
  EXPECT_EQ(cluster.Submit("b", "root.q"), "rejected");
  Start("c", "root.q.x");
  cluster.Ask("a", "k3");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed c/k on n", "placed a/k3 on n"));
  EXPECT_EQ(cluster.Usage("root.q"), "vcore=4");
}

TEST_F(ReloadTest, ParentTurnedLeafStillSchedulesTheApplicationsBelow) {
  Reload("{name: p, queues: [{name: x}]}");
  cluster.AddApp("b", "root.p.x");
  cluster.AddApp("c", "root.p.made");
  Reload("{name: p}");
  EXPECT_EQ(cluster.Submit("d", "root.p.x"), "rejected");
  EXPECT_EQ(cluster.Submit("e", "root.p.made"), "rejected");
  Start("f", "root.p");
  cluster.Ask("b", "k");
  cluster.Ask("c", "k");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed f/k on n", "placed b/k on n",
                                          "placed c/k on n"));
}

TEST_F(ReloadTest, SameFileChangesNothingAndKeepsTimersRunning) {
  cluster.Release("a", "");
  cluster.Advance(absl::Seconds(29));
  cluster.Take();
  const Lines before = cluster.Books();
  Reload("{name: q}");
  EXPECT_EQ(cluster.Books(), before);
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("a is Completed"));
}

TEST_F(ReloadTest, FailureInOnePartitionChangesNoOther) {
  // A sound file, but for the limit of 256 resource types in a partition.
  std::string types;
  for (int i = 0; i < 256; ++i) absl::StrAppend(&types, "t", i, ": 1,");
  cluster.Reload(Partitions({"default", "second"}));
  const Lines before = cluster.Books();
  cluster.Use("rm", "second");
  cluster.AddNode("m", "vcore=1");
  cluster.Use("rm");
  const absl::Status status = cluster.TryReload(
      absl::StrCat("partitions:\n- {name: default, queues: [{name: other}]}\n"
                   "- {name: second, queues: [{name: q, resources: {max: {",
                   types, "}}}]}"));
  EXPECT_THAT(status.ToString(), HasSubstr("second"));
  EXPECT_EQ(cluster.Books(), before);
}

TEST_F(ReloadTest, AddedPartitionTakesNodes) {
  cluster.Reload(Partitions({"default", "second"}));
  cluster.Send(NodeEntry{.partition = "second", .id = "m"});
  EXPECT_THAT(cluster.Take(), ElementsAre("accepted node m"));
}

TEST_F(ReloadTest, RemovedPartitionDrainsLikeAQueue) {
  cluster.Reload(Partitions({"second"}));
  EXPECT_EQ(cluster.Submit("b", "root.q"), "rejected");
  cluster.Ask("a", "k3");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k3 on n"));
}

TEST_F(ReloadTest, DrainedPartitionGoesWithItsNodes) {
  cluster.Reload(Partitions({"second"}));
  cluster.Release("a", "");
  cluster.Advance(absl::Seconds(40));
  EXPECT_EQ(cluster.context().FindPartition("default"), nullptr);
  Reload("{name: q}");
  EXPECT_THAT(NodeIds(cluster.partition()), IsEmpty());
}

TEST_F(ReloadTest, RestoredPartitionIsActiveAgain) {
  const Lines before = cluster.Books();
  cluster.Reload(Partitions({"second"}));
  Reload("{name: q}");
  EXPECT_EQ(cluster.Books(), before);
  EXPECT_EQ(cluster.Submit("b", "root.q"), "root.q");
}

class PreviewTest : public ReloadTest {
 protected:
  // A line for each change, then for each excess.
  Lines PreviewText(const std::string& text) {
    const ReloadPreview preview = PreviewReload(
        "rm", cluster.context().Partitions("rm"), *LoadConfig(text));
    Lines lines;
    for (const ConfigChange& change : preview.changes) {
      lines.push_back(
          absl::StrCat(KindName(change.kind), " ",
                       change.queue.empty() ? change.partition : change.queue,
                       change.details.empty() ? "" : ": ",
                       absl::StrJoin(change.details, "; ")));
    }
    for (const Excess& excess : preview.excesses) {
      const char* const owners[] = {"queue", "user ", "group "};
      lines.push_back(absl::StrCat(owners[static_cast<int>(excess.of)],
                                   excess.name, " over in ", excess.queue, ": ",
                                   excess.type.value_or("applications"), " ",
                                   excess.used, " > ", excess.limit));
    }
    return lines;
  }
  Lines Preview(const std::string& children) {
    return PreviewText(File(children));
  }
};

TEST_F(PreviewTest, FileInForceShowsNothingEvenWithDynamicQueues) {
  Start("b", "root.made");
  EXPECT_THAT(Preview("{name: q}"), IsEmpty());
}

TEST_F(PreviewTest, ChangesNothing) {
  const Lines before = cluster.Books();
  EXPECT_THAT(Preview("{name: other}"), Not(IsEmpty()));
  EXPECT_EQ(cluster.Books(), before);
}

TEST_F(PreviewTest, TellsAddedRemovedAndDrainingQueuesApart) {
  Reload("{name: q}, {name: idle}");
  EXPECT_THAT(Preview("{name: other}"),
              UnorderedElementsAre("added root.other", "removed root.idle",
                                   "draining root.q"));
}

TEST_F(PreviewTest, ShowsARestoredQueue) {
  Reload("{name: other}");
  EXPECT_THAT(Preview("{name: q}, {name: other}"),
              ElementsAre("restored root.q"));
}

TEST_F(PreviewTest, ShowsADynamicQueueThatBecomesConfigured) {
  Start("b", "root.made");
  EXPECT_THAT(Preview("{name: q}, {name: made}"),
              ElementsAre("changed root.made: dynamic -> configured"));
}

TEST_F(PreviewTest, ShowsOldAndNewValueAndNoExcessAtTheLimit) {
  Reload("{name: q, resources: {max: {vcore: 8}}}");
  EXPECT_THAT(Preview("{name: q, resources: {max: {vcore: 2}}}"),
              ElementsAre("changed root.q: max: vcore=8 -> vcore=2"));
}

TEST_F(PreviewTest, SaysWhoWouldBeOverALimitAndByHowMuch) {
  EXPECT_THAT(Preview(kLimitsOfOneCore[0]),
              Contains("queue over in root.q: vcore 2000 > 1000"));
  EXPECT_THAT(Preview(kLimitsOfOneCore[1]),
              Contains("user alice over in root.q: vcore 2000 > 1000"));
  EXPECT_THAT(Preview(kLimitsOfOneCore[2]),
              Contains("group ops over in root.q: vcore 2000 > 1000"));
}

TEST_F(PreviewTest, CountsOnlyRunningApplications) {
  Start("b", "root.q");
  cluster.AddApp("idle", "root.q");
  EXPECT_THAT(Preview("{name: q, maxapplications: 1,"
                      " limits: [{users: ['*'], maxapplications: 1}]}"),
              ElementsAre(HasSubstr("changed root.q"),
                          "queue over in root.q: applications 2 > 1",
                          "user alice over in root.q: applications 2 > 1"));
}

TEST_F(PreviewTest, ShowsPartitionsThatComeAndGo) {
  const Lines lines = PreviewText(Partitions({"second"}));
  EXPECT_THAT(lines, Contains("added second"));
  EXPECT_THAT(lines, Contains("draining default"));
}

}  // namespace
}  // namespace berth::testing
