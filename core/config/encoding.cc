#include "core/config/encoding.h"

#include <boost/endian/conversion.hpp>
#include <boost/locale/utf.hpp>
#include <iterator>
#include <optional>
#include <ranges>

#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

namespace berth::config {
namespace {

namespace utf = boost::locale::utf;
using boost::endian::order;

constexpr char kByteOrderMark[] = "\xEF\xBB\xBF";
constexpr char kNeverInUtf8 = '\xFF';

// `bytes` in UTF-8, if they are units of this width and order. As in YAML, that
// shows in their start: a byte order mark or an ASCII character.
template <typename Unit, order kOrder>
std::optional<std::string> Narrow(absl::string_view bytes) {
  const auto units =
      std::views::iota(size_t{0}, bytes.size() / sizeof(Unit)) |
      std::views::transform([&](size_t i) {
        return boost::endian::endian_load<Unit, sizeof(Unit), kOrder>(
            reinterpret_cast<const unsigned char*>(&bytes[i * sizeof(Unit)]));
      });
  const Unit first = units.empty() ? 0 : units.front();
  if (first != 0xFEFF && (first == 0 || first >= 0x80)) return std::nullopt;
  std::string text;
  for (auto next = units.begin(); next != units.end();) {
    const auto start = next;
    const char32_t point = utf::utf_traits<Unit>::decode(next, units.end());
    if (utf::is_valid_codepoint(point)) {
      utf::utf_traits<char>::encode(point, std::back_inserter(text));
    } else {
      text += kNeverInUtf8;
      next = start + 1;
    }
  }
  if (bytes.size() % sizeof(Unit) != 0) text += kNeverInUtf8;
  return text;
}

bool IsControl(char32_t point) {
  if (point < 0x20) return point != '\t' && point != '\n' && point != '\r';
  return point >= 0x7F && point < 0xA0 && point != 0x85;
}

}  // namespace

absl::string_view StripByteOrderMarks(absl::string_view text) {
  while (absl::ConsumePrefix(&text, kByteOrderMark)) {
  }
  return text;
}

std::string DecodeText(absl::string_view bytes) {
  for (const auto narrow :
       {Narrow<uint32_t, order::big>, Narrow<uint32_t, order::little>,
        Narrow<uint16_t, order::big>, Narrow<uint16_t, order::little>}) {
    if (const auto text = narrow(bytes))
      return std::string(StripByteOrderMarks(*text));
  }
  return std::string(StripByteOrderMarks(bytes));
}

bool CheckCharacters(absl::string_view text, Diagnostics& diagnostics) {
  for (const char* next = text.begin(); next != text.end();) {
    const auto at = static_cast<Offset>(next - text.begin());
    const char32_t point = utf::utf_traits<char>::decode(next, text.end());
    if (!utf::is_valid_codepoint(point)) {
      diagnostics.Error(
          at,
          absl::StrFormat("byte 0x%02X is not UTF-8; save the file as UTF-8",
                          static_cast<unsigned char>(text[at])));
      return false;
    }
    if (IsControl(point)) {
      diagnostics.Error(at, absl::StrFormat("control character U+%04X is not "
                                            "allowed in YAML; remove it",
                                            static_cast<uint32_t>(point)));
      return false;
    }
  }
  return true;
}

}  // namespace berth::config
