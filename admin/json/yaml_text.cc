#include "admin/json/yaml_text.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "admin/json/json.h"

namespace berth {
namespace {

// YAML allows a key 1,024 characters, unless a `?` announces it.
constexpr size_t kLongestPlainKey = 1000;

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

std::string YamlScalar(const boost::json::value& value) {
  if (const auto* text = value.if_string();
      text != nullptr && NeedsNoQuotes({text->data(), text->size()})) {
    return {text->data(), text->size()};
  }
  if (const double* number = value.if_double()) {
    // YAML 1.1 takes JSON's 5E-1 for a string. No double needs more digits.
    std::array<char, 400> digits;
    return {digits.data(),
            std::to_chars(digits.data(), digits.data() + digits.size(), *number,
                          std::chars_format::fixed)
                .ptr};
  }
  return JsonText(value);
}

bool IsYamlBlock(const boost::json::value& value) {
  return (value.is_object() && !value.get_object().empty()) ||
         (value.is_array() && !value.get_array().empty());
}

// Goes on from where `out` ends, and indents further lines by `margin`.
void AppendYaml(const boost::json::value& value, const std::string& margin,
                std::string& out) {
  if (!IsYamlBlock(value)) {
    absl::StrAppend(&out, YamlScalar(value), "\n");
    return;
  }
  const std::string inner = margin + "  ";
  absl::string_view lead;
  if (const auto* list = value.if_array()) {
    for (const boost::json::value& entry : *list) {
      absl::StrAppend(&out, lead, "- ");
      AppendYaml(entry, inner, out);
      lead = margin;
    }
    return;
  }
  for (const auto& member : value.get_object()) {
    std::string key = YamlScalar(member.key());
    if (key.size() > kLongestPlainKey)
      key = absl::StrCat("? ", key, "\n", margin);
    absl::StrAppend(&out, lead, key, ":",
                    IsYamlBlock(member.value()) ? "\n" + inner : " ");
    AppendYaml(member.value(), inner, out);
    lead = margin;
  }
}

}  // namespace

std::string YamlText(const boost::json::value& value) {
  std::string text;
  AppendYaml(value, "", text);
  return text;
}

}  // namespace berth
