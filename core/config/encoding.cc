#include "core/config/encoding.h"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

namespace berth::config {
namespace {

constexpr char kByteOrderMark[] = "\xEF\xBB\xBF";
constexpr char kNeverInUtf8 = '\xFF';
constexpr char32_t kLastPoint = 0x10FFFF;

struct WideEncoding {
  size_t width;
  bool big_endian;

  // The code unit that `bytes`, of at least `width`, starts with.
  char32_t UnitAt(absl::string_view bytes) const {
    char32_t unit = 0;
    for (size_t i = 0; i < width; ++i) {
      unit = unit << 8 |
             static_cast<unsigned char>(bytes[big_endian ? i : width - 1 - i]);
    }
    return unit;
  }
};

// As in YAML, the text starts with a byte order mark or an ASCII character.
std::optional<WideEncoding> DetectWide(absl::string_view bytes) {
  constexpr WideEncoding kCandidates[] = {
      {4, true}, {4, false}, {2, true}, {2, false}};
  for (const WideEncoding& encoding : kCandidates) {
    if (bytes.size() < encoding.width) continue;
    const char32_t first = encoding.UnitAt(bytes);
    if (first == 0xFEFF || (first > 0 && first < 0x80)) return encoding;
  }
  return std::nullopt;
}

bool IsSurrogate(char32_t point) { return point >= 0xD800 && point <= 0xDFFF; }

void AppendUtf8(char32_t point, std::string& out) {
  if (point > kLastPoint || IsSurrogate(point)) {
    out += kNeverInUtf8;
    return;
  }
  constexpr char32_t kLead[] = {0, 0xC0, 0xE0, 0xF0};
  int rest = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  out += static_cast<char>(kLead[rest] | point >> (6 * rest));
  while (rest-- > 0) {
    out += static_cast<char>(0x80 | (point >> (6 * rest) & 0x3F));
  }
}

std::string Narrow(absl::string_view bytes, WideEncoding encoding) {
  std::string text;
  while (bytes.size() >= encoding.width) {
    char32_t point = encoding.UnitAt(bytes);
    bytes.remove_prefix(encoding.width);
    if (encoding.width == 2 && (point & 0xFC00) == 0xD800 &&
        bytes.size() >= 2 && (encoding.UnitAt(bytes) & 0xFC00) == 0xDC00) {
      point =
          0x10000 + ((point & 0x3FF) << 10) + (encoding.UnitAt(bytes) & 0x3FF);
      bytes.remove_prefix(2);
    }
    AppendUtf8(point, text);
  }
  if (!bytes.empty()) text += kNeverInUtf8;
  return text;
}

// Removes one character from `text`, unless what comes is not UTF-8.
std::optional<char32_t> TakeCharacter(absl::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t length = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  char32_t point = length == 1 ? lead : lead & (0x7F >> length);
  for (size_t i = 1; i < std::min(length, text.size()); ++i) {
    point = point << 6 | (text[i] & 0x3F);
  }
  if (length > 1) {
    // Only the one right encoding of a character survives the round trip.
    std::string encoded;
    AppendUtf8(point, encoded);
    if (encoded.size() != length || !absl::StartsWith(text, encoded)) {
      return std::nullopt;
    }
  }
  text.remove_prefix(length);
  return point;
}

bool IsControl(char32_t point) {
  if (point < 0x20) return point != '\t' && point != '\n' && point != '\r';
  return point >= 0x7F && point < 0xA0 && point != 0x85;
}

}  // namespace

absl::string_view StripByteOrderMarks(absl::string_view text) {
  while (absl::StartsWith(text, kByteOrderMark)) {
    text = absl::StripPrefix(text, kByteOrderMark);
  }
  return text;
}

std::string DecodeText(absl::string_view bytes) {
  if (const std::optional<WideEncoding> wide = DetectWide(bytes)) {
    return std::string(StripByteOrderMarks(Narrow(bytes, *wide)));
  }
  return std::string(StripByteOrderMarks(bytes));
}

bool CheckCharacters(absl::string_view text, Diagnostics& diagnostics) {
  for (absl::string_view rest = text; !rest.empty();) {
    const auto at = static_cast<Offset>(text.size() - rest.size());
    const std::optional<char32_t> point = TakeCharacter(rest);
    if (!point.has_value()) {
      diagnostics.Error(
          at,
          absl::StrFormat("byte 0x%02X is not UTF-8; save the file as UTF-8",
                          static_cast<unsigned char>(rest[0])));
      return false;
    }
    if (IsControl(*point)) {
      diagnostics.Error(at, absl::StrFormat("control character U+%04X is not "
                                            "allowed in YAML; remove it",
                                            static_cast<uint32_t>(*point)));
      return false;
    }
  }
  return true;
}

}  // namespace berth::config
