#include "core/config/scalars.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth::config {
namespace {

struct Number {
  double value = 0;
  // Set if it was written without a fraction or an exponent.
  std::optional<uint64_t> integer;
  // Whether a leading zero changed its value.
  bool octal = false;
};

std::optional<uint64_t> ParseInteger(absl::string_view digits, int base) {
  uint64_t value = 0;
  const auto [end, error] =
      std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  return value;
}

std::optional<Number> ParseNumber(absl::string_view text) {
  std::string plain = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  if (absl::StartsWith(plain, "_")) return std::nullopt;
  std::erase(plain, '_');
  absl::string_view digits = absl::StripPrefix(plain, "+");

  Number number;
  if (absl::ConsumePrefix(&digits, "0x")) {
    number.integer = ParseInteger(digits, 16);
  } else if (absl::ConsumePrefix(&digits, "0o")) {
    number.integer = ParseInteger(digits, 8);
  } else if (absl::ConsumePrefix(&digits, "0b")) {
    number.integer = ParseInteger(digits, 2);
  } else {
    number.integer = ParseInteger(digits, 10);
    const std::optional<uint64_t> octal = ParseInteger(digits, 8);
    if (absl::StartsWith(digits, "0") && octal.has_value()) {
      number.octal = octal != number.integer;
      number.integer = octal;
    }
  }
  if (number.integer.has_value()) {
    number.value = static_cast<double>(*number.integer);
  } else if (!absl::SimpleAtod(plain, &number.value) ||
             !std::isfinite(number.value)) {
    return std::nullopt;
  }
  return number;
}

std::optional<Number> ReadNumber(Field field, absl::string_view expected,
                                 Diagnostics& diagnostics) {
  const std::optional<absl::string_view> text = ReadText(field, diagnostics);
  if (!text.has_value()) return std::nullopt;
  const std::optional<Number> number = ParseNumber(*text);
  if (!number.has_value() || number->value < 0) {
    diagnostics.Error(field.at(), field.Label(), " must be ", expected,
                      " of 0 or more, not ", Quoted(*text));
    return std::nullopt;
  }
  if (number->octal) {
    diagnostics.Warn(field.at(), Quoted(*text), " is octal, and means ",
                     *number->integer, "; remove the leading zero");
  }
  return number;
}

}  // namespace

std::optional<absl::string_view> ReadText(Field field,
                                          Diagnostics& diagnostics) {
  if (!Expect(field, YamlNode::Kind::kScalar, diagnostics)) return std::nullopt;
  return field.value->text;
}

std::optional<absl::string_view> ReadName(Field field,
                                          Diagnostics& diagnostics) {
  const std::optional<absl::string_view> text = ReadText(field, diagnostics);
  if (!text.has_value() || text->size() <= limits::kNameBytes) return text;
  diagnostics.Error(field.at(), Quoted(*text), " is longer than the limit of ",
                    limits::kNameBytes / limits::kKiB, " KiB");
  return std::nullopt;
}

std::optional<bool> ReadBool(Field field, Diagnostics& diagnostics) {
  const std::optional<absl::string_view> text = ReadText(field, diagnostics);
  if (!text.has_value()) return std::nullopt;
  const std::string word = absl::AsciiStrToLower(*text);
  if (word == "true" || word == "yes" || word == "on" || word == "y") {
    return true;
  }
  if (word == "false" || word == "no" || word == "off" || word == "n") {
    return false;
  }
  diagnostics.Error(field.at(), field.Label(), " must be true or false, not ",
                    Quoted(*text));
  return std::nullopt;
}

std::optional<int64_t> ReadCount(Field field, Diagnostics& diagnostics) {
  const std::optional<Number> number =
      ReadNumber(field, "a whole number", diagnostics);
  if (!number.has_value()) return std::nullopt;
  if (!number->integer.has_value() && number->value >= 0x1p64) {
    diagnostics.Error(field.at(), Quoted(field.value->text),
                      " is too large; a count must fit in 64 bits");
    return std::nullopt;
  }
  const uint64_t count = number->integer.has_value()
                             ? *number->integer
                             : static_cast<uint64_t>(number->value);
  if (std::trunc(number->value) != number->value) {
    diagnostics.Warn(field.at(), Quoted(field.value->text),
                     " is not a whole number, and means ", count,
                     count == 0 ? ": no limit" : "");
  }
  // No cluster can tell a count of 2^63 from one of 2^64.
  return std::min<uint64_t>(count, std::numeric_limits<int64_t>::max());
}

std::optional<double> ReadWeight(Field field, Diagnostics& diagnostics) {
  const std::optional<Number> number =
      ReadNumber(field, "a finite number", diagnostics);
  if (!number.has_value()) return std::nullopt;
  return number->value;
}

}  // namespace berth::config
