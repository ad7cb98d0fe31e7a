#include "core/config/lint.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/core/config/testing.h"

namespace berth::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

PartitionConfig WithRoot(absl::string_view root, absl::string_view rules = "") {
  return Load(absl::StrCat("partitions: [{placementrules: [", rules,
                           "], queues: [{name: root, ", root, "}]}]"));
}

TEST(SubmittersTest, NeedARuleThatLeadsToALeafWithAnAclOnOrAboveIt) {
  constexpr char kHalfOpen[] =
      "queues: [{name: open, adminacl: ' ops'}, {name: shut}]";
  constexpr char kOpenRoot[] = "submitacl: '*'";
  EXPECT_FALSE(AnyoneCanSubmit(WithRoot("queues: [{name: a}]")));
  EXPECT_TRUE(AnyoneCanSubmit(WithRoot(kHalfOpen)));
  EXPECT_TRUE(
      AnyoneCanSubmit(WithRoot(kHalfOpen, "{name: fixed, value: root.open}")));
  EXPECT_FALSE(
      AnyoneCanSubmit(WithRoot(kHalfOpen, "{name: fixed, value: shut}")));
  EXPECT_FALSE(AnyoneCanSubmit(
      WithRoot(kHalfOpen, "{name: user, filter: {type: deny}}")));
  EXPECT_FALSE(AnyoneCanSubmit(WithRoot(kOpenRoot)));
  EXPECT_TRUE(
      AnyoneCanSubmit(WithRoot(kOpenRoot, "{name: user, create: true}")));
  EXPECT_TRUE(AnyoneCanSubmit(
      WithRoot(kOpenRoot, "{name: fixed, value: new, create: true}")));
  EXPECT_TRUE(AnyoneCanSubmit(
      WithRoot("queues: [{name: default, submitacl: u1}, {name: shut}]",
               "{name: fixed, value: shut}")));
}

std::vector<std::string> MisfitsOf(absl::string_view queues) {
  return FindMisfits(WithRoot(absl::StrCat("queues: [", queues, "]")),
                     {{"vcore", 8000}, {"nvidia.com/gpu", 4}, {"fpga", 0}});
}

TEST(MisfitsTest, GuaranteesAboveTheNodesAreReportedOnce) {
  EXPECT_THAT(
      MisfitsOf(
          "{name: a, resources: {guaranteed: {vcore: 8}, max: {vcore: 99}}}"),
      IsEmpty());
  EXPECT_THAT(
      MisfitsOf("{name: a, resources: {guaranteed: {vcore: 9}}}"),
      ElementsAre("root.a is guaranteed vcore 9, and the nodes have only 8"));
  EXPECT_THAT(MisfitsOf("{name: a, resources: {guaranteed: {vcore: 5}}}, "
                        "{name: b, queues: [{name: c, resources: {guaranteed: "
                        "{vcore: 5}}}]}"),
              ElementsAre("the queues in root are together guaranteed vcore "
                          "10, and the nodes have only 8"));
}

TEST(MisfitsTest, EachTypeThatNoNodeHasIsReportedOnce) {
  EXPECT_THAT(
      MisfitsOf("{name: a, resources: {max: {nvidia.com/gpus: 1}}}, "
                "{name: b, limits: [{users: [u1], maxresources: "
                "{nvidia.com/gpus: 1, fpga: 2}}]}"),
      ElementsAre(
          R"(no node has "fpga", which is in the user limit of root.b)",
          R"(no node has "nvidia.com/gpus", which is in the maximum of root.a and 1 more; did you mean "nvidia.com/gpu"?)"));
}

}  // namespace

}  // namespace berth::testing
