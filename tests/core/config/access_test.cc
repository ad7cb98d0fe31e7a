#include "core/config/access.h"

#include <string>
#include <utility>

#include "core/config/names.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/core/config/testing.h"

namespace berth::testing {
namespace {

Acl LoadAcl(const std::string& text) {
  return LoadLeaf("submitacl: \"" + text + "\"").submit_acl;
}

std::string Rules(const std::string& rules) {
  return File(
      "{name: leaf}, {name: home, parent: true}, {name: Big},"
      "{name: org, queues: [{name: a}]}",
      "", "placementrules: [" + rules + "]");
}

Filter LoadFilter(const std::string& keys) {
  return Load(Rules("{name: user, filter: {" + keys + "}}")).rules.at(0).filter;
}

TEST(NameTest, UsersAndGroupsFollowTheirPatterns) {
  struct Row {
    const char* name;
    bool user;
    bool group;
  };
  for (const auto& [name, user, group] : {Row{"_a.b-c:1", true, true},
                                          {"a@b/c#d", true, false},
                                          {"host$", true, false},
                                          {"a$b", false, false},
                                          {"1a", false, false},
                                          {"é", false, false},
                                          {"", false, false}}) {
    EXPECT_EQ(IsUserName(name), user) << name;
    EXPECT_EQ(IsGroupName(name), group) << name;
  }
}

TEST(AclTest, IsUsersThenGroupsSplitByABlank) {
  for (const auto& [text, acl] : {
           std::pair<std::string, Acl>{"", {}},
           {" ", {}},
           {"ops", {.users = {"ops"}}},
           {" ops", {.groups = {"ops"}}},
           {"al,bo  x,y ", {.users = {"al", "bo"}, .groups = {"x", "y"}}},
           {"al, bo", {.users = {"al"}, .groups = {"bo"}}},
           {"al,*,1x", {.users = {"al"}}},
           {" system:masters", {.groups = {"system:masters"}}},
           {"*", {.everyone = true}},
           {"al *", {.everyone = true}},
       }) {
    EXPECT_EQ(LoadAcl(text), acl) << text;
    EXPECT_EQ(LoadAcl(acl.ToString()), acl) << text;
  }
}

TEST(AclTest, AdmitsAListedUserOrGroupInExactCase) {
  const Acl acl = LoadAcl("al ops");
  EXPECT_TRUE(acl.Admits({"al", {}}));
  EXPECT_TRUE(acl.Admits({"bo", {"dev", "ops"}}));
  EXPECT_FALSE(acl.Admits({"Al", {"al"}}));
  EXPECT_TRUE(LoadAcl("*").Admits({"bo", {}}));
}

TEST(AclTest, HasAtMostTwoFields) {
  ExpectErrors({{File("", "adminacl: »a b c"), "two fields"},
                {File("", "adminacl: »' a b'"), "two fields"}});
}

TEST(AclTest, WarnsOfWhatMayNotBeMeant) {
  ExpectWarnings({
      {File("", "submitacl: »'al, bo'"), "\"bo\" a list of groups"},
      {File("", "submitacl: »'al,*'"), "dropped"},
      {File("", "submitacl: »' a@b'"), "dropped"},
      {File("", "submitacl: »'al  ops'"), "extra blanks"},
      {File("", "submitacl: »' a.b'"), "YuniKorn drops"},
      {File("{name: a, submitacl: »al}", "adminacl: '*'"), "cannot narrow"},
  });
  ExpectClean(
      {File("{name: a, submitacl: '*', adminacl: 'al '}", "submitacl: '*'")});
}

TEST(FilterTest, LoneEntryWithASpecialCharacterIsAnUnanchoredExpression) {
  EXPECT_TRUE(LoadFilter("groups: ['dev*']").Passes({"al", {"leaders"}}));
  EXPECT_FALSE(LoadFilter("groups: ['dev*', x]").Passes({"al", {"dev"}}));
  EXPECT_FALSE(LoadFilter("users: [a.b]").Passes({"axb", {}}));
}

TEST(FilterTest, DenyInAnyCasePassesThoseNotListed) {
  const Filter filter = LoadFilter("type: Deny, users: [al], groups: [x, y]");
  EXPECT_FALSE(filter.Passes({"al", {}}));
  EXPECT_FALSE(filter.Passes({"bo", {"y"}}));
  EXPECT_TRUE(filter.Passes({"bo", {"z"}}));
}

TEST(FilterTest, WithoutListsAllowPassesEveryoneAndDenyNobody) {
  EXPECT_TRUE(LoadFilter("type: allow").Passes({"al", {}}));
  EXPECT_FALSE(LoadFilter("type: deny").Passes({"al", {}}));
}

TEST(RuleTest, ChainIsReadWithKindsAndValuesInLowerCase) {
  const RuleConfig rule =
      Load(Rules("{name: TAG, value: Team, create: true,"
                 " parent: {name: fixed, value: Root.Home}}"))
          .rules.at(0);
  EXPECT_STREQ(RuleName(rule.kind), "tag");
  EXPECT_EQ(rule.value, "team");
  EXPECT_TRUE(rule.create);
  ASSERT_NE(rule.parent, nullptr);
  EXPECT_EQ(rule.parent->value, "root.home");
  EXPECT_FALSE(rule.parent->create);
}

TEST(RuleTest, RuleThatCannotWorkIsRefused) {
  ExpectErrors({
      {Rules("{name: »usr}"), "did you mean \"user\""},
      {Rules("{name: user, parent: »{create: true}}"), "no \"name\""},
      {Rules("{name: »tag}"), "needs a \"value\""},
      {Rules("{name: »fixed, value: ''}"), "needs a \"value\""},
      {Rules("{name: fixed, value: »a..b, create: true}"), "must match"},
      {Rules("{name: fixed, value: »root.a, parent: {name: user}}"),
       "\"parent\""},
      {Rules("{name: user, filter: {type: »block}}"), "allow or deny"},
      {Rules("{name: user, filter: {users: [»'*']}}"), "\".*\""},
      {Rules("{name: user, filter: {users: [»'(a']}}"), "valid expression"},
      {Rules("{name: user, filter: {groups: [»a b]}}"), "group name"},
  });
}

TEST(RuleTest, FixedPathMustSuitTheConfiguredQueues) {
  ExpectErrors({
      {Rules("{name: fixed, value: »root.x}"), "not configured"},
      {Rules("{name: fixed, value: »home}"), "is a parent"},
      {Rules("{name: fixed, value: »root}"), "is a parent"},
      {Rules("{name: fixed, value: »big.x, create: true}"), "is a leaf"},
      {Rules("{name: user, parent: {name: fixed, value: »leaf}}"), "is a leaf"},
      {Rules("{name: user, parent: {name: fixed, value: »x, create: true}}"),
       "not configured"},
  });
  ExpectClean({
      Rules("{name: fixed, value: a, parent: {name: fixed, value: org}}"),
      Rules("{name: fixed, value: org.x.y, create: true}"),
      Rules("{name: fixed, value: x, parent: {name: user}}"),
  });
}

TEST(RuleTest, WarnsOfSurprisesAndOfDifferencesFromYuniKorn) {
  ExpectWarnings({
      {Rules("{name: user, parent: {name: fixed, value: »root}}"), "root.root"},
      {Rules("{name: fixed, value: »org}"), "never matches"},
      {Rules("{name: fixed, value: »'@recovery@', create: true}"), "reserved"},
      {Rules("{name: fixed, value: »rootless, create: true}"), "YuniKorn"},
      {Rules("{name: tag, value: »namespace.}"), "final punctuation"},
      {Rules("{name: tag, value: »ｎamespace}"), "outside ASCII"},
      {Rules("{name: fixed, value: »Big}"), "capitals"},
      {Rules("{name: user, parent: {name: fixed, value: »org}}"),
       "parent: true"},
      {Rules("{name: user, filter: {type: »Deny}}"), "YuniKorn"},
      {Rules("{name: user, filter: {users: [al, »'b*']}}"), "lone entry"},
  });
}

}  // namespace
}  // namespace berth::testing
