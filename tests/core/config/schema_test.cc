#include <string>

#include "core/config/reader.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/core/config/testing.h"

namespace berth::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;
using ::testing::Pair;

TEST(ConfigSchemaTest, PartitionHasDefaults) {
  const PartitionConfig partition = Load("partitions: [{queues: []}]");
  EXPECT_EQ(partition.name, "default");
  EXPECT_TRUE(partition.root.parent);
  EXPECT_EQ(partition.node_sort, NodeSortConfig());
  EXPECT_TRUE(partition.preemption_enabled);
  EXPECT_FALSE(partition.quota_preemption_enabled);
  EXPECT_EQ(partition.resolver, Resolver::kNone);
  ASSERT_EQ(partition.rules.size(), 1);
  EXPECT_EQ(partition.rules[0].kind, RuleKind::kProvided);
  EXPECT_FALSE(partition.rules[0].create);
}

TEST(ConfigSchemaTest, PartitionSettingsAreRead) {
  const PartitionConfig partition = Load(File(
      "", "",
      "name: Gpu, usergroupresolver: {type: os},"
      "preemption: {enabled: no, quotapreemptionenabled: yes},"
      "nodesortpolicy: {type: binpacking, resourceweights: {gpu: '2.5'}}"));
  EXPECT_EQ(partition.name, "Gpu");
  EXPECT_EQ(partition.resolver, Resolver::kSystem);
  EXPECT_FALSE(partition.preemption_enabled);
  EXPECT_TRUE(partition.quota_preemption_enabled);
  EXPECT_EQ(partition.node_sort.policy, NodeSortPolicy::kBinPacking);
  EXPECT_THAT(partition.node_sort.weights, ElementsAre(Pair("gpu", 2.5)));
}

TEST(ConfigSchemaTest, DefaultPartitionIsNamedInAnyCase) {
  EXPECT_EQ(Load(File("", "", "name: DEFAULT")).name, "default");
}

TEST(ConfigSchemaTest, RootWithoutAclsIsPutAboveOtherQueues) {
  const QueueConfig root =
      Load("partitions: [{queues: [{name: Root, submitacl: '*'}, {name: b}]}]")
          .root;
  EXPECT_EQ(root.name, "root");
  EXPECT_EQ(root.submit_acl, Acl());
  EXPECT_THAT(root.children, ElementsAre(Field(&QueueConfig::name, "root"),
                                         Field(&QueueConfig::name, "b")));
}

TEST(ConfigSchemaTest, QueueWithChildrenIsAParentRegardless) {
  EXPECT_TRUE(LoadLeaf("parent: false, queues: [{name: b}]").parent);
  EXPECT_FALSE(LoadLeaf("queues: []").parent);
}

TEST(ConfigSchemaTest, ZeroStaysBesideOtherAmounts) {
  EXPECT_THAT(LoadLeaf("resources: {max: {vcore: 2, gpu: 0}}").settings.max,
              ElementsAre(Pair("gpu", 0), Pair("vcore", 2000)));
}

TEST(ConfigSchemaTest, ResourcesThatAreAllZeroAreIgnored) {
  EXPECT_EQ(
      LoadLeaf("resources: {max: {gpu: 0}, guaranteed: {gpu: 0}}").settings,
      QueueSettings());
}

TEST(ConfigSchemaTest, TemplateIsReadAndInheritsNothing) {
  const QueueConfig queue = LoadLeaf(
      "parent: true, properties: {preemption.delay: 1s}, childtemplate: {"
      "maxapplications: 2, properties: {application.sort.policy: fair},"
      "resources: {max: {gpu: 4}, guaranteed: {gpu: 1}}}");
  EXPECT_EQ(queue.child_template,
            (QueueSettings{.guaranteed = {{"gpu", 1}},
                           .max = {{"gpu", 4}},
                           .max_applications = 2,
                           .properties = {{"application.sort.policy", "fair"}},
                           .policy = {.sort = SortPolicy::kFair}}));
}

TEST(ConfigSchemaTest, TemplateIsAbsentOnALeafAndWhenItSetsNothing) {
  for (const char* keys : {"childtemplate: {maxapplications: 1}",
                           "parent: true, childtemplate: {resources: {}}"}) {
    EXPECT_FALSE(LoadLeaf(keys).child_template.has_value()) << keys;
  }
}

TEST(ConfigSchemaTest, BadTemplateQuantityOnlyWarnsOnALeaf) {
  const ConfigReport report = ReadConfig(
      File("{name: a, childtemplate: {resources: {max: {gpu: lots}}}}"));
  EXPECT_THAT(report.errors, IsEmpty());
  EXPECT_THAT(report.warnings,
              ::testing::Contains(::testing::HasSubstr("\"lots\"")));
}

TEST(ConfigSchemaTest, RecoveryQueueIsLeftOutOnlyUnderRoot) {
  EXPECT_THAT(Load(File("{name: '@Recovery@'}")).root.children, IsEmpty());
  EXPECT_EQ(LoadLeaf("queues: [{name: '@recovery@'}]").children.size(), 1);
}

TEST(ConfigSchemaTest, UnknownKeyIsRefusedWithTheNearestKnownOne) {
  ExpectErrors({
      {"»partition: []", "did you mean \"partitions\""},
      {"»defaults: &d {}\npartitions: []", "under \"partitions\""},
      {File("{name: a, »submit_acl: x}"), "did you mean \"submitacl\""},
      {File("{name: a, »capacity: 5}"), "\"guaranteed\""},
      {File("{name: a, resources: {»maximum: {}}}"), "did you mean \"max\""},
      {File("{name: a, »priority.offset: 1}"), "\"properties\""},
      {File("", "", "preemption: {»zzz: 1}"), "use enabled or quota"},
  });
}

TEST(ConfigSchemaTest, RepeatedKeyIsRefused) {
  ExpectErrors({
      {File("{name: a, »name: b}"), "repeated"},
      {File("{name: a, submitacl: x, »submitACL: x}"), "repeated"},
      {File("{name: a, resources: {max: {gpu: 1, »gpu: 2}}}"), "repeated"},
      {File("{name: a, <<: {}, »<<: {}}"), "repeated"},
  });
}

TEST(ConfigSchemaTest, MissingOrFaultyValueIsRefused) {
  ExpectErrors({
      {"»just text", "expected a mapping"},
      {"partitions: »{name: a}", "expected a list"},
      {"partitions: [{name: »a}]", "no \"queues\""},
      {File("»{parent: true}"), "no \"name\""},
      {File("»a"), "expected a mapping"},
      {File("", "submitacl: »[a]"), "expected a single value"},
      {File("", "parent: »maybe"), "true or false"},
      {File("", "maxapplications: »-1"), "\"-1\""},
      {File("", "maxapplications: »1e30"), "too large"},
      {File("{name: a, resources: {max: {memory: »10GB}}}"), "10G or 10Gi"},
      {File("{name: a, resources: {max: {»memory: }}}"), "empty"},
      {File("", "childtemplate: {resources: {max: {gpu: »lots}}}"), "\"lots\""},
      {File("", "", "nodesortpolicy: {type: »Fair}"), "did you mean \"fair\""},
      {File("", "", "nodesortpolicy: {resourceweights: {a: »-1}}"), "\"-1\""},
      {File("", "", "nodesortpolicy: {resourceweights: {a: »inf}}"), "finite"},
  });
}

TEST(ConfigSchemaTest, WhatHasNoEffectOrAnotherThanItSeemsWarns) {
  ExpectWarnings({
      {"partitions: [{queues: [{name: »Root}]}]", "lower case"},
      {File("{name: a, resources: {max: {»cpu: 4}}}"), "\"vcore\""},
      {File("{name: a, resources: {max: {»memory\u200B: 4}}}"), "\"memory\"?"},
      {File("{name: a, resources: {»max: {gpu: 0}}}"), "ignored"},
      {File("{name: a, »childtemplate: {maxapplications: 1}}"), "leaf"},
      {File("{name: »'@recovery@'}"), "reserved"},
      {File("", "", "»statedumpfilepath: x"), "ignored"},
      {File("", "", "usergroupresolver: {type: »ldap}"), "NSS"},
      {File("", "", "usergroupresolver: {type: »test}"), "means none"},
  });
}

}  // namespace
}  // namespace berth::testing
