#include "core/resource.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>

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

TEST(TextTest, QuotedTextIsSafeToShow) {
  EXPECT_EQ(Quoted("作业\x1b[0m\xff\xc2\x9b"), R"("作业\x1b[0m\xff\xc2\x9b")");
  EXPECT_EQ(Truncate("a作", 3), "a");
  EXPECT_LT(Quoted(std::string(10'000, 'x')).size(), 200);
}

}  // namespace
}  // namespace berth
