#include "core/quantity.h"

#include <limits>
#include <optional>
#include <utility>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/text.h"

namespace berth {
namespace {

constexpr int64_t kMilli = 1000;
constexpr int64_t kMaxAmount = std::numeric_limits<int64_t>::max();
// A longer number is not repeated in a suggestion.
constexpr size_t kSuggestedDigits = 24;

struct Unit {
  const char* suffix;
  int64_t factor;
};

// Largest first.
constexpr Unit kUnits[] = {
    {"Ei", int64_t{1} << 60}, {"E", 1'000'000'000'000'000'000},
    {"Pi", int64_t{1} << 50}, {"P", 1'000'000'000'000'000},
    {"Ti", int64_t{1} << 40}, {"T", 1'000'000'000'000},
    {"Gi", int64_t{1} << 30}, {"G", 1'000'000'000},
    {"Mi", int64_t{1} << 20}, {"M", 1'000'000},
    {"Ki", int64_t{1} << 10}, {"k", 1'000},
};

// `1.5 Gi`, taken apart.
struct Parts {
  absl::string_view number;
  absl::string_view whole;
  absl::string_view fraction;
  absl::string_view suffix;
};

absl::string_view TakeDigits(absl::string_view& text) {
  const absl::string_view digits =
      text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

Parts Split(absl::string_view text) {
  Parts parts;
  absl::string_view rest = text;
  parts.whole = TakeDigits(rest);
  if (absl::ConsumePrefix(&rest, ".")) parts.fraction = TakeDigits(rest);
  parts.number = text.substr(0, text.size() - rest.size());
  parts.suffix = absl::StripLeadingAsciiWhitespace(rest);
  return parts;
}

// How many held units of `type` one `suffix` is.
std::optional<absl::uint128> Factor(absl::string_view type,
                                    absl::string_view suffix) {
  const absl::uint128 plain = type == kVcore ? kMilli : 1;
  if (suffix.empty()) return plain;
  if (suffix == "m" && type == kVcore) return 1;
  for (const Unit& unit : kUnits) {
    if (suffix == unit.suffix) return plain * unit.factor;
  }
  return std::nullopt;
}

// 0.`digits` × `factor` by long multiplication, if that is a whole number.
std::optional<absl::uint128> ScaleFraction(absl::string_view digits,
                                           absl::uint128 factor) {
  absl::uint128 carry = 0;
  for (size_t i = digits.size(); i-- > 0;) {
    carry += factor * (digits[i] - '0');
    if (carry % 10 != 0) return std::nullopt;
    carry /= 10;
  }
  return carry;
}

// `digits` × `factor`, or something above kMaxAmount if it is that large.
absl::uint128 ScaleWhole(absl::string_view digits, absl::uint128 factor) {
  absl::uint128 amount = 0;
  for (const char digit : digits) {
    amount = amount * 10 + factor * (digit - '0');
    if (amount > kMaxAmount) break;
  }
  return amount;
}

// The units that `suffix` may have been meant as: `GB` is `G` or `Gi`.
std::string SuggestUnits(absl::string_view number, absl::string_view suffix) {
  std::string stem = absl::AsciiStrToLower(suffix);
  if (stem == "b") return std::string(number);
  if (absl::EndsWith(stem, "b")) stem.pop_back();
  std::string result;
  for (const Unit& unit : kUnits) {
    if (absl::EqualsIgnoreCase(unit.suffix, stem) ||
        absl::EqualsIgnoreCase(unit.suffix, stem + "i")) {
      result = absl::StrCat(number, unit.suffix, result.empty() ? "" : " or ",
                            result);
    }
  }
  return result;
}

std::string ExplainSuffix(absl::string_view type, const Parts& parts) {
  const absl::string_view suffix = parts.suffix;
  if (suffix == "%") return "is a percentage; write an absolute amount";
  if (suffix.size() > 1 && absl::ascii_tolower(suffix[0]) == 'e' &&
      suffix.find_first_not_of("+-0123456789", 1) == suffix.npos) {
    return "has an exponent; write the digits out, or use a unit such as k";
  }
  if (absl::ascii_isdigit(suffix[0]) || absl::StrContains(",_'.", suffix[0])) {
    return "has a separator among its digits; write plain digits, with a "
           "point before any fraction";
  }
  if (parts.number.size() <= kSuggestedDigits) {
    if (suffix == "m" && type != kMemory) {
      return absl::StrCat(
          "is in thousandths, which only vcore has; for CPU write vcore: ",
          parts.number, "m");
    }
    const std::string units = SuggestUnits(parts.number, suffix);
    if (!units.empty()) {
      return absl::StrCat("has the unknown unit ", Quoted(suffix), "; write ",
                          units);
    }
  }
  return absl::StrCat("has the unknown unit ", Quoted(suffix), "; use ",
                      type == kVcore
                          ? "none for cores, or m for thousandths"
                          : "k, M, G, T, P, E, Ki, Mi, Gi, Ti, Pi or Ei");
}

const char* HeldUnit(absl::string_view type) {
  if (type == kVcore) return "thousandths of a core";
  return type == kMemory ? "bytes" : "units";
}

}  // namespace

absl::StatusOr<int64_t> ParseQuantity(absl::string_view type,
                                      absl::string_view text) {
  const auto refuse = [text](absl::string_view cause) {
    return absl::InvalidArgumentError(
        absl::StrCat("quantity ", Quoted(text), " ", cause));
  };
  const absl::string_view trimmed = absl::StripAsciiWhitespace(text);
  if (trimmed.empty()) return refuse("is empty; write an amount");
  if (trimmed[0] == '-') return refuse("is negative; write 0 or more");

  const Parts parts = Split(trimmed);
  if (parts.whole.empty() && parts.fraction.empty()) {
    return refuse("does not start with a digit; write one such as 4 or 16Gi");
  }
  const std::optional<absl::uint128> factor = Factor(type, parts.suffix);
  if (!factor.has_value()) return refuse(ExplainSuffix(type, parts));

  const std::optional<absl::uint128> fraction =
      ScaleFraction(parts.fraction, *factor);
  if (!fraction.has_value()) {
    return refuse(absl::StrCat("is not a whole number of ", HeldUnit(type)));
  }
  const absl::uint128 amount = ScaleWhole(parts.whole, *factor) + *fraction;
  if (amount > kMaxAmount) {
    return refuse(absl::StrCat("is too large; the limit is ", kMaxAmount, " ",
                               HeldUnit(type)));
  }
  return static_cast<int64_t>(amount);
}

std::string FormatQuantity(absl::string_view type, int64_t amount) {
  if (type == kVcore) {
    return amount % kMilli == 0 ? absl::StrCat(amount / kMilli)
                                : absl::StrCat(amount, "m");
  }
  // 1024 GPUs are not 1Ki: only amounts that count bytes, or are so large
  // that they probably do, get a unit.
  std::string shortest = absl::StrCat(amount);
  if (type != kMemory && amount < 1'000'000) return shortest;
  for (const Unit& unit : kUnits) {
    if (amount % unit.factor != 0) continue;
    std::string text = absl::StrCat(amount / unit.factor, unit.suffix);
    if (text.size() < shortest.size()) shortest = std::move(text);
  }
  return shortest;
}

absl::StatusOr<NamedResource> ParseResource(absl::string_view text) {
  NamedResource resource;
  for (const absl::string_view item :
       absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const size_t equals = item.find('=');
    const absl::string_view type =
        absl::StripAsciiWhitespace(item.substr(0, equals));
    if (equals == item.npos || type.empty()) {
      return absl::InvalidArgumentError(absl::StrCat(
          Quoted(item), " is not TYPE=QUANTITY, as in vcore=2,memory=4Gi"));
    }
    const absl::StatusOr<int64_t> amount =
        ParseQuantity(type, item.substr(equals + 1));
    if (!amount.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("type ", Quoted(type), ": ", amount.status().message()));
    }
    if (!resource.emplace(std::string(type), *amount).second) {
      return absl::InvalidArgumentError(
          absl::StrCat("type ", Quoted(type), " is given twice"));
    }
  }
  return resource;
}

std::string FormatResource(const NamedResource& resource) {
  return absl::StrJoin(resource, ",", [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.first, "=",
                    FormatQuantity(entry.first, entry.second));
  });
}

}  // namespace berth
