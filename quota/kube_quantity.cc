#include "quota/kube_quantity.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/quantity.h"
#include "core/text.h"

namespace berth {
namespace {

constexpr size_t kLongestQuantity = 100;
// Past this, any quantity of that length is too large or less than a unit.
constexpr int kWidestExponent = 1000;

// digits × 10^exponent. The digits have no leading zero, so 0 has none.
struct Decimal {
  std::string digits;
  int exponent = 0;
};

absl::Status BadQuantity(absl::string_view text, absl::string_view cause) {
  return absl::InvalidArgumentError(
      absl::StrCat("the quantity ", Quoted(text), " ", cause));
}

absl::Status TooLarge(absl::string_view text) {
  return BadQuantity(text, "is too large for 64 bits");
}

void MultiplyBy1024(std::string& digits) {
  int carry = 0;
  for (size_t i = digits.size(); i-- > 0;) {
    carry += (digits[i] - '0') * 1024;
    digits[i] = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  digits.insert(0, std::to_string(carry));
}

bool ApplySuffix(absl::string_view suffix, Decimal& number) {
  if (suffix.empty()) return true;
  if (suffix.size() == 1) {
    const size_t place = absl::string_view("num kMGTPE").find(suffix[0]);
    if (place == suffix.npos || suffix == " ") return false;
    number.exponent += 3 * static_cast<int>(place) - 9;
    return true;
  }
  if (suffix.substr(1) == "i") {
    const size_t place = absl::string_view("KMGTPE").find(suffix[0]);
    if (place == suffix.npos) return false;
    for (size_t i = 0; i <= place; ++i) MultiplyBy1024(number.digits);
    return true;
  }
  int exponent = 0;
  if (absl::ascii_tolower(suffix[0]) != 'e' ||
      suffix.find_first_not_of("+-0123456789", 1) != suffix.npos ||
      !absl::SimpleAtoi(suffix.substr(1), &exponent)) {
    return false;
  }
  number.exponent += std::clamp(exponent, -kWidestExponent, kWidestExponent);
  return true;
}

absl::StatusOr<Decimal> ParseDecimal(absl::string_view text) {
  if (text.size() > kLongestQuantity) {
    return BadQuantity(text, absl::StrCat("is longer than the limit of ",
                                          kLongestQuantity, " characters"));
  }
  absl::string_view rest = text;
  const bool negative = absl::ConsumePrefix(&rest, "-");
  if (!negative) absl::ConsumePrefix(&rest, "+");
  Decimal number;
  bool fraction = false;
  for (; !rest.empty(); rest.remove_prefix(1)) {
    if (absl::ascii_isdigit(rest[0])) {
      number.digits += rest[0];
      if (fraction) --number.exponent;
    } else if (rest[0] == '.' && !fraction) {
      fraction = true;
    } else {
      break;
    }
  }
  if (number.digits.empty() || !ApplySuffix(rest, number)) {
    return BadQuantity(
        text,
        "is not a decimal number with at most an exponent or one of n, u, m, "
        "k, M, G, T, P, E, Ki, Mi, Gi, Ti, Pi and Ei");
  }
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  if (negative && !number.digits.empty())
    return BadQuantity(text, "is negative");
  return number;
}

bool IsInThousandths(absl::string_view resource) {
  return resource == kCpu || resource == "requests.cpu" ||
         resource == "limits.cpu";
}

}  // namespace

absl::StatusOr<int64_t> ParseKubeAmount(absl::string_view resource,
                                        absl::string_view text) {
  absl::StatusOr<Decimal> number = ParseDecimal(text);
  if (!number.ok()) return number.status();
  std::string& digits = number->digits;
  const int exponent = number->exponent + (IsInThousandths(resource) ? 3 : 0);
  digits.append(std::max(exponent, 0), '0');
  const size_t whole =
      std::max<int64_t>(std::ssize(digits) + std::min(exponent, 0), 0);
  const int rounding =
      digits.find_first_not_of('0', whole) == std::string::npos ? 0 : 1;
  int64_t amount = 0;
  if (!absl::SimpleAtoi("0" + digits.substr(0, whole), &amount) ||
      __builtin_add_overflow(amount, rounding, &amount)) {
    return TooLarge(text);
  }
  return amount;
}

absl::StatusOr<double> ParseKubeFigure(absl::string_view text) {
  const absl::StatusOr<Decimal> number = ParseDecimal(text);
  if (!number.ok()) return number.status();
  double figure = 0;
  if (!absl::SimpleAtod(
          absl::StrCat("0", number->digits, "e", number->exponent), &figure) ||
      figure > 0x1p63) {
    return TooLarge(text);
  }
  return figure;
}

std::string FormatKubeAmount(absl::string_view resource, int64_t amount) {
  return FormatQuantity(IsInThousandths(resource) ? kVcore : "", amount);
}

std::string FormatDecimal(double figure) {
  // The least double has 324 decimals.
  std::array<char, 400> text;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(),
                                     figure, std::chars_format::fixed)
                           .ptr};
}

}  // namespace berth
