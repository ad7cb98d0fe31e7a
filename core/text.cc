#include "core/text.h"

#include <algorithm>
#include <boost/locale/utf.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace berth {
namespace {

constexpr size_t kQuotedBytes = 120;

using Utf8 = boost::locale::utf::utf_traits<char>;

// The length of the printable character that `text` starts with, or 0.
size_t PrintableLength(absl::string_view text) {
  const char* next = text.begin();
  const char32_t point = Utf8::decode(next, text.end());
  const bool control = point < 0x20 || (point >= 0x7F && point < 0xA0);
  return boost::locale::utf::is_valid_codepoint(point) && !control
             ? next - text.begin()
             : 0;
}

}  // namespace

absl::string_view Truncate(absl::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && Utf8::is_trail(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

bool IsUtf8(absl::string_view text) {
  for (const char* next = text.begin(); next != text.end();) {
    if (!boost::locale::utf::is_valid_codepoint(Utf8::decode(next, text.end())))
      return false;
  }
  return true;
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

// A spreadsheet runs a cell that starts with one of `=+-@`, unless an
// apostrophe comes first. One that expects semicolons starts a cell after each
// of those too, and quotes do not stop it.
std::string CsvCell(absl::string_view text) {
  std::string cell;
  bool at_start = true;
  for (const char c : Printable(text)) {
    if (at_start && absl::StrContains("=+-@", c)) cell += '\'';
    at_start = c == ';' || (at_start && (c == ' ' || c == '"'));
    cell.append(c == '"' ? 2 : 1, c);
  }
  return cell.find_first_of(",;\"") == cell.npos
             ? cell
             : absl::StrCat("\"", cell, "\"");
}

bool IsOneOf(absl::string_view word,
             absl::Span<const absl::string_view> words) {
  return std::ranges::any_of(words, [word](absl::string_view one) {
    return word.size() == one.size() && absl::EqualsIgnoreCase(word, one);
  });
}

}  // namespace berth
