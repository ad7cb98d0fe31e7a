// docs/queues.md: "Placement", the ACLs and "Dynamic queues".

#include <string>

#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

constexpr char kCreate[] = "{name: provided, create: true}";
constexpr char kRecovery[] = "root.@recovery@";

std::string File(
    const std::string& rules,
    const std::string& children = "{name: leaf}, {name: p, parent: true}",
    const std::string& root = "submitacl: '*'") {
  return Queues(children,
                {.root = root, .partition = "placementrules: [" + rules + "]"});
}

// Where the first application of a cluster with this file goes.
std::string Land(const std::string& file, const std::string& queue,
                 const AppOptions& options = {}) {
  return TestCluster(file).Submit("a", queue, options);
}

TEST(RuleTest, WithoutRulesTheProvidedQueueMustExist) {
  EXPECT_EQ(Land(File(""), "root.leaf"), "root.leaf");
  EXPECT_EQ(Land(File(""), "root.missing"), "rejected");
}

TEST(RuleTest, EmptyTextGivesAQueuePerNamespace) {
  EXPECT_EQ(Land("", "", {.tags = {{"namespace", "dev"}}}), "root.dev");
}

TEST(RuleTest, PathIsLookedUpIgnoringCase) {
  EXPECT_EQ(Land(File(""), "root.LEAF"), "root.leaf");
  EXPECT_EQ(Land(File(""), "Leaf"), "root.leaf");
}

TEST(RuleTest, OnlyALowerCaseRootQualifiesAName) {
  EXPECT_EQ(Land(File(kCreate), "root.p.x"), "root.p.x");
  EXPECT_EQ(Land(File(kCreate), "ROOT.x"), "root.root_dot_x");
  EXPECT_EQ(Land(File(kCreate), "p.x"), "root.p_dot_x");
}

TEST(RuleTest, UserNameIsNeverQualified) {
  EXPECT_EQ(Land(File("{name: user, create: true}"), "", {.user = "root.leaf"}),
            "root.root_dot_leaf");
}

TEST(RuleTest, TagIsFoundIgnoringCase) {
  EXPECT_EQ(
      Land(File("{name: tag, value: Team}"), "", {.tags = {{"TEAM", "leaf"}}}),
      "root.leaf");
}

TEST(RuleTest, EmptyQueueAndAbsentOrEmptyTagDoNotMatch) {
  const std::string file = File(
      "{name: provided, create: true}, {name: tag, value: t, create: true},"
      "{name: fixed, value: leaf}");
  EXPECT_EQ(Land(file, ""), "root.leaf");
  EXPECT_EQ(Land(file, "", {.tags = {{"t", ""}}}), "root.leaf");
}

TEST(RuleTest, FirstRuleThatMatchesWins) {
  EXPECT_EQ(
      Land(File("{name: user, create: true}, {name: provided}"), "root.leaf"),
      "root.alice");
}

TEST(RuleTest, FixedKeepsItsDots) {
  EXPECT_EQ(Land(File("{name: fixed, value: p.x, create: true}"), ""),
            "root.p.x");
}

TEST(RuleTest, FixedNameThatStartsWithRootIsNotQualified) {
  EXPECT_EQ(Land(File("{name: fixed, value: rootless, create: true}"), ""),
            "root.rootless");
}

TEST(RuleTest, FixedParentCalledRootYieldsRootRoot) {
  EXPECT_EQ(Land(File("{name: user, create: true,"
                      " parent: {name: fixed, value: root, create: true}}"),
                 ""),
            "root.root.alice");
}

TEST(RuleTest, NameGoesUnderItsParentRules) {
  const std::string file = File(
      "{name: user, create: true, parent: {name: tag, value: t, create: true,"
      " parent: {name: fixed, value: p}}}");
  EXPECT_EQ(Land(file, "", {.tags = {{"t", "dev"}}}), "root.p.dev.alice");
}

TEST(RuleTest, QualifiedNameIgnoresTheParentRule) {
  EXPECT_EQ(Land(File("{name: provided, parent: {name: fixed, value: p}}"),
                 "root.leaf"),
            "root.leaf");
}

TEST(RuleTest, ParentRuleHasItsOwnCreateAndFilter) {
  const std::string file = File(
      "{name: user, create: true,"
      " parent: {name: tag, value: t, filter: {users: [alice]}}},"
      "{name: fixed, value: leaf}");
  EXPECT_EQ(Land(file, "", {.tags = {{"t", "p"}}}), "root.p.alice");
  EXPECT_EQ(Land(file, "", {.tags = {{"t", "missing"}}}), "root.leaf");
  EXPECT_EQ(Land(file, "", {.user = "bob", .tags = {{"t", "p"}}}), "root.leaf");
}

TEST(RuleTest, MissingParentOrForbiddenQueueTriesTheNextRule) {
  const std::string file = File("{name: provided}, {name: fixed, value: open}",
                                "{name: open, submitacl: '*'}, {name: closed},"
                                "{name: p, parent: true, submitacl: '*'}",
                                "");
  for (const char* queue : {"root.missing", "root.p", "root.closed"}) {
    EXPECT_EQ(Land(file, queue), "root.open") << queue;
  }
}

TEST(RuleTest, BadNameOrCreationUnderALeafRejectsAtOnce) {
  const std::string file =
      File("{name: provided, create: true}, {name: fixed, value: default}",
           "{name: leaf}, {name: default}");
  for (const std::string& queue :
       Lines{"root.a b", "root..x", std::string(65, 'x'), "root.leaf.x"}) {
    EXPECT_EQ(Land(file, queue), "rejected") << queue;
  }
}

TEST(RuleTest, ParentRuleThatGivesALeafRejectsAtOnce) {
  const std::string file = File(
      "{name: user, parent: {name: provided}}, {name: fixed, value: leaf}");
  EXPECT_EQ(Land(file, "root.leaf"), "rejected");
}

TEST(RuleTest, UnmatchedApplicationGoesToAUsableRootDefault) {
  EXPECT_EQ(Land(File("", "{name: default}"), "root.missing"), "root.default");
  EXPECT_EQ(Land(File("", "{name: default, parent: true}"), "root.missing"),
            "rejected");
  EXPECT_EQ(Land(File("", "{name: default}", ""), "root.missing"), "rejected");
}

TEST(RuleTest, RejectionSaysWhyEachRuleFailed) {
  TestCluster cluster(File("{name: provided}, {name: tag, value: team}"));
  cluster.Send(MakeApp("a", "root.missing"));
  const Lines heard = cluster.Take();
  EXPECT_THAT(heard, ElementsAre(Rejected("app a", "root.missing")));
  EXPECT_THAT(heard, ElementsAre(Rejected("app a", "team")));
}

TEST(RuleTest, FilterDecidesWhoARuleIsFor) {
  const struct {
    std::string filter;
    bool passes;
  } cases[] = {
      {"users: [bob, alice]", true},
      {"users: [ali]", false},
      {"users: [bob], groups: [ops]", true},
      {"groups: [dev]", false},
      {"groups: ['dev*']", true},  // Unanchored, so it finds `de` in `leaders`.
      {"users: ['^lic']", false},
      {"type: allow", true},
      {"type: deny", false},
      {"type: deny, users: [bob]", true},
      {"type: Deny, groups: [ops]", false},
  };
  for (const auto& [filter, passes] : cases) {
    EXPECT_EQ(Land(File("{name: provided, filter: {" + filter + "}}"), "leaf",
                   {.groups = {"leaders", "ops"}}),
              passes ? "root.leaf" : "rejected")
        << filter;
  }
}

TEST(AclTest, AdmitsByUserOrGroup) {
  const struct {
    std::string acl;
    bool admits;
  } cases[] = {
      {"submitacl: ''", false},           {"submitacl: '*'", true},
      {"submitacl: 'bob,alice'", true},   {"submitacl: Alice", false},
      {"submitacl: ops", false},          {"submitacl: ' ops'", true},
      {"submitacl: 'bob, alice'", false}, {"submitacl: 'bob,*'", false},
      {"adminacl: alice", true},
  };
  for (const auto& [acl, admits] : cases) {
    EXPECT_EQ(Land(File("", "{name: q, " + acl + "}", ""), "q",
                   {.groups = {"dev", "ops"}}),
              admits ? "root.q" : "rejected")
        << acl;
  }
}

TEST(AclTest, ChildCannotNarrowWhatAnAncestorGrants) {
  const std::string file = File(
      "", "{name: p, queues: [{name: q, submitacl: bob}]}", "adminacl: alice");
  EXPECT_EQ(Land(file, "root.p.q"), "root.p.q");
  EXPECT_EQ(Land(file, "root.p.q", {.user = "eve"}), "rejected");
}

TEST(AclTest, DeepestExistingAncestorDecidesForAMissingQueue) {
  TestCluster cluster(
      File(kCreate, "{name: p, parent: true, submitacl: alice}", ""));
  EXPECT_EQ(cluster.Submit("a", "root.p.x.y"), "root.p.x.y");
  EXPECT_EQ(cluster.Submit("b", "root.p.z", {.user = "bob"}), "rejected");
  EXPECT_FALSE(cluster.HasQueue("root.p.z"));
}

TEST(RecoveryQueueTest, ForcedApplicationFollowsTheRulesIfItCan) {
  EXPECT_EQ(Land(File(""), "root.leaf", {.forced = true}), "root.leaf");
}

TEST(RecoveryQueueTest, TakesAnUnplacedForcedApplicationBeforeRootDefault) {
  EXPECT_EQ(Land(File("", "{name: default}"), "root.gone", {.forced = true}),
            kRecovery);
}

TEST(RecoveryQueueTest,
     ForcedApplicationKeepsTheLeafThatItNamesWhateverTheAcl) {
  const std::string queues = "{name: closed}, {name: open, submitacl: '*'}";
  for (const char* rules : {"", "{name: provided}, {name: fixed, value: open}",
                            "{name: tag, value: missing}"}) {
    for (const char* name : {"root.closed", "Closed"}) {
      EXPECT_EQ(Land(File(rules, queues, ""), name, {.forced = true}),
                "root.closed")
          << rules;
    }
  }
}

TEST(RecoveryQueueTest, NameThatTheRulesIgnoreMovesNoForcedApplication) {
  EXPECT_EQ(Land(File("{name: fixed, value: b}", "{name: a}, {name: b}"),
                 "root.a", {.forced = true}),
            "root.b");
}

TEST(RecoveryQueueTest, ForcedApplicationKeepsTheLeafOfARuleWhateverTheAcl) {
  EXPECT_EQ(Land(File("{name: user}", "{name: bob}", ""), "",
                 {.user = "bob", .forced = true}),
            "root.bob");
}

TEST(RecoveryQueueTest, ForcedApplicationThatNamesNoQueueKeepsRootDefault) {
  EXPECT_EQ(Land(File("", "{name: default}"), "", {.forced = true}),
            "root.default");
}

TEST(RecoveryQueueTest, ApplicationMayHoldNoMoreThanItReplayed) {
  TestCluster cluster(File("", "{name: other}", ""));
  cluster.AddNode("n", "vcore=32,gpu=8");
  ASSERT_EQ(cluster.Submit("a", "root.gone", {.forced = true}), kRecovery);
  cluster.AskMany("a", 3, "vcore=4");
  cluster.Ask("a", "other-type", "gpu=1");
  cluster.Replay("a", "old", "n", "vcore=8");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/old on n"));
  EXPECT_THAT(cluster.WhyPending("a", "k1"),
              HasSubstr("may hold no more than it replayed"));

  // What it replayed is its own: it outlives a reload, and is not shared.
  cluster.Reload(File("", "{name: another}", ""));
  cluster.AddApp("b", "root.gone", {.forced = true});
  cluster.Ask("b", "k");
  cluster.Release("a", "old");
  EXPECT_THAT(cluster.Take(),
              ElementsAre(::testing::StartsWith("released a/old"),
                          "placed a/k1 on n", "placed a/k2 on n"));
}

TEST(RecoveryQueueTest, NoRuleReachesIt) {
  TestCluster cluster(File(kCreate));
  EXPECT_EQ(cluster.Submit("a", kRecovery), "rejected");
  ASSERT_EQ(cluster.Submit("b", "", {.forced = true}), kRecovery);
  EXPECT_EQ(cluster.Submit("c", "root.@Recovery@"), "rejected");
}

TEST(RecoveryQueueTest, ExistsOnlyWhileItIsNeeded) {
  TestCluster cluster(File(""));
  EXPECT_FALSE(cluster.HasQueue(kRecovery));
  cluster.AddApp("a", "", {.forced = true});
  EXPECT_TRUE(cluster.queue(kRecovery).dynamic);
  cluster.RemoveApp("a");
  cluster.Advance(absl::Seconds(10));
  EXPECT_FALSE(cluster.HasQueue(kRecovery));
}

class DynamicQueueTest : public ::testing::Test {
 protected:
  QueueSettings Settings(const std::string& path) {
    return cluster.queue(path).settings;
  }

  TestCluster cluster{File(
      kCreate,
      "{name: bare, parent: true, properties: {application.sort.policy: fair}},"
      "{name: t, childtemplate: {maxapplications: 3,"
      "  properties: {priority.offset: 7},"
      "  resources: {guaranteed: {vcore: 1}, max: {vcore: 2}}},"
      " queues: [{name: fixed}, {name: plain, parent: true},"
      "  {name: own, parent: true, childtemplate: {maxapplications: 9}}]}")};
};

TEST_F(DynamicQueueTest, InheritsNoProperties) {
  cluster.AddApp("a", "root.bare.x");
  EXPECT_TRUE(cluster.queue("root.bare.x").dynamic);
  EXPECT_EQ(Settings("root.bare.x"), QueueSettings());
}

TEST_F(DynamicQueueTest, LeafCopiesTheNearestAncestorsTemplate) {
  cluster.AddApp("a", "root.t.plain.made.x");
  const QueueSettings settings = Settings("root.t.plain.made.x");
  EXPECT_EQ(settings.max, Amounts("vcore=2"));
  EXPECT_EQ(settings.guaranteed, Amounts("vcore=1"));
  EXPECT_EQ(settings.max_applications, 3);
  EXPECT_EQ(settings.policy.priority_offset, 7);
}

TEST_F(DynamicQueueTest, TemplatesAreNeverMerged) {
  cluster.AddApp("a", "root.t.own.x");
  EXPECT_EQ(Settings("root.t.own.x"), QueueSettings{.max_applications = 9});
}

TEST_F(DynamicQueueTest, DynamicParentsAndConfiguredLeavesTakeNoTemplate) {
  cluster.AddApp("a", "root.t.made.x");
  EXPECT_FALSE(cluster.queue("root.t.made").leaf);
  EXPECT_EQ(Settings("root.t.made"), QueueSettings());
  EXPECT_EQ(Settings("root.t.fixed"), QueueSettings());
}

TEST_F(DynamicQueueTest, LargerQuotaTagLiftsTheTemplatesMaximumAtOnce) {
  cluster.AddNode("n", "vcore=8");
  cluster.AddApp("a", "root.t.x");
  cluster.AskMany("a", 4);
  ASSERT_THAT(cluster.Take(), SizeIs(2));
  cluster.AddApp("b", "root.t.x", {.queue_tags = {.max = Amounts("vcore=3")}});
  EXPECT_THAT(cluster.Take(), ElementsAre("placed a/k3 on n"));
}

TEST_F(DynamicQueueTest, LargerCountTagStartsAWaitingApplication) {
  cluster.AddNode("n", "vcore=8");
  for (const char* app : {"a", "b"}) {
    cluster.AddApp(app, "root.x", {.queue_tags = {.max_applications = 1}});
    cluster.Ask(app, "k");
  }
  ASSERT_THAT(cluster.Take(), ElementsAre("placed a/k on n"));
  cluster.AddApp("c", "root.x", {.queue_tags = {.max_applications = 2}});
  EXPECT_THAT(cluster.Take(), ElementsAre("placed b/k on n"));
}

TEST_F(DynamicQueueTest, OneResourceTagReturnsTheOtherToTheTemplates) {
  cluster.AddApp("a", "root.t.x", {.queue_tags = {.max = Amounts("vcore=5")}});
  cluster.AddApp("b", "root.t.x",
                 {.queue_tags = {.guaranteed = Amounts("vcore=2")}});
  EXPECT_EQ(Settings("root.t.x").max, Amounts("vcore=2"));
  EXPECT_EQ(Settings("root.t.x").guaranteed, Amounts("vcore=2"));
}

TEST_F(DynamicQueueTest, ApplicationWithoutTagsChangesNothing) {
  cluster.AddApp("a", "root.t.x", {.queue_tags = {.max = Amounts("vcore=5")}});
  cluster.AddApp("b", "root.t.x");
  EXPECT_EQ(Settings("root.t.x").max, Amounts("vcore=5"));
}

TEST_F(DynamicQueueTest, ConfiguredQueueIgnoresTags) {
  cluster.AddApp(
      "a", "root.t.fixed",
      {.queue_tags = {.max = Amounts("vcore=5"), .max_applications = 1}});
  EXPECT_EQ(Settings("root.t.fixed"), QueueSettings());
}

TEST_F(DynamicQueueTest, GoesWithItsLastApplicationAndEmptiedParents) {
  cluster.AddApp("a", "root.bare.made.x");
  cluster.AddApp("b", "root.bare.made.x");
  cluster.RemoveApp("a");
  cluster.Advance(absl::Seconds(10));
  EXPECT_TRUE(cluster.HasQueue("root.bare.made.x"));
  cluster.RemoveApp("b");
  cluster.Advance(absl::Seconds(10));
  EXPECT_THAT(cluster.queue("root.bare").children, IsEmpty());
}

TEST_F(DynamicQueueTest, OutlivesACompletingApplicationButNotACompletedOne) {
  cluster.AddApp("a", "root.x");
  cluster.Ask("a", "k");
  cluster.Release("a", "k");
  cluster.Advance(absl::Seconds(29));
  EXPECT_TRUE(cluster.HasQueue("root.x"));
  cluster.Advance(absl::Seconds(11));
  EXPECT_FALSE(cluster.HasQueue("root.x"));
}

}  // namespace
}  // namespace berth::testing
