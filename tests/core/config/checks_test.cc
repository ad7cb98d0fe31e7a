#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/core/config/testing.h"

namespace berth::testing {
namespace {

using ::testing::ElementsAre;

// root.p.a, where each has those further keys.
std::string Nested(const std::string& parent, const std::string& child) {
  return File("{name: p, queues: [{name: a, " + child + "}], " + parent + "}");
}

std::string Limits(const std::string& entries) {
  return "limits: [" + entries + "]";
}

TEST(QueueCheckTest, NamesMustBeValidAndUniqueIgnoringCase) {
  ExpectErrors({
      {"partitions: [{queues: []}, {name: »Default, queues: []}]", "already"},
      {File("{name: a}, {name: »A}"), "already"},
      {File("{name: »a.b}"), "nest"},
      {File("{name: »''}"), "must match"},
      {File("{name: »" + std::string(65, 'a') + "}"), "must match"},
  });
  ExpectClean(
      {File("{name: 'a_:#/@-1'}, {name: " + std::string(64, 'a') + "}")});
}

TEST(QueueCheckTest, RootHasNoResources) {
  ExpectErrors({{File("", "resources: {»max: {}}"), "root cannot"},
                {File("", "resources: {»guaranteed: {a: 1}}"), "root cannot"}});
  ExpectClean({File("", "resources: {max: ~}")});
}

TEST(QueueCheckTest, GuaranteeMustFitItsOwnMax) {
  ExpectErrors({{Nested("", "resources: {guaranteed: {a: »2}, max: {a: 1}}"),
                 "queue root.p.a: guaranteed a \"2\" exceeds"}});
  ExpectClean(
      {Nested("", "resources: {guaranteed: {a: 1, b: 9}, max: {a: 1}}")});
}

TEST(QueueCheckTest, MaxMustFitTheLeastOnItsPath) {
  ExpectErrors({{Nested("resources: {max: {a: 1}}",
                        "resources: {max: {b: 5}}, queues: ["
                        "{name: x, resources: {max: {a: »2}}}]"),
                 "exceeds a \"1\""}});
}

TEST(QueueCheckTest, MaximumsOfSiblingsMayAddUpToMore) {
  ExpectClean({Nested("",
                      "resources: &r {max: {a: 2}}, queues: ["
                      "{name: x, resources: *r}, {name: y, resources: *r}]")});
}

TEST(QueueCheckTest, GuaranteesOfChildrenMustFitTogether) {
  const std::string two =
      "queues: [{name: x, resources: &r {guaranteed: {a: 5E}}},"
      "{name: y, resources: *r}]";
  ExpectErrors({
      {Nested("resources: {guaranteed: {a: »9E}}", two), "its guaranteed"},
      {Nested("resources: {max: {a: »9E}}",
              "resources: {guaranteed: {b: 1}}," + two),
       "queue root.p.a: the guarantees"},
      {Nested("resources: {guaranteed: {a: »9E}}",
              "resources: {guaranteed: {b: 0}}," + two),
       "queue root.p: the guarantees"},
  });
  // A child with a guarantee contributes that, and not its children's.
  ExpectClean({Nested("resources: {guaranteed: {a: 9E}}",
                      "resources: {guaranteed: {b: 1}}," + two)});
}

TEST(QueueCheckTest, ChildrenNeedAMaxApplicationsWithinTheirParents) {
  ExpectErrors({
      {File("{name: »a}", "maxapplications: 2"), "must be set"},
      {Nested("maxapplications: 2", "maxapplications: »3"), "exceeds the 2"},
  });
  ExpectClean({Nested("maxapplications: 2", "maxapplications: 2")});
}

TEST(QueueCheckTest, TemplateThatDoesNotFitOnlyWarns) {
  ExpectWarnings({
      {Nested("childtemplate: {resources: {guaranteed: {a: »2}, max: {a: 1}}}",
              ""),
       "its max"},
      {Nested("resources: {max: {a: 1}},"
              "childtemplate: {resources: {max: {a: »2}}}",
              ""),
       "a queue above"},
      {Nested("resources: {guaranteed: {a: 1}},"
              "childtemplate: {resources: {guaranteed: {a: »2}}}",
              ""),
       "can guarantee"},
      {File("", "maxapplications: 1, childtemplate: {maxapplications: »2}"),
       "exceeds the 1"},
  });
}

TEST(LimitTest, EachNameGetsTheWholeLimitInFileOrder) {
  const QueueConfig queue = LoadLeaf(
      Limits("{users: [zoe, al], groups: [dev], maxresources: {gpu: 2}},"
             "{users: ['*'], maxapplications: 1}"));
  EXPECT_THAT(queue.user_limits, ElementsAre(LimitConfig{"zoe", {{"gpu", 2}}},
                                             LimitConfig{"al", {{"gpu", 2}}},
                                             LimitConfig{"*", {}, 1}));
  EXPECT_THAT(queue.group_limits,
              ElementsAre(LimitConfig{"dev", {{"gpu", 2}}}));
}

TEST(LimitTest, RootHasThePartitionsLimits) {
  EXPECT_THAT(Load(File("", "", Limits("{users: [al], maxapplications: 1}")))
                  .root.user_limits,
              ElementsAre(LimitConfig{"al", {}, 1}));
}

TEST(LimitTest, LimitsOnBothPartitionAndRootMustBeIdentical) {
  const std::string one = Limits("{users: [al], maxapplications: 1}");
  const std::string two = Limits("{users: [al], maxapplications: 2}");
  ExpectErrors({{File("", "»" + one, two), "differ"}});
  ExpectClean({File("", one, one)});
}

TEST(LimitTest, MustNameSomeoneAndLimitSomething) {
  ExpectErrors({
      {File("", Limits("»{maxapplications: 1}")), "names nobody"},
      {File("", Limits("»{limit: x, users: [al]}")), "\"x\" limits nothing"},
      {File("", Limits("{users: [al], »maxresources: {a: 0}}")), "is 0"},
      {File("", Limits("{users: [»1a], maxapplications: 1}")), "match"},
      {File("", Limits("{groups: [»a@b], maxapplications: 1}")), "match"},
  });
}

TEST(LimitTest, MustFitItsOwnQueue) {
  ExpectErrors({
      {Nested("", "maxapplications: 1," +
                      Limits("{users: [al], maxapplications: »2}")),
       "the queue's 1"},
      {Nested("", "resources: {max: {a: 1}}," +
                      Limits("{users: [al], maxresources: {a: »2}}")),
       "the queue's max"},
  });
}

TEST(LimitTest, NamesComeOnceAndBeforeTheWildcard) {
  ExpectErrors({
      {File("", Limits("{users: [al], maxapplications: 1},"
                       "{users: [»al], maxapplications: 1}")),
       "twice"},
      {File("", Limits("{users: ['*', »al], maxapplications: 1}")), "follows"},
      {File("", Limits("{groups: [»'*'], maxapplications: 1}")), "named group"},
  });
  ExpectClean({File(
      "", Limits("{users: ['*'], groups: [al, '*'], maxapplications: 1}"))});
}

TEST(LimitTest, MustFitTheAncestorsLimitForTheNameOrElseTheirWildcard) {
  const std::string above = Limits(
      "{users: [al], maxresources: {a: 5}}, {users: ['*'], maxresources: {a: "
      "1}}");
  ExpectErrors({
      {Nested(above, Limits("{users: [al], maxresources: {a: »6}}")),
       "allows \"al\" only a \"5\""},
      {Nested(above, Limits("{users: [bo], maxresources: {a: »2}}")),
       "allows \"*\" only a \"1\""},
      {Nested(above, Limits("{users: [al], maxresources: {b: 1}}") +
                         ", queues: [{name: x, " +
                         Limits("{users: [al], maxresources: {a: »6}}") + "}]"),
       "only a \"5\""},
  });
  ExpectClean({Nested(above, Limits("{users: [al], groups: [bo], "
                                    "maxresources: {a: 5}}"))});
}

TEST(LimitTest, NeedsMaxApplicationsIfTheNearestAboveHasIt) {
  const std::string above = Limits("{groups: [dev], maxapplications: 2}");
  ExpectErrors({
      {Nested(above, Limits("»{groups: [dev], maxresources: {a: 1}}")),
       "no maxapplications"},
      {Nested(above, Limits("{groups: [dev], maxapplications: »3}")), "only 2"},
  });
}

TEST(LimitTest, DoesNotBoundASibling) {
  ExpectClean({File("{name: a, " + Limits("{users: [al], maxapplications: 1}") +
                    "}, {name: b, " +
                    Limits("{users: [al], maxapplications: 2}") + "}")});
}

TEST(LimitTest, WarnsWhereYuniKornEnforcesItDifferently) {
  const std::string limits = "»" + Limits("{users: [al], maxapplications: 1}");
  ExpectWarnings({
      {File("{name: Dev, queues: [{name: a, " + limits + "}]}"), "capitals"},
      {"partitions: [{queues: [], " + limits + "}, {name: b, queues: []}]",
       "other partitions"},
  });
}

}  // namespace
}  // namespace berth::testing
