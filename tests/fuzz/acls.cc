// ACLs and the filters of placement rules. An input is three lines: the text,
// a user and a group.

#include <algorithm>

#include "absl/strings/str_split.h"
#include "core/config/access_reader.h"
#include "tests/fuzz/target.h"

namespace berth {
namespace fuzz {
namespace {

using config::YamlNode;

YamlNode Scalar(const std::string& text) {
  return {.kind = YamlNode::Kind::kScalar, .text = text};
}

void RequireMessages(const config::Diagnostics& diagnostics) {
  for (const std::string& line : diagnostics.Errors("f", ""))
    RequireMessage(line);
  for (const std::string& line : diagnostics.Warnings("f", ""))
    RequireMessage(line);
}

Acl AclOf(const std::string& text, config::Diagnostics& diagnostics) {
  const YamlNode key = Scalar("submitacl");
  const YamlNode value = Scalar(text);
  return config::ReadAcl({&key, &value}, diagnostics);
}

void CheckAcl(const std::string& text, const Submitter& submitter) {
  config::Diagnostics diagnostics;
  const Acl acl = AclOf(text, diagnostics);
  RequireMessages(diagnostics);
  if (diagnostics.failed()) return;
  config::Diagnostics again;
  Require(AclOf(acl.ToString(), again) == acl && !again.failed(),
          "an ACL reads back", acl.ToString());

  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar(", \t\r\v\f"), absl::SkipEmpty());
  const auto names = [&](const std::string& name) {
    return std::ranges::count(words, name) > 0;
  };
  if (acl.Admits(submitter)) {
    Require(names("*") || names(submitter.user) || names(submitter.groups[0]),
            "an ACL admits only whom it names");
  }
  // With no warning, nothing was dropped, and one space parts the fields.
  if (acl.everyone || !diagnostics.Warnings("f", "").empty()) return;
  const std::pair<std::string, std::string> fields = absl::StrSplit(text, ' ');
  const auto lists = [](const std::string& field, const std::string& name) {
    const std::vector<std::string> all =
        absl::StrSplit(field, ',', absl::SkipEmpty());
    return std::ranges::count(all, name) > 0;
  };
  if (text.find_first_of("\v\f") != text.npos) return;
  Require(acl.Admits(submitter) == (lists(fields.first, submitter.user) ||
                                    lists(fields.second, submitter.groups[0])),
          "users come before the space, and groups after it");
}

// The text is the lone entry of `users`, and so a name or an expression.
void CheckFilter(const std::string& text, const Submitter& submitter) {
  const YamlNode users = Scalar("users");
  const YamlNode entry = Scalar(text);
  const YamlNode list = {.kind = YamlNode::Kind::kList, .items = {&entry}};
  const YamlNode mapping = {.kind = YamlNode::Kind::kMapping,
                            .items = {&users, &list}};
  config::Diagnostics diagnostics;
  Filter filter = config::ReadFilter({.value = &mapping}, diagnostics);
  RequireMessages(diagnostics);
  if (diagnostics.failed()) return;
  const bool passes = filter.Passes(submitter);
  if (filter.users.expression == nullptr)
    Require(passes == (submitter.user == text),
            "a name passes that user alone");
  filter.deny = true;
  Require(filter.Passes(submitter) != passes, "deny is the opposite of allow");
}

void CheckAccess(absl::string_view input) {
  std::vector<std::string> lines =
      absl::StrSplit(input, absl::MaxSplits('\n', 2));
  lines.resize(3);
  const Submitter submitter = {.user = lines[1], .groups = {lines[2]}};
  CheckAcl(lines[0], submitter);
  CheckFilter(lines[0], submitter);
}

}  // namespace
}  // namespace fuzz

FuzzTarget AclsTarget() {
  return {
      .check = fuzz::CheckAccess,
      .seeds = {"ann,bob ops,dev\nbob\nweb", " ops\nann\nops", "*\nann\nops",
                "ann, *\nbob\nops", "a@b.c,host$\ta:b \nhost$\nx",
                "^(ann|b.b)\\pL{2,}$\nannie\nops", "ann\nann\n"},
      .words = {"*", " ", ",", "\t", "ann", "ops", "$", ".*", "\\pL", "{999}",
                "(?i)", "[^a-z]"}};
}

}  // namespace berth
