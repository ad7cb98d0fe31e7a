#include "admin/json/json.h"

#include <boost/json/src.hpp>
#include <boost/locale/utf.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/limits.h"

namespace berth {

std::string JsonText(const boost::json::value& value) {
  // Boost escapes the controls below 0x20 and passes all other bytes on. Those
  // from DEL up can only be within strings.
  const std::string raw = boost::json::serialize(value);
  std::string text;
  const char* copied = raw.data();
  const char* const end = raw.data() + raw.size();
  for (const char* next = copied; next != end;) {
    const char* const start = next;
    uint32_t point = boost::locale::utf::utf_traits<char>::decode(next, end);
    if (!boost::locale::utf::is_valid_codepoint(point)) {
      point = 0xFFFD;
      next = start + 1;
    } else if (point < 0x7F || point >= 0xA0) {
      continue;
    }
    absl::StrAppendFormat(&text.append(copied, start), "\\u%04x", point);
    copied = next;
  }
  text.append(copied, end);
  return text;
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
