#include "admin/json/yaml_text.h"

#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/ascii.h"
#include "admin/json/json.h"
#include "core/text.h"

namespace berth {
namespace {

// YAML allows a key 1,024 characters, unless a `?` announces it. An escape
// takes up to four for a byte.
constexpr size_t kLongestPlainKey = 250;

// The emitter would leave "007" and "no" bare, which readers take for other
// types.
bool NeedsNoQuotes(absl::string_view text) {
  constexpr std::array<absl::string_view, 9> kTypedWords = {
      "true", "false", "yes", "no", "on", "off", "y", "n", "null"};
  const auto harmless = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '/' || c == '-' ||
           c == '_';
  };
  return !text.empty() && absl::ascii_isalpha(text.front()) &&
         std::ranges::all_of(text, harmless) &&
         std::ranges::count(kTypedWords, absl::AsciiStrToLower(text)) == 0;
}

void Emit(const boost::json::value& value, YAML::Emitter& out) {
  if (const auto* object = value.if_object()) {
    out << (object->empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& member : *object) {
      if (member.key().size() > kLongestPlainKey) out << YAML::LongKey;
      Emit(member.key(), out);
      Emit(member.value(), out);
    }
    out << YAML::EndMap;
  } else if (const auto* list = value.if_array()) {
    out << (list->empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const boost::json::value& entry : *list) Emit(entry, out);
    out << YAML::EndSeq;
  } else if (const auto* string = value.if_string()) {
    const std::string text(string->data(), string->size());
    if (!NeedsNoQuotes(text)) out << YAML::DoubleQuoted;
    // Otherwise DEL would go out as it is.
    if (Printable(text) != text) out << YAML::EscapeNonAscii;
    out << text;
  } else if (const double* number = value.if_double()) {
    // YAML 1.1 takes 1e+20 for a string. No double needs more digits.
    std::array<char, 400> digits{};
    std::to_chars(digits.begin(), digits.end(), *number,
                  std::chars_format::fixed);
    out << digits.data();
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << JsonText(value);
  }
}

}  // namespace

std::string YamlText(const boost::json::value& value) {
  YAML::Emitter out;
  Emit(value, out);
  return std::string(out.c_str()) + '\n';
}

}  // namespace berth
