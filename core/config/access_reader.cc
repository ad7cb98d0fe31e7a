#include "core/config/access_reader.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/config/name_kind.h"
#include "core/config/scalars.h"
#include "core/limits.h"
#include "core/text.h"
#include "re2/re2.h"

namespace berth::config {
namespace {

constexpr char kBlanks[] = " \t\r\n";
constexpr char kExpressionCharacters[] = "^$*+?()[{}|";
constexpr size_t kNone = absl::string_view::npos;

absl::btree_set<std::string> ReadAclList(absl::string_view list,
                                         const NameKind& kind, Offset at,
                                         Diagnostics& diagnostics) {
  absl::btree_set<std::string> names;
  for (const absl::string_view name :
       absl::StrSplit(list, ',', absl::SkipEmpty())) {
    if (name.size() > limits::kNameBytes) {
      diagnostics.Error(at, kind.word, " ", Quoted(name),
                        " is longer than the limit of ",
                        limits::kNameBytes / limits::kKiB, " KiB");
    } else if (name == kWildcard) {
      diagnostics.Warn(at, "\"*\" among other ", kind.word,
                       "s is dropped; alone, it admits everyone");
    } else if (!kind.matches(name)) {
      diagnostics.Warn(at, kind.word, " ", Quoted(name),
                       " is dropped from the ACL, as it does not match ",
                       kind.pattern);
    } else {
      if (name.find_first_of(kind.beyond_yunikorn_acls) != kNone) {
        diagnostics.Warn(at, "this ACL admits ", kind.word, " ", Quoted(name),
                         ", which YuniKorn drops from it");
      }
      names.emplace(name);
    }
  }
  return names;
}

// What parsing `expression` is charged. A Unicode class such as \pL has
// hundreds of ranges.
size_t ParsingBytes(absl::string_view expression) {
  size_t bytes = 2 * limits::kKiB + 256 * expression.size();
  for (size_t i = 1; i < expression.size(); ++i) {
    if (expression[i - 1] == '\\' &&
        absl::ascii_tolower(expression[i]) == 'p') {
      bytes += 32 * limits::kKiB;
    }
  }
  return bytes;
}

// A few bytes of text can cost RE2 megabytes and milliseconds, so both the
// text and its program are charged.
std::shared_ptr<const RE2> Compile(Field entry, Diagnostics& diagnostics) {
  constexpr char kWhat[] = "the filters' expressions";
  constexpr size_t kBytesPerInstruction = 64;
  const std::string& text = entry.value->text;
  if (!diagnostics.Charge(ParsingBytes(text), entry.at(), kWhat))
    return nullptr;
  auto expression = std::make_shared<const RE2>(text, RE2::Quiet);
  if (expression->ok()) {
    diagnostics.Charge(kBytesPerInstruction * expression->ProgramSize(),
                       entry.at(), kWhat);
    return expression;
  }
  if (expression->error_code() == RE2::ErrorPatternTooLarge) {
    diagnostics.Charge(limits::kConfigDerivedBytes / 8, entry.at(), kWhat);
  }
  diagnostics.Error(entry.at(), Quoted(text),
                    " is neither a name nor a valid expression: ",
                    text == kWildcard ? "write \".*\" to match everyone"
                                      : Truncate(expression->error(), 120));
  return nullptr;
}

NameList ReadNameList(Field field, const NameKind& kind,
                      Diagnostics& diagnostics) {
  NameList list;
  const std::vector<Field> entries = ReadList(field, diagnostics);
  for (const Field& entry : entries) {
    const std::optional<absl::string_view> name = ReadName(entry, diagnostics);
    if (!name.has_value()) continue;
    list.entries.emplace_back(*name);
    const bool lone = entries.size() == 1;
    if (lone && name->find_first_of(kExpressionCharacters) != kNone) {
      list.expression = Compile(entry, diagnostics);
    } else if (kind.matches(*name)) {
      continue;
    } else if (lone) {
      diagnostics.Error(entry.at(), Quoted(*name),
                        " is neither an expression nor a ", kind.word,
                        " name, which must match ", kind.pattern);
    } else {
      diagnostics.Warn(entry.at(), Quoted(*name), " is not a ", kind.word,
                       " name; only a list's lone entry is an expression");
    }
  }
  return list;
}

}  // namespace

Acl ReadAcl(Field field, Diagnostics& diagnostics) {
  const absl::string_view text = ReadText(field, diagnostics).value_or("");
  if (text.empty()) return {};
  const absl::string_view trimmed = absl::StripTrailingAsciiWhitespace(text);
  const absl::string_view users =
      trimmed.substr(0, trimmed.find_first_of(kBlanks));
  const absl::string_view groups =
      absl::StripLeadingAsciiWhitespace(trimmed.substr(users.size()));
  if (groups.find_first_of(kBlanks) != kNone) {
    diagnostics.Error(field.at(), "ACL ", Quoted(text),
                      " has more than two fields; write \"user,user "
                      "group,group\", with no other blank");
    return {};
  }
  if (text.size() > users.size() + 1 + groups.size() ||
      text.find_first_of("\t\r\n") != kNone) {
    diagnostics.Warn(field.at(), "ACL ", Quoted(text),
                     " has extra blanks, which YuniKorn cannot read; put one "
                     "space between users and groups");
  }
  if (absl::EndsWith(users, ",") && !groups.empty()) {
    diagnostics.Warn(field.at(), "in ACL ", Quoted(text), " the blank makes ",
                     Quoted(groups), " a list of groups; remove it for users");
  }
  if (users == kWildcard || groups == kWildcard) return {.everyone = true};
  return {.users = ReadAclList(users, kUsers, field.at(), diagnostics),
          .groups = ReadAclList(groups, kGroups, field.at(), diagnostics)};
}

Filter ReadFilter(Field field, Diagnostics& diagnostics) {
  const Record record(field, "a filter", {"type", "users", "groups"},
                      diagnostics);
  const Field type_field = record["type"];
  const absl::string_view type = ReadText(type_field, diagnostics).value_or("");
  const bool deny = absl::EqualsIgnoreCase(type, "deny");
  if (deny && type != "deny") {
    diagnostics.Warn(type_field.at(), "filter type ", Quoted(type),
                     " denies, whereas YuniKorn takes it for allow; write "
                     "\"deny\"");
  } else if (!deny && !type.empty() && !absl::EqualsIgnoreCase(type, "allow")) {
    diagnostics.Error(type_field.at(), "unknown filter type ", Quoted(type),
                      "; ", Suggest(type, {"allow", "deny"}));
  }
  return {.deny = deny,
          .users = ReadNameList(record["users"], kUsers, diagnostics),
          .groups = ReadNameList(record["groups"], kGroups, diagnostics)};
}

}  // namespace berth::config
