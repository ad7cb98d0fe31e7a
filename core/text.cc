#include "core/text.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace berth {
namespace {

constexpr size_t kQuotedBytes = 120;

bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }

// The length of the printable character that `text` starts with, or 0.
size_t PrintableLength(absl::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  if (lead < 0xC2 || lead > 0xF4) return 0;

  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length) return 0;
  char32_t point = lead & (0x7F >> length);
  for (size_t i = 1; i < length; ++i) {
    if (!IsContinuation(text[i])) return 0;
    point = point << 6 | (text[i] & 0x3F);
  }
  // Below these are overlong forms and, for two bytes, the C1 controls.
  constexpr char32_t kLeast[] = {0, 0, 0xA0, 0x800, 0x10000};
  const bool surrogate = point >= 0xD800 && point <= 0xDFFF;
  return point >= kLeast[length] && point <= 0x10FFFF && !surrogate ? length
                                                                    : 0;
}

}  // namespace

absl::string_view Truncate(absl::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && IsContinuation(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

std::string Printable(absl::string_view text) {
  std::string result;
  while (!text.empty()) {
    size_t length = PrintableLength(text);
    if (length == 0) {
      absl::StrAppendFormat(&result, "\\x%02x",
                            static_cast<unsigned char>(text[0]));
      length = 1;
    } else {
      result.append(text.data(), length);
    }
    text.remove_prefix(length);
  }
  return result;
}

std::string Quoted(absl::string_view text) {
  return absl::StrCat("\"", Printable(Truncate(text, kQuotedBytes)),
                      text.size() > kQuotedBytes ? "...\"" : "\"");
}

}  // namespace berth
