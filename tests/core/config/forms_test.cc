#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "core/config/reader.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/core/config/testing.h"

namespace berth::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::StartsWith;

constexpr char kPlain[] = R"(partitions:
  - queues:
      - name: a
        maxapplications: 3
)";

std::string Indented(const std::string& text, const std::string& indent) {
  return indent + absl::StrReplaceAll(text, {{"\n", "\n" + indent}}) + "\n";
}

std::string Utf16(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xFF);
    bytes += static_cast<char>(big_endian ? unit & 0xFF : unit >> 8);
  }
  return bytes;
}

// A ConfigMap with `text` as YuniKorn's compressed entry, less its last bytes.
std::string Packed(std::string text, size_t cut = 0) {
  std::string bytes(text.size() + 100, '\0');
  z_stream stream = {.next_in = reinterpret_cast<Bytef*>(text.data()),
                     .avail_in = static_cast<uInt>(text.size()),
                     .next_out = reinterpret_cast<Bytef*>(bytes.data()),
                     .avail_out = static_cast<uInt>(bytes.size())};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 8,
               Z_DEFAULT_STRATEGY);
  deflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out - cut);
  deflateEnd(&stream);
  return "binaryData:\n  queues.yaml.gz: |\n    " +
         absl::Base64Escape(bytes).insert(8, "\n    ") + "\n";
}

TEST(ConfigFormTest, CompressedEntryHasItsOwnLinesAndALimit) {
  const auto errors = [](const std::string& text) {
    return ReadConfig(text, "map.yaml").errors;
  };
  EXPECT_THAT(errors(Packed("partitions: []\n\n\n\n\nx: 1")),
              ElementsAre(StartsWith("map.yaml(queues.yaml.gz):6:1: ")));
  EXPECT_THAT(
      errors(Packed(kPlain, 3)),
      ElementsAre(StartsWith("map.yaml:2:3: \"queues.yaml.gz\" is not gzip")));
  EXPECT_THAT(errors("binaryData: {queues.yaml.gz: '%'}"),
              ElementsAre(HasSubstr("is not base64")));
  EXPECT_THAT(errors(Packed(std::string(17 << 20, ' '))),
              ElementsAre(HasSubstr("unpacks to more than the limit")));
  EXPECT_THAT(errors(Packed(Packed(kPlain))),
              ElementsAre(HasSubstr("binaryData")));
}

TEST(ConfigFormTest, EveryFormReadsLikeThePlainFileAndSoDoesItsKeptText) {
  const std::string plain = kPlain;
  const std::u16string wide(plain.begin(), plain.end());
  for (const std::string& text : {
           plain,
           "\xEF\xBB\xBF" + plain,
           absl::StrReplaceAll(plain, {{"\n", "\r\n"}}),
           absl::StrReplaceAll(plain, {{"\n", "\r"}}),
           Utf16(u"\uFEFF# \U0001F6A2\n" + wide, false),
           Utf16(u"\uFEFF" + wide, true),
           Utf16(wide, false),
           Packed(plain),
           "kind: ConfigMap\ndata: {queues.yaml: other}\n" + Packed(plain),
           "binaryData: {queues.yaml: " +
               absl::Base64Escape(Utf16(wide, false)) + "}",
           "%YAML 1.1\n---\n" + plain + "---\n",
           absl::StrReplaceAll(plain, {{"maxapp", "maxApp"}, {"3", "'3'"}}),
           std::string("{\n\t\"partitions\":[{\"queues\":[null,{\"name\":\"a\","
                       "\"maxapplications\":3,\"parent\":null}]}]\n}"),
           "kind: ConfigMap\ndata:\n  queues.yaml: |\n" +
               Indented(plain, "    "),
           "yunikornDefaults:\n  queues.yaml: |-\n" + Indented(plain, "    "),
           "yunikorn:\n  yunikornDefaults:\n    queues.yaml: |\n" +
               Indented(plain, "      "),
           "data:\n  service.policyGroup: gold\n  queues.yaml: other\n"
           "  gold.yaml: |\n" +
               Indented(plain, "    "),
       }) {
    SCOPED_TRACE(text);
    const ConfigReport report = ReadConfig(text);
    ASSERT_THAT(report.errors, IsEmpty());
    EXPECT_THAT(report.warnings, IsEmpty());
    for (const std::string& again : {text, "# Note\n" + report.config->text}) {
      EXPECT_EQ(Load(again).root.children.at(0).settings.max_applications, 3);
    }
  }
}

TEST(ConfigFormTest, ZeroBytesMeanAQueueForEachNamespace) {
  for (const char* text : {"", "data: {queues.yaml: ''}"}) {
    const PartitionConfig partition = Load(ReadConfig(text).config->text);
    EXPECT_TRUE(partition.root.submit_acl.everyone);
    EXPECT_EQ(partition.rules.at(0).kind, RuleKind::kTag);
    EXPECT_EQ(partition.rules.at(0).value, "namespace");
    EXPECT_TRUE(partition.rules.at(0).create);
  }
}

TEST(ConfigFormTest, OtherTextWithoutPartitionsGivesNoneAndWarns) {
  for (const char* text :
       {"\n", "# Note\n", "partitions: []", "\xEF\xBB\xBF"}) {
    const ConfigReport report = ReadConfig(text);
    EXPECT_THAT(report.config->partitions, IsEmpty());
    EXPECT_THAT(ReadConfig(report.config->text).config->partitions, IsEmpty());
    EXPECT_EQ(report.warnings.size(), 1);
  }
}

TEST(ConfigFormTest, OnlyTheFirstDocumentIsRead) {
  ExpectWarnings({{kPlain + std::string("---\n»junk: ["), "first YAML"}});
}

TEST(ConfigFormTest, OwnKeysWinOverMergedOnesAndEarlierMergesOverLater) {
  const PartitionConfig partition =
      Load(File("&x {name: x, maxapplications: 1},"
                "&y {name: y, maxapplications: 2, submitacl: bob},"
                "{<<: [*x, *y], Name: z}"));
  const QueueConfig& merged = partition.root.children.at(2);
  EXPECT_EQ(merged.name, "z");
  EXPECT_EQ(merged.settings.max_applications, 1);
  EXPECT_EQ(merged.submit_acl.ToString(), "bob");
}

TEST(ConfigFormTest, NamesAndPropertiesStayAsWritten) {
  const QueueConfig queue =
      Load(File("{name: 007, properties: {a: 1e3, b: true, c: ~, '<<': 010}}"))
          .root.children.at(0);
  EXPECT_EQ(queue.name, "007");
  EXPECT_THAT(
      queue.settings.properties,
      ElementsAre(Pair("<<", "010"), Pair("a", "1e3"), Pair("b", "true")));
}

TEST(ConfigFormTest, BooleansHaveYamlsOldSpellings) {
  for (const std::string word : {"true", "Yes", "ON", "y", "'true'"}) {
    EXPECT_TRUE(LoadLeaf("parent: " + word).parent) << word;
  }
  for (const std::string word : {"False", "no", "off", "n"}) {
    EXPECT_FALSE(LoadLeaf("parent: " + word).parent) << word;
  }
}

TEST(ConfigFormTest, CountsHaveYamlsOldSpellings) {
  for (const auto& [text, count] : {std::pair<std::string, int>{"010", 8},
                                    {"0x10", 16},
                                    {"0o17", 15},
                                    {"0b11", 3},
                                    {"1_000", 1000},
                                    {"1e3", 1000},
                                    {"09", 9},
                                    {"2.5", 2}}) {
    EXPECT_EQ(LoadLeaf("maxapplications: " + text).settings.max_applications,
              count);
  }
}

TEST(ConfigFormTest, CountsThatDoNotMeanWhatTheySayWarn) {
  ExpectWarnings({{File("", "maxapplications: »010"), "means 8"},
                  {File("", "maxapplications: »2.5"), "means 2"}});
}

TEST(ConfigSyntaxTest, ErrorNamesTheLikelySlip) {
  ExpectErrors({
      {"partitions:\n»\t- name: a\n", "tab"},
      {"partitions:\n  - name:»\u00A0x\n    queues: []\n", "no-break"},
      {"partitions:\n  - name:»\u00A0x\n    # note\n    queues: []\n",
       "no-break"},
      {"partitions:\n  - name: 'x'»`\n", "follows the closing quote"},
      {"»\u00A0partitions: []\n", "no-break"},
      {"partitions:\n»% note\n  - queues: []\n", "a comment starts with"},
      {"»```yaml\npartitions: []\n```\n", "Markdown"},
      {"partitions:\n  - name: »\"a\n", "never closed"},
      {"partitions: »[{name: a}\n", "not closed"},
      {"partitions:\n  - name: *»\n", "\"*\" in quotes"},
      {"partitions: »*nowhere\n", "no anchor"},
      {"partitions: &p [»*p]\n", "its own anchor"},
      {"# caf»\xE9\n", "0xE9 is not UTF-8"},
      {"# »\x04\n", "U+0004"},
      {File("{name: a, <<: »text}"), "merges mappings"},
  });
}

TEST(ConfigEnvelopeTest, ErrorsAreCountedInTheTextAsGiven) {
  ExpectErrors({
      {"data:\n  queues.yaml: | # note\n\n    partitions:\n"
       "      - queues: []\n        »nme: x\n",
       "\"nme\""},
      {"data:\r\n  queues.yaml: |\r\n    partitions:\r\n    »\t- name: a\r\n",
       "tab"},
      {R"({"data": {"queues.yaml": "# \"\u00e9\"\u000apartitions: »x\n"}})",
       "\"x\""},
      {"data:\n  queues.yaml: \"checksum: a\\n\\\n    partitions: »x\"",
       "\"x\""},
      {"data:\n  queues.yaml: '{checksum: ''a'',\n    partitions: »x}'",
       "\"x\""},
      {"a: &q >\n  partitions:\n  »x\ndata: {queues.yaml: *q}", "\"x\""},
  });
}

TEST(ConfigEnvelopeTest, MissingEntryIsAnError) {
  ExpectErrors({
      {"»kind: ConfigMap\n", "\"queues.yaml\""},
      {"»data: {service.policyGroup: gold, queues.yaml: ''}", "\"gold.yaml\""},
      {"yunikornDefaults:\n  »queues.yaml:\n    partitions: []\n", "put |"},
  });
}

TEST(ConfigReportTest, ListsAllErrorsInFileOrderUnderTheFileName) {
  const ConfigReport report = ReadConfig(
      "partitions:\n- queues: [{name: é, parent: 2}]\nx: 1", "a.yml");
  ASSERT_THAT(report.errors, ElementsAre(StartsWith("a.yml:2:19: "),
                                         StartsWith("a.yml:2:30: "),
                                         StartsWith("a.yml:3:1: ")));
  EXPECT_EQ(report.status(), absl::InvalidArgumentError(
                                 report.errors[0] + "\n" + report.errors[1] +
                                 "\n" + report.errors[2]));
}

TEST(ConfigChecksumTest, IsTheSha256OfTheTextInUpperCase) {
  EXPECT_EQ(ReadConfig("\n").config->checksum,
            "01BA4719C80B6FE911B091A7C05124B64EEECE964E09C058EF8F9805DACA546B");
}

TEST(ConfigChecksumTest, LeavesOutTheChecksumInTheText) {
  const std::string plain = kPlain;
  const std::string sum = ReadConfig(plain + "\n").config->checksum;
  EXPECT_EQ(ReadConfig(plain + "checksum: " + sum + "\n").config->checksum,
            sum);
  EXPECT_EQ(ReadConfig(plain + "checksum: old\n").config->checksum, sum);
}

TEST(ConfigExampleTest, EachLoadsWithoutAWarning) {
  int examples = 0;
  for (const auto& file :
       std::filesystem::directory_iterator("examples/queues")) {
    std::stringstream text;
    text << std::ifstream(file.path()).rdbuf();
    ExpectClean({text.str()});
    EXPECT_THAT(Load(text.str()).root.children, ::testing::Not(IsEmpty()));
    ++examples;
  }
  EXPECT_GE(examples, 3);
}

}  // namespace
}  // namespace berth::testing
