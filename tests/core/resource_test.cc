#include "core/resource.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <map>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/type_table.h"

namespace berth {
namespace {

using ::testing::HasSubstr;

TEST(ResourceTest, MissingTypeIsNotZero) {
  TypeTable types;
  const HeldResource limit = *types.Intern({{"gpu", 0}});
  const HeldResource other = *types.Intern({{"vcore", 1}});
  EXPECT_EQ(limit->Find(*types.Find("gpu")), 0);
  EXPECT_EQ(limit->Find(*types.Find("vcore")), std::nullopt);
  EXPECT_FALSE(other->FitsIn(*limit));
}

TEST(ResourceTest, SumsDropTypesThatComeToZero) {
  TypeTable types;
  const HeldResource a = *types.Intern({{"gpu", 2}, {"vcore", 5}});
  const HeldResource b = *types.Intern({{"gpu", 1}, {"disk", 4}});
  Resource sum = *a;
  sum.Subtract(*b, 2);
  EXPECT_EQ(types.Named(sum), (NamedResource{{"disk", -8}, {"vcore", 5}}));
}

TEST(ResourceTest, AgreesWithAMapOnFixedAndSpilledTypes) {
  using Plain = std::map<TypeId, int64_t>;
  std::mt19937 random(1);
  std::array<Resource, 3> resources;
  std::array<Plain, 3> plain;
  for (int step = 0; step < 20'000; ++step) {
    const size_t a = random() % 3;
    const size_t b = random() % 3;
    const auto type = static_cast<TypeId>(random() % 5 * (random() % 4));
    const auto small = static_cast<int64_t>(random() % 3) - 1;
    if (const auto action = random() % 8; action < 4) {
      resources[a].Set(type, small);
      plain[a][type] = small;
    } else if (action < 6) {
      resources[a].Add(resources[b], small);
      for (const auto& [added, value] : Plain(plain[b])) {
        plain[a][added] += value * small;
        if (plain[a][added] == 0) plain[a].erase(added);
      }
    } else if (action == 6) {
      resources[a] = resources[b];
      plain[a] = plain[b];
    } else {
      resources[a].Clear();
      plain[a].clear();
    }

    std::vector<Plain::value_type> listed;
    for (const auto& amount : resources[a])
      listed.emplace_back(amount.type, amount.value);
    ASSERT_THAT(listed, testing::ElementsAreArray(plain[a])) << step;
    ASSERT_EQ(resources[a].empty(), plain[a].empty());
    ASSERT_EQ(resources[a] == resources[b], plain[a] == plain[b]);
    ASSERT_EQ(resources[a].Find(type).has_value(), plain[a].contains(type));
    ASSERT_EQ(resources[a].Get(type), Plain(plain[a])[type]);
  }
}

TEST(ResourceTest, OverflowIsFoundInProductsAndSums) {
  TypeTable types;
  const HeldResource half =
      *types.Intern({{"disk", std::numeric_limits<int64_t>::max() / 2}});
  EXPECT_EQ(half->FindOverflow(*half), std::nullopt);
  EXPECT_EQ(half->FindOverflow(*half, 2), types.Find("disk"));
  EXPECT_EQ(Resource().FindOverflow(*half, 3), types.Find("disk"));
}

TEST(TypeTableTest, TypeIsFreedWithItsLastUse) {
  TypeTable types;
  HeldResource peak(types, {});
  {
    const HeldResource size = *types.Intern({{"gpu", 2}, {"vcore", 1}});
    peak.RaiseTo(**types.Intern({{"gpu", 1}}));
    EXPECT_EQ(types.size(), 2);
  }
  EXPECT_EQ(types.size(), 1);
  peak = HeldResource();
  EXPECT_EQ(types.size(), 0);
}

TEST(TypeTableTest, PastTheLimitNothingIsInterned) {
  TypeTable types;
  NamedResource wide;
  for (size_t i = 1; i < limits::kResourceTypes; ++i) wide[absl::StrCat(i)] = 1;
  const HeldResource held = *types.Intern(wide);
  const absl::Status refusal = types.Intern({{"a", 1}, {"b", 1}}).status();
  EXPECT_THAT(std::string(refusal.message()), HasSubstr("limit of 256"));
  EXPECT_TRUE(types.Intern({{"c", 1}}).ok());
}

TEST(TypeTableTest, OtherTypesTakeTheKeptIdsLast) {
  TypeTable types;
  NamedResource wide;
  for (size_t i = 1; i < limits::kResourceTypes; ++i) wide[absl::StrCat(i)] = 1;
  const HeldResource held = *types.Intern(wide);
  const HeldResource memory = *types.Intern({{"memory", 1}});
  wide["memory"] = 1;
  Resource all = *held;
  all.Add(*memory);
  EXPECT_EQ(types.Named(all), wide);
}

TEST(TextTest, QuotedTextIsSafeToShow) {
  EXPECT_EQ(Quoted("作业\x1b[0m\xff\xc2\x9b"), R"("作业\x1b[0m\xff\xc2\x9b")");
  EXPECT_EQ(Truncate("a作", 3), "a");
  EXPECT_LT(Quoted(std::string(10'000, 'x')).size(), 200);
}

}  // namespace
}  // namespace berth
