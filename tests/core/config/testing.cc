#include "tests/core/config/testing.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/config/reader.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace berth::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr char kMarker[] = "»";

ConfigReport Read(const Fault& fault) {
  return ReadConfig(absl::StrReplaceAll(fault.text, {{kMarker, ""}}));
}

void ExpectOnly(const Fault& fault, const std::vector<std::string>& messages) {
  const size_t at = fault.text.find(kMarker);
  ASSERT_NE(at, std::string::npos);
  const std::string before = fault.text.substr(0, at);
  const std::string place = absl::StrCat(
      "queues.yaml:", 1 + std::count(before.begin(), before.end(), '\n'), ":",
      at - (before.rfind('\n') + 1) + 1, ": ");
  EXPECT_THAT(messages,
              ElementsAre(AllOf(StartsWith(place), HasSubstr(fault.words))));
}

}  // namespace

std::string File(absl::string_view queues, absl::string_view root,
                 absl::string_view partition) {
  return absl::StrCat("partitions: [{queues: [{name: root, queues: [", queues,
                      "], ", root, "}], ", partition, "}]\n");
}

PartitionConfig Load(absl::string_view text) {
  const ConfigReport report = ReadConfig(text);
  if (report.config == nullptr || report.config->partitions.empty()) {
    ADD_FAILURE() << "no partition: " << report.status();
    return {};
  }
  return report.config->partitions[0];
}

QueueConfig LoadLeaf(absl::string_view keys) {
  return Load(File(absl::StrCat("{name: a, ", keys, "}"))).root.children.at(0);
}

void ExpectErrors(std::initializer_list<Fault> faults) {
  for (const Fault& fault : faults) {
    SCOPED_TRACE(fault.text.substr(0, 500));
    const ConfigReport report = Read(fault);
    EXPECT_EQ(report.config, nullptr);
    ExpectOnly(fault, report.errors);
  }
}

void ExpectWarnings(std::initializer_list<Fault> faults) {
  for (const Fault& fault : faults) {
    SCOPED_TRACE(fault.text.substr(0, 500));
    const ConfigReport report = Read(fault);
    EXPECT_THAT(report.errors, IsEmpty());
    ExpectOnly(fault, report.warnings);
  }
}

void ExpectClean(std::initializer_list<std::string> texts) {
  for (const std::string& text : texts) {
    SCOPED_TRACE(text.substr(0, 500));
    const ConfigReport report = ReadConfig(text);
    EXPECT_THAT(report.errors, IsEmpty());
    EXPECT_THAT(report.warnings, IsEmpty());
  }
}

}  // namespace berth::testing
