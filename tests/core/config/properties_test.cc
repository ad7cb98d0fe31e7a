#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/config/duration.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/core/config/testing.h"

namespace berth::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

constexpr char kAll[] =
    "properties: {application.sort.policy: fair,"
    "application.sort.priority: Disabled, priority.policy: FENCE,"
    "priority.offset: -5, preemption.policy: Fence, preemption.delay: 1m30s,"
    "quota.preemption.delay: 1.5h, application.unschedasks.backoff: 3,"
    "application.unschedasks.backoff.delay: 5s}";

QueueSettings ChildOf(const std::string& parent, const std::string& own = "") {
  return Load(File("{name: a, " + own + "}", parent))
      .root.children.at(0)
      .settings;
}

TEST(PropertyTest, KnownOnesSetThePolicy) {
  ExpectClean({File("", kAll)});
  EXPECT_EQ(LoadLeaf(kAll).settings.policy,
            (QueuePolicy{.sort = SortPolicy::kFair,
                         .priority_first = false,
                         .priority_fence = true,
                         .priority_offset = -5,
                         .preemption = PreemptionPolicy::kFence,
                         .preemption_delay = absl::Seconds(90),
                         .quota_preemption_delay = absl::Minutes(90)}));
}

TEST(PropertyTest, ChildInheritsAllButFencesAndOffsets) {
  EXPECT_EQ(ChildOf(kAll).policy,
            (QueuePolicy{.sort = SortPolicy::kFair,
                         .priority_first = false,
                         .preemption_delay = absl::Seconds(90),
                         .quota_preemption_delay = absl::Minutes(90)}));
}

TEST(PropertyTest, DisabledPreemptionIsInherited) {
  EXPECT_EQ(
      ChildOf("properties: {preemption.policy: Disabled}").policy.preemption,
      PreemptionPolicy::kDisabled);
}

TEST(PropertyTest, MergedMapKeepsUnknownOnesAndPrefersTheChildsOwn) {
  EXPECT_THAT(
      ChildOf("properties: {a: 1, b: 1, priority.offset: 5, priority.policy: "
              "fence}",
              "properties: {b: 2}")
          .properties,
      ElementsAre(Pair("a", "1"), Pair("b", "2"), Pair("priority.offset", "0"),
                  Pair("priority.policy", "default")));
}

TEST(PropertyTest, BadValueMeansTheDefaultAndWarns) {
  for (const auto& [name, value] : {
           std::pair<std::string, std::string>{"application.sort.policy",
                                               "Fair"},
           {"application.sort.priority", "off"},
           {"priority.policy", "wall"},
           {"priority.offset", "2147483648"},
           {"preemption.policy", "fairshare"},
           {"preemption.delay", "10"},
           {"preemption.delay", "-1s"},
           {"quota.preemption.delay", "0s"},
           {"application.unschedasks.backoff", "-1"},
       }) {
    const std::string start = "properties: {" + name + ": ";
    EXPECT_EQ(LoadLeaf(absl::StrCat(start, value, "}")).settings.policy,
              QueuePolicy());
    ExpectWarnings({{File("", absl::StrCat(start, "»", value, "}")), value}});
  }
}

constexpr char kPlanning[] =
    "properties: {berth.io/time-limit: 48h, berth.io/share-by: user,"
    "berth.io/reservation.patience: 0s}";

TEST(PropertyTest, ThoseForPlanningAreInherited) {
  ExpectClean({File("", kPlanning)});
  EXPECT_EQ(ChildOf(kPlanning).policy,
            (QueuePolicy{.time_limit = absl::Hours(48),
                         .patience = absl::ZeroDuration(),
                         .share_by_user = true}));
}

TEST(PropertyTest, ChildCanTurnThoseForPlanningOff) {
  EXPECT_EQ(
      ChildOf(kPlanning,
              "properties: {berth.io/time-limit: none, berth.io/share-by: "
              "application, berth.io/reservation.patience: auto}")
          .policy,
      QueuePolicy());
}

TEST(PropertyTest, ThoseForPreemptionAreInheritedAndCanBeTurnedOff) {
  constexpr char kOn[] =
      "properties: {berth.io/preemption.within: lower-priority, "
      "berth.io/preemption.yield: always, berth.io/preemption.min-runtime: "
      "20m}";
  EXPECT_EQ(ChildOf(kOn).policy,
            (QueuePolicy{.preempts_within = true,
                         .scavenger = true,
                         .min_runtime = absl::Minutes(20)}));
  EXPECT_EQ(ChildOf(kOn,
                    "properties: {berth.io/preemption.within: never, "
                    "berth.io/preemption.yield: default, "
                    "berth.io/preemption.min-runtime: 0s}")
                .policy,
            QueuePolicy());
}

TEST(PropertyTest, BadValueOfOneForPlanningOrPreemptionIsAnError) {
  const auto with = [](const std::string& entry) {
    return File("{name: a}", "properties: {berth.io/" + entry + "}");
  };
  ExpectErrors({
      {with("time-limit: »2d"), "none or a positive duration"},
      {with("time-limit: »0s"), "not \"0s\""},
      {with("reservation.patience: »-1s"), "auto or a duration"},
      {with("reservation.patience: »60"), "not \"60\""},
      {with("share-by: »group"), "user or application"},
      {with("preemption.within: »true"), "lower-priority or never"},
      {with("preemption.yield: »yes"), "always or default"},
      {with("preemption.min-runtime: »-5m"), "a duration such as"},
      {File("{name: a, parent: true, childtemplate: {properties: "
            "{berth.io/time-limit: »soon}}}"),
       "not \"soon\""},
  });
}

TEST(PropertyTest, MisspeltNameWarnsOnceWithTheNearestKnownOne) {
  ExpectWarnings({{File("{name: a}", "properties: {»preemption.dealy: 1s}"),
                   "did you mean \"preemption.delay\""}});
}

TEST(DurationTest, IsReadAsGoWritesIt) {
  EXPECT_EQ(ParseGoDuration("500ms"), absl::Milliseconds(500));
  EXPECT_EQ(ParseGoDuration("+1h.5m"), absl::Seconds(3630));
  EXPECT_EQ(ParseGoDuration("3µs"), absl::Microseconds(3));
  EXPECT_EQ(ParseGoDuration("0"), absl::ZeroDuration());
}

TEST(DurationTest, FractionMayHaveAnyNumberOfDigits) {
  EXPECT_EQ(ParseGoDuration("0.3333333333333333h"),
            absl::Minutes(20) - absl::Nanoseconds(1));
  EXPECT_EQ(ParseGoDuration("1.50000000000000000000h.500000000000000000m"),
            absl::Seconds(5430));
}

TEST(DurationTest, WhatGoRefusesIsRefused) {
  for (const char* text : {"", "5", "s", "1d", "1 s", "inf", "2562048h"}) {
    EXPECT_EQ(ParseGoDuration(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace berth::testing
