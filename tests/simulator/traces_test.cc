#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "simulator/traces/formats.h"
#include "simulator/traces/node_list.h"
#include "simulator/traces/numbers.h"
#include "tests/simulator/testing.h"

namespace berth::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr char kHeader[] =
    "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,creation_time,"
    "deletion_time,scheduled_time\n";
constexpr char kRows[] =
    "a,12000,1024,2,500,V100|A10|V100,10,100,40\n"
    "b,250,0,0,0,,20,25,\n";
// a runs from its scheduled_time; b never had one.
constexpr char kJobs[] =
    "a at 10s for 1m: 1x(memory=1Gi,nvidia.com/gpu=1000,vcore=12) "
    "[model in (A10,V100)]\n"
    "b at 20s for 5s: 1x(vcore=250m)\n";

// The jobs in words, or the error.
std::string Read(absl::string_view bytes, Notes& notes) {
  return JobsIn(bytes, {.file_name = "pods.csv"}, notes);
}

std::string Read(absl::string_view bytes) {
  Notes notes;
  return Read(bytes, notes);
}

std::string Clean() { return absl::StrCat(kHeader, kRows); }

std::string With(absl::string_view from, absl::string_view to) {
  return absl::StrReplaceAll(Clean(), {{from, to}});
}

std::string Utf16(absl::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

TEST(PodListTest, ReadsSizesTimesAndSelectors) {
  Notes notes;
  EXPECT_EQ(Read(Clean(), notes), kJobs);
  EXPECT_THAT(notes, ElementsAre());
}

TEST(PodListTest, ReadsTheSameHoweverItWasSaved) {
  const std::string variants[] = {
      "\xEF\xBB\xBF" + Clean(),
      Utf16(With(",", "\t")),
      With("\n", "\r\n"),
      With("\n", "\r"),
      With("\n", ",,\n"),
      With("\n", "\n\n,,,,,,,,\n"),
      With(",", ";"),
      With(",", " , "),
      With("cpu_milli", "CPU Milli"),
      With("12000", "\"12,000\""),
      With("12000", "12000.0"),
      With("12000,1024", "12000m,1Gi"),
      Gzipped(Clean()),
      With("25,\n", "25,NaN\n"),
      With("25,\n", "25\n"),
      With("25,\n", "25,"),
      With("\na,", "\n\"a\","),
      "sep=;\n" + With(",", ";"),
      "Pods of \"last\" week, by name\n\n" + Clean(),
  };
  for (const std::string& variant : variants) {
    EXPECT_EQ(Read(variant), kJobs) << variant;
  }
}

TEST(PodListTest, NotesWhatItLeavesOut) {
  Notes notes;
  EXPECT_EQ(Read("Title\n" + With("_time\n", "_time,owner\n"), notes), kJobs);
  EXPECT_THAT(notes,
              ElementsAre(StartsWith("pods.csv:2: this line is the header"),
                          "pods.csv:2:10: the column \"owner\" is not used",
                          StartsWith("pods.csv:3: here and in any other")));
}

TEST(PodListTest, RefusesABadRowWithItsPlaceAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {",1,1,0,0,,0,1,0\n", "4:1: name is empty"},
      {"a,1,1,0,0,,0,1,0\n", "4:1: name \"a\" is already used in line 2"},
      {"Total,1,1,0,0,,0,1,0\n", "4:1: name \"Total\" marks a row of totals"},
      {kHeader, "4:1: name \"name\" repeats the header"},
      {"c,lots,1,0,0,,0,1,0\n", "4:2: cpu_milli \"lots\" is not a number"},
      {"c,,1,0,0,,0,1,0\n", "4:2: cpu_milli is empty"},
      {"c,-1,1,0,0,,0,1,0\n", "4:2: cpu_milli \"-1\" is negative"},
      {"c,1.5,1,0,0,,0,1,0\n", "4:2: cpu_milli \"1.5\" is not a whole number"},
      {"c,1,9000000000000,0,0,,0,1,0\n",
       "4:3: memory_mib \"9000000000000\" is too large"},
      {"c,1,1,1,1,T4),0,1,0\n", "4:6: gpu_spec \"T4)\" is not a list"},
      {"c,1,1,0,0,,1700000000000,1,0\n",
       "4:7: creation_time \"1700000000000\" is above the limit"},
      {"c,1,1,0,0,,0,1,2\n", "4:8: deletion_time \"1\" is before scheduled"},
      {"c,1,1,0,0,,5,9,2\n", "4:9: scheduled_time \"2\" is before creation"},
      {"c,1,1,0,0,,0,1,0,x\n", "4:10: \"x\" is past the header's 9 columns"},
      {"c,1,1,0,0,,0,1", "4:9: the row ends after 8 of 9 cells"},
      {"# the end\n", "4:2: the row ends after 1 of 9 cells"},
      {"c,\"1,1,0,0,,0,1,0\nd\n", "4:2: this quote is never closed"},
      {"c,1\"1,1,0,0,,0,1,0\n", "4:2: a quote is out of place"},
      {"\"c\nd\",1,1,0,0,,0,1,0\n", "4:1: name \"c\\x0ad\" runs over several"},
  };
  for (const auto& [row, error] : cases) {
    EXPECT_THAT(Read(Clean() + row),
                StartsWith(absl::StrCat("pods.csv:", error)));
  }
}

TEST(PodListTest, CountsTheLinesOfACellThatHasSeveral) {
  EXPECT_THAT(
      Read(absl::StrCat("remark,", kHeader, "\"x\ny\",a,1,1,0,0,,0,1,0\n",
                        ",b,?,1,0,0,,0,1,0\n")),
      StartsWith("pods.csv:4:3: cpu_milli"));
}

TEST(PodListTest, RefusesABadFileWithTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {" \n", "pods.csv: is empty"},
      {kHeader, "pods.csv:1:1: no row follows the header"},
      {kRows, "pods.csv:1:1: found no header"},
      {With("num_gpu", "gpus"), "pods.csv:1:1: the header lacks num_gpu"},
      {With("gpu_spec", "Name"), "pods.csv:1:6: a second column is called"},
      {"\x1F\x8B\x08", "pods.csv: is gzip that is cut off"},
      {Clean() + '\0', "pods.csv:4: has a NUL byte"},
  };
  for (const auto& [bytes, error] : cases) {
    EXPECT_THAT(Read(bytes), StartsWith(error));
  }
}

TEST(NodeListTest, ReadsGpusInThousandthsAndTheModel) {
  Notes notes;
  const auto nodes = ReadNodes({.text = "sn,cpu_milli,memory_mib,gpu,model\n"
                                        "x,32000,2048,0,\n"
                                        "y,500,1,2,T4\n"},
                               1000, notes)
                         .value();
  ASSERT_EQ(nodes.size(), 2);
  EXPECT_EQ(FormatResource(nodes[0].capacity), "memory=2Gi,vcore=32");
  EXPECT_EQ(nodes[0].attributes, Tags());
  EXPECT_EQ(FormatResource(nodes[1].capacity),
            "memory=1Mi,nvidia.com/gpu=2000,vcore=500m");
  EXPECT_EQ(nodes[1].attributes, (Tags{{"model", "T4"}}));
}

TEST(NodeListTest, MakesEqualNodesFromACount) {
  Notes notes;
  const auto nodes = LoadNodes("12:vcore=32,memory=128Gi", 1, notes).value();
  ASSERT_EQ(nodes.size(), 12);
  EXPECT_EQ(nodes.front().name, "node-01");
  EXPECT_EQ(FormatResource(nodes.back().capacity), "memory=128Gi,vcore=32");
}

TEST(NodeListTest, RefusesABadSource) {
  const std::pair<const char*, const char*> cases[] = {
      {"0:vcore=1", "a count from 1 to 1000000"},
      {"vcore=1", "a count from 1 to 1000000"},
      {"2:", "names no resource"},
      {"2:cpu=4", "for cpu write vcore"},
      {"2:memory=4GB", "write 4G or 4Gi"},
      {"absent.csv", "absent.csv: No such file"},
      {"examples", "examples: Is a directory"},
      {"examples/traces/pods.csv", "an openb node list has sn,"},
  };
  for (const auto& [source, error] : cases) {
    Notes notes;
    EXPECT_THAT(LoadNodes(source, 1, notes).status().ToString(),
                HasSubstr(error));
  }
}

TEST(NumberTest, ReadsWhatHasOneMeaning) {
  const std::pair<const char*, Number> cases[] = {
      {"007", {7, 0}},
      {"+7", {7, 0}},
      {"1.250E+03", {1250, 0}},
      {"5e-3", {0, 5'000'000}},
      {"0,5", {0, 500'000'000}},
      {".25", {0, 250'000'000}},
      {"0.125", {0, 125'000'000}},
      {"1234.567", {1234, 567'000'000}},
      {"1.0000000019", {1, 1}},
      {"12 000", {12'000, 0}},
      {"12\u00A0000", {12'000, 0}},
      {"12'000", {12'000, 0}},
      {"1.234.567", {1'234'567, 0}},
      {"1,234.50", {1234, 500'000'000}},
      {"1.234,50", {1234, 500'000'000}},
  };
  for (const auto& [text, number] : cases) {
    EXPECT_EQ(ParseNumber(text, DecimalMark::kUnknown).value(), number) << text;
  }
}

TEST(NumberTest, OnlyCommasBetweenCellsSettleALoneSeparator) {
  EXPECT_EQ(ParseNumber("1,234", DecimalMark::kPoint).value(), (Number{1234}));
  EXPECT_EQ(ParseNumber("1.234", DecimalMark::kPoint).value(),
            (Number{1, 234'000'000}));
}

TEST(NumberTest, RefusesTheRest) {
  const std::pair<const char*, const char*> cases[] = {
      {"1,234", "is ambiguous"},       {"1.234", "is ambiguous"},
      {"1.25E+07", "has an exponent"}, {"1,2,3", "is not a number"},
      {"12 34", "is not a number"},    {"", "is not a number"},
      {"inf", "is not a number"},      {"99999999999999999999", "is too large"},
  };
  for (const auto& [text, error] : cases) {
    EXPECT_THAT(ParseNumber(text, DecimalMark::kUnknown).status().ToString(),
                HasSubstr(error))
        << text;
  }
}

}  // namespace
}  // namespace berth::testing
