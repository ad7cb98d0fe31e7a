#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/config/reader.h"
#include "core/limits.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/core/config/testing.h"

namespace berth::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// `count` copies of `pattern`, with its `#` replaced by 0, 1, 2...
std::string Repeat(absl::string_view pattern, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    text += absl::StrReplaceAll(pattern, {{"#", absl::StrCat(i)}});
  }
  return text;
}

void ExpectRefused(const std::string& text, const std::string& limit) {
  EXPECT_THAT(ReadConfig(text).errors, ElementsAre(HasSubstr(limit)));
}

std::string QueuesOfDepth(size_t depth) {
  return File(Repeat("{name: q, queues: [", depth - 1) +
              Repeat("]}", depth - 1));
}

TEST(ConfigSizeTest, FileMayHaveSixteenMebibytes) {
  std::string text = File("") + "#";
  text.resize(limits::kConfigBytes, ' ');
  ExpectClean({text});
  ExpectRefused(text + " ", "limit of 16 MiB");
}

TEST(ConfigSizeTest, AliasesCountAsWhatTheyExpandTo) {
  std::string text = "checksum:\n- &a0 [[], []]\n";
  for (int i = 1; i < 60; ++i) {
    absl::StrAppend(&text, "- &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  }
  ExpectRefused(text, "limit of 16 MiB");
}

TEST(ConfigSizeTest, QueuesNestToTheDepthLimit) {
  ExpectClean({QueuesOfDepth(128)});
  ExpectRefused(QueuesOfDepth(129), "limit of 128");
  ExpectRefused(QueuesOfDepth(5000), "queue depth is 128");
}

TEST(ConfigSizeTest, NestingIsBoundedInEveryStyle) {
  ExpectRefused(Repeat("- ", 100'000), "limit of 400");
  ExpectRefused(Repeat("[", 100'000), "limit of 400");
  std::string merges = "checksum:\n- &a0 {}\n";
  for (int i = 1; i < 1000; ++i) {
    absl::StrAppend(&merges, "- &a", i, " {<<: *a", i - 1, "}\n");
  }
  ExpectRefused(merges, "limit of 400");
}

TEST(ConfigSizeTest, EntriesInOnePairOfBracketsAreBounded) {
  ExpectRefused("[" + std::string(2'000'000, ',') + "]", "limit of 1000000");
}

TEST(ConfigSizeTest, RuleChainMayNotYieldTooDeepAQueue) {
  const auto chain = [](size_t rules) {
    return File("", "",
                "placementrules: [" + Repeat("{name: user, parent: ", rules) +
                    Repeat("}", rules) + "]");
  };
  ExpectClean({chain(127)});
  ExpectRefused(chain(128), "limit of 128");
}

TEST(ConfigSizeTest, ResourceTypesAreCountedOverThePartition) {
  const std::string queue = "{name: q#, resources: {max: {t#: 1, t: 1}}},";
  ExpectClean({File(Repeat(queue, 255))});
  ExpectRefused(File(Repeat(queue, 300)), "limit of 256");
}

TEST(ConfigSizeTest, NamesAreBounded) {
  const std::string name(limits::kNameBytes, 'a');
  ExpectClean({File("", "submitacl: " + name, "name: " + name)});
  ExpectRefused(File("", "", "name: a" + name), "limit of 32 KiB");
  ExpectRefused(File("", "submitacl: a" + name), "limit of 32 KiB");
}

TEST(ConfigSizeTest, TenThousandSiblingsLoadWithWhatTheyInherit) {
  const QueueConfig root =
      Load(File(Repeat("{name: q#},", 10'000),
                "properties: {" + Repeat("p#: v,", 20) + "}"))
          .root;
  ASSERT_EQ(root.children.size(), 10'000);
  EXPECT_EQ(root.children.back().settings.properties.size(), 20);
}

TEST(ConfigSizeTest, WhatIsWrittenOnceAndCopiedOftenIsBounded) {
  const std::string big(30'000, 'a');
  ExpectRefused(
      File(Repeat("{name: q#},", 20'000), "properties: {p: " + big + "}"),
      "limit of 256 MiB");
  ExpectRefused(File("", "limits: [{users: [" + Repeat("u#,", 20'000) +
                             "], maxresources: {? " + big + ": 1}}]"),
                "limit of 256 MiB");
}

TEST(ConfigSizeTest, CostlyExpressionsAreBounded) {
  ExpectRefused(File("", "",
                     "placementrules: [{name: user, filter: {users: ['(" +
                         Repeat("\\pL", 10'000) + ")']}}]"),
                "limit of 256 MiB");
}

TEST(ConfigSizeTest, ErrorsPastTheLimitAreCounted) {
  const ConfigReport report =
      ReadConfig(Repeat("key#: 1\n", limits::kConfigMessages + 7));
  ASSERT_EQ(report.errors.size(), limits::kConfigMessages + 1);
  EXPECT_THAT(report.errors.back(), HasSubstr("7 more"));
}

}  // namespace
}  // namespace berth::testing
