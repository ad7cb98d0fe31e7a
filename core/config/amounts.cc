#include "core/config/amounts.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth::config {
namespace {

// The type that a shim reports where people write `type`, or null.
const char* IntendedType(absl::string_view type) {
  if (type == kVcore || type == kMemory) return nullptr;
  std::string folded = absl::AsciiStrToLower(type);
  // Blanks and invisible characters do not show in the file.
  std::erase_if(folded, [](char c) { return !absl::ascii_isgraph(c); });
  if (folded == "cpu" || folded == "cpus" || folded == "vcores" ||
      folded == kVcore) {
    return kVcore;
  }
  return folded == kMemory ? kMemory : nullptr;
}

}  // namespace

std::string Amount::ToString() const {
  return absl::StrCat(Truncate(field.key->text, 120), " ",
                      Quoted(field.value->text));
}

bool AllZero(const Amounts& amounts) {
  return absl::c_all_of(
      amounts, [](const auto& entry) { return entry.second.value == 0; });
}

NamedResource ToNamed(const Amounts& amounts) {
  NamedResource named;
  for (const auto& [type, amount] : amounts) {
    named.emplace(amount.field.key->text, static_cast<int64_t>(amount.value));
  }
  return named;
}

void ForEachExcess(
    const Amounts& amounts, const Amounts& bounds,
    absl::FunctionRef<void(const Amount& amount, const Amount& bound)> report) {
  if (bounds.empty()) return;
  for (const auto& [type, amount] : amounts) {
    const auto bound = bounds.find(type);
    if (bound != bounds.end() && amount.value > bound->second.value) {
      report(amount, bound->second);
    }
  }
}

Amounts Least(Amounts amounts, const Amounts& others) {
  for (const auto& [type, other] : others) {
    Amount& amount = amounts.try_emplace(type, other).first->second;
    if (other.value < amount.value) amount = other;
  }
  return amounts;
}

void AddTo(Amounts& sum, const Amounts& amounts) {
  for (const auto& [type, amount] : amounts) {
    Amount& total = sum[type];
    total = {.value = total.value + amount.value, .field = amount.field};
  }
}

Amounts AmountReader::Read(Field mapping) {
  Amounts amounts;
  for (const Field& entry :
       ReadMapping(mapping, KeyCase::kExact, diagnostics_)) {
    const std::optional<absl::StatusOr<int64_t>> value = Parse(entry);
    if (!value.has_value()) continue;
    if (!value->ok()) {
      diagnostics_.Error(entry.at(), "type ", entry.Label(), ": ",
                         value->status().message());
    } else if (const std::optional<size_t> type = NumberType(entry)) {
      amounts[*type] = {.value = **value, .field = entry};
    }
  }
  return amounts;
}

void AmountReader::ReadIgnored(Field mapping) {
  for (const Field& entry :
       ReadMapping(mapping, KeyCase::kExact, diagnostics_)) {
    const std::optional<absl::StatusOr<int64_t>> value = Parse(entry);
    if (value.has_value() && !value->ok()) {
      diagnostics_.Warn(entry.at(), "type ", entry.Label(), ": ",
                        value->status().message());
    }
  }
}

std::optional<size_t> AmountReader::NumberType(Field entry) {
  const absl::string_view type = entry.key->text;
  if (const char* intended = IntendedType(type)) {
    diagnostics_.Warn(entry.key->at, entry.Label(),
                      " is a type of its own, which says nothing about ",
                      absl::string_view(intended) == kVcore ? "CPU" : "memory",
                      "; did you mean \"", intended, "\"?");
  }
  if (types_.size() < limits::kResourceTypes || types_.contains(type)) {
    return types_.try_emplace(type, types_.size()).first->second;
  }
  if (!std::exchange(too_many_types_, true)) {
    diagnostics_.Error(entry.key->at, "type ", entry.Label(),
                       " is past the limit of ", limits::kResourceTypes,
                       " resource types in a partition");
  }
  return std::nullopt;
}

std::optional<absl::StatusOr<int64_t>> AmountReader::Parse(Field entry) {
  // A type without an amount is an empty quantity. Read as absent, it would
  // silently lift a limit.
  if (entry.present() &&
      !Expect(entry, YamlNode::Kind::kScalar, diagnostics_)) {
    return std::nullopt;
  }
  return ParseQuantity(entry.key->text, entry.value->text);
}

}  // namespace berth::config
