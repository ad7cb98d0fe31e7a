#include "admin/json/json.h"

#include <boost/json/src.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth {
namespace {

// Appends the character that `text` starts with, which is DEL or not ASCII.
// Returns its length.
size_t AppendCharacter(absl::string_view text, std::string& out) {
  const auto byte = [&](size_t at) -> unsigned {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
  };
  const size_t length = byte(0) < 0xC2   ? 1
                        : byte(0) < 0xE0 ? 2
                        : byte(0) < 0xF0 ? 3
                                         : 4;
  const absl::string_view character = text.substr(0, length);
  if (Printable(character) == character) {
    absl::StrAppend(&out, character);
    return length;
  }
  if (byte(0) == 0x7F || (byte(0) == 0xC2 && (byte(1) & 0xE0) == 0x80)) {
    absl::StrAppendFormat(&out, "\\u%04x", byte(length - 1));
    return length;
  }
  out += "\\ufffd";
  return 1;
}

}  // namespace

std::string JsonText(const boost::json::value& value) {
  // Boost escapes the controls below 0x20 and passes all other bytes on. Those
  // from DEL up can only be within strings.
  const std::string raw = boost::json::serialize(value);
  std::string text;
  absl::string_view rest = raw;
  while (true) {
    size_t plain = 0;
    while (plain < rest.size() &&
           static_cast<unsigned char>(rest[plain]) < 0x7F) {
      ++plain;
    }
    text.append(rest.data(), plain);
    if (plain == rest.size()) return text;
    rest.remove_prefix(plain + AppendCharacter(rest.substr(plain), text));
  }
}

absl::StatusOr<boost::json::value> ParseJson(absl::string_view text) {
  boost::json::parse_options options;
  // A level of queues takes an object and a list.
  options.max_depth = 3 * limits::kQueueDepth;
  boost::json::error_code error;
  boost::json::value value =
      boost::json::parse({text.data(), text.size()}, error, {}, options);
  if (error) {
    return absl::InvalidArgumentError(
        absl::StrCat("not JSON: ", error.message()));
  }
  return value;
}

bool JsonObject::IsBlank(const boost::json::value& value) {
  if (const auto* text = value.if_string()) return text->empty();
  if (const auto* list = value.if_array()) return list->empty();
  if (const auto* object = value.if_object()) return object->empty();
  if (const bool* flag = value.if_bool()) return !*flag;
  return value.is_null() || value.to_number<double>() == 0;
}

void JsonObject::Add(absl::string_view name, boost::json::value value) {
  value_.get_object().insert_or_assign({name.data(), name.size()},
                                       std::move(value));
}

void JsonList::Add(const JsonObject& entry) { AddText(entry.Text()); }

void JsonList::AddText(absl::string_view entry) {
  if (text_.size() > 1) text_ += ',';
  absl::StrAppend(&text_, entry);
}

std::string JsonList::Text() && { return std::move(text_) + ']'; }

}  // namespace berth
