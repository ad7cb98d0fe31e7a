#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

constexpr Termination kPreempted = Termination::kPreempted;
constexpr AskTraits kWilling = {.allow_preempt_self = true,
                                .allow_preempt_other = true};
const AskOptions kRipe = {.age = absl::Minutes(1), .traits = kWilling};
constexpr char kNeedy[] = "{name: a, resources: {guaranteed: {vcore: 2}}}";

// `needy` is in the queue `a` and `hog` in `b`, both under `parent`.
class Rivals : public TestCluster {
 public:
  explicit Rivals(const std::string& queues, const std::string& parent = "root",
                  const FileOptions& options = {})
      : TestCluster(Queues(queues, options)) {
    AddApp("needy", parent + ".a");
    AddApp("hog", parent + ".b");
  }

  // A node full of tasks of one core, called NODE-1 and so on, youngest first.
  void Fill(const std::string& node, int cores,
            AskOptions options = {.traits = kWilling},
            const std::string& app = "hog") {
    AddNode(node, absl::StrCat("vcore=", cores), {.drained = true});
    for (int i = 1; i <= cores; ++i) {
      options.age = absl::Hours(i);
      Replay(app, absl::StrCat(node, "-", i), node, "vcore=1", options);
    }
    ChangeNode(node, NodeAction::kResume);
    Take();
  }

  // The keys of those released since the transcript was last taken.
  Lines Victims() {
    Lines keys;
    for (const Reply& reply : TakeReplies()) {
      const auto* released = std::get_if<Released>(&reply);
      if (released != nullptr && released->termination == kPreempted)
        keys.push_back(released->key);
    }
    return keys;
  }
};

std::string NeedyAnd(const std::string& keys_of_b = "") {
  return absl::StrCat(kNeedy, ", {name: b, ", keys_of_b, "}");
}

TEST(PreemptionTest, VictimsStayChargedUntilTheyStopAndThenTheAskHasTheirRoom) {
  Rivals cluster(NeedyAnd());
  cluster.Fill("n1", 4);
  cluster.Ask("hog", "rival", "vcore=1", {.priority = 9});
  cluster.Ask("needy", "k", "vcore=2", {.traits = kWilling});
  cluster.Advance(absl::Milliseconds(29'999));
  EXPECT_THAT(cluster.Victims(), IsEmpty());
  cluster.Advance(absl::Milliseconds(1));
  EXPECT_THAT(cluster.Victims(), ElementsAre("n1-1", "n1-2"));
  EXPECT_EQ(cluster.queue("root").preempting, Amounts("vcore=2"));
  EXPECT_THAT(cluster.WhyPending("needy", "k"),
              HasSubstr("waits for preempted work"));

  cluster.Release("hog", "n1-1", kPreempted);
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.Release("hog", "n1-2", kPreempted);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed needy/k on n1"));
}

TEST(PreemptionTest, AnyOneLawPreventsIt) {
  const std::string guaranteed = "resources: {guaranteed: {vcore: 2}}";
  const std::pair<std::string, std::string> cases[] = {
      {"", ""},
      {"resources: {guaranteed: {vcore: 1}}", ""},
      {"resources: {guaranteed: {memory: 9}}", ""},
      {guaranteed + ", properties: {preemption.policy: fence}", ""},
      {guaranteed + ", properties: {priority.offset: '-1'}", ""},
      {guaranteed + ", limits: [{users: ['*'], maxresources: {vcore: 1}}]", ""},
      {guaranteed, "resources: {guaranteed: {vcore: 3}}"},
      {guaranteed, "properties: {preemption.policy: disabled}"},
      {guaranteed, "properties: {priority.offset: '1'}"}};
  for (const auto& [a, b] : cases) {
    Rivals cluster(absl::StrCat("{name: a, ", a, "}, {name: b, ", b, "}"));
    cluster.Fill("n1", 4);
    cluster.Ask("needy", "k", "vcore=2", kRipe);
    EXPECT_THAT(cluster.Victims(), IsEmpty()) << a << " / " << b;

    // It is tried again within a second of a change that helps.
    cluster.Reload(Queues(NeedyAnd()));
    cluster.Advance(absl::Seconds(1));
    EXPECT_EQ(cluster.Victims().size(), 2) << a << " / " << b;
  }
}

TEST(PreemptionTest, AFenceKeepsAsksInNotOut) {
  Rivals cluster(NeedyAnd("properties: {preemption.policy: fence}"));
  cluster.Fill("n1", 2);
  cluster.Ask("needy", "k", "vcore=1", kRipe);
  EXPECT_THAT(cluster.Victims(), ElementsAre("n1-1"));
}

TEST(PreemptionTest, AVictimThatALaterOneMakesNeedlessIsSpared) {
  Rivals cluster(NeedyAnd());
  cluster.AddNode("n1", "vcore=3");
  cluster.Replay("hog", "young", "n1", "vcore=1");
  cluster.Replay("hog", "old", "n1", "vcore=2", {.age = absl::Hours(1)});
  cluster.Ask("needy", "k", "vcore=2", kRipe);
  EXPECT_THAT(cluster.Victims(), ElementsAre("old"));
}

TEST(PreemptionTest, TheBestNodeHasTheMildestVictimsAndThenTheFewest) {
  Rivals cluster("{name: a, resources: {guaranteed: {vcore: 8}}}, {name: b}");
  for (const char* node : {"n1", "n2", "n4"}) cluster.AddNode(node, "vcore=2");
  cluster.Replay("hog", "opted-out", "n1", "vcore=2");
  cluster.Replay("hog", "driver", "n2", "vcore=2",
                 {.traits = {.originator = true, .allow_preempt_self = true}});
  cluster.Fill("n3", 2);
  cluster.Replay("hog", "one", "n4", "vcore=2", {.traits = kWilling});
  cluster.AskMany("needy", 4, "vcore=2", kRipe);
  EXPECT_THAT(cluster.Victims(),
              ElementsAre("one", "n3-1", "n3-2", "driver", "opted-out"));
}

TEST(PreemptionTest, AsksThatWaitForVictimsCountAgainstTheGuarantee) {
  Rivals cluster(NeedyAnd());
  for (const char* node : {"n1", "n2", "n3"}) cluster.Fill(node, 1);
  cluster.AskMany("needy", 3, "vcore=1", kRipe);
  EXPECT_THAT(cluster.Victims(), ElementsAre("n1-1", "n2-1"));
}

TEST(PreemptionTest,
     UnderAFullParentItPreemptsInsideAndKeepsTheQuotaThatComesFree) {
  Rivals cluster(
      absl::StrCat("{name: p, resources: {max: {vcore: 3}}, queues: [",
                   NeedyAnd(), "]}, {name: other}"),
      "root.p");
  cluster.AddApp("outsider", "root.other");
  cluster.Fill("n0", 2, {.priority = -9, .traits = kWilling}, "outsider");
  cluster.Fill("n1", 3);
  cluster.AddNode("n2", "vcore=8");
  cluster.Ask("needy", "k", "vcore=2", kRipe);
  EXPECT_THAT(cluster.Victims(), ElementsAre("n1-1", "n1-2"));

  cluster.Release("hog", "n1-1", kPreempted);
  cluster.Ask("hog", "again");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.Release("hog", "n1-2", kPreempted);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed needy/k on n2"));
}

TEST(PreemptionTest, AnAskGivesUpOnVictimsThatDoNotStopAndTriesAnotherNode) {
  Rivals cluster(NeedyAnd());
  cluster.Fill("n1", 2);
  cluster.Fill("n2", 2);
  cluster.Ask("needy", "k", "vcore=1", kRipe);
  cluster.Advance(absl::Seconds(119));
  EXPECT_THAT(cluster.Victims(), ElementsAre("n1-1"));
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Victims(), ElementsAre("n2-1"));
  EXPECT_EQ(cluster.Usage(), "vcore=4");

  // It is placed as soon as it fits anywhere.
  cluster.Release("hog", "n1-1", kPreempted);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed needy/k on n1"));
}

TEST(PreemptionTest, AnAskTakesTheRoomOfVictimsThatAreLeavingAnyway) {
  Rivals cluster(NeedyAnd());
  cluster.Fill("n1", 2);
  cluster.Ask("needy", "withdrawn", "vcore=1", kRipe);
  cluster.Release("needy", "withdrawn");
  cluster.Ask("needy", "k", "vcore=1", kRipe);
  EXPECT_THAT(cluster.Victims(), ElementsAre("n1-1"));
  EXPECT_THAT(cluster.node("n1").reservations, ElementsAre("k"));
}

TEST(PreemptionTest, AGangPreemptsForAllOfItsPlaceholdersOrForNone) {
  Rivals cluster("{name: a, resources: {guaranteed: {vcore: 4}}}, {name: b}");
  cluster.Fill("n1", 2);
  cluster.Fill("n2", 2, {.priority = 9});
  cluster.AddApp("gang", "root.a",
                 {.gang = {.placeholder_ask = Amounts("vcore=4"),
                           .timeout = absl::Seconds(5),
                           .hard = true}});
  cluster.AskMany(
      "gang", 2, "vcore=2",
      {.age = absl::Minutes(1),
       .task_group = "w",
       .traits = {.placeholder = true, .allow_preempt_other = true}});
  EXPECT_THAT(cluster.Victims(), IsEmpty());

  cluster.AddNode("n3", "vcore=2");
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Victims(), ElementsAre("n1-1", "n1-2"));

  // Its clock has run since n3 came, but work was stopped for it, so it waits.
  cluster.Advance(absl::Minutes(1));
  cluster.Release("hog", "n1-1", kPreempted);
  cluster.Release("hog", "n1-2", kPreempted);
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed gang/k1 on n3", "placed gang/k2 on n1"));
}

TEST(RequiredNodePreemptionTest,
     IgnoresGuaranteesAndPoliciesAndTakesOptedOutTasksBeforeOriginators) {
  Rivals cluster(
      "{name: a}, {name: b, resources: {guaranteed: {vcore: 9}}, properties: "
      "{preemption.policy: disabled}}",
      "root", {.partition = "preemption: {enabled: false}"});
  cluster.AddNode("n1", "vcore=5");
  cluster.Replay("hog", "driver", "n1", "vcore=1",
                 {.traits = {.originator = true, .allow_preempt_self = true}});
  cluster.Replay("hog", "opted-out", "n1");
  cluster.Replay("hog", "higher", "n1", "vcore=1",
                 {.priority = 1, .traits = kWilling});
  cluster.Replay("hog", "pinned", "n1", "vcore=1",
                 {.tags = {{kRequiredNodeTag, "n1"}}, .traits = kWilling});
  cluster.Send(MakeForeign("foreign", "n1", "vcore=1"));

  cluster.AskMany("needy", 3, "vcore=1", {.tags = {{kRequiredNodeTag, "n1"}}});
  EXPECT_THAT(cluster.Victims(), ElementsAre("opted-out", "driver"));
  EXPECT_THAT(cluster.node("n1").reservations,
              UnorderedElementsAre("k1", "k2", "k3"));
}

const FileOptions kEnforcing = {
    .partition = "preemption: {quotapreemptionenabled: true}"};

std::string Capped(int cores, const std::string& delay) {
  return NeedyAnd(
      absl::StrCat("resources: {max: {vcore: ", cores,
                   "}}, properties: {quota.preemption.delay: ", delay, "}"));
}

TEST(QuotaPreemptionTest,
     ALoweredMaximumActsAfterADelayThatCountsFromItsStart) {
  Rivals cluster(Capped(4, "1m"), "root", kEnforcing);
  cluster.Fill("n1", 4);
  cluster.Reload(Queues(Capped(2, "1m"), kEnforcing));
  cluster.Advance(absl::Seconds(20));
  cluster.Reload(Queues(Capped(2, "30s"), kEnforcing));
  cluster.Advance(absl::Seconds(9));
  EXPECT_THAT(cluster.Victims(), IsEmpty());
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Victims(), ElementsAre("n1-1", "n1-2"));
  cluster.Advance(absl::Hours(1));
  EXPECT_THAT(cluster.Victims(), IsEmpty());
}

TEST(QuotaPreemptionTest, GettingBackWithinTheMaximumCancelsTheDelay) {
  Rivals cluster(Capped(2, "1m"), "root", kEnforcing);
  cluster.Fill("n1", 3);
  cluster.Advance(absl::Seconds(50));
  cluster.Release("hog", "n1-3");
  cluster.Replay("hog", "back", "n1");
  cluster.Advance(absl::Seconds(59));
  EXPECT_THAT(cluster.Victims(), IsEmpty());
}

TEST(QuotaPreemptionTest, ItNeverTakesMoreThanTheExcess) {
  Rivals cluster(Capped(3, "1s"), "root", kEnforcing);
  cluster.AddNode("n1", "vcore=4");
  cluster.Replay("hog", "k1", "n1", "vcore=2");
  cluster.Replay("hog", "k2", "n1", "vcore=2");
  cluster.Advance(absl::Hours(1));
  EXPECT_THAT(cluster.Victims(), IsEmpty());
}

TEST(QuotaPreemptionTest, AParentSplitsItsExcessByUsageAboveGuarantees) {
  Rivals cluster(
      absl::StrCat("{name: p, resources: {max: {vcore: 6}}, properties: "
                   "{quota.preemption.delay: 1s}, queues: [",
                   NeedyAnd(), "]}"),
      "root.p", kEnforcing);
  cluster.Fill("n1", 4, {}, "needy");
  cluster.Fill("n2", 6);
  // 4 too many. a has 2 above its guarantee and b has 6, so they give 1 and 3.
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Victims(), ElementsAre("n1-1", "n2-1", "n2-2", "n2-3"));
}

}  // namespace
}  // namespace berth::testing
